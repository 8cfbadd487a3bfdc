#include "io/s3/listing.h"

#include "io/remote/dir.h"
#include "io/remote/url.h"

#define FOLDER_MARK "_$folder$" /* ends the name of an empty object that Hadoop's s3n and EMR make for a directory */

typedef struct lister {
    remote_client *client;
    const char *prefix;
    io_visit visit; /* NULL only counts */
    void *context;
    size_t count;
} lister;

static seqfs_status refuse_listing(const lister *self, seqfs_error *error) {
    return fail_as(error, EIO, "%s/%s: the server's reply is not a listing of S3", self->client->address,
                   quote(bytes_of_string(self->prefix)).text);
}

io_info s3_directory_info(const remote_client *client, const char *path) {
    io_info info = remote_plain_info(client, path, true, bytes_of(NULL, 0));
    info.mtime.tv_sec = info.ctime.tv_sec = ((const s3_client *)client)->started;
    return info;
}

/* Keys are asked for in the encoding of a form, since XML cannot hold every character. */
static seqfs_status put_path(buffer *to, const char *key, bool is_encoded, seqfs_error *error) {
    AUTO_FREE char *spaced = strdup(key);
    if (!spaced)
        return fail_memory(error);
    for (char *plus = spaced; (plus = strchr(plus, '+'));)
        *plus = ' ';
    buffer_printf(to, "/%s", is_encoded ? "" : key);
    if (is_encoded)
        url_put_decoded(to, bytes_of_string(spaced));
    return buffer_check(to, error);
}

/* `entry` is an object, or else a prefix that several have. */
static seqfs_status visit_entry(lister *self, const xml_document *page, const xml_element *entry, bool is_encoded,
                                seqfs_error *error) {
    bool is_directory = !strcmp(entry->name, "Prefix");
    uint64_t size = strtoull(xml_find(page, entry, "Size"), NULL, 10);
    AUTO_BUFFER key = {0};
    TRY(put_path(&key, is_directory ? entry->text : xml_find(page, entry, "Key"), is_encoded, error));
    char *path = (char *)key.data;
    if (!path[1] || strncmp(path + 1, self->prefix, strlen(self->prefix)) != 0)
        return refuse_listing(self, error);
    char *name = path + 1 + strlen(self->prefix);
    size_t length = strlen(name);
    self->count++;
    bool is_mark =
        !is_directory && !size && (!length || !strcmp(name + length - MIN(length, strlen(FOLDER_MARK)), FOLDER_MARK));
    if (!self->visit || is_mark)
        return SEQFS_OK;
    if (length && name[length - 1] == '/') {
        name[length - 1] = '\0';
        is_directory = is_directory || !size;
    }
    if (!remote_name_is_plain(name)) {
        context_warn(self->client->context, SEQFS_OK, "%s%s%s: is left out, since no file can have such a name",
                     self->client->address, quote(bytes_of_string(path)).text, is_directory ? "/" : "");
        return SEQFS_OK;
    }
    io_info info = s3_directory_info(self->client, path);
    if (!is_directory) {
        struct tm time = {0};
        bool has_time = strptime(xml_find(page, entry, "LastModified"), "%Y-%m-%dT%H:%M:%S", &time);
        info = remote_plain_info(self->client, path, false, bytes_of_string(xml_find(page, entry, "ETag")));
        info.size = size;
        info.mtime.tv_sec = info.ctime.tv_sec = has_time ? timegm(&time) : 0;
    }
    return self->visit(self->context, name, &info, error);
}

/* Replaces `page`, which starts empty, with the one that follows it. SEQFS_END after the last. */
static seqfs_status list_page(lister *self, xml_document *page, seqfs_error *error) {
    AUTO_XML before = {0};
    SWAP(before, *page);
    const char *token = xml_find(&before, NULL, "NextContinuationToken");
    s3_request request = {S3_LIST, "/", .reply = page,
                          .query = {{"continuation-token", *token ? token : NULL},
                                    {"delimiter", "/"},
                                    {"encoding-type", "url"},
                                    {"list-type", "2"},
                                    {"max-keys", self->visit ? NULL : "2"},
                                    {"prefix", self->prefix}}};
    seqfs_status status = s3_call(self->client, &request, error);
    TRY(error_is(status, error, ENOENT) ? error_add_line(error, "check the bucket's name and the endpoint") : status);
    if (strcmp(xml_root(page), "ListBucketResult") != 0)
        return refuse_listing(self, error);
    bool is_encoded = *xml_find(page, NULL, "EncodingType");
    FOR_ITEMS (each, page)
        if ((each->depth == 1 && !strcmp(each->name, "Contents")) ||
            (each->depth == 2 && !strcmp(each->name, "Prefix")))
            TRY(visit_entry(self, page, each, is_encoded, error));
    if (strcmp(xml_find(page, NULL, "IsTruncated"), "true") != 0)
        return SEQFS_END;
    const char *next = xml_find(page, NULL, "NextContinuationToken");
    if (!*next || !strcmp(next, token))
        return refuse_listing(self, error);
    return self->visit || !self->count ? context_check(self->client->context, error) : SEQFS_END;
}

static seqfs_status list_pages(lister *self, const char *path, seqfs_error *error) {
    AUTO_XML page = {0};
    AUTO_FREE char *prefix = string_printf("%s%s", path + 1, path[1] ? "/" : "");
    if (!(self->prefix = prefix))
        return fail_memory(error);
    for (;;)
        TRY(list_page(self, &page, error));
}

seqfs_status s3_list(io_dir *dir, io_visit visit, void *context, seqfs_error *error) {
    return list_pages(&(lister){remote_dir_client(dir), .visit = visit, .context = context}, remote_dir_path(dir),
                      error);
}

seqfs_status s3_is_directory(remote_client *client, const char *path, bool *out, seqfs_error *error) {
    lister self = {.client = client};
    seqfs_status status = list_pages(&self, path, error);
    *out = status == SEQFS_END && (self.count || !path[1]);
    return status == SEQFS_END ? SEQFS_OK : status;
}
