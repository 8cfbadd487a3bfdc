#include "io/s3/request.h"

#include "base/checksum.h"
#include "base/lock.h"
#include "io/remote/ranges.h"
#include "io/remote/url.h"

#include <md5.h>
#include <resolv.h>

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz0123456789-"

static const char *const methods[] = {
    [S3_GET] = "GET",
    [S3_GET_PLAIN] = "GET",
    [S3_HEAD] = "HEAD",
    [S3_LIST] = "GET",
    [S3_PUT] = "PUT",
    [S3_DELETE] = "DELETE",
    [S3_START_UPLOAD] = "POST",
    [S3_PUT_PART] = "PUT",
    [S3_COMPLETE_UPLOAD] = "POST",
    [S3_ABORT_UPLOAD] = "DELETE",
    [S3_LIST_UPLOADS] = "GET",
    [S3_COPY] = "PUT",
    [S3_COPY_PART] = "PUT",
};

static const struct refusal {
    const char *code;
    int errnum;
    bool blames_keys;
    const char *advice;
} refusals[] = {
    {"AuthorizationHeaderMalformed", EACCES, false, "\ncheck AWS_REGION"},
    {"ConditionalRequestConflict", EAGAIN, false, ""},
    {"ExpiredToken", EKEYEXPIRED, true,
     "\nnew keys are taken from AWS's files or a credential_process, but not from variables"},
    {"InternalError", ECONNRESET, false, ""},
    {"InvalidAccessKeyId", EACCES, true, "\ncheck the access key and the endpoint"},
    {"InvalidToken", EACCES, true, "\ncheck the session token"},
    {"InvalidTokenId", EACCES, true, "\ncheck the session token"},
    {"KeyTooLongError", ENAMETOOLONG, false, ""},
    {"NoSuchBucket", ENOENT, false, ""},
    {"OperationAborted", EAGAIN, false, ""},
    {"PermanentRedirect", EIO, false, "\nset AWS_REGION to the bucket's region"},
    {"RequestTimeTooSkewed", EACCES, false, "\nset this machine's clock"},
    {"RequestTimeout", EAGAIN, false, ""},
    {"SignatureDoesNotMatch", EACCES, true, "\ncheck the secret key"},
    {"SlowDown", EAGAIN, false, ""},
    {"TemporaryRedirect", EIO, false, "\nset AWS_REGION to the bucket's region"},
    {"TokenRefreshRequired", EKEYEXPIRED, true, ""},
};

/* It becomes part of a host's name. */
static bool set_region(s3_client *self, const char *region) {
    size_t size = strspn(region, LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    if (!size || size >= REGION_LIMIT || region[size])
        return false;
    HOLD_MUTEX(&self->base.mutex);
    memcpy(self->region, region, size + 1);
    return true;
}

static void free_client(remote_client *base) {
    s3_client *self = (s3_client *)base;
    aws_identity_free(&self->identity);
    buffer_free(&self->headers);
    free(self->endpoint);
    free(self->prefix);
    free(self->bucket);
}

static seqfs_status take_settings(s3_client *self, const aws_profile *profile, seqfs_error *error) {
    const char *region = aws_profile_get(profile, AWS_REGION);
    const char *endpoint = aws_profile_get(profile, AWS_ENDPOINT);
    const char *bundle = aws_profile_get(profile, AWS_CA_BUNDLE);
    AUTO_BUFFER server = {0};
    if (!set_region(self, region ? region : "us-east-1"))
        return fail(error, SEQFS_ERR_INVALID, "'%s' is not the name of a region", quote(bytes_of_string(region)).text);
    if (endpoint && ((!url_is_secure(endpoint) && strncasecmp(endpoint, "http://", strlen("http://")) != 0) ||
                     strpbrk(endpoint, "@?#") || !url_put_server(&server, endpoint)))
        return fail(error, SEQFS_ERR_INVALID, "the endpoint for S3 must have the form https://HOST:PORT, or http://");
    bytes kept = bytes_of_string(endpoint);
    while (kept.size && kept.data[kept.size - 1] == '/')
        kept.size--;
    if (endpoint && !(self->endpoint = bytes_to_string(kept)))
        return fail_memory(error);
    self->base.device = checksum(kept, checksum(bytes_of_string(self->bucket), 0));
    if (bundle && !self->base.ca_file && !(self->base.ca_file = realpath(bundle, NULL)))
        return fail(error, SEQFS_ERR_INVALID, "the certificate file %s of AWS's settings cannot be found",
                    quote(bytes_of_string(bundle)).text);
    return SEQFS_OK;
}

void s3_put_bucket_url(buffer *to, const char *endpoint, const char *region, const char *bucket) {
    const char *domain = strncmp(region, "cn-", strlen("cn-")) ? "amazonaws.com" : "amazonaws.com.cn";
    if (endpoint)
        buffer_printf(to, "%s/%s", endpoint, bucket);
    else if (bucket[strspn(bucket, LOWER_CASE)]) /* Amazon's certificate would not cover such a host */
        buffer_printf(to, "https://s3.%s.%s/%s", region, domain, bucket);
    else
        buffer_printf(to, "https://%s.s3.%s.%s", bucket, region, domain);
}

/* Object Lock demands a checksum, and this is the one that every server knows. */
static void put_checksum(buffer *headers, bytes body) {
    MD5_CTX state;
    uint8_t digest[MD5_DIGEST_LENGTH];
    char text[2 * MD5_DIGEST_LENGTH] = "";
    MD5Init(&state);
    if (body.size)
        MD5Update(&state, body.data, body.size);
    MD5Final(digest, &state);
    b64_ntop(digest, sizeof digest, text, sizeof text);
    buffer_printf(headers, "Content-MD5: %s%c", text, '\0');
}

/* No redirect is followed, since it would carry the session token to wherever it leads. NOT_FOUND when the server has
 * named the bucket's region instead, which is then the client's. */
static seqfs_status send_request(s3_client *self, http *connection, const s3_request *request, const aws_keys *keys,
                                 seqfs_error *error) {
    s3_operation operation = request->operation;
    char region[REGION_LIMIT];
    pthread_mutex_lock(&self->base.mutex);
    memcpy(region, self->region, REGION_LIMIT);
    pthread_mutex_unlock(&self->base.mutex);
    AUTO_BUFFER url = {0};
    AUTO_BUFFER headers = {0};
    s3_put_bucket_url(&url, self->endpoint, region, self->bucket);
    url_put_path(&url, request->path);
    size_t query_start = url.size;
    for (size_t i = 0; i < COUNT_OF(request->query); i++)
        url_put_parameter(&url, request->query[i].name, request->query[i].value);
    if (url.size > query_start)
        url.data[query_start] = '?';
    for (size_t i = 0; i < COUNT_OF(request->headers); i++)
        if (request->headers[i].value)
            buffer_printf(&headers, "%s: %s%c", request->headers[i].name, request->headers[i].value, '\0');
    bool is_short_lived = url.data && strstr((const char *)url.data, IO_WORK_ENDING);
    s3_headers_put(&headers, buffer_bytes(&self->headers), operation, is_short_lived);
    if (operation == S3_PUT || operation == S3_PUT_PART)
        put_checksum(&headers, request->body);
    TRY(buffer_check(url.failed ? &url : &headers, error));
    aws_request signing = {methods[operation], (const char *)url.data, request->body, region, time(NULL)};
    if (keys->id)
        TRY(aws_sign(keys, &signing, &headers, error));
    /* A part is of no use once its upload is to be aborted. What is short-lived has to be found, to be removed. */
    bool patient = (strcmp(signing.method, "GET") != 0 || is_short_lived) && operation != S3_PUT_PART;
    http_request sent = {signing.method, signing.url, .patient = patient, .body = request->body,
                         .headers = buffer_bytes(&headers)};
    TRY(http_begin(connection, &sent, error));
    TRY(http_wait(connection, 1, error));
    const char *actual = http_header(connection, "x-amz-bucket-region");
    return http_status(connection) >= 300 && strcmp(actual, region) != 0 && set_region(self, actual) ? NOT_FOUND
                                                                                                     : SEQFS_OK;
}

/* Only the code is shown. The rest of the reply may repeat the request, with its token. */
static seqfs_status explain(http *connection, s3_operation operation, bool is_signed, bool *blames_keys,
                            seqfs_error *error) {
    AUTO_XML reply = {0};
    TRY(http_wait_all(connection, error));
    TRY(xml_read(http_body(connection), &reply, error));
    const char *code = xml_find(&reply, NULL, "Code");
    long status = http_status(connection);
    char meaning[128];
    /* The reply to a HEAD has no code. */
    struct refusal known = {code,
                            status == 403   ? EACCES
                            : status == 500 ? ECONNRESET
                                            : 0,
                            !*code && (status == 400 || status == 403), ""};
    if (status == 403 || !strcmp(code, "InvalidRequest"))
        known.advice = is_signed ? ADVISE_S3_HEADER : "\nthe request was anonymous";
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (!strcmp(code, refusals[i].code))
            known = refusals[i];
    *blames_keys = known.blames_keys;
    if (operation == S3_COMPLETE_UPLOAD && (status == 409 || !strcmp(code, "ConditionalRequestConflict")))
        known.errnum = ESTALE;
    if (!known.errnum && (status == 404 || status == 412 || !strcmp(code, "PreconditionFailed")))
        return fail_as(error, status == 404 ? ENOENT : EEXIST, "%s",
                       strerror_r(status == 404 ? ENOENT : EEXIST, meaning, sizeof meaning));
    if (!known.errnum && remote_fail_by_status(connection, error) != SEQFS_OK)
        known.errnum = error->errnum;
    return fail_as(error, known.errnum, "S3 answers %s%swith HTTP status %ld%s",
                   quote(bytes_first(bytes_of_string(code), 48)).text, *code ? ", " : "", status, known.advice);
}

static seqfs_status send_with(s3_client *self, http *connection, const s3_request *request, const aws_keys *keys,
                              bool *blames_keys, seqfs_error *error) {
    seqfs_status status = send_request(self, connection, request, keys, error);
    if (status == NOT_FOUND)
        status = send_request(self, connection, request, keys, error);
    TRY(found_or_not(status));
    if (http_status(connection) / 100 == 2 || http_status(connection) == 416)
        return SEQFS_OK;
    return explain(connection, request->operation, keys->id, blames_keys, error);
}

static seqfs_status attempt(s3_client *self, http *connection, const s3_request *request, seqfs_error *error) {
    AUTO_AWS_KEYS copy = {0};
    bool blames_keys = false;
    TRY(aws_identity_take(&self->identity, &copy, error));
    seqfs_status status = send_with(self, connection, request, &copy, &blames_keys, error);
    if (!blames_keys)
        return status;
    seqfs_error renewing; /* apart, since the search for new keys meets files that are missing */
    seqfs_status renewal = aws_identity_renew(&self->identity, &copy, &renewing);
    if (renewal != SEQFS_OK)
        return renewal == NOT_FOUND ? status : (*error = renewing).status;
    return send_with(self, connection, request, &copy, &blames_keys, error);
}

static seqfs_status get(remote_client *client, http *connection, const char *path, const char *range,
                        seqfs_error *error) {
    s3_request request = {S3_GET, path, .headers = {{"Range", range}}};
    s3_client *self = (s3_client *)client;
    seqfs_status status = attempt(self, connection, &request, error);
    /* S3 refuses a customer's key for an object that is not under one, and a command may read both kinds. */
    if (status == SEQFS_OK || http_status(connection) != 400 ||
        !s3_headers_have_customer_key(buffer_bytes(&self->headers)))
        return status;
    request.operation = S3_GET_PLAIN;
    seqfs_error plain;
    if (attempt(self, connection, &request, &plain) == SEQFS_OK)
        return SEQFS_OK;
    return http_status(connection) == 400 ? status : (*error = plain).status;
}

seqfs_status s3_client_new(bytes bucket, const char *address, const io_credentials *credentials, remote_client **out,
                           seqfs_error *error) {
    static const remote_ops ops = {.request = ranges_request, .get = get, .free = free_client};
    AUTO(remote_client) *base = NULL;
    TRY(remote_client_new(sizeof(s3_client), &ops, &s3_storage, address, credentials, &base, error));
    s3_client *self = (s3_client *)base;
    base->outwaits_refusals = true;
    self->started = time(NULL);
    if (!(self->bucket = bytes_to_string(bucket)))
        return fail_memory(error);
    TRY(s3_headers_parse(credentials, &self->headers, error));
    TRY(aws_identity_open(credentials->anonymous, base->timeout, base->context, &self->identity, error));
    TRY(take_settings(self, &self->identity.profile, error));
    *out = STEAL(base);
    return SEQFS_OK;
}

seqfs_status s3_call_once(remote_client *client, http *connection, const s3_request *request, seqfs_error *error) {
    TRY(attempt((s3_client *)client, connection, request, error));
    TRY(http_wait_all(connection, error));
    s3_operation operation = request->operation;
    /* These may fail after their status has been sent. */
    bool needs_result = operation == S3_START_UPLOAD || operation == S3_COMPLETE_UPLOAD || operation == S3_COPY ||
                        operation == S3_COPY_PART;
    AUTO_XML reply = {0};
    if (needs_result || request->reply)
        TRY(xml_read(http_body(connection), &reply, error));
    if (needs_result && *xml_find(&reply, NULL, "Code"))
        return explain(connection, operation, true, &(bool){false}, error);
    if (needs_result && !strstr(xml_root(&reply), "Result"))
        return fail_as(error, ECONNRESET, "the server's reply ends without a result");
    if (request->reply)
        SWAP(*request->reply, reply);
    return SEQFS_OK;
}

static seqfs_status attempt_call(remote_client *client, http *connection, void *request, seqfs_error *error) {
    return s3_call_once(client, connection, request, error);
}

seqfs_status s3_call(remote_client *client, const s3_request *request, seqfs_error *error) {
    return remote_run(client, request->path, true, attempt_call, (void *)request, error);
}
