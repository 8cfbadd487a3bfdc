/* The encodings that an archive's keys and values seem to be in. */
#include "archive/files.h"

#define SAMPLE_COUNT 16
#define SAMPLE_BYTES MIB            /* no further record is read once so many are at hand */
#define SAMPLE_SIZE_LIMIT (4 * MIB) /* of a value, and of the piece that holds it */
#define PART_LIMIT 16               /* a job's first parts are often empty */

typedef struct samples {
    size_t count;
    size_t empty_count; /* of keys, as a BytesWritable */
    buffer keys;        /* each as buffer_put_str writes it */
    buffer values;
} samples;

static RESULT take_samples(samples *self, const part *from, seqfs_error *error) {
    AUTO_SCANNER scan = scanner_of_trial(&from->data, seq_file_start(&from->data));
    AUTO_BUFFER stored = {0};
    for (; self->count < SAMPLE_COUNT && self->keys.size + self->values.size < SAMPLE_BYTES; self->count++) {
        AUTO_VALUE value = {0};
        seq_record each;
        TRY(scanner_next(&scan, &each, error));
        buffer_put_str(&self->keys, each.key);
        self->empty_count += bytes_equal(each.key, bytes_of("\0\0\0", 4));
        if (each.place.stored_size > SAMPLE_SIZE_LIMIT)
            continue;
        TRY(seq_value_open(&from->values, &each.place, NULL, &value, error));
        if (value.data.left > SAMPLE_SIZE_LIMIT)
            continue;
        buffer_clear(&stored);
        TRY(source_append(&value.data, (size_t)value.data.left, &stored, error));
        buffer_put_str(&self->values, buffer_bytes(&stored));
    }
    return SEQFS_OK;
}

static void samples_free(samples *self) {
    buffer_free(&self->keys);
    buffer_free(&self->values);
}

static bool has_hives_classes(const seq_archive *self) {
    return bytes_is(archive_key_class(self), "org.apache.hadoop.io.BytesWritable") &&
           bytes_is(archive_value_class(self), "org.apache.hadoop.io.Text");
}

seqfs_status archive_find_encodings(const seq_archive *self, const char **of_keys, const char **of_values,
                                    seqfs_error *error) {
    *of_keys = *of_values = NULL;
    bool for_keys = !*schema_identity(self->view.keys) && decoding_may_be_encoded(archive_key_class(self));
    bool for_values = !*schema_identity(self->view.values) && decoding_may_be_encoded(archive_value_class(self));
    if (self->summary.could_decode || (!for_keys && !for_values))
        return SEQFS_OK;
    __attribute__((cleanup(samples_free))) samples first = {0};
    seqfs_status status = SEQFS_END;
    for (size_t i = 0; i < MIN(archive_part_count(self), PART_LIMIT) && status == SEQFS_END && !first.count; i++)
        status = take_samples(&first, archive_part(self, i), error);
    if (error_is(status, error, EINTR))
        return status;
    if (for_keys)
        *of_keys = decoding_find_encoding(archive_key_class(self), buffer_bytes(&first.keys));
    if (for_values)
        *of_values = decoding_find_encoding(archive_value_class(self), buffer_bytes(&first.values));
    if (for_values && !*of_values && first.count && first.empty_count == first.count && has_hives_classes(self))
        *of_values = DECODING_HIVE; /* with a separator of its own, or one column */
    return SEQFS_OK;
}
