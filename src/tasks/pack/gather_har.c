/* A Hadoop archive: its members lie end to end in part-* files, and `_index` has a line for each. `_masterindex` has
 * the version, and the ranges of the index. */
#include "archive/address/holding.h"
#include "io/crc_file.h"
#include "io/lazy_file.h"
#include "tasks/pack/gather.h"
#include "writable/words.h"

#include <ctype.h>

#define INDEX_CHUNK (256 * KIB)
#define PART_LIMIT_OF_HAR 1000000

typedef struct har {
    manifest *into;
    io_dir *dir;
    uint64_t version; /* from 2 on names are encoded, and from 3 on there are attributes */
    uint64_t index_size;
    io_info info; /* of the index */
    buffer path;
    buffer properties;
    buffer owner[2];
} har;

static void har_free(har *self) {
    buffer_free(&self->path);
    buffer_free(&self->properties);
    buffer_free(&self->owner[0]);
    buffer_free(&self->owner[1]);
}

static seqfs_status refuse(seqfs_error *error) {
    return fail(error, SEQFS_ERR_DAMAGED, "it is not as Hadoop writes it");
}

static bool take_number(bytes *rest, uint64_t *out) {
    bytes word = bytes_take_item(rest, ' ');
    *out = 0;
    for (size_t i = 0; i < word.size; i++) {
        if (!isdigit(word.data[i]) || *out >= INT64_MAX / 10)
            return false;
        *out = *out * 10 + (word.data[i] - '0');
    }
    return word.size > 0;
}

/* As Java's URLDecoder. */
static seqfs_status decode(bytes text, buffer *out, seqfs_error *error) {
    buffer_clear(out);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i] == '+' ? ' ' : text.data[i];
        if (byte == '%') {
            char digits[3] = {0};
            bytes_copy(digits, bytes_first(bytes_after(text, i + 1), 2));
            if (!isxdigit((uint8_t)digits[0]) || !isxdigit((uint8_t)digits[1]) ||
                !(byte = (uint8_t)strtoul(digits, NULL, 16)))
                return refuse(error);
            i += 2;
        }
        buffer_put_u8(out, byte);
    }
    return buffer_check(out, error);
}

/* On a local disk, Hadoop's checksums are checked. */
static seqfs_status open_file(const har *self, const char *name, io_file **out, io_info *info, seqfs_error *error) {
    const seqfs_context *context = self->into->rules.context;
    bool is_local = self->dir->storage->has_system_paths;
    TRY(is_local ? io_open_lazy(context, self->dir, name, out, error) : io_open(self->dir, name, IO_READ, out, error));
    TRY(io_stat(*out, info, error));
    audience_add(self->into->rules.audience, info, bytes_of_string((*out)->path));
    if (!is_local || self->into->rules.job->options->no_crc)
        return SEQFS_OK;
    AUTO_FREE char *sums_name = string_printf(".%s.crc", name);
    AUTO(io_file) *sums = NULL;
    seqfs_status status = sums_name ? io_open_lazy(context, self->dir, sums_name, &sums, error) : fail_memory(error);
    if (status != SEQFS_OK)
        return error_is(status, error, ENOENT) ? SEQFS_OK : status;
    return crc_file_wrap(out, info->size, sums, false, context, error);
}

static seqfs_status read_lines(har *self, const char *name, seqfs_status (*take)(har *, bytes, seqfs_error *),
                               seqfs_error *error) {
    AUTO(io_file) *file = NULL;
    AUTO_BUFFER held = {0};
    TRY(open_file(self, name, &file, &self->info, error));
    size_t number = 0;
    for (source all = io_source(file, 0, self->info.size); all.left;) {
        TRY(source_append(&all, (size_t)MIN(all.left, MAX(INDEX_CHUNK, held.size)), &held, error));
        bytes rest = buffer_bytes(&held);
        bytes line;
        for (; text_split(&rest, '\n', &line); number++)
            if (take(self, line, error) != SEQFS_OK)
                return error_prefix(error, "%s, line %zu", file->path, number + 1);
        if (line.size)
            memmove(held.data, line.data, line.size);
        held.size = line.size;
    }
    return held.size || !number ? fail(error, SEQFS_ERR_DAMAGED, "%s: is cut off", file->path) : SEQFS_OK;
}

static seqfs_status take_master_line(har *self, bytes line, seqfs_error *error) {
    if (self->version) {
        for (int i = 0; i < 3; i++) /* the range of hashes, and where it starts */
            bytes_take_item(&line, ' ');
        return take_number(&line, &self->index_size) ? SEQFS_OK : refuse(error);
    }
    if (!take_number(&line, &self->version) || !self->version)
        return refuse(error);
    return self->version <= 3 ? SEQFS_OK : fail(error, SEQFS_ERR_UNSUPPORTED, "this HAR has a version after 3");
}

static seqfs_status take_properties(har *self, bytes encoded, attributes *into, seqfs_error *error) {
    uint64_t time;
    uint64_t mode;
    TRY(decode(encoded, &self->properties, error));
    bytes rest = buffer_bytes(&self->properties);
    if (!take_number(&rest, &time) || !take_number(&rest, &mode))
        return refuse(error);
    for (size_t i = 0; i < COUNT_OF(self->owner); i++)
        TRY(decode(bytes_take_item(&rest, ' '), &self->owner[i], error));
    into->mode = (into->mode & S_IFMT) | (mode & 01777);
    into->owner = owner_names_of(buffer_bytes(&self->owner[0]), buffer_bytes(&self->owner[1]));
    manifest_set_times(into, (struct timespec){(time_t)(time / 1000), (long)(time % 1000 * 1000000)});
    return SEQFS_OK;
}

static seqfs_status find_part(har *self, bytes name, manifest_item *item, seqfs_error *error) {
    bytes digits = bytes_after(name, strlen("part-"));
    uint64_t number;
    if (!bytes_start_with(name, bytes_of_string("part-")) || !take_number(&digits, &number) ||
        number >= PART_LIMIT_OF_HAR)
        return refuse(error);
    manifest *into = self->into;
    while (into->holders.count <= number)
        TRY(array_push(&into->holders, (holder){0}, error));
    holder *found = &into->holders.items[item->holder = (uint32_t)number];
    if (!found->file) {
        AUTO_FREE char *whole = bytes_to_string(name);
        io_info info;
        TRY(whole ? open_file(self, whole, &found->file, &info, error) : fail_memory(error));
        found->size = info.size;
    }
    return item->held_at + item->size <= found->size
               ? SEQFS_OK
               : fail(error, SEQFS_ERR_DAMAGED, "%s ends before this member does", found->file->path);
}

/* "PATH file PART OFFSET SIZE PROPERTIES", or "PATH dir PROPERTIES 0 0 CHILD...". */
static seqfs_status take_member(har *self, bytes line, seqfs_error *error) {
    bytes path = bytes_take_item(&line, ' ');
    bytes kind = bytes_take_item(&line, ' ');
    bytes where = bytes_take_item(&line, ' ');
    bool is_file = bytes_is(kind, "file");
    manifest_item item = {.attributes = {.mode = is_file ? S_IFREG | 0644 : S_IFDIR | 0755,
                                         .uid = self->info.uid,
                                         .gid = self->info.gid}};
    if ((!is_file && !bytes_is(kind, "dir")) || !take_number(&line, &item.held_at) || !take_number(&line, &item.size))
        return refuse(error);
    TRY(self->version > 1 ? decode(path, &self->path, error) : buffer_set(&self->path, path, error));
    item.path = bytes_after(buffer_bytes(&self->path), bytes_start_with(buffer_bytes(&self->path), bytes_of("/", 1)));
    bool admitted;
    TRY(manifest_admit(self->into, item.path, &admitted, error));
    if (!admitted)
        return SEQFS_OK;
    manifest_set_times(&item.attributes, self->info.mtime);
    if (self->version > 2)
        TRY(take_properties(self, is_file ? bytes_take_item(&line, ' ') : where, &item.attributes, error));
    if (is_file)
        TRY(find_part(self, where, &item, error));
    return manifest_add(self->into, &item, error);
}

seqfs_status gather_har(manifest *into, seqfs_error *error) {
    io_dir *top = into->top;
    io_info info;
    TRY(io_stat_if_present(top, HAR_MASTER_INDEX, &info, error));
    if (S_ISREG(info.mode))
        TRY(io_stat_if_present(top, HAR_INDEX, &info, error));
    if (!S_ISREG(info.mode))
        return NOT_FOUND;
    if (into->rules.job->removes_source)
        return fail(error, SEQFS_ERR_UNSUPPORTED, "%s: is a Hadoop archive (HAR), whose members cannot be removed",
                    top->path);
    __attribute__((cleanup(har_free))) har self = {into, .dir = top};
    TRY(array_push(&into->holders, (holder){0}, error));
    TRY(io_stat_name(top, ".", &info, error));
    audience_add(into->rules.audience, &info, bytes_of_string(top->path));
    TRY(read_lines(&self, HAR_MASTER_INDEX, take_master_line, error));
    TRY(read_lines(&self, HAR_INDEX, take_member, error));
    return self.info.size < self.index_size ? fail(error, SEQFS_ERR_DAMAGED, "%s/" HAR_INDEX ": is cut off", top->path)
                                            : SEQFS_OK;
}
