/* What a commit may do, and what it has found. A front sets these, as it does the options of an archive. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct commit_terms {
    bool is_last; /* afterwards the archive may only be closed */
    /* NULL, or says whether someone is still writing the file. It then stays pending, so that the archive keeps its old
     * record or none. */
    bool (*is_open)(void *context, uint64_t inode);
    void *context;
    /* Of saved bytes. If it would copy more, nothing is saved, and the result is SEQFS_END. */
    uint64_t most_rewritten;

    /* Set by the commit: */
    uint64_t rewritten; /* 0 for an append or a new part */
    bool met_open_file;
    bool has_saved; /* something, and has gone on from there */
} commit_terms;
