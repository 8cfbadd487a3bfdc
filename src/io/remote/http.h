/* One HTTP exchange at a time, over connections that are kept. Bytes move only during a call, so a long reply can be
 * taken, and a long body sent, piece by piece. For one thread at a time.
 *
 * A failure's message never holds the URL, which may hold a token. Its errnum tells whether to try again: ECONNREFUSED
 * when nothing was sent, ECONNRESET or ETIMEDOUT when the exchange broke off, and otherwise no.
 *
 * Once the context is cancelled, a wait fails with EINTR: at once, or in a patient exchange after a short silence. */
#pragma once

#include "base/buffer.h"
#include "base/context.h"

#include <time.h>

typedef struct http http;

typedef enum http_scheme {
    HTTP_ANONYMOUS,
    HTTP_NEGOTIATE, /* SPNEGO */
    HTTP_BASIC,     /* what is missing of the user and the password comes from ~/.netrc */
} http_scheme;

typedef struct http_login {
    http_scheme scheme;
    const char *user;
    const char *password;
} http_login;

/* A header, or a parameter of a query before it is encoded. One whose value is NULL is left out. */
typedef struct http_field {
    const char *name;
    const char *value;
} http_field;

typedef struct http_request {
    const char *method;
    const char *url;
    http_login login;
    bool streamed; /* http_send gives the body */
    bool patient;  /* worth finishing after a cancel */
    bytes body;    /* of a PUT or POST that is not streamed. It must outlive the exchange */
    bytes headers; /* each ends with a NUL */
} http_request;

/* libcurl must be loaded. `ca_file` may be NULL. It and `context` must outlive the result. `timeout` is the longest
 * silence, in seconds. */
RESULT http_new(const seqfs_context *context, const char *ca_file, unsigned timeout, http **out, seqfs_error *error);
void http_free(http *self);

/* Drops the previous exchange and starts another. Redirects are left to the caller. */
RESULT http_begin(http *self, const http_request *request, seqfs_error *error);

/* Drops the exchange, and its connection too when it is unfinished. */
void http_end(http *self);

/* Sends a piece of the body, and an empty piece ends it. Nothing more is sent once the server has answered. */
RESULT http_send(http *self, bytes data, seqfs_error *error);

bool http_is_patient(const http *self);

/* Whether the exchange is over. */
bool http_is_done(const http *self);

/* Waits until http_body holds `count` bytes or the reply is complete. */
RESULT http_wait(http *self, size_t count, seqfs_error *error);

/* Waits for all of a reply that is not a file's contents, and so has a limit. */
RESULT http_wait_all(http *self, seqfs_error *error);

/* What has arrived and is not yet consumed. Valid until the next call that can fail. */
bytes http_body(const http *self);
void http_consume(http *self, size_t count);

/* These describe the reply once a wait has succeeded. */
long http_status(const http *self);
int64_t http_length(const http *self);       /* or -1 */
const char *http_redirect(const http *self); /* or NULL; needs the complete reply */
bool http_asks_for(const http *self, http_scheme scheme);
const char *http_header(const http *self, const char *name); /* empty when there is none */

/* For a header that holds a date: its time, or else -1. */
time_t http_date(const http *self, const char *name);

/* How many seconds a refusal's Retry-After asks to wait, or 0. */
double http_retry_after(const http *self);

/* Of the latest exchange; "" before the first. */
const char *http_url(const http *self);

/* Finds the length of a body of which nothing is consumed, by taking all of it if the server does not say. */
RESULT http_measure(http *self, uint64_t *length, seqfs_error *error);

/* Seconds on a clock that never jumps. */
double http_now(void);
