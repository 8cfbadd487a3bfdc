/* Finds out what kind of source it is. */
#include "tasks/pack/gather.h"

#include "archive/archive.h"
#include "base/advice.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

/* For the audience, a tar or zip file is one source, and a pipe none. */
static seqfs_status gather_from_input(manifest *into, const char *path, seqfs_error *error) {
    bool is_standard = !strcmp(path, "-");
    const char *name = is_standard ? "standard input" : path;
    int input = is_standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return fail_errno(error, errno, "%s", path);
    struct stat found;
    if (fstat(input, &found) == 0) {
        io_info info = {found.st_mode, .gid = found.st_gid,
                        .has_access_list = fgetxattr(input, IO_ACL_NAME, NULL, 0) > 0};
        audience_add(into->rules.audience, &info, bytes_of_string(name));
    }
    seqfs_status status = gather_tar_or_zip(into, input, name, error);
    if (!is_standard)
        close(input);
    return status;
}

static const char *path_on_storage(const io_address *of) {
    return *of->path == '/' ? of->path : strchrnul(strstr(of->path, "://") + strlen("://"), '/');
}

/* Gives the way from `outer` down to `inner`, or NULL when there is none. A cluster may have several names. */
static seqfs_status find_way(const io_address *outer, const io_address *inner, const char **out, seqfs_error *error) {
    const char *above = path_on_storage(outer);
    const char *below = path_on_storage(inner);
    size_t size = strcmp(above, "/") ? strlen(above) : 0;
    *out = NULL;
    if (outer->parent->storage != inner->parent->storage || strncmp(above, below, size) != 0 ||
        (below[size] && below[size] != '/'))
        return SEQFS_OK;
    const char *way = below + size + (below[size] == '/');
    bool is_same = bytes_equal(bytes_of(outer->path, (size_t)(above - outer->path)),
                               bytes_of(inner->path, (size_t)(below - inner->path)));
    if (!is_same && outer->parent->storage->has_namenode) {
        AUTO_FREE char *name = string_printf("%s/%s", outer->name, way);
        io_info reached;
        io_info meant;
        TRY(name ? io_stat_if_present(outer->parent, name, &reached, error) : fail_memory(error));
        TRY(io_stat_if_present(inner->parent, inner->name, &meant, error));
        is_same = meant.mode && reached.mode == meant.mode && reached.inode == meant.inode;
    }
    *out = is_same ? way : NULL;
    return SEQFS_OK;
}

seqfs_status gather_open_top(manifest *into, const io_address *archive, seqfs_error *error) {
    AUTO_ADDRESS address = {0};
    io_info info;
    TRY(archive_resolve(into->rules.job->source, into->rules.job->options, &address, error));
    TRY(io_stat_name(address.parent, address.name, &info, error));
    if (address.parent->storage->has_latency && !S_ISDIR(info.mode))
        return fail(error, SEQFS_ERR_UNSUPPORTED,
                    "%s: a remote tar or zip file is not supported as a source" ADVISE_PIPE_SOURCE, address.path);
    into->typed_top = into->rules.job->source;
    if (!(into->absolute_top = strdup(path_on_storage(&address))))
        return fail_memory(error);
    const char *way;
    TRY(find_way(archive, &address, &way, error));
    if (way)
        return fail(error, SEQFS_ERR_INVALID, "%s: is %s", address.path,
                    *way ? "inside the archive" : "the archive itself");
    TRY(find_way(&address, archive, &into->own_path, error));
    return io_open_dir(address.parent, address.name, &into->top, error);
}

seqfs_status gather(manifest *into, const manifest_rules *rules, const io_address *archive, seqfs_error *error) {
    const pack_job *job = rules->job;
    struct stat found = {0};
    bool is_standard = !strcmp(job->source, "-");
    bool is_local = is_standard || stat(job->source, &found) == 0;
    bool is_remote = !is_local && io_is_remote(job->source);
    TRY(manifest_start(into, rules, error));
    if (job->list && is_remote && job->removes_source)
        return fail(
            error, SEQFS_ERR_UNSUPPORTED,
            "a list of files is not supported with a remote source that is to be removed" ADVISE_EXCLUDE_FOR_LIST);
    if (is_local && !S_ISDIR(found.st_mode) && !job->list)
        return gather_from_input(into, job->source, error);
    TRY(gather_open_top(into, archive, error));
    if (!job->list)
        RETURN_IF_FOUND(gather_har(into, error));
    return is_remote ? gather_remote(into, error) : gather_local(into, error);
}
