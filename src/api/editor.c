/* Changing records by their keys, as one transaction of the archive's tree. */
#include "api/datum.h"
#include "api/path.h"
#include "api/settings.h"
#include "archive/view/printers.h"
#include "base/fork.h"
#include "base/lock.h"
#include "store/store.h"

struct seqfs_editor {
    unsigned generation;
    pthread_mutex_t lock;
    seqfs_archive *archive;
    printers types;
    seqfs_error ended; /* why nothing more can be done */
};

DEFINE_AUTO(seqfs_editor, seqfs_editor_close)

typedef enum edit_kind {
    EDIT_SET,
    EDIT_ADD,
    EDIT_REMOVE
} edit_kind;

static const part *first_part(const seqfs_editor *self) {
    return table_part(store_table(tree_store(self->archive->files)), 0);
}

static seqfs_status open_archive(const char *location, settings *chosen, seqfs_archive **out, seqfs_error *error) {
    view_options *seen = &chosen->how.view;
    chosen->how.read_only = seen->decode = false; /* what is decoded cannot always be written back */
    seen->field = NULL;
    uint64_t damaged = context_count_faults(chosen->how.context).damaged;
    seqfs_status status = archive_open_files(location, chosen, out, error);
    if (!error_is(status, error, EROFS))
        return status;
    if (context_count_faults(chosen->how.context).damaged > damaged)
        return context_last_fault(chosen->how.context, true, error);
    if (seen->names != NAMES_DEFAULT)
        return status;
    seen->names = NAMES_HEX; /* NullWritable keys have the index view by default */
    return archive_open_files(location, chosen, out, error);
}

seqfs_status seqfs_editor_open(const char *location, const seqfs_options *options, seqfs_editor **out,
                               seqfs_error *error) {
    *out = NULL;
    AUTO_SETTINGS chosen = {0};
    TRY(settings_read(options, &chosen, error));
    AUTO(seqfs_editor) *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->generation = fork_generation();
    self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    chosen.how.view.uses_kept = true;
    view_options asked = chosen.how.view;
    chosen.given.flags &= SEQFS_CREATE;
    TRY(open_archive(location, &chosen, &self->archive, error));
    tree_begin_transaction(self->archive->files);
    const seq_format *format = &first_part(self)->data.header.format;
    TRY(printers_open(format, &asked, &self->types, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

/* What the value's file holds. It points into `serialised` or `room`. */
static seqfs_status contents_of(const schema *type, bytes serialised, buffer *room, bytes *out, seqfs_error *error) {
    *out = serialised;
    if (value_type_style(type) == VALUE_RAW)
        return value_check(type, bytes_first(serialised, VALUE_CHECKED_HEAD), serialised.size, error);
    if (value_type_style(type) == VALUE_PRINTED) {
        TRY(value_print(type, serialised, room, error));
        *out = buffer_bytes(room);
        return SEQFS_OK;
    }
    size_t prefix_size;
    uint64_t size;
    if (!value_read_prefix(type, serialised, &prefix_size, &size) || size != serialised.size - prefix_size)
        return fail(error, SEQFS_ERR_INVALID, "it does not start with its length");
    *out = bytes_after(serialised, prefix_size);
    return SEQFS_OK;
}

static seqfs_status put(seqfs_editor *self, bytes key, const seqfs_datum *value, bool replace, seqfs_error *error) {
    tree *files = self->archive->files;
    AUTO_BUFFER serialised = {0};
    AUTO_BUFFER room = {0};
    bytes contents;
    TRY(given_serialise(value, self->types.values, "value", &serialised, error));
    seqfs_status status =
        contents_of(first_part(self)->view->values, buffer_bytes(&serialised), &room, &contents, error);
    if (status == SEQFS_ERR_DAMAGED || status == SEQFS_ERR_INVALID) {
        error->status = SEQFS_ERR_INVALID;
        error->errnum = EINVAL;
        return error_prefix(error, "the value does not fit");
    }
    TRY(status);
    TRY(tree_check_bytes(files, contents, error));
    node *draft;
    TRY(tree_create_draft(files, &draft, error));
    status = tree_write(files, draft, 0, contents, error);
    if (status == SEQFS_OK)
        status = tree_put_draft(files, draft, key, replace, &NEW_NODE(FILE_MODE), error);
    tree_close_draft(files, draft);
    return status;
}

static seqfs_status apply(seqfs_editor *self, edit_kind kind, const seqfs_datum *key, const seqfs_datum *value,
                          seqfs_error *error) {
    AUTO_SORT_KEY sought = {0};
    seqfs_status status = given_sort_key(key, first_part(self), self->types.keys, &sought, error);
    if (status == SEQFS_ERR_INVALID && kind == EDIT_REMOVE && key->form == SEQFS_DECODED)
        return fail_as(error, ENOENT, "there is no such key");
    TRY(status);
    if (sought.key.size >= KEY_SIZE_LIMIT && kind != EDIT_REMOVE)
        return fail(error, SEQFS_ERR_INVALID, "a key must stay under 1 MiB");
    return kind == EDIT_REMOVE ? tree_remove_key(self->archive->files, sought.key, error)
                               : put(self, sought.key, value, kind == EDIT_SET, error);
}

/* A change to a key with several records takes several steps, so one that fails on the way must never be committed. */
static seqfs_status change_key(seqfs_editor *self, edit_kind kind, const seqfs_datum *key, const seqfs_datum *value,
                               seqfs_error *error) {
    TRY(fork_check(self->generation, error));
    HOLD_MUTEX(&self->lock);
    TRY(error_repeat(&self->ended, error));
    seqfs_status status = apply(self, kind, key, value, error);
    if (status != SEQFS_OK && status != SEQFS_ERR_INVALID && !error_is(status, error, ENOENT))
        self->ended = *error;
    return status;
}

seqfs_status seqfs_editor_set(seqfs_editor *editor, const seqfs_datum *key, const seqfs_datum *value,
                              seqfs_error *error) {
    return change_key(editor, EDIT_SET, key, value, error);
}

seqfs_status seqfs_editor_add(seqfs_editor *editor, const seqfs_datum *key, const seqfs_datum *value,
                              seqfs_error *error) {
    return change_key(editor, EDIT_ADD, key, value, error);
}

seqfs_status seqfs_editor_remove(seqfs_editor *editor, const seqfs_datum *key, seqfs_error *error) {
    return change_key(editor, EDIT_REMOVE, key, NULL, error);
}

seqfs_status seqfs_editor_finish(seqfs_editor *editor, seqfs_error *error) {
    TRY(fork_check(editor->generation, error));
    HOLD_MUTEX(&editor->lock);
    TRY(error_repeat(&editor->ended, error));
    seqfs_status status = tree_commit(editor->archive->files, true, error);
    if (status == SEQFS_OK)
        error_set(&editor->ended, SEQFS_ERR_SYSTEM, EBADF, "%s: the editing has finished", editor->archive->path);
    else
        editor->ended = *error;
    return status;
}

void seqfs_editor_close(seqfs_editor *editor) {
    if (!editor || editor->generation != fork_generation())
        return;
    printers_close(&editor->types);
    seqfs_close(editor->archive);
    free(editor);
}
