/* The command line. An option is a row, either of the library's table or of the command that it belongs to. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

#include <seqfs/seqfs.h>

/* The group of the rows that the program has for itself. A list of those ends with a row that has no `help`. */
#define FOR_PROGRAM 0

/* The options that a command takes. */
typedef struct option_set {
    const seqfs_option *own; /* may be NULL */
    unsigned groups;         /* of the library's */
} option_set;

extern const seqfs_option general_options[];

/* Its own rows, then the library's, then the general ones. NULL after the last. */
const seqfs_option *option_set_at(const option_set *self, size_t number);

typedef struct own_option {
    const char *name;
    const char *value;
} own_option;

/* Its strings point into the arguments. */
typedef struct options {
    option_set takes;
    seqfs_options library;
    ARRAY(own_option) own;
    bool read_only;        /* by -o */
    buffer kernel_options; /* from -o, joined by commas, with a NUL after them */
    const char *const *operands;
    size_t operand_count;
} options;

/* `argv[0]` is skipped. Wrong usage is SEQFS_ERR_INVALID, and the rest is read all the same. Free the options after a
 * failure too. */
RESULT options_parse(int argc, char **argv, option_set takes, options *out, seqfs_error *error);
void options_free(options *self);

/* `value` is NULL when none was given. A failure names the option. */
RESULT options_apply(options *self, const seqfs_option *row, char *value, seqfs_error *error);

/* What the option was last given, which is "" for a flag. NULL when it was not given. */
const char *options_get(const options *self, const char *name);

/* Whether the operand stands for standard input. */
bool options_mean_input(const char *operand);

/* Applies the list after -o, as mount(8) and fstab give it. Cuts it apart in place, and the options then point into it.
 */
RESULT mount_options_apply(options *self, char *list, seqfs_error *error);
