#include "../unit.h"
#include "writable/printer.h"

/* A letter for each event, with its name and its depth. */
static seqfs_status note(void *out, const value_event *event, seqfs_error *error) {
    buffer_put(out, event->kind == VALUE_END ? B("") : event->name);
    buffer_printf(out, "%c%zu ", "nbidpyTfDtBmr[{<."[event->kind], event -> depth);
    return buffer_check(out, error);
}

START_TEST(a_sink_hears_of_whole_values_only) {
    const struct {
        const char *class_name;
        const char *schema;
        bytes serialised;
        const char *events;
        seqfs_status status;
    } rows[] = {
        {"org.apache.hadoop.io.Text", NULL, B("\1a"), "t0 ", SEQFS_OK},
        {"org.apache.hadoop.io.Text", NULL, B("\1\xff"), "m0 ", SEQFS_OK},
        {"org.apache.hadoop.io.Text", NULL, B("\2a"), "", SEQFS_ERR_DAMAGED},
        {"a.B", NULL, B("a"), "B0 ", SEQFS_OK},
        {"a.B", "x:boolean,y:float", B("\1\0\0\0\0"), "{0 xb1 yf1 .1 ", SEQFS_OK},
        {"a.B", "x:array(byte,byte)", B("\2\1"), "", SEQFS_ERR_INVALID},
        {"a.B", "pickle", B("\x80\3]]q\0(C\1a}K\1Nsh\0ea."), "[0 [1 B2 <2 i3 n3 .3 r1 .2 .1 ", SEQFS_OK},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO(schema) *shown = NULL;
        AUTO_BUFFER events = {0};
        EXPECT_OK(schema_open(bytes_of_string(rows[i].class_name), &(decode_options){.schema = rows[i].schema}, &shown,
                              &unit_error));
        EXPECT_STATUS(printer_report(shown, rows[i].serialised, (value_sink){note, &events}, &unit_error),
                      rows[i].status);
        ck_assert_str_eq(events.size ? (const char *)events.data : "", rows[i].events);
    }
}
END_TEST

UNIT_TESTS("sink", a_sink_hears_of_whole_values_only)
