#include "archive/address/listing.h"

#include "archive/address/job_parts.h"
#include "base/for_each.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <sys/stat.h>

#define PROBES_PER_THREAD 4

seqfs_status dir_listing_add(dir_listing *self, const char *name, uint32_t type, uint64_t size, seqfs_error *error) {
    AUTO_FREE char *copy = strdup(name);
    return copy ? array_push(self, ((listed_name){STEAL(copy), type, .size = size}), error) : fail_memory(error);
}

static seqfs_status add_name(void *self, const char *name, const io_info *info, seqfs_error *error) {
    uint32_t type = S_ISREG(info->mode) || S_ISDIR(info->mode) ? info->mode & S_IFMT : 0;
    return dir_listing_add(self, name, type, info->size, error);
}

int listed_name_compare(const void *a, const void *b) {
    return strcmp(((const listed_name *)a)->name, ((const listed_name *)b)->name);
}

/* An object and a prefix can have the same name. */
static void drop_repeats(dir_listing *self) {
    size_t kept = 0;
    FOR_ITEMS (each, self) {
        if (kept && !strcmp(self->items[kept - 1].name, each->name)) {
            self->items[kept - 1].type = 0;
            free(each->name);
        } else {
            self->items[kept++] = *each;
        }
    }
    self->count = kept;
}

seqfs_status dir_listing_read(io_dir *dir, dir_listing *out, seqfs_error *error) {
    *out = (dir_listing){0};
    clock_gettime(CLOCK_REALTIME_COARSE, &out->started); /* the clock that files get their times from */
    TRY(io_list_names(dir, add_name, out, error));
    array_sort(out, listed_name_compare);
    if (dir->storage->names_may_clash)
        drop_repeats(out);
    if (dir_listing_find(out, UNFINISHED_MARK))
        return fail(error, SEQFS_ERR_DAMAGED, "%s: is still being written, or was never finished", dir->path);
    return SEQFS_OK;
}

void dir_listing_free(dir_listing *self) {
    FOR_ITEMS (each, self)
        free(each->name);
    array_free(self);
}

size_t dir_listing_seek(const dir_listing *self, bytes name) {
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (bytes_compare(bytes_of_string(self->items[middle].name), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool starts_with(const char *name, const char *start) {
    return !strncmp(name, start, strlen(start));
}

bool name_ends_with(const char *name, const char *ending) {
    return strlen(name) >= strlen(ending) && !strcmp(name + strlen(name) - strlen(ending), ending);
}

listed_name *dir_listing_find(const dir_listing *self, const char *name) {
    size_t at = dir_listing_seek(self, bytes_of_string(name));
    return at < self->count && !strcmp(self->items[at].name, name) ? &self->items[at] : NULL;
}

bool dir_listing_has_side_file(const dir_listing *self, const char *name) {
    char start[NAME_MAX + 3];
    snprintf(start, sizeof start, ".%s.", name);
    size_t at = dir_listing_seek(self, bytes_of_string(start));
    return at < self->count && starts_with(self->items[at].name, start);
}

bool name_is_of_part(const char *name) {
    return starts_with(name, "part-");
}

bool name_is_of_map(const char *name) {
    return !strcmp(name, "data") || !strcmp(name, "index") || !strcmp(name, "bloom");
}

bool name_is_unfinished(const char *name) {
    return name_ends_with(name, ".tmp") || strstr(name, UNFINISHED_COPY);
}

bool name_is_internal(const char *name) {
    static const char *const endings[] = {".crc", ".attrs",       ".journal",      ".new",
                                          ".old", ".empty",       ".grow",         ".rest",
                                          ".lck", IO_WORK_ENDING, UNFINISHED_MARK, PART_SIZE_NAME};
    for (size_t i = 0; name[0] == '.' && i < COUNT_OF(endings); i++)
        if (name_ends_with(name, endings[i]))
            return true;
    return starts_with(name, ".seqfs-") || !strcmp(name, JOB_STAGE) || !strcmp(name, "_SUCCESS");
}

file_start file_start_of(bytes head) {
    head = bytes_first(head, MAGIC_SIZE);
    if (!head.size)
        return START_EMPTY;
    if (starts_as_archive(head))
        return START_ARCHIVE;
    if (bytes_start_with(bytes_of_string(SEQ_MAGIC), head))
        return START_CUT;
    return memchr(head.data, 0, head.size) ? START_BINARY : START_OTHER;
}

static seqfs_status read_start(io_dir *dir, const char *name, bool is_directory, file_start *out, seqfs_error *error) {
    AUTO_FREE char *path = string_printf("%s%s", name, is_directory ? "/data" : "");
    AUTO(io_file) *file = NULL;
    AUTO_BUFFER head = {0};
    TRY(path ? io_open(dir, path, IO_START_ONLY, &file, error) : fail_memory(error));
    TRY(io_read_start(file, MAGIC_SIZE, &(io_info){0}, &head, error));
    *out = file_start_of(buffer_bytes(&head));
    return SEQFS_OK;
}

seqfs_status probe_start(io_dir *dir, const char *name, bool is_directory, file_start *out, seqfs_error *error) {
    *out = START_UNREADABLE;
    seqfs_status status = read_start(dir, name, is_directory, out, error);
    return io_is_outage(dir, status, error) ? status : SEQFS_OK;
}

size_t probe_round_limit(const io_dir *dir) {
    return dir->storage->has_latency ? MAX(PROBES_PER_THREAD * (size_t)io_width(true), 1) : 1;
}

typedef struct probe_round {
    io_dir *dir;
    listed_name *names;
} probe_round;

static bool needs_probe(const listed_name *listed) {
    return listed->type == S_IFREG && !listed->start && !name_is_internal(listed->name);
}

static seqfs_status probe_listed(void *context, size_t index, seqfs_error *error) {
    const probe_round *self = context;
    listed_name *listed = &self->names[index];
    return needs_probe(listed) ? probe_start(self->dir, listed->name, false, &listed->start, error) : SEQFS_OK;
}

seqfs_status dir_listing_probe_ahead(io_dir *dir, const dir_listing *self, listed_name *next, size_t more,
                                     seqfs_error *error) {
    if (!dir->storage->has_latency || !needs_probe(next))
        return SEQFS_OK;
    size_t left = (size_t)(self->items + self->count - next);
    size_t count = 1 + MIN(MIN(more, left - 1), probe_round_limit(dir) - 1);
    return for_each(count, io_width(true), probe_listed, &(probe_round){dir, next}, error);
}

typedef struct claim {
    uint64_t identity[2];
    uint64_t way;
} claim;

static int by_identity(const void *a, const void *b) {
    return memcmp(a, b, offsetof(claim, way));
}

seqfs_status dir_claim(void **claims, const io_info *dir, uint64_t way, seqfs_error *error) {
    AUTO_FREE claim *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return fail_memory(error);
    *fresh = (claim){{dir->device, dir->inode}, way};
    claim **first = (claim **)tsearch(fresh, claims, by_identity);
    if (!first)
        return fail_memory(error);
    if (*first == fresh)
        fresh = NULL;
    return (*first)->way == way ? SEQFS_OK : NOT_FOUND;
}
