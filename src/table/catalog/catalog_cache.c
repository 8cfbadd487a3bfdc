#include "table/catalog/catalog_cache.h"

#include "archive/address/listing.h"
#include "base/checksum.h"
#include "base/random.h"
#include "io/crc_file.h"
#include "io/local.h"
#include "table/catalog/freshness.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define CACHE_LIMIT (1024 * (uint64_t)MIB) /* the newest catalog stays even if it is larger */
#define BLOCK_ESTIMATE (64 * KIB)          /* each file counts for at least this, which bounds their number */
#define TRIM_STEP (CACHE_LIMIT / 32)

/* All that decides a catalog's entries, apart from the archive itself. */
static void put_view(const view *seen, buffer *out) {
    buffer_put_str(out, bytes_of_string(schema_identity(seen->keys)));
    bool sizeless = view_defers_sizes(seen);
    buffer_put_str(out, bytes_of_string(sizeless ? "" : schema_identity(seen->values)));
    buffer_put_u8(out, (uint8_t)value_type_style(seen->values));
    buffer_put_u8(out, (uint8_t)(seen->by_number | view_options_are_raw(&seen->options) << 1 | (sizeless ? 4 : 0)));
}

seqfs_status catalog_cache_note(const catalog_source *from, bool sorted, buffer *out, seqfs_error *error) {
    buffer_put_u8(out, sorted);
    put_view(from->parts->view, out);
    for (size_t i = 0; i < from->part_count; i++) {
        const seq_file *data = &from->parts[i].data;
        const io_info *info = &data->info;
        const int64_t identity[] = {(int64_t)info->device, (int64_t)info->inode, (int64_t)data->size,
                                    info->mtime.tv_sec,    info->mtime.tv_nsec,  info->ctime.tv_sec,
                                    info->ctime.tv_nsec};
        for (size_t field = 0; field < COUNT_OF(identity); field++)
            buffer_put_vint(out, identity[field]);
        buffer_put(out, seq_header_sync(&data->header));
        if (io_is_checked(data->io))
            buffer_put_string(out, CRC_MAGIC);
    }
    return buffer_check(out, error);
}

/* Only what is ours and private is believed. */
static bool is_ours(const io_info *info) {
    return info->uid == geteuid() && !(info->mode & (S_IWGRP | S_IWOTH));
}

static bool open_directory(bool create, io_dir **out) {
    const char *xdg = secure_getenv("XDG_CACHE_HOME");
    const char *home = secure_getenv("HOME");
    bool use_xdg = xdg && xdg[0] == '/';
    if (!use_xdg && !home)
        return false;
    AUTO_BUFFER text = {0};
    buffer_printf(&text, use_xdg ? "%s" : "%s/.cache", use_xdg ? xdg : home);
    if (create && !text.failed)
        mkdir((const char *)text.data, 0700);
    buffer_printf(&text, "/seqfs");
    if (text.failed)
        return false;
    if (create)
        mkdir((const char *)text.data, 0700);
    seqfs_error ignored;
    struct stat link;
    io_info info;
    return lstat((const char *)text.data, &link) == 0 && (!S_ISLNK(link.st_mode) || link.st_uid == geteuid()) &&
           io_local_dir((const char *)text.data, out, &ignored) == SEQFS_OK &&
           io_stat_name(*out, ".", &info, &ignored) == SEQFS_OK && is_ours(&info);
}

/* All the files of one archive start with this. */
static uint64_t hash_of_path(const char *path) {
    return checksum(bytes_of_string(path), 0);
}

static bool locate(const catalog_source *from, bool create, catalog_slot *out) {
    if (!from->path || !open_directory(create, &out->dir))
        return false;
    AUTO_BUFFER seen = {0};
    put_view(from->parts->view, &seen);
    snprintf(out->name, sizeof out->name, "%016" PRIx64 "-%016" PRIx64 ".catalog", hash_of_path(from->path),
             checksum(buffer_bytes(&seen), 0));
    return !seen.failed;
}

bool catalog_cache_find(const catalog_source *from, catalog *out) {
    AUTO_CATALOG_SLOT slot = {0};
    AUTO(io_file) *io = NULL;
    AUTO(runfile) *file = NULL;
    AUTO_BUFFER note = {0};
    io_info info;
    seqfs_error ignored;
    if (!locate(from, false, &slot) ||
        (io_open(slot.dir, slot.name, IO_WRITE | IO_NO_SYMLINK, &io, &ignored) != SEQFS_OK &&
         io_open(slot.dir, slot.name, IO_NO_SYMLINK, &io, &ignored) != SEQFS_OK) ||
        io_stat(io, &info, &ignored) != SEQFS_OK || !is_ours(&info) ||
        runfile_open(&catalog_kind, io, info.size, from->parts->view->context->cache, &file, &ignored) != SEQFS_OK)
        return false;
    out->sorted = file->note.size && file->note.data[0];
    if (catalog_cache_note(from, out->sorted, &note, &ignored) != SEQFS_OK ||
        !bytes_equal(buffer_bytes(&note), buffer_bytes(&file->note)))
        return false;
    out->file = STEAL(file);
    return true;
}

bool catalog_cache_holds(const catalog_source *from, const runfile *file) {
    AUTO_CATALOG_SLOT slot = {0};
    io_info named;
    io_info held;
    seqfs_error ignored;
    return locate(from, false, &slot) && io_stat_name(slot.dir, slot.name, &named, &ignored) == SEQFS_OK &&
           io_stat(file->io, &held, &ignored) == SEQFS_OK && io_same_file(&named, &held) && held.size == file->size;
}

static bool lists_part(io_dir *dir, const char *name, bytes sync) {
    AUTO(io_file) *io = NULL;
    AUTO(runfile) *file = NULL;
    io_info info;
    seqfs_error ignored;
    return io_open(dir, name, IO_NO_SYMLINK, &io, &ignored) == SEQFS_OK && io_stat(io, &info, &ignored) == SEQFS_OK &&
           runfile_open(&catalog_kind, io, info.size, NULL, &file, &ignored) == SEQFS_OK &&
           bytes_find(buffer_bytes(&file->note), sync) < file->note.size;
}

void catalog_cache_forget(const char *path, bytes sync) {
    AUTO(io_dir) *dir = NULL;
    AUTO_DIR_LISTING names = {0};
    seqfs_error ignored;
    if (open_directory(false, &dir))
        IGNORE(dir_listing_read(dir, &names, &ignored));
    FOR_ITEMS (each, &names)
        if (strtoull(each->name, NULL, 16) == hash_of_path(path) || lists_part(dir, each->name, sync))
            IGNORE(io_remove(dir, each->name, &ignored));
}

bool catalog_slot_open(const catalog_source *from, catalog_slot *out) {
    uint64_t unique;
    seqfs_error ignored;
    if (!locate(from, true, out) || random_fill(&unique, sizeof unique, &ignored) != SEQFS_OK)
        return false;
    snprintf(out->temporary_name, sizeof out->temporary_name, "%016" PRIx64 "-%016" PRIx64 ".new",
             hash_of_path(from->path), unique);
    return io_open(out->dir, out->temporary_name, IO_CREATE | IO_PRIVATE, &out->file, &ignored) == SEQFS_OK;
}

typedef struct cached_file {
    time_t written;
    uint64_t size;
    char name[NAME_MAX + 1];
} cached_file;

typedef ARRAY(cached_file) cached_files;

static seqfs_status note_file(void *files, const char *name, const io_info *info, seqfs_error *error) {
    cached_file file = {info->mtime.tv_sec, MAX(info->size, BLOCK_ESTIMATE), {0}};
    snprintf(file.name, sizeof file.name, "%s", name);
    return S_ISREG(info->mode) ? array_push((cached_files *)files, file, error) : SEQFS_OK;
}

static int newest_first(const void *a, const void *b) {
    return compare_i64(((const cached_file *)b)->written, ((const cached_file *)a)->written);
}

/* Trimming lists every file, so a process that adds many does it for the first, and then only now and again. */
static bool is_trim_due(const catalog_slot *self) {
    static _Atomic uint64_t added;
    io_info info;
    if (io_stat(self->file, &info, &(seqfs_error){0}) != SEQFS_OK)
        return true;
    uint64_t size = MAX(info.size, BLOCK_ESTIMATE);
    uint64_t before = atomic_fetch_add(&added, size);
    return !before || before / TRIM_STEP != (before + size) / TRIM_STEP;
}

static void trim(const catalog_slot *newest) {
    seqfs_error ignored;
    AUTO_FREE cached_files files = {0};
    if (io_list(newest->dir, note_file, &files, &ignored) != SEQFS_OK)
        return;
    array_sort(&files, newest_first);
    uint64_t total = 0;
    FOR_ITEMS (file, &files) {
        total += file->size;
        if (total > CACHE_LIMIT && strcmp(file->name, newest->name) != 0)
            IGNORE(io_remove(newest->dir, file->name, &ignored));
    }
}

void catalog_slot_publish(catalog_slot *self, const catalog_source *from) {
    seqfs_error ignored;
    if (io_rename(self->dir, self->temporary_name, self->name, true, &ignored) != SEQFS_OK)
        return;
    /* A commit may have removed keys since the archive was opened, and its catalogs before this one was there. */
    if (!parts_are_untouched(from->parts, from->part_count))
        IGNORE(io_remove(self->dir, self->name, &ignored));
    else if (is_trim_due(self))
        trim(self);
}

void catalog_slot_free(catalog_slot *self) {
    seqfs_error ignored;
    if (self->file)
        IGNORE(io_remove(self->dir, self->temporary_name, &ignored));
    io_file_unref(self->file);
    io_dir_unref(self->dir);
}
