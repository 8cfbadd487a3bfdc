#include "io/webhdfs/detours.h"

#include "base/lock.h"
#include "io/remote/url.h"
#include "io/webhdfs/request.h"

#include <inttypes.h>
#include <netdb.h>
#include <stdio.h>

/* By then a NameNode has stopped offering a DataNode that is dead. */
#define EXCLUDED_SECONDS 660
#define EXCLUDED_LIMIT KIB

/* The number of roots when `url` is on none. */
static size_t root_of(const hdfs_client *client, const char *url) {
    size_t number = 0;
    while (number <= client->base.spare_servers && !url_same_origin(url, client->roots.items[number]))
        number++;
    return number;
}

bool detours_is_root(const hdfs_client *client, const char *url) {
    return root_of(client, url) <= client->base.spare_servers;
}

char *detours_excluded(hdfs_client *client) {
    HOLD_MUTEX(&client->base.mutex);
    if (http_now() - client->excluded_since > EXCLUDED_SECONDS)
        client->excluded.size = 0;
    return client->excluded.size ? bytes_to_string(buffer_bytes(&client->excluded)) : NULL;
}

static void exclude(hdfs_client *client, const char *node) {
    HOLD_MUTEX(&client->base.mutex);
    buffer *list = &client->excluded;
    if (list->size > EXCLUDED_LIMIT || list->failed)
        buffer_clear(list);
    buffer_printf(list, "%s%s", list->size ? "," : "", node);
    client->excluded_since = http_now();
}

static bool is_served_at(json_object *node, const char *port_name, const char *server) {
    char text[NI_MAXHOST + 16];
    const char *host = reply_string(node, "hostName");
    snprintf(text, sizeof text, "%s:%d", host ? host : "", json_object_get_int(reply_field(node, port_name)));
    return !strcasecmp(text, server);
}

/* A redirect names a DataNode by its host name and web port, but a NameNode or a Router knows it only by its IP address
 * and data port. The locations of a block have both. */
static bool exclude_replica(hdfs_client *client, http *connection, const char *path, uint64_t offset,
                            const char *server) {
    char text[NI_MAXHOST + 64];
    AUTO(json_object) *reply = NULL;
    hdfs_request request = {"GET", path, .reply = &reply};
    snprintf(request.query, sizeof request.query, "GET_BLOCK_LOCATIONS&length=1&offset=%" PRIu64, offset);
    if (hdfs_call_once(&client->base, connection, &request, &(seqfs_error){0}) != SEQFS_OK)
        return false;
    json_object *block = reply_item(reply_field(reply_field(reply, "LocatedBlocks"), "locatedBlocks"), 0);
    json_object *node;
    for (size_t i = 0; (node = reply_item(reply_field(block, "locations"), i)); i++) {
        const char *address = reply_string(node, "ipAddr");
        if (address && (is_served_at(node, "infoPort", server) || is_served_at(node, "infoSecurePort", server))) {
            snprintf(text, sizeof text, "%s:%d", address, json_object_get_int(reply_field(node, "xferPort")));
            exclude(client, text);
            return true;
        }
    }
    return false;
}

/* Where there is no block yet, the IP address alone serves. */
static void exclude_host(hdfs_client *client, const char *host) {
    struct addrinfo *found = NULL;
    char address[NI_MAXHOST];
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found) != 0)
        return;
    if (getnameinfo(found->ai_addr, found->ai_addrlen, address, sizeof address, NULL, 0, NI_NUMERICHOST) == 0)
        exclude(client, address);
    freeaddrinfo(found);
}

void detours_avoid(remote_client *base, http *connection, const char *path, uint64_t offset, int errnum) {
    hdfs_client *client = hdfs_client_of(base);
    size_t failed = root_of(client, http_url(connection));
    if (failed <= base->spare_servers) {
        /* Another thread may have moved on already. */
        atomic_compare_exchange_strong(&client->root, &failed, (failed + 1) % (base->spare_servers + 1));
        return;
    }
    /* One that hangs up may just have met a corrupt block. If it has died, it refuses the next connection. */
    AUTO_BUFFER server = {0};
    if ((errnum != ECONNREFUSED && errnum != ETIMEDOUT) || !url_put_server(&server, http_url(connection)) ||
        server.failed || exclude_replica(client, connection, path, offset, (const char *)server.data))
        return;
    *strrchr((char *)server.data, ':') = '\0';
    exclude_host(client, (const char *)server.data);
}
