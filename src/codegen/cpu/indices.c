// Lowers atoms, indices, positions and masks. A uniform one becomes a scalar operation, and a
// linear index stays an lz_affine in the operation that uses it. Any other that is needed as a
// value is computed by stages.
#include "codegen/cpu/lowering.h"

#include <stdlib.h>

int lz_cell_of(const lz_lowering *l, int atom) {
    const lz_instruction *in = &l->kernel->instructions[atom];
    return in->code == LZ_IR_VARIABLE ? l->loops[in->loop].counter : l->lowered[atom].cell;
}

// With `linear`, leaves out the terms that are neither uniform nor linear.
static lz_affine affine_of(lz_lowering *l, const lz_instruction *index, int base, int64_t scale,
                           bool linear) {
    lz_term *terms = LZ_NEW(l->as.arena, lz_term, index->term_count);
    lz_affine at = {index->offset * scale, terms, 0, base};
    for (int i = 0; i < index->term_count; i++) {
        const lz_term term = index->terms[i];
        if (!linear || lz_variation_of(l, term.atom) <= LZ_LINEAR)
            terms[at.term_count++] = (lz_term){term.coefficient * scale, lz_cell_of(l, term.atom)};
    }
    return at;
}

lz_affine lz_affine_of(lz_lowering *l, const lz_instruction *index, int base, int64_t scale) {
    return affine_of(l, index, base, scale, false);
}

int lz_sum_cell(lz_lowering *l, lz_affine at) {
    const int cell = lz_result_cell(&l->as);
    lz_add_operation(&l->as, LZ_DO_SUM, cell)->at = at;
    return cell;
}

int lz_evaluate_integer(lz_lowering *l, const lz_instruction *in) {
    const lz_affine at = in->code == LZ_IR_LOADED
                             ? (lz_affine){.base = l->lowered[in->operands[0]].cell}
                             : lz_affine_of(l, lz_index_of(l->kernel, in), LZ_NONE, 1);
    const int cell = lz_result_cell(&l->as);
    lz_operation *op = lz_add_operation(&l->as, LZ_DO_SUM, cell);
    op->at = at;
    if (in->code == LZ_IR_QUOTIENT || in->code == LZ_IR_REMAINDER) {
        op->code = in->code == LZ_IR_QUOTIENT ? LZ_DO_QUOTIENT : LZ_DO_REMAINDER;
        op->divisor = in->divisor;
    } else if (lz_is_atom(in->code)) {
        op->code = LZ_DO_CLAMP;
        op->range.low = in->low;
        op->range.high = in->high;
    } else if (in->code == LZ_IR_MASK) {
        op->code = LZ_DO_MASK;
    }
    return cell;
}

// Computes an index in every lane, as a ramp for its linear terms plus each of the others. A
// partial sum may wrap, since the lanes hold the whole one.
static lz_location index_lanes(lz_lowering *l, const lz_instruction *index, lz_dtype dtype) {
    const int width = lz_dtypes[dtype].size;
    const lz_affine linear = affine_of(l, index, LZ_NONE, 1, true);
    lz_location sum = {LZ_NONE, width, false};
    if (linear.term_count || linear.offset)
        sum = lz_produce(&l->as, width, lz_stage_of(LZ_STAGE_RAMP, width, lz_sum_cell(l, linear)));
    for (int i = 0; i < index->term_count; i++) {
        if (lz_variation_of(l, index->terms[i].atom) <= LZ_LINEAR)
            continue;
        const lz_location term = lz_apply_constant(&l->as, LZ_OP_MULTIPLY, dtype,
                                                   lz_form_of(l, index->terms[i].atom, width),
                                                   index->terms[i].coefficient);
        sum = sum.cell == LZ_NONE ? term : lz_apply_binary(&l->as, LZ_OP_ADD, dtype, term, sum);
    }
    return sum;
}

lz_location lz_varying_part(lz_lowering *l, int index, int base, int64_t scale,
                            lz_affine *uniform) {
    const lz_instruction *whole = &l->kernel->instructions[index];
    lz_term *terms = LZ_NEW(l->as.arena, lz_term, 2 * whole->term_count);
    lz_instruction shared = {.offset = whole->offset, .terms = terms};
    lz_instruction rest = {.terms = terms + whole->term_count};
    for (int i = 0; i < whole->term_count; i++) {
        if (lz_variation_of(l, whole->terms[i].atom) == LZ_UNIFORM)
            terms[shared.term_count++] = whole->terms[i];
        else
            terms[whole->term_count + rest.term_count++] = whole->terms[i];
    }
    *uniform = lz_affine_of(l, &shared, base, scale);
    lz_wide reach = 0; // atoms are never negative
    for (int i = 0; i < rest.term_count; i++)
        reach += (lz_wide)llabs(rest.terms[i].coefficient) *
                 l->kernel->instructions[rest.terms[i].atom].high;
    const bool is_short = reach <= l->layout->tuning->narrow_limit;
    const int atom = rest.terms->atom;
    if (rest.term_count == 1 && rest.terms->coefficient == 1 && is_short &&
        lz_variation_of(l, atom) > LZ_LINEAR)
        return lz_location_of(l, atom);
    return index_lanes(l, &rest, is_short ? LZ_INT32 : LZ_INT64);
}

// Leaves out a bound that the operand cannot cross.
static lz_location clamp_lanes(lz_lowering *l, int instruction, lz_location x) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    const lz_dtype dtype = lz_holding_of(l, instruction)->working;
    const lz_range range = lz_holding_of(l, in->operands[0])->range;
    if (range.low < in->low)
        x = lz_apply_constant(&l->as, LZ_OP_MAXIMUM, dtype, x, in->low);
    return range.high > in->high ? lz_apply_constant(&l->as, LZ_OP_MINIMUM, dtype, x, in->high) : x;
}

static lz_location integer_lanes(lz_lowering *l, int instruction) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    if (in->code == LZ_IR_INDEX)
        return index_lanes(l, in, lz_holding_of(l, instruction)->working);
    if (in->code == LZ_IR_POSITION)
        return lz_location_of(l, in->operands[0]);
    if (in->code == LZ_IR_MASK)
        return lz_apply_binary(&l->as, LZ_OP_LESS_EQUAL, lz_holding_of(l, in->operands[0])->working,
                               lz_integer_scalar(&l->as, 0), lz_location_of(l, in->operands[0]));
    const lz_location x = lz_operand_of(l, instruction, 0);
    if (in->code == LZ_IR_CLAMP || in->code == LZ_IR_LOADED)
        return clamp_lanes(l, instruction, x);
    return lz_apply_constant(&l->as,
                             in->code == LZ_IR_QUOTIENT ? LZ_OP_FLOOR_DIVIDE : LZ_OP_REMAINDER,
                             lz_integer_of(x.width, false), x, in->divisor);
}

void lz_lower_integer(lz_lowering *l, int instruction) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    if (in->code == LZ_IR_VARIABLE)
        return;
    if (lz_variation_of(l, instruction) != LZ_UNIFORM) {
        lz_set_location(l, instruction, integer_lanes(l, instruction));
    } else if (in->code != LZ_IR_INDEX) {
        const int cell = lz_evaluate_integer(l, in);
        lz_set_location(l, instruction, (lz_location){cell, lz_width(in->dtype), true});
    }
}

lz_location lz_bound_array(lz_lowering *l, int size, int *backing) {
    *backing = lz_new_array(&l->as, size).cell;
    const lz_location bound = {lz_result_cell(&l->as), size, false};
    l->as.arrays.items[bound.cell].backing = *backing;
    return bound;
}
