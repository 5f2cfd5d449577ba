// Divides a kernel's results among tasks. Each task takes a box: one range of each loop that runs
// over the result. The outermost loops are cut first, until there are as many tasks as the
// estimated cycles justify. A loop inside an outer store's is never cut, so one task makes that
// store. The boxes never depend on the number of threads.
//
// The boxes are then adjusted to suit the layout. The vectorised loop runs a strip of iterations at
// a time, and a strided load or store goes through a tile: a transposed copy in scratch memory.
#include "codegen/cpu/layout.h"

#include "base/numbers.h"

#include <math.h>

// Cutting a loop may add one part in this many to the total work, by what each task repeats.
enum { WORK_PER_REPEAT = 4 };

// A tile in the result's loop that serves several iterations of an outer loop, or NULL.
static const lz_tile *sliding_tile(const lz_lane_layout *layout) {
    const lz_kernel *kernel = layout->kernel;
    for (int i = 0; i < layout->tiles.count; i++) {
        const lz_tile *tile = &layout->tiles.items[i];
        if (tile->slides && kernel->instructions[tile->first].loop == kernel->result_loop)
            return tile;
    }
    return NULL;
}

bool lz_is_reused(const lz_lane_layout *layout, const lz_tile *tile, int loop) {
    const lz_kernel *kernel = layout->kernel;
    const lz_instruction *in = &kernel->instructions[tile->first], *index = lz_index_of(kernel, in);
    bool same = tile->whole && in->code == LZ_IR_LOAD && kernel->loops[loop].parent;
    for (int k = 0; k < index->term_count; k++)
        same &= kernel->instructions[index->terms[k].atom].loop != kernel->loops[loop].parent;
    return same;
}

static bool reuses_tile(const lz_lane_layout *layout, int loop) {
    for (int i = 0; i < layout->tiles.count; i++) {
        const lz_tile *tile = &layout->tiles.items[i];
        if (layout->lanes[layout->kernel->instructions[tile->first].loop] == loop &&
            lz_is_reused(layout, tile, loop))
            return true;
    }
    return false;
}

static bool is_reduced_over(const lz_kernel *kernel, int loop) {
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (lz_is_reduction(in->code) && lz_loop_within(kernel->loops, in->over, loop) &&
            !lz_loop_within(kernel->loops, in->loop, loop))
            return true;
    }
    return false;
}

// The work that every task would repeat if `loop` were divided among them.
static double repeated_cycles(const lz_lane_layout *layout, int loop) {
    if (is_reduced_over(layout->kernel, loop))
        return layout->cycles[0];
    return layout->cycles[layout->kernel->loops[loop].parent] - layout->cycles[loop];
}

// `path` lists the loops by depth, and those down to `depth` may be cut. This sets sizes[loop] to
// the iterations that one task takes. A split reduction already makes `chunks` tasks of each box.
static void share_loops(const lz_lane_layout *layout, const int *path, int depth, int64_t chunks,
                        int64_t *sizes) {
    const double whole = layout->cycles[0];
    const double worth = whole / (double)layout->tuning->task_cycles;
    double parts = fmin(worth, (double)layout->tuning->most_tasks) / (double)chunks;
    int64_t tasks = chunks;
    for (int d = 1; d <= depth; d++) {
        const int loop = path[d];
        const double repeated = WORK_PER_REPEAT * repeated_cycles(layout, loop);
        if (repeated * parts > whole)
            parts = whole / repeated;
        if (parts < 2)
            return;
        const int64_t extent = layout->kernel->loops[loop].extent;
        sizes[loop] = lz_divide_up(extent, (int64_t)parts);
        if (layout->lanes[loop]) {
            // Cut below a strip only to get enough tasks, since short strips read memory slowly.
            // A split reduction gets its tasks from its chunks instead.
            const int64_t strip = layout->strips[loop].rows;
            const int64_t enough =
                lz_divide_up(extent, lz_divide_up(layout->tuning->enough_tasks, tasks));
            sizes[loop] =
                enough >= strip || chunks > 1
                    ? lz_round_up(sizes[loop], strip)
                    : lz_round_up(lz_larger(sizes[loop], enough), layout->strips[loop].unit);
            return;
        }
        parts /= (double)extent;
        tasks *= lz_divide_up(extent, sizes[loop]);
    }
}

const int64_t *lz_share_out(const lz_lane_layout *layout, int64_t chunks) {
    const lz_kernel *kernel = layout->kernel;
    const int depth = kernel->loops[kernel->result_loop].depth;
    int64_t *sizes = LZ_NEW(layout->arena, int64_t, kernel->loop_count);
    int path[LZ_MAX_LOOP_DEPTH + 1];
    for (int loop = kernel->result_loop; loop; loop = kernel->loops[loop].parent) {
        path[kernel->loops[loop].depth] = loop;
        sizes[loop] = kernel->loops[loop].extent;
    }
    const int cut = kernel->loops[lz_outer_store_loop(kernel)].depth;
    share_loops(layout, path, cut, chunks, sizes);

    // A tile is reused only if the task is one strip wide, since the next strip refills it.
    const int lane_loop = layout->lanes[kernel->result_loop];
    if (lane_loop && kernel->loops[lane_loop].depth <= cut && reuses_tile(layout, lane_loop) &&
        WORK_PER_REPEAT * repeated_cycles(layout, lane_loop) < layout->cycles[lane_loop])
        sizes[lane_loop] = lz_lesser(sizes[lane_loop], layout->strips[lane_loop].rows);
    const lz_tile *tile = sliding_tile(layout);
    if (tile && lane_loop == kernel->result_loop) {
        sizes[tile->slides] = lz_round_up(sizes[tile->slides], tile->iterations);
        for (int d = kernel->loops[tile->slides].depth + 1; d < depth; d++)
            sizes[path[d]] = 1;
        sizes[kernel->result_loop] = layout->strips[kernel->result_loop].rows;
    }
    return sizes;
}
