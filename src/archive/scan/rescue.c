#include "archive/scan/rescue.h"

#include <inttypes.h>

void job_parts_free(job_part_list *all) {
    for (size_t i = 0; i < all->count; i++)
        free(all->items[i].name);
    array_free(all);
}

static seqfs_status mark_lost_parts(const layout *files, const seqfs_context *faults, job_part *all, size_t count,
                                    seqfs_error *error) {
    AUTO_PART_LIST opened = {0};
    for (size_t i = 0; i < count; i++) {
        layout alone = *files;
        alone.part_names = (name_list){.items = &all[i].name, .count = 1};
        AUTO_PART_LIST one = {0};
        seqfs_status status = layout_open_parts(&alone, IO_READ, &one, error);
        all[i].is_lost = is_fault_of_part(status, error);
        if (all[i].is_lost)
            context_warn(faults, SEQFS_ERR_DAMAGED, "%s", error->message);
        else
            TRY(status);
        TRY(parts_copy(&one, &opened, error));
    }
    if (!opened.count)
        return fail(error, SEQFS_ERR_UNSUPPORTED, "%s: none of its parts can be read", files->path);
    const part *model = parts_find_model(opened.items, opened.count);
    const part *next = opened.items;
    for (size_t i = 0; model && i < count; i++) {
        if (all[i].is_lost)
            continue;
        const seq_file *data = &next->data;
        all[i].is_lost = !parts_have_same_classes(model, next++);
        if (all[i].is_lost)
            context_warn(faults, SEQFS_ERR_DAMAGED, "%s: the header at byte 0 names %s and %s, unlike those of %s",
                         data->io->path, quote(data->header.format.key_class).text,
                         quote(data->header.format.value_class).text, model->data.io->path);
    }
    return SEQFS_OK;
}

static seqfs_status open_job(layout *files, const seqfs_context *faults, snapshot *out, job_part_list *all,
                             seqfs_error *error) {
    char **names = files->part_names.items;
    size_t count = files->part_names.count;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *name = strdup(names[i]);
        TRY(name ? array_push(all, ((job_part){STEAL(name), false}), error) : fail_memory(error));
    }
    job_part *parts = all->items;
    if (!files->is_union)
        job_parts_warn_of_gaps(files->dir, &files->part_names, faults);
    seqfs_status status = snapshot_read(files, out, error);
    if (!is_fault_of_part(status, error))
        return status;
    snapshot_free(out);
    TRY(mark_lost_parts(files, faults, parts, count, error));
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (parts[i].is_lost)
            free(names[i]);
        else
            names[kept++] = names[i];
    files->part_names.count = kept;
    out->first_sync_in_doubt = parts[0].is_lost;
    return snapshot_read(files, out, error);
}

/* Where the first marker should be, if the header's sync bytes are neither there nor anywhere later. Otherwise
 * NOT_FOUND. */
static seqfs_status find_strange_marker(const seq_file *data, uint64_t *offset, seqfs_error *error) {
    AUTO_SCANNER scan = scanner_of_file(data);
    seq_record record;
    seqfs_status status;
    for (uint64_t at = scan.position; (status = scanner_next(&scan, &record, error)) == SEQFS_OK; at = scan.position)
        if (record.place.offset != at || data->header.format.mode == SEQ_BLOCK)
            return NOT_FOUND;
    if (status != SEQFS_ERR_DAMAGED)
        return status == SEQFS_END ? NOT_FOUND : status;
    *offset = scan.lost_from;
    return scan.lost_to == data->size && *offset + MARKER_SIZE <= data->size ? SEQFS_OK : NOT_FOUND;
}

/* Goes by the first marker instead of the header, if it is much like the header's or comes again. NOT_FOUND if not. */
static seqfs_status adopt_marker(seq_file *data, const seqfs_context *faults, seqfs_error *error) {
    uint64_t offset;
    uint8_t found[MARKER_SIZE];
    TRY(data->header.version >= 2 ? find_strange_marker(data, &offset, error) : NOT_FOUND);
    TRY(io_read_at(data->io, offset, found, MARKER_SIZE, error));
    size_t differences = 0;
    for (size_t i = 0; i < MARKER_SIZE; i++)
        differences += found[i] != data->header.marker[i];
    bool is_filler = !memcmp(found + 4, found + 5, SYNC_SIZE - 1);
    if (load_be(found, 4) != UINT32_MAX || !differences || is_filler)
        return NOT_FOUND;
    if (differences > SYNC_SIZE / 2) {
        AUTO_WINDOW search = window_of(data->io, data->size);
        uint64_t again;
        TRY(window_find(&search, offset + 1, data->size, bytes_of(found, MARKER_SIZE), &again, error));
        if (again == data->size)
            return NOT_FOUND;
    }
    memcpy(data->header.marker, found, MARKER_SIZE);
    context_warn(faults, SEQFS_ERR_DAMAGED,
                 "%s: the header's sync bytes at byte %" PRIu64 " differ from the marker at byte %" PRIu64
                 ", so Hadoop stops there; the records can still be read",
                 data->io->path, seq_file_start(data) - SYNC_SIZE, offset);
    return SEQFS_OK;
}

seqfs_status rescue_markers(snapshot *out, const seqfs_context *faults, seqfs_error *error) {
    for (size_t i = 0; i < out->parts.count; i++) {
        seqfs_status status = adopt_marker(&snapshot_part(out)[i].data, faults, error);
        TRY(found_or_not(status));
        out->first_sync_in_doubt |= i == 0 && status == SEQFS_OK;
    }
    return SEQFS_OK;
}

seqfs_status rescue_open(layout *files, const seqfs_context *faults, snapshot *out, job_part_list *all,
                         seqfs_error *error) {
    TRY(files->container == CONTAINER_JOB ? open_job(files, faults, out, all, error)
                                          : snapshot_read(files, out, error));
    return rescue_markers(out, faults, error);
}
