/* libarchive can only visit the entries of a zip file in turn, which takes too long for a few classes of a large jar.
 * So the central directory is read here, and zlib inflates. */
#include "decode/jar/class_path.h"

#include "base/array.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>

#define CLASS_FILE_LIMIT (16 * MIB)
#define LISTING_LIMIT (256 * MIB)
#define END_SIZE 22
#define END64_SIZE (56 + 20) /* with its locator */
#define ENTRY_SIZE 46
#define LOCAL_SIZE 30

typedef struct jar {
    const char *path;
    int fd;
    bool is_directory;
    buffer listing; /* the central directory */
    uint64_t start; /* which is after the script of an executable jar */
} jar;

struct class_path {
    ARRAY(jar) jars;
};

static uint64_t load_le(const uint8_t *from, size_t width) {
    uint64_t value = 0;
    while (width--)
        value = value << 8 | from[width];
    return value;
}

static RESULT fail_jar(const jar *self, seqfs_error *error) {
    return fail(error, SEQFS_ERR_INVALID, "%s: is not a jar, or is damaged", quote(bytes_of_string(self->path)).text);
}

static RESULT read_at(const jar *self, int fd, uint64_t offset, uint64_t size, buffer *out, seqfs_error *error) {
    uint8_t *room = buffer_extend(out, (size_t)size);
    if (!room)
        return fail_memory(error);
    ssize_t got = TEMP_FAILURE_RETRY(pread(fd, room, (size_t)size, (off_t)(offset & INT64_MAX)));
    if (got < 0)
        return fail_errno(error, errno, "%s", quote(bytes_of_string(self->path)).text);
    return (uint64_t)got == size ? SEQFS_OK : fail_jar(self, error);
}

static RESULT read_listing(jar *self, uint64_t file_size, seqfs_error *error) {
    AUTO_BUFFER tail = {0};
    size_t size = (size_t)MIN(file_size, END64_SIZE + END_SIZE + UINT16_MAX);
    if (size < END_SIZE)
        return fail_jar(self, error);
    TRY(read_at(self, self->fd, file_size - size, size, &tail, error));
    size_t at = size - END_SIZE;
    while (memcmp(tail.data + at, "PK\5\6", 4) != 0)
        if (at-- == 0)
            return fail_jar(self, error);
    bool is_64 = at >= END64_SIZE && memcmp(tail.data + at - END64_SIZE, "PK\6\6", 4) == 0;
    at -= is_64 ? END64_SIZE : 0;
    uint64_t end = file_size - size + at;
    uint64_t listing_size = is_64 ? load_le(tail.data + at + 40, 8) : load_le(tail.data + at + 12, 4);
    uint64_t offset = is_64 ? load_le(tail.data + at + 48, 8) : load_le(tail.data + at + 16, 4);
    if (listing_size > MIN(end, LISTING_LIMIT) || offset > end - listing_size)
        return fail_jar(self, error);
    self->start = end - listing_size - offset;
    return read_at(self, self->fd, end - listing_size, listing_size, &self->listing, error);
}

seqfs_status class_path_open(const char *const *paths, size_t count, class_path **out, seqfs_error *error) {
    AUTO(class_path) *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        TRY(array_push(&self->jars, ((jar){paths[i], .fd = open(paths[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC)}), error));
        jar *added = array_last(&self->jars);
        struct stat found;
        if (added->fd < 0 || fstat(added->fd, &found) != 0)
            return fail_errno(error, errno, "%s", quote(bytes_of_string(paths[i])).text);
        added->is_directory = S_ISDIR(found.st_mode);
        if (!added->is_directory)
            TRY(read_listing(added, (uint64_t)found.st_size, error));
    }
    *out = STEAL(self);
    return SEQFS_OK;
}

void class_path_close(class_path *self) {
    FOR_ITEMS (each, &self->jars) {
        if (each->fd >= 0)
            close(each->fd);
        buffer_free(&each->listing);
    }
    array_free(&self->jars);
    free(self);
}

static RESULT inflate_entry(const jar *self, const buffer *stored, size_t size, buffer *out, seqfs_error *error) {
    z_stream stream = {stored->data, (uInt)stored->size, .next_out = buffer_extend(out, size), .avail_out = (uInt)size};
    if (!stream.next_out || inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return fail_memory(error);
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return is_whole ? SEQFS_OK : fail_jar(self, error);
}

static RESULT read_entry(const jar *self, const uint8_t *entry, buffer *out, seqfs_error *error) {
    uint64_t numbers[] = {load_le(entry + 24, 4), load_le(entry + 20, 4), load_le(entry + 42, 4)};
    bytes extra = bytes_of(entry + ENTRY_SIZE + load_le(entry + 28, 2), load_le(entry + 30, 2));
    while (extra.size >= 4 && load_le(extra.data, 2) != 1) /* the field of Zip64 */
        extra = bytes_after(extra, 4 + load_le(extra.data + 2, 2));
    for (size_t i = 0, at = 4; i < COUNT_OF(numbers) && at + 8 <= extra.size; i++) {
        if (numbers[i] == UINT32_MAX) {
            numbers[i] = load_le(extra.data + at, 8);
            at += 8;
        }
    }
    if (numbers[0] > CLASS_FILE_LIMIT || numbers[1] > CLASS_FILE_LIMIT)
        return fail_jar(self, error);
    AUTO_BUFFER stored = {0};
    uint64_t offset = self->start + numbers[2];
    TRY(read_at(self, self->fd, offset, LOCAL_SIZE, &stored, error));
    offset += LOCAL_SIZE + load_le(stored.data + 26, 2) + load_le(stored.data + 28, 2);
    stored.size = 0;
    size_t start = out->size;
    bool is_deflated = load_le(entry + 10, 2) == Z_DEFLATED;
    TRY(read_at(self, self->fd, offset, numbers[1], is_deflated ? &stored : out, error));
    if (is_deflated)
        TRY(inflate_entry(self, &stored, (size_t)numbers[0], out, error));
    return crc32_z(0, out->data + start, out->size - start) == load_le(entry + 16, 4) ? SEQFS_OK
                                                                                      : fail_jar(self, error);
}

/* A Hadoop job's jar and Spring Boot's keep their classes in a folder. */
static bool is_entry_of(bytes entry, bytes name) {
    if (entry.size < name.size || !bytes_equal(bytes_after(entry, entry.size - name.size), name))
        return false;
    bytes folder = bytes_first(entry, entry.size - name.size);
    return !folder.size || bytes_is(folder, "classes/") || bytes_is(folder, "BOOT-INF/classes/");
}

static RESULT read_from_jar(const jar *self, bytes name, buffer *out, uint64_t *searched, seqfs_error *error) {
    for (bytes rest = buffer_bytes(&self->listing); rest.size; ++*searched) {
        const uint8_t *entry = rest.data;
        if (rest.size < ENTRY_SIZE)
            return fail_jar(self, error);
        size_t name_size = entry[28] | (size_t)entry[29] << 8;
        size_t size = ENTRY_SIZE + name_size + entry[30] + entry[32] + 256 * ((size_t)entry[31] + entry[33]);
        if (size > rest.size)
            return fail_jar(self, error);
        if (is_entry_of(bytes_of(entry + ENTRY_SIZE, name_size), name))
            return read_entry(self, entry, out, error);
        rest = (bytes){entry + size, rest.size - size};
    }
    return NOT_FOUND;
}

static RESULT read_from_directory(const jar *self, const char *name, buffer *out, seqfs_error *error) {
    int fd = openat(self->fd, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG))
        return NOT_FOUND;
    struct stat found;
    seqfs_status status = fd < 0 || fstat(fd, &found) != 0
                              ? fail_errno(error, errno, "%s", quote(bytes_of_string(name)).text)
                              : read_at(self, fd, 0, MIN((uint64_t)found.st_size, CLASS_FILE_LIMIT), out, error);
    if (fd >= 0)
        close(fd);
    return status;
}

seqfs_status class_path_read(const class_path *self, bytes name, buffer *out, uint64_t *searched, seqfs_error *error) {
    /* No name leads out of a directory, since no dot is left and no slash leads. */
    if (!name.size || name.data[0] == '.' || memchr(name.data, '/', name.size) || memchr(name.data, 0, name.size))
        return NOT_FOUND;
    AUTO_BUFFER file = {0};
    for (size_t i = 0; i < name.size; i++)
        buffer_put_u8(&file, name.data[i] == '.' ? '/' : name.data[i]);
    buffer_printf(&file, ".class");
    TRY(buffer_check(&file, error));
    FOR_ITEMS (each, &self->jars)
        RETURN_IF_FOUND(each->is_directory ? read_from_directory(each, (const char *)file.data, out, error)
                                           : read_from_jar(each, buffer_bytes(&file), out, searched, error));
    return NOT_FOUND;
}

DEFINE_AUTO(FTS, fts_close)

seqfs_status class_path_digest(class_schemas described, uint64_t *out, seqfs_error *error) {
    AUTO(class_path) *self = NULL;
    TRY(class_path_open(described.jars, described.jar_count, &self, error));
    *out = 0;
    FOR_ITEMS (each, &self->jars) {
        *out = XXH3_64bits_withSeed(each->listing.data, each->listing.size, *out); /* which has each entry's CRC */
        if (!each->is_directory)
            continue;
        AUTO(FTS) *walk = fts_open((char *[]){(char *)each->path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
        if (!walk)
            return fail_errno(error, errno, "%s", quote(bytes_of_string(each->path)).text);
        for (const FTSENT *file; (file = fts_read(walk));)
            if (file->fts_info == FTS_F && strstr(file->fts_name, ".class"))
                *out += XXH3_64bits_withSeed(&file->fts_statp->st_ctim, sizeof(struct timespec),
                                             XXH3_64bits(file->fts_path, file->fts_pathlen));
    }
    return SEQFS_OK;
}
