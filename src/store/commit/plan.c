/* The plan for a store's pending changes. */
#include "store/commit/plan.h"

#include "store/commit/planner.h"
#include "store/nodes/hold.h"
#include "writable/encode.h"

#include <sys/stat.h>

typedef struct pending_files {
    store *store;
    plan *plan;
    const commit_request *request;
    planner planner;
    buffer attributes;
    buffer scratch;
} pending_files;

static void pending_files_free(pending_files *self) {
    planner_free(&self->planner);
    buffer_free(&self->attributes);
    buffer_free(&self->scratch);
}

void plan_free(plan *self) {
    FOR_ITEMS (each, &self->specials) {
        edit_free(each->edit);
        free(each->text);
    }
    array_free(&self->specials);
    array_free(&self->steps);
    array_free(&self->parts);
    runfile_close(self->attribute_changes);
    numbering_free(&self->numbering);
}

static seqfs_status keep_pending(pending_files *self, full_node *file, seqfs_error *error) {
    self->plan->unsaved_count++;
    special_node special = {file, true, NULL, NULL};
    return array_push(&self->plan->specials, special, error);
}

/* `error` says why the file cannot be a record. */
static seqfs_status refuse(pending_files *self, full_node *file, seqfs_error *error) {
    self->request->unsaved(self->request->context, full_node_id(file), error->message);
    return file->in_transaction ? SEQFS_ERR_INVALID : keep_pending(self, file, error);
}

/* "9" is saved as the value that reads "9\n", but those who have the file open go on seeing what they wrote. */
static seqfs_status keep_text(pending_files *self, full_node *file, const encoded_value *value, seqfs_error *error) {
    buffer_clear(&self->scratch);
    TRY(value_print(self->store->view.values, buffer_bytes(&value->head), &self->scratch, error));
    TRY(buffer_check(&self->scratch, error));
    if (bytes_equal(buffer_bytes(&self->scratch), buffer_bytes(&value->text)))
        return SEQFS_OK;
    AUTO_FREE node_text *text = node_text_new(buffer_bytes(&value->text));
    return text ? array_push(&self->plan->specials, ((special_node){file, .text = STEAL(text)}), error)
                : fail_memory(error);
}

/* SEQFS_ERR_INVALID says why the file cannot be a record. */
static seqfs_status check_file(pending_files *self, full_node *file, seqfs_error *error) {
    const view *seen = &self->store->view;
    buffer_clear(&self->scratch);
    TRY(key_from_sort(seen->keys, full_node_id(file).key, &self->scratch, error));
    if (self->scratch.size >= KEY_SIZE_LIMIT)
        return fail(error, SEQFS_ERR_INVALID, "its key is over the limit of 1 MiB");
    if (file->edit->origin || value_holds_any_bytes(seen->values))
        return SEQFS_OK;
    AUTO_FILE_RANGE contents = {0};
    AUTO_ENCODED_VALUE value = {0};
    TRY(store_load_file(self->store, &file->base, &contents, error));
    TRY(encode_contents(seen->values, &contents.data, &value, error));
    return value_type_style(seen->values) == VALUE_PRINTED ? keep_text(self, file, &value, error) : SEQFS_OK;
}

static seqfs_status add_step(void *context, record_step step, const planned_change *cause, seqfs_error *error) {
    pending_files *self = context;
    step.file = cause->item;
    if (step.action != STEP_DELETE)
        TRY(check_file(self, step.file, error));
    return array_push(&self->plan->steps, step, error);
}

static seqfs_status leave_out(void *context, const planned_change *refused, seqfs_error *error) {
    return refuse(context, refused->item, error);
}

/* A file that still has the contents of a record is whole, whoever has it open. */
static bool is_being_written(const commit_terms *terms, const full_node *changed) {
    return terms->is_open && S_ISREG(changed->attributes.mode) && !changed->edit->origin &&
           terms->is_open(terms->context, changed->attributes.inode);
}

static seqfs_status add_node(pending_files *self, full_node *changed, seqfs_error *error) {
    entry_id id = full_node_id(changed);
    if (id_is_draft(id))
        return keep_pending(self, changed, error);
    if (id_is_unkeyed(id)) {
        error_set(error, SEQFS_ERR_INVALID, 0, "its name is not a key of this archive");
        return refuse(self, changed, error);
    }
    if (is_being_written(self->request->terms, changed)) {
        self->request->terms->met_open_file = true;
        self->request->unsaved(self->request->context, id, NULL);
        return keep_pending(self, changed, error);
    }
    bool removes = changed->base.state == NODE_REMOVED;
    buffer_clear(&self->attributes);
    if (!removes)
        attributes_put(&self->attributes, &changed->attributes,
                       node_text_bytes(id_is_record(id) ? NULL : changed->text));
    TRY(buffer_check(&self->attributes, error));
    bool keeps_value = changed->edit && changed->edit->origin && !changed->edit->moved;
    return planner_add(&self->planner,
                       &(planned_change){id, removes, keeps_value, buffer_bytes(&self->attributes), changed}, error);
}

static int compare_steps(const void *left, const void *right) {
    const record_step *a = left;
    const record_step *b = right;
    int order = compare_u64(a->part, b->part);
    order = order ? order : compare_u64(a->offset, b->offset);
    order = order ? order : compare_u64(a->index, b->index);
    order = order ? order : compare_u64(a->action, b->action);
    return order ? order : id_compare(full_node_id(a->file), full_node_id(b->file));
}

seqfs_status plan_make(store *self, const commit_request *request, plan *out, seqfs_error *error) {
    __attribute__((cleanup(pending_files_free))) pending_files files = {self, out, .request = request};
    TRY(planner_start(&files.planner, self, &(planner_client){add_step, leave_out, &files}, out, error));
    for (full_node *at = RB_MIN(node_map, &self->pending); at; at = node_next(at))
        TRY(add_node(&files, at, error));
    TRY(planner_finish(&files.planner, error));
    array_sort(&out->steps, compare_steps);
    return SEQFS_OK;
}
