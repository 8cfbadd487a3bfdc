#include "io/remote/xml.h"

#include "base/on_demand.h"

#include <expat.h>

#define ELEMENT_LIMIT (4 * MIB) /* of a document that is held whole */

/* clang-format off */
#define EXPAT_FUNCTIONS(X) \
    X(ErrorString) X(GetCurrentLineNumber) X(GetErrorCode) X(Parse) X(ParserCreate) X(ParserFree) \
    X(SetCharacterDataHandler) X(SetElementHandler) X(SetUserData) X(ExternalEntityParserCreate) \
    X(SetExternalEntityRefHandler) X(SetExternalEntityRefHandlerArg)
/* clang-format on */

#define POINTER(name) __typeof__(XML_##name) *(name);
static struct { EXPAT_FUNCTIONS(POINTER) } expat;

#define ROW(name) {"XML_" #name, (void *)&expat.name},
static const on_demand_function functions[] = {EXPAT_FUNCTIONS(ROW)};
static on_demand library = {.file = "libexpat.so.1",
                            .release = "expat 2.0",
                            .users = "S3 and Hadoop's settings",
                            .functions = functions,
                            .function_count = COUNT_OF(functions)};

typedef struct parsing {
    const xml_visitor *visitor;
    XML_Parser parser; /* of the innermost entity */
    unsigned depth;
    buffer text;
    seqfs_status status;
    seqfs_error *error;
} parsing;

static void on_start(void *context, const char *name, const char **attributes) {
    parsing *self = context;
    self->depth++;
    self->text.size = 0;
    if (self->status == SEQFS_OK && self->visitor->start)
        self->status = self->visitor->start(self->visitor->context, name, attributes, self->error);
}

static void on_text(void *context, const char *text, int size) {
    buffer_put(&((parsing *)context)->text, bytes_of(text, (size_t)size));
}

static void on_end(void *context, const char *name) {
    parsing *self = context;
    buffer_put_u8(&self->text, 0);
    if (self->status == SEQFS_OK)
        self->status = buffer_check(&self->text, self->error);
    if (self->status == SEQFS_OK)
        self->status =
            self->visitor->end(self->visitor->context, --self->depth, name, (char *)self->text.data, self->error);
    self->text.size = 0;
}

static void parse_and_free(parsing *self, XML_Parser parser, bytes text) {
    XML_Parser outer = self->parser;
    self->parser = parser;
    if (expat.Parse(parser, (const char *)text.data, (int)text.size, 1) != XML_STATUS_OK && self->status == SEQFS_OK)
        self->status =
            fail(self->error, SEQFS_ERR_INVALID, "line %lu is not XML: %s",
                 (unsigned long)expat.GetCurrentLineNumber(parser), expat.ErrorString(expat.GetErrorCode(parser)));
    expat.ParserFree(parser);
    self->parser = outer;
}

/* Expat passes the handler's argument in place of a parser. */
static int on_entity(XML_Parser argument, const char *scope, const char *base, const char *reference, const char *id) {
    (void)base, (void)id;
    parsing *self = (void *)argument;
    AUTO_BUFFER text = {0};
    if (self->status == SEQFS_OK)
        self->status = self->visitor->load(self->visitor->context, reference, &text, self->error);
    if (self->status != SEQFS_OK)
        return XML_STATUS_ERROR;
    XML_Parser inner = expat.ExternalEntityParserCreate(self->parser, scope, NULL);
    if (inner)
        parse_and_free(self, inner, buffer_bytes(&text));
    else
        self->status = fail_memory(self->error);
    return self->status == SEQFS_OK ? XML_STATUS_OK : XML_STATUS_ERROR;
}

seqfs_status xml_parse(bytes document, const xml_visitor *visitor, seqfs_error *error) {
    TRY(on_demand_load(&library, error));
    XML_Parser parser = expat.ParserCreate(NULL);
    if (!parser)
        return fail_memory(error);
    parsing self = {visitor, .error = error};
    expat.SetUserData(parser, &self);
    expat.SetElementHandler(parser, on_start, on_end);
    expat.SetCharacterDataHandler(parser, on_text);
    expat.SetExternalEntityRefHandler(parser, visitor->load ? on_entity : NULL);
    expat.SetExternalEntityRefHandlerArg(parser, &self);
    parse_and_free(&self, parser, document);
    buffer_free(&self.text);
    return self.status;
}

static seqfs_status add_element(void *context, unsigned depth, const char *name, const char *text, seqfs_error *error) {
    xml_document *self = context;
    if (self->count == ELEMENT_LIMIT)
        return fail_as(error, EIO, "the server's reply has too many elements");
    AUTO_FREE char *both = string_printf("%s%c%s", name, '\0', text);
    TRY(both ? array_push(self, ((xml_element){both, both + strlen(name) + 1, depth}), error) : fail_memory(error));
    both = NULL;
    return SEQFS_OK;
}

seqfs_status xml_read(bytes text, xml_document *out, seqfs_error *error) {
    seqfs_status status = xml_parse(bytes_trim(text), &(xml_visitor){NULL, add_element, .context = out}, error);
    return status == SEQFS_ERR_INVALID ? SEQFS_OK : status;
}

void xml_free(xml_document *self) {
    FOR_ITEMS (each, self)
        free(each->name);
    array_free(self);
}

const char *xml_root(const xml_document *self) {
    return self->count && !array_last(self)->depth ? array_last(self)->name : "";
}

const char *xml_find(const xml_document *self, const xml_element *parent, const char *name) {
    for (size_t i = parent ? (size_t)(parent - self->items) : self->count; i-- > 0;) {
        const xml_element *each = &self->items[i];
        if (parent && each->depth <= parent->depth)
            break;
        if ((!parent || each->depth == parent->depth + 1) && !strcmp(each->name, name))
            return each->text;
    }
    return "";
}
