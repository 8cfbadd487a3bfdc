/* Schemas from the bytecode of readFields. */
#include "decode/families.h"
#include "decode/jar/machine.h"

#include <stdarg.h>
#include <stdio.h>

#define STEP_LIMIT 40000000
#define BYTES_PER_STEP 2 /* which bounds the memory too */
#define DEPTH_LIMIT 600
#define BLOCK_SIZE (64 * KIB)

void give_up(machine *m) {
    longjmp(m->end, 1);
}

void refuse(machine *m, const char *format, ...) {
    char why[sizeof m->error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    const java_member *method = m->at.method;
    error_set(m->error, SEQFS_ERR_INVALID, 0, "in %s.%s, %s", quote(method ? method->owner->name : m->wanted).text,
              method ? quote(method->name).text : "readFields", why);
    longjmp(*m->at.escape, 1);
}

void refuse_code(machine *m) {
    refuse(m, "its code is damaged");
}

void spend(machine *m, uint64_t steps) {
    if (steps > m->steps_left - m->at.steps_kept)
        refuse(m, "there is too much to follow");
    m->steps_left -= steps;
}

void descend(machine *m) {
    if (++m->at.depth > DEPTH_LIMIT)
        refuse(m, "calls and branches are nested too deeply, or without end");
}

void *allocate(machine *m, size_t size) {
    size = (size / sizeof(void *) + 1) * sizeof(void *);
    spend(m, size / BYTES_PER_STEP);
    if (size > m->room_size) {
        m->room_size = MAX(size, BLOCK_SIZE);
        if (array_push(&m->blocks, m->room = calloc(1, m->room_size), m->error) != SEQFS_OK || !m->room) {
            IGNORE(fail_memory(m->error));
            give_up(m);
        }
    }
    m->room_size -= size;
    return m->room + m->room_size;
}

const char *format_text(machine *m, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return memcpy(allocate(m, strlen(text) + 1), text, strlen(text) + 1);
}

static RESULT follow(machine *m) {
    const java_class *class = load_class(m, m->wanted);
    if (!class)
        return NOT_FOUND;
    if (!may_be_writable(m, m->wanted))
        return SEQFS_OK;
    if (class->flags & ACC_ABSTRACT)
        return fail(m->error, SEQFS_ERR_INVALID, "it is abstract");
    state s = {0};
    m->at.open = allocate(m, sizeof(node));
    if (!instantiate(m, &s, m->wanted))
        return fail(m->error, SEQFS_ERR_INVALID, "its constructor always throws");
    node *top = m->at.open = allocate(m, sizeof(node));
    top->kind = NODE_STRUCT;
    if (!read_fields(m, &s, s.result, new_value(m, (value){THE_INPUT, .has_input = true})))
        refuse(m, "a new object always throws an exception");
    spell_layout(m, top, &m->text);
    buffer_put_u8(&m->text, 0);
    TRY(buffer_check(&m->text, m->error));
    AUTO_SHAPE_TREE parsed = {0};
    return shape_parse(bytes_of(m->text.data, m->text.size - 1), m->described, &parsed, m->error);
}

static RESULT follow_guarded(machine *m) {
    m->at.escape = &m->end;
    if (setjmp(m->end))
        return m->error->status;
    return follow(m);
}

seqfs_status derive_schema(class_schemas described, bytes class_name, char **out, seqfs_error *error) {
    AUTO(class_path) *jars = NULL;
    TRY(class_path_open(described.jars, described.jar_count, &jars, error));
    machine m = {.path = jars, described, .steps_left = STEP_LIMIT, .wanted = class_name, .error = error};
    seqfs_status status = follow_guarded(&m);
    *out = status == SEQFS_OK ? (char *)STEAL(m.text.data) : NULL;
    FOR_ITEMS (each, &m.blocks)
        free(*each);
    array_free(&m.blocks);
    buffer_free(&m.file);
    buffer_free(&m.text);
    return status == SEQFS_ERR_INVALID ? error_prefix(error, "no schema can be derived for %s", quote(class_name).text)
                                       : status;
}
