#include "base/advice.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/supervision.h"

#include <inttypes.h>

static void print_verdict(void *unused, const seqfs_verdict *verdict) {
    (void)unused;
    if (!verdict->is_sound && report_saw_damage()) {
        bool is_input = options_mean_input(verdict->path);
        report("%s: is damaged; %" PRIu64 " record%s can be read%s%s", verdict->real_path, verdict->records,
               plural(verdict->records), is_input ? "\nto keep what is readable, run: seqfs repair " : ADVISE_REPAIR,
               is_input ? "- OUT" : quote(bytes_of_string(verdict->path)).text);
    } else if (verdict->is_sound) {
        output_put_name(bytes_of_string(verdict->path));
        output_printf(": ok, %" PRIu64 " record%s\n", verdict->records, plural(verdict->records));
    }
}

seqfs_status command_verify(options *given, seqfs_error *error) {
    bool is_quiet = options_get(given, "quiet");
    const char *against = options_get(given, "against");
    static const char *const of_source[] = {"prefix", "files-from", "exclude"};
    for (size_t i = 0; i < COUNT_OF(of_source); i++)
        if (!against && options_get(given, of_source[i]))
            return fail(error, WRONG_USAGE, "--%s has no use without --against", of_source[i]);
    if (against && given->operand_count > 1)
        return fail(error, WRONG_USAGE, "--against takes one archive");
    given->library.verified = is_quiet ? NULL : print_verdict;
    seqfs_result all = RESULT_ROOM;
    seqfs_status status = seqfs_verify(given->operands, given->operand_count, &given->library, &all, error);
    if (all.finished && (all.met_tree || given->operand_count > 1) && !is_quiet)
        output_printf("%" PRIu64 " archive%s: %" PRIu64 " ok, %" PRIu64 " bad; %" PRIu64 " record%s can be read\n",
                      all.archives, plural(all.archives), all.archives - all.bad_archives, all.bad_archives,
                      all.records, plural(all.records));
    if (all.finished && against && !is_quiet)
        output_printf("%" PRIu64 " file%s of the source %s in the archive%s\n", all.sources, plural(all.sources),
                      all.sources == 1 ? "is" : "are", all.failed || all.damaged ? "" : ", and none is missing");
    return all.finished ? SEQFS_OK : status;
}
