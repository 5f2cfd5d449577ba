// Results that the oracles leave open, or that take more than one op. The values are NumPy's.
#include "support/support.h"

#include <math.h>

#define COMPLEX(count, ...) TENSOR(ctx, LZ_COMPLEX128, LZ_SHAPE(count), __VA_ARGS__)

DEVICE_TEST(complex_values, division_by_zero_and_infinity) {
    lz_tensor *z = COMPLEX(5, 1, -2, 1, 0, 0, 0, 1, 1, INFINITY, 1);
    lz_tensor *w = COMPLEX(5, -0.0, 0, 0, 0, 0, 0, INFINITY, 1, 2, 1);
    EXPECT_VALUES(lz_divide(z, w), INFINITY, -INFINITY, INFINITY, NAN, NAN, NAN, 0, 0, INFINITY,
                  -INFINITY);
    EXPECT_VALUES(lz_reciprocal(COMPLEX(4, 0, 0, 4, 0, 0, -4, INFINITY, 1)), NAN, NAN, 0.25, -0.0,
                  0, 0.25, 0, -0.0);
}

DEVICE_TEST(complex_values, sign_of_zero_and_infinity) {
    lz_tensor *z = COMPLEX(5, -0.0, -0.0, -INFINITY, 1, NAN, INFINITY, INFINITY, INFINITY, 1, NAN);
    EXPECT_VALUES(lz_sign(z), 0, 0, -1, 0, 0, 1, NAN, NAN, NAN, NAN);
}

DEVICE_TEST(complex_values, powers_of_zero_and_one) {
    lz_tensor *z = COMPLEX(5, 0, 0, 0, 0, 0, 0, NAN, 1, INFINITY, 3);
    lz_tensor *w = COMPLEX(5, 0, 0, 2, 1, -1, 0, 0, 0, 1, 0);
    EXPECT_VALUES(lz_pow(z, w), 1, 0, 0, 0, NAN, NAN, 1, 0, INFINITY, 3);
}

DEVICE_TEST(complex_values, products_of_whole_numbers_are_exact) {
    EXPECT_VALUES(lz_multiply(COMPLEX(2, 1, 2, -7, 3), COMPLEX(2, 3, -4, 7, 3)), 11, 2, -58, 0);
}

DEVICE_TEST(rounding, a_product_is_rounded_before_it_is_added) {
    lz_tensor *x = TENSOR(ctx, LZ_FLOAT32, LZ_SHAPE(2), 1 + 0x1p-12, 2);
    EXPECT_VALUES(lz_subtract(lz_multiply(x, x), lz_int(ctx, 1)), 0x1p-11, 3);
}

DEVICE_TEST(rounding, narrow_dtypes_narrow_after_every_op) {
    lz_tensor *x = TENSOR(ctx, LZ_FLOAT16, LZ_SHAPE(2), 2048, 4), *one = lz_int(ctx, 1);
    EXPECT_VALUES(lz_subtract(lz_add(x, one), x), 0, 1);
    lz_tensor *n = TENSOR(ctx, LZ_INT8, LZ_SHAPE(2), 127, 4);
    EXPECT_VALUES(lz_greater(lz_add(n, one), n), 0, 1);
}

CPU_TEST(rounding, round_makes_floats_of_bools_though_floor_does_not) {
    lz_tensor *x = TENSOR(ctx, LZ_BOOL, LZ_SHAPE(2), 0, 1);
    EXPECT_TYPE(lz_round(x), LZ_FLOAT16, LZ_SHAPE(2));
    EXPECT_TYPE(lz_floor(x), LZ_BOOL, LZ_SHAPE(2));
}

// The result is half the size of the logarithm in the sum, so that term's error counts double.
DEVICE_TEST(rounding, logaddexp_is_within_4_ulp_where_its_terms_cancel) {
    const double a = -0x1.f753b9d883b38p-4, b = -0x1.64b30e135547cp+0, ulp = 0x1p-56;
    lz_tensor *x = TENSOR(ctx, LZ_FLOAT64, LZ_SHAPE(2), a, b);
    lz_tensor *y = TENSOR(ctx, LZ_FLOAT64, LZ_SHAPE(2), b, a);
    double out[2];
    cr_assert_eq(lz_read(lz_logaddexp(x, y), out, LZ_FLOAT64, 2), LZ_OK);
    for (int n = 0; n < 2; n++)
        cr_expect_leq(fabsl(out[n] - (a + log1pl(expl((long double)b - a)))), 4 * ulp);
}

DEVICE_TEST(integer_power, a_negative_exponent_is_a_fault) {
    lz_tensor *n = TENSOR(ctx, LZ_INT16, LZ_SHAPE(3), 2, -1, 3);
    int16_t out[3];
    EXPECT_STATUS(ctx, lz_read(lz_pow(n, n), out, LZ_INT16, 3), LZ_ERROR_VALUE, "negative");
    EXPECT_VALUES(lz_pow(n, lz_abs(n)), 4, -1, 27);
}
