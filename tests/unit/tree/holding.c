/* Nodes that stay held while the tree goes on to other things. */
#include "support/action.h"
#include "tree/traverse.h"
#include "unit.h"

static const archive_kind plain_kind = {CONTAINER_SEQUENCE, SEQ_NONE, false};

typedef struct observer_of_parent {
    tree *files;
    mode_t mode;
} observer_of_parent;

static seqfs_status note_mode_of_parent(void *context, visit *item, seqfs_error *error) {
    observer_of_parent *self = context;
    item->descend = S_ISDIR(tree_mode(self->files, item->node));
    if (!bytes_is(item->path, "d/z"))
        return SEQFS_OK;
    node *parent;
    struct stat found;
    TRY(tree_find(self->files, B("d"), &parent, error));
    tree_stat(self->files, parent, &found);
    tree_release(self->files, parent, 1);
    self->mode = found.st_mode;
    return SEQFS_OK;
}

START_TEST(a_directory_keeps_its_mode_when_a_traversal_comes_back_to_it) {
    AUTO(disk) *on = disk_with_archive(plain_kind, "d/sub/x d/z");
    tree *writer = archive_open(on, AS_WRITER);
    actions_do(ACTIONS(CHMOD("d", 0710), LAST_COMMIT), writer);
    tree_close(writer);
    AUTO(tree) *reader = archive_open(on, AS_READER);
    observer_of_parent seen = {.files = reader};
    EXPECT_OK(traverse(reader, tree_root(reader), &(visitor){note_mode_of_parent, NULL, &seen}, &unit_error));
    ck_assert_uint_eq(seen.mode, S_IFDIR | 0710);
}

static void put_archive(disk *on, const char *path, const char *keys) {
    AUTO(disk) *made = disk_with_archive(plain_kind, keys);
    disk_put(on, path, disk_get(made, ARCHIVE));
}

/* The old node is still held when the tree is closed, which a sanitizer watches. */
START_TEST(a_file_of_an_archive_that_was_replaced_while_closed_gets_a_new_node) {
    AUTO(disk) *on = disk_new();
    char path[] = "t/a/x";
    for (path[2] = 'a', path[3] = '\0'; path[2] <= 'z'; path[2]++)
        put_archive(on, path, "x");
    archive_options options = archive_test_options();
    options.as_tree = true;
    AUTO(tree) *files = NULL;
    EXPECT_OK(tree_open_address(&(io_address){disk_root(on), "t", "t", false}, &options, &files, &unit_error));
    node *top;
    node *old;
    node *found;
    EXPECT_OK(tree_find(files, B("a"), &top, &unit_error));
    EXPECT_OK(tree_lookup(files, top, B("x"), &old, &unit_error));
    for (path[2] = 'b', path[3] = '/'; path[2] <= 'z'; path[2]++)
        EXPECT_OK(tree_find(files, bytes_of_string(path + 2), &found, &unit_error));
    put_archive(on, "t/a", "w x");
    EXPECT_OK(tree_lookup(files, top, B("x"), &found, &unit_error));
    AUTO_BUFFER contents = {0};
    EXPECT_OK(tree_read_all(files, found, sink_of_buffer(&contents), &unit_error));
    EXPECT(bytes_is(buffer_bytes(&contents), "value 2"));
    EXPECT(error_is(tree_read_all(files, old, sink_of_buffer(&contents), &unit_error), &unit_error, ESTALE));
}

UNIT_TESTS("holding", a_directory_keeps_its_mode_when_a_traversal_comes_back_to_it,
           a_file_of_an_archive_that_was_replaced_while_closed_gets_a_new_node)
