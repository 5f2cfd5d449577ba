// One forward pass. Each rule gives the range of the exact result. If that does not fit the
// instruction's dtype, the result may wrap, and so may be anything that the dtype holds.
#include "codegen/ir/ranges.h"

static lz_wide lesser(lz_wide a, lz_wide b) { return a < b ? a : b; }
static lz_wide larger(lz_wide a, lz_wide b) { return a > b ? a : b; }

static lz_range whole(lz_dtype dtype) { return (lz_range){lz_least(dtype), lz_largest(dtype)}; }

// No dtype holds this.
static lz_range unknown(void) { return (lz_range){-1, UINT64_MAX}; }

static lz_range product(lz_range a, lz_range b) {
    if (!lz_range_fits(a, LZ_INT64) || !lz_range_fits(b, LZ_INT64)) // lz_wide could overflow
        return unknown();
    const lz_wide p = a.low * b.low, q = a.low * b.high, r = a.high * b.low, s = a.high * b.high;
    return (lz_range){lesser(lesser(p, q), lesser(r, s)), larger(larger(p, q), larger(r, s))};
}

static lz_wide divide_down(lz_wide a, lz_wide b) { return a / b - (a % b < 0); }

// For a positive divisor.
static lz_range quotient(lz_range a, lz_range b) {
    return (lz_range){divide_down(a.low, a.low < 0 ? b.low : b.high),
                      divide_down(a.high, a.high < 0 ? b.high : b.low)};
}

// All that has no more significant bits than the ends of the range, as any bitwise result has.
static lz_range same_bits(lz_range a) {
    lz_wide ones = 0;
    while (ones < a.high || ~ones > a.low)
        ones = 2 * ones + 1;
    return (lz_range){a.low < 0 ? ~ones : 0, ones};
}

static lz_range conjunction(lz_range a, lz_range b) {
    if (a.low < 0 && b.low < 0)
        return same_bits(lz_range_union(a, b));
    return (lz_range){0, a.low < 0 ? b.high : b.low < 0 ? a.high : lesser(a.high, b.high)};
}

static lz_range shifted(lz_op op, lz_range a, lz_range count) {
    if (count.low < 0 || count.high > 31)
        return op == LZ_OP_BITWISE_LEFT_SHIFT ? unknown() : lz_range_union(a, (lz_range){0, 0});
    const lz_range factor = {(lz_wide)1 << count.low, (lz_wide)1 << count.high};
    return op == LZ_OP_BITWISE_LEFT_SHIFT ? product(a, factor) : quotient(a, factor);
}

// Of an op on integers or bools.
static lz_range of_exact(lz_op op, lz_range a, lz_range b) {
    switch (op) {
    case LZ_OP_CAST: return a;
    case LZ_OP_ADD: return (lz_range){a.low + b.low, a.high + b.high};
    case LZ_OP_SUBTRACT: return (lz_range){a.low - b.high, a.high - b.low};
    case LZ_OP_MULTIPLY: return product(a, b);
    case LZ_OP_FLOOR_DIVIDE: return b.low > 0 ? quotient(a, b) : unknown();
    case LZ_OP_REMAINDER: return b.low > 0 ? (lz_range){0, b.high - 1} : unknown();
    case LZ_OP_NEGATIVE: return (lz_range){-a.high, -a.low};
    case LZ_OP_ABS: return (lz_range){0, larger(a.high, -a.low)};
    case LZ_OP_MAXIMUM: return (lz_range){larger(a.low, b.low), larger(a.high, b.high)};
    case LZ_OP_MINIMUM: return (lz_range){lesser(a.low, b.low), lesser(a.high, b.high)};
    case LZ_OP_LESS: return (lz_range){a.high < b.low, a.low < b.high};
    case LZ_OP_LESS_EQUAL: return (lz_range){a.high <= b.low, a.low <= b.high};
    case LZ_OP_LOGICAL_AND: return (lz_range){a.low & b.low, a.high & b.high};
    case LZ_OP_BITWISE_INVERT: return (lz_range){~a.high, ~a.low};
    case LZ_OP_BITWISE_AND: return conjunction(a, b);
    case LZ_OP_BITWISE_OR:
    case LZ_OP_BITWISE_XOR: return same_bits(lz_range_union(a, b));
    case LZ_OP_BITWISE_LEFT_SHIFT:
    case LZ_OP_BITWISE_RIGHT_SHIFT: return shifted(op, a, b);
    default: return unknown();
    }
}

static lz_range of_application(const lz_instruction *in, const lz_range *ranges) {
    const int *operands = in->operands;
    if (in->primitive.op == LZ_OP_WHERE) {
        const lz_range condition = ranges[operands[0]];
        return lz_range_union(ranges[operands[condition.high ? 1 : 2]],
                              ranges[operands[condition.low ? 1 : 2]]);
    }
    if (!lz_is_kind(in->primitive.from, LZ_EXACT))
        return unknown();
    return of_exact(in->primitive.op, ranges[operands[0]],
                    ranges[operands[operands[1] != LZ_NONE]]);
}

// A sum's range includes those of its partial sums.
static lz_range of_reduction(const lz_kernel *kernel, const lz_instruction *in, lz_range term) {
    if (lz_selects(in->combine))
        return term;
    const int64_t trips = kernel->loops[in->over].trips;
    if (in->combine != LZ_COMBINE_ADD || trips == INT64_MAX)
        return unknown();
    return product(term, (lz_range){0, trips / kernel->loops[in->loop].trips});
}

static lz_range of_instruction(const lz_kernel *kernel, const lz_instruction *in,
                               const lz_range *ranges) {
    switch (in->code) {
    case LZ_IR_CONSTANT: {
        const lz_wide value = lz_scalar_to_wide((lz_scalar){in->value, {0}}, in->dtype);
        return (lz_range){value, value};
    }
    case LZ_IR_PARAMETER: return whole(in->given);
    case LZ_IR_LOAD: return whole(kernel->buffers[in->buffer].dtype);
    case LZ_IR_POSITION:
    case LZ_IR_GUARD: return ranges[in->operands[0]];
    case LZ_IR_APPLY: {
        const lz_range exact = of_application(in, ranges);
        return lz_range_fits(exact, in->primitive.to) ? exact : whole(in->primitive.to);
    }
    case LZ_IR_REDUCE: return of_reduction(kernel, in, ranges[in->operands[0]]);
    case LZ_IR_ARG_REDUCE: return (lz_range){0, kernel->loops[in->over].extent - 1};
    case LZ_IR_MASK:
    case LZ_IR_RANDOM:
    case LZ_IR_STORE: return unknown();
    default: return (lz_range){in->low, in->high};
    }
}

const lz_range *lz_find_ranges(lz_arena *arena, const lz_kernel *kernel) {
    lz_range *ranges = LZ_NEW(arena, lz_range, kernel->instruction_count);
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (!lz_is_kind(in->dtype, LZ_EXACT))
            continue;
        const lz_range range = of_instruction(kernel, in, ranges);
        ranges[i] = lz_range_fits(range, in->dtype) ? range : whole(in->dtype);
    }
    return ranges;
}
