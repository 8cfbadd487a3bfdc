/* What a user may ask to have decoded, the schema that is made of that, and what is known without one. */
#pragma once

#include "base/buffer.h"
#include "writable/value_sink.h"

/* What the user asked to see of a class. A zeroed one asks for nothing. */
typedef struct decode_options {
    const char *schema; /* for the keys or the values alone */
    const char *const *class_schemas;
    size_t class_schema_count;
    const char *const *jars;
    size_t jar_count;
    bool decode;
    bool uses_kept; /* the schema that seqfs kept in the header counts, as it does with `decode` */
    bool of_keys;
    bool may_be_spark; /* these are values, and the keys are NullWritable */
    const char *field;
    bool field_is_optional;
    bytes metadata; /* as the header has it */
    /* If there are any, a value may lack all its other fields. */
    char *const *wanted;
    size_t wanted_count;
} decode_options;

/* Describes an archive's keys or its values; schema.h has its fields. It never changes, so threads may share it. */
typedef struct schema schema;

/* `class_name` is as a header has it, so it may be an alias. `asked` may be NULL. Nothing of them is kept. */
RESULT schema_open(bytes class_name, const decode_options *asked, schema **out, seqfs_error *error);
void schema_close(schema *self);
DEFINE_AUTO(schema, schema_close)

/* Names all that decides sort keys and contents, apart from the class and the style: "" for nothing; the canonical
 * schema unless that is lossy; and otherwise also the decoders' version, the field and the classes' schemas. */
const char *schema_identity(const schema *self);

/* The user's schema in its canonical spelling, which can be asked for again, or NULL. */
const char *schema_given_text(const schema *self);

/* NULL, or why what is shown cannot be serialised again. Such keys are KEY_OPAQUE, and sort by their names. */
const char *schema_why_lossy(const schema *self);

/* Whether a built-in decoder knows the class by its name, or the header has its schema. */
bool decoding_knows_class(bytes class_name, bytes metadata, bool of_keys);

/* Whether the class holds bytes that could be in an encoding. */
bool decoding_may_be_encoded(bytes class_name);
#define DECODING_HIVE "hive" /* which is no schema without its columns */
/* The encoding that all the samples fit exactly, or NULL. Each is serialised, and added by buffer_put_str. */
const char *decoding_find_encoding(bytes class_name, bytes samples);

/* Whether decoding goes by each value's first bytes instead. */
bool decoding_guesses_class(bytes class_name, bool may_be_spark);

#define DECODING_HEAD_SIZE 8

/* Whether it knows a value of the class that starts with `head`. */
bool decoding_knows_value(bytes class_name, bool may_be_spark, bytes head);
