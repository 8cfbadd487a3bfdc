#include "io/remote/client.h"

#include "base/advice.h"
#include "io/lines.h"
#include "io/remote/libcurl.h"

#include <xxhash.h>

seqfs_status remote_client_new(size_t size, const remote_ops *ops, const io_storage *storage, const char *address,
                               const io_credentials *credentials, remote_client **out, seqfs_error *error) {
    TRY(libcurl_load(error));
    AUTO(remote_client) *self = calloc(1, size);
    if (!self)
        return fail_memory(error);
    *self = (remote_client){ops,
                            1,
                            .storage = storage,
                            .address = strdup(address),
                            .device = XXH64(address, strlen(address), 0),
                            .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (!self->address)
        return fail_memory(error);
    TRY(io_timeout(&self->timeout, error));
    /* Each new connection reads it, and a daemon has left its directory by then. */
    if (credentials->ca_file && !(self->ca_file = realpath(credentials->ca_file, NULL)))
        return fail_errno_as(error, errno, EINVAL, "certificate file %s",
                             quote(bytes_of_string(credentials->ca_file)).text);
    self->context = context_ref(credentials->context);
    *out = STEAL(self);
    return SEQFS_OK;
}

/* The file's name stays out of messages, since someone may give the password in its place. */
static seqfs_status read_password(remote_client *self, const char *file, seqfs_error *error) {
    AUTO_LINES lines = {0};
    bytes first;
    seqfs_status status = lines_open(file, false, self->context, &lines, error);
    if (status != SEQFS_OK)
        return fail_errno_as(error, error->errnum, EINVAL, "the password file");
    lines.name = "the password file";
    status = lines_next(&lines, &first, error);
    TRY(status == SEQFS_END ? fail(error, SEQFS_ERR_INVALID, "the password file is empty") : status);
    self->sends_password = true;
    return (self->password = bytes_to_string(first)) ? SEQFS_OK : fail_memory(error);
}

seqfs_status remote_load_password(remote_client *self, const io_credentials *credentials, bool is_secure,
                                  seqfs_error *error) {
    if (credentials->user && *credentials->user && !(self->user = strdup(credentials->user)))
        return fail_memory(error);
    if (!credentials->password_file)
        return SEQFS_OK;
    if (!is_secure)
        return fail(error, SEQFS_ERR_INVALID, "%s: a password is sent only over TLS\nwrite https:// or swebhdfs://",
                    self->address);
    if (!self->user)
        return fail(error, SEQFS_ERR_INVALID, "a password needs a user's name" ADVISE_USER);
    return read_password(self, credentials->password_file, error);
}

remote_client *remote_client_ref(remote_client *self) {
    self->references++;
    return self;
}

void remote_client_unref(remote_client *self) {
    if (!self || --self->references)
        return;
    self->ops->free(self);
    while (self->idle_count)
        http_free(self->idle[--self->idle_count]);
    pthread_mutex_destroy(&self->mutex);
    free(self->address);
    free(self->ca_file);
    free(self->user);
    free(self->password);
    context_unref(self->context);
    free(self);
}

seqfs_status remote_borrow(remote_client *self, http **out, seqfs_error *error) {
    pthread_mutex_lock(&self->mutex);
    *out = self->idle_count ? self->idle[--self->idle_count] : NULL;
    pthread_mutex_unlock(&self->mutex);
    return *out ? SEQFS_OK : http_new(self->context, self->ca_file, self->timeout, out, error);
}

void remote_give_back(remote_client *self, http *connection) {
    if (!connection)
        return;
    http_end(connection);
    pthread_mutex_lock(&self->mutex);
    if (self->idle_count < IDLE_CONNECTIONS)
        self->idle[self->idle_count++] = STEAL(connection);
    pthread_mutex_unlock(&self->mutex);
    if (connection)
        http_free(connection);
}

seqfs_status remote_blame(const remote_client *self, const char *path, seqfs_status status, seqfs_error *error) {
    if (status != SEQFS_OK)
        error_prefix(error, "%s%s", self->address, quote(bytes_of_string(path)).text);
    return status;
}
