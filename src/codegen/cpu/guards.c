// Lowers guards. One that the ranges prove needs no check. One on a position is checked straight
// from the position, and the check also clamps it, since that is needed only after a fault.
#include "codegen/cpu/lowering.h"

#include "base/numbers.h"

static bool always_holds(const lz_lowering *l, int value) {
    return lz_holding_of(l, value)->range.low == 1;
}

// If a guard checks that its position lies between 0 and some constant, gives that constant.
// Otherwise gives -1.
static int64_t bound_of(const lz_kernel *kernel, const lz_instruction *guard) {
    const lz_instruction *all = kernel->instructions, *both = &all[guard->operands[1]];
    if (both->code != LZ_IR_APPLY || both->primitive.op != LZ_OP_LOGICAL_AND)
        return -1;
    int64_t bounds[2];
    for (int k = 0; k < 2; k++) {
        const lz_instruction *test = &all[both->operands[k]];
        if (test->code != LZ_IR_APPLY || test->primitive.op != LZ_OP_LESS_EQUAL ||
            test->operands[!k] != guard->operands[2] ||
            all[test->operands[k]].code != LZ_IR_CONSTANT)
            return -1;
        bounds[k] = all[test->operands[k]].value.i64;
    }
    return bounds[0] == 0 ? bounds[1] : -1;
}

bool lz_needs_condition(const lz_lowering *l, const lz_instruction *guard) {
    return !always_holds(l, guard->operands[1]) && bound_of(l->kernel, guard) < 0;
}

bool lz_guard_clamps(const lz_lowering *l, int instruction) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    return in->code == LZ_IR_GUARD && in->operands[0] == in->operands[2] &&
           lz_variation_of(l, instruction) != LZ_UNIFORM && !always_holds(l, in->operands[1]) &&
           bound_of(l->kernel, in) >= 0;
}

// A cell with the address of all a value's lanes, or of a scalar.
static int address_of(lz_lowering *l, lz_location value) {
    return value.scalar ? lz_pointer_cell(&l->as, value.cell)
                        : lz_finished_array(&l->as, value).cell;
}

// A position is checked in signed lanes of 4 or 8 bytes, which is how a fault reports it. Gives
// those lanes, which are a copy if they may be clamped.
static lz_location check(lz_lowering *l, int instruction, int level) {
    const lz_instruction *guard = &l->kernel->instructions[instruction];
    const int index = guard->operands[2];
    const int64_t bound = bound_of(l->kernel, guard);
    const bool clamps = lz_guard_clamps(l, instruction);
    lz_location position = {LZ_NONE, 0, false};
    if (index != LZ_NONE) {
        const int width = lz_range_fits(lz_holding_of(l, index)->range, LZ_INT32) ? 4 : 8;
        position = lz_form_of(l, index, width, level);
    }
    position = clamps ? lz_copy_value(&l->as, position) : position;
    const int bools =
        bound < 0 ? address_of(l, lz_form_of(l, guard->operands[1], 1, level)) : LZ_NONE;
    const int positions = index == LZ_NONE ? LZ_NONE : address_of(l, position);
    lz_operation *op = lz_add_operation(&l->as, LZ_DO_CHECK, LZ_NONE);
    op->a = bools;
    op->b = positions;
    op->size = position.width;
    op->check.fault = guard->fault;
    op->check.bound = position.width == 4 ? lz_lesser(bound, INT32_MAX) : bound;
    op->check.clamps = clamps;
    return position;
}

lz_location lz_lower_guard(lz_lowering *l, int instruction) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    const int level = l->layout->spreads[instruction].level;
    if (!always_holds(l, in->operands[1])) {
        const lz_location position = check(l, instruction, level);
        if (lz_guard_clamps(l, instruction))
            return position;
    }
    const lz_location value = lz_value_at(l, in->operands[0], level);
    return value.scalar && lz_variation_of(l, instruction) != LZ_UNIFORM
               ? lz_copy_value(&l->as, value)
               : value;
}
