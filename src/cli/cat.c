#include "cli/commands.h"
#include "cli/output.h"

static seqfs_status print_file(const options *given, seqfs_archive *archive, const char *path, seqfs_error *error) {
    seqfs_status status = seqfs_send(archive, path, output_take, NULL, error);
    bool is_missed = error_is(status, error, ENOENT) || error_is(status, error, EISDIR) ||
                     error_is(status, error, ENOTDIR) || error_is(status, error, ENAMETOOLONG) ||
                     error_is(status, error, EXDEV);
    if (is_missed && seqfs_get(archive, bytes_of_string(path), NULL, NULL, &(seqfs_error){0}) == SEQFS_OK)
        error_add_line(error, "that is a key, though no file's name; to print its value, use: seqfs get %s KEY",
                       quote(bytes_of_string(given->operands[0])).text);
    return status;
}

seqfs_status command_cat(options *given, seqfs_error *error) {
    AUTO(seqfs_archive) *archive = NULL;
    TRY(seqfs_open(given->operands[0], &given->library, &archive, error));
    report_could_decode(seqfs_could_decode(archive));
    for (size_t i = 1; i < given->operand_count; i++)
        report_fault(print_file(given, archive, given->operands[i], error), error);
    return SEQFS_OK;
}
