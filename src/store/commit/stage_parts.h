/* Writes the parts that a plan rewrites or adds into a transaction's stage. Needs STORE_CHANGING. */
#pragma once

#include "archive/state/intent.h"
#include "store/commit/plan.h"
#include "table/catalog/hint_list.h"

/* A part of the archive as it will be. */
typedef struct next_part {
    char *name;      /* as in a layout's `part_names` */
    const part *old; /* that it is, or is rewritten from; NULL for one that is added */
    bool is_staged;  /* under staged_part_name */
    uint32_t number; /* among those that are staged */
    seq_header header;
    uint64_t size;
} next_part;

typedef struct staged_parts {
    ARRAY(next_part) parts; /* in the order of their names */
    bool *is_kept;          /* for each old part */
    hint_list *hints;       /* may be NULL */
} staged_parts;

work_path staged_part_name(uint32_t number);

/* Free `out` after a failure too. */
RESULT stage_parts(store *self, const plan *todo, io_dir *stage, bool lists_hints, staged_parts *out,
                   seqfs_error *error);
void staged_parts_free(staged_parts *self);

/* Makes a file that is as readable as the part `like`. */
RESULT stage_file(const store *self, io_dir *stage, const char *name, const part *like, io_file **out,
                  seqfs_error *error);
