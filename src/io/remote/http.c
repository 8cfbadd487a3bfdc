#include "io/remote/http.h"

#include "base/advice.h"
#include "io/remote/libcurl.h"

#define TRANSFER_BUFFER (256L * 1024)
#define REPLY_LIMIT (64 * MIB)
#define HEAD_LIMIT MIB
#define SILENCE_AFTER_CANCEL 5 /* seconds that a patient exchange bears */

struct http {
    CURLM *multi; /* owns the connections */
    CURL *easy;
    struct curl_slist *headers;
    const seqfs_context *context;
    const char *ca_file;
    unsigned timeout;

    bool active;
    bool patient;
    bool done;
    CURLcode result; /* once done */
    char problem[CURL_ERROR_SIZE];
    double last_heard;
    buffer url;
    buffer head; /* the reply's header lines, each trimmed and with a NUL after it */
    buffer received;
    size_t consumed;
    bytes unsent;
    bool body_ended;
};

double http_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

DEFINE_AUTO(http, http_free)

seqfs_status http_new(const seqfs_context *context, const char *ca_file, unsigned timeout, http **out,
                      seqfs_error *error) {
    AUTO(http) *self = calloc(1, sizeof *self);
    if (!self)
        return fail_memory(error);
    self->context = context;
    self->ca_file = ca_file;
    self->timeout = timeout;
    self->multi = libcurl.multi_init();
    self->easy = libcurl.easy_init();
    if (!self->multi || !self->easy)
        return fail_memory(error);
    *out = STEAL(self);
    return SEQFS_OK;
}

void http_free(http *self) {
    http_end(self);
    libcurl.easy_cleanup(self->easy);
    libcurl.multi_cleanup(self->multi);
    libcurl.slist_free_all(self->headers);
    buffer_free(&self->url);
    buffer_free(&self->head);
    free(self);
}

void http_end(http *self) {
    if (self->active)
        libcurl.multi_remove_handle(self->multi, self->easy);
    self->active = false;
    buffer_free(&self->received);
    self->consumed = 0;
}

static size_t on_receive(char *data, size_t one, size_t count, void *context) {
    (void)one;
    http *self = context;
    self->last_heard = http_now();
    buffer_put(&self->received, bytes_of(data, count));
    return self->received.failed ? 0 : count;
}

static size_t on_header(char *line, size_t one, size_t count, void *context) {
    (void)one;
    http *self = context;
    self->last_heard = http_now();
    if (bytes_start_with(bytes_of(line, count), bytes_of_string("HTTP/"))) /* there may be interim replies */
        buffer_clear(&self->head);
    buffer_put(&self->head, bytes_trim(bytes_of(line, count)));
    buffer_put_u8(&self->head, 0);
    return self->head.failed || self->head.size > HEAD_LIMIT ? 0 : count;
}

static size_t on_send(char *to, size_t one, size_t room, void *context) {
    (void)one;
    http *self = context;
    if (!self->unsent.size)
        return self->body_ended ? 0 : CURL_READFUNC_PAUSE;
    self->last_heard = http_now();
    bytes piece = bytes_first(self->unsent, room);
    bytes_copy(to, piece);
    self->unsent = bytes_after(self->unsent, piece.size);
    return piece.size;
}

/* Gives true when the option could not be set. */
#define SET(option, value) (libcurl.easy_setopt(self->easy, CURLOPT_##option, value) != CURLE_OK)

static bool set_headers(http *self, bytes headers) {
    libcurl.slist_free_all(STEAL(self->headers));
    while (headers.size) {
        struct curl_slist *longer =
            libcurl.slist_append(self->headers, (const char *)bytes_take_item(&headers, 0).data);
        if (!longer)
            return false;
        self->headers = longer;
    }
    return !SET(HTTPHEADER, self->headers);
}

static bool set_options(http *self, const http_request *request) {
    libcurl.easy_reset(self->easy);
    /* A host that is down is given up sooner than one that is slow, so that there is time to try another. */
    long connect_timeout = (long)self->timeout * 1000 / 3;
    if (SET(URL, request->url) || SET(CUSTOMREQUEST, request->method) || SET(ERRORBUFFER, self->problem) ||
        SET(NOSIGNAL, 1L) || SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1) || SET(BUFFERSIZE, TRANSFER_BUFFER) ||
        SET(USERAGENT, "seqfs/" SEQFS_VERSION) || SET(WRITEFUNCTION, on_receive) || SET(WRITEDATA, self) ||
        SET(HEADERFUNCTION, on_header) || SET(HEADERDATA, self) || SET(CONNECTTIMEOUT_MS, connect_timeout) ||
        !set_headers(self, request->headers))
        return false;
    if (self->ca_file && SET(CAINFO, self->ca_file))
        return false;
    if (!strcmp(request->method, "HEAD"))
        return !SET(NOBODY, 1L);
    if (strcmp(request->method, "PUT") != 0 && strcmp(request->method, "POST") != 0)
        return true;
    curl_off_t size = request->streamed ? -1 : (curl_off_t)request->body.size;
    return !(SET(UPLOAD, 1L) || SET(READFUNCTION, on_send) || SET(READDATA, self) || SET(INFILESIZE_LARGE, size));
}

static seqfs_status set_login(http *self, const http_login *login, seqfs_error *error) {
    /* curl authenticates only when it has a user name, though Kerberos ignores it. */
    if (login->scheme == HTTP_NEGOTIATE && (SET(HTTPAUTH, CURLAUTH_NEGOTIATE) || SET(USERPWD, ":")))
        return fail_as(error, EACCES, "the cluster wants Kerberos, which this libcurl lacks" ADVISE_TOKEN);
    if (login->scheme == HTTP_BASIC &&
        ((login->user && SET(USERNAME, login->user)) ||
         (login->password ? SET(PASSWORD, login->password) : SET(NETRC, (long)CURL_NETRC_OPTIONAL))))
        return fail_as(error, EACCES, "this libcurl cannot sign in as the server demands");
    return SEQFS_OK;
}

seqfs_status http_begin(http *self, const http_request *request, seqfs_error *error) {
    http_end(self);
    self->done = false;
    self->patient = request->patient;
    self->problem[0] = '\0';
    self->unsent = request->body;
    self->body_ended = !request->streamed;
    buffer_clear(&self->head);
    buffer_clear(&self->url);
    buffer_printf(&self->url, "%s", request->url);
    if (self->url.failed || !set_options(self, request))
        return fail_memory(error);
    TRY(set_login(self, &request->login, error));
    self->active = libcurl.multi_add_handle(self->multi, self->easy) == CURLM_OK;
    return self->active ? SEQFS_OK : fail_memory(error);
}

static seqfs_status check_result(const http *self, seqfs_error *error) {
    if (!self->done || self->result == CURLE_OK)
        return SEQFS_OK;
    if (self->received.failed || self->result == CURLE_OUT_OF_MEMORY)
        return fail_memory(error);
    quoted cause = quote(bytes_of_string(self->problem[0] ? self->problem : libcurl.easy_strerror(self->result)));
    switch (self->result) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT: /* the only limit that curl has is for connecting */
        return fail_as(error, ECONNREFUSED, "%s", cause.text);
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SEND_FAIL_REWIND:
        return fail_as(error, ECONNRESET, "the connection broke: %s", cause.text);
    case CURLE_PEER_FAILED_VERIFICATION:
        return fail_as(error, EIO, "%s" ADVISE_CACERT, cause.text);
    case CURLE_SSL_CONNECT_ERROR:
        return fail_as(error, EIO, "%s\nif this port does not use TLS, write webhdfs:// or http://", cause.text);
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        return fail_as(error, EIO,
                       "the server does not answer in HTTP\n"
                       "give its web port, and write swebhdfs:// or https:// if it uses TLS");
    default:
        return fail_as(error, EIO, "%s", cause.text);
    }
}

/* Runs the exchange until it is done, `unsent` is empty if it was not, and the body holds `count` bytes. */
static seqfs_status run_until(http *self, size_t count, seqfs_error *error) {
    self->last_heard = http_now();
    for (bool first = true; !self->done && (self->unsent.size || http_body(self).size < count); first = false) {
        double silence = http_now() - self->last_heard;
        if (!self->patient || silence > MIN(SILENCE_AFTER_CANCEL, self->timeout))
            TRY(context_check(self->context, error));
        if (silence > self->timeout)
            return fail_as(error, ETIMEDOUT, "no answer for %u s", self->timeout);
        int number;
        CURLMcode code = first ? CURLM_OK : libcurl.multi_poll(self->multi, NULL, 0, 250, NULL);
        if (code == CURLM_OK)
            code = libcurl.multi_perform(self->multi, &number);
        if (code != CURLM_OK)
            return fail_as(error, EIO, "%s", libcurl.multi_strerror(code));
        const CURLMsg *message = libcurl.multi_info_read(self->multi, &number);
        if (message) {
            self->done = true;
            self->result = message->data.result;
        }
    }
    return SEQFS_OK;
}

seqfs_status http_send(http *self, bytes data, seqfs_error *error) {
    self->unsent = data;
    self->body_ended = !data.size;
    /* This fails only before there is a connection, and then nothing is paused. */
    libcurl.easy_pause(self->easy, CURLPAUSE_CONT);
    seqfs_status status = run_until(self, 0, error);
    self->unsent = bytes_of(NULL, 0);
    TRY(status);
    return check_result(self, error);
}

bool http_is_patient(const http *self) {
    return self->patient;
}

bool http_is_done(const http *self) {
    return self->done;
}

seqfs_status http_wait(http *self, size_t count, seqfs_error *error) {
    if (self->consumed == self->received.size)
        self->consumed = self->received.size = 0;
    TRY(run_until(self, count, error));
    return http_body(self).size >= count ? SEQFS_OK : check_result(self, error);
}

seqfs_status http_wait_all(http *self, seqfs_error *error) {
    TRY(http_wait(self, REPLY_LIMIT, error));
    if (http_body(self).size >= REPLY_LIMIT)
        return fail_as(error, EIO, "the server's reply is over %zu MiB", REPLY_LIMIT / MIB);
    return SEQFS_OK;
}

bytes http_body(const http *self) {
    return bytes_after(buffer_bytes(&self->received), self->consumed);
}

void http_consume(http *self, size_t count) {
    self->consumed += count;
}

long http_status(const http *self) {
    long status = 0;
    libcurl.easy_getinfo(self->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

int64_t http_length(const http *self) {
    curl_off_t length = -1;
    libcurl.easy_getinfo(self->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    return length;
}

const char *http_redirect(const http *self) {
    char *url = NULL;
    libcurl.easy_getinfo(self->easy, CURLINFO_REDIRECT_URL, &url);
    return url;
}

bool http_asks_for(const http *self, http_scheme scheme) {
    long methods = 0;
    libcurl.easy_getinfo(self->easy, CURLINFO_HTTPAUTH_AVAIL, &methods);
    unsigned long wanted = scheme == HTTP_BASIC ? CURLAUTH_BASIC : CURLAUTH_NEGOTIATE;
    return http_status(self) == 401 && ((unsigned long)methods & wanted);
}

const char *http_header(const http *self, const char *name) {
    size_t length = strlen(name);
    for (bytes rest = buffer_bytes(&self->head); rest.size && !self->head.failed;) {
        const char *line = (const char *)bytes_take_item(&rest, 0).data;
        if (!strncasecmp(line, name, length) && line[length] == ':')
            return line + length + 1 + strspn(line + length + 1, " \t");
    }
    return "";
}

time_t http_date(const http *self, const char *name) {
    return libcurl.getdate(http_header(self, name), NULL);
}

double http_retry_after(const http *self) {
    const char *text = http_status(self) >= 400 ? http_header(self, "Retry-After") : "";
    if (!text[strspn(text, "0123456789")])
        return (double)MIN(strtoull(text, NULL, 10), INT32_MAX);
    time_t now = http_date(self, "Date"); /* the two clocks may differ */
    return MAX(difftime(http_date(self, "Retry-After"), now < 0 ? time(NULL) : now), 0);
}

const char *http_url(const http *self) {
    return self->url.size ? (const char *)self->url.data : "";
}

seqfs_status http_measure(http *self, uint64_t *length, seqfs_error *error) {
    *length = (uint64_t)MAX(http_length(self), 0);
    for (size_t count = 1; http_length(self) < 0 && count; *length += count) {
        TRY(http_wait(self, 1, error));
        http_consume(self, count = http_body(self).size);
    }
    return SEQFS_OK;
}
