/* The contents and attributes of one node. */
#include "base/checksum.h"
#include "base/lock.h"
#include "store/attempt.h"
#include "store/nodes/hold.h"
#include "tree/component.h"
#include "tree/dir_tree_node.h"
#include "writable/encode.h"

owner_names tree_owner(tree *self, const node *of) {
    if (self->dir_tree)
        return dir_tree_node_of(of)->owner.user ? dir_tree_node_of(of)->owner : (owner_names){"", ""};
    STORE_READING(self->store);
    const owner_names *stored = store_attributes_of(self->store, of).owner;
    const archive_options *how = store_options(self->store);
    return (owner_names){stored && how->shown_uid < 0 ? stored->user : "",
                         stored && how->shown_gid < 0 ? stored->group : ""};
}

void tree_stat(tree *self, const node *of, struct stat *out) {
    if (self->dir_tree) {
        HOLD_MUTEX(&self->dir_tree->lock);
        *out = dir_tree_node_of(of)->shown;
        return;
    }
    STORE_READING(self->store);
    attributes own = store_attributes_of(self->store, of);
    owner_names_resolve(own.owner, &own.uid, &own.gid);
    uint32_t size = node_size(of);
    const archive_options *how = store_options(self->store);
    /* A link count of 1 tells find(1) that it says nothing about subdirectories. */
    *out = (struct stat){.st_ino = own.inode,
                         .st_mode = own.mode,
                         .st_nlink = of->state != NODE_ORPHAN,
                         .st_uid = how->shown_uid < 0 ? own.uid : (uid_t)how->shown_uid,
                         .st_gid = how->shown_gid < 0 ? own.gid : (gid_t)how->shown_gid,
                         .st_size = size,
                         .st_blksize = PREFERRED_IO_SIZE,
                         .st_blocks = ((blkcnt_t)size + 511) / 512,
                         .st_atim = attributes_time(&own, TIME_ACCESS),
                         .st_mtim = attributes_time(&own, TIME_MODIFY),
                         .st_ctim = attributes_time(&own, TIME_CHANGE)};
}

/* A file's own attributes move with any change. Without those, only its place tells. */
uint64_t keyed_version(tree *self, const node *of) {
    STORE_READING(self->store);
    attributes own = store_attributes_of(self->store, of);
    uint64_t facts[] = {own.mode, own.uid, own.gid, node_size(of)};
    uint64_t version = checksum(bytes_of(facts, sizeof facts), 0);
    if (S_ISDIR(own.mode))
        return version;
    if (!node_as_slim(of) || node_as_slim(of)->attributes_size)
        return checksum(bytes_of(own.seconds, sizeof own.seconds),
                        checksum(bytes_of(own.nanoseconds, sizeof own.nanoseconds), version ^ own.inode));
    seq_place place = node_place(of);
    const seq_file *data = &table_part(store_table(self->store), place.part)->data;
    uint64_t where[] = {version, data->info.inode, place.offset, place.index};
    return checksum(seq_header_sync(&data->header), checksum(bytes_of(where, sizeof where), 0));
}

#define STEPS_OF_A_SCAN 2 /* one may be from a picture to its label */

/* What an attempt wants to know about a file. */
typedef struct question {
    store *store;
    node *file;
    void *out;
    uint64_t offset;
    uint64_t size;
} question;

static seqfs_status ask(attempt_work work, question asked, seqfs_error *error) {
    STORE_READING(asked.store);
    return store_attempt(asked.store, work, &asked, error);
}

static seqfs_status try_for_range(void *context, attempt *within, seqfs_error *error) {
    const question *self = context;
    if (S_ISDIR(node_type(self->file)))
        return fail_as(error, EISDIR, "is a directory");
    return store_find_range(self->store, within, self->file, self->offset, self->size, self->out, error);
}

static seqfs_status find_range(tree *self, node *file, uint64_t offset, uint64_t size, file_range *out,
                               seqfs_error *error) {
    return ask(try_for_range, (question){self->store, file, out, offset, size}, error);
}

static void note_read(tree *self, const file_range *range) {
    const seq_place *place = &range->place;
    uint64_t before = atomic_exchange(&self->last_read_end, seq_place_end(place));
    if (before == seq_place_end(place)) /* in the same block */
        return;
    if (place->offset != before && place->offset != before + MARKER_SIZE) {
        atomic_store_explicit(&self->reads_in_order, 0, memory_order_relaxed);
        return;
    }
    if (++self->reads_in_order >= STEPS_OF_A_SCAN)
        io_expect_scan(table_part(range->table, place->part)->data.io, seq_place_end(place));
    self->ahead_part = place->part;
    self->ahead_offset = seq_place_end(place);
}

static table *hold_table(tree *self) {
    STORE_READING(self->store);
    return table_ref(store_table(self->store));
}

void tree_decode_ahead(tree *files) {
    AUTO_DIR_TREE_VISIT in = {0};
    tree *self = tree_enter_whole(files, &in);
    uint64_t offset = self ? atomic_exchange(&self->ahead_offset, 0) : 0;
    if (offset == 0)
        return;
    AUTO(table) *records = hold_table(self);
    table_prepare_next(records, self->ahead_part, offset);
}

void tree_expect_read(tree *self, node *file) {
    AUTO_FILE_RANGE range = {0};
    seqfs_error ignored;
    if (self->dir_tree || store_layout(self->store)->dir->storage->has_latency ||
        find_range(self, file, 0, 1, &range, &ignored) != SEQFS_OK || !range.table || !range.data.left)
        return;
    bytes key = buffer_bytes(&range.key);
    table_prepare(range.table, range.occurrence ? &key : NULL, &range.place);
}

/* Makes `out->data` ready to read, for as long as the visit lasts. */
static seqfs_status open_range(tree *self, node *file, uint64_t offset, uint64_t size, dir_tree_visit *in,
                               file_range *out, seqfs_error *error) {
    TRY(tree_enter(self, file, in, error));
    if (!in->tree) {
        offset = MIN(offset, in->plain_size);
        out->data = io_source(in->plain, offset, MIN(size, in->plain_size - offset));
        return in->plain ? SEQFS_OK : fail_as(error, EISDIR, "is a directory");
    }
    TRY(find_range(in->tree, in->node, offset, size, out, error));
    TRY(file_range_load(out, error));
    if (out->table && offset == 0)
        note_read(in->tree, out);
    return SEQFS_OK;
}

seqfs_status tree_read(tree *self, node *file, uint64_t offset, void *to, size_t *count, seqfs_error *error) {
    AUTO_DIR_TREE_VISIT in = {0};
    seqfs_status status;
    do {
        AUTO_FILE_RANGE range = {0};
        if ((status = open_range(self, file, offset, *count, &in, &range, error)) == SEQFS_OK)
            status = source_read(&range.data, to, *count = (size_t)range.data.left, error);
    } while (dir_tree_retries(&in, status, error));
    return status;
}

seqfs_status tree_read_all(tree *self, node *file, sink to, seqfs_error *error) {
    AUTO_DIR_TREE_VISIT in = {0};
    AUTO_FILE_RANGE range = {0};
    TRY(open_range(self, file, 0, UINT64_MAX, &in, &range, error));
    return source_drain(&range.data, to, error);
}

static seqfs_status no_record(seqfs_error *error) {
    return fail_as(error, ENODATA, "is not a saved record");
}

/* Asking a directory must not open its archive, since ls -l may do that. */
static seqfs_status ask_record(tree *self, node *file, attempt_work work, void *out, seqfs_error *error) {
    AUTO_DIR_TREE_VISIT in = {0};
    if (!self->dir_tree || S_ISREG(tree_mode(self, file)))
        TRY(tree_enter(self, file, &in, error));
    if (!in.tree)
        return no_record(error);
    return ask(work, (question){in.tree->store, in.node, .out = out}, error);
}

/* `*origin` is NULL when the record under the file's id is not the one that it shows. */
static seqfs_status locate_own(const question *self, attempt *within, table **origin, seq_place *place,
                               seqfs_error *error) {
    if (self->file->state == NODE_ORPHAN || !id_is_record(node_id(self->file)))
        return no_record(error);
    TRY(store_locate(self->store, within, self->file, origin, place, error));
    if (node_edit(self->file) && node_edit(self->file)->moved)
        *origin = NULL;
    return SEQFS_OK;
}

static seqfs_status try_for_offset(void *context, attempt *within, seqfs_error *error) {
    const question *self = context;
    table *origin;
    seq_place place;
    TRY(locate_own(self, within, &origin, &place, error));
    if (!origin)
        return no_record(error);
    *(uint64_t *)self->out = place.offset;
    return SEQFS_OK;
}

seqfs_status tree_record_offset(tree *self, node *file, uint64_t *out, seqfs_error *error) {
    return ask_record(self, file, try_for_offset, out, error);
}

static seqfs_status read_key(attempt *within, table *origin, const seq_place *place, buffer *out, seqfs_error *error) {
    AUTO(table) *kept = table_ref(origin);
    waiter *waiting = attempt_waiter(within);
    waiter_pause(waiting);
    return waiter_resume(waiting, scanner_read_key(&table_part(kept, place->part)->data, place, out, error), error);
}

static seqfs_status try_for_key(void *context, attempt *within, seqfs_error *error) {
    const question *self = context;
    const schema *keys = store_view(self->store)->keys;
    table *origin;
    seq_place place;
    TRY(locate_own(self, within, &origin, &place, error));
    AUTO_BUFFER serialised = {0};
    AUTO_BUFFER scratch = {0};
    TRY(origin ? read_key(within, origin, &place, &serialised, error)
               : key_from_sort(keys, node_id(self->file).key, &serialised, error));
    TRY(buffer_check(&serialised, error));
    bytes key = buffer_bytes(&serialised);
    if (key_type_style(keys) == KEY_BYTES)
        TRY(key_to_sort(keys, key, &scratch, &key, error));
    buffer_put(self->out, key);
    return buffer_check(self->out, error);
}

seqfs_status tree_record_key(tree *self, node *file, buffer *out, seqfs_error *error) {
    return ask_record(self, file, try_for_key, out, error);
}

static seqfs_status check_is_file(const node *file, seqfs_error *error) {
    if (S_ISREG(node_type(file)))
        return SEQFS_OK;
    return fail_as(error, S_ISDIR(node_type(file)) ? EISDIR : EINVAL, "is not a regular file");
}

seqfs_status tree_write(tree *self, node *file, uint64_t offset, bytes data, seqfs_error *error) {
    TRY(check_is_keyed(self, error));
    STORE_CHANGING(self->store);
    TRY(check_is_file(file, error));
    attributes attrs = store_attributes_of(self->store, file);
    attributes_touch(&attrs, TIME_MODIFY);
    return data.size ? store_write(self->store, file, offset, data, &attrs, error) : SEQFS_OK;
}

static void set_time(attributes *attrs, int which, struct timespec time) {
    attributes_set_time(attrs, which, time.tv_nsec == UTIME_NOW ? attributes_time(attrs, TIME_CHANGE) : time);
}

seqfs_status tree_set(tree *self, node *target, unsigned fields, const struct stat *values, seqfs_error *error) {
    TRY(check_is_keyed(self, error));
    STORE_CHANGING(self->store);
    attributes attrs = store_attributes_of(self->store, target);
    attributes_touch(&attrs, fields & SET_SIZE ? TIME_MODIFY : TIME_CHANGE);
    if (fields & SET_MODE)
        attrs.mode = (attrs.mode & S_IFMT) | (values->st_mode & ALLPERMS);
    if (attrs.owner)
        attrs.owner = owner_names_of(bytes_of_string(fields & SET_UID ? "" : attrs.owner->user),
                                     bytes_of_string(fields & SET_GID ? "" : attrs.owner->group));
    if (fields & SET_UID)
        attrs.uid = values->st_uid;
    if (fields & SET_GID)
        attrs.gid = values->st_gid;
    if (fields & SET_ATIME)
        set_time(&attrs, TIME_ACCESS, values->st_atim);
    if (fields & SET_MTIME)
        set_time(&attrs, TIME_MODIFY, values->st_mtim);
    if (!(fields & SET_SIZE))
        return store_set_attributes(self->store, target, &attrs, error);
    TRY(check_is_file(target, error));
    return store_resize(self->store, target, (uint64_t)values->st_size, &attrs, error);
}

static seqfs_status try_contents(void *context, attempt *within, seqfs_error *error) {
    const question *self = context;
    node *file = self->file;
    if (file->state != NODE_PENDING || !(id_is_record(node_id(file)) || id_is_draft(node_id(file))) ||
        node_edit(file)->origin || node_size(file) == 0)
        return SEQFS_OK;
    AUTO_FILE_RANGE contents = {0};
    AUTO_ENCODED_VALUE value = {0};
    TRY(store_load_file(self->store, file, &contents, error));
    waiter *waiting = attempt_waiter(within);
    waiter_pause(waiting);
    seqfs_status status = encode_contents(store_view(self->store)->values, &contents.data, &value, error);
    /* The answer is for the contents as they were, whatever has changed since. */
    IGNORE(waiter_resume(waiting, SEQFS_OK, &(seqfs_error){0}));
    return status;
}

seqfs_status tree_check_contents(tree *self, node *file, seqfs_error *error) {
    STORE_READING(self->store);
    seqfs_status status = store_attempt(self->store, try_contents, &(question){self->store, .file = file}, error);
    if (status != SEQFS_ERR_INVALID)
        return status;
    return error_prefix(error, "%s: %s cannot be saved", tree_path(self), component_describe(self, node_id(file)).text);
}

seqfs_status tree_check_bytes(const tree *self, bytes data, seqfs_error *error) {
    TRY(check_is_keyed(self, error));
    if (data.size > FILE_SIZE_LIMIT)
        return fail_as(error, EFBIG, "a file can have at most %d MiB", (int)(FILE_SIZE_LIMIT / MIB));
    source contents = source_of_bytes(data);
    AUTO_ENCODED_VALUE value = {0};
    return encode_contents(store_view(self->store)->values, &contents, &value, error);
}

static tree_place dir_tree_place_of(const node *file) {
    const dir_tree_node *self = dir_tree_node_of(file);
    tree_place place = self->place;
    place.archive = self->archive ? self->archive->number : 0;
    place.size = (uint64_t)self->shown.st_size;
    place.memory += sizeof *self + strlen(self->name);
    return place;
}

tree_place tree_place_of(const tree *self, const node *file) {
    if (self->dir_tree)
        return dir_tree_place_of(file);
    const seq_place place = node_place(file);
    uint64_t stored = (uint64_t)place.stored_skip + place.stored_size;
    return (tree_place){0,
                        place.part,
                        place.index,
                        place.offset,
                        node_size(file),
                        place.values_size ? stored * place.value_size / place.values_size : stored,
                        sizeof(full_node) + node_id(file).key.size};
}
