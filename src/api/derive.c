#include "api/settings.h"
#include "writable/class_set.h"

/* A nested class may be typed as in Java's source, with dots. */
static RESULT derive_as_typed(class_schemas described, const char *typed, char **out, seqfs_error *error) {
    AUTO_FREE char *name = strdup(typed);
    if (!name)
        return fail_memory(error);
    for (char *dot; (dot = strrchr(name, '.')); *dot = '$')
        RETURN_IF_FOUND(jars_derive(described, bytes_of_string(name), out, error));
    RETURN_IF_FOUND(jars_derive(described, bytes_of_string(name), out, error));
    return fail(error, SEQFS_ERR_INVALID, "class %s is in none of the jars\ngive its full name, with the package",
                quote(bytes_of_string(typed)).text);
}

seqfs_status seqfs_derive_schema(const char *class_name, const seqfs_options *options, seqfs_output take, void *context,
                                 seqfs_error *error) {
    AUTO_SETTINGS given = {0};
    AUTO_BUFFER text = {0};
    AUTO_FREE char *derived = NULL;
    TRY(settings_read(options, &given, error));
    bytes name = bytes_of_string(class_name);
    const writable *stock = writable_of_class(name);
    if (stock->kind != KIND_OPAQUE || decoder_of_class(name)) {
        buffer_printf(&text, "# built in\n%s%s\n", stock->kind != KIND_OPAQUE ? "value: " : "",
                      stock->kind != KIND_OPAQUE ? stock->name : decoder_of_class(name)->name);
    } else {
        class_schemas described = {given.class_schemas.items, given.class_schemas.count, given.jars.items,
                                   given.jars.count};
        TRY(derive_as_typed(described, class_name, &derived, error));
        if (!derived)
            return fail(error, SEQFS_ERR_INVALID, "class %s is no Writable", quote(name).text);
        buffer_put_string(&text, derived);
    }
    TRY(buffer_check(&text, error));
    return check_answer(take(context, buffer_bytes(&text)), error);
}
