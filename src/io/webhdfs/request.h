/* WebHDFS operations: the URL, and signing in. */
#pragma once

#include "io/remote/exchange.h"
#include "io/webhdfs/client.h"
#include "io/webhdfs/reply.h"

typedef struct hdfs_request {
    const char *method;
    const char *path;
    char query[80];       /* from the value of `op` on, with no need of encoding: "OPEN&offset=0" */
    http_field parameter; /* one more, of any text */
    json_object **reply;  /* NULL, or gets the answer, which is NULL when that is not JSON */
    bool repeatable;      /* doing it twice does no harm */
    bool streamed;        /* a body follows the redirect */
    bool is_download;     /* the reply is the contents of a file */
} hdfs_request;

/* Tries once. On success `connection` is at the start of the reply's body, or for a streamed request is ready for
 * http_send. The message lacks the path, and the errnum may be one of those that only remote_retry should see. */
RESULT hdfs_attempt(remote_client *base, http *connection, const hdfs_request *request, seqfs_error *error);

/* The same for an hdfs_request, and takes the whole reply. It is a remote_attempt. */
RESULT hdfs_call_once(remote_client *client, http *connection, void *request, seqfs_error *error);

/* Waits for the reply to a request that has been sent, and fails as hdfs_attempt does unless it is a success. */
RESULT hdfs_check_reply(remote_client *base, http *connection, seqfs_error *error);

/* A whole operation, with retries. */
RESULT hdfs_call(remote_client *client, const hdfs_request *request, seqfs_error *error);

/* True when a request that is in order has failed because the server does not have its operation. */
static inline bool hdfs_lacks_operation(seqfs_status status, const seqfs_error *error) {
    return error_is(status, error, ENOTSUP) || error_is(status, error, EINVAL);
}

/* Adds to the query the permissions of something new, which are `most` less what the io_flags and the umask deny. */
RESULT hdfs_add_permission(remote_client *client, hdfs_request *request, uint32_t most, unsigned flags,
                           seqfs_error *error);

RESULT hdfs_stat(remote_client *client, const char *path, io_info *info, seqfs_error *error);

RESULT hdfs_set_mode(remote_client *client, const char *path, uint32_t mode, seqfs_error *error);

/* Removes a file or an empty directory, if there is one. */
RESULT hdfs_delete(remote_client *client, const char *path, seqfs_error *error);
