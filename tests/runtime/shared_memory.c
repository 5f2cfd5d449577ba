// Plans share their temporaries and their spares.
#include "support/support.h"

enum { KIB = 1 << 10, LENGTH = 64 * KIB, STATE_BYTES = LENGTH * 8 };

static int64_t held(lz_context *ctx) {
    EXPECT_OK(ctx, lz_synchronize(ctx));
    return lz_get_counter(ctx, LZ_COUNTER_BYTES_HELD);
}

// Adds to `total` through a temporary of that many int64s. Each run adds the length.
static lz_plan *compile_count(lz_tensor *total, lz_tensor *ones, int64_t length) {
    lz_tensor *next = FORMULA("x + cumsum(y).max()", total, lz_slice(ones, 0, 0, length, 1));
    return lz_compile(&total, &next, 1);
}

static lz_tensor *ones_of(lz_context *ctx, int64_t length) {
    return lz_variable(lz_ones(ctx, LZ_INT64, LZ_SHAPE(length)));
}

static void expect_one_block(lz_context *ctx) {
    enum { PLANS = 8 };
    lz_tensor *total = lz_variable(lz_int(ctx, 0)), *ones = ones_of(ctx, PLANS * LENGTH);
    lz_plan *plans[PLANS];
    const int64_t before = held(ctx);
    for (int i = 0; i < PLANS; i++)
        plans[i] = compile_count(total, ones, (i + 1) * LENGTH);
    const int64_t largest = lz_plan_cost(plans[PLANS - 1], LZ_COST_TEMPORARY_BYTES);
    cr_expect_geq(largest, PLANS * STATE_BYTES);
    cr_expect_lt(held(ctx), before + largest + largest / 2);

    // The block has moved since the first plans were compiled.
    const int64_t allocations = lz_get_counter(ctx, LZ_COUNTER_ALLOCATIONS);
    EXPECT_OK(ctx, lz_run(plans[0]));
    EXPECT_OK(ctx, lz_run(plans[1]));
    cr_expect_eq(lz_get_counter(ctx, LZ_COUNTER_ALLOCATIONS), allocations);

    const int64_t with_all = held(ctx);
    for (int i = 1; i < PLANS; i++)
        lz_plan_free(plans[i]);
    cr_expect_leq(held(ctx), with_all - (PLANS - 2) * STATE_BYTES);
    EXPECT_OK(ctx, lz_run(plans[0]));
    EXPECT_VALUES(total, 4 * LENGTH);
}

CPU_TEST(shared_memory, is_as_large_as_the_largest_plan_needs) { expect_one_block(ctx); }
CUDA_TEST(slow_shared_memory, is_as_large_as_the_largest_plan_needs) { expect_one_block(ctx); }

CPU_TEST(shared_memory, is_unchanged_by_a_plan_that_does_not_fit) {
    lz_tensor *total = lz_variable(lz_int(ctx, 0)), *ones = ones_of(ctx, 8 * LENGTH);
    lz_plan *small = compile_count(total, ones, LENGTH),
            *large = compile_count(total, ones, 2 * LENGTH);
    const int64_t before = held(ctx);
    EXPECT_OK(ctx, lz_set_option(ctx, LZ_OPTION_MEMORY_LIMIT, before + STATE_BYTES / 2));
    EXPECT_STATUS(ctx, lz_plan_status(compile_count(total, ones, 8 * LENGTH)), LZ_ERROR_MEMORY, "");
    EXPECT_OK(ctx, lz_run(large));
    lz_plan_free(large); // there is no room for a smaller block beside this one
    const int64_t allocations = lz_get_counter(ctx, LZ_COUNTER_ALLOCATIONS);
    EXPECT_OK(ctx, lz_run(small));
    cr_expect_eq(lz_get_counter(ctx, LZ_COUNTER_ALLOCATIONS), allocations);
    EXPECT_VALUES(total, 3 * LENGTH);
    lz_plan_free(small);
    cr_expect_lt(held(ctx), before - STATE_BYTES);
}

CPU_TEST(shared_memory, holds_one_spare_for_many_plans_and_reports_it) {
    enum { PLANS = 6 };
    lz_tensor *states[] = {ones_of(ctx, LENGTH), ones_of(ctx, LENGTH)};
    lz_plan *plans[PLANS];
    const int64_t before = held(ctx);
    for (int i = 0; i < PLANS; i++) {
        lz_tensor *next = FORMULA("x[::-1] + y", states[i % 2], lz_int(ctx, i));
        plans[i] = lz_compile(&states[i % 2], &next, 1);
        cr_expect_eq(lz_plan_cost(plans[i], LZ_COST_TEMPORARY_BYTES), STATE_BYTES);
    }
    cr_expect_lt(held(ctx), before + STATE_BYTES + STATE_BYTES / 2);
    for (int i = 0; i < PLANS; i++) {
        EXPECT_OK(ctx, lz_run(plans[i]));
        lz_plan_free(plans[i]);
    }
    cr_expect_lt(held(ctx), before + STATE_BYTES / 2);
    EXPECT_VALUES(FORMULA("stack([x.min(), x.max(), y.min(), y.max()])", states[0], states[1]), 7,
                  7, 10, 10);
}

DEVICE_TEST(shared_memory, gives_each_output_of_a_plan_its_own_spare) {
    lz_tensor *x = lz_variable(TENSOR(ctx, LZ_INT32, LZ_SHAPE(2), 1, 2));
    lz_tensor *y = lz_variable(TENSOR(ctx, LZ_INT32, LZ_SHAPE(3), 3, 4, 5));
    lz_tensor *z = lz_variable(TENSOR(ctx, LZ_INT32, LZ_SHAPE(2), 6, 7));
    lz_tensor *flipped[] = {FORMULA("x[::-1]", x), FORMULA("x[::-1]", y), FORMULA("x[::-1]", z)};
    lz_plan *last = lz_compile(&z, &flipped[2], 1);
    lz_plan *all = lz_compile((lz_tensor *[]){x, y, z}, flipped, 3);
    EXPECT_OK(ctx, lz_run(all));
    EXPECT_OK(ctx, lz_run(last));
    EXPECT_OK(ctx, lz_assign(&x, &flipped[0], 1));
    lz_plan_free(last);
    EXPECT_OK(ctx, lz_run(all));
    EXPECT_VALUES(FORMULA("concat([x, y, z])", x, y, z), 2, 1, 3, 4, 5, 7, 6);
}
