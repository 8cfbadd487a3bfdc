/* XML, as S3's replies and Hadoop's settings use it. It is parsed by expat, which is loaded on demand. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

typedef struct xml_visitor {
    /* May be NULL. `attributes` holds names and values in turn, and ends with NULL. */
    seqfs_status (*start)(void *context, const char *name, const char **attributes, seqfs_error *error);
    /* At the end of each element. `depth` is 0 for the root, and `text` is what follows the last child, if any. */
    seqfs_status (*end)(void *context, unsigned depth, const char *name, const char *text, seqfs_error *error);
    void *context;
    /* Adds the text of an external entity to `out`. Without this, they stand for nothing. */
    seqfs_status (*load)(void *context, const char *reference, buffer *out, seqfs_error *error);
} xml_visitor;

/* What is not XML is SEQFS_ERR_INVALID. */
RESULT xml_parse(bytes document, const xml_visitor *visitor, seqfs_error *error);

typedef struct xml_element {
    char *name;
    const char *text;
    unsigned depth;
} xml_element;

/* The elements in the order in which they end, so each follows its children. */
typedef ARRAY(xml_element) xml_document;

/* Fills the empty `out`, as far as `text` is XML. */
RESULT xml_read(bytes text, xml_document *out, seqfs_error *error);
void xml_free(xml_document *self);
#define AUTO_XML __attribute__((cleanup(xml_free))) xml_document

/* The root's name, or "" if the text did not get to its end. */
const char *xml_root(const xml_document *self);

/* The text of the last element called `name`, or else "". Unless `parent` is NULL, only its children count. */
const char *xml_find(const xml_document *self, const xml_element *parent, const char *name);
