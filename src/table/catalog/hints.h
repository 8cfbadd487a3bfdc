/* Hints: the catalog that the writer of an archive left in the supplement of its attribute store. They spare a listing
 * the data and a lookup the index. Local ones hold only for the very files that they were sealed for. Remote files have
 * no change time and get there by copying, so their hints hold while the sync bytes and sizes match. Either way, each
 * is checked when its record is read. docs/internals/formats.md has the bytes. */
#pragma once

#include "table/record_ref.h"
#include "table/runs/runfile.h"

extern const runfile_kind hints_kind;

/* The attribute store's file, with the size that counts. `io` may be NULL. */
typedef struct hint_source {
    io_file *io;
    uint64_t size;
} hint_source;

#define PART_IS_GONE UINT32_MAX

/* Hints, and which of an archive's parts they serve. Each part is judged by itself, so others may come and go. */
typedef struct found_hints {
    runfile *file;           /* NULL if they serve none */
    ARRAY(uint32_t) numbers; /* for each part that they list, its number now, or PART_IS_GONE */
    bool *covers;            /* for each part of the archive */
    bool are_exact;          /* they list these parts, in this order, and no others */
} found_hints;

typedef enum hint_trust {
    HINTS_THAT_HOLD,
    HINTS_EVEN_STALE, /* any that were made for a part's sync bytes and size */
} hint_trust;

/* The parts are attached to their view. Whatever fails costs only the hints. */
found_hints hints_find(hint_source from, const part *parts, size_t count, hint_trust trust);
void found_hints_free(found_hints *self);
#define AUTO_FOUND_HINTS __attribute__((cleanup(found_hints_free))) found_hints

/* Decodes one of them, with the number that its part has now. False if it is damaged. */
bool found_hints_take(const found_hints *self, const entry *hint, record_ref *out);

/* NULL unless there are exact ones that hold. */
runfile *hints_open(hint_source from, const part *parts, size_t count);

/* Whether each part has its keys in order. */
bool hints_are_sorted(const runfile *hints);

/* Whether a hint's `size` is that of the file in this view. */
bool hints_have_sizes_for(const view *seen);

/* The `size` of a hint: what the length prefix in a value's `head` announces, or SIZE_UNKNOWN. */
uint64_t hint_size_of(const schema *values, bytes head);

/* The files of an archive, as they are once they have their names. A zeroed one has none. */
typedef struct hint_seal {
    buffer fingerprints;
    struct timespec last_change;
} hint_seal;

/* For the data of each part in turn. */
void hint_seal_add(hint_seal *self, const io_info *data);
void hint_seal_add_name(hint_seal *self, io_dir *dir, const char *name);

/* Ties the hints that have just been written to a local store to those files, and frees `self`. A failure costs only
 * the hints. */
void hint_seal_write(hint_seal *self, hint_source store);

/* For hint_list. The note of the hints is a byte that says whether each part is sorted, and then this for each part. */
void hints_note_part(buffer *note, const seq_header *header, uint64_t size);
/* In place of a part that has gone, so that those after it keep their numbers. */
void hints_note_gap(buffer *note);

/* After an append, the note ends with a checksum of that part's last bytes, which are those of `before` and `added`. */
RESULT hints_note_end(buffer *note, uint32_t part_number, source before, source added, seqfs_error *error);
