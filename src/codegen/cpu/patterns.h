// Plans the moves of short rows between memory and an array. Every row has its elements at the same
// offsets, so the moves are worked out once, here, as a list of steps that is repeated for each
// row.
//
// A step moves a *window* of bytes. A copying step moves it as it is, and touches nothing else. A
// permuting step rearranges it in a register. It may load elements that it does not need and store
// junk that the next step overwrites. To turn RGB into BGR, each step loads 16 bytes and uses 15:
//
//     picks = 2 1 0  5 4 3  8 7 6  11 10 9  14 13 12
#ifndef LZ_CODEGEN_CPU_PATTERNS_H
#define LZ_CODEGEN_CPU_PATTERNS_H

#include "base/arena.h"

#include <stdint.h>

// Where the elements of a row are, counted in elements.
typedef struct lz_row_map {
    const int64_t *offsets; // by lane
    int lanes;
    int run, gap;   // after each `run` of lanes, `gap` more are junk
    int64_t stride; // from one row to the next
    bool indexed;   // each row has its own index instead
    bool stores;
    int size; // of an element, in bytes
} lz_row_map;

// In bytes from the start of the period.
typedef struct lz_move_step {
    int64_t memory, array;
} lz_move_step;

// The most bytes that a period of several rows covers in memory.
enum { LZ_MOST_PERIOD_BYTES = 512 };

// A period is the rows that one round of the steps moves. Everything is counted in bytes, and
// addresses in memory start from a row's lowest element.
typedef struct lz_pattern {
    const lz_move_step *steps;
    // For permuting steps, and otherwise NULL: for each step, a window of integers that say where
    // each part of the result comes from. They have `grain` bytes, as the parts do.
    const unsigned char *picks;
    int step_count, window, grain;
    int most_used; // of the window, by any permuting step
    int rows;      // in a period
    // The windows of a period may reach into this many more rows. The last rows of a strip, which
    // have no more after them, are read from a copy.
    int overhang;
    int64_t stride, span; // of a row in memory
    int64_t row_bytes;    // in the array
} lz_pattern;

// The least of a row's offsets.
int64_t lz_lowest_offset(const lz_row_map *map);

const lz_pattern *lz_plan_pattern(lz_arena *arena, const lz_row_map *map, int vector_bytes);

// An estimate for each lane. The map may hold only the first lanes of a row, and at most this many.
enum { LZ_SAMPLED_LANES = 64 };
double lz_pattern_cycles(const lz_row_map *map, int vector_bytes);

const lz_pattern *lz_copy_pattern(lz_arena *arena, const lz_pattern *pattern);

#endif
