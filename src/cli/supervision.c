#include "cli/supervision.h"

#include "base/context.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/report.h"

#include <inttypes.h>
#include <signal.h>

static double started;
static atomic_int caught;
static seqfs_context *_Atomic supervised; /* a reference that is never dropped, since a signal may come at any time */

static void note_signal(int number) {
    caught = number;
    seqfs_context_cancel(supervised);
}

void supervision_start(const options *given) {
    started = progress_clock();
    supervised = context_ref(given->library.context);
    static const int ending[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(ending); i++) {
        struct sigaction inherited;
        /* Without SA_RESTART, so that a wait for standard input ends too. */
        if (sigaction(ending[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(ending[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
    /* These become failures of a write, or pass, so that the temporary files are still removed. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
}

void supervision_obey_signal(void) {
    if (!caught)
        return;
    progress_end();
    signal(caught, SIG_DFL);
    raise(caught);
}

seqfs_status supervision_end(const options *given, const char *unit, seqfs_status status, const seqfs_result *result) {
    progress_end();
    if (unit && result->finished && !options_get(given, "quiet"))
        output_printf("%" PRIu64 " %s%s, %" PRIu64 " byte%s in, %" PRIu64 " bytes out, %.2f s\n", result->records, unit,
                      plural(result->records), result->bytes_in, plural(result->bytes_in), result->bytes_out,
                      progress_clock() - started);
    if (!result->finished && caught) {
        report("interrupted; nothing is saved");
        supervision_obey_signal();
    }
    return result->finished ? SEQFS_OK : status;
}
