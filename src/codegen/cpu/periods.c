// Evaluates periodic values at compile time. Such a value depends only on the counters of flat
// loops, so it is the same in every row, and one row of it is a table.
#include "codegen/cpu/layout.h"

#include "base/numbers.h"

#include <string.h>

int lz_tabled_lanes(const lz_lane_layout *layout, int level) {
    const int lanes = layout->shapes[level].lanes;
    return layout->samples ? (int)lz_lesser(lanes, LZ_SAMPLED_LANES) : lanes;
}

// Adds factor * a periodic value to each lane of a level, which may lie inside the value's own.
static void add_table(const lz_lane_layout *layout, int value, int64_t factor, int level,
                      int64_t *sums) {
    const int repeats =
        layout->shapes[level].lanes / layout->shapes[layout->spreads[value].level].lanes;
    const int count = lz_tabled_lanes(layout, level);
    const int64_t *entry = layout->tables[value];
    for (int lane = 0; lane < count; entry++)
        for (int k = 0; k < repeats && lane < count; k++, lane++)
            sums[lane] = lz_multiply_add(factor, *entry, sums[lane]);
}

void lz_tabulate_value(const lz_lane_layout *layout, int value, int level, int64_t *table) {
    memset(table, 0, (size_t)lz_tabled_lanes(layout, level) * sizeof *table);
    add_table(layout, value, 1, level, table);
}

void lz_tabulate_terms(const lz_lane_layout *layout, const lz_instruction *index, int level,
                       int64_t *table) {
    memset(table, 0, (size_t)lz_tabled_lanes(layout, level) * sizeof *table);
    for (int i = 0; i < index->term_count; i++)
        if (layout->spreads[index->terms[i].atom].variation == LZ_PERIODIC)
            add_table(layout, index->terms[i].atom, index->terms[i].coefficient, level, table);
}

// A junk lane repeats the last iteration, so that every index stays in range.
static void tabulate_counter(const lz_lane_layout *layout, int loop, int64_t *table) {
    const int count = lz_tabled_lanes(layout, loop);
    for (int lane = 0; lane < count;)
        for (int k = 0; k < layout->pitches[loop] && lane < count; k++)
            table[lane++] = lz_lesser(k, layout->kernel->loops[loop].extent - 1);
}

static void tabulate_bool(const lz_lane_layout *layout, const lz_instruction *in, int level,
                          int64_t *table) {
    for (int lane = 0; lane < lz_tabled_lanes(layout, level); lane++) {
        lz_word operands[3] = {{0}};
        for (int k = 0; k < 3 && in->operands[k] != LZ_NONE; k++) {
            const int operand = in->operands[k];
            const lz_spread *how = &layout->spreads[operand];
            const int repeats = layout->shapes[level].lanes / layout->shapes[how->level].lanes;
            if (how->variation == LZ_PERIODIC)
                operands[k].i64 = layout->tables[operand][lane / repeats];
            else
                operands[k] = layout->kernel->instructions[operand].value;
        }
        table[lane] = lz_compute(in->primitive, operands).i64;
    }
}

// Applies an instruction to the value of its index.
static int64_t of_index(const lz_instruction *in, int64_t index) {
    switch (in->code) {
    case LZ_IR_QUOTIENT: return index / in->divisor;
    case LZ_IR_REMAINDER: return index % in->divisor;
    case LZ_IR_CLAMP: return lz_lesser(lz_larger(index, in->low), in->high);
    case LZ_IR_MASK: return index >= 0;
    case LZ_IR_INDEX: return lz_multiply_add(1, index, in->offset);
    default: return index;
    }
}

void lz_tabulate(lz_lane_layout *layout, int instruction) {
    const lz_instruction *in = &layout->kernel->instructions[instruction];
    const int level = layout->spreads[instruction].level, count = lz_tabled_lanes(layout, level);
    if (!layout->tables[instruction] || count > LZ_SAMPLED_LANES)
        layout->tables[instruction] =
            LZ_NEW(layout->arena, int64_t, lz_larger(count, LZ_SAMPLED_LANES));
    int64_t *table = layout->tables[instruction];
    if (in->code == LZ_IR_VARIABLE) {
        tabulate_counter(layout, level, table);
    } else if (in->code == LZ_IR_APPLY) {
        if (!layout->samples) // no price depends on a bool
            tabulate_bool(layout, in, level, table);
    } else {
        if (in->code == LZ_IR_INDEX)
            lz_tabulate_terms(layout, in, level, table);
        else
            lz_tabulate_value(layout, in->operands[0], level, table);
        for (int lane = 0; lane < count; lane++)
            table[lane] = of_index(in, table[lane]);
    }
}

lz_row_map lz_map_of(const lz_lane_layout *layout, int access, int64_t *offsets) {
    const lz_kernel *kernel = layout->kernel;
    const lz_instruction *in = &kernel->instructions[access], *index = lz_index_of(kernel, in);
    const int level = layout->spreads[access].level;
    lz_row_map map = {.offsets = offsets,
                      .lanes = lz_tabled_lanes(layout, level),
                      .run = (int)kernel->loops[level].extent,
                      .gap = layout->shapes[level].gap,
                      .stores = in->code == LZ_IR_STORE,
                      .size = lz_dtypes[kernel->buffers[in->buffer].dtype].size};
    lz_tabulate_terms(layout, index, level, offsets);
    for (int i = 0; i < index->term_count; i++) {
        const lz_variation variation = layout->spreads[index->terms[i].atom].variation;
        if (variation == LZ_LINEAR)
            map.stride = index->terms[i].coefficient;
        map.indexed |= variation > LZ_LINEAR && variation != LZ_PERIODIC;
    }
    map.stride = map.indexed ? 0 : map.stride;
    return map;
}
