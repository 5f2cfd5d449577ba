// How a kernel is laid over lanes: which loops are cut into strips, how each instruction varies
// along a strip, and what it all costs.
#ifndef LZ_CODEGEN_CPU_LAYOUT_H
#define LZ_CODEGEN_CPU_LAYOUT_H

#include "codegen/cpu/bytecode.h"

// From lane to lane. A load varies as its address does.
typedef enum lz_variation {
    LZ_UNIFORM,
    LZ_LINEAR,
    LZ_PIECEWISE, // linear for long stretches; also a choice among such loads and scalars
    LZ_STEPPED,   // a bool that stays the same for long stretches
    LZ_VARYING,
} lz_variation;

typedef struct lz_spread {
    lz_variation variation;
    int64_t slope; // of an index or access; if piecewise, the steepest
    int tile;      // of an access, or LZ_NONE
} lz_spread;

// Loads, or stores, whose lanes lie far apart but which are each other's neighbours. Their indices
// differ only in their offsets.
typedef struct lz_tile {
    int first; // instruction
    int members;
    int64_t least, most; // offsets
    int64_t before;      // how far the inner loops can take an index below its offset
    int span;            // elements of each lane that are wanted at once; 0 if it is not worth it
    bool whole;          // it holds what all turns of the inner loops want, and not just one
    int slides;          // the loop along which further elements are neighbours, or 0
    int step, turns;     // of that loop: its coefficient, and how many iterations fit
    bool one_strip;      // it can slide only if a single strip covers the lanes
} lz_tile;

typedef struct lz_lane_layout {
    lz_arena *arena;
    const lz_kernel *kernel;
    const lz_cpu_tuning *tuning;
    int vector_bytes;
    int *lanes;     // by loop: the loop at or above it that is cut into strips, or 0
    int *strips;    // by such a loop: the lanes in a strip
    double *cycles; // by loop: an estimate for it and all inside it, over the whole kernel
    lz_spread *spreads;
    LZ_ARRAY(lz_tile) tiles;
} lz_lane_layout;

static inline int lz_width(lz_dtype machine) { return lz_dtypes[machine].size == 8 ? 8 : 4; }

static inline int lz_block_lanes(int vector_bytes, int width) {
    return LZ_BLOCK_VECTORS * vector_bytes / width;
}

static inline const lz_instruction *lz_index_of(const lz_kernel *kernel, const lz_instruction *in) {
    return &kernel->instructions[in->operands[0]];
}

static inline int lz_tile_rows(const lz_tile *tile) {
    return tile->span + (tile->turns - 1) * (tile->step < 0 ? -tile->step : tile->step);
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

// Fills in the spreads and tiles of what lies in `loop`, as they would be with it cut into strips.
void lz_spread_along(lz_lane_layout *layout, int loop);

// Chooses the lanes that cost least.
const lz_lane_layout *lz_lay_out(lz_arena *arena, const lz_kernel *kernel, int vector_bytes,
                                 const lz_cpu_tuning *tuning);

// By loop: how many of its iterations one task takes, for the loops down to the result's. Each box
// is cut again into that many chunks of a reduction.
const int64_t *lz_share_out(const lz_lane_layout *layout, int64_t chunks);

// A kernel, and the loop of its reductions that is cut into chunks, if any.
typedef struct lz_phase {
    const lz_kernel *kernel;
    int split;
    int64_t chunk, chunk_bytes;
} lz_phase;

// Takes from *kernel the first reductions that have too few results to share among threads. They
// become a phase that leaves partial results in the workspace, and *kernel becomes one that
// finishes them, in a loop after its `own_loops`. False if there are none.
bool lz_split(lz_arena *arena, const lz_cpu_tuning *tuning, const lz_kernel **kernel, int own_loops,
              int64_t *workspace_bytes, lz_phase *phase);

#endif
