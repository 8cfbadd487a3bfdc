#include "store/attributes.h"

#include "base/random.h"
#include "io/scratch.h"
#include "table/runs/chunk.h"
#include "table/runs/runfile_writer.h"
#include "table/runs/sorter.h"

#include <sys/stat.h>

const runfile_kind attribute_store_kind = {"SEQFSATR", 1, true, true, .coder = NULL};

void attributes_touch(attributes *self, int first) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    for (int which = first; which < TIME_COUNT; which++)
        attributes_set_time(self, which, now);
}

seqfs_status attributes_first_inode(uint64_t *out, seqfs_error *error) {
    TRY(random_fill(out, sizeof *out, error));
    *out = (*out >> 3) + 2;
    return SEQFS_OK;
}

void attributes_put(buffer *out, const attributes *self, bytes target) {
    buffer_put_vint(out, self->mode);
    buffer_put_vint(out, self->uid);
    buffer_put_vint(out, self->gid);
    buffer_put_vint(out, (int64_t)self->inode);
    for (int which = 0; which < TIME_COUNT; which++) {
        buffer_put_vint(out, self->seconds[which]);
        buffer_put_vint(out, self->nanoseconds[which]);
    }
    if (!self->owner || S_ISLNK(self->mode)) {
        buffer_put_str(out, target);
        return;
    }
    buffer_put_vint(out, (int64_t)(strlen(self->owner->user) + 1 + strlen(self->owner->group)));
    buffer_printf(out, "%s\n%s", self->owner->user, self->owner->group);
}

static bool type_fits(uint32_t mode, entry_id id) {
    if (id_is_unkeyed(id))
        return S_ISREG(mode) || S_ISLNK(mode);
    if (id_is_record(id))
        return S_ISREG(mode);
    return id.occurrence == OCCURRENCE_DIRECTORY ? S_ISDIR(mode) : id.occurrence == OCCURRENCE_SYMLINK && S_ISLNK(mode);
}

void attributes_take(parser *in, entry_id id, attributes *out, bytes *target) {
    out->mode = (uint32_t)parser_count(in, UINT16_MAX);
    out->uid = (uint32_t)parser_count(in, UINT32_MAX);
    out->gid = (uint32_t)parser_count(in, UINT32_MAX);
    out->inode = parser_count(in, INT64_MAX);
    for (int which = 0; which < TIME_COUNT; which++) {
        out->seconds[which] = parser_vint(in);
        out->nanoseconds[which] = (uint32_t)parser_count(in, 999999999);
    }
    *target = parser_take(in, parser_count(in, SYMLINK_LIMIT));
    if (!type_fits(out->mode, id) || bytes_find(*target, bytes_of("", 1)) < target->size)
        in->failed = true;
    out->owner = NULL;
    if (target->size && !S_ISLNK(out->mode)) { /* the field then holds the owner's names */
        size_t end = bytes_find(*target, bytes_of_string("\n"));
        out->owner = owner_names_of(bytes_first(*target, end), bytes_after(*target, end + 1));
        target->size = 0;
    }
}

seqfs_status attribute_note_encode(const attribute_note *note, buffer *out, seqfs_error *error) {
    buffer_put(out, note->sync);
    buffer_put_be(out, note->journal, 8);
    buffer_put_str(out, note->key_schema);
    return buffer_check(out, error);
}

seqfs_status attribute_note_decode(const runfile *store, attribute_note *out, seqfs_error *error) {
    parser in = parser_of(buffer_bytes(&store->note));
    out->sync = parser_take(&in, SYNC_SIZE);
    out->journal = parser_be(&in, 8);
    out->key_schema = parser_str(&in);
    return parser_finished(&in) ? SEQFS_OK : chunk_damaged(store->io, store->size, error);
}

seqfs_status attribute_store_default_times(const runfile *store, attributes *defaults, seqfs_error *error) {
    AUTO_MERGE_CURSOR at = merge_cursor_of(runfile_runs(store));
    TRY(merge_cursor_seek(&at, DEFAULT_TIMES_ID, error));
    const entry *item = merge_cursor_entry(&at);
    if (!item || entry_id_compare(item->id, DEFAULT_TIMES_ID) != 0)
        return NOT_FOUND;
    parser in = parser_of(item->payload);
    attributes stored;
    attributes_take(&in, item->id, &stored, &(bytes){0});
    if (!parser_finished(&in))
        return NOT_FOUND;
    for (int which = 0; which < TIME_COUNT; which++)
        attributes_set_time(defaults, which, attributes_time(&stored, which));
    return SEQFS_OK;
}

bool attribute_change_erases(const entry *change) {
    return !change->payload.size || change->id.occurrence == OCCURRENCE_SYMLINK;
}

seqfs_status attribute_changes_erase(const runfile *old, const runfile *changes, bool *erase, seqfs_error *error) {
    AUTO_MERGE_CURSOR stored = merge_cursor_of(runfile_runs(old));
    AUTO_MERGE_CURSOR changed = merge_cursor_of(runfile_runs(changes));
    *erase = false;
    TRY(merge_cursor_rewind(&changed, error));
    for (const entry *item; !*erase && (item = merge_cursor_entry(&changed));) {
        *erase = !item->payload.size; /* a removal would be stored under the name that it removes */
        if (!*erase && item->id.occurrence == OCCURRENCE_SYMLINK) {
            TRY(merge_cursor_seek(&stored, item->id, error));
            *erase = merge_cursor_entry(&stored) && entry_id_compare(stored.current.id, item->id) == 0;
        }
        TRY(merge_cursor_advance(&changed, error));
    }
    return SEQFS_OK;
}

static seqfs_status sort_again(const runfile *old, const schema *from, const schema *to, sorter *sorted,
                               seqfs_error *error) {
    AUTO_MERGE_CURSOR entries = merge_cursor_of(runfile_runs(old));
    AUTO_BUFFER serialised = {0};
    AUTO_BUFFER scratch = {0};
    TRY(merge_cursor_rewind(&entries, error));
    for (const entry *item; (item = merge_cursor_entry(&entries));) {
        entry moved = *item;
        bool has_key = item->id.occurrence != OCCURRENCE_DIRECTORY && item->id.occurrence != OCCURRENCE_AHEAD;
        if (has_key && item->payload.size) {
            buffer_clear(&serialised);
            TRY(key_from_sort(from, item->id.key, &serialised, error));
            TRY(key_to_sort(to, buffer_bytes(&serialised), &scratch, &moved.id.key, error));
        }
        if (item->payload.size)
            TRY(sorter_add(sorted, moved, error));
        TRY(merge_cursor_advance(&entries, error));
    }
    return merge_cursor_damage(&entries) ? fail(error, SEQFS_ERR_DAMAGED, "%s", merge_cursor_damage(&entries))
                                         : SEQFS_OK;
}

static seqfs_status convert(const runfile *old, attribute_note note, const seq_file *data, const view *seen,
                            runfile **out, seqfs_error *error) {
    AUTO_BUFFER text = {0};
    buffer_put(&text, note.key_schema);
    buffer_put_u8(&text, 0);
    TRY(buffer_check(&text, error));
    AUTO(schema) *from = NULL;
    TRY(schema_open(data->header.format.key_class, &(decode_options){.schema = (const char *)text.data}, &from, error));
    AUTO(sorter) *sorted = NULL;
    TRY(sorter_open(SORTER_MEMORY, &sorted, error));
    TRY(sort_again(old, from, seen->keys, sorted, error));
    runfile_update update = {.kind = &attribute_store_kind};
    TRY(sorter_finish(sorted, &update.changes, error));
    note.key_schema = bytes_of_string(schema_identity(seen->keys));
    buffer_clear(&text);
    TRY(attribute_note_encode(&note, &text, error));
    update.note = buffer_bytes(&text);
    AUTO(io_file) *file = NULL;
    uint64_t size;
    TRY(io_scratch(&file, error));
    TRY(runfile_write_update(&update, file, false, &size, error));
    return runfile_open(&attribute_store_kind, file, size, seen->context->cache, out, error);
}

/* The part that was first when the store was written need not be so now. */
static bool belongs_to(const attribute_note *note, const part *parts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (bytes_equal(note->sync, seq_header_sync(&parts[i].data.header)))
            return true;
    return false;
}

seqfs_status attribute_store_open(const snapshot *state, const part *parts, size_t count, runfile **out,
                                  seqfs_error *error) {
    const view *seen = parts->view;
    io_file *io = state->attrs;
    if (!io)
        return fail(error, SEQFS_ERR_CONFLICT, "%s", state->why_no_attrs);
    AUTO(runfile) *store = NULL;
    attribute_note note;
    TRY(runfile_open(&attribute_store_kind, io, state->attrs_size, seen->context->cache, &store, error));
    TRY(attribute_note_decode(store, &note, error));
    if (!belongs_to(&note, parts, count) && !state->first_sync_in_doubt)
        return fail(error, SEQFS_ERR_CONFLICT, "%s: belongs to other data", io->path);
    if (!bytes_is(note.key_schema, schema_identity(seen->keys))) {
        seqfs_status status = convert(store, note, &parts->data, seen, out, error);
        return status == SEQFS_ERR_INVALID ? error_prefix(error, "%s", io->path) : status;
    }
    *out = STEAL(store);
    return SEQFS_OK;
}

seqfs_status attribute_store_of(const snapshot *state, runfile **out, seqfs_error *error) {
    return attribute_store_open(state, snapshot_part(state), state->parts.count, out, error);
}
