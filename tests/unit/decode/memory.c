#include "../unit.h"
#include "writable/printer.h"

static long allocations_left = -1;

static bool may_allocate(void) {
    return allocations_left < 0 || allocations_left-- > 0;
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
char *__real_strndup(const char *text, size_t size);

void *__wrap_malloc(size_t size) {
    return may_allocate() ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return may_allocate() ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *old, size_t size) {
    return may_allocate() ? __real_realloc(old, size) : NULL;
}

char *__wrap_strndup(const char *text, size_t size) {
    return may_allocate() ? __real_strndup(text, size) : NULL;
}

static seqfs_status print_and_parse(const char *spelled, bytes serialised, buffer *out) {
    AUTO(schema) *shown = NULL;
    TRY(schema_open(B("com.example.Value"), &(decode_options){.schema = spelled}, &shown, &unit_error));
    TRY(printer_put_json(shown, serialised, out, &unit_error));
    AUTO_BUFFER back = {0};
    return strchr(spelled, ':') ? printer_parse_text(shown, buffer_bytes(out), &back, &unit_error) : SEQFS_OK;
}

START_TEST(each_allocation_may_fail) {
    const struct {
        const char *schema;
        bytes serialised;
    } rows[] = {
        {"n:byte,a:map(n,UTF,{b:MD5Hash})", B("\x01\x00\x02\xc0\x80"
                                              "0123456789abcdef")},
        {"pickle", B("\x80\x02]q\x00(h\x00\x8a\x09\0\0\0\0\0\0\0\0\1cm\nn\n)Re.")},
        {"java", B("ysr\0\1A\0\0\0\0\0\0\0\0\2\0\1L\0\5classt\0\1Axpq\0~\0\2")},
        {"ParseText", B("\1\0\0\0\x15\x1f\x8b\x08\0\0\0\0\0\2\3K\4\0C\xbe\xb7\xe8\1\0\0\0")},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_BUFFER wanted = {0};
        EXPECT_OK(print_and_parse(rows[i].schema, rows[i].serialised, &wanted));
        for (long nth = 0;; nth++) {
            AUTO_BUFFER got = {0};
            allocations_left = nth;
            seqfs_status status = print_and_parse(rows[i].schema, rows[i].serialised, &got);
            bool was_spared = allocations_left >= 0;
            allocations_left = -1;
            EXPECT(status == SEQFS_OK ? bytes_equal(buffer_bytes(&got), buffer_bytes(&wanted))
                                      : error_is(status, &unit_error, ENOMEM));
            if (was_spared)
                break;
        }
    }
}
END_TEST

UNIT_TESTS("memory", each_allocation_may_fail)
