#include "cli/report.h"

#include "cli/output.h"
#include "cli/progress.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

static bool uses_syslog;
static atomic_bool is_watched;
static atomic_bool saw_damage;
static atomic_bool saw_failure;

void report_to_syslog(void) {
    openlog("seqfs", LOG_PID, LOG_DAEMON);
    uses_syslog = true;
    is_watched = false;
    progress_end();
}

/* A path can hold anything, so each line is quoted once more. */
static void report_line(bytes line) {
    char text[4 * sizeof(seqfs_error)] = "";
    for (size_t used = 0; line.size;)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s", escape_next(&line, ESCAPE_NAME).text);
    if (uses_syslog)
        syslog(LOG_WARNING, "%s", text);
    else
        progress_print_line("seqfs: ", text);
}

/* These come with each damaged record, and are said with the first. */
static void drop_repeated_advice(char *message) {
    static const char *const lines[] = {ADVISE_NO_CRC, ADVISE_RAW_VIEW, ADVISE_RAW_VALUES};
    static atomic_bool was_said[COUNT_OF(lines)];
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        char *found = strstr(message, lines[i]);
        if (found && atomic_exchange(&was_said[i], true))
            memmove(found, found + strlen(lines[i]), strlen(found + strlen(lines[i])) + 1);
    }
}

void report(const char *format, ...) {
    seqfs_error said;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(said.message, sizeof said.message, format, arguments);
    va_end(arguments);
    AUTO_BUFFER worded = {0};
    drop_repeated_advice(said.message);
    advice_for_shell(said.message, &worded);
    for (bytes rest = worded.failed ? bytes_of_string(said.message) : buffer_bytes(&worded); rest.size;)
        report_line(bytes_take_item(&rest, '\n'));
}

static void remember(seqfs_status status) {
    if (status != SEQFS_OK)
        *(status == SEQFS_ERR_DAMAGED ? &saw_damage : &saw_failure) = true;
}

void report_fault(seqfs_status status, const seqfs_error *error) {
    if (status != SEQFS_OK)
        report("%s", error->message);
    remember(status);
}

static void show_warning(void *context, seqfs_status status, const char *message) {
    (void)context;
    remember(status);
    report("%s", message);
}

static void show_progress(void *context, const seqfs_progress *progress) {
    (void)context;
    if (is_watched) /* which ends when a daemon leaves its terminal */
        progress_show(progress);
}

void report_observe(seqfs_options *library, bool is_quiet) {
    is_watched = !is_quiet && isatty(STDERR_FILENO);
    library->warn = show_warning;
    library->progress = is_watched ? show_progress : NULL;
}

bool report_is_watched(void) {
    return is_watched;
}

void report_could_decode(bool could) {
    static bool has_said;
    if (could && !has_said && is_watched)
        report("seqfs knows these classes; to see what the records say, add --decode");
    has_said = has_said || could;
}

bool report_saw_damage(void) {
    return saw_damage;
}

bool report_saw_failure(void) {
    return saw_failure;
}
