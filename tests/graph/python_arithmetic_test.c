// Python's arithmetic at the edges where doubles or 64-bit integers would give another answer.
#include "graph/scalar/python_arithmetic.h"
#include "support/support.h"

static lz_number integer(lz_wide whole) { return (lz_number){LZ_NUMBER_INT, .whole = whole}; }
static lz_number real(double x) { return (lz_number){LZ_NUMBER_FLOAT, .real = x}; }

static lz_number result_of(lz_op op, lz_number a, lz_number b) {
    lz_number result;
    cr_assert_eq(lz_number_apply(op, a, b, &result), LZ_NUMBER_OK);
    return result;
}

static lz_number_outcome outcome_of(lz_op op, lz_number a, lz_number b) {
    lz_number result;
    return lz_number_apply(op, a, b, &result);
}

Test(python_arithmetic, reaches_both_ends_of_128_bits) {
    const lz_wide half = (lz_wide)1 << 126, largest = half - 1 + half, least = -largest - 1;
    cr_expect(result_of(LZ_OP_LESS, integer(largest), real(0x1p127)).whole);
    cr_expect(result_of(LZ_OP_EQUAL, integer(least), real(-0x1p127)).whole);
    cr_expect(result_of(LZ_OP_LESS, integer(largest - 1), integer(largest)).whole);
    cr_expect(result_of(LZ_OP_REMAINDER, integer(least), integer(-1)).whole == 0);
    cr_expect(result_of(LZ_OP_BITWISE_RIGHT_SHIFT, integer(least), integer(999)).whole == -1);
    cr_expect_eq(outcome_of(LZ_OP_FLOOR_DIVIDE, integer(least), integer(-1)),
                 LZ_NUMBER_INT_OVERFLOW);
    cr_expect_eq(outcome_of(LZ_OP_ADD, integer(largest), integer(1)), LZ_NUMBER_INT_OVERFLOW);
}

Test(python_arithmetic, says_why_there_is_no_real_result) {
    cr_expect_eq(outcome_of(LZ_OP_POW, integer(-8), real(0.5)), LZ_NUMBER_IS_COMPLEX);
    cr_expect_eq(outcome_of(LZ_OP_POW, integer(0), integer(-1)), LZ_NUMBER_ZERO_DIVISION);
    cr_expect_eq(outcome_of(LZ_OP_POW, real(10), integer(400)), LZ_NUMBER_FLOAT_OVERFLOW);
    cr_expect_eq(outcome_of(LZ_OP_BITWISE_LEFT_SHIFT, integer(1), integer(-1)),
                 LZ_NUMBER_NEGATIVE_SHIFT);
    cr_expect_eq(outcome_of(LZ_OP_BITWISE_AND, real(1), integer(1)), LZ_NUMBER_UNDEFINED);
    cr_expect_eq(outcome_of(LZ_OP_MATMUL, integer(1), integer(1)), LZ_NUMBER_UNDEFINED);
}

CPU_TEST(python_arithmetic, weak_integers_are_not_rounded_first) {
    lz_tensor *odd = lz_int(ctx, (INT64_C(1) << 53) + 1);
    EXPECT_VALUES(lz_greater(odd, lz_float(ctx, 0x1p53)), 1);
    EXPECT_VALUES(lz_divide(odd, lz_int(ctx, 3)), 3002399751580331);
}
