// Vectorised array loops for the primitives that are costly or have no stage, and for the random
// stream. Given an instruction set, these return function pointers, which the interpreter calls on
// arrays that are in cache.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_H
#define LZ_RUNTIME_CPU_FUNCTIONS_H

#include "graph/scalar/primitive.h"
#include "runtime/cpu/isa.h"

// The fastest loop for any primitive: lazuli's own, SLEEF's, or lz_plain_lanes. Its count must be a
// multiple of 16, and its arrays need no alignment. An element's result does not depend on its
// position or on its neighbours.
lz_lanes *lz_fast_lanes(lz_isa isa, lz_primitive primitive);

typedef struct lz_random_lanes {
    // Exactly `count` words of the stream, from word `first` on.
    void (*run)(uint32_t *out, uint64_t seed, uint64_t first, int count);
    // The word at each of `count` positions.
    void (*gather)(uint32_t *out, uint64_t seed, const int64_t *positions, int count);
} lz_random_lanes;

const lz_random_lanes *lz_fast_random(lz_isa isa);

#endif
