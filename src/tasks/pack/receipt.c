#include "tasks/pack/receipt.h"

#include "base/random.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#define FINGERPRINT_SIZE 8

static uint64_t hash_on(uint64_t hash, const char *text) {
    return XXH64(text, strlen(text), hash);
}

receipts receipts_of(io_dir *dir, const pack_job *job, const io_address *archive) {
    uint64_t hash = hash_on(job->list != NULL, archive->name);
    for (size_t i = 0; i < job->excludes.count; i++)
        hash = hash_on(hash, job->excludes.items[i]);
    return (receipts){dir, .job_hash = hash_on(hash, archive->parent->path)};
}

void receipts_free(receipts *self) {
    FOR_ITEMS (each, &self->found) {
        free(each->name);
        buffer_free(&each->contents);
    }
    array_free(&self->found);
}

static seqfs_status note_name(void *context, const char *name, const io_info *info, seqfs_error *error) {
    (void)info;
    receipts *self = context;
    self->dir_is_empty = false;
    if (fnmatch(RECEIPT_PATTERN, name, 0) != 0)
        return SEQFS_OK;
    bool is_own = strtoull(name + strlen(RECEIPT_PREFIX), NULL, 16) == self->job_hash;
    self->has_own |= is_own;
    TRY(array_push(&self->found, ((receipt){strdup(name), .is_own = is_own}), error));
    return array_last(&self->found)->name ? SEQFS_OK : fail_memory(error);
}

static int compare_fingerprints(const void *a, const void *b) {
    return memcmp(a, b, FINGERPRINT_SIZE);
}

static bytes fingerprints_of(const receipt *self) {
    bytes all = buffer_bytes(&self->contents);
    return bytes_after(all, bytes_find(all, bytes_of("", 1)) + 1);
}

/* One that is cut off was never followed by a commit. */
static seqfs_status read_receipt(io_dir *dir, receipt *self, seqfs_error *error) {
    AUTO(io_file) *file = NULL;
    seqfs_status status = io_open_if_present(dir, self->name, IO_NO_SYMLINK, &file, error);
    if (!file)
        return error_is(status, error, EACCES) && !self->is_own ? SEQFS_OK : status;
    TRY(io_read_start(file, SIZE_MAX, &(io_info){0}, &self->contents, error));
    bytes listed = fingerprints_of(self);
    if (listed.size)
        qsort((void *)listed.data, listed.size / FINGERPRINT_SIZE, FINGERPRINT_SIZE, compare_fingerprints);
    return SEQFS_OK;
}

seqfs_status receipts_find(receipts *self, seqfs_error *error) {
    receipts_free(self);
    self->has_own = false;
    self->dir_is_empty = true;
    *self->written = '\0';
    TRY(io_list_names(self->dir, note_name, self, error));
    FOR_ITEMS (each, &self->found)
        TRY(read_receipt(self->dir, each, error));
    return SEQFS_OK;
}

/* The time tells a later file from one with its name and contents, such as the next day's _SUCCESS. */
static uint64_t fingerprint_of(const batch_item *file) {
    const attributes *has = &file->item.attributes;
    if (S_ISDIR(has->mode))
        return hash_on(0, file->path);
    uint8_t state[20];
    store_be(state, file->item.size, 8);
    store_be(state + 8, (uint64_t)has->seconds[TIME_MODIFY], 8);
    store_be(state + 16, has->nanoseconds[TIME_MODIFY], 4);
    return hash_on(XXH64(state, sizeof state, 0), file->path);
}

const char *receipt_prefix_of(const receipt *self, const batch_item *file) {
    uint8_t sought[FINGERPRINT_SIZE];
    store_be(sought, fingerprint_of(file), sizeof sought);
    bytes listed = fingerprints_of(self);
    return listed.size && bsearch(sought, listed.data, listed.size / sizeof sought, sizeof sought, compare_fingerprints)
               ? (const char *)self->contents.data
               : NULL;
}

static seqfs_status write_batch(void *appender, batch *items, seqfs_error *error) {
    AUTO_BUFFER listed = {0};
    bytes before = {0};
    FOR_ITEMS (each, items) {
        if (S_ISDIR(each->item.attributes.mode))
            continue;
        bytes path = bytes_of_string(each->path);
        for (size_t i = bytes_shared_size(before, path); i < path.size; i++)
            if (path.data[i] == '/')
                buffer_put_be(&listed, XXH64(path.data, i, 0), FINGERPRINT_SIZE);
        buffer_put_be(&listed, fingerprint_of(each), FINGERPRINT_SIZE);
        before = path;
    }
    TRY(buffer_check(&listed, error));
    return sink_write(io_sink(appender), buffer_bytes(&listed), error);
}

static seqfs_status write_receipt(receipts *self, manifest *files, seqfs_error *error) {
    const char *prefix = files->rules.job->prefix ? files->rules.job->prefix : "";
    AUTO(io_file) *file = NULL;
    TRY(io_open(self->dir, self->written, IO_CREATE, &file, error));
    io_appender to = {file, 0};
    TRY(sink_write(io_sink(&to), bytes_of(prefix, strlen(prefix) + 1), error));
    TRY(batch_walk(files, write_batch, &to, error));
    TRY(io_sync(file, error));
    return io_dir_sync(self->dir, error);
}

seqfs_status receipts_write(receipts *self, manifest *files, seqfs_error *error) {
    uint64_t unique;
    TRY(random_fill(&unique, sizeof unique, error));
    snprintf(self->written, sizeof self->written, RECEIPT_PREFIX "%016" PRIx64 "-%016" PRIx64, self->job_hash, unique);
    if (write_receipt(self, files, error) == SEQFS_OK)
        return SEQFS_OK;
    IGNORE(receipts_remove_written(self, &(seqfs_error){0}));
    return error_prefix(error, "cannot note which files are to be removed");
}

seqfs_status receipts_remove_written(receipts *self, seqfs_error *error) {
    if (*self->written)
        TRY(io_remove(self->dir, self->written, error));
    *self->written = '\0';
    return SEQFS_OK;
}

seqfs_status receipts_remove_found(receipts *self, seqfs_error *error) {
    FOR_ITEMS (each, &self->found)
        if (each->is_own)
            TRY(io_remove(self->dir, each->name, error));
    return SEQFS_OK;
}
