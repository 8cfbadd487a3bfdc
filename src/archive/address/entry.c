#include "archive/address/entry.h"

#include "archive/files.h"
#include "archive/scan/reader.h"
#include "base/checksum.h"
#include "base/lock.h"
#include "io/memory_file.h"

#include <search.h>
#include <sys/stat.h>

#define SMALL_FILE (256 * KIB) /* is read in one go */
#define FREE_LINKS 3           /* levels, before deep_links counts */
/* Of a MapFile's index: */
#define ENTRIES_READ 64
#define OFFSET_SIZE 8
#define LEAST_HEADER 33 /* of the data, without its key class and metadata */
#define OTHER_CLASSES_LIMIT 256

/* One entry, while it is being made out. */
typedef struct inquiry {
    const entry_search *in;
    const char *name;
    found_entry *found;
} inquiry;

void found_entry_free(found_entry *self) {
    seq_archive_close(STEAL(self->archive));
    holding_free(&self->held);
}

/* Leaves the message alone but for its first byte, since it is long. */
static inquiry begin(const entry_search *in, const char *name, found_entry *out) {
    memset(out, 0, offsetof(found_entry, why.message) + 1);
    out->is_ordinary = out->is_index = false;
    return (inquiry){in, name, out};
}

/* Says why the entry is no archive, which settles it. `status` is SEQFS_ERR_DAMAGED if it should have been one. */
static seqfs_status explain(const inquiry *self, seqfs_status status, const char *why) {
    const char *parent = self->in->dir->path;
    error_set(&self->found->why, status, 0, "%s/%s: %s", strcmp(parent, "/") ? parent : "",
              quote(bytes_of_string(self->name)).text, why);
    return SEQFS_OK;
}

/* The same for a failure that lies in the entry. Those that the next entry would meet too are passed on. */
static seqfs_status explain_failure(const inquiry *self, seqfs_status status, const seqfs_error *error) {
    if (error_is(status, error, ENOMEM) || error_is(status, error, EINTR) || io_is_outage(self->in->dir, status, error))
        return status;
    self->found->why = *error;
    if (status == SEQFS_ERR_UNSUPPORTED)
        self->found->why.status = SEQFS_ERR_DAMAGED;
    return SEQFS_OK;
}

static seqfs_status bar(const inquiry *self, const char *why) {
    self->found->kind = ENTRY_BARRED;
    return explain(self, SEQFS_OK, why);
}

static bool is_on_trail(const dir_trail *trail, const io_info *info) {
    while (trail && (trail->device != info->device || trail->inode != info->inode))
        trail = trail->parent;
    return trail != NULL;
}

void deep_links_free(deep_links *self) {
    tdestroy(self->targets, free);
}

static seqfs_status enter_deep_link(const inquiry *self, seqfs_error *error) {
    const entry_search *in = self->in;
    uint64_t link = checksum(bytes_of_string(self->name), in->trail->inode ^ in->trail->device << 32);
    HOLD_MUTEX(&in->links->lock);
    seqfs_status status = dir_claim(&in->links->targets, &self->found->sight.info, link, error);
    return status == NOT_FOUND ? bar(self, "leads where another symlink does, and is not entered") : status;
}

static seqfs_status explain_failed_inspection(const inquiry *self, seqfs_status status, const seqfs_error *error) {
    bool is_denied = error_is(status, error, EACCES);
    if (self->found->sight.is_link && !is_denied)
        return explain(self, SEQFS_OK, "is a symlink that leads nowhere");
    bool is_gone = error_is(status, error, ENOENT) || error_is(status, error, ENAMETOOLONG);
    if (is_gone || (is_denied && self->in->dir->storage->denials_may_pass))
        return status;
    return explain_failure(self, status, error);
}

seqfs_status entry_inspect(const entry_search *in, const char *name, found_entry *out, seqfs_error *error) {
    inquiry self = begin(in, name, out);
    seqfs_status status = io_inspect(in->dir, name, in->avoided_device, &out->sight, error);
    if (status != SEQFS_OK)
        return explain_failed_inspection(&self, status, error);
    const io_info *info = &out->sight.info;
    if (out->sight.is_mount_point)
        return bar(&self, "is a mount point, which is not entered");
    if (S_ISDIR(info->mode) && in->dir->storage->has_symlinks && is_on_trail(in->trail, info))
        return bar(&self, "leads back up the tree, and is not entered");
    if (!S_ISDIR(info->mode) && !S_ISREG(info->mode))
        return explain(&self, SEQFS_OK, "is no file or directory");
    out->kind = S_ISDIR(info->mode) ? ENTRY_DIRECTORY : ENTRY_FILE;
    bool is_deep = in->links && out->kind == ENTRY_DIRECTORY && out->sight.is_link && in->trail->links >= FREE_LINKS;
    return is_deep ? enter_deep_link(&self, error) : SEQFS_OK;
}

/* What became of the other file of a MapFile. START_UNKNOWN if there is no such file. */
static seqfs_status probe_sibling(const inquiry *self, const char *name, file_start *out, seqfs_error *error) {
    io_info info;
    *out = START_UNKNOWN;
    TRY(io_stat_if_present(self->in->dir, name, &info, error));
    return S_ISREG(info.mode) ? probe_start(self->in->dir, name, false, out, error) : SEQFS_OK;
}

static bool is_named_as_map(const io_dir *dir) {
    const char *name = strrchr(dir->path, '/') ? strrchr(dir->path, '/') + 1 : dir->path;
    return name_ends_with(name, ".map") || name_is_of_part(name);
}

/* NOT_FOUND for an archive that only has the name of an index. In one, the first offset is the size of the data's
 * header, and the others rise. Unless an index `is_expected` there, it must also be just as Hadoop writes one. */
static seqfs_status map_index_recognise(const seq_archive *index, bool is_expected, seqfs_error *error) {
    const seq_format *format = &archive_part(index, 0)->data.header.format;
    if (!bytes_is(archive_value_class(index), "org.apache.hadoop.io.LongWritable") ||
        (!is_expected && (format->mode != SEQ_BLOCK || format->codec != codec_zlib())))
        return NOT_FOUND;
    uint64_t least = is_expected ? LEAST_HEADER : LEAST_HEADER + format->key_class.size + format->metadata.size;
    uint64_t most = is_expected ? INT64_MAX : least + OTHER_CLASSES_LIMIT;
    AUTO(reader) *entries = NULL;
    TRY(reader_open(index, NULL, &entries, error));
    for (unsigned i = 0; i < ENTRIES_READ; i++, most = INT64_MAX) {
        archive_record entry;
        uint8_t stored[OFFSET_SIZE];
        seqfs_status status = reader_next(entries, &entry, error);
        if (status == SEQFS_END || status == SEQFS_ERR_DAMAGED)
            break;
        TRY(status);
        TRY(entry.value.left == OFFSET_SIZE ? source_read(&entry.value, stored, OFFSET_SIZE, error) : NOT_FOUND);
        uint64_t offset = load_be(stored, OFFSET_SIZE);
        if (offset < least || offset > most)
            return NOT_FOUND;
        least = offset;
    }
    return SEQFS_OK;
}

/* For an archive called "index" in a directory that did not open as a MapFile. Its offsets are never records. */
static seqfs_status examine_index(const inquiry *self, seqfs_error *error) {
    found_entry *found = self->found;
    file_start data;
    TRY(probe_sibling(self, "data", &data, error));
    bool is_expected = data != START_UNKNOWN || is_named_as_map(self->in->dir);
    seqfs_status status = map_index_recognise(found->archive, is_expected, error);
    if (status != SEQFS_OK)
        return found_or_not(status);
    if ((found->is_index = data == START_ARCHIVE || data == START_UNREADABLE)) /* which then speaks for itself */
        return SEQFS_OK;
    seq_archive_close(STEAL(found->archive));
    return explain(self, SEQFS_ERR_DAMAGED,
                   data == START_UNKNOWN ? "is the index of a MapFile whose data is missing"
                   : data == START_EMPTY ? "is the index of a MapFile whose data is empty"
                                         : "is the index of a MapFile whose data is damaged at its start");
}

/* For a file called "data" that is empty or binary. NOT_FOUND unless it was a MapFile's, and no index will say so. */
static seqfs_status find_lost_map(const inquiry *self, seqfs_error *error) {
    file_start index;
    TRY(probe_sibling(self, "index", &index, error));
    if (index == START_UNKNOWN || index == START_OTHER)
        return is_named_as_map(self->in->dir) ? SEQFS_OK : NOT_FOUND;
    return index == START_ARCHIVE ? NOT_FOUND : SEQFS_OK;
}

static bool is_named_as_archive(const char *name) {
    const char *ending = strrchr(name, '.');
    return ending ? !strcmp(ending, ".seq") : name_is_of_part(name);
}

static seqfs_status explain_plain_file(const inquiry *self, file_start start, seqfs_error *error) {
    bool is_blank = start == START_EMPTY || start == START_BINARY;
    seqfs_status lost = is_blank && !strcmp(self->name, "data") ? find_lost_map(self, error) : NOT_FOUND;
    TRY(found_or_not(lost));
    if (start == START_EMPTY)
        return explain(self, lost == SEQFS_OK ? SEQFS_ERR_DAMAGED : SEQFS_OK, "is empty");
    if (start == START_CUT || lost == SEQFS_OK || (start == START_BINARY && is_named_as_archive(self->name)))
        return explain(self, SEQFS_ERR_DAMAGED, "is damaged at its start");
    self->found->is_ordinary = true;
    return explain(self, SEQFS_OK, "is no archive");
}

static bool is_before(struct timespec a, struct timespec b) {
    return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

/* A file that had no side files at the listing, and has not changed since, is all there is to its archive. */
static bool stands_alone(const inquiry *self, const io_info *info) {
    const entry_search *in = self->in;
    return in->listing && in->dir->storage->keeps_change_times && !self->found->sight.is_link &&
           !dir_listing_has_side_file(in->listing, self->name) && is_before(info->ctime, in->listing->started);
}

/* Reads how the file starts. `*whole` becomes a copy of all of it, if it is small and stands alone. */
static seqfs_status read_file(const inquiry *self, file_start *start, io_file **whole, seqfs_error *error) {
    memory_file *copy = memory_file_new(self->in->dir->path, self->name);
    if (!copy)
        return fail_memory(error);
    AUTO(io_file) *held = &copy->base;
    AUTO(io_file) *file = NULL;
    TRY(io_open(self->in->dir, self->name, IO_READ, &file, error));
    TRY(io_stat(file, &copy->info, error));
    self->found->sight.info = copy->info;
    source from = io_source(file, 0, copy->info.size);
    bool takes_all = from.left <= SMALL_FILE && stands_alone(self, &copy->info);
    TRY(source_append(&from, (size_t)(takes_all ? from.left : MIN(from.left, MAGIC_SIZE)), &copy->held, error));
    *start = file_start_of(buffer_bytes(&copy->held));
    if (takes_all)
        *whole = STEAL(held);
    return SEQFS_OK;
}

static seqfs_status open_file(const inquiry *self, io_file *whole, seqfs_error *error) {
    const entry_search *in = self->in;
    seq_archive **out = &self->found->archive;
    if (!whole) {
        holding file = {.kind = HOLDS_SEQUENCE, .parent = in->dir, .name = self->name};
        return seq_archive_open_held(&file, in->options, in->rescues, out, error);
    }
    AUTO_SEQ_FILE file = {0};
    TRY(seq_file_open(whole, &file, error));
    return seq_archive_of_file(&file, in->options, in->rescues, out, error);
}

/* `start` is what a probe has found before, if any. */
static seqfs_status examine_file(const inquiry *self, file_start start, seqfs_error *error) {
    AUTO(io_file) *whole = NULL;
    if (start == START_UNKNOWN || start == START_UNREADABLE ||
        (start == START_ARCHIVE && !self->in->dir->storage->has_latency))
        TRY(read_file(self, &start, &whole, error));
    if (name_is_unfinished(self->name) && (start == START_ARCHIVE || start == START_CUT || start == START_EMPTY))
        return explain(self, SEQFS_ERR_DAMAGED, "is still being written, or was never finished");
    if (start != START_ARCHIVE)
        return explain_plain_file(self, start, error);
    TRY(open_file(self, whole, error));
    return strcmp(self->name, "index") ? SEQFS_OK : examine_index(self, error);
}

static seqfs_status examine_directory(const inquiry *self, seqfs_error *error) {
    const entry_search *in = self->in;
    found_entry *found = self->found;
    seqfs_status status = holding_find_in_directory(in->dir, self->name, &found->sight.info, in->options, SCOPE_IN_TREE,
                                                    &found->held, error);
    if (!found->held.is_listed) {
        found->kind = ENTRY_BARRED;
        return status;
    }
    found->held.is_quiet = in->repeats;
    if (status == SEQFS_OK && found->held.kind != HOLDS_NOTHING)
        status = seq_archive_open_held(&found->held, in->options, in->rescues, &found->archive, error);
    if (status != SEQFS_OK)
        TRY(explain_failure(self, status, error));
    found->why.status = SEQFS_OK; /* each of its entries then stands in its own place, and says what is lost */
    return SEQFS_OK;
}

seqfs_status entry_examine(const entry_search *in, const char *name, found_entry *out, seqfs_error *error) {
    inquiry self = begin(in, name, out);
    if (name_is_internal(name))
        return SEQFS_OK;
    const listed_name *listed = in->listing ? dir_listing_find(in->listing, name) : NULL;
    bool is_listed_file = listed && listed->type == S_IFREG;
    if (is_listed_file)
        out->kind = ENTRY_FILE;
    else
        TRY(entry_inspect(in, name, out, error));

    seqfs_status status = SEQFS_OK;
    if (out->kind == ENTRY_FILE)
        status = examine_file(&self, is_listed_file ? listed->start : START_UNKNOWN, error);
    else if (out->kind == ENTRY_DIRECTORY)
        status = examine_directory(&self, error);
    if (status != SEQFS_OK)
        TRY(explain_failure(&self, status, error));
    else if (out->archive)
        out->kind = ENTRY_ARCHIVE;

    if (name_is_hidden(name) && out->kind != ENTRY_ARCHIVE) {
        out->kind = ENTRY_NOT_SHOWN;
        if (out->why.status != SEQFS_ERR_DAMAGED)
            out->why = (seqfs_error){0};
    }
    return SEQFS_OK;
}

void entry_warn_of_prefix(const entry_search *in, const listed_name *listed, const found_entry *found) {
    if (in->dir->storage->names_may_clash && !listed->type && S_ISREG(found->sight.info.mode))
        context_warn(in->options->context, SEQFS_OK, "%s/%s/: is left out, since an object has the same name",
                     in->dir->path, quote(bytes_of_string(listed->name)).text);
}
