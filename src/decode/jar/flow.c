/* Turns a method's code into instructions that have at most two successors, and finds its loops and where its paths
 * meet again. */
#include "decode/jar/machine.h"

static int32_t take_number(parser *in, size_t width) {
    return (int32_t)sign_extend(parser_be(in, width), width);
}

/* Until all are decoded, `jump` is an offset. */
static int take_target(machine *m, parser *in, size_t width, int offset) {
    int64_t target = (int64_t)offset + take_number(in, width);
    if (target < 0 || target > UINT16_MAX)
        refuse_code(m);
    return (int)target;
}

static instruction *add(java_member *method, int op, int offset) {
    instruction *added = &method->instructions[method->instruction_count++];
    *added = (instruction){op, offset, .next = method->instruction_count, NOWHERE, NOWHERE, .at_eof = NOWHERE};
    return added;
}

static void decode_switch(machine *m, java_member *method, parser *in, int op, int offset) {
    parser_take(in, (uint64_t)(3 - offset % 4));
    int otherwise = take_target(m, in, 4, offset);
    int64_t key = op == OP_TABLESWITCH ? take_number(in, 4) : 1;
    for (int64_t last = take_number(in, 4); key <= last && !in->failed; key++) {
        int32_t operand = op == OP_TABLESWITCH ? (int32_t)key : take_number(in, 4);
        int target = take_target(m, in, 4, offset);
        if (target != otherwise && !in->failed) {
            instruction *added = add(method, OP_CASE, offset);
            added->operand = operand;
            added->jump = target;
        }
    }
    add(method, OP_POP, offset);
    add(method, OP_GOTO, offset)->jump = otherwise;
}

static bool is_between(int op, int first, int last) {
    return op >= first && op <= last;
}

static void decode_operands(machine *m, instruction *at, parser *in, size_t width) {
    int op = at->op;
    if (is_between(op, OP_ICONST_M1, OP_LCONST_0 - 1) || op == OP_BIPUSH || op == OP_SIPUSH) {
        at->operand = op < OP_BIPUSH ? op - OP_ICONST_M1 - 1 : take_number(in, op == OP_BIPUSH ? 1 : 2);
        at->op = OP_SIPUSH;
    } else if (is_between(op, OP_ILOAD_0, OP_IALOAD - 1) || is_between(op, OP_ISTORE_0, OP_IASTORE - 1)) {
        int which = op - (op < OP_IALOAD ? OP_ILOAD_0 : OP_ISTORE_0);
        at->op = (op < OP_IALOAD ? OP_ILOAD : OP_ISTORE) + which / 4;
        at->operand = which % 4;
    } else if (is_between(op, OP_ILOAD, OP_ILOAD_0) || is_between(op, OP_ISTORE, OP_ISTORE_0) || op == OP_IINC ||
               op == OP_LDC || op == OP_NEWARRAY || op == OP_RET) {
        at->operand = (int32_t)parser_be(in, width);
        at->second = op == OP_IINC ? take_number(in, width) : 0;
    } else if (is_between(op, OP_IFEQ, OP_JSR) || is_between(op, OP_IFNULL, OP_GOTO_W)) {
        at->jump = take_target(m, in, op == OP_GOTO_W ? 4 : 2, at->offset);
        at->op = op == OP_GOTO_W ? OP_GOTO : op;
    } else if (op == OP_LDC_W || op == OP_LDC2_W || is_between(op, OP_GETSTATIC, OP_ANEWARRAY) || op == OP_CHECKCAST ||
               op == OP_INSTANCEOF || op == OP_MULTIANEWARRAY) {
        at->operand = (int32_t)parser_be(in, 2);
        at->second =
            (int32_t)parser_be(in, op == OP_INVOKEINTERFACE || op == OP_INVOKEDYNAMIC ? 2 : op == OP_MULTIANEWARRAY);
    } else if (is_between(op, OP_IRETURN, OP_RETURN) || op == OP_ATHROW) {
        at->next = op == OP_ATHROW ? NOWHERE : AT_RETURN;
    } else if (op > OP_GOTO_W) {
        refuse_code(m);
    }
}

static void decode(machine *m, java_member *method) {
    for (parser in = parser_of(method->code); in.rest.size;) {
        int offset = (int)(method->code.size - in.rest.size);
        int op = parser_u8(&in);
        if (op == OP_TABLESWITCH || op == OP_LOOKUPSWITCH)
            decode_switch(m, method, &in, op, offset);
        else
            decode_operands(m, add(method, op == OP_WIDE ? parser_u8(&in) : op, offset), &in, op == OP_WIDE ? 2 : 1);
        if (in.failed)
            refuse_code(m);
    }
}

static int index_of(machine *m, const java_member *method, int offset) {
    int low = 0;
    for (int high = method->instruction_count; low < high;) {
        int middle = (low + high) / 2;
        if (method->instructions[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == method->instruction_count || method->instructions[low].offset != offset)
        refuse_code(m);
    return low;
}

static void link_jumps(machine *m, java_member *method) {
    instruction *all = method->instructions;
    int count = method->instruction_count;
    for (instruction *at = all; at < all + count; at++) {
        if (at->jump != NOWHERE)
            at->jump = index_of(m, method, at->jump);
        if (at->op == OP_GOTO) {
            at->next = at->jump;
            at->jump = NOWHERE;
        }
        if (at->next == count)
            refuse_code(m);
        /* Longs are then compared as ints are. */
        if (at->op == OP_LCMP && is_between(at[1].op, OP_IFEQ, OP_IF_ICMPEQ - 1)) {
            at->second = 1;
            at[1].op += OP_IF_ICMPEQ - OP_IFEQ;
        }
    }
    /* So that each `break` of a loop leads to the same place. */
    for (instruction *at = all; at < all + count; at++) {
        if (at->next >= 0 && all[at->next].op == OP_GOTO)
            at->next = all[at->next].next;
        if (at->jump >= 0 && all[at->jump].op == OP_GOTO)
            at->jump = all[at->jump].next;
    }
}

/* The first place that both lead to. A path that throws does not count, and one that turns back in a loop ends. */
static int meet(machine *m, const instruction *all, int a, int b) {
    int places[] = {a, b};
    for (size_t i = 0; i < 2; i++)
        if (places[i] >= 0)
            places[i] = all[places[i]].is_open ? AT_RETURN : all[places[i]].join == NOWHERE ? NOWHERE : places[i];
    if (places[0] == NOWHERE || places[1] == NOWHERE)
        return places[places[0] == NOWHERE];
    while (places[0] != places[1] && places[0] >= 0 && places[1] >= 0) {
        int *later = &places[all[places[0]].order < all[places[1]].order];
        *later = all[*later].join;
        spend(m, 1);
    }
    return places[0] == places[1] ? places[0] : AT_RETURN;
}

/* The instructions that were visited since the loop's start, and lead back to it. */
static const bool *find_body(machine *m, const java_member *method, int start, int first_order) {
    bool *body = allocate(m, (size_t)method->instruction_count);
    body[start] = true;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        spend(m, (uint64_t)method->instruction_count);
        for (int i = method->instruction_count; i-- > 0;) {
            const instruction *at = &method->instructions[i];
            if (!body[i] && at->order > first_order &&
                ((at->next >= 0 && body[at->next]) || (at->jump >= 0 && body[at->jump])))
                has_grown = body[i] = true;
        }
    }
    return body;
}

static int find_handler(machine *m, const java_member *method, const instruction *at, const char *exception) {
    uint64_t offset = (uint64_t)at->offset;
    for (bytes row = method->handlers; row.size; row = bytes_after(row, 8)) {
        uint64_t caught = load_be(row.data + 6, 2);
        spend(m, 1);
        if (offset >= load_be(row.data, 2) && offset < load_be(row.data + 2, 2) && caught &&
            bytes_is(constant_class(m, method->owner, caught), exception))
            return index_of(m, method, (int)load_be(row.data + 4, 2));
    }
    return NOWHERE;
}

/* The handler of EOFException that covers the loop's first call. That of IOException counts if nothing else ends it. */
static int find_eof_handler(machine *m, const java_member *method, const bool *body) {
    const instruction *first = NULL;
    bool has_exit = false;
    for (int i = 0; i < method->instruction_count; i++) {
        const instruction *at = &method->instructions[i];
        if (body[i] && !first && is_between(at->op, OP_INVOKEVIRTUAL, OP_INVOKEINTERFACE))
            first = at;
        has_exit |= body[i] && at->jump >= 0 && !(body[at->jump] && at->next >= 0 && body[at->next]);
    }
    int handler = first ? find_handler(m, method, first, "java.io.EOFException") : NOWHERE;
    return first && handler == NOWHERE && !has_exit ? find_handler(m, method, first, "java.io.IOException") : handler;
}

static bool throws_at_once(machine *m, const java_member *method, int at) {
    for (; at >= 0 && method->instructions[at].jump == NOWHERE; at = method->instructions[at].next) {
        spend(m, 1);
        if (method->instructions[at].next >= 0 && method->instructions[at].next <= at)
            return false;
    }
    return at == NOWHERE;
}

bool survives_eof(machine *m, const java_member *method, const instruction *at) {
    int handler = find_handler(m, method, at, "java.io.EOFException");
    return handler != NOWHERE && !throws_at_once(m, method, handler);
}

bool handler_uses(machine *m, const java_member *method, size_t slot) {
    const instruction *all = method->instructions;
    for (bytes row = method->handlers; row.size; row = bytes_after(row, 8)) {
        int at = index_of(m, method, (int)load_be(row.data + 4, 2));
        spend(m, 1);
        if (!load_be(row.data + 6, 2) || throws_at_once(m, method, at))
            continue;
        for (; at < method->instruction_count && !all[at].order; at++, spend(m, 1))
            if (all[at].op == OP_ALOAD && (size_t)all[at].operand == slot)
                return true;
    }
    return false;
}

/* A loop counts as one instruction, which leads to wherever it is left. */
static int join_of_loop(machine *m, const java_member *method, const instruction *start) {
    const instruction *all = method->instructions;
    int join = meet(m, all, NOWHERE, start->at_eof);
    for (int i = 0; i < method->instruction_count; i++) {
        if (start->body[i] && all[i].next >= 0 && !start->body[all[i].next])
            join = meet(m, all, join, all[i].next);
        if (start->body[i] && all[i].jump >= 0 && !start->body[all[i].jump])
            join = meet(m, all, join, all[i].jump);
    }
    return join == NOWHERE ? AT_RETURN : join;
}

/* Depth first, so that an instruction is finished after all that it leads to, but for the starts of its loops. */
static void find_joins(machine *m, const java_member *method) {
    instruction *all = method->instructions;
    struct visit {
        int index;
        int first_order;
        int step;
    } *path = allocate(m, (size_t)method->instruction_count * sizeof *path);
    int order = 0;
    all->is_open = true;
    for (size_t depth = 1; depth;) {
        struct visit *top = &path[depth - 1];
        instruction *at = &all[top->index];
        if (top->step == 2 && at->starts_loop) {
            at->body = find_body(m, method, top->index, top->first_order);
            at->at_eof = find_eof_handler(m, method, at->body);
        }
        if (top->step == 3) {
            at->join = at->body ? join_of_loop(m, method, at) : meet(m, all, at->next, at->jump);
            at->order = ++order;
            at->is_open = false;
            depth--;
            continue;
        }
        int to = (int[]){at->next, at->jump, at->at_eof}[top->step++];
        if (to >= 0 && all[to].is_open) {
            all[to].starts_loop = true;
        } else if (to >= 0 && !all[to].order) {
            all[to].is_open = true;
            path[depth++] = (struct visit){to, order, 0};
        }
    }
}

void prepare_method(machine *m, java_member *method) {
    if (method->instructions)
        return;
    if (!method->code.size)
        refuse(m, "it has no code");
    java_member prepared = *method;
    prepared.instructions = allocate(m, (method->code.size + 2) * sizeof(instruction));
    decode(m, &prepared);
    link_jumps(m, &prepared);
    find_joins(m, &prepared);
    *method = prepared;
}
