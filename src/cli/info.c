#include "cli/commands.h"
#include "cli/facts.h"
#include "cli/mounts.h"
#include "cli/output.h"

#include <stdio.h>
#include <time.h>

#define HIVE_SCHEMA "'hive(COLUMNS)'"

static void add_word(facts *out, json_object *to, const char *name, const char *word) {
    facts_add(out, to, name, fact_of_text(bytes_of_string(word)));
}

static void add_number(facts *out, json_object *to, const char *name, uint64_t number) {
    facts_add(out, to, name, json_object_new_int64((int64_t)number));
}

static void add_container(facts *out, json_object *to, const char *format) {
    add_word(out, to, "container",
             !strcmp(format, "seq")   ? "SequenceFile"
             : !strcmp(format, "map") ? "MapFile"
                                      : "job directory");
}

static void add_compression(facts *out, json_object *to, const seqfs_part *part) {
    add_word(out, to, "mode", part->compress);
    add_word(out, to, "codec", part->codec ? part->codec : "none");
}

static void add_header(facts *out, const seqfs_records *archive) {
    const seqfs_summary *summary = seqfs_describe(archive);
    const seqfs_part *first = seqfs_describe_part(archive, 0);
    add_number(out, out->all, "version", first->version);
    facts_add(out, out->all, "key_class", fact_of_text(summary->whole_key_class));
    facts_add(out, out->all, "value_class", fact_of_text(summary->whole_value_class));
    add_compression(out, out->all, first);
    if (first->codec_class)
        add_word(out, out->all, "codec_class", first->codec_class);
    json_object *metadata = facts_add(out, out->all, "metadata", json_object_new_array());
    for (size_t i = 0; i < summary->metadata_count; i++) {
        json_object *pair = facts_add(out, metadata, NULL, json_object_new_object());
        facts_add(out, pair, "name", fact_of_text(summary->metadata[i].name));
        facts_add(out, pair, "value", fact_of_text(summary->metadata[i].value));
    }
}

static void add_parts(facts *out, const seqfs_records *archive) {
    const seqfs_summary *summary = seqfs_describe(archive);
    bool is_job = !strcmp(summary->format, "job");
    json_object *list = is_job ? facts_add(out, out->all, "parts", json_object_new_array()) : NULL;
    bool has_index = false;
    uint64_t all_entries = 0;
    for (size_t i = 0; i < summary->part_count; i++) {
        const seqfs_part *each = seqfs_describe_part(archive, i);
        bool is_map = !strcmp(each->format, "map");
        uint64_t entries = 0;
        seqfs_error error;
        seqfs_status status = is_map ? seqfs_count_index(archive, i, &entries, &error) : SEQFS_OK;
        report_fault(status == SEQFS_ERR_UNSUPPORTED ? SEQFS_ERR_DAMAGED : status, &error);
        has_index = has_index || is_map;
        all_entries += entries;
        if (!is_job)
            continue;
        json_object *row = facts_add(out, list, NULL, json_object_new_object());
        add_word(out, row, "name", each->name);
        add_container(out, row, each->format);
        add_compression(out, row, each);
        add_number(out, row, "data_bytes", each->size);
    }
    if (has_index)
        add_number(out, out->all, "index_entries", all_entries);
}

static void add_side_files(facts *out, const seqfs_summary *summary) {
    static const char *const journals[] = {
        [SEQFS_JOURNAL_NONE] = "none", [SEQFS_JOURNAL_PENDING] = "pending", [SEQFS_JOURNAL_FOREIGN] = "foreign"};
    facts_add(out, out->all, "attributes", json_object_new_boolean(summary->has_attributes));
    add_word(out, out->all, "journal", journals[summary->journal]);
    if (summary->journal == SEQFS_JOURNAL_PENDING)
        add_number(out, out->all, "journal_bytes", summary->journal_size);
}

static seqfs_status add_encodings(facts *out, const seqfs_records *archive, seqfs_error *error) {
    const char *found[2];
    TRY(seqfs_find_encodings(archive, &found[0], &found[1], error));
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        char hint[80];
        if (!found[i])
            continue;
        snprintf(hint, sizeof hint, "%s, with --%s-schema %s", found[i], i ? "value" : "key",
                 strcmp(found[i], "hive") ? found[i] : HIVE_SCHEMA);
        add_word(out, out->all, i ? "value_encoding" : "key_encoding", hint);
    }
    return SEQFS_OK;
}

static seqfs_status add_scan(facts *out, const seqfs_records *archive, seqfs_error *error) {
    seqfs_counts counts;
    TRY(seqfs_count(archive, &counts, error));
    add_number(out, out->all, "records", counts.records);
    add_number(out, out->all, "key_bytes", counts.key_bytes);
    add_number(out, out->all, "value_bytes", counts.value_bytes);
    double ratio = (double)(counts.key_bytes + counts.value_bytes) / (double)seqfs_describe(archive)->size;
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%.2f", ratio);
    facts_add(out, out->all, "ratio", json_object_new_double_s(ratio, rounded));
    return SEQFS_OK;
}

/* Tabs keep the columns apart for cut and sort. */
static void print_line(const facts *about, const char *path) {
    static const char *const columns[] = {"container", "key_class",  "value_class", "mode",
                                          "codec",     "data_bytes", "records"};
    output_put_name(bytes_of_string(path));
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        json_object *value = json_object_object_get(about->all, columns[i]);
        output_put(bytes_of_string(value ? "\t" : ""));
        output_put_name(bytes_of_string(json_object_get_string(value)));
    }
    output_printf("%s\n", json_object_object_get(about->all, "decodable") ? "\tdecodable with --decode" : "");
}

typedef struct describing {
    const options *given;
    bool has_sampled;
} describing;

/* A Hive table is a tree, whose lines come from headers alone. One archive of Text speaks for all. */
static seqfs_status note_rows(describing *self, const seqfs_source *visited, seqfs_error *error) {
    if (self->has_sampled || strcmp(seqfs_describe(visited->records)->value_class, "org.apache.hadoop.io.Text") != 0)
        return SEQFS_OK;
    self->has_sampled = true;
    const char *found[2];
    TRY(seqfs_find_encodings(visited->records, &found[0], &found[1], error));
    if (found[1] && !strcmp(found[1], "hive"))
        report("the values look like Hive's rows; to read them, give --value-schema " HIVE_SCHEMA);
    return SEQFS_OK;
}

static seqfs_status describe(void *context, const seqfs_source *visited, seqfs_error *error) {
    const options *given = ((describing *)context)->given;
    bool as_json = options_get(given, "json");
    const seqfs_records *archive = visited->records;
    const seqfs_summary *summary = seqfs_describe(archive);
    AUTO_FACTS out = {json_object_new_object(), false};
    add_word(&out, out.all, "path", summary->path);
    add_container(&out, out.all, summary->format);
    add_header(&out, archive);
    if (summary->could_decode)
        add_word(&out, out.all, "decodable", "yes, with --decode");
    bool is_line = !as_json && (given->operand_count > 1 || *visited->below);
    if (!is_line)
        TRY(add_encodings(&out, archive, error));
    add_parts(&out, archive);
    add_number(&out, out.all, "data_bytes", summary->size);
    add_side_files(&out, summary);
    if (options_get(given, "scan"))
        TRY(add_scan(&out, archive, error));
    if (!is_line || out.failed)
        return facts_print(&out, as_json, error);
    print_line(&out, visited->path);
    return note_rows(context, visited, error);
}

static void add_saving(facts *out, const control_status *state) {
    add_number(out, out->all, "commit_seconds", (uint64_t)state->commit_seconds);
    add_number(out, out->all, "pending_files", state->pending_files);
    add_number(out, out->all, "pending_removals", state->pending_removals);
    add_number(out, out->all, "pending_dirs", state->pending_directories);
    add_number(out, out->all, "pending_bytes", state->pending_size);
    char when[64] = "never";
    struct tm local;
    if (state->last_saved && localtime_r(&(time_t){state->last_saved}, &local))
        strftime(when, sizeof when, "%FT%T%z", &local);
    add_word(out, out->all, "last_saved", when);
}

static seqfs_status describe_mount(const options *given, const mount_entry *mount, seqfs_error *error) {
    control_status state;
    seqfs_status status = mounts_describe(mount, &state, error);
    AUTO_FACTS out = {json_object_new_object(), false};
    add_word(&out, out.all, "mount_point", mount->point);
    add_word(&out, out.all, "archive", mount->archive);
    facts_add(&out, out.all, "writable", json_object_new_boolean(mount->writable));
    if (status == SEQFS_OK)
        add_number(&out, out.all, "daemon", (uint64_t)state.daemon);
    if (status == SEQFS_OK && mount->writable)
        add_saving(&out, &state);
    report_fault(status, error);
    TRY(facts_print(&out, options_get(given, "json"), error));
    if (state.last_failure.status != SEQFS_OK)
        report("at the last commit: %s", state.last_failure.message);
    return SEQFS_OK;
}

/* With an option that is about archives, a mount point is a directory like any other. */
static bool is_mount_point(const options *given, mount_entry *out) {
    return given->operand_count == 1 && !options_get(given, "tree") && !options_get(given, "union") &&
           !options_get(given, "scan") && mounts_find_at(given->operands[0], out, &(seqfs_error){0}) == SEQFS_OK;
}

seqfs_status command_info(options *given, seqfs_error *error) {
    mount_entry mount;
    if (is_mount_point(given, &mount))
        return describe_mount(given, &mount, error);
    return seqfs_walk(given->operands, given->operand_count, &given->library, SEQFS_TO_DESCRIBE, describe,
                      &(describing){given, false}, error);
}
