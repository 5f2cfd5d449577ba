// The analyses that come before bytecode is emitted. They take a kernel and decide which loops are
// strip-mined (layout.c), how each instruction varies along a strip (spread.c), which reductions
// are split into chunks (split.c), and how the work is divided into tasks (tasks.c).
#ifndef LZ_CODEGEN_CPU_LAYOUT_H
#define LZ_CODEGEN_CPU_LAYOUT_H

#include "codegen/cpu/bytecode.h"
#include "codegen/cpu/widths.h"

// How a value changes from lane to lane; the examples have lanes along i. A load or store varies as
// its address does. The order matters: an index varies as the greatest of its atoms.
typedef enum lz_variation {
    LZ_UNIFORM,   // the same in every lane
    LZ_LINEAR,    // changes by a constant slope, as 3*i + 1 does
    LZ_PIECEWISE, // linear in long pieces, as i % 100 is; or a `where` that picks among addresses
    LZ_STEPPED,   // a bool that is constant in long pieces, as i >= 5 is
    LZ_VARYING,   // anything else, which is computed in each lane
} lz_variation;

// How one instruction varies along a strip.
typedef struct lz_spread {
    lz_variation variation;
    int64_t slope; // of an index or access, in elements; if piecewise, within a sloping piece
    int tile;      // of an access, or LZ_NONE
} lz_spread;

// Strided loads, or stores, that are transposed together (see lz_tiling). Their indices differ only
// in their offsets: x[3*i], x[3*i + 1] and x[3*i + 2] make a tile with a span of 3.
typedef struct lz_tile {
    int first; // the first member's instruction
    int members;
    int64_t least, most; // the range of the members' offsets
    int64_t before;      // how far the inner loops can take an index below its offset
    int span;   // the elements of each lane that are needed at once; 0 if the tile is not used
    bool whole; // it holds the elements for all iterations of the loops inside the strip
    int slides; // the loop whose next iterations read neighbouring elements, or 0
    int step, iterations; // that loop's coefficient, and how many of its iterations fit
    bool one_strip;       // it can slide only if a single strip covers the lanes
} lz_tile;

typedef struct lz_lane_layout {
    lz_arena *arena;
    const lz_kernel *kernel;
    const lz_cpu_tuning *tuning;
    int vector_bytes;
    const lz_holding *holdings; // by instruction
    int *lanes;                 // by loop: the strip-mined loop that it is or lies in, or 0
    int *strips;                // by strip-mined loop: the lanes in a strip
    double *cycles;     // by loop: an estimate for it and all inside it, over the whole kernel
    lz_spread *spreads; // by instruction
    LZ_ARRAY(lz_tile) tiles;
} lz_lane_layout;

static inline int lz_block_lanes(int vector_bytes, int width) {
    return LZ_BLOCK_VECTORS * vector_bytes / width;
}

static inline const lz_instruction *lz_index_of(const lz_kernel *kernel, const lz_instruction *in) {
    return &kernel->instructions[in->operands[0]];
}

static inline int lz_tile_rows(const lz_tile *tile) {
    return tile->span + (tile->iterations - 1) * (tile->step < 0 ? -tile->step : tile->step);
}

static inline bool lz_is_contiguous(const lz_lane_layout *layout, int instruction) {
    const lz_spread *how = &layout->spreads[instruction];
    return how->variation == LZ_LINEAR && how->slope == 1;
}

static inline bool lz_are_same_terms(const lz_term *a, const lz_term *b, int count) {
    for (int i = 0; i < count; i++)
        if (a[i].atom != b[i].atom || a[i].coefficient != b[i].coefficient)
            return false;
    return true;
}

// Fills in the spreads and tiles of the instructions in `loop`, supposing that it is strip-mined.
void lz_spread_along(lz_lane_layout *layout, int loop);

// Chooses the lanes that cost least.
const lz_lane_layout *lz_lay_out(lz_arena *arena, const lz_kernel *kernel, int vector_bytes,
                                 const lz_cpu_tuning *tuning);

// Gives, for the result's loop and each loop around it, how many iterations one task takes.
// `chunks` is the number of chunks of a split reduction, or 1; it multiplies the number of tasks.
const int64_t *lz_share_out(const lz_lane_layout *layout, int64_t chunks);

// A kernel to compile. If `split` is not 0, the reductions over that loop are cut into chunks of
// `chunk` iterations, whose partial results lie `chunk_bytes` apart.
typedef struct lz_phase {
    const lz_kernel *kernel;
    int split;
    int64_t chunk, chunk_bytes;
} lz_phase;

// Splits off the first reductions of *kernel that have too few results to occupy the threads, or
// returns false if there are none. *phase computes their partial results, and *kernel is replaced
// by a kernel that combines those and does the rest. Loops numbered `own_loops` or higher were
// added by earlier splits, and are not split again.
bool lz_split(lz_arena *arena, const lz_cpu_tuning *tuning, const lz_kernel **kernel, int own_loops,
              int64_t *workspace_bytes, lz_phase *phase);

#endif
