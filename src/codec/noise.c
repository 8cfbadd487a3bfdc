/* A codec gains from plain sections, from bytes that are commoner than others, and from repeats. Each has its test. */
#include "codec/noise.h"

#define LEAST_SIZE (2 * KIB)
#define WINDOW 32
#define LEAST_WINDOWS 64
#define LONGEST_STRIDE 509 /* a prime, so that it keeps in step with no table */
#define FEWEST_DISTINCT 23 /* noise has about 30 different bytes in a window, and text about 17 */
#define ANCHOR 0xa7
#define ANCHOR_SLOT_BITS 10

static bool is_evenly_spread(bytes data) {
    size_t stride = MIN(data.size / LEAST_WINDOWS, LONGEST_STRIDE);
    size_t windows = data.size / stride;
    uint32_t counts[256] = {0};
    uint32_t last_window[256] = {0};
    size_t plain = 0;
    for (uint32_t number = 1; number <= windows; number++) {
        const uint8_t *window = data.data + number * stride - WINDOW;
        size_t distinct = 0;
        for (size_t i = 0; i < WINDOW; i++) {
            distinct += last_window[window[i]] != number;
            last_window[window[i]] = number;
            counts[window[i]]++;
        }
        if (distinct < FEWEST_DISTINCT && ++plain > windows / 100)
            return false;
    }
    /* Where two bytes are equal a tenth more often than by chance, a Huffman code saves about 1%. */
    double pairs = 0;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        pairs += counts[i] * (counts[i] - 1.0);
    double total = (double)(windows * WINDOW);
    return pairs * 256 < 1.1 * total * total;
}

/* Looks at what follows each anchor, so that both copies of a repeat are sampled alike, however far apart they are.
 * Large data has too many anchors to remember, so it takes only those whose hash has some bits clear. */
static bool has_repeats(bytes data) {
    uint32_t sieve = 0;
    while (data.size / 256 / (sieve + 1) > 1 << ANCHOR_SLOT_BITS)
        sieve = 2 * sieve + 1;
    uint32_t seen[1 << ANCHOR_SLOT_BITS] = {0};
    size_t anchors = 0;
    size_t repeats = 0;
    const uint8_t *end = data.data + data.size - sizeof(uint64_t);
    for (const uint8_t *at = data.data; (at = memchr(at, ANCHOR, (size_t)(end - at))); at++) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        uint64_t hash = word * 0x9e3779b97f4a7c15U;
        if (hash >> 32 & sieve)
            continue;
        uint32_t *slot = &seen[hash >> (64 - ANCHOR_SLOT_BITS)];
        repeats += *slot == (uint32_t)(hash >> 16);
        *slot = (uint32_t)(hash >> 16);
        anchors++;
    }
    return repeats * 100 >= anchors;
}

bool is_noise(bytes data) {
    return data.size >= LEAST_SIZE && is_evenly_spread(data) && !has_repeats(data);
}
