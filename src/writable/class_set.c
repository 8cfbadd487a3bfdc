#include "writable/class_set.h"

#include "base/advice.h"
#include "base/lock.h"
#include "writable/words.h"

#define DERIVED_LIMIT 1000 /* since the data may name any number of classes */

/* A class that has been asked of the jars. It never changes or moves. */
typedef struct derived_class {
    struct derived_class *next;
    known_class known; /* without a schema if there is a refusal */
    char *name;
    seqfs_error refusal;
} derived_class;

struct class_set {
    ARRAY(known_class) classes; /* the first of a name counts */
    class_schemas given;
    pthread_mutex_t lock; /* for the rest */
    derived_class *derived;
    size_t derived_count;
};

static bool has_short_name(const char *full_name, bytes typed) {
    const char *dot = strrchr(full_name, '.');
    return text_is_word(typed, dot ? dot + 1 : full_name);
}

bytes class_full_name(bytes typed) {
    for (size_t i = 0; writable_at(i); i++)
        if (writable_at(i)->full_name && has_short_name(writable_at(i)->full_name, typed))
            return bytes_of_string(writable_at(i)->full_name);
    for (size_t i = 0; decoder_at(i); i++)
        if (has_short_name(decoder_at(i)->name, typed))
            return bytes_of_string(decoder_at(i)->name);
    return typed;
}

bytes class_schemas_at(class_schemas self, size_t index, bytes *text) {
    *text = bytes_of_string(self.items[index]);
    return class_full_name(bytes_trim(bytes_take_item(text, '=')));
}

bytes class_schemas_find(class_schemas self, bytes class_name) {
    bytes text;
    for (size_t i = self.count; i-- > 0;)
        if (bytes_equal(class_schemas_at(self, i, &text), class_name))
            return text;
    return bytes_of(NULL, 0);
}

static RESULT derive(class_schemas given, derived_class *self) {
    AUTO_FREE char *text = NULL;
    TRY(jars_derive(given, self->known.name, &text, &self->refusal));
    if (!text)
        return fail(&self->refusal, SEQFS_ERR_INVALID, "class %s is no Writable", quote(self->known.name).text);
    return shape_parse(bytes_of_string(text), given, &self->known.schema, &self->refusal);
}

static const derived_class *find_derived(class_set *self, bytes name) {
    if (!self->given.jar_count)
        return NULL;
    HOLD_MUTEX(&self->lock);
    for (const derived_class *each = self->derived; each; each = each->next)
        if (bytes_equal(each->known.name, name))
            return each;
    AUTO_FREE derived_class *added = self->derived_count++ < DERIVED_LIMIT ? calloc(1, sizeof *added) : NULL;
    if (!added || !(added->name = bytes_to_string(name)))
        return NULL;
    added->known.name = bytes_of_string(added->name);
    if (derive(self->given, added) != SEQFS_OK)
        shape_tree_free(&added->known.schema);
    added->next = self->derived;
    return self->derived = STEAL(added);
}

/* `text` may be empty for a class that has a function. */
static RESULT add_class(class_set *self, known_class added, bytes text, class_schemas given, seqfs_error *error) {
    TRY(array_push(&self->classes, added, error));
    return added.coded && !text.size ? SEQFS_OK : shape_parse(text, given, &array_last(&self->classes)->schema, error);
}

seqfs_status class_set_open(class_schemas given, class_set **out, seqfs_error *error) {
    AUTO(class_set) *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (class_set){.given = given, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = given.count; i-- > 0;) {
        bytes text;
        bytes name = class_schemas_at(given, i, &text);
        TRY(add_class(self, (known_class){.name = name}, text, given, error));
    }
    for (size_t i = 0; writable_at(i); i++) {
        const writable *type = writable_at(i);
        if (type->full_name && type->kind != KIND_OPAQUE)
            TRY(array_push(&self->classes, ((known_class){bytes_of_string(type->full_name), .stock = type}), error));
    }
    for (size_t i = 0; decoder_at(i); i++) {
        const decoder *row = decoder_at(i);
        known_class added = {bytes_of_string(row->name), .coded = row->read ? row : NULL};
        TRY(add_class(self, added, bytes_of_string(row->read ? row->shows : row->schema), (class_schemas){0}, error));
    }
    *out = STEAL(self);
    return SEQFS_OK;
}

void class_set_close(class_set *self) {
    if (!self)
        return;
    FOR_ITEMS (each, &self->classes)
        shape_tree_free(&each->schema);
    array_free(&self->classes);
    for (derived_class *each; (each = self->derived); free(each)) {
        self->derived = each->next;
        shape_tree_free(&each->known.schema);
        free(each->name);
    }
    free(self);
}

const known_class *class_set_find(const class_set *self, bytes name) {
    const known_class *each = self->classes.items;
    for (size_t left = self->classes.count; left && name.size; left--, each++)
        if (each->name.size == name.size && each->name.data[name.size - 1] == name.data[name.size - 1] &&
            bytes_equal(each->name, name))
            return each;
    const derived_class *derived = find_derived((class_set *)self, name);
    return derived && derived->known.schema.root ? &derived->known : NULL;
}

seqfs_status class_set_refuse(const class_set *self, bytes name, seqfs_error *error) {
    const derived_class *derived = find_derived((class_set *)self, name);
    if (derived)
        return fail(error, SEQFS_ERR_INVALID, "%s" ADVISE_CLASS_SCHEMA, derived->refusal.message);
    return fail(error, SEQFS_ERR_INVALID, "class %s is not known" ADVISE_CLASS_SCHEMA, quote(name).text);
}

static datum *refuse_class(reading *in, bytes name) {
    seqfs_error error;
    IGNORE(class_set_refuse(in->classes, name, &error));
    return reading_fail(in, "%s", error.message);
}

datum *read_class(reading *in, bytes name) {
    const known_class *found = class_set_find(in->classes, name);
    return found ? read_known_class(in, found) : refuse_class(in, name);
}

datum *read_known_class(reading *in, const known_class *found) {
    if (found->stock)
        return read_scalar(in, found->stock);
    if (in->listener && !found->coded)
        in->listener->hear(in->listener->context, found->name);
    if (!reading_descend(in))
        return &in->nothing;
    datum *read = found->coded ? found->coded->read(in) : shape_read(&found->schema, in);
    reading_ascend(in);
    return read;
}
