/* A cursor's records as text or JSON. */
#include "api/cursor.h"
#include "archive/files.h"
#include "base/advice.h"
#include "writable/schema.h"

#define BATCH_SIZE (256 * KIB)
#define MADE_LIMIT (8 * MIB)
#define STEP_ROWS 32 /* that are decoded before they are printed */

typedef struct lines {
    buffer text;
    ARRAY(size_t) ends; /* 0, and then where each key and each value ends */
} lines;

static void lines_free(void *product) {
    lines *self = product;
    buffer_free(&self->text);
    array_free(&self->ends);
    free(self);
}

/* False unless all the next `count` records are plain. */
static bool print_flat(scan_batch *self, bool as_json, size_t count, lines *made) {
    const printers *both = self->use->context;
    const schema *types[SIDES] = {both->keys, both->values};
    const flat *plans[SIDES] = {&both->keys->flat, &both->values->flat};
    flat_value values[SIDES][STEP_ROWS * FLAT_LIMIT];
    for (size_t side = 0; side < SIDES; side++) {
        bytes serialised[STEP_ROWS];
        for (size_t i = 0; i < count; i++)
            serialised[i] = stretch_side(&self->records, side, self->done + i);
        if (!(as_json || printer_text_is_flat(types[side])) ||
            !flat_read_many(plans[side], serialised, count, values[side]))
            return false;
    }
    size_t *end = &made->ends.items[2 * self->done];
    for (size_t i = 0; i < count; i++) {
        for (size_t side = 0; side < SIDES; side++) {
            (as_json ? flat_put_json : flat_put_text)(plans[side], &values[side][i], count, &made->text);
            *++end = made->text.size;
        }
    }
    return !made->text.failed;
}

/* False if it is not sound. The caller will meet that again. */
static bool print_any(scan_batch *self, bool as_json, lines *made) {
    const printers *types = self->use->context;
    for (size_t side = 0; side < SIDES; side++) {
        seqfs_error ignored;
        if ((as_json ? printer_put_json : printer_put_text)(side == SIDE_KEY ? types->keys : types->values,
                                                            stretch_side(&self->records, side, self->done), &made->text,
                                                            &ignored) != SEQFS_OK)
            return false;
        made->ends.items[2 * self->done + side + 1] = made->text.size;
    }
    return true;
}

static void print_batch(scan_batch *self, bool as_json) {
    const stretch *all = &self->records;
    lines *made = self->product ? self->product : (self->product = calloc(1, sizeof *made));
    if (!made || !array_reserve(&made->ends, 2 * all->count + 1) || !made->ends.items)
        return;
    if (made->text.capacity > MADE_LIMIT)
        buffer_free(&made->text);
    buffer_clear(&made->text);
    made->ends.items[0] = 0;
    while (self->done < all->count && made->text.size < MADE_LIMIT) {
        size_t end = MIN(self->done + STEP_ROWS, all->count);
        if (print_flat(self, as_json, end - self->done, made))
            self->done = end;
        for (; self->done < end; self->done++)
            if (made->text.size >= MADE_LIMIT || !print_any(self, as_json, made))
                return;
    }
}

static void print_text(scan_batch *self) {
    print_batch(self, false);
}

static void print_json(scan_batch *self) {
    print_batch(self, true);
}

static void take_printed(scan_batch *from, seqfs_printed *out) {
    const lines *made = from->product;
    const size_t *ends = &made->ends.items[2 * from->taken];
    seq_place place = stretch_place(&from->records, from->taken++);
    *out = (seqfs_printed){bytes_after(bytes_of(made->text.data, ends[1]), ends[0]),
                           bytes_after(bytes_of(made->text.data, ends[2]), ends[1]), from->in.scanned->number,
                           seq_place_end(&place)};
}

/* What does not fit its class or schema is shown as it is serialised. A wrong schema would fit no record, so only the
 * first is reported. */
static RESULT spell(seqfs_cursor *self, seqfs_style style, const schema *with, bytes serialised,
                    const archive_record *at, seqfs_error *error) {
    const view *seen = &self->records->archive->view;
    seqfs_status status =
        (style == SEQFS_AS_JSON ? printer_put_json : printer_put_text)(with, serialised, &self->held, error);
    if (status != SEQFS_ERR_DAMAGED && status != SEQFS_ERR_INVALID)
        return status;
    if (status == SEQFS_ERR_DAMAGED ? view_options_are_raw(&seen->options)
                                    : atomic_exchange(&self->records->met_unfit, true))
        return SEQFS_OK;
    status = archive_record_blame(status, at, error);
    if (status == SEQFS_ERR_DAMAGED && !context_count_faults(seen->context).damaged)
        error_add(error, ADVISE_RAW_VIEW);
    context_note_fault(seen->context, status, error);
    return SEQFS_OK;
}

/* For a record that no worker has printed. OVER_LIMIT when it is left out. */
static RESULT print_next(seqfs_cursor *self, seqfs_style style, seqfs_printed *out, seqfs_error *error) {
    archive_record at;
    seqfs_record record;
    TRY(cursor_move(self, &at, error));
    if (at.value.left > VALUE_PRINTED_LIMIT) {
        IGNORE(archive_record_blame(
            fail(error, SEQFS_ERR_INVALID, "its value is over %zu MiB" ADVISE_READ_AS_FILE, VALUE_PRINTED_LIMIT / MIB),
            &at, error));
        return OVER_LIMIT;
    }
    TRY(cursor_read(self, &at, &record, error));
    buffer_clear(&self->held);
    TRY(spell(self, style, self->records->types.keys, record.key, &at, error));
    size_t key_size = self->held.size;
    TRY(spell(self, style, self->records->types.values, record.value, &at, error));
    bytes both = buffer_bytes(&self->held);
    *out = (seqfs_printed){bytes_first(both, key_size), bytes_after(both, key_size), at.part, at.end};
    return SEQFS_OK;
}

seqfs_status seqfs_next_printed(seqfs_cursor *cursor, seqfs_style style, seqfs_printed *record, seqfs_error *error) {
    bool is_json = style == SEQFS_AS_JSON;
    batch_use *use = &cursor->printing[is_json];
    if (!use->work)
        *use = (batch_use){is_json ? print_json : print_text, lines_free, BATCH_SIZE, false, &cursor->records->types};
    for (;;) {
        scan_batch *from = NULL;
        seqfs_status status = cursor_batch(cursor, use, &from, error);
        if (status == SEQFS_OK && from->use == use && from->taken < from->done) {
            take_printed(from, record);
            return SEQFS_OK;
        }
        if (status == SEQFS_OK || status == NOT_FOUND)
            status = print_next(cursor, style, record, error);
        if (status != SEQFS_ERR_DAMAGED && status != OVER_LIMIT)
            return status;
        context_note_fault(cursor->records->archive->view.context, status == OVER_LIMIT ? SEQFS_ERR_INVALID : status,
                           error);
    }
}
