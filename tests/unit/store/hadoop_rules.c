#include "hadoop_rules.h"

#include "archive/state/journal.h"
#include "base/checksum.h"
#include "io/scratch.h"

#include <zlib.h>

#define AUTO_JOURNAL_SUMMARY __attribute__((cleanup(journal_summary_free))) journal_summary

#define SMALL_CHUNK 16 /* so that small archives have many */

static const struct {
    archive_file sums;
    archive_file of;
} summed[] = {{FILE_DATA_CRC, FILE_DATA}, {FILE_INDEX_CRC, FILE_INDEX}, {FILE_BLOOM_CRC, FILE_BLOOM}};

static bool has(const disk *on, container of, archive_file which) {
    return archive_path(of, which) && disk_has(on, archive_path(of, which));
}

static uint64_t hash_of_data(const disk *on, container of) {
    return checksum(disk_get(on, archive_path(of, FILE_DATA)), 0);
}

static void put_sums(bytes data, size_t chunk_size, buffer *out) {
    buffer_put(out, bytes_of("crc", 4));
    buffer_put_be(out, chunk_size, 4);
    for (size_t at = 0; at < data.size; at += chunk_size)
        buffer_put_be(out, crc32(0, data.data + at, (uInt)MIN(chunk_size, data.size - at)), 4);
}

void add_derived_files(disk *on, container of) {
    if (of == CONTAINER_MAP)
        disk_put(on, archive_path(of, FILE_BLOOM), bytes_of(&(uint64_t){hash_of_data(on, of)}, 8));
    for (size_t i = 0; i < COUNT_OF(summed) && has(on, of, summed[i].of); i++) {
        AUTO_BUFFER sums = {0};
        put_sums(disk_get(on, archive_path(of, summed[i].of)), SMALL_CHUNK, &sums);
        disk_put(on, archive_path(of, summed[i].sums), buffer_bytes(&sums));
    }
}

static void check_derived_files(disk *on, container of) {
    if (has(on, of, FILE_BLOOM))
        MUST_OR_SAY(
            bytes_equal(disk_get(on, archive_path(of, FILE_BLOOM)), bytes_of(&(uint64_t){hash_of_data(on, of)}, 8)),
            "the bloom filter is stale");
    for (size_t i = 0; i < COUNT_OF(summed); i++) {
        if (!has(on, of, summed[i].sums) || !has(on, of, summed[i].of))
            continue;
        const char *path = archive_path(of, summed[i].sums);
        bytes found = disk_get(on, path);
        AUTO_BUFFER expected = {0};
        MUST_OR_SAY(found.size >= 8 && load_be(found.data + 4, 4), "%s has no header", path);
        put_sums(disk_get(on, archive_path(of, summed[i].of)), load_be(found.data + 4, 4), &expected);
        MUST_OR_SAY(bytes_equal(found, buffer_bytes(&expected)), "%s is stale", path);
    }
}

size_t check_derived_files_kept(const disk *on, const disk *start, container of) {
    size_t count = 0;
    bool data_is_same = hash_of_data(on, of) == hash_of_data(start, of);
    for (archive_file each = FILE_DATA_CRC; each <= FILE_BLOOM_CRC; each++) {
        bool is_due = has(start, of, each) && (each < FILE_BLOOM || data_is_same);
        MUST_OR_SAY(has(on, of, each) == is_due, "%s is %s", archive_path(of, each), is_due ? "lost" : "there");
        count += is_due;
    }
    return count;
}

static io_file *copy_of(disk *on, container of, archive_file which) {
    io_file *file;
    MUST_OK(io_scratch(&file, error));
    MUST_OK(io_write_at(file, 0, disk_get(on, archive_path(of, which)), error));
    return file;
}

static void open_sequence_file(disk *on, container of, archive_file which, seq_file *out) {
    AUTO(io_file) *file = copy_of(on, of, which);
    MUST_OK(seq_file_open(file, out, error));
}

/* Where an append that is under way started, or else UINT64_MAX. */
static uint64_t append_start(disk *on, container of) {
    const char *path = archive_path(of, FILE_JOURNAL);
    if (!disk_has(on, path))
        return UINT64_MAX;
    AUTO(io_file) *file = copy_of(on, of, FILE_JOURNAL);
    AUTO_JOURNAL log = {0};
    AUTO_JOURNAL_SUMMARY summary = {0};
    MUST_OK(journal_open(file, disk_get(on, path).size, &log, &summary, error));
    return summary.has_intent && !summary.has_commit ? summary.start.state.size : UINT64_MAX;
}

static size_t check_data(const seq_file *data, archive_kind kind, uint64_t end) {
    AUTO_SCANNER scan = scanner_of(data, seq_file_start(data), MIN(end, data->size));
    AUTO_BUFFER last = {0};
    seqfs_error error;
    seq_record record;
    size_t count = 0;
    for (seqfs_status status; (status = scanner_next(&scan, &record, &error)) != SEQFS_END; count++) {
        MUST_OR_SAY(status == SEQFS_OK && record.key.size, "the data cannot be scanned after %zu records", count);
        bytes key = bytes_after(record.key, !kind.numbers); /* short Text, or numbers that are not negative */
        MUST(kind.container != CONTAINER_MAP || bytes_compare(buffer_bytes(&last), key) <= 0);
        buffer_clear(&last);
        buffer_put(&last, key);
    }
    return count;
}

static void check_index(const seq_file *index, const seq_file *data) {
    cache *pieces;
    MUST_OK(cache_open(0, &pieces, error));
    value_reader values = {index, pieces, .owner = cache_new_owner()};
    AUTO_SCANNER entries = scanner_of_file(index);
    seq_record entry;
    seqfs_error why;
    uint64_t last = 0;
    for (seqfs_status status; (status = scanner_next(&entries, &entry, &why)) != SEQFS_END;) {
        MUST_OR_SAY(status == SEQFS_OK, "%s", why.message);
        AUTO_VALUE value = {0};
        uint8_t position[8];
        MUST_OK(seq_value_open(&values, &entry.place, NULL, &value, error));
        MUST_OK(source_read(&value.data, position, sizeof position, error));
        MUST(load_be(position, 8) >= last);
        last = load_be(position, 8);
        AUTO_SCANNER scan = scanner_of(data, last, data->size);
        seq_record found;
        MUST_OR_SAY(scanner_next(&scan, &found, &why) == SEQFS_OK && bytes_equal(found.key, entry.key),
                    "the index does not belong to the data");
    }
    cache_close(pieces);
}

size_t check_hadoop_rules(disk *on, archive_kind kind, bool may_be_torn) {
    AUTO_SEQ_FILE data = {0};
    AUTO_SEQ_FILE index = {0};
    check_derived_files(on, kind.container);
    open_sequence_file(on, kind.container, FILE_DATA, &data);
    if (kind.container == CONTAINER_MAP) {
        open_sequence_file(on, kind.container, FILE_INDEX, &index);
        check_index(&index, &data);
    }
    return check_data(&data, kind, may_be_torn ? append_start(on, kind.container) : UINT64_MAX);
}
