/* From Hive's columns and row format to shapes. */
#include "writable/hive.h"
#include "writable/sql_text.h"
#include "writable/words.h"

#include <stdio.h>

#define PART_LIMIT 20000
#define DEFAULT_LEVELS 8
#define DEFAULT_SEPARATORS "\1\2\3\4\5\6\7\10\13\16\17\20\21\22\23\24\25\26\27\30\31\32\34\35"
#define DEFAULT_NULL "\\N"
#define MARK_OF_SPARK "'transient_lastDdlTime' = '" /* Hive prints no spaces there */

typedef enum property {
    FIELD_DELIMITER, /* the first three are levels */
    ITEM_DELIMITER,
    KEY_DELIMITER,
    ESCAPE,
    NULL_TEXT,
    ESCAPES_LINE_ENDS,
    LAST_TAKES_REST,
    FORMAT, /* stands in for the first */
    ENCODING,
    TIMESTAMP_FORMATS,
    DECODES_BASE64,
    SERDE,
    PROPERTY_COUNT,
    IGNORED = PROPERTY_COUNT,
} property;

static const char *const property_names[] = {
    "field.delim",
    "collection.delim",
    "mapkey.delim",
    "escape.delim",
    "serialization.null.format",
    "serialization.escape.crlf",
    "serialization.last.column.takes.rest",
    "serialization.format",
    "serialization.encoding",
    "timestamp.formats",
    "hive.serialization.decode.binary.as.base64",
    "serialization.lib",
};

typedef struct statement {
    bytes rest;
    shape_tree *tree;
    buffer *text;
    unsigned depth;
    bool is_sparks; /* as Spark prints it, which does not escape a backslash */
    buffer token;
    buffer values[PROPERTY_COUNT + 1];
    bool is_set[PROPERTY_COUNT + 1];
    seqfs_error *error;
} statement;

static void statement_free(statement *self) {
    buffer_free(&self->token);
    for (size_t i = 0; i < COUNT_OF(self->values); i++)
        buffer_free(&self->values[i]);
}

static RESULT expect(statement *self, const char *mark, const char *wanted) {
    buffer_put_string(self->text, mark);
    return sql_take(&self->rest, mark) ? SEQFS_OK : sql_refuse(self->rest, wanted, self->error);
}

static RESULT add(statement *self, shape *parent, shape_kind kind, bytes name, size_t extra, shape **out) {
    if (self->tree->shapes.count >= PART_LIMIT)
        return fail(self->error, SEQFS_ERR_INVALID, "a table has at most %d parts", PART_LIMIT);
    return shape_add(self->tree, parent, kind, name, extra, out, self->error);
}

/* Types. */

static RESULT parse_type(statement *self, shape *parent);

static RESULT parse_number(statement *self, int least, int most, int *out) {
    bytes start = self->rest;
    bytes word = sql_take_word(&self->rest);
    bool is_number = word.size && word.size <= 5 && text_span(word, DIGITS) == word.size;
    *out = is_number ? (int)digits_value(0, word) : 0;
    char wanted[48];
    (void)snprintf(wanted, sizeof wanted, "a number from %d to %d", least, most);
    return is_number && *out >= least && *out <= most ? SEQFS_OK : sql_refuse(start, wanted, self->error);
}

static RESULT parse_digits(statement *self, logical_type *out) {
    int precision = 10;
    int scale = 0;
    if (sql_take(&self->rest, "(")) {
        TRY(parse_number(self, 1, LOGICAL_PRECISION_LIMIT, &precision));
        if (sql_take(&self->rest, ","))
            TRY(parse_number(self, 0, precision, &scale));
        if (!sql_take(&self->rest, ")"))
            return sql_refuse(self->rest, "a closing bracket", self->error);
    }
    out->precision = (uint8_t)precision;
    out->scale = (uint8_t)scale;
    buffer_printf(self->text, "(%d,%d)", precision, scale);
    return SEQFS_OK;
}

static RESULT parse_length(statement *self, shape *string) {
    int length;
    TRY(expect(self, "(", "a length in brackets"));
    TRY(parse_number(self, 1, string->is_padded ? UINT8_MAX : UINT16_MAX, &length));
    string->count.fixed = length;
    buffer_printf(self->text, "%d", length);
    return expect(self, ")", "a closing bracket");
}

/* Within a type Hive prints no backticks, though a name may have dots and spaces. */
static bool take_inner_name(statement *self) {
    bytes text = sql_skip_space(self->rest);
    size_t size = 0;
    while (size < text.size && (byte_is_of_identifier(text.data[size]) || byte_is_one_of(text.data[size], ". ")))
        size++;
    if (size == text.size || text.data[size] != ':')
        return false;
    buffer_clear(&self->token);
    buffer_put(&self->token, bytes_trim(bytes_first(text, size)));
    self->rest = bytes_after(text, size);
    return true;
}

static RESULT parse_field(statement *self, shape *fields, bool is_column) {
    if ((is_column || !take_inner_name(self)) && !sql_take_name(&self->rest, &self->token))
        return sql_refuse(self->rest, is_column ? "a column, such as id int" : "a field's name", self->error);
    TRY(buffer_check(&self->token, self->error));
    bytes name = buffer_bytes(&self->token);
    if (name.size == 0 || !charset_is_valid(CHARSET_UTF8, name) || !bytes_is(name, quote(name).text))
        return fail(self->error, SEQFS_ERR_INVALID, "'%s' cannot name a column", quote(name).text);
    if (shape_find_field(fields, name))
        return fail(self->error, SEQFS_ERR_INVALID, "the schema has '%s' twice", quote(name).text);
    shape *made;
    TRY(add(self, fields, SHAPE_FIELD, name, 0, &made));
    sql_put_name(name, self->text);
    buffer_put_u8(self->text, is_column ? ' ' : ':');
    sql_take(&self->rest, ":");
    seqfs_status status = parse_type(self, made);
    sql_take(&self->rest, "not null");
    if (status == SEQFS_OK && sql_take(&self->rest, "comment") && !sql_take_string(&self->rest, &self->token))
        status = sql_refuse(self->rest, "a comment in quotes", self->error);
    return status == SEQFS_ERR_INVALID ? error_prefix(self->error, "field '%s'", quote(made->name).text) : status;
}

/* A union is a struct with one of the fields 0, 1 and so on. */
static RESULT parse_choice(statement *self, shape *choices, size_t tag) {
    char name[24];
    shape *made;
    TRY(add(self, choices, SHAPE_FIELD, bytes_of(name, (size_t)snprintf(name, sizeof name, "%zu", tag)), 0, &made));
    return parse_type(self, made);
}

static RESULT parse_contents(statement *self, shape *container) {
    if (++self->depth == HIVE_LEVEL_LIMIT)
        return fail(self->error, SEQFS_ERR_INVALID, "it is nested too deeply");
    TRY(expect(self, "<", "<"));
    for (size_t count = 0; container->kind == SHAPE_STRUCT && (!count || sql_take(&self->rest, ",")); count++) {
        buffer_put(self->text, bytes_of(",", count > 0));
        TRY(container->is_union ? parse_choice(self, container, count) : parse_field(self, container, false));
    }
    if (container->kind != SHAPE_STRUCT)
        TRY(parse_type(self, container));
    if (container->kind == SHAPE_MAP) {
        if (container->first->first)
            return fail(self->error, SEQFS_ERR_INVALID, "a map's key must be of a simple type");
        TRY(expect(self, ",", "a comma and a type"));
        TRY(parse_type(self, container));
    }
    self->depth--;
    return expect(self, ">", ">");
}

static seqfs_status parse_type(statement *self, shape *parent) {
    static const logical_form date = {"date", "hive", VALUE_DATE, .is_local = true};
    static const logical_form timestamp = {"timestamp", "hive", VALUE_TIMESTAMP, .is_local = true};
    static const logical_form decimal = {"decimal", "hive", VALUE_FIXED_POINT, .is_local = true};
    static const struct hive_type {
        const char *name;
        shape_kind kind;
        const char *scalar;
        const logical_form *logical;
    } types[] = {
        {"tinyint", .scalar = "byte"},
        {"smallint", .scalar = "short"},
        {"int", .scalar = "int"},
        {"integer", .scalar = "int"},
        {"bigint", .scalar = "long"},
        {"float", .scalar = "float"},
        {"double precision", .scalar = "double"},
        {"double", .scalar = "double"},
        {"boolean", .scalar = "boolean"},
        {"void", .scalar = "NullWritable"},
        {"string", .kind = SHAPE_STRING},
        {"varchar", .kind = SHAPE_STRING},
        {"char", .kind = SHAPE_STRING},
        {"binary", .kind = SHAPE_BYTES},
        {"timestamp with local time zone", .kind = SHAPE_STRING}, /* whose text names any zone of Java's */
        {"interval_year_month", .kind = SHAPE_STRING},
        {"interval_day_time", .kind = SHAPE_STRING},
        {"date", SHAPE_LOGICAL, .logical = &date},
        {"timestamp", SHAPE_LOGICAL, .logical = &timestamp},
        {"decimal", SHAPE_LOGICAL, .logical = &decimal},
        {"numeric", SHAPE_LOGICAL, .logical = &decimal},
        {"array", .kind = SHAPE_ARRAY},
        {"map", .kind = SHAPE_MAP},
        {"struct", .kind = SHAPE_STRUCT},
        {"uniontype", .kind = SHAPE_STRUCT},
    };
    const struct hive_type *type = types;
    while (!sql_take(&self->rest, type->name))
        if (++type == types + COUNT_OF(types))
            return sql_refuse(self->rest, "a type of Hive's, such as int, string or array<bigint>", self->error);
    shape *made;
    TRY(add(self, parent, type->kind, bytes_of(NULL, 0), 0, &made));
    buffer_put_string(self->text, type->name);
    made->scalar = type->scalar ? writable_find_field_type(bytes_of_string(type->scalar)) : NULL;
    made->logical.stored = type->logical;
    made->is_padded = !strcmp(type->name, "char");
    made->is_union = !strcmp(type->name, "uniontype");
    if (type->logical == &decimal)
        return parse_digits(self, &made->logical);
    if (strstr(type->name, "char"))
        return parse_length(self, made);
    return shape_is_container(made) ? parse_contents(self, made) : SEQFS_OK;
}

/* Clauses. */

static RESULT parse_value(statement *self, property which) {
    self->is_set[which] = true;
    bytes text = sql_skip_space(self->rest);
    bytes unescaped = bytes_of_string(which == ESCAPE ? "'\\'" : "'" DEFAULT_NULL "'");
    if ((which == ESCAPE || which == NULL_TEXT) && bytes_start_with(text, unescaped) &&
        !bytes_start_with(bytes_after(text, unescaped.size), bytes_of_string("'"))) {
        if (which == NULL_TEXT && !self->is_sparks)
            return fail(self->error, SEQFS_ERR_INVALID,
                        "Hive takes '\\N' for 'N'\nwrite that, or '\\\\N' for its usual null, which is the default");
        self->rest = bytes_after(text, unescaped.size);
        return buffer_set(&self->values[which], bytes_of(text.data + 1, unescaped.size - 2), self->error);
    }
    if (!sql_take_string(&self->rest, &self->values[which]))
        return sql_refuse(self->rest, "a string in quotes", self->error);
    return buffer_check(&self->values[which], self->error);
}

/* Its name has been taken. A table has many that are not about its rows. */
static RESULT parse_property(statement *self, bool may_be_foreign) {
    TRY(buffer_check(&self->token, self->error));
    bytes name = buffer_bytes(&self->token);
    property which = bytes_is(name, "colelction.delim") ? ITEM_DELIMITER : 0; /* as it was spelled until Hive 3 */
    while (which < PROPERTY_COUNT && !bytes_is(name, property_names[which]) && !bytes_is(name, "colelction.delim"))
        which++;
    if (which == IGNORED && !may_be_foreign)
        return fail(self->error, SEQFS_ERR_INVALID,
                    "the property '%s' is not known\nthese are: field.delim, collection.delim, mapkey.delim, "
                    "escape.delim, serialization.null.format",
                    quote(name).text);
    return sql_take(&self->rest, "=") ? parse_value(self, which) : sql_refuse(self->rest, "=", self->error);
}

typedef enum sequel {
    THEN_NOTHING,
    THEN_STRING,
    THEN_GROUP,
    THEN_PROPERTIES,
    THEN_ANYTHING, /* the statement has ended */
} sequel;

static const struct clause {
    const char *phrase;
    sequel then;
    property sets;
} clauses[] = {
    {"fields terminated by", THEN_STRING, FIELD_DELIMITER},
    {"collection items terminated by", THEN_STRING, ITEM_DELIMITER},
    {"map keys terminated by", THEN_STRING, KEY_DELIMITER},
    {"escaped by", THEN_STRING, ESCAPE},
    {"null defined as", THEN_STRING, NULL_TEXT},
    {"row format serde", THEN_STRING, SERDE},
    {"lines terminated by", THEN_STRING, IGNORED},
    {"comment", THEN_STRING, IGNORED},
    {"location", THEN_STRING, IGNORED},
    {"stored as inputformat", THEN_STRING, IGNORED},
    {"outputformat", THEN_STRING, IGNORED},
    {"with serdeproperties (", .then = THEN_PROPERTIES},
    {"tblproperties (", .then = THEN_PROPERTIES},
    {"partitioned by (", .then = THEN_GROUP},
    {"clustered by (", .then = THEN_GROUP},
    {"sorted by (", .then = THEN_GROUP},
    {"skewed by (", .then = THEN_GROUP},
    {"on (", .then = THEN_GROUP},
    {"row format delimited", .then = THEN_NOTHING},
    {"into # buckets", .then = THEN_NOTHING},
    {"stored as directories", .then = THEN_NOTHING},
    {"stored as sequencefile", .then = THEN_NOTHING},
    {"stored as textfile", .then = THEN_NOTHING},
    {",", .then = THEN_NOTHING},
    {")", .then = THEN_NOTHING},
    {";", .then = THEN_ANYTHING},
    {"alter table", .then = THEN_ANYTHING},
    {"# rows selected", .then = THEN_ANYTHING},
    {"# row selected", .then = THEN_ANYTHING},
    {"time taken", .then = THEN_ANYTHING},
};

/* They may stand inside the brackets of the columns, or after them. */
static RESULT parse_clauses(statement *self) {
    bool is_closed = false;
    bool in_properties = false;
    while ((self->rest = sql_skip_space(self->rest)).size) {
        if (sql_take_string(&self->rest, &self->token)) {
            TRY(parse_property(self, in_properties));
            continue;
        }
        is_closed |= self->rest.data[0] == ')';
        const struct clause *found = clauses;
        while (!sql_take(&self->rest, found->phrase))
            if (++found == clauses + COUNT_OF(clauses))
                return sql_refuse(self->rest, "a comma and a column, or a clause such as FIELDS TERMINATED BY ','",
                                  self->error);
        in_properties = found->then == THEN_PROPERTIES || (in_properties && *found->phrase == ',');
        if (found->then == THEN_STRING)
            TRY(parse_value(self, found->sets));
        if (found->then == THEN_GROUP && !sql_take_group(&self->rest))
            return sql_refuse(self->rest, "a closing bracket", self->error);
        if (found->then == THEN_ANYTHING)
            return SEQFS_OK;
    }
    return is_closed ? SEQFS_OK : sql_refuse(self->rest, "a closing bracket", self->error);
}

static RESULT refuse_unsupported(statement *self) {
    static const char *const allowed[][2] = {
        [ENCODING] = {"UTF-8", "UTF8"},
        [TIMESTAMP_FORMATS] = {"", ""},
        [DECODES_BASE64] = {"true", "true"},
        [SERDE] = {"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
                   "org.apache.hadoop.hive.serde2.MetadataTypedColumnsetSerDe"},
    };
    for (property which = ENCODING; which < PROPERTY_COUNT; which++) {
        bytes value = buffer_bytes(&self->values[which]);
        if (self->is_set[which] && !text_is_word(value, allowed[which][0]) && !text_is_word(value, allowed[which][1]))
            return fail(self->error, SEQFS_ERR_INVALID, "rows with the %s '%s' are not supported",
                        which == SERDE ? "SerDe" : property_names[which], quote(value).text);
    }
    return SEQFS_OK;
}

/* A property gives a byte by its number, or else as its first character. */
static uint8_t byte_of(const statement *self, property which, uint8_t otherwise) {
    bytes value = buffer_bytes(&self->values[which]);
    char digits[8] = "";
    char *end;
    bytes_copy(digits, bytes_first(value, sizeof digits - 1));
    long number = strtol(digits, &end, 10);
    if (value.size && end == digits + value.size && value.data[0] > ' ' && number == (int8_t)number)
        return (uint8_t)number;
    uint32_t code;
    return !value.size ? otherwise : charset_next(CHARSET_UTF8, value, &code) ? (uint8_t)code : value.data[0];
}

/* Gives each shape below `container` the separator that ends it. */
static RESULT assign_separators(statement *self, row_format *format, shape *container, size_t level) {
    size_t inner = level + 1 + (container->kind == SHAPE_MAP);
    if (inner > HIVE_LEVEL_LIMIT)
        return fail(self->error, SEQFS_ERR_INVALID, "Hive's rows have at most %d levels", HIVE_LEVEL_LIMIT);
    format->level_count = MAX(format->level_count, inner);
    for (shape *child = container->first; child; child = child->next) {
        shape *item = child->kind == SHAPE_FIELD ? child->first : child;
        item->separator = format->separators[level + (container->kind == SHAPE_MAP && child->next)];
        item->takes_rest = container->is_union || (child != item && !child->next && format->last_takes_rest);
        if (shape_is_container(item))
            TRY(assign_separators(self, format, item, inner));
    }
    return SEQFS_OK;
}

static void spell_property(statement *self, property which, bytes value) {
    buffer_printf(self->text, ",'%s'=", property_names[which]);
    sql_put_string(value, self->text);
}

static void spell_byte(statement *self, property which, uint8_t byte) {
    buffer_printf(self->text, ",'%s'='%d'", property_names[which], (int8_t)byte);
}

static bool spell_flag(statement *self, property which) {
    bool is_on = text_is_word(buffer_bytes(&self->values[which]), "true");
    if (is_on)
        spell_property(self, which, bytes_of_string("true"));
    return is_on;
}

/* Puts the columns below a root that holds the format. */
static RESULT make_row(statement *self, shape *columns) {
    bytes null_text = self->is_set[NULL_TEXT] ? buffer_bytes(&self->values[NULL_TEXT]) : bytes_of_string(DEFAULT_NULL);
    shape *row;
    TRY(add(self, NULL, SHAPE_ROW, null_text, sizeof(row_format), &row));
    row_format *format = (row_format *)(row + 1);
    *format = (row_format){
        .level_count = DEFAULT_LEVELS, self->is_set[ESCAPE], byte_of(self, ESCAPE, '\\'), .null_text = row->name};
    *row = (shape){SHAPE_ROW, .first = columns, .last = columns, .format = format};
    columns->parent = row;
    memcpy(format->separators, DEFAULT_SEPARATORS, HIVE_LEVEL_LIMIT);
    for (property which = FIELD_DELIMITER; which <= KEY_DELIMITER; which++) {
        uint8_t usual = format->separators[which];
        uint8_t chosen = byte_of(self, which == FIELD_DELIMITER && !self->is_set[which] ? FORMAT : which, usual);
        if ((format->separators[which] = chosen) != usual)
            spell_byte(self, which, chosen);
    }
    if (format->has_escape)
        spell_byte(self, ESCAPE, format->escape);
    if (!bytes_is(null_text, DEFAULT_NULL))
        spell_property(self, NULL_TEXT, null_text);
    format->escapes_line_ends = spell_flag(self, ESCAPES_LINE_ENDS);
    format->last_takes_rest = spell_flag(self, LAST_TAKES_REST);
    buffer_put_u8(self->text, ')');
    return assign_separators(self, format, columns, 0);
}

/* Takes all up to the table's name. */
static bool take_create(bytes *rest) {
    bytes after = sql_after_heading(*rest);
    sql_take(&after, "ok"); /* as Hive's own client starts */
    bool creates = sql_take(&after, "create");
    sql_take(&after, "temporary");
    sql_take(&after, "external");
    if (!creates || !sql_take(&after, "table"))
        return false;
    sql_take(&after, "if not exists");
    *rest = after;
    return true;
}

bool hive_starts(bytes text) {
    return sql_take(&text, "hive (") || take_create(&text);
}

/* Whether a comma and another column come next, and not a property or a clause. */
static bool takes_comma(statement *self) {
    bytes after = self->rest;
    if (!sql_take(&after, ","))
        return false;
    bytes next = sql_skip_space(after);
    if (next.size && byte_is_one_of(next.data[0], "'\")"))
        return false;
    for (const struct clause *each = clauses; each < clauses + COUNT_OF(clauses); each++)
        if (strchr(each->phrase, ' ') && sql_take(&next, each->phrase))
            return false;
    self->rest = after;
    buffer_put_u8(self->text, ',');
    return true;
}

seqfs_status hive_parse(bytes text, shape_tree *tree, buffer *canonical, seqfs_error *error) {
    __attribute__((cleanup(statement_free))) statement self = {text, tree, canonical, .error = error};
    self.is_sparks = bytes_find(text, bytes_of_string(MARK_OF_SPARK)) < text.size;
    sql_take(&self.rest, "hive (");
    if (take_create(&self.rest))
        while (sql_take_name(&self.rest, &self.token) && sql_take(&self.rest, "."))
            continue;
    sql_take(&self.rest, "(");
    buffer_put_string(canonical, "hive(");
    shape *columns;
    TRY(add(&self, NULL, SHAPE_STRUCT, bytes_of(NULL, 0), 0, &columns));
    do
        TRY(parse_field(&self, columns, true));
    while (takes_comma(&self));
    TRY(parse_clauses(&self));
    TRY(refuse_unsupported(&self));
    return make_row(&self, columns);
}
