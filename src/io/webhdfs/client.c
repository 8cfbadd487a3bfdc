#include "io/webhdfs/client.h"

#include "io/webhdfs/settings.h"
#include "io/webhdfs/token.h"

#include <pwd.h>
#include <unistd.h>

static seqfs_status choose_user(const char *given, char **out, seqfs_error *error) {
    const char *name = given && *given ? given : secure_getenv("HADOOP_USER_NAME");
    struct passwd entry;
    struct passwd *found = NULL;
    char strings[4096];
    if (!name || !*name) {
        getpwuid_r(geteuid(), &entry, strings, sizeof strings, &found);
        name = found ? found->pw_name : NULL;
    }
    /* Without a name, the cluster treats the caller as its anonymous user. */
    *out = name ? strdup(name) : NULL;
    return name && !*out ? fail_memory(error) : SEQFS_OK;
}

static seqfs_status add_roots(hdfs_client *self, const hdfs_cluster *cluster, seqfs_error *error) {
    for (bytes servers = buffer_bytes(&cluster->servers); servers.size;) {
        bytes server = bytes_take_item(&servers, ',');
        AUTO_FREE char *root = string_printf("%s://%.*s%s" WEBHDFS_ROOT, cluster->tls ? "https" : "http",
                                             (int)server.size, server.data, (const char *)cluster->prefix.data);
        TRY(root ? array_push(&self->roots, STEAL(root), error) : fail_memory(error));
    }
    self->base.spare_servers = (unsigned)self->roots.count - 1;
    self->base.outwaits_refusals = self->base.spare_servers > 0; /* during a failover, all are on standby */
    return SEQFS_OK;
}

seqfs_status hdfs_client_new(const hdfs_cluster *cluster, const remote_ops *ops, const io_credentials *credentials,
                             remote_client **out, seqfs_error *error) {
    AUTO(remote_client) *base = NULL;
    TRY(remote_client_new(sizeof(hdfs_client), ops, &hdfs_storage, (const char *)cluster->address.data, credentials,
                          &base, error));
    hdfs_client *self = hdfs_client_of(base);
    self->names = string_printf("%s%s%s", (const char *)cluster->servers.data, cluster->service.size ? "," : "",
                                (const char *)cluster->service.data);
    if (!self->names)
        return fail_memory(error);
    TRY(add_roots(self, cluster, error));
    TRY(choose_user(credentials->user, &self->user, error));
    io_credentials named = *credentials;
    if (named.password_file)
        named.user = self->user;
    TRY(remote_load_password(base, &named, cluster->tls, error));
    self->token_from_file = credentials->token_file != NULL;
    if (credentials->token_file)
        TRY(token_load(credentials->token_file, self->names, &self->token, error));
    *out = STEAL(base);
    return SEQFS_OK;
}

void hdfs_client_free(remote_client *base) {
    hdfs_client *self = hdfs_client_of(base);
    FOR_ITEMS (root, &self->roots)
        free(*root);
    array_free(&self->roots);
    free(self->parent);
    free(self->ancestor);
    buffer_free(&self->excluded);
    free(self->names);
    free(self->user);
    free(self->token);
}

seqfs_status hdfs_client_umask(hdfs_client *self, uint32_t *out, seqfs_error *error) {
    if (!self->knows_umask) {
        TRY(hadoop_umask(out, error));
        self->umask = *out;
        self->knows_umask = true;
    }
    *out = self->umask;
    return SEQFS_OK;
}
