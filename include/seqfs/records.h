/* An archive as its records: reading, decoding and writing them. */
#ifndef SEQFS_RECORDS_H
#define SEQFS_RECORDS_H

#include <seqfs/options.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Reading records ---- */

/* An archive as it was last committed, which is what Hadoop sees. Threads may share it.
 *
 * In the child of a fork, records, cursors, writers and editors from before it fail with ECHILD, and closing them does
 * nothing. Open the summary's `path` again there, in a new context. */
typedef struct seqfs_records seqfs_records;

/* Reads only the headers and the journal. `options` may be NULL, and must not ask to write. After a failure `*out` is
 * NULL. A location that names nothing may be a pattern, as Hadoop's globs are written; its matches are a union. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_records_open(const char *location, const seqfs_options *options,
                                                         seqfs_records **out, seqfs_error *error);

/* The same for the union of all the archives at or below some locations, in their order. They must share a storage. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_records_open_all(const char *const *locations, size_t count,
                                                             const seqfs_options *options, seqfs_records **out,
                                                             seqfs_error *error);

/* Its cursors may be closed later. Accepts NULL. */
SEQFS_API void seqfs_records_close(seqfs_records *records);

typedef enum seqfs_journal {
    SEQFS_JOURNAL_NONE = 0,
    SEQFS_JOURNAL_PENDING = 1, /* it holds changes that the records do not have yet */
    SEQFS_JOURNAL_FOREIGN = 2, /* it does not belong to the archive as it is now */
} seqfs_journal;

/* Later releases add fields only at the ends of these two. The words are those that seqfs_options takes. */
typedef struct seqfs_summary {
    const char *path;
    const char *format; /* "seq", "map" or "job" */
    const char *key_class;
    const char *value_class;

    /* Of the first part: */
    const char *compress;
    const char *codec; /* NULL without compression */
    const seqfs_pair *metadata;
    size_t metadata_count;

    size_t part_count; /* 1, unless it is a job directory */
    uint64_t size;     /* of the data of all parts */
    int has_attributes;
    seqfs_journal journal;
    uint64_t journal_size;       /* when it is pending */
    int could_decode;            /* SEQFS_DECODE would show more of its keys or values */
    uint64_t fingerprint;        /* changes when a part is replaced or moves, but not when the last one grows */
    seqfs_bytes whole_key_class; /* with all their bytes, even a NUL */
    seqfs_bytes whole_value_class;
} seqfs_summary;

typedef struct seqfs_part {
    const char *name;   /* in a job directory; otherwise "" */
    const char *format; /* "seq" or "map" */
    const char *compress;
    const char *codec; /* NULL without compression, as is the next */
    const char *codec_class;
    unsigned version; /* of its header */
    uint64_t start;   /* the sizes of the parts before it */
    uint64_t size;
    const char *path;     /* by which it opens alone */
    uint64_t fingerprint; /* that it then has */
    /* One for each NAME=VALUE directory in the path, unescaped as Hive does. A value's `data` is NULL for Hive's null.
     * Where the location names one that is a symlink, it takes the option "partitions" to keep it in the path. */
    const seqfs_pair *partitions;
    size_t partition_count;
} seqfs_part;

/* Both results are valid until the records are closed. After the last part, the second is NULL. */
SEQFS_API const seqfs_summary *seqfs_describe(const seqfs_records *records);
SEQFS_API const seqfs_part *seqfs_describe_part(const seqfs_records *records, size_t number);

/* Reads the index of a part that is a MapFile. After damage, `*count` has the entries before it. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_count_index(const seqfs_records *records, size_t part, uint64_t *count,
                                                        seqfs_error *error);

/* Goes back to an earlier state of the archive, whose summary had this size and fingerprint: cursors then leave out
 * what has been appended since. ESTALE if that state is gone. Call it before any cursor is opened. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_rewind(seqfs_records *records, uint64_t size, uint64_t fingerprint,
                                                   seqfs_error *error);

/* Reads the first records, and gives the name of the encoding that all their keys fit exactly, such as "msgpack", for
 * use as a schema; and the same for their values. Each is NULL if there is none, or if `could_decode` is set. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_find_encodings(const seqfs_records *records, const char **of_keys,
                                                           const char **of_values, seqfs_error *error);

typedef struct seqfs_counts {
    uint64_t records;
    uint64_t key_bytes; /* serialised, as are the values */
    uint64_t value_bytes;
} seqfs_counts;

/* Counts the records that can be read. Damage goes to `warn`. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_count(const seqfs_records *records, seqfs_counts *out, seqfs_error *error);

/* An archive that seqfs_walk has come to. Later releases add fields only at the end. */
typedef struct seqfs_source {
    seqfs_records *records; /* belongs to the walk */
    const char *path;       /* the location as it was given, and the way on from there */
    const char *below;      /* just that way; "" unless the location is a directory of archives */
    int is_stream;          /* it is only the records that have come through standard input since the last visit */
} seqfs_source;

/* What a walk's archives are wanted for. */
typedef enum seqfs_purpose {
    SEQFS_TO_SCAN = 0,     /* to be read in file order; each file that is left out gets a warning */
    SEQFS_TO_SEEK = 1,     /* the same in key order, so standard input is first copied to a temporary file */
    SEQFS_TO_DESCRIBE = 2, /* hidden archives are visited too */
} seqfs_purpose;

/* SEQFS_END stops the walk. All that it is given is valid until it returns. */
typedef seqfs_status (*seqfs_source_visit)(void *context, const seqfs_source *source, seqfs_error *error);

/* Visits the archive at each location, or all those below it in the order of their paths. The failure of a location,
 * an archive or a visit goes to `warn`, and the walk goes on, unless that is EINTR. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_walk(const char *const *locations, size_t count,
                                                 const seqfs_options *options, seqfs_purpose purpose,
                                                 seqfs_source_visit visit, void *context, seqfs_error *error);

/* Walks records. One thread at a time may use it. After a failure to open one, `*out` is NULL. */
typedef struct seqfs_cursor seqfs_cursor;

/* Keys and values are serialised, exactly as Hadoop wrote them: a Text starts with its length. */
typedef struct seqfs_record {
    seqfs_bytes key;
    seqfs_bytes value;
    size_t part;
    uint64_t offset; /* in its part, of the record or its block */
} seqfs_record;

typedef enum seqfs_form {
    SEQFS_ABSENT = 0,
    SEQFS_SERIALISED = 1, /* `bytes`, as a seqfs_record has them */
    SEQFS_PRINTED = 2,    /* `bytes`, as seqfs_next_printed gives them for SEQFS_AS_TEXT */
    SEQFS_DECODED = 3,    /* `items`, as seqfs_decode_key and seqfs_decode_value give them */
} seqfs_form;

/* A key or a value, in whichever form the caller has it. */
typedef struct seqfs_datum {
    seqfs_form form;
    seqfs_bytes bytes;
    const struct seqfs_item *items;
} seqfs_datum;

enum seqfs_query_flag {
    SEQFS_KEYS_ONLY = 1, /* each value is empty, and none is decompressed or checked */
    SEQFS_SPLIT = 2,     /* just the records of Hadoop's split from `start` up to `end`, as for seqfs_scan_split */
    SEQFS_KEY_ORDER = 4, /* even without a condition on the keys; not with SEQFS_SPLIT */
};

/* Which records a cursor gives: those that meet all the conditions. Set `size`, and leave zero what is not asked for.
 * Later releases add fields only at the end. */
typedef struct seqfs_query {
    size_t size;    /* sizeof(seqfs_query) */
    unsigned flags; /* of enum seqfs_query_flag */
    uint64_t start;
    uint64_t end;

    seqfs_datum key; /* just this one. A decoded key that the class cannot hold has no records */
    seqfs_datum from;
    seqfs_datum before;
    seqfs_datum prefix; /* for keys that are text or bytes, or that are known only by their decoded names */
} seqfs_query;

/* A condition on the keys gives the records in key order, as seqfs_seek does, but a split is always in file order.
 * A `query` of NULL asks for all records. The calls below are short for the usual queries. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_cursor_open(seqfs_records *records, const seqfs_query *query,
                                                        seqfs_cursor **out, seqfs_error *error);

/* All records, in file order, part after part. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_scan(seqfs_records *records, seqfs_cursor **out, seqfs_error *error);

/* The records of Hadoop's split for the bytes from `start` up to `end`, with the parts laid end to end. Splits that
 * cover the summary's `size` without overlap give each record once, wherever they are cut. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_scan_split(seqfs_records *records, uint64_t start, uint64_t end,
                                                       seqfs_cursor **out, seqfs_error *error);

/* As seqfs_scan, but each value is empty, and none is decompressed or checked. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_scan_keys(seqfs_records *records, seqfs_cursor **out, seqfs_error *error);

/* The records in key order, from the first whose key is not below the serialised `key`; with NULL, all of them. Those
 * with one key come in file order. Without a usable index, the first call of this or the next scans the archive. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_seek(seqfs_records *records, const seqfs_bytes *key, seqfs_cursor **out,
                                                 seqfs_error *error);

/* Just the records that have the serialised `key`, of which there may be none. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_find(seqfs_records *records, seqfs_bytes key, seqfs_cursor **out,
                                                 seqfs_error *error);

/* SEQFS_END after the last record. `record` is valid until the cursor moves. After SEQFS_ERR_DAMAGED the next call
 * goes on behind the damage; any other failure is final. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_next(seqfs_cursor *cursor, seqfs_record *record, seqfs_error *error);

/* As seqfs_next, for at least one record and about 256 KiB at most. A failure comes after the records before it. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_next_batch(seqfs_cursor *cursor, const seqfs_record **records,
                                                       size_t *count, seqfs_error *error);

typedef enum seqfs_style {
    SEQFS_AS_TEXT = 0, /* as `hadoop fs -text` prints it, or as JSON where it has a schema or is decoded */
    SEQFS_AS_JSON = 1, /* one JSON value, on one line */
} seqfs_style;

typedef struct seqfs_printed {
    seqfs_bytes key;
    seqfs_bytes value;
    size_t part;
    uint64_t end; /* in its part, of the record or its block */
} seqfs_printed;

/* As seqfs_next, for a record that is to be shown. It goes on by itself after what it tells `warn` of: damage, a value
 * over 64 MiB, which is left out, and what does not fit its class or schema, which is shown as serialised bytes. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_next_printed(seqfs_cursor *cursor, seqfs_style style, seqfs_printed *record,
                                                         seqfs_error *error);

/* Accepts NULL. */
SEQFS_API void seqfs_cursor_close(seqfs_cursor *cursor);

/* Reads all the keys, counts the records, and gives `take` the marks by which seqfs_read_at finds them: 12 MiB at most,
 * and a few bytes for each part. They serve any process on such a machine for as long as the fingerprint holds. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_mark_positions(seqfs_records *records, seqfs_output take, void *context,
                                                           uint64_t *count, seqfs_error *error);

/* As seqfs_output, for a record. */
typedef int (*seqfs_record_output)(void *context, const seqfs_record *record);

/* Gives the record that has `position` others before it in file order. That must be below the count. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_read_at(const seqfs_records *records, seqfs_bytes marks, uint64_t position,
                                                    seqfs_record_output take, void *context, seqfs_error *error);

/* ---- Decoded keys and values ---- */

typedef enum seqfs_kind {
    SEQFS_NULL = 0,
    SEQFS_BOOLEAN = 1,   /* `integer` */
    SEQFS_INTEGER = 2,   /* `integer` */
    SEQFS_DECIMAL = 3,   /* `text` is a JSON number that 64 bits may not hold; `integer` is 1 if its type has a scale */
    SEQFS_REAL = 4,      /* `real` */
    SEQFS_TEXT = 5,      /* `text` is UTF-8, or else the stored bytes of a string that is not valid */
    SEQFS_BYTES = 6,     /* `text`; also the serialised bytes of a class that is not known */
    SEQFS_REFERENCE = 7, /* stands for the open container that has `integer` others around it */
    SEQFS_ARRAY = 8,     /* its items follow */
    SEQFS_MAP = 9,       /* keys and values follow in turns; when read, `integer` is 1 if the keys are distinct names */
    SEQFS_CLOSE = 10,    /* ends an array or a map */
    /* For these two, `text` is ISO 8601, and is all that a writer reads. */
    SEQFS_DATE = 11,      /* `integer` counts days since 1970 */
    SEQFS_TIMESTAMP = 12, /* `integer` counts microseconds since then; `text` ends in Z unless it has no zone */
} seqfs_kind;

/* A key or a value is one item, or all from a container to its SEQFS_CLOSE, at most SEQFS_DEPTH_LIMIT deep. */
typedef struct seqfs_item {
    seqfs_kind kind;
    int64_t integer;
    double real;
    seqfs_bytes text;
} seqfs_item;

#define SEQFS_DEPTH_LIMIT 200

/* Returns 0 to go on; otherwise the decoding fails with ECANCELED. `item` is valid until it returns. */
typedef int (*seqfs_sink)(void *context, const seqfs_item *item);

/* These follow the schemas, the field and SEQFS_DECODE. The sink hears only of what has decoded whole. They read no
 * file and take no lock. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_decode_key(const seqfs_records *records, const seqfs_record *record,
                                                       seqfs_sink take, void *context, seqfs_error *error);
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_decode_value(const seqfs_records *records, const seqfs_record *record,
                                                         seqfs_sink take, void *context, seqfs_error *error);

#define SEQFS_SCALARS_LIMIT 128

/* A short cut for up to so many records. If each key, or with `of_values` each value, is one sound number, boolean,
 * text or bytes, it gives that item of each in `out` and returns 1. Otherwise it returns 0; the two above tell more. */
SEQFS_API SEQFS_MUST_USE int seqfs_decode_scalars(const seqfs_records *records, const seqfs_record *batch, size_t count,
                                                  int of_values, seqfs_item *out);

/* As seqfs_find, for a key as seqfs_decode_key gives it. One that the class cannot hold has no records. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_find_decoded(seqfs_records *records, const seqfs_item *key,
                                                         seqfs_cursor **out, seqfs_error *error);

/* The records in key order that are not below `from` and are below `before`. Either may be NULL. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_seek_decoded(seqfs_records *records, const seqfs_item *from,
                                                         const seqfs_item *before, seqfs_cursor **out,
                                                         seqfs_error *error);

/* Of Apache Arrow's C stream interface. */
struct ArrowArrayStream;

/* Makes the cursor's records a stream of batches with the columns "key" and "value". It takes over the cursor, even
 * when it fails. Any failure, damage too, ends the stream with its message. So does text that is not valid, unless
 * the option "errors" is "replace". docs/python.md has the types. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_arrow_stream(seqfs_cursor *cursor, struct ArrowArrayStream *out,
                                                         seqfs_error *error);

/* ---- Writing records ---- */

/* Makes a new archive, all or nothing, with no journal. Threads may share it. */
typedef struct seqfs_writer seqfs_writer;

/* Nothing but an empty directory may be at `location`. `options` may be NULL. After a failure `*out` is NULL. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_writer_open(const char *location, const seqfs_options *options,
                                                        seqfs_writer **out, seqfs_error *error);

/* Takes a serialised key and value. A SequenceFile keeps the order of the calls. A MapFile is sorted, and keeps it only
 * among equal keys. SEQFS_ERR_INVALID refuses just this record; any other failure is final. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_writer_add(seqfs_writer *writer, seqfs_bytes key, seqfs_bytes value,
                                                       seqfs_error *error);

/* The same for a decoded key and value, by the schemas of the options. A class that is neither stock nor described
 * takes its serialised bytes. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_writer_add_decoded(seqfs_writer *writer, const seqfs_item *key,
                                                               const seqfs_item *value, seqfs_error *error);

/* Of Apache Arrow's C data interface. */
struct ArrowSchema;
struct ArrowArray;

/* The same for each row of a batch with two columns, which stays the caller's. It stops at the first that is refused.
 * Columns may hold booleans, signed integers, floats, strings, bytes, 128-bit decimals, dates, timestamps, lists, maps
 * and structs. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_writer_add_arrow(seqfs_writer *writer, const struct ArrowSchema *type,
                                                             const struct ArrowArray *batch, seqfs_error *error);

/* Completes and syncs the archive, and only then gives it its name. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_writer_finish(seqfs_writer *writer, seqfs_error *error);

/* Removes what was written, unless the writer has finished. Accepts NULL. */
SEQFS_API void seqfs_writer_close(seqfs_writer *writer);

/* ---- Editing records ---- */

/* Changes the records of an archive, all or nothing: until seqfs_editor_finish nobody else sees a change, and none
 * outlasts the process. It holds the writer's lock. Threads may share it. */
typedef struct seqfs_editor seqfs_editor;

/* With SEQFS_CREATE, a missing archive is made first. Changes that are in its journal stay, and are committed with the
 * editor's. `options` may be NULL. After a failure `*out` is. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_editor_open(const char *location, const seqfs_options *options,
                                                        seqfs_editor **out, seqfs_error *error);

/* Makes this the key's only record. Here and in the next two, SEQFS_ERR_INVALID and ENOENT refuse just this change;
 * any other failure is final. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_editor_set(seqfs_editor *editor, const seqfs_datum *key,
                                                       const seqfs_datum *value, seqfs_error *error);

/* Adds a record after any others with the key. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_editor_add(seqfs_editor *editor, const seqfs_datum *key,
                                                       const seqfs_datum *value, seqfs_error *error);

/* Removes every record with the key. ENOENT when there is none. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_editor_remove(seqfs_editor *editor, const seqfs_datum *key,
                                                          seqfs_error *error);

/* Commits. SEQFS_ERR_PENDING is about files that were in the journal before; the editor's changes are then saved. */
SEQFS_API SEQFS_MUST_USE seqfs_status seqfs_editor_finish(seqfs_editor *editor, seqfs_error *error);

/* Drops the changes, unless the editor has finished. Accepts NULL. */
SEQFS_API void seqfs_editor_close(seqfs_editor *editor);

#ifdef __cplusplus
}
#endif

#endif
