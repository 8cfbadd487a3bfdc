#include "store/commit/stage_parts.h"

#include "io/crc_file.h"
#include "store/commit/interim_part.h"
#include "store/part_writer.h"

#include <inttypes.h>

/* A small part on its way into a new one. */
typedef struct folded_part {
    const part *from;
    scanner scan;
    buffer scratch;
    seq_record record;
    bytes key;
    bool ended;
} folded_part;

typedef struct part_stager {
    store *store;
    staged_parts *out;
    step_writer steps;
    part_writer made;
    uint64_t added_count;
    ARRAY(folded_part) folded;
    ARRAY(interim_part *) interim; /* of the parts that change and are folded too */
} part_stager;

static void clear_folded(part_stager *self) {
    FOR_ITEMS (each, &self->folded) {
        scanner_free(&each->scan);
        buffer_free(&each->scratch);
    }
    self->folded.count = 0;
}

static void part_stager_free(part_stager *self) {
    step_writer_free(&self->steps);
    part_writer_clear(&self->made);
    clear_folded(self);
    array_free(&self->folded);
    FOR_ITEMS (each, &self->interim)
        interim_part_close(*each);
    array_free(&self->interim);
}

void staged_parts_free(staged_parts *self) {
    FOR_ITEMS (each, &self->parts) {
        free(each->name);
        seq_header_free(&each->header);
    }
    array_free(&self->parts);
    free(self->is_kept);
    hint_list_close(STEAL(self->hints));
}

work_path staged_part_name(uint32_t number) {
    return work_path_of("%" PRIu32, number);
}

seqfs_status stage_file(const store *self, io_dir *stage, const char *name, const part *like, io_file **out,
                        seqfs_error *error) {
    const layout *files = &self->layout;
    TRY(io_open(stage, name, IO_CREATE | (stage->storage->keeps_modes ? IO_PRIVATE : 0), out, error));
    if (!stage->storage->has_system_paths)
        return stage->storage->keeps_modes ? io_set_access(*out, &like->data.info, error) : SEQFS_OK;
    AUTO(io_file) *model = NULL; /* a job's own handles do not show an access control list */
    TRY(io_open(files->dir, layout_data_name(files, like->number), IO_READ, &model, error));
    return io_copy_access(*out, model, error);
}

static seqfs_status create(void *owner, const char *path, io_file **out, seqfs_error *error) {
    const part_stager *self = owner;
    return stage_file(self->store, self->made.dir, path, self->steps.like, out, error);
}

static seqfs_status start_part(part_stager *self, const part *like, seqfs_error *error) {
    part_writer *made = &self->made;
    self->steps.like = like;
    TRY(seq_header_renew(&like->data.header, &made->data.header, error));
    TRY(part_writer_start(made, staged_part_name(made->ended_count).text, like->is_map,
                          io_flags_for_mode(like->data.info.mode), error));
    self->steps.to = made->data.writer;
    return SEQFS_OK;
}

static seqfs_status add_part(part_stager *self, next_part added, const char *name, seqfs_error *error) {
    TRY(array_push(&self->out->parts, added, error));
    return (array_last(&self->out->parts)->name = strdup(name)) ? SEQFS_OK : fail_memory(error);
}

/* `old` is NULL for one that is added. A part gets Hadoop's sums if the one that it is like is read through them. */
static seqfs_status end_part(part_stager *self, const part *old, seqfs_error *error) {
    part_writer *made = &self->made;
    const char *old_name = old ? layout_data_name(&self->store->layout, old->number) : NULL;
    AUTO_BUFFER name = {0};
    if (old && self->store->part_rules.partitioning != PARTITION_FREE) {
        buffer_printf(&name, "%s", old_name);
    } else {
        TRY(old ? part_name_for_rewrite(job_part_path(old_name), &name, error)
                : part_name_for_addition(self->added_count++, &name, error));
        buffer_printf(&name, "%s", self->steps.like->is_map ? "/data" : "");
    }
    TRY(buffer_check(&name, error));
    next_part added = {.old = old, .is_staged = true, .number = made->ended_count};
    TRY(part_writer_end(made, io_is_checked(self->steps.like->data.io), error));
    added.size = seq_writer_size(made->data.writer);
    TRY(add_part(self, added, (const char *)name.data, error));
    seq_writer_close(STEAL(made->data.writer));
    SWAP(array_last(&self->out->parts)->header, made->data.header);
    part_writer_clear(made);
    return SEQFS_OK;
}

/* Before each record of the added parts. */
static seqfs_status make_room(part_stager *self, seqfs_error *error) {
    const store *owner = self->store;
    bool is_full = false;
    if (self->made.data.writer)
        TRY(part_writer_is_full(&self->made, owner->part_rules.size, owner->layout.path, &is_full, error));
    if (is_full)
        TRY(end_part(self, NULL, error));
    return self->made.data.writer ? SEQFS_OK : start_part(self, store_growing_part(owner), error);
}

static seqfs_status advance(folded_part *self, seqfs_error *error) {
    seqfs_status status = part_next(self->from, &self->scan, &self->scratch, &self->record, &self->key, error);
    self->ended = status == SEQFS_END;
    return self->ended ? SEQFS_OK : status;
}

/* NULL when all have ended. */
static folded_part *next_folded(const part_stager *self) {
    folded_part *least = NULL;
    FOR_ITEMS (each, &self->folded)
        if (!each->ended && (!least || (each->from->is_map && bytes_compare(each->key, least->key) < 0)))
            least = each;
    return least;
}

/* MapFiles are merged by key. SequenceFiles follow each other, and the new records come last. With `into`, they all
 * take the place of that part. */
static seqfs_status write_folded(part_stager *self, const part *into, seqfs_error *error) {
    FOR_ITEMS (each, &self->folded)
        TRY(advance(each, error));
    for (;;) {
        folded_part *old = next_folded(self);
        bool has_new = !into && !self->steps.ended;
        if (!old && !has_new)
            return end_part(self, into, error);
        if (!into)
            TRY(make_room(self, error));
        if (old && (!has_new || !old->from->is_map || bytes_compare(old->key, self->steps.step_key) <= 0)) {
            TRY(step_writer_copy(&self->steps, old->from, &old->scan, &old->record, error));
            TRY(advance(old, error));
        } else {
            TRY(step_writer_take(&self->steps, NULL, error));
        }
    }
}

static seqfs_status find_folded(part_stager *self, const uint32_t *homes, uint32_t home, seqfs_error *error) {
    clear_folded(self);
    for (size_t i = 0; i < table_part_count(self->store->table); i++) {
        const part *old = table_part(self->store->table, i);
        if (homes[i] != home)
            continue;
        FOR_ITEMS (each, &self->interim)
            old = (*each)->copy.number == i ? &(*each)->copy : old;
        TRY(array_push(&self->folded, ((folded_part){old, .scan = scanner_of_file(&old->data)}), error));
    }
    return SEQFS_OK;
}

static bool stands_alone(const uint32_t *homes, uint32_t count, uint32_t number) {
    uint32_t next = number + 1;
    while (next < count && homes[next] == count)
        next++;
    return homes[number] == number && (next == count || homes[next] != number);
}

static seqfs_status take_steps(part_stager *self, const part *old, bool is_alone, seqfs_error *error) {
    if (!is_alone) {
        TRY(array_push(&self->interim, NULL, error));
        return interim_part_open(&self->steps, old, array_last(&self->interim), error);
    }
    TRY(start_part(self, old, error));
    TRY(step_writer_write_part(&self->steps, old, false, error));
    return end_part(self, old, error);
}

static seqfs_status stage_old_parts(part_stager *self, const uint32_t *homes, uint32_t count, seqfs_error *error) {
    for (uint32_t i = 0; i < count; i++) {
        const part *old = table_part(self->store->table, i);
        if (self->steps.plan->parts.items[i] != PART_STAYS)
            TRY(take_steps(self, old, stands_alone(homes, count, i), error));
        else if ((self->out->is_kept[i] = stands_alone(homes, count, i)))
            TRY(add_part(self, (next_part){.old = old, .size = old->data.size},
                         layout_data_name(&self->store->layout, i), error));
    }
    for (uint32_t i = 0; i < count; i++) {
        if (homes[i] != i || stands_alone(homes, count, i))
            continue;
        TRY(start_part(self, table_part(self->store->table, i), error));
        TRY(find_folded(self, homes, i, error));
        TRY(write_folded(self, self->steps.like, error));
    }
    return SEQFS_OK;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const next_part *)a)->name, ((const next_part *)b)->name);
}

seqfs_status stage_parts(store *self, const plan *todo, io_dir *stage, bool lists_hints, staged_parts *out,
                         seqfs_error *error) {
    const layout *files = &self->layout;
    uint32_t count = (uint32_t)table_part_count(self->table);
    out->hints =
        lists_hints ? hint_list_open_beside(self->table, self->part_rules.partitioning == PARTITION_FREE) : NULL;
    __attribute__((cleanup(part_stager_free)))
    part_stager state = {self, out, .added_count = parts_count_added(&files->part_names)};
    state.made = (part_writer){self->view.context, self->options.level, out->hints, stage, create, .owner = &state};
    AUTO_FREE uint32_t *homes = calloc(count, sizeof *homes);
    if (!homes || !(out->is_kept = calloc(count, sizeof *out->is_kept)))
        return fail_memory(error);
    for (uint32_t i = 0; i < count; i++)
        homes[i] = i;
    bool adds = todo->parts.items[count] != PART_STAYS;
    if (adds)
        TRY(parts_choose_folds(&files->part_names, self->table, &self->part_rules, todo->parts.items, homes, error));
    TRY(step_writer_start(&state.steps, self, todo, error));
    TRY(stage_old_parts(&state, homes, count, error));
    if (adds) {
        TRY(find_folded(&state, homes, count, error));
        TRY(write_folded(&state, NULL, error));
    }
    array_sort(&out->parts, by_name);
    return SEQFS_OK;
}
