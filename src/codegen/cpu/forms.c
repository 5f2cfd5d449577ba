// Gives each user a value in the form that it needs: in lanes of its width, and at its level. A
// form is made when it is first asked for, and serves until the value is computed again. A periodic
// value is never computed, and each of its forms is a constant table.
#include "codegen/cpu/lowering.h"

#include "base/numbers.h"

#include <string.h>

void lz_work_at(lz_lowering *l, int level) { l->as.shape = l->layout->shapes[level]; }

void lz_set_location(lz_lowering *l, int instruction, lz_location value) {
    l->lowered[instruction].location = value;
    l->lowered[instruction].cell = value.cell;
    l->lowered[instruction].forms.count = 0;
}

int lz_strip_lanes(const lz_lowering *l, int loop, int level) {
    return l->layout->strips[l->layout->lanes[loop]].rows * l->layout->shapes[level].lanes;
}

lz_location lz_table_of(lz_lowering *l, const int64_t *row, int level, int width) {
    const int lanes = l->layout->shapes[level].lanes,
              repeated = lz_repeated_rows(l->layout, level, width);
    const int rows = repeated ? repeated : lz_strip_lanes(l, level, 0);
    const int row_bytes = lanes * width;
    const int block = lz_block_lanes(l->as.vector_bytes, (int)lz_lesser(width, 4));
    const int bytes = (int)lz_round_up((int64_t)rows * lanes, block) * width;
    char *table = LZ_NEW(l->as.arena, char, bytes);
    for (int lane = 0; lane < lanes; lane++) // every supported machine is little-endian
        memcpy(table + (size_t)lane * (size_t)width, &row[lane], (size_t)width);
    for (int done = row_bytes; done < bytes; done *= 2)
        memcpy(table + done, table, (size_t)lz_lesser(done, bytes - done));
    const lz_cell initial = {.address = table, .slope = repeated ? 0 : width};
    const int cell = lz_new_cell(
        &l->as, (lz_cell_origin){.kind = LZ_CELL_TABLE, .initial = initial, .number = bytes});
    l->as.arrays.items[cell].may_repeat = repeated;
    return (lz_location){cell, width, false};
}

lz_location lz_expand_rows(lz_lowering *l, lz_location value, int from, int to) {
    const int repeats = l->layout->shapes[to].lanes / l->layout->shapes[from].lanes;
    const lz_row_map map = {.offsets = LZ_NEW(l->as.arena, int64_t, repeats),
                            .lanes = repeats,
                            .stride = 1,
                            .size = value.width};
    lz_work_at(l, from);
    const int source = lz_finished_array(&l->as, value).cell;
    const lz_location expanded = lz_new_array(&l->as, value.width);
    lz_operation *op = lz_add_operation(&l->as, LZ_DO_SHUFFLE, expanded.cell);
    op->a = source;
    op->size = value.width;
    op->shuffle.has_room = l->as.arrays.items[source].width != 0; // as every array in scratch does
    op->shuffle.pattern = lz_plan_pattern(l->as.arena, &map, l->as.vector_bytes);
    lz_work_at(l, to);
    return expanded;
}

static lz_location make_form(lz_lowering *l, int instruction, int width, int level) {
    const lz_spread *how = &l->layout->spreads[instruction];
    if (how->variation == LZ_PERIODIC) {
        int64_t *row = LZ_NEW(l->as.arena, int64_t, l->layout->shapes[level].lanes);
        lz_tabulate_value(l->layout, instruction, level, row);
        return lz_table_of(l, row, level, width);
    }
    // Narrow lanes are the quicker to expand, so that comes after narrowing and before widening.
    const int own = lz_location_of(l, instruction).width;
    if (level != how->level && width <= own)
        return lz_expand_rows(l, lz_form_of(l, instruction, width, how->level), how->level, level);
    const lz_location value = lz_form_of(l, instruction, own, level);
    lz_work_at(l, level);
    return lz_resize(&l->as, value, width, lz_holding_of(l, instruction)->range.low < 0);
}

lz_location lz_form_of(lz_lowering *l, int instruction, int width, int level) {
    lz_lowered *lowered = &l->lowered[instruction];
    const lz_spread *how = &l->layout->spreads[instruction];
    if (how->variation != LZ_PERIODIC) {
        const lz_location value = lz_location_of(l, instruction);
        if (value.scalar || (value.width == width && how->level == level))
            return (lz_location){value.cell, width, value.scalar};
    }
    for (int i = 0; i < lowered->forms.count; i++)
        if (lowered->forms.items[i].location.width == width &&
            lowered->forms.items[i].level == level)
            return lowered->forms.items[i].location;
    const lz_row_shape shape = l->as.shape;
    const lz_form form = {make_form(l, instruction, width, level), level};
    l->as.shape = shape;
    LZ_PUSH(l->as.arena, lowered->forms, form);
    return form.location;
}

lz_location lz_value_at(lz_lowering *l, int instruction, int level) {
    const int width = lz_variation_of(l, instruction) == LZ_PERIODIC
                          ? lz_holding_of(l, instruction)->width
                          : lz_location_of(l, instruction).width;
    return lz_form_of(l, instruction, width, level);
}

lz_location lz_operand_of(lz_lowering *l, int instruction, int k) {
    return lz_form_of(l, l->kernel->instructions[instruction].operands[k],
                      lz_dtypes[lz_holding_of(l, instruction)->working].size,
                      lz_working_level(l->layout, instruction));
}

// Recurses no deeper than the loops nest.
void lz_hoist_forms(lz_lowering *l, const lz_block *block, int loop) {
    const lz_instruction *all = l->kernel->instructions;
    for (int i = 0; i < block->statements.count; i++) {
        const lz_statement *statement = &block->statements.items[i];
        const int user = statement->instruction;
        if (statement->action == LZ_PASS)
            lz_hoist_forms(l, statement->body, loop);
        if (statement->action != LZ_COMPUTE || all[user].code != LZ_IR_APPLY ||
            !l->lowered[user].needed || lz_variation_of(l, user) != LZ_VARYING)
            continue;
        for (int k = 0; k < 3 && all[user].operands[k] != LZ_NONE; k++)
            if (!lz_loop_within(l->kernel->loops, all[all[user].operands[k]].loop, loop))
                lz_operand_of(l, user, k);
    }
}
