#include "store/commit/bulk.h"

#include "store/commit/planner.h"
#include "store/commit/steps.h"

#include <sys/stat.h>

struct bulk {
    store *store;
    bulk_records records;
    planner planner;
    plan plan;
    buffer attributes;
    buffer position;
};

static seqfs_status add_step(void *context, record_step step, const planned_change *cause, seqfs_error *error) {
    bulk *self = context;
    bool needs_key = step.part == table_part_count(self->store->table) && store_growing_part(self->store)->is_map;
    self->plan.stream = &self->records;
    TRY(step_position(&step, needs_key ? cause->id.key : bytes_of(NULL, 0), &self->position, error));
    return self->records.add(self->records.context, buffer_bytes(&self->position), cause->item, error);
}

seqfs_status bulk_open(store *owner, const bulk_records *records, bulk **out, seqfs_error *error) {
    AUTO(bulk) *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (bulk){owner, .records = *records};
    TRY(planner_start(&self->planner, owner, &(planner_client){add_step, NULL, self}, &self->plan, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

void bulk_close(bulk *self) {
    planner_free(&self->planner);
    plan_free(&self->plan);
    buffer_free(&self->attributes);
    buffer_free(&self->position);
    free(self);
}

static seqfs_status remove_id(bulk *self, entry_id id, seqfs_error *error) {
    return planner_add(&self->planner, &(planned_change){id, .removes = true}, error);
}

static seqfs_status remove_symlink(bulk *self, bytes key, seqfs_error *error) {
    entry_id link = {key, OCCURRENCE_SYMLINK};
    TRY(merge_cursor_seek(&self->planner.old_attributes, link, error));
    const entry *old = merge_cursor_entry(&self->planner.old_attributes);
    return old && entry_id_compare(old->id, link) == 0 ? remove_id(self, link, error) : SEQFS_OK;
}

seqfs_status bulk_put(bulk *self, bytes key, const attributes *attrs, bytes target, const void *item,
                      seqfs_error *error) {
    buffer_clear(&self->attributes);
    attributes_put(&self->attributes, attrs, target);
    TRY(buffer_check(&self->attributes, error));
    planned_change added = {{key, OCCURRENCE_DIRECTORY}, .attributes = buffer_bytes(&self->attributes)};
    if (S_ISDIR(attrs->mode))
        return planner_add(&self->planner, &added, error);

    int64_t saved_count;
    entry_id first;
    TRY(planner_find_key(&self->planner, key, &saved_count, &first, error));
    if (S_ISLNK(attrs->mode)) {
        added.id.occurrence = OCCURRENCE_SYMLINK;
        TRY(planner_add(&self->planner, &added, error));
        /* Several records with the key all stay, under the names that a clash gives them. */
        return saved_count == 1 ? remove_id(self, first, error) : SEQFS_OK;
    }
    TRY(remove_symlink(self, key, error));
    added.id = first;
    added.item = (void *)item;
    return planner_add(&self->planner, &added, error);
}

seqfs_status bulk_add(bulk *self, bytes key, int64_t nth, const void *item, seqfs_error *error) {
    int64_t saved_count;
    entry_id id;
    TRY(planner_find_key(&self->planner, key, &saved_count, &id, error));
    id.occurrence = numbering_label(self->planner.old_gaps, saved_count + nth);
    return planner_add(&self->planner, &(planned_change){id, .item = (void *)item}, error);
}

seqfs_status bulk_remove(bulk *self, entry_id id, int64_t *saved_count, seqfs_error *error) {
    if (id_is_record(id))
        TRY(planner_find_key(&self->planner, id.key, saved_count, &(entry_id){0}, error));
    return remove_id(self, id, error);
}

seqfs_status bulk_commit(bulk *self, seqfs_error *error) {
    TRY(planner_finish(&self->planner, error));
    planner_free(&self->planner); /* the commit replaces what its cursors read */
    return store_commit_plan(self->store, &self->plan, true, error);
}
