// Adds software prefetches to the chains of a kernel whose data does not fit in cache. The hardware
// prefetcher does not cross pages or foresee the next row, and it idles while a chain works on
// cached data. This finds the loads that move steadily through memory, and prefetches a fixed
// distance, or some rows, ahead of each.
#include "codegen/cpu/lowering.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { MOST_STREAMS = 2 * LZ_STAGE_CELLS };

// The loads to prefetch for. Loads that move together are represented by the one furthest ahead.
typedef struct streams {
    int loads[MOST_STREAMS];
    int count;
} streams;

static int size_of(const lz_kernel *kernel, const lz_instruction *load) {
    return lz_dtypes[kernel->buffers[load->buffer].dtype].size;
}

// Whether this is a load that moves forwards through a large buffer, and skips no cache line.
static bool runs_through_memory(const lz_lowering *l, int instruction) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    const lz_spread *how = &l->layout->spreads[instruction];
    if (in->code != LZ_IR_LOAD || how->variation != LZ_LINEAR || how->level ||
        l->as.chain_shape.lanes != 1 ||
        l->extents[in->buffer] < l->layout->tuning->least_prefetched_bytes)
        return false;
    const int span = how->tile == LZ_NONE ? 1 : l->layout->tiles.items[how->tile].span;
    return how->slope > 0 && (how->slope - span) * size_of(l->kernel, in) < 64;
}

static int64_t middle_of(const lz_kernel *kernel, int load) {
    const lz_instruction *index = lz_index_of(kernel, &kernel->instructions[load]);
    return index->low + (index->high - index->low) / 2;
}

// Whether two loads cover nearly the same part of one buffer, as those of a stencil do.
static bool move_together(const lz_lowering *l, int a, int b) {
    const lz_instruction *all = l->kernel->instructions, *index = lz_index_of(l->kernel, &all[a]);
    return all[a].buffer == all[b].buffer && all[a].loop == all[b].loop &&
           l->layout->spreads[a].slope == l->layout->spreads[b].slope &&
           llabs(middle_of(l->kernel, a) - middle_of(l->kernel, b)) <=
               (index->high - index->low) / 32;
}

static void add_streams(const lz_lowering *l, const lz_block *block, streams *found) {
    for (int i = 0; i < block->statements.count; i++) {
        const int load = block->statements.items[i].instruction;
        if (block->statements.items[i].action != LZ_COMPUTE || !runs_through_memory(l, load))
            continue;
        int at = 0;
        while (at < found->count && !move_together(l, found->loads[at], load))
            at++;
        if (at == found->count && at < MOST_STREAMS)
            found->loads[found->count++] = load;
        else if (at < found->count &&
                 middle_of(l->kernel, load) > middle_of(l->kernel, found->loads[at]))
            found->loads[at] = load;
    }
}

static int64_t work_of(const lz_kernel *kernel, const lz_block *block) {
    int64_t work = 0;
    for (int i = 0; i < block->statements.count; i++) {
        const lz_statement *statement = &block->statements.items[i];
        if (statement->action == LZ_COMPUTE &&
            kernel->instructions[statement->instruction].code == LZ_IR_APPLY)
            work += lz_ops[kernel->instructions[statement->instruction].primitive.op].cost;
    }
    return work;
}

// Counts the passes over a block's loop, collects their streams, and gives the pass with the most
// arithmetic. A pass that stores is chosen only if it is first, since it has traffic of its own.
static const lz_block *survey_passes(const lz_lowering *l, const lz_block *block,
                                     const lz_block *around, streams *found, int *passes) {
    const lz_block *busiest = NULL;
    for (int i = 0; i < around->statements.count; i++) {
        const lz_block *body = around->statements.items[i].body;
        if (!body || body->loop != block->loop)
            continue;
        ++*passes;
        add_streams(l, body, found);
        if (!busiest || (around->statements.items[i].reductions.count &&
                         work_of(l->kernel, body) >= work_of(l->kernel, busiest)))
            busiest = body;
    }
    return busiest;
}

// The address to prefetch for a load. Its slope is the bytes to fetch for each lane. It lies ahead
// along the load's own loop if that is inside the strips, along the enclosing loop if `by_rows`,
// and otherwise along the strip.
static lz_affine ahead_of(lz_lowering *l, int load, bool by_rows) {
    const lz_kernel *kernel = l->kernel;
    const lz_instruction *in = &kernel->instructions[load], *index = lz_index_of(kernel, in);
    const lz_spread *how = &l->layout->spreads[load];
    const int lanes = l->layout->lanes[in->loop], size = size_of(kernel, in);
    const int64_t strip_bytes =
        lz_lesser(l->layout->strips[lanes].rows, kernel->loops[lanes].extent) * how->slope * size;
    const int64_t iterations = lz_divide_up(l->layout->tuning->prefetch_distance, strip_bytes);
    lz_affine at = lz_affine_of(l, index, in->buffer, size);
    if (in->loop != lanes)
        at.offset += iterations * size * lz_coefficient_of(kernel, index, in->loop);
    else if (by_rows)
        at.offset +=
            iterations * size * lz_coefficient_of(kernel, index, kernel->loops[lanes].parent);
    else
        at.offset +=
            how->slope == 1 ? l->layout->tuning->prefetch_distance : iterations * strip_bytes;
    return at;
}

// The load may belong to another pass, so its address can use only loop counters and the atoms of
// outer loops. A load inside the strips must also move far enough in an iteration to be worth it.
static bool can_address(const lz_lowering *l, int load) {
    const lz_instruction *in = &l->kernel->instructions[load], *index = lz_index_of(l->kernel, in);
    for (int i = 0; i < index->term_count; i++) {
        const lz_instruction *atom = &l->kernel->instructions[index->terms[i].atom];
        if (atom->loop == in->loop && atom->code != LZ_IR_VARIABLE)
            return false;
    }
    return in->loop == l->layout->lanes[in->loop] ||
           lz_coefficient_of(l->kernel, index, in->loop) >= l->layout->spreads[load].slope * 16;
}

// Where several passes go over a row, all but the first find it in cache. So the next row is
// fetched during the busiest.
void lz_prefetch(lz_lowering *l, const lz_block *block, const lz_block *around) {
    const lz_loop *loop = &l->kernel->loops[block->loop];
    if (!l->large || !l->layout->lanes[block->loop] || !l->as.width)
        return;
    streams found = {0};
    int passes = 0;
    const lz_block *busiest = survey_passes(l, block, around, &found, &passes);
    const bool by_rows = passes > 1 && l->layout->lanes[block->loop] == block->loop &&
                         loop->extent * 4 <= l->layout->tuning->longest_prefetched_row;
    if (by_rows && block != busiest)
        return;
    if (!by_rows) {
        found.count = 0;
        add_streams(l, block, &found);
    }
    lz_stage stage = lz_stage_of(LZ_STAGE_PREFETCH, 0, LZ_NONE);
    for (int i = 0, cells = 0; i < found.count; i++) {
        if (can_address(l, found.loads[i]))
            stage.cells[cells++] = lz_sum_cell(l, ahead_of(l, found.loads[i], by_rows));
        if (cells == LZ_STAGE_CELLS || (cells && i == found.count - 1)) {
            lz_prepend_stage(&l->as, stage);
            stage = lz_stage_of(LZ_STAGE_PREFETCH, 0, LZ_NONE);
            cells = 0;
        }
    }
}
