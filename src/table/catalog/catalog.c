#include "table/catalog/catalog.h"

#include "archive/scan/joins.h"
#include "archive/view/contents.h"
#include "base/advice.h"
#include "io/scratch.h"
#include "table/catalog/catalog_cache.h"
#include "table/catalog/freshness.h"
#include "table/runs/runfile_writer.h"
#include "table/runs/sorter.h"

#include <inttypes.h>

#define PROGRESS_STEP (4 * MIB)
#define WARNING_LIMIT 20
#define RECORD_BITS 40 /* for the records of one part */

const runfile_kind catalog_kind = {"SEQFSCAT", 1, false, false, .coder = NULL};

typedef struct scan_state {
    catalog *result;
    scan_mode mode;
    sorter *sorter;
    int64_t records;
    unsigned faults;
    uint64_t scanned; /* in earlier parts */
    uint64_t total;
    uint64_t reported;
    buffer scratch;
    buffer last_key;
} scan_state;

static void scan_state_free(scan_state *self) {
    sorter_close(self->sorter);
    buffer_free(&self->scratch);
    buffer_free(&self->last_key);
}

/* For the fault in `error`. */
static seqfs_status report(scan_state *self, const part *from, const seqfs_error *error) {
    self->result->faulty = true;
    if (self->mode == SCAN_IF_SOUND) {
        if (self->reported)
            context_scan_progress(from->view->context, self->total, self->total);
        return SEQFS_ERR_DAMAGED;
    }
    if (++self->faults <= WARNING_LIMIT)
        context_warn(from->view->context, SEQFS_ERR_DAMAGED, "%s%s", error->message,
                     self->faults == WARNING_LIMIT ? "\nfurther faults are not listed" : "");
    return SEQFS_OK;
}

/* `number` orders the records of one part that have the same key. */
static seqfs_status add_entry(scan_state *self, bytes key, int64_t number, const record_ref *ref, seqfs_error *error) {
    uint8_t room[RECORD_REF_LIMIT];
    entry_id id = {key, ((int64_t)ref->place.part << RECORD_BITS) + number};
    return sorter_add(self->sorter, (entry){id, record_ref_store(ref, room)}, error);
}

static seqfs_status add_hints(scan_state *self, const catalog_source *from, seqfs_error *error) {
    AUTO_MERGE_CURSOR at = merge_cursor_of(runfile_runs(from->hints->file));
    bool have_sizes = hints_have_sizes_for(from->parts->view);
    self->result->sorted = hints_are_sorted(from->hints->file);
    TRY(merge_cursor_rewind(&at, error));
    for (const entry *hint; (hint = merge_cursor_entry(&at));) {
        record_ref ref;
        if (!found_hints_take(from->hints, hint, &ref))
            return fail(error, SEQFS_ERR_CONFLICT, "%s: a hint is damaged", from->hints->file->io->path);
        ref = (record_ref){ref.place, .size = have_sizes ? ref.size : SIZE_UNKNOWN};
        if (ref.place.part != PART_IS_GONE)
            TRY(add_entry(self, hint->id.key, self->records++, &ref, error));
        TRY(merge_cursor_advance(&at, error));
    }
    return SEQFS_OK;
}

static seqfs_status add_record(scan_state *self, const part *from, const scanner *scan, const seq_place *place,
                               bytes key, seqfs_error *error) {
    record_ref ref = {.place = *place};
    source stored = scanner_stored(scan, place);
    seqfs_status status = contents_size_to_list(from, place, &stored, &ref.size, error);
    if (status == SEQFS_ERR_DAMAGED || (status == SEQFS_ERR_INVALID && self->records > 0)) {
        TRY(report(self, from, error));
        ref.size = contents_size_in_doubt(place);
    } else {
        TRY(status);
    }
    if (self->result->sorted) {
        self->result->sorted = bytes_compare(buffer_bytes(&self->last_key), key) <= 0;
        TRY(buffer_set(&self->last_key, key, error));
    }
    return add_entry(self, from->view->by_number ? bytes_of(NULL, 0) : key, self->records++, &ref, error);
}

/* Takes one record, or one fault. `first` counts the records of earlier parts. SEQFS_END when the part is done. */
static seqfs_status scan_one(scan_state *self, const part *from, scanner *scan, int64_t first, seqfs_error *error) {
    seq_record record;
    bytes key;
    seqfs_status status = part_next(from, scan, &self->scratch, &record, &key, error);
    if (status != SEQFS_ERR_DAMAGED)
        return status == SEQFS_OK ? add_record(self, from, scan, &record.place, key, error) : status;
    if ((scan->loss == LOSS_JOINED || scan->loss == LOSS_SPLICE) && self->mode == SCAN_UNLESS_JOINED) {
        self->result->joined = true;
        return SEQFS_END;
    }
    self->result->damaged = true;
    joins_hint_at_lost_file(scan, error);
    if (scan->lost_to == from->data.size && scan->loss != LOSS_OVER_LIMIT)
        error_add_line(error, "readable records before it: %" PRId64 ADVISE_REPAIR "%s", self->records - first,
                       from->data.io->path);
    return report(self, from, error);
}

static seqfs_status scan_part(scan_state *self, const part *from, uint64_t offset, seqfs_error *error) {
    AUTO_SCANNER scan = scanner_of(&from->data, MAX(offset, seq_file_start(&from->data)), from->data.size);
    buffer_clear(&self->last_key);
    for (int64_t first = self->records;;) {
        uint64_t done = self->scanned + scan.position - offset;
        if (done >= self->reported + PROGRESS_STEP && done < self->total)
            context_scan_progress(from->view->context, self->reported = done, self->total);
        seqfs_status status = scan_one(self, from, &scan, first, error);
        if (status == SEQFS_END)
            break;
        TRY(status);
        TRY(context_check(from->view->context, error));
    }
    self->scanned += from->data.size - offset;
    return SEQFS_OK;
}

static seqfs_status write_file(const runfile_update *update, io_file *to, cache *pages, runfile **out,
                               seqfs_error *error) {
    uint64_t size;
    TRY(runfile_write_update(update, to, update->old && to == update->old->io, &size, error));
    return runfile_open(&catalog_kind, to, size, pages, out, error);
}

/* Puts what was scanned at the end of the old catalog, or else in the cache, or else in a temporary file. */
static seqfs_status keep(const catalog_source *from, const runfile *scanned, catalog *out, seqfs_error *error) {
    cache *pages = from->parts->view->context->cache;
    const runfile *old = from->old ? from->old->file : NULL;
    AUTO_BUFFER note = {0};
    TRY(catalog_cache_note(from, out->sorted, &note, error));
    runfile_update update = {&catalog_kind, old, scanned, buffer_bytes(&note), .renumbers = true};
    if (old && !out->faulty && runfile_can_append(&update) && catalog_cache_holds(from, old) &&
        write_file(&update, old->io, pages, &out->file, error) == SEQFS_OK)
        return SEQFS_OK;
    AUTO_CATALOG_SLOT slot = {0};
    if (!out->faulty && catalog_slot_open(from, &slot) &&
        write_file(&update, slot.file, pages, &out->file, error) == SEQFS_OK) {
        catalog_slot_publish(&slot, from);
        return SEQFS_OK;
    }
    AUTO(io_file) *temporary = NULL;
    TRY(io_scratch(&temporary, error));
    return write_file(&update, temporary, pages, &out->file, error);
}

static uint64_t first_new_byte(const catalog_source *from, size_t number) {
    if (from->hints && from->hints->covers[number])
        return from->parts[number].data.size;
    return from->old && number < from->old_parts->count ? from->old_parts->items[number].data.size
                                                        : from->parts[number].data.base;
}

static seqfs_status scan(const catalog_source *from, scan_mode mode, catalog *out, seqfs_error *error) {
    __attribute__((cleanup(scan_state_free))) scan_state state = {.result = out, .mode = mode};
    /* The order matters only in a MapFile, which is appended to only while its index serves. */
    *out = (catalog){.sorted = !from->old, .faulty = from->old && from->old->faulty};
    for (size_t i = 0; i < from->part_count; i++) {
        state.total += from->parts[i].data.size - first_new_byte(from, i);
        out->faulty = out->faulty || from->parts[i].is_cut;
    }
    TRY(sorter_open(SORTER_MEMORY, &state.sorter, error));
    if (from->hints)
        TRY(add_hints(&state, from, error));
    for (size_t i = 0; i < from->part_count && !out->joined; i++)
        TRY(scan_part(&state, &from->parts[i], first_new_byte(from, i), error));
    if (out->joined)
        return SEQFS_OK;
    const runfile *sorted;
    TRY(sorter_finish(state.sorter, &sorted, error));
    TRY(keep(from, sorted, out, error));
    if (state.reported)
        context_scan_progress(from->parts->view->context, state.total, state.total);
    return SEQFS_OK;
}

seqfs_status catalog_make(const catalog_source *from, scan_mode mode, catalog *out, seqfs_error *error) {
    struct timespec last_change = {0};
    for (size_t i = 0; i < from->part_count && !from->parts->data.info.has_latency; i++)
        last_change = later_time(last_change, from->parts[i].data.info.ctime);
    /* The result stays out of the cache if a later edit might not show in the files' times. */
    catalog_source settled = *from;
    settled.path = from->path && wait_until_changes_show(last_change) ? from->path : NULL;
    seqfs_status status = scan(&settled, mode, out, error);
    if (status != SEQFS_ERR_CONFLICT || !(from->hints || from->old))
        return status;
    /* What was to spare the scan is damaged. */
    return scan(&(catalog_source){from->parts, from->part_count, .path = settled.path}, mode, out, error);
}
