#include "cli/commands.h"
#include "cli/output.h"
#include "cli/supervision.h"

#include <inttypes.h>
#include <unistd.h>

seqfs_status command_pack(options *given, seqfs_error *error) {
    bool has_list = options_get(given, "files-from");
    if (!has_list && !strcmp(given->operands[0], "-") && isatty(STDIN_FILENO))
        return fail(error, WRONG_USAGE, "standard input is a terminal, not a tar or zip file");
    const char *address = given->operands[given->operand_count - 1];
    seqfs_result result = RESULT_ROOM;
    supervision_start(given);
    seqfs_status status =
        seqfs_pack(given->operand_count > 1 ? given->operands[0] : ".", address, &given->library, &result, error);
    bool sums_up = result.finished && !options_get(given, "quiet");
    if (sums_up && result.source_objects)
        output_printf("NameNode objects: %" PRIu64 " for what was packed, %" PRIu64 " for the archive\n",
                      result.source_objects, result.archive_objects);
    if (result.finished && has_list && !result.records && !options_get(given, "remove-source"))
        report("no file was packed; --files-from does not descend into directories\nlist the files too, as find does");
    status = supervision_end(given, "file", status, &result);
    if (sums_up && options_get(given, "remove-source"))
        output_printf("%" PRIu64 " file%s removed from the source\n", result.sources, plural(result.sources));
    if (sums_up && result.is_remote_map) {
        output_printf("for Spark's sequenceFile, which would read the index too: ");
        output_put_name(bytes_of_string(address));
        output_printf("%sdata\n", address[strlen(address) - 1] == '/' ? "" : "/");
    }
    return status;
}
