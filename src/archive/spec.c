#include "archive/spec.h"

#include "archive/view/matches.h"
#include "base/advice.h"
#include "base/parser.h"
#include "writable/hive.h"
#include "writable/stored_schema.h"
#include "writable/types.h"
#include "writable/writable.h"

#include <strings.h>

#define TEXT_CLASS "org.apache.hadoop.io.Text"
#define BYTES_CLASS "org.apache.hadoop.io.BytesWritable"

static seq_mode mode_of(const char *compress) {
    return !compress || !strcasecmp(compress, "record") ? SEQ_RECORD
           : !strcasecmp(compress, "none")              ? SEQ_NONE
                                                        : SEQ_BLOCK;
}

bool spec_names_container(const archive_request *asked, const char *name, container *out) {
    const char *dot = strrchr(name, '.');
    const char *kind = asked->format ? asked->format : dot ? dot + 1 : "";
    *out = strcasecmp(kind, "seq") == 0 ? CONTAINER_SEQUENCE : CONTAINER_MAP;
    return *out == CONTAINER_SEQUENCE || strcasecmp(kind, "map") == 0;
}

static container container_of(const archive_request *asked, const char *name) {
    container kind;
    spec_names_container(asked, name, &kind);
    return kind;
}

static void metadata_replace(buffer *metadata, uint32_t *count, bytes name, bytes value) {
    parser in = parser_of(buffer_bytes(metadata));
    metadata->size = 0;
    while (in.rest.size && !in.failed) {
        bytes start = in.rest;
        bool is_replaced = bytes_equal(parser_str(&in), name);
        parser_str(&in);
        size_t size = is_replaced ? 0 : start.size - in.rest.size;
        memmove(metadata->data + metadata->size, start.data, size);
        metadata->size += size;
        *count -= is_replaced;
    }
    buffer_put_str(metadata, name);
    buffer_put_str(metadata, value);
    ++*count;
}

/* `text` is NULL for a side with no schema. One that `lacks_class` goes into a BytesWritable, or Hive's rows into a
 * Text. */
static seqfs_status keep_schema(seq_format *format, buffer *metadata, bool of_keys, const char *text, bool lacks_class,
                                seqfs_error *error) {
    if (!text)
        return SEQFS_OK;
    AUTO_BUFFER wrapped = {0};
    if (lacks_class && schema_text_has_rows(bytes_of_string(text))) {
        *(of_keys ? &format->key_class : &format->value_class) = bytes_of_string(TEXT_CLASS);
    } else if (lacks_class && !schema_text_is_wrapped(bytes_of_string(text))) {
        schema_text_wrap(bytes_of_string(text), &wrapped);
        TRY(buffer_check(&wrapped, error));
        text = (const char *)wrapped.data;
    }
    metadata_replace(metadata, &format->metadata_count, bytes_of_string(kept_schema_name(of_keys)),
                     bytes_of_string(text));
    format->metadata = buffer_bytes(metadata);
    return buffer_check(metadata, error);
}

/* Only what can be written back is kept, since the rest may need classes that the next reader lacks. */
static seqfs_status keep_schemas(const archive_request *asked, const view *tried, bool is_new, buffer *metadata,
                                 archive_spec *out, seqfs_error *error) {
    const char *of_keys = schema_why_lossy(tried->keys) ? NULL : tried->options.key_schema;
    const char *of_values = schema_why_lossy(tried->values) ? NULL : tried->options.value_schema;
    bool wraps_keys = is_new && !asked->key_class && !tried->takes_key_schema;
    bool wraps_values = is_new && !asked->value_class && !tried->takes_value_schema;
    if (of_keys && wraps_keys && out->container == CONTAINER_MAP)
        return fail(error, SEQFS_ERR_INVALID,
                    "a key schema with no class is stored in a BytesWritable, which a MapFile would not sort by its "
                    "fields\nname the key's class, or write a SequenceFile");
    TRY(keep_schema(&out->format, metadata, true, of_keys, wraps_keys, error));
    return keep_schema(&out->format, metadata, false, of_values, wraps_values, error);
}

static seqfs_status make_spec(const archive_request *asked, const archive_options *how, const char *name,
                              seq_format format, bool is_new, buffer *metadata, archive_spec *out, seqfs_error *error) {
    *out = (archive_spec){container_of(asked, name),
                          format,
                          how->level,
                          .parts = asked->part_size ? 1 : asked->parts,
                          .part_size = asked->part_size,
                          .crc = asked->crc,
                          .has_hints = !how->no_attrs,
                          .context = how->context};
    if (asked->parts > 1 && writable_of_class(format.key_class)->hash == HASH_UNKNOWN)
        return fail(error, SEQFS_ERR_UNSUPPORTED,
                    "spreading records over a number of parts needs each key's hash code, and that of %s cannot be "
                    "worked out from its bytes" ADVISE_PART_SIZE,
                    quote(format.key_class).text);
    if (how->level != CODEC_DEFAULT_LEVEL)
        TRY(codec_check_level(format.codec, how->level, error));
    AUTO_VIEW tried = {0};
    TRY(view_open(&format, &how->view, how->context, &tried, error));
    TRY(matches_require_of_classes(&format, &how->view, error));
    return keep_schemas(asked, &tried, is_new, metadata, out, error);
}

seqfs_status spec_for_new(const archive_request *asked, const archive_options *how, const char *name, buffer *metadata,
                          archive_spec *out, seqfs_error *error) {
    TRY(buffer_set(metadata, buffer_bytes(&asked->metadata), error));
    /* Hive's own keys are a BytesWritable, and the files of a table must agree. */
    bool has_rows = how->view.value_schema && hive_starts(bytes_of_string(how->view.value_schema));
    const char *key_class = has_rows || (how->view.key_schema && *how->view.key_schema) ? BYTES_CLASS : TEXT_CLASS;
    seq_format format = {bytes_of_string(asked->key_class ? asked->key_class : key_class),
                         bytes_of_string(asked->value_class ? asked->value_class : BYTES_CLASS),
                         mode_of(asked->compress),
                         asked->codec ? asked->codec : codec_zlib(),
                         asked->metadata_count,
                         buffer_bytes(metadata)};
    return make_spec(asked, how, name, format, true, metadata, out, error);
}

static bool other_class(const char *asked, bytes actual) {
    return asked && !bytes_is(writable_full_name(actual), asked);
}

seqfs_status request_add_metadata(archive_request *self, bytes name, bytes value, seqfs_error *error) {
    metadata_replace(&self->metadata, &self->metadata_count, name, value);
    return buffer_check(&self->metadata, error);
}

seqfs_status spec_for_copy(const archive_request *asked, const archive_options *how, const char *name,
                           const seq_format *old, buffer *metadata, archive_spec *out, seqfs_error *error) {
    if (other_class(asked->key_class, old->key_class) || other_class(asked->value_class, old->value_class))
        return fail(error, SEQFS_ERR_INVALID, "a copy keeps its classes, %s and %s\nto change them, extract and pack",
                    quote(old->key_class).text, quote(old->value_class).text);
    buffer_put(metadata, old->metadata);
    uint32_t count = old->metadata_count;
    for (parser in = parser_of(buffer_bytes(&asked->metadata)); in.rest.size;) {
        bytes label = parser_str(&in);
        metadata_replace(metadata, &count, label, parser_str(&in));
    }
    TRY(buffer_check(metadata, error));
    bool was_compressed = old->mode != SEQ_NONE;
    seq_format format = {writable_full_name(old->key_class),
                         writable_full_name(old->value_class),
                         asked->compress || (asked->codec && !was_compressed) ? mode_of(asked->compress) : old->mode,
                         asked->codec     ? asked->codec
                         : was_compressed ? old->codec
                                          : codec_zlib(),
                         count,
                         buffer_bytes(metadata)};
    return make_spec(asked, how, name, format, false, metadata, out, error);
}

seqfs_status spec_check_existing(const archive_request *asked, const archive_options *how, const char *path,
                                 container kind, size_t parts, const seq_format *format, seqfs_error *error) {
    const struct {
        const char *name;
        bool differs;
    } wishes[] = {
        {"format", asked->format && container_of(asked, "") != kind},
        {"parts", asked->parts && asked->parts != parts},
        {"part-size", asked->part_size && !parts},
        {"key-class", other_class(asked->key_class, format->key_class)},
        {"value-class", other_class(asked->value_class, format->value_class)},
        {"compress", asked->compress && mode_of(asked->compress) != format->mode},
        {"codec", asked->codec &&
                      (format->mode == SEQ_NONE || strcmp(codec_name(asked->codec), codec_name(format->codec)) != 0)},
        {"metadata", !bytes_start_with(format->metadata, buffer_bytes(&asked->metadata))},
    };
    for (size_t i = 0; i < COUNT_OF(wishes); i++)
        if (wishes[i].differs)
            context_warn(how->context, SEQFS_OK, "%s: an existing archive keeps its own format, so --%s is ignored",
                         path, wishes[i].name);
    return how->level == CODEC_DEFAULT_LEVEL ? SEQFS_OK : codec_check_level(format->codec, how->level, error);
}

seqfs_status spec_refuse_order(const char *path, bytes key_class, seqfs_error *error) {
    return fail(error, SEQFS_ERR_INVALID,
                "%s: a MapFile is sorted, and the order of %s is not known" ADVISE_KEY_SCHEMA_OR_SEQ, path,
                quote(key_class).text);
}
