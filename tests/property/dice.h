// Seeded random choices, which are the same on every machine.
#ifndef LZ_TESTS_DICE_H
#define LZ_TESTS_DICE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct dice {
    uint64_t state;
} dice;

// SplitMix64, so that neighbouring seeds give unrelated streams.
static inline uint64_t roll_bits(dice *d) {
    uint64_t z = d->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

// From low to high, both included.
static inline int pick(dice *d, int64_t low, int64_t high) {
    return (int)(low + (int64_t)((roll_bits(d) >> 32) * (uint64_t)(high - low + 1) >> 32));
}

static inline bool one_in(dice *d, int count) { return pick(d, 1, count) == 1; }

#define PICK_FROM(d, list) ((list)[pick(d, 0, sizeof(list) / sizeof *(list)-1)])

#endif
