/* A mark is an empty file whose name says all, as that of a lease does. */
#include "store/transaction/staging.h"

#include "base/random.h"
#include "store/transaction/settle.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#define MARK_PREFIX "job."
#define TERM_MS (UINT64_C(1000) * 3600 * 24 * 7) /* so long that the machines' clocks need not agree */

static uint64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static work_path mark_of(const staging *self) {
    return work_path_of(IO_WORK_ENDING "/" MARK_PREFIX "%s.%" PRIx64 ".%" PRIx64 ".%" PRIx64 ".%" PRIx64, self->id,
                        self->began, self->machine, self->process, self->note);
}

static bool parse_mark(const char *name, staging *out) {
    uint64_t *fields[] = {&out->began, &out->machine, &out->process, &out->note};
    if (strncmp(name, MARK_PREFIX, strlen(MARK_PREFIX)) != 0)
        return false;
    snprintf(out->id, sizeof out->id, "%s", name + strlen(MARK_PREFIX));
    char *at = (char *)name + strlen(MARK_PREFIX) + strlen(out->id);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (*at != '.')
            return false;
        *fields[i] = strtoull(at + 1, &at, 16);
    }
    return name_is_intent_id(out->id) && !strcmp(strchr(mark_of(out).text, '/') + 1, name);
}

static bool is_gone(uint64_t process) {
    return !process || process > INT32_MAX || (kill((pid_t)process, 0) != 0 && errno == ESRCH);
}

static bool is_given_up(const staging *self) {
    return self->began < now_ms() - TERM_MS ||
           (self->machine && self->machine == identify_machine("pid") && is_gone(self->process));
}

work_path staging_path(const staging *self) {
    return work_path_of(IO_WORK_ENDING "/%s" STAGE_ENDING, self->id);
}

seqfs_status staging_begin(lease *held, pid_t process, uint64_t note, unsigned withheld, staging *out,
                           seqfs_error *error) {
    uint64_t id;
    TRY(random_fill(&id, sizeof id, error));
    *out =
        (staging){.began = now_ms(), is_gone((uint64_t)process) ? 0 : identify_machine("pid"), (uint64_t)process, note};
    snprintf(out->id, sizeof out->id, "%016" PRIx64, id);
    TRY(lease_make_work_dir(held, error));
    TRY(io_make_dir(lease_dir(held), staging_path(out).text, withheld, error));
    return lease_make_file(held, mark_of(out).text, (bytes){0}, error);
}

seqfs_status staging_find(lease *held, const char *path, staging *out, seqfs_error *error) {
    AUTO_DIR_LISTING names = {0};
    TRY(settle_list(lease_dir(held), IO_WORK_ENDING, &names, error));
    FOR_ITEMS (each, &names)
        if (parse_mark(each->name, out) && !strcmp(staging_path(out).text, path))
            return SEQFS_OK;
    return NOT_FOUND;
}

seqfs_status staging_end(lease *held, const staging *self, seqfs_error *error) {
    if (io_abort_uploads(lease_dir(held), staging_path(self).text, error) != SEQFS_OK)
        context_warn(lease_context(held), SEQFS_OK, "%s" UPLOAD_MAY_BE_LEFT, error->message);
    return io_remove(lease_dir(held), mark_of(self).text, error);
}

seqfs_status staging_end_earlier(lease *held, const staging *self, seqfs_error *error) {
    AUTO_DIR_LISTING names = {0};
    staging other;
    TRY(settle_list(lease_dir(held), IO_WORK_ENDING, &names, error));
    FOR_ITEMS (each, &names)
        if (parse_mark(each->name, &other) && other.began < self->began)
            TRY(staging_end(held, &other, error));
    return SEQFS_OK;
}

seqfs_status staging_sift(lease *held, dir_listing *names, seqfs_error *error) {
    staging found;
    FOR_ITEMS (each, names) {
        if (lease_is_for_file(held) || !parse_mark(each->name, &found))
            continue;
        each->name[0] = '\0';
        if (is_given_up(&found)) {
            TRY(staging_end(held, &found, error));
            continue;
        }
        FOR_ITEMS (other, names)
            if (!strncmp(other->name, found.id, INTENT_ID_SIZE))
                other->name[0] = '\0';
    }
    return SEQFS_OK;
}
