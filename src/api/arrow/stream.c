/* A cursor as an Arrow stream. */
#include "api/arrow/arrangement.h"
#include "api/cursor.h"
#include "archive/files.h"
#include "base/advice.h"
#include "base/charset.h"
#include "writable/schema.h"

#define BATCH_SIZE MIB
#define ROWS_LIMIT (8 * MIB) /* so that only records which expand much fill several arrays */
#define STEP_VALUES 1024     /* that are decoded before they are stored, which the processor's first cache holds */
#define STEP_ROWS 256

_Static_assert(STRETCH_PADDING >= COLUMN_OVERREAD, "columns are filled from stretches");

static const char *const side_names[SIDES] = {"key", "value"};

typedef struct stream {
    seqfs_cursor *cursor;
    const seqfs_records *records;
    const schema *types[SIDES];
    bool is_bare[SIDES];
    arrangement arranged;
    schema *picking; /* NULL, or the type of the values, which then decodes less */
    column_plan plans[SIDES];
    size_t step; /* so many rows can be added at once, whatever their size */
    batch_use use;
    outline *row;
    column *rows;        /* for the records that no worker has done */
    seqfs_error failure; /* that has ended the stream */
} stream;

static void stream_close(stream *self) {
    seqfs_cursor_close(self->cursor);
    column_close(self->rows);
    outline_close(self->row);
    schema_close(self->picking);
    free(self);
}
DEFINE_AUTO(stream, stream_close)

static bytes side_of(const seqfs_record *record, size_t side) {
    return side ? record->value : record->key;
}

/* The archive's first record and not the cursor's, so that all splits have one schema. */
static RESULT take_sample(seqfs_records *records, seqfs_cursor **from, seqfs_record *out, seqfs_error *error) {
    TRY(seqfs_scan(records, from, error));
    seqfs_status status;
    while ((status = seqfs_next(*from, out, error)) == SEQFS_ERR_DAMAGED)
        *out = (seqfs_record){0};
    return status == SEQFS_END ? SEQFS_OK : status;
}

static RESULT open_columns(stream *self, seqfs_error *error) {
    AUTO(seqfs_cursor) *from = NULL;
    seqfs_record sample = {0};
    if (outline_needs_sample(self->types[0]) || outline_needs_sample(self->types[1]))
        TRY(take_sample(self->cursor->records, &from, &sample, error));
    if (!(self->row = calloc(1, sizeof *self->row)))
        return fail_memory(error);
    self->row->kind = OUTLINE_STRUCT;
    outline **link = &self->row->first;
    for (size_t side = 0; side < SIDES; side++, link = &(*link)->next) {
        TRY(outline_open(self->types[side], side_of(&sample, side), link, &self->is_bare[side], error));
        free((*link)->name);
        if (!((*link)->name = strdup(side_names[side])))
            return fail_memory(error);
    }
    TRY(arrangement_open(self->records, self->row, &self->arranged, error));
    return column_open(self->row, &self->rows, error);
}

static RESULT narrow_values(stream *self, seqfs_error *error) {
    const seq_archive *archive = self->records->archive;
    const seq_format *format = &archive_part(archive, 0)->data.header.format;
    decode_options asked = view_options_for_values(&archive->view.options, format);
    asked.wanted = self->records->columns.items;
    asked.wanted_count = self->records->columns.count;
    TRY(schema_open(format->value_class, &asked, &self->picking, error));
    self->types[SIDE_VALUE] = self->picking;
    return SEQFS_OK;
}

/* Only a schema that is not flat can make a row much larger than its record. */
static void make_plans(stream *self) {
    self->step = STEP_ROWS;
    for (size_t side = self->arranged.first_side; side < SIDES; side++) {
        const flat *type = &self->types[side]->flat;
        if (column_plan_flat(column_child(self->rows, side - self->arranged.first_side), type, &self->plans[side]))
            self->step = MIN(self->step, STEP_VALUES / type->count);
        else if (!self->is_bare[side])
            self->step = 1;
    }
}

static void advise_bytes(const stream *self, size_t side, seqfs_error *error) {
    const seq_archive *archive = self->records->archive;
    bytes class_name = side ? archive_value_class(archive) : archive_key_class(archive);
    if (self->is_bare[side] && bytes_is(class_name, "org.apache.hadoop.io.Text"))
        error_add(error, "%s", side ? ADVISE_TEXT_VALUE_BYTES : ADVISE_TEXT_KEY_BYTES);
    else if (!schema_has_rows(self->types[side]))
        error_add(error, ADVISE_FIELD_BYTES);
    error_add(error, ADVISE_REPLACE);
}

static RESULT add_any(const stream *self, const seqfs_record *record, size_t side, column *to, seqfs_error *error) {
    column_place place = {.at = to,
                          .replaces = self->records->replaces_text,
                          .selected = side == SIDE_VALUE && self->records->columns.count ? to : NULL};
    seqfs_status status = (self->is_bare[side] ? printer_report_bare : printer_report)(
        self->types[side], side_of(record, side), column_sink(&place), error);
    if (place.met_malformed)
        advise_bytes(self, side, error);
    return records_blame(self->records, record, side_names[side], status, error);
}

static RESULT add_row(const stream *self, const seqfs_record *record, column *rows, seqfs_error *error) {
    for (size_t side = self->arranged.first_side; side < SIDES; side++)
        TRY(add_any(self, record, side, column_child(rows, side - self->arranged.first_side), error));
    return arrangement_end_rows(&self->arranged, rows, record->part, 1, error);
}

/* Field by field where all these records are plain, and otherwise record by record. */
static RESULT add_side(const stream *self, const scan_batch *from, size_t first, size_t count, size_t side, column *to,
                       seqfs_error *error) {
    const column_plan *plan = &self->plans[side];
    bytes serialised[STEP_ROWS];
    flat_value values[STEP_VALUES];
    for (size_t i = 0; i < count; i++)
        serialised[i] = stretch_side(&from->records, side, first + i);
    if (flat_read_many(&plan->type, serialised, count, values))
        return column_put_flat(to, plan, values, count, error);
    for (size_t i = 0; i < count; i++) {
        seqfs_record record = scan_batch_record(from, first + i);
        TRY(add_any(self, &record, side, to, error));
    }
    return SEQFS_OK;
}

/* Adds the records from `*next` on, until the rows are large. */
static RESULT add_rows(const stream *self, const scan_batch *from, size_t *next, column *rows, seqfs_error *error) {
    size_t total = from->records.count - *next;
    for (size_t added = 0; added < total && column_size(rows) < ROWS_LIMIT;) {
        size_t count = MIN(self->step, total - added);
        for (size_t side = self->arranged.first_side; side < SIDES; side++)
            TRY(add_side(self, from, *next, count, side, column_child(rows, side - self->arranged.first_side), error));
        TRY(arrangement_end_rows(&self->arranged, rows, from->in.scanned->number, count, error));
        if (!added && column_size(rows) / count < ROWS_LIMIT / total)
            column_expect(rows, total / count + 1);
        added += count;
        *next += count;
    }
    return SEQFS_OK;
}

static void free_rows(void *rows) {
    column_close(rows);
}

static void make_rows(scan_batch *self) {
    const stream *owner = self->use->context;
    column *rows = STEAL(self->product);
    seqfs_error ignored; /* the caller will meet it again */
    size_t done = 0;
    if ((rows || column_open(owner->row, &rows, &ignored) == SEQFS_OK) &&
        add_rows(owner, self, &done, rows, &ignored) == SEQFS_OK) {
        self->product = STEAL(rows);
        self->done = done;
    }
    column_close(rows);
}

static RESULT export_batch(stream *self, scan_batch *from, struct ArrowArray *out, seqfs_error *error) {
    if (from->use == &self->use && !from->taken && from->done) {
        from->taken = from->done;
        return column_export_rows(from->product, out, error);
    }
    TRY(add_rows(self, from, &from->taken, self->rows, error));
    return column_export_rows(self->rows, out, error);
}

/* Records that come one by one are gathered until a batch comes. */
static RESULT next_rows(stream *self, struct ArrowArray *out, seqfs_error *error) {
    size_t count = 0;
    for (; !count || (column_size(self->rows) < BATCH_SIZE && count < BATCH_SIZE); count++) {
        scan_batch *from = NULL;
        seqfs_status status = cursor_batch(self->cursor, &self->use, &from, error);
        if (status == SEQFS_OK && !count)
            return export_batch(self, from, out, error);
        if (status == SEQFS_OK)
            break;
        archive_record at;
        seqfs_record record;
        if (status == NOT_FOUND)
            status = cursor_move(self->cursor, &at, error);
        if (status == SEQFS_END)
            break;
        TRY(status);
        TRY(cursor_read(self->cursor, &at, &record, error));
        TRY(add_row(self, &record, self->rows, error));
    }
    return count ? column_export_rows(self->rows, out, error) : SEQFS_OK;
}

/* A consumer makes a string of the message, and a path may be any bytes. */
static int end_with(stream *self, seqfs_error *error) {
    AUTO_BUFFER valid = {0};
    charset_put_as_java_prints(CHARSET_UTF8, bytes_of_string(error->message), &valid);
    error_set(&self->failure, error->status, error->errnum, "%.*s", (int)valid.size,
              valid.size ? (const char *)valid.data : "");
    return self->failure.errnum;
}

static int get_schema(struct ArrowArrayStream *from, struct ArrowSchema *out) {
    stream *self = from->private_data;
    seqfs_error error;
    return column_export_schema(self->rows, out, &error) == SEQFS_OK ? 0 : end_with(self, &error);
}

static int get_next(struct ArrowArrayStream *from, struct ArrowArray *out) {
    stream *self = from->private_data;
    seqfs_error error;
    out->release = NULL;
    if (self->failure.status != SEQFS_OK)
        return self->failure.errnum;
    return next_rows(self, out, &error) == SEQFS_OK ? 0 : end_with(self, &error);
}

static const char *get_last_error(struct ArrowArrayStream *from) {
    const stream *self = from->private_data;
    return self->failure.status == SEQFS_OK ? NULL : self->failure.message;
}

static void release(struct ArrowArrayStream *from) {
    stream_close(from->private_data);
    from->release = NULL;
}

seqfs_status seqfs_arrow_stream(seqfs_cursor *cursor, struct ArrowArrayStream *out, seqfs_error *error) {
    *out = (struct ArrowArrayStream){0};
    AUTO(stream) *self = calloc(1, sizeof *self);
    if (!self) {
        seqfs_cursor_close(cursor);
        return fail_memory(error);
    }
    self->cursor = cursor;
    self->records = cursor->records;
    self->types[0] = cursor->records->types.keys;
    self->types[1] = cursor->records->types.values;
    self->use = (batch_use){make_rows, free_rows, BATCH_SIZE, true, self};
    TRY(open_columns(self, error));
    if (self->records->columns.count)
        TRY(narrow_values(self, error));
    make_plans(self);
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, STEAL(self)};
    return SEQFS_OK;
}
