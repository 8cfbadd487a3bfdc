/* The journal is replaced by a shorter one that says the same. */
#include "../store/wrap.h"
#include "store/journal/compact.h"
#include "store/nodes/hold.h"
#include "support/action.h"
#include "support/effort.h"
#include "unit.h"

#define FLOOR (4 * KIB)
#define TEN(text) text text text text text text text text text text
#define LINE TEN(TEN("0123456789"))

typedef struct story {
    bool numbers;
    const char *keys;
    const action *actions;
} story;

static const story stories[] = {
    /* A swap, a ring of three, a chain, and one that goes back home. */
    {false, "a b c d e f g h",
     ACTIONS(RENAME("a", "t"), RENAME("b", "a"), RENAME("t", "b"), RENAME("c", "t"), RENAME("d", "c"), RENAME("e", "d"),
             RENAME("t", "e"), RENAME("g", "z"), RENAME("f", "g"), PUT("f", "new"), RENAME("h", "t"),
             RENAME("t", "h"))},
    {false, "a d/e/f d/g m/x z",
     ACTIONS(SYMLINK("d/l", "g"), SYMLINK("k", "a"), SYMLINK("gone", "a"), MKDIR("d/empty"), COMMIT,
             WRITE("d/g", 2, "!"), RENAME("d", "t"), RENAME("m", "d"), RENAME("t", "m"), UNLINK("gone"),
             SYMLINK("new", "z"), CHMOD("k", 0700), CHMOD("z", 0600), UNLINK("a"), MKDIR("a"), RMDIR("m/empty"),
             PUT("holes", "x"), WRITE("holes", 5000, "y"), RESIZE("holes", 9000))},
    {false, "a a a a b b",
     ACTIONS(UNLINK("a"), COMMIT, WRITE("a%%3", 0, "third"), UNLINK("a%%2"), RENAME("b%%2", "c"), CHMOD("a%%4", 0600))},
    {true, "1 2 3",
     ACTIONS(PUT("tmp", "8\n"), SYMLINK("link", "1"), COMMIT, RENAME("1", "stray"), WRITE("2", 0, "two"),
             RENAME("tmp", "other"), RENAME("3", "1"))},
};

static seqfs_status compact(tree *files, seqfs_error *error) {
    STORE_CHANGING(tree_store(files));
    return compact_journal(tree_store(files), error);
}

static void expect_text(tree *files, listing_style style, const char *expected) {
    AUTO_FREE char *found = tree_text(files, style);
    MUST_OR_SAY(!strcmp(found, expected), "found\n%sand not\n%s", found, expected);
}

static disk *disk_for(const story *told, size_t kind_index) {
    archive_kind kind = archive_kind_at(kind_index);
    kind.numbers = told->numbers;
    return disk_with_archive(kind, told->keys);
}

/* The files and symlinks that extract --pending would give. */
static char *rescued_text(tree *writer) {
    AUTO(tree) *rescued = NULL;
    archive_options options = archive_test_options();
    MUST_OK(tree_open_journal(tree_store(writer)->journal.io, &options, &rescued, error));
    AUTO_LISTING all = listing_of(rescued);
    for (size_t i = listing_count(&all); i-- > 0;)
        if (S_ISDIR(all.all.items[i].mode))
            listing_remove(&all, &all.all.items[i]);
    return listing_text(&all, BY_NAME);
}

/* All that a commit would go by. */
static char *pending_text(disk *on) {
    AUTO(tree) *reader = archive_open(on, AS_READER);
    buffer text = {0};
    buffer_printf(&text, "journal %llx\n", (unsigned long long)tree_store(reader)->journal.id);
    for (full_node *at = RB_MIN(node_map, &tree_store(reader)->pending); at; at = node_next(at)) {
        buffer_printf(&text, "%s %d %d %u ", quote(full_node_id(at).key).text, (int)at->occurrence, at->base.state,
                      at->size);
        if (at->edit && at->edit->origin)
            buffer_printf(&text, "%d %d %u ", at->edit->moved, (int)at->place.offset, at->place.index);
        AUTO_BUFFER attrs = {0};
        attributes_put(&attrs, &at->attributes, node_text_bytes(at->text));
        buffer_printf(&text, "%s\n", quote(buffer_bytes(&attrs)).text);
    }
    return (char *)text.data;
}

START_TEST(every_kind_of_pending_state_is_kept_exactly) {
    for (size_t i = 0; i < COUNT_OF(stories) * KIND_COUNT; i++) {
        const story *told = &stories[i / KIND_COUNT];
        AUTO(disk) *on = disk_for(told, i);
        AUTO(tree) *writer = archive_open(on, AS_WRITER);
        actions_do(told->actions, writer);
        AUTO_FREE char *shown = tree_text(writer, BY_NAME);
        AUTO_FREE char *by_key = tree_text(writer, BY_KEY);
        AUTO_FREE char *pending = pending_text(on);
        AUTO_FREE char *rescued = rescued_text(writer);
        AUTO(tree) *earlier_reader = archive_open(on, AS_READER);
        for (int round = 0; round < 2; round++) {
            EXPECT_OK(compact(writer, &unit_error));
            expect_text(writer, BY_NAME, shown);
            AUTO_FREE char *pending_now = pending_text(on);
            AUTO_FREE char *rescued_now = rescued_text(writer);
            ck_assert_str_eq(pending_now, pending);
            ck_assert_str_eq(rescued_now, rescued);
            /* The second round starts from a replay of the first. */
            tree_close(writer);
            writer = archive_open(on, AS_WRITER);
        }
        expect_text(earlier_reader, BY_KEY, by_key);
        actions_do(ACTIONS(LAST_COMMIT), writer);
        AUTO(tree) *reader = archive_open(on, AS_READER);
        expect_text(reader, BY_KEY, by_key);
    }
}

typedef struct outcomes {
    const char *synced;
    const char *latest;
    uint64_t random;
} outcomes;

static void expect_recovery(disk *left, const char *one, const char *other) {
    AUTO(disk) *on = left;
    for (opening how = AS_READER; how <= AS_WRITER; how++) {
        AUTO(tree) *opened = archive_open(on, how);
        AUTO_FREE char *found = tree_text(opened, BY_KEY);
        MUST_OR_SAY(!strcmp(found, one) || !strcmp(found, other), "found\n%sand not\n%s", found, one);
    }
}

static void crash(void *context, disk *on, bool is_change) {
    outcomes *self = context;
    if (!is_change)
        return;
    expect_recovery(disk_copy(on), self->latest, self->latest);
    expect_recovery(disk_after_power_loss(on, NULL, 0), self->synced, self->latest);
    AUTO_FREE fate *fates = calloc(disk_unsynced_count(on) + 1, sizeof(fate));
    for (size_t mix = 0; mix < by_effort(2, 4, 12, 200); mix++) {
        for (size_t i = 0; i < disk_unsynced_count(on); i++)
            fates[i] = (fate)(unit_random(&self->random) % 3);
        expect_recovery(disk_after_power_loss(on, fates, unit_random(&self->random)), self->synced, self->latest);
    }
}

START_TEST(a_crash_at_any_step_loses_nothing) {
    for (size_t i = 0; i < 2 * COUNT_OF(stories); i++) {
        AUTO(disk) *on = disk_for(&stories[i / 2], i);
        AUTO(tree) *writer = archive_open(on, AS_WRITER);
        actions_do(stories[i / 2].actions, writer);
        actions_do(ACTIONS(PUT("9", "1\n"), SYNC), writer);
        AUTO_FREE char *synced = tree_text(writer, BY_KEY);
        actions_do(ACTIONS(WRITE("9", 0, "2")), writer);
        AUTO_FREE char *latest = tree_text(writer, BY_KEY);
        outcomes allowed = {synced, latest, seed_of(i)};
        disk_set_hook(on, crash, &allowed);
        EXPECT_OK(compact(writer, &unit_error));
        disk_set_hook(on, NULL, NULL);
        expect_recovery(disk_after_power_loss(on, NULL, 0), latest, latest);
    }
}

/* Gives whether the fault struck. FAULT_NONE stands for an allocation. */
static bool fail_compaction(const story *told, size_t kind, disk_fault fault, uint64_t calls) {
    AUTO(disk) *on = disk_for(told, kind);
    AUTO(tree) *writer = archive_open(on, AS_WRITER);
    actions_do(told->actions, writer);
    AUTO_FREE char *before = tree_text(writer, BY_NAME);
    disk_fail(on, fault, calls);
    allocation_fail_after(calls);
    allocations_counted = fault == FAULT_NONE;
    IGNORE(compact(writer, &unit_error));
    allocations_counted = false;
    disk_fail(on, FAULT_NONE, 0);
    expect_text(writer, BY_NAME, before);
    actions_do(ACTIONS(PUT("9", "1\n"), SYNC), writer);
    AUTO_FREE char *after = tree_text(writer, BY_KEY);
    expect_recovery(disk_after_power_loss(on, NULL, 0), after, after);
    actions_do(ACTIONS(COMMIT), writer);
    expect_recovery(disk_after_power_loss(on, NULL, 0), after, after);
    return allocation_has_failed() || disk_meter_of(on)->faults > 0;
}

START_TEST(after_any_failed_step_changes_go_on_and_a_sync_still_holds) {
    for (disk_fault fault = FAULT_NONE; fault <= FAULT_FULL; fault++)
        for (size_t i = 0; i < COUNT_OF(stories); i++) {
            uint64_t calls = 0;
            while (fail_compaction(&stories[i], i + fault, fault, calls))
                calls++;
            ck_assert_uint_ge(calls, 4);
        }
}

START_TEST(what_a_failed_commit_left_in_the_journal_does_no_harm) {
    const action *const commits[] = {ACTIONS(PUT("x", "appended")), ACTIONS(RENAME("a", "x"))};
    for (size_t i = 0; i < 2 * COUNT_OF(commits); i++)
        for (uint64_t calls = 0;; calls++) {
            AUTO(disk) *on = disk_with_archive(archive_kind_at(i % 2), "a b");
            AUTO(tree) *writer = archive_open(on, AS_WRITER);
            actions_do(commits[i / 2], writer);
            disk_fail(on, FAULT_ONCE, calls);
            seqfs_status status = tree_commit(writer, false, &unit_error);
            disk_fail(on, FAULT_NONE, 0);
            if (disk_meter_of(on)->faults == 0)
                break;
            if (status == SEQFS_OK || tree_store(writer)->stopped)
                continue;
            AUTO_FREE char *expected = tree_text(writer, BY_KEY);
            EXPECT_OK(tree_sync(writer, &unit_error));
            outcomes allowed = {expected, expected, seed_of(calls)};
            disk_set_hook(on, calls % 8 ? NULL : crash, &allowed);
            EXPECT_OK(compact(writer, &unit_error));
            disk_set_hook(on, NULL, NULL);
            expect_recovery(disk_after_power_loss(on, NULL, 0), expected, expected);
            actions_do(ACTIONS(COMMIT), writer);
            expect_recovery(disk_copy(on), expected, expected);
        }
}

static tree *open_with_low_floor(disk *on) {
    tree *writer = archive_open(on, AS_WRITER);
    tree_store(writer)->journal_floor = FLOOR;
    return writer;
}

static uint64_t journal_size(disk *on) {
    return disk_get(on, archive_path(CONTAINER_SEQUENCE, FILE_JOURNAL)).size;
}

/* What comes before a bad frame is applied, and then committed. */
START_TEST(a_journal_that_is_cut_among_its_renames_loses_no_record) {
    enum {
        DIRECTORY,
        CHAIN,
        RING,
        COUNT = 600
    };
    /* The names are long, so that the renames fill several frames. */
    char names[COUNT + 1][NAME_LIMIT];
    AUTO_BUFFER keys = {0};
    for (int i = 0; i <= COUNT; i++) {
        snprintf(names[i], sizeof names[i], "d/%0240d", i);
        if (i < COUNT)
            buffer_printf(&keys, "%s%s", i ? " " : "", names[i]);
    }
    for (int shape = DIRECTORY; shape <= RING; shape++) {
        AUTO(disk) *on = disk_with_archive(archive_kind_at(0), (const char *)keys.data);
        AUTO(tree) *writer = archive_open(on, AS_WRITER);
        for (int i = COUNT; shape != DIRECTORY && i-- > 0;)
            actions_do(ACTIONS(RENAME(names[i], names[i + 1])), writer);
        if (shape == RING)
            actions_do(ACTIONS(RENAME(names[COUNT], names[0])), writer);
        if (shape == DIRECTORY)
            actions_do(ACTIONS(RENAME("d", "e")), writer);
        EXPECT_OK(compact(writer, &unit_error));
        const char *path = archive_path(CONTAINER_SEQUENCE, FILE_JOURNAL);
        for (size_t size = 32 * KIB; size < journal_size(on); size += 64 * KIB) {
            AUTO(disk) *cut = disk_copy(on);
            disk_put(cut, path, bytes_first(disk_get(on, path), size));
            AUTO(tree) *reader = archive_open(cut, AS_READER);
            AUTO_LISTING all = listing_of(reader);
            size_t files = 0;
            for (size_t i = 0; i < listing_count(&all); i++)
                files += S_ISREG(all.all.items[i].mode);
            ck_assert_uint_eq(files, COUNT);
        }
    }
}

START_TEST(size_follows_what_is_live_and_work_follows_what_is_written) {
    for (size_t rewrites = 100; rewrites <= 1000; rewrites *= 10) {
        AUTO(disk) *on = disk_with_archive(archive_kind_at(0), "a b");
        AUTO(tree) *writer = open_with_low_floor(on);
        actions_do(ACTIONS(PUT("large", "")), writer);
        for (uint32_t i = 0; i < 20; i++)
            actions_do(ACTIONS(WRITE("large", 1000 * i, LINE)), writer);
        uint64_t before = disk_meter_of(on)->bytes_written;
        for (size_t i = 0; i < rewrites; i++) {
            actions_do(ACTIONS(RESIZE("a", 0), WRITE("a", 0, LINE)), writer);
            ck_assert_uint_le(journal_size(on), 3UL * 21000);
        }
        ck_assert_uint_le(disk_meter_of(on)->bytes_written - before, rewrites * 2500);
        actions_do(ACTIONS(UNLINK("large")), writer);
        ck_assert_uint_le(journal_size(on), FLOOR);
    }
}

START_TEST(a_write_succeeds_when_the_replacement_it_starts_fails) {
    for (uint64_t calls = 1; calls < 10; calls++) {
        AUTO(disk) *on = disk_with_archive(archive_kind_at(0), "a");
        AUTO(tree) *writer = archive_open(on, AS_WRITER);
        for (int i = 0; i < 10; i++)
            actions_do(ACTIONS(WRITE("a", 0, LINE)), writer);
        tree_store(writer)->journal_floor = FLOOR;
        disk_fail(on, FAULT_FOR_GOOD, calls);
        actions_do(ACTIONS(WRITE("a", 0, "!")), writer);
        disk_fail(on, FAULT_NONE, 0);
        EXPECT(disk_meter_of(on)->faults > 0);
        for (int i = 0; i < 10; i++)
            actions_do(ACTIONS(WRITE("a", 0, LINE)), writer);
        ck_assert_uint_le(journal_size(on), 2 * FLOOR);
    }
}

START_TEST(orphans_and_reads_under_way_keep_their_bytes_but_not_old_journals) {
    AUTO(disk) *on = disk_with_archive(archive_kind_at(0), "a");
    AUTO(tree) *writer = archive_open(on, AS_WRITER);
    node *orphan;
    node *file;
    actions_do(ACTIONS(PUT("gone", "orphan"), PUT("kept", "before")), writer);
    EXPECT_OK(tree_find(writer, B("gone"), &orphan, &unit_error));
    EXPECT_OK(tree_find(writer, B("kept"), &file, &unit_error));
    AUTO(io_file) *first_journal = io_file_ref(tree_store(writer)->journal.io);
    AUTO_BUFFER contents = {0};
    {
        AUTO_FILE_RANGE reading = {0};
        EXPECT_OK(store_load_file(tree_store(writer), file, &reading, &unit_error));
        actions_do(ACTIONS(UNLINK("gone"), WRITE("kept", 0, "after!")), writer);
        for (int i = 0; i < 3; i++)
            EXPECT_OK(compact(writer, &unit_error));
        EXPECT_OK(source_drain(&reading.data, sink_of_buffer(&contents), &unit_error));
    }
    ck_assert_uint_eq(first_journal->references, 1);
    EXPECT_OK(tree_write(writer, orphan, 6, B("+"), &unit_error));
    EXPECT_OK(tree_read_all(writer, orphan, sink_of_buffer(&contents), &unit_error));
    EXPECT(bytes_is(buffer_bytes(&contents), "beforeorphan+"));
}

START_TEST(a_record_that_is_half_copied_for_its_first_edit_stays_whole) {
    AUTO(disk) *on = disk_with_archive(archive_kind_at(0), "a b");
    AUTO(tree) *writer = archive_open(on, AS_WRITER);
    actions_do(ACTIONS(WRITE("a", MIB + 5, "end"), COMMIT), writer);
    AUTO_LISTING model = listing_of(writer);
    /* More than twice the first piece, and dead. */
    actions_do(ACTIONS(PUT("x", "")), writer);
    for (int i = 0; i < 1500; i++)
        actions_do(ACTIONS(WRITE("x", 0, LINE)), writer);
    actions_do(ACTIONS(UNLINK("x")), writer);
    tree_store(writer)->journal_floor = FLOOR;
    const action edit = WRITE("a", 1, "!");
    EXPECT_OK(action_do(&edit, writer, &unit_error));
    EXPECT(action_model(&edit, &model) == 0 && journal_size(on) < MIB + FLOOR);
    AUTO_FREE char *expected = listing_text(&model, BY_KEY);
    expect_text(writer, BY_KEY, expected);
    expect_recovery(disk_copy(on), expected, expected);
}

UNIT_TESTS("compaction", every_kind_of_pending_state_is_kept_exactly, a_crash_at_any_step_loses_nothing,
           after_any_failed_step_changes_go_on_and_a_sync_still_holds,
           what_a_failed_commit_left_in_the_journal_does_no_harm,
           a_journal_that_is_cut_among_its_renames_loses_no_record,
           size_follows_what_is_live_and_work_follows_what_is_written,
           a_write_succeeds_when_the_replacement_it_starts_fails,
           orphans_and_reads_under_way_keep_their_bytes_but_not_old_journals,
           a_record_that_is_half_copied_for_its_first_edit_stays_whole)
