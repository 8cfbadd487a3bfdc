/* Writes the files of an archive as a tar file. */
#include "archive/address/listing.h"
#include "base/advice.h"
#include "io/io.h"
#include "tasks/extract/destinations.h"
#include "tasks/libarchive.h"
#include "tree/paths.h"

#include <fcntl.h>
#include <locale.h>
#include <unistd.h>

#define HELD_LIMIT (4 * MIB) /* a larger file is read twice */

typedef struct tar_writer {
    tree *files;
    const char *name; /* for messages */
    char *temporary;  /* NULL, or what is written until it is whole, */
    char *final;      /* and then has this path. It is free of symlinks if a file is there */
    int fd;
    struct archive *tar;
    struct archive_entry *member;
    locale_t utf8;
    buffer path; /* of the current directory, with its slash */
    buffer contents;
    const extract_job *job;
} tar_writer;

static void tar_writer_free(tar_writer *self) {
    if (self->tar)
        libarchive.write_fail(self->tar); /* so that an unfinished one gets no end mark */
    libarchive.write_free(self->tar);
    libarchive.entry_free(self->member);
    if (self->utf8)
        freelocale(self->utf8);
    if (self->fd > STDERR_FILENO)
        close(self->fd);
    if (self->temporary)
        unlink(self->temporary);
    free(self->temporary);
    free(self->final);
    buffer_free(&self->path);
    buffer_free(&self->contents);
}

static seqfs_status check(const tar_writer *self, la_ssize_t result, seqfs_error *error) {
    /* A warning says that a name is not UTF-8, and is then stored as it is. */
    if (result >= ARCHIVE_WARN)
        return SEQFS_OK;
    int errnum = libarchive.errnum(self->tar);
    return errnum > 0 ? fail_errno(error, errnum, "%s", self->name)
                      : fail_as(error, EIO, "%s: %s", self->name, libarchive.error_string(self->tar));
}

static seqfs_status write_contents(void *context, bytes data, seqfs_error *error) {
    tar_writer *self = context;
    TRY(context_advance(tree_context(self->files), data.size, error));
    return data.size ? check(self, libarchive.write_data(self->tar, data.data, data.size), error) : SEQFS_OK;
}

/* A pax header holds UTF-8, and libarchive takes names to be in the locale's encoding. */
static seqfs_status write_header(tar_writer *self, const struct stat *of, owner_names owner, seqfs_error *error) {
    locale_t before = uselocale(self->utf8);
    libarchive.entry_clear(self->member);
    libarchive.entry_copy_pathname(self->member, (const char *)self->path.data);
    libarchive.entry_set_mode(self->member, of->st_mode);
    libarchive.entry_set_uid(self->member, of->st_uid);
    libarchive.entry_set_gid(self->member, of->st_gid);
    libarchive.entry_copy_uname(self->member, owner.user);
    libarchive.entry_copy_gname(self->member, owner.group);
    libarchive.entry_set_mtime(self->member, of->st_mtim.tv_sec, of->st_mtim.tv_nsec);
    libarchive.entry_set_size(self->member, S_ISREG(of->st_mode) ? of->st_size : 0);
    if (S_ISLNK(of->st_mode))
        libarchive.entry_copy_symlink(self->member, (const char *)self->contents.data);
    int result = libarchive.write_header(self->tar, self->member);
    uselocale(before);
    return check(self, result, error);
}

/* A header cannot be taken back, so all of a file is read before it. */
static seqfs_status read_ahead(tar_writer *self, node *file, const struct stat *of, seqfs_error *error) {
    buffer_clear(&self->contents);
    if (S_ISLNK(of->st_mode))
        return path_read_link(self->files, file, &self->contents, error);
    if (S_ISDIR(of->st_mode))
        return SEQFS_OK;
    return tree_read_all(self->files, file,
                         (size_t)of->st_size > HELD_LIMIT ? io_null_sink() : sink_of_buffer(&self->contents), error);
}

static seqfs_status add_member(tar_writer *self, node *file, const struct stat *of, seqfs_error *error) {
    seqfs_status status = read_ahead(self, file, of, error);
    if (status != SEQFS_OK && !error_is(status, error, ENOMEM) && !error_is(status, error, EINTR)) {
        error_prefix(error, "%s is left out", quote(buffer_bytes(&self->path)).text);
        context_note_fault(tree_context(self->files), status, error);
        return SEQFS_OK;
    }
    TRY(status);
    TRY(write_header(self, of, tree_owner(self->files, file), error));
    if (!S_ISDIR(of->st_mode))
        extract_count_file(self->job, tree_place_of(self->files, file));
    if (!S_ISREG(of->st_mode))
        return context_check(tree_context(self->files), error);
    return (size_t)of->st_size > HELD_LIMIT ? tree_read_all(self->files, file, (sink){write_contents, self}, error)
                                            : write_contents(self, buffer_bytes(&self->contents), error);
}

static seqfs_status enter(void *context, visit *item, seqfs_error *error) {
    tar_writer *self = context;
    size_t directory_size = self->path.size;
    struct stat found;
    tree_stat(self->files, item->node, &found);
    item->descend = S_ISDIR(found.st_mode);
    buffer_printf(&self->path, "%.*s%s", (int)item->name.size, item->name.data, item->descend ? "/" : "");
    TRY(buffer_check(&self->path, error));
    TRY(add_member(self, item->node, &found, error));
    if (!item->descend)
        self->path.size = directory_size;
    return SEQFS_OK;
}

static void leave(void *context) {
    buffer *path = &((tar_writer *)context)->path;
    path->size = path_directory(bytes_of(path->data, path->size - 1)).size;
}

static int filter_for(const char *name) {
    static const struct {
        const char *ending;
        int filter;
    } filters[] = {{".gz", ARCHIVE_FILTER_GZIP},
                   {".tgz", ARCHIVE_FILTER_GZIP},
                   {".bz2", ARCHIVE_FILTER_BZIP2},
                   {".xz", ARCHIVE_FILTER_XZ},
                   {".zst", ARCHIVE_FILTER_ZSTD}};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (name_ends_with(name, filters[i].ending))
            return filters[i].filter;
    return ARCHIVE_FILTER_NONE;
}

static bool is_sequence_file(const char *path) {
    uint8_t head[4];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    /* A tar file starts with a name, which has no control character where the version would be. */
    bool found = read(fd, head, sizeof head) == sizeof head && !memcmp(head, "SEQ", 3) && head[3] && head[3] < ' ';
    close(fd);
    return found;
}

static bool is_standard_output(const struct stat *file) {
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev && output.st_ino == file->st_ino;
}

static seqfs_status open_temporary(tar_writer *self, bool replaces, mode_t mode, seqfs_error *error) {
    if (replaces && is_sequence_file(self->name))
        return fail_as(error, EEXIST, "%s: is a SequenceFile, which a tar file never replaces", self->name);
    if (replaces && !self->job->force)
        return fail_as(error, EEXIST, "%s: already exists" ADVISE_FORCE, self->name);
    if (!(self->final = replaces ? realpath(self->name, NULL) : strdup(self->name)))
        return fail_errno(error, errno, "%s", self->name);
    bytes directory = path_directory(bytes_of_string(self->final));
    AUTO_FREE char *path = string_printf("%.*s.seqfs-%d.tar", (int)directory.size, directory.data, (int)getpid());
    if (!path)
        return fail_memory(error);
    if ((self->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) < 0)
        return fail_errno(error, errno, "%s", self->name);
    self->temporary = STEAL(path);
    return SEQFS_OK;
}

/* A file that is replaced stays until the new one is whole. A pipe or a device is just written to. */
static seqfs_status open_output(tar_writer *self, seqfs_error *error) {
    struct stat found;
    if (stat(self->name, &found) != 0)
        return open_temporary(self, false, 0666, error);
    if (is_standard_output(&found)) /* as /dev/stdout is */
        return SEQFS_OK;
    if (S_ISREG(found.st_mode))
        return open_temporary(self, true, found.st_mode & 0666, error);
    self->fd = open(self->name, O_WRONLY | O_CLOEXEC);
    return self->fd < 0 ? fail_errno(error, errno, "%s", self->name) : SEQFS_OK;
}

static seqfs_status start(tar_writer *self, seqfs_error *error) {
    self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    if (!(self->tar = libarchive.write_new()) || !(self->member = libarchive.entry_new()))
        return fail_memory(error);
    TRY(check(self, libarchive.write_set_format_pax(self->tar), error));
    TRY(check(self, libarchive.write_add_filter(self->tar, filter_for(self->name)), error));
    TRY(check(self, libarchive.write_set_bytes_in_last_block(self->tar, 1), error));
    return check(self, libarchive.write_open_fd(self->tar, self->fd), error);
}

static seqfs_status finish(tar_writer *self, seqfs_error *error) {
    TRY(check(self, libarchive.write_close(self->tar), error));
    if (self->temporary && (fsync(self->fd) != 0 || rename(self->temporary, self->final) != 0))
        return fail_errno(error, errno, "%s", self->name);
    free(STEAL(self->temporary));
    return SEQFS_OK;
}

seqfs_status extract_to_tar(const extract_job *job, tree *files, const selections *chosen, seqfs_error *error) {
    bool is_standard = !strcmp(job->to, "-");
    __attribute__((cleanup(tar_writer_free))) tar_writer self = {
        files, is_standard ? "standard output" : io_local_path(job->to), .fd = STDOUT_FILENO, .job = job};
    if (!is_standard)
        TRY(open_output(&self, error));
    struct stat own;
    if (fstat(self.fd, &own) == 0)
        tree_avoid(files, own.st_dev, own.st_ino);
    TRY(start(&self, error));
    context_begin(tree_context(files), "extracting", 0);
    TRY(selections_walk(files, chosen, &(visitor){enter, leave, &self}, error));
    return finish(&self, error);
}
