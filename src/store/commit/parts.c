#include "store/commit/parts.h"

#include "base/advice.h"
#include "base/random.h"
#include "writable/types.h"

#include <inttypes.h>
#include <stdio.h>

#define SMALL_LIMIT 7 /* the last part of a pack may be small too */
#define SAMPLED_KEYS 256
#define SIZE_TEXT_LIMIT 32

#define VERSION_MARK "-v"
#define VERSION_DIGITS 8

seqfs_status hashed_part(const schema *keys, bytes key, uint32_t parts, uint32_t *out, seqfs_error *error) {
    int32_t hash = 0;
    if (parts > 1)
        TRY(key_hash(keys, key, &hash, error));
    *out = (uint32_t)(hash & INT32_MAX) % MAX(parts, 1);
    return SEQFS_OK;
}

seqfs_status job_file_make(io_create create, void *context, const char *name, uint64_t part_size, seqfs_error *error) {
    AUTO(io_file) *file = NULL;
    char text[SIZE_TEXT_LIMIT];
    snprintf(text, sizeof text, "%" PRIu64 "\n", part_size);
    TRY(create(context, name, &file, error));
    if (part_size)
        TRY(io_write_at(file, 0, bytes_of_string(text), error));
    return io_sync(file, error);
}

seqfs_status part_size_read(io_dir *dir, uint64_t *out, seqfs_error *error) {
    AUTO(io_file) *file = NULL;
    io_info info;
    char text[SIZE_TEXT_LIMIT] = {0};
    char *end;
    *out = 0;
    TRY(io_open_if_present(dir, PART_SIZE_NAME, IO_NO_SYMLINK, &file, error));
    if (!file)
        return SEQFS_OK;
    TRY(io_stat(file, &info, error));
    TRY(io_read_at(file, 0, text, (size_t)MIN(info.size, sizeof text - 1), error));
    *out = strtoull(text, &end, 10);
    if (!*out || *out > INT64_MAX || end[strspn(end, " \r\n")])
        return fail(error, SEQFS_ERR_DAMAGED, "%s: does not hold a number of bytes\ncorrect it, or remove it",
                    file->path);
    return SEQFS_OK;
}

static bool is_added(const char *name) {
    return bytes_start_with(bytes_of_string(name), bytes_of_string(ADDED_PART_PREFIX));
}

/* By the first keys of each part. Another partitioner would hardly agree on so many. */
static seqfs_status is_hashed(const part *parts, uint32_t count, bool *out, seqfs_error *error) {
    *out = count == 1 || writable_of_class(parts->data.header.format.key_class)->hash != HASH_UNKNOWN;
    for (uint32_t number = 0; *out && count > 1 && number < count; number++) {
        const part *each = &parts[number];
        AUTO_SCANNER scan = scanner_of_file(&each->data);
        for (uint32_t left = MAX(SAMPLED_KEYS / count, 2); *out && left; left--) {
            seq_record record;
            uint32_t picked;
            seqfs_status status = scanner_next(&scan, &record, error);
            if (status == SEQFS_END)
                break;
            TRY(status);
            TRY(hashed_part(each->view->keys, record.key, count, &picked, error));
            *out = picked == number;
        }
    }
    return SEQFS_OK;
}

static bool may_have_partitioner(const name_list *names) {
    FOR_ITEMS (each, names)
        if (!job_part_is_map(*each) || is_added(*each))
            return false;
    return true;
}

seqfs_status part_rules_find(const layout *files, const part *parts, size_t count, uint64_t asked_size, part_rules *out,
                             seqfs_error *error) {
    *out = (part_rules){.partitioning = PARTITION_LONE};
    if (files->container != CONTAINER_JOB)
        return SEQFS_OK;
    uint64_t remembered;
    TRY(part_size_read(files->dir, &remembered, error));
    uint64_t size = asked_size ? asked_size : remembered;
    *out = (part_rules){PARTITION_FREE, size ? size : DEFAULT_PART_SIZE, size != remembered};
    if (remembered || !may_have_partitioner(&files->part_names) || (asked_size && files->part_names.count == 1))
        return SEQFS_OK;
    bool hashed;
    TRY(is_hashed(parts, (uint32_t)count, &hashed, error));
    if (hashed && asked_size)
        context_warn(files->context, SEQFS_OK, "%s: its parts are by hash and stay so, whatever the part size",
                     files->path);
    if (hashed || !asked_size)
        *out = (part_rules){.partitioning = hashed ? PARTITION_HASH : PARTITION_UNKNOWN};
    return SEQFS_OK;
}

seqfs_status part_rules_check_new_key(const part_rules *self, seqfs_error *error) {
    if (self->partitioning != PARTITION_UNKNOWN)
        return SEQFS_OK;
    return fail(error, SEQFS_ERR_INVALID,
                "it is a new key, and these MapFile parts are by an unknown partitioner\n"
                "with a new part, MapFileOutputFormat.getEntry would look in the wrong ones" ADVISE_ADOPT_PARTS);
}

static seqfs_status put_version(buffer *out, bytes ending, seqfs_error *error) {
    uint32_t version;
    TRY(random_fill(&version, sizeof version, error));
    buffer_printf(out, VERSION_MARK "%0*" PRIx32 "%.*s", VERSION_DIGITS, version, (int)ending.size,
                  ending.size ? (const char *)ending.data : "");
    return buffer_check(out, error);
}

seqfs_status part_name_for_rewrite(bytes old, buffer *out, seqfs_error *error) {
    bytes stem = bytes_first(old, bytes_find(old, bytes_of_string(".")));
    bytes ending = bytes_after(old, stem.size);
    size_t suffix = strlen(VERSION_MARK) + VERSION_DIGITS;
    if (stem.size > suffix && bytes_start_with(bytes_after(stem, stem.size - suffix), bytes_of_string(VERSION_MARK)))
        stem.size -= suffix;
    buffer_put(out, stem);
    return put_version(out, ending, error);
}

seqfs_status part_name_for_addition(uint64_t count, buffer *out, seqfs_error *error) {
    buffer_printf(out, ADDED_PART_PREFIX "%08" PRIu64, count);
    return put_version(out, bytes_of(NULL, 0), error);
}

uint64_t parts_count_added(const name_list *names) {
    uint64_t count = 0;
    FOR_ITEMS (each, names)
        if (is_added(*each))
            count = MAX(count, strtoull(*each + strlen(ADDED_PART_PREFIX), NULL, 10) + 1);
    return count;
}

static int by_size(const void *a, const void *b) {
    return compare_u64((*(const part *const *)a)->data.size, (*(const part *const *)b)->data.size);
}

/* Whether a later part has one of its keys. Records with one key are named by their order, which a fold
 * would then change. That takes a part that was once full, and has shrunk or is now held to a larger size. */
static seqfs_status is_overtaken(table *records, const part *self, bool *out, seqfs_error *error) {
    AUTO_SCANNER scan = scanner_of_file(&self->data);
    AUTO_TABLE_CURSOR last = table_cursor_of(records);
    AUTO_BUFFER scratch = {0};
    for (*out = false; !*out;) {
        seq_record record;
        bytes key;
        seqfs_status status = part_next(self, &scan, &scratch, &record, &key, error);
        if (status != SEQFS_OK)
            return status == SEQFS_END ? SEQFS_OK : status;
        TRY(table_cursor_seek(&last, entry_id_last(key), error));
        if (last.at.passed < 2)
            continue;
        TRY(table_cursor_seek(&last, (entry_id){key, last.at.passed}, error));
        *out = last.ref.place.part > self->number;
    }
    return SEQFS_OK;
}

typedef struct folding {
    const name_list *names;
    table *records;
    const part_rules *rules;
    uint32_t *homes;
    uint32_t count;
} folding;

static seqfs_status keep_order_of_repeats(const folding *self, seqfs_error *error) {
    bool later_part_stays = false;
    for (uint32_t i = self->count; i-- > 0;) {
        bool must_stay = self->homes[i] == i;
        if (!must_stay && later_part_stays)
            TRY(is_overtaken(self->records, table_part(self->records, i), &must_stay, error));
        self->homes[i] = must_stay ? i : self->count;
        later_part_stays |= must_stay;
    }
    return SEQFS_OK;
}

static bool may_move(const folding *self, uint32_t number) {
    return is_added(self->names->items[number]) &&
           table_part(self->records, number)->is_map == table_part(self->records, self->count - 1)->is_map;
}

/* Of small parts over the limit, with the new one. */
static int64_t count_excess(const folding *self) {
    int64_t excess = 1 - SMALL_LIMIT;
    for (uint32_t i = 0; i < self->count; i++)
        excess += self->homes[i] == i && is_added(self->names->items[i]) &&
                  part_is_small(table_part(self->records, i), self->rules);
    return excess;
}

/* Neighbours become one with no record passing another. A full part is taken only if `takes_full`. */
static void join_neighbours(const folding *self, bool takes_full, int64_t *excess) {
    uint64_t half = self->rules->size / 2;
    uint64_t size = half; /* of the parts that go to `home` */
    uint32_t home = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        const part *each = table_part(self->records, i);
        if (self->homes[i] == self->count)
            continue;
        if (self->homes[i] == i &&
            (*excess <= 0 || size >= half || !may_move(self, i) || !(takes_full || part_is_small(each, self->rules)))) {
            home = i;
            size = may_move(self, i) ? 0 : half;
        }
        *excess -= self->homes[i] == i && home != i;
        self->homes[i] = home;
        size += each->data.size;
    }
}

/* Nothing is folded until it must be. Then the smallest go, and with them each next one that is not much larger than
 * these together, so that a byte is copied only when its part grows by a good share. */
seqfs_status parts_choose_folds(const name_list *names, table *records, const part_rules *rules, const part_fate *fates,
                                uint32_t *homes, seqfs_error *error) {
    folding state = {names, records, rules, homes, (uint32_t)names->count};
    AUTO_ARRAY(const part *) small = {0};
    size_t small_count = 1;
    for (uint32_t i = 0; i < state.count; i++) {
        const part *each = table_part(records, i);
        small_count += is_added(names->items[i]) && (fates[i] != PART_STAYS || part_is_small(each, rules));
        if (may_move(&state, i) && part_is_small(each, rules))
            TRY(array_push(&small, each, error));
    }
    homes[0] = state.count == 1 && fates[0] == PART_STAYS && part_is_empty(table_part(records, 0));
    array_sort(&small, by_size);
    uint64_t total = 0;
    FOR_ITEMS (each, &small) {
        uint64_t size = (*each)->data.size;
        if (fates[(*each)->number] != PART_STAYS) /* it would be written twice */
            continue;
        if (small_count <= SMALL_LIMIT && (size > total + total / 2 || total >= rules->size / 2))
            break;
        homes[(*each)->number] = state.count;
        total += size;
        small_count--;
    }
    TRY(keep_order_of_repeats(&state, error));
    if (count_excess(&state) <= 0)
        return SEQFS_OK;
    FOR_ITEMS (each, &small)
        homes[(*each)->number] = state.count;
    TRY(keep_order_of_repeats(&state, error));
    int64_t excess = count_excess(&state);
    join_neighbours(&state, false, &excess);
    join_neighbours(&state, true, &excess);
    return SEQFS_OK;
}
