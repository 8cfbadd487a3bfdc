/* The type that all the keys or all the values of an archive have, as far as it is known before they are read. Any
 * part of a value may be null, or be left out. */
#pragma once

#include "writable/printer.h"

typedef enum outline_kind {
    OUTLINE_NULL,
    OUTLINE_BOOLEAN,
    OUTLINE_INTEGER,
    OUTLINE_REAL, /* or an integer that it holds exactly */
    OUTLINE_DATE,
    OUTLINE_TIMESTAMP, /* in UTC */
    OUTLINE_LOCAL_TIMESTAMP,
    OUTLINE_DECIMAL,
    OUTLINE_TEXT,
    OUTLINE_BYTES,
    OUTLINE_ARRAY,  /* of its one child */
    OUTLINE_MAP,    /* from its first child, which is no container, to its second */
    OUTLINE_STRUCT, /* of at least one child, each with a name */
    OUTLINE_ANY,    /* the data decide */
} outline_kind;

typedef struct outline {
    outline_kind kind;
    uint8_t width;    /* of a number, in bytes */
    bool stores_null; /* the bytes themselves may say null, as those of an optional do */
    char *name;
    struct outline *first;
    struct outline *next;
    uint8_t precision; /* of a decimal */
    uint8_t scale;
    bool is_spread; /* of a struct in a struct: its fields are to stand in its place */
} outline;

/* A schema that guesses is judged by `sample`, the archive's first key or value. With `*is_bare`, the outline is that
 * of printer_report_bare, and otherwise that of printer_report. */
RESULT outline_open(const schema *type, bytes sample, outline **out, bool *is_bare, seqfs_error *error);
/* Whether `sample` counts. */
bool outline_needs_sample(const schema *type);
/* Accepts NULL. */
void outline_close(outline *self);
DEFINE_AUTO(outline, outline_close)
