/* The nodes of a layout: how they get their names, are put more briefly, and are spelled as a schema. */
#include "decode/jar/machine.h"
#include "writable/words.h"

#include <inttypes.h>

#define TRAIL_LIMIT 32
#define NAME_LIMIT 100
#define TRAILING_LIMIT 16 /* each lies in the one before, and a schema's depth is bounded */

/* Whether it is itself kept in a field or a collection. */
static bool is_stored(const trail *self) {
    for (size_t i = 0; self && self->how == PASSED_AS_IS && i < TRAIL_LIMIT; i++)
        self = self->next;
    return self && self->how > PASSED_AS_IS;
}

void pass(machine *m, trail *from, trail *to, passage how, bytes name) {
    spend(m, 1);
    const trail *at = to;
    for (size_t i = 0; at && at != from && i < TRAIL_LIMIT; i++)
        at = at->next;
    bool is_named = is_stored(from->next) && from->how >= how;
    if (at != from && !is_stored(from) && !is_named)
        *from = (trail){to, how, name};
}

void append_nodes(machine *m, node *parent, node *first) {
    if (first)
        *(parent->first ? &parent->last->next : &parent->first) = first;
    for (node *each = first; each; each = each->next) {
        spend(m, 1);
        each->parent = parent;
        if (each->otherwise) {
            each->otherwise->parent = parent;
            each->otherwise->next = each->next;
        }
        parent->last = each;
    }
}

node *emit(machine *m, node_kind kind, const char *type) {
    node *made = allocate(m, sizeof *made);
    *made = (node){kind, type, .trail = allocate(m, sizeof(trail))};
    append_nodes(m, m->at.open, made);
    return made;
}

bool holds_reads(machine *m, const node *parent) {
    spend(m, 1);
    for (const node *at = parent->first; at; at = at->next)
        if (at->kind <= NODE_BYTES || holds_reads(m, at) || (at->otherwise && holds_reads(m, at->otherwise)))
            return true;
    return false;
}

bool same_reads(const node *a, const node *b) {
    for (; a && b; a = a->next, b = b->next)
        if (a->kind != b->kind || a->kind >= NODE_IF || a->counter != b->counter ||
            !bytes_is(bytes_of_string(a->type), b->type) || !bytes_is(bytes_of_string(a->count), b->count) ||
            !same_reads(a->first, b->first))
            return false;
    return a == b;
}

/* ---- Putting it more briefly ---- */

static void count_uses(machine *m, node *first, uint64_t depth) {
    for (node *at = first; at; at = at->next) {
        spend(m, depth * depth); /* for count_outer_uses */
        node *used = at->counter ? at->counter : at->test.field;
        if (used)
            used->use_count++;
        count_uses(m, at->first, depth + 1);
        if (at->otherwise)
            count_uses(m, at->otherwise->first, depth + 1);
    }
}

static bool is_spare(const node *self, size_t use_count) {
    return self->kind == NODE_TYPE && self->use_count == use_count && !is_stored(self->trail);
}

/* How often what `self` holds is used, less the uses in `self` of what `top` holds. */
static size_t count_outer_uses(const node *self, const node *top) {
    const node *used = self->counter ? self->counter : self->kind >= NODE_IF ? self->test.field : NULL;
    while (used && used != top)
        used = used->parent;
    size_t count = self->use_count - (used != NULL);
    for (const node *at = self->first; at; at = at->next)
        count += count_outer_uses(at, top);
    for (const node *at = self->otherwise ? self->otherwise->first : NULL; at; at = at->next)
        count += count_outer_uses(at, top);
    return count;
}

static bool is_used_outside(const node *self) {
    return count_outer_uses(self, self) != 0;
}

static node *only_child(const node *self) {
    return self->first && !self->first->next && self->first->kind < NODE_IF ? self->first : NULL;
}

/* Whether the test passes all counts above 0, and not -1 or not 0. */
static bool guards_count(test self, bool *allows_null) {
    int64_t least = self.number + (self.number < INT64_MAX && self.how != IS_AT_LEAST);
    *allows_null |= self.how != IS_UNEQUAL || least == 0;
    return (self.how == IS_UNEQUAL || self.how == IS_ABOVE || self.how == IS_AT_LEAST) && (least == 0 || least == 1);
}

/* A count that only its array or bytes use, with its checks and guards, becomes part of that. Gives what is left. */
static node *with_count(machine *m, node *count) {
    const writable *type = count->kind == NODE_TYPE ? writable_find_field_type(bytes_of_string(count->type)) : NULL;
    size_t uses = 1;
    node *after = count->next;
    for (; after && after->kind == NODE_CHECK && after->test.field == count; after = after->next)
        uses++;
    bool allows_null = false;
    node *counted = after;
    for (; counted && counted->kind == NODE_IF && counted->test.field == count && !counted->otherwise &&
           !counted->first->next && guards_count(counted->test, &allows_null);
         counted = counted->first)
        uses++;
    if (!type || type->kind != KIND_INTEGER || !counted || counted->counter != count || !is_spare(count, uses))
        return count;
    counted->counter = NULL;
    counted->count = format_text(m, "%s%s", count->type, allows_null && !type->is_unsigned ? "?" : "");
    counted->next = after->next;
    return counted;
}

/* A flag that only guards one field becomes part of that. */
static node *with_flag(node *flag) {
    node *guard = flag->next;
    if (!is_spare(flag, 1) || strcmp(flag->type, "boolean") != 0 || !guard || guard->kind != NODE_IF ||
        guard->test.field != flag || guard->otherwise || !only_child(guard) || is_used_outside(guard->first))
        return flag;
    guard->kind = NODE_OPTIONAL;
    guard->type = guard->test.how == IS_UNEQUAL ? "optional" : "nullable";
    return guard;
}

static void shorten(machine *m, node *parent) {
    node *kept = NULL;
    for (node *at = STEAL(parent->first), *next; at; at = next) {
        next = at->next;
        if (at->moment && !at->use_count && at->trail->how == PASSED_AS_IS && !strcmp(at->type, "long"))
            at->type = at->moment;
        shorten(m, at);
        if (at->otherwise)
            shorten(m, at->otherwise);
        if (at->kind == NODE_STRUCT && only_child(at) && at->first->is_whole) {
            at->first->is_whole = false;
            at->first->trail = at->first->use_count && !is_stored(at->trail) ? at->first->trail : at->trail;
            at->first->name = bytes_of(NULL, 0);
            at->first->may_be_cut |= at->may_be_cut;
            at = at->first;
        }
        if (at->otherwise && !at->otherwise->first)
            at->otherwise = NULL;
        if (at->otherwise && !at->first)
            at = at->otherwise;
        if (at->first || (at->kind != NODE_STRUCT && at->kind != NODE_IF)) {
            at->next = kept;
            kept = at;
        }
    }
    node *first = NULL; /* from the last to the first, since each looks at what follows it */
    bool may_trail = parent->kind != NODE_IF || !parent->test.field->may_be_cut;
    size_t trailing_count = 0;
    for (node *at = kept, *earlier; at; at = earlier) {
        earlier = at->next;
        at->next = first;
        first = with_flag(with_count(m, at));
        if (at->may_be_cut && may_trail && trailing_count++ < TRAILING_LIMIT) {
            node *trailing = allocate(m, sizeof *trailing);
            trailing->kind = NODE_IF; /* with no test */
            append_nodes(m, trailing, first);
            first = trailing;
        }
    }
    append_nodes(m, parent, first);
}

/* ---- Names ---- */

static node *first_field(node *self) {
    for (node *at = self->first; at; at = at->next) {
        node *found = at->kind < NODE_IF && !at->use_count ? at : first_field(at);
        if (found)
            return found;
    }
    return NULL;
}

static bytes cleaned(machine *m, const char *prefix, bytes name) {
    for (size_t at; (at = bytes_find(name, bytes_of("$$", 2))) + 2 < name.size;) /* Scala puts the class before it */
        name = bytes_after(name, at + 2);
    char *text = (char *)format_text(m, "%s%.*s", prefix, (int)MIN(name.size, NAME_LIMIT), (const char *)name.data);
    bool is_valid = bytes_is(bytes_of_string(text), quote(bytes_of_string(text)).text);
    for (char *at = text; *at; at++)
        if (!byte_is_of_identifier((uint8_t)*at) || (!is_valid && *at & 0x80))
            *at = '_';
    return bytes_of_string(text);
}

/* By the outermost field on its trail. For a loop, that comes after the trail has entered a collection. */
static void name_by_trail(machine *m, node *self, const trail *end) {
    const node *source = self;
    size_t skipped = 0;
    while ((source->kind == NODE_LOOP || source->kind == NODE_OPTIONAL) && !is_stored(source->trail) &&
           first_field((node *)source)) {
        skipped += source->kind == NODE_LOOP;
        source = first_field((node *)source);
    }
    bytes outer = {0};
    bool is_computed = false;
    size_t level = 0;
    const trail *at = source->trail;
    for (size_t i = 0; at && at != end && i < TRAIL_LIMIT; i++, at = at->next) {
        bool enters = at->how == PASSED_AS_KEY || at->how == PASSED_AS_ELEMENT;
        if (enters && level++ >= skipped && outer.size)
            break;
        is_computed |= at->how == PASSED_TO_ARITHMETIC && !outer.size;
        if (at->how == PASSED_TO_FIELD) {
            self->inner_name = self->inner_name.size || level < skipped ? self->inner_name : cleaned(m, "", at->name);
            outer = at->name;
        }
    }
    bytes fallback = source->name.size ? source->name : self->name;
    if (outer.size && (is_stored(source->trail) || !self->use_count || !fallback.size))
        self->name = cleaned(m, is_computed ? "stored_" : "", outer);
    else if (fallback.size)
        self->name = cleaned(m, "", fallback);
    else
        self->name = bytes_of_string(self->use_count ? "tag" : self->kind == NODE_LOOP ? "items" : "value");
    if (self->use_count && (writable_find_field_type(self->name) || bytes_is(self->name, "rest") ||
                            bytes_is(self->name, "not") || byte_is_one_of(self->name.data[0], "0123456789")))
        self->name = cleaned(m, "_", self->name);
}

/* The fields of a struct follow each other in this order, under whatever conditions. */
static node *next_field(machine *m, const node *scope, const node *at) {
    do {
        spend(m, 1);
        if ((at == scope || at->kind == NODE_IF) && at->first) {
            at = at->first;
            continue;
        }
        while (at != scope && !at->otherwise && !at->next)
            at = at->parent;
        if (at == scope)
            return NULL;
        at = at->otherwise ? at->otherwise : at->next;
    } while (at->kind >= NODE_IF);
    return (node *)at;
}

#define FOR_FIELDS(each, scope) for (node *each = next_field(m, scope, scope); each; each = next_field(m, scope, each))

static bool exclude_each_other(machine *m, const node *a, const node *b) {
    for (const node *x = a->parent; x->kind == NODE_IF; x = x->parent)
        for (const node *y = b->parent; y->kind == NODE_IF; y = y->parent, spend(m, 1))
            if (x->otherwise == y)
                return true;
    return false;
}

static bool clashes(machine *m, const node *scope, node *field) {
    for (node *each = next_field(m, scope, scope); each != field; each = next_field(m, scope, each)) {
        if (!bytes_equal(each->name, field->name))
            continue;
        if (!exclude_each_other(m, each, field) ||
            ((each->use_count || field->use_count) && !bytes_is(bytes_of_string(each->type), field->type)))
            return true;
        each->has_twin = field->has_twin = true;
    }
    return false;
}

/* Whether a loop's fields go to different collections, so that none of those names it. */
static bool fills_several(machine *m, const node *loop, const trail *end) {
    for (node *each = loop->first; each; each = each->next) {
        node alone = {NODE_LOOP, .first = &(node){each->kind, .first = each->first, .trail = each->trail}};
        name_by_trail(m, &alone, end);
        if (each->kind < NODE_IF && !each->use_count && alone.inner_name.size && !bytes_equal(alone.name, loop->name))
            return true;
    }
    return false;
}

static void name_fields(machine *m, node *scope, const trail *end) {
    end = scope->kind == NODE_STRUCT ? scope->trail : end;
    FOR_FIELDS (each, scope) {
        name_by_trail(m, each, end);
        if (each->kind == NODE_LOOP && fills_several(m, each, end))
            each->name = bytes_of_string("items");
    }
    FOR_FIELDS (each, scope) {
        bytes name = each->name;
        bool is_shared = false;
        FOR_FIELDS (other, scope)
            is_shared |= bytes_equal(other->name, name) && !bytes_equal(other->inner_name, each->inner_name) &&
                         each->inner_name.size && other->inner_name.size;
        FOR_FIELDS (other, scope)
            if (is_shared && bytes_equal(other->name, name) && other->inner_name.size &&
                !bytes_equal(other->inner_name, name))
                other->name = cleaned(m, format_text(m, "%s_", (const char *)name.data), other->inner_name);
    }
    FOR_FIELDS (each, scope) {
        const char *name = (const char *)each->name.data;
        for (size_t number = 2; clashes(m, scope, each); number++)
            each->name = bytes_of_string(format_text(m, "%s_%zu", name, number));
        name_fields(m, each, end);
    }
}

/* ---- Spelling ---- */

static const node *scope_of(const node *self) {
    do
        self = self->parent;
    while (self && self->kind == NODE_IF);
    return self;
}

/* Whether its items are spelled in braces. */
static bool has_braces(const node *self) {
    return self->kind == NODE_STRUCT || !(only_child(self) || !strcmp(self->type, "map"));
}

/* As the parser of schemas will find it: in the nearest struct that has the name, and from there through structs. */
static void spell_path(machine *m, const node *user, const node *field, buffer *out) {
    const char *path = (const char *)field->name.data;
    for (const node *step = field; step->is_spelled; step = scope_of(step)) {
        const node *scope = scope_of(user);
        bool is_hidden = false;
        for (; scope && scope != scope_of(step); scope = scope_of(scope))
            FOR_FIELDS (each, scope)
                is_hidden |= each->is_spelled && bytes_equal(each->name, step->name);
        if (scope && !is_hidden) {
            buffer_put_string(out, path);
            return;
        }
        const node *holder = scope_of(step);
        if (scope || !holder || holder->kind != NODE_STRUCT || holder->has_twin || !holder->name.size)
            break;
        path = format_text(m, "%s.%s", (const char *)holder->name.data, path);
    }
    refuse(m, "a count or a test uses something that a schema cannot name there");
}

static void spell_test(machine *m, const node *user, buffer *out) {
    static const char *const marks[] = {"==", "!=", "<", ">=", ">", "<=", "&", "&"};
    test self = user->test;
    const writable *type =
        self.field->kind == NODE_TYPE ? writable_find_field_type(bytes_of_string(self.field->type)) : NULL;
    if (!type)
        refuse(m, "it tests something that a schema cannot");
    bool is_flag = type->kind == KIND_BOOLEAN;
    buffer_put_string(out, self.how == HAS_NO_BITS || (is_flag && self.how == IS_EQUAL) ? "not " : "");
    spell_path(m, user, self.field, out);
    quoted text = quote(self.text);
    if (!bytes_is(self.text, text.text) || strchr(text.text, '"'))
        refuse(m, "it compares with a string that a schema cannot spell");
    if (writable_has_characters(type))
        buffer_printf(out, " %s \"%s\"", marks[self.how], text.text);
    else if (!is_flag)
        buffer_printf(out, " %s %" PRId64, marks[self.how], self.number);
}

static void spell_items(machine *m, node *parent, int indent, buffer *out);

static void spell_block(machine *m, node *parent, int indent, buffer *out) {
    buffer_put_string(out, "{\n");
    spell_items(m, parent, indent + 4, out);
    buffer_printf(out, "%*s}", indent, "");
}

static passage role_of(const node *self) {
    while (self->kind == NODE_OPTIONAL)
        self = self->first;
    const trail *at = self->trail;
    for (size_t i = 0; at && at->how <= PASSED_AS_IS && i < TRAIL_LIMIT; i++)
        at = at->next;
    return at ? at->how : PASSED_NOWHERE;
}

static void spell_type(machine *m, node *self, int indent, buffer *out) {
    node *key = self->kind == NODE_LOOP ? self->first : NULL;
    if (key && key->next && !key->next->next && key->kind < NODE_IF && key->next->kind < NODE_IF &&
        role_of(key) == PASSED_AS_KEY && !is_used_outside(key))
        self->type = "map";
    if (self->kind != NODE_STRUCT)
        buffer_printf(out, "%s%s", self->type, self->kind == NODE_TYPE ? "" : "(");
    if (self->counter)
        spell_path(m, self, self->counter, out);
    buffer_put_string(out, self->counter && self->kind == NODE_LOOP ? "?" : self->count); /* Java takes any count */
    buffer_put_string(out, self->kind == NODE_LOOP ? ", " : "");
    if (self->first && has_braces(self)) {
        spell_block(m, self, indent, out);
    } else {
        for (node *each = self->first; each; each = each->next) {
            spell_type(m, each, indent, out);
            buffer_put_string(out, each->next ? ", " : "");
        }
    }
    buffer_put_string(out, self->kind == NODE_STRUCT || self->kind == NODE_TYPE ? "" : ")");
}

static void spell_if(machine *m, node *self, int indent, buffer *out) {
    buffer_put_string(out, !self->test.field ? "trailing" : self->kind == NODE_IF ? "if " : "check ");
    if (self->test.field)
        spell_test(m, self, out);
    if (self->kind == NODE_CHECK)
        return;
    buffer_put_u8(out, ' ');
    spell_block(m, self, indent, out);
    node *rest = self->otherwise ? self->otherwise->first : NULL;
    buffer_put_string(out, rest ? " else " : "");
    if (rest && rest->kind == NODE_IF && rest->test.field && !rest->next)
        spell_if(m, rest, indent, out);
    else if (rest)
        spell_block(m, self->otherwise, indent, out);
}

static void spell_items(machine *m, node *parent, int indent, buffer *out) {
    for (node *at = parent->first; at; at = at->next) {
        buffer_printf(out, "%*s", indent, "");
        if (at->kind >= NODE_IF) {
            spell_if(m, at, indent, out);
        } else {
            buffer_printf(out, "%s: ", (const char *)at->name.data);
            at->is_spelled = at->kind == NODE_STRUCT;
            spell_type(m, at, indent, out);
            at->is_spelled = true;
        }
        buffer_put_u8(out, '\n');
    }
}

void spell_layout(machine *m, node *top, buffer *out) {
    count_uses(m, top->first, 1);
    shorten(m, top);
    name_fields(m, top, NULL);
    node *whole = top->first;
    if (!whole) {
        buffer_put_string(out, "sized(0, NullWritable)\n");
    } else if (whole->kind == NODE_STRUCT) {
        spell_items(m, whole, 0, out);
    } else {
        buffer_put_string(out, writable_find_field_type(bytes_of_string(whole->type)) ? "value: " : "");
        spell_type(m, whole, 0, out);
        buffer_put_u8(out, '\n');
    }
}
