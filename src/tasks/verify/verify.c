#include "tasks/verify/verify.h"

#include "archive/view/contents.h"
#include "base/advice.h"
#include "table/catalog/hints_check.h"
#include "tasks/verify/checks.h"

#define PROGRESS_STEP MIB

typedef struct verification {
    const seq_archive *archive;
    uint64_t *records;
    uint64_t reported;
    record_sums *sums; /* of the part that is being checked */
} verification;

static seqfs_status check_record(void *context, const archive_record *at, bytes key, seqfs_error *error) {
    verification *self = context;
    const seq_archive *archive = self->archive;
    uint64_t done = archive_part_summary(archive, at->part)->start + at->offset;
    if (done >= self->reported + PROGRESS_STEP)
        context_scan_progress(archive->view.context, self->reported = done, archive->summary.size);
    if (!at->is_checked)
        TRY(contents_check(at->from, at->place, at->value, error));
    ++*self->records;
    if (archive->snapshot.attrs)
        TRY(record_sums_add(self->sums, at->from, key, at->place, at->value, error));
    return SEQFS_OK;
}

static seqfs_status check_part(verification *self, size_t number, seqfs_error *error) {
    const seq_archive *archive = self->archive;
    const view *seen = &archive->view;
    const part *each = archive_part(archive, number);
    if (each->is_map && !view_knows_order(seen) && number == 0)
        context_warn(seen->context, SEQFS_OK,
                     "%s: the order of the keys is not known, so it cannot be checked" ADVISE_KEY_SCHEMA,
                     archive->layout.path);
    TRY(check_sequence(each, each->is_map && view_knows_order(seen), check_record, self, error));
    if (each->is_map)
        TRY(check_index(each, error));
    TRY(check_crc(each->data.io, seen, error));
    TRY(check_crc(each->index, seen, error));
    return each->is_map ? check_bloom_crc(&archive->layout, archive_data_name(archive, number), seen, error) : SEQFS_OK;
}

/* A torn last frame is what any crash leaves, and no fault. */
static void check_journal(const layout *files, const snapshot *state, const view *seen) {
    if (state->foreign_journal)
        FAULT(seen, "%s/%s: does not belong to the archive as it is now" ADVISE_PENDING "%s/%s", files->dir->path,
              files->names[FILE_JOURNAL], files->dir->path, files->names[FILE_JOURNAL]);
    else if (state->journal.io && state->summary.rest_has_frames)
        FAULT(seen, "%s: the changes at byte %" PRIu64 " are damaged, and those after them cannot be applied",
              state->journal.io->path, state->journal.size);
}

seqfs_status task_verify(const seq_archive *archive, uint64_t *records, bool *is_sound, seqfs_error *error) {
    *records = 0;
    *is_sound = false;
    uint64_t faults = archive->view.context->faults;
    verification self = {.archive = archive, .records = records};
    AUTO_FREE record_sums *sums = calloc(archive_part_count(archive), sizeof *sums);
    if (!sums)
        return fail_memory(error);
    for (size_t i = 0; i < archive_part_count(archive); i++) {
        uint64_t faults_before = archive->view.context->faults;
        self.sums = &sums[i];
        TRY(check_part(&self, i, error));
        sums[i].is_incomplete = archive->view.context->faults != faults_before;
    }
    if (snapshot_has_attrs(&archive->snapshot))
        TRY(check_attributes(&archive->snapshot, &archive->view, sums, error));
    check_journal(&archive->layout, &archive->snapshot, &archive->view);
    context_scan_progress(archive->view.context, archive->summary.size, archive->summary.size);
    archive_warn_of_pending(archive, "checked");
    *is_sound = !archive->opened_with_faults && archive->view.context->faults == faults;
    return SEQFS_OK;
}
