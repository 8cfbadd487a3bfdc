#include "io/remote/holes.h"

#include <inttypes.h>

/* A DataNode checks and sends 64 KiB at a time, so the wrong checksum lies this close to where it breaks off. */
#define FIRST_SKIP (128 * KIB)
#define GROWTH 4 /* when it breaks off again right there; each try takes many seconds */

/* The first that ends after `offset`, or else an empty one at UINT64_MAX. */
static hole holes_from(const hole_list *holes, uint64_t offset) {
    hole first = {UINT64_MAX, UINT64_MAX};
    FOR_ITEMS (each, holes)
        if (each->end > offset && each->start < first.start)
            first = *each;
    return first;
}

seqfs_status holes_add(hole_list *holes, const download *failed, seqfs_error *error) {
    const io_info *info = &failed->file->info;
    uint64_t start = failed->offset - failed->offset % CACHE_BLOCK;
    uint64_t block_end = info->block_size ? (failed->offset / info->block_size + 1) * info->block_size : info->size;
    hole before = holes_from(holes, start - (start > 0));
    uint64_t skip = before.end == start ? GROWTH * (before.end - before.start) : 0;
    uint64_t end = failed->loss == LOST_BLOCK ? block_end : MIN(start + MAX(skip, FIRST_SKIP), block_end);
    hole added = {start, MIN(end, info->size)};
    return array_push(holes, added, error);
}

seqfs_status holes_check(const hole_list *holes, uint64_t offset, const char *path, seqfs_error *error) {
    hole lost = holes_from(holes, offset);
    if (lost.start > offset)
        return SEQFS_OK;
    return fail(error, SEQFS_ERR_DAMAGED, "%s: HDFS cannot deliver bytes %" PRIu64 " to %" PRIu64, path, lost.start,
                lost.end);
}

void holes_avoid(const hole_list *holes, read_run *run, uint64_t offset) {
    hole next;
    while ((next = holes_from(holes, run->start)).end <= offset)
        run->start = next.end;
    run->end = MIN(run->end, next.start);
    run->stream_end = MIN(run->stream_end, next.start);
}

seqfs_status holes_read_filling(io_file *file, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    for (size_t done = 0, step; done < count; done += step) {
        step = (size_t)MIN(count - done, CACHE_BLOCK - (offset + done) % CACHE_BLOCK);
        seqfs_status status = io_read_at(file, offset + done, (uint8_t *)to + done, step, error);
        if (status == SEQFS_ERR_DAMAGED)
            memset((uint8_t *)to + done, IO_FILLER, step);
        else
            TRY(status);
    }
    return SEQFS_OK;
}
