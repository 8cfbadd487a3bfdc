/* Work is counted in bytes, not timed. */
#include "hadoop_rules.h"
#include "store/commit/precompress.h"
#include "store/nodes/node.h"
#include "support/action.h"
#include "support/effort.h"
#include "support/stored.h"
#include "unit.h"

#define SMALL 1000UL
#define LARGE (100 * SMALL)
#define LOOKUPS 10

typedef struct numbered {
    char text[32];
} numbered;

static numbered name_of(const char *prefix, size_t number) {
    numbered name;
    snprintf(name.text, sizeof name.text, "%s%07zu", prefix, number);
    return name;
}

/* Values that do not compress, so that BLOCK too has many blocks. */
static disk *disk_with_records(archive_kind kind, size_t count, size_t value_size) {
    disk *on = disk_new();
    AUTO(builder) *made = NULL;
    uint64_t random = 1;
    EXPECT_OK(archive_start(on, kind, &made, &unit_error));
    for (size_t i = 0; i < count; i++) {
        uint64_t value[32];
        for (size_t word = 0; word < value_size / 8; word++)
            value[word] = unit_random(&random);
        EXPECT_OK(archive_add(made, bytes_of_string(name_of("d/", i).text), bytes_of(value, value_size), &unit_error));
    }
    EXPECT_OK(builder_finish(made, NULL, NULL, &unit_error));
    return on;
}

/* All that is read but for one pass over the index. */
static uint64_t cost_of_lookups(disk *on, container of, size_t count) {
    uint64_t before = disk_meter_of(on)->bytes_read;
    AUTO(tree) *reader = archive_open(on, AS_READER);
    for (size_t i = 0; i < LOOKUPS; i++)
        actions_do(ACTIONS(READ(name_of("d/", count / LOOKUPS * i + 7).text)), reader);
    uint64_t index = of == CONTAINER_MAP ? disk_get(on, archive_path(of, FILE_INDEX)).size : 0;
    return disk_meter_of(on)->bytes_read - before - index;
}

static disk_meter cost_of_append(disk *on) {
    AUTO(tree) *writer = archive_open(on, AS_WRITER);
    *disk_meter_of(on) = (disk_meter){0};
    for (size_t i = 0; i < 20; i++) {
        numbered name = name_of("e", i);
        actions_do(ACTIONS(PUT(name.text, "appended")), writer);
    }
    actions_do(ACTIONS(COMMIT), writer);
    return *disk_meter_of(on);
}

START_TEST(lookups_and_appends_cost_the_same_in_a_hundred_times_the_records) {
    AUTO(cache_directory) *catalogs = cache_directory_open();
    for (size_t k = 0; k < by_effort(1, 1, KIND_COUNT, KIND_COUNT); k++) {
        archive_kind kind = archive_kind_at(k);
        if (kind.mode == SEQ_RECORD && scaled(true, false)) /* laid out as NONE is, and much slower to make */
            continue;
        uint64_t read[2];
        disk_meter append[2];
        size_t data_size = 0;
        size_t index_size = 0;
        for (size_t large = 0; large < 2; large++) {
            size_t count = large ? LARGE : SMALL;
            AUTO(disk) *on = disk_with_records(kind, count, 160);
            data_size = disk_get(on, archive_path(kind.container, FILE_DATA)).size;
            if (kind.container == CONTAINER_MAP)
                index_size = disk_get(on, archive_path(kind.container, FILE_INDEX)).size;
            else
                tree_close(archive_open(on, AS_READER)); /* the one scan */
            read[large] = cost_of_lookups(on, kind.container, count);
            append[large] = cost_of_append(on);
        }
        /* Lookups in the small archive share intervals and blocks, so they come cheaper there. */
        ck_assert_uint_le(read[1], 6 * read[0]);
        ck_assert_uint_le(read[1], data_size / 12);
        ck_assert_uint_le(append[1].bytes_written, append[0].bytes_written + index_size + 256);
        ck_assert_uint_le(append[1].bytes_read, 2 * append[0].bytes_read + 4 * index_size);
    }
}

START_TEST(an_append_keeps_the_checksums_at_the_cost_of_the_new_data) {
    AUTO(cache_directory) *catalogs = cache_directory_open();
    disk_meter append[2];
    for (size_t large = 0; large < 2; large++) {
        archive_kind kind = archive_kind_at(0);
        AUTO(disk) *on = disk_with_records(kind, large ? 10 * SMALL : SMALL, 160);
        add_derived_files(on, kind.container);
        append[large] = cost_of_append(on);
        EXPECT(disk_has(on, archive_path(kind.container, FILE_DATA_CRC)));
        check_hadoop_rules(on, kind, false);
    }
    ck_assert_uint_le(append[1].bytes_written, append[0].bytes_written + 64);
    ck_assert_uint_le(append[1].bytes_read, append[0].bytes_read + append[0].bytes_read / 4);
}

static uint64_t cost_of_chmod(size_t count) {
    AUTO(disk) *on = disk_with_records(archive_kind_at(1), count, 8);
    AUTO(tree) *writer = archive_open(on, AS_WRITER);
    for (size_t i = 0; i < count; i++)
        actions_do(ACTIONS(CHMOD(name_of("d/", i).text, 0600)), writer);
    actions_do(ACTIONS(COMMIT), writer);
    uint64_t before = disk_meter_of(on)->bytes_written;
    actions_do(ACTIONS(CHMOD(name_of("d/", 5).text, 0400), COMMIT), writer);
    return disk_meter_of(on)->bytes_written - before;
}

START_TEST(saving_one_attribute_costs_the_same_among_a_hundred_times_as_many) {
    ck_assert_uint_le(cost_of_chmod(3000), cost_of_chmod(30) + 64);
}

typedef struct stretch {
    size_t left;
    buffer next_key;
    int64_t next_occurrence;
} stretch;

static seqfs_status take_entry(void *context, tree_entry *item, seqfs_error *error) {
    stretch *self = context;
    ck_assert_uint_eq(node_size(item->node), 160);
    self->next_occurrence = item->next.occurrence;
    TRY(buffer_set(&self->next_key, item->next.key, error));
    return --self->left ? SEQFS_OK : SEQFS_END;
}

START_TEST(looking_ahead_ends_soon_and_spares_the_next_listing_its_reads) {
    AUTO(disk) *on = disk_with_records((archive_kind){CONTAINER_MAP, SEQ_RECORD, false}, 10 * SMALL, 160);
    AUTO(tree) *reader = archive_open(on, AS_READER);
    const disk_meter *meter = disk_meter_of(on);
    node *dir;
    stretch first = {.left = 300};
    stretch second = {.left = 200};
    EXPECT_OK(tree_find(reader, B("d"), &dir, &unit_error));
    EXPECT(!tree_prefetch(reader));
    uint64_t start = meter->calls;
    EXPECT_OK(tree_list(reader, dir, NULL, take_entry, &first, &unit_error));
    uint64_t listed = meter->calls;
    while (tree_prefetch(reader)) {
    }
    uint64_t prepared = meter->calls;
    ck_assert_uint_le(prepared - listed, 2 * (listed - start));
    tree_position from = {buffer_bytes(&first.next_key), first.next_occurrence};
    EXPECT_OK(tree_list(reader, dir, &from, take_entry, &second, &unit_error));
    ck_assert_uint_le(meter->calls - prepared, 10);
    buffer_free(&first.next_key);
    buffer_free(&second.next_key);
}

static struct stat stat_of(tree *in, const char *path, bool slim) {
    node *found;
    struct stat shown;
    EXPECT_OK(tree_find(in, bytes_of_string(path), &found, &unit_error));
    EXPECT(slim == (node_as_slim(found) != NULL));
    tree_stat(in, found, &shown);
    if (slim) {
        EXPECT(error_is(tree_write(in, found, 0, B("x"), &unit_error), &unit_error, EROFS));
        EXPECT(error_is(tree_set(in, found, SET_SIZE, &shown, &unit_error), &unit_error, EROFS));
        EXPECT(error_is(tree_lookup(in, found, B("x"), &(node *){0}, &unit_error), &unit_error, ENOTDIR));
    }
    tree_release(in, found, 1);
    return shown;
}

START_TEST(a_reader_shows_saved_records_from_slim_nodes_as_a_writer_does) {
    static const char *const paths[] = {"plain", "own", "pending"};
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        AUTO(disk) *on = disk_with_archive(archive_kind_at(kind), "own pending plain");
        AUTO(tree) *writer = archive_open(on, AS_WRITER);
        actions_do(ACTIONS(CHMOD("own", 0400), COMMIT, CHMOD("pending", 0500), SYNC), writer);
        AUTO(tree) *reader = archive_open(on, AS_READER);
        for (size_t i = 0; i < COUNT_OF(paths); i++) {
            struct stat seen = stat_of(reader, paths[i], i < 2);
            struct stat wanted = stat_of(writer, paths[i], false);
            EXPECT(seen.st_ino == wanted.st_ino && seen.st_mode == wanted.st_mode && seen.st_size == wanted.st_size);
            EXPECT(seen.st_mtim.tv_nsec == wanted.st_mtim.tv_nsec && seen.st_uid == wanted.st_uid);
        }
    }
}

static bool has_piece(tree *in, const char *path) {
    node *found;
    EXPECT_OK(tree_find(in, bytes_of_string(path), &found, &unit_error));
    bool has = precompress_find_piece(tree_store(in), node_as_full(found), &(source){0});
    tree_release(in, found, 1);
    return has;
}

START_TEST(files_are_compressed_before_the_commit_and_saved_as_they_last_were) {
    AUTO(disk) *on = disk_with_archive((archive_kind){CONTAINER_MAP, SEQ_RECORD, false}, "old");
    AUTO(tree) *writer = archive_open(on, AS_WRITER);
    for (size_t i = 0; i < 16; i++) {
        numbered name = name_of("f", i);
        actions_do(ACTIONS(PUT(name.text, name.text), WRITE(name.text, 200 * KIB, "end")), writer);
    }
    actions_do(ACTIONS(WRITE("f0000001", 0, "changed"), RESIZE("f0000002", 5), RENAME("f0000003", "moved"),
                       UNLINK("f0000004")),
               writer);
    {
        STORE_CHANGING(tree_store(writer));
        precompress_settle(tree_store(writer));
    }
    EXPECT(has_piece(writer, "f0000000") && has_piece(writer, "moved"));
    EXPECT(!has_piece(writer, "f0000001") && !has_piece(writer, "f0000002"));

    AUTO_LISTING written = listing_of(writer);
    actions_do(ACTIONS(COMMIT), writer);
    AUTO(tree) *reader = archive_open(on, AS_READER);
    AUTO_LISTING saved = listing_of(reader);
    ck_assert_uint_eq(listing_count(&saved), 16);
    FOR_LISTED(each, &saved)
    EXPECT(bytes_equal(buffer_bytes(&each->contents), buffer_bytes(&listing_find(&written, each->path)->contents)));
}

UNIT_TESTS("costs", files_are_compressed_before_the_commit_and_saved_as_they_last_were,
           a_reader_shows_saved_records_from_slim_nodes_as_a_writer_does,
           an_append_keeps_the_checksums_at_the_cost_of_the_new_data,
           looking_ahead_ends_soon_and_spares_the_next_listing_its_reads,
           lookups_and_appends_cost_the_same_in_a_hundred_times_the_records,
           saving_one_attribute_costs_the_same_among_a_hundred_times_as_many)
