/* unmount and sync. */
#include "base/unmounting.h"
#include "cli/commands.h"
#include "cli/mounts.h"

#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_WAIT_MS 5000 /* a mount of it in another namespace keeps the daemon alive */

#ifndef SYS_pidfd_open /* before Linux 5.3 */
#define SYS_pidfd_open 434
#endif

static seqfs_status detach_mount(mount_entry *mount, seqfs_error *error) {
    char *words[] = {"fusermount3", "-u", "--", mount->point, NULL};
    pid_t child;
    int status = posix_spawnp(&child, words[0], NULL, NULL, words, environ);
    if (status != 0)
        return fail_errno(error, status, "cannot run fusermount3");
    if (waitpid(child, &status, 0) != child || status != 0)
        return fail_as(error, EBUSY, "%s: is still mounted\nclose its files and leave its directories, then try again",
                       mount->point);
    return SEQFS_OK;
}

seqfs_status command_unmount(options *given, seqfs_error *error) {
    mount_entry mount;
    TRY(mounts_find_at(given->operands[0], &mount, error));
    pid_t daemon = 0;
    seqfs_status status = mounts_commit(&mount, &daemon, error);
    /* A daemon that may not be asked, as that of another user, saves once it is unmounted. */
    bool was_asked = daemon || !(error_is(status, error, ENOTCONN) || error_is(status, error, EACCES));
    if (status != SEQFS_OK && was_asked)
        return error_add_line(error, "%s stays mounted", mount.point);
    struct pollfd ended = {daemon ? (int)syscall(SYS_pidfd_open, daemon, 0) : -1, POLLIN, 0};
    status = detach_mount(&mount, error);
    if (status == SEQFS_OK && ended.fd >= 0 && !mounts_find_writer(mount.archive, &(mount_entry){0}))
        poll(&ended, 1, EXIT_WAIT_MS);
    if (ended.fd >= 0)
        close(ended.fd);
    TRY(status);
    /* Only a daemon is sure to have the keys to its server. */
    if (!mount.writable || (daemon && strstr(mount.archive, "://")))
        return SEQFS_OK;
    TRY(wait_for_last_commit(mount.archive, given->library.context, error));
    /* A journal is left if the daemon died, or failed to save what was written at the last moment. */
    return seqfs_recover(mount.archive, &given->library, error);
}

seqfs_status command_sync(options *given, seqfs_error *error) {
    mount_entry mount;
    TRY(mounts_find_at(given->operands[0], &mount, error));
    return mounts_commit(&mount, &(pid_t){0}, error);
}
