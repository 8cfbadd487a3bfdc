/* Records by their position in file order. A scan marks where some of them are, and a read goes on from there. */
#include "api/cursor.h"
#include "api/settings.h"
#include "archive/files.h"
#include "base/advice.h"
#include "base/fork.h"
#include "table/record_head.h"

#define MOST_MARKS (512 * KIB)
#define LEAST_GAP (4 * KIB) /* as much as one read fetches */

typedef struct mark {
    uint64_t position;
    uint64_t offset; /* of that record, or of the block that it is the first of */
    uint32_t part;
    uint32_t is_joined; /* it is in a file that has been joined to the part */
} mark;

seqfs_status seqfs_mark_positions(seqfs_records *records, seqfs_output take, void *context, uint64_t *count,
                                  seqfs_error *error) {
    AUTO(seqfs_cursor) *keys = NULL;
    AUTO_BUFFER marks = {0};
    *count = 0;
    TRY(seqfs_scan_keys(records, &keys, error));
    uint64_t gap = MAX(LEAST_GAP, seqfs_describe(records)->size / MOST_MARKS);
    const part *marked = NULL;
    mark last = {0};
    archive_record each;
    seqfs_status status;
    for (; (status = cursor_move(keys, &each, error)) == SEQFS_OK; ++*count) {
        if (marked && each.from == marked && each.offset < last.offset + gap)
            continue;
        marked = each.from;
        last = (mark){*count, each.offset, each.part, each.from->data.base != 0};
        buffer_put(&marks, bytes_of(&last, sizeof last));
    }
    TRY(status == SEQFS_END ? buffer_check(&marks, error) : status);
    return check_answer(take(context, buffer_bytes(&marks)), error);
}

static mark mark_at(bytes marks, size_t index) {
    mark found;
    memcpy(&found, marks.data + index * sizeof found, sizeof found);
    return found;
}

/* The last that is not behind the position, or one that is of no part. */
static mark find_mark(bytes marks, uint64_t position) {
    size_t low = 0;
    for (size_t high = marks.size / sizeof(mark); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (mark_at(marks, middle).position <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? mark_at(marks, low - 1) : (mark){.part = UINT32_MAX};
}

seqfs_status seqfs_read_at(const seqfs_records *records, seqfs_bytes marks, uint64_t position, seqfs_record_output take,
                           void *context, seqfs_error *error) {
    TRY(fork_check(records->generation, error));
    const seq_archive *from = records->archive;
    mark near = find_mark(marks, position);
    const part *in = near.part < archive_part_count(from) ? archive_part(from, near.part) : NULL;
    if (!in || near.offset >= in->data.size)
        return fail(error, SEQFS_ERR_INVALID, "%s: the positions are those of another archive", from->layout.path);
    if (near.is_joined)
        return fail(error, SEQFS_ERR_UNSUPPORTED,
                    "%s: has other files joined to it, whose records can only be scanned" ADVISE_CONVERT,
                    in->data.io->path);
    AUTO_RECORD_HEAD head = {0};
    AUTO_VALUE value = {0};
    AUTO_BUFFER held = {0};
    seq_place place;
    TRY(record_head_find(&head, in, near.offset, position - near.position, &place, error));
    TRY(seq_value_open(&in->values, &place, &head.stored, &value, error));
    TRY(seq_value_blame(source_append(&value.data, (size_t)value.data.left, &held, error), &in->data, &place, error));
    return check_answer(take(context, &(seqfs_record){head.key, buffer_bytes(&held), near.part, place.offset}), error);
}
