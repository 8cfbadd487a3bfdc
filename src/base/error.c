#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Writes the caller's variadic arguments at `at` in the message, as far as they fit. */
#define FORMAT_AT(error, at, format)                                                                                   \
    do {                                                                                                               \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        size_t start = (at);                                                                                           \
        vsnprintf((error)->message + start, sizeof(error)->message - start, format, arguments);                        \
        va_end(arguments);                                                                                             \
    } while (0)

static void add_text(seqfs_error *error, const char *text) {
    size_t used = strlen(error->message);
    size_t count = strnlen(text, sizeof error->message - used - 1);
    memcpy(error->message + used, text, count);
    error->message[used + count] = '\0';
}

void error_set(seqfs_error *error, seqfs_status status, int errnum, const char *format, ...) {
    int closest = status == SEQFS_ERR_INVALID ? EINVAL : status == SEQFS_ERR_BUSY ? EBUSY : EIO;
    error->status = status;
    error->errnum = errnum ? errnum : closest;
    FORMAT_AT(error, 0, format);
}

void error_set_errno(seqfs_error *error, int errnum, const char *format, ...) {
    error->status = SEQFS_ERR_SYSTEM;
    error->errnum = errnum;
    FORMAT_AT(error, 0, format);
    char text[128];
    add_text(error, ": ");
    add_text(error, strerror_r(errnum, text, sizeof text));
}

seqfs_status error_prefix(seqfs_error *error, const char *format, ...) {
    seqfs_error cause = *error;
    FORMAT_AT(error, 0, format);
    add_text(error, ": ");
    add_text(error, cause.message);
    return error->status;
}

void error_drop_subject(seqfs_error *error, const char *subject) {
    size_t size = strlen(subject);
    if (!strncmp(error->message, subject, size) && !strncmp(error->message + size, ": ", 2))
        memmove(error->message, error->message + size + 2, strlen(error->message + size + 2) + 1);
}

seqfs_status error_add(seqfs_error *error, const char *format, ...) {
    FORMAT_AT(error, strlen(error->message), format);
    return error->status;
}

seqfs_status error_add_line(seqfs_error *error, const char *format, ...) {
    add_text(error, "\n");
    FORMAT_AT(error, strlen(error->message), format);
    return error->status;
}

/* C0 controls, DEL, and the UTF-8 form of the C1 controls: terminals act on all of them. */
static bool is_control(seqfs_bytes text, size_t i) {
    const uint8_t *byte = text.data + i;
    bool starts_c1 = byte[0] == 0xc2 && i + 1 < text.size && (byte[1] & 0xe0) == 0x80;
    bool ends_c1 = i > 0 && byte[-1] == 0xc2 && (byte[0] & 0xe0) == 0x80;
    return *byte < 0x20 || *byte == 0x7f || starts_c1 || ends_c1;
}

quoted quote(seqfs_bytes text) {
    quoted out = {{0}};
    size_t used = 0;
    size_t i = 0;
    for (; i < text.size && used + sizeof "\\x00..." <= sizeof out.text; i++) {
        if (is_control(text, i))
            used += (size_t)snprintf(out.text + used, sizeof out.text - used, "\\x%02x", text.data[i]);
        else
            out.text[used++] = (char)text.data[i];
    }
    if (i < text.size)
        memcpy(out.text + used, "...", sizeof "...");
    return out;
}
