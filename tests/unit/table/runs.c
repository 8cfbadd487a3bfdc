/* The sorter and run files, against an array indexed by key. */
#include "io/scratch.h"
#include "support/archive.h"
#include "support/effort.h"
#include "table/runs/runfile_writer.h"
#include "table/runs/sorter.h"
#include "unit.h"

#define KEY_COUNT 3000

/* 0 stands for no entry. */
typedef uint64_t table_model[KEY_COUNT];

/* Three ids to a key. */
static entry_id id_of(size_t index, uint8_t *key) {
    store_be(key, index / 3, 8);
    return (entry_id){bytes_of(key, 8), (int64_t)(index % 3) - 1};
}

static void expect_entries(const runfile *file, const uint64_t *model, size_t from) {
    uint8_t key[8];
    AUTO_MERGE_CURSOR at = merge_cursor_of(runfile_runs(file));
    EXPECT_OK(merge_cursor_seek(&at, id_of(from, key), &unit_error));
    for (size_t i = from; i <= KEY_COUNT; i++) {
        while (merge_cursor_entry(&at) && at.current.payload.size == 0)
            EXPECT_OK(merge_cursor_advance(&at, &unit_error));
        if (i == KEY_COUNT || !model[i])
            continue;
        EXPECT(merge_cursor_entry(&at) && entry_id_compare(at.current.id, id_of(i, key)) == 0);
        EXPECT(bytes_start_with(at.current.payload, bytes_of(&model[i], 8)));
        EXPECT_OK(merge_cursor_advance(&at, &unit_error));
    }
    EXPECT(!merge_cursor_entry(&at) && !merge_cursor_damage(&at));
}

/* Changes `count` different entries, in a scattered order. One in four is removed. */
static const runfile *sort_changes(sorter *sorted, uint64_t *model, size_t count, uint64_t *random) {
    for (size_t i = unit_random(random) % KEY_COUNT; count > 0; count--, i = (i + 1237) % KEY_COUNT) {
        uint8_t key[8];
        model[i] = unit_random(random) % 4 ? unit_random(random) | 1 : 0;
        EXPECT_OK(sorter_add(sorted, (entry){id_of(i, key), bytes_of(&model[i], model[i] ? 8 : 0)}, &unit_error));
    }
    const runfile *result;
    EXPECT_OK(sorter_finish(sorted, &result, &unit_error));
    return result;
}

START_TEST(the_sorter_gives_the_same_order_however_often_it_spills) {
    uint64_t random = seed_of(0);
    for (size_t memory = 100; memory < 2 * MIB; memory *= 10) {
        table_model model = {0};
        AUTO(sorter) *sorted = NULL;
        EXPECT_OK(sorter_open(memory, &sorted, &unit_error));
        const runfile *file = sort_changes(sorted, model, KEY_COUNT, &random);
        EXPECT(runfile_runs(file).count > KEY_COUNT * 16UL / memory);
        expect_entries(file, model, 0);
        expect_entries(file, model, unit_random(&random) % KEY_COUNT);
    }
}

/* Keys of few letters, NUL among them, after a common start: many are equal, or the start of another. */
START_TEST(the_sorter_orders_keys_that_differ_late_or_only_in_length) {
    static const size_t starts[] = {0, 3, 7, 600};
    uint64_t random = seed_of(2);
    for (size_t round = 0; round < COUNT_OF(starts); round++) {
        AUTO(sorter) *sorted = NULL;
        EXPECT_OK(sorter_open(SORTER_MEMORY, &sorted, &unit_error));
        uint8_t key[620] = {0};
        for (int64_t i = 0; i < KEY_COUNT; i++) {
            size_t size = starts[round] + unit_random(&random) % 17;
            for (size_t at = starts[round]; at < size; at++)
                key[at] = unit_random(&random) % 8 ? 0 : 0xff;
            entry_id id = {bytes_of(key, size), i * 1237 % KEY_COUNT - KEY_COUNT / 2};
            EXPECT_OK(sorter_add(sorted, (entry){id, B("x")}, &unit_error));
        }
        const runfile *file;
        EXPECT_OK(sorter_finish(sorted, &file, &unit_error));
        AUTO_MERGE_CURSOR at = merge_cursor_of(runfile_runs(file));
        EXPECT_OK(merge_cursor_rewind(&at, &unit_error));
        bool seen[KEY_COUNT] = {0};
        for (int64_t i = 0, last = INT64_MIN; i < KEY_COUNT; i++) {
            EXPECT(merge_cursor_entry(&at) && !seen[at.current.id.occurrence + KEY_COUNT / 2]);
            EXPECT(entry_id_compare((entry_id){buffer_bytes(&at.last_key), last}, at.current.id) < 0);
            last = at.current.id.occurrence;
            seen[last + KEY_COUNT / 2] = true;
            EXPECT_OK(merge_cursor_advance(&at, &unit_error));
        }
    }
}

START_TEST(updates_hide_old_entries_and_keep_the_file_small) {
    static const runfile_kind kind = {"SEQFSTST", 1, true, true, .coder = NULL};
    uint64_t random = seed_of(1);
    table_model model = {0};
    cache *pages;
    runfile *file = NULL;
    size_t appends = 0;
    EXPECT_OK(cache_open(0, &pages, &unit_error));
    for (size_t round = 0; round < scaled(200, 5000); round++) {
        table_model before;
        memcpy(before, model, sizeof model);
        AUTO(sorter) *sorted = NULL;
        EXPECT_OK(sorter_open(SORTER_MEMORY, &sorted, &unit_error));
        size_t count = round ? unit_random(&random) % 100 : KEY_COUNT;
        runfile_update update = {&kind, file, sort_changes(sorted, model, count, &random), .note = bytes_of(&round, 8)};
        bool in_place = file && runfile_can_append(&update) && round % 7;
        appends += in_place;
        AUTO(io_file) *to = in_place ? io_file_ref(file->io) : NULL;
        if (!to)
            EXPECT_OK(io_scratch(&to, &unit_error));
        uint64_t size;
        EXPECT_OK(runfile_write_update(&update, to, in_place, &size, &unit_error));
        AUTO(runfile) *old = file;
        expect_entries(old, before, unit_random(&random) % KEY_COUNT);
        EXPECT_OK(runfile_open(&kind, to, size, pages, &file, &unit_error));
        expect_entries(file, model, 0);
        EXPECT(bytes_equal(buffer_bytes(&file->note), update.note));
        EXPECT(runfile_runs(file).count <= 12 && size < 256 * KIB);
    }
    EXPECT(appends > 100);
    runfile_close(file);
    cache_close(pages);
}

/* Each update adds one key three times. The keys are zeros, and the first is empty. */
START_TEST(new_keys_are_numbered_from_one_whichever_runs_they_merge_with) {
    static const uint8_t zeros[60];
    cache *pages;
    runfile *file = NULL;
    EXPECT_OK(cache_open(0, &pages, &unit_error));
    for (size_t round = 0; round < sizeof zeros; round++) {
        AUTO(sorter) *sorted = NULL;
        EXPECT_OK(sorter_open(SORTER_MEMORY, &sorted, &unit_error));
        for (int64_t i = 3; i > 0; i--) {
            entry_id id = {bytes_of(zeros, round * 37 % sizeof zeros), (i - 1) * 1000 + (int64_t)round};
            EXPECT_OK(sorter_add(sorted, (entry){id, bytes_of(&i, sizeof i)}, &unit_error));
        }
        AUTO(runfile) *old = file;
        runfile_update update = {&runfile_temporary, old, .renumbers = true};
        EXPECT_OK(sorter_finish(sorted, &update.changes, &unit_error));
        AUTO(io_file) *to = NULL;
        uint64_t size;
        EXPECT_OK(io_scratch(&to, &unit_error));
        EXPECT_OK(runfile_write_update(&update, to, false, &size, &unit_error));
        EXPECT_OK(runfile_open(&runfile_temporary, to, size, pages, &file, &unit_error));
    }
    EXPECT(runfile_runs(file).count > 1);
    merge_cursor at = merge_cursor_of(runfile_runs(file));
    EXPECT_OK(merge_cursor_rewind(&at, &unit_error));
    for (size_t i = 0; i < 3 * sizeof zeros; i++) {
        int64_t occurrence = (int64_t)(i % 3) + 1;
        EXPECT(merge_cursor_entry(&at) && at.current.id.key.size == i / 3 && at.current.id.occurrence == occurrence);
        EXPECT(bytes_equal(at.current.payload, bytes_of(&occurrence, sizeof occurrence)));
        EXPECT_OK(merge_cursor_advance(&at, &unit_error));
    }
    EXPECT(!merge_cursor_entry(&at));
    merge_cursor_free(&at);
    runfile_close(file);
    cache_close(pages);
}

#define PADDING 200

static seqfs_status create_on(void *on, const char *name, io_file **out, seqfs_error *error) {
    return io_open(disk_root(on), name, IO_CREATE, out, error);
}

static bool is_removal(const entry *change) {
    return !change->payload.size;
}

/* The same changes, with payloads so large that a few hundred fill a slice. */
static runfile *padded(const runfile *changes, cache *pages) {
    AUTO(io_file) *io = NULL;
    AUTO_RUNFILE_WRITER writer = {0};
    AUTO_MERGE_CURSOR at = merge_cursor_of(runfile_runs(changes));
    EXPECT_OK(io_scratch(&io, &unit_error));
    EXPECT_OK(runfile_writer_start(&writer, &runfile_temporary, io, &unit_error));
    EXPECT_OK(merge_cursor_rewind(&at, &unit_error));
    for (const entry *item; (item = merge_cursor_entry(&at));) {
        uint8_t payload[PADDING] = {0};
        bytes_copy(payload, item->payload);
        entry large = {item->id, bytes_of(payload, item->payload.size ? PADDING : 0)};
        EXPECT_OK(runfile_writer_add(&writer, large, &unit_error));
        EXPECT_OK(merge_cursor_advance(&at, &unit_error));
    }
    runfile *result;
    EXPECT_OK(runfile_writer_reopen(&writer, B(""), pages, &result, &unit_error));
    return result;
}

static void expect_nothing_removed(const run *one, const uint64_t *model) {
    AUTO_MERGE_CURSOR at = merge_cursor_of((run_set){one, 1, false});
    EXPECT_OK(merge_cursor_rewind(&at, &unit_error));
    for (const entry *item; (item = merge_cursor_entry(&at));) {
        EXPECT(model[(int64_t)load_be(item->id.key.data, 8) * 3 + item->id.occurrence + 1]);
        EXPECT_OK(merge_cursor_advance(&at, &unit_error));
    }
}

START_TEST(a_removal_leaves_nothing_in_any_run_and_replaces_few_slices) {
    static const runfile_kind kind = {"SEQFSTST", 1, false, true, .coder = NULL};
    uint64_t random = seed_of(3);
    table_model model = {0};
    AUTO(disk) *on = disk_new();
    AUTO(cache) *pages = NULL;
    AUTO(runfile) *file = NULL;
    EXPECT_OK(cache_open(0, &pages, &unit_error));
    for (size_t round = 0; round < scaled(30, 300); round++) {
        size_t count = !round ? KEY_COUNT : round % 3 ? 4 : unit_random(&random) % 700;
        AUTO(sorter) *sorted = NULL;
        EXPECT_OK(sorter_open(SORTER_MEMORY, &sorted, &unit_error));
        AUTO(runfile) *changes = padded(sort_changes(sorted, model, count, &random), pages);
        __attribute__((cleanup(slicer_free))) slicer slices = {1, create_on, .context = on};
        runfile_update update = {&kind, file, changes, .slices = &slices, .erases = is_removal};
        AUTO(io_file) *to = NULL;
        uint64_t size;
        EXPECT_OK(io_scratch(&to, &unit_error));
        EXPECT_OK(runfile_write_update(&update, to, false, &size, &unit_error));
        EXPECT(round != 1 || (slices.written <= count * 80 * KIB && slices.used.count > count));
        EXPECT_OK(io_add_slices(&to, archive_test_options().context, disk_root(on), "root", &unit_error));
        runfile_close(STEAL(file));
        EXPECT_OK(runfile_open(&kind, to, size, pages, &file, &unit_error));
        expect_entries(file, model, 0);
        FOR_ITEMS (each, &file->runs) {
            expect_nothing_removed(each, model);
            FOR_ITEMS (first, &each->fences)
                EXPECT(!is_in_slice(first->offset) ||
                       slices_include(slices.used.items, slices.used.count, slice_of(first->offset)));
        }
    }
}

UNIT_TESTS("runs", a_removal_leaves_nothing_in_any_run_and_replaces_few_slices,
           new_keys_are_numbered_from_one_whichever_runs_they_merge_with,
           the_sorter_gives_the_same_order_however_often_it_spills,
           the_sorter_orders_keys_that_differ_late_or_only_in_length, updates_hide_old_entries_and_keep_the_file_small)
