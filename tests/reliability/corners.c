// Paths that few programs take: rare folds, rare schedules and rare mistakes.
#include "runtime/memory.h"
#include "support/support.h"

DEVICE_TEST(corners, bits_meet_constants) {
    lz_tensor *x = TENSOR(ctx, LZ_INT8, LZ_SHAPE(1), 5);
    EXPECT_VALUES(FORMULA("concat([x | 0, x | -1, x | 2, x & 0, x & -1, x ^ 0, x << 0])", x), 5, -1,
                  7, 0, 5, 5, 5);
    EXPECT_ERROR(FORMULA("x ** -1", x), LZ_ERROR_VALUE, "negative");
    lz_tensor *six = lz_int(ctx, 6), *three = lz_int(ctx, 3);
    EXPECT_VALUES(lz_bitwise_or(six, lz_positive(three)), 7);
    EXPECT_VALUES(lz_bitwise_xor(six, lz_subtract(six, three)), 5);
}

DEVICE_TEST(corners, a_moving_update_waits_for_the_reads_of_its_own_memory) {
    int64_t data[] = {2, 1, 7, 8, 9};
    lz_tensor *x = lz_borrow_mutable(ctx, data, LZ_INT64, LZ_SHAPE(5));
    lz_tensor *moved = lz_set_slice_at(x, 0, lz_index(x, 0, 1), 3, FORMULA("x[:3] * 10", x));
    EXPECT_OK(ctx, lz_assign(&x, &moved, 1));
    EXPECT_VALUES(x, 2, 20, 10, 70, 9);
}

DEVICE_TEST(corners, a_moving_column_is_written_only_while_it_is_in_range) {
    int64_t column = 1;
    lz_tensor *x = lz_variable(lz_zeros(ctx, LZ_INT32, LZ_SHAPE(100, 3)));
    lz_tensor *at = lz_borrow(ctx, &column, LZ_INT64, LZ_SCALAR_SHAPE);
    lz_tensor *moved = lz_set_index_at(x, 1, at, test_counting(ctx, LZ_INT32, LZ_SHAPE(100)));
    EXPECT_OK(ctx, lz_assign(&x, &moved, 1));
    column = 3;
    const lz_status status = lz_assign(&x, &moved, 1);
    EXPECT_STATUS(ctx, status ? status : lz_synchronize(ctx), LZ_ERROR_VALUE, "index");
    EXPECT_VALUES(lz_sum(x, LZ_AXES(0), false), 0, 4950, 0);
}

// Each maximum could loop inside the one after it.
CPU_TEST(corners, reductions_nest_past_the_deepest_loop) {
    lz_tensor *x =
        TENSOR(ctx, LZ_INT64, LZ_SHAPE(17), 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    lz_tensor *places = test_counting(ctx, LZ_INT64, LZ_SHAPE(17, 17));
    for (int i = 0; i < 60; i++)
        x = FORMULA("take(x, y % 17).max(1) + 1", x, places);
    EXPECT_VALUES(lz_min(x, LZ_ALL_AXES, false), 61);
}

CPU_TEST(corners, mistakes_are_named) {
    static const struct {
        const char *program;
        lz_status status;
        const char *words;
    } mistakes[] = {
        {"arange(0, x.sum())", LZ_ERROR_ARGUMENT, "0-d constants"},
        {"arange(0, nan)", LZ_ERROR_VALUE, "NaN"},
        {"repeat(x, -1)", LZ_ERROR_VALUE, "negative"},
        {"moveaxis(x, (0, 1), 0)", LZ_ERROR_SHAPE, "2 sources for 1"},
    };
    lz_tensor *x = test_counting(ctx, LZ_FLOAT32, LZ_SHAPE(2, 2)), *zero = lz_int(ctx, 0);
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        EXPECT_ERROR(FORMULA(mistakes[i].program, x), mistakes[i].status, mistakes[i].words);
    EXPECT_ERROR(lz_pad(x, LZ_SHAPE(1, 1), zero), LZ_ERROR_SHAPE, "4 widths");
    EXPECT_ERROR(lz_pad(x, LZ_SHAPE(1, 1, 1, 1), x), LZ_ERROR_SHAPE, "0-d");
    EXPECT_ERROR(lz_uniform_seeded(0, 1, x, LZ_FLOAT32, LZ_SHAPE(2)), LZ_ERROR_SHAPE, "seed");
    EXPECT_ERROR(lz_uniform_seeded(0, 1, lz_float(ctx, 1), LZ_FLOAT32, LZ_SHAPE(2)), LZ_ERROR_DTYPE,
                 "seed");
    EXPECT_ERROR(lz_borrow(ctx, "", LZ_INT8, LZ_SHAPE(-1)), LZ_ERROR_SHAPE, "negative");
    lz_tensor *v = lz_variable(x);
    EXPECT_STATUS(ctx, lz_assign((lz_tensor *[]){v, v}, (lz_tensor *[]){zero, x}, 2),
                  LZ_ERROR_ARGUMENT, "targets 0 and 1 overlap");
    EXPECT_STATUS(ctx, lz_time(lz_compile(&v, &x, 1), 0, NULL), LZ_ERROR_ARGUMENT, "positive");
}

DEVICE_TEST(corners, a_fault_in_the_data_fails_an_export) {
    lz_tensor *x = TENSOR(ctx, LZ_INT64, LZ_SHAPE(2), 0, 2);
    lz_export *export;
    EXPECT_STATUS(ctx, lz_begin_export(lz_take(x, 0, x), true, &export), LZ_ERROR_VALUE, "index");
}

Test(corners, every_status_has_a_name_of_its_own) {
    for (int a = LZ_OK; a <= LZ_ERROR_FILE + 1; a++)
        for (int b = LZ_OK; b < a; b++)
            cr_expect_str_neq(lz_status_name((lz_status)a), lz_status_name((lz_status)b));
}
