/* Finds the maps of large values among the hints. A map has its own checksums, so stale hints serve too, such as those
 * of a copy. Any thread may search, and whatever fails costs only the map. */
#pragma once

#include "table/catalog/hints.h"

#include <pthread.h>

typedef struct hint_maps {
    map_finder finder;
    hint_source store;
    const part_list *parts;
    pthread_mutex_t lock; /* for the rest, which the first search sets */
    bool has_searched;
    found_hints found;
} hint_maps;

/* `parts` must outlive it, and be attached by the first search. */
hint_maps hint_maps_of(hint_source store, const part_list *parts);
/* As its `finder`, for a caller who has the sort key. */
void hint_maps_find(hint_maps *self, bytes sort_key, const seq_place *place, buffer *out);
/* Accepts a zeroed one. */
void hint_maps_free(hint_maps *self);
#define AUTO_HINT_MAPS __attribute__((cleanup(hint_maps_free))) hint_maps
