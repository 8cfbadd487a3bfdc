/* Branches and loops. Both sides of a branch are followed to where they meet. The body of a loop is followed again and
 * again, each time knowing less of what it changes, until what is known holds for every turn. */
#include "decode/jar/machine.h"

#include <inttypes.h>

typedef struct loop {
    int start;
    const bool *body;
    state before; /* as each turn begins */
    value **first_values;
    node *items;

    /* Of the turn that is being followed: */
    size_t exit_count;
    int exit;
    state after;
    bool is_counted; /* it goes on while `counter` is `how` to `bound`, and that is tested before any read */
    relation how;
    value *counter;
    value *bound;
} loop;

bool split(machine *m, state *s, value *choice, action *act, void *context) {
    choice = decide(m, choice);
    if (choice->is != A_CHOICE)
        return act(m, s, choice, context);
    descend(m);
    uint64_t births = m->births;
    node *outer = m->at.open;
    state sides[2];
    node *branches[2];
    bool goes_on[2];
    for (size_t i = 0; i < 2; i++) {
        sides[i] = copy_state(m, s);
        m->at.open = branches[i] = allocate(m, sizeof(node));
        *branches[i] = (node){NODE_IF, .parent = outer, .test = i ? negation(choice->test) : choice->test};
        goes_on[i] = split(m, &sides[i], i ? choice->no : choice->yes, act, context);
    }
    m->at.open = outer;
    m->at.depth--;
    if (!goes_on[0] && !goes_on[1])
        return false;
    size_t main = !goes_on[0] || (goes_on[1] && !branches[0]->first);
    if (goes_on[!main])
        join_states(m, s, births, choice->test, &sides[0], &sides[1]);
    else
        *s = sides[main];
    if (!goes_on[!main]) {
        if (choice->test.field)
            emit(m, NODE_CHECK, NULL)->test = branches[main]->test;
        append_nodes(m, outer, branches[main]->first);
    } else if (choice->test.field && branches[main]->first) {
        branches[main]->otherwise = branches[!main]->first ? branches[!main] : NULL;
        append_nodes(m, outer, branches[main]);
    } else if (holds_reads(m, branches[0]) || holds_reads(m, branches[1])) {
        if (!same_reads(branches[0]->first, branches[1]->first))
            refuse(m, "what it reads depends on something that a schema cannot test");
        append_nodes(m, outer, branches[0]->first);
    }
    return true;
}

/* ---- Loops ---- */

void set_count(machine *m, node *counted, value *count) {
    count = decide(m, count);
    if (count->is == A_NUMBER)
        counted->count = format_text(m, "%" PRId64, MAX(count->number, 0));
    else if (count->is == A_READ && !count->number)
        counted->counter = count->field;
    else
        refuse(m, "a count is neither fixed nor read as it is");
}

/* Makes `before` hold after a turn that ended as `end` too, and says whether it had to change. */
static bool widen(machine *m, loop *self, const state *end, uint64_t births, bool is_first) {
    state *before = &self->before;
    bool has_changed = false;
    for (size_t i = 0; i < MIN(before->top, end->top); i++) {
        value *was = before->slots[i];
        if (!was || was->is == UNKNOWN || was->loop == self || (end->slots[i] && same_value(was, end->slots[i])))
            continue;
        bool may_count = was->is == A_NUMBER || was->is == A_READ;
        before->slots[i] =
            may_count ? new_value(m, (value){A_COUNTER, .loop = self, i}) : derived(m, was, PASSED_AS_IS);
        before->slots[i]->has_input = was->has_input;
        self->first_values[i] = was;
        has_changed = true;
    }
    const heap_write *start = before->heap;
    for (const heap_write *at = end->heap; at != start; at = at->earlier) {
        if (at->object->birth > births)
            continue;
        heap_write wider = {.object = at->object, at->field, at->index ? unknown(m) : NULL, at->stored};
        if (at->field) {
            value *was = get_field(m, before, at->object, at->field);
            if (was->is == UNKNOWN || same_value(was, at->stored))
                continue;
            wider.stored = unknown(m);
            pass(m, wider.stored->trail, at->object->trail, PASSED_TO_FIELD, at->field->name);
        }
        add_write(m, before, wider);
        has_changed |= at->field || is_first;
    }
    return has_changed;
}

/* Leaves the reads of one turn in `items`, and `*s` as it ends. */
static bool settle(machine *m, loop *self, state *s, loop_body *turn, void *context) {
    uint64_t births = m->births;
    node *outer = m->at.open;
    self->before = copy_state(m, s);
    self->first_values = (value **)allocate(m, s->size * sizeof(value *));
    bool goes_on = true;
    descend(m);
    for (size_t round = 0; !round || (goes_on && widen(m, self, s, births, round == 1)); round++) {
        *s = copy_state(m, &self->before);
        m->at.open = self->items = allocate(m, sizeof(node));
        *self->items = (node){NODE_LOOP, "array", .parent = outer};
        self->exit_count = 0;
        goes_on = turn(m, s, context);
    }
    m->at.depth--;
    m->at.open = outer;
    return goes_on;
}

void repeat(machine *m, state *s, value *count, loop_body *turn, void *context) {
    loop *self = allocate(m, sizeof *self);
    if (!settle(m, self, s, turn, context))
        refuse(m, "the body of a loop always throws");
    s->heap = self->before.heap;
    if (holds_reads(m, self->items)) {
        set_count(m, self->items, count);
        append_nodes(m, m->at.open, self->items);
    }
}

static value *count_turns(machine *m, const loop *self, const state *end) {
    if (self->exit_count != 1 || !self->is_counted)
        refuse(m, "a loop that reads is ended by something other than a count");
    size_t slot = self->counter->slot;
    const value *next = slot < end->top ? end->slots[slot] : NULL;
    bool is_up = next && next->number == 1;
    relation strict = is_up ? IS_BELOW : IS_ABOVE;
    relation loose = is_up ? IS_AT_MOST : IS_AT_LEAST;
    if (!next || next->loop != self || next->slot != slot || (!is_up && next->number != -1) ||
        (self->how != strict && self->how != loose && self->how != IS_UNEQUAL))
        refuse(m, "a loop that reads does not count in steps of one");
    value *first = calculate(m, OP_IADD, self->first_values[slot], number(m, self->counter->number));
    value *count = calculate(m, OP_ISUB, is_up ? self->bound : first, is_up ? first : self->bound);
    return calculate(m, OP_IADD, count, number(m, self->how == loose));
}

static void note_exit(machine *m, loop *self, const state *s, int target) {
    if (self->exit_count && self->exit != target)
        refuse(m, "a loop is left in more than one way");
    state after = copy_state(m, s);
    if (self->exit_count++) {
        after.heap = self->before.heap;
        join_states(m, &after, m->births, (test){0}, &self->after, s);
    }
    self->after = after;
    self->exit = target;
    self->is_counted = false;
}

static bool run(machine *m, state *s, int at, int stop, bool is_turn);

static bool take_turn(machine *m, state *s, void *context) {
    const loop *self = context;
    return run(m, s, self->start, self->start, true);
}

/* Gives the place where it goes on, or NOWHERE. */
static int run_loop(machine *m, state *s, int start) {
    const instruction *first = &m->at.method->instructions[start];
    loop *outer = m->at.loop;
    loop *self = m->at.loop = allocate(m, sizeof *self);
    *self = (loop){start, .body = first->body};
    bool turns = settle(m, self, s, take_turn, self);
    m->at.loop = outer;
    bool ends_at_eof = !self->exit_count && first->at_eof != NOWHERE && turns;
    if (!ends_at_eof && !self->exit_count)
        return NOWHERE;
    if (!turns && self->is_counted && self->bound)
        refuse(m, "the body of a loop always throws");
    if (holds_reads(m, self->items)) {
        if (ends_at_eof)
            self->items->count = "rest";
        else
            set_count(m, self->items, count_turns(m, self, s));
        append_nodes(m, m->at.open, self->items);
    }
    *s = ends_at_eof ? self->before : self->after;
    if (!ends_at_eof)
        return self->exit;
    s->top = m->at.method->local_count;
    push(m, s, unknown(m), 1);
    return first->at_eof;
}

/* ---- Branches ---- */

typedef struct branch {
    const instruction *at;
    int join;
} branch;

static int follow(machine *m, state *s, const instruction *at, bool jumps) {
    if (jumps && at->op == OP_CASE)
        pop(m, s, 1);
    return jumps ? at->jump : at->next;
}

static bool take_side(machine *m, state *s, value *jumps, void *context) {
    const branch *self = context;
    if (jumps->is != A_NUMBER)
        return split(m, s, &(value){A_CHOICE, .yes = number(m, 1), .no = number(m, 0)}, take_side, context);
    return run(m, s, follow(m, s, self->at, jumps->number), self->join, false);
}

static bool throws(const instruction *all, int at) {
    return at == NOWHERE || (at >= 0 && all[at].join == NOWHERE);
}

/* Gives the place where it goes on, or NOWHERE. */
static int run_branch(machine *m, state *s, const instruction *at, int stop) {
    int op = at->op;
    value *b = op == OP_CASE       ? number(m, at->operand)
               : op >= OP_IFNULL   ? new_value(m, (value){.is = A_NULL})
               : op < OP_IF_ICMPEQ ? number(m, 0)
                                   : decide(m, pop(m, s, 1));
    value *a = decide(m, pop(m, s, 1));
    if (op == OP_CASE)
        push(m, s, a, 1);
    relation how = op == OP_CASE ? IS_EQUAL : (relation)(op >= OP_IFNULL ? op - OP_IFNULL : (op - OP_IFEQ) % 6);
    value *jumps = decide(m, compare(m, how, a, b));
    if (jumps->is == A_NUMBER)
        return follow(m, s, at, jumps->number);
    const instruction *all = m->at.method->instructions;
    loop *around = m->at.loop;
    bool stays = around && around->body[at->jump];
    if (around && stays != around->body[at->next] && !throws(all, stays ? at->next : at->jump)) {
        state leaving = copy_state(m, s);
        note_exit(m, around, &leaving, follow(m, &leaving, at, !stays));
        bool is_swapped = b->loop == around;
        how = (how ^ !stays) ^ (is_swapped && how > IS_UNEQUAL ? IS_BELOW ^ IS_ABOVE : 0);
        around->how = how;
        around->counter = is_swapped ? b : a;
        around->bound = is_swapped ? a : b;
        around->is_counted =
            around->counter->loop == around && m->at.open == around->items && !holds_reads(m, m->at.open);
        return follow(m, s, at, stays);
    }
    bool meets = at->join >= 0 && !at->body && (!around || around->body[at->join]);
    branch sides = {at, meets ? at->join : stop};
    return split(m, s, jumps, take_side, &sides) ? sides.join : NOWHERE;
}

/* Old values may end before what a method reads while it catches EOFException. */
static bool execute_guarded(machine *m, state *s, const instruction *at) {
    node *last = m->at.open->first ? m->at.open->last : NULL;
    if (!execute(m, s, at))
        return false;
    node *read = last ? last->next : m->at.open->first;
    if (read && read->kind < NODE_IF && !read->counter && !m->at.loop)
        read->may_be_cut |= survives_eof(m, m->at.method, at);
    return true;
}

static bool run(machine *m, state *s, int at, int stop, bool is_turn) {
    const instruction *all = m->at.method->instructions;
    for (loop *around = m->at.loop; at != stop || is_turn; is_turn = false) {
        spend(m, 1);
        if (throws(all, at))
            return false;
        if (at == AT_RETURN || (around && at == around->start && !is_turn))
            refuse(m, "its branches are too entangled");
        if (around && !around->body[at]) {
            note_exit(m, around, s, at);
            return false;
        }
        const instruction *now = &all[at];
        if (now->body && !is_turn)
            at = run_loop(m, s, at);
        else if (now->jump != NOWHERE && now->op != OP_JSR)
            at = run_branch(m, s, now, stop);
        else
            at = execute_guarded(m, s, now) ? now->next : NOWHERE;
    }
    return true;
}

bool run_method(machine *m, state *s, java_member *method, value **arguments, size_t count) {
    const position outer = m->at;
    m->at.method = method;
    m->at.loop = NULL;
    descend(m);
    prepare_method(m, method);
    state inner = {.size = method->local_count + method->stack_size, .heap = s->heap};
    inner.slots = (value **)allocate(m, inner.size * sizeof(value *));
    bytes parameters = method->descriptor;
    for (size_t i = 0; i < count; i++)
        push(m, &inner, arguments[i], i || method->flags & ACC_STATIC ? take_parameter(&parameters) : 1);
    for (size_t slot = 0; slot < inner.top; slot++)
        if (inner.slots[slot] && inner.slots[slot]->is == THE_INPUT && handler_uses(m, method, slot))
            refuse(m, "it reads after it catches an exception");
    inner.top = method->local_count;
    bool goes_on = run(m, &inner, 0, AT_RETURN, false);
    s->heap = inner.heap;
    s->result = inner.result;
    m->at = outer;
    return goes_on;
}
