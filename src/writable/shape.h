/* The language of schemas: a text is parsed once into a tree of shapes, which then reads and writes values. */
#pragma once

#include "base/array.h"
#include "writable/decoder.h"
#include "writable/logical.h"

#define SHAPE_FIELD_LIMIT 1000
#define SHAPE_DEPTH_LIMIT 32
#define SHAPE_SLOT_LIMIT 64

typedef enum shape_kind {
    SHAPE_SCALAR,
    SHAPE_LOGICAL,
    SHAPE_CLASS, /* looked up as it is read */
    SHAPE_STRUCT,
    SHAPE_ARRAY,
    SHAPE_MAP,
    SHAPE_BYTES,
    SHAPE_STRING,
    SHAPE_SIZED,
    SHAPE_GZIP,
    SHAPE_ZLIB,
    SHAPE_OPTIONAL,
    SHAPE_NULLABLE, /* the same, but its boolean is true for null */
    SHAPE_EITHER,
    SHAPE_ROW, /* all the bytes, as a row of Hive's; its child has the columns */

    /* Only from Avro's schemas, as is a SHAPE_LOGICAL with a child that says how it is stored. */
    SHAPE_AVRO,   /* the top of one */
    SHAPE_UNION,  /* the number of one of its `count.fixed` children, and then that child */
    SHAPE_SYMBOL, /* no bytes; it shows as its name */
    SHAPE_LINK,   /* a further use of a named type */

    /* The items of a struct. */
    SHAPE_FIELD,
    SHAPE_IF,     /* its children are items too */
    SHAPE_CHECK,  /* fails unless its condition holds */
    SHAPE_IGNORE, /* passes over the rest */
} shape_kind;

typedef struct shape shape;
typedef struct row_format row_format;

typedef struct count_rule {
    enum {
        COUNTED_BY_PREFIX,
        COUNTED_BY_NUMBER,
        COUNTED_BY_FIELD,
        COUNTED_BY_BLOCKS, /* each with its own count, up to an empty one */
        COUNTED_BY_REST
    } from;
    const writable *prefix;
    bool allows_null; /* as a count of -1, or any negative one in a field */
    int64_t fixed;
    const shape *field;
} count_rule;

typedef enum comparison {
    COMPARE_EQUAL,
    COMPARE_UNEQUAL,
    COMPARE_AT_MOST,
    COMPARE_AT_LEAST,
    COMPARE_BELOW,
    COMPARE_ABOVE,
    COMPARE_BITS,
} comparison;

typedef struct condition {
    const shape *field;
    comparison how;
    bool negated;
    int64_t number;
    bytes text; /* for a field that is a string */
} condition;

struct shape {
    shape_kind kind;
    shape *parent;
    shape *first; /* child */
    shape *last;
    shape *next;
    bytes name; /* of a field or a class */
    const writable *scalar;
    const shape *target;   /* of a link */
    const shape **choices; /* the children of a union */
    logical_type logical;
    count_rule count;
    condition condition;
    uint64_t slots;   /* a field that others depend on has one bit; a struct has those of all that it holds */
    bool repeats;     /* a field whose name an earlier one has, under another condition */
    bool is_unwanted; /* so it is passed over, if its end can be found without decoding it */

    const row_format *format; /* of a row; and within one: */
    uint8_t separator;        /* that ends it */
    bool takes_rest;          /* of its container instead */
    bool is_padded;           /* a string, to its greatest length, which is `count.fixed` or 0 */
    bool is_union;            /* a struct that has just one of its fields */
};

static inline bool shape_is_container(const shape *self) {
    return self->kind == SHAPE_STRUCT || self->kind == SHAPE_ARRAY || self->kind == SHAPE_MAP;
}

typedef struct shape_tree {
    shape *root;
    buffer source;        /* the text as it was given, which the shapes point into */
    char *text;           /* the canonical spelling, with the user's classes written out where they do not recur */
    bool is_flat;         /* it is a list of fields of simple types */
    bool is_lossy;        /* shape_write cannot take it */
    bool has_lookup;      /* reading it takes a class set */
    ARRAY(bytes) classes; /* the full name of each class that it writes out or looks up */
    ARRAY(shape *) shapes;
} shape_tree;

/* The strings of `classes` must outlive the tree. Free it after a failure too. */
RESULT shape_parse(bytes text, class_schemas classes, shape_tree *out, seqfs_error *error);
void shape_tree_free(shape_tree *self);
#define AUTO_SHAPE_TREE __attribute__((cleanup(shape_tree_free))) shape_tree

/* For the parsers. Adds a last child to `parent`, or with NULL sets the root. The shape has `extra` zeroed bytes after
 * it, and its own copy of `name`. */
RESULT shape_add(shape_tree *tree, shape *parent, shape_kind kind, bytes name, size_t extra, shape **out,
                 seqfs_error *error);

/* Takes the Avro schema that starts `*rest`, makes it the child of `parent`, and adds its one spelling to `text`. The
 * shapes belong to `tree`, and do not point into its JSON. */
RESULT avro_compile(bytes *rest, shape_tree *tree, shape *parent, buffer *text, seqfs_error *error);

/* The last field of a struct that has this name, under any condition; or NULL. */
const shape *shape_find_field(const shape *self, bytes name);

datum *shape_read(const shape_tree *self, reading *in);

/* Serialises the JSON value that starts `*rest`, and moves past it. The caller checks `out` for a failed allocation,
 * and that the result can be read. */
RESULT shape_write(const shape_tree *self, bytes *rest, buffer *out, seqfs_error *error);

/* The values of the fields that others depend on, for reading and writing alike. */
typedef struct bindings {
    uint64_t known;
    const datum *values[SHAPE_SLOT_LIMIT];
} bindings;

static inline void bindings_set(bindings *self, const shape *field, const datum *value) {
    self->known |= field->slots;
    self->values[__builtin_ctzll(field->slots)] = value;
}

/* NULL when a condition left the field out. */
static inline const datum *bindings_get(const bindings *self, const shape *field) {
    return self->known & field->slots ? self->values[__builtin_ctzll(field->slots)] : NULL;
}

/* No comparison holds for a field that was left out. */
bool condition_holds(const condition *self, const bindings *values);
