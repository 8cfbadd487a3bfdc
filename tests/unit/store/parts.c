/* Commits of several parts, cut short by kill -9, a loss of power or a failure at every call. */
#include "store/commit/parts.h"
#include "format/scanner.h"
#include "store/store.h"
#include "support/action.h"
#include "support/effort.h"
#include "unit.h"

#define STEP_LIMIT 16
#define KEY_COUNT 12
#define SMALL_PARTS 7

typedef struct job_trial {
    archive_kind kind;
    bool is_hashed;
    disk *start;
    char *states[STEP_LIMIT + 1]; /* after each number of actions */
    size_t synced;
    size_t acknowledged;
    size_t attempted;
    uint64_t random;
} job_trial;

/* The first commit rewrites two parts, adds one and folds others. The second changes attributes alone. */
static const action *const changes = ACTIONS(UNLINK("a"), WRITE("l", 0, "VALUE"), RENAME("b", "moved"), PUT("new", "1"),
                                             SYNC, COMMIT, SYMLINK("link", "c"), RENAME("link", "other"), LAST_COMMIT);

static void build(job_trial *self) {
    archive_spec spec = archive_spec_of(self->kind);
    spec.parts = self->is_hashed ? 3 : 1;
    spec.part_size = self->is_hashed ? 0 : MIB;
    spec.crc = true;
    AUTO(builder) *made = NULL;
    AUTO(schema) *keys = NULL;
    MUST_OK(schema_open(spec.format.key_class, NULL, &keys, error));
    MUST_OK(builder_open(disk_root(self->start), ARCHIVE, &spec, &made, error));
    for (uint32_t number = 0; number < 3; number++) {
        MUST_OK(builder_seek_part(made, number, error));
        for (uint8_t i = 0; i < KEY_COUNT; i++) {
            const uint8_t key[] = {1, (uint8_t)('a' + i)};
            uint32_t picked = i / (KEY_COUNT / 3);
            if (self->is_hashed)
                MUST_OK(hashed_part(keys, bytes_of(key, 2), 3, &picked, error));
            if (picked == number)
                MUST_OK(archive_add(made, bytes_of(key + 1, 1), bytes_of_string("old value"), error));
        }
    }
    MUST_OK(builder_finish(made, NULL, NULL, error));
}

static void prepare(job_trial *self) {
    self->start = disk_new();
    build(self);
    AUTO(tree) *writer = archive_open(self->start, AS_WRITER);
    for (int i = 0; i < SMALL_PARTS && !self->is_hashed; i++) {
        const char name[] = {'s', (char)('0' + i), 0};
        actions_do(ACTIONS(PUT(name, "small"), COMMIT), writer);
    }
    AUTO_LISTING model = listing_of(writer);
    for (size_t i = 0;; i++) {
        self->states[i] = listing_text(&model, BY_KEY);
        if (changes[i].kind == ACT_END)
            return;
        MUST(action_model(&changes[i], &model) == 0);
    }
}

typedef struct part_walk {
    io_dir *job;
    buffer keys; /* each with its length */
} part_walk;

static seqfs_status add_keys(void *context, const char *name, const io_info *info, seqfs_error *error) {
    part_walk *self = context;
    if (name_is_hidden(name))
        return SEQFS_OK;
    char path[80];
    snprintf(path, sizeof path, "%s%s", name, S_ISDIR(info->mode) ? "/data" : "");
    AUTO(io_file) *io = NULL;
    AUTO_SEQ_FILE file = {0};
    TRY(io_open(self->job, path, IO_READ, &io, error));
    TRY(seq_file_open(io, &file, error));
    AUTO_SCANNER scan = scanner_of_file(&file);
    seq_record record;
    seqfs_status status;
    while ((status = scanner_next(&scan, &record, error)) == SEQFS_OK)
        buffer_put(&self->keys, record.key);
    return status == SEQFS_END ? SEQFS_OK : status;
}

/* Hadoop reads whatever is listed. It must find every untouched record, and outside a commit just once. */
static void check_as_hadoop(const job_trial *self, disk *on, bool is_settled) {
    part_walk walk = {0};
    MUST_OK(io_open_dir(disk_root(on), ARCHIVE, &walk.job, error));
    MUST_OK(io_list(walk.job, add_keys, &walk, error));
    for (int i = 2; i < KEY_COUNT + (self->is_hashed ? 0 : SMALL_PARTS); i++) {
        const uint8_t packed[] = {1, (uint8_t)('a' + i)};
        const uint8_t added[] = {2, 's', (uint8_t)('0' + i - KEY_COUNT)};
        bytes key = i < KEY_COUNT ? bytes_of(packed, sizeof packed) : bytes_of(added, sizeof added);
        bytes all = buffer_bytes(&walk.keys);
        size_t at = bytes_find(all, key);
        MUST(at < all.size);
        all = bytes_after(all, at + 1);
        MUST(!is_settled || bytes_find(all, key) == all.size);
    }
    io_dir_unref(walk.job);
    buffer_free(&walk.keys);
}

static void check_recovery(const job_trial *self, disk *on, size_t first) {
    check_as_hadoop(self, on, false);
    AUTO_FREE char *seen = archive_text(on, BY_KEY);
    size_t state = first;
    while (state <= self->attempted && strcmp(seen, self->states[state]) != 0)
        state++;
    MUST_OR_SAY(state <= self->attempted, "found\n%sand not this or a later state:\n%s", seen, self->states[first]);
    AUTO(tree) *writer = archive_open(on, AS_WRITER);
    check_as_hadoop(self, on, true);
    actions_do(ACTIONS(LAST_COMMIT), writer);
    AUTO(disk) *committed = disk_after_power_loss(on, NULL, 0);
    AUTO_FREE char *saved = archive_text(committed, BY_KEY);
    MUST_OR_SAY(!strcmp(saved, seen), "found\n%sand not\n%s", saved, seen);
}

static void crash(void *context, disk *on, bool is_change) {
    job_trial *self = context;
    if (!is_change || unit_random(&self->random) % by_effort(6, 3, 1, 1))
        return;
    AUTO(disk) *killed = disk_copy(on);
    check_recovery(self, killed, self->acknowledged);
    size_t count = disk_unsynced_count(on);
    AUTO_FREE fate *fates = calloc(count + 1, sizeof *fates);
    for (size_t i = 0; i < count; i++)
        fates[i] = (fate)(unit_random(&self->random) % 3);
    AUTO(disk) *dark = disk_after_power_loss(on, fates, unit_random(&self->random));
    check_recovery(self, dark, self->synced);
}

/* Stops at the first failure. */
static void do_changes(job_trial *self, tree *writer) {
    for (self->synced = self->acknowledged = 0; changes[self->acknowledged].kind != ACT_END;) {
        const action *next = &changes[self->acknowledged];
        self->attempted = self->acknowledged + 1;
        if (action_do(next, writer, &(seqfs_error){0}) != SEQFS_OK)
            return;
        self->acknowledged++;
        if (next->kind == ACT_SYNC || next->kind == ACT_COMMIT)
            self->synced = self->acknowledged;
    }
}

static void for_each_job(void (*test)(job_trial *self)) {
    for (size_t i = 0; i < 3; i++) {
        job_trial self = {{i ? CONTAINER_MAP : CONTAINER_SEQUENCE, (seq_mode)i, false}, i == 2, .random = seed_of(i)};
        prepare(&self);
        test(&self);
        disk_free(self.start);
        for (size_t state = 0; state <= STEP_LIMIT; state++)
            free(self.states[state]);
    }
}

static void try_crashes(job_trial *self) {
    AUTO(disk) *on = disk_copy(self->start);
    AUTO(tree) *writer = archive_open(on, AS_WRITER);
    disk_set_hook(on, crash, self);
    do_changes(self, writer);
    disk_set_hook(on, NULL, NULL);
    MUST(changes[self->acknowledged].kind == ACT_END);
    MUST(table_part_count(store_table(tree_store(writer))) == (self->is_hashed ? 3 : 4));
}

START_TEST(a_crash_leaves_a_job_before_or_after_its_commit) {
    for_each_job(try_crashes);
}

static void try_failures(job_trial *self) {
    for (uint64_t calls = 0;; calls += 1 + unit_random(&self->random) % by_effort(40, 20, 1, 1)) {
        AUTO(disk) *on = disk_copy(self->start);
        tree *writer = archive_open(on, AS_WRITER);
        disk_fail(on, (disk_fault)(FAULT_ONCE + calls % 3), calls);
        do_changes(self, writer);
        tree_close(writer);
        AUTO(disk) *after = disk_copy(on);
        check_recovery(self, after, self->acknowledged);
        if (disk_meter_of(on)->calls < calls)
            return;
    }
}

START_TEST(a_failure_leaves_a_job_before_or_after_its_commit) {
    for_each_job(try_failures);
}

UNIT_TESTS("parts", a_crash_leaves_a_job_before_or_after_its_commit, a_failure_leaves_a_job_before_or_after_its_commit)
