#include "support.h"

#include "api/arrow/abi.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>

#define ROWS 3000
#define SCHEMA "n: int, pad: BytesWritable, tags: map(int, Text, optional(double)), more: array(int, MapWritable)"
#define WRITTEN_SCHEMA "n: int, pad: BytesWritable, tags: map(int, Text, optional(double)), more: array(int, int)"

#define TEXT(literal)                                                                                                  \
    { SEQFS_TEXT, .text = B(literal) }
#define INTEGER(number)                                                                                                \
    { SEQFS_INTEGER, .integer = (number) }
#define MARK(what)                                                                                                     \
    { .kind = SEQFS_##what }

static const char *const modes[] = {"none", "record", "block"};

/* Odd rows have null for their tag. */
static void write_rows(const char *location, const char *compress) {
    static const uint8_t pad[2000];
    seqfs_writer *writer;
    EXPECT_OK(seqfs_writer_open(location,
                                OPTIONS(.key_class = "LongWritable", .value_class = "a.Row",
                                        .value_schema = WRITTEN_SCHEMA, .compress = compress),
                                &writer, &unit_error));
    for (int64_t i = 0; i < ROWS; i++) {
        const seqfs_item value[] = {MARK(MAP),
                                    TEXT("tags"),
                                    MARK(MAP),
                                    TEXT("t"),
                                    {i % 2 ? SEQFS_NULL : SEQFS_REAL, .real = 0.5},
                                    MARK(CLOSE),
                                    TEXT("more"),
                                    MARK(ARRAY),
                                    MARK(CLOSE),
                                    TEXT("n"),
                                    INTEGER(-i),
                                    TEXT("pad"),
                                    {SEQFS_BYTES, .text = {pad, sizeof pad}},
                                    MARK(CLOSE)};
        EXPECT_OK(seqfs_writer_add_decoded(writer, &(seqfs_item)INTEGER(i), value, &unit_error));
    }
    const seqfs_item lacks_value[] = {MARK(MAP), TEXT("n"), MARK(CLOSE)};
    EXPECT_STATUS(seqfs_writer_add_decoded(writer, &(seqfs_item)INTEGER(0), lacks_value, &unit_error),
                  SEQFS_ERR_INVALID);
    EXPECT_OK(seqfs_writer_finish(writer, &unit_error));
    seqfs_writer_close(writer);
}

static seqfs_records *open_rows(const char *location) {
    seqfs_records *records;
    EXPECT_OK(
        seqfs_records_open(location, OPTIONS(.flags = SEQFS_PARALLEL, .value_schema = SCHEMA), &records, &unit_error));
    return records;
}

static int spell_item(void *out, const seqfs_item *item) {
    if (item->kind == SEQFS_TEXT)
        buffer_printf(out, "%.*s ", (int)item->text.size, (const char *)item->text.data);
    else if (item->kind == SEQFS_INTEGER || item->kind == SEQFS_REAL)
        buffer_printf(out, "%g ", (double)item->integer + item->real);
    else
        buffer_printf(out, "%c ", "_?????b?[{)"[item->kind]);
    return 0;
}

static int refuse_item(void *context, const seqfs_item *item) {
    (void)context, (void)item;
    return 1;
}

static void expect_row(const seqfs_records *records, const seqfs_record *record, int number) {
    AUTO_BUFFER found = {0};
    char wanted[100];
    EXPECT_OK(seqfs_decode_key(records, record, spell_item, &found, &unit_error));
    EXPECT_OK(seqfs_decode_value(records, record, spell_item, &found, &unit_error));
    snprintf(wanted, sizeof wanted, "%d { n %d pad b tags { t %s ) more [ ) ) ", number, -number,
             number % 2 ? "_" : "0.5");
    EXPECT(bytes_is(buffer_bytes(&found), wanted));
}

static void expect_rows(const seqfs_records *records, seqfs_cursor *cursor, int first, int end) {
    const seqfs_record *batch;
    size_t count;
    while (first < end) {
        EXPECT_OK(seqfs_next_batch(cursor, &batch, &count, &unit_error));
        EXPECT(count > 0 && count < 200);
        seqfs_item keys[200];
        EXPECT(!seqfs_decode_scalars(records, batch, count, true, keys));
        ck_assert_int_eq(seqfs_decode_scalars(records, batch, count, false, keys), count <= SEQFS_SCALARS_LIMIT);
        for (size_t i = 0; i < count; i += SEQFS_SCALARS_LIMIT)
            EXPECT(seqfs_decode_scalars(records, batch + i, MIN(count - i, SEQFS_SCALARS_LIMIT), false, keys + i));
        for (size_t i = 0; i < count; i++) {
            EXPECT(keys[i].kind == SEQFS_INTEGER && keys[i].integer == first);
            expect_row(records, &batch[i], first++);
        }
    }
    ck_assert_int_eq(first, end);
    EXPECT_STATUS(seqfs_next_batch(cursor, &batch, &count, &unit_error), SEQFS_END);
    seqfs_cursor_close(cursor);
}

START_TEST(items_come_back_in_batches_and_by_their_keys) {
    enter_scratch();
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        write_rows(modes[i], modes[i]);
        seqfs_records *records = open_rows(modes[i]);
        seqfs_cursor *cursor;
        EXPECT_OK(
            seqfs_seek_decoded(records, &(seqfs_item)INTEGER(9), &(seqfs_item)INTEGER(300), &cursor, &unit_error));
        expect_rows(records, cursor, 9, 300);
        EXPECT_OK(seqfs_find_decoded(records, &(seqfs_item)INTEGER(77), &cursor, &unit_error));
        expect_rows(records, cursor, 77, 78);
        EXPECT_OK(seqfs_find_decoded(records, &(seqfs_item)TEXT("77"), &cursor, &unit_error));
        expect_rows(records, cursor, 0, 0);

        seqfs_record record;
        EXPECT_OK(seqfs_scan_keys(records, &cursor, &unit_error));
        EXPECT_OK(seqfs_next(cursor, &record, &unit_error));
        EXPECT(record.key.size == 8 && record.value.size == 0);
        EXPECT_ERRNO(seqfs_decode_key(records, &record, refuse_item, NULL, &unit_error), ECANCELED);
        seqfs_cursor_close(cursor);

        EXPECT_OK(seqfs_scan(records, &cursor, &unit_error));
        seqfs_records_close(records);
        expect_rows(records, cursor, 0, ROWS);
    }
}

static struct ArrowArrayStream stream_of(const char *location) {
    seqfs_records *records = open_rows(location);
    seqfs_cursor *cursor;
    struct ArrowArrayStream stream;
    EXPECT_OK(seqfs_scan(records, &cursor, &unit_error));
    EXPECT_OK(seqfs_arrow_stream(cursor, &stream, &unit_error));
    seqfs_records_close(records);
    return stream;
}

static void spell_schema(const struct ArrowSchema *schema, buffer *out) {
    buffer_printf(out, "%s:%s ", schema->name, schema->format);
    for (int64_t i = 0; i < schema->n_children; i++)
        spell_schema(schema->children[i], out);
}

START_TEST(an_arrow_batch_outlives_its_stream_and_a_child_its_batch) {
    enter_scratch();
    write_rows("a.seq", "none");
    struct ArrowArrayStream stream = stream_of("a.seq");
    struct ArrowSchema schema;
    AUTO_BUFFER spelled = {0};
    ck_assert_int_eq(stream.get_schema(&stream, &schema), 0);
    spell_schema(&schema, &spelled);
    schema.release(&schema);
    ck_assert_str_eq((char *)spelled.data,
                     ":+s key:l value:+s n:i pad:z tags:+m entries:+s key:u value:g more:+l item:u ");

    struct ArrowArray batches[20];
    size_t count = 0;
    int64_t rows = 0;
    for (; count < COUNT_OF(batches) && !stream.get_next(&stream, &batches[count]) && batches[count].release; count++)
        rows += batches[count].length;
    stream.release(&stream);
    EXPECT(!stream.release && count > 1 && rows == ROWS);
    struct ArrowArray values = *batches[count - 1].children[1];
    batches[count - 1].children[1]->release = NULL;
    for (size_t i = 0; i < count; i++)
        batches[i].release(&batches[i]);
    const struct ArrowArray *tags = values.children[2]->children[0]->children[1];
    ck_assert_int_eq(((const int32_t *)values.children[0]->buffers[1])[values.length - 1], 1 - ROWS);
    EXPECT(tags->null_count == (values.length + 1) / 2 && ((const double *)tags->buffers[1])[values.length - 2] == 0.5);
    values.release(&values);
}

START_TEST(records_that_were_printed_ahead_come_in_order_in_any_form) {
    enter_scratch();
    for (size_t mode = 0; mode < COUNT_OF(modes); mode++) {
        write_rows(modes[mode], modes[mode]);
        seqfs_records *records = open_rows(modes[mode]);
        seqfs_cursor *cursor;
        seqfs_record record;
        seqfs_printed printed;
        EXPECT_OK(seqfs_scan(records, &cursor, &unit_error));
        for (int i = 0; i < ROWS; i++) {
            if (i % 700 == 699) {
                EXPECT_OK(seqfs_next(cursor, &record, &unit_error));
                expect_row(records, &record, i);
                continue;
            }
            char key[16];
            char start[32];
            (void)snprintf(key, sizeof key, "%d", i);
            (void)snprintf(start, sizeof start, "{\"n\":%d,", -i);
            EXPECT_OK(seqfs_next_printed(cursor, i < 2000 ? SEQFS_AS_JSON : SEQFS_AS_TEXT, &printed, &unit_error));
            EXPECT(bytes_is(printed.key, key) && bytes_start_with(printed.value, bytes_of_string(start)));
        }
        EXPECT_STATUS(seqfs_next_printed(cursor, SEQFS_AS_TEXT, &printed, &unit_error), SEQFS_END);
        seqfs_cursor_close(cursor);
        seqfs_records_close(records);
    }
}

START_TEST(damage_ends_an_arrow_stream_for_good) {
    enter_scratch();
    write_rows("a.seq", "none");
    ck_assert_int_eq(truncate("a.seq", 100000), 0);
    struct ArrowArrayStream stream = stream_of("a.seq");
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(stream.get_next(&stream, &(struct ArrowArray){0}), EIO);
    EXPECT(strstr(stream.get_last_error(&stream), "is cut off"));
    stream.release(&stream);
}

START_TEST(arrow_replaces_text_only_when_asked) {
    enter_scratch();
    seqfs_writer *writer;
    EXPECT_OK(seqfs_writer_open("a.seq", OPTIONS(.value_class = "NullWritable"), &writer, &unit_error));
    EXPECT_OK(seqfs_writer_add(writer, B("\1\xe9"), B(""), &unit_error));
    EXPECT_OK(seqfs_writer_finish(writer, &unit_error));
    seqfs_writer_close(writer);
    for (int replaces = 0; replaces < 2; replaces++) {
        seqfs_options options = {.size = sizeof options};
        seqfs_records *records;
        seqfs_cursor *cursor;
        struct ArrowArrayStream stream;
        struct ArrowArray batch;
        EXPECT_OK(seqfs_options_set(&options, "errors", replaces ? "replace" : "strict", &unit_error));
        EXPECT_OK(seqfs_records_open("a.seq", &options, &records, &unit_error));
        EXPECT_OK(seqfs_scan(records, &cursor, &unit_error));
        EXPECT_OK(seqfs_arrow_stream(cursor, &stream, &unit_error));
        ck_assert_int_eq(stream.get_next(&stream, &batch), replaces ? 0 : EINVAL);
        if (replaces) {
            ck_assert_mem_eq(batch.children[0]->buffers[2], "\uFFFD", 3);
            batch.release(&batch);
        }
        stream.release(&stream);
        seqfs_records_close(records);
        seqfs_options_free(&options);
    }
}

static int is_set(void *flag) {
    return *(atomic_bool *)flag;
}

START_TEST(an_interrupt_fails_only_the_call_that_asks) {
    enter_scratch();
    write_rows("a.seq", "record");
    atomic_bool flag = true;
    seqfs_records *records;
    seqfs_cursor *cursor;
    EXPECT_OK(seqfs_records_open("a.seq", OPTIONS(.value_schema = SCHEMA, .interrupted = is_set, .warn_context = &flag),
                                 &records, &unit_error));
    EXPECT_ERRNO(seqfs_find_decoded(records, &(seqfs_item)INTEGER(5), &cursor, &unit_error), EINTR);
    flag = false;
    EXPECT_OK(seqfs_find_decoded(records, &(seqfs_item)INTEGER(5), &cursor, &unit_error));
    expect_rows(records, cursor, 5, 6);
    seqfs_records_close(records);
}

START_TEST(a_child_leaves_alone_what_its_parent_opened) {
    enter_scratch();
    write_rows("a.seq", "none");
    seqfs_records *records = open_rows("a.seq");
    seqfs_cursor *cursor;
    seqfs_writer *writer;
    EXPECT_OK(seqfs_scan(records, &cursor, &unit_error));
    EXPECT_OK(seqfs_writer_open("b.seq", OPTIONS(.compress = "none"), &writer, &unit_error));
    pid_t child = fork();
    if (child == 0) {
        bool refuses = seqfs_next(cursor, &(seqfs_record){0}, &unit_error) && unit_error.errnum == ECHILD &&
                       seqfs_writer_finish(writer, &unit_error) && unit_error.errnum == ECHILD;
        seqfs_writer_close(writer);
        _exit(!refuses || seqfs_describe(open_rows("a.seq"))->fingerprint != seqfs_describe(records)->fingerprint);
    }
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    EXPECT_OK(seqfs_writer_finish(writer, &unit_error));
    seqfs_writer_close(writer);
    expect_rows(records, cursor, 0, ROWS);
    seqfs_records_close(records);
}

UNIT_TESTS("decoded", items_come_back_in_batches_and_by_their_keys,
           an_arrow_batch_outlives_its_stream_and_a_child_its_batch,
           records_that_were_printed_ahead_come_in_order_in_any_form, damage_ends_an_arrow_stream_for_good,
           arrow_replaces_text_only_when_asked, an_interrupt_fails_only_the_call_that_asks,
           a_child_leaves_alone_what_its_parent_opened)
