#include "fuse/caller.h"

#include "base/base.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define BIT(signal) ((uint64_t)1 << ((signal)-1))
#define ASKS_TO_STOP (BIT(SIGINT) | BIT(SIGTERM) | BIT(SIGHUP) | BIT(SIGQUIT))
#define HARMLESS_BY_DEFAULT                                                                                            \
    (BIT(SIGCHLD) | BIT(SIGCONT) | BIT(SIGURG) | BIT(SIGWINCH) | BIT(SIGSTOP) | BIT(SIGTSTP) | BIT(SIGTTIN) |          \
     BIT(SIGTTOU))

/* The lines of /proc/PID/status that matter here, in their order there. */
enum {
    STATE,
    FOR_THREAD,
    FOR_PROCESS,
    BLOCKED,
    IGNORED,
    CAUGHT,
    FIELD_COUNT
};

/* Reads the first `count` of them: the state as its letter, and the others as masks of signals. */
static bool read_status(pid_t thread, uint64_t *fields, size_t count) {
    static const char *const labels[] = {"State:\t", "SigPnd:", "ShdPnd:", "SigBlk:", "SigIgn:", "SigCgt:"};
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/status", (int)thread);
    FILE *status = fopen(path, "re");
    if (!status)
        return false;
    AUTO_FREE char *line = NULL;
    size_t found = 0;
    for (size_t room = 0; found < count && getline(&line, &room, status) > 0;)
        if (!strncmp(line, labels[found], strlen(labels[found]))) {
            const char *value = line + strlen(labels[found]);
            fields[found] = found == STATE ? (uint64_t)*value : (uint64_t)strtoull(value, NULL, 16);
            found++;
        }
    fclose(status);
    return found == count;
}

bool caller_is_running(pid_t thread) {
    uint64_t state;
    return read_status(thread, &state, 1) && state == 'R';
}

caller_wish caller_wish_of(pid_t thread) {
    uint64_t masks[FIELD_COUNT];
    if (!read_status(thread, masks, FIELD_COUNT))
        return CALLER_UNKNOWN;
    uint64_t due = (masks[FOR_THREAD] | masks[FOR_PROCESS]) & ~masks[BLOCKED] & ~masks[IGNORED];
    if (due & ~masks[CAUGHT] & ~HARMLESS_BY_DEFAULT)
        return CALLER_DIES;
    return due & ASKS_TO_STOP ? CALLER_ASKED_TO_STOP : CALLER_WAITS;
}
