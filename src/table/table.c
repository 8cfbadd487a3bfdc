#include "table/internal.h"

#include "archive/files.h"

size_t table_part_count(const table *self) {
    return self->parts.count;
}

const part *table_part(const table *self, size_t index) {
    return &self->parts.items[index];
}

const table_order *table_get_order(const table *self) {
    return &self->orders[self->in_use];
}

bool table_was_misled(const table *self) {
    return self->orders[FIRST_CHOICE].indexed && !table_get_order(self)->sorted;
}

const char *table_name(const table *self) {
    return self->path ? self->path : table_part(self, 0)->data.io->path;
}

void table_attach_parts(table *self) {
    for (size_t i = 0; i < table_part_count(self); i++) {
        part_attach(&self->parts.items[i], self->view, (uint32_t)i);
        self->parts.items[i].values.maps = &self->maps.finder;
    }
}

void table_drop_indexes(table *self) {
    for (size_t i = 0; self->indexes && i < table_part_count(self); i++)
        run_free(&self->indexes[i]);
    free(STEAL(self->indexes));
}

seqfs_status table_open(part_list *parts, const view *seen, const char *path, hint_source hints, const table *before,
                        table **out, seqfs_error *error) {
    AUTO(table) *self = calloc(1, sizeof *self);
    if (!self) {
        parts_close(parts);
        return fail_memory(error);
    }
    self->references = 1;
    self->parts = *parts;
    self->view = seen;
    self->path = path;
    self->rescan_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    *parts = (part_list){0};
    self->maps = hint_maps_of(hints, &self->parts);
    table_attach_parts(self);
    TRY(table_find_order(self, hints, before, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

seqfs_status table_of_archive(const seq_archive *from, table **out, seqfs_error *error) {
    AUTO_PART_LIST parts = {0};
    TRY(parts_copy(&from->snapshot.parts, &parts, error));
    hint_source hints = {from->snapshot.attrs, from->snapshot.attrs_size};
    return table_open(&parts, &from->view, from->layout.path, hints, NULL, out, error);
}

table *table_ref(table *self) {
    if (self)
        self->references++;
    return self;
}

void table_unref(table *self) {
    if (!self || --self->references)
        return;
    table_drop_indexes(self);
    found_hints_free(&self->found);
    hint_maps_free(&self->maps);
    runfile_close(self->catalogs[FIRST_CHOICE].file);
    runfile_close(self->catalogs[SECOND_CHOICE].file);
    parts_close(&self->parts);
    free(self);
}

seqfs_status table_index_tail(const table *self, size_t number, uint64_t *records, seqfs_error *error) {
    const table_order *order = table_get_order(self);
    if (!order->indexed && !(order->hinted && order->sorted))
        return NOT_FOUND;
    run index = {0};
    seqfs_status status = index_load(table_part(self, number), &index, records, error);
    run_free(&index);
    return status == SEQFS_ERR_CONFLICT ? NOT_FOUND : status;
}
