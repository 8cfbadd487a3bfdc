/* What the files and directories of one remote address share: the kept connections, and a password. A back end's own
 * client starts with it. A counted reference that any thread may use. */
#pragma once

#include "io/address.h"
#include "io/remote/http.h"

#include <pthread.h>

#define IDLE_CONNECTIONS 16

typedef struct remote_client remote_client;

/* A file as it was opened. */
typedef struct remote_file {
    remote_client *client;
    const char *path;
    io_info info;
    uint64_t listed_size; /* less than `info.size` for a file on HDFS that is still being written */
    bool lacks_ranges;    /* every reply starts at the first byte */
} remote_file;

/* A failure's message lacks the path, and its errnum may be one of those that only remote_retry should see. */
typedef struct remote_ops {
    /* Tries once to start a reply with the bytes from `offset` to `end`. `*start` is where it begins instead, if that
     * is earlier. ENODATA says that the server has lost the block with `offset`. */
    seqfs_status (*request)(const remote_file *file, http *connection, uint64_t offset, uint64_t end, uint64_t *start,
                            seqfs_error *error);
    /* Only for ranges.h. Tries one GET of `path` with this Range header. A reply of 2xx or 416 is no failure. */
    seqfs_status (*get)(remote_client *self, http *connection, const char *path, const char *range, seqfs_error *error);
    /* NULL when each reply shows which file it is from. Otherwise fails, with a whole message, if the name has come to
     * stand for another. */
    seqfs_status (*confirm)(const remote_file *file, seqfs_error *error);
    /* May be NULL. Hears of a failure that is worth another attempt, so that this takes another way. */
    void (*avoid)(remote_client *self, http *connection, const char *path, uint64_t offset, int errnum);
    /* Frees what the back end has added. */
    void (*free)(remote_client *self);
    /* NULL where files have no permissions. */
    seqfs_status (*set_mode)(remote_client *self, const char *path, uint32_t mode, seqfs_error *error);
} remote_ops;

struct remote_client {
    const remote_ops *ops;
    atomic_uint references;
    seqfs_context *context;
    const io_storage *storage;
    char *address; /* what messages show before a path */
    uint64_t device;
    char *ca_file;
    unsigned timeout;       /* seconds */
    unsigned spare_servers; /* how many more there are to try when one fails */
    bool outwaits_refusals; /* "try again" is obeyed until the time-out, and not just a few times */
    atomic_bool abandoned;  /* the server stayed silent after a cancel, and is asked nothing more */

    char *user; /* either may be NULL */
    char *password;
    atomic_bool sends_password;

    pthread_mutex_t mutex; /* guards these, and whatever changes in the back end's part */
    http *idle[IDLE_CONNECTIONS];
    size_t idle_count;
};

/* Allocates a zeroed client of `size` bytes. */
RESULT remote_client_new(size_t size, const remote_ops *ops, const io_storage *storage, const char *address,
                         const io_credentials *credentials, remote_client **out, seqfs_error *error);
remote_client *remote_client_ref(remote_client *self);
void remote_client_unref(remote_client *self);
DEFINE_AUTO(remote_client, remote_client_unref)

/* For a back end whose servers may ask for a password. */
RESULT remote_load_password(remote_client *self, const io_credentials *credentials, bool is_secure, seqfs_error *error);

/* Lends a connection. Giving it back ends its exchange, and accepts NULL. */
RESULT remote_borrow(remote_client *self, http **out, seqfs_error *error);
void remote_give_back(remote_client *self, http *connection);

/* Passes `status` on. A failure gets the address of `path` before its message. */
RESULT remote_blame(const remote_client *self, const char *path, seqfs_status status, seqfs_error *error);

/* Fails as a local file at `path` would. */
#define remote_refuse(self, path, errnum, error)                                                                       \
    fail_errno(error, errnum, "%s%s", (self)->address, quote(bytes_of_string(path)).text)

/* The path on the server within `address`, which is the `path` of one of this client's files or directories. */
static inline const char *remote_path(const remote_client *self, const char *address) {
    return address + strlen(self->address);
}
