/* Where the journal of a remote archive is: in a directory below $XDG_STATE_HOME/seqfs. */
#include "archive/state/journal.h"

#include "base/checksum.h"
#include "io/local.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each step is durable, as a journal in there must be. */
static seqfs_status make_path(const char *path, io_dir **out, seqfs_error *error) {
    seqfs_status status = io_local_dir(path, out, error);
    if (!error_is(status, error, ENOENT))
        return status;
    const char *name = strrchr(path, '/') + 1;
    AUTO_FREE char *above = strndup(path, MAX((size_t)(name - 1 - path), 1));
    AUTO(io_dir) *parent = NULL;
    TRY(above ? make_path(above, &parent, error) : fail_memory(error));
    status = *name ? io_make_dir(parent, name, IO_PRIVATE, error) : SEQFS_OK;
    TRY(error_is(status, error, EEXIST) ? SEQFS_OK : status);
    TRY(io_dir_sync(parent, error));
    return io_local_dir(path, out, error);
}

/* What is found there gets committed with the user's rights, so nobody else may have put it there. */
static seqfs_status open_state_dir(io_dir **out, seqfs_error *error) {
    const char *xdg = secure_getenv("XDG_STATE_HOME");
    const char *home = secure_getenv("HOME");
    bool uses_xdg = xdg && xdg[0] == '/';
    if (!uses_xdg && (!home || home[0] != '/'))
        return fail_as(error, ENOENT, "neither XDG_STATE_HOME nor HOME is an absolute path");
    AUTO_FREE char *path = string_printf(uses_xdg ? "%s/seqfs" : "%s/.local/state/seqfs", uses_xdg ? xdg : home);
    io_info info;
    TRY(path ? make_path(path, out, error) : fail_memory(error));
    TRY(io_stat_name(*out, ".", &info, error));
    if (info.uid != geteuid() || info.mode & (S_IWGRP | S_IWOTH))
        return fail_as(error, EACCES, "%s: others can write to it", (*out)->path);
    return SEQFS_OK;
}

/* The server counts by its device, since one address can lead to several, and several addresses to one. */
static seqfs_status identify(io_dir *dir, const char *path, uint64_t *out, seqfs_error *error) {
    io_info info;
    TRY(io_stat_name(dir, ".", &info, error));
    const char *server = strstr(path, "://");
    *out = checksum(bytes_of_string(server ? strchrnul(server + strlen("://"), '/') : path), info.device);
    return SEQFS_OK;
}

seqfs_status journal_home_open(io_dir *dir, const char *path, const char *journal_name, io_dir **out,
                               seqfs_error *error) {
    AUTO(io_dir) *state = NULL;
    AUTO(io_dir) *chosen = NULL;
    uint64_t identity;
    TRY(open_state_dir(&state, error));
    TRY(identify(dir, path, &identity, error));
    io_info left = {0};
    for (unsigned number = 1; !left.mode; number++) {
        char name[32];
        snprintf(name, sizeof name, "%016" PRIx64 "-%u", identity, number);
        AUTO(io_dir) *next = NULL;
        seqfs_status status = io_open_dir(state, name, &next, error);
        if (error_is(status, error, ENOENT) && chosen)
            break;
        if (error_is(status, error, ENOENT)) {
            TRY(io_make_dir(state, name, IO_PRIVATE, error));
            TRY(io_dir_sync(state, error));
            status = io_open_dir(state, name, &next, error);
        }
        TRY(status);
        if ((status = io_dir_lock(next, error)) == SEQFS_ERR_BUSY)
            continue;
        TRY(status);
        TRY(io_stat_if_present(next, journal_name, &left, error));
        if (left.mode || !chosen)
            SWAP(chosen, next);
    }
    *out = STEAL(chosen);
    return SEQFS_OK;
}
