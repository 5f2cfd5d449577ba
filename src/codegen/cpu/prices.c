// The vectoriser's cost model, in rough counts of cycles, and the length of a strip. The functions
// for strips take a loop whose spreads have been filled in, as if it were strip-mined.
#include "codegen/cpu/layout.h"

#include "base/numbers.h"

#include <stdlib.h>

// How often a task is taken to use what it moves only once.
enum { REUSES = 16 };

static int row_lanes(const lz_lane_layout *layout, int instruction) {
    return layout->shapes[layout->spreads[instruction].level].lanes;
}

// Whether an instruction takes its operand k at another level than the operand's own.
static bool expands(const lz_lane_layout *layout, int instruction, int k) {
    const lz_instruction *in = &layout->kernel->instructions[instruction];
    const lz_spread *operand = &layout->spreads[lz_input(in, k)];
    return operand->variation != LZ_UNIFORM && operand->variation != LZ_PERIODIC &&
           operand->level != lz_working_level(layout, instruction) &&
           (layout->spreads[instruction].variation == LZ_VARYING || (in->code == LZ_IR_STORE && k));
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
        return tile->first == instruction ? tile->span * lz_element_size(kernel, in) : 0;
    }
    const int width = layout->holdings[instruction].width;
    switch (in->code) {
    case LZ_IR_LOAD:
    case LZ_IR_STORE:
        return lz_is_contiguous(layout, instruction) ? 0 : lz_element_size(kernel, in);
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

// What bounds the length of a loop's strips.
typedef struct footprint {
    int64_t row_bytes;     // that should stay in cache
    int row_lanes;         // at the deepest level
    int narrowest, widest; // of the lanes, up to 4 bytes
    bool slides, one_strip;
} footprint;

static footprint footprint_of(const lz_lane_layout *layout, int loop) {
    const lz_kernel *kernel = layout->kernel;
    footprint f = {1, 1, 4, 1, false, false};
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        const lz_spread *how = &layout->spreads[i];
        if (!lz_loop_within(kernel->loops, in->loop, loop) || how->variation == LZ_UNIFORM)
            continue;
        const int lanes = layout->shapes[lz_working_level(layout, i)].lanes;
        const int width = (int)lz_lesser(layout->holdings[i].width, 4);
        f.row_bytes += hot_bytes(layout, i) * lanes;
        for (int k = 0; lz_input(in, k) != LZ_NONE; k++)
            f.row_bytes += expands(layout, i, k) ? width * lanes : 0;
        if (in->code >= LZ_IR_LOAD && in->code != LZ_IR_STORE) {
            f.narrowest = (int)lz_lesser(f.narrowest, width);
            f.widest = (int)lz_larger(f.widest, width);
        }
        if (how->tile != LZ_NONE) {
            f.slides |= layout->tiles.items[how->tile].slides != 0;
            f.one_strip |= layout->tiles.items[how->tile].one_strip;
        }
    }
    f.row_lanes = lz_widest_row(layout, loop);
    f.widest = (int)lz_larger(f.widest, f.narrowest);
    return f;
}

// Tasks will cut a result's loop until there are enough of them, so its strips can be no longer.
static int64_t rows_for_tasks(const lz_lane_layout *layout, int loop) {
    const lz_loop *loops = layout->kernel->loops;
    int64_t trips = 0;
    for (int inner = loop; inner < layout->kernel->loop_count; inner++)
        trips = lz_larger(trips, lz_loop_within(loops, inner, loop) ? loops[inner].trips : 0);
    const int64_t tasks =
        lz_lesser(trips / layout->tuning->task_cycles, layout->tuning->enough_tasks);
    const bool is_cut = lz_loop_within(loops, layout->kernel->result_loop, loop);
    return is_cut && tasks > 1 ? lz_divide_up(loops[loop].trips, tasks) : loops[loop].extent;
}

// Long strips amortise the operations, but their arrays must stay in the L1 cache.
lz_strip lz_choose_strip(const lz_lane_layout *layout, int loop) {
    const lz_cpu_tuning *tuning = layout->tuning;
    const footprint f = footprint_of(layout, loop);
    const int64_t extent = layout->kernel->loops[loop].extent;
    const int64_t block = lz_block_lanes(layout->vector_bytes, f.narrowest);
    int64_t lanes = lz_lesser(f.slides ? tuning->short_strip : tuning->longest_strip * 4 / f.widest,
                              tuning->most_scratch_bytes / 8 / layout->kernel->instruction_count);
    lanes = lz_lesser(
        lanes, lz_larger(tuning->hot_bytes * f.row_lanes / f.row_bytes, tuning->short_strip));
    if (f.row_lanes > 1)
        lanes = lz_lesser(lanes, lz_capped_product(rows_for_tasks(layout, loop), f.row_lanes));
    // Whole blocks are best, unless that takes too many rows.
    int64_t unit = block / lz_greatest_common_divisor(block, f.row_lanes);
    unit = unit * f.row_lanes <= lz_larger(lanes, block) ? unit : 1;
    // Make the strips equally long, so that the last is not mostly overhead.
    const int64_t strips =
        f.one_strip ? 1 : lz_divide_up(extent, lz_larger(lanes / f.row_lanes / unit, 1) * unit);
    return (lz_strip){(int)lz_round_up(lz_divide_up(extent, strips), unit), (int)unit};
}

// A loop that is being priced as strip-mined.
typedef struct strip_mined {
    const lz_lane_layout *layout;
    int loop;
    int64_t extent, rows; // in all, and in a strip
    double strips;
} strip_mined;

// How often the code of an inner loop runs over all the strips. A flat loop's runs only once.
static double runs_of(const strip_mined *s, int inner) {
    const lz_loop *loops = s->layout->kernel->loops;
    double runs = (double)loops[inner].trips / (double)s->extent;
    for (; inner != s->loop; inner = loops[inner].parent)
        runs /= s->layout->pitches[inner] ? (double)loops[inner].extent : 1;
    return runs;
}

// The blocks that a chain does over all the strips.
static double blocks_of(const strip_mined *s, int level, int width) {
    const int64_t lanes = s->layout->shapes[level].lanes, whole = s->extent / s->rows;
    const int64_t block = lz_block_lanes(s->layout->vector_bytes, width);
    return (double)whole * (double)lz_divide_up(s->rows * lanes, block) +
           (double)lz_divide_up(s->extent % s->rows * lanes, block);
}

// Whether the loops inside the strips come back for the rest of each line while it is in cache.
static bool revisits_lines(const strip_mined *s, const lz_instruction *access, int64_t apart) {
    const lz_kernel *kernel = s->layout->kernel;
    return apart <= s->layout->tuning->short_row_bytes / lz_element_size(kernel, access) &&
           kernel->loops[access->loop].trips / kernel->loops[s->loop].trips >= apart / 2;
}

// One row is moved, at `cycles` for each lane, and then copied. It stays until its address changes.
static double equal_rows_cycles(const strip_mined *s, int load, double cycles) {
    const lz_kernel *kernel = s->layout->kernel;
    const lz_instruction *in = &kernel->instructions[load], *index = lz_index_of(kernel, in);
    const int size = lz_element_size(kernel, in);
    const int64_t repeated = lz_repeated_rows(s->layout, s->layout->spreads[load].level, size);
    const double copies =
        (double)(repeated ? repeated : s->rows) * 4 * size / s->layout->vector_bytes;
    bool stays = true;
    for (int i = 0; i < index->term_count; i++)
        stays &= s->layout->spreads[index->terms[i].atom].variation == LZ_PERIODIC ||
                 !lz_loop_within(kernel->loops, kernel->instructions[index->terms[i].atom].loop,
                                 s->loop);
    return (cycles + copies) / (double)s->rows / (stays ? REUSES : 1);
}

static double patterned_cycles(const strip_mined *s, int access) {
    const lz_lane_layout *layout = s->layout;
    const lz_instruction *in = &layout->kernel->instructions[access];
    int64_t offsets[LZ_SAMPLED_LANES];
    const lz_row_map map = lz_map_of(layout, access, offsets);
    const double cycles = lz_pattern_cycles(&map, layout->vector_bytes);
    if (lz_has_equal_rows(layout, access))
        return equal_rows_cycles(s, access, cycles);
    // Count the jumps to distant lines, within the row and to the next.
    const int64_t line = LZ_CACHE_LINE / map.size;
    int jumps = 0;
    for (int i = 1; i < map.lanes; i++)
        jumps += llabs(offsets[i] - offsets[i - 1]) > line;
    const int64_t apart = llabs(map.stride);
    const double far =
        (double)jumps / map.lanes +
        (double)(apart - row_lanes(layout, access) > line) / row_lanes(layout, access);
    const bool cached = !map.indexed && apart && revisits_lines(s, in, apart);
    const double through_scratch = 2.0 * map.size / layout->vector_bytes;
    return cycles + through_scratch + far * (cached ? 1 : (double)layout->tuning->far_cycles);
}

// The cost for each lane of moving an access's elements between memory and an array.
static double moving_cycles(const strip_mined *s, int access) {
    const lz_lane_layout *layout = s->layout;
    const lz_spread *how = &layout->spreads[access];
    const lz_instruction *in = &layout->kernel->instructions[access];
    const int size = lz_element_size(layout->kernel, in);
    if (how->variation == LZ_VARYING)
        return 3;
    if (lz_follows_pattern(layout, access))
        return patterned_cycles(s, access);
    if (llabs(how->slope) <= 1)
        return how->slope < 0 ? 0.2 : 0;
    const int64_t apart = llabs(how->slope);
    if (how->tile == LZ_NONE && apart < LZ_CACHE_LINE / size)
        return 1.2;
    if (how->tile == LZ_NONE)
        return revisits_lines(s, in, apart) ? 2.5 : (double)layout->tuning->far_cycles;
    const lz_tile *tile = &layout->tiles.items[how->tile];
    const int rows = lz_tile_rows(tile);
    if (lz_is_reused(layout, tile, s->loop))
        return 1.0 / REUSES;
    const double each = rows <= 4 && apart == rows ? 0.4
                        : rows * size < 16         ? 1.2
                                                   : 0.3 + size / 8.0;
    return each * (in->code == LZ_IR_STORE ? 1.5 : 1) +
           (apart - rows < LZ_CACHE_LINE / size ? 0 : (double)layout->tuning->far_cycles / rows) +
           (tile->slides ? 0.7 : 0);
}

// What an instruction that is not uniform costs for the lanes of all the strips.
static double lane_cycles(const strip_mined *s, int instruction) {
    const lz_lane_layout *layout = s->layout;
    const lz_instruction *in = &layout->kernel->instructions[instruction];
    const lz_spread *how = &layout->spreads[instruction];
    const double lanes = (double)s->extent * row_lanes(layout, instruction);
    if (in->code == LZ_IR_LOAD || in->code == LZ_IR_STORE)
        return lanes * (moving_cycles(s, instruction) + lz_element_size(layout->kernel, in) / 32.0);
    if (how->variation != LZ_VARYING)
        return 0;
    const double stage = (double)layout->tuning->stage_cycles *
                         blocks_of(s, how->level, layout->holdings[instruction].width);
    switch (in->code) {
    case LZ_IR_APPLY: return stage * lz_ops[in->primitive.op].cost;
    case LZ_IR_RANDOM: return lanes * (lz_is_contiguous(layout, in->operands[0]) ? 3 : 12);
    default: return lz_is_value(in->code) ? stage : 4 * stage;
    }
}

// What an instruction costs once for each strip.
static double strip_cycles(const lz_lane_layout *layout, int instruction) {
    const lz_instruction *in = &layout->kernel->instructions[instruction];
    const lz_variation variation = layout->spreads[instruction].variation;
    if (in->code == LZ_IR_VARIABLE || in->code == LZ_IR_INDEX || variation == LZ_PERIODIC)
        return 0;
    if (variation == LZ_PIECEWISE || variation == LZ_STEPPED)
        return (double)layout->tuning->piece_cycles;
    if (variation == LZ_PATTERNED)
        return 1.5 * (double)layout->tuning->chain_cycles;
    if (in->code == LZ_IR_STORE || lz_is_reduction(in->code))
        return (double)layout->tuning->chain_cycles;
    return variation == LZ_VARYING ? 0 : (double)layout->tuning->operation_cycles;
}

// A pass over rows of `length` lanes that takes or gives one lane for each, in `rows` of them.
static double row_pass_cycles(const strip_mined *s, double rows, int length, int width) {
    const double vectors = (double)length * width / s->layout->vector_bytes;
    return s->strips * 2 * (double)s->layout->tuning->chain_cycles + rows * 3.5 * vectors;
}

static double expanding_cycles(const strip_mined *s, int instruction) {
    const lz_lane_layout *layout = s->layout;
    const lz_instruction *all = layout->kernel->instructions;
    const int lanes = layout->shapes[lz_working_level(layout, instruction)].lanes;
    double cycles = 0;
    for (int k = 0, input; (input = lz_input(&all[instruction], k)) != LZ_NONE; k++)
        if (expands(layout, instruction, k))
            cycles += runs_of(s, all[input].loop) *
                      row_pass_cycles(s, (double)s->extent, lanes, lz_width(all[input].dtype));
    return cycles;
}

// Accumulating a reduction whose terms lie in the strips, and combining the lanes of its flat
// loops.
static double reducing_cycles(const strip_mined *s, int instruction) {
    const lz_lane_layout *layout = s->layout;
    const lz_instruction *in = &layout->kernel->instructions[instruction];
    const int level = layout->levels[in->over], width = layout->holdings[instruction].width;
    double cycles = runs_of(s, in->over) *
                    (s->strips * (double)layout->tuning->chain_cycles +
                     2 * blocks_of(s, level, width) * (double)layout->tuning->stage_cycles);
    const int home = layout->levels[in->loop];
    if (lz_loop_within(layout->kernel->loops, in->loop, s->loop) && home != level) {
        const double rows = (double)s->extent * layout->shapes[home].lanes;
        const int length = layout->shapes[level].lanes / layout->shapes[home].lanes;
        cycles += runs_of(s, in->loop) * (row_pass_cycles(s, rows, length, width) +
                                          rows * (double)layout->tuning->stage_cycles / 2);
    }
    return cycles;
}

double lz_price_strips(const lz_lane_layout *layout, int loop) {
    const lz_kernel *kernel = layout->kernel;
    const int64_t extent = kernel->loops[loop].extent, rows = lz_choose_strip(layout, loop).rows;
    const strip_mined s = {layout, loop, extent, rows, (double)lz_divide_up(extent, rows)};
    const int64_t lanes = lz_widest_row(layout, loop);
    const int64_t block = lz_block_lanes(layout->vector_bytes, sizeof(float));
    const double partial_blocks =
        rows * lanes % block ? s.strips : extent % block * lanes % block != 0;
    double cycles =
        runs_of(&s, loop) * (s.strips * (double)layout->tuning->strip_cycles +
                             partial_blocks * (double)layout->tuning->partial_block_cycles);
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (lz_is_reduction(in->code) && lz_loop_within(kernel->loops, in->over, loop))
            cycles += reducing_cycles(&s, i);
        if (!lz_loop_within(kernel->loops, in->loop, loop))
            continue;
        const bool uniform = layout->spreads[i].variation == LZ_UNIFORM;
        cycles += runs_of(&s, in->loop) *
                  (s.strips * strip_cycles(layout, i) + (uniform ? 0 : lane_cycles(&s, i)));
        cycles += expanding_cycles(&s, i);
    }
    return cycles;
}

double lz_price_scalars(const lz_lane_layout *layout, int loop) {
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
