#include "cli/commands.h"
#include "cli/supervision.h"

seqfs_status command_rm(options *given, seqfs_error *error) {
    seqfs_result result = RESULT_ROOM;
    supervision_start(given);
    seqfs_status status =
        seqfs_erase(given->operands[0], given->operands + 1, given->operand_count - 1, &given->library, &result, error);
    return supervision_end(given, NULL, status, &result);
}
