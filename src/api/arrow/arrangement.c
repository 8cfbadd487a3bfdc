#include "api/arrow/arrangement.h"

#include "base/advice.h"
#include "base/charset.h"

#define PATH_COLUMN "path"

/* The link to the outline with that name, or else the one at the end. */
static outline **find(outline **link, const char *name) {
    while (*link && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

static RESULT refuse_field(const seqfs_records *records, const outline *value, const char *name, seqfs_error *error) {
    error_set(error, SEQFS_ERR_INVALID, 0, "%s: its values have no field '%s'", seqfs_describe(records)->path,
              quote(bytes_of_string(name)).text);
    if (value->kind != OUTLINE_STRUCT)
        return error_add_line(error, "columns need a schema or a class whose fields are always the same");
    for (const outline *each = value->first; each; each = each->next)
        error_add(error, "%s%s", each == value->first ? "\nthey have " : ", ", quote(bytes_of_string(each->name)).text);
    return SEQFS_ERR_INVALID;
}

static RESULT pick_fields(const seqfs_records *records, outline *value, seqfs_error *error) {
    FOR_ITEMS (name, &records->columns)
        if (value->kind != OUTLINE_STRUCT || !*find(&value->first, *name))
            return refuse_field(records, value, *name, error);
    outline **end = &value->first;
    FOR_ITEMS (name, &records->columns) {
        outline **link = find(end, *name);
        outline *picked = *link;
        if (!picked)
            return fail(error, SEQFS_ERR_INVALID, "the column '%s' is named twice", quote(bytes_of_string(*name)).text);
        *link = picked->next;
        picked->next = *end;
        *end = picked;
        end = &picked->next;
    }
    outline_close(STEAL(*end));
    value->is_spread = true;
    return SEQFS_OK;
}

/* Adds a column behind the value, unless there is one with the name. */
static RESULT add_constant(const arrangement *self, outline *value, const char *name, const char *path,
                           seqfs_error *error) {
    bool is_taken = self->records->columns.count ? *find(&value->first, name) != NULL : !strcmp(name, value->name);
    if (is_taken || !strcmp(name, "key"))
        return fail(error, SEQFS_ERR_INVALID, "%s: two columns would be called '%s'", path,
                    quote(bytes_of_string(name)).text);
    if (!charset_is_valid(CHARSET_UTF8, bytes_of_string(name)))
        return fail(error, SEQFS_ERR_INVALID, "%s: a partition's name is not valid UTF-8, which Arrow requires", path);
    outline **link = find(&value->next, name);
    if (*link)
        return SEQFS_OK;
    if (!(*link = malloc(sizeof **link)))
        return fail_memory(error);
    **link = (outline){OUTLINE_TEXT, .name = strdup(name)};
    return (*link)->name ? SEQFS_OK : fail_memory(error);
}

seqfs_status arrangement_open(const seqfs_records *records, outline *row, arrangement *out, seqfs_error *error) {
    *out = (arrangement){records, .first_side = SIDE_KEY};
    outline *value = row->first->next;
    if (records->columns.count)
        TRY(pick_fields(records, value, error));
    if (records->columns.count && *find(&value->first, "key")) {
        row->first->next = NULL;
        outline_close(row->first);
        row->first = value;
        out->first_side = SIDE_VALUE;
    }
    const seqfs_part *each;
    for (size_t number = 0; records->with_partitions && (each = seqfs_describe_part(records, number)); number++)
        for (size_t i = 0; i < each->partition_count; i++)
            TRY(add_constant(out, value, (const char *)each->partitions[i].name.data, each->path, error));
    const char *path = seqfs_describe(records)->path;
    if (records->with_path && *find(&value->next, PATH_COLUMN))
        return fail(error, SEQFS_ERR_INVALID, "%s: two columns would be called '" PATH_COLUMN "'", path);
    if (records->with_path)
        TRY(add_constant(out, value, PATH_COLUMN, path, error));
    out->constants = value->next;
    return SEQFS_OK;
}

/* Its `data` is NULL for a null. */
static bytes constant_of(const arrangement *self, const seqfs_part *in, const outline *constant) {
    if (self->records->with_path && !constant->next)
        return bytes_of_string(in->path);
    for (size_t i = 0; i < in->partition_count; i++)
        if (!strcmp((const char *)in->partitions[i].name.data, constant->name))
            return in->partitions[i].value;
    return (bytes){0};
}

seqfs_status arrangement_end_rows(const arrangement *self, column *rows, size_t part_number, size_t count,
                                  seqfs_error *error) {
    size_t at = SIDES - self->first_side;
    for (const outline *each = self->constants; each; each = each->next) {
        const seqfs_part *in = seqfs_describe_part(self->records, part_number);
        bytes text = constant_of(self, in, each);
        AUTO_BUFFER replaced = {0};
        if (!charset_is_valid(CHARSET_UTF8, text)) {
            if (!self->records->replaces_text)
                return fail(error, SEQFS_ERR_INVALID,
                            "%s: the path is not valid UTF-8, which Arrow requires" ADVISE_REPLACE, in->path);
            charset_put_as_java_prints(CHARSET_UTF8, text, &replaced);
            TRY(buffer_check(&replaced, error));
            text = buffer_bytes(&replaced);
        }
        TRY(column_repeat_text(column_child(rows, at++), text, count, error));
    }
    column_end_rows(rows, count);
    return SEQFS_OK;
}
