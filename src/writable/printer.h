/* Shows serialised keys or values for `seqfs text`. As text, a decoded key is its name.
 *
 * Bytes that are not of their stock class are SEQFS_ERR_DAMAGED, and those that do not fit the schema are
 * SEQFS_ERR_INVALID. In both cases `out` still gets a stand-in that loses nothing, so the caller may warn and go on. */
#pragma once

#include "writable/decoding.h"

/* Whether flat_put_text spells the schema's flat fields as printer_put_text does. */
bool printer_text_is_flat(const schema *self);

/* Adds what `hadoop fs -text` prints; with a schema, the JSON. An unknown class, and the stand-in, are the serialised
 * bytes as BytesWritable prints them. */
RESULT printer_put_text(const schema *self, bytes serialised, buffer *out, seqfs_error *error);

/* Adds one JSON value in valid UTF-8, on one line. A payload that is not valid text, and an unknown class, are
 * {"hex":"00ff"}. The stand-in is {"serialised":"00ff"}. */
RESULT printer_put_json(const schema *self, bytes serialised, buffer *out, seqfs_error *error);

/* Reports what printer_put_json prints to a sink instead, except that a failure has no stand-in. An unknown class is
 * VALUE_BYTES. */
RESULT printer_report(const schema *self, bytes serialised, value_sink to, seqfs_error *error);

/* The same for the class as it is, with nothing decoded. */
RESULT printer_report_bare(const schema *self, bytes serialised, value_sink to, seqfs_error *error);

/* The inverses. Each adds the serialised form to `out`, or else SEQFS_ERR_INVALID says why there is none. */

/* Text is taken byte for byte. Bytes are pairs of hexadecimal digits, with or without spaces between them. */
RESULT printer_parse_text(const schema *self, bytes text, buffer *out, seqfs_error *error);

/* Takes one JSON value, which may be the stand-in, and moves past it. */
RESULT printer_parse_json(const schema *self, bytes *rest, buffer *out, seqfs_error *error);
