// The vectoriser's cost model. For each branch of the loop tree it chooses the loop to strip-mine,
// and the length of the strips. Working from the innermost loops outwards, it compares the cost of
// strip-mining a loop with that of running it an iteration at a time around the best choices for
// its children. Costs are rough counts of cycles.
#include "codegen/cpu/layout.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { LINE_BYTES = 64 };

static int element_size(const lz_kernel *kernel, const lz_instruction *access) {
    return lz_dtypes[kernel->buffers[access->buffer].dtype].size;
}

// Whether the loops inside the strips come back for the rest of each line while it is in cache.
static bool revisits_lines(const lz_lane_layout *layout, const lz_instruction *access, int lanes,
                           int64_t apart) {
    const lz_kernel *kernel = layout->kernel;
    return apart <= layout->tuning->short_row_bytes / element_size(kernel, access) &&
           kernel->loops[access->loop].trips / kernel->loops[lanes].trips >= apart / 2;
}

// The cost for each lane of moving an access's elements between memory and an array.
static double moving_cycles(const lz_lane_layout *layout, int access, int lanes) {
    const lz_spread *how = &layout->spreads[access];
    const lz_instruction *in = &layout->kernel->instructions[access];
    const int size = element_size(layout->kernel, in);
    if (how->variation == LZ_VARYING)
        return 3;
    if (llabs(how->slope) <= 1)
        return how->slope < 0 ? 0.2 : 0;
    const int64_t apart = llabs(how->slope);
    if (how->tile == LZ_NONE && apart < LINE_BYTES / size)
        return 1.2;
    if (how->tile == LZ_NONE)
        return revisits_lines(layout, in, lanes, apart) ? 2.5 : (double)layout->tuning->far_cycles;
    const lz_tile *tile = &layout->tiles.items[how->tile];
    const int rows = lz_tile_rows(tile);
    const double each = rows <= 4 && apart == rows ? 0.4
                        : rows * size < 16         ? 1.2
                                                   : 0.3 + size / 8.0;
    return each * (in->code == LZ_IR_STORE ? 1.5 : 1) +
           (apart - rows < LINE_BYTES / size ? 0 : (double)layout->tuning->far_cycles / rows) +
           (tile->slides ? 0.7 : 0);
}

// What an instruction that is not uniform costs for each lane.
static double lane_cycles(const lz_lane_layout *layout, int instruction, int lanes) {
    const lz_instruction *in = &layout->kernel->instructions[instruction];
    const double stage = (double)layout->tuning->stage_cycles /
                         lz_block_lanes(layout->vector_bytes, layout->holdings[instruction].width);
    if (in->code == LZ_IR_LOAD || in->code == LZ_IR_STORE)
        return moving_cycles(layout, instruction, lanes) + element_size(layout->kernel, in) / 32.0;
    if (layout->spreads[instruction].variation != LZ_VARYING)
        return 0;
    switch (in->code) {
    case LZ_IR_APPLY: return stage * lz_ops[in->primitive.op].cost;
    case LZ_IR_RANDOM: return layout->spreads[in->operands[0]].slope == 1 ? 3 : 12;
    default: return lz_is_value(in->code) ? stage : 1;
    }
}

// What an instruction costs once for each strip.
static double strip_cycles(const lz_lane_layout *layout, int instruction) {
    const lz_instruction *in = &layout->kernel->instructions[instruction];
    const lz_variation variation = layout->spreads[instruction].variation;
    if (in->code == LZ_IR_VARIABLE || in->code == LZ_IR_INDEX)
        return 0;
    if (variation == LZ_PIECEWISE || variation == LZ_STEPPED)
        return (double)layout->tuning->piece_cycles;
    if (in->code == LZ_IR_STORE || lz_is_reduction(in->code))
        return (double)layout->tuning->chain_cycles;
    return variation == LZ_VARYING ? 0 : (double)layout->tuning->operation_cycles;
}

// The bytes of scratch for each lane that an instruction occupies for a whole strip.
static int64_t hot_bytes(const lz_lane_layout *layout, int instruction) {
    const lz_kernel *kernel = layout->kernel;
    const lz_instruction *in = &kernel->instructions[instruction];
    const lz_spread *how = &layout->spreads[instruction];
    if (how->variation == LZ_UNIFORM)
        return 0;
    if (how->tile != LZ_NONE) {
        const lz_tile *tile = &layout->tiles.items[how->tile];
        return tile->first == instruction ? tile->span * element_size(kernel, in) : 0;
    }
    const int width = layout->holdings[instruction].width;
    switch (in->code) {
    case LZ_IR_LOAD:
    case LZ_IR_STORE:
        return lz_is_contiguous(layout, instruction) ? 0 : 2 * element_size(kernel, in);
    case LZ_IR_APPLY: {
        const int taken = layout->holdings[in->operands[0]].width;
        return taken > width ? taken : 0;
    }
    case LZ_IR_RANDOM:
    case LZ_IR_REDUCE: return width;
    case LZ_IR_ARG_REDUCE: return 12;
    default: return 0;
    }
}

// The lanes in the longest block of the chains inside a loop.
static int64_t block_within(const lz_lane_layout *layout, int loop) {
    const lz_kernel *kernel = layout->kernel;
    int64_t narrowest = 4;
    for (int i = 0; i < kernel->instruction_count; i++)
        if (kernel->instructions[i].code >= LZ_IR_LOAD && layout->spreads[i].variation &&
            lz_loop_within(kernel->loops, kernel->instructions[i].loop, loop))
            narrowest = lz_lesser(narrowest, layout->holdings[i].width);
    return lz_block_lanes(layout->vector_bytes, (int)narrowest);
}

// Long strips amortise the operations, but their arrays must stay in the L1 cache.
static int choose_strip(const lz_lane_layout *layout, int loop) {
    const lz_kernel *kernel = layout->kernel;
    const int64_t extent = kernel->loops[loop].extent, block = block_within(layout, loop);
    int64_t longest =
        lz_lesser(layout->tuning->longest_strip * block / lz_block_lanes(layout->vector_bytes, 4),
                  layout->tuning->most_scratch_bytes / 8 / kernel->instruction_count);
    int64_t bytes = 1;
    for (int i = 0; i < kernel->instruction_count; i++) {
        if (!lz_loop_within(kernel->loops, kernel->instructions[i].loop, loop))
            continue;
        bytes += hot_bytes(layout, i);
        if (layout->spreads[i].tile == LZ_NONE)
            continue;
        const lz_tile *tile = &layout->tiles.items[layout->spreads[i].tile];
        if (tile->one_strip)
            return (int)lz_round_up(extent, block);
        longest = tile->slides ? lz_lesser(longest, layout->tuning->short_strip) : longest;
    }
    longest = lz_lesser(longest,
                        lz_larger(layout->tuning->hot_bytes / bytes, layout->tuning->short_strip));
    // Make the strips equally long, so that the last is not mostly overhead.
    const int64_t strips = lz_divide_up(extent, lz_larger(longest / block, 1) * block);
    return (int)lz_round_up(lz_divide_up(extent, strips), block);
}

// The cost of `loop` and everything inside it, if it is strip-mined.
static double price_strips(lz_lane_layout *layout, int loop) {
    const lz_kernel *kernel = layout->kernel;
    const int64_t extent = kernel->loops[loop].extent;
    const double strips = (double)lz_divide_up(extent, choose_strip(layout, loop));
    const int64_t excess = -extent & (layout->vector_bytes * 2 - 1);
    const double lanes = (double)extent + (double)excess;
    double cycles = (double)kernel->loops[loop].trips / (double)extent *
                    (strips * (double)layout->tuning->strip_cycles +
                     (excess ? (double)layout->tuning->partial_block_cycles : 0));
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (lz_is_reduction(in->code) && lz_loop_within(kernel->loops, in->over, loop))
            cycles += (double)kernel->loops[in->over].trips / (double)extent *
                      (strips * (double)layout->tuning->chain_cycles +
                       lanes / layout->vector_bytes * (double)layout->tuning->stage_cycles);
        if (!lz_loop_within(kernel->loops, in->loop, loop))
            continue;
        const bool moves = in->code == LZ_IR_LOAD || in->code == LZ_IR_STORE;
        const double each = layout->spreads[i].variation ? lane_cycles(layout, i, loop) : 0;
        cycles += (double)kernel->loops[in->loop].trips / (double)extent *
                  (strips * strip_cycles(layout, i) + (moves ? (double)extent : lanes) * each);
    }
    return cycles;
}

// The cost of what sits in `loop` itself, if it runs an iteration at a time.
static double price_scalars(const lz_lane_layout *layout, int loop) {
    const lz_kernel *kernel = layout->kernel;
    double cycles = 0;
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (in->loop == loop)
            cycles += strip_cycles(layout, i) +
                      (lz_is_reduction(in->code) ? 2 * (double)layout->tuning->chain_cycles : 0);
        if (lz_is_reduction(in->code) && in->over == loop)
            cycles += (double)layout->tuning->chain_cycles;
    }
    return cycles * (double)kernel->loops[loop].trips;
}

static void forget_spreads(lz_lane_layout *layout) {
    layout->tiles.count = 0;
    for (int i = 0; i < layout->kernel->instruction_count; i++)
        layout->spreads[i] = (lz_spread){LZ_UNIFORM, 0, LZ_NONE};
}

// Children come after their parents, so each loop's choice is made after those inside it.
static void choose_lanes(lz_lane_layout *layout) {
    const lz_kernel *kernel = layout->kernel;
    forget_spreads(layout);
    for (int loop = kernel->loop_count - 1; loop > 0; loop--) {
        layout->cycles[loop] += price_scalars(layout, loop);
        lz_spread_along(layout, loop);
        const double cycles = price_strips(layout, loop);
        forget_spreads(layout);
        if ((cycles < layout->cycles[loop]) != lz_overrules(layout->tuning->coin, 0, loop)) {
            layout->cycles[loop] = cycles;
            layout->lanes[loop] = loop;
        }
        layout->cycles[kernel->loops[loop].parent] += layout->cycles[loop];
    }
    layout->cycles[0] += price_scalars(layout, 0);
    for (int loop = 1; loop < kernel->loop_count; loop++)
        if (layout->lanes[kernel->loops[loop].parent])
            layout->lanes[loop] = layout->lanes[kernel->loops[loop].parent];
}

const lz_lane_layout *lz_lay_out(lz_arena *arena, const lz_kernel *kernel, int vector_bytes,
                                 const lz_cpu_tuning *tuning) {
    lz_lane_layout *layout = LZ_NEW(arena, lz_lane_layout, 1);
    *layout = (lz_lane_layout){.arena = arena,
                               .kernel = kernel,
                               .tuning = tuning,
                               .vector_bytes = vector_bytes,
                               .holdings = lz_choose_widths(arena, kernel, tuning->narrow_limit),
                               .lanes = LZ_NEW(arena, int, kernel->loop_count),
                               .strips = LZ_NEW(arena, int, kernel->loop_count),
                               .cycles = LZ_NEW(arena, double, kernel->loop_count),
                               .spreads = LZ_NEW(arena, lz_spread, kernel->instruction_count)};
    choose_lanes(layout);
    for (int loop = 1; loop < kernel->loop_count; loop++) {
        if (layout->lanes[loop] != loop)
            continue;
        lz_spread_along(layout, loop);
        layout->strips[loop] = choose_strip(layout, loop);
    }
    return layout;
}
