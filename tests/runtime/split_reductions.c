// Reductions that the default thresholds split among tasks, at sizes where they do.
#include "support/support.h"

// Rows whose elements are 0, 1, 2 and so on.
static lz_tensor *ramps(lz_context *ctx, int64_t rows, int64_t columns) {
    lz_tensor *row = test_counting(ctx, LZ_FLOAT32, LZ_SHAPE(columns));
    return lz_snapshot(lz_add(row, lz_zeros(ctx, LZ_FLOAT32, LZ_SHAPE(rows, columns))));
}

#define EXPECT_EVERYWHERE(t, value)                                                \
    do {                                                                           \
        lz_tensor *all = lz_snapshot(t);                                           \
        EXPECT_CLOSE(FORMULA("stack([min(x), max(x)])", all), 1e-5, value, value); \
    } while (0)

CPU_TEST(split_reductions, take_no_lanes_past_a_chunks_end) {
    for (int rows = 64; rows <= 512; rows += 32)
        EXPECT_EVERYWHERE(FORMULA("var(x, axis=1)", ramps(ctx, rows, 192)), (192 * 192 - 1) / 12.0);
}

DEVICE_TEST(split_reductions, may_pass_over_one_loop_twice) {
    lz_tensor *x = FORMULA("arange(1000000) + x", lz_int(ctx, 0));
    lz_tensor *sums[] = {FORMULA("sum(x)", x), FORMULA("sum(x*sum(arange(3)))", x)};
    EXPECT_OK(ctx, lz_eval(sums, 2));
    EXPECT_VALUES(sums[0], 499999500000);
    EXPECT_VALUES(sums[1], 3 * 499999500000);
}

DEVICE_TEST(split_reductions, leave_an_outer_total_whole) {
    EXPECT_EVERYWHERE(FORMULA("sum(x > mean(x), axis=1)", ramps(ctx, 300, 100)), 50);
}
