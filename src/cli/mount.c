#include "base/shown.h"
#include "cli/commands.h"
#include "fuse/session.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static seqfs_status check_mount_point(const char *typed, char **real, seqfs_error *error) {
    struct stat found;
    if (strstr(typed, "://")) /* the rest may hold a password */
        return fail_as(error, EINVAL, "%.*s://...: only a local path will do here", (int)strcspn(typed, ":"), typed);
    if (!(*real = realpath(typed, NULL)) || stat(*real, &found) != 0) {
        int cause = errno;
        error_set_errno(error, cause, "the mount point %s", quote(shown_part(typed)).text);
        if (cause == ENOENT || cause == ENOTCONN)
            error_add_line(error, cause == ENOENT ? "make it with mkdir" : "clear it with seqfs unmount");
        return SEQFS_ERR_SYSTEM;
    }
    if (!S_ISDIR(found.st_mode))
        return fail_errno(error, ENOTDIR, "the mount point %s", typed);
    if (access("/dev/fuse", R_OK | W_OK) != 0) {
        error_set_errno(error, errno, "/dev/fuse");
        return error_add_line(error, "without FUSE, use seqfs ls, cat, extract and pack");
    }
    return SEQFS_OK;
}

/* Lets the command return, and goes on without its terminal. */
static void detach(int ready) {
    report_to_syslog();
    setsid();
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; nothing >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    if (nothing > STDERR_FILENO)
        close(nothing);
    IGNORE(chdir("/"));
    IGNORE(write(ready, "", 1));
    close(ready);
}

/* `ready` is the pipe to the waiting command, or -1 in the foreground. */
static seqfs_status serve(options *given, const session_options *mounting, int ready, seqfs_error *error) {
    /* Otherwise each thread that fills the cache keeps a heap of the cache's size. */
    mallopt(M_ARENA_MAX, 1);
    AUTO_FREE char *mount_point = NULL;
    AUTO(seqfs_archive) *archive = NULL;
    TRY(check_mount_point(given->operands[1], &mount_point, error));
    bool creates = options_get(given, "create");
    unsigned writing = creates ? SEQFS_CREATE : SEQFS_WRITE;
    given->library.flags |= SEQFS_AS_MOUNT | (given->read_only ? 0U : writing);
    seqfs_status status = seqfs_open(given->operands[0], &given->library, &archive, error);
    if (error_is(status, error, ENOENT) && creates && given->read_only)
        return error_add_line(error, "--create has no use in a read-only mount");
    TRY(status);
    report_could_decode(seqfs_could_decode(archive));
    session *mounted;
    TRY(session_mount(archive, mount_point, mounting, &mounted, error));
    if (ready >= 0)
        detach(ready);
    report_fault(session_run(mounted, error), error);
    return session_end(mounted, error);
}

/* Gives -1 for an option that was not given. */
static bool read_number(const options *given, const char *name, int base, long most, int *out) {
    const char *typed = options_get(given, name);
    char *end = NULL;
    long number = typed ? strtol(typed, &end, base) : -1;
    *out = (int)number;
    return !typed || (isdigit((unsigned char)*typed) && !*end && number <= most);
}

/* The daemon is forked before it opens anything, so that no thread or lock has to survive a fork. */
seqfs_status command_mount(options *given, seqfs_error *error) {
    session_options mounting = {.for_kernel =
                                    given->kernel_options.size ? (const char *)given->kernel_options.data : ""};
    if (!read_number(given, "commit", 10, INT_MAX, &mounting.commit_seconds))
        return fail(error, WRONG_USAGE, "--commit: needs a whole number of seconds");
    if (!read_number(given, "umask", 8, ACCESSPERMS, &mounting.umask))
        return fail(error, WRONG_USAGE, "--umask: needs an octal number up to 777, such as 022");
    if (options_get(given, "foreground"))
        return serve(given, &mounting, -1, error);
    int ready[2];
    pid_t daemon = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
    if (daemon < 0)
        return fail_errno(error, errno, "cannot start the daemon");
    close(ready[daemon ? 1 : 0]);
    if (daemon == 0)
        return serve(given, &mounting, ready[1], error);
    char mounted;
    if (TEMP_FAILURE_RETRY(read(ready[0], &mounted, 1)) == 1)
        return SEQFS_OK;
    int status;
    if (waitpid(daemon, &status, 0) == daemon && WIFEXITED(status))
        _exit(WEXITSTATUS(status)); /* it has said why */
    return fail_as(error, ECHILD, "the daemon was killed before it had mounted");
}
