#include "writable/matching.h"

#include "writable/schema.h"

enum {
    KEYS,
    VALUES,
    SIDES
};

/* The keys or the values of the archive at hand. */
typedef struct side {
    matching *all;
    schema *type;                     /* NULL before the first archive */
    bool holds_classes;               /* that the data name */
    ARRAY(const known_class *) noted; /* each with all that it holds, which may be itself */
} side;

struct matching {
    const char *field;    /* NULL once it is found */
    ARRAY(bytes) missing; /* the names of the classes that have not been found */
    side sides[SIDES];

    bool has_several_classes; /* of values */
    bool could_hold_field;    /* some archive's records could have */
    bool could_hold_classes;
    bool has_record;
    seqfs_error refusal; /* of the field, by the class that says most about it */
};

seqfs_status matching_open(const decode_options *asked, matching **out, seqfs_error *error) {
    AUTO(matching) *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->field = asked->field && *asked->field ? asked->field : NULL;
    class_schemas described = {asked->class_schemas, .count = asked->class_schema_count};
    for (bytes text; self->missing.count < described.count;)
        TRY(array_push(&self->missing, class_schemas_at(described, self->missing.count, &text), error));
    *out = STEAL(self);
    return SEQFS_OK;
}

void matching_close(matching *self) {
    if (!self)
        return;
    for (size_t i = 0; i < SIDES; i++) {
        schema_close(self->sides[i].type);
        array_free(&self->sides[i].noted);
    }
    array_free(&self->missing);
    free(self);
}

static void mark_found(matching *self, bytes name) {
    size_t kept = 0;
    FOR_ITEMS (each, &self->missing)
        if (!bytes_equal(*each, name))
            self->missing.items[kept++] = *each;
    self->missing.count = kept;
}

static void note_class(void *context, bytes name) {
    side *self = context;
    mark_found(self->all, name);
    const known_class *found = self->type->classes ? class_set_find(self->type->classes, name) : NULL;
    FOR_ITEMS (each, &self->noted)
        if (*each == found)
            return;
    if (!found || array_push(&self->noted, found, &(seqfs_error){0}) != SEQFS_OK)
        return;
    if (found->coded)
        self->holds_classes |= found->coded->holds_classes;
    else
        FOR_ITEMS (held, &found->schema.classes)
            note_class(self, *held);
}

static RESULT open_side(matching *self, side *out, bytes class_name, decode_options asked, seqfs_error *error) {
    schema_close(out->type);
    array_free(&out->noted);
    *out = (side){.all = self};
    asked.decode = asked.field_is_optional = true;
    TRY(schema_open(class_name, &asked, &out->type, error));
    note_class(out, bytes_of_string(out->type->class_name));
    FOR_ITEMS (name, &out->type->given.classes)
        note_class(out, *name);
    self->could_hold_classes |= out->holds_classes;
    return SEQFS_OK;
}

/* Keeps the reason why the class cannot have the field, unless one that lists fields is at hand. */
static void keep_refusal(matching *self, bytes class_name, decode_options asked) {
    AUTO(schema) *strict = NULL;
    asked.field_is_optional = false;
    if (!strchr(self->refusal.message, '\n'))
        IGNORE(schema_open(class_name, &asked, &strict, &self->refusal));
}

void matching_add_classes(matching *self, bytes key_class, const decode_options *for_keys, bytes value_class,
                          const decode_options *for_values) {
    AUTO(schema) *earlier = STEAL(self->sides[VALUES].type);
    seqfs_error ignored;
    if (open_side(self, &self->sides[KEYS], key_class, *for_keys, &ignored) != SEQFS_OK ||
        open_side(self, &self->sides[VALUES], value_class, *for_values, &ignored) != SEQFS_OK) {
        matching_give_up(self);
        return;
    }
    const schema *values = self->sides[VALUES].type;
    self->has_several_classes |= earlier && strcmp(earlier->class_name, values->class_name) != 0;
    self->could_hold_field |= values->field != NULL;
    if (values->field_is_known)
        self->field = NULL;
    else if (self->field && !values->field)
        keep_refusal(self, value_class, *for_values);
}

static bool could_tell(const matching *self, const side *of) {
    return (self->field && of->type && of->type->field) || (self->missing.count && of->holds_classes);
}

bool matching_wants_records(const matching *self) {
    return could_tell(self, &self->sides[KEYS]) || could_tell(self, &self->sides[VALUES]);
}

static void add_side(matching *self, side *of, bytes serialised) {
    if (!could_tell(self, of))
        return;
    bool has_field = false;
    seqfs_error ignored;
    seqfs_status status = schema_probe(of->type, serialised, &(class_listener){note_class, of}, &has_field, &ignored);
    if (status == NOT_FOUND) /* the first value speaks for all where decoding goes by first bytes */
        free(STEAL(of->type->field));
    else if (status != SEQFS_OK)
        matching_give_up(self);
    else if (has_field)
        self->field = NULL;
}

void matching_add_record(matching *self, bytes key, bytes value) {
    self->has_record = true;
    add_side(self, &self->sides[KEYS], key);
    add_side(self, &self->sides[VALUES], value);
}

void matching_give_up(matching *self) {
    self->field = NULL;
    self->missing.count = 0;
}

bool matching_is_done(const matching *self) {
    return !self->field && !self->missing.count;
}

static RESULT refuse_field(const matching *self, seqfs_error *error) {
    quoted field = quote(bytes_of_string(self->field));
    if (self->has_several_classes) {
        error_set(error, SEQFS_ERR_INVALID, 0, "no archive has the field '%s'", field.text);
        if (strchr(self->refusal.message, '\n'))
            error_add_line(error, "%s", self->refusal.message);
    } else if (self->could_hold_field) {
        error_set(error, SEQFS_ERR_INVALID, 0, "%s has no field '%s' in any of its values",
                  quote(bytes_of_string(self->sides[VALUES].type->class_name)).text, field.text);
    } else {
        *error = self->refusal;
    }
    return SEQFS_ERR_INVALID;
}

static RESULT refuse_class(const matching *self, bytes name, seqfs_error *error) {
    return fail(error, SEQFS_ERR_INVALID,
                "there is a schema for class %s, but no key or value is or holds one\n%s are %s and %s",
                quote(name).text, self->has_several_classes ? "the classes of one archive" : "their classes",
                quote(bytes_of_string(self->sides[KEYS].type->class_name)).text,
                quote(bytes_of_string(self->sides[VALUES].type->class_name)).text);
}

seqfs_status matching_judge(const matching *self, seqfs_error *error) {
    if (!self->sides[VALUES].type)
        return SEQFS_OK;
    if (self->missing.count && (self->has_record || !self->could_hold_classes))
        return refuse_class(self, self->missing.items[0], error);
    return self->field && (self->has_record || !self->could_hold_field) ? refuse_field(self, error) : SEQFS_OK;
}
