#include "io/s3/upload.h"

#include "base/advice.h"
#include "base/job_queue.h"
#include "base/random.h"
#include "io/local.h"

#include <inttypes.h>
#include <stdio.h>

/* S3 takes 10,000 parts, and the object's size is not known beforehand. So parts grow, which allows for 888 GiB. */
#define MOST_PARTS 10000U
#define FIRST_PART_SIZE (8 * MIB)
#define PARTS_PER_SIZE 1000U
#define MOST_DOUBLINGS 4U
#define MOST_RESTARTS 3
#define COPY_SHARE 4 /* the copies take at most this fraction of what is free */
#define PARTS_HELD 3 /* one is filled while the others are sent */
#define PARTS_COPIED_AT_ONCE 8

typedef struct upload {
    io_file base;
    remote_client *client;
    s3_object target;  /* as it has to be when the upload ends */
    http_field origin; /* set if the server copies the parts */
    char mark[32];
    uint64_t size;
    pool *senders;
    job_queue parts;
    unsigned part_count;
    char *id;       /* NULL until there is a second part */
    buffer listing; /* of the parts that have arrived, as the completion wants it */
    io_file *copy;  /* of the parts, to send them again; NULL when there is no room for it */
    uint64_t copy_size;
    bool synced;
    seqfs_error failure; /* sticks, because what was sent is gone from here */
} upload;

typedef struct part {
    pool_job job;
    upload *owner;
    unsigned number;
    buffer data;
    char range[48]; /* in its place, of the origin */
    buffer tag;
    seqfs_error result;
} part;

/* Of all uploads together. */
static _Atomic uint64_t size_of_copies;

static seqfs_status put_part_once(remote_client *client, http *connection, void *context, seqfs_error *error) {
    part *self = context;
    const upload *owner = self->owner;
    bool is_copied = owner->origin.value;
    AUTO_XML reply = {0};
    char number[16];
    snprintf(number, sizeof number, "%u", self->number);
    s3_request request = {is_copied ? S3_COPY_PART : S3_PUT_PART,
                          owner->target.path,
                          {{"partNumber", number}, {"uploadId", owner->id}},
                          {owner->origin, {"x-amz-copy-source-range", is_copied ? self->range : NULL}},
                          buffer_bytes(&self->data),
                          is_copied ? &reply : NULL};
    TRY(s3_call_once(client, connection, &request, error));
    const char *tag = is_copied ? xml_find(&reply, NULL, "ETag") : http_header(connection, "ETag");
    if (!*tag || strpbrk(tag, "<&"))
        return fail_as(error, EIO, "the server gives a part no ETag that can be used");
    return buffer_set(&self->tag, bytes_of_string(tag), error);
}

static void send_part(pool_job *job) {
    part *self = (part *)job;
    const upload *owner = self->owner;
    self->result.status = remote_run(owner->client, owner->target.path, true, put_part_once, self, &self->result);
}

static void free_part(void *job) {
    buffer_free(&((part *)job)->data);
    buffer_free(&((part *)job)->tag);
}

static seqfs_status collect_part(upload *self, seqfs_error *error) {
    part *sent = job_queue_wait(&self->parts);
    job_queue_pop(&self->parts);
    sent->data.size = 0;
    if (sent->result.status != SEQFS_OK)
        return (*error = sent->result).status;
    buffer_printf(&self->listing, "<Part><PartNumber>%u</PartNumber><ETag>%.*s</ETag></Part>", sent->number,
                  (int)sent->tag.size, sent->tag.data);
    return buffer_check(&self->listing, error);
}

static seqfs_status start_upload(upload *self, seqfs_error *error) {
    AUTO_XML reply = {0};
    s3_request request = {S3_START_UPLOAD, self->target.path, .query = {{"uploads", ""}},
                          .headers = {{S3_MARK_HEADER, *self->mark ? self->mark : NULL}}, .reply = &reply};
    TRY(s3_call(self->client, &request, error));
    const char *id = xml_find(&reply, NULL, "UploadId");
    if (!*id)
        return fail_as(error, EIO, "%s: the server gives the upload no id", self->base.path);
    buffer_clear(&self->listing);
    buffer_printf(&self->listing, "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    return (self->id = strdup(id)) ? SEQFS_OK : fail_memory(error);
}

/* The parts of an upload that is left open cost money, and no listing shows them. */
static bool abort_upload(remote_client *client, const char *path, const char *id) {
    seqfs_error error;
    s3_request request = {S3_ABORT_UPLOAD, path, .query = {{"uploadId", id}}};
    if (s3_call(client, &request, &error) == SEQFS_OK || error.errnum == ENOENT)
        return true;
    context_warn(client->context, SEQFS_OK, "%s\nits unfinished upload is left among the bucket's multipart uploads",
                 error.message);
    return false;
}

static seqfs_status submit_part(upload *self, seqfs_error *error) {
    if (!self->id)
        TRY(start_upload(self, error));
    if (self->part_count == MOST_PARTS)
        return fail_as(error, EFBIG, "%s: is too large for one object" ADVISE_PART_SIZE, self->base.path);
    part *filled = job_queue_filling(&self->parts);
    filled->owner = self;
    filled->number = ++self->part_count;
    job_queue_submit(&self->parts);
    return job_queue_is_full(&self->parts) ? collect_part(self, error) : SEQFS_OK;
}

static size_t part_size(const upload *self) {
    return FIRST_PART_SIZE << MIN(self->part_count / PARTS_PER_SIZE, MOST_DOUBLINGS);
}

static buffer *filling(const upload *self) {
    return &((part *)job_queue_filling(&self->parts))->data;
}

static void drop_copy(upload *self) {
    io_file_unref(STEAL(self->copy));
    size_of_copies -= self->copy_size;
    self->copy_size = 0;
}

/* The copy is seldom needed, so it never makes an upload fail, and leaves most of the disk to others. */
static seqfs_status copy_and_submit(upload *self, seqfs_error *error) {
    bytes data = buffer_bytes(filling(self));
    seqfs_error ignored;
    if (!self->part_count)
        IGNORE(io_local_temporary(&self->copy, &ignored));
    if (self->copy && size_of_copies + data.size <= io_local_room(self->copy) / COPY_SHARE &&
        io_write_at(self->copy, self->copy_size, data, &ignored) == SEQFS_OK) {
        self->copy_size += data.size;
        size_of_copies += data.size;
    } else {
        drop_copy(self);
    }
    return submit_part(self, error);
}

static seqfs_status append(upload *self, uint64_t offset, bytes data, seqfs_error *error) {
    if (self->synced || offset != self->size)
        return fail_as(error, ESPIPE, "%s: an object is written once, in order", self->base.path);
    self->size += data.size;
    while (data.size) {
        buffer *held = filling(self);
        size_t room = part_size(self) - held->size;
        buffer_put(held, bytes_first(data, room));
        data = bytes_after(data, room);
        TRY(data.size && !held->failed ? copy_and_submit(self, error) : buffer_check(held, error));
    }
    return SEQFS_OK;
}

static seqfs_status keep_failure(upload *self, seqfs_status status, seqfs_error *error) {
    if (status != SEQFS_OK)
        self->failure = *error;
    return status;
}

static seqfs_status upload_write_at(io_file *file, uint64_t offset, bytes data, seqfs_error *error) {
    upload *self = (upload *)file;
    TRY(error_repeat(&self->failure, error));
    return keep_failure(self, append(self, offset, data, error), error);
}

/* An attempt whose reply was lost makes the next one find the name taken, or the upload gone. EINPROGRESS
 * when it cannot be found out whether the object is there. */
static seqfs_status publish(upload *self, seqfs_status status, seqfs_error *error) {
    self->synced = status == SEQFS_OK;
    if (self->synced || error->errnum == EACCES || error->errnum == EKEYEXPIRED)
        return status;
    s3_object found;
    if (s3_head(self->client, self->target.path, &found, &(seqfs_error){0}) != SEQFS_OK)
        error->errnum = EINPROGRESS;
    self->synced = *self->mark && !strcmp(found.mark, self->mark);
    return self->synced ? SEQFS_OK : status;
}

static seqfs_status put_whole(upload *self, seqfs_error *error) {
    s3_request request = {S3_PUT, self->target.path,
                          .headers = {s3_condition(&self->target), {S3_MARK_HEADER, self->mark}},
                          .body = buffer_bytes(filling(self))};
    return publish(self, s3_call(self->client, &request, error), error);
}

static seqfs_status complete(upload *self, seqfs_error *error) {
    while (self->parts.submitted)
        TRY(collect_part(self, error));
    buffer_printf(&self->listing, "</CompleteMultipartUpload>");
    TRY(buffer_check(&self->listing, error));
    s3_request request = {S3_COMPLETE_UPLOAD, self->target.path, .query = {{"uploadId", self->id}},
                          .headers = {s3_condition(&self->target), {"Content-Type", "application/xml"}},
                          .body = buffer_bytes(&self->listing)};
    seqfs_status status = s3_call(self->client, &request, error);
    self->synced = status == SEQFS_OK;
    /* Another's copy has the same mark, and an upload that is still open then has to be aborted. */
    return self->origin.value && !error_is(status, error, ENOENT) ? status : publish(self, status, error);
}

static seqfs_status restart(upload *self, seqfs_error *error) {
    abort_upload(self->client, self->target.path, self->id);
    free(STEAL(self->id));
    self->part_count = 0;
    for (uint64_t offset = 0; offset < self->size;) {
        size_t count = (size_t)MIN(part_size(self), self->size - offset);
        uint8_t *room = buffer_extend(filling(self), count);
        TRY(room ? io_read_at(self->copy, offset, room, count, error) : fail_memory(error));
        TRY(submit_part(self, error));
        offset += count;
    }
    return complete(self, error);
}

static seqfs_status finish(upload *self, seqfs_error *error) {
    if (!self->id)
        return put_whole(self, error);
    TRY(copy_and_submit(self, error));
    seqfs_status status = complete(self, error);
    for (unsigned i = 0; i < MOST_RESTARTS && self->copy && error_is(status, error, ESTALE); i++)
        status = restart(self, error);
    if (error_is(status, error, ESTALE)) {
        error->errnum = EIO;
        error_add_line(error, "another program writes or deletes that key%s",
                       self->copy ? "" : ", and TMPDIR had no room for a copy to send again");
    }
    drop_copy(self);
    return status;
}

static seqfs_status upload_sync(io_file *file, seqfs_error *error) {
    upload *self = (upload *)file;
    TRY(error_repeat(&self->failure, error));
    return self->synced ? SEQFS_OK : keep_failure(self, finish(self, error), error);
}

static void upload_close(io_file *file) {
    upload *self = (upload *)file;
    job_queue_free(&self->parts);
    pool_close(self->senders);
    if (self->id && !self->synced)
        abort_upload(self->client, self->target.path, self->id);
    drop_copy(self);
    free(self->id);
    buffer_free(&self->listing);
    remote_client_unref(self->client);
    free(self);
}

static seqfs_status open_upload(remote_client *client, const char *path, unsigned width, io_file **out,
                                seqfs_error *error) {
    static const io_file_ops ops = {.write_at = upload_write_at, .sync = upload_sync, .close = upload_close};
    static const job_kind kind = {sizeof(part), send_part, free_part};
    AUTO(io_file) *file = io_file_new(sizeof(upload), &ops, client->address, path + 1);
    if (!file)
        return fail_memory(error);
    upload *self = (upload *)file;
    self->client = remote_client_ref(client);
    self->target.path = remote_path(client, file->path);
    uint64_t unique;
    TRY(random_fill(&unique, sizeof unique, error));
    snprintf(self->mark, sizeof self->mark, "%016" PRIx64, unique);
    TRY(pool_open(width, &self->senders, error));
    TRY(job_queue_start(&self->parts, &kind, width, self->senders, error));
    *out = STEAL(file);
    return SEQFS_OK;
}

seqfs_status s3_upload_open(remote_client *client, const char *path, io_file **out, seqfs_error *error) {
    return open_upload(client, path, PARTS_HELD, out, error);
}

seqfs_status s3_copy_in_parts(remote_client *client, http_field origin, const s3_object *from, const s3_object *to,
                              seqfs_error *error) {
    IGNORE(s3_abort_uploads(client, to->path, error)); /* of a copy that was killed */
    AUTO(io_file) *file = NULL;
    TRY(open_upload(client, to->path, PARTS_COPIED_AT_ONCE, &file, error));
    upload *self = (upload *)file;
    self->target = *to;
    self->origin = origin;
    snprintf(self->mark, sizeof self->mark, "%s", from->mark);
    uint64_t step = MAX(S3_COPY_PART_SIZE, from->size / MOST_PARTS + 1);
    for (uint64_t offset = 0; offset < from->size; offset += step) {
        part *next = job_queue_filling(&self->parts);
        snprintf(next->range, sizeof next->range, "bytes=%" PRIu64 "-%" PRIu64, offset,
                 MIN(offset + step, from->size) - 1);
        TRY(submit_part(self, error));
    }
    return complete(self, error);
}

seqfs_status s3_abort_uploads(remote_client *client, const char *start, seqfs_error *error) {
    size_t size = strlen(start);
    for (;;) {
        AUTO_XML page = {0};
        s3_request request = {S3_LIST_UPLOADS, "/", {{"prefix", start + 1}, {"uploads", ""}}, .reply = &page};
        TRY(s3_call(client, &request, error));
        if (!*xml_root(&page))
            return fail_as(error, EIO, "%s: the server's reply is not a listing of uploads", client->address);
        size_t count = 0;
        FOR_ITEMS (each, &page) {
            const char *id = strcmp(each->name, "Upload") ? "" : xml_find(&page, each, "UploadId");
            if (!*id)
                continue;
            AUTO_FREE char *path = string_printf("/%s", xml_find(&page, each, "Key"));
            if (!path)
                return fail_memory(error);
            if (!strncmp(path, start, size) && (start[size - 1] == '/' || !path[size]))
                count += abort_upload(client, path, id);
        }
        if (!count || strcmp(xml_find(&page, NULL, "IsTruncated"), "true") != 0)
            return SEQFS_OK;
    }
}
