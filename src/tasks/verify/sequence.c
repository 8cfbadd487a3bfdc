#include "tasks/verify/checks.h"

#define SYNC_IN_MARKER (MARKER_SIZE - SYNC_SIZE)

typedef struct sequence_check {
    const seq_file *file;
    const view *seen;
    window search;
    uint64_t next_sync; /* where the sync bytes come next, or the file's size */
    uint64_t last_marker;
    buffer scratch;
    buffer last_key;
} sequence_check;

static void sequence_check_free(sequence_check *self) {
    window_free(&self->search);
    buffer_free(&self->scratch);
    buffer_free(&self->last_key);
}

static seqfs_status find_sync(sequence_check *self, uint64_t from, seqfs_error *error) {
    const seq_file *file = self->file;
    self->next_sync = file->size;
    if (file->header.version < 2)
        return SEQFS_OK;
    return window_find(&self->search, from, file->size, seq_header_sync(&file->header), &self->next_sync, error);
}

/* Hadoop's reader takes a marker that follows another for the end, and a split starts at any copy of the sync bytes. */
static seqfs_status check_markers(sequence_check *self, const seq_place *place, seqfs_error *error) {
    const char *path = self->file->io->path;
    bool in_block = self->file->header.format.mode == SEQ_BLOCK;
    while (self->next_sync < seq_place_end(place)) {
        uint64_t marker = self->next_sync - SYNC_IN_MARKER;
        if (self->next_sync >= place->offset && !(in_block && marker == place->offset))
            FAULT(self->seen,
                  "%s: the %s at byte %" PRIu64 " holds the file's own sync bytes, at byte %" PRIu64
                  "; a job that splits the file there reads false records",
                  path, in_block ? "block" : "record", place->offset, self->next_sync);
        else if (!in_block && marker == self->last_marker + MARKER_SIZE)
            FAULT(self->seen, "%s: two sync markers in a row at byte %" PRIu64 "; Hadoop ignores all that follows them",
                  path, self->last_marker);
        else
            self->last_marker = marker;
        TRY(find_sync(self, self->next_sync + 1, error));
    }
    return SEQFS_OK;
}

static seqfs_status check_order(sequence_check *self, const seq_place *place, bytes key, seqfs_error *error) {
    if (bytes_compare(buffer_bytes(&self->last_key), key) > 0)
        FAULT(self->seen, "%s: a key at byte %" PRIu64 " is out of order, so a lookup may miss it",
              self->file->io->path, place->offset);
    return buffer_set(&self->last_key, key, error);
}

seqfs_status check_sequence(const part *from, bool sorted, record_visit each, void *context, seqfs_error *error) {
    const seq_file *file = &from->data;
    const view *seen = from->view;
    __attribute__((cleanup(sequence_check_free)))
    sequence_check self = {file, seen, window_of(file->io, file->size), .last_marker = file->size};
    AUTO(reader) *records = NULL;
    TRY(reader_open_parts(from, 1, &(reader_options){.checks_ahead = true, .parallel = true}, &records, error));
    TRY(find_sync(&self, seq_file_start(file), error));
    archive_record record;
    seqfs_status status;
    while ((status = reader_next_sound(records, &record, error)) == SEQFS_OK) {
        const seq_place *place = record.place;
        if (&record.from->data != self.file) { /* one that is joined on */
            self.file = file = &record.from->data;
            TRY(find_sync(&self, seq_file_start(file), error));
        }
        TRY(check_markers(&self, place, error));
        bytes key = record.sort_key;
        if (!record.is_checked)
            status =
                seq_value_blame(key_to_sort(seen->keys, record.key, &self.scratch, &key, error), file, place, error);
        if (status == SEQFS_OK && sorted)
            status = check_order(&self, place, key, error);
        if (status == SEQFS_OK)
            status = each(context, &record, key, error);
        TRY(context_note_damage(seen->context, status, error));
    }
    return status == SEQFS_END ? SEQFS_OK : status;
}
