/* From the public options to those of the layers below. */
#pragma once

#include "base/array.h"
#include "tasks/erase.h"
#include "tasks/extract/extract.h"
#include "tasks/import.h"
#include "tasks/pack/pack.h"

#include <seqfs/seqfs.h>

/* What the table of options fills. Its strings point into the caller's options, or into `made`. */
typedef struct settings {
    seqfs_options given;
    archive_options how;     /* holds a reference to its context, which is made if the caller has none */
    archive_request request; /* for a new archive */
    uint64_t cache_size;
    bool replaces_text; /* that is not valid, in Arrow */
    bool with_partitions;
    bool with_path;
    text_list columns;
    pack_job pack;
    import_job import;
    extract_job extract;
    erase_job erase;
    const char *tar;
    const char *against;
    text_list s3_headers;
    text_list class_schemas;
    text_list jars;
    ARRAY(char *) made;
} settings;

/* Takes the options of a program built against any release, older or newer. `given` may be NULL. Free the settings
 * after a failure too. */
RESULT settings_read(const seqfs_options *given, settings *out, seqfs_error *error);
void settings_free(settings *self);
#define AUTO_SETTINGS __attribute__((cleanup(settings_free))) settings

/* Copies a struct that starts with its size into `out`, which has `size` bytes. What the caller's lacks is zero, and
 * what it has beyond must be. `least` is its size in the first release. `given` may be NULL. */
RESULT sized_struct_read(const void *given, size_t least, void *out, size_t size, seqfs_error *error);

/* Refuses the flags of a later release. */
RESULT check_flags(unsigned flags, unsigned known, seqfs_error *error);

/* For what a caller's callback has returned: ECANCELED unless it is 0. */
static inline RESULT check_answer(int answer, seqfs_error *error) {
    return answer ? fail_as(error, ECANCELED, "the caller has stopped it") : SEQFS_OK;
}

/* Whether the location stands for standard input. */
bool settings_mean_input(const settings *self, const char *location);

/* If one of the locations does, copies that into a temporary file, where archive_resolve then finds it. */
RESULT settings_spool_input(settings *self, const char *const *locations, size_t count, seqfs_error *error);

/* Whether the locations, and the secrets that open them, can be read more than once. */
bool settings_can_reread(const settings *self, const char *const *locations, size_t count);

/* As matches_require, where that is so. */
RESULT settings_require_matches(const settings *self, const char *const *locations, size_t count, seqfs_error *error);

/* Sets the option of this name, as a field of seqfs_options asks. Does nothing for a `value` of NULL. */
RESULT option_apply_field(settings *self, const char *name, const char *value, seqfs_error *error);
/* Sets all that seqfs_options_set has been given, in order. `named` may be NULL. */
RESULT option_apply_named(settings *self, const struct seqfs_named *named, seqfs_error *error);
