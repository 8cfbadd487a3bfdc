/* The client for one bucket, and its signed requests. A path is a key with a slash before it. */
#pragma once

#include "io/remote/exchange.h"
#include "io/remote/xml.h"
#include "io/s3/headers.h"
#include "io/s3/identity.h"

#define REGION_LIMIT 64

typedef struct s3_client {
    remote_client base;
    aws_identity identity;
    buffer headers; /* from s3_headers_parse */
    char *endpoint; /* NULL for Amazon's */
    char *prefix;   /* the path of the address, if that ends with a slash; otherwise NULL */
    char *bucket;
    time_t started;            /* is the time of every directory */
    char region[REGION_LIMIT]; /* under the base's mutex, since the server may correct it */
} s3_client;

RESULT s3_client_new(bytes bucket, const char *address, const io_credentials *credentials, remote_client **out,
                     seqfs_error *error);

/* Adds the bucket's URL, without a slash at its end. */
void s3_put_bucket_url(buffer *to, const char *endpoint, const char *region, const char *bucket);

typedef struct s3_request {
    s3_operation operation;
    const char *path;    /* "/" for the bucket */
    http_field query[6]; /* sorted by name, as it is signed */
    http_field headers[2];
    bytes body;
    xml_document *reply; /* NULL, or an empty one to fill */
} s3_request;

/* Tries once, and takes the whole reply. As in HTTP, a name that is taken or an upload that is gone is EEXIST or
 * ENOENT. A completion that has met another write is ESTALE, and its upload is then lost. */
RESULT s3_call_once(remote_client *client, http *connection, const s3_request *request, seqfs_error *error);

/* A whole operation, which must do no harm when it is repeated. */
RESULT s3_call(remote_client *client, const s3_request *request, seqfs_error *error);
