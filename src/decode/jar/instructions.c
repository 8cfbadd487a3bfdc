/* What each instruction does to the stack, the locals and the heap. A long or a double takes two slots, as in the JVM,
 * and is in both. */
#include "decode/jar/machine.h"

void push(machine *m, state *s, value *pushed, size_t width) {
    if (width > s->size - s->top)
        refuse_code(m);
    while (width--)
        s->slots[s->top++] = pushed;
}

/* The slot that has `above` others over it. */
static value **stack_slot(machine *m, const state *s, size_t above) {
    if (s->top <= m->at.method->local_count + above || !s->slots[s->top - above - 1])
        refuse_code(m);
    return &s->slots[s->top - above - 1];
}

value *pop(machine *m, state *s, size_t width) {
    value *popped = *stack_slot(m, s, width - 1);
    s->top -= width;
    return popped;
}

static size_t width_of(bytes type) {
    return !type.size || type.data[0] == 'V' ? 0 : type.data[0] == 'J' || type.data[0] == 'D' ? 2 : 1;
}

size_t take_parameter(bytes *descriptor) {
    bytes rest = bytes_after(*descriptor, bytes_start_with(*descriptor, bytes_of("(", 1)));
    size_t width = bytes_start_with(rest, bytes_of(")", 1)) ? 0 : width_of(rest);
    while (rest.size && rest.data[0] == '[')
        rest = bytes_after(rest, 1);
    *descriptor = bytes_after(rest, rest.size && rest.data[0] == 'L' ? bytes_find(rest, bytes_of(";", 1)) + 1 : 1);
    return width;
}

/* Of int, long, float, double and reference, in the order that the instructions have them. */
static size_t width_of_kind(int kind) {
    return kind == 1 || kind == 3 ? 2 : 1;
}

static value **local_slot(machine *m, const state *s, int32_t index, size_t width) {
    if ((size_t)index + width > m->at.method->local_count)
        refuse_code(m);
    return &s->slots[index];
}

static value *copied(value *self) {
    if (self->field)
        self->field->is_copied = true;
    return self;
}

static void store_local(machine *m, state *s, const instruction *at, size_t width) {
    const java_member *method = m->at.method;
    value **slot = local_slot(m, s, at->operand, width);
    value *stored = slot[0] = slot[width - 1] = copied(pop(m, s, width));
    for (bytes row = method->variables; stored->is == A_READ && row.size >= 10; row = bytes_after(row, 10)) {
        spend(m, 1);
        if (load_be(row.data + 8, 2) == (uint64_t)at->operand && load_be(row.data, 2) == (uint64_t)at[1].offset)
            stored->field->name = constant_text(m, method->owner, load_be(row.data + 4, 2));
    }
}

static void duplicate(machine *m, state *s, size_t count, size_t skipped) {
    value **lowest = stack_slot(m, s, count + skipped - 1);
    push(m, s, NULL, count);
    memmove((void *)(lowest + count), (void *)lowest, (count + skipped) * sizeof(value *));
    for (size_t i = 0; i < count; i++)
        lowest[i] = copied(*stack_slot(m, s, count - 1 - i));
}

static void run_arithmetic(machine *m, state *s, int op) {
    bool is_logic = op >= OP_ISHL;
    size_t width = width_of_kind(op % (is_logic ? 2 : 4));
    value *b = op >= OP_INEG && !is_logic ? unknown(m) : pop(m, s, is_logic && op < OP_IAND ? 1 : width);
    value *a = pop(m, s, width);
    push(m, s, calculate(m, is_logic || op % 4 < 2 ? op : OP_NOP, decide(m, a), decide(m, b)), width);
}

static void run_conversion(machine *m, state *s, int op) {
    size_t which = (size_t)(op - OP_I2L);
    value *was = pop(m, s, (size_t)("111222111222111"[which] - '0'));
    bool is_narrowing = op == OP_L2I || op >= OP_I2B;
    value *made = was;
    if (is_narrowing && was->is == A_READ) {
        made = new_value(m, *was);
        made->is_narrowed |=
            op == OP_L2I ? strstr(was->field->type, "long") != NULL : strcmp(was->field->type, "byte") != 0;
    } else if (op != OP_I2L && !(is_narrowing && was->is == A_NUMBER && was->number >= 0 && was->number <= INT8_MAX)) {
        made = derived(m, was, PASSED_AS_IS);
    }
    push(m, s, made, (size_t)("212112122121111"[which] - '0'));
}

static value *new_array(machine *m, state *s, size_t dimensions, bool has_numbers) {
    value *blank = new_value(m, (value){.is = has_numbers ? A_NUMBER : A_NULL});
    while (dimensions--) {
        value *array = new_object(m, bytes_of("[", 1));
        array->length = copied(pop(m, s, 1));
        array->blank = blank;
        blank = array;
    }
    return blank;
}

static call take_call(machine *m, state *s, reference to, bool is_static) {
    size_t slots = !is_static;
    call made = {to, is_static, .count = !is_static};
    bytes rest = to.descriptor;
    for (size_t width; (width = take_parameter(&rest)); made.count++)
        slots += width;
    made.arguments = (value **)allocate(m, made.count * sizeof(value *));
    rest = to.descriptor;
    for (size_t i = 0, left = slots; i < made.count; i++) {
        made.arguments[i] = copied(*stack_slot(m, s, left - 1));
        left -= i || is_static ? take_parameter(&rest) : 1;
    }
    s->top -= slots;
    return made;
}

static bool run_call(machine *m, state *s, const instruction *at, const java_class *class) {
    reference to = constant_reference(m, class, (uint64_t)at->operand);
    call made = take_call(m, s, to, at->op == OP_INVOKESTATIC || at->op == OP_INVOKEDYNAMIC);
    made.is_virtual = at->op == OP_INVOKEVIRTUAL || at->op == OP_INVOKEINTERFACE;
    call lambda = made;
    if (at->op == OP_INVOKEDYNAMIC &&
        (lambda.to = constant_lambda(m, class, (uint64_t)at->operand, &lambda.is_static)).name.size) {
        s->result = new_object(m, bytes_of_string("java.lang.Object"));
        lambda.is_virtual = !lambda.is_static;
        s->result->lambda = memcpy(allocate(m, sizeof lambda), &lambda, sizeof lambda);
        for (size_t i = 0; i < made.count; i++)
            s->result->has_input |= made.arguments[i]->has_input;
    } else if (!invoke(m, s, made)) {
        return false;
    }
    push(m, s, s->result ? STEAL(s->result) : unknown(m),
         width_of(bytes_after(to.descriptor, bytes_find(to.descriptor, bytes_of(")", 1)) + 1)));
    return true;
}

static void run_field(machine *m, state *s, int op, reference named) {
    const java_member *field = resolve_member(m, &named);
    size_t width = MAX(width_of(named.descriptor), 1);
    value *stored = op == OP_PUTSTATIC || op == OP_PUTFIELD ? copied(pop(m, s, width)) : NULL;
    /* Any code may have changed another static field. Compilers keep their tables and Scala its objects in these. */
    bool is_fixed = field && (field->flags & (ACC_FINAL | ACC_SYNTHETIC) || bytes_is(named.name, "MODULE$"));
    value *object = op >= OP_GETFIELD ? pop(m, s, 1) : is_fixed ? statics_of(m, field->owner) : unknown(m);
    if (stored)
        put_field(m, s, object, field, stored);
    else if (bytes_is(named.name, "UTF_8"))
        push(m, s, new_value(m, (value){A_STRING, .text = bytes_of_string("UTF-8")}), width);
    else
        push(m, s, get_field(m, s, object, field), width);
}

static bool run_on_objects(machine *m, state *s, const instruction *at) {
    const java_class *class = m->at.method->owner;
    int op = at->op;
    if (op >= OP_INVOKEVIRTUAL && op <= OP_INVOKEDYNAMIC)
        return run_call(m, s, at, class);
    if (op <= OP_PUTFIELD) {
        run_field(m, s, op, constant_reference(m, class, (uint64_t)at->operand));
    } else if (op == OP_NEW) {
        push(m, s, new_object(m, constant_class(m, class, (uint64_t)at->operand)), 1);
    } else if (op == OP_NEWARRAY || op == OP_ANEWARRAY || op == OP_MULTIANEWARRAY) {
        push(m, s, new_array(m, s, (size_t)MAX(at->second, 1), op == OP_NEWARRAY), 1);
    } else if (op != OP_CHECKCAST) {
        value *object = pop(m, s, 1);
        push(m, s, op == OP_ARRAYLENGTH && object->length ? object->length : unknown(m), op < OP_MONITORENTER);
    }
    return true;
}

static bool run_plainly(machine *m, state *s, const instruction *at) {
    int op = at->op;
    if (op >= OP_GETSTATIC)
        return run_on_objects(m, s, at);
    if (op == OP_JSR || op == OP_RET)
        refuse(m, "it has a subroutine, as only compilers before Java 5 made");
    if (op >= OP_IRETURN) {
        s->result = op == OP_RETURN ? NULL : pop(m, s, width_of_kind(op - OP_IRETURN));
        s->top = 0;
    } else if (op == OP_GOTO || op == OP_NOP) {
        return true;
    } else if (op >= OP_LCMP) {
        size_t width = op == OP_LCMP || op > OP_LCMP + 2 ? 2 : 1;
        value *b = pop(m, s, width);
        value *a = pop(m, s, width);
        push(m, s, at->second ? a : unknown(m), 1);
        push(m, s, b, (size_t)at->second);
    } else if (op >= OP_I2L) {
        run_conversion(m, s, op);
    } else if (op == OP_IINC) {
        value **slot = local_slot(m, s, at->operand, 1);
        *slot = *slot ? calculate(m, OP_IADD, *slot, number(m, at->second)) : NULL;
    } else if (op >= OP_IADD) {
        run_arithmetic(m, s, op);
    } else if (op == OP_SWAP) {
        SWAP(*stack_slot(m, s, 0), *stack_slot(m, s, 1));
    } else if (op >= OP_DUP) {
        duplicate(m, s, (size_t)(op - OP_DUP) / 3 + 1, (size_t)(op - OP_DUP) % 3);
    } else if (op >= OP_POP) {
        pop(m, s, (size_t)(op - OP_POP) + 1);
    } else if (op >= OP_IASTORE) {
        value *stored = copied(pop(m, s, width_of_kind(op - OP_IASTORE)));
        value *index = pop(m, s, 1);
        put_element(m, s, pop(m, s, 1), index, stored);
    } else if (op >= OP_ISTORE) {
        store_local(m, s, at, width_of_kind(op - OP_ISTORE));
    } else if (op >= OP_IALOAD) {
        value *index = pop(m, s, 1);
        push(m, s, get_element(m, s, pop(m, s, 1), index), width_of_kind(op - OP_IALOAD));
    } else if (op >= OP_ILOAD) {
        push(m, s, *local_slot(m, s, at->operand, 1), width_of_kind(op - OP_ILOAD));
    } else if (op >= OP_LDC) {
        push(m, s, constant_value(m, m->at.method->owner, (uint64_t)at->operand), op == OP_LDC2_W ? 2 : 1);
    } else if (op >= OP_FCONST_0 && op < OP_BIPUSH) {
        push(m, s, unknown(m), op >= OP_FCONST_0 + 3 ? 2 : 1);
    } else if (op == OP_NULL) {
        push(m, s, new_value(m, (value){.is = A_NULL}), 1);
    } else {
        push(m, s, number(m, op == OP_SIPUSH ? at->operand : op - OP_LCONST_0), op == OP_SIPUSH ? 1 : 2);
    }
    return true;
}

typedef struct operand {
    const instruction *at;
    size_t above;
} operand;

static bool run_with(machine *m, state *s, value *chosen, void *context) {
    const operand *self = context;
    *stack_slot(m, s, self->above) = chosen;
    return execute(m, s, self->at);
}

/* An instruction that needs to know its object or its index runs for each side of a choice. */
bool execute(machine *m, state *s, const instruction *at) {
    int op = at->op;
    size_t first = 0;
    size_t count = op >= OP_IALOAD && op < OP_ISTORE ? 2 : op == OP_GETFIELD || op == OP_ARRAYLENGTH;
    if (op == OP_PUTFIELD || (op >= OP_IASTORE && op < OP_POP)) {
        count = 1;
        first = op != OP_PUTFIELD
                    ? width_of_kind(op - OP_IASTORE) + 1
                    : width_of(constant_reference(m, m->at.method->owner, (uint64_t)at->operand).descriptor);
    }
    for (size_t above = first; above < first + count; above++) {
        value *choice = *stack_slot(m, s, above);
        if (choice->is == A_CHOICE)
            return split(m, s, choice, run_with, &(operand){at, above});
    }
    return run_plainly(m, s, at);
}
