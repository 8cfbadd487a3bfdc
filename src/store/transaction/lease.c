/* A lease's name says all about it, so that one listing does. Nothing here needs more than to create, list and remove:
 * a writer makes its own file and then looks for others', so that of two at least one sees the other. */
#include "store/transaction/lease.h"

#include "archive/state/intent.h"
#include "base/checksum.h"
#include "base/lock.h"
#include "base/random.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SHORTEST_TERM 3 /* S3 tells times in whole seconds */
#define RENEWALS_PER_TERM 3
#define TERMS_WAITED 2
#define PAUSES_PER_SECOND 50
#define CONTEST_ROUNDS 5
#define CONTEST_PAUSE_US 40000U /* doubles with each round */
#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-"

typedef struct holder {
    uint64_t id;
    uint64_t renewals;
    uint64_t machine; /* 0 when it is not known */
    uint64_t term;    /* seconds */
    uint64_t process;
    char host[HOST_NAME_MAX + 1];
} holder;

struct lease {
    io_dir *dir;
    seqfs_context *context;
    work_path work;
    work_path archive; /* for messages */
    bool is_for_file;
    bool found_work;
    io_dir *locked; /* where there are locks, and the rest is then not used */

    time_t taken; /* by the server's clock, as all times here, so that those of the machines do not matter */
    int sign_of_life;
    pthread_t renewer;
    bool has_renewer;
    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t closing;
    holder own;
    bool has_file;
    bool is_lost;
    bool is_closing;
};

static work_path path_of(const lease *self, const holder *who) {
    return work_path_of("%s/" LEASE_PREFIX "%016" PRIx64 ".%08" PRIx64 ".%016" PRIx64 ".%" PRIx64 ".%" PRIx64 ".%s",
                        self->work.text, who->id, who->renewals, who->machine, who->term, who->process, who->host);
}

static bool parse_holder(const char *name, holder *out) {
    uint64_t *fields[] = {&out->id, &out->renewals, &out->machine, &out->term, &out->process};
    if (!name_is_of_lease(name))
        return false;
    char *at = (char *)name + strlen(LEASE_PREFIX);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        *fields[i] = strtoull(at, &at, 16);
        if (*at++ != '.')
            return false;
    }
    snprintf(out->host, sizeof out->host, "%.*s", (int)strspn(at, HOST_LETTERS), at);
    return true;
}

/* Takes a name that the kernel frees when the process ends, however it does. Nothing ever connects to it. */
static int take_sign_of_life(uint64_t id) {
    struct sockaddr_un address = {AF_UNIX, ""};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "seqfs-lease-%016" PRIx64, id);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

uint64_t identify_machine(const char *space) {
    char host[HOST_NAME_MAX + 1] = {0};
    char boot[64];
    struct stat names;
    int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, boot, sizeof boot);
    close(fd);
    if (size <= 0 || stat(work_path_of("/proc/self/ns/%s", space).text, &names) != 0 ||
        gethostname(host, sizeof host - 1) != 0)
        return 0;
    return checksum(bytes_of(boot, (size_t)size), checksum(bytes_of_string(host), names.st_ino));
}

static bool has_died(const lease *self, const holder *other) {
    int fd = other->machine && other->machine == self->own.machine ? take_sign_of_life(other->id) : -1;
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

seqfs_status lease_make_file(const lease *self, const char *path, bytes contents, seqfs_error *error) {
    AUTO(io_file) *file = NULL;
    TRY(io_open(self->dir, path, IO_CREATE, &file, error));
    TRY(io_write_at(file, 0, contents, error));
    return io_sync(file, error);
}

/* Without locks, the lease's own file is in it. */
seqfs_status lease_make_work_dir(const lease *self, seqfs_error *error) {
    seqfs_status status = self->locked ? io_make_dir(self->dir, self->work.text, 0, error) : SEQFS_OK;
    return error_is(status, error, EEXIST) ? SEQFS_OK : status;
}

static seqfs_status refuse(const lease *self, seqfs_error *error) {
    return fail(error, SEQFS_ERR_BUSY, "%s: another process is writing this archive", self->archive.text);
}

static seqfs_status refuse_for(const lease *self, const holder *who, int64_t seconds_left, seqfs_error *error) {
    refuse(self, error);
    return error_add_line(error,
                          "it is process %" PRIu64 " on %s; if that has stopped, its lease runs out in %" PRId64 " s",
                          who->process, who->host, seconds_left);
}

/* The mutex is held. */
static seqfs_status confirm(lease *self, seqfs_error *error) {
    io_info info = {0};
    if (!self->is_lost)
        TRY(io_stat_if_present(self->dir, path_of(self, &self->own).text, &info, error));
    self->is_lost = !info.mode;
    if (self->is_lost)
        return fail(error, SEQFS_ERR_BUSY, "%s: another writer has taken over, since this one was silent for too long",
                    self->archive.text);
    return SEQFS_OK;
}

seqfs_status lease_confirm(lease *self, seqfs_error *error) {
    HOLD_MUTEX(&self->mutex);
    return self->locked ? SEQFS_OK : confirm(self, error);
}

/* The new file counts only if the old one outlasted its making. A failure is left to the next round. */
static void renew(lease *self) {
    seqfs_error ignored;
    holder other = self->own;
    other.renewals++;
    if (lease_make_file(self, path_of(self, &other).text, (bytes){0}, &ignored) == SEQFS_OK &&
        confirm(self, &ignored) == SEQFS_OK)
        SWAP(self->own, other);
    IGNORE(io_remove(self->dir, path_of(self, &other).text, &ignored));
}

static void *keep_renewing(void *context) {
    lease *self = context;
    HOLD_MUTEX(&self->mutex);
    while (!self->is_closing && !self->is_lost) {
        struct timespec due;
        clock_gettime(CLOCK_MONOTONIC, &due);
        due.tv_sec += (time_t)(self->own.term / RENEWALS_PER_TERM);
        if (pthread_cond_timedwait(&self->closing, &self->mutex, &due) == ETIMEDOUT && !self->is_closing)
            renew(self);
    }
    return NULL;
}

/* Signals belong to the program. */
static seqfs_status start_renewer(lease *self, seqfs_error *error) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int why = pthread_create(&self->renewer, NULL, keep_renewing, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    self->has_renewer = !why;
    return why ? fail_errno(error, why, "cannot start a thread") : SEQFS_OK;
}

typedef struct rival {
    holder who;
    time_t renewed;
} rival;

typedef struct survey {
    ARRAY(rival) rivals;
    bool has_own;
    lease *owner;
} survey;

static seqfs_status note_name(void *context, const char *name, const io_info *info, seqfs_error *error) {
    survey *self = context;
    holder who;
    if (!parse_holder(name, &who)) {
        self->owner->found_work = true;
        return SEQFS_OK;
    }
    if (who.id != self->owner->own.id)
        return array_push(&self->rivals, ((rival){who, info->mtime.tv_sec}), error);
    self->has_own = true;
    self->owner->taken = info->mtime.tv_sec;
    return SEQFS_OK;
}

/* Removes the leases that are over. NOT_FOUND when another look is needed: one of those may just have been renewed, and
 * of writers that come together, the one with the lowest id waits for the others to withdraw. */
static seqfs_status contest(lease *self, bool is_last, bool *waits, seqfs_error *error) {
    AUTO(io_dir) *work = NULL;
    AUTO_FREE survey seen = {.owner = self};
    TRY(io_open_dir(self->dir, self->work.text, &work, error));
    TRY(io_list(work, note_name, &seen, error));
    if (!seen.has_own)
        return refuse(self, error);
    *waits = false;
    FOR_ITEMS (each, &seen.rivals) {
        const holder *who = &each->who;
        int64_t left = each->renewed + (int64_t)MIN(who->term, INT32_MAX) - self->taken;
        if (left < 0 || has_died(self, who))
            TRY(io_remove(self->dir, path_of(self, who).text, error));
        else if (!is_last && !who->renewals && who->id > self->own.id)
            *waits = true;
        else
            return refuse_for(self, who, left + 1, error);
    }
    return seen.rivals.count ? NOT_FOUND : SEQFS_OK;
}

static seqfs_status take_by_file(lease *self, seqfs_error *error) {
    holder *own = &self->own;
    unsigned timeout;
    TRY(io_timeout(&timeout, error));
    TRY(random_fill(&own->id, sizeof own->id, error));
    gethostname(own->host, sizeof own->host - 1);
    own->host[strspn(own->host, HOST_LETTERS)] = '\0';
    self->sign_of_life = take_sign_of_life(own->id);
    own->machine = self->sign_of_life < 0 ? 0 : identify_machine("net");
    own->term = MAX(timeout, SHORTEST_TERM);
    own->process = (uint64_t)getpid();
    seqfs_status status = lease_make_file(self, path_of(self, own).text, (bytes){0}, error);
    self->has_file = !error_is(status, error, EACCES);
    TRY(status);
    bool waits = false;
    for (unsigned round = 0; (status = contest(self, round == CONTEST_ROUNDS, &waits, error)) == NOT_FOUND; round++) {
        if (round == CONTEST_ROUNDS)
            return refuse(self, error);
        if (waits)
            usleep(CONTEST_PAUSE_US << round);
    }
    TRY(status);
    return start_renewer(self, error);
}

static seqfs_status take_by_lock(lease *self, seqfs_error *error) {
    self->found_work = true;
    TRY(io_open_dir(self->dir, ".", &self->locked, error));
    seqfs_status status = io_dir_lock(self->locked, error);
    return status == SEQFS_ERR_BUSY ? refuse(self, error) : status;
}

seqfs_status lease_take(io_dir *dir, const char *file, const seqfs_context *context, lease **out, seqfs_error *error) {
    AUTO(lease) *self = malloc(sizeof *self);
    if (!self)
        return fail_memory(error);
    *self = (lease){io_dir_ref(dir),
                    context_ref((seqfs_context *)context),
                    work_name_of(file),
                    work_path_of("%s%s%s", dir->path, file ? "/" : "", file ? file : ""),
                    file != NULL,
                    .sign_of_life = -1,
                    .mutex = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&self->closing, &steady);
    pthread_condattr_destroy(&steady);
    TRY(dir->storage->can_lock ? take_by_lock(self, error) : take_by_file(self, error));
    *out = STEAL(self);
    return SEQFS_OK;
}

seqfs_status lease_wait(const io_dir *dir, const char *path, const seqfs_context *context, unsigned *pauses,
                        seqfs_error *error) {
    const observer *watcher = &context->observer;
    bool is_remote = dir->storage->has_latency; /* where each attempt costs requests, and one a second is enough */
    unsigned timeout = 0;
    if (is_remote)
        TRY(io_timeout(&timeout, error));
    if (!watcher->wait || (is_remote && *pauses >= TERMS_WAITED * MAX(timeout, SHORTEST_TERM) * PAUSES_PER_SECOND))
        return SEQFS_ERR_BUSY;
    do {
        if (!watcher->wait(watcher->context, path, error))
            return SEQFS_ERR_BUSY;
        TRY(context_check(context, error));
        usleep(1000000 / PAUSES_PER_SECOND);
    } while (++*pauses % PAUSES_PER_SECOND && is_remote);
    return SEQFS_OK;
}

void lease_close(lease *self) {
    if (!self)
        return;
    if (self->has_renewer) {
        pthread_mutex_lock(&self->mutex);
        self->is_closing = true;
        pthread_cond_signal(&self->closing);
        pthread_mutex_unlock(&self->mutex);
        pthread_join(self->renewer, NULL);
    }
    seqfs_error ignored; /* what stays runs out, or is in another's use */
    if (self->has_file && io_remove(self->dir, path_of(self, &self->own).text, &ignored) == SEQFS_OK &&
        self->dir->storage->can_rename)
        IGNORE(io_remove(self->dir, self->work.text, &ignored));
    if (self->sign_of_life >= 0)
        close(self->sign_of_life);
    pthread_cond_destroy(&self->closing);
    pthread_mutex_destroy(&self->mutex);
    io_dir_unref(self->locked);
    io_dir_unref(self->dir);
    context_unref(self->context);
    free(self);
}

bool lease_would_have_run_out(const lease *self, time_t renewed) {
    return renewed + (time_t)self->own.term < self->taken;
}

io_dir *lease_dir(const lease *self) {
    return self->dir;
}

const char *lease_work_name(const lease *self) {
    return self->work.text;
}

bool lease_is_for_file(const lease *self) {
    return self->is_for_file;
}

const seqfs_context *lease_context(const lease *self) {
    return self->context;
}

bool lease_found_work(const lease *self) {
    return self->found_work;
}
