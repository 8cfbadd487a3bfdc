/* How an archive's keys and values are spelled as text. */
#pragma once

#include "archive/options.h"
#include "format/header.h"
#include "writable/printer.h"

typedef struct printers {
    schema *keys;
    schema *values;
} printers;

/* Close them after a failure too. */
RESULT printers_open(const seq_format *format, const view_options *seen, printers *out, seqfs_error *error);
/* Leaves them zeroed, and accepts that. */
void printers_close(printers *self);
