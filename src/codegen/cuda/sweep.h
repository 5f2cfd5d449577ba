// A sweep is what threads divide among themselves: perfectly nested loops, counted as one. An item
// is a few neighbouring iterations of the last loop, its lanes, which vector accesses serve at
// once. A thread takes several items at a time, its chunks, and loads them all before it uses any.
#ifndef LZ_CODEGEN_CUDA_SWEEP_H
#define LZ_CODEGEN_CUDA_SWEEP_H

#include "codegen/cuda/access.h"
#include "codegen/ir/nest.h"

typedef struct lz_cuda_sweep {
    LZ_ARRAY(int) loops;               // slowest first, and never loop 0
    LZ_ARRAY(lz_statement) statements; // of all those loops
    const lz_block *innermost;
    int outermost;      // loop
    bool straight_line; // there is no pass among the statements
    int64_t cost;       // in additions, of the instructions in its loops and inside them
    lz_lane_set lanes;
    int chunks;
    int64_t items;
    bool single_round; // the threads' chunks cover it, so it needs no loop
} lz_cuda_sweep;

// The block inside this one, if this one only leads there; otherwise NULL.
const lz_block *lz_only_pass(const lz_block *block);

// The sweep from a block inwards, with one lane and one chunk. It goes down to `depth` even through
// blocks that have other passes. Its last loop is the one along which memory is cheapest to reach.
lz_cuda_sweep lz_sweep_from(const lz_survey *survey, const lz_block *block, int depth);

// Gives a sweep the most lanes that its accesses can use.
void lz_choose_lanes(const lz_survey *survey, lz_cuda_sweep *sweep);
void lz_set_lanes(const lz_survey *survey, lz_cuda_sweep *sweep, int count);

// The registers that an item's loads fill: all of them, or only those that no cache serves.
int lz_loaded_words(const lz_survey *survey, const lz_cuda_sweep *sweep, bool streamed_only);

// The most chunks, up to `wanted`, that keep the code small enough.
int lz_affordable_chunks(const lz_survey *survey, const lz_cuda_sweep *sweep, int64_t requested);

// A pass that a thread loops over. `around` is the lanes of the sweeps that enclose it.
lz_cuda_sweep lz_plan_pass(const lz_survey *survey, const lz_block *block,
                           const lz_lane_set *around);

// The bytes of traffic that the accesses in a loop and inside it would cause, if a warp's threads
// took neighbouring iterations of `along`.
double lz_traffic_along(const lz_survey *survey, int loop, int along);

// The powers of two on either side of n, from 1 to 2^62.
int64_t lz_power_above(int64_t n);
int64_t lz_power_below(int64_t n);

#endif
