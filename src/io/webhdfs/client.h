/* What HDFS adds to a remote client: which servers to ask, as whom, and what they have turned out to lack. */
#pragma once

#include "base/array.h"
#include "io/remote/client.h"
#include "io/webhdfs/cluster.h"

/* How often a server undoes the percent signs in a path. */
typedef enum unescaping {
    UNESCAPING_UNKNOWN,
    UNESCAPES_ONCE,
    UNESCAPES_TWICE,
} unescaping;

typedef struct hdfs_client {
    remote_client base;
    ARRAY(char *) roots; /* the URLs that a path is added to, one for each NameNode or gateway */
    atomic_size_t root;  /* which of them to ask */
    char *names;         /* those that a token may have for the cluster, with commas between */
    char *user;
    bool token_from_file;
    atomic_bool lacks_pages;     /* LISTSTATUS_BATCH */
    atomic_bool lacks_locations; /* GET_BLOCK_LOCATIONS */
    _Atomic unescaping unescaping;
    atomic_bool knows_umask; /* it is read when something is first made */
    _Atomic uint32_t umask;

    /* The directory that holds the address may be missing, and is then made with the first thing in it. */
    atomic_bool lacks_parent;
    char *parent;
    char *ancestor; /* the nearest that exists */

    /* Under the base's mutex: */
    char *token;
    bool kerberos;
    double tokenless_until; /* after a refusal to issue one */
    unsigned token_refusals;
    buffer excluded; /* DataNodes that have failed, with commas between */
    double excluded_since;
} hdfs_client;

RESULT hdfs_client_new(const hdfs_cluster *cluster, const remote_ops *ops, const io_credentials *credentials,
                       remote_client **out, seqfs_error *error);
/* For remote_ops.free. */
void hdfs_client_free(remote_client *base);

static inline hdfs_client *hdfs_client_of(remote_client *base) {
    return (hdfs_client *)base;
}

/* That of Hadoop's settings. */
RESULT hdfs_client_umask(hdfs_client *self, uint32_t *out, seqfs_error *error);
