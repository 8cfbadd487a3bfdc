#include "io/webhdfs/request.h"

#include "base/advice.h"
#include "base/lock.h"
#include "io/remote/url.h"
#include "io/webhdfs/detours.h"
#include "io/webhdfs/token.h"

#include <stdio.h>

/* HttpFS demands the type. A DataNode says "continue" before it has checked anything, so that is no use. */
#define PUT_HEADERS "Content-Type: application/octet-stream\0Expect:"
#define MOST_DOUBLINGS 9U /* of the second that passes before a token is asked for again */

/* Says who asks: by a token, else by Kerberos, else by a password or just the user's name. */
static http_login put_identity(hdfs_client *self, buffer *url) {
    HOLD_MUTEX(&self->base.mutex);
    http_login login =
        self->kerberos && !self->token ? (http_login){.scheme = HTTP_NEGOTIATE} : remote_login(&self->base);
    if (self->token)
        url_put_parameter(url, "delegation", self->token);
    else if (login.scheme == HTTP_ANONYMOUS)
        url_put_parameter(url, "user.name", self->user);
    return login;
}

static void put_off_asking(hdfs_client *self) {
    self->tokenless_until = http_now() + (1U << MIN(self->token_refusals, MOST_DOUBLINGS));
}

/* Notes that the cluster wants Kerberos, and takes over the token that it issued, if any. */
static void hdfs_client_signed_in(hdfs_client *self, char *token) {
    HOLD_MUTEX(&self->base.mutex);
    free(self->token);
    self->token = token;
    self->kerberos = true;
    put_off_asking(self);
    self->token_refusals = token ? 0 : self->token_refusals + 1;
}

/* True when the cluster wants Kerberos but issued no token, and it is time for the caller to ask again. */
static bool hdfs_client_token_is_due(hdfs_client *self) {
    HOLD_MUTEX(&self->base.mutex);
    if (!self->kerberos || self->token || http_now() < self->tokenless_until)
        return false;
    put_off_asking(self);
    return true;
}

/* `excluded` is NULL, or the DataNodes to keep away from. */
static seqfs_status exchange(hdfs_client *client, http *connection, const hdfs_request *request, bool signs_in,
                             const char *excluded, bool *wants_body, seqfs_error *error) {
    AUTO_BUFFER url = {0};
    buffer_printf(&url, "%s", client->roots.items[client->root]);
    url_put_path(&url, request->path);
    buffer_printf(&url, "?op=%s", request->query);
    url_put_parameter(&url, request->parameter.name, request->parameter.value);
    http_login login = signs_in ? (http_login){.scheme = HTTP_NEGOTIATE} : put_identity(client, &url);
    url_put_parameter(&url, "excludedatanodes", excluded);
    TRY(buffer_check(&url, error));
    /* Another host gets only what the NameNode wrote into the redirect. */
    http_request first = {request->method, (const char *)url.data, login, request->streamed,
                          .patient = !request->is_download};
    if (!strcmp(request->method, "PUT"))
        first.headers = bytes_of(PUT_HEADERS, sizeof PUT_HEADERS);
    return remote_follow(connection, &first, wants_body, error);
}

seqfs_status hdfs_check_reply(remote_client *base, http *connection, seqfs_error *error) {
    hdfs_client *client = hdfs_client_of(base);
    TRY(http_wait(connection, 1, error));
    if (http_status(connection) / 100 == 2)
        return SEQFS_OK;
    TRY(http_wait_all(connection, error));
    if (http_asks_for(connection, HTTP_NEGOTIATE) && !client->token_from_file && !base->sends_password)
        return fail_as(error, EACCES,
                       "the cluster wants Kerberos, and there is no ticket that it accepts\n"
                       "run kinit" ADVISE_TOKEN);
    HOLD_MUTEX(&base->mutex);
    RETURN_IF_FOUND(reply_failure(http_body(connection), client->token, error));
    if (error_is(remote_fail_by_status(connection, error), error, EIO))
        error_add_line(error, "that is no WebHDFS reply; check that this is the NameNode's web port");
    return error->status;
}

/* Trades a Kerberos ticket for one token. Otherwise the NameNode would issue and store a new token for every read. */
static seqfs_status sign_in(hdfs_client *client, http *connection, seqfs_error *error) {
    hdfs_request request = {.method = "GET", .path = "/", .query = "GETDELEGATIONTOKEN"};
    TRY(exchange(client, connection, &request, true, NULL, &(bool){false}, error));
    TRY(http_wait_all(connection, error));
    seqfs_status status = hdfs_check_reply(&client->base, connection, error);
    if (http_status(connection) == 401 || error_is(status, error, EAGAIN))
        return status;
    /* A gateway may issue none, and then each request negotiates until it does. */
    char *token = NULL;
    if (status == SEQFS_OK)
        IGNORE(token_parse(http_body(connection), client->names, &token, error));
    hdfs_client_signed_in(client, token);
    return SEQFS_OK;
}

static seqfs_status attempt_avoiding(hdfs_client *client, http *connection, const hdfs_request *request,
                                     const char *excluded, seqfs_error *error) {
    bool wants_body = false;
    TRY(exchange(client, connection, request, false, excluded, &wants_body, error));
    if (wants_body)
        return SEQFS_OK;
    TRY(hdfs_check_reply(&client->base, connection, error));
    return request->streamed ? fail_reply(error) : SEQFS_OK;
}

static seqfs_status attempt_as_known(hdfs_client *client, http *connection, const hdfs_request *request,
                                     seqfs_error *error) {
    bool needs_datanode = request->is_download || !strncmp(request->query, "CREATE", strlen("CREATE"));
    AUTO_FREE char *excluded = needs_datanode ? detours_excluded(client) : NULL;
    seqfs_status status = attempt_avoiding(client, connection, request, excluded, error);
    /* The NameNode may have no other to offer. */
    bool found_none = error_is(status, error, ENODATA) || error_is(status, error, EIO);
    if (!excluded || !found_none || !detours_is_root(client, http_url(connection)))
        return status;
    return attempt_avoiding(client, connection, request, NULL, error);
}

static seqfs_status attempt_signed_in(hdfs_client *client, http *connection, const hdfs_request *request,
                                      seqfs_error *error) {
    if (hdfs_client_token_is_due(client))
        TRY(sign_in(client, connection, error));
    bool had_password = client->base.sends_password;
    seqfs_status status = attempt_as_known(client, connection, request, error);
    if (!error_is(status, error, EACCES) || had_password)
        return status;
    bool wants_kerberos = http_asks_for(connection, HTTP_NEGOTIATE) || reply_rejects_token(http_body(connection));
    if (wants_kerberos && !client->token_from_file)
        TRY(sign_in(client, connection, error));
    else if (!remote_takes_password(&client->base, connection, client->roots.items[client->root]))
        return status;
    return attempt_as_known(client, connection, request, error);
}

/* Hadoop 3.1.1 decodes a path twice, so that "a b", "a+b" and "a%20b" may each stand for another of them. It then takes
 * the name "%2F" for a slash, and answers with the id of the root. */
static seqfs_status find_unescaping(hdfs_client *client, http *connection, seqfs_error *error) {
    static const char *const paths[] = {"/%2F", "/"};
    int64_t ids[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        hdfs_request request = {"GET", paths[i], .query = "GETFILESTATUS"};
        seqfs_status status = attempt_signed_in(client, connection, &request, error);
        if (status != SEQFS_OK && error->errnum != ENOENT && http_status(connection) != 400 &&
            !(error->errnum == EACCES && http_status(connection) == 403))
            return status;
        if (status != SEQFS_OK) {
            client->unescaping = UNESCAPES_ONCE;
            return SEQFS_OK;
        }
        TRY(http_wait_all(connection, error));
        AUTO(json_object) *reply = reply_parse(http_body(connection));
        ids[i] = json_object_get_int64(reply_field(reply_field(reply, "FileStatus"), "fileId"));
    }
    client->unescaping = ids[0] == ids[1] ? UNESCAPES_TWICE : UNESCAPES_ONCE;
    return SEQFS_OK;
}

seqfs_status hdfs_attempt(remote_client *base, http *connection, const hdfs_request *request, seqfs_error *error) {
    hdfs_client *client = hdfs_client_of(base);
    if (base->abandoned)
        return context_check(base->context, error);
    bool is_at_risk = strpbrk(request->path, " +%");
    if (is_at_risk && client->unescaping == UNESCAPING_UNKNOWN)
        TRY(find_unescaping(client, connection, error));
    if (is_at_risk && client->unescaping == UNESCAPES_TWICE)
        return fail_as(error, EILSEQ,
                       "this cluster decodes paths twice, as Hadoop 3.1.1 does, and would take the name for another\n"
                       "use a name without a space, + or %%");
    return attempt_signed_in(client, connection, request, error);
}

seqfs_status hdfs_call_once(remote_client *client, http *connection, void *request, seqfs_error *error) {
    json_object **reply = ((const hdfs_request *)request)->reply;
    TRY(hdfs_attempt(client, connection, request, error));
    TRY(http_wait_all(connection, error));
    if (reply)
        *reply = reply_parse(http_body(connection));
    return SEQFS_OK;
}

seqfs_status hdfs_call(remote_client *client, const hdfs_request *request, seqfs_error *error) {
    return remote_run(client, request->path, request->repeatable, hdfs_call_once, (void *)request, error);
}

/* Below a default access control list, the NameNode uses the second in place of the first. */
seqfs_status hdfs_add_permission(remote_client *client, hdfs_request *request, uint32_t most, unsigned flags,
                                 seqfs_error *error) {
    uint32_t mask;
    TRY(hdfs_client_umask(hdfs_client_of(client), &mask, error));
    uint32_t mode = most & io_mode_for_flags(flags);
    size_t used = strlen(request->query);
    snprintf(request->query + used, sizeof request->query - used, "&permission=%o&unmaskedpermission=%o", mode & ~mask,
             mode);
    return SEQFS_OK;
}

seqfs_status hdfs_stat(remote_client *client, const char *path, io_info *info, seqfs_error *error) {
    AUTO(json_object) *reply = NULL;
    TRY(hdfs_call(client, &(hdfs_request){"GET", path, "GETFILESTATUS", .reply = &reply, .repeatable = true}, error));
    seqfs_status status = reply_file_status(reply_field(reply, "FileStatus"), client->device, info, error);
    return remote_blame(client, path, status, error);
}

seqfs_status hdfs_set_mode(remote_client *client, const char *path, uint32_t mode, seqfs_error *error) {
    hdfs_request request = {"PUT", path, .repeatable = true};
    snprintf(request.query, sizeof request.query, "SETPERMISSION&permission=%o", mode);
    return hdfs_call(client, &request, error);
}

seqfs_status hdfs_delete(remote_client *client, const char *path, seqfs_error *error) {
    return hdfs_call(client, &(hdfs_request){"DELETE", path, "DELETE&recursive=false", .repeatable = true}, error);
}
