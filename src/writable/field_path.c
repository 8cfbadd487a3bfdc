/* What a schema can tell of the path of a field before any value is read. */
#include "writable/schema.h"
#include "writable/words.h"

/* Classes that hold each other can spell a very large tree in a few words. */
#define SHAPE_BUDGET 3000

/* The path is followed into every layout that a value may have. */
typedef struct path_walk {
    const class_set *classes;
    bytes whole;
    size_t visited;
    bool is_known;       /* some layout has all of it */
    bool is_up_to_data;  /* a map or an encoding may have the rest */
    bool starts_as_name; /* of a struct's field */
    size_t least_left;   /* of the path, where it has come to a struct */
    buffer *names;       /* of the fields there, with commas between */
} path_walk;

/* Whether `name` starts `*path`, and is then taken off. */
static bool takes_name(path_walk *self, bytes name, bytes *path) {
    if (path->size < self->least_left) {
        self->least_left = path->size;
        self->names->size = 0;
    }
    bytes listed = {0};
    for (bytes rest = buffer_bytes(self->names); rest.size && !bytes_equal(listed, name);)
        text_split(&rest, ',', &listed);
    if (path->size == self->least_left && !bytes_equal(listed, name)) {
        buffer_put(self->names, bytes_of(",", self->names->size > 0));
        buffer_put(self->names, name);
    }
    if (!field_path_starts_with(*path, name))
        return false;
    self->starts_as_name |= path->size == self->whole.size;
    *path = bytes_after(*path, name.size + 1);
    return true;
}

static bool takes_index(bytes *path) {
    bytes step = bytes_take_item(path, '.');
    return text_span(step, DIGITS) == step.size && (step.size == 1 || (step.size && step.data[0] != '0'));
}

static void follow(path_walk *self, const shape *what, bytes path);

static void follow_class(path_walk *self, bytes name, bytes path) {
    const known_class *found = class_set_find(self->classes, name);
    if (found && found->schema.root) {
        follow(self, found->schema.root, path);
    } else if (found && found->coded && found->coded->fields) {
        for (bytes rest = bytes_of_string(found->coded->fields); rest.size;)
            self->is_up_to_data |= takes_name(self, bytes_take_item(&rest, ','), &(bytes){path.data, path.size});
    } else {
        self->is_up_to_data = true;
    }
}

static void follow(path_walk *self, const shape *what, bytes path) {
    if (path.size == 0) {
        self->is_known = true;
    } else if (what->kind == SHAPE_MAP || ++self->visited > SHAPE_BUDGET) {
        self->is_up_to_data = true;
    } else if (what->kind == SHAPE_CLASS) {
        follow_class(self, what->name, path);
    } else if (what->kind == SHAPE_LINK) {
        follow(self, what->target, path);
    } else if (what->kind == SHAPE_FIELD ? takes_name(self, what->name, &path)
                                         : what->kind != SHAPE_ARRAY || takes_index(&path)) {
        for (const shape *child = what->first; child; child = child->next)
            follow(self, child, path);
    }
}

static RESULT refuse(const schema *type, const path_walk *walk, seqfs_error *error) {
    error_set(error, SEQFS_ERR_INVALID, 0, "%s has no field '%s'", quote(bytes_of_string(type->class_name)).text,
              quote(walk->whole).text);
    quoted names = quote(buffer_bytes(walk->names));
    if (walk->least_left < walk->whole.size)
        error_add_line(error, "the fields of '%s' are %s",
                       quote(bytes_first(walk->whole, walk->whole.size - walk->least_left - 1)).text, names.text);
    else if (walk->names->size)
        error_add_line(error, "its fields are %s", names.text);
    return SEQFS_ERR_INVALID;
}

seqfs_status field_path_check(schema *type, seqfs_error *error) {
    AUTO_BUFFER names = {0};
    path_walk walk = {type->classes, bytes_of_string(type->field), .is_up_to_data = type->guess != GUESS_NONE,
                      .least_left = SIZE_MAX, .names = &names};
    if (type->given.root)
        follow(&walk, type->given.root, walk.whole);
    else if (type->built_in)
        follow_class(&walk, type->built_in->name, walk.whole);
    TRY(buffer_check(&names, error));
    type->field_is_known = walk.is_known;
    if (walk.is_known || walk.is_up_to_data)
        type->field_is_optional = type->field_is_optional && !walk.starts_as_name;
    else if (type->field_is_optional)
        free(STEAL(type->field));
    else
        return refuse(type, &walk, error);
    return SEQFS_OK;
}
