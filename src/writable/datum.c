#include "writable/datum.h"

#include "base/buffer.h"
#include "base/charset.h"
#include "writable/words.h"

#include <inttypes.h>
#include <stdio.h>

#define ITEM_COST 8
#define FEW_KEYS 16

datum *datum_member(const datum *self, bytes name) {
    for (datum *item = self->kind == VALUE_OBJECT ? self->first : NULL; item; item = item->next)
        if (bytes_equal(datum_name(item), name))
            return datum_resolve(item);
    return NULL;
}

typedef struct digits {
    char text[24];
} digits;

static bytes spell(int64_t number, digits *room) {
    return bytes_of(room->text, (size_t)snprintf(room->text, sizeof room->text, "%" PRId64, number));
}

/* Gives the item that the start of `*path` names, and takes that name off. */
static datum *find_step(const datum *self, bytes *path) {
    datum *best = NULL;
    size_t best_size = 0;
    int64_t index = 0;
    for (datum *item = datum_is_container(self) ? self->first : NULL; item; item = item->next) {
        digits room;
        bytes name = self->kind == VALUE_ARRAY ? spell(index++, &room) : datum_name(item);
        if (self->kind == VALUE_ENTRIES) {
            const datum *key = datum_resolve(item);
            item = item->next;
            if (!datum_is_string(key) && key->kind != VALUE_INTEGER)
                continue;
            name = datum_is_string(key) ? key->text : spell(key->integer, &room);
        }
        if (field_path_starts_with(*path, name) && name.size > best_size) {
            best = item;
            best_size = name.size;
        }
    }
    *path = bytes_after(*path, best_size + 1);
    return datum_resolve(best);
}

datum *datum_find(datum *self, bytes path) {
    self = datum_resolve(self);
    while (self && path.size)
        self = find_step(self, &path);
    return self;
}

typedef struct report {
    value_sink to; /* without a function, the value is only measured */
    uint64_t allowance;
    uint64_t visits_left;
    size_t cycle_count;
    size_t deepest;
    buffer pointer; /* to an open container; those to the containers around it are its starts */
    seqfs_error *error;
} report;

/* An open container, and the item of it that is being reported. */
typedef struct level {
    struct level *outer;
    const datum *container;
    value_event item;
    size_t pointer_size; /* 0 until a reference has needed it */
} level;

static RESULT refuse_growth(report *self) {
    return fail(self->error, SEQFS_ERR_INVALID, "its references make it far larger than it is stored");
}

static RESULT charge(report *self, uint64_t cost) {
    if (cost > self->allowance)
        return refuse_growth(self);
    self->allowance -= cost;
    return SEQFS_OK;
}

static inline RESULT tell(report *self, const value_event *event) {
    return self->to.take ? self->to.take(self->to.context, event, self->error) : SEQFS_OK;
}

static int compare_keys(const void *a, const void *b) {
    return bytes_compare(*(const bytes *)a, *(const bytes *)b);
}

static RESULT has_names_for_keys(report *self, const datum *map, bool *out) {
    size_t count = 0;
    *out = false;
    for (datum *item = map->first; item; item = item->next->next, count++) {
        const datum *key = datum_resolve(item);
        if (key->kind != VALUE_TEXT && key->kind != VALUE_BYTES)
            return SEQFS_OK;
        TRY(charge(self, key->text.size));
        if (key->kind == VALUE_BYTES && !charset_is_valid(CHARSET_UTF8, key->text))
            return SEQFS_OK;
    }
    bytes few[FEW_KEYS];
    AUTO_FREE bytes *many = count > FEW_KEYS ? malloc(count * sizeof *many) : NULL;
    bytes *keys = count > FEW_KEYS ? many : few;
    if (!keys)
        return fail_memory(self->error);
    count = 0;
    for (datum *item = map->first; item; item = item->next->next)
        keys[count++] = datum_resolve(item)->text;
    if (many)
        qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 1; i < count; i++)
        for (size_t other = many ? i - 1 : 0; other < i; other++)
            if (bytes_equal(keys[other], keys[i]))
                return SEQFS_OK;
    *out = true;
    return SEQFS_OK;
}

static void put_step(const value_event *item, buffer *out) {
    if (item->within == VALUE_ENTRIES) {
        buffer_printf(out, "/%zu/%s", item->index / 2, item->index % 2 ? "value" : "key");
    } else if (item->within == VALUE_ARRAY) {
        buffer_printf(out, "/%zu", item->index);
    } else {
        buffer_put_u8(out, '/');
        for (size_t i = 0; i < item->name.size; i++) {
            uint8_t byte = item->name.data[i];
            if (byte == '~' || byte == '/')
                buffer_put_string(out, byte == '~' ? "~0" : "~1");
            else
                buffer_put_u8(out, byte);
        }
    }
}

/* Gives the size of the pointer to the level's container. */
static size_t spell_pointer(level *at, buffer *pointer) {
    if (at->pointer_size)
        return at->pointer_size;
    pointer->size = at->outer ? spell_pointer(at->outer, pointer) : 0;
    if (at->outer)
        put_step(&at->outer->item, pointer);
    else
        buffer_put_u8(pointer, '#');
    return at->pointer_size = pointer->size;
}

static RESULT report_cycle(report *self, const datum *target, level *at, value_event event) {
    while (at->outer && at->container != target)
        at = at->outer;
    size_t size = spell_pointer(at, &self->pointer);
    TRY(buffer_check(&self->pointer, self->error));
    TRY(charge(self, size));
    self->cycle_count++;
    event.kind = VALUE_REFERENCE;
    event.depth = at->item.depth - 1;
    event.text = bytes_first(buffer_bytes(&self->pointer), size);
    return tell(self, &event);
}

static RESULT report_container(report *self, datum *container, level *at, value_event *event);

/* `event` has the item's place, and gets the rest. */
static inline RESULT report_item(report *self, datum *item, level *at, value_event *event) {
    event->kind = item->kind;
    bool has_text = datum_is_string(item) || (item->kind >= VALUE_DECIMAL && item->kind <= VALUE_TIMESTAMP);
    TRY(charge(self, ITEM_COST + event->name.size + (has_text ? item->text.size : 0)));
    if (datum_is_container(item))
        return report_container(self, item, at, event);
    if (has_text)
        event->text = item->text;
    else
        event->bits = item->bits;
    return tell(self, event);
}

static RESULT report_items(report *self, level *inner) {
    bool keys_are_names = inner->container->kind != inner->item.within;
    for (datum *item = inner->container->first; item; item = item->next, inner->item.index++) {
        inner->item.name = keys_are_names ? datum_resolve(item)->text : datum_name(item);
        if (keys_are_names) {
            inner->item.name_is_bytes = datum_resolve(item)->kind == VALUE_BYTES;
            item = item->next;
        }
        TRY(report_item(self, datum_resolve(item), inner, &inner->item));
    }
    inner->item.kind = VALUE_END;
    return tell(self, &inner->item);
}

static RESULT reach_depth(report *self, size_t depth) {
    self->deepest = MAX(self->deepest, depth);
    if (depth > DATUM_DEPTH_LIMIT)
        return fail(self->error, SEQFS_ERR_INVALID, "it is nested over %d deep", DATUM_DEPTH_LIMIT);
    return SEQFS_OK;
}

static RESULT walk_container(report *self, datum *container, level *at, value_event *event) {
    TRY(reach_depth(self, event->depth + 1));
    bool is_object = false;
    if (container->kind == VALUE_ENTRIES)
        TRY(has_names_for_keys(self, container, &is_object));
    if (is_object)
        event->kind = VALUE_OBJECT;
    TRY(tell(self, event));
    level inner = {at, container, {.within = event->kind, .depth = event->depth + 1}, 0};
    container->is_open = true;
    seqfs_status status = report_items(self, &inner);
    container->is_open = false;
    return status;
}

static RESULT measure_container(report *self, datum *container, level *at, value_event *event) {
    if (container->height) {
        TRY(reach_depth(self, event->depth + container->height));
        return charge(self, container->cost);
    }
    uint64_t allowance = self->allowance;
    size_t cycle_count = self->cycle_count;
    size_t deepest = self->deepest;
    self->deepest = 0;
    TRY(walk_container(self, container, at, event));
    if (self->cycle_count == cycle_count) {
        container->height = (uint8_t)(self->deepest - event->depth);
        container->cost = (size_t)(allowance - self->allowance);
    } else {
        for (const datum *item = container->first; item; item = item->next)
            if (self->visits_left-- == 0)
                return refuse_growth(self);
    }
    self->deepest = MAX(self->deepest, deepest);
    return SEQFS_OK;
}

static seqfs_status report_container(report *self, datum *container, level *at, value_event *event) {
    if (at && container->is_open)
        return report_cycle(self, container, at, *event);
    return self->to.take ? walk_container(self, container, at, event) : measure_container(self, container, at, event);
}

static RESULT report_top(report *self, datum *top) {
    seqfs_status status = report_item(self, datum_resolve(top), NULL, &(value_event){0});
    buffer_free(&self->pointer);
    return status;
}

seqfs_status datum_report(datum *self, uint64_t allowance, value_sink to, seqfs_error *error) {
    return report_top(&(report){to, allowance, .error = error}, self);
}

seqfs_status datum_measure(datum *self, uint64_t allowance, uint64_t visits, seqfs_error *error) {
    return report_top(&(report){.allowance = allowance, .visits_left = visits, .error = error}, self);
}
