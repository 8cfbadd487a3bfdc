#include "store/commit/hadoop_files.h"

#include "io/crc_file.h"

static archive_file aside_of(archive_file which) {
    return which - FILE_DATA_CRC + FILE_OLD_DATA_CRC;
}

/* Gives a zeroed `info` when there is no such file. */
static seqfs_status stat_side_file(const layout *files, archive_file which, io_info *info, seqfs_error *error) {
    *info = (io_info){0};
    return files->names[which] ? io_stat_if_present(files->dir, files->names[which], info, error) : SEQFS_OK;
}

static seqfs_status stage_sums_of(const layout *files, io_file *file, archive_file into, seqfs_error *error) {
    AUTO(io_file) *sums = NULL;
    io_info info;
    TRY(io_stat(file, &info, error));
    TRY(layout_create(files, into, file, &sums, error));
    return crc_write(sums, file, info.size, error);
}

static seqfs_status stage_growth(const layout *files, const seq_file *data, staged_sums *out, seqfs_error *error) {
    const crc_file *old = crc_file_of(data->io);
    /* The last chunk gets a new sum, which must not cover up damage. */
    TRY(io_check(data->io, data->size - 1, 1, error));
    TRY(open_in_place(files, FILE_DATA_CRC, old->sums, &(io_info){0}, &out->growing, error));
    if ((out->in_place = out->growing))
        return SEQFS_OK;
    TRY(layout_create(files, FILE_NEW_DATA_CRC, data->io, &out->growing, error));
    source whole_chunks = io_source(old->sums, 0, CRC_HEADER_SIZE + data->size / old->chunk_size * CRC_SUM_SIZE);
    return source_drain(&whole_chunks, io_sink(&(io_appender){out->growing, 0}), error);
}

/* What is copied from the old data has passed its sums. Where none were checked, none are made. */
seqfs_status hadoop_files_stage(const layout *files, const part *old, const staged_data *data, staged_sums *out,
                                seqfs_error *error) {
    io_info data_sums;
    io_info index_sums;
    TRY(stat_side_file(files, FILE_DATA_CRC, &data_sums, error));
    TRY(stat_side_file(files, FILE_INDEX_CRC, &index_sums, error));
    if (files->crcs == CRCS_IGNORED) {
        if (data_sums.mode || index_sums.mode)
            context_warn(files->context, SEQFS_OK, "%s: loses its .crc files, since they were not checked",
                         files->path);
        return SEQFS_OK;
    }
    if (data_sums.mode && io_is_checked(old->data.io))
        TRY(data->is_append ? stage_growth(files, &old->data, out, error)
                            : stage_sums_of(files, data->file, FILE_NEW_DATA_CRC, error));
    AUTO(io_file) *index = NULL;
    if (index_sums.mode)
        TRY(layout_open_side_file(files, FILE_NEW_INDEX, IO_READ, &index, error));
    return index ? stage_sums_of(files, index, FILE_NEW_INDEX_CRC, error) : SEQFS_OK;
}

seqfs_status hadoop_files_set_aside(const layout *files, const staged_sums *sums, seqfs_error *error) {
    for (archive_file each = FILE_DATA_CRC; each <= FILE_BLOOM_CRC; each++)
        TRY(layout_rename(files, each, each == FILE_DATA_CRC && sums->in_place ? FILE_GROWING_CRC : aside_of(each),
                          &(bool){0}, error));
    return SEQFS_OK;
}

static seqfs_status remove_aside(const layout *files, bool must_sync, seqfs_error *error) {
    for (archive_file each = FILE_OLD_DATA_CRC; each <= FILE_GROWING_CRC; each++) {
        io_info info;
        TRY(stat_side_file(files, each, &info, error));
        if (info.mode)
            TRY(layout_remove(files, each, each, error));
        must_sync = must_sync || info.mode;
    }
    return must_sync ? io_dir_sync(files->dir, error) : SEQFS_OK;
}

seqfs_status hadoop_files_discard(const layout *files, seqfs_error *error) {
    return remove_aside(files, false, error);
}

seqfs_status hadoop_files_finish(const layout *files, seqfs_error *error) {
    bool found[3];
    TRY(layout_rename(files, FILE_GROWING_CRC, FILE_DATA_CRC, &found[0], error));
    TRY(layout_rename(files, FILE_NEW_DATA_CRC, FILE_DATA_CRC, &found[1], error));
    TRY(layout_rename(files, FILE_NEW_INDEX_CRC, FILE_INDEX_CRC, &found[2], error));
    return remove_aside(files, found[0] || found[1] || found[2], error);
}

seqfs_status hadoop_files_cut_back(const layout *files, const seq_file *data, seqfs_error *error) {
    AUTO(io_file) *sums = NULL;
    TRY(layout_open_side_file(files, FILE_GROWING_CRC, IO_WRITE, &sums, error));
    return sums ? crc_rewrite_end(sums, data->io, data->size, data->size, error) : SEQFS_OK;
}

/* An empty index gets sums of its own, in place of those that are set aside. */
static seqfs_status follow_empty_index(const layout *files, seqfs_error *error) {
    io_info old_sums;
    AUTO(io_file) *file = NULL;
    TRY(stat_side_file(files, FILE_OLD_INDEX_CRC, &old_sums, error));
    if (old_sums.mode)
        TRY(io_open_if_present(files->dir, files->names[FILE_INDEX], IO_READ, &file, error));
    if (!file)
        return SEQFS_OK;
    AUTO_SEQ_FILE index = {0};
    seqfs_status status = seq_file_open(file, &index, error);
    if (status != SEQFS_OK || index.size > seq_file_start(&index))
        return status == SEQFS_ERR_SYSTEM ? status : SEQFS_OK;
    TRY(io_dir_sync(files->dir, error));
    TRY(stage_sums_of(files, file, FILE_NEW_INDEX_CRC, error));
    TRY(layout_rename(files, FILE_NEW_INDEX_CRC, FILE_OLD_INDEX_CRC, NULL, error));
    return io_dir_sync(files->dir, error);
}

/* A file that has the name already is the same one, or belongs to whoever has rewritten the archive. */
static seqfs_status move_back(const layout *files, archive_file from, archive_file to, bool *moved,
                              seqfs_error *error) {
    if (!files->names[from])
        return SEQFS_OK;
    seqfs_status status = io_rename(files->dir, files->names[from], files->names[to], false, error);
    *moved = *moved || status == SEQFS_OK;
    return error_is(status, error, ENOENT) || error_is(status, error, EEXIST) ? SEQFS_OK : status;
}

seqfs_status hadoop_files_put_back(const layout *files, bool may_have_swapped_index, seqfs_error *error) {
    bool moved = false;
    if (may_have_swapped_index)
        TRY(follow_empty_index(files, error));
    TRY(move_back(files, FILE_GROWING_CRC, FILE_DATA_CRC, &moved, error));
    for (archive_file each = FILE_DATA_CRC; each <= FILE_BLOOM_CRC; each++)
        TRY(move_back(files, aside_of(each), each, &moved, error));
    return remove_aside(files, moved, error);
}
