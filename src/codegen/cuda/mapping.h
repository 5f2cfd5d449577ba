// Chooses how a kernel's loops map to threads.
//
// The result's outer loops, down to one that holds a reduction, are spread over the grid. The forms
// differ in who runs the passes inside them. Every choice depends on sizes only through a few
// classes, so that changing shapes share kernels.
#ifndef LZ_CODEGEN_CUDA_MAPPING_H
#define LZ_CODEGEN_CUDA_MAPPING_H

#include "codegen/cuda/sweep.h"
#include "codegen/cuda/writer.h"

typedef enum lz_form {
    LZ_FORM_MAP,    // a thread runs its items' passes alone
    LZ_FORM_ROW,    // the threads along x share the passes of one item, with lanes of their own
    LZ_FORM_COLUMN, // items run along x, and the threads along y share their passes
    LZ_FORM_TILE,   // a map with no passes, some of whose loads are contiguous across its items
} lz_form;

// A load that goes through shared memory.
typedef struct lz_tiled_load {
    const lz_cuda_access *access;
    const lz_cuda_access *mirror; // the load of the same elements with the tile's loops exchanged
} lz_tiled_load;

typedef struct lz_shared_tile {
    int edge;
    lz_lane_set across; // the staged loads' lanes
    LZ_ARRAY(lz_tiled_load) loads;
    bool mirrored; // every staged load has a mirror, so a block takes a tile and its mirror image
} lz_shared_tile;

typedef struct lz_mapping {
    lz_form form;
    LZ_ARRAY(lz_statement) preamble; // of loop 0, when it is not the one with the passes
    lz_cuda_sweep top;
    LZ_ARRAY(lz_cuda_sweep) passes; // among top's statements, in order
    lz_grid grid;
    bool stacked; // a map's chunks are neighbouring iterations of its last loop but one
    // With several slices, either the reductions are split among them and a second launch finishes,
    // or each slice repeats the reductions and takes a share of the stores.
    bool split;
    bool in_registers; // values stay in registers between passes
    lz_shared_tile tiling;
    // By instruction: whether a reduction of top's needs it, and whether the stores do otherwise.
    const bool *feeds_reduction, *feeds_store;
} lz_mapping;

lz_mapping lz_plan_mapping(const lz_survey *survey, const lz_cuda_limits *limits);

// Whether an instruction is a reduction that one of top's passes makes.
bool lz_is_top_reduction(const lz_kernel *kernel, const lz_mapping *mapping, int instruction);

// The bytes of a reduction's running value, which for an arg reduction includes a place.
int lz_accumulator_bytes(const lz_survey *survey, int reduction);

// The largest block of at most `threads` that the limits allow. A power of two.
int lz_block_threads(const lz_cuda_limits *limits, int64_t threads);

// The blocks of this size that keep the device busy and can all be resident.
int64_t lz_filling_blocks(const lz_cuda_limits *limits, int64_t threads);

#endif
