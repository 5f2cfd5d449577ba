// Lowers atoms, indices, positions and masks. A uniform one becomes a scalar operation, and a
// linear index stays an lz_affine in the operation that uses it. Any other that is needed as a
// value is computed by stages.
#include "codegen/cpu/lowering.h"

#include "base/numbers.h"

#include <stdlib.h>

int lz_cell_of(const lz_lowering *l, int atom) {
    const lz_instruction *in = &l->kernel->instructions[atom];
    return in->code == LZ_IR_VARIABLE ? l->loops[in->loop].counter : l->lowered[atom].cell;
}

// Leaves out the terms that vary more than `most`, and the periodic ones.
static lz_affine affine_of(lz_lowering *l, const lz_instruction *index, int base, int64_t scale,
                           lz_variation most) {
    lz_term *terms = LZ_NEW(l->as.arena, lz_term, index->term_count);
    lz_affine at = {index->offset * scale, terms, 0, base, 0};
    for (int i = 0; i < index->term_count; i++) {
        const lz_term term = index->terms[i];
        const lz_instruction *atom = &l->kernel->instructions[term.atom];
        if (lz_variation_of(l, term.atom) > most || l->layout->pitches[atom->loop])
            continue;
        if (atom->code == LZ_IR_VARIABLE)
            at.offset =
                lz_multiply_add(term.coefficient * scale, l->loops[atom->loop].offset, at.offset);
        if (atom->code != LZ_IR_VARIABLE || !lz_is_straight(l, atom->loop))
            terms[at.term_count++] = (lz_term){term.coefficient * scale, lz_cell_of(l, term.atom)};
    }
    return at;
}

lz_affine lz_affine_of(lz_lowering *l, const lz_instruction *index, int base, int64_t scale) {
    return affine_of(l, index, base, scale, LZ_VARYING);
}

// The strip's counter has a slope of 1, so its term gives the slope from row to row.
lz_affine lz_linear_affine(lz_lowering *l, const lz_instruction *index, int64_t slope, int base,
                           int64_t scale) {
    lz_affine at = lz_affine_of(l, index, base, scale);
    const int lanes = l->layout->lanes[index->loop];
    if (lanes)
        at.slope = (slope - lz_coefficient_of(l->kernel, index, lanes)) * scale;
    return at;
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

static lz_location plus(lz_lowering *l, lz_dtype dtype, lz_location sum, lz_location term) {
    return sum.cell == LZ_NONE ? term : lz_apply_binary(&l->as, LZ_OP_ADD, dtype, term, sum);
}

// Adds the terms that are computed in each lane: those at level 0, or else all the deeper ones.
static lz_location add_varying_terms(lz_lowering *l, const lz_instruction *index, lz_dtype dtype,
                                     int level, lz_location sum) {
    for (int i = 0; i < index->term_count; i++) {
        const lz_spread *how = &l->layout->spreads[index->terms[i].atom];
        if (how->variation <= LZ_LINEAR || how->variation == LZ_PERIODIC || !how->level != !level)
            continue;
        const lz_location atom = lz_form_of(l, index->terms[i].atom, sum.width, level);
        sum = plus(
            l, dtype, sum,
            lz_apply_constant(&l->as, LZ_OP_MULTIPLY, dtype, atom, index->terms[i].coefficient));
    }
    return sum;
}

static bool has_term(const lz_lowering *l, const lz_instruction *index, lz_variation variation) {
    for (int i = 0; i < index->term_count; i++)
        if (lz_variation_of(l, index->terms[i].atom) == variation)
            return true;
    return false;
}

// Computes an index in every lane of a level. For each row it is a ramp for the linear terms plus
// each of the others. A partial sum may wrap, since the lanes hold the whole one.
static lz_location index_lanes(lz_lowering *l, const lz_instruction *index, lz_dtype dtype,
                               int level) {
    const int width = lz_dtypes[dtype].size;
    const lz_affine linear = affine_of(l, index, LZ_NONE, 1, LZ_LINEAR);
    lz_location sum = {LZ_NONE, width, true};
    lz_work_at(l, 0);
    if (linear.term_count || linear.offset)
        sum.cell = lz_sum_cell(l, linear);
    if (has_term(l, index, LZ_LINEAR))
        sum = lz_produce(&l->as, width, lz_stage_of(LZ_STAGE_RAMP, width, sum.cell));
    sum = add_varying_terms(l, index, dtype, 0, sum);
    if (!level)
        return sum;
    if (!sum.scalar)
        sum = lz_expand_rows(l, sum, 0, level);
    lz_work_at(l, level);
    if (has_term(l, index, LZ_PERIODIC)) {
        int64_t *row = LZ_NEW(l->as.arena, int64_t, l->layout->shapes[level].lanes);
        lz_tabulate_terms(l->layout, index, level, row);
        sum = plus(l, dtype, sum, lz_table_of(l, row, level, width));
    }
    return add_varying_terms(l, index, dtype, level, sum);
}

lz_location lz_varying_part(lz_lowering *l, const lz_instruction *index, int level, int base,
                            int64_t scale, lz_affine *uniform) {
    lz_term *terms = LZ_NEW(l->as.arena, lz_term, index->term_count);
    lz_instruction rest = {.terms = terms};
    lz_wide reach = 0; // atoms are never negative
    for (int i = 0; i < index->term_count; i++) {
        const lz_term term = index->terms[i];
        if (lz_variation_of(l, term.atom) == LZ_UNIFORM ||
            l->layout->spreads[term.atom].level > level)
            continue;
        terms[rest.term_count++] = term;
        reach += (lz_wide)llabs(term.coefficient) * l->kernel->instructions[term.atom].high;
    }
    *uniform = affine_of(l, index, base, scale, LZ_UNIFORM);
    const bool is_short = reach <= l->layout->tuning->narrow_limit;
    const bool is_atom = rest.term_count == 1 && terms->coefficient == 1 && is_short &&
                         lz_variation_of(l, terms->atom) > LZ_LINEAR;
    const lz_location indices = is_atom
                                    ? lz_value_at(l, terms->atom, level)
                                    : index_lanes(l, &rest, is_short ? LZ_INT32 : LZ_INT64, level);
    lz_work_at(l, level);
    return lz_finished_array(&l->as, indices);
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
        return index_lanes(l, in, lz_holding_of(l, instruction)->working,
                           l->layout->spreads[instruction].level);
    if (in->code == LZ_IR_POSITION ||
        (in->code == LZ_IR_LOADED && lz_guard_clamps(l, in->operands[0])))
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
