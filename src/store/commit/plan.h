/* Works out what a commit has to do, and changes nothing. Needs STORE_CHANGING. */
#pragma once

#include "store/commit/bulk.h"
#include "store/internal.h"

#define AT_END UINT64_MAX

typedef enum step_action {
    STEP_INSERT, /* before the record */
    STEP_REPLACE,
    STEP_DELETE,
} step_action;

typedef struct record_step {
    uint32_t part;
    uint32_t index;
    uint64_t offset; /* as in the seq_place of the record, or AT_END */
    step_action action;
    full_node *file;
} record_step;

/* A node that the commit does not simply turn into a held one. */
typedef struct special_node {
    full_node *file;
    bool stays_pending;
    edit *edit;      /* then its contents in the next journal, once that is staged */
    node_text *text; /* otherwise its contents as they were typed */
} special_node;

typedef struct plan {
    ARRAY(record_step) steps;     /* by part, and then in file order */
    const bulk_records *stream;   /* NULL, or keeps the steps instead, under their positions */
    ARRAY(special_node) specials; /* in the order of the pending nodes */
    size_t unsaved_count;
    ARRAY(part_fate) parts;     /* one for each of the table's, and one that stands for all new parts */
    runfile *attribute_changes; /* by position after the commit */
    numbering numbering;        /* after the commit */
} plan;

/* Free the plan after a failure too. */
RESULT plan_make(store *self, const commit_request *request, plan *out, seqfs_error *error);
void plan_free(plan *self);
#define AUTO_PLAN __attribute__((cleanup(plan_free))) plan

/* With `last`, the store may only be closed afterwards. A plan that is not made of the pending changes needs that, and
 * there must then be none. */
RESULT store_commit_plan(store *self, plan *todo, bool last, seqfs_error *error);
