/* Every option of the library is one row of a table, which says what it takes, where that goes, and what it does. */
#include "api/settings.h"

#include "decode/jar/class_path.h"
#include "writable/schema_option.h"
#include "writable/writable.h"

#include <strings.h>

typedef struct option_row option_row;
typedef seqfs_status (*option_setter)(settings *self, const option_row *row, const char *value, seqfs_error *error);

struct option_row {
    seqfs_option is;
    option_setter set;
    size_t field; /* an offset in the settings */
};

#define FIELD(name) offsetof(settings, name)

static void *field_of(settings *self, const option_row *row) {
    return (char *)self + row->field;
}

static seqfs_status refuse(const char *value, const char *wanted, seqfs_error *error) {
    return fail(error, SEQFS_ERR_INVALID, "\"%s\" is not %s", quote(bytes_of_string(value)).text, wanted);
}

static seqfs_status set_flag(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    (void)value, (void)error;
    *(bool *)field_of(self, row) = true;
    return SEQFS_OK;
}

static seqfs_status set_text(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    (void)error;
    *(const char **)field_of(self, row) = value;
    return SEQFS_OK;
}

static seqfs_status add_text(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    text_list *list = field_of(self, row);
    return array_push(list, value, error);
}

/* Which of the row's "a|b|c" the value is, from 0. */
static seqfs_status find_choice(const option_row *row, const char *value, unsigned *out, seqfs_error *error) {
    *out = 0;
    for (const char *choice = row->is.value; *choice; ++*out) {
        size_t size = strcspn(choice, "|");
        if (strlen(value) == size && strncasecmp(choice, value, size) == 0)
            return SEQFS_OK;
        choice += size + (choice[size] == '|');
    }
    return fail(error, SEQFS_ERR_INVALID, "\"%s\" is not one of %s", quote(bytes_of_string(value)).text, row->is.value);
}

static seqfs_status set_choice(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    TRY(find_choice(row, value, &(unsigned){0}, error));
    return set_text(self, row, value, error);
}

static seqfs_status set_names(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    unsigned choice;
    TRY(find_choice(row, value, &choice, error));
    self->how.view.names = (name_view)(NAMES_PATH + choice);
    return SEQFS_OK;
}

static seqfs_status set_values(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    self->how.view.raw_values = true;
    return find_choice(row, value, &(unsigned){0}, error);
}

static seqfs_status set_errors(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    self->replaces_text = !strcasecmp(value, "replace");
    return find_choice(row, value, &(unsigned){0}, error);
}

static seqfs_status set_class(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    return writable_class_for_option(value, field_of(self, row), error);
}

static seqfs_status set_codec(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    return codec_for_option(value, field_of(self, row), error);
}

static seqfs_status set_schema(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    TRY(array_push(&self->made, NULL, error));
    TRY(schema_option_read(value, array_last(&self->made), error));
    return set_text(self, row, *array_last(&self->made), error);
}

static seqfs_status add_schema(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    TRY(array_push(&self->made, NULL, error));
    TRY(schema_option_read_for_class(value, array_last(&self->made), error));
    return add_text(self, row, *array_last(&self->made), error);
}

/* A mount reads it later too, from another working directory. */
static seqfs_status add_jar(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    AUTO(class_path) *checked = NULL;
    TRY(class_path_open(&value, 1, &checked, error));
    TRY(array_push(&self->made, realpath(value, NULL), error));
    if (!*array_last(&self->made))
        return fail_errno(error, errno, "%s", quote(bytes_of_string(value)).text);
    return add_text(self, row, *array_last(&self->made), error);
}

static seqfs_status add_metadata(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    const char *equals = strchr(value, '=');
    if (!equals)
        return refuse(value, row->is.value, error);
    return request_add_metadata(&self->request, bytes_of(value, (size_t)(equals - value)), bytes_of_string(equals + 1),
                                error);
}

/* Gives what follows the digits, or NULL when there are none or too many. */
static const char *take_number(const char *text, uint64_t *out) {
    char *end;
    errno = 0;
    *out = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !errno ? end : NULL;
}

static seqfs_status set_int(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    uint64_t number;
    const char *rest = take_number(value, &number);
    if (!rest || *rest || number > INT32_MAX)
        return refuse(value, "a whole number", error);
    *(int *)field_of(self, row) = (int)number;
    return SEQFS_OK;
}

static seqfs_status set_parts(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    TRY(set_int(self, row, value, error));
    return self->request.parts ? SEQFS_OK : fail(error, SEQFS_ERR_INVALID, "must be from 1 to %d", PART_LIMIT);
}

static seqfs_status set_size(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    static const char *const units[][3] = {{"", "B", "B"}, {"K", "KB", "KiB"}, {"M", "MB", "MiB"}, {"G", "GB", "GiB"}};
    uint64_t number;
    const char *unit = take_number(value, &number);
    unit = unit ? unit + strspn(unit, " ") : NULL;
    for (size_t i = 0; unit && i < 3 * COUNT_OF(units); i++)
        if (strcasecmp(unit, units[i / 3][i % 3]) == 0 &&
            !__builtin_mul_overflow(number, (uint64_t)1 << (i / 3 * 10), (uint64_t *)field_of(self, row)))
            return SEQFS_OK;
    return refuse(value, "a size, such as 512K, 64M or 2G", error);
}

static seqfs_status set_part_size(settings *self, const option_row *row, const char *value, seqfs_error *error) {
    TRY(set_size(self, row, value, error));
    return self->request.part_size ? SEQFS_OK : fail(error, SEQFS_ERR_INVALID, "must not be 0");
}

/* It ends with the help, and with any traits. */
#define ROW(name, letter, group, value, set, field, ...)                                                               \
    { {name, letter, SEQFS_FOR_##group, value, .help = __VA_ARGS__}, set, FIELD(field) }

static const option_row rows[] = {
    ROW("write", 0, MOUNT, NULL, set_flag, how.must_write, "write a job directory or a remote archive too"),
    ROW("uid", 0, MOUNT, "N", set_int, how.shown_uid, "show every file as this user's"),
    ROW("gid", 0, MOUNT, "N", set_int, how.shown_gid, "show every file as this group's"),

    ROW("against", 0, VERIFY, "SOURCE", set_text, against,
        "check that it has each file that pack would take from SOURCE", SEQFS_TAKES_ADDRESS),
    ROW("recursive", 'r', ERASE, NULL, set_flag, erase.is_recursive, "remove directories, with all that is in them"),
    ROW("append", 0, PACK | SEQFS_FOR_IMPORT, NULL, set_flag, pack.append, "add to the archive if it exists"),
    ROW("remove-source", 0, PACK, NULL, set_flag, pack.removes_source,
        "remove each file once it is stored and read back"),
    ROW("prefix", 0, PACK | SEQFS_FOR_VERIFY, "TEXT", set_text, pack.prefix, "what goes before each key"),
    ROW("files-from", 'T', PACK | SEQFS_FOR_VERIFY | SEQFS_FOR_ERASE, "LIST", set_text, pack.list,
        "take the paths in LIST; - is standard input", SEQFS_TAKES_PATH),
    ROW("null", '0', PACK | SEQFS_FOR_VERIFY | SEQFS_FOR_ERASE, NULL, set_flag, pack.list_ends_with_nul,
        "each path in LIST ends with NUL, not a newline"),
    ROW("exclude", 0, PACK | SEQFS_FOR_VERIFY, "PATTERN", add_text, pack.excludes,
        "leave out what matches, as tar does; may be repeated", SEQFS_REPEATS),
    ROW("keep-order", 0, PACK, NULL, set_flag, pack.keeps_order, "write a SequenceFile in the order of LIST"),

    ROW("tsv", 0, IMPORT, NULL, set_flag, import.is_tsv, "each line is a key, a tab and a value, not JSON"),

    ROW("parts", 0, PARTS, "N", set_parts, request.parts, "write a job directory of N parts, by Hadoop's hash"),
    ROW("part-size", 0, PARTS, "SIZE", set_part_size, request.part_size,
        "write a job directory with parts of about SIZE, in order"),

    ROW("tar", 0, EXTRACT, "FILE", set_text, tar, "write a tar file in place of DIR; - is standard output",
        SEQFS_TAKES_PATH),
    ROW("force", 0, EXTRACT, NULL, set_flag, extract.force, "replace what is there already"),
    ROW("pending", 0, EXTRACT, NULL, set_flag, extract.from_journal, "ARCHIVE is a journal: extract the files in it"),

    ROW("tree", 0, TREES, NULL, set_flag, how.as_tree, "take a directory as a tree, with each archive in its place"),
    ROW("union", 0, TREES, NULL, set_flag, how.as_union, "read all the archives below a directory as one"),

    ROW("names", 0, VIEW, "path|flat|hex|index", set_names, how.view.names, "how keys become file names"),
    ROW("values", 0, VIEW, "raw", set_values, how.view.raw_values, "show the serialised bytes of each value"),
    ROW("key-schema", 0, VIEW, "NAME:TYPE,...", set_schema, how.view.key_schema, "the fields of a custom key class",
        SEQFS_TAKES_AT_FILE),
    ROW("value-schema", 0, VIEW, "NAME:TYPE,...", set_schema, how.view.value_schema,
        "the fields of a custom value class, shown as JSON", SEQFS_TAKES_AT_FILE),
    ROW("decode", 0, VIEW, NULL, set_flag, how.view.decode, "show the values of known classes as JSON"),
    ROW("field", 0, VIEW, "PATH", set_text, how.view.field, "show just this field of each decoded value"),
    ROW("schema", 0, VIEW, "CLASS=SCHEMA", add_schema, class_schemas,
        "the fields of a class, wherever it appears; may be repeated", SEQFS_REPEATS | SEQFS_TAKES_AT_FILE),
    ROW("jar", 0, VIEW, "PATH", add_jar, jars, "derive schemas from a jar or a directory of classes; may be repeated",
        SEQFS_REPEATS | SEQFS_TAKES_PATH),

    ROW("errors", 0, ARROW, "strict|replace", set_errors, replaces_text,
        "whether text that is not valid fails an Arrow stream, or gets U+FFFD"),
    ROW("column", 0, ARROW, "FIELD", add_text, columns,
        "a field that is a column in place of the value; may be repeated", SEQFS_REPEATS),
    ROW("partitions", 0, ARROW, NULL, set_flag, with_partitions,
        "a column for each NAME=VALUE directory; implies union"),
    ROW("with-path", 0, ARROW, NULL, set_flag, with_path,
        "a column with the path of each record's part; implies union"),

    ROW("format", 0, NEW, "seq|map", set_choice, request.format,
        "of a new archive (seq if its name ends in .seq, else map)"),
    ROW("key-class", 0, NEW, "CLASS", set_class, request.key_class, "of a new archive (Text)"),
    ROW("value-class", 0, NEW, "CLASS", set_class, request.value_class, "of a new archive (BytesWritable)"),
    ROW("compress", 0, NEW, "none|record|block", set_choice, request.compress, "of a new archive (record)"),
    ROW("codec", 0, NEW, "CODEC", set_codec, request.codec,
        "zlib (the default), gzip, bzip2, snappy, lz4, zstd or lzo"),
    ROW("level", 0, NEW, "N", set_int, how.level, "the level of compression"),
    ROW("metadata", 0, NEW, "NAME=VALUE", add_metadata, request.metadata,
        "an entry for a new archive's header; may be repeated", SEQFS_REPEATS),
    ROW("no-attrs", 0, NEW, NULL, set_flag, how.no_attrs, "store no modes, owners, times or symlinks"),
    ROW("crc", 0, NEW, NULL, set_flag, request.crc, "give a new archive Hadoop's .crc files"),

    ROW("no-crc", 0, ACCESS, NULL, set_flag, how.no_crc, "do not check Hadoop's .crc files"),
    ROW("cache-size", 0, ACCESS, "SIZE", set_size, cache_size, "memory for decoded data (64M)"),
    ROW("hdfs-user", 0, ACCESS, "NAME", set_text, how.credentials.user, "the user name on HDFS, or for a password"),
    ROW("password-file", 0, ACCESS, "FILE", set_text, how.credentials.password_file,
        "the password for a gateway or web server, over TLS", SEQFS_TAKES_PATH),
    ROW("anonymous", 0, ACCESS, NULL, set_flag, how.credentials.anonymous, "read a public bucket on S3, without keys"),
    ROW("s3-header", 0, ACCESS, "'NAME: VALUE'", add_text, s3_headers,
        "a header for the requests to S3 that take it; may be repeated", SEQFS_REPEATS),
    ROW("token-file", 0, ACCESS, "FILE", set_text, how.credentials.token_file, "a delegation token for HDFS",
        SEQFS_TAKES_PATH),
    ROW("cacert", 0, ACCESS, "FILE", set_text, how.credentials.ca_file, "the certificates to trust for TLS",
        SEQFS_TAKES_PATH),
};

const seqfs_option *seqfs_option_at(size_t number) {
    return number < COUNT_OF(rows) ? &rows[number].is : NULL;
}

static const option_row *row_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (!strcmp(rows[i].is.name, name))
            return &rows[i];
    return NULL;
}

seqfs_status option_apply_field(settings *self, const char *name, const char *value, seqfs_error *error) {
    const option_row *row = row_named(name);
    return !value || row->set(self, row, value, error) == SEQFS_OK ? SEQFS_OK
                                                                   : error_prefix(error, "the option %s", name);
}

typedef struct named_option {
    const option_row *row;
    char *value; /* "" for a flag */
} named_option;

struct seqfs_named {
    ARRAY(named_option) all;
};

/* Free text may be empty where that means something: a pattern, or a key. */
static seqfs_status check_presence(const option_row *row, const char *value, seqfs_error *error) {
    if (!row->is.value)
        return value ? fail(error, SEQFS_ERR_INVALID, "takes no value") : SEQFS_OK;
    if (value && (*value || row->set == add_text || row->field == FIELD(pack.prefix)))
        return SEQFS_OK;
    return fail(error, SEQFS_ERR_INVALID, "needs a value: %s", row->is.value);
}

seqfs_status seqfs_options_set(seqfs_options *options, const char *name, const char *value, seqfs_error *error) {
    const option_row *row = row_named(name);
    if (options->size < offsetof(seqfs_options, named) + sizeof(struct seqfs_named *))
        return fail(error, SEQFS_ERR_INVALID, "the options' size must be sizeof(seqfs_options)");
    if (!row)
        return fail(error, SEQFS_ERR_UNSUPPORTED, "libseqfs %s has no option \"%s\"", SEQFS_VERSION,
                    quote(bytes_of_string(name)).text);
    TRY(check_presence(row, value, error));
    AUTO_SETTINGS trial = {0};
    TRY(row->set(&trial, row, value, error));
    /* What a file held is kept in place of its name, since it may be a pipe. */
    AUTO_FREE char *kept = strdup(trial.made.count ? trial.made.items[0] : value ? value : "");
    if (!kept || !(options->named || (options->named = calloc(1, sizeof *options->named))))
        return fail_memory(error);
    return array_push(&options->named->all, ((named_option){row, STEAL(kept)}), error);
}

const char *seqfs_options_get(const seqfs_options *options, const char *name) {
    for (size_t i = options->named ? options->named->all.count : 0; i-- > 0;)
        if (!strcmp(options->named->all.items[i].row->is.name, name))
            return options->named->all.items[i].value;
    return NULL;
}

void seqfs_options_free(seqfs_options *options) {
    if (!options->named)
        return;
    FOR_ITEMS (each, &options->named->all)
        free(each->value);
    array_free(&options->named->all);
    free(STEAL(options->named));
}

seqfs_status option_apply_named(settings *self, const struct seqfs_named *named, seqfs_error *error) {
    for (size_t i = 0; named && i < named->all.count; i++) {
        const named_option *each = &named->all.items[i];
        TRY(each->row->set(self, each->row, each->value, error));
    }
    return SEQFS_OK;
}
