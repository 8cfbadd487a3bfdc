#include "cli/commands.h"
#include "cli/facts.h"
#include "cli/output.h"
#include "cli/progress.h"

#include <inttypes.h>
#include <unistd.h>

#define PARALLEL_FROM 100000 /* records; for fewer, much of what is read ahead would be read in vain */

DEFINE_AUTO(seqfs_cursor, seqfs_cursor_close)

typedef struct transcript {
    bool json;
    bool positions;
    bool with_path;
    bool is_union;
    seqfs_query query;
    bool in_key_order;
    uint64_t left; /* records */

    /* Of the current archive: */
    bool shows_parts;
    buffer path; /* for --with-path, as it is printed */
    size_t path_part;

    /* Lines are gathered from their small parts here, since a call of stdio for each would take most of the time. */
    bool is_terminal;
    size_t held_size;
    uint8_t held[16 * KIB];
} transcript;

static void release(transcript *self) {
    output_put(bytes_of(self->held, self->held_size));
    self->held_size = 0;
}

static inline void put(transcript *self, bytes text, escaping style) {
    if (self->is_terminal || text.size > sizeof self->held - self->held_size) {
        release(self);
        output_put_text(text, style);
    } else {
        bytes_copy(self->held + self->held_size, text);
        self->held_size += text.size;
    }
}

static inline void put_mark(transcript *self, const char *mark) {
    put(self, bytes_of_string(mark), ESCAPE_LINES);
}

static void put_number(transcript *self, const char *before, uint64_t number, const char *after) {
    release(self);
    output_printf("%s%" PRIu64 "%s", before, number, after);
}

static void print_json(transcript *self, const seqfs_printed *at) {
    if (self->with_path) {
        put_mark(self, "{\"path\":");
        put(self, buffer_bytes(&self->path), ESCAPE_JSON);
    }
    put(self, bytes_of(self->with_path ? "," : "{", 1), ESCAPE_JSON);
    put_mark(self, "\"key\":");
    put(self, at->key, ESCAPE_JSON);
    put_mark(self, ",\"value\":");
    put(self, at->value, ESCAPE_JSON);
    if (self->positions && self->shows_parts)
        put_number(self, ",\"part\":", at->part, "");
    if (self->positions)
        put_number(self, ",\"end\":", at->end, "");
    put_mark(self, "}\n");
}

static void print_line(transcript *self, const seqfs_printed *at) {
    if (self->with_path) {
        put(self, buffer_bytes(&self->path), ESCAPE_NAME);
        put_mark(self, "\t");
    }
    if (self->positions)
        put_number(self, "", at->end, "\t");
    put(self, at->key, ESCAPE_NAME);
    put_mark(self, "\t");
    put(self, at->value, ESCAPE_LINES);
    put_mark(self, "\n");
}

/* In a union, each part is an archive that has a path of its own. */
static seqfs_status spell_path(transcript *self, const seqfs_source *source, size_t number, seqfs_error *error) {
    if (!self->with_path || (self->path.size && number == self->path_part))
        return SEQFS_OK;
    const char *top = source->path;
    const seqfs_part *part = self->is_union && self->shows_parts ? seqfs_describe_part(source->records, number) : NULL;
    self->path_part = number;
    buffer_clear(&self->path);
    buffer_printf(&self->path, "%s%s%s", top, part && top[strlen(top) - 1] != '/' ? "/" : "", part ? part->name : "");
    TRY(buffer_check(&self->path, error));
    if (!self->json)
        return SEQFS_OK;
    AUTO_FACTS path = {fact_of_text(buffer_bytes(&self->path)), false};
    const char *json = facts_as_json(&path);
    return json ? buffer_set(&self->path, bytes_of_string(json), error) : fail_memory(error);
}

static seqfs_status print_archive(void *context, const seqfs_source *source, seqfs_error *error) {
    transcript *self = context;
    const seqfs_summary *summary = seqfs_describe(source->records);
    self->shows_parts = !strcmp(summary->format, "job");
    buffer_clear(&self->path);
    report_could_decode(summary->could_decode);
    bool shows_progress = report_is_watched() && output_is_file() && !source->is_stream && !self->in_key_order;
    if (shows_progress)
        progress_start("printing", summary->size);
    AUTO(seqfs_cursor) *cursor = NULL;
    TRY(seqfs_cursor_open(source->records, &self->query, &cursor, error));
    for (seqfs_printed record; self->left; self->left--) {
        seqfs_status status = seqfs_next_printed(cursor, self->json ? SEQFS_AS_JSON : SEQFS_AS_TEXT, &record, error);
        if (status == SEQFS_END)
            break;
        TRY(status);
        TRY(spell_path(self, source, record.part, error));
        (self->json ? print_json : print_line)(self, &record);
        const seqfs_part *part = shows_progress ? seqfs_describe_part(source->records, record.part) : NULL;
        if (part)
            progress_set(part->start + record.end);
    }
    if (source->is_stream) { /* more may be long in coming */
        release(self);
        output_flush();
    }
    return self->left ? SEQFS_OK : SEQFS_END;
}

static seqfs_datum bound_of(const options *given, const char *name) {
    const char *text = options_get(given, name);
    return (seqfs_datum){text ? SEQFS_PRINTED : SEQFS_ABSENT, .bytes = bytes_of_string(text)};
}

seqfs_status command_text(options *given, seqfs_error *error) {
    transcript self = {.json = options_get(given, "json"),
                       .positions = options_get(given, "positions"),
                       .with_path = options_get(given, "with-path"),
                       .is_union = options_get(given, "union"),
                       .query = {sizeof(seqfs_query), .from = bound_of(given, "from"),
                                 .before = bound_of(given, "before"), .prefix = bound_of(given, "prefix")},
                       .left = UINT64_MAX,
                       .is_terminal = isatty(STDOUT_FILENO)};
    self.in_key_order = self.query.from.form || self.query.before.form || self.query.prefix.form;
    const char *limit = options_get(given, "limit");
    if (limit && (!*limit || limit[strspn(limit, "0123456789")] || (self.left = strtoull(limit, NULL, 10)) > INT64_MAX))
        return fail(error, WRONG_USAGE, "--limit: \"%s\" is not a whole number", quote(bytes_of_string(limit)).text);
    given->library.flags |= self.left > PARALLEL_FROM ? SEQFS_PARALLEL : 0U;
    seqfs_status status = seqfs_walk(given->operands, given->operand_count, &given->library,
                                     self.in_key_order ? SEQFS_TO_SEEK : SEQFS_TO_SCAN, print_archive, &self, error);
    release(&self);
    buffer_free(&self.path);
    return status;
}
