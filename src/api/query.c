/* From a query to the cursor that answers it. */
#include "api/cursor.h"
#include "api/datum.h"
#include "api/settings.h"
#include "archive/files.h"
#include "base/advice.h"
#include "base/fork.h"

#define KNOWN_FLAGS (2 * (unsigned)SEQFS_KEY_ORDER - 1)
#define FIRST_SIZE (offsetof(seqfs_query, prefix) + sizeof(seqfs_datum))
#define QUERY(...) (&(seqfs_query){sizeof(seqfs_query), __VA_ARGS__})

/* Each condition on the keys is a range of sort keys, and the cursor keeps what those have in common. */
typedef enum condition {
    IS_KEY,
    IS_FROM,
    IS_BEFORE,
    HAS_PREFIX
} condition;

/* The least sort key that is above all that meet the condition. False when there is none. */
static bool put_end(condition kind, bytes key, buffer *out) {
    while (kind == HAS_PREFIX && key.size && key.data[key.size - 1] == UINT8_MAX)
        key.size--;
    if (kind == IS_FROM || (kind == HAS_PREFIX && !key.size))
        return false;
    buffer_put(out, kind == HAS_PREFIX ? bytes_first(key, key.size - 1) : key);
    if (kind != IS_BEFORE)
        buffer_put_u8(out, kind == IS_KEY ? 0 : (uint8_t)(key.data[key.size - 1] + 1));
    return true;
}

static RESULT narrow(seqfs_cursor *self, condition kind, const seqfs_datum *given, seqfs_error *error) {
    if (!given->form)
        return SEQFS_OK;
    const seq_archive *archive = self->records->archive;
    if (kind == HAS_PREFIX && key_type_style(archive->view.keys) != KEY_BYTES && !schema_why_lossy(archive->view.keys))
        return fail(error, SEQFS_ERR_INVALID, "%s: a prefix needs keys that are text or bytes, not %s" ADVISE_KEY_RANGE,
                    archive->layout.path, quote(archive_key_class(archive)).text);
    AUTO_SORT_KEY bound = {0};
    seqfs_status status = given_sort_key(given, archive_part(archive, 0), self->records->types.keys, &bound, error);
    if (status == SEQFS_ERR_INVALID && kind == IS_KEY && given->form == SEQFS_DECODED)
        return NOT_FOUND;
    if (status != SEQFS_OK)
        return given->form == SEQFS_PRINTED ? error_prefix(error, "%s", archive->layout.path) : status;
    if (kind != IS_BEFORE && bytes_compare(bound.key, buffer_bytes(&self->from)) > 0)
        TRY(buffer_set(&self->from, bound.key, error));
    AUTO_BUFFER end = {0};
    if (put_end(kind, bound.key, &end) &&
        (!self->has_end || bytes_compare(buffer_bytes(&end), buffer_bytes(&self->before)) < 0)) {
        SWAP(end, self->before);
        self->has_end = true;
    }
    TRY(buffer_check(&end, error));
    return buffer_check(&self->before, error);
}

/* NOT_FOUND when no record can meet the query. */
static RESULT start(seqfs_cursor *self, const seqfs_query *asked, seqfs_error *error) {
    seqfs_records *records = self->records;
    TRY(narrow(self, IS_KEY, &asked->key, error));
    TRY(narrow(self, IS_FROM, &asked->from, error));
    TRY(narrow(self, IS_BEFORE, &asked->before, error));
    TRY(narrow(self, HAS_PREFIX, &asked->prefix, error));
    bool by_key = asked->key.form || asked->from.form || asked->before.form || asked->prefix.form;
    bool is_split = asked->flags & SEQFS_SPLIT;
    bool keys_only = asked->flags & SEQFS_KEYS_ONLY;
    if (is_split || !(by_key || asked->flags & SEQFS_KEY_ORDER)) {
        self->filters = by_key;
        reader_options how = {.is_split = is_split,
                              .start = is_split ? asked->start : 0,
                              .end = asked->end,
                              .keys_only = keys_only,
                              .parallel = records->parallel};
        return reader_open(records->archive, &how, &self->in_file_order, error);
    }
    table *sorted;
    TRY(records_get_table(records, &sorted, error));
    return sorted_reader_open(sorted, buffer_bytes(&self->from), asked->key.form, keys_only, &self->in_key_order,
                              error);
}

seqfs_status seqfs_cursor_open(seqfs_records *records, const seqfs_query *query, seqfs_cursor **out,
                               seqfs_error *error) {
    *out = NULL;
    seqfs_query asked;
    TRY(sized_struct_read(query, FIRST_SIZE, &asked, sizeof asked, error));
    TRY(check_flags(asked.flags, KNOWN_FLAGS, error));
    if (asked.flags & SEQFS_SPLIT && asked.start > asked.end)
        return fail(error, SEQFS_ERR_INVALID, "a split cannot start after its end");
    if (asked.flags & SEQFS_SPLIT && asked.flags & SEQFS_KEY_ORDER)
        return fail(error, SEQFS_ERR_INVALID, "a split is read in file order");
    TRY(fork_check(records->generation, error));
    AUTO(seqfs_cursor) *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    memset(self, 0, offsetof(seqfs_cursor, failure));
    self->records = records;
    records->references++;
    TRY(found_or_not(start(self, &asked, error)));
    *out = STEAL(self);
    return SEQFS_OK;
}

static seqfs_datum serialised(const bytes *key) {
    return key ? (seqfs_datum){SEQFS_SERIALISED, .bytes = *key} : (seqfs_datum){0};
}

static seqfs_datum decoded(const seqfs_item *key) {
    return (seqfs_datum){key ? SEQFS_DECODED : SEQFS_ABSENT, .items = key};
}

seqfs_status seqfs_scan(seqfs_records *records, seqfs_cursor **out, seqfs_error *error) {
    return seqfs_cursor_open(records, NULL, out, error);
}

seqfs_status seqfs_scan_split(seqfs_records *records, uint64_t start, uint64_t end, seqfs_cursor **out,
                              seqfs_error *error) {
    return seqfs_cursor_open(records, QUERY(SEQFS_SPLIT, .start = start, .end = end), out, error);
}

seqfs_status seqfs_scan_keys(seqfs_records *records, seqfs_cursor **out, seqfs_error *error) {
    return seqfs_cursor_open(records, QUERY(.flags = SEQFS_KEYS_ONLY), out, error);
}

seqfs_status seqfs_seek(seqfs_records *records, const seqfs_bytes *key, seqfs_cursor **out, seqfs_error *error) {
    return seqfs_cursor_open(records, QUERY(SEQFS_KEY_ORDER, .from = serialised(key)), out, error);
}

seqfs_status seqfs_find(seqfs_records *records, seqfs_bytes key, seqfs_cursor **out, seqfs_error *error) {
    return seqfs_cursor_open(records, QUERY(.key = serialised(&key)), out, error);
}

seqfs_status seqfs_find_decoded(seqfs_records *records, const seqfs_item *key, seqfs_cursor **out, seqfs_error *error) {
    return seqfs_cursor_open(records, QUERY(.key = decoded(key)), out, error);
}

seqfs_status seqfs_seek_decoded(seqfs_records *records, const seqfs_item *from, const seqfs_item *before,
                                seqfs_cursor **out, seqfs_error *error) {
    return seqfs_cursor_open(records, QUERY(SEQFS_KEY_ORDER, .from = decoded(from), .before = decoded(before)), out,
                             error);
}
