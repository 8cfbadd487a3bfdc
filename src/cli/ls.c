#include "cli/commands.h"
#include "cli/output.h"

#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

typedef struct listing {
    bool is_long;
    char ending;
    time_t time; /* the last that was printed */
    char time_text[64];
} listing;

static void print_mode(mode_t mode) {
    char text[] = "-rwxrwxrwx";
    text[0] = (char)(S_ISDIR(mode) ? 'd' : S_ISLNK(mode) ? 'l' : '-');
    for (unsigned bit = 0; bit < 9; bit++)
        if (!(mode & (mode_t)S_IRUSR >> bit))
            text[1 + bit] = '-';
    for (unsigned who = 0; who < 3; who++)
        if (mode & (mode_t)S_ISUID >> who)
            text[3 + 3 * who] = (text[3 + 3 * who] == 'x' ? "sst" : "SST")[who];
    output_put(bytes_of_string(text));
}

static void print_owner(const char *name, unsigned number) {
    if (*name)
        output_printf(" %5s", quote(bytes_of_string(name)).text);
    else
        output_printf(" %5u", number);
}

/* Neighbours mostly have one time. */
static const char *time_text(listing *self, time_t when) {
    struct tm local;
    if (*self->time_text && when == self->time)
        return self->time_text;
    self->time = when;
    if (!localtime_r(&when, &local) || !strftime(self->time_text, sizeof self->time_text, "%F %R", &local))
        snprintf(self->time_text, sizeof self->time_text, "%lld", (long long)when);
    return self->time_text;
}

static void print_details(listing *self, const seqfs_entry *entry) {
    const seqfs_info *of = &entry->info;
    print_mode(of->mode);
    print_owner(entry->user, of->uid);
    print_owner(entry->group, of->gid);
    output_printf(" %10lld %s ", (long long)of->size, time_text(self, of->mtime));
}

static int print_entry(void *context, const seqfs_entry *entry) {
    listing *self = context;
    if (self->is_long)
        print_details(self, entry);
    output_put_name(entry->path);
    if (self->is_long && S_ISLNK(entry->info.mode)) {
        output_put(bytes_of_string(" -> "));
        output_put_name(entry->target);
    }
    output_put(bytes_of(&self->ending, 1));
    return 0;
}

/* As sha256sum: a backslash before the line says that the name is escaped. It would take "-" for standard input. */
static int print_checksum(void *context, const seqfs_entry *entry) {
    const listing *self = context;
    if (!entry->sha256.size)
        return 0;
    AUTO_BUFFER line = {0};
    buffer_put_hex(&line, entry->sha256);
    buffer_put_string(&line, bytes_is(entry->path, "-") ? "  ./" : "  ");
    bool is_escaped = false;
    for (size_t i = 0; i < entry->path.size; i++) {
        uint8_t byte = entry->path.data[i];
        const char *escape = !self->ending  ? NULL
                             : byte == '\\' ? "\\\\"
                             : byte == '\n' ? "\\n"
                             : byte == '\r' ? "\\r"
                                            : NULL;
        buffer_put(&line, escape ? bytes_of_string(escape) : bytes_of(&byte, 1));
        is_escaped = is_escaped || escape;
    }
    if (line.failed)
        return 1;
    output_put(bytes_of_string(is_escaped ? "\\" : ""));
    output_put_name(buffer_bytes(&line));
    output_put(bytes_of(&self->ending, 1));
    return 0;
}

seqfs_status command_ls(options *given, seqfs_error *error) {
    listing self = {options_get(given, "long"), .ending = options_get(given, "null") ? '\0' : '\n'};
    bool sums = options_get(given, "sha256");
    if (sums && self.is_long)
        return fail(error, WRONG_USAGE, "--sha256 and --long exclude each other");
    AUTO(seqfs_archive) *archive = NULL;
    TRY(seqfs_open(given->operands[0], &given->library, &archive, error));
    unsigned flags = (sums ? SEQFS_WITH_SHA256 : 0U) | (self.is_long ? SEQFS_WITH_TARGETS : 0U) |
                     (options_get(given, "recursive") ? SEQFS_RECURSIVE : 0U);
    return seqfs_traverse(archive, given->operand_count > 1 ? given->operands[1] : "", flags,
                          sums ? print_checksum : print_entry, &self, error);
}
