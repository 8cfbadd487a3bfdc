/* What the commands that write share: a clean end on a signal, and the last line. */
#pragma once

#include "cli/options.h"

#define RESULT_ROOM ((seqfs_result){.size = sizeof(seqfs_result)})

/* From now on, a signal that would end the program only cancels the context. */
void supervision_start(const options *given);

/* If such a signal has come, ends the program by it. */
void supervision_obey_signal(void);

/* Gives the command's status for a task's. One that has finished has reported its faults, and its last line counts each
 * `unit`, unless that is NULL. If a signal stopped it, the program ends by that signal. */
RESULT supervision_end(const options *given, const char *unit, seqfs_status status, const seqfs_result *result);
