// Given a loop to strip-mine, and the loops inside it that are flat, classifies how each
// instruction in it varies from lane to lane, as a divergence analysis does.
#include "codegen/cpu/layout.h"

#include "base/numbers.h"

#include <stdlib.h>

static lz_spread spread(lz_variation variation, int64_t slope) {
    return (lz_spread){variation, slope, LZ_NONE, 0, false};
}

static lz_spread of_index(const lz_lane_layout *layout, const lz_instruction *in) {
    lz_variation variation = LZ_UNIFORM;
    uint64_t slope = 0;
    for (int i = 0; i < in->term_count; i++) {
        const lz_spread *atom = &layout->spreads[in->terms[i].atom];
        variation = atom->variation > variation ? atom->variation : variation;
        slope += (uint64_t)in->terms[i].coefficient * (uint64_t)atom->slope;
    }
    return spread(variation, (int64_t)slope);
}

// A quotient or remainder is piecewise if its pieces are long enough to beat computing each lane.
static lz_spread of_division(const lz_lane_layout *layout, const lz_instruction *in,
                             lz_spread index) {
    const int64_t rest = index.slope % in->divisor;
    if (index.variation == LZ_VARYING || llabs(rest) > in->divisor / layout->tuning->shortest_piece)
        return spread(LZ_VARYING, 0);
    return spread(LZ_PIECEWISE, in->code == LZ_IR_QUOTIENT ? index.slope / in->divisor : rest);
}

// Whether a `where` can select this value by selecting an address, rather than lane by lane.
static bool is_addressable(const lz_lane_layout *layout, int value, int width) {
    const lz_instruction *in = &layout->kernel->instructions[value];
    const lz_spread *how = &layout->spreads[value];
    if (in->code != LZ_IR_LOAD || how->variation == LZ_UNIFORM)
        return how->variation == LZ_UNIFORM ||
               (in->code == LZ_IR_APPLY && how->variation == LZ_PIECEWISE &&
                layout->holdings[value].width == width);
    return how->variation != LZ_VARYING && llabs(how->slope) <= 2 &&
           lz_dtypes[layout->kernel->buffers[in->buffer].dtype].size == width;
}

static bool is_steady(const lz_lane_layout *layout, int value) {
    return value == LZ_NONE || layout->spreads[value].variation == LZ_UNIFORM ||
           layout->spreads[value].variation == LZ_STEPPED;
}

static lz_variation of_application(const lz_lane_layout *layout, const lz_instruction *in) {
    const int *operands = in->operands;
    const int width = layout->holdings[in - layout->kernel->instructions].width;
    if (in->dtype == LZ_BOOL)
        return is_steady(layout, operands[0]) && is_steady(layout, operands[1]) &&
                       is_steady(layout, operands[2])
                   ? LZ_STEPPED
                   : LZ_VARYING;
    return in->primitive.op == LZ_OP_WHERE && is_steady(layout, operands[0]) &&
                   is_addressable(layout, operands[1], width) &&
                   is_addressable(layout, operands[2], width)
               ? LZ_PIECEWISE
               : LZ_VARYING;
}

static bool has_uniform_operands(const lz_lane_layout *layout, const lz_instruction *in) {
    for (int k = 0; k < 3; k++)
        if (in->operands[k] != LZ_NONE && layout->spreads[in->operands[k]].variation != LZ_UNIFORM)
            return false;
    return true;
}

static lz_spread of_instruction(const lz_lane_layout *layout, const lz_instruction *in, int lanes) {
    if (in->code == LZ_IR_VARIABLE)
        return in->loop == lanes ? spread(LZ_LINEAR, 1) : spread(LZ_UNIFORM, 0);
    if (in->code == LZ_IR_INDEX)
        return of_index(layout, in);
    if (lz_is_reduction(in->code))
        return spread(LZ_VARYING, 0);
    if (has_uniform_operands(layout, in))
        return spread(LZ_UNIFORM, 0);
    const lz_spread first = layout->spreads[in->operands[0]];
    const bool varies = first.variation == LZ_VARYING;
    switch (in->code) {
    case LZ_IR_QUOTIENT:
    case LZ_IR_REMAINDER: return of_division(layout, in, first);
    case LZ_IR_CLAMP: return spread(varies ? LZ_VARYING : LZ_PIECEWISE, first.slope);
    case LZ_IR_MASK: return spread(varies ? LZ_VARYING : LZ_STEPPED, 0);
    case LZ_IR_LOAD:
    case LZ_IR_STORE: return spread(first.variation, first.slope);
    // Pieces are built from a value's operands. In an inner loop the value may be recalled from a
    // row buffer, with its operands never computed, so there it counts as varying.
    case LZ_IR_APPLY: return spread(in->loop == lanes ? of_application(layout, in) : LZ_VARYING, 0);
    default: return spread(LZ_VARYING, 0);
    }
}

// Whether an index of counters steps over a flat level's lanes as it steps over the innermost loop.
static bool runs_on(const lz_lane_layout *layout, const lz_instruction *index, int lanes,
                    int level) {
    const lz_kernel *kernel = layout->kernel;
    int64_t step = lz_coefficient_of(kernel, index, level);
    for (int loop = level; loop != lanes; loop = kernel->loops[loop].parent) {
        if (!layout->pitches[loop])
            continue;
        if (lz_coefficient_of(kernel, index, loop) != step ||
            __builtin_mul_overflow(step, layout->pitches[loop], &step))
            return false;
    }
    return lz_coefficient_of(kernel, index, lanes) == step;
}

static lz_spread of_flat_index(const lz_lane_layout *layout, const lz_instruction *in, int lanes,
                               int level) {
    bool periodic = true, counters = true;
    for (int i = 0; i < in->term_count; i++) {
        const lz_spread *atom = &layout->spreads[in->terms[i].atom];
        if (atom->level && atom->variation != LZ_PERIODIC)
            return spread(LZ_VARYING, 0);
        periodic &= atom->variation == LZ_PERIODIC;
        counters &= atom->variation == LZ_UNIFORM ||
                    layout->kernel->instructions[in->terms[i].atom].code == LZ_IR_VARIABLE;
    }
    if (counters && runs_on(layout, in, lanes, level))
        return spread(LZ_LINEAR, lz_coefficient_of(layout->kernel, in, level));
    return spread(periodic ? LZ_PERIODIC : LZ_PATTERNED, 0);
}

static bool has_known_operands(const lz_lane_layout *layout, const lz_instruction *in) {
    for (int k = 0; k < 3 && in->operands[k] != LZ_NONE; k++)
        if (layout->spreads[in->operands[k]].variation != LZ_PERIODIC &&
            layout->kernel->instructions[in->operands[k]].code != LZ_IR_CONSTANT)
            return false;
    return true;
}

// A pattern can store only rows that are evenly spaced, and under a condition that they all share.
static bool can_deposit(const lz_lane_layout *layout, const lz_instruction *store) {
    const lz_instruction *index = lz_index_of(layout->kernel, store);
    for (int i = 0; i < index->term_count; i++) {
        const lz_variation variation = layout->spreads[index->terms[i].atom].variation;
        if (variation > LZ_LINEAR && variation != LZ_PERIODIC)
            return false;
    }
    return store->operands[2] == LZ_NONE ||
           layout->spreads[store->operands[2]].variation == LZ_UNIFORM;
}

static lz_spread of_flat_instruction(const lz_lane_layout *layout, const lz_instruction *in,
                                     int lanes, int level) {
    switch (in->code) {
    case LZ_IR_VARIABLE: return spread(LZ_PERIODIC, 0);
    case LZ_IR_INDEX: return of_flat_index(layout, in, lanes, level);
    case LZ_IR_LOAD:
    case LZ_IR_STORE: {
        const lz_spread index = layout->spreads[in->operands[0]];
        const bool stores = in->code == LZ_IR_STORE;
        if (index.variation == LZ_LINEAR && !(stores && layout->shapes[level].gap))
            return index;
        const bool varies = index.variation == LZ_VARYING || (stores && !can_deposit(layout, in));
        return spread(varies ? LZ_VARYING : LZ_PATTERNED, 0);
    }
    case LZ_IR_APPLY:
        return spread(
            in->dtype == LZ_BOOL && has_known_operands(layout, in) ? LZ_PERIODIC : LZ_VARYING, 0);
    case LZ_IR_QUOTIENT:
    case LZ_IR_REMAINDER:
    case LZ_IR_CLAMP:
    case LZ_IR_POSITION:
    case LZ_IR_MASK: return spread(has_known_operands(layout, in) ? LZ_PERIODIC : LZ_VARYING, 0);
    default: return spread(LZ_VARYING, 0);
    }
}

// Loops are numbered after their parents, so the deepest level is the greatest.
static int level_of(const lz_lane_layout *layout, const lz_instruction *in) {
    if (in->code == LZ_IR_VARIABLE)
        return layout->pitches[in->loop] ? in->loop : 0;
    if (in->code == LZ_IR_STORE || lz_is_reduction(in->code))
        return layout->levels[in->loop];
    int level = 0;
    for (int k = 0, input; (input = lz_input(in, k)) != LZ_NONE; k++)
        level = (int)lz_larger(level, layout->spreads[input].level);
    return level;
}

static void try_unclamping(lz_lane_layout *layout, int load, int lanes) {
    lz_spread *how = &layout->spreads[load];
    if (how->level ? how->variation == LZ_LINEAR : how->variation != LZ_PIECEWISE)
        return;
    const lz_instruction *index = lz_unclamp(layout, load);
    if (!index)
        return;
    const lz_spread free =
        how->level ? of_flat_index(layout, index, lanes, how->level) : of_index(layout, index);
    if (free.variation == LZ_LINEAR && free.slope == 1)
        *how = (lz_spread){LZ_LINEAR, 1, LZ_NONE, how->level, true};
}

static void find_levels(lz_lane_layout *layout, int lanes) {
    const lz_loop *loops = layout->kernel->loops;
    layout->levels[lanes] = 0;
    for (int loop = lanes + 1; loop < layout->kernel->loop_count; loop++) {
        if (!lz_loop_within(loops, loop, lanes))
            continue;
        const int outer = layout->levels[loops[loop].parent], pitch = layout->pitches[loop];
        layout->levels[loop] = pitch ? loop : outer;
        if (pitch)
            layout->shapes[loop] = (lz_row_shape){layout->shapes[outer].lanes * pitch,
                                                  pitch - (int)loops[loop].extent};
    }
}

int lz_widest_row(const lz_lane_layout *layout, int loop) {
    int lanes = 1;
    for (int inner = loop + 1; inner < layout->kernel->loop_count; inner++)
        if (layout->pitches[inner] && lz_loop_within(layout->kernel->loops, inner, loop))
            lanes = (int)lz_larger(lanes, layout->shapes[inner].lanes);
    return lanes;
}

// A pattern also serves a load with a short stride, as a row of one lane.
bool lz_follows_pattern(const lz_lane_layout *layout, int access) {
    const lz_spread *how = &layout->spreads[access];
    if (how->variation != LZ_LINEAR)
        return how->variation == LZ_PATTERNED;
    const lz_instruction *in = &layout->kernel->instructions[access];
    return in->code == LZ_IR_LOAD && how->slope != 1 && how->tile == LZ_NONE &&
           (how->level || llabs(how->slope) <= layout->tuning->longest_shuffled_step /
                                                   lz_element_size(layout->kernel, in));
}

bool lz_has_equal_rows(const lz_lane_layout *layout, int load) {
    const lz_instruction *index = lz_index_of(layout->kernel, &layout->kernel->instructions[load]);
    for (int i = 0; i < index->term_count; i++) {
        const lz_variation variation = layout->spreads[index->terms[i].atom].variation;
        if (variation != LZ_UNIFORM && variation != LZ_PERIODIC)
            return false;
    }
    return true;
}

int lz_repeated_rows(const lz_lane_layout *layout, int level, int width) {
    const int lanes = layout->shapes[level].lanes;
    const int shortest = lz_block_lanes(layout->vector_bytes, 8);
    const int longest = lz_block_lanes(layout->vector_bytes, (int)lz_lesser(width, 4));
    return shortest % lanes ? 0 : longest / lanes;
}

void lz_spread_along(lz_lane_layout *layout, int loop) {
    const lz_kernel *kernel = layout->kernel;
    find_levels(layout, loop);
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (!lz_loop_within(kernel->loops, in->loop, loop))
            continue;
        const int level = level_of(layout, in);
        layout->spreads[i] =
            level ? of_flat_instruction(layout, in, loop, level) : of_instruction(layout, in, loop);
        layout->spreads[i].level = level;
        if (layout->spreads[i].variation == LZ_PERIODIC)
            lz_tabulate(layout, i);
        if (in->code == LZ_IR_LOAD)
            try_unclamping(layout, i, loop);
    }
    lz_choose_tiles(layout, loop);
}
