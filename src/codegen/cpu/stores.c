// Lowers stores. A stage writes contiguous elements directly, with non-temporal stores if the
// result will not stay in cache. Any others go to a tile, or to an array that an operation then
// scatters or deposits.
#include "codegen/cpu/lowering.h"

#include "base/numbers.h"

// A non-temporal store to part of a cache line is slow, unless the rest of the line follows at
// once.
static bool writes_long_runs(const lz_lowering *l, const lz_instruction *store) {
    const lz_instruction *index = lz_index_of(l->kernel, store);
    const lz_loop *loops = l->kernel->loops;
    const int lanes = l->layout->lanes[store->loop], level = l->layout->levels[store->loop];
    const int64_t run = lz_capped_product(loops[lanes].extent, l->layout->shapes[level].lanes);
    return (lanes != store->loop && level != store->loop) ||
           index->high - index->low < loops[store->loop].trips ||
           run >= l->layout->tuning->least_streamed_run / lz_element_size(l->kernel, store);
}

bool lz_should_stream(const lz_lowering *l, int store) {
    const lz_instruction *in = &l->kernel->instructions[store];
    const bool can =
        lz_is_contiguous(l->layout, store)
            ? lz_holding_of(l, in->operands[1])->width <= lz_element_size(l->kernel, in)
            : l->layout->spreads[store].tile != LZ_NONE;
    return can && l->large && l->extents[in->buffer] >= l->layout->tuning->least_streamed_bytes &&
           in->operands[2] == LZ_NONE && !l->kernel->buffers[in->buffer].read &&
           writes_long_runs(l, in);
}

// Whether a store only moves what a pattern loads, which can then go straight to its place.
static bool forwards(const lz_lowering *l, int store) {
    const lz_instruction *in = &l->kernel->instructions[store];
    const lz_instruction *load = &l->kernel->instructions[in->operands[1]];
    return load->code == LZ_IR_LOAD && l->lowered[in->operands[1]].uses == 1 &&
           load->loop == in->loop && lz_follows_pattern(l->layout, in->operands[1]) &&
           lz_is_contiguous(l->layout, store) &&
           l->layout->spreads[in->operands[1]].level == l->layout->spreads[store].level &&
           lz_stored_dtype(l->kernel, load) == lz_stored_dtype(l->kernel, in) &&
           in->dtype != LZ_BOOL && in->operands[2] == LZ_NONE &&
           !l->kernel->buffers[in->buffer].read && !l->kernel->buffers[load->buffer].written &&
           !lz_should_stream(l, store);
}

void lz_prepare_stores(lz_lowering *l) {
    for (int i = 0; i < l->kernel->instruction_count; i++) {
        const lz_instruction *in = &l->kernel->instructions[i];
        if (in->code != LZ_IR_STORE)
            continue;
        l->streams |= lz_should_stream(l, i);
        l->lowered[in->operands[1]].forwarded = forwards(l, i);
    }
}

// Stores an array whose elements are not contiguous in memory, or that has a condition.
static void scatter(lz_lowering *l, int store, lz_location elements) {
    const lz_instruction *in = &l->kernel->instructions[store];
    const lz_spread *how = &l->layout->spreads[store];
    const bool indexed = how->variation > LZ_LINEAR && how->variation != LZ_PATTERNED;
    int condition = LZ_NONE, indices = LZ_NONE;
    if (in->operands[2] != LZ_NONE) {
        const lz_location bools = lz_value_at(l, in->operands[2], how->level);
        condition = bools.scalar ? lz_pointer_cell(&l->as, bools.cell)
                                 : lz_finished_array(&l->as, bools).cell;
    }
    if (indexed)
        indices = lz_finished_array(&l->as, lz_form_of(l, in->operands[0], 8, how->level)).cell;
    lz_close_chain(&l->as);
    lz_operation *op;
    if (how->variation == LZ_PATTERNED) {
        op = lz_move_rows(l, LZ_DO_DEPOSIT, store, LZ_NONE);
    } else {
        op = lz_add_operation(&l->as, LZ_DO_SCATTER, LZ_NONE);
        op->at = indexed ? (lz_affine){.base = in->buffer} : lz_address_of(l, in);
        op->b = indices;
        op->size = elements.width;
    }
    op->a = elements.cell;
    op->c = condition;
}

void lz_lower_store(lz_lowering *l, int instruction) {
    lz_assembler *as = &l->as;
    const lz_instruction *in = &l->kernel->instructions[instruction];
    const lz_spread *how = &l->layout->spreads[instruction];
    lz_work_at(l, how->level);
    if (l->lowered[in->operands[1]].forwarded) {
        lz_move_rows(l, LZ_DO_SHUFFLE, in->operands[1], lz_sum_cell(l, lz_address_of(l, in)));
        return;
    }
    const lz_location found = lz_value_at(l, in->operands[1], how->level);
    const int size = lz_element_size(l->kernel, in);
    // A float keeps its lanes, since the write rounds it.
    const bool resizes = found.width < size || (found.scalar && in->dtype != LZ_FLOAT32);
    const lz_location value = resizes ? lz_form_of(l, in->operands[1], size, how->level) : found;
    lz_stage write = lz_stage_of(
        LZ_STAGE_WRITE, lz_write_row(lz_stored_dtype(l->kernel, in), value.width), LZ_NONE);
    const bool contiguous = lz_is_contiguous(l->layout, instruction);
    if (how->tile != LZ_NONE) {
        write.cells[0] = lz_tile_row(l, instruction);
        lz_consume(as, value, value.width == size ? lz_save_to(write.cells[0]) : write, true);
    } else if ((contiguous || how->variation == LZ_UNIFORM) && in->operands[2] == LZ_NONE) {
        if (value.width == size && lz_should_stream(l, instruction))
            write = lz_stage_of(LZ_STAGE_STREAM, size, LZ_NONE);
        write.cells[0] = lz_sum_cell(l, lz_address_of(l, in));
        lz_consume(as, value, write, !l->kernel->buffers[in->buffer].read);
    } else {
        const lz_location elements = lz_new_array(as, lz_element_size(l->kernel, in));
        write.cells[0] = elements.cell;
        lz_consume(as, value, value.width == size ? lz_save_to(elements.cell) : write, true);
        scatter(l, instruction, elements);
    }
}

// A loaded value may point straight into its buffer. If the kernel writes in place and has several
// stores, one could overwrite what another has yet to store or reduce, so such values are copied
// first.
void lz_copy_aliased_values(lz_lowering *l, const lz_block *block) {
    int stores = 0;
    bool in_place = false;
    for (int i = 0; i < l->kernel->instruction_count; i++) {
        const lz_instruction *in = &l->kernel->instructions[i];
        stores += in->code == LZ_IR_STORE;
        in_place |= in->code == LZ_IR_STORE && l->kernel->buffers[in->buffer].read;
    }
    for (int i = 0; in_place && stores > 1 && i < block->statements.count; i++) {
        const lz_statement *statement = &block->statements.items[i];
        if (statement->action != LZ_COMPUTE && statement->action != LZ_ACCUMULATE)
            continue;
        const lz_instruction *in = &l->kernel->instructions[statement->instruction];
        const int operand = in->operands[in->code == LZ_IR_STORE];
        if ((in->code != LZ_IR_STORE && !lz_is_reduction(in->code)) ||
            lz_variation_of(l, operand) == LZ_PERIODIC || l->lowered[operand].forwarded)
            continue;
        lz_work_at(l, l->layout->spreads[operand].level);
        const lz_location value = lz_location_of(l, operand);
        if (l->as.arrays.items[value.cell].backing != LZ_NONE)
            lz_set_location(l, operand, lz_copy_value(&l->as, value));
    }
}
