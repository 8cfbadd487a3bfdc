#include "table/catalog/hint_list.h"

#include "table/internal.h"
#include "table/runs/sorter.h"

#define MEMORY (4 * MIB)
#define LEAST_DATA (64 * KIB)
#define LEAST_GAIN 20       /* bytes of data for each byte of hints, before these are compressed */
#define FIRST_VERDICT 32768 /* records, from which on the gain decides whether to go on */
#define SHORT_SCAN (256 * (uint64_t)MIB)
#define PLACE_SIZE 8 /* about what a hint takes, apart from its key */

struct hint_list {
    place_listener listener;
    schema *keys;
    schema *values;
    bool sorted;
    uint32_t part;
    const part *old_parts; /* of an append */
    size_t old_part_count;
    int64_t records;
    uint64_t weight;    /* of the hints */
    uint64_t data_size; /* of the parts that have ended */
    uint64_t scanned;   /* of those that were adopted */
    buffer last_key;
    buffer scratch;
    buffer payload;
    buffer note;
    sorter *sorter;
    runfile_update supplement;
    bool has_hints_already;
    /* Beside the parts of a table: */
    table *old;
    bool may_scan;
    uint32_t *numbers; /* that its parts get, and then those that were written; or PART_IS_GONE */
};

/* Those of one key must come in the order of their records. */
static seqfs_status add_hint(hint_list *self, bytes key, const record_ref *ref, seqfs_error *error) {
    TRY(record_ref_encode(ref, &self->payload, error));
    return sorter_add(self->sorter, (entry){{key, self->records++}, buffer_bytes(&self->payload)}, error);
}

static seqfs_status add(hint_list *self, bytes serialised, const seq_place *place, value_notes notes,
                        seqfs_error *error) {
    bytes key;
    TRY(key_to_sort(self->keys, serialised, &self->scratch, &key, error));
    self->sorted = self->sorted && bytes_compare(buffer_bytes(&self->last_key), key) <= 0;
    self->weight += PLACE_SIZE + key.size - bytes_shared_size(key, buffer_bytes(&self->last_key));
    TRY(buffer_set(&self->last_key, key, error));
    uint64_t data_size = self->data_size + seq_place_end(place);
    if (self->records >= FIRST_VERDICT && !self->has_hints_already && self->weight > data_size / LEAST_GAIN * 2)
        return NOT_FOUND;
    record_ref ref = {*place, hint_size_of(self->values, notes.head), notes.map};
    ref.place.part = self->part;
    return add_hint(self, key, &ref, error);
}

static void hear(place_listener *listener, bytes key, const seq_place *place, value_notes notes) {
    seqfs_error ignored;
    listener->has_left = listener->has_left || add((hint_list *)listener, key, place, notes, &ignored) != SEQFS_OK;
}

hint_list *hint_list_open(const seq_format *format) {
    hint_list *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    seqfs_error ignored;
    *self = (hint_list){.listener.hear = hear, .sorted = true, .supplement = {&hints_kind, .renumbers = true}};
    buffer_put_u8(&self->note, 0);
    self->listener.has_left = sorter_open(MEMORY, &self->sorter, &ignored) != SEQFS_OK ||
                              schema_open(format->key_class, NULL, &self->keys, &ignored) != SEQFS_OK ||
                              value_type_open(format->value_class, NULL, false, &self->values, &ignored) != SEQFS_OK;
    return self;
}

void hint_list_close(hint_list *self) {
    if (!self)
        return;
    free(self->numbers);
    sorter_close(self->sorter);
    buffer_free(&self->last_key);
    buffer_free(&self->scratch);
    buffer_free(&self->payload);
    buffer_free(&self->note);
    schema_close(self->keys);
    schema_close(self->values);
    free(self);
}

place_listener *hint_list_listener(hint_list *self) {
    return self ? &self->listener : NULL;
}

void hint_list_end_part(hint_list *self, const seq_header *header, uint64_t size) {
    if (!self)
        return;
    hints_note_part(&self->note, header, size);
    buffer_clear(&self->last_key);
    self->data_size += size;
    self->part++;
    self->listener.has_left = self->listener.has_left || header->version < 2; /* no sync bytes tie it to its hints */
}

static seqfs_status copy_hints(hint_list *self, const found_hints *found, seqfs_error *error) {
    AUTO_MERGE_CURSOR at = merge_cursor_of(runfile_runs(found->file));
    self->has_hints_already = true;
    self->sorted = self->sorted && hints_are_sorted(found->file);
    TRY(merge_cursor_rewind(&at, error));
    for (const entry *item; (item = merge_cursor_entry(&at));) {
        record_ref ref;
        if (!found_hints_take(found, item, &ref) || ref.place.part == PART_IS_GONE)
            return NOT_FOUND;
        ref.place.part += self->part;
        TRY(add_hint(self, item->id.key, &ref, error));
        TRY(merge_cursor_advance(&at, error));
    }
    return merge_cursor_take_damage(&at, error);
}

bool hint_list_adopt(hint_list *self, hint_source store, const part *parts, size_t count) {
    if (!self || self->listener.has_left)
        return false;
    AUTO_FOUND_HINTS found = hints_find(store, parts, count, HINTS_THAT_HOLD);
    if (found.are_exact)
        self->listener.has_left = copy_hints(self, &found, &(seqfs_error){0}) != SEQFS_OK;
    for (size_t i = 0; i < count && !found.are_exact; i++)
        if ((self->scanned += parts[i].data.size) > SHORT_SCAN)
            return false;
    for (size_t i = 0; i < count; i++) {
        const seq_file *data = &parts[i].data;
        if (!found.are_exact)
            place_listener_replay(&self->listener, data, seq_file_start(data), data->size, 0, (bytes){0});
        hint_list_end_part(self, &data->header, data->size);
    }
    return true;
}

hint_list *hint_list_open_append(const runfile *old, const part *parts, size_t count, uint32_t number) {
    hint_list *self = hint_list_open(&parts[number].data.header.format);
    if (!self)
        return NULL;
    self->supplement.old = old;
    self->has_hints_already = old;
    self->sorted = !old || (hints_are_sorted(old) && parts[number].is_map);
    self->old_parts = parts;
    self->old_part_count = count;
    self->part = number;
    const seq_file *data = &parts[number].data;
    self->listener.has_left = self->listener.has_left || (!old && count > 1) || data->header.version < 2;
    if (!old)
        place_listener_replay(&self->listener, data, seq_file_start(data), data->size, 0, (bytes){0});
    return self;
}

void hint_list_end_append(hint_list *self, source added) {
    if (!self)
        return;
    const seq_file *grown = &self->old_parts[self->part].data;
    self->data_size = grown->size + added.left;
    for (size_t i = 0; i < self->old_part_count; i++) {
        const seq_file *data = &self->old_parts[i].data;
        hints_note_part(&self->note, &data->header, data->size + (data == grown ? added.left : 0));
    }
    if (hints_note_end(&self->note, self->part, io_source(grown->io, 0, grown->size), added, &(seqfs_error){0}) !=
        SEQFS_OK)
        self->listener.has_left = true;
}

static const runfile_update *make_supplement(hint_list *self) {
    if (self->note.failed || sorter_finish(self->sorter, &self->supplement.changes, &(seqfs_error){0}) != SEQFS_OK)
        return NULL;
    self->note.data[0] = self->sorted;
    self->supplement.note = buffer_bytes(&self->note);
    return &self->supplement;
}

const runfile_update *hint_list_finish(hint_list *self) {
    if (!self || self->listener.has_left)
        return NULL;
    bool is_worthwhile = self->data_size >= LEAST_DATA && self->weight <= self->data_size / LEAST_GAIN;
    return self->has_hints_already || is_worthwhile ? make_supplement(self) : NULL;
}

hint_list *hint_list_open_beside(table *old, bool may_scan) {
    const part *first = table_part(old, 0);
    hint_list *self = *schema_identity(first->view->keys) ? NULL : hint_list_open(&first->data.header.format);
    if (self) {
        self->old = old;
        self->may_scan = may_scan;
        self->has_hints_already = table_get_order(old)->hinted;
    }
    return self;
}

/* One of the two lists that are merged. */
typedef struct hint_side {
    const entry *item; /* NULL at its end */
    record_ref ref;    /* with the number that its part gets */
} hint_side;

static seqfs_status find_kept(const hint_list *self, table_cursor *at, const bytes *only, hint_side *out,
                              seqfs_error *error) {
    while ((out->item = merge_cursor_entry(&at->at)) && self->numbers[at->ref.place.part] == PART_IS_GONE) {
        if (only && !bytes_equal(out->item->id.key, *only))
            break;
        TRY(table_cursor_advance(at, error));
    }
    if (!out->item)
        return SEQFS_OK;
    out->ref = at->ref;
    out->ref.place.part = self->numbers[at->ref.place.part];
    if (!hints_have_sizes_for(table_part(self->old, 0)->view))
        out->ref.size = SIZE_UNKNOWN;
    return SEQFS_OK;
}

static hint_side find_written(const hint_list *self, const merge_cursor *at) {
    hint_side side = {.item = merge_cursor_entry(at)};
    if (side.item && record_ref_decode(side.item->payload, &side.ref))
        side.ref.place.part = self->numbers[table_part_count(self->old) + side.ref.place.part];
    return side;
}

static bool comes_first(const hint_side *one, const hint_side *other) {
    if (!one->item || !other->item)
        return one->item;
    int order = bytes_compare(one->item->id.key, other->item->id.key);
    return order ? order < 0 : one->ref.place.part < other->ref.place.part;
}

/* Writes the hints from both cursors on: all, or while they have the key `only`. */
static seqfs_status write_merged(hint_list *self, table_cursor *old, merge_cursor *written, const bytes *only,
                                 runfile_writer *to, seqfs_error *error) {
    for (int64_t occurrence = 0;;) {
        hint_side kept;
        hint_side added = find_written(self, written);
        TRY(find_kept(self, old, only, &kept, error));
        const hint_side *next = comes_first(&kept, &added) ? &kept : &added;
        if (!next->item || (only && !bytes_equal(next->item->id.key, *only)))
            return SEQFS_OK;
        bytes key = next->item->id.key;
        AUTO_BUFFER map = {0};
        if (next == &kept && !self->old->found.are_exact) { /* a catalog or an index has none */
            hint_maps_find(&self->old->maps, key, &old->ref.place, &map);
            kept.ref.map = buffer_bytes(&map);
        }
        TRY(record_ref_encode(&next->ref, &self->payload, error));
        occurrence = bytes_equal(key, buffer_bytes(&self->last_key)) ? occurrence + 1 : 1;
        TRY(buffer_set(&self->last_key, key, error));
        TRY(runfile_writer_add(to, (entry){{key, occurrence}, buffer_bytes(&self->payload)}, error));
        TRY(next == &kept ? table_cursor_advance(old, error) : merge_cursor_advance(written, error));
    }
}

/* A key that has changed gets all its hints, since their occurrences may have shifted. */
static seqfs_status merge_hints(void *context, const run_set *changed, runfile_writer *to, seqfs_error *error) {
    hint_list *self = context;
    AUTO_TABLE_CURSOR old = {self->old, .retires = true};
    AUTO_MERGE_CURSOR written = merge_cursor_of(runfile_runs(self->supplement.changes));
    TRY(merge_cursor_rewind(&written, error));
    if (!changed) {
        TRY(table_cursor_seek(&old, entry_id_first(bytes_of(NULL, 0)), error));
        return write_merged(self, &old, &written, NULL, to, error);
    }
    AUTO_MERGE_CURSOR keys = {*changed, .retires = true};
    TRY(merge_cursor_rewind(&keys, error));
    for (const entry *next; (next = merge_cursor_entry(&keys));) {
        TRY(buffer_set(&self->scratch, next->id.key, error));
        bytes key = buffer_bytes(&self->scratch);
        TRY(table_cursor_seek(&old, entry_id_first(key), error));
        TRY(write_merged(self, &old, &written, &key, to, error));
        while ((next = merge_cursor_entry(&keys)) && bytes_equal(next->id.key, key))
            TRY(merge_cursor_advance(&keys, error));
    }
    /* The runs that stay may be what was wrong. */
    return table_get_order(self->old)->hinted ? SEQFS_OK : fail(error, SEQFS_ERR_CONFLICT, "a hint is damaged");
}

/* For an archive that has no hints yet. NOT_FOUND when they would be too many, or take long to gather. */
static seqfs_status weigh_kept(hint_list *self, uint64_t kept_size, seqfs_error *error) {
    uint64_t size = self->data_size + kept_size;
    if (size < LEAST_DATA || (table_get_order(self->old)->indexed && !self->may_scan && kept_size > SHORT_SCAN))
        return NOT_FOUND;
    AUTO_TABLE_CURSOR old = table_cursor_of(self->old);
    TRY(table_cursor_seek(&old, entry_id_first(bytes_of(NULL, 0)), error));
    for (const entry *item; (item = merge_cursor_entry(&old.at));) {
        self->weight +=
            PLACE_SIZE + item->id.key.size - bytes_shared_size(item->id.key, buffer_bytes(&old.at.last_key));
        if (++self->records > FIRST_VERDICT && self->weight > size / LEAST_GAIN)
            return NOT_FOUND;
        TRY(table_cursor_advance(&old, error));
    }
    return SEQFS_OK;
}

/* For old hints to stay, each part that is kept must keep its number in them. Gives how many numbers are to be left out
 * before `kept`, which would get `next`. */
static uint32_t count_gaps(hint_list *self, const hinted_part *kept, uint32_t next) {
    const found_hints *old = &self->old->found;
    for (uint32_t listed = next; self->supplement.old && listed < old->numbers.count; listed++)
        if (old->numbers.items[listed] == kept->number)
            return listed - next;
    self->supplement.old = NULL;
    return 0;
}

static seqfs_status number_parts(hint_list *self, const hinted_part *parts, size_t count, seqfs_error *error) {
    size_t old_count = table_part_count(self->old);
    if (!(self->numbers = malloc((old_count + self->part) * sizeof *self->numbers)))
        return fail_memory(error);
    for (size_t i = 0; i < old_count; i++)
        self->numbers[i] = PART_IS_GONE;
    uint64_t kept_size = 0;
    uint32_t next = 0;
    self->sorted = self->sorted && table_get_order(self->old)->sorted;
    buffer_clear(&self->note);
    buffer_put_u8(&self->note, 0);
    for (size_t i = 0; i < count; i++) {
        if (parts[i].header->version < 2)
            return NOT_FOUND;
        for (uint32_t gaps = parts[i].is_kept ? count_gaps(self, &parts[i], next) : 0; gaps; gaps--, next++)
            hints_note_gap(&self->note);
        self->numbers[parts[i].number + (parts[i].is_kept ? 0 : old_count)] = next++;
        kept_size += parts[i].is_kept ? parts[i].size : 0;
        hints_note_part(&self->note, parts[i].header, parts[i].size);
    }
    return self->has_hints_already ? SEQFS_OK : weigh_kept(self, kept_size, error);
}

const runfile_update *hint_list_finish_beside(hint_list *self, const hinted_part *parts, size_t count) {
    if (!self || self->listener.has_left)
        return NULL;
    const runfile *old =
        self->old->found.are_exact && table_get_order(self->old)->hinted ? self->old->found.file : NULL;
    if (runfile_run_is_sliced(old, 0))
        self->supplement.old = old;
    self->supplement.fill = merge_hints;
    self->supplement.context = self;
    return number_parts(self, parts, count, &(seqfs_error){0}) == SEQFS_OK ? make_supplement(self) : NULL;
}
