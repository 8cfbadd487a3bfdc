#include "store/part_writer.h"

#include "archive/request.h"
#include "base/advice.h"
#include "io/crc_file.h"
#include "io/scratch.h"

static void close_file(part_file *self) {
    seq_writer_close(self->writer);
    io_file_unref(self->io);
    seq_header_free(&self->header);
    *self = (part_file){0};
}

void part_writer_clear(part_writer *self) {
    close_file(&self->data);
    close_file(&self->index);
}

seqfs_status part_writer_create_slow(void *writer, const char *path, io_file **out, seqfs_error *error) {
    const part_writer *self = writer;
    TRY(self->create(self->owner, path, out, error));
    return self->dir->storage->drops_idle_uploads ? io_hold_back(out, error) : SEQFS_OK;
}

seqfs_status part_writer_open(part_writer *self, const part_tails *tails, seqfs_error *error) {
    seq_writer_options options = {&self->index.header,
                                  {self->index.io, tails ? tails->index.size : 0},
                                  CODEC_DEFAULT_LEVEL,
                                  tails ? &tails->index : NULL,
                                  .pool = self->context->pool};
    if (self->index.io)
        TRY(seq_writer_open(&options, &self->index.writer, error));
    options = (seq_writer_options){&self->data.header,
                                   {self->data.io, 0},
                                   self->level,
                                   tails ? &tails->data : NULL,
                                   self->index.writer,
                                   self->context->pool,
                                   hint_list_listener(self->hints)};
    return seq_writer_open(&options, &self->data.writer, error);
}

static work_path path_of(const part_writer *self, const part_file *file) {
    return work_path_of("%s%s", self->path.text,
                        !self->index.header.version ? ""
                        : file == &self->data       ? "/data"
                                                    : "/index");
}

seqfs_status part_writer_start(part_writer *self, const char *path, bool is_map, unsigned dir_flags,
                               seqfs_error *error) {
    self->path = work_path_of("%s", path);
    if (is_map) {
        TRY(seq_header_make_index(&self->data.header.format, &self->index.header, error));
        TRY(io_make_dir(self->dir, path, dir_flags, error));
        TRY(part_writer_create_slow(self, path_of(self, &self->index).text, &self->index.io, error));
    }
    TRY(self->create(self->owner, path_of(self, &self->data).text, &self->data.io, error));
    return part_writer_open(self, NULL, error);
}

seqfs_status part_writer_is_full(part_writer *self, uint64_t size, const char *archive, bool *out, seqfs_error *error) {
    TRY(seq_writer_has_reached(self->data.writer, size, out, error));
    if (*out && self->ended_count + 1 >= PART_LIMIT)
        return fail(error, SEQFS_ERR_INVALID, "%s: would have over %d parts" ADVISE_LARGER_PARTS, archive, PART_LIMIT);
    return SEQFS_OK;
}

/* A name that is hidden already gets no second dot. */
static work_path sums_of(const char *path) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    return work_path_of("%.*s.%s.crc", (int)(name - path), path, name + (*name == '.'));
}

static seqfs_status end_file(part_writer *self, const part_file *file, bool with_sums, seqfs_error *error) {
    uint64_t size = seq_writer_size(file->writer);
    TRY(io_sync(file->io, error));
    self->written += size;
    if (!with_sums)
        return SEQFS_OK;
    AUTO(io_file) *sums = NULL;
    io_info info;
    TRY(self->create(self->owner, sums_of(path_of(self, file).text).text, &sums, error));
    TRY(crc_write(sums, file->io, size, error));
    TRY(io_stat(sums, &info, error));
    self->written += info.size;
    return SEQFS_OK;
}

/* The data goes first, since its upload is under way. */
seqfs_status part_writer_end(part_writer *self, bool with_sums, seqfs_error *error) {
    self->ended_count++;
    TRY(seq_writer_finish(self->data.writer, error));
    hint_list_end_part(self->hints, &self->data.header, seq_writer_size(self->data.writer));
    TRY(end_file(self, &self->data, with_sums, error));
    if (!self->index.io)
        return SEQFS_OK;
    AUTO(io_dir) *dir = NULL;
    TRY(end_file(self, &self->index, with_sums, error));
    TRY(io_open_dir(self->dir, self->path.text, &dir, error));
    return io_dir_sync(dir, error);
}
