/* Python's pickles, as Lib/pickletools.py describes them. Where Python would call something, this notes the call. */
#include "decode/families.h"
#include "decode/python_library.h"

#define HIGHEST_PROTOCOL 5
#define LONG_LIMIT 2048
#define MEMO_GAP_LIMIT 256

/* clang-format off */
enum {
    OP_MARK = '(', OP_STOP = '.', OP_POP = '0', OP_POP_MARK = '1', OP_DUP = '2', OP_INT = 'I', OP_BININT = 'J',
    OP_BININT1 = 'K', OP_LONG = 'L', OP_BININT2 = 'M', OP_NONE = 'N', OP_BINPERSID = 'Q', OP_REDUCE = 'R',
    OP_BINSTRING = 'T', OP_SHORT_BINSTRING = 'U', OP_BINUNICODE = 'X', OP_APPEND = 'a', OP_BUILD = 'b', OP_GLOBAL = 'c',
    OP_DICT = 'd', OP_EMPTY_DICT = '}', OP_APPENDS = 'e', OP_BINGET = 'h', OP_LONG_BINGET = 'j', OP_LIST = 'l',
    OP_EMPTY_LIST = ']', OP_OBJ = 'o', OP_BINPUT = 'q', OP_LONG_BINPUT = 'r', OP_SETITEM = 's', OP_TUPLE = 't',
    OP_EMPTY_TUPLE = ')', OP_SETITEMS = 'u', OP_BINFLOAT = 'G', OP_BINBYTES = 'B', OP_SHORT_BINBYTES = 'C',
    OP_PROTO = 0x80, OP_NEWOBJ, OP_EXT1, OP_EXT2, OP_EXT4, OP_TUPLE1, OP_TUPLE2, OP_TUPLE3, OP_NEWTRUE, OP_NEWFALSE,
    OP_LONG1, OP_LONG4, OP_SHORT_BINUNICODE, OP_BINUNICODE8, OP_BINBYTES8, OP_EMPTY_SET, OP_ADDITEMS, OP_FROZENSET,
    OP_NEWOBJ_EX, OP_STACK_GLOBAL, OP_MEMOIZE, OP_FRAME, OP_BYTEARRAY8, OP_NEXT_BUFFER, OP_READONLY_BUFFER,
};
/* clang-format on */

typedef struct far_memo {
    uint64_t index;
    datum *item;
} far_memo;

typedef struct unpickler {
    reading *in;
    ARRAY(datum *) stack; /* of data that have no place yet; NULL is a mark */
    ARRAY(datum *) memo;
    ARRAY(far_memo) far; /* what was put well beyond the end of that; the last for an index counts */
    size_t memo_count;   /* of the indices in use */
} unpickler;

static void push(unpickler *self, datum *item) {
    if (array_reserve(&self->stack, 1))
        self->stack.items[self->stack.count++] = item;
    else
        reading_fail_memory(self->in);
}

static datum *top(unpickler *self) {
    datum *item = self->stack.count ? self->stack.items[self->stack.count - 1] : NULL;
    return item ? item : reading_fail(self->in, "the pickle's stack is empty");
}

static datum *pop(unpickler *self) {
    datum *item = top(self);
    if (reading_ok(self->in))
        self->stack.count--;
    return item;
}

#define TO_MARK SIZE_MAX

/* Moves the top `count` items, or all down to the mark, into a new array. */
static datum *pop_many(unpickler *self, size_t count) {
    size_t start = self->stack.count;
    while (start && self->stack.count - start < count && self->stack.items[start - 1])
        start--;
    if (count == TO_MARK ? start == 0 : self->stack.count - start < count)
        return reading_fail(self->in, "the pickle's stack is empty");
    datum *array = make(self->in, VALUE_ARRAY);
    for (size_t i = start; i < self->stack.count; i++)
        add_item(self->in, array, self->stack.items[i]);
    self->stack.count = start - (count == TO_MARK);
    return array;
}

static datum *memo_find(unpickler *self, uint64_t index) {
    if (index < self->memo.count && self->memo.items[index])
        return self->memo.items[index];
    for (size_t i = reading_spend(self->in, self->far.count / 16) ? self->far.count : 0; i-- > 0;)
        if (self->far.items[i].index == index)
            return self->far.items[i].item;
    return NULL;
}

static void memo_put(unpickler *self, uint64_t index) {
    datum *item = top(self);
    self->memo_count += !memo_find(self, index);
    uint64_t more = index >= self->memo.count ? index + 1 - self->memo.count : 0;
    if (more > MEMO_GAP_LIMIT && array_reserve(&self->far, 1)) {
        self->far.items[self->far.count++] = (far_memo){index, item};
    } else if (more > MEMO_GAP_LIMIT || !array_reserve(&self->memo, (size_t)more)) {
        reading_fail_memory(self->in);
    } else if (reading_spend(self->in, more / 4)) {
        while (more--)
            self->memo.items[self->memo.count++] = NULL;
        self->memo.items[index] = item;
    }
}

static datum *memo_get(unpickler *self, uint64_t index) {
    datum *item = memo_find(self, index);
    return item ? make_reference(self->in, item) : reading_fail(self->in, "a reference leads to nothing earlier");
}

static bytes take_sized(reading *in, size_t width) {
    return take_bytes(in, take_little_endian(in, width));
}

static bytes take_line(reading *in) {
    bytes line = take_bytes(in, bytes_find(reading_peek(in), bytes_of_string("\n")) + 1);
    return bytes_first(line, line.size - (line.size > 0));
}

/* Little-endian two's complement. */
static datum *make_long(reading *in, bytes stored) {
    if (stored.size > LONG_LIMIT)
        return reading_fail(in, "a number has over %d bytes", LONG_LIMIT);
    uint8_t reversed[LONG_LIMIT];
    for (size_t i = 0; i < stored.size; i++)
        reversed[stored.size - 1 - i] = stored.data[i];
    return make_twos_complement(in, bytes_of(reversed, stored.size));
}

/* Python 2 spells out an int beyond 32 bits in every protocol. */
static datum *make_spelled(reading *in, bytes line) {
    if (bytes_is(line, "00") || bytes_is(line, "01"))
        return make_boolean(in, line.data[1] == '1');
    char text[24] = "";
    if (line.size < sizeof text)
        bytes_copy(text, line);
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (errno || end == text || (*end && strcmp(end, "L") != 0))
        return reading_fail(in, "'%s' is not a number of 64 bits", quote(line).text);
    return make_integer(in, number);
}

static datum *make_single(reading *in, const char *name, datum *value) {
    datum *object = make(in, VALUE_OBJECT);
    add_member(in, object, name, value);
    return object;
}

static datum *make_global(reading *in, bytes module, bytes name) {
    AUTO_BUFFER full = {0};
    if (reading_spend(in, (module.size + name.size) / 16)) {
        buffer_put(&full, module);
        buffer_put_u8(&full, '.');
        buffer_put(&full, name);
    }
    return make_single(in, "global", make_text(in, CHARSET_UTF8, reading_keep(in, &full)));
}

static datum *make_call(reading *in, datum *callable, datum *arguments, datum *keywords) {
    datum *name = datum_member(datum_resolve(callable), bytes_of_string("global"));
    datum *known = name && name->kind == VALUE_TEXT && !keywords && reading_ok(in)
                       ? python_library_call(in, name->text, datum_resolve(arguments))
                       : NULL;
    if (known)
        return known;
    datum *object = make_single(in, "class", name ? make_reference(in, name) : callable);
    add_member(in, object, "args", arguments);
    if (keywords)
        add_member(in, object, "kwargs", keywords);
    return object;
}

/* The opcodes that only make a value. NULL for any other. */
static datum *read_constant(reading *in, uint8_t code) {
    switch (code) {
    case OP_NONE:
        return make(in, VALUE_NULL);
    case OP_NEWTRUE:
    case OP_NEWFALSE:
        return make_boolean(in, code == OP_NEWTRUE);
    case OP_BININT:
        return make_integer(in, (int32_t)take_little_endian(in, 4));
    case OP_BININT1:
    case OP_BININT2:
        return make_integer(in, (int64_t)take_little_endian(in, code == OP_BININT1 ? 1 : 2));
    case OP_INT:
    case OP_LONG:
        return make_spelled(in, take_line(in));
    case OP_LONG1:
    case OP_LONG4:
        return make_long(in, take_sized(in, code == OP_LONG1 ? 1 : 4));
    case OP_BINFLOAT:
        return read_real(in, 8);
    case OP_SHORT_BINSTRING:
    case OP_SHORT_BINBYTES:
        return make_bytes(in, take_sized(in, 1));
    case OP_BINSTRING:
    case OP_BINBYTES:
        return make_bytes(in, take_sized(in, 4));
    case OP_BINBYTES8:
    case OP_BYTEARRAY8:
        return make_bytes(in, take_sized(in, 8));
    case OP_SHORT_BINUNICODE:
    case OP_BINUNICODE:
    case OP_BINUNICODE8:
        return make_text(in, CHARSET_UTF8, take_sized(in, code == OP_BINUNICODE ? 4 : code == OP_BINUNICODE8 ? 8 : 1));
    case OP_EMPTY_LIST:
    case OP_EMPTY_TUPLE:
    case OP_EMPTY_SET:
        return make(in, VALUE_ARRAY);
    case OP_EMPTY_DICT:
        return make(in, VALUE_ENTRIES);
    case OP_EXT1:
    case OP_EXT2:
    case OP_EXT4:
        return make_single(in, "extension",
                           make_integer(in, (int64_t)take_little_endian(in, (size_t)1 << (code - OP_EXT1))));
    case OP_GLOBAL: {
        bytes module = take_line(in);
        return make_global(in, module, take_line(in));
    }
    default:
        return NULL;
    }
}

/* Moves the items of a new array into `target`. An instance keeps them in a member. */
static void extend(reading *in, datum *target, value_kind kind, datum *items) {
    target = datum_resolve(target);
    if (target->kind == VALUE_OBJECT) {
        const char *name = kind == VALUE_ARRAY ? "items" : "entries";
        if (!datum_member(target, bytes_of_string(name)))
            add_member(in, target, name, make(in, kind));
        target = datum_member(target, bytes_of_string(name));
    }
    size_t count = 0;
    for (const datum *item = items->first; item; item = item->next)
        count++;
    if (!target || target->kind != kind || (kind == VALUE_ENTRIES && count % 2))
        reading_fail(in, "the pickle adds items to something that cannot take them");
    else
        add_members_of(in, target, items);
}

static void build(reading *in, datum *target, datum *state) {
    target = datum_resolve(target);
    const datum *known = reading_ok(in) ? python_library_build(in, target, datum_resolve(state)) : NULL;
    if (known) {
        if (reading_ok(in))
            datum_become(target, known);
        return;
    }
    if (target->kind != VALUE_OBJECT) {
        datum *value = make_moved(in, target, VALUE_OBJECT);
        add_member(in, target, "value", value);
    }
    if (datum_member(target, bytes_of_string("state")))
        reading_fail(in, "the pickle gives an object its state twice");
    add_member(in, target, "state", state);
}

/* The opcodes that make a value out of others. NULL for any other. */
static datum *combine(unpickler *self, uint8_t code) {
    reading *in = self->in;
    switch (code) {
    case OP_BINGET:
    case OP_LONG_BINGET:
        return memo_get(self, take_little_endian(in, code == OP_BINGET ? 1 : 4));
    case OP_DUP:
        return make_reference(in, top(self));
    case OP_TUPLE:
    case OP_LIST:
    case OP_FROZENSET:
        return pop_many(self, TO_MARK);
    case OP_TUPLE1:
    case OP_TUPLE2:
    case OP_TUPLE3:
        return pop_many(self, (size_t)code - OP_TUPLE1 + 1);
    case OP_DICT: {
        datum *map = make(in, VALUE_ENTRIES);
        extend(in, map, VALUE_ENTRIES, pop_many(self, TO_MARK));
        return map;
    }
    case OP_BINPERSID:
        return make_single(in, "persistent_id", pop(self));
    case OP_STACK_GLOBAL: {
        const datum *name = datum_resolve(pop(self));
        const datum *module = datum_resolve(pop(self));
        if (!datum_is_string(name) || !datum_is_string(module))
            return reading_fail(in, "a global has no name");
        return make_global(in, module->text, name->text);
    }
    case OP_REDUCE:
    case OP_NEWOBJ:
    case OP_NEWOBJ_EX: {
        datum *keywords = code == OP_NEWOBJ_EX ? pop(self) : NULL;
        datum *arguments = pop(self);
        return make_call(in, pop(self), arguments, keywords);
    }
    case OP_OBJ: {
        datum *arguments = pop_many(self, TO_MARK);
        datum *class = arguments->first;
        if (!class)
            return reading_fail(in, "an object has no class");
        arguments->first = class->next;
        arguments->last = class->next ? arguments->last : NULL;
        return make_call(in, class, arguments, NULL);
    }
    default:
        return NULL;
    }
}

static void step(unpickler *self, uint8_t code) {
    reading *in = self->in;
    datum *made = read_constant(in, code);
    if (made || (made = combine(self, code))) {
        push(self, made);
        return;
    }
    switch (code) {
    case OP_PROTO:
        reading_check_version(in, take_byte(in), 0, HIGHEST_PROTOCOL);
        break;
    case OP_FRAME:
        reading_count(in, (int64_t)take_little_endian(in, 8));
        break;
    case OP_READONLY_BUFFER:
        break;
    case OP_MARK:
        reading_spend(in, 1);
        push(self, NULL);
        break;
    case OP_POP: /* which takes a mark too */
        if (self->stack.count)
            self->stack.count--;
        else
            top(self);
        break;
    case OP_POP_MARK:
        pop_many(self, TO_MARK);
        break;
    case OP_BINPUT:
    case OP_LONG_BINPUT:
        memo_put(self, take_little_endian(in, code == OP_BINPUT ? 1 : 4));
        break;
    case OP_MEMOIZE:
        memo_put(self, self->memo_count);
        break;
    case OP_APPEND:
    case OP_APPENDS:
    case OP_ADDITEMS:
        made = pop_many(self, code == OP_APPEND ? 1 : TO_MARK);
        extend(in, top(self), VALUE_ARRAY, made);
        break;
    case OP_SETITEM:
    case OP_SETITEMS:
        made = pop_many(self, code == OP_SETITEM ? 2 : TO_MARK);
        extend(in, top(self), VALUE_ENTRIES, made);
        break;
    case OP_BUILD:
        made = pop(self);
        build(in, top(self), made);
        break;
    case OP_NEXT_BUFFER:
        reading_fail(in, "the pickle's buffers were stored outside it");
        break;
    default:
        reading_fail(in, "opcode 0x%02x is not of pickle protocols 2 to %d", code, HIGHEST_PROTOCOL);
    }
}

datum *pickle_read(reading *in) {
    unpickler self = {.in = in};
    for (uint8_t code; (code = take_byte(in)) != OP_STOP && reading_ok(in);)
        step(&self, code);
    datum *value = pop(&self);
    array_free(&self.stack);
    array_free(&self.memo);
    array_free(&self.far);
    /* Where a container fails has no place in the value yet, so a path would mislead. */
    if (!reading_ok(in))
        in->failure.path[0] = '\0';
    return reading_ok(in) ? value : &in->nothing;
}
