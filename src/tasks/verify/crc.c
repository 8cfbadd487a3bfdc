#include "archive/state/checks.h"
#include "base/advice.h"
#include "io/crc_file.h"
#include "tasks/verify/checks.h"

seqfs_status check_crc(io_file *file, const view *seen, seqfs_error *error) {
    const crc_file *self = crc_file_of(file);
    if (!self)
        return SEQFS_OK;
    seqfs_status status;
    for (uint64_t from, to = 0; (status = crc_file_compare(self, to, self->size, &from, &to, error)) == SEQFS_OK;)
        FAULT(seen,
              "%s: the %" PRIu64 " %s at byte %" PRIu64
              " %s not match %s, so Hadoop refuses to read there" ADVISE_NO_CRC,
              self->base.path, to - from, to - from == 1 ? "byte" : "bytes", from, to - from == 1 ? "does" : "do",
              self->sums->path);
    if (status != NOT_FOUND)
        return status;
    if (self->sum_count > crc_chunk_count(self->size, self->chunk_size))
        FAULT(seen, "%s: ends at byte %" PRIu64 ", but %s has sums for more" ADVISE_NO_CRC, self->base.path, self->size,
              self->sums->path);
    return SEQFS_OK;
}

seqfs_status check_bloom_crc(const layout *files, const char *data_name, const view *seen, seqfs_error *error) {
    if (files->crcs == CRCS_IGNORED)
        return SEQFS_OK;
    AUTO_FREE char *name = string_printf("%.*sbloom", (int)(strlen(data_name) - strlen("data")), data_name);
    AUTO(io_file) *bloom = NULL;
    TRY(name ? io_open_if_present(files->dir, name, IO_READ, &bloom, error) : fail_memory(error));
    if (bloom)
        TRY(checks_attach_sums(files, name, &bloom, error));
    return check_crc(bloom, seen, error);
}
