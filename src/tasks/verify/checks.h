/* The single checks behind task_verify. Each tells the observer of every fault, and fails only when it
 * cannot go on. */
#pragma once

#include "archive/files.h"
#include "archive/scan/reader.h"

#include <inttypes.h>

#define FAULT(seen, ...) context_warn(seen->context, SEQFS_ERR_DAMAGED, __VA_ARGS__)

/* `key` is the record's sort key. */
typedef seqfs_status (*record_visit)(void *context, const archive_record *at, bytes key, seqfs_error *error);

/* Decodes every record, checks the markers, the keys and with `sorted` their order, and passes each record on. */
RESULT check_sequence(const part *from, bool sorted, record_visit each, void *context, seqfs_error *error);

/* Follows every entry of a MapFile's index into its data. */
RESULT check_index(const part *map, seqfs_error *error);

/* The furthest byte of the data that a part's index points at, or 0. Damage to the index is passed over. */
RESULT index_reach(const part *map, uint64_t *reach, seqfs_error *error);

/* Compares a part's file with Hadoop's checksums of it, if it has any. Accepts NULL. */
RESULT check_crc(io_file *file, const view *seen, seqfs_error *error);
/* The same for the bloom filter beside a MapFile's data, if it has one. */
RESULT check_bloom_crc(const layout *files, const char *data_name, const view *seen, seqfs_error *error);

typedef struct record_sums record_sums;

/* Checks the attribute store and its hints. `records` is as for hints_check. */
RESULT check_attributes(const snapshot *state, const view *seen, const record_sums *records, seqfs_error *error);
