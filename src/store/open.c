#include "archive/state/snapshot.h"
#include "archive/view/contents.h"
#include "base/advice.h"
#include "base/checksum.h"
#include "io/crc_file.h"
#include "io/scratch.h"
#include "store/commit/precompress.h"
#include "store/commit/recovery.h"
#include "store/journal/base.h"
#include "store/journal/part_changes.h"
#include "store/journal/part_state.h"
#include "store/nodes/apply.h"
#include "store/nodes/hold.h"

#include <inttypes.h>
#include <sys/stat.h>

#define QUICK_SCAN (256 * KIB)

static seqfs_status store_new(const archive_options *options, store **out, seqfs_error *error) {
    store *self = *out = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->options = *options;
    self->options.credentials = (io_credentials){0};
    context_ref(options->context);
    self->change_lock = self->nodes_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->state_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
    return attributes_first_inode(&self->next_inode, error);
}

void store_close(store *self) {
    if (!self)
        return;
    precompress_close(self);
    node_map_free(&self->held);
    node_map_free(&self->pending);
    node_map_free(&self->orphans);
    slim_map_free(&self->slim);
    numbering_free(&self->numbering);
    runfile_close(self->attrs);
    io_file_unref(self->attrs_file);
    table_unref(self->table);
    journal_close(&self->journal);
    journal_close(&self->transaction);
    buffer_free(&self->frame);
    view_close(&self->view);
    FOR_ITEMS (each, &self->part_stores)
        store_close(*each);
    array_free(&self->part_stores);
    store_make_read_only(self);
    layout_free(&self->layout);
    context_unref(self->options.context);
    free(self);
}

static void set_defaults(store *self, const io_info *like, bytes sync) {
    self->defaults = (attributes){
        .inode = checksum(sync, 0), .mode = S_IFREG | (like->mode & 0666), .uid = like->uid, .gid = like->gid};
    for (int which = 0; which < TIME_COUNT; which++)
        attributes_set_time(&self->defaults, which, like->mtime);
}

static void warn_read_only(store *self, const char *why) {
    if (self->writable)
        context_warn(self->options.context, SEQFS_OK, "%s: is opened read-only, because %s", self->layout.path, why);
    store_make_read_only(self);
}

static seqfs_status open_attributes(store *self, const snapshot *files, seqfs_error *error) {
    if (!snapshot_has_attrs(files) || self->view.by_number)
        return SEQFS_OK;
    seqfs_status status =
        attribute_store_open(files, table_part(self->table, 0), table_part_count(self->table), &self->attrs, error);
    if (status == SEQFS_OK) {
        self->attrs_file = io_file_ref(files->attrs);
        RETURN_IF_FOUND(attribute_store_default_times(self->attrs, &self->defaults, error));
        return SEQFS_OK;
    }
    if (!attribute_store_is_lost(status))
        return status;
    self->spares_attrs = !files->attrs;
    context_warn(self->options.context, status == SEQFS_ERR_DAMAGED ? status : SEQFS_OK,
                 "%s\nfiles are shown with the archive's own mode, owner and time, and without symlinks%s",
                 error->message, self->spares_attrs && self->writable ? "\nchanges to these may not be kept" : "");
    if (status == SEQFS_ERR_DAMAGED)
        warn_read_only(self, "its attributes are damaged; remove their file to write again");
    if (status == SEQFS_ERR_UNSUPPORTED)
        warn_read_only(self, "a change would destroy its attributes");
    return SEQFS_OK;
}

static seqfs_status refuse_journal(store *self, seqfs_error *error) {
    const layout *files = &self->layout;
    const char *dir = layout_journal_dir(files)->path;
    const char *name = files->names[FILE_JOURNAL];
    error_set(error, SEQFS_ERR_CONFLICT, 0,
              "%s/%s: this journal does not belong to the archive as it is now, and is not applied" ADVISE_PENDING
              "%s/%s\nthen remove the journal to write again",
              dir, name, dir, name);
    if (self->writable)
        return SEQFS_ERR_CONFLICT;
    context_warn(self->options.context, SEQFS_OK, "%s", error->message);
    return SEQFS_OK;
}

static seqfs_status apply_frame(void *self, bytes changes, uint64_t offset, seqfs_error *error) {
    return store_apply(self, NULL, changes, offset, error);
}

static seqfs_status replay(store *self, snapshot *files, seqfs_error *error) {
    attribute_note note = {0};
    if (!files->journal.io)
        return SEQFS_OK;
    if (self->attrs)
        TRY(attribute_note_decode(self->attrs, &note, error));
    const journal_start *start = &files->summary.start;
    const seq_format *format = &store_first_part(self)->data.header.format;
    bool rebases = self->writable && files->journal.has_bases && !archive_state_equal(&self->state, &start->state);
    /* A commit of attributes alone leaves the state of a lone archive as it was. */
    if (rebases
            ? !bytes_equal(start->key_class, format->key_class) || !bytes_equal(start->value_class, format->value_class)
            : note.journal == files->journal.id)
        return refuse_journal(self, error);
    self->journal = files->journal;
    files->journal = (journal){0};
    if (files->summary.rest_has_frames)
        context_warn(self->options.context, SEQFS_OK,
                     "%s: the changes from byte %" PRIu64
                     " on are not whole, as after a loss of power, and are left out%s%s",
                     self->journal.io->path, self->journal.size, self->writable ? "\ntheir bytes are in " : "",
                     self->writable ? self->layout.names[FILE_JOURNAL_REST] : "");
    if (rebases)
        TRY(store_rebase_journal(self, error));
    TRY(journal_replay(&self->journal, apply_frame, self, error));
    entry_id first_draft = {bytes_of_string("/"), OCCURRENCE_UNKEYED};
    for (full_node *at; (at = node_map_seek(&self->pending, first_draft)) && id_is_draft(full_node_id(at));)
        store_drop_draft(self, at);
    return SEQFS_OK;
}

/* So that a schema that does not fit is refused at once, also where no scan looks at the values. */
static seqfs_status try_first_value(store *self, seqfs_error *error) {
    if (!self->options.view.value_schema)
        return SEQFS_OK;
    AUTO_TABLE_CURSOR first = table_cursor_of(self->table);
    TRY(table_cursor_seek(&first, entry_id_first(bytes_of(NULL, 0)), error));
    if (!merge_cursor_entry(&first.at))
        return SEQFS_OK;
    uint64_t size;
    const seq_place *place = &first.ref.place;
    seqfs_status status = contents_size(table_part(self->table, place->part), place, NULL, &size, error);
    return status == SEQFS_ERR_DAMAGED ? SEQFS_OK : status;
}

static seqfs_status open_view(store *self, const seq_format *format, const snapshot *files, seqfs_error *error) {
    archive_options *how = &self->options;
    TRY(files->journal.io ? view_open_as(format, &how->view, &files->summary.start.view, self->layout.path,
                                         how->context, &self->view, error)
                          : view_open(format, &how->view, how->context, &self->view, error));
    how->view = self->view.options;
    return parts_check_view(&files->parts, &self->view, error);
}

static bool schemas_differ(const char *kept, const char *used) {
    return kept && used && strcmp(kept, used) != 0;
}

/* Readers go by the schemas in the header, and would misread what another has written. */
static bool overrides_kept_schema(const store *self) {
    const view_options *used = &self->view.options;
    AUTO_VIEW kept = {0};
    return (used->key_schema || used->value_schema) &&
           view_open(&store_first_part(self)->data.header.format, &(view_options){.uses_kept = true},
                     self->view.context, &kept, &(seqfs_error){0}) == SEQFS_OK &&
           (schemas_differ(kept.options.key_schema, used->key_schema) ||
            schemas_differ(kept.options.value_schema, used->value_schema));
}

/* Caching the catalogs of a tree's small files would cost more than their scans, and push out those that matter. */
static bool caches_catalog(const store *self, const snapshot *files) {
    uint64_t size = 0;
    for (size_t i = 0; i < files->parts.count; i++)
        size += snapshot_part(files)[i].data.size;
    return !self->detached &&
           (!self->options.skips_small_catalogs || snapshot_part(files)->is_map || size > QUICK_SCAN);
}

static seqfs_status load(store *self, snapshot *files, seqfs_error *error) {
    const seq_file *data = &snapshot_part(files)->data;
    TRY(open_view(self, &data->header.format, files, error));
    bool can_append = self->writable && !commits_by_parts(&self->layout);
    if (can_append)
        TRY(archive_state_of(io_unchecked(data->io), &data->header, data->size, &self->state, error));
    self->data_info = data->info;
    TRY(table_open(&files->parts, &self->view, caches_catalog(self, files) ? self->layout.path : NULL,
                   (hint_source){files->attrs, files->attrs_size}, NULL, &self->table, error));
    TRY(try_first_value(self, error));
    if (can_append)
        TRY(table_check_end(self->table, store_growing_part(self)->number, error));
    if (self->options.expects_lookups && !self->layout.dir->storage->has_latency)
        TRY(table_expect_lookups(self->table, error));
    if (table_get_order(self->table)->damaged)
        warn_read_only(self, "it has records that cannot be read");
    for (size_t i = 0; i < table_part_count(self->table); i++)
        if (table_part(self->table, i)->is_cut) /* from files that were joined, which has been said */
            store_make_read_only(self);
    if (self->writable && overrides_kept_schema(self))
        warn_read_only(self, "its header keeps another schema; convert it with the new one to write");
    if (self->part_stores.count)
        warn_read_only(self, "one of its parts has unsaved changes of its own");
    if (self->writable)
        TRY(part_rules_find(&self->layout, store_first_part(self), table_part_count(self->table),
                            self->options.part_size, &self->part_rules, error));
    TRY(open_attributes(self, files, error));
    TRY(replay(self, files, error));
    TRY(part_changes_take(self, error));
    self->frozen = !self->writable;
    return SEQFS_OK;
}

static seqfs_status open_snapshot(store *self, holding *held, snapshot *out, seqfs_error *error) {
    layout *files = &self->layout;
    if (self->writable)
        return commits_by_parts(files) ? recover_by_parts(files, out, &self->state, error) : recover(files, out, error);
    TRY(one_state_read(held, &self->options, files, out, error));
    return files->container == CONTAINER_JOB ? part_state_find(files, false, out, &self->state, error) : SEQFS_OK;
}

seqfs_status store_open(holding *held, const archive_options *options, store **out, seqfs_error *error) {
    AUTO(store) *self = NULL;
    TRY(store_new(options, &self, error));
    TRY(layout_of_holding(held, options, &self->layout, error));
    TRY(store_take_lock(self, held, error));
    AUTO_SNAPSHOT files = {0};
    TRY(open_snapshot(self, held, &files, error));
    if (files.foreign_journal)
        TRY(refuse_journal(self, error));
    TRY(part_changes_open(self, &files, error));
    const seq_file *data = &snapshot_part(&files)->data;
    set_defaults(self, &data->info, seq_header_sync(&data->header));
    TRY(load(self, &files, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

/* An archive with the journal's classes and no records. */
static seqfs_status add_empty_part(snapshot *files, seqfs_error *error) {
    const journal_start *start = &files->summary.start;
    AUTO_HEADER header = {0};
    TRY(seq_header_make(&(seq_format){.key_class = start->key_class, .value_class = start->value_class}, &header,
                        error));
    AUTO(io_file) *file = NULL;
    TRY(io_scratch(&file, error));
    TRY(io_write_at(file, 0, buffer_bytes(&header.encoded), error));
    TRY(array_push(&files->parts, (part){0}, error));
    return seq_file_open(file, &snapshot_part(files)->data, error);
}

static void drop_lost_files(store *self) {
    for (full_node *at = RB_MIN(node_map, &self->pending), *next; at; at = next) {
        next = node_next(at);
        if (!at->edit || !at->edit->lost)
            continue;
        if (at->edit->moved)
            context_warn(self->options.context, SEQFS_OK,
                         "%s: was only renamed; its contents are in the archive, under the old name",
                         quote(full_node_id(at).key).text);
        node_free(RB_REMOVE(node_map, &self->pending, at));
    }
}

seqfs_status store_open_journal(io_file *file, const archive_options *options, store **out, seqfs_error *error) {
    AUTO(store) *self = NULL;
    TRY(store_new(options, &self, error));
    self->detached = true;
    if (!(self->layout.path = strdup(file->path)))
        return fail_memory(error);
    AUTO_SNAPSHOT files = {0};
    io_info info;
    TRY(io_stat(file, &info, error));
    TRY(journal_open(file, info.size, &files.journal, &files.summary, error));
    TRY(add_empty_part(&files, error));
    set_defaults(self, &info, bytes_of(NULL, 0));
    TRY(load(self, &files, error));
    drop_lost_files(self);
    *out = STEAL(self);
    return SEQFS_OK;
}
