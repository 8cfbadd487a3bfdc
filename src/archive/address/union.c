#include "archive/address/union.h"

#include "archive/address/sources.h"
#include "archive/files.h"
#include "archive/state/intended_dir.h"
#include "base/advice.h"
#include "base/checksum.h"

typedef struct gathering {
    name_list *names;
    seq_archive *first;
    uint64_t with_attributes;
    uint64_t fingerprint;
} gathering;

uint64_t union_fingerprint(uint64_t sum, const part_list *parts) {
    FOR_ITEMS (each, parts)
        sum = checksum(seq_header_sync(&each->data.header), sum);
    return sum;
}

/* Where the part is just now, which during a commit may be the stage. */
static seqfs_status put_path(const archive_source *visited, size_t number, buffer *out, seqfs_error *error) {
    const seq_archive *found = visited->archive;
    const char *below = visited->below;
    if (!found->layout.dir) { /* a SequenceFile without side files */
        buffer_printf(out, "%s", below);
        return buffer_check(out, error);
    }
    work_path data;
    const char *name = archive_data_name(found, number);
    TRY(intended_dir_locate(found->layout.dir, name, &data, error));
    if (found->layout.container != CONTAINER_SEQUENCE)
        buffer_printf(out, "%s/%s", below, data.text);
    else if (strcmp(data.text, name) != 0)
        buffer_printf(out, "%.*s%s", (int)(strlen(below) - strlen(name)), below, data.text);
    else /* it may be a symlink, with another name */
        buffer_printf(out, "%s", below);
    TRY(buffer_check(out, error));
    if (archive_part(found, number)->is_map)
        out->data[out->size - strlen("/data")] = '\0';
    return SEQFS_OK;
}

static seqfs_status add_parts(void *context, archive_source *visited, seqfs_error *error) {
    gathering *self = context;
    const seq_archive *found = visited->archive;
    if (self->first)
        TRY(archives_check_same_classes(self->first, found, error));
    self->with_attributes += found->summary.has_attributes != 0;
    for (size_t i = 0; i < archive_part_count(found); i++) {
        AUTO_BUFFER path = {0};
        TRY(put_path(visited, i, &path, error));
        TRY(job_parts_add(self->names, (const char *)path.data, archive_part(found, i)->is_map, error));
    }
    self->fingerprint = union_fingerprint(self->fingerprint, &found->snapshot.parts);
    if (!self->first)
        self->first = STEAL(visited->archive);
    return SEQFS_OK;
}

seqfs_status union_find_parts(holding *top, const archive_options *how, name_list *names, seqfs_error *error) {
    gathering found = {.names = names};
    archive_options each = *how;
    each.names_left_out = true;
    seqfs_status status =
        sources_walk_tree(&(source_walk){&each, .visit = add_parts, .context = &found}, top, "", error);
    seq_archive_close(found.first);
    TRY(status);
    top->union_fingerprint = found.fingerprint;
    if (!names->count)
        return fail(error, SEQFS_ERR_UNSUPPORTED, "%s: has no archive below it that can be read", top->dir->path);
    if (found.with_attributes)
        context_warn(how->context, SEQFS_OK,
                     "%s: a union does not show the modes, owners, times and symlinks of the archives in "
                     "it" ADVISE_CONVERT_TO_JOIN,
                     top->dir->path);
    return SEQFS_OK;
}
