#include "writable/schema.h"

#include "base/advice.h"
#include "writable/json_sink.h"
#include "writable/json_text.h"
#include "writable/stored_schema.h"
#include "writable/words.h"
#include "writable/writable.h"

#include <inttypes.h>

/* How large a value may become through its references. */
#define FREE_OUTPUT (16 * MIB)
#define OUTPUT_PER_BYTE 64
#define OUTPUT_LIMIT (1024 * MIB)
#define FREE_VISITS 16384
#define VISITS_PER_BYTE 16

void schema_close(schema *self) {
    if (!self)
        return;
    flat_free(&self->flat);
    class_set_close(self->classes);
    shape_tree_free(&self->given);
    FOR_ITEMS (text, &self->texts)
        free(*text);
    array_free(&self->texts);
    buffer_free(&self->identity);
    free(self->class_name);
    free(self->field);
    free(self);
}

const char *schema_identity(const schema *self) {
    return self->identity.size ? (const char *)self->identity.data : "";
}

const char *schema_given_text(const schema *self) {
    return self->given.text;
}

const char *schema_why_lossy(const schema *self) {
    return self->why_lossy;
}

static RESULT open_classes(schema *self, class_schemas described, seqfs_error *error) {
    TRY(class_set_open(described, &self->classes, error));
    FOR_ITEMS (name, &self->given.classes)
        if (!class_set_find(self->classes, *name))
            return class_set_refuse(self->classes, *name, error);
    return SEQFS_OK;
}

static RESULT identify(schema *self, class_schemas described, seqfs_error *error) {
    self->why_lossy = self->field            ? "only one field of each value is shown"
                      : !self->given.root    ? "what is decoded cannot be encoded again"
                      : self->given.is_lossy ? "what its schema shows cannot be encoded again"
                                             : NULL;
    buffer *out = &self->identity;
    if (self->why_lossy)
        buffer_printf(out, "decoders %d\n", DECODERS_VERSION);
    buffer_printf(out, "%s", self->given.root ? self->given.text : self->class_name);
    if (self->field)
        buffer_printf(out, "\n%sfield %s", self->field_is_optional ? "optional " : "", self->field);
    for (size_t i = 0; self->why_lossy && i < described.count; i++)
        buffer_printf(out, "\nschema %s", described.items[i]);
    uint64_t digest;
    if (self->classes && described.jar_count) { /* for what is derived only when the data name it */
        TRY(jars_digest(described, &digest, error));
        buffer_printf(out, "\njars %016" PRIx64, digest);
    }
    return buffer_check(out, error);
}

static RESULT keep_texts(schema *self, const char *const *texts, size_t count, seqfs_error *error) {
    for (size_t i = 0; i < count; i++) {
        TRY(array_push(&self->texts, strdup(texts[i]), error));
        if (!*array_last(&self->texts))
            return fail_memory(error);
    }
    return SEQFS_OK;
}

static RESULT keep_options(schema *self, bytes class_name, const decode_options *asked, class_schemas *described,
                           seqfs_error *error) {
    self->class_name = bytes_to_string(writable_full_name(class_name));
    if (!self->class_name || (asked->field && *asked->field && !(self->field = strdup(asked->field))))
        return fail_memory(error);
    TRY(keep_texts(self, asked->class_schemas, asked->class_schema_count, error));
    TRY(keep_texts(self, asked->jars, asked->jar_count, error));
    const char *const *kept = (const char *const *)self->texts.items;
    if (kept)
        *described =
            (class_schemas){kept, asked->class_schema_count, kept + asked->class_schema_count, asked->jar_count};
    return SEQFS_OK;
}

/* In a tree, a class that no jar has stays as it is. */
static RESULT parse_derived(schema *self, class_schemas described, seqfs_error *error) {
    AUTO_FREE char *text = NULL;
    seqfs_status status = jars_derive(described, bytes_of_string(self->class_name), &text, error);
    if (status == SEQFS_ERR_INVALID || (status == NOT_FOUND && !self->field_is_optional))
        return error_add(error, ADVISE_CLASS_SCHEMA);
    if (status != SEQFS_OK || !text)
        return found_or_not(status);
    self->guess = GUESS_NONE;
    return shape_parse(bytes_of_string(text), described, &self->given, error);
}

static RESULT parse_stored(schema *self, bytes stored, bool is_avro, seqfs_error *error) {
    AUTO_BUFFER text = {0};
    buffer_put_string(&text, is_avro ? "avro(" : "");
    buffer_put(&text, stored);
    buffer_put_string(&text, is_avro ? ")" : "");
    TRY(buffer_check(&text, error));
    seqfs_status status = shape_parse(buffer_bytes(&text), (class_schemas){0}, &self->given, error);
    return status == SEQFS_ERR_INVALID
               ? error_prefix(error, "the header's schema for %s", quote(bytes_of_string(self->class_name)).text)
               : status;
}

/* In an archive that was made with no class name, fields are those inside the BytesWritable. */
static RESULT parse_given(schema *self, bytes text, bytes kept, class_schemas described, seqfs_error *error) {
    TRY(shape_parse(text, described, &self->given, error));
    if (!schema_text_is_wrapped(kept) || strcmp(self->class->name, "BytesWritable") != 0)
        return SEQFS_OK;
    AUTO_BUFFER wrapped = {0};
    schema_text_wrap(bytes_of_string(self->given.text), &wrapped);
    TRY(buffer_check(&wrapped, error));
    if (!bytes_equal(buffer_bytes(&wrapped), kept) && self->given.root->kind != SHAPE_STRUCT)
        return SEQFS_OK;
    shape_tree_free(&self->given);
    return shape_parse(buffer_bytes(&wrapped), described, &self->given, error);
}

static bool is_wanted(const shape *field, const decode_options *asked) {
    for (size_t i = 0; i < asked->wanted_count; i++)
        if (bytes_is(field->name, asked->wanted[i]))
            return true;
    return false;
}

/* Marks the other fields of the outermost struct, and all that they hold. Not within Avro, whose wanted fields may
 * share a type with them, or within a choice, which takes the bytes to decide. */
static void mark_unwanted(shape *first, bool is_within, const decode_options *asked) {
    for (shape *each = first; each; each = each->next) {
        each->is_unwanted = is_within || (each->kind == SHAPE_FIELD && !is_wanted(each, asked));
        if (each->kind != SHAPE_AVRO && each->kind != SHAPE_EITHER && (each->is_unwanted || each->kind != SHAPE_FIELD))
            mark_unwanted(each->first, each->is_unwanted, asked);
    }
}

seqfs_status schema_open(bytes class_name, const decode_options *asked, schema **out, seqfs_error *error) {
    asked = asked ? asked : &(decode_options){0};
    AUTO(schema) *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->class = writable_of_class(class_name);
    self->field_is_optional = asked->field_is_optional;
    self->of_keys = asked->of_keys;
    class_schemas described = {0};
    TRY(keep_options(self, class_name, asked, &described, error));
    bytes text = bytes_of_string(asked->schema);
    if (text.size == 0)
        text = class_schemas_find(described, bytes_of_string(self->class_name));
    const decoder *row = NULL;
    bool decodes = asked->decode || self->field;
    bytes own = kept_schema_find(asked->metadata, asked->of_keys);
    bytes stored = stored_schema_find(class_name, asked->metadata, asked->of_keys);
    if (text.size) {
        TRY(parse_given(self, text, own, described, error));
    } else if (stored.size && (decodes || (asked->uses_kept && own.size))) {
        TRY(parse_stored(self, stored, !own.size, error));
    } else if (decodes) {
        row = decoder_of_class(class_name);
        self->guess = guess_for_class(class_name, asked->may_be_spark);
    }
    if (described.jar_count && !self->given.root && !self->class->full_name && !decoder_of_class(class_name))
        TRY(parse_derived(self, described, error));
    if (schema_has_rows(self) && !writable_has_length(self->class))
        return fail(error, SEQFS_ERR_INVALID, "Hive's rows are in a Text or a BytesWritable, not in %s",
                    quote(bytes_of_string(self->class_name)).text);
    if (asked->wanted_count && !self->field)
        mark_unwanted(self->given.root, false, asked);
    if (row || self->guess || self->given.has_lookup)
        TRY(open_classes(self, described, error));
    if (row)
        self->built_in = class_set_find(self->classes, bytes_of_string(row->name));
    if (self->field)
        TRY(field_path_check(self, error));
    if (!schema_is_bare(self))
        TRY(identify(self, described, error));
    TRY(flat_compile(self, &self->flat, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

/* An encoding alone is for the bytes inside the class: layout 0. Layout 1 is all of them. */
static datum *read_encoding(reading *in, size_t layout, void *context) {
    const schema *self = context;
    reading_span outer = reading_enter(in, layout ? take_rest(in) : encoding_take_payload(in, self->class));
    datum *value = shape_read(&self->given, in);
    reading_leave(in, outer);
    return value;
}

/* An Avro datum may start with what only looks like its size. */
static datum *read_bare_first(reading *in, size_t which, void *context) {
    return read_encoding(in, !which, context);
}

/* Whether the schema is just the name of a class or an encoding. */
static bool names_type(const shape *root) {
    return root->kind == SHAPE_CLASS || root->kind == SHAPE_AVRO;
}

static datum *read_value(const schema *self, reading *in) {
    const shape *root = self->given.root;
    if (!root)
        return read_known_class(in, self->built_in);
    if (root->kind == SHAPE_ROW)
        return read_encoding(in, 0, (void *)self);
    if (root->kind == SHAPE_AVRO && !writable_has_length(self->class))
        return reading_either(in, 2, read_bare_first, (void *)self);
    return names_type(root) && !memchr(root->name.data, '.', root->name.size) ? read_encoding(in, 0, (void *)self)
                                                                              : shape_read(&self->given, in);
}

/* Turns an outcome into the failure that schema_report promises. */
static RESULT blame_class(const schema *self, seqfs_status status, seqfs_error *error) {
    if (status == NOT_FOUND && self->field && !self->field_is_optional)
        return fail(error, SEQFS_ERR_INVALID, "%s has no field '%s'", quote(bytes_of_string(self->class_name)).text,
                    quote(bytes_of_string(self->field)).text);
    if (status != SEQFS_ERR_INVALID)
        return status;
    seqfs_error cause = *error;
    quoted class_name = quote(bytes_of_string(self->class_name));
    if (self->given.root && !names_type(self->given.root))
        return fail(error, SEQFS_ERR_INVALID, "the schema does not fit %s: %s", class_name.text, cause.message);
    return fail(error, SEQFS_ERR_DAMAGED, "%s does not decode%s%s: %s", class_name.text, self->given.root ? " as " : "",
                self->given.root ? quote(self->given.root->name).text : "", cause.message);
}

static RESULT fail_as_read(const read_failure *failure, seqfs_error *error) {
    return fail(error, SEQFS_ERR_INVALID, "%s%s%sat offset %zu%s: %s", *failure->path ? "field '" : "", failure->path,
                *failure->path ? "' " : "", failure->offset, failure->inflated ? " of the inflated bytes" : "",
                failure->why);
}

/* The whole value, or its chosen field. */
static RESULT decode(const schema *self, reading *in, datum **out, bool *is_field, seqfs_error *error) {
    decoder_function *guessed = self->guess ? decoder_guess(self->guess, reading_peek(in)) : NULL;
    if (self->guess && !guessed)
        return NOT_FOUND;
    reading_span all = in->in;
    *out = guessed ? guessed(in) : read_value(self, in);
    const datum *last = reading_ok(in) && (*out)->kind == VALUE_OBJECT ? (*out)->last : NULL;
    reading_leave(in, all);
    if (in->lacks_memory)
        return fail_memory(error);
    /* Two bytes are weak evidence: a class of any kind may start with them. */
    if (in->failed && self->guess == GUESS_JAVA)
        return NOT_FOUND;
    if (in->failed) {
        seqfs_status status = fail_as_read(&in->failure, error);
        if (last && self->given.root)
            error_add(error, " after field '%s'", quote(datum_name(last)).text);
        return status;
    }
    datum *chosen = self->field ? datum_find(*out, bytes_of_string(self->field)) : NULL;
    *is_field = chosen || (self->field && !self->field_is_optional);
    *out = datum_resolve(chosen ? chosen : *is_field ? &in->nothing : *out);
    return SEQFS_OK;
}

/* Whether a value that has been read cannot run into a limit halfway through its report. */
static bool is_bounded(const schema *self) {
    return self->given.is_flat || schema_has_rows(self);
}

static uint64_t allowance_of(const schema *self, const reading *in) {
    uint64_t size = (uint64_t)(in->in.end - in->in.base);
    uint64_t allowance = FREE_OUTPUT + OUTPUT_PER_BYTE * size + 2 * in->inflated_size;
    return is_bounded(self) ? UINT64_MAX : MIN(allowance, OUTPUT_LIMIT);
}

static RESULT measure(const schema *self, const reading *in, datum *value, seqfs_error *error) {
    uint64_t size = (uint64_t)(in->in.end - in->in.base) + in->inflated_size;
    return blame_class(self, datum_measure(value, allowance_of(self, in), FREE_VISITS + VISITS_PER_BYTE * size, error),
                       error);
}

seqfs_status schema_report(const schema *self, bytes serialised, value_sink to, seqfs_error *error) {
    if (schema_is_bare(self))
        return NOT_FOUND;
    AUTO_READING in;
    reading_start(&in, serialised, self->classes);
    datum *value = &in.nothing;
    bool is_field = false;
    TRY(blame_class(self, decode(self, &in, &value, &is_field, error), error));
    if (!is_bounded(self))
        TRY(measure(self, &in, value, error));
    return to.take ? datum_report(value, allowance_of(self, &in), to, error) : SEQFS_OK;
}

seqfs_status schema_check(const schema *self, bytes serialised, seqfs_error *error) {
    return schema_report(self, serialised, (value_sink){0}, error);
}

seqfs_status schema_probe(const schema *self, bytes serialised, const class_listener *listener, bool *has_field,
                          seqfs_error *error) {
    AUTO_READING in;
    reading_start(&in, serialised, self->classes);
    in.listener = listener;
    datum *value = &in.nothing;
    TRY(decode(self, &in, &value, has_field, error));
    *has_field = *has_field && value != &in.nothing;
    return SEQFS_OK;
}

static bool looks_like_json(bytes text) {
    static const char *const words[] = {"", "true", "false", "null"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (bytes_is(text, words[i]))
            return true;
    return text_span(text, DIGITS "-.E") == text.size || byte_is_one_of(text.data[0], "\"[{");
}

bool name_needs_no_quotes(bytes text) {
    return !looks_like_json(text) && charset_is_valid(CHARSET_UTF8, text);
}

seqfs_status schema_print(const schema *self, printed_form form, bytes serialised, buffer *out, seqfs_error *error) {
    if (schema_is_bare(self))
        return NOT_FOUND;
    AUTO_READING in;
    reading_start(&in, serialised, self->classes);
    datum *value = &in.nothing;
    bool is_field = false;
    TRY(blame_class(self, decode(self, &in, &value, &is_field, error), error));
    if (in.has_references) /* so that little is printed in vain */
        TRY(measure(self, &in, value, error));
    bool is_as_stored =
        form != PRINTED_JSON && datum_is_string(value) &&
        (form != PRINTED_NAME ? is_field : value->kind != VALUE_MALFORMED && name_needs_no_quotes(value->text));
    if (is_as_stored)
        buffer_put(out, value->text);
    else
        TRY(blame_class(self, datum_report(value, allowance_of(self, &in), json_sink(out), error), error));
    if (!is_as_stored && form == PRINTED_CONTENTS)
        buffer_put_u8(out, '\n');
    return buffer_check(out, error);
}

static RESULT write_row(const schema *self, bytes *rest, buffer *out, seqfs_error *error) {
    AUTO_BUFFER row = {0};
    TRY(shape_write(&self->given, rest, &row, error));
    TRY(buffer_check(&row, error));
    return scalar_write(&(scalar){self->class, .payload = buffer_bytes(&row)}, out, error);
}

seqfs_status schema_parse(const schema *self, bytes *rest, buffer *out, seqfs_error *error) {
    if (self->why_lossy)
        return fail(error, SEQFS_ERR_INVALID, "%s cannot be written, because %s",
                    quote(bytes_of_string(self->class_name)).text, self->why_lossy);
    size_t start = out->size;
    TRY(schema_has_rows(self) ? write_row(self, rest, out, error) : shape_write(&self->given, rest, out, error));
    TRY(buffer_check(out, error));
    bytes written = bytes_after(buffer_bytes(out), start);
    if (!self->given.is_flat) /* where a count may mislead a reader, or a limit stop it */
        TRY(schema_check(self, written, error));
    return schema_check_class(self, written, error);
}

seqfs_status schema_parse_all(const schema *self, bytes text, buffer *out, seqfs_error *error) {
    TRY(schema_parse(self, &text, out, error));
    return bytes_trim(text).size ? json_refuse(text, "nothing after the value", error) : SEQFS_OK;
}

seqfs_status schema_check_class(const schema *self, bytes serialised, seqfs_error *error) {
    scalar value;
    if (!self->given.root || self->why_lossy || self->class->kind == KIND_OPAQUE)
        return SEQFS_OK;
    return scalar_read_all(self->class, serialised, SEQFS_ERR_INVALID, &value, error);
}
