#include "tasks/pack/manifest.h"

#include "archive/address/listing.h"
#include "base/advice.h"
#include "io/local.h"
#include "store/journal/change.h"
#include "tree/paths.h"

#include <fnmatch.h>

#define PATH_LIMIT (8 * KIB) /* so that an item fits a sorter's payload */

seqfs_status manifest_start(manifest *self, const manifest_rules *rules, seqfs_error *error) {
    *self = (manifest){.rules = *rules};
    if (rules->names == NAMES_INDEX)
        return fail(error, SEQFS_ERR_INVALID, "files cannot be packed in the index view, where a name gives no key");
    TRY(attributes_first_inode(&self->next_inode, error));
    return sorter_open(MANIFEST_MEMORY, &self->sorter, error);
}

void manifest_free(manifest *self) {
    io_dir_unref(self->top);
    FOR_ITEMS (each, &self->holders)
        io_file_unref(each->file);
    array_free(&self->holders);
    free(self->absolute_top);
    sorter_close(self->sorter);
    buffer_free(&self->name);
    buffer_free(&self->key);
    buffer_free(&self->payload);
}

/* Replaces `out` with the path without its empty and "." components, as a C string. */
static seqfs_status tidy(bytes path, buffer *out, seqfs_error *error) {
    buffer_clear(out);
    for (bytes name; (name = path_take_name(&path)).size;) {
        buffer_put_string(out, out->size ? "/" : "");
        buffer_put(out, name);
    }
    buffer_printf(out, "%s", "");
    return buffer_check(out, error);
}

/* As in tar, a pattern may start at any component, unless it starts with "./" or "/". */
static bool matches(const char *pattern, bool anchored, const char *name) {
    while (fnmatch(pattern, name, FNM_LEADING_DIR) != 0) {
        if (anchored || !(name = strchr(name, '/')))
            return false;
        name++;
    }
    return true;
}

/* Whether the pattern in `key` matches `name` with `top` before it. What would exclude all of `top` does not count. */
static seqfs_status matches_below(manifest *self, const char *top, bool anchored, bool *out, seqfs_error *error) {
    const char *pattern = (const char *)self->key.data;
    buffer *path = &self->payload;
    TRY(tidy(bytes_of_string(top), path, error));
    if (*out || !path->size || matches(pattern, anchored, (const char *)path->data))
        return SEQFS_OK;
    buffer_printf(path, "/%s", (const char *)self->name.data);
    TRY(buffer_check(path, error));
    *out = matches(pattern, anchored, (const char *)path->data);
    return SEQFS_OK;
}

const char *manifest_find_aside(const char *path) {
    for (const char *at = path; (at = strstr(at, ASIDE_PREFIX)); at++) {
        const char *end = strchrnul(at, '/');
        if ((at == path || at[-1] == '/') && fnmatch(ASIDE_PREFIX SIXTEEN_HEX_DIGITS, at, FNM_LEADING_DIR) == 0 &&
            (!*end || !strchr(end + 1, '/')))
            return at;
    }
    return NULL;
}

bool path_is_of_archive(const char *path, const char *archive) {
    const char *name = strrchr(archive, '/') ? strrchr(archive, '/') + 1 : archive;
    if (strncmp(path, archive, (size_t)(name - archive)) != 0)
        return false;
    path += name - archive;
    size_t size = strlen(name);
    return (!strncmp(path, name, size) && (!path[size] || path[size] == '/')) ||
           (*path == '.' && !strncmp(path + 1, name, size) && path[size + 1] == '.');
}

static bool is_unfinished(const char *name) {
    return matches("*.tmp", false, name) || matches("*" UNFINISHED_COPY, false, name) ||
           matches(JOB_STAGE, false, name);
}

/* Whether the path in `name` is, or is in, the unfinished output of another run. */
static bool is_leftover(const manifest *self) {
    const char *name = (const char *)self->name.data;
    if (self->holders.count || !strstr(name, BUILDER_PREFIX))
        return false;
    if (matches(RECEIPT_PATTERN, false, name) || matches(IO_WORK_ENDING, false, name) ||
        matches(".*" IO_WORK_ENDING, false, name) || matches(BUILDER_PATTERN ".lck", false, name))
        return true;
    if (!matches(BUILDER_PATTERN, false, name) && !matches(BUILDER_PATTERN ".attrs", false, name) &&
        !matches(BUILDER_PATTERN ".crc", false, name))
        return false;
    if (!strchr(strstr(name, BUILDER_PREFIX), '/'))
        context_warn(self->rules.context, SEQFS_OK,
                     "%s: is left out, since it is an archive that seqfs has not finished",
                     quote(buffer_bytes(&self->name)).text);
    return true;
}

seqfs_status manifest_admit(manifest *self, bytes path, bool *admitted, seqfs_error *error) {
    *admitted = false;
    TRY(context_check(self->rules.context, error));
    TRY(tidy(path, &self->name, error));
    for (size_t i = 0; self->name.size && i < self->rules.job->excludes.count; i++) {
        bytes typed = bytes_of_string(self->rules.job->excludes.items[i]);
        bool anchored = bytes_start_with(typed, bytes_of_string("./")) || bytes_start_with(typed, bytes_of_string("/"));
        TRY(tidy(typed, &self->key, error));
        bool excluded = matches((const char *)self->key.data, anchored, (const char *)self->name.data);
        if (strchr((const char *)self->key.data, '/'))
            TRY(matches_below(self, self->typed_top, anchored, &excluded, error));
        if (bytes_start_with(typed, bytes_of_string("/")))
            TRY(matches_below(self, self->absolute_top, true, &excluded, error));
        if (excluded)
            return SEQFS_OK;
    }
    const char *name = (const char *)self->name.data;
    *admitted = !(self->own_path && !self->holders.count && path_is_of_archive(name, self->own_path)) &&
                !(self->rules.job->removes_source && is_unfinished(name)) && !is_leftover(self);
    return SEQFS_OK;
}

static seqfs_status key_of(const manifest_rules *rules, const char *prefix, bytes name, bool is_directory, buffer *out,
                           seqfs_error *error) {
    bool is_top = !name.size;
    bool has_directories = rules->names != NAMES_HEX && key_type_style(rules->keys) != KEY_PRINTED;
    AUTO_BUFFER whole = {0};
    if (prefix && *prefix && (!is_top || (has_directories && prefix[strlen(prefix) - 1] == '/'))) {
        buffer_put_string(&whole, prefix);
        buffer_put(&whole, name);
        TRY(buffer_check(&whole, error));
        name = buffer_bytes(&whole);
    }
    if (is_directory) {
        if (!is_top && !has_directories)
            return fail(error, SEQFS_ERR_INVALID, "it is a directory, and these keys have none");
        TRY(buffer_set(out, name, error));
        buffer_put_string(out, is_top ? "" : "/");
        return buffer_check(out, error);
    }
    seqfs_status status = is_top ? NOT_FOUND : name_to_key(rules->keys, rules->names, name, out, error);
    return status == NOT_FOUND ? fail(error, SEQFS_ERR_INVALID, "its name is not a key of this archive") : status;
}

seqfs_status manifest_key(const manifest_rules *rules, const char *prefix, const char *path, buffer *out,
                          seqfs_error *error) {
    AUTO_BUFFER name = {0};
    TRY(tidy(bytes_of_string(path), &name, error));
    return key_of(rules, prefix, buffer_bytes(&name), false, out, error);
}

/* Leaves in `key` the one for the tidy path in `name`. What is set aside gets its key once it is back. */
static seqfs_status find_key(manifest *self, bool is_directory, seqfs_error *error) {
    if (self->rules.job->removes_source && manifest_find_aside((const char *)self->name.data)) {
        TRY(buffer_set(&self->key, bytes_of("", 1), error));
        buffer_put(&self->key, buffer_bytes(&self->name));
        return buffer_check(&self->key, error);
    }
    return key_of(&self->rules, self->rules.job->prefix, buffer_bytes(&self->name), is_directory, &self->key, error);
}

static void put_item(buffer *out, const manifest_item *item) {
    buffer_put_vint(out, (int64_t)item->size);
    buffer_put_vint(out, (int64_t)item->identity);
    buffer_put_vint(out, item->holder);
    buffer_put_vint(out, (int64_t)item->held_at);
    buffer_put_str(out, item->target);
    buffer_put_str(out, item->path);
    buffer_put(out, bytes_of(&item->attributes, sizeof item->attributes));
}

static manifest_item item_of(bytes payload) {
    parser in = parser_of(payload);
    manifest_item item = {.size = (uint64_t)parser_vint(&in)};
    item.identity = (uint64_t)parser_vint(&in);
    item.holder = (uint32_t)parser_vint(&in);
    item.held_at = (uint64_t)parser_vint(&in);
    item.target = parser_str(&in);
    item.path = parser_str(&in);
    bytes_copy(&item.attributes, parser_take(&in, sizeof item.attributes));
    return item;
}

static seqfs_status check_and_find_key(manifest *self, const manifest_item *item, seqfs_error *error) {
    uint32_t mode = item->attributes.mode;
    if (item->path.size > PATH_LIMIT || item->target.size > (mode ? SYMLINK_LIMIT : PATH_LIMIT))
        return fail_as(error, ENAMETOOLONG, "its path or its link is too long");
    if (item->size > FILE_SIZE_LIMIT)
        return fail_as(error, EFBIG, "it is over 2032 MiB, and a Hadoop record must stay under 2 GiB");
    if (S_ISLNK(mode) && self->rules.job->options->no_attrs)
        return fail_as(error, EPERM, "it is a symlink, and an archive without attributes stores none");
    return find_key(self, S_ISDIR(mode), error);
}

seqfs_status manifest_keep(manifest *self, bytes key, const manifest_item *item, seqfs_error *error) {
    buffer_clear(&self->payload);
    put_item(&self->payload, item);
    TRY(buffer_check(&self->payload, error));
    return sorter_add(self->sorter, (entry){{key, item->number}, buffer_bytes(&self->payload)}, error);
}

seqfs_status manifest_blame(bytes path, seqfs_error *error) {
    error_prefix(error, "cannot pack %s", quote(path).text);
    return error_add(error, ADVISE_EXCLUDE);
}

seqfs_status manifest_add(manifest *self, const manifest_item *item, seqfs_error *error) {
    uint32_t mode = item->attributes.mode;
    if (mode && !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode)) {
        context_warn(self->rules.context, SEQFS_OK, "%s: is left out, since it is no file, directory or symlink",
                     quote(item->path).text);
        return SEQFS_OK;
    }
    if (check_and_find_key(self, item, error) != SEQFS_OK)
        return manifest_blame(item->path, error);
    manifest_item numbered = *item;
    numbered.number = ++self->count;
    return manifest_keep(self, buffer_bytes(&self->key), &numbered, error);
}

/* Replaces a hard link in `payload` with what its target was when the link was added. */
static seqfs_status follow_link(manifest *self, run_set all, int64_t added, buffer *payload, seqfs_error *error) {
    AUTO_MERGE_CURSOR at = merge_cursor_of(all);
    for (manifest_item link; !(link = item_of(buffer_bytes(payload))).attributes.mode;) {
        TRY(tidy(link.target, &self->name, error));
        TRY(find_key(self, false, error));
        bytes key = buffer_bytes(&self->key);
        int64_t found = 0;
        TRY(merge_cursor_seek(&at, (entry_id){key, 1}, error));
        for (const entry *item;
             (item = merge_cursor_entry(&at)) && entry_id_compare(item->id, (entry_id){key, added}) < 0;) {
            found = item->id.occurrence;
            TRY(buffer_set(payload, item->payload, error));
            TRY(merge_cursor_advance(&at, error));
        }
        if (!found) {
            error_set(error, SEQFS_ERR_INVALID, 0, "it is a hard link to %s, which is excluded or missing",
                      quote(link.target).text);
            return manifest_blame(link.path, error);
        }
        added = found;
    }
    return SEQFS_OK;
}

seqfs_status manifest_walk(manifest *self, manifest_visit visit, void *context, seqfs_error *error) {
    if (!self->sorted)
        TRY(sorter_finish(self->sorter, &self->sorted, error));
    AUTO_MERGE_CURSOR at = merge_cursor_of(runfile_runs(self->sorted));
    AUTO_BUFFER key = {0};
    TRY(merge_cursor_rewind(&at, error));
    for (const entry *next = merge_cursor_entry(&at); next;) {
        int64_t added = next->id.occurrence;
        TRY(context_check(self->rules.context, error));
        TRY(buffer_set(&key, next->id.key, error));
        TRY(buffer_set(&self->payload, next->payload, error));
        TRY(merge_cursor_advance(&at, error));
        next = merge_cursor_entry(&at);
        if (next && bytes_equal(next->id.key, buffer_bytes(&key))) {
            manifest_item replaced = item_of(buffer_bytes(&self->payload));
            if (self->warns_of_repeats && !S_ISDIR(replaced.attributes.mode))
                context_warn(self->rules.context, SEQFS_OK, "%s: is left out, since a later member has the same name",
                             quote(replaced.path).text);
            continue;
        }
        TRY(follow_link(self, at.set, added, &self->payload, error));
        manifest_item item = item_of(buffer_bytes(&self->payload));
        uint32_t mode = item.attributes.mode;
        item.attributes.inode = self->next_inode++;
        item.number = added;
        int64_t occurrence = S_ISDIR(mode) ? OCCURRENCE_DIRECTORY : S_ISLNK(mode) ? OCCURRENCE_SYMLINK : 1;
        TRY(visit(context, (entry_id){buffer_bytes(&key), occurrence}, &item, error));
    }
    return SEQFS_OK;
}

void manifest_replace_items(manifest *self, sorter *items) {
    sorter_close(self->sorter);
    self->sorter = items;
    self->sorted = NULL;
}

seqfs_status manifest_open(const manifest *self, const manifest_item *item, const char *path, io_file **file,
                           io_info *info, source *contents, seqfs_error *error) {
    *info = (io_info){.size = item->size};
    if (self->holders.count) {
        *file = io_file_ref(self->holders.items[item->holder].file);
    } else if (self->stops_at_access_list) {
        TRY(io_local_open_source(self->top, path, file, info, error));
    } else {
        TRY(io_open(self->top, path, IO_NO_SYMLINK, file, error));
        TRY(io_stat(*file, info, error));
    }
    *contents = io_source(*file, item->held_at, info->size);
    return SEQFS_OK;
}
