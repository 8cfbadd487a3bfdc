#include "tasks/losses.h"

#include "tasks/verify/checks.h"

void losses_free(loss_list *self) {
    FOR_ITEMS (each, &self->ranges)
        free(each->path);
    array_free(&self->ranges);
}

/* The path is `path`, and then `below` if that is not NULL. */
static seqfs_status add(loss_list *self, lost_range range, const char *path, const char *below, seqfs_error *error) {
    TRY(array_push(&self->ranges, range, error));
    array_last(&self->ranges)->path = below ? string_printf("%s/%s", path, below) : strdup(path);
    return array_last(&self->ranges)->path ? SEQFS_OK : fail_memory(error);
}

static int compare_parts(const lost_range *a, const lost_range *b) {
    return a->origin != b->origin ? compare_u64(a->origin, b->origin) : compare_u64(a->part, b->part);
}

seqfs_status losses_add_damage(loss_list *self, uint32_t origin, const archive_record *at, const seqfs_context *context,
                               seqfs_error *error) {
    lost_range range = {origin, at->from->number, at->offset, at->end, NULL};
    lost_range *last = self->last_range ? &self->ranges.items[self->last_range - 1] : NULL;
    int order = self->last_range ? compare_parts(&range, last) : 1;
    if (order < 0 || (order == 0 && range.until <= last->until))
        return SEQFS_OK;
    context_note_fault(context, SEQFS_ERR_DAMAGED, error);
    if (order == 0 && last->until >= range.from) {
        last->until = range.until;
        return SEQFS_OK;
    }
    self->last_range = self->ranges.count + 1;
    return add(self, range, at->from->data.io->path, NULL, error);
}

/* Data that is cut between two records looks whole, but for its index. */
static seqfs_status add_lost_end(loss_list *self, uint32_t origin, const part *old, seqfs_error *error) {
    uint64_t reach;
    TRY(index_reach(old, &reach, error));
    if (reach < old->data.size)
        return SEQFS_OK;
    context_warn(old->view->context, SEQFS_ERR_DAMAGED,
                 "%s: is cut off at byte %" PRIu64 "; its index points as far as byte %" PRIu64, old->data.io->path,
                 old->data.size, reach);
    return add(self, (lost_range){origin, old->number, old->data.size, TO_THE_END, NULL}, old->data.io->path, NULL,
               error);
}

seqfs_status losses_add_unseen(loss_list *self, uint32_t origin, const seq_archive *archive, seqfs_error *error) {
    for (size_t i = 0; i < archive_part_count(archive); i++)
        TRY(add_lost_end(self, origin, archive_part(archive, i), error));
    for (size_t i = 0; i < archive->job_parts.count; i++) {
        const job_part *old = &archive->job_parts.items[i];
        if (old->is_lost)
            TRY(add(self, (lost_range){origin, archive_part_count(archive) + i, .until = TO_THE_END},
                    archive->layout.path, old->name, error));
    }
    return SEQFS_OK;
}

static int compare_ranges(const void *left, const void *right) {
    const lost_range *a = left;
    const lost_range *b = right;
    int order = compare_parts(a, b);
    return order ? order : compare_u64(a->from, b->from);
}

void losses_report(loss_list *self, const copy_job *job) {
    if (!job->lost)
        return;
    array_sort(&self->ranges, compare_ranges);
    FOR_ITEMS (each, &self->ranges)
        job->lost(job->context, each->path, each->from, each->until);
}
