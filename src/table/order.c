/* Chooses how a table finds its records: by hints, by the MapFiles' indexes, or by a catalog. */
#include "table/internal.h"

#include "archive/scan/joins.h"
#include "base/for_each.h"
#include "base/lock.h"
#include "table/catalog/catalog_cache.h"

/* Any partitioner may have made a job, so a seek through its indexes has to visit every part. From so many on, one
 * catalog of them all is worth a scan. */
#define MANY_PARTS 16
#define SHORT_SCAN (1024 * (uint64_t)MIB)
#define SEEKS_OF_A_LOOKUP 16 /* generously, with those of opening the archive */

#define OUT_OF_ORDER "the keys are not in their class's order"

static catalog_source source_of(const table *self) {
    return (catalog_source){table_part(self, 0), table_part_count(self), .path = self->path};
}

/* For a first scan, which leaves out the parts that still have hints. Remote hints are only as sure as each read finds
 * them, so what is made of them is not cached. */
static catalog_source source_with_hints(const table *self) {
    catalog_source from = source_of(self);
    from.hints = self->found.file ? &self->found : NULL;
    from.path = from.hints && from.parts->data.info.has_latency ? NULL : from.path;
    return from;
}

static void use_catalog(table *self, order_choice which) {
    const catalog *listed = &self->catalogs[which];
    self->orders[which] = (table_order){.runs = runfile_runs(listed->file),
                                        .sorted = listed->sorted && view_knows_order(self->view),
                                        .damaged = listed->damaged,
                                        .hinted = which == FIRST_CHOICE && self->had_hints};
    self->in_use = which;
}

static void use_hints(table *self) {
    self->had_hints = true;
    self->orders[FIRST_CHOICE] =
        (table_order){.runs = runfile_runs(self->found.file),
                      .sorted = hints_are_sorted(self->found.file) && view_knows_order(self->view),
                      .hinted = true};
}

/* A seek may read an interval of every part. So after as many seeks as a part has intervals, the indexes may have cost
 * as much as a scan. Twice that is allowed, so that one pass over all records is not followed by another. */
static void use_indexes(table *self) {
    size_t count = table_part_count(self);
    self->orders[FIRST_CHOICE] = (table_order){{self->indexes, count, true}, .indexed = true, .sorted = true};
    size_t intervals = 0;
    for (size_t i = 0; i < count; i++)
        intervals += run_page_count(&self->indexes[i]);
    if (count >= MANY_PARTS)
        self->seeks_before_scan = (int64_t)(SEEKS_OF_A_LOOKUP + 2 * intervals / count);
}

static void warn_of_index(const table *self, const char *why) {
    context_warn(self->view->context, SEQFS_OK,
                 "%s: the index cannot be used: %s\nthe records are found by a scan instead", table_name(self), why);
}

static bool should_try_indexes(const table *self, const catalog *cached) {
    bool lacks_an_index = false;
    for (size_t i = 0; i < table_part_count(self); i++) {
        if (!table_part(self, i)->is_map)
            return false;
        lacks_an_index = lacks_an_index || !table_part(self, i)->index;
    }
    bool catalog_is_quicker = cached->file && table_part_count(self) >= MANY_PARTS;
    bool needs_a_warning = lacks_an_index || !cached->sorted || !view_knows_order(self->view);
    return !self->view->by_number && (!catalog_is_quicker || needs_a_warning);
}

/* Trying the data of many remote parts would take longer than all the rest. An interval that does not match its
 * index shows when it is read, in any case. */
static seqfs_status load_index(void *context, size_t number, seqfs_error *error) {
    table *self = context;
    const part *from = table_part(self, number);
    bool tries_data = !from->data.info.has_latency || table_part_count(self) < MANY_PARTS;
    return index_load(from, &self->indexes[number], tries_data ? &(uint64_t){0} : NULL, error);
}

/* NOT_FOUND, after a warning, when one of them cannot be used. */
static seqfs_status load_indexes(table *self, const catalog *cached, seqfs_error *error) {
    size_t count = table_part_count(self);
    if (!(self->indexes = calloc(count, sizeof *self->indexes)))
        return fail_memory(error);
    seqfs_status status =
        for_each(count, io_width(table_part(self, 0)->data.info.has_latency), load_index, self, error);
    /* A few keys out of order show only when their interval is read, but an earlier scan has seen them all. */
    if (status == SEQFS_OK && cached->file && !cached->sorted)
        status = fail(error, SEQFS_ERR_CONFLICT, OUT_OF_ORDER);
    if (status != SEQFS_ERR_CONFLICT)
        return status;
    warn_of_index(self, error->message);
    table_drop_indexes(self);
    return NOT_FOUND;
}

/* Only a scan shows that files were joined. Each then becomes a part, and the scan starts again. */
static seqfs_status scan_all(table *self, catalog *out, seqfs_error *error) {
    catalog_source from = source_with_hints(self);
    TRY(catalog_make(&from, SCAN_UNLESS_JOINED, out, error));
    if (!out->joined) {
        self->had_hints = from.hints && from.parts->data.info.has_latency;
        return SEQFS_OK;
    }
    bool lost;
    TRY(joins_cut_parts(&self->parts, &lost, error));
    table_attach_parts(self);
    from = source_of(self);
    TRY(catalog_make(&from, SCAN_ALL, out, error));
    out->damaged = out->damaged || lost;
    return SEQFS_OK;
}

/* Scans only what is new, if the table from before an append has a catalog to add to. */
static seqfs_status make_catalog(table *self, const table *before, catalog *out, seqfs_error *error) {
    bool extends = before && before->catalogs[before->in_use].file;
    FOR_ITEMS (each, &self->parts) /* whether a MapFile is still sorted takes a whole scan to tell */
        extends = extends && !each->is_map;
    if (!extends)
        return scan_all(self, out, error);
    catalog_source from = source_of(self);
    from.old = &before->catalogs[before->in_use];
    from.old_parts = &before->parts;
    return catalog_make(&from, SCAN_ALL, out, error);
}

seqfs_status table_find_order(table *self, hint_source hints, const table *before, seqfs_error *error) {
    catalog_source from = source_of(self);
    self->found = hints_find(hints, from.parts, from.part_count, HINTS_THAT_HOLD);
    if (self->found.are_exact) {
        use_hints(self);
        return SEQFS_OK;
    }
    catalog *listed = &self->catalogs[FIRST_CHOICE];
    catalog_cache_find(&from, listed);
    if (should_try_indexes(self, listed))
        TRY(found_or_not(load_indexes(self, listed, error)));
    if (self->indexes) {
        use_indexes(self);
        return SEQFS_OK;
    }
    if (!listed->file)
        TRY(make_catalog(self, before, listed, error));
    use_catalog(self, FIRST_CHOICE);
    return SEQFS_OK;
}

seqfs_status table_rescan(table *self, seqfs_error *error) {
    HOLD_MUTEX(&self->rescan_lock);
    if (self->in_use == SECOND_CHOICE)
        return SEQFS_OK;
    if (self->indexes)
        warn_of_index(self, error->message);
    if (self->had_hints)
        context_warn(
            self->view->context, SEQFS_OK,
            "%s\nthe positions in the attribute store are not used, and the records are found by a scan instead",
            error->message);
    catalog_source from = source_of(self);
    catalog *listed = &self->catalogs[SECOND_CHOICE];
    if (!self->indexes || !catalog_cache_find(&from, listed)) /* otherwise the cached one may be what was wrong */
        TRY(catalog_make(&from, SCAN_ALL, listed, error));
    use_catalog(self, SECOND_CHOICE);
    return SEQFS_OK;
}

/* Whatever keeps the scan from its end, the indexes still serve, and a read that meets the fault will report it. */
static seqfs_status leave_indexes(table *self, seqfs_error *error) {
    HOLD_MUTEX(&self->rescan_lock);
    bool is_remote = table_part(self, 0)->data.info.has_latency; /* a second choice is not checked when it is read */
    catalog_source from = is_remote ? source_of(self) : source_with_hints(self);
    catalog *listed = &self->catalogs[SECOND_CHOICE];
    if (self->in_use == SECOND_CHOICE ||
        (!catalog_cache_find(&from, listed) && catalog_make(&from, SCAN_IF_SOUND, listed, error) != SEQFS_OK))
        return context_check(self->view->context, error);
    if (!listed->sorted)
        warn_of_index(self, OUT_OF_ORDER);
    use_catalog(self, SECOND_CHOICE);
    return SEQFS_OK;
}

seqfs_status table_count_seek(table *self, waiter *waiting, seqfs_error *error) {
    if (self->seeks_before_scan <= 0 || --self->seeks_before_scan != 0)
        return SEQFS_OK;
    waiter_pause(waiting);
    return waiter_resume(waiting, leave_indexes(self, error), error);
}

seqfs_status table_expect_lookups(table *self, seqfs_error *error) {
    catalog_source from = source_of(self);
    uint64_t size = 0;
    for (size_t i = 0; i < from.part_count; i++)
        size += from.parts[i].data.size;
    AUTO_CATALOG_SLOT trial = {0}; /* so that later openings gain from the scan too */
    bool is_due = self->seeks_before_scan > 0 && size <= SHORT_SCAN && catalog_slot_open(&from, &trial) &&
                  atomic_exchange(&self->seeks_before_scan, 0) > 0;
    return is_due ? leave_indexes(self, error) : SEQFS_OK;
}
