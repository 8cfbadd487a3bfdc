/* What can be said of an archive without reading its records. */
#include "archive/address/job_parts.h"
#include "archive/files.h"
#include "base/advice.h"
#include "base/charset.h"
#include "base/checksum.h"
#include "writable/writable.h"

#include <ctype.h>

static const char *const container_names[] = {
    [CONTAINER_SEQUENCE] = "seq", [CONTAINER_MAP] = "map", [CONTAINER_JOB] = "job"};
static const char *const mode_names[] = {[SEQ_NONE] = "none", [SEQ_RECORD] = "record", [SEQ_BLOCK] = "block"};

static const seq_format *first_format(const seq_archive *self) {
    return &archive_part(self, 0)->data.header.format;
}

bytes archive_key_class(const seq_archive *self) {
    return writable_full_name(first_format(self)->key_class);
}

bytes archive_value_class(const seq_archive *self) {
    return writable_full_name(first_format(self)->value_class);
}

static seqfs_status keep_text(seq_archive *self, bytes text, const char **out, seqfs_error *error) {
    TRY(name_list_add(&self->texts, text, error));
    *out = *array_last(&self->texts);
    return SEQFS_OK;
}

/* As Hive does it, for which %E9 is a character and not a byte. */
static seqfs_status keep_unescaped(seq_archive *self, bytes text, bytes *out, seqfs_error *error) {
    AUTO_BUFFER plain = {0};
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '%' && i + 2 < text.size && isxdigit(text.data[i + 1]) && isxdigit(text.data[i + 2])) {
            const char digits[] = {(char)text.data[i + 1], (char)text.data[i + 2], '\0'};
            charset_put(CHARSET_UTF8, (uint32_t)strtoul(digits, NULL, 16), &plain);
            i += 2;
        } else {
            buffer_put_u8(&plain, text.data[i]);
        }
    }
    buffer_put_u8(&plain, '\0');
    TRY(buffer_check(&plain, error));
    *out = bytes_of(plain.data, plain.size - 1);
    return array_push(&self->texts, (char *)STEAL(plain.data), error);
}

/* Of the directories that have one name, the last counts. */
static seqfs_status add_partitions(seq_archive *self, const char *path, seqfs_part *to, seqfs_error *error) {
    AUTO_ARRAY(seqfs_pair) found = {0};
    for (const char *end; (end = strchr(path, '/')); path = end + 1) {
        const char *equals = memchr(path, '=', (size_t)(end - path));
        if (!equals || equals == path)
            continue;
        seqfs_pair pair;
        TRY(keep_unescaped(self, bytes_of(path, (size_t)(equals - path)), &pair.name, error));
        TRY(keep_unescaped(self, bytes_of(equals + 1, (size_t)(end - equals - 1)), &pair.value, error));
        if (bytes_is(pair.value, "__HIVE_DEFAULT_PARTITION__"))
            pair.value = (bytes){0};
        size_t at = 0;
        while (at < found.count && !bytes_equal(found.items[at].name, pair.name))
            at++;
        if (at == found.count)
            TRY(array_push(&found, pair, error));
        found.items[at] = pair;
    }
    to->partitions = found.items;
    to->partition_count = found.count;
    return found.count ? array_push(&self->texts, (char *)STEAL(found.items), error) : SEQFS_OK;
}

static seqfs_status add_part(seq_archive *self, size_t number, seqfs_error *error) {
    const part *from = archive_part(self, number);
    const seq_format *format = &from->data.header.format;
    bool compressed = format->mode != SEQ_NONE;
    seqfs_part summary = {.format = container_names[from->is_map ? CONTAINER_MAP : CONTAINER_SEQUENCE],
                          .compress = mode_names[format->mode],
                          .codec = compressed ? codec_name(format->codec) : NULL,
                          .codec_class = compressed ? codec_class_name(format->codec) : NULL,
                          .version = from->data.header.version,
                          .start = self->summary.size,
                          .size = from->data.size,
                          .fingerprint = checksum(buffer_bytes(&from->data.header.encoded), 0)};
    const char *name = self->layout.container == CONTAINER_JOB ? archive_data_name(self, number) : "";
    TRY(keep_text(self, job_part_path(name), &summary.name, error));
    const char *path = self->layout.container == CONTAINER_SEQUENCE ? self->layout.path : from->data.io->path;
    TRY(keep_text(self, bytes_of(path, strlen(path) - (from->is_map ? strlen("/data") : 0)), &summary.path, error));
    TRY(add_partitions(self, path, &summary, error));
    self->summary.size += summary.size;
    return array_push(&self->part_summaries, summary, error);
}

uint64_t archive_fingerprint(const seq_archive *self, size_t part_count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < part_count; i++)
        sum = checksum(buffer_bytes(&archive_part(self, i)->data.header.encoded),
                       sum + archive_part_summary(self, i)->start);
    return sum;
}

static seqfs_status add_metadata(seq_archive *self, seqfs_error *error) {
    parser in = parser_of(first_format(self)->metadata);
    for (uint32_t i = 0; i < first_format(self)->metadata_count; i++) {
        seqfs_pair pair = {.name = parser_str(&in)};
        pair.value = parser_str(&in);
        TRY(array_push(&self->metadata, pair, error));
    }
    self->summary.metadata = self->metadata.items;
    self->summary.metadata_count = self->metadata.count;
    return SEQFS_OK;
}

static seqfs_status note_changes(void *summary, bytes changes, uint64_t offset, seqfs_error *error) {
    (void)offset, (void)error;
    if (changes.size)
        ((seqfs_summary *)summary)->journal = SEQFS_JOURNAL_PENDING;
    return SEQFS_OK;
}

seqfs_status archive_summarise(seq_archive *self, seqfs_error *error) {
    const snapshot *state = &self->snapshot;
    seqfs_summary *out = &self->summary;
    *out = (seqfs_summary){.path = self->layout.path,
                           .format = container_names[self->layout.container],
                           .part_count = archive_part_count(self),
                           .could_decode = view_could_decode_file(&self->view, &snapshot_part(state)->values),
                           .whole_key_class = archive_key_class(self),
                           .whole_value_class = archive_value_class(self),
                           .has_attributes = state->attrs != NULL,
                           .journal = state->foreign_journal ? SEQFS_JOURNAL_FOREIGN : SEQFS_JOURNAL_NONE};
    TRY(keep_text(self, archive_key_class(self), &out->key_class, error));
    TRY(keep_text(self, archive_value_class(self), &out->value_class, error));
    TRY(add_metadata(self, error));
    for (size_t i = 0; i < out->part_count; i++)
        TRY(add_part(self, i, error));
    out->fingerprint = archive_fingerprint(self, out->part_count);
    out->compress = archive_part_summary(self, 0)->compress;
    out->codec = archive_part_summary(self, 0)->codec;
    if (state->journal.io)
        TRY(journal_replay(&state->journal, note_changes, out, error));
    out->journal_size = out->journal == SEQFS_JOURNAL_PENDING ? state->journal.size : 0;
    return SEQFS_OK;
}

const seqfs_summary *archive_summary(const seq_archive *self) {
    return &self->summary;
}

const seqfs_part *archive_part_summary(const seq_archive *self, size_t number) {
    return &self->part_summaries.items[number];
}

seqfs_status archive_count_index_entries(const seq_archive *self, size_t number, uint64_t *count, seqfs_error *error) {
    const part *map = archive_part(self, number);
    *count = 0;
    if (!map->index)
        return fail(error, SEQFS_ERR_DAMAGED, "%s: has no index beside it", map->data.io->path);
    AUTO_SEQ_FILE index = {0};
    TRY(seq_file_open(map->index, &index, error));
    AUTO_SCANNER scan = scanner_of_file(&index);
    seqfs_status status;
    while ((status = scanner_next(&scan, &(seq_record){0}, error)) == SEQFS_OK)
        ++*count;
    return status == SEQFS_END ? SEQFS_OK : status;
}

void archive_warn_of_pending(const seq_archive *self, const char *treated) {
    if (self->summary.journal == SEQFS_JOURNAL_PENDING)
        context_warn(self->view.context, SEQFS_OK,
                     "%s: its journal holds unsaved changes, which are not %s" ADVISE_COMMIT, self->layout.path,
                     treated);
}
