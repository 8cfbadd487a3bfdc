/* Divides a journal's changes into those that still apply and those that are held back.
 *
 * It follows each file through its renames. A file is held back whole if it ever has an id that others have changed.
 * One that was saved then stays where it is, so its first id is barred to others of ours too. */
#include "base/advice.h"
#include "base/checksum.h"
#include "store/journal/base.h"
#include "store/journal/write.h"
#include "store/nodes/apply.h"

#include <inttypes.h>
#include <stdio.h>

#define HELD_NAMED 5

typedef struct traced_file {
    struct traced_id *home; /* NULL for a new one */
    uint64_t base;          /* that it would have if it were saved now */
    bool is_held;
} traced_file;

typedef struct traced_id {
    RB_ENTRY(traced_id) link;
    entry_id id;
    uint64_t base_now;
    bool is_barred;
    unsigned based_in; /* the last pass that has met its base */
    size_t file;       /* counts from 1; 0 for none */
    uint8_t key[];
} traced_id;

static int compare_ids(const traced_id *a, const traced_id *b) {
    return id_compare(a->id, b->id);
}

typedef RB_HEAD(traced_ids, traced_id) traced_ids;
RB_GENERATE_INTERNAL(traced_ids, traced_id, link, compare_ids, __attribute__((unused)) static) // NOLINT

typedef struct rebase {
    store *store;
    traced_ids ids;
    ARRAY(traced_file) files; /* each pass meets them in the same order */
    size_t files_met;
    unsigned pass;
    bool holds_more; /* than when the pass began */
    journal applied; /* in the last pass */
    journal held;    /* the same, unless nothing would be lost */
    buffer scratch;
} rebase;

static void rebase_free(rebase *self) {
    for (traced_id *first; (first = RB_MIN(traced_ids, &self->ids));)
        free(RB_REMOVE(traced_ids, &self->ids, first));
    array_free(&self->files);
    journal_close(&self->applied);
    journal_close(&self->held);
    buffer_free(&self->scratch);
}

static seqfs_status trace(rebase *self, entry_id id, traced_id **out, seqfs_error *error) {
    if ((*out = RB_FIND(traced_ids, &self->ids, &(traced_id){.id = id})))
        return SEQFS_OK;
    traced_id *fresh = *out = calloc(1, sizeof *fresh + id.key.size);
    if (!fresh)
        return fail_memory(error);
    bytes_copy(fresh->key, id.key);
    fresh->id = (entry_id){bytes_of(fresh->key, id.key.size), id.occurrence};
    RB_INSERT(traced_ids, &self->ids, fresh);
    return SEQFS_OK;
}

static traced_file *file_at(const rebase *self, const traced_id *at) {
    return at->file ? &self->files.items[at->file - 1] : NULL;
}

static seqfs_status add_file(rebase *self, traced_id *at, traced_id *home, seqfs_error *error) {
    at->file = ++self->files_met;
    return at->file <= self->files.count ? SEQFS_OK : array_push(&self->files, ((traced_file){.home = home}), error);
}

/* Whether what is at the id is held back. */
static bool settle(rebase *self, const traced_id *at) {
    traced_file *file = file_at(self, at);
    if (!file)
        return at->is_barred;
    if (at->is_barred && !file->is_held) {
        self->holds_more = file->is_held = true;
        if (file->home)
            file->home->is_barred = true;
    }
    return file->is_held;
}

static seqfs_status note_base(rebase *self, traced_id *at, bytes encoded, seqfs_error *error) {
    uint64_t base = parser_be(&(parser){.rest = encoded}, CHECKSUM_SIZE);
    if (at->based_in == self->pass)
        return SEQFS_OK;
    if (!at->based_in && at->id.occurrence != OCCURRENCE_DIRECTORY) {
        TRY(store_find_base(self->store, at->id, &at->base_now, error));
        at->is_barred = at->base_now != base;
    }
    at->based_in = self->pass;
    if (!base)
        return SEQFS_OK;
    TRY(add_file(self, at, at, error));
    file_at(self, at)->base = base;
    return SEQFS_OK;
}

static seqfs_status note_attributes(rebase *self, traced_id *at, const change *item, seqfs_error *error) {
    if (item->type == CHANGE_CREATE || !at->file)
        TRY(add_file(self, at, NULL, error));
    buffer_clear(&self->scratch);
    attributes_put(&self->scratch, &item->attributes, item->data);
    file_at(self, at)->base = base_of_attributes(buffer_bytes(&self->scratch));
    return buffer_check(&self->scratch, error);
}

static seqfs_status follow(rebase *self, const change *item, seqfs_error *error) {
    traced_id *at;
    TRY(trace(self, item->id, &at, error));
    if (item->type == CHANGE_BASE)
        TRY(note_base(self, at, item->data, error));
    if (item->type == CHANGE_CREATE || item->type == CHANGE_SET)
        TRY(note_attributes(self, at, item, error));
    bool is_held = settle(self, at);
    if (item->type == CHANGE_MOVE) {
        traced_id *to;
        TRY(trace(self, item->to, &to, error));
        to->file = at->file;
        is_held = settle(self, to);
    }
    if (item->type == CHANGE_MOVE || item->type == CHANGE_REMOVE)
        at->file = 0;
    journal *out = is_held ? &self->held : &self->applied;
    return out->io ? journal_append_change(out, item, error) : SEQFS_OK;
}

/* Only what the tree had in it moves, and each by itself. */
static seqfs_status follow_tree(rebase *self, bytes from, bytes to, seqfs_error *error) {
    AUTO_BUFFER key = {0};
    for (traced_id *at = RB_NFIND(traced_ids, &self->ids, &(traced_id){.id = entry_id_first(from)});
         at && !id_is_unkeyed(at->id) && bytes_start_with(at->id.key, from); at = RB_NEXT(traced_ids, NULL, at)) {
        TRY(key_after_rename(at->id.key, from, to, &key, error));
        if (at->file)
            TRY(follow(self, &(change){CHANGE_MOVE, at->id, .to = {buffer_bytes(&key), at->id.occurrence}}, error));
    }
    return SEQFS_OK;
}

static seqfs_status follow_frame(void *context, bytes changes, uint64_t offset, seqfs_error *error) {
    rebase *self = context;
    for (parser in = parser_of(changes); in.rest.size;) {
        bytes rest = in.rest;
        change item;
        change_take(&in, &item);
        bool is_tree = item.type == CHANGE_MOVE_TREE;
        if (in.failed || (is_tree && bytes_start_with(item.to.key, item.id.key)))
            return journal_refuse_changes(&self->store->journal, offset, error);
        if (item.type != CHANGE_GAPS)
            TRY(is_tree ? follow_tree(self, item.id.key, item.to.key, error) : follow(self, &item, error));
        else if (self->pass == 1) /* the ids that follow are numbered by them */
            TRY(store_apply(self->store, NULL, bytes_first(rest, rest.size - in.rest.size), offset, error));
    }
    return SEQFS_OK;
}

static seqfs_status make_pass(rebase *self, seqfs_error *error) {
    for (traced_id *at = RB_MIN(traced_ids, &self->ids); at; at = RB_NEXT(traced_ids, NULL, at))
        at->file = 0;
    self->files_met = 0;
    self->holds_more = false;
    self->pass++;
    return journal_replay(&self->store->journal, follow_frame, self, error);
}

/* Nothing is lost where the archive has what the journal leads to, as after a commit that was cut short at its end. */
static size_t list_losses(rebase *self, buffer *lines) {
    size_t count = 0;
    for (traced_id *at = RB_MIN(traced_ids, &self->ids); at; at = RB_NEXT(traced_ids, NULL, at)) {
        const traced_file *file = file_at(self, at);
        if (settle(self, at) && at->base_now != (file ? file->base : 0) && ++count <= HELD_NAMED)
            buffer_printf(lines, "\n  %s", quote(at->id.key).text);
    }
    buffer_printf(lines, "%s", count > HELD_NAMED ? "\n  and more" : "");
    return count;
}

static seqfs_status start_held(rebase *self, seqfs_error *error) {
    io_dir *dir = layout_journal_dir(&self->store->layout);
    char name[32];
    snprintf(name, sizeof name, "held-%016" PRIx64, self->store->journal.id);
    AUTO(io_file) *file = NULL;
    TRY(io_remove(dir, name, error));
    TRY(io_open(dir, name, IO_CREATE | IO_PRIVATE, &file, error));
    return store_start_loose_journal(self->store, file, &self->held, error);
}

seqfs_status store_rebase_journal(store *self, seqfs_error *error) {
    __attribute__((cleanup(rebase_free))) rebase state = {.store = self};
    const layout *files = &self->layout;
    do
        TRY(make_pass(&state, error));
    while (state.holds_more);
    AUTO_BUFFER lines = {0};
    size_t losses = list_losses(&state, &lines);
    TRY(buffer_check(&lines, error));
    if (losses)
        TRY(start_held(&state, error));
    TRY(store_start_journal(self, 0, &self->state, &self->numbering, &state.applied, error));
    numbering_free(&self->numbering);
    TRY(make_pass(&state, error));
    TRY(io_sync(state.applied.io, error));
    if (losses) {
        TRY(io_sync(state.held.io, error));
        TRY(io_dir_sync(layout_journal_dir(files), error));
        context_warn(
            self->options.context, SEQFS_OK,
            "%s: the unsaved changes to %zu %s are held back, since others have changed the same:%s" ADVISE_PENDING
            "%s\nthen remove that file",
            files->path, losses, losses == 1 ? "key" : "keys", (const char *)lines.data, state.held.io->path);
    }
    TRY(layout_rename(files, FILE_NEW_JOURNAL, FILE_JOURNAL, NULL, error));
    TRY(io_dir_sync(layout_journal_dir(files), error));
    return store_adopt_journal(self, &state.applied, error);
}
