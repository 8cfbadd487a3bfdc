#include "tasks/get.h"

#include "archive/view/view.h"
#include "store/store.h"
#include "writable/printer.h"

static seqfs_status parse_spelled(const part *of, bytes spelled, bool decoded, buffer *out, seqfs_error *error) {
    const seq_format *format = &of->data.header.format;
    view_options seen = of->view->options;
    seen.decode = decoded;
    seen.key_schema = of->view->takes_key_schema && !decoded ? NULL : seen.key_schema;
    seen.field = NULL;
    decode_options asked = view_options_for_keys(&seen, format);
    AUTO(schema) *keys = NULL;
    TRY(schema_open(format->key_class, &asked, &keys, error));
    seqfs_status status = printer_parse_text(keys, spelled, out, error);
    return status == SEQFS_ERR_INVALID
               ? error_prefix(error, "it is no %s in its printed form", quote(format->key_class).text)
               : status;
}

seqfs_status key_sort_spelled(const part *of, bytes spelled, bool decoded, buffer *out, seqfs_error *error) {
    if (decoded && schema_why_lossy(of->view->keys)) /* such keys sort by their spelling */
        return buffer_set(out, spelled, error);
    AUTO_BUFFER serialised = {0};
    AUTO_BUFFER scratch = {0};
    bytes key = {0};
    TRY(parse_spelled(of, spelled, decoded, &serialised, error));
    TRY(view_sort_given_key(of->view, buffer_bytes(&serialised), &scratch, &key, error));
    return buffer_set(out, key, error);
}

/* SEQFS_END when no record has the key. */
static seqfs_status send_each(tree *files, bytes key, const sink *to, seqfs_error *error) {
    seqfs_status status;
    int64_t position = 0;
    for (node *found; (status = tree_find_key(files, key, &position, &found, error)) == SEQFS_OK;) {
        status = to ? tree_read_all(files, found, *to, error) : SEQFS_OK;
        tree_release(files, found, 1);
        if (status == SEQFS_ERR_DAMAGED || status == SEQFS_ERR_INVALID) /* its repeats may be sound */
            context_note_fault(tree_context(files), status, error);
        else
            TRY(status);
    }
    return status == SEQFS_END && position ? SEQFS_OK : status;
}

/* The decoded spelling comes first, since a number can look like hexadecimal bytes. */
static seqfs_status send_spelled(tree *files, const part *of, bytes spelled, const sink *to, seqfs_error *error) {
    AUTO_BUFFER key = {0};
    bool is_a_key = false;
    for (int decoded = of->view->options.decode; decoded >= 0; decoded--) {
        seqfs_status status = key_sort_spelled(of, spelled, decoded, &key, error);
        if (status == SEQFS_ERR_INVALID)
            continue;
        TRY(status);
        is_a_key = true;
        if ((status = send_each(files, buffer_bytes(&key), to, error)) != SEQFS_END)
            return status;
    }
    return is_a_key ? fail_as(error, ENOENT, "there is no such key") : SEQFS_ERR_INVALID;
}

seqfs_status task_get(tree *files, bytes spelled, const sink *to, seqfs_error *error) {
    if (tree_is_writable(files)) /* a commit would replace the table meanwhile */
        return fail(error, SEQFS_ERR_INVALID, "this call needs an archive that is open read-only");
    store *archive = tree_store(files);
    if (!archive)
        return fail_as(error, EISDIR, "%s: is a tree of archives", tree_path(files));
    seqfs_status status = send_spelled(files, table_part(store_table(archive), 0), spelled, to, error);
    return status == SEQFS_OK ? status : error_prefix(error, "%s: %s", tree_path(files), quote(spelled).text);
}
