// A fault in the data names its op, the index and the length of the axis.
#include "support/support.h"

static void expect_fault(lz_tensor *t, const char *words) {
    lz_context *ctx = lz_context_of(t);
    const lz_status status = lz_eval(&t, 1);
    EXPECT_STATUS(ctx, status ? status : lz_synchronize(ctx), LZ_ERROR_VALUE, words);
}

static lz_tensor *index_of(lz_context *ctx, double value) {
    return TENSOR(ctx, LZ_INT64, LZ_SCALAR_SHAPE, value);
}

DEVICE_TEST(faults, of_a_gather) {
    lz_tensor *x = test_counting(ctx, LZ_FLOAT32, LZ_SHAPE(3, 4));
    expect_fault(lz_take(x, 1, TENSOR(ctx, LZ_INT32, LZ_SHAPE(3), 0, 7, -4)),
                 "take: index 7 is out of range for an axis of length 4");
    expect_fault(
        lz_sum(lz_take(x, 0, TENSOR(ctx, LZ_INT8, LZ_SHAPE(2), -5, 2)), LZ_ALL_AXES, false),
        "take: index -5 is out of range for an axis of length 3");
    expect_fault(lz_take_along_axis(x, 1, TENSOR(ctx, LZ_INT64, LZ_SHAPE(3, 1), 0, 1, 4)),
                 "take_along_axis: index 4 is out of range for an axis of length 4");
}

DEVICE_TEST(faults, of_a_moving_slice) {
    lz_tensor *x = test_counting(ctx, LZ_FLOAT32, LZ_SHAPE(5));
    expect_fault(lz_slice_at(x, 0, index_of(ctx, 4), 2),
                 "slice_at: 2 positions from index 4 are out of range for an axis of length 5");
    expect_fault(lz_set_slice_at(x, 0, index_of(ctx, 3), 3, lz_int(ctx, 0)),
                 "set_slice_at: 3 positions from index 3 are out of range for an axis of length 5");
    expect_fault(FORMULA("x[y:y+2]", x, index_of(ctx, -7)), "from index -7 are out of range");
    expect_fault(FORMULA("x[y:y+2]", x, index_of(ctx, -2)), "the slice -2:0 is cut short");
}

DEVICE_TEST(faults, of_a_power) {
    lz_tensor *x = TENSOR(ctx, LZ_INT32, LZ_SHAPE(2), 2, -1);
    expect_fault(lz_pow(x, x), "pow: an integer is raised to a negative integer power");
}

CPU_TEST(faults, do_not_depend_on_the_threads) {
    lz_tensor *x = test_counting(ctx, LZ_FLOAT32, LZ_SHAPE(1000));
    for (int threads = 1; threads <= 5; threads += 2) {
        lz_set_option(ctx, LZ_OPTION_THREADS, threads);
        expect_fault(FORMULA("x[arange(4000000) // 2000]", x), "index 1000 is");
    }
}
