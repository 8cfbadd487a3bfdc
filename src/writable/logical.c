#include "writable/logical.h"

#include "writable/decimal.h"
#include "writable/json_text.h"
#include "writable/words.h"

#include <inttypes.h>

#define HOUR 3600

static const logical_form forms[] = {
    {"date", "days", VALUE_DATE, .per_second = 0},
    {"date", "millis", VALUE_DATE, .per_second = 1000},
    {"timestamp", "seconds", VALUE_TIMESTAMP, .per_second = 1},
    {"timestamp", "millis", VALUE_TIMESTAMP, .per_second = 1000},
    {"timestamp", "micros", VALUE_TIMESTAMP, .per_second = 1000000},
    {"timestamp", "nanos", VALUE_TIMESTAMP, .per_second = NANOS_PER_SECOND},
    {"timestamp", "local", VALUE_TIMESTAMP, .per_second = 1000000, .is_local = true},
    {"timestamp", "sqoop", VALUE_TIMESTAMP, .per_second = 1000, .is_sqoops = true},
    {"decimal", "long", VALUE_FIXED_POINT, .is_sqoops = false},
    {"decimal", "sqoop", VALUE_FIXED_POINT, .is_sqoops = true},
};

const logical_form *logical_form_at(size_t index) {
    return index < COUNT_OF(forms) ? &forms[index] : NULL;
}

datum *make_moment(reading *in, moment at) {
    AUTO_BUFFER text = {0};
    if (!moment_print(at, &text))
        return reading_fail(in, "its year is out of range");
    return make_string(in, at.has_time ? VALUE_TIMESTAMP : VALUE_DATE, reading_keep(in, &text));
}

datum *make_fixed_point(reading *in, const datum *unscaled, int32_t scale) {
    AUTO_BUFFER digits = {0};
    if (!reading_ok(in))
        return &in->nothing;
    if (unscaled->kind == VALUE_INTEGER)
        decimal_print_integer(unscaled->integer, &digits);
    else
        buffer_put(&digits, unscaled->text);
    return digits.failed ? reading_fail_memory(in) : make_scaled(in, VALUE_FIXED_POINT, buffer_bytes(&digits), scale);
}

/* A number of JSON: all its digits, divided by ten to the power of `scale`. */
typedef struct spelled_number {
    numeral digits;
    int64_t scale;
} spelled_number;

static bool split_number(bytes text, spelled_number *out) {
    out->scale = 0;
    text_take_numeral(&text, &out->digits);
    if (text_take_mark(&text, "Ee")) {
        int sign = text_take_minus(&text) ? 1 : -1;
        bytes power = text_take_digits(&text);
        if (power.size == 0 || power.size > 10)
            return false;
        out->scale = sign * (int64_t)digits_value(0, power);
    }
    out->scale += (int64_t)out->digits.fraction.size;
    return out->digits.whole.size && !text.size && out->scale == (int32_t)out->scale;
}

static bool scale_number(const spelled_number *self, unsigned precision, int64_t scale, wide_integer *out) {
    int64_t count = (int64_t)(self->digits.whole.size + self->digits.fraction.size);
    int64_t kept = count + scale - self->scale;
    unsigned used = 0;
    *out = 0;
    for (int64_t i = 0; i < count || (i < kept && *out); i++) {
        int digit = numeral_digit(&self->digits, i) - '0';
        if (i >= kept ? digit != 0 : (*out || digit) && ++used > precision)
            return false;
        if (i < kept)
            *out = *out * 10 + (self->digits.is_negative ? -digit : digit);
    }
    return true;
}

bool fixed_point_parse(bytes text, unsigned precision, unsigned scale, wide_integer *out) {
    spelled_number number;
    return split_number(text, &number) && scale_number(&number, precision, scale, out);
}

static datum *read_decimal(logical_type type, reading *in) {
    int32_t scale = type.stored->is_sqoops ? (int32_t)take_signed(in, 4) : type.scale;
    if (!type.stored->is_sqoops || take_byte(in))
        return make_fixed_point(in, &(datum){VALUE_INTEGER, .integer = take_signed(in, 8)}, scale);
    bytes text = take_vint_string(in);
    bytes rest = bytes_after(text, bytes_start_with(text, bytes_of_string("-")));
    bytes digits = text_take_digits(&rest);
    if (rest.size || !digits.size || (digits.size > 1 && digits.data[0] == '0'))
        return reading_fail(in, "'%s' is not a whole number", quote(text).text);
    return make_fixed_point(in, &(datum){VALUE_DECIMAL, .text = text}, scale);
}

/* JDBC's date is a midnight in the writer's zone, which is not stored, but lies between -11:00 and +13:00. */
static moment as_date(moment at) {
    if (at.nanos || at.seconds % (HOUR / 4))
        return at;
    int64_t day = moment_day((moment){.seconds = at.seconds, .offset = 13 * HOUR});
    return (moment){.seconds = at.seconds, .offset = (int32_t)(day * SECONDS_PER_DAY - at.seconds)};
}

datum *logical_read(logical_type type, reading *in) {
    const logical_form *stored = type.stored;
    if (stored->kind == VALUE_FIXED_POINT)
        return read_decimal(type, in);
    if (!stored->per_second)
        return make_moment(in, (moment){.seconds = take_signed(in, 4) * SECONDS_PER_DAY});
    moment at = moment_of(take_signed(in, 8), stored->per_second, !stored->is_local);
    if (stored->is_sqoops)
        at.nanos = (int32_t)take_signed(in, 4);
    if (at.nanos < 0 || at.nanos >= NANOS_PER_SECOND)
        return reading_fail(in, "it has %" PRId32 " nanoseconds", at.nanos);
    return make_moment(in, stored->kind == VALUE_DATE ? as_date(at) : at);
}

datum *logical_of(logical_type type, reading *in, const datum *stored) {
    const logical_form *form = type.stored;
    if (form->kind == VALUE_FIXED_POINT)
        return make_fixed_point(in, make_twos_complement(in, stored->text), type.scale);
    return make_moment(in, form->per_second ? moment_of(stored->integer, form->per_second, !form->is_local)
                                            : (moment){.seconds = stored->integer * SECONDS_PER_DAY});
}

static void write_digits(const numeral *number, buffer *out) {
    int64_t count = (int64_t)(number->whole.size + number->fraction.size);
    int64_t at = 0;
    while (numeral_digit(number, at) == '0')
        at++;
    buffer_put_vint(out, count - at + number->is_negative);
    buffer_put(out, bytes_of("-", number->is_negative));
    for (; at < count; at++)
        buffer_put_u8(out, numeral_digit(number, at));
}

static RESULT write_decimal(logical_type type, bytes *rest, buffer *out, seqfs_error *error) {
    bytes start = *rest;
    spelled_number number;
    if (!split_number(json_take_word(rest), &number))
        return json_refuse(start, "a number", error);
    wide_integer unscaled;
    bool is_sqoops = type.stored->is_sqoops;
    bool is_long = scale_number(&number, is_sqoops ? LOGICAL_PRECISION_LIMIT : type.precision,
                                is_sqoops ? number.scale : type.scale, &unscaled) &&
                   unscaled == (int64_t)unscaled;
    if (!is_long && !is_sqoops)
        return fail(error, SEQFS_ERR_INVALID, "decimal(%d,%d,long) cannot hold it exactly", type.precision, type.scale);
    if (is_sqoops) {
        buffer_put_be(out, (uint64_t)number.scale, 4);
        buffer_put_u8(out, is_long);
    }
    if (is_long)
        buffer_put_be(out, (uint64_t)unscaled, 8);
    else
        write_digits(&number.digits, out);
    return SEQFS_OK;
}

seqfs_status logical_write(logical_type type, bytes *rest, buffer *out, seqfs_error *error) {
    const logical_form *stored = type.stored;
    if (stored->kind == VALUE_FIXED_POINT)
        return write_decimal(type, rest, out, error);
    AUTO_BUFFER text = {0};
    bytes start = *rest;
    moment at;
    TRY(json_take_text(rest, &text, error));
    if (!moment_parse(buffer_bytes(&text), &at))
        return json_refuse(
            start, stored->kind == VALUE_DATE ? "a date like 2024-05-01" : "a time like 2024-05-01T12:30:00Z", error);
    int64_t count = moment_day(at);
    bool fits = !stored->per_second
                    ? !at.has_time && count == (int32_t)count
                    : moment_count(at, stored->per_second, &count) && !(stored->is_local && at.has_zone) &&
                          (stored->is_sqoops || at.nanos % (NANOS_PER_SECOND / stored->per_second) == 0);
    if (!fits)
        return fail(error, SEQFS_ERR_INVALID, "%s(%s) cannot hold %s exactly", stored->name, stored->form,
                    quote(buffer_bytes(&text)).text);
    buffer_put_be(out, (uint64_t)count, stored->per_second ? 8 : 4);
    if (stored->is_sqoops)
        buffer_put_be(out, (uint64_t)at.nanos, 4);
    return SEQFS_OK;
}
