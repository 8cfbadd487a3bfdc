#include "store/journal/restate.h"

#include "store/journal/base.h"
#include "store/journal/write.h"

#include <sys/stat.h>

#define FRAME_TARGET (64 * KIB)
#define CHANGE_OVERHEAD 48     /* of any change but for keys, attributes and data, with a frame of its own */
#define ATTRIBUTES_OVERHEAD 80 /* at most, without a symlink's target */

/* The marks of renamed records and symlinks. */
enum {
    MAY_MOVE,
    MUST_WAIT, /* its id is the home of another one */
    HAS_MOVED
};

/* Gathers changes into frames. */
typedef struct restater {
    journal *to;
    buffer *frame; /* empty until it has a change */
    bool keeps_frame;
    /* Of the file that is being written: */
    entry_id id;
    extent_map *extents;
} restater;

void relocations_free(relocation_list *self) {
    FOR_ITEMS (each, self) {
        extents_free(&each->extents);
        io_file_unref(each->holder);
    }
    array_free(self);
}

static bool is_renamed(const full_node *changed) {
    return changed->edit && changed->edit->home_key;
}

static uint64_t size_of_node(const full_node *of) {
    uint64_t each = CHANGE_OVERHEAD + of->key_size;
    if (of->base.state == NODE_REMOVED)
        return each;
    uint64_t total = 2 * each + ATTRIBUTES_OVERHEAD + node_text_bytes(of->text).size;
    if (is_renamed(of))
        total += CHANGE_OVERHEAD + of->edit->home_key->size;
    for (uint64_t offset = 0, size;
         of->edit && extents_next_range(&of->edit->extents, &offset, CHANGE_DATA_LIMIT, &size); offset += size)
        total += each + size;
    return total;
}

uint64_t restated_size(store *self) {
    uint64_t total = 0;
    bool has_bases = store_current_journal(self)->has_bases;
    FOR_ITEMS (each, &self->numbering.keys)
        total += CHANGE_OVERHEAD + each->key.size + each->gaps.count * sizeof(int64_t);
    for (full_node *at = RB_MIN(node_map, &self->pending); at; at = node_next(at))
        total += size_of_node(at) + (has_bases ? CHANGE_OVERHEAD + at->key_size : 0);
    return total;
}

static seqfs_status end_frame(restater *self, seqfs_error *error) {
    if (self->frame->size)
        TRY(journal_append(self->to, self->frame, &(bytes){0}, &(uint64_t){0}, error));
    buffer_clear(self->frame);
    return SEQFS_OK;
}

/* The change is still the last in the frame afterwards. */
static seqfs_status add(restater *self, change item, seqfs_error *error) {
    if (self->frame->size >= FRAME_TARGET && !self->keeps_frame)
        TRY(end_frame(self, error));
    if (!self->frame->size)
        journal_begin_frame(self->frame);
    change_put(self->frame, &item);
    return buffer_check(self->frame, error);
}

static entry_id home_of(const full_node *renamed) {
    return (entry_id){node_text_bytes(renamed->edit->home_key), renamed->edit->home_occurrence};
}

/* The renamed one that has taken the place of `moved`, if it is yet to move there. */
static full_node *successor_of(node_map *pending, const full_node *moved) {
    full_node *found = node_map_find(pending, home_of(moved));
    return found && is_renamed(found) && found->edit->mark != HAS_MOVED ? found : NULL;
}

/* Each move makes room for the next. */
static seqfs_status move_chain(restater *self, node_map *pending, full_node *first, seqfs_error *error) {
    for (full_node *at = first; at; at = successor_of(pending, at)) {
        TRY(add(self, (change){CHANGE_MOVE, home_of(at), .to = full_node_id(at)}, error));
        at->edit->mark = HAS_MOVED;
    }
    return SEQFS_OK;
}

/* One of a ring steps aside, to a draft's name. It comes back within the same frame, since a replay that ended before
 * that would drop it. So a ring that fits no frame fails, and the old journal stays. */
static seqfs_status move_ring(restater *self, node_map *pending, full_node *first, seqfs_error *error) {
    entry_id aside = {bytes_of_string("/"), OCCURRENCE_UNKEYED};
    TRY(add(self, (change){CHANGE_MOVE, home_of(first), .to = aside}, error));
    first->edit->mark = HAS_MOVED;
    self->keeps_frame = true;
    TRY(move_chain(self, pending, successor_of(pending, first), error));
    TRY(add(self, (change){CHANGE_MOVE, aside, .to = full_node_id(first)}, error));
    self->keeps_frame = false;
    return SEQFS_OK;
}

#define FOR_RENAMED(at, pending)                                                                                       \
    for (full_node *at = RB_MIN(node_map, pending); at; at = node_next(at))                                            \
        if (is_renamed(at))

static seqfs_status add_moves(restater *self, node_map *pending, seqfs_error *error) {
    FOR_RENAMED(at, pending) {
        at->edit->mark = MAY_MOVE;
    }
    FOR_RENAMED(at, pending) {
        full_node *next = successor_of(pending, at);
        if (next)
            next->edit->mark = MUST_WAIT;
    }
    FOR_RENAMED(at, pending) {
        if (at->edit->mark == MAY_MOVE)
            TRY(move_chain(self, pending, at, error));
    }
    FOR_RENAMED(at, pending) {
        if (at->edit->mark == MUST_WAIT)
            TRY(move_ring(self, pending, at, error));
    }
    return SEQFS_OK;
}

static seqfs_status add_write(void *context, uint64_t offset, bytes data, seqfs_error *error) {
    restater *self = context;
    TRY(add(self, (change){CHANGE_WRITE, self->id, .offset = offset, .data = data}, error));
    uint64_t at = self->to->size + self->frame->size - data.size;
    return extents_add(self->extents, (extent){(uint32_t)offset, (uint32_t)data.size, at}, error);
}

static seqfs_status add_writes(restater *self, relocation *moved, seqfs_error *error) {
    edit *contents = moved->file->edit;
    __attribute__((cleanup(extent_list_free))) extent_list old = {0};
    TRY(extents_copy(&contents->extents, contents->file, 0, FILE_SIZE_LIMIT, &old, error));
    self->id = full_node_id(moved->file);
    self->extents = &moved->extents;
    AUTO_BUFFER piece = {0};
    for (uint64_t offset = 0, size; extents_next_range(&contents->extents, &offset, CHANGE_DATA_LIMIT, &size);
         offset += size) {
        source from = extent_list_source(&old, offset, size);
        buffer_clear(&piece);
        TRY(source_append(&from, (size_t)size, &piece, error));
        TRY(add_write(self, offset, buffer_bytes(&piece), error));
    }
    return SEQFS_OK;
}

static seqfs_status restate_node(restater *self, full_node *changed, relocation_list *relocations, seqfs_error *error) {
    entry_id id = full_node_id(changed);
    if (changed->base.state == NODE_REMOVED)
        return add(self, (change){CHANGE_REMOVE, .id = id}, error);
    bool is_file = S_ISREG(changed->attributes.mode);
    bool is_saved = is_file ? changed->edit->origin != NULL : changed->edit != NULL;
    change item = {is_saved ? CHANGE_SET : CHANGE_CREATE, id, .attributes = changed->attributes};
    if (!is_saved && S_ISLNK(changed->attributes.mode))
        item.data = node_text_bytes(changed->text);
    TRY(add(self, item, error));
    if (!is_file)
        return SEQFS_OK;
    /* A saved file has extents too while its record is being copied. */
    if (changed->edit->file) {
        TRY(array_push(relocations, (relocation){.file = changed}, error));
        TRY(add_writes(self, array_last(relocations), error));
    }
    return is_saved ? SEQFS_OK : add(self, (change){CHANGE_RESIZE, id, .offset = changed->size}, error);
}

seqfs_status restate_pending(store *self, journal *to, relocation_list *relocations, seqfs_error *error) {
    AUTO_BUFFER frame = {0};
    restater state = {to, .frame = &frame};
    for (full_node *at = RB_MIN(node_map, &self->pending); at; at = node_next(at))
        TRY(journal_append_base(self, to, full_node_id(at), error));
    /* First, while all that is saved is still where the archive has it. */
    TRY(add_moves(&state, &self->pending, error));
    for (full_node *at = RB_MIN(node_map, &self->pending); at; at = node_next(at))
        TRY(restate_node(&state, at, relocations, error));
    return end_frame(&state, error);
}

seqfs_status restate_writes(relocation *moved, journal *to, seqfs_error *error) {
    AUTO_BUFFER frame = {0};
    restater state = {to, .frame = &frame};
    TRY(add_writes(&state, moved, error));
    return end_frame(&state, error);
}

seqfs_status restate_whole(store *self, full_node *file, journal *to, edit **out, seqfs_error *error) {
    AUTO_BUFFER frame = {0};
    restater state = {to, &frame, .id = full_node_id(file)};
    bool is_link = S_ISLNK(file->attributes.mode);
    bytes target = node_text_bytes(is_link ? file->text : NULL);
    TRY(journal_append_base(self, to, state.id, error));
    TRY(add(&state, (change){CHANGE_CREATE, state.id, .attributes = file->attributes, .data = target}, error));
    if (!is_link) {
        TRY(edit_new(out, error));
        (*out)->file = io_file_ref(to->io);
        state.extents = &(*out)->extents;
        TRY(store_walk_pieces(self, file, file->size, add_write, &state, error));
        TRY(add(&state, (change){CHANGE_RESIZE, state.id, .offset = file->size}, error));
    }
    return end_frame(&state, error);
}
