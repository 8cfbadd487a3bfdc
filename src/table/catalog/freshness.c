#include "table/catalog/freshness.h"

#include "base/checksum.h"

#define PAUSE_NS 1000000
#define LONGEST_KERNEL_TICK_NS 10000000
#define LONGEST_TICK_S 2 /* FAT's */

static bool is_untouched(const seq_file *opened) {
    io_info now;
    return io_stat(opened->io, &now, &(seqfs_error){0}) == SEQFS_OK && io_unchanged(&opened->info, &now) &&
           opened->info.ctime.tv_sec == now.ctime.tv_sec && opened->info.ctime.tv_nsec == now.ctime.tv_nsec;
}

bool parts_are_untouched(const part *parts, size_t count) {
    for (const part *each = parts; each < parts + count; each++)
        if (!each->data.info.has_latency && !is_untouched(&each->data))
            return false;
    return true;
}

uint64_t fingerprint_file(const io_info *info) {
    const int64_t fields[] = {(int64_t)info->inode, (int64_t)info->size, info->mtime.tv_sec,
                              info->mtime.tv_nsec,  info->ctime.tv_sec,  info->ctime.tv_nsec};
    uint8_t encoded[COUNT_OF(fields) * 8];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        store_be(encoded + 8 * i, (uint64_t)fields[i], 8);
    return checksum(bytes_of(encoded, sizeof encoded), 0) | 1;
}

/* By the clock that the kernel stamps files with. */
static bool has_passed(struct timespec time) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now.tv_sec != time.tv_sec ? now.tv_sec > time.tv_sec : now.tv_nsec > time.tv_nsec;
}

bool wait_until_changes_show(struct timespec changed) {
    if (changed.tv_nsec % LONGEST_KERNEL_TICK_NS == 0) /* the filesystem rounds its times */
        return has_passed((struct timespec){changed.tv_sec + LONGEST_TICK_S, changed.tv_nsec});
    /* A file server's clock may be ahead, but it too has ticked by the end of this. */
    for (long waited = 0; waited <= LONGEST_KERNEL_TICK_NS && !has_passed(changed); waited += PAUSE_NS)
        nanosleep(&(struct timespec){0, PAUSE_NS}, NULL);
    return true;
}
