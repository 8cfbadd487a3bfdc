/* The sorted list of an archive's records, for when no index gives it. It costs one scan, and is then cached. */
#pragma once

#include "table/catalog/hints.h"

extern const runfile_kind catalog_kind;

typedef struct catalog {
    runfile *file;
    bool sorted;  /* each part has its keys in order */
    bool damaged; /* the scan had to skip bytes */
    bool joined;  /* the scan stopped where another file is joined on, so there is no `file` */
    bool faulty; /* it is damaged or joined, or some value cannot be shown. It is then not cached, so each opening warns
                  */
} catalog;

typedef struct catalog_source {
    const part *parts;
    size_t part_count;
    const found_hints *hints; /* NULL, or they stand in for a scan of the parts that they cover */
    const char *path;         /* names the archive in the cache; NULL keeps the catalog out of it */
    /* NULL, or it lists the archive as it was with `old_parts`. Since then only records with new keys were added, at
     * the ends of parts or in further parts, and only those are scanned. */
    const catalog *old;
    const part_list *old_parts;
} catalog_source;

typedef enum scan_mode {
    SCAN_ALL,           /* warns of each fault, and goes on */
    SCAN_UNLESS_JOINED, /* the same, but gives up where another file is joined on, instead of losing that */
    SCAN_IF_SOUND,      /* for a catalog that one can do without: warns of nothing, and fails at the first fault */
} scan_mode;

/* Scans the archive, and leaves the result in the cache if it can. Close `out->file` when done. */
RESULT catalog_make(const catalog_source *from, scan_mode mode, catalog *out, seqfs_error *error);
