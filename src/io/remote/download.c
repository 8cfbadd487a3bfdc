#include "io/remote/download.h"

#include "base/fork.h"
#include "base/lock.h"

#include <inttypes.h>

#define PARKING_PLACES 4
/* After this many seconds, a parked download gives way to any other. */
#define IDLE_AFTER 2.0

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct place {
    const void *owner;
    download parked;
    double since; /* 0 when the place is free */
} places[PARKING_PLACES];

/* To close a connection would end it for the parent too. */
static void forget_in_child(void) {
    mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    memset(places, 0, sizeof places);
}
ON_FORK_IN_CHILD(forget_in_child)

static seqfs_status request_rest(download *self, seqfs_error *error) {
    remote_client *client = self->file->client;
    struct reply *reply = &self->reply;
    if (client->abandoned)
        return context_check(client->context, error);
    *reply = (struct reply){.offset = self->offset, .asked_from = self->offset, .end = self->end};
    TRY(remote_borrow(client, &reply->connection, error));
    TRY(client->ops->request(self->file, reply->connection, self->offset, self->end, &reply->offset, error));
    if (!self->file->lacks_ranges && http_length(reply->connection) > (int64_t)(self->end - reply->offset))
        return fail_as(error, EIO, "the server sent more than the range that was asked for");
    return SEQFS_OK;
}

static seqfs_status read_some(download *self, uint8_t *to, size_t count, seqfs_error *error) {
    struct reply *reply = &self->reply;
    if (!reply->connection)
        TRY(request_rest(self, error));
    TRY(http_wait(reply->connection, 1, error));
    uint64_t skipped = self->offset - reply->offset;
    bytes piece = bytes_first(http_body(reply->connection), skipped ? skipped : MIN(count, reply->end - self->offset));
    /* A server may send less of a range than was asked for. */
    if (!piece.size && http_status(reply->connection) == 206 && reply->offset > reply->asked_from) {
        download_close(self);
        return SEQFS_OK;
    }
    if (!piece.size)
        return fail_as(error, ECONNRESET, "the server's reply ends early, at byte %" PRIu64, reply->offset);
    http_consume(reply->connection, piece.size);
    reply->offset += piece.size;
    if (skipped)
        return SEQFS_OK;
    bytes_copy(to, piece);
    self->offset += piece.size;
    if (self->offset == reply->end)
        download_close(self);
    return SEQFS_OK;
}

/* The server took the request, and then hung up. */
static bool broke_off(const download *self, const seqfs_error *error) {
    const http *connection = self->reply.connection;
    return error->errnum == ECONNRESET && connection && http_status(connection) == 200 && http_length(connection) != 0;
}

seqfs_status download_read(download *self, void *to, size_t count, seqfs_error *error) {
    remote_client *client = self->file->client;
    remote_retries retries = {self->file->path, .repeatable = true};
    bool was_stuck = false;
    for (uint64_t start = self->offset; self->offset < start + count;) {
        size_t done = (size_t)(self->offset - start);
        if (read_some(self, (uint8_t *)to + done, count - done, error) == SEQFS_OK)
            continue;
        bool is_stuck = client->storage->can_lose_blocks && broke_off(self, error);
        self->loss = error->errnum == ENODATA                                  ? LOST_BLOCK
                     : is_stuck && was_stuck && retries.offset == self->offset ? LOST_HERE
                                                                               : LOST_NOTHING;
        was_stuck = is_stuck;
        retries.offset = self->offset;
        bool goes_on = remote_retry(client, self->reply.connection, &retries, error);
        download_close(self);
        if (!goes_on) {
            self->loss = error->errnum == EINTR ? LOST_NOTHING : self->loss;
            self->unreachable = retries.unreachable && !self->loss;
            return remote_blame(client, self->file->path, error->status, error);
        }
    }
    self->loss = LOST_NOTHING;
    return SEQFS_OK;
}

void download_close(download *self) {
    if (self->reply.connection)
        remote_give_back(self->file->client, STEAL(self->reply.connection));
}

/* The place of `owner`, else a free one, else the one that was filled longest ago. The mutex is held. */
static struct place *best_place(const void *owner) {
    struct place *best = places;
    for (struct place *place = places; place < places + PARKING_PLACES; place++) {
        if (place->owner == owner)
            return place;
        if (place->since < best->since)
            best = place;
    }
    return best;
}

void download_park(download *self, const void *owner) {
    if (!self->reply.connection)
        return;
    HOLD_MUTEX(&mutex);
    struct place *place = best_place(owner);
    /* Under the mutex, since the owner of what is pushed out may be about to free its client. */
    download_close(&place->parked);
    *place = (struct place){owner, *self, http_now()};
    self->reply.connection = NULL;
}

void download_unpark(download *self, const void *owner) {
    struct place taken = {0};
    pthread_mutex_lock(&mutex);
    struct place *place = best_place(owner);
    if (place->owner == owner) {
        taken = *place;
        *place = (struct place){0};
    }
    pthread_mutex_unlock(&mutex);
    /* A firewall may have dropped a connection that stood still for long, and only a time-out would tell. */
    if (taken.owner && taken.parked.offset == self->offset && http_now() - taken.since < self->file->client->timeout)
        SWAP(self->reply, taken.parked.reply);
    download_close(&taken.parked);
}

bool download_has_room(const void *owner) {
    HOLD_MUTEX(&mutex);
    const struct place *place = best_place(owner);
    return !place->owner || place->owner == owner || http_now() - place->since > IDLE_AFTER;
}
