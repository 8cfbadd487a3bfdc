#include "io/webhdfs/settings.h"

#include "io/address.h"
#include "io/input.h"
#include "io/local.h"
#include "io/remote/url.h"
#include "io/remote/xml.h"

#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define FILE_LIMIT (16 * MIB)
#define DEPTH_LIMIT 32        /* of included files */
#define SUBSTITUTION_LIMIT 20 /* in one value, as in Hadoop */

/* Those of Hadoop's deprecated keys that stand for a setting that seqfs reads. */
static const struct {
    const char *old;
    const char *current;
} renamed[] = {
    {"fs.default.name", "fs.defaultFS"},
    {"dfs.umaskmode", "fs.permissions.umask-mode"},
    {"dfs.http.address", "dfs.namenode.http-address"},
    {"dfs.https.address", "dfs.namenode.https-address"},
    {"dfs.federation.nameservices", "dfs.nameservices"},
};

static const char *current_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (!strcmp(name, renamed[i].old))
            return renamed[i].current;
    return name;
}

static void property_free(hadoop_property *self) {
    free(self->name);
    free(self->value);
    *self = (hadoop_property){0};
}

void hadoop_settings_free(hadoop_settings *self) {
    FOR_ITEMS (each, self)
        property_free(each);
    array_free(self);
}

/* The last value counts, up to the first that is final. NULL when there is none. */
static const char *stored_value(const hadoop_settings *self, const char *name) {
    const char *found = NULL;
    name = current_name(name);
    for (size_t i = 0; i < self->count; i++) {
        const hadoop_property *each = &self->items[i];
        if (strcmp(current_name(each->name), name) != 0)
            continue;
        found = each->value ? each->value : found;
        if (each->is_final)
            break;
    }
    return found;
}

bool hadoop_has_setting(const hadoop_settings *self, const char *name) {
    return stored_value(self, name) != NULL;
}

/* One file, as it is parsed. */
typedef struct site_file {
    hadoop_settings *into;
    const char *directory; /* that holds the site files */
    const char *path;
    unsigned depth;
    hadoop_property property;
    char *missing; /* NULL, or what the open <include> names in vain */
    bool in_fallback;
} site_file;

static seqfs_status read_file(site_file *self, seqfs_error *error);

static const char *without_prefix(const char *name) {
    return strchr(name, ':') ? strchr(name, ':') + 1 : name;
}

static seqfs_status take_field(hadoop_property *to, const char *field, bytes text, seqfs_error *error) {
    char **kept = !strcmp(field, "name") ? &to->name : !strcmp(field, "value") ? &to->value : NULL;
    if (!strcmp(field, "final"))
        to->is_final = bytes_is(text, "true");
    if (!kept)
        return SEQFS_OK;
    free(*kept);
    return (*kept = bytes_to_string(text)) ? SEQFS_OK : fail_memory(error);
}

/* Gives the path that a file: address or a path stands for, where a relative one starts at `directory`. */
static seqfs_status locate(bytes directory, const char *reference, buffer *out, seqfs_error *error) {
    const char *path = io_local_path(reference);
    TRY(io_require_path(path, error));
    if (*path != '/')
        buffer_printf(out, "%.*s/", (int)directory.size, directory.data);
    if (path == reference)
        buffer_printf(out, "%s", path);
    else
        url_put_decoded(out, bytes_of_string(path));
    return buffer_check(out, error);
}

/* Hadoop searches its class path, which it cannot leave by "..", and then the working directory. */
static seqfs_status include(site_file *self, const char *reference, seqfs_error *error) {
    AUTO_BUFFER found = {0};
    if (locate(bytes_of_string(self->directory), reference, &found, error) != SEQFS_OK)
        return error_prefix(error, "<include>");
    const char *path = (const char *)found.data;
    if (!strncmp(reference, "../", strlen("../")) || access(path, F_OK) != 0)
        path = reference;
    if (access(path, F_OK) == 0)
        return read_file(&(site_file){self->into, self->directory, path, .depth = self->depth + 1}, error);
    free(self->missing);
    return (self->missing = strdup(reference)) ? SEQFS_OK : fail_memory(error);
}

static seqfs_status on_start(void *context, const char *element, const char **attributes, seqfs_error *error) {
    site_file *self = context;
    element = without_prefix(element);
    self->in_fallback = self->in_fallback || !strcmp(element, "fallback");
    if (!strcmp(element, "property"))
        property_free(&self->property);
    for (; *attributes; attributes += 2) {
        if (!strcmp(element, "property"))
            TRY(take_field(&self->property, without_prefix(attributes[0]), bytes_of_string(attributes[1]), error));
        else if (!strcmp(element, "include") && !strcmp(without_prefix(attributes[0]), "href"))
            TRY(include(self, attributes[1], error));
    }
    return SEQFS_OK;
}

static seqfs_status on_end(void *context, unsigned depth, const char *element, const char *text, seqfs_error *error) {
    (void)depth;
    site_file *self = context;
    element = without_prefix(element);
    if (!strcmp(element, "include")) {
        if (self->missing && !self->in_fallback)
            return fail(error, SEQFS_ERR_INVALID, "includes %s, which is missing",
                        quote(bytes_of_string(self->missing)).text);
        free(STEAL(self->missing));
        self->in_fallback = false;
    } else if (!strcmp(element, "property") && self->property.name && (self->missing || !self->in_fallback)) {
        TRY(array_push(self->into, self->property, error));
        self->property = (hadoop_property){0};
    } else if (*text || !strcmp(element, "final")) { /* an empty <value> leaves an earlier one */
        bytes field = bytes_of_string(text);
        TRY(take_field(&self->property, element, strcmp(element, "name") ? field : bytes_trim(field), error));
    }
    return SEQFS_OK;
}

static seqfs_status load_text(const char *path, buffer *out, seqfs_error *error) {
    int errnum = input_read_file(path, FILE_LIMIT, out);
    if (errnum)
        return fail_errno(error, errnum, "%s", path);
    return out->size > FILE_LIMIT ? fail(error, SEQFS_ERR_INVALID, "%s: is too large", path) : SEQFS_OK;
}

static seqfs_status on_entity(void *context, const char *reference, buffer *out, seqfs_error *error) {
    const char *own = ((site_file *)context)->path;
    const char *slash = strrchr(own, '/');
    AUTO_BUFFER path = {0};
    TRY(locate(slash ? bytes_of(own, (size_t)(slash - own)) : bytes_of_string("."), reference, &path, error));
    return load_text((const char *)path.data, out, error);
}

static seqfs_status read_file(site_file *self, seqfs_error *error) {
    AUTO_BUFFER text = {0};
    if (self->depth > DEPTH_LIMIT)
        return fail(error, SEQFS_ERR_INVALID, "%s: includes itself", self->path);
    TRY(load_text(self->path, &text, error));
    seqfs_status status = xml_parse(buffer_bytes(&text), &(xml_visitor){on_start, on_end, self, on_entity}, error);
    property_free(&self->property);
    free(self->missing);
    return status == SEQFS_OK ? status : error_prefix(error, "%s", self->path);
}

static seqfs_status read_directory(const char *directory, hadoop_settings *out, seqfs_error *error) {
    static const char *const names[] = {"core-site.xml", "hdfs-site.xml", "hdfs-rbf-site.xml"};
    AUTO(io_dir) *dir = NULL;
    TRY(io_local_dir(directory, &dir, error));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_BUFFER path = {0};
        io_info info;
        TRY(io_stat_if_present(dir, names[i], &info, error));
        TRY(locate(bytes_of_string(directory), names[i], &path, error));
        if (info.mode)
            TRY(read_file(&(site_file){out, directory, .path = (const char *)path.data}, error));
    }
    return SEQFS_OK;
}

seqfs_status hadoop_settings_load(hadoop_settings *out, seqfs_error *error) {
    const char *directory = secure_getenv("HADOOP_CONF_DIR");
    const char *home = secure_getenv("HADOOP_HOME");
    const char *variable = "HADOOP_CONF_DIR";
    char path[PATH_MAX];
    *out = (hadoop_settings){0};
    if ((!directory || !*directory) && home && *home) {
        snprintf(path, sizeof path, "%s/conf/hadoop-env.sh", home);
        snprintf(path, sizeof path, "%s/%s", home, access(path, F_OK) == 0 ? "conf" : "etc/hadoop");
        directory = access(path, F_OK) == 0 ? path : NULL;
        variable = "HADOOP_HOME";
    }
    if (!directory || !*directory || read_directory(directory, out, error) == SEQFS_OK)
        return SEQFS_OK;
    if (error->errnum == ENOENT)
        error->errnum = EINVAL; /* ENOENT would say that the archive is missing */
    return error_prefix(error, "%s", variable);
}

/* `text` is NAME, NAME-DEFAULT for when that is not set, or NAME:-DEFAULT for when it is empty too. */
static bytes environment_value(char *text) {
    char *dash = strchr(text, '-');
    bool has_colon = dash && dash > text && dash[-1] == ':';
    if (dash)
        *(dash - has_colon) = '\0';
    const char *value = secure_getenv(text);
    if (dash && (!value || (has_colon && !*value)))
        value = dash + 1;
    return value ? bytes_of_string(value) : bytes_of(NULL, 0);
}

/* A system property of Java's: the last -D that Hadoop's scripts would pass, or else one about the user. */
static bytes java_property(const char *name, char *room, size_t room_size) {
    static const char *const variables[] = {"HADOOP_OPTS", "HADOOP_CLIENT_OPTS"};
    bytes found = bytes_of(NULL, 0);
    size_t size = strlen(name);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        for (const char *word = secure_getenv(variables[i]); word && *(word += strspn(word, " \t\n"));) {
            size_t length = strcspn(word, " \t\n");
            if (!strncmp(word, "-D", 2) && !strncmp(word + 2, name, size) && word[size + 2] == '=')
                found = bytes_after(bytes_of(word, length), size + 3);
            word += length;
        }
    }
    struct passwd entry;
    struct passwd *user = NULL;
    if (!found.data && (!strcmp(name, "user.name") || !strcmp(name, "user.home")))
        getpwuid_r(getuid(), &entry, room, room_size, &user);
    return user ? bytes_of_string(strcmp(name, "user.name") ? user->pw_dir : user->pw_name) : found;
}

/* The first ${NAME} whose name holds no space or dollar sign, so that the innermost goes first. */
static bytes find_variable(const char *text) {
    for (const char *start = text; (start = strstr(start, "${")); start++) {
        size_t size = strcspn(start + 2, "} $");
        if (size && start[2 + size] == '}')
            return bytes_of(start, size + 3);
    }
    return bytes_of(NULL, 0);
}

/* Puts `text` into `out` with its first variable replaced. NOT_FOUND when it has none, or that has no value, which ends
 * the replacing. OVER_LIMIT when the value holds the variable itself. */
static seqfs_status substitute(const hadoop_settings *self, const char *text, buffer *out) {
    bytes variable = find_variable(text);
    char name[KIB];
    char room[4 * KIB];
    if (!variable.size || variable.size > sizeof name)
        return NOT_FOUND;
    snprintf(name, sizeof name, "%.*s", (int)variable.size - 3, variable.data + 2);
    const char *stored = stored_value(self, name);
    bytes value = !strncmp(name, "env.", strlen("env.")) ? environment_value(name + strlen("env."))
                                                         : java_property(name, room, sizeof room);
    if (!value.data && !stored)
        return NOT_FOUND;
    value = value.data ? value : bytes_of_string(stored);
    if (bytes_find(value, variable) < value.size)
        return OVER_LIMIT;
    buffer_put(out, bytes_of(text, (size_t)((const char *)variable.data - text)));
    buffer_put(out, value);
    buffer_printf(out, "%s", (const char *)variable.data + variable.size);
    return SEQFS_OK;
}

const char *hadoop_setting(const hadoop_settings *self, buffer *out, const char *format, ...) {
    char name[KIB];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    const char *stored = stored_value(self, name);
    const char *text = stored ? stored : "";
    AUTO_BUFFER expanded = {0};
    seqfs_status status = SEQFS_OK;
    for (unsigned round = 0; status == SEQFS_OK && round < SUBSTITUTION_LIMIT; round++) {
        AUTO_BUFFER next = {0};
        status = substitute(self, text, &next);
        out->failed = out->failed || next.failed;
        if (status == SEQFS_OK && !next.failed) {
            SWAP(expanded, next);
            text = (const char *)expanded.data;
        }
    }
    /* A value that never ends stays as it was written, and so passes for no host or umask. */
    bytes value = bytes_trim(bytes_of_string(status == NOT_FOUND ? text : stored));
    out->size = 0;
    buffer_printf(out, "%.*s", (int)value.size, value.size ? (const char *)value.data : "");
    return out->failed ? "" : (const char *)out->data;
}
