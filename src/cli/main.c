/* Finds the command, checks what all commands need checked, and runs it. */
#include "base/shown.h"
#include "cli/commands.h"
#include "cli/mounts.h"
#include "cli/output.h"
#include "cli/progress.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define WAITS_BEFORE_NOTICE 50

static const command *find_command(const char *name) {
    for (const command *each = commands; each->name; each++)
        if (!strcmp(name, each->name))
            return each;
    return NULL;
}

/* A first word that is no command is an archive to mount, unless it looks like neither. */
static bool is_unknown_word(const char *word) {
    return *word != '-' && !strpbrk(word, "/.") && access(word, F_OK) != 0;
}

/* Whether `typed` is `word` but for case and one slip: a letter added, dropped or changed, or two that are swapped. */
static bool is_slip_for(const char *typed, const char *word) {
    while (*typed && strncasecmp(typed, word, 1) == 0) {
        typed++;
        word++;
    }
    if (!*typed || !*word)
        return strlen(typed) + strlen(word) <= 1;
    bool swapped = typed[0] == word[1] && typed[1] == word[0] && !strcasecmp(typed + 2, word + 2);
    return swapped || !strcasecmp(typed + 1, word) || !strcasecmp(typed, word + 1) || !strcasecmp(typed + 1, word + 1);
}

/* After a report of wrong usage. `chosen` may be NULL. */
static int refer_to_help(const command *chosen) {
    report("see seqfs %s%s--help", chosen ? chosen->name : "", chosen ? " " : "");
    return EXIT_USAGE;
}

static int refuse_word(const char *word) {
    report("%s: is neither a command nor an archive", quote(bytes_of_string(word)).text);
    for (const command *each = commands; each->name; each++)
        if (is_slip_for(word, each->name))
            report("did you mean: seqfs %s", each->name);
    return refer_to_help(NULL);
}

/* A writer whose mount is gone is still saving, and is waited for. One that is mounted is named in the error. */
static int wait_for_writer(void *context, const char *path, seqfs_error *error) {
    (void)context;
    static unsigned waits;
    mount_entry writer;
    if (mounts_find_writer(path, &writer)) {
        error_set(error, SEQFS_ERR_BUSY, 0,
                  "%s: is already mounted for writing at %s\nunmount it there, or mount it with -o ro", path,
                  writer.point);
        return false;
    }
    if (waits++ == WAITS_BEFORE_NOTICE)
        report("%s: waiting for another process to finish writing it", path);
    return true;
}

static const struct {
    const char *pattern;
    const char *kind;
    const char *from_archive; /* what makes one of an archive */
    const char *from_files;
} endings[] = {
    {"*.@(tar|tgz|tar.gz|tar.bz2|tar.xz|tar.zst)", "tar", "seqfs extract ARCHIVE --tar FILE", "tar -caf FILE SOURCE"},
    {"*.zip", "zip", "seqfs extract ARCHIVE DIR, and then zip -r FILE DIR", "zip -r FILE SOURCE"},
    {"*.@(json|jsonl|ndjson)", "JSON", "seqfs text --json ARCHIVE > FILE", NULL},
    {"*.@(tsv|txt)", "text", "seqfs text ARCHIVE > FILE", NULL},
    {"*.csv", "CSV", "seqfs text --json ARCHIVE | jq -r '[.key, .value] | @csv' > FILE", NULL},
    {"*.parquet", "Parquet", "seqfs text --json ARCHIVE, and have DuckDB or pandas convert that", NULL},
};

/* For a command that makes an archive: warns if its name is that of another kind of file, and says how to get one. */
static void warn_of_ending(const char *name, const options *given) {
    const char *output = given->operands[given->operand_count - 1];
    for (size_t i = 0; i < COUNT_OF(endings) && !options_get(given, "format") && !options_get(given, "append"); i++) {
        if (fnmatch(endings[i].pattern, output, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
            continue;
        report("%s: will be a Hadoop archive, not a %s file, whatever its name", quote(shown_part(output)).text,
               endings[i].kind);
        report("for a %s file, run: %s", endings[i].kind,
               !strcmp(name, "pack") && endings[i].from_files ? endings[i].from_files : endings[i].from_archive);
    }
}

static bool reads_input(const command *chosen, const options *given) {
    size_t sources = chosen->use == READS_ALL        ? given->operand_count
                     : chosen->use == COPIES_TO_LAST ? given->operand_count - 1
                                                     : chosen->use == READS_FIRST;
    for (size_t i = 0; i < sources; i++)
        if (options_mean_input(given->operands[i]))
            return true;
    return false;
}

/* SEQFS_ERR_INVALID is wrong usage. */
static seqfs_status prepare(const command *chosen, options *given, seqfs_error *error) {
    const operand_rule *rule = &chosen->operands;
    size_t count = given->operand_count;
    if (count + (rule->instead && options_get(given, rule->instead)) < rule->least || count > rule->most)
        return fail(error, SEQFS_ERR_INVALID, "usage: seqfs %s %s", chosen->name, rule->usage);
    report_observe(&given->library, options_get(given, "quiet"));
    given->library.wait = wait_for_writer;
    seqfs_context *shared;
    TRY(seqfs_context_open(&given->library, &shared, error));
    given->library.context = shared;

    bool makes_last = chosen->use == MAKES_LAST || chosen->use == COPIES_TO_LAST;
    if ((makes_last || options_get(given, "create")) && !strcmp(given->operands[makes_last ? count - 1 : 0], "-"))
        return fail(error, SEQFS_ERR_INVALID,
                    "an archive cannot be written to standard output; for one named -, write ./-");
    if (makes_last)
        warn_of_ending(chosen->name, given);
    if (reads_input(chosen, given)) {
        if (isatty(STDIN_FILENO))
            return fail(error, SEQFS_ERR_INVALID, "standard input is a terminal, not an archive");
        given->library.flags |= SEQFS_STANDARD_INPUT;
    }
    return SEQFS_OK;
}

/* The faults that a mount has gone on after do not count, and neither does the kind of a failure to save one. */
static int exit_status_of(const command *chosen, seqfs_status status) {
    if (chosen->use != MOUNTS && chosen->use != SAVES_MOUNT)
        return report_saw_failure() ? EXIT_FAILED : report_saw_damage() ? EXIT_DAMAGED : EXIT_SUCCESS;
    if (status == SEQFS_OK)
        return EXIT_SUCCESS;
    return status == SEQFS_ERR_DAMAGED && chosen->use == MOUNTS ? EXIT_DAMAGED : EXIT_FAILED;
}

/* `unknown` is NULL, or a first word that stands where the command was left out and names nothing. */
static int run_command(const command *chosen, const char *unknown, int argc, char **argv) {
    __attribute__((cleanup(options_free))) options given = {0};
    seqfs_error error;
    seqfs_status status = options_parse(argc, argv, chosen->takes, &given, &error);
    if (unknown && !options_get(&given, "create"))
        return refuse_word(unknown);
    if (status == SEQFS_OK && options_get(&given, "help"))
        return help_print(chosen);
    if (status == SEQFS_OK)
        status = prepare(chosen, &given, &error);
    if (status == SEQFS_OK)
        status = chosen->run(&given, &error);
    else if (status == SEQFS_ERR_INVALID)
        status = WRONG_USAGE;
    report_fault(status, &error);
    return status == WRONG_USAGE ? refer_to_help(chosen) : exit_status_of(chosen, status);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        report("usage: seqfs ARCHIVE MOUNTPOINT, or seqfs COMMAND ...");
        return refer_to_help(NULL);
    }
    const char *first = argv[1];
    if (!strcmp(first, "--help") || !strcmp(first, "-h") || (!strcmp(first, "help") && is_unknown_word(first)))
        return argc > 2 && find_command(argv[2]) ? help_print(find_command(argv[2])) : help_print_commands();
    if (!strcmp(first, "--version") || !strcmp(first, "-V"))
        return help_print_version();
    if (find_command(first))
        return run_command(find_command(first), NULL, argc - 1, argv + 1);
    return run_command(&commands[0], is_unknown_word(first) ? first : NULL, argc, argv);
}

/* A file that took the place of a closed standard descriptor would get the messages. Reading or writing one of these
 * fails, as it would have. */
static bool reserve_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd)
            return false;
    return true;
}

int main(int argc, char **argv) {
    if (!reserve_standard_descriptors())
        return EXIT_FAILED;
    static char room[128 * KIB];
    if (!isatty(STDOUT_FILENO))
        setvbuf(stdout, room, _IOFBF, sizeof room);
    int exit_status = dispatch(argc, argv);
    progress_end();
    output_flush();
    return exit_status;
}
