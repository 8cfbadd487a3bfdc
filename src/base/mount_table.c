#include "base/mount_table.h"

#include "base/base.h"

#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define LINE_LIMIT (40 * KIB) /* two paths, in which each byte may be an escape of four */

typedef bool (*mount_test)(const struct mntent *mount, const char *path);

/* The last mount that passes, which is the one on top. False unless that is a seqfs mount. */
static bool find(mount_test passes, const char *path, mount_entry *out) {
    AUTO_FREE char *line = malloc(LINE_LIMIT);
    FILE *table = line ? setmntent("/proc/self/mounts", "re") : NULL;
    bool found = false;
    struct mntent mount;
    while (table && getmntent_r(table, &mount, line, LINE_LIMIT)) {
        if (!passes(&mount, path))
            continue;
        found = strcmp(mount.mnt_type, MOUNT_TYPE) == 0;
        snprintf(out->archive, sizeof out->archive, "%s", mount.mnt_fsname);
        snprintf(out->point, sizeof out->point, "%s", mount.mnt_dir);
        out->writable = hasmntopt(&mount, MNTOPT_RW) != NULL;
    }
    if (table)
        endmntent(table);
    return found;
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* Its archive's path then leads into the mount, and a look there would keep that busy, or wait for its daemon. */
static bool covers_its_archive(const struct mntent *mount) {
    size_t size = strlen(mount->mnt_dir);
    return !strncmp(mount->mnt_fsname, mount->mnt_dir, size) && strchr("/", mount->mnt_fsname[size]);
}

static bool writes(const struct mntent *mount, const char *archive) {
    return !strcmp(mount->mnt_type, MOUNT_TYPE) && hasmntopt(mount, MNTOPT_RW) &&
           (!strcmp(mount->mnt_fsname, archive) ||
            (!covers_its_archive(mount) && is_same_file(mount->mnt_fsname, archive)));
}

static bool is_at(const struct mntent *mount, const char *point) {
    return !strcmp(mount->mnt_dir, point);
}

bool mounts_find_writer(const char *archive, mount_entry *out) {
    return find(writes, archive, out);
}

bool mounts_find_on_top(const char *point, mount_entry *out) {
    return find(is_at, point, out);
}
