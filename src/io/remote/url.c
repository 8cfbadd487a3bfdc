#include "io/remote/url.h"

#include "io/remote/libcurl.h"

#include <ctype.h>

DEFINE_AUTO(CURLU, libcurl.url_cleanup)

static bool put_server(buffer *to, const char *url, const char *default_port) {
    AUTO(CURLU) *parts = libcurl.url();
    char *host = NULL;
    char *port = NULL;
    if (!parts || libcurl.url_set(parts, CURLUPART_URL, url, 0) || libcurl.url_get(parts, CURLUPART_HOST, &host, 0))
        return false;
    CURLUcode code = libcurl.url_get(parts, CURLUPART_PORT, &port, 0);
    buffer_printf(to, "%s:%s", host, port ? port : default_port);
    libcurl.free(host);
    libcurl.free(port);
    return code == CURLUE_OK || code == CURLUE_NO_PORT;
}

bool url_put_authority(buffer *to, bytes text, const char *default_port) {
    AUTO_BUFFER url = {0};
    buffer_printf(&url, "http://%.*s", (int)text.size, text.size ? (const char *)text.data : "");
    return !url.failed && !strpbrk((char *)url.data, "?#") && put_server(to, (char *)url.data, default_port);
}

bool url_put_server(buffer *to, const char *url) {
    return put_server(to, url, url_is_secure(url) ? "443" : "80");
}

bool url_same_origin(const char *a, const char *b) {
    AUTO_BUFFER one = {0};
    AUTO_BUFFER other = {0};
    return url_is_secure(a) == url_is_secure(b) && url_put_server(&one, a) && url_put_server(&other, b) &&
           !one.failed && !other.failed && !strcasecmp((char *)one.data, (char *)other.data);
}

char *url_join_path(const char *parent, const char *name) {
    AUTO_BUFFER path = {0};
    buffer_put_string(&path, strcmp(parent, "/") ? parent : "");
    for (const char *rest = name; *rest; rest += strspn(rest, "/")) {
        bytes component = bytes_of(rest, strcspn(rest, "/"));
        rest += component.size;
        if (bytes_is(component, "..")) {
            while (path.size && path.data[--path.size] != '/')
                continue;
        } else if (component.size && !bytes_is(component, ".")) {
            buffer_put_u8(&path, '/');
            buffer_put(&path, component);
        }
    }
    buffer_printf(&path, "%s", path.size ? "" : "/");
    return path.failed ? NULL : (char *)STEAL(path.data);
}

static void put_escaped(buffer *to, const char *before, const char *text, size_t length) {
    /* curl takes a length of 0 to mean the whole string. */
    char *escaped = libcurl.easy_escape(NULL, length ? text : "", (int)length);
    if (escaped)
        buffer_printf(to, "%s%s", before, escaped);
    else
        to->failed = true;
    libcurl.free(escaped);
}

void url_put_path(buffer *to, const char *path) {
    while (*path++ == '/') {
        size_t length = strcspn(path, "/");
        put_escaped(to, "/", path, length);
        path += length;
    }
}

void url_put_parameter(buffer *to, const char *name, const char *value) {
    if (!value)
        return;
    buffer_printf(to, "&%s", name);
    put_escaped(to, "=", value, strlen(value));
}

void url_put_as_typed(buffer *to, bytes path) {
    buffer_printf(to, "%s", "");
    for (size_t i = 0; i < path.size; i++) {
        uint8_t each = path.data[i];
        bool is_escape = i + 2 < path.size && isxdigit(path.data[i + 1]) && isxdigit(path.data[i + 2]);
        if (each <= ' ' || each >= 0x7f || strchr("\"<>\\^`{|}", each) || (each == '%' && !is_escape))
            buffer_printf(to, "%%%02X", each);
        else
            buffer_printf(to, "%c", each);
    }
}

void url_put_decoded(buffer *to, bytes text) {
    char *plain = libcurl.easy_unescape(NULL, text.size ? (const char *)text.data : "", (int)text.size, NULL);
    if (plain)
        buffer_printf(to, "%s", plain);
    else
        to->failed = true;
    libcurl.free(plain);
}

bool url_has_login(const char *rest) {
    size_t size = strcspn(rest, "/?#");
    if (memchr(rest, '@', size))
        return true;
    const char *colon = memrchr(rest, ':', size);
    bool has_odd_port = colon && !memchr(colon, ']', size - (size_t)(colon - rest)) && !memchr(rest, ',', size) &&
                        colon + 1 + strspn(colon + 1, "0123456789") != rest + size;
    return has_odd_port && strchr(rest, '@');
}
