/* A tar file is read as a stream. A zip file is read by the directory at its end, since only that shows that no member
 * is missing. Names pass through libarchive unchanged only because the program stays in the "C" locale. */
#include "io/scratch.h"
#include "store/journal/change.h"
#include "tasks/libarchive.h"
#include "tasks/pack/decompressor.h"
#include "tasks/pack/gather.h"
#include "tasks/pack/tar_headers.h"
#include "tasks/pack/zip_name.h"

#include <inttypes.h>
#include <unistd.h>

#define EMPTY_ZIP_SIZE 22
#define ZIP_READ_SIZE (256 * KIB)
#define NO_HEADERS UINT64_MAX

typedef struct unpacker {
    manifest *into;
    const char *name;
    struct archive *reader;
    uint64_t unpacked_size;
    seqfs_error fault; /* of the last read for libarchive */
    decompressor *input;
    bytes chunk;                 /* the last from the input */
    uint64_t position;           /* of the next read for libarchive */
    uint64_t zeros_from;         /* the input so far has only zeros from here on */
    uint64_t headers_at;         /* where those of the member being found start; else NO_HEADERS */
    buffer headers;              /* what earlier chunks held of them */
    source zip;                  /* all of it; zeroed for a tar file */
    bool zip_starts_with_member; /* until the first member has been seen */
    io_appender zip_copy;
    buffer zip_chunk;
    buffer zip_name;
} unpacker;

static void unpacker_free(unpacker *self) {
    libarchive.read_free(self->reader);
    if (self->input)
        decompressor_close(self->input);
    io_file_unref(self->zip_copy.file);
    buffer_free(&self->headers);
    buffer_free(&self->zip_chunk);
    buffer_free(&self->zip_name);
}

static seqfs_status next_chunk(unpacker *self, seqfs_error *error) {
    TRY(decompressor_read(self->input, &self->chunk, error));
    size_t used = self->chunk.size;
    while (used && !self->chunk.data[used - 1])
        used--;
    if (used)
        self->zeros_from = self->position + used;
    self->position += self->chunk.size;
    return SEQFS_OK;
}

/* Notes what the chunk holds of the headers, which end at `end` or later. */
static void note_headers(unpacker *self, uint64_t end) {
    uint64_t chunk_at = self->position - self->chunk.size;
    uint64_t from = MAX(self->headers_at, chunk_at);
    if (from < end)
        buffer_put(&self->headers, bytes_first(bytes_after(self->chunk, from - chunk_at), end - from));
}

static la_ssize_t read_tar(struct archive *reader, void *context, const void **data) {
    (void)reader;
    unpacker *self = context;
    note_headers(self, self->position);
    if (next_chunk(self, &self->fault) != SEQFS_OK)
        return ARCHIVE_FATAL;
    *data = self->chunk.data;
    return (la_ssize_t)self->chunk.size;
}

static la_ssize_t read_zip(struct archive *reader, void *context, const void **data) {
    (void)reader;
    unpacker *self = context;
    source rest = self->zip;
    rest.offset = MIN(self->position, rest.left);
    rest.left -= rest.offset;
    buffer_clear(&self->zip_chunk);
    if (source_append(&rest, (size_t)MIN(rest.left, ZIP_READ_SIZE), &self->zip_chunk, &self->fault) != SEQFS_OK ||
        context_advance(self->into->rules.context, self->zip_chunk.size, &self->fault) != SEQFS_OK)
        return ARCHIVE_FATAL;
    self->position += self->zip_chunk.size;
    *data = self->zip_chunk.data;
    return (la_ssize_t)self->zip_chunk.size;
}

static la_int64_t seek_zip(struct archive *reader, void *context, la_int64_t offset, int whence) {
    (void)reader;
    unpacker *self = context;
    self->position = (uint64_t)offset + (whence == SEEK_END ? self->zip.left : whence == SEEK_CUR ? self->position : 0);
    return (la_int64_t)self->position;
}

/* Names the input before the cause in `error`. */
static seqfs_status blame(const unpacker *self, seqfs_error *error) {
    return error_prefix(error, "%s: cannot be read as a tar or zip file", self->name);
}

/* For a failure of libarchive. `member` is NULL between members. */
static seqfs_status refuse(const unpacker *self, const char *member, seqfs_error *error) {
    const char *cause = self->fault.status != SEQFS_OK ? self->fault.message : libarchive.error_string(self->reader);
    error_set(error, SEQFS_ERR_INVALID, 0, "%s%s%s", quote(bytes_of_string(member)).text, member ? ": " : "",
              cause ? cause : "it is damaged");
    return blame(self, error);
}

/* In blocks, because archive_read_data leaves out a hole at the end of a sparse file. */
static seqfs_status unpack_contents(unpacker *self, struct archive_entry *member, manifest_item *item,
                                    seqfs_error *error) {
    io_file *unpacked = self->into->holders.items[0].file;
    uint64_t written = 0;
    item->held_at = self->unpacked_size;
    item->size = (uint64_t)libarchive.entry_size(member);
    while (item->size <= FILE_SIZE_LIMIT) {
        const void *data;
        size_t size;
        la_int64_t offset;
        int result = libarchive.read_data_block(self->reader, &data, &size, &offset);
        if (result == ARCHIVE_EOF) {
            self->unpacked_size += item->size;
            return written < item->size ? io_truncate(unpacked, self->unpacked_size, error) : SEQFS_OK;
        }
        if (result != ARCHIVE_OK || offset < 0)
            return refuse(self, (const char *)item->path.data, error);
        TRY(context_check(self->into->rules.context, error));
        item->size = MAX(item->size, (uint64_t)offset + size);
        if (size && item->size <= FILE_SIZE_LIMIT) {
            TRY(io_write_at(unpacked, item->held_at + (uint64_t)offset, bytes_of(data, size), error));
            written = (uint64_t)offset + size;
        }
    }
    return SEQFS_OK; /* the manifest refuses it */
}

static attributes attributes_of(const unpacker *self, struct archive_entry *member) {
    attributes attrs = {.mode = libarchive.entry_mode(member) & (S_IFMT | ALLPERMS),
                        .uid = (uint32_t)libarchive.entry_uid(member),
                        .gid = (uint32_t)libarchive.entry_gid(member)};
    /* Most zip files name no owner, which reads as root. */
    if (self->zip.left) {
        attrs.uid = geteuid();
        attrs.gid = getegid();
    }
    manifest_set_times(&attrs, (struct timespec){libarchive.entry_mtime(member), libarchive.entry_mtime_nsec(member)});
    return attrs;
}

static seqfs_status restore_zip_name(unpacker *self, struct archive_entry *member, seqfs_error *error) {
    uint64_t position = (uint64_t)libarchive.filter_bytes(self->reader, 0);
    if (zip_name_before(self->zip, &position, &self->zip_name, error) != SEQFS_OK)
        return blame(self, error);
    libarchive.entry_copy_pathname(member, (const char *)self->zip_name.data);
    if (self->zip_name.data[self->zip_name.size - 2] == '/' && libarchive.entry_filetype(member) != AE_IFDIR)
        libarchive.entry_set_mode(member, S_IFDIR | libarchive.entry_perm(member) | S_IXUSR | S_IXGRP | S_IXOTH);
    return SEQFS_OK;
}

/* When the end is cut off, libarchive may find the directory of a zip file that is stored in this one. */
static seqfs_status check_zip_start(unpacker *self, seqfs_error *error) {
    uint64_t position = (uint64_t)libarchive.filter_bytes(self->reader, 0);
    self->zip_starts_with_member = false;
    TRY(zip_name_before(self->zip, &position, &self->zip_name, error));
    if (position)
        return fail(error, SEQFS_ERR_INVALID,
                    "its directory lacks all before byte %" PRIu64 ", so it is cut off, or files were joined",
                    position);
    return SEQFS_OK;
}

static seqfs_status add_member(unpacker *self, struct archive_entry *member, seqfs_error *error) {
    if (self->zip_starts_with_member && check_zip_start(self, error) != SEQFS_OK)
        return blame(self, error);
    if (self->zip.left && !libarchive.entry_pathname(member))
        TRY(restore_zip_name(self, member, error));
    const char *path = libarchive.entry_pathname(member);
    const char *linked = libarchive.entry_hardlink(member);
    if (!path)
        return refuse(self, NULL, error);
    manifest_item item = {attributes_of(self, member), .path = bytes_of_string(path)};
    bool admitted;
    TRY(manifest_admit(self->into, item.path, &admitted, error));
    if (!admitted)
        return SEQFS_OK;
    if (linked && libarchive.entry_size(member) == 0) {
        item.attributes.mode = 0;
        item.target = bytes_of_string(linked);
    } else if (S_ISLNK(item.attributes.mode)) {
        item.target = bytes_of_string(libarchive.entry_symlink(member));
    } else if (S_ISREG(item.attributes.mode) || !(item.attributes.mode & S_IFMT)) {
        item.attributes.mode |= S_IFREG;
        TRY(unpack_contents(self, member, &item, error));
    }
    return manifest_add(self->into, &item, error);
}

static seqfs_status next_tar_member(unpacker *self, struct archive_entry **member, seqfs_error *error) {
    if (libarchive.file_count(self->reader) && libarchive.read_data_skip(self->reader) != ARCHIVE_OK)
        return refuse(self, NULL, error);
    buffer_clear(&self->headers);
    self->headers_at = (uint64_t)libarchive.filter_bytes(self->reader, 0);
    int result = libarchive.read_next_header(self->reader, member);
    note_headers(self, (uint64_t)libarchive.filter_bytes(self->reader, 0));
    self->headers_at = NO_HEADERS;
    if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
        return result == ARCHIVE_EOF ? SEQFS_END : refuse(self, NULL, error);
    TRY(buffer_check(&self->headers, error));
    bytes path = bytes_of_string(libarchive.entry_pathname(*member));
    if (tar_headers_check(buffer_bytes(&self->headers), result == ARCHIVE_WARN, error) != SEQFS_OK) {
        error_prefix(error, "%s, at byte %" PRId64, quote(path).text, libarchive.read_header_position(self->reader));
        return blame(self, error);
    }
    /* Old programs mark a directory by its name alone. After a warning, libarchive does not look. */
    if (path.size && path.data[path.size - 1] == '/' && libarchive.entry_filetype(*member) == AE_IFREG &&
        libarchive.entry_size(*member) == 0)
        libarchive.entry_set_filetype(*member, AE_IFDIR);
    return SEQFS_OK;
}

/* The one harmless warning is about a name that restore_zip_name reads instead. It comes first, so it hides no other.
 * Those say that the member's two headers differ in its size or checksum. */
static seqfs_status next_zip_member(unpacker *self, struct archive_entry **member, seqfs_error *error) {
    int result = libarchive.read_next_header(self->reader, member);
    if (result != ARCHIVE_WARN)
        return result == ARCHIVE_OK ? SEQFS_OK : result == ARCHIVE_EOF ? SEQFS_END : refuse(self, NULL, error);
    bytes cause = bytes_of_string(libarchive.error_string(self->reader));
    if (bytes_start_with(cause, bytes_of_string("Pathname cannot be converted")))
        return SEQFS_OK;
    return refuse(self, libarchive.entry_pathname(*member), error);
}

static seqfs_status add_members(unpacker *self, seqfs_error *error) {
    for (;;) {
        struct archive_entry *member = NULL;
        seqfs_status status = (self->zip.left ? next_zip_member : next_tar_member)(self, &member, error);
        if (status != SEQFS_OK)
            return status == SEQFS_END ? SEQFS_OK : status;
        TRY(add_member(self, member, error));
    }
}

/* libarchive stops without a word where the input ends between members, and at any block of zeros. Reading on also
 * reaches the last checksum of the compression. */
static seqfs_status check_tar_end(unpacker *self, seqfs_error *error) {
    uint64_t end = (uint64_t)libarchive.read_header_position(self->reader);
    while (self->chunk.size && self->zeros_from <= end)
        TRY(next_chunk(self, error));
    if (self->zeros_from > end)
        return fail(error, SEQFS_ERR_INVALID,
                    "more follows the end mark at byte %" PRIu64 ", so a header is wiped out, or files were joined",
                    end);
    if (self->position < end + TAR_BLOCK)
        return fail(error, SEQFS_ERR_INVALID, "it is cut off at byte %" PRIu64 ", before its end mark", end);
    return SEQFS_OK;
}

/* Makes the input, of which only the first chunk has been read, one that can be read at any offset. */
static seqfs_status hold_zip(unpacker *self, seqfs_error *error) {
    if (decompressor_as_file(self->input, &self->zip))
        return SEQFS_OK;
    if (bytes_find(self->chunk, bytes_of_string("PK\3\4")) == self->chunk.size)
        return fail(error, SEQFS_ERR_INVALID, "it starts as neither does");
    TRY(io_scratch(&self->zip_copy.file, error));
    while (self->chunk.size) {
        TRY(sink_write(io_sink(&self->zip_copy), self->chunk, error));
        TRY(next_chunk(self, error));
    }
    self->zip = io_source(self->zip_copy.file, 0, self->zip_copy.offset);
    return SEQFS_OK;
}

static seqfs_status gather_zip(unpacker *self, seqfs_error *error) {
    if (self->chunk.size == EMPTY_ZIP_SIZE && bytes_start_with(self->chunk, bytes_of_string("PK\5\6")))
        return SEQFS_OK;
    self->zip_starts_with_member = bytes_start_with(self->chunk, bytes_of_string("PK\3\4"));
    if (hold_zip(self, error) != SEQFS_OK)
        return blame(self, error);
    libarchive.read_free(self->reader);
    if (!(self->reader = libarchive.read_new()))
        return fail_memory(error);
    self->position = 0;
    self->into->warns_of_repeats = true;
    context_begin(self->into->rules.context, "reading", self->zip.left);
    libarchive.read_support_format_zip_seekable(self->reader);
    libarchive.read_set_seek_callback(self->reader, seek_zip);
    if (libarchive.read_open(self->reader, self, NULL, read_zip, NULL) == ARCHIVE_OK)
        return add_members(self, error);
    libarchive.set_error(self->reader, EINVAL, "it is neither, or a zip file whose end is cut off");
    return refuse(self, NULL, error);
}

seqfs_status gather_tar_or_zip(manifest *into, int input, const char *name, seqfs_error *error) {
    TRY(libarchive_load(error));
    __attribute__((cleanup(unpacker_free)))
    unpacker self = {into, name, .reader = libarchive.read_new(), .headers_at = NO_HEADERS};
    if (!self.reader)
        return fail_memory(error);
    TRY(array_push(&into->holders, (holder){0}, error));
    TRY(io_scratch(&into->holders.items[0].file, error));
    if (decompressor_open(input, into->rules.context, &self.input, error) != SEQFS_OK)
        return blame(&self, error);
    libarchive.read_support_format_tar(self.reader);
    if (libarchive.read_open(self.reader, &self, NULL, read_tar, NULL) != ARCHIVE_OK) {
        /* Under a block, libarchive has read on to the end. */
        self.chunk.size = self.position < TAR_BLOCK ? (size_t)self.position : self.chunk.size;
        return self.fault.status == SEQFS_OK ? gather_zip(&self, error) : refuse(&self, NULL, error);
    }
    TRY(add_members(&self, error));
    return check_tar_end(&self, error) == SEQFS_OK ? SEQFS_OK : blame(&self, error);
}
