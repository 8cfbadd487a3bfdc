#include "archive/address/layout.h"

#include "archive/address/others.h"
#include "archive/address/union.h"
#include "archive/state/journal.h"
#include "base/advice.h"
#include "base/for_each.h"
#include "io/lazy_file.h"
#include "io/local.h"

/* A SequenceFile's side files are ".NAME" and the suffix. */
static const struct {
    const char *in_map;
    const char *suffix;
} file_names[FILE_COUNT] = {
    [FILE_DATA] = {"data", NULL},
    [FILE_INDEX] = {"index", NULL},
    [FILE_ATTRS] = {".attrs", ".attrs"},
    [FILE_JOURNAL] = {".journal", ".journal"},
    [FILE_NEW_DATA] = {".data.new", ".data.new"},
    [FILE_NEW_INDEX] = {".index.new", NULL},
    [FILE_NEW_ATTRS] = {".attrs.new", ".attrs.new"},
    [FILE_NEW_JOURNAL] = {".journal.new", ".journal.new"},
    [FILE_NEW_DATA_CRC] = {".data.crc.new", ".crc.new"},
    [FILE_NEW_INDEX_CRC] = {".index.crc.new", NULL},
    [FILE_EMPTY_INDEX] = {".index.empty", NULL},
    [FILE_DATA_CRC] = {".data.crc", ".crc"},
    [FILE_INDEX_CRC] = {".index.crc", NULL},
    [FILE_BLOOM] = {"bloom", NULL},
    [FILE_BLOOM_CRC] = {".bloom.crc", NULL},
    [FILE_OLD_DATA_CRC] = {".data.crc.old", ".crc.old"},
    [FILE_OLD_INDEX_CRC] = {".index.crc.old", NULL},
    [FILE_OLD_BLOOM] = {".bloom.old", NULL},
    [FILE_OLD_BLOOM_CRC] = {".bloom.crc.old", NULL},
    [FILE_GROWING_CRC] = {".data.crc.grow", ".crc.grow"},
    [FILE_JOURNAL_REST] = {".journal.rest", ".journal.rest"},
    [FILE_CLAIM] = {NULL, ".lck"},
};

static seqfs_status set_text(char **out, const char *a, const char *b, const char *c, seqfs_error *error) {
    return (*out = string_printf("%s%s%s", a, b, c)) ? SEQFS_OK : fail_memory(error);
}

seqfs_status layout_of_sequence_file(io_dir *parent, const char *name, layout *out, seqfs_error *error) {
    *out = (layout){.container = CONTAINER_SEQUENCE, .dir = io_dir_ref(parent)};
    TRY(set_text(&out->path, parent->path, *parent->path && strcmp(parent->path, "/") != 0 ? "/" : "", name, error));
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (file_names[i].suffix)
            TRY(set_text(&out->names[i], ".", name, file_names[i].suffix, error));
    return set_text(&out->names[FILE_DATA], "", name, "", error);
}

seqfs_status layout_of_link_target(io_dir *parent, const char *name, layout *out, seqfs_error *error) {
    AUTO(io_dir) *dir = NULL;
    AUTO_FREE char *last = NULL;
    TRY(io_local_follow(parent, name, &dir, &last, error));
    return layout_of_sequence_file(dir, last, out, error);
}

/* A symlink's side files are those of its target, which is what a writer opens. Only where that has none are they
 * sought beside the link, as in a checkout whose files are all links into a store. The path stays the link's. */
static seqfs_status follow_link(layout *self, seqfs_error *error) {
    static const archive_file sides[] = {FILE_ATTRS, FILE_JOURNAL, FILE_DATA_CRC};
    AUTO_LAYOUT target = {0};
    TRY(layout_of_link_target(self->dir, self->names[FILE_DATA], &target, error));
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        io_info info;
        seqfs_status status = io_stat_if_present(target.dir, target.names[sides[i]], &info, error);
        if (error_is(status, error, ENAMETOOLONG))
            continue;
        TRY(status);
        if (info.mode) {
            SWAP(self->path, target.path);
            SWAP(*self, target);
            break;
        }
    }
    return SEQFS_OK;
}

static bool is_file_of_job(const holding *held, archive_file which) {
    bool is_journal = which == FILE_JOURNAL || which == FILE_NEW_JOURNAL || which == FILE_JOURNAL_REST;
    return (which == FILE_ATTRS && !held->selected) ||
           (is_journal && held->kind == HOLDS_JOB && held->dir->storage->can_append);
}

seqfs_status layout_of_holding(holding *held, const archive_options *how, layout *out, seqfs_error *error) {
    *out = (layout){0};
    if (held->kind == HOLDS_NOTHING)
        return others_refuse(held, how->context, error);
    if (held->kind == HOLDS_SEQUENCE) {
        TRY(layout_of_sequence_file(held->parent, held->name, out, error));
        TRY(found_or_not(follow_link(out, error)));
    }
    out->context = how->context;
    out->crcs = how->no_crc ? CRCS_IGNORED : CRCS_ON_READS;
    if (held->kind == HOLDS_SEQUENCE)
        return SEQFS_OK;
    out->container = held->kind == HOLDS_MAP ? CONTAINER_MAP : CONTAINER_JOB;
    out->dir = io_dir_ref(held->dir);
    const char *only = held->selected_count == 1 ? held->selected[0] : "";
    TRY(set_text(&out->path, out->dir->path, *only && strcmp(out->dir->path, "/") != 0 ? "/" : "", only, error));
    for (archive_file i = 0; i < FILE_COUNT; i++)
        if (out->container == CONTAINER_MAP ? file_names[i].in_map != NULL : is_file_of_job(held, i))
            TRY(set_text(&out->names[i], "", file_names[i].in_map, "", error));
    if (out->container == CONTAINER_MAP)
        return SEQFS_OK;
    SWAP(out->part_names, held->parts);
    out->is_union = held->kind == HOLDS_UNION;
    return out->is_union ? union_find_parts(held, how, &out->part_names, error) : SEQFS_OK;
}

seqfs_status layout_open(io_dir *parent, const char *name, const archive_options *how, layout *out,
                         seqfs_error *error) {
    AUTO_HOLDING held = {0};
    *out = (layout){0};
    TRY(holding_find(parent, name, how, SCOPE_ARCHIVE, &held, error));
    return layout_of_holding(&held, how, out, error);
}

static const char *const local_names[FILE_COUNT] = {
    [FILE_JOURNAL] = "journal", [FILE_NEW_JOURNAL] = "journal.new", [FILE_JOURNAL_REST] = "journal.rest"};

static io_dir *dir_of(const layout *self, size_t which) {
    return local_names[which] ? layout_journal_dir(self) : self->dir;
}

seqfs_status layout_keep_journal_here(layout *self, seqfs_error *error) {
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (local_names[i])
            free(STEAL(self->names[i]));
    if (journal_home_open(self->dir, self->path, local_names[FILE_JOURNAL], &self->journal_dir, error) != SEQFS_OK)
        return error_prefix(error, "%s: there is no place for its journal", self->path);
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (local_names[i])
            TRY(set_text(&self->names[i], "", local_names[i], "", error));
    return SEQFS_OK;
}

void layout_free(layout *self) {
    io_dir_unref(self->journal_dir);
    io_dir_unref(self->dir);
    free(self->path);
    for (size_t i = 0; i < FILE_COUNT; i++)
        free(self->names[i]);
    name_list_free(&self->part_names);
    *self = (layout){0};
}

seqfs_status layout_open_file(const layout *self, const char *name, unsigned flags, io_file **out, seqfs_error *error) {
    if (self->container == CONTAINER_JOB &&
        self->dir->storage->has_system_paths) /* only then a file holds a descriptor */
        return io_open_lazy(self->context, self->dir, name, out, error);
    return io_open(self->dir, name, flags | (self->rescues ? IO_RESCUE : 0), out, error);
}

seqfs_status layout_open_data(const layout *self, size_t number, unsigned flags, part *out, seqfs_error *error) {
    bool is_job = self->container == CONTAINER_JOB;
    const char *name = layout_data_name(self, number);
    out->is_map = is_job ? job_part_is_map(name) : self->container == CONTAINER_MAP;
    AUTO(io_file) *data = NULL;
    TRY(layout_open_file(self, name, is_job ? IO_READ : flags, &data, error));
    return seq_file_open(data, &out->data, error);
}

seqfs_status layout_open_index(const layout *self, size_t number, part *out, seqfs_error *error) {
    if (!out->is_map)
        return SEQFS_OK;
    const char *name = layout_data_name(self, number);
    AUTO_FREE char *index = string_printf("%.*sindex", (int)(strlen(name) - strlen("data")), name);
    seqfs_status status = index ? layout_open_file(self, index, IO_READ, &out->index, error) : fail_memory(error);
    return error_is(status, error, ENOENT) ? SEQFS_OK : status;
}

typedef struct opening {
    const layout *files;
    unsigned flags;
    part *parts;
} opening;

static seqfs_status open_part(void *context, size_t number, seqfs_error *error) {
    const opening *self = context;
    TRY(layout_open_data(self->files, number, self->flags, &self->parts[number], error));
    return layout_open_index(self->files, number, &self->parts[number], error);
}

static seqfs_status check_same_classes(const part *first, const part *other, seqfs_error *error) {
    const seq_format *a = &first->data.header.format;
    const seq_format *b = &other->data.header.format;
    if (parts_have_same_classes(first, other))
        return SEQFS_OK;
    return fail(error, SEQFS_ERR_UNSUPPORTED, "%s: holds %s and %s, but %s holds %s and %s\nopen the parts one by one",
                other->data.io->path, quote(b->key_class).text, quote(b->value_class).text, first->data.io->path,
                quote(a->key_class).text, quote(a->value_class).text);
}

seqfs_status layout_open_parts(const layout *self, unsigned flags, part_list *out, seqfs_error *error) {
    size_t count = self->container == CONTAINER_JOB ? self->part_names.count : 1;
    AUTO_PART_LIST opened = {0};
    for (size_t i = 0; i < count; i++)
        TRY(array_push(&opened, (part){0}, error));
    part *parts = opened.items;
    seqfs_status status =
        for_each(count, io_width(self->dir->storage->has_latency), open_part, &(opening){self, flags, parts}, error);
    bool can_repair = count > 1 && !self->rescues && (status != SEQFS_OK || parts_find_model(parts, count));
    for (size_t i = 1; i < count && status == SEQFS_OK; i++)
        status = check_same_classes(parts, &parts[i], error);
    if (can_repair && is_fault_of_part(status, error))
        error_add(error, ADVISE_REPAIR "%s", self->path);
    TRY(status);
    SWAP(*out, opened);
    return SEQFS_OK;
}

seqfs_status layout_open_side_file(const layout *self, archive_file which, unsigned flags, io_file **out,
                                   seqfs_error *error) {
    *out = NULL;
    if (!self->names[which])
        return SEQFS_OK;
    return io_open_if_present(dir_of(self, which), self->names[which], flags | IO_NO_SYMLINK, out, error);
}

seqfs_status layout_create(const layout *self, archive_file which, io_file *like, io_file **out, seqfs_error *error) {
    if (!self->names[which])
        return fail_as(error, EROFS, "%s: there is no place for its journal", self->path);
    TRY(layout_remove(self, which, which, error));
    TRY(io_open(dir_of(self, which), self->names[which], IO_CREATE | IO_PRIVATE, out, error));
    return dir_of(self, which) == self->dir ? io_copy_access(*out, like, error) : SEQFS_OK;
}

seqfs_status layout_remove(const layout *self, archive_file first, archive_file last, seqfs_error *error) {
    for (size_t i = first; i <= last; i++)
        if (self->names[i])
            TRY(io_remove(dir_of(self, i), self->names[i], error));
    return SEQFS_OK;
}

seqfs_status layout_rename(const layout *self, archive_file from, archive_file to, bool *found, seqfs_error *error) {
    seqfs_status status = self->names[from]
                              ? io_rename(dir_of(self, from), self->names[from], self->names[to], true, error)
                              : fail_errno(error, ENOENT, "%s", self->path);
    if (!found)
        return status;
    *found = status == SEQFS_OK;
    return error_is(status, error, ENOENT) ? SEQFS_OK : status;
}
