/* The columns of a stream: the key, the value or the fields that are picked from it, and those of each part's path. */
#pragma once

#include "api/arrow/column.h"
#include "api/records.h"

typedef struct arrangement {
    const seqfs_records *records;
    size_t first_side;        /* that has a column: SIDE_VALUE if a field has taken the key's place */
    const outline *constants; /* NULL, or the first of the children that follow the value */
} arrangement;

/* Changes `row`, a struct of the key and the value, as the records' options say. */
RESULT arrangement_open(const seqfs_records *records, outline *row, arrangement *out, seqfs_error *error);

/* Ends some rows of one part, whose keys and values have been added. */
RESULT arrangement_end_rows(const arrangement *self, column *rows, size_t part_number, size_t count,
                            seqfs_error *error);
