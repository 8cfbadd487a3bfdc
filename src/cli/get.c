#include "cli/commands.h"
#include "cli/output.h"

typedef struct search {
    seqfs_archive *archive;
    bool is_incomplete; /* damage was met in opening it, so a key that is not found may have been lost */
} search;

static int print_values(void *context, bytes key) {
    const search *self = context;
    seqfs_error error;
    seqfs_status status = seqfs_get(self->archive, key, output_take, NULL, &error);
    if (error_is(status, &error, ENOENT) && self->is_incomplete) {
        error_add(&error, " among the records that can be read");
        status = SEQFS_ERR_DAMAGED;
    }
    report_fault(status, &error);
    return 0;
}

seqfs_status command_get(options *given, seqfs_error *error) {
    const char *list = options_get(given, "files-from");
    if (options_mean_input(given->operands[0]) && list && !strcmp(list, "-"))
        return fail(error, WRONG_USAGE, "standard input cannot be both the archive and the list");
    given->library.flags |= SEQFS_BY_KEY | (options_get(given, "values") ? 0U : SEQFS_DECODE);
    AUTO(seqfs_archive) *archive = NULL;
    TRY(seqfs_open(given->operands[0], &given->library, &archive, error));
    search self = {archive, report_saw_damage()};
    for (size_t i = 1; i < given->operand_count; i++)
        print_values(&self, bytes_of_string(given->operands[i]));
    return seqfs_read_list(&given->library, print_values, &self, error);
}
