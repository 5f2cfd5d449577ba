// Every threshold and cost by which the scheduler and the back ends choose among ways to compute
// the same values. Only speed may depend on them: the property tests draw them at random, so that
// small tensors go through the mechanisms that the defaults keep for large ones.
//
// Each field is an int64_t, and positive unless it says otherwise, so that a whole tuning is an
// array of words for the schedule cache's key. tuning.c has the defaults.
#ifndef LZ_CODEGEN_TUNING_H
#define LZ_CODEGEN_TUNING_H

#include <stdbool.h>
#include <stdint.h>

// Overrules some of the choices that are made by comparing costs. By default it overrules none.
typedef struct lz_coin {
    int64_t seed;
    int64_t percent; // from 0 to 100
} lz_coin;

// Whether to overrule a choice. A coin always falls the same way for the same two numbers, which
// say what kind of choice it is and what it is about.
bool lz_overrules(lz_coin coin, int kind, int subject);

// Work is counted in additions, as in the op table.
typedef struct lz_scheduler_tuning {
    lz_coin coin; // store or recompute

    int64_t kernel_weight; // a kernel is full at about this many instructions
    int64_t most_stores;   // a kernel with this many stores takes no further results
    int64_t most_demands;  // a node that is demanded more often is stored, so planning is linear
    int64_t most_pieces;   // of a concat that selects among them, instead of storing each

    int64_t costly_work; // for one element: anything cheaper is recomputed freely
    int64_t kernel_work; // saving less than this is not worth another kernel

    int64_t short_axis;     // reductions up to this length may be unrolled
    int64_t tiny_axis;      // so may a result's last axis, even for a single reduction
    int64_t long_loop;      // enough iterations to vectorize over
    int64_t long_pass;      // a loop that is worth sharing among threads
    int64_t cpu_iterations; // enough independent rows to occupy the machine
    int64_t gpu_iterations;
    int64_t most_nested_results; // of an inner reduction that a GPU stores by choice

    int64_t least_gemm_depth; // below these, a fused product is faster than a routine; at least 2
    int64_t least_gemm_work;
} lz_scheduler_tuning;

typedef struct lz_cpu_tuning {
    lz_coin coin; // which loop runs along the lanes

    // Rough counts of cycles, by which that loop is chosen.
    int64_t operation_cycles;     // anything that is done once a strip
    int64_t chain_cycles;         // starting a chain
    int64_t strip_cycles;         // counting a strip
    int64_t partial_block_cycles; // the copies that a short last block goes through
    int64_t far_cycles;           // reaching a cache line that does not follow the last one
    int64_t stage_cycles;         // one stage on one block
    int64_t piece_cycles;         // each instruction that is worked out piece by piece
    int64_t short_row_bytes;      // lanes no further apart find their lines in cache again

    // Strips, in lanes. They are rounded up to whole blocks.
    int64_t longest_strip;
    int64_t short_strip;        // what a sliding tile allows, and a busy kernel still gets
    int64_t hot_bytes;          // of a strip's arrays, which should stay in the first cache
    int64_t most_scratch_bytes; // even if every instruction needs an array of its own

    // Indices.
    int64_t shortest_piece;    // below this, working out each lane's index is quicker
    int64_t most_fixed_pieces; // that get code of their own
    int64_t narrow_limit;      // the largest index for 32-bit arithmetic; at most INT32_MAX

    // Tiles, which transpose strided accesses.
    int64_t widest_group;         // of offsets in one tile
    int64_t widest_tile;          // in elements of each lane
    int64_t longest_step;         // by which a tile slides
    int64_t short_reduction;      // that each task of a sliding tile may repeat
    int64_t longest_single_strip; // that covers a loop, so that a tile can slide along its parent
    int64_t largest_tile_bytes;   // unless that leaves a lane less than a cache line
    int64_t sliding_bytes;        // of each lane, so that memory is read in runs of several lines

    // Values that one pass over a loop keeps for the next.
    int64_t longest_kept_row;    // so that it stays in the second cache
    int64_t longest_kept_column; // each of whose elements is a whole strip
    int64_t cheapest_kept;       // in additions; may be 0

    // Tasks, and reductions that are split among them.
    int64_t task_cycles;    // the least work that is worth a task
    int64_t most_tasks;     // of one kernel
    int64_t enough_tasks;   // for more than these, strips are not shortened
    int64_t unsplit_tasks;  // a reduction whose results make this many tasks is not split
    int64_t most_chunks;    // of a split reduction
    int64_t least_chunk;    // in rows, of one that runs down columns
    int64_t chunk_multiple; // in elements, of one that runs along the lanes
    int64_t run_shift;      // a float sum adds 2^this terms in a row, as NumPy does; from 0 to 30

    // Memory traffic.
    int64_t cache_bytes;            // a kernel that touches more is taken to run from memory
    int64_t least_streamed_bytes;   // smaller results may still be in cache for their reader
    int64_t least_streamed_run;     // in bytes, since streaming part of a line is slow
    int64_t least_prefetched_bytes; // of a buffer
    int64_t prefetch_distance;      // in bytes
    int64_t longest_prefetched_row; // in bytes

    // Running sums and products.
    int64_t narrowest_scan; // in columns that go together
    int64_t scan_task_elements;
} lz_cpu_tuning;

// The CPU's matrix products. Any positive values will do. Work is counted in real multiplications.
typedef struct lz_gemm_tuning {
    // Blocks, which are rounded to whole tiles.
    int64_t block_depth;       // terms that are summed in registers before they reach the result
    int64_t block_depth_bytes; // the same as a size, so that a strip's rows stay in the first cache
    int64_t right_block_bytes; // which stay in the second cache
    int64_t wide_block_bytes;  // the same, where the left operand is packed anew for each block
    int64_t left_block_bytes;

    // Operands that are read in place instead of being packed.
    int64_t in_place_bytes; // the longest stretch of memory for one tile to walk
    int64_t in_place_depth; // up to this depth, the stretch does not matter
    int64_t in_place_rows;  // more rows than this repay packing the right operand in any case

    // Products that are computed as their transposes.
    int64_t swapped_side;   // the most that the result's shorter side has
    int64_t swapped_depth;  // the least
    int64_t buffered_bytes; // of the result, which are transposed together

    // Prefetching.
    int64_t cached_bytes;      // a matrix no larger is not prefetched
    int64_t prefetching_depth; // the least that gives a tile of the result time to arrive
    int64_t streaming_rows;    // with no more rows, the time goes into fetching the right operand
    int64_t streamed_depth;    // of its blocks then, so that they have long rows
    int64_t streamed_block_bytes; // two of which fit in the second cache

    // Tasks.
    int64_t least_task_work, most_task_work;
    int64_t task_side; // a part of the result no longer or wider is cut only for idle threads
    int64_t tasks_per_thread;  // of larger parts, so that the threads finish together
    int64_t layered_tasks;     // a result with fewer such parts is cut along the depth too
    int64_t layer_depth;       // the least of each such layer
    int64_t adding_task_bytes; // that one task reads when the layers are added up
} lz_gemm_tuning;

// A word is a 32-bit register.
typedef struct lz_cuda_tuning {
    lz_coin coin; // whether threads share rows or columns, and along which loop they lie

    // Threads in a block: powers of two from 32 to 1024.
    int64_t block_threads, small_block_threads, large_block_threads;

    int64_t narrow_limit;       // the largest index for 32-bit arithmetic; at most the default
    int64_t most_grid_x;        // further blocks go along z
    int64_t largest_batch;      // of one cuBLAS call; at most 65535
    int64_t steps_at_once;      // that are emitted and compiled together
    int64_t stencil_reach;      // a load this many iterations behind another finds it in cache
    int64_t store_weight;       // against a load, since no cache joins a scattered store's pieces
    int64_t most_unrolled_work; // in additions

    // A kernel with this many iterations looks for an interrupt, every so many rounds of a thread.
    int64_t least_watched_trips, watch_period;

    // What one thread holds.
    int64_t map_words;  // of loads in flight, in a kernel with no reductions
    int64_t loop_words; // the same in a loop
    int64_t most_loop_chunks;
    int64_t most_item_words;
    int64_t most_accumulator_words;
    int64_t row_words;         // of a row that stays in registers between passes
    int64_t least_chunk_words; // with more guards than predicate registers, loads are serialized

    // Reductions.
    int64_t short_pass;         // too few iterations to share among threads
    int64_t most_repeated_work; // of outer reductions, as a multiple of a block's own
    int64_t least_split_rounds; // of a thread's loop; fewer take less time than a second launch
    int64_t most_partial_bytes, most_scalar_partial_bytes;
    int64_t bytes_per_partial; // that are loaded for each byte of partial results
    int64_t most_slices;       // at most 65535

    // Tiles in shared memory.
    int64_t least_tiled_extent;
    int64_t most_tiles; // of just over 4 KiB; at most 10, for the 48 KiB that any device has

    // Running sums and products.
    int64_t scan_chunks;       // elements that a thread takes in a round; a power of two
    int64_t least_scan_rounds; // of a line that is cut into segments
    int64_t most_scan_totals_bytes;
} lz_cuda_tuning;

typedef struct lz_tuning {
    lz_scheduler_tuning scheduler;
    lz_cpu_tuning cpu;
    lz_gemm_tuning gemm;
    lz_cuda_tuning cuda;
    int64_t verify; // 1 to run the verifiers, as tests and builds with assertions do; or else 0
} lz_tuning;

extern const lz_tuning lz_default_tuning;

#endif
