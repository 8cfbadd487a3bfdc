#include "api/settings.h"

#include "archive/view/matches.h"
#include "io/input.h"

#include <strings.h>
#include <unistd.h>

#define KNOWN_FLAGS (2 * (unsigned)SEQFS_AGAIN - 1)
#define FIRST_RELEASE_SIZE (offsetof(seqfs_options, cacert) + sizeof(const char *))

static seqfs_status refuse_newer(seqfs_error *error) {
    return fail(error, SEQFS_ERR_UNSUPPORTED, "an option is set that libseqfs %s does not have", SEQFS_VERSION);
}

seqfs_status check_flags(unsigned flags, unsigned known, seqfs_error *error) {
    return flags & ~known ? refuse_newer(error) : SEQFS_OK;
}

seqfs_status sized_struct_read(const void *given, size_t least, void *out, size_t size, seqfs_error *error) {
    memset(out, 0, size);
    if (!given)
        return SEQFS_OK;
    bytes all = bytes_of(given, *(const size_t *)given);
    if (all.size < least)
        return fail(error, SEQFS_ERR_INVALID, "a struct's `size` must be set to its sizeof");
    bytes_copy(out, bytes_first(all, size));
    for (size_t i = size; i < all.size; i++)
        if (all.data[i])
            return refuse_newer(error);
    return SEQFS_OK;
}

/* The fields that need no check. */
static void read_plain_fields(settings *self) {
    const seqfs_options *given = &self->given;
    archive_options *how = &self->how;
    *how = ARCHIVE_DEFAULT_OPTIONS;
    how->view.raw_values = given->flags & SEQFS_RAW_VALUES;
    how->view.decode = given->flags & SEQFS_DECODE;
    how->view.field = given->field;
    how->read_only = !(given->flags & (SEQFS_WRITE | SEQFS_CREATE));
    how->no_attrs = given->flags & SEQFS_NO_ATTRS;
    how->as_tree = given->flags & SEQFS_TREE;
    how->as_union = given->flags & SEQFS_UNION;
    how->no_crc = given->flags & SEQFS_NO_CRC;
    how->level = given->level ? given->level : how->level;
    how->credentials = (io_credentials){given->hdfs_user, given->token_file, given->cacert, given->password_file,
                                        .anonymous = given->flags & SEQFS_ANONYMOUS};
    self->request = (archive_request){.parts = given->parts, given->part_size, given->flags & SEQFS_CRC};
    self->cache_size = given->cache_size ? given->cache_size : DEFAULT_CACHE_SIZE;
}

static seqfs_status read_other_fields(settings *self, seqfs_error *error) {
    const seqfs_options *given = &self->given;
    const char *const texts[][2] = {{"names", given->names},
                                    {"key-schema", given->key_schema},
                                    {"value-schema", given->value_schema},
                                    {"format", given->format},
                                    {"key-class", given->key_class},
                                    {"value-class", given->value_class},
                                    {"compress", given->compress},
                                    {"codec", given->codec}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(option_apply_field(self, texts[i][0], texts[i][1], error));
    for (size_t i = 0; i < given->schema_count; i++)
        TRY(option_apply_field(self, "schema", given->schemas[i], error));
    for (size_t i = 0; i < given->metadata_count; i++)
        TRY(request_add_metadata(&self->request, given->metadata[i].name, given->metadata[i].value, error));
    return SEQFS_OK;
}

static seqfs_status check_together(const settings *self, seqfs_error *error) {
    const archive_options *how = &self->how;
    const archive_request *asked = &self->request;
    bool is_plain = asked->compress && !strcasecmp(asked->compress, "none");
    const struct {
        bool holds;
        const char *message;
    } faults[] = {
        {is_plain && asked->codec, "a codec has no use when compress is none"},
        {is_plain && how->level != CODEC_DEFAULT_LEVEL, "a level has no use when compress is none"},
        {how->as_tree && how->as_union, "the options tree and union exclude each other"},
        {asked->parts && asked->part_size, "the options parts and part-size exclude each other"},
        {how->view.raw_values && how->view.field, "raw values have no field"},
        {how->view.raw_values && how->view.decode, "values cannot be both raw and decoded"},
        {self->pack.list_ends_with_nul && !self->pack.list, "the option null has no use without files-from"},
        {self->pack.keeps_order && !self->pack.list, "the option keep-order has no use without files-from"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (faults[i].holds)
            return fail(error, SEQFS_ERR_INVALID, "%s", faults[i].message);
    return asked->parts <= PART_LIMIT ? SEQFS_OK
                                      : fail(error, SEQFS_ERR_INVALID, "there can be at most %d parts", PART_LIMIT);
}

seqfs_status settings_read(const seqfs_options *options, settings *out, seqfs_error *error) {
    const seqfs_options *given = &out->given;
    archive_options *how = &out->how;
    TRY(sized_struct_read(options, FIRST_RELEASE_SIZE, &out->given, sizeof out->given, error));
    TRY(check_flags(given->flags, KNOWN_FLAGS, error));
    read_plain_fields(out);
    TRY(read_other_fields(out, error));
    TRY(option_apply_named(out, given->named, error));
    TRY(check_together(out, error));
    how->part_size = out->request.part_size;
    how->keeps_partitions = out->with_partitions || out->with_path;
    how->view.decode = how->view.decode || how->view.field || (out->jars.count && !how->view.raw_values);
    how->view.jars = out->jars.items;
    how->view.jar_count = out->jars.count;
    how->view.class_schemas = out->class_schemas.items;
    how->view.class_schema_count = out->class_schemas.count;
    how->credentials.s3_headers = out->s3_headers.items;
    how->credentials.s3_header_count = out->s3_headers.count;
    if (given->context) {
        how->context = context_ref(given->context);
        return SEQFS_OK;
    }
    return context_open(out->cache_size,
                        &(observer){given->warn, given->progress, given->interrupted, given->wait, given->warn_context},
                        &how->context, error);
}

void settings_free(settings *self) {
    FOR_ITEMS (each, &self->made)
        free(*each);
    array_free(&self->made);
    array_free(&self->pack.excludes);
    array_free(&self->s3_headers);
    array_free(&self->class_schemas);
    array_free(&self->jars);
    array_free(&self->columns);
    request_free(&self->request);
    io_dir_unref(self->how.input);
    context_unref(self->how.context);
}

bool settings_mean_input(const settings *self, const char *location) {
    return self->given.flags & SEQFS_STANDARD_INPUT && !strcmp(location, "-") && lstat("-", &(struct stat){0}) != 0;
}

seqfs_status settings_spool_input(settings *self, const char *const *locations, size_t count, seqfs_error *error) {
    for (size_t i = 0; i < count; i++)
        if (settings_mean_input(self, locations[i]))
            return input_spool(STDIN_FILENO, 0666 & ~io_umask(), self->how.context, &self->how.input, error);
    return SEQFS_OK;
}

static bool is_pipe(const char *path) {
    struct stat found;
    return path && stat(path, &found) == 0 && !S_ISREG(found.st_mode);
}

bool settings_can_reread(const settings *self, const char *const *locations, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!self->how.input && settings_mean_input(self, locations[i]))
            return false;
    return !is_pipe(self->how.credentials.password_file) && !is_pipe(self->how.credentials.token_file);
}

seqfs_status settings_require_matches(const settings *self, const char *const *locations, size_t count,
                                      seqfs_error *error) {
    return settings_can_reread(self, locations, count) ? matches_require(locations, count, &self->how, error)
                                                       : SEQFS_OK;
}

seqfs_status seqfs_context_open(const seqfs_options *options, seqfs_context **out, seqfs_error *error) {
    AUTO_SETTINGS chosen = {0};
    *out = NULL;
    TRY(settings_read(options, &chosen, error));
    if (chosen.given.context)
        return fail(error, SEQFS_ERR_INVALID, "the options for a new context cannot name one");
    *out = STEAL(chosen.how.context);
    return SEQFS_OK;
}

void seqfs_context_cancel(seqfs_context *context) {
    context->cancelled = true;
}

void seqfs_context_close(seqfs_context *context) {
    context_unref(context);
}
