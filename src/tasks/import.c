#include "tasks/import.h"

#include "archive/archive.h"
#include "archive/view/printers.h"
#include "base/advice.h"
#include "base/charset.h"
#include "io/lines.h"
#include "tasks/new_archive.h"
#include "tasks/record_steps.h"
#include "writable/json_text.h"
#include "writable/words.h"

#include <json.h>
#include <limits.h>

#define NULL_CLASS "org.apache.hadoop.io.NullWritable"
#define TEXT_CLASS "org.apache.hadoop.io.Text"
#define BYTES_CLASS "org.apache.hadoop.io.BytesWritable"
#define JSON_DEPTH_LIMIT 1024

enum {
    KEY,
    VALUE,
    SIDES
};
static const char *const side_names[SIDES] = {"key", "value"};

typedef struct importer {
    const import_job *job;
    line_reader lines;
    new_archive archive;
    record_steps steps; /* stand in for that if they have `files` */
    const seq_format *format;
    printers printers;
    buffer serialised[SIDES];
    /* What is decoded cannot be encoded again. So without a class to fit, it is stored as it is shown. */
    bool keeps_json[SIDES];
    buffer name;
} importer;

static void importer_free(importer *self) {
    lines_close(&self->lines);
    new_archive_close(&self->archive);
    record_steps_free(&self->steps);
    printers_close(&self->printers);
    buffer_free(&self->serialised[KEY]);
    buffer_free(&self->serialised[VALUE]);
    buffer_free(&self->name);
}

static const schema *printer_of(const importer *self, int side) {
    return side == KEY ? self->printers.keys : self->printers.values;
}

static seqfs_status blame_side(const importer *self, int side, seqfs_status status, seqfs_error *error) {
    if (status != SEQFS_ERR_INVALID)
        return status;
    const seq_format *format = self->format;
    error_prefix(error, "its %s is no %s", side_names[side],
                 quote(side == KEY ? format->key_class : format->value_class).text);
    const archive_request *asked = self->job->request;
    return self->steps.files || (side == KEY ? asked->key_class : asked->value_class)
               ? status
               : error_add(error, "%s", side == KEY ? ADVISE_KEY_CLASS : ADVISE_VALUE_CLASS);
}

static seqfs_status parse_tsv(importer *self, bytes line, seqfs_error *error) {
    bytes sides[SIDES];
    if (!text_split(&line, '\t', &sides[KEY]))
        return fail(error, SEQFS_ERR_INVALID, "it has no tab between a key and a value");
    sides[VALUE] = line;
    for (int side = 0; side < SIDES; side++)
        TRY(blame_side(self, side,
                       printer_parse_text(printer_of(self, side), sides[side], &self->serialised[side], error), error));
    return SEQFS_OK;
}

/* Serialises the text of a JSON value as if it were a string. */
static seqfs_status take_as_text(importer *self, int side, bytes *rest, seqfs_error *error) {
    json_tokener *tokener = json_tokener_new_ex(JSON_DEPTH_LIMIT);
    if (!tokener)
        return fail_memory(error);
    json_object_put(json_tokener_parse_ex(tokener, (const char *)rest->data, (int)MIN(rest->size, INT_MAX)));
    size_t size = json_tokener_get_error(tokener) == json_tokener_success ? json_tokener_get_parse_end(tokener) : 0;
    json_tokener_free(tokener);
    bytes text = bytes_trim(bytes_first(*rest, size));
    if (!text.size || !charset_is_valid(CHARSET_UTF8, text))
        return json_refuse(*rest, "a JSON value", error);
    *rest = bytes_after(*rest, size);
    buffer_clear(&self->name);
    json_put_text(text, &self->name);
    TRY(buffer_check(&self->name, error));
    bytes string = buffer_bytes(&self->name);
    return printer_parse_json(printer_of(self, side), &string, &self->serialised[side], error);
}

static seqfs_status take_side(importer *self, int side, bytes *rest, seqfs_error *error) {
    if (self->keeps_json[side] && !json_sees(*rest, '"') && !json_sees_hex(*rest, "hex"))
        return take_as_text(self, side, rest, error);
    return printer_parse_json(printer_of(self, side), rest, &self->serialised[side], error);
}

/* What --with-path and --positions add says where a record was, and is passed over. */
static seqfs_status take_field(importer *self, bytes *rest, bool seen[SIDES], seqfs_error *error) {
    TRY(json_sees(*rest, '"') ? json_take_text(rest, &self->name, error)
                              : json_refuse(*rest, "a name in double quotes", error));
    if (!json_take(rest, ':'))
        return json_refuse(*rest, "a colon", error);
    bytes name = buffer_bytes(&self->name);
    if (bytes_is(name, "path"))
        return json_sees_hex(*rest, "hex") ? json_take_hex(rest, "hex", &self->name, error)
                                           : json_take_text(rest, &self->name, error);
    if (bytes_is(name, "end") || bytes_is(name, "part"))
        return json_take_word(rest).size ? SEQFS_OK : json_refuse(*rest, "a number", error);
    int side = bytes_is(name, side_names[KEY]) ? KEY : VALUE;
    if (!bytes_is(name, side_names[side]))
        return fail(error, SEQFS_ERR_INVALID, "it has \"%s\", which is neither \"key\" nor \"value\"",
                    quote(name).text);
    if (seen[side])
        return fail(error, SEQFS_ERR_INVALID, "it has two of \"%s\"", side_names[side]);
    seen[side] = true;
    return blame_side(self, side, take_side(self, side, rest, error), error);
}

static seqfs_status parse_json(importer *self, bytes rest, seqfs_error *error) {
    bool seen[SIDES] = {0};
    if (!json_take(&rest, '{')) {
        IGNORE(json_refuse(rest, "a JSON object", error));
        return memchr(rest.data, '\t', rest.size) ? error_add(error, ADVISE_TSV) : SEQFS_ERR_INVALID;
    }
    do
        TRY(take_field(self, &rest, seen, error));
    while (json_take(&rest, ','));
    if (!json_take(&rest, '}') || bytes_trim(rest).size)
        return json_refuse(rest, "one object on the line", error);
    for (int side = 0; side < SIDES; side++)
        if (!seen[side])
            return fail(error, SEQFS_ERR_INVALID, "it has no \"%s\"", side_names[side]);
    return SEQFS_OK;
}

static seqfs_status add_line(importer *self, bytes line, seqfs_error *error) {
    buffer_clear(&self->serialised[KEY]);
    buffer_clear(&self->serialised[VALUE]);
    seqfs_status status = (self->job->is_tsv ? parse_tsv : parse_json)(self, line, error);
    bool refused = status == SEQFS_ERR_INVALID;
    bytes key = buffer_bytes(&self->serialised[KEY]);
    bytes value = buffer_bytes(&self->serialised[VALUE]);
    if (status == SEQFS_OK)
        status = self->steps.files ? record_steps_add(&self->steps, key, value, &refused, error)
                                   : new_archive_add(&self->archive, key, value, &refused, error);
    return refused ? error_prefix(error, "%s, line %zu", self->lines.name, self->lines.number) : status;
}

static seqfs_status next_line(importer *self, bytes *out, seqfs_error *error) {
    do
        TRY(lines_next(&self->lines, out, error));
    while (!bytes_trim(*out).size && (!self->job->is_tsv || !memchr(out->data, '\t', out->size)));
    return SEQFS_OK;
}

/* Only NullWritable is printed as null, so the first line can say that class. */
static void notice_nulls(bytes first_line, const view_options *seen, archive_request *asked) {
    AUTO_FREE char *text = strndup((const char *)first_line.data, first_line.size);
    json_object *record = text ? json_tokener_parse(text) : NULL;
    const char **classes[SIDES] = {&asked->key_class, &asked->value_class};
    const char *schemas[SIDES] = {seen->key_schema, seen->value_schema};
    for (int side = 0; side < SIDES; side++) {
        json_object *field;
        if (!*classes[side] && !schemas[side] && json_object_object_get_ex(record, side_names[side], &field) && !field)
            *classes[side] = NULL_CLASS;
    }
    json_object_put(record);
}

/* NOT_FOUND if there is none. The records get no attributes, so they are no reason to make a store of those. */
static seqfs_status open_existing(importer *self, seqfs_error *error) {
    const import_job *job = self->job;
    AUTO_ADDRESS address = {0};
    archive_options how = *job->options;
    bool missing;
    how.no_attrs = true;
    TRY(archive_resolve(job->to, &how, &address, error));
    TRY(archive_is_missing(&address, &missing, error));
    if (missing)
        return NOT_FOUND;
    seqfs_status status = record_steps_open(&self->steps, &address, &how, job->request, error);
    if (error_is(status, error, EROFS) && !self->steps.files && how.view.names == NAMES_DEFAULT) {
        how.view.names = NAMES_HEX; /* NullWritable keys have the index view by default */
        status = record_steps_open(&self->steps, &address, &how, job->request, error);
    }
    TRY(status);
    self->format = &table_part(store_table(tree_store(self->steps.files)), 0)->data.header.format;
    if (!job->is_tsv && how.view.decode) {
        const view_options *seen = &store_view(tree_store(self->steps.files))->options;
        self->keeps_json[KEY] = !seen->key_schema && bytes_is(self->format->key_class, TEXT_CLASS);
        self->keeps_json[VALUE] = !seen->value_schema && bytes_is(self->format->value_class, BYTES_CLASS);
    }
    if (self->keeps_json[VALUE]) {
        how.view.decode = false;
        how.view.field = NULL;
    }
    return printers_open(self->format, &how.view, &self->printers, error);
}

static seqfs_status open_archive(importer *self, const bytes *first_line, seqfs_error *error) {
    const import_job *job = self->job;
    if (job->append)
        RETURN_IF_FOUND(open_existing(self, error));
    archive_request asked = *job->request;
    if (job->is_tsv && !asked.value_class &&
        !job->options->view.value_schema) /* a BytesWritable is printed in hexadecimal */
        asked.value_class = TEXT_CLASS;
    archive_options how = *job->options;
    if (!job->is_tsv && first_line)
        notice_nulls(*first_line, &how.view, &asked);
    if (!job->is_tsv && (how.view.decode || how.view.field)) {
        if (how.view.field) /* which is null in a value that lacks it */
            asked.value_class = job->request->value_class;
        self->keeps_json[KEY] = !asked.key_class && !how.view.key_schema;
        self->keeps_json[VALUE] = !asked.value_class && !how.view.value_schema;
    }
    if (self->keeps_json[VALUE]) {
        how.view.decode = false;
        how.view.field = NULL;
    }
    seqfs_status status = new_archive_open(&self->archive, job->to, &asked, &how, error);
    TRY(error_is(status, error, EEXIST) && !job->append ? error_add(error, ADVISE_APPEND) : status);
    self->format = &self->archive.spec.format;
    return printers_open(self->format, &how.view, &self->printers, error);
}

seqfs_status task_import(const import_job *job, seqfs_result *out, seqfs_error *error) {
    __attribute__((cleanup(importer_free))) importer self = {.job = job};
    const seqfs_context *context = job->options->context;
    bytes line;
    io_credentials credentials = archive_credentials(job->options);
    TRY(lines_open_anywhere(job->from, &credentials, &self.lines, error));
    self.lines.is_table = job->is_tsv;
    seqfs_status status = next_line(&self, &line, error);
    if (status != SEQFS_END)
        TRY(status);
    TRY(open_archive(&self, status == SEQFS_OK ? &line : NULL, error));
    context_begin(context, "importing", 0);
    for (*out = (seqfs_result){0}; status == SEQFS_OK; status = next_line(&self, &line, error)) {
        TRY(add_line(&self, line, error));
        out->bytes_in += line.size + 1;
        TRY(context_advance(context, line.size + 1, error));
    }
    if (status != SEQFS_END)
        return status;
    return self.steps.files ? record_steps_commit(&self.steps, out, error)
                            : new_archive_finish(&self.archive, out, error);
}
