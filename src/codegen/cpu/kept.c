// Row buffers, which keep a value from one pass over its loop for a later one (ir/nest.h).
#include "codegen/cpu/lowering.h"

#include "base/numbers.h"

// The bytes that an iteration takes in a value's row buffer. Inside the strips it has a whole
// strip.
static int64_t kept_bytes(const lz_lowering *l, int instruction) {
    const int loop = l->kernel->instructions[instruction].loop, lanes = l->layout->lanes[loop];
    const int64_t width = l->lowered[instruction].kept_width;
    if (!lanes || lanes == loop)
        return width;
    return lz_round_up(lz_strip_lanes(l, loop, l->layout->spreads[instruction].level) * width,
                       lz_block_lanes(l->as.vector_bytes, 1));
}

// The address of the current iteration in a value's row buffer.
static lz_affine kept_address(lz_lowering *l, int instruction) {
    const lz_loop_cells *loop = &l->loops[l->kernel->instructions[instruction].loop];
    const lz_term term = {kept_bytes(l, instruction), loop->counter};
    return (lz_affine){term.coefficient * loop->offset,
                       lz_arena_copy(l->as.arena, &term, sizeof term), 1,
                       l->lowered[instruction].kept, 0};
}

void lz_keep_value(lz_lowering *l, int instruction) {
    const int loop = l->kernel->instructions[instruction].loop, lanes = l->layout->lanes[loop];
    lz_work_at(l, l->layout->spreads[instruction].level);
    const lz_location value = lz_location_of(l, instruction);
    lz_lowered *kept = &l->lowered[instruction];
    if (!l->loops[loop].offset &&
        l->loops[loop].begin !=
            l->loops[loop].counter) { // the other copies of the body share the first one's
        kept->kept_width = value.width;
        const int64_t bytes = l->kernel->loops[loop].extent * kept_bytes(l, instruction) +
                              2 * (int64_t)lz_block_lanes(l->as.vector_bytes, 1);
        kept->kept = lz_scratch_cell(&l->as, bytes, lanes && lanes != loop ? value.width : 0);
    }
    lz_consume(&l->as, value, lz_save_to(lz_sum_cell(l, kept_address(l, instruction))), true);
}

lz_location lz_recall_value(lz_lowering *l, int instruction) {
    const int width = l->lowered[instruction].kept_width;
    if (lz_variation_of(l, instruction) != LZ_UNIFORM)
        return (lz_location){lz_sum_cell(l, kept_address(l, instruction)), width, false};
    const lz_location scalar = lz_scalar_result(&l->as, width);
    lz_close_chain(&l->as); // which may be the one that keeps it, if the loop is unrolled
    lz_operation *fetch = lz_add_operation(&l->as, LZ_DO_FETCH, scalar.cell);
    fetch->at = kept_address(l, instruction);
    fetch->dtype = width == 8 ? LZ_UINT64 : LZ_UINT32;
    return scalar;
}
