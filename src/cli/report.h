/* All that the program says on standard error. */
#pragma once

#include "base/advice.h"

#include <seqfs/options.h>

enum {
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_DAMAGED = 3, /* what was readable has been delivered */
};

/* Each line gets the program's name before it. */
PRINTF_LIKE(1) void report(const char *format, ...);

/* Reports the error unless `status` is SEQFS_OK, and remembers it for the exit status. Any thread may call it. */
void report_fault(seqfs_status status, const seqfs_error *error);

/* Among those faults, and the library's warnings. */
bool report_saw_damage(void);
bool report_saw_failure(void);

/* Sets the callbacks that pass the library's warnings and faults on, and show its progress if that is watched. */
void report_observe(seqfs_options *library, bool is_quiet);

/* Whether standard error is a terminal, and there is no --quiet. */
bool report_is_watched(void);

/* If it is watched, says once that --decode would show more. */
void report_could_decode(bool could);

/* From now on, reports go to syslog. Call it before there are threads. */
void report_to_syslog(void);

/* Adds `message` with the library's advice in terms of commands and flags, and a NUL after it. */
void advice_for_shell(const char *message, buffer *out);
