/* The classes that a value may hold: stock, built in, and those that the user described. Threads may share a set. */
#pragma once

#include "writable/shape.h"

/* Gives the class's full name, and the text of its schema. */
bytes class_schemas_at(class_schemas self, size_t index, bytes *text);
/* Gives the schema, which is empty when there is none. */
bytes class_schemas_find(class_schemas self, bytes class_name);

/* The stock or built-in class with this short name, in any case; otherwise `typed`. */
bytes class_full_name(bytes typed);

typedef struct known_class {
    bytes name;
    const writable *stock; /* or else: */
    const decoder *coded;  /* a row that has a function; or else: */
    shape_tree schema;     /* with `coded`, it is only what the row `shows`, if anything */
} known_class;

/* Each of `class_schemas` is CLASS=SCHEMA, and replaces what is built in. A class of the jars is derived when it is
 * first asked for. The strings must outlive the set. */
RESULT class_set_open(class_schemas given, class_set **out, seqfs_error *error);
void class_set_close(class_set *self);
DEFINE_AUTO(class_set, class_set_close)

/* By its full name; NULL when there is none. */
const known_class *class_set_find(const class_set *self, bytes name);
/* SEQFS_ERR_INVALID, with the reason why that gave NULL. */
RESULT class_set_refuse(const class_set *self, bytes name, seqfs_error *error);

/* Reads an instance of the class with this full name. One that is not known is a failure. */
datum *read_class(reading *in, bytes name);
datum *read_known_class(reading *in, const known_class *found);
