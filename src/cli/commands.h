/* A command is a row of the table in commands.c, and a file with a function that does its work. */
#pragma once

#include "cli/options.h"
#include "cli/report.h"

/* A command's own outcome, beside the library's. It fills the error. */
#define WRONG_USAGE ((seqfs_status)102)

/* What a command does with the archives among its operands. */
typedef enum archive_use {
    NO_ARCHIVE,
    MOUNTS,
    SAVES_MOUNT,
    READS_FIRST,
    READS_ALL,
    CHANGES_FIRST,
    MAKES_LAST,
    COPIES_TO_LAST,
} archive_use;

typedef struct operand_rule {
    const char *usage;
    size_t least;
    size_t most;
    const char *instead; /* NULL, or an option that can take the place of one */
} operand_rule;

typedef struct command {
    const char *name;
    operand_rule operands;
    option_set takes;
    archive_use use;
    seqfs_status (*run)(options *given, seqfs_error *error);
    const char *summary;
    const char *examples;
} command;

/* The first is mount, and the last has no name. */
extern const command commands[];

DEFINE_AUTO(seqfs_archive, seqfs_close)

RESULT command_cat(options *given, seqfs_error *error);
RESULT command_convert(options *given, seqfs_error *error);
RESULT command_pack(options *given, seqfs_error *error);
RESULT command_repair(options *given, seqfs_error *error);
RESULT command_rm(options *given, seqfs_error *error);
RESULT command_extract(options *given, seqfs_error *error);
RESULT command_get(options *given, seqfs_error *error);
RESULT command_import(options *given, seqfs_error *error);
RESULT command_info(options *given, seqfs_error *error);
RESULT command_schema(options *given, seqfs_error *error);
RESULT command_text(options *given, seqfs_error *error);
RESULT command_verify(options *given, seqfs_error *error);
RESULT command_ls(options *given, seqfs_error *error);
RESULT command_mount(options *given, seqfs_error *error);
RESULT command_sync(options *given, seqfs_error *error);
RESULT command_unmount(options *given, seqfs_error *error);

/* Each returns the exit status. */
int help_print_commands(void);
int help_print(const command *chosen);
int help_print_version(void);
