/* A header that parses must be a prefix of its file, and must say the same once it is renewed for a merge. */
#include "io/scratch.h"
#include "support/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO(io_file) *file = NULL;
    AUTO_HEADER header = {0};
    AUTO_HEADER renewed = {0};
    MUST_OK(io_scratch(&file, error));
    MUST_OK(io_write_at(file, 0, bytes_of(data, size), error));
    seqfs_status status = seq_header_read(file, 0, size, &header, &(seqfs_error){0});
    MUST(status == SEQFS_OK || status == SEQFS_ERR_DAMAGED || status == SEQFS_ERR_UNSUPPORTED);
    if (status != SEQFS_OK)
        return 0;
    MUST(bytes_start_with(bytes_of(data, size), buffer_bytes(&header.encoded)));
    MUST_OK(seq_header_renew(&header, &renewed, error));
    const seq_format *a = &header.format;
    const seq_format *b = &renewed.format;
    MUST(bytes_equal(a->key_class, b->key_class) && bytes_equal(a->value_class, b->value_class));
    MUST(a->mode == b->mode && a->codec == b->codec && bytes_equal(a->metadata, b->metadata));
    return 0;
}
