/* Each type is read as Hive 2.3 reads it, which is mostly by Java's own parsers. */
#include "base/checksum.h"
#include "writable/decimal.h"
#include "writable/hive.h"
#include "writable/words.h"

#define EXACT_DIGITS(width)                                                                                            \
    ((width) == 4 ? 7U : 15U) /* so many fit in a float or a double, as does that power of ten */

size_t hive_item_size(const row_format *format, bytes text, uint8_t separator) {
    size_t size = 0;
    if (!format->has_escape) {
        const uint8_t *found = text.size ? memchr(text.data, separator, text.size) : NULL;
        return found ? (size_t)(found - text.data) : text.size;
    }
    while (size < text.size && text.data[size] != separator)
        size += text.data[size] == format->escape ? 2 : 1;
    return MIN(size, text.size);
}

static bytes trim_as_java(bytes text) {
    while (text.size && text.data[0] <= ' ')
        text = bytes_after(text, 1);
    while (text.size && text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

/* Numbers. The readers of simple types give NULL for what does not parse. */

/* A fraction is cut off. */
static datum *read_integer(bytes text, size_t width, reading *in) {
    numeral number;
    if (!text_take_numeral(&text, &number) || text.size)
        return NULL;
    uint64_t size = digits_value(0, number.whole);
    if (size >= ((uint64_t)1 << (8 * width - 1)) + number.is_negative)
        return NULL;
    return make_integer(in, (int64_t)(number.is_negative ? -size : size));
}

static datum *read_odd_real(bytes text, size_t width, reading *in) {
    uint64_t bits;
    bool is_skipped = text.size == 4 && text.data[0] == 'N'; /* since it could be NULL */
    bytes digits = text = trim_as_java(text);
    text_take_minus(&digits);
    if (bytes_is(digits, "NaN") || bytes_is(digits, "Infinity"))
        return !is_skipped && decimal_parse_word(digits.size == 3 ? digits : text, width, &bits)
                   ? make_real(in, bits, width)
                   : NULL;
    bool is_hex = digits.size > 1 && letter_lower(digits.data[1]) == 'x';
    if (!digits.size || !byte_is_one_of(digits.data[0], "0123456789.") ||
        (is_hex && !memchr(digits.data, 'p', digits.size) && !memchr(digits.data, 'P', digits.size)))
        return NULL;
    text.size -= byte_is_one_of(text.data[text.size - 1], "fFdD");
    seqfs_status status = decimal_round(text, width, &bits, &(bool){false}, &(seqfs_error){0});
    return status == SEQFS_OK ? make_real(in, bits, width) : status == NOT_FOUND ? NULL : reading_fail_memory(in);
}

static datum *read_text_of_real(bytes text, size_t width, reading *in) {
    bytes rest = text;
    numeral number;
    if (!text_take_numeral(&rest, &number) || rest.size ||
        number.whole.size + number.fraction.size > EXACT_DIGITS(width))
        return read_odd_real(text, width, in);
    double digits = (double)digits_value(digits_value(0, number.whole), number.fraction);
    double divisor = (double)digits_value(1, bytes_of("000000000000000", number.fraction.size));
    divisor = number.is_negative ? -divisor : divisor;
    return make_real(in,
                     width == 4 ? (binary32){.value = (float)digits / (float)divisor}.bits
                                : (binary64){.value = digits / divisor}.bits,
                     width);
}

/* It is rounded half up to the scale, and must then have the precision. */
static datum *read_decimal(bytes text, logical_type type, reading *in) {
    numeral number;
    if (!text_take_numeral(&text, &number))
        return NULL;
    int64_t point = (int64_t)number.whole.size;
    if (text_take_mark(&text, "eE")) {
        int64_t sign = text_take_minus(&text) ? -1 : 1;
        bytes power = text_take_digits(&text);
        if (!number.whole.size || !power.size || digits_value(0, power) > 99)
            return NULL;
        point += sign * (int64_t)digits_value(0, power);
    }
    int whole_limit = type.precision - type.scale;
    for (int64_t i = 0; i < point - whole_limit; i++)
        if (numeral_digit(&number, i) != '0')
            return NULL;
    uint8_t *room = text.size ? NULL : reading_allocate(in, type.precision + sizeof "-0.");
    if (!room)
        return NULL;
    uint8_t *end = room + type.precision + sizeof "-0.";
    uint8_t *at = end;
    bool carries = numeral_digit(&number, point + type.scale) >= '5';
    bool is_zero = true;
    for (int place = 0; place < type.precision; place++) {
        uint8_t digit = (uint8_t)(numeral_digit(&number, point + type.scale - 1 - place) + carries);
        carries = digit > '9';
        *--at = carries ? '0' : digit;
        is_zero &= *at == '0';
        if (place + 1 == type.scale)
            *--at = '.';
    }
    for (*--at = '0'; *at == '0' && at + 1 < end && at[1] != '.';)
        at++;
    if (number.is_negative && !is_zero)
        *--at = '-';
    return carries ? NULL : make_string(in, VALUE_FIXED_POINT, bytes_of(at, (size_t)(end - at)));
}

/* Dates and times. As in JDBC, a day or an hour too many goes into the next month or day. */

/* Takes a number of `fewest` to `most` bytes, and then `mark` unless that is NULL. */
static inline bool take_part(bytes *rest, size_t fewest, size_t most, const char *mark, int64_t *out) {
    size_t size = rest->size;
    int64_t sign = text_take_minus(rest) ? -1 : 1;
    bytes digits = text_take_digits(rest);
    size -= rest->size;
    *out = sign * (int64_t)MIN(digits_value(0, digits), (uint64_t)INT32_MAX + 1);
    return digits.size && size >= fewest && size <= most && *out == (int32_t)*out &&
           (!mark || text_take_mark(rest, mark));
}

static datum *read_moment(bytes text, bool has_time, reading *in) {
    int64_t year, month, day, hour = 0, minute = 0, second = 0; // NOLINT(readability-isolate-declaration)
    text = has_time ? trim_as_java(text) : text;
    if (!take_part(&text, 4, 4, "-", &year) || !take_part(&text, 1, 2, "-", &month) ||
        !take_part(&text, 1, 2, has_time ? " " : NULL, &day) || year < 0 || month < 1 || month > 12 || day < 1 ||
        day > 31)
        return NULL;
    if (has_time && !(take_part(&text, 1, SIZE_MAX, ":", &hour) && take_part(&text, 1, SIZE_MAX, ":", &minute) &&
                      take_part(&text, 1, SIZE_MAX, NULL, &second)))
        return NULL;
    moment at = {(day_of_date(year, (int)month, (int)day) * 24 + hour) * 3600 + minute * 60 + second,
                 .has_time = has_time};
    if (has_time && text_take_mark(&text, ".")) {
        bytes digits = text_take_digits(&text);
        if (digits.size == 0 || digits.size > 9)
            return NULL;
        at.nanos = (int32_t)digits_value(digits_value(0, digits), bytes_of("00000000", 9 - digits.size));
    }
    return text.size ? NULL : make_moment(in, at);
}

/* Strings. */

static bytes unescape(const row_format *format, bytes text, reading *in) {
    uint8_t *room = text.size && memchr(text.data, format->escape, text.size) ? reading_allocate(in, text.size) : NULL;
    size_t size = 0;
    for (size_t i = 0; room && i < text.size; i++) {
        bool is_escaped = text.data[i] == format->escape && i + 1 < text.size;
        uint8_t byte = text.data[i += is_escaped];
        room[size++] = is_escaped && byte == 'r' ? '\r' : is_escaped && byte == 'n' ? '\n' : byte;
    }
    return room ? bytes_of(room, size) : text;
}

/* One with a length has been a String of Java's. */
static datum *read_string(const row_format *format, const shape *what, bytes text, reading *in) {
    text = format->has_escape ? unescape(format, text, in) : text;
    if (!what->count.fixed)
        return make_text(in, CHARSET_UTF8, text);
    if (!charset_is_valid(CHARSET_UTF8, text)) {
        AUTO_BUFFER mended = {0};
        charset_put_as_java_prints(CHARSET_UTF8, text, &mended);
        text = reading_keep(in, &mended);
    }
    size_t size = 0;
    size_t lacking = (size_t)what->count.fixed;
    for (; size < text.size && (lacking || (text.data[size] & 0xc0) == 0x80); size++)
        lacking -= (text.data[size] & 0xc0) != 0x80;
    uint8_t *room = what->is_padded && lacking && reading_spend(in, lacking / sizeof(datum))
                        ? reading_allocate(in, size + lacking)
                        : NULL;
    if (room) {
        bytes_copy(room, text);
        memset(room + size, ' ', lacking);
    }
    return make_string(in, VALUE_TEXT, room ? bytes_of(room, size + lacking) : bytes_first(text, size));
}

/* Base64 of either alphabet, with any spaces. What is not that, or gives no byte, stands for itself. */
static datum *read_binary(bytes text, reading *in) {
    uint8_t *room = reading_allocate(in, text.size);
    size_t size = 0;
    unsigned bits = 0;
    unsigned bit_count = 0;
    bool has_ended = false;
    for (size_t i = 0; room && i < text.size; i++) {
        uint8_t byte = text.data[i];
        int digit = byte >= 'A' && byte <= 'Z'   ? byte - 'A'
                    : byte >= 'a' && byte <= 'z' ? byte - 'a' + 26
                    : byte >= '0' && byte <= '9' ? byte - '0' + 52
                    : byte == '+' || byte == '-' ? 62
                    : byte == '/' || byte == '_' ? 63
                                                 : -1;
        if (digit < 0 && !byte_is_one_of(byte, "= \t\n\v\f\r\34\35\36\37"))
            return make_bytes(in, text);
        has_ended |= byte == '=';
        if (digit < 0 || has_ended)
            continue;
        bits = (bits << 6 | (unsigned)digit) & 0xffff;
        if ((bit_count += 6) >= 8)
            room[size++] = (uint8_t)(bits >> (bit_count -= 8));
    }
    return make_bytes(in, size ? bytes_of(room, size) : text);
}

/* Containers. */

typedef struct items {
    const row_format *format;
    bytes rest;
    bool has_more;
} items;

static inline bytes take_item(items *self, const shape *what) {
    size_t size = what->takes_rest ? self->rest.size : hive_item_size(self->format, self->rest, what->separator);
    bytes item = bytes_first(self->rest, size);
    self->has_more = size < self->rest.size;
    self->rest = bytes_after(self->rest, size + 1);
    return item;
}

/* One that is not there is null. */
static inline datum *read_item(items *self, const shape *what, reading *in) {
    if (!self->has_more)
        return make(in, VALUE_NULL);
    bytes item = take_item(self, what);
    return bytes_equal(item, self->format->null_text) ? make(in, VALUE_NULL) : hive_read(self->format, what, item, in);
}

static datum *read_struct(items all, const shape *what, reading *in) {
    datum *object = make(in, VALUE_OBJECT);
    for (const shape *field = what->first; field && reading_ok(in); field = field->next)
        if (field->is_unwanted)
            take_item(&all, field->first);
        else
            add_named(in, object, field->name, read_item(&all, field->first, in));
    return object;
}

static datum *read_union(items all, const shape *what, reading *in) {
    const shape *chosen = what->first;
    const datum *tag = read_integer(take_item(&all, &(shape){.separator = chosen->first->separator}), 1, in);
    for (int64_t i = 0; chosen && tag && i != tag->integer; i++)
        chosen = chosen->next;
    if (!tag || !chosen || !all.has_more)
        return NULL;
    datum *object = make(in, VALUE_OBJECT);
    add_named(in, object, chosen->name, read_item(&all, chosen->first, in));
    return object;
}

static datum *read_array(items all, const shape *what, reading *in) {
    datum *array = make(in, VALUE_ARRAY);
    while (all.has_more && reading_ok(in))
        add_item(in, array, read_item(&all, what->first, in));
    return array;
}

static bytes identity_of(const datum *key) {
    return key->kind >= VALUE_DECIMAL && key->kind != VALUE_FLOAT && key->kind != VALUE_DOUBLE
               ? key->text
               : bytes_of(&key->bits, sizeof key->bits);
}

/* Adds the key to a hash table that has room, unless it is there. */
static bool is_new_key(const datum **table, size_t size, const datum *key, reading *in) {
    size_t at = checksum(identity_of(key), 0) % size;
    for (; table[at] && reading_spend(in, 1); at = (at + 1) % size)
        if (bytes_equal(identity_of(table[at]), identity_of(key)))
            return false;
    table[at] = key;
    return true;
}

/* An entry is left out if its key is null, or has come before. */
static datum *read_map(items all, const shape *what, reading *in) {
    const shape *of_values = what->first->next;
    size_t size = 1;
    for (items counted = all; counted.has_more; size += 2)
        take_item(&counted, of_values);
    const datum **keys =
        reading_spend(in, size / 4) ? (const datum **)reading_allocate(in, size * sizeof(datum *)) : NULL;
    datum *map = make(in, VALUE_ENTRIES);
    while (keys && all.has_more && reading_ok(in)) {
        items entry = {all.format, take_item(&all, of_values), true};
        datum *key = read_item(&entry, what->first, in);
        if (key->kind != VALUE_NULL && is_new_key(keys, size, key, in))
            add_entry(in, map, key, read_item(&entry, of_values, in));
    }
    return map;
}

static datum *read_simple(const writable *type, bytes text, reading *in) {
    if (type->kind == KIND_INTEGER)
        return read_integer(text, type->width, in);
    if (type->kind == KIND_FLOAT)
        return read_text_of_real(text, type->width, in);
    bool is_true = text_is_word(text, "true");
    return type->kind == KIND_BOOLEAN && (is_true || text_is_word(text, "false")) ? make_boolean(in, is_true) : NULL;
}

static datum *read_or_not(const row_format *format, const shape *what, bytes text, reading *in) {
    switch (what->kind) {
    case SHAPE_SCALAR:
        return read_simple(what->scalar, text, in);
    case SHAPE_STRING:
        return read_string(format, what, text, in);
    case SHAPE_BYTES:
        return read_binary(text, in);
    case SHAPE_LOGICAL:
        return what->logical.precision ? read_decimal(text, what->logical, in)
                                       : read_moment(text, what->logical.stored->kind == VALUE_TIMESTAMP, in);
    case SHAPE_STRUCT:
        return (what->is_union ? read_union : read_struct)((items){format, text, true}, what, in);
    default:
        return (what->kind == SHAPE_MAP ? read_map : read_array)((items){format, text, text.size > 0}, what, in);
    }
}

datum *hive_read(const row_format *format, const shape *what, bytes text, reading *in) {
    datum *value = read_or_not(format, what, text, in);
    return value ? value : make(in, VALUE_NULL);
}
