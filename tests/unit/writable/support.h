/* What the tests of the Writable layer share. */
#pragma once

#include "../unit.h"
#include "writable/key_type.h"
#include "writable/value_type.h"

#define CUSTOM "com.example.Custom"

/* `class_name` is as a user would type it. */
bytes class_of(const char *class_name);
schema *open_key(const char *class_name, const char *spelled);
schema *open_value(const char *class_name, const char *spelled);

/* The bytes of hexadecimal digits with any spaces between pairs. They last for the next three calls. */
bytes hex(const char *digits);

void expect_bytes(bytes got, bytes wanted);
void expect_text(const buffer *got, const char *wanted);

/* The call gave `wanted`, and its message contains `part`. */
void expect_failure(seqfs_status got, seqfs_status wanted, const char *part);

/* Up to `longest` bytes, most of them special to UTF-8, JSON or names. */
void put_awkward_bytes(uint64_t *seed, size_t longest, buffer *out);
