/* The one description of an archive's keys or of its values: their class, and what the user asked to see of it. */
#pragma once

#include "writable/class_set.h"
#include "writable/decoding.h"
#include "writable/flat.h"

/* At most one of `given`, `built_in` and `guess` is set. With none, the class is *bare*: it shows as it is. */
struct schema {
    const writable *class;
    char *class_name;
    shape_tree given; /* the user's schema */
    const known_class *built_in;
    guess guess; /* a value that is not known by its first bytes shows as the bare class does */

    char *field;            /* NULL, or the path of the one field to show */
    bool field_is_optional; /* a value that lacks it shows whole, and not as null */
    bool field_is_known;    /* to be one that values can have */
    class_set *classes;     /* NULL when none is looked up */

    bool of_keys;
    bool allows_malformed; /* keys */
    bool is_raw;           /* values show as they are serialised */
    flat flat;             /* reads what printer_report reports, for a caller that takes whole fields */
    buffer identity;
    const char *why_lossy;
    ARRAY(char *) texts; /* the class schemas and the jars, which shapes and the class set point into */
};

/* A step of schema_open, for a schema with a field. Sets `field_is_known`, drops an optional field that no value can
 * have, and refuses any other such field. */
RESULT field_path_check(schema *type, seqfs_error *error);

/* Whether no value shows as the bare class does. */
static inline bool schema_decodes_all(const schema *self) {
    return self->given.root || self->built_in;
}

static inline bool schema_is_bare(const schema *self) {
    return !schema_decodes_all(self) && !self->guess;
}

static inline bool schema_has_rows(const schema *self) {
    return self->given.root && self->given.root->kind == SHAPE_ROW;
}

/* Reports the value, or its chosen field. NOT_FOUND leaves the bytes to the bare class. Bytes that do not fit are
 * SEQFS_ERR_INVALID under a user's schema with fields, and otherwise SEQFS_ERR_DAMAGED. The message has the class, the
 * field and the offset. */
RESULT schema_report(const schema *self, bytes serialised, value_sink to, seqfs_error *error);

/* The same with no sink. */
RESULT schema_check(const schema *self, bytes serialised, seqfs_error *error);

/* Not for a bare class. Says whether the value has the field, and tells `listener` of the classes that are looked up.
 */
RESULT schema_probe(const schema *self, bytes serialised, const class_listener *listener, bool *has_field,
                    seqfs_error *error);

typedef enum printed_form {
    PRINTED_JSON,
    PRINTED_TEXT,     /* JSON, but a chosen field that is a string or bytes is as it is */
    PRINTED_CONTENTS, /* the same, with a newline after JSON */
    PRINTED_NAME,     /* JSON, but a string is as it is, unless it could be taken for JSON */
} printed_form;

/* Whether PRINTED_NAME leaves this string as it is. */
bool name_needs_no_quotes(bytes text);

/* Has the outcomes of schema_report, and may have added to `out` after a failure. */
RESULT schema_print(const schema *self, printed_form form, bytes serialised, buffer *out, seqfs_error *error);

/* Not for a bare class. Serialises the JSON value that starts `*rest`, and moves past it. SEQFS_ERR_INVALID says why
 * not. */
RESULT schema_parse(const schema *self, bytes *rest, buffer *out, seqfs_error *error);

/* The same for all of `text`. */
RESULT schema_parse_all(const schema *self, bytes text, buffer *out, seqfs_error *error);

/* A schema for a stock class can spell bytes that Hadoop could not read as that class: SEQFS_ERR_INVALID. */
RESULT schema_check_class(const schema *self, bytes serialised, seqfs_error *error);

/* Ends a function that added to `out` from `start` on: reports a failed allocation, and takes back a failure's bytes.
 */
static inline RESULT output_finish(buffer *out, size_t start, seqfs_status status, seqfs_error *error) {
    if (out->failed)
        status = fail_memory(error);
    if (status != SEQFS_OK)
        out->size = start;
    return status;
}
