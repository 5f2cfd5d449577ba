// Takes a surveyed kernel and chooses how its loops map to threads: the form, the lanes and chunks
// of each sweep, and the grid.
//
// The result's outer loops, down to one that holds a reduction or a store, make the top sweep,
// which is spread over the grid. The forms differ in which threads run the passes inside it. In a
// softmax, the top sweep is the loop over rows, and it has three passes over the columns. Choices
// depend on sizes only through a few classes, such as the next power of two, so that similar shapes
// share source.
#ifndef LZ_CODEGEN_CUDA_MAPPING_H
#define LZ_CODEGEN_CUDA_MAPPING_H

#include "codegen/cuda/sweep.h"
#include "codegen/cuda/writer.h"

typedef enum lz_form {
    LZ_FORM_MAP,    // each thread runs its items' passes alone
    LZ_FORM_ROW,    // threads along x share one item's passes, which have their own lanes
    LZ_FORM_COLUMN, // items lie along x, and the threads along y share each one's passes
    LZ_FORM_TILE,   // a map without passes that transposes some loads in shared memory
} lz_form;

// A load that is transposed through a tile of shared memory.
typedef struct lz_tiled_load {
    const lz_cuda_access *access;
    const lz_cuda_access *mirror; // the load of the same elements with the tile's loops exchanged
} lz_tiled_load;

typedef struct lz_shared_tile {
    int edge;           // in elements; tiles are square
    lz_lane_set across; // lanes along the loop in which the tiled loads are contiguous
    LZ_ARRAY(lz_tiled_load) loads;
    bool mirrored; // every load has a mirror, as in a + a.T, so blocks take tiles in pairs
} lz_shared_tile;

typedef struct lz_mapping {
    lz_form form;
    LZ_ARRAY(lz_statement) preamble; // loop 0's statements, if the top sweep starts below it
    lz_cuda_sweep top;
    LZ_ARRAY(lz_cuda_sweep) passes; // among top's statements, in order
    lz_grid grid;
    bool stacked; // a map's chunks are consecutive rows: iterations of its second-last loop
    // Slices are blocks along blockIdx.y that work on the same items, to fill the device when items
    // are few. If `split`, they divide the reductions' terms, and a second launch combines their
    // partial results. Otherwise each slice repeats the reductions and takes a share of the stores.
    bool split;
    bool in_registers; // a row's values are kept between passes, not rematerialised
    lz_shared_tile tiling;
    // By instruction: whether one of the top sweep's reductions depends on it, and whether a store
    // depends on it other than through those. They say what each launch of a split computes.
    const bool *feeds_reduction, *feeds_store;
} lz_mapping;

lz_mapping lz_plan_mapping(const lz_survey *survey, const lz_cuda_limits *limits);

// Whether an instruction is a reduction that one of top's passes makes.
bool lz_is_top_reduction(const lz_kernel *kernel, const lz_mapping *mapping, int instruction);

// The size of a reduction's accumulator, which for an arg reduction includes an index.
int lz_accumulator_bytes(const lz_survey *survey, int reduction);

// The largest block of at most `threads` that the limits allow. A power of two.
int lz_block_threads(const lz_cuda_limits *limits, int64_t threads);

// How many blocks of this size it takes to fill the device, with all resident at once.
int64_t lz_filling_blocks(const lz_cuda_limits *limits, int64_t threads);

#endif
