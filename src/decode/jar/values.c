/* What is known of values and of the heap, and what is left of it where paths meet. */
#include "decode/jar/machine.h"

#define CHOICE_DEPTH_LIMIT 256

value *new_value(machine *m, value like) {
    value *made = allocate(m, sizeof *made);
    *made = like;
    return made;
}

value *unknown(machine *m) {
    return new_value(m, (value){UNKNOWN, .trail = allocate(m, sizeof(trail))});
}

value *number(machine *m, int64_t is) {
    return new_value(m, (value){A_NUMBER, .number = is});
}

value *new_object(machine *m, bytes class_name) {
    return new_value(m, (value){AN_OBJECT, .trail = allocate(m, sizeof(trail)), .text = class_name,
                                .birth = ++m->births, .made_by = m->at.initialising});
}

value *read_value(machine *m, node *field) {
    return new_value(m, (value){A_READ, .trail = field->trail, .field = field});
}

void pass_value(machine *m, value *from, trail *to, passage how, bytes name) {
    spend(m, 1);
    if (from->trail) {
        pass(m, from->trail, to, how, name);
    } else if (from->is == A_CHOICE) {
        pass_value(m, from->yes, to, how, name);
        pass_value(m, from->no, to, how, name);
    }
}

value *derived(machine *m, value *from, passage how) {
    value *made = unknown(m);
    pass_value(m, from, made->trail, how, bytes_of(NULL, 0));
    return made;
}

bool same_value(const value *a, const value *b) {
    if (a == b || a->is != b->is || a->is == UNKNOWN || a->is == A_CHOICE || a->is == AN_OBJECT)
        return a == b;
    return a->number == b->number && bytes_equal(a->text, b->text) && a->field == b->field && a->loop == b->loop &&
           a->slot == b->slot && a->is_narrowed == b->is_narrowed;
}

static bool same_operand(test a, test b) {
    return a.number == b.number && bytes_equal(a.text, b.text);
}

static const heap_write *find_final(machine *m, const value *object, const java_member *field) {
    const heap_write *at = object->finals;
    for (; at && at->field != field; at = at->earlier)
        spend(m, 1);
    return at;
}

static void add_final(machine *m, value *object, const java_member *field, value *stored) {
    heap_write *added = allocate(m, sizeof *added);
    *added = (heap_write){object->finals, object, field, .stored = stored};
    object->finals = added;
}

/* What holds for both. */
static value *blend(machine *m, value *a, value *b) {
    if (a->is == A_NULL)
        SWAP(a, b);
    bool is_object = a->is == AN_OBJECT && !a->lambda && m->at.depth < CHOICE_DEPTH_LIMIT &&
                     (b->is == A_NULL || (b->is == AN_OBJECT && bytes_equal(a->text, b->text)));
    value *made = is_object ? new_object(m, a->text) : unknown(m);
    made->has_input = a->has_input || b->has_input;
    pass_value(m, a, made->trail, PASSED_AS_IS, bytes_of(NULL, 0));
    pass_value(m, b, made->trail, PASSED_AS_IS, bytes_of(NULL, 0));
    if (!is_object)
        return made;
    b = b->is == A_NULL ? a : b;
    made->is_vague = true;
    made->is_plain = a->is_plain && b->is_plain;
    made->length = a->length && b->length && same_value(a->length, b->length) ? a->length : NULL;
    made->blank = a->blank && b->blank && a->blank->is == AN_OBJECT ? blend(m, a->blank, b->blank) : NULL;
    descend(m);
    for (const heap_write *at = a->finals; at; at = at->earlier)
        if (find_final(m, a, at->field) == at && find_final(m, b, at->field))
            add_final(m, made, at->field, choose(m, (test){0}, at->stored, find_final(m, b, at->field)->stored));
    m->at.depth--;
    return made;
}

value *choose(machine *m, test when, value *yes, value *no) {
    if (same_value(yes, no))
        return yes;
    unsigned depth = MAX(yes->depth, no->depth) + 1;
    if (!when.field || depth > CHOICE_DEPTH_LIMIT)
        return blend(m, yes, no);
    /* An entry of a table that gives what all the others give is not needed. */
    const value *rest = no;
    while (when.how == IS_EQUAL && rest->is == A_CHOICE && rest->test.field == when.field &&
           rest->test.how == IS_EQUAL && !same_operand(rest->test, when))
        rest = rest->no;
    if (same_value(rest, yes))
        return no;
    return new_value(m, (value){A_CHOICE, yes->has_input || no->has_input, .test = when, yes, no, depth});
}

static bool holds(relation how, int64_t a, int64_t b) {
    return (bool[]){a == b, (a < b), (a > b), !(a & b)}[how / 2] != how % 2;
}

/* 1 or 0, or -1 if the conditions around the open node leave it open. */
static int implied(machine *m, test asked) {
    for (const node *at = m->at.open; at; at = at->parent) {
        spend(m, 1);
        if (at->kind != NODE_IF || at->test.field != asked.field)
            continue;
        if (at->test.how / 2 == asked.how / 2 && same_operand(at->test, asked))
            return at->test.how == asked.how;
        if (at->test.how == IS_EQUAL)
            return holds(asked.how, bytes_equal(at->test.text, asked.text) ? at->test.number : 1, asked.number);
    }
    return -1;
}

value *decide(machine *m, value *self) {
    for (int outcome; self->is == A_CHOICE && self->test.field && (outcome = implied(m, self->test)) >= 0;)
        self = outcome ? self->yes : self->no;
    return self;
}

static bool has_type(const value *self, const char *type) {
    return !strcmp(self->field->type, type);
}

static bool is_integer_read(const value *self) {
    const writable *type = self->is == A_READ ? writable_find_field_type(bytes_of_string(self->field->type)) : NULL;
    return type && (type->kind == KIND_INTEGER || type->kind == KIND_BOOLEAN);
}

static value *outcome_of(machine *m, test when) {
    return when.field ? choose(m, when, number(m, 1), number(m, 0)) : unknown(m);
}

/* `a` is an integer that was read. */
static test test_of(relation how, const value *a, int64_t b) {
    if (a->is == A_READ && has_type(a, "boolean"))
        return (test){how <= IS_UNEQUAL && !a->number && (b == 0 || b == 1) ? a->field : NULL, how ^ (b & 1),
                      .number = 0};
    test made = {a->field, how, .number = a->number};
    bool is_one_bit = b == a->number && __builtin_popcountll((uint64_t)b) == 1;
    if (a->is == A_MASKED && (b == 0 || is_one_bit) && (how <= IS_UNEQUAL || (how >= IS_ABOVE && !b && a->number > 0)))
        made.how = (how == IS_UNEQUAL || how == IS_ABOVE) != (b != 0) ? HAS_BITS : HAS_NO_BITS;
    else if (a->is == A_MASKED || a->is_narrowed || __builtin_sub_overflow(b, a->number, &made.number))
        made.field = NULL;
    return made;
}

static bool is_reference(const value *self) {
    return self->is == A_STRING || self->is == A_CLASS || self->is == THE_INPUT ||
           (self->is == AN_OBJECT && !self->is_vague);
}

value *compare(machine *m, relation how, value *a, value *b) {
    if (a->is == A_CHOICE)
        return choose(m, a->test, compare(m, how, a->yes, b), compare(m, how, a->no, b));
    if (b->is == A_CHOICE || b->is == NO_CHOICE || ((a->is == A_NUMBER || a->is == A_NULL) && b->is != a->is)) {
        how = how <= IS_UNEQUAL ? how : how ^ (IS_BELOW ^ IS_ABOVE);
        SWAP(a, b);
        if (a->is == A_CHOICE)
            return compare(m, how, a, b);
    }
    if (a->is == A_NUMBER && b->is == A_NUMBER)
        return number(m, holds(how, a->number, b->number));
    if ((a->is == A_MASKED || is_integer_read(a)) && b->is == A_NUMBER)
        return outcome_of(m, test_of(how, a, b->number));
    bool is_never_null =
        is_reference(a) || (a->is == A_READ && writable_find_field_type(bytes_of_string(a->field->type)));
    if (a->is == NO_CHOICE || (b->is == A_NULL && (is_never_null || a->is == A_NULL)) ||
        (is_reference(a) && is_reference(b)))
        return number(m, how <= IS_UNEQUAL && same_value(a, b) == (how == IS_EQUAL));
    return unknown(m);
}

static int64_t fold(int op, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a;
    uint64_t y = (uint64_t)b;
    int base = op & ~1;
    uint64_t result = base == OP_IADD   ? x + y
                      : base == OP_ISUB ? x - y
                      : base == OP_IMUL ? x * y
                      : base == OP_ISHL ? x << (y & (op & 1 ? 63 : 31))
                      : base == OP_IAND ? x & y
                                        : x | y;
    return op & 1 ? (int64_t)result : (int32_t)result;
}

value *calculate(machine *m, int op, value *a, value *b) {
    int base = op & ~1; /* the next is the same for longs */
    bool is_sum = base == OP_IADD || base == OP_ISUB;
    if (a->is == A_NUMBER && b->is == A_NUMBER &&
        (is_sum || base == OP_IMUL || base == OP_ISHL || base == OP_IAND || base == OP_IOR))
        return number(m, fold(op, a->number, b->number));
    if (a->is == A_NUMBER && (base == OP_IADD || base == OP_IAND))
        SWAP(a, b);
    bool is_plain = b->is == A_NUMBER && is_integer_read(a) && !a->number && !a->is_narrowed;
    if (base == OP_IAND && is_plain && !a->field->is_copied &&
        has_type(a, b->number == UINT8_MAX    ? "byte"
                    : b->number == UINT16_MAX ? "short"
                                              : "")) {
        a->field->type = b->number == UINT8_MAX ? "ubyte" : "ushort";
        return a;
    }
    value *made = derived(m, a, PASSED_TO_ARITHMETIC);
    pass_value(m, b, made->trail, PASSED_TO_ARITHMETIC, bytes_of(NULL, 0));
    if (base == OP_IAND && is_plain)
        *made = (value){A_MASKED, .trail = made->trail, .number = b->number, .field = a->field};
    else if (is_sum && b->is == A_NUMBER && (a->is == A_COUNTER || is_integer_read(a)))
        *made = (value){a->is,
                        .trail = made->trail,
                        .number = fold(op | 1, a->number, b->number),
                        .field = a->field,
                        a->is_narrowed,
                        a->loop,
                        a->slot};
    return made;
}

/* ---- The heap ---- */

void add_write(machine *m, state *s, heap_write added) {
    heap_write *kept = allocate(m, sizeof *kept);
    *kept = added;
    kept->earlier = s->heap;
    s->heap = kept;
}

/* The writes to one object, the latest first, and then those of the initialiser that made it. */
typedef struct history {
    const value *object;
    const heap_write *at;
    const java_class *initialiser;
} history;

static const heap_write *next_write(machine *m, history *self) {
    for (;;) {
        if (!self->at && self->initialiser)
            self->at = STEAL(self->initialiser)->heap;
        const heap_write *found = self->at;
        if (!found)
            return NULL;
        spend(m, 1);
        self->at = found->earlier;
        if (found->object == self->object)
            return found;
    }
}

static bool is_reference_type(bytes descriptor) {
    return descriptor.size && (descriptor.data[0] == 'L' || descriptor.data[0] == '[');
}

value *get_field(machine *m, const state *s, value *object, const java_member *field) {
    if (object->is != AN_OBJECT || !field)
        return object->is == NO_CHOICE ? object : derived(m, object, PASSED_TO_CALL);
    if (find_final(m, object, field))
        return find_final(m, object, field)->stored;
    history past = {object, s->heap, object->made_by};
    const heap_write *at = next_write(m, &past);
    while (at && at->field && at->field != field)
        at = next_write(m, &past);
    if (at && at->field)
        return at->stored;
    if (!at && !object->is_vague)
        return is_reference_type(field->descriptor) ? new_value(m, (value){.is = A_NULL}) : number(m, 0);
    value *made = unknown(m);
    pass(m, made->trail, object->trail, PASSED_TO_FIELD, field->name);
    return made;
}

static void refuse_kept_input(machine *m, const value *stored) {
    if (stored->has_input)
        refuse(m, "it keeps the input for later");
}

void put_field(machine *m, state *s, value *object, const java_member *field, value *stored) {
    if (object->is != AN_OBJECT || !field || !(field->flags & ACC_FINAL))
        refuse_kept_input(m, stored);
    if (object->is != AN_OBJECT || !field)
        return;
    object->has_input |= stored->has_input;
    if (!m->at.owner || stored != m->at.owner->object)
        pass_value(m, stored, object->trail, field->name.size ? PASSED_TO_FIELD : PASSED_AS_IS, field->name);
    const heap_write *earlier = find_final(m, object, field);
    if (field->flags & ACC_FINAL)
        add_final(m, object, field, earlier ? choose(m, (test){0}, earlier->stored, stored) : stored);
    else
        add_write(m, s, (heap_write){.object = object, field, .stored = stored});
}

/* An array whose elements were all stored one by one, indexed by what was read. */
static value *look_up_table(machine *m, const state *s, value *array, value *index) {
    value *found = new_value(m, (value){.is = NO_CHOICE});
    for (int64_t i = array->length->number; i-- > 0;)
        found = choose(m, test_of(IS_EQUAL, index, i), get_element(m, s, array, number(m, i)), found);
    emit(m, NODE_CHECK, NULL)->test = test_of(IS_AT_LEAST, index, 0);
    emit(m, NODE_CHECK, NULL)->test = test_of(IS_BELOW, index, array->length->number);
    found = found->is == A_CHOICE ? new_value(m, *found) : found;
    if (found->is == A_CHOICE)
        found->trail = derived(m, index, PASSED_TO_CALL)->trail;
    return found;
}

value *get_element(machine *m, const state *s, value *array, value *index) {
    if (index->is == NO_CHOICE)
        return index;
    if (array->is != AN_OBJECT)
        array = derived(m, array, PASSED_AS_IS);
    else if (is_integer_read(index) && test_of(IS_BELOW, index, 0).field && array->length &&
             array->length->is == A_NUMBER && array->length->number < CHOICE_DEPTH_LIMIT)
        return look_up_table(m, s, array, index);
    value *found = NULL;
    history past = {array, s->heap, array->made_by};
    const heap_write *at = next_write(m, &past);
    for (; at && at->index && !same_value(at->index, index); at = next_write(m, &past))
        if (at->index->is != A_NUMBER || index->is != A_NUMBER)
            found = found ? choose(m, (test){0}, found, at->stored) : at->stored;
    value *oldest = at && at->index ? at->stored : at || !array->blank ? unknown(m) : array->blank;
    if (!found && ((at && at->index) || (oldest->is != AN_OBJECT && oldest->is != UNKNOWN)))
        return oldest;
    found = blend(m, found ? found : oldest, oldest);
    pass(m, found->trail, array->trail, PASSED_AS_ELEMENT, bytes_of(NULL, 0));
    return found;
}

void put_element(machine *m, state *s, value *array, value *index, value *stored) {
    refuse_kept_input(m, stored);
    if (array->trail)
        pass_value(m, stored, array->trail, PASSED_AS_ELEMENT, bytes_of(NULL, 0));
    if (array->is == AN_OBJECT)
        add_write(m, s, (heap_write){.object = array, .index = index, .stored = stored});
}

void forget(machine *m, state *s, value *object, bool deeply) {
    spend(m, 1);
    if (object->is == A_CHOICE) {
        forget(m, s, object->yes, deeply);
        forget(m, s, object->no, deeply);
    }
    history past = {object, s->heap, NULL};
    const heap_write *at = object->is == AN_OBJECT ? next_write(m, &past) : NULL;
    if (object->is != AN_OBJECT || (at && !at->stored))
        return;
    add_write(m, s, (heap_write){.object = object});
    descend(m);
    for (; deeply && at && at->stored; at = next_write(m, &past))
        forget(m, s, at->stored, true);
    for (at = object->finals; deeply && at; at = at->earlier)
        forget(m, s, at->stored, true);
    for (size_t i = 0; object->lambda && i < object->lambda->count; i++)
        forget(m, s, object->lambda->arguments[i], true);
    m->at.depth--;
}

state copy_state(machine *m, const state *s) {
    state copy = *s;
    copy.slots = (value **)allocate(m, s->size * sizeof(value *));
    bytes_copy((void *)copy.slots, bytes_of((const void *)s->slots, s->top * sizeof(value *)));
    return copy;
}

/* The writes since `start`, the earliest first. */
static const heap_write *writes_since(machine *m, const heap_write *start, const state *s) {
    state reversed = {0};
    for (const heap_write *at = s->heap; at != start; at = at->earlier)
        add_write(m, &reversed, *at);
    return reversed.heap;
}

void join_states(machine *m, state *s, uint64_t births, test when, const state *yes, const state *no) {
    if (yes->top != no->top)
        refuse_code(m);
    const heap_write *sides[] = {writes_since(m, s->heap, yes), writes_since(m, s->heap, no)};
    for (size_t side = 0; side < 2; side++) {
        for (const heap_write *at = sides[side]; at; at = at->earlier) {
            heap_write joined = *at;
            if (at->object->birth <= births && at->field)
                joined.stored =
                    choose(m, when, get_field(m, yes, at->object, at->field), get_field(m, no, at->object, at->field));
            else if (at->object->birth <= births && at->index && at->index->is == A_NUMBER)
                joined.stored = choose(m, when, get_element(m, yes, at->object, at->index),
                                       get_element(m, no, at->object, at->index));
            else if (at->object->birth <= births && at->index)
                joined.index = unknown(m);
            add_write(m, s, joined);
        }
    }
    s->top = yes->top;
    for (size_t i = 0; i < s->top; i++)
        s->slots[i] = yes->slots[i] && no->slots[i] ? choose(m, when, yes->slots[i], no->slots[i]) : NULL;
    s->result = yes->result && no->result ? choose(m, when, yes->result, no->result) : NULL;
}
