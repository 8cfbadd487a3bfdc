/* What the files that make up a table share. */
#pragma once

#include "table/catalog/catalog.h"
#include "table/catalog/hint_maps.h"
#include "table/table.h"

#include <pthread.h>

#define SLOT_BITS 14
#define SIZE_BITS 24

/* The first is made when the table is opened. The second is a scan, for when the first turns out faulty or slow. */
typedef enum order_choice {
    FIRST_CHOICE,
    SECOND_CHOICE,
    CHOICE_COUNT,
} order_choice;

struct table {
    atomic_uint references;
    part_list parts;
    const view *view;
    const char *path;
    run *indexes;      /* NULL, or the first choice: one for each part */
    found_hints found; /* for all of the parts, or for some, which a scan then leaves out */
    bool had_hints;    /* the first choice rests on them, so each read checks its record */
    hint_maps maps;
    catalog catalogs[CHOICE_COUNT];
    table_order orders[CHOICE_COUNT];
    _Atomic order_choice in_use;
    _Atomic int64_t seeks_before_scan; /* through the indexes of many parts; otherwise not above 0 */
    pthread_mutex_t rescan_lock;
    _Atomic uint64_t prepared; /* the stamp of the record that was last seen and decoded ahead of its read */
    _Atomic uint64_t sizes[1 << SLOT_BITS]; /* a record's offset, and its size in the low SIZE_BITS */
};

/* For messages. */
const char *table_name(const table *self);

void table_attach_parts(table *self);
void table_drop_indexes(table *self);

/* Loads a MapFile's index and, unless `tail_records` is NULL, tries it on a few intervals. SEQFS_ERR_CONFLICT says why
 * it cannot be used, as any later page may. `*tail_records` is the count from the last index entry on. Free the run
 * after a failure too. */
RESULT index_load(const part *from, run *out, uint64_t *tail_records, seqfs_error *error);

/* Makes the first choice. The arguments are those of table_open. */
RESULT table_find_order(table *self, hint_source hints, const table *before, seqfs_error *error);

/* Goes over to a scan. `error` says what was wrong with the order in use. */
RESULT table_rescan(table *self, seqfs_error *error);

/* Before each seek. Goes over to a scan once that is cheaper than the indexes of many parts. */
RESULT table_count_seek(table *self, waiter *waiting, seqfs_error *error);
