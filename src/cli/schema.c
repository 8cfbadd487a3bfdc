#include "cli/commands.h"
#include "cli/output.h"

seqfs_status command_schema(options *given, seqfs_error *error) {
    if (!options_get(given, "jar"))
        return fail(error, WRONG_USAGE, "the class is read from a jar: give --jar PATH");
    return seqfs_derive_schema(given->operands[0], &given->library, output_take, NULL, error);
}
