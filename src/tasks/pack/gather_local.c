/* A source is no archive, and needs lstat and readlink, so this alone looks at files without the I/O interface. */
#include "base/advice.h"
#include "base/job_queue.h"
#include "io/lines.h"
#include "io/local.h"
#include "tasks/pack/gather.h"
#include "tree/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LISTED_AT_ONCE 64
#define LISTINGS 4

DEFINE_AUTO(DIR, closedir)

static seqfs_status refuse(const manifest *into, bytes path, seqfs_error *error) {
    int cause = errno;
    bool absolute = bytes_start_with(path, bytes_of_string("/"));
    return fail_errno(error, cause, "%s%s%s", absolute ? "" : into->top->path, absolute ? "" : "/", quote(path).text);
}

static bool is_own(const manifest *into, const struct stat *found) {
    for (size_t i = 0; i < into->rules.own_file_count; i++)
        if (io_same_file(&into->rules.own_files[i], &(io_info){.device = found->st_dev, .inode = found->st_ino}))
            return true;
    return false;
}

/* Whether the directory is the archive's or below it. Paths cannot tell, since a bind mount gives it another. */
static seqfs_status is_within_own(const manifest *into, int at, bytes directory, bool *out, seqfs_error *error) {
    AUTO_BUFFER way = {0};
    struct stat below = {0};
    *out = false;
    buffer_printf(&way, "%.*s.", (int)directory.size, (const char *)directory.data);
    for (struct stat found; into->rules.own_file_count && !*out; below = found) {
        TRY(buffer_check(&way, error));
        if (fstatat(at, (const char *)way.data, &found, 0) != 0 ||
            (found.st_dev == below.st_dev && found.st_ino == below.st_ino))
            break;
        *out = is_own(into, &found);
        buffer_printf(&way, "/..");
    }
    return SEQFS_OK;
}

/* A file's access control list is found when the file is loaded. */
static seqfs_status add_to_audience(manifest *into, bytes path, const struct stat *found, seqfs_error *error) {
    if (!into->rules.audience || S_ISLNK(found->st_mode))
        return SEQFS_OK;
    into->stops_at_access_list = true;
    buffer *whole = &into->payload;
    buffer_clear(whole);
    if (!bytes_start_with(path, bytes_of_string("/"))) {
        buffer_put_string(whole, into->top->path);
        buffer_put_string(whole, path.size ? "/" : "");
    }
    buffer_put(whole, path);
    buffer_put_u8(whole, 0);
    TRY(buffer_check(whole, error));
    io_info info = {found->st_mode, .gid = found->st_gid,
                    .has_access_list =
                        S_ISDIR(found->st_mode) && getxattr((const char *)whole->data, IO_ACL_NAME, NULL, 0) > 0};
    audience_add(into->rules.audience, &info, bytes_of(whole->data, whole->size - 1));
    return SEQFS_OK;
}

/* `name` leads from `dir` to what `path` does from the top. `found` is zeroed, or what lstat gave. Afterwards it has a
 * mode unless the file is left out. */
static seqfs_status add_file(manifest *into, int dir, const char *name, bytes path, struct stat *found,
                             seqfs_error *error) {
    bool admitted;
    TRY(manifest_admit(into, path, &admitted, error));
    if (admitted && !found->st_mode && fstatat(dir, name, found, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT && into->rules.job->removes_source ? SEQFS_OK : refuse(into, path, error);
    if (!admitted || is_own(into, found)) {
        found->st_mode = 0;
        return SEQFS_OK;
    }
    TRY(add_to_audience(into, path, found, error));
    char target[SYMLINK_LIMIT + 1];
    ssize_t target_size = S_ISLNK(found->st_mode) ? readlinkat(dir, name, target, sizeof target) : 0;
    if (target_size < 0)
        return refuse(into, path, error);
    manifest_item item = {{.mode = found->st_mode, .uid = found->st_uid, .gid = found->st_gid},
                          .size = S_ISREG(found->st_mode) ? (uint64_t)found->st_size : 0,
                          .identity = manifest_identity(found->st_dev, found->st_ino),
                          .target = bytes_of(target, (size_t)target_size),
                          .path = path};
    attributes_set_time(&item.attributes, TIME_ACCESS, found->st_atim);
    attributes_set_time(&item.attributes, TIME_MODIFY, found->st_mtim);
    attributes_set_time(&item.attributes, TIME_CHANGE, found->st_ctim);
    return manifest_add(into, &item, error);
}

static seqfs_status open_directory(const manifest *into, int at, const char *name, bytes path, DIR **out,
                                   seqfs_error *error) {
    int fd = openat(at, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (path.size ? O_NOFOLLOW : 0));
    if (fd >= 0 && (*out = fdopendir(fd)))
        return SEQFS_OK;
    refuse(into, path, error);
    if (fd >= 0)
        close(fd);
    return SEQFS_ERR_SYSTEM;
}

typedef struct child {
    char *name;
    struct stat found; /* has no mode unless it is known */
} child;

/* Some entries of a directory, which the pool looks at while those before them are added. */
typedef struct listing {
    pool_job job;
    int dir; /* or -1, to leave them alone */
    ARRAY(child) children;
} listing;

/* Whole subtrees may come before an entry's turn. So a directory or a symlink, which is read then, is looked at again.
 */
static void stat_children(pool_job *job) {
    listing *self = (listing *)job;
    FOR_ITEMS (each, &self->children)
        if (self->dir >= 0 && fstatat(self->dir, each->name, &each->found, AT_SYMLINK_NOFOLLOW) == 0 &&
            !S_ISREG(each->found.st_mode))
            each->found.st_mode = 0;
}

static void listing_free(void *job) {
    listing *self = job;
    FOR_ITEMS (each, &self->children)
        free(each->name);
    array_free(&self->children);
}

static const job_kind listing_kind = {sizeof(listing), stat_children, listing_free};

static seqfs_status list_more(const manifest *into, DIR *dir, bytes path, listing *out, seqfs_error *error) {
    out->dir = into->rules.job->excludes.count ? -1 : dirfd(dir); /* what is excluded may be a mount that hangs */
    while (out->children.count < LISTED_AT_ONCE) {
        errno = 0;
        const struct dirent *next = readdir(dir);
        if (!next)
            return errno ? refuse(into, path, error) : SEQFS_OK;
        if (!strcmp(next->d_name, ".") || !strcmp(next->d_name, ".."))
            continue;
        TRY(array_push(&out->children, ((child){.name = strdup(next->d_name)}), error));
        if (!array_last(&out->children)->name)
            return fail_memory(error);
    }
    return SEQFS_OK;
}

static seqfs_status add_children(manifest *into, DIR *dir, buffer *path, seqfs_error *error);

static seqfs_status add_child(manifest *into, DIR *dir, child *next, buffer *path, seqfs_error *error) {
    buffer_put_string(path, next->name);
    TRY(buffer_check(path, error));
    TRY(add_file(into, dirfd(dir), next->name, buffer_bytes(path), &next->found, error));
    if (!S_ISDIR(next->found.st_mode))
        return SEQFS_OK;
    AUTO(DIR) *below = NULL;
    TRY(open_directory(into, dirfd(dir), next->name, buffer_bytes(path), &below, error));
    buffer_put_u8(path, '/');
    return add_children(into, below, path, error);
}

/* `path` is the directory's, with a slash after it unless it is empty. */
static seqfs_status add_children(manifest *into, DIR *dir, buffer *path, seqfs_error *error) {
    __attribute__((cleanup(job_queue_free))) job_queue listings = {0};
    TRY(job_queue_start(&listings, &listing_kind, LISTINGS, into->rules.context->pool, error));
    size_t base = path->size;
    for (bool has_more = true; has_more || listings.submitted; job_queue_pop(&listings)) {
        while (has_more && !job_queue_is_full(&listings)) {
            listing *next = job_queue_filling(&listings);
            TRY(list_more(into, dir, buffer_bytes(path), next, error));
            has_more = next->children.count == LISTED_AT_ONCE;
            job_queue_submit(&listings);
        }
        listing *oldest = job_queue_wait(&listings);
        FOR_ITEMS (each, &oldest->children) {
            TRY(add_child(into, dir, each, path, error));
            path->size = base;
        }
        listing_free(oldest);
    }
    return SEQFS_OK;
}

static seqfs_status add_directory(manifest *into, DIR *top, seqfs_error *error) {
    const char *path = into->top->path;
    AUTO_BUFFER below = {0};
    struct stat found = {0};
    TRY(add_file(into, dirfd(top), ".", bytes_of(NULL, 0), &found, error));
    if (!found.st_mode)
        return fail(error, SEQFS_ERR_INVALID, "%s: is the archive itself", path);
    bool is_inside;
    TRY(is_within_own(into, dirfd(top), bytes_of_string("./"), &is_inside, error));
    if (is_inside)
        return fail(error, SEQFS_ERR_INVALID, "%s: is inside the archive", path);
    return add_children(into, top, &below, error);
}

/* A list need not name the directories on the way to a file. Those on the way to `before` have been counted. */
static seqfs_status add_way_to_audience(manifest *into, int top, bytes path, bytes before, seqfs_error *error) {
    for (size_t size = 1; into->rules.audience && size < path.size; size++) {
        if (path.data[size] != '/' || bytes_start_with(before, bytes_first(path, size + 1)))
            continue;
        struct stat found;
        AUTO_FREE char *name = strndup((const char *)path.data, size);
        if (!name || fstatat(top, name, &found, 0) != 0)
            return refuse(into, bytes_first(path, size), error);
        TRY(add_to_audience(into, bytes_first(path, size), &found, error));
    }
    return SEQFS_OK;
}

/* `before` holds the last path that was added. */
static seqfs_status add_line(manifest *into, int top, bytes path, buffer *before, seqfs_error *error) {
    if (bytes_find(path, bytes_of("", 1)) < path.size)
        return fail(error, SEQFS_ERR_INVALID, "it holds a NUL byte" ADVISE_NUL_LIST);
    bool is_inside = false;
    if (!before->size || !bytes_equal(path_directory(path), path_directory(buffer_bytes(before))))
        TRY(is_within_own(into, top, path_directory(path), &is_inside, error));
    if (is_inside)
        return SEQFS_OK;
    AUTO_FREE char *name = strndup((const char *)path.data, path.size);
    struct stat found = {0};
    TRY(name ? add_file(into, top, name, path, &found, error) : fail_memory(error));
    if (!found.st_mode)
        return SEQFS_OK;
    TRY(add_way_to_audience(into, top, path, buffer_bytes(before), error));
    return buffer_set(before, path, error);
}

static seqfs_status add_list(manifest *into, DIR *dir, seqfs_error *error) {
    AUTO_LINES lines = {0};
    AUTO_BUFFER before = {0};
    struct stat found;
    TRY(lines_open(into->rules.job->list, into->rules.job->list_ends_with_nul, into->rules.context, &lines, error));
    TRY(fstat(dirfd(dir), &found) == 0 ? add_to_audience(into, bytes_of(NULL, 0), &found, error)
                                       : refuse(into, bytes_of(NULL, 0), error));
    seqfs_status status;
    for (bytes path; (status = lines_next(&lines, &path, error)) == SEQFS_OK;)
        if (add_line(into, dirfd(dir), path, &before, error) != SEQFS_OK)
            return error_prefix(error, "%s, entry %zu", lines.name, lines.number);
    return status == SEQFS_END ? SEQFS_OK : status;
}

seqfs_status gather_local(manifest *into, seqfs_error *error) {
    AUTO(DIR) *top = NULL;
    io_dir_unref(STEAL(into->top)); /* messages have its path as it was typed */
    TRY(io_local_dir(into->typed_top, &into->top, error));
    TRY(open_directory(into, AT_FDCWD, into->typed_top, bytes_of(NULL, 0), &top, error));
    return into->rules.job->list ? add_list(into, top, error) : add_directory(into, top, error);
}
