/* Each layout that a value may have is merged into one outline. Where they disagree, it is OUTLINE_ANY. */
#include "writable/outline.h"

#include "writable/schema.h"
#include "writable/words.h"

/* Classes that hold each other can spell a very large tree in a few words. */
#define SHAPE_BUDGET 20000
#define CLASS_DEPTH_LIMIT 8

typedef struct merging {
    const class_set *classes;
    const known_class *open[CLASS_DEPTH_LIMIT];
    size_t open_count;
    size_t visited;
    bool recurs; /* a class holds itself, so the value as a whole has no fixed shape */
    seqfs_error *error;
} merging;

void outline_close(outline *self) {
    for (outline *next; self; self = next) {
        next = self->next;
        outline_close(self->first);
        free(self->name);
        free(self);
    }
}

/* False when it is something else already. */
static bool become(outline *self, outline_kind kind) {
    self->kind = self->kind == OUTLINE_NULL || self->kind == kind ? kind : OUTLINE_ANY;
    if (self->kind == OUTLINE_ANY)
        outline_close(STEAL(self->first));
    return self->kind == kind;
}

static RESULT need_child(outline *parent, bytes name, outline **out, seqfs_error *error) {
    outline **link = &parent->first;
    while (*link && !bytes_is(name, (*link)->name))
        link = &(*link)->next;
    if (*link) {
        *out = *link;
        return SEQFS_OK;
    }
    AUTO(outline) *added = calloc(1, sizeof *added);
    if (!added || !(added->name = strndup((const char *)name.data, name.size)))
        return fail_memory(error);
    *out = *link = STEAL(added);
    return SEQFS_OK;
}

static void merge_scalar(outline *into, const writable *type) {
    static const outline_kind kinds[] = {
        [KIND_OPAQUE] = OUTLINE_BYTES, [KIND_BOOLEAN] = OUTLINE_BOOLEAN, [KIND_INTEGER] = OUTLINE_INTEGER,
        [KIND_FLOAT] = OUTLINE_REAL,   [KIND_DIGEST] = OUTLINE_TEXT,     [KIND_CHAR] = OUTLINE_TEXT,
        [KIND_TEXT] = OUTLINE_TEXT,    [KIND_BINARY] = OUTLINE_BYTES};
    into->stores_null |= type->kind == KIND_NULL;
    if (type->kind != KIND_NULL && become(into, kinds[type->kind]))
        into->width = MAX(into->width, type->width);
}

static void merge_logical(outline *into, logical_type type) {
    bool differs = type.precision > LOGICAL_PRECISION_LIMIT ||
                   (into->precision && (into->precision != type.precision || into->scale != type.scale));
    become(into, differs                           ? OUTLINE_ANY
                 : type.precision                  ? OUTLINE_DECIMAL
                 : type.stored->kind == VALUE_DATE ? OUTLINE_DATE
                 : type.stored->is_local           ? OUTLINE_LOCAL_TIMESTAMP
                                                   : OUTLINE_TIMESTAMP);
    into->precision = type.precision;
    into->scale = type.scale;
}

static RESULT merge(merging *self, outline *into, const shape *what);

/* Goes into `root`, which is that of `class`, or with NULL the target of a link. */
static RESULT merge_within(merging *self, outline *into, const known_class *class, const shape *root) {
    if (!root || self->recurs || self->open_count == CLASS_DEPTH_LIMIT) {
        become(into, OUTLINE_ANY);
        return SEQFS_OK;
    }
    self->open[self->open_count++] = class;
    seqfs_status status = merge(self, into, root);
    self->open_count--;
    return status;
}

static RESULT merge_class(merging *self, outline *into, bytes name) {
    const known_class *found = self->classes ? class_set_find(self->classes, name) : NULL;
    if (found && found->stock) {
        merge_scalar(into, found->stock);
        return SEQFS_OK;
    }
    for (size_t i = 0; i < self->open_count; i++)
        self->recurs = self->recurs || self->open[i] == found;
    return merge_within(self, into, found, found ? found->schema.root : NULL);
}

static RESULT merge_link(merging *self, outline *into, const shape *link) {
    for (const shape *at = link; at; at = at->parent)
        self->recurs = self->recurs || at == link->target;
    return merge_within(self, into, NULL, link->target);
}

static RESULT merge_child(merging *self, outline *parent, bytes name, const shape *what) {
    outline *child;
    TRY(need_child(parent, name, &child, self->error));
    return merge(self, child, what);
}

static RESULT merge_fields(merging *self, outline *into, const shape *items) {
    for (const shape *item = items->first; item; item = item->next) {
        if (item->kind == SHAPE_FIELD)
            TRY(merge_child(self, into, item->name, item->first));
        else if (item->kind == SHAPE_IF)
            TRY(merge_fields(self, into, item));
    }
    return SEQFS_OK;
}

static RESULT merge_container(merging *self, outline *into, const shape *what) {
    if (!become(into, what->kind == SHAPE_STRUCT ? OUTLINE_STRUCT
                      : what->kind == SHAPE_MAP  ? OUTLINE_MAP
                                                 : OUTLINE_ARRAY))
        return SEQFS_OK;
    if (what->kind == SHAPE_ARRAY)
        return merge_child(self, into, bytes_of_string("item"), what->first);
    if (what->kind == SHAPE_STRUCT) {
        TRY(merge_fields(self, into, what));
    } else {
        TRY(merge_child(self, into, bytes_of_string("key"), what->first));
        TRY(merge_child(self, into, bytes_of_string("value"), what->first->next));
    }
    const outline *first = into->first;
    if (!first || (what->kind == SHAPE_MAP && (first->kind == OUTLINE_NULL || first->kind > OUTLINE_BYTES)))
        become(into, OUTLINE_ANY);
    return SEQFS_OK;
}

static seqfs_status merge(merging *self, outline *into, const shape *what) {
    if (++self->visited > SHAPE_BUDGET) {
        become(into, OUTLINE_ANY);
        return SEQFS_OK;
    }
    into->stores_null |= what->kind == SHAPE_OPTIONAL || what->kind == SHAPE_NULLABLE || what->count.allows_null;
    switch (what->kind) {
    case SHAPE_SCALAR:
        merge_scalar(into, what->scalar);
        return SEQFS_OK;
    case SHAPE_LOGICAL:
        merge_logical(into, what->logical);
        return SEQFS_OK;
    case SHAPE_BYTES:
    case SHAPE_STRING:
    case SHAPE_SYMBOL:
        become(into, what->kind == SHAPE_BYTES ? OUTLINE_BYTES : OUTLINE_TEXT);
        return SEQFS_OK;
    case SHAPE_LINK:
        return merge_link(self, into, what);
    case SHAPE_CLASS:
        return merge_class(self, into, what->name);
    case SHAPE_STRUCT:
    case SHAPE_ARRAY:
    case SHAPE_MAP:
        return merge_container(self, into, what);
    default: /* the choices of an either, or what a wrapper holds */
        for (const shape *child = what->first; child; child = child->next)
            TRY(merge(self, into, child));
        return SEQFS_OK;
    }
}

/* The link to the part that datum_find would give, or NULL where the data decide. */
static outline **find_field(outline **at, bytes path) {
    while (path.size) {
        outline **best = NULL;
        size_t size = 0;
        if ((*at)->kind == OUTLINE_ARRAY) {
            best = &(*at)->first;
            size = bytes_find(path, bytes_of_string("."));
        }
        for (outline **each = &(*at)->first; (*at)->kind == OUTLINE_STRUCT && *each; each = &(*each)->next) {
            bytes name = bytes_of_string((*each)->name);
            if (!field_path_starts_with(path, name))
                continue;
            if (best) /* which of them counts depends on those that a value has */
                return NULL;
            best = each;
            size = name.size;
        }
        if (!best)
            return NULL;
        at = best;
        path = bytes_after(path, size + 1);
    }
    return at;
}

static RESULT outline_decoded(const schema *type, outline **top, seqfs_error *error) {
    merging state = {.classes = type->classes, .error = error};
    TRY(type->given.root ? merge(&state, *top, type->given.root)
                         : merge_class(&state, *top, type->built_in ? type->built_in->name : bytes_of(NULL, 0)));
    outline **link = state.recurs ? NULL : find_field(top, bytes_of_string(type->field));
    if (!link) {
        become(*top, OUTLINE_ANY);
    } else if (link != top) {
        outline *chosen = *link;
        *link = STEAL(chosen->next);
        outline_close(*top);
        *top = chosen;
    }
    return SEQFS_OK;
}

bool outline_needs_sample(const schema *type) {
    return type->guess != GUESS_NONE;
}

seqfs_status outline_open(const schema *type, bytes sample, outline **out, bool *is_bare, seqfs_error *error) {
    AUTO(outline) *top = calloc(1, sizeof *top);
    if (!top)
        return fail_memory(error);
    *is_bare = type->guess ? !type->field && !decoder_guess(type->guess, sample) : !schema_decodes_all(type);
    if (*is_bare)
        merge_scalar(top, type->class);
    else
        TRY(outline_decoded(type, &top, error));
    *out = STEAL(top);
    return SEQFS_OK;
}
