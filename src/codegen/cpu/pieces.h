// Index arithmetic on a piece of a strip: a run of lanes over which a result is linear. Each
// function gives its result in the first lane, with its slope, and shortens *piece to the number of
// lanes for which that holds. For x = {98, slope 1}, x % 100 is {98, slope 1} for 2 lanes.
//
// The compiler and the interpreter both use these.
#ifndef LZ_CODEGEN_CPU_PIECES_H
#define LZ_CODEGEN_CPU_PIECES_H

#include "codegen/cpu/bytecode.h"

#include <stdlib.h>

// Shortens *piece so that x, which starts within [low, high], stays there.
static inline void lz_stay_within(lz_cell x, int64_t low, int64_t high, int64_t *piece) {
    if (x.slope == 0)
        return;
    const uint64_t room = x.slope > 0 ? (uint64_t)high - x.word.u64 : x.word.u64 - (uint64_t)low;
    const uint64_t speed = (uint64_t)llabs(x.slope);
    const uint64_t more = speed & (speed - 1) ? room / speed : room >> __builtin_ctzll(speed);
    if (more < (uint64_t)*piece)
        *piece = (int64_t)more + 1;
}

static inline lz_cell lz_divide_piece(lz_cell x, int64_t divisor, bool remainder, int64_t *piece) {
    // Division is slow, so it is avoided when the quotient is 0 or 1, as it is in a roll.
    const int64_t whole = x.index / 2 < divisor ? x.index >= divisor : x.index / divisor;
    const int64_t steps = llabs(x.slope) < divisor ? 0 : x.slope / divisor;
    const lz_cell rest = {.index = x.index - whole * divisor, .slope = x.slope - steps * divisor};
    lz_stay_within(rest, 0, divisor - 1, piece);
    return remainder ? rest : (lz_cell){.index = whole, .slope = steps};
}

static inline lz_cell lz_clamp_piece(lz_cell x, int64_t low, int64_t high, int64_t *piece) {
    if (x.index >= low && x.index <= high) {
        lz_stay_within(x, low, high, piece);
        return x;
    }
    const bool below = x.index < low;
    lz_stay_within(x, below ? INT64_MIN : high + 1, below ? low - 1 : INT64_MAX, piece);
    return (lz_cell){.index = below ? low : high};
}

static inline lz_cell lz_mask_piece(lz_cell x, int64_t *piece) {
    lz_stay_within(x, x.index < 0 ? INT64_MIN : 0, x.index < 0 ? -1 : INT64_MAX, piece);
    return (lz_cell){.index = x.index >= 0};
}

#endif
