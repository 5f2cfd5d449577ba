// No rewriting of a product, and no order of taking terms, overflows where the formula does not.
#include "support/support.h"

#include <float.h>
#include <math.h>

static lz_tensor *filled(lz_context *ctx, double value, lz_dtype dtype, int64_t rows,
                         int64_t columns) {
    return lz_variable(lz_full(lz_float(ctx, value), dtype, LZ_SHAPE(rows, columns)));
}

static int64_t cost_of(lz_tensor *t, lz_cost cost) {
    lz_tensor *target = lz_variable(t);
    return lz_plan_cost(lz_compile(&target, &t, 1), cost);
}

DEVICE_TEST(scaled_products, leave_other_readers_alone) {
    lz_tensor *a = filled(ctx, 1, LZ_FLOAT32, 64, 64), *p = lz_matmul(a, a);
    lz_tensor *both[] = {FORMULA("sum(x*1e38)", p), FORMULA("(x.T*2)[0, 0]", p)};
    EXPECT_OK(ctx, lz_eval(both, 2));
    EXPECT_VALUES(both[0], INFINITY);
    EXPECT_VALUES(both[1], 128);
}

DEVICE_TEST(scaled_products, round_and_overflow_as_written) {
    lz_tensor *x = filled(ctx, 1, LZ_FLOAT64, 49, 16), *a = filled(ctx, 1e10, LZ_FLOAT32, 32, 32);
    EXPECT_VALUES(FORMULA("min(floor((x.T @ x)/49))", x), 1);
    EXPECT_VALUES(FORMULA("min(((x @ x)*1e30)*1e-30)", a), INFINITY);
    EXPECT_VALUES(FORMULA("max((x @ (x*1e20))*0)", a), NAN);
}

DEVICE_TEST(scaled_products, take_no_kernel_for_an_exact_factor) {
    lz_tensor *a = filled(ctx, 1, LZ_FLOAT32, 32, 32), *p = lz_matmul(a, a);
    const char *const formulas[] = {"3*x", "x/8", "-x", "(3*x).T"};
    const double values[] = {96, 4, -32, 96};
    for (int i = 0; i < 4; i++) {
        cr_expect_eq(cost_of(FORMULA(formulas[i], p), LZ_COST_KERNELS), 0, "%s", formulas[i]);
        EXPECT_VALUES(FORMULA("x[1, 2]", lz_snapshot(FORMULA(formulas[i], p))), values[i]);
    }
    cr_expect_eq(cost_of(FORMULA("2*x + x.T", p), LZ_COST_LIBRARY_CALLS), 1);
}

DEVICE_TEST(prod, is_finite_where_the_true_product_is) {
    for (lz_dtype dtype = LZ_FLOAT32; dtype <= LZ_FLOAT64; dtype++) {
        lz_tensor *n = test_counting(ctx, dtype, LZ_SHAPE(5000));
        EXPECT_VALUES(FORMULA("prod(x)", n), 0);
        EXPECT_VALUES(FORMULA("prod(-x[::-1][1:])", n), -0.0);
        EXPECT_VALUES(FORMULA("prod(x[1:])", n), INFINITY);
        EXPECT_VALUES(FORMULA("prod(1/x[1:])", n), 0);
        EXPECT_VALUES(FORMULA("prod(where(x % 2 == 0, 2.0**100, x*0 + 2.0**-100))", n), 1);
        EXPECT_CLOSE(FORMULA("prod(concat([x[1:], 1/x[1:]]))", n), 1e-3, 1);
    }
}

DEVICE_TEST(prod, keeps_subnormals_infinities_and_nans) {
    lz_tensor *rows = TENSOR(ctx, LZ_FLOAT32, LZ_SHAPE(6, 3), FLT_TRUE_MIN, 0x1p100, 0x1p49,
                             0x1p-100, 0x1p-49, -3, FLT_MAX, FLT_MAX, 0x1p-128, INFINITY, 0x1p-100,
                             -0x1p-100, INFINITY, 0, 1, NAN, 0, 1);
    EXPECT_VALUES(lz_prod(rows, LZ_AXES(1), false), 1, -3 * FLT_TRUE_MIN,
                  FLT_MAX * 0x1p-128 * FLT_MAX, -INFINITY, NAN, NAN);
}

DEVICE_TEST(cumprod, stays_zero_after_a_zero) {
    lz_tensor *n = test_counting(ctx, LZ_FLOAT32, LZ_SHAPE(1000));
    EXPECT_VALUES(FORMULA("count_nonzero(cumprod(x))", n), 0);
    EXPECT_VALUES(FORMULA("count_nonzero(cumprod(x*(1 + 1j)))", n), 0);
}

DEVICE_TEST(sums, drop_a_correction_that_overflows) {
    lz_tensor *x = TENSOR(ctx, LZ_FLOAT64, LZ_SHAPE(5), -0x3p970, DBL_MAX, 0x1p971 - DBL_MAX, 5, 5);
    EXPECT_VALUES(lz_cumulative_sum(x, 0, false), -0x3p970, DBL_MAX - 0x1p971, 0, 5, 10);
    EXPECT_VALUES(FORMULA("all(isfinite(sum(tile(repeat(x, 64)[:192, None]*(arange(192) % 64 == "
                          "0)[:, None], (1, 70000)), axis=0)))",
                          x),
                  1);
}
