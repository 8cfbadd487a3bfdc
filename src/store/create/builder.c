#include "store/create/builder.h"

#include "base/advice.h"
#include "base/random.h"
#include "store/commit/parts.h"
#include "store/create/new_store.h"
#include "store/create/placement.h"
#include "store/create/reservation.h"
#include "store/part_writer.h"

#include <inttypes.h>

/* Everything is reached from the directory of `parts`, which is the archive's parent or the reservation's stage, by a
 * path that starts with `temporary`. */
struct builder {
    archive_spec spec;
    layout final; /* for its directory, and the names of a SequenceFile and its side files */
    work_path temporary;
    io_file *temporary_lock;
    reservation reserved;
    part_writer parts;
    uint8_t first_sync[SYNC_SIZE];
    bool has_records;
    new_store attributes;
    bool finished;
};

static work_path part_path(const builder *self, uint32_t number) {
    bytes name = archive_spec_part(&self->spec, number).name;
    if (name.size)
        return work_path_of("%s/%.*s", self->temporary.text, (int)name.size, name.data);
    return self->spec.parts ? work_path_of("%s/part-r-%05" PRIu32, self->temporary.text, number)
                            : work_path_of("%s", self->temporary.text);
}

static work_path side_path(const builder *self, const char *name) {
    return work_path_of("%s%s%s", self->temporary.text, spec_is_directory(&self->spec) ? "/" : "", name);
}

/* Where the model has no mode of its own, the umask applies, less what any other source denies. */
static seqfs_status create(void *owner, const char *path, io_file **out, seqfs_error *error) {
    const builder *self = owner;
    io_dir *parent = self->parts.dir;
    const io_info *like = self->spec.like;
    bool copies_access = like && !like->lacks_mode && parent->storage->keeps_modes;
    unsigned withheld = self->spec.withheld | (like ? io_flags_for_mode(like->mode) : 0);
    TRY(io_open(parent, path, IO_CREATE | (copies_access ? IO_PRIVATE : withheld), out, error));
    return copies_access ? io_set_access(*out, like, error) : SEQFS_OK;
}

static seqfs_status start_part(builder *self, seqfs_error *error) {
    uint32_t number = self->parts.ended_count;
    part_spec kind = archive_spec_part(&self->spec, number);
    TRY(seq_header_make(&kind.format, &self->parts.data.header, error));
    return part_writer_start(&self->parts, part_path(self, number).text, kind.container == CONTAINER_MAP,
                             self->spec.withheld, error);
}

static seqfs_status end_part(builder *self, seqfs_error *error) {
    TRY(part_writer_end(&self->parts, self->spec.crc, error));
    part_writer_clear(&self->parts);
    return SEQFS_OK;
}

seqfs_status builder_check_place(io_dir *parent, const char *name, const archive_spec *spec, seqfs_error *error) {
    AUTO_LAYOUT final = {0};
    TRY(layout_of_sequence_file(parent, name, &final, error));
    TRY(placement_check(&final, spec, error));
    if (io_check_writable(parent, error) != SEQFS_OK)
        return error_prefix(error, "cannot create %s", final.path);
    return SEQFS_OK;
}

/* The hidden name follows from the final one, so that the next builder finds it, unless another is using that. */
static seqfs_status choose_name(builder *self, seqfs_error *error) {
    uint64_t unique;
    TRY(random_fill(&unique, sizeof unique, error));
    if (self->final.dir->storage->can_lock) {
        self->parts.dir = self->final.dir;
        self->temporary = placement_temporary_for(self->final.names[FILE_DATA]);
        if ((self->temporary_lock = placement_hold_temporary(self->parts.dir, self->temporary.text)))
            return SEQFS_OK;
    } else {
        TRY(reservation_take(&self->reserved, &self->final, spec_is_directory(&self->spec), error));
        self->parts.dir = transaction_stage(self->reserved.staging);
    }
    self->temporary = work_path_of(BUILDER_PREFIX "%016" PRIx64, unique);
    return SEQFS_OK;
}

static seqfs_status start(builder *self, seqfs_error *error) {
    if (self->spec.parts)
        TRY(io_make_dir(self->parts.dir, self->temporary.text, self->spec.withheld, error));
    if (self->spec.has_hints)
        self->parts.hints = hint_list_open(&self->spec.format);
    TRY(start_part(self, error));
    bytes_copy(self->first_sync, seq_header_sync(&self->parts.data.header));
    return SEQFS_OK;
}

seqfs_status builder_open(io_dir *parent, const char *name, const archive_spec *spec, builder **out,
                          seqfs_error *error) {
    AUTO(builder) *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->spec = *spec;
    self->parts = (part_writer){spec->context, spec->level, .create = create, .owner = self};
    self->spec.crc = spec->crc && !parent->storage->keeps_checksums;
    TRY(layout_of_sequence_file(parent, name, &self->final, error));
    self->final.context = spec->context;
    TRY(placement_check(&self->final, spec, error));
    if (spec->crc && parent->storage->keeps_checksums)
        context_warn(spec->context, SEQFS_OK, "%s: gets no .crc files, since %s keeps checksums of its own",
                     self->final.path, parent->storage->name);
    TRY(choose_name(self, error));
    if (start(self, error) != SEQFS_OK)
        return error_prefix(error, "cannot create %s", self->final.path);
    *out = STEAL(self);
    return SEQFS_OK;
}

void builder_close(builder *self) {
    if (!self)
        return;
    part_writer_clear(&self->parts);
    new_store_free(&self->attributes);
    hint_list_close(self->parts.hints);
    if (!self->finished && self->temporary.text[0] && !self->reserved.staging)
        placement_clear_temporary(self->final.dir, self->temporary.text);
    placement_release_temporary(self->parts.dir, self->temporary.text, self->temporary_lock);
    reservation_close(&self->reserved);
    layout_free(&self->final);
    free(self);
}

seqfs_status builder_seek_part(builder *self, uint32_t number, seqfs_error *error) {
    while (self->parts.ended_count < number) {
        TRY(end_part(self, error));
        TRY(start_part(self, error));
    }
    return SEQFS_OK;
}

static bool cuts_by_size(const archive_spec *spec) {
    return spec->part_size && !spec->each;
}

seqfs_status builder_make_room(builder *self, seqfs_error *error) {
    bool is_full = false;
    if (cuts_by_size(&self->spec) && self->has_records)
        TRY(part_writer_is_full(&self->parts, self->spec.part_size, self->final.path, &is_full, error));
    self->has_records = true;
    return builder_seek_part(self, self->parts.ended_count + is_full, error);
}

seq_writer *builder_writer(builder *self) {
    return self->parts.data.writer;
}

static seqfs_status create_side_file(void *owner, const char *name, io_file **out, seqfs_error *error) {
    builder *self = owner;
    return part_writer_create_slow(&self->parts, side_path(self, name).text, out, error);
}

/* A local SequenceFile is moved, shared and hidden as one file, so it gets no second one for hints alone. */
static seqfs_status write_attributes(builder *self, const runfile *entries, const char *key_schema,
                                     seqfs_error *error) {
    bool has_entries = runfile_runs(entries).count;
    bool takes_hints = has_entries || spec_is_directory(&self->spec) || self->final.dir->storage->has_latency;
    attribute_note note = {bytes_of(self->first_sync, SYNC_SIZE), bytes_of_string(has_entries ? key_schema : ""), 0};
    self->attributes = (new_store){
        self->spec.context, {self->spec.part_size, create_side_file, .context = self}, .is_sliced = self->spec.parts};
    return new_store_write(&self->attributes, entries, &note, takes_hints ? self->parts.hints : NULL, error);
}

/* Once the archive has its name, since a rename moves a file's change time. A failure costs only the hints. */
static void seal_hints(builder *self) {
    hint_seal seal = {0};
    self->temporary = work_path_of("%s", self->final.names[FILE_DATA]);
    for (uint32_t number = 0; number < self->parts.ended_count; number++) {
        bool is_map = archive_spec_part(&self->spec, number).container == CONTAINER_MAP;
        hint_seal_add_name(&seal, self->final.dir,
                           work_path_of("%s%s", part_path(self, number).text, is_map ? "/data" : "").text);
    }
    hint_seal_write(&seal, (hint_source){self->attributes.file, self->attributes.size});
}

static seqfs_status end_directory(builder *self, seqfs_error *error) {
    AUTO(io_dir) *dir = NULL;
    if (self->spec.part_size)
        TRY(job_file_make(create_side_file, self, PART_SIZE_NAME, self->spec.part_size, error));
    if (self->spec.parts)
        TRY(job_file_make(create_side_file, self, SUCCESS_NAME, 0, error));
    TRY(io_open_dir(self->parts.dir, self->temporary.text, &dir, error));
    return io_dir_sync(dir, error);
}

seqfs_status builder_finish(builder *self, const runfile *entries, const char *key_schema, seqfs_error *error) {
    io_dir *parent = self->final.dir;
    const archive_spec *spec = &self->spec;
    TRY(builder_seek_part(self, MAX(spec->parts, 1) - 1, error));
    if (cuts_by_size(spec) && spec->container == CONTAINER_MAP && self->parts.ended_count)
        context_warn(
            spec->context, SEQFS_OK,
            "%s: its parts are cut by size, not by hash, so Hadoop's MapFileOutputFormat.getEntry would miss keys\n"
            "seqfs and jobs that read all parts find them" ADVISE_HASHED_PARTS,
            self->final.path);
    TRY(end_part(self, error));
    TRY(write_attributes(self, entries, key_schema, error));
    if (spec_is_directory(spec))
        TRY(end_directory(self, error));
    if (self->reserved.staging)
        return reservation_commit(&self->reserved, self->temporary.text,
                                  self->attributes.file ? side_path(self, STORE_NAME).text : NULL, error);
    TRY(placement_run(&self->final, spec, self->temporary.text, self->attributes.file, error));
    self->finished = true;
    placement_release_temporary(parent, self->temporary.text, STEAL(self->temporary_lock));
    TRY(io_dir_sync(parent, error));
    if (self->attributes.has_hints)
        seal_hints(self);
    return SEQFS_OK;
}

uint64_t builder_size(const builder *self) {
    return self->parts.written + self->attributes.size + self->attributes.slices.written;
}
