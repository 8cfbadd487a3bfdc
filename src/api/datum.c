#include "api/datum.h"

#include "archive/files.h"
#include "tasks/get.h"
#include "writable/items.h"

seqfs_status given_serialise(const seqfs_datum *given, const schema *type, const char *side, buffer *out,
                             seqfs_error *error) {
    if (given->form == SEQFS_SERIALISED) {
        buffer_put(out, given->bytes);
        return buffer_check(out, error);
    }
    if (given->form != SEQFS_PRINTED && given->form != SEQFS_DECODED)
        return fail(error, SEQFS_ERR_INVALID, "the %s has no form that libseqfs %s knows", side, SEQFS_VERSION);
    seqfs_status status = given->form == SEQFS_PRINTED ? printer_parse_text(type, given->bytes, out, error)
                                                       : items_serialise(type, given->items, out, error);
    return status == SEQFS_OK ? status : error_prefix(error, "the %s does not fit", side);
}

void sort_key_free(sort_key *self) {
    buffer_free(&self->made);
    buffer_free(&self->scratch);
}

seqfs_status given_sort_key(const seqfs_datum *given, const part *of, const schema *keys, sort_key *out,
                            seqfs_error *error) {
    if (given->form == SEQFS_SERIALISED)
        return view_sort_given_key(of->view, given->bytes, &out->scratch, &out->key, error);
    if (given->form == SEQFS_PRINTED) {
        if (key_sort_spelled(of, given->bytes, of->view->options.decode, &out->made, error) != SEQFS_OK)
            return error_prefix(error, "%s", quote(given->bytes).text);
    } else if (given->form == SEQFS_DECODED && schema_why_lossy(of->view->keys) &&
               items_need_name(keys, given->items)) {
        TRY(items_put_name(given->items, &out->made, error));
    } else {
        TRY(given_serialise(given, keys, "key", &out->made, error));
        return view_sort_given_key(of->view, buffer_bytes(&out->made), &out->scratch, &out->key, error);
    }
    out->key = buffer_bytes(&out->made);
    return SEQFS_OK;
}
