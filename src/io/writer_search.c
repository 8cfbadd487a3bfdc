#include "io/writer_search.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

DEFINE_AUTO(DIR, closedir)
DEFINE_AUTO(FILE, fclose)

/* A process that has ended or is someone else's is no failure. */
static seqfs_status check_unreadable(const char *path, seqfs_error *error) {
    bool matters = errno == ENOMEM || errno == EMFILE || errno == ENFILE;
    return matters ? fail_errno(error, errno, "%s", path) : SEQFS_OK;
}

/* The link has the permissions that the file was opened with. The flag keeps statx from asking any filesystem. */
static seqfs_status search_descriptors(writer_visit visit, void *context, const char *path, seqfs_error *error) {
    AUTO(DIR) *all = opendir(path);
    if (!all)
        return check_unreadable(path, error);
    for (const struct dirent *each; (each = readdir(all));) {
        struct stat link;
        struct statx file;
        if (each->d_type == DT_LNK && fstatat(dirfd(all), each->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
            link.st_mode & S_IWUSR && statx(dirfd(all), each->d_name, AT_STATX_DONT_SYNC, STATX_INO, &file) == 0)
            visit(context, makedev(file.stx_dev_major, file.stx_dev_minor), file.stx_ino);
    }
    return SEQFS_OK;
}

/* A shared mapping goes on writing after its descriptor is closed. A line is "RANGE rw-s OFFSET DEVICE INODE PATH". */
static seqfs_status search_mappings(writer_visit visit, void *context, const char *path, seqfs_error *error) {
    AUTO(FILE) *all = fopen(path, "re");
    if (!all)
        return check_unreadable(path, error);
    AUTO_FREE char *line = NULL;
    for (size_t room = 0; getline(&line, &room, all) > 0;) {
        const char *access = strchr(line, ' ');
        char *rest = access && strlen(access) > strlen(" rw-s ") && access[2] == 'w' && access[4] == 's'
                         ? strchr(access + strlen(" rw-s "), ' ')
                         : NULL;
        if (!rest)
            continue;
        unsigned high = (unsigned)strtoul(rest, &rest, 16);
        unsigned low = (unsigned)strtoul(rest + (*rest == ':'), &rest, 16);
        visit(context, makedev(high, low), strtoull(rest, NULL, 10));
    }
    return SEQFS_OK;
}

seqfs_status search_writers(writer_visit visit, void *context, seqfs_error *error) {
    AUTO(DIR) *all = opendir("/proc");
    if (!all)
        return fail_errno(error, errno, "/proc");
    for (const struct dirent *each; (each = readdir(all));) {
        if (!isdigit((unsigned char)each->d_name[0]))
            continue;
        char path[sizeof each->d_name + 16];
        snprintf(path, sizeof path, "/proc/%s/exe", each->d_name);
        if (readlink(path, &(char){0}, 1) < 0 && errno == ENOENT) /* most are the kernel's, and have no files */
            continue;
        snprintf(path, sizeof path, "/proc/%s/fd", each->d_name);
        TRY(search_descriptors(visit, context, path, error));
        snprintf(path, sizeof path, "/proc/%s/maps", each->d_name);
        TRY(search_mappings(visit, context, path, error));
    }
    return SEQFS_OK;
}
