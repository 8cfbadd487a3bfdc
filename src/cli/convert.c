/* convert and repair. */
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/supervision.h"

#include <inttypes.h>

static void print_loss(void *context, const char *path, uint64_t from, uint64_t until) {
    (void)context;
    progress_end();
    output_put_name(bytes_of_string(path));
    if (until == UINT64_MAX)
        output_printf(": lost from byte %" PRIu64 " on\n", from);
    else
        output_printf(": lost from byte %" PRIu64 " up to byte %" PRIu64 "\n", from, until);
}

static seqfs_status copy(options *given, bool repairs, seqfs_error *error) {
    if (options_get(given, "field") || options_get(given, "decode")) {
        report("--%s has no effect here, since records are copied as they are stored",
               options_get(given, "field") ? "field" : "decode");
        report("to keep what it shows, use seqfs extract or seqfs text");
    }
    given->library.lost = print_loss;
    size_t count = given->operand_count - 1;
    const char *output = given->operands[count];
    seqfs_result result = RESULT_ROOM;
    supervision_start(given);
    seqfs_status status = repairs ? seqfs_repair(given->operands[0], output, &given->library, &result, error)
                                  : seqfs_convert(given->operands, count, output, &given->library, &result, error);
    return supervision_end(given, "record", status, &result);
}

seqfs_status command_convert(options *given, seqfs_error *error) {
    return copy(given, false, error);
}

seqfs_status command_repair(options *given, seqfs_error *error) {
    return copy(given, true, error);
}
