/* How an archive's records are seen: the one place where classes and options become types. */
#pragma once

#include "archive/options.h"
#include "format/value.h"
#include "writable/key_type.h"
#include "writable/value_type.h"

/* What all the parts of an archive share. It outlives them. */
typedef struct view {
    view_options options; /* the schemas are in their one spelling; all its strings belong to the view */
    schema *keys;
    schema *values;
    bool by_number;        /* every record gets the empty key, so that its occurrence is its number in the archive */
    bool could_decode;     /* `decode` would show more than this view does */
    bool takes_key_schema; /* it was not given for this archive, so it may be the header's */
    bool takes_value_schema;
    const char *why_read_only; /* NULL, or why files cannot be written back as records */
    seqfs_context *context;
    buffer texts; /* that `options` points to */
} view;

/* Takes a reference to the context. Close the view after a failure too. */
RESULT view_open(const seq_format *format, const view_options *asked, seqfs_context *context, view *out,
                 seqfs_error *error);

/* For an archive with pending changes, which mean something only in the view that they were made in. `journalled`
 * fills in what was not asked for, and must agree with the rest. Nothing is decoded that the journal's view did not
 * decode. `path` is for the message. */
RESULT view_open_as(const seq_format *format, const view_options *asked, const view_options *journalled,
                    const char *path, seqfs_context *context, view *out, seqfs_error *error);

/* Accepts a zeroed view. */
void view_close(view *self);
#define AUTO_VIEW __attribute__((cleanup(view_close))) view

/* What `seen` asks of the keys and of the values of an archive in `format`. They point into both. */
decode_options view_options_for_keys(const view_options *seen, const seq_format *format);
decode_options view_options_for_values(const view_options *seen, const seq_format *format);

/* Whether the header of `first` has a schema that is not that of `other`. */
bool formats_differ_in_schema(const seq_format *first, const seq_format *other, bool of_keys);

/* Whether each schema that the view takes from the header of `first` is also that of `other`. */
bool view_shares_schemas(const view *self, const seq_format *first, const seq_format *other);

/* As `could_decode`, and also for values that are known by their first bytes, for which it reads the first one. */
bool view_could_decode_file(const view *self, const value_reader *values);

/* The names that were asked for, or else those for the key class. */
name_view view_names(const view *self);

/* Whether a catalog leaves out the sizes, since each would cost the decoding of a value that may never be wanted. */
static inline bool view_defers_sizes(const view *self) {
    return self->options.seeks_few && schema_why_lossy(self->values);
}

static inline bool view_knows_order(const view *self) {
    return key_type_style(self->keys) != KEY_OPAQUE;
}

/* As key_to_sort for a key from a caller, so that one that does not fit is SEQFS_ERR_INVALID. */
RESULT view_sort_given_key(const view *self, bytes serialised, buffer *scratch, bytes *sort, seqfs_error *error);
