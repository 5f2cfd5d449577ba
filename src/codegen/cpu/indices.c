// Lowers atoms, indices, positions and masks. A uniform one becomes a scalar operation, and a
// linear index stays an lz_affine in the operation that uses it. Any other that is needed as a
// value is computed by stages in 8-byte lanes, with multiplication and division strength-reduced.
#include "codegen/cpu/lowering.h"

#include "base/numbers.h"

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

static lz_location with_number(lz_lowering *l, lz_op op, lz_location a, int64_t number) {
    return lz_apply_binary(&l->as, op, LZ_INT64, a, lz_integer_scalar(&l->as, number));
}

static bool is_power_of_two(int64_t number) { return number > 0 && (number & (number - 1)) == 0; }

// Most instruction sets take several steps to multiply lanes of 8 bytes.
static lz_location product_lanes(lz_lowering *l, lz_location x, int64_t factor) {
    if (factor == 1)
        return x;
    if (is_power_of_two(factor))
        return with_number(l, LZ_OP_BITWISE_LEFT_SHIFT, x, __builtin_ctzll((uint64_t)factor));
    return with_number(l, LZ_OP_MULTIPLY, x, factor);
}

// Computes an index in every lane, as a ramp for its linear terms plus each of the others.
static lz_location index_lanes(lz_lowering *l, const lz_instruction *index) {
    const lz_affine linear = affine_of(l, index, LZ_NONE, 1, true);
    lz_location sum = {LZ_NONE, 8, false};
    if (linear.term_count || linear.offset)
        sum = lz_produce(&l->as, 8, lz_stage_of(LZ_STAGE_RAMP, 1, lz_sum_cell(l, linear)));
    for (int i = 0; i < index->term_count; i++) {
        if (lz_variation_of(l, index->terms[i].atom) <= LZ_LINEAR)
            continue;
        const lz_location term = product_lanes(l, l->lowered[index->terms[i].atom].location,
                                               index->terms[i].coefficient);
        sum = sum.cell == LZ_NONE ? term : lz_apply_binary(&l->as, LZ_OP_ADD, LZ_INT64, term, sum);
    }
    return sum;
}

// Divides by a constant. For x below 2^31, it is exact to multiply by the reciprocal, rounded up to
// 32 bits, and shift.
static lz_location quotient_lanes(lz_lowering *l, lz_location x, int64_t highest, int64_t divisor) {
    const int bits = 64 - __builtin_clzll((uint64_t)(divisor - 1) | 1);
    if (divisor == (int64_t)((uint64_t)1 << bits)) {
        return lz_apply_binary(&l->as, LZ_OP_BITWISE_RIGHT_SHIFT, LZ_UINT64, x,
                               lz_integer_scalar(&l->as, bits));
    }
    if (lz_larger(highest, divisor) > l->layout->tuning->narrow_limit)
        return with_number(l, LZ_OP_FLOOR_DIVIDE, x, divisor);
    const lz_location scaled =
        with_number(l, LZ_OP_MULTIPLY, x, ((int64_t)1 << (31 + bits)) / divisor + 1);
    return lz_apply_binary(&l->as, LZ_OP_BITWISE_RIGHT_SHIFT, LZ_UINT64, scaled,
                           lz_integer_scalar(&l->as, 31 + bits));
}

static lz_location integer_lanes(lz_lowering *l, const lz_instruction *in) {
    if (in->code == LZ_IR_INDEX)
        return index_lanes(l, in);
    const lz_location x = lz_location_of(l, in->operands[0]);
    switch (in->code) {
    case LZ_IR_POSITION: return x;
    case LZ_IR_MASK:
        return lz_apply_binary(&l->as, LZ_OP_LESS_EQUAL, LZ_INT64, lz_integer_scalar(&l->as, 0), x);
    case LZ_IR_CLAMP:
    case LZ_IR_LOADED:
        return with_number(l, LZ_OP_MINIMUM, with_number(l, LZ_OP_MAXIMUM, x, in->low), in->high);
    default: break;
    }
    if (in->code == LZ_IR_REMAINDER && is_power_of_two(in->divisor))
        return with_number(l, LZ_OP_BITWISE_AND, x, in->divisor - 1);
    const lz_location quotient =
        quotient_lanes(l, x, lz_index_of(l->kernel, in)->high, in->divisor);
    if (in->code == LZ_IR_QUOTIENT)
        return quotient;
    return lz_apply_binary(&l->as, LZ_OP_SUBTRACT, LZ_INT64, x,
                           with_number(l, LZ_OP_MULTIPLY, quotient, in->divisor));
}

void lz_lower_integer(lz_lowering *l, int instruction) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    lz_lowered *lowered = &l->lowered[instruction];
    if (in->code == LZ_IR_VARIABLE)
        return;
    if (lz_variation_of(l, instruction) != LZ_UNIFORM) {
        lowered->location = integer_lanes(l, in);
    } else if (in->code != LZ_IR_INDEX) {
        lowered->cell = lz_evaluate_integer(l, in);
        lowered->location = (lz_location){lowered->cell, in->code == LZ_IR_MASK ? 4 : 8, true};
    }
}

lz_location lz_bound_array(lz_lowering *l, int size, int *backing) {
    *backing = lz_new_array(&l->as, size).cell;
    const lz_location bound = {lz_result_cell(&l->as), size, false};
    l->as.arrays.items[bound.cell].backing = *backing;
    return bound;
}
