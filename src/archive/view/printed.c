/* A value can only be printed whole, but its text is read a request at a time. So the text is cached. A long one may
 * lose its place there while it is read; it then goes to a spare copy, or without room is kept a slice at a time. */
#include "archive/view/contents.h"

#include "base/advice.h"
#include "base/lock.h"
#include "format/spare_copy.h"

#define SMALL_PRINT (32 * KIB) /* a value up to this size is printed anew for each request */
#define LONG_TEXT (512 * KIB)
#define SLICES 8        /* so reading to the end prints the text this many times more at most */
#define LOOK_BEHIND MIB /* for requests out of order */
#define LONG_TEXT_BIT ((uint64_t)1 << 63)

typedef struct print_request {
    const part *from;
    seq_place place;
    const source *stored;
    const source *serialised; /* NULL unless the value is open already */
} print_request;

/* A long text that somebody has begun to read. */
typedef struct long_text {
    print_request request;
    uint64_t size;
    pthread_mutex_t lock; /* for the rest */
    spare_copy copy;
    buffer slice;
    uint64_t slice_at;
} long_text;

static cache *cache_of(const print_request *request) {
    return request->from->view->context->cache;
}

/* A block holds fewer than 2^16 values over SMALL_PRINT, and starts below 2^47. */
static cache_key key_of_text(const print_request *request) {
    return (cache_key){request->from->printed_owner,
                       request->place.offset << 16 | request->place.value_at / SMALL_PRINT};
}

static cache_key key_of_long_text(const print_request *request) {
    cache_key key = key_of_text(request);
    return (cache_key){key.owner, key.position | LONG_TEXT_BIT};
}

static seqfs_status print_serialised(const schema *type, source value, buffer *out, seqfs_error *error) {
    if (value.left > VALUE_PRINTED_LIMIT)
        return fail(error, SEQFS_ERR_INVALID, "it is too large to show as text" ADVISE_RAW_VALUES);
    AUTO_BUFFER serialised = {0};
    TRY(source_append(&value, (size_t)value.left, &serialised, error));
    TRY(value_print(type, buffer_bytes(&serialised), out, error));
    return buffer_check(out, error);
}

static seqfs_status print(const print_request *request, buffer *out, seqfs_error *error) {
    const part *from = request->from;
    AUTO_VALUE value = {0};
    if (!request->serialised)
        TRY(seq_value_open(&from->values, &request->place, NULL, &value, error));
    seqfs_status status =
        print_serialised(from->view->values, request->serialised ? *request->serialised : value.data, out, error);
    return seq_value_blame(status, &from->data, &request->place, error);
}

static seqfs_status load_text(const void *request, cache_value *out, seqfs_error *error) {
    AUTO_BUFFER text = {0};
    TRY(print(request, &text, error));
    return cache_value_of_buffer(&text, out, error);
}

static void destroy_long_text(void *object) {
    long_text *self = object;
    spare_copy_drop(&self->copy);
    buffer_free(&self->slice);
    free(self);
}

static seqfs_status load_long_text(const void *model, cache_value *out, seqfs_error *error) {
    long_text *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = *(const long_text *)model;
    *out = (cache_value){self, sizeof *self, destroy_long_text};
    return SEQFS_OK;
}

/* `text` starts at `text_at`. The slice becomes what a reader at `offset` needs of it, up to `end`. */
static void keep_slice(long_text *self, bytes text, uint64_t text_at, uint64_t offset, uint64_t end) {
    uint64_t start = MAX(text_at, offset - MIN(offset, LOOK_BEHIND));
    buffer slice = {0};
    buffer_put(&slice, bytes_after(bytes_first(text, (size_t)(end - text_at)), (size_t)(start - text_at)));
    buffer_free(&self->slice);
    self->slice = slice;
    self->slice_at = start;
}

static bool read_slice(long_text *self, uint64_t offset, void *to, size_t count) {
    if (offset < self->slice_at || offset + count > self->slice_at + self->slice.size)
        return false;
    memcpy(to, self->slice.data + (offset - self->slice_at), count);
    if (offset + count == self->size)
        keep_slice(self, buffer_bytes(&self->slice), self->slice_at, offset, self->size);
    return true;
}

static seqfs_status read_text(const long_text *self, const buffer *text, uint64_t offset, void *to, size_t count,
                              seqfs_error *error) {
    if (text->size != self->size)
        return fail_as(error, EIO, "%s: has changed", self->request.from->data.io->path);
    bytes_copy(to, bytes_first(bytes_after(buffer_bytes(text), (size_t)offset), count));
    return SEQFS_OK;
}

static seqfs_status read_long_text(const void *context, uint64_t offset, void *to, size_t count, seqfs_error *error) {
    long_text *self = (long_text *)context;
    const print_request *request = &self->request;
    HOLD_MUTEX(&self->lock);
    if (spare_copy_read(&self->copy, offset, to, count) || read_slice(self, offset, to, count))
        return SEQFS_OK;
    AUTO(cache_entry) *whole = cache_find(cache_of(request), key_of_text(request));
    if (!whole && offset == 0) /* a new reading, for which the cache may do */
        TRY(cache_get(cache_of(request), key_of_text(request), load_text, request, &whole, error));
    if (whole)
        return read_text(self, cache_object(whole), offset, to, count, error);
    AUTO_BUFFER text = {0};
    TRY(print(request, &text, error));
    TRY(read_text(self, &text, offset, to, count, error));
    if (spare_copy_start(&self->copy, text.size) && spare_copy_add(&self->copy, buffer_bytes(&text)))
        buffer_free(&self->slice);
    else
        keep_slice(self, buffer_bytes(&text), 0, offset, offset + count + text.size / SLICES);
    return SEQFS_OK;
}

/* Fills `out` from the cache, without opening the value. */
static bool find_text(const print_request *request, seq_value *out) {
    if ((out->cached = cache_find(cache_of(request), key_of_text(request)))) {
        out->data = source_of_bytes(buffer_bytes(cache_object(out->cached)));
    } else if ((out->cached = cache_find(cache_of(request), key_of_long_text(request)))) {
        const long_text *found = cache_object(out->cached);
        out->data = (source){read_long_text, found, 0, found->size};
    }
    return out->cached != NULL;
}

static seqfs_status open_text(print_request request, seq_value *out, seqfs_error *error) {
    const part *from = request.from;
    seq_mode mode = from->data.header.format.mode;
    uint32_t size = mode == SEQ_BLOCK ? request.place.value_size : request.place.stored_size;
    if ((mode == SEQ_RECORD || size > SMALL_PRINT) && find_text(&request, out))
        return SEQFS_OK;
    AUTO_VALUE value = {0};
    TRY(seq_value_open(&from->values, &request.place, request.stored, &value, error));
    request.serialised = &value.data;
    if (value.data.left <= SMALL_PRINT)
        TRY(print(&request, &out->memory, error));
    else
        TRY(cache_get(cache_of(&request), key_of_text(&request), load_text, &request, &out->cached, error));
    out->data = source_of_bytes(buffer_bytes(out->cached ? cache_object(out->cached) : &out->memory));
    return SEQFS_OK;
}

seqfs_status printed_open(const part *from, const seq_place *place, const source *stored, bool will_read,
                          seq_value *out, seqfs_error *error) {
    *out = (seq_value){0};
    TRY(open_text((print_request){from, *place, stored, NULL}, out, error));
    if (!will_read || !out->cached || out->data.left <= LONG_TEXT)
        return SEQFS_OK;
    long_text model = {{from, *place, NULL, NULL}, out->data.left, .lock = PTHREAD_MUTEX_INITIALIZER};
    AUTO(cache_entry) *begun = NULL;
    TRY(cache_get(cache_of(&model.request), key_of_long_text(&model.request), load_long_text, &model, &begun, error));
    cache_set_aside(begun);
    return SEQFS_OK;
}
