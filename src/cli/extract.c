#include "cli/commands.h"
#include "cli/supervision.h"

#include <fnmatch.h>
#include <unistd.h>

static bool names_tar_file(const char *path) {
    return fnmatch("*.@(tar|tgz|tar.gz|tar.bz2|tar.xz|tar.zst)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

seqfs_status command_extract(options *given, seqfs_error *error) {
    const char *tar = options_get(given, "tar");
    size_t first_path = tar ? 1 : 2;
    const char *directory = tar ? NULL : given->operands[1];
    bool to_output = tar && !strcmp(tar, "-");
    if (to_output && isatty(STDOUT_FILENO))
        return fail(error, WRONG_USAGE, "standard output is a terminal, which is no place for a tar file");
    if (directory && !strcmp(directory, "-"))
        report("the files go into a directory called -\nfor standard output, use seqfs extract ARCHIVE --tar -, or "
               "seqfs cat");
    if (directory && names_tar_file(directory) && access(directory, F_OK) != 0)
        report("%s: will be a directory, whatever its name\nfor a tar file, use --tar FILE",
               quote(bytes_of_string(directory)).text);
    /* On standard output there is nothing to clear away, so signals may end the program at once. */
    if (!to_output)
        supervision_start(given);
    seqfs_result result = RESULT_ROOM;
    seqfs_status status = seqfs_extract(given->operands[0], directory, given->operands + first_path,
                                        given->operand_count - first_path, &given->library, &result, error);
    supervision_obey_signal();
    return result.finished ? SEQFS_OK : status;
}
