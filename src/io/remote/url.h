/* The text of addresses and requests. A remote path is absolute and literal until it is put in a URL.
 * All but url_join_path need libcurl to be loaded. */
#pragma once

#include "base/buffer.h"

/* Adds HOST:PORT for `text`, which is HOST[:PORT]. False when it is not. */
bool url_put_authority(buffer *to, bytes text, const char *default_port);

/* The same for the server of an http or https URL. */
bool url_put_server(buffer *to, const char *url);

/* Whether they have the same scheme, host and port. */
bool url_same_origin(const char *a, const char *b);

static inline bool url_is_secure(const char *url) {
    return !strncasecmp(url, "https://", strlen("https://"));
}

/* The path of `name` in `parent`, without ".", ".." or empty components. NULL when memory runs out. */
char *url_join_path(const char *parent, const char *name);

/* These add percent-encoded text and, as buffer_printf does, leave a NUL after it. */
void url_put_path(buffer *to, const char *path);
void url_put_parameter(buffer *to, const char *name, const char *value); /* unless `value` is NULL */
/* For a path that is encoded already, but perhaps for spaces and other characters that a browser would encode. */
void url_put_as_typed(buffer *to, bytes path);

/* Adds what percent-encoded text stands for, in the same way. */
void url_put_decoded(buffer *to, bytes text);

/* Whether what follows :// starts with a user's name or a password, even one with a slash in it. */
bool url_has_login(const char *rest);
