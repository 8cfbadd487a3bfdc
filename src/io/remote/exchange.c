#include "io/remote/exchange.h"

#include "base/advice.h"
#include "base/random.h"
#include "io/remote/url.h"

#include <unistd.h>

#define MOST_REDIRECTS 5
#define MOST_ATTEMPTS 5
#define PAUSE_STEP_MICROSECONDS 100000U
#define MOST_DOUBLINGS 4U
#define LONGEST_WAIT 10    /* time-outs, where a server asks for it */
#define NOTICEABLE_WAIT 10 /* seconds */

/* Replaces `url` with where the reply points. */
static seqfs_status take_redirect(http *connection, buffer *url, seqfs_error *error) {
    TRY(http_wait_all(connection, error));
    const char *target = http_redirect(connection);
    if (!target || !(url_is_secure(target) || !strncasecmp(target, "http://", strlen("http://"))))
        return fail_as(error, EIO, "the server redirects to something other than a web address");
    if (url_is_secure(http_url(connection)) && !url_is_secure(target))
        return fail_as(error, EIO, "the server redirects from TLS to plain HTTP, which seqfs will not follow");
    buffer_clear(url);
    buffer_printf(url, "%s", target);
    return buffer_check(url, error);
}

seqfs_status remote_follow(http *connection, const http_request *request, bool *wants_body, seqfs_error *error) {
    AUTO_BUFFER url = {0};
    http_request step = *request;
    for (unsigned redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
        *wants_body = step.streamed = request->streamed && redirects > 0;
        TRY(http_begin(connection, &step, error));
        if (step.streamed)
            return SEQFS_OK;
        TRY(http_wait(connection, 1, error));
        if (http_status(connection) / 100 != 3)
            return SEQFS_OK;
        TRY(take_redirect(connection, &url, error));
        step.url = (const char *)url.data;
        step.login = url_same_origin(step.url, request->url) ? request->login : (http_login){0};
    }
    return fail_as(error, EIO, "the server redirects more than %d times", MOST_REDIRECTS);
}

http_login remote_login(const remote_client *self) {
    return self->sends_password ? (http_login){HTTP_BASIC, self->user, self->password} : (http_login){0};
}

bool remote_takes_password(remote_client *self, const http *connection, const char *url) {
    if (!http_asks_for(connection, HTTP_BASIC) || !url_is_secure(url) || !url_same_origin(http_url(connection), url))
        return false;
    self->sends_password = true;
    return true;
}

seqfs_status remote_fail_by_status(const http *connection, seqfs_error *error) {
    long status = http_status(connection);
    if (http_asks_for(connection, HTTP_BASIC) && !url_is_secure(http_url(connection)))
        return fail_as(error, EACCES,
                       "the server wants a password, and one is sent only over TLS\nwrite https:// or swebhdfs://");
    if (http_asks_for(connection, HTTP_BASIC))
        return fail_as(error, EACCES, "the server wants a password, and has got none that it accepts" ADVISE_PASSWORD);
    if (status == 401 || status == 403)
        return fail_errno(error, EACCES, "HTTP status %ld", status);
    if (status == 408 || status == 429 || (status >= 502 && status <= 504))
        return fail_as(error, EAGAIN, "the server is unavailable (HTTP status %ld)", status);
    return fail_as(error, EIO, "HTTP status %ld", status);
}

static bool is_network_failure(const seqfs_error *error) {
    return error->errnum == ECONNREFUSED || error->errnum == ECONNRESET || error->errnum == ETIMEDOUT;
}

void remote_give_up(seqfs_error *error) {
    if (is_network_failure(error) || error->errnum == EAGAIN || error->errnum == ENODATA)
        error->errnum = EIO;
}

/* Twice as long after each failure, and up to a quarter shorter by chance, so that clients do not return in step.
 * Never shorter than the server has `asked`. */
static seqfs_status pause_before_retry(const remote_client *self, const remote_retries *retries, double asked,
                                       seqfs_error *error) {
    double earliest = http_now() + asked;
    if (asked >= NOTICEABLE_WAIT)
        context_warn(self->context, SEQFS_OK, "%s: waiting for %.0f s, as the server asks", self->address, asked);
    unsigned rounds = retries->failures - MIN(retries->failures, self->spare_servers);
    unsigned chance = 0;
    IGNORE(random_fill(&chance, sizeof chance, &(seqfs_error){0}));
    for (unsigned steps = rounds ? 1U << MIN(rounds - 1, MOST_DOUBLINGS) : 0;; steps -= steps > 0) {
        if (!retries->cleans_up)
            TRY(context_check(self->context, error));
        if (!steps && http_now() >= earliest)
            return SEQFS_OK;
        usleep(PAUSE_STEP_MICROSECONDS - chance % (PAUSE_STEP_MICROSECONDS / 4));
    }
}

bool remote_retry(remote_client *self, http *connection, remote_retries *retries, seqfs_error *error) {
    if (!retries->failures++)
        retries->first_failure = http_now();
    retries->unreachable = is_network_failure(error);
    retries->was_refused = retries->was_refused || error->errnum == EAGAIN;
    if (connection && self->ops->avoid && (retries->unreachable || error->errnum == EAGAIN))
        self->ops->avoid(self, connection, retries->path, retries->offset, error->errnum);
    bool had_no_effect = error->errnum == ECONNREFUSED || error->errnum == EAGAIN;
    bool may_repeat = had_no_effect || (retries->repeatable && retries->unreachable);
    double asked = may_repeat && connection && !retries->cleans_up ? http_retry_after(connection) : 0;
    bool has_attempts = retries->failures < MOST_ATTEMPTS + self->spare_servers || asked > 0 ||
                        (self->outwaits_refusals && retries->was_refused && !retries->cleans_up);
    if (may_repeat && has_attempts && http_now() - retries->first_failure < self->timeout &&
        asked <= LONGEST_WAIT * self->timeout)
        return pause_before_retry(self, retries, asked, error) == SEQFS_OK;
    if (asked > 0)
        error_add(error, "; it asks to try again in %.0f s", asked);
    remote_give_up(error);
    return false;
}

seqfs_status remote_run(remote_client *self, const char *path, bool repeatable, remote_attempt attempt, void *context,
                        seqfs_error *error) {
    http *connection;
    TRY(remote_borrow(self, &connection, error));
    remote_retries retries = {path, 0, repeatable, .cleans_up = self->context->cancelled};
    seqfs_status status;
    do {
        status = self->abandoned ? context_check(self->context, error) : attempt(self, connection, context, error);
        if (error_is(status, error, EINTR) && self->context->cancelled && http_is_patient(connection))
            self->abandoned = true;
    } while (status != SEQFS_OK && remote_retry(self, connection, &retries, error));
    remote_give_back(self, connection);
    return remote_blame(self, path, status, error);
}
