/* The progress bar: one line on standard error, which must be a terminal, drawn only for work that lasts.
 * There is one bar at a time. Any thread may call any function. */
#pragma once

#include "base/base.h"

/* `activity`, such as "packing", must outlive the bar. `total` is in bytes, or 0 when it is not known. */
void progress_start(const char *activity, uint64_t total);
void progress_set(uint64_t done);
/* Removes the bar, if there is one. */
void progress_end(void);

/* Starts, moves or ends it, as the library says. */
void progress_show(const seqfs_progress *progress);

/* Writes a line on standard error without tearing the bar. */
void progress_print_line(const char *prefix, const char *line);

/* Seconds on a clock that never goes back. */
double progress_clock(void);

typedef struct size_text {
    char text[16];
} size_text;

/* "512 B", "1.5 MiB". */
size_text size_as_text(uint64_t size);
