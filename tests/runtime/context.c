// Opening contexts, their options, and the plan cache.
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

Test(context, a_failed_open_gives_its_reason_to_every_tensor) {
    lz_context *ctx = lz_open("abacus");
    EXPECT_STATUS(ctx, lz_context_status(ctx), LZ_ERROR_ARGUMENT, "abacus");
    lz_tensor *t = lz_exp(lz_borrow(ctx, (float[]){1}, LZ_FLOAT32, LZ_SHAPE(1)));
    EXPECT_STATUS(ctx, lz_eval(&t, 1), LZ_ERROR_ARGUMENT, "abacus");
    EXPECT_STATUS(ctx, lz_run(lz_compile(&t, &t, 1)), LZ_ERROR_ARGUMENT, "abacus");
    EXPECT_STATUS(ctx, lz_set_option(ctx, LZ_OPTION_FUSION, 0), LZ_ERROR_ARGUMENT, "abacus");
    cr_expect_str_eq(lz_device_name(ctx), "none");
    lz_close(ctx);
}

Test(context, null_and_memoryless_contexts_fail_cleanly) {
    test_heap heap = {.fail_at = 1};
    const lz_config config = {.size = sizeof config, .host_allocator = test_allocator(&heap)};
    lz_context *contexts[] = {NULL, lz_open_with("cpu", &config)};
    const lz_status expected[] = {LZ_ERROR_ARGUMENT, LZ_ERROR_MEMORY};
    for (int i = 0; i < 2; i++) {
        lz_tensor *t = lz_variable(lz_from_data(contexts[i], "x", LZ_UINT8, LZ_SHAPE(1)));
        cr_expect_eq(lz_assign(&t, &t, 1), expected[i]);
        cr_expect_eq(lz_synchronize(contexts[i]), expected[i]);
        cr_expect_eq(lz_get_counter(contexts[i], LZ_COUNTER_PLANS), -1);
        cr_expect_str_not_empty(lz_device_info(contexts[i]));
        lz_close(contexts[i]);
    }
}

static void remember(void *heard, const char *message) { *(bool *)heard = strstr(message, "CPU"); }

Test(context, auto_falls_back_and_says_why_but_cuda_does_not) {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    unsetenv("LAZULI_DEVICE");
    bool heard = false;
    lz_context *ctx =
        lz_open_with("auto", &(lz_config){sizeof(lz_config), .log = remember, .log_user = &heard});
    cr_expect_str_eq(lz_device_name(ctx), "cpu");
    cr_expect_not_null(strstr(lz_device_info(ctx), "no CUDA: "));
    cr_expect(heard);
    lz_close(ctx);
    ctx = lz_open("cuda");
    cr_expect_eq(lz_context_status(ctx), LZ_ERROR_UNAVAILABLE);
    lz_close(ctx);
}

Test(context, the_environment_overrides_only_auto) {
    setenv("LAZULI_DEVICE", "cuda:x", 1);
    lz_context *ctx = lz_open(NULL);
    EXPECT_STATUS(ctx, lz_context_status(ctx), LZ_ERROR_ARGUMENT, "LAZULI_DEVICE");
    lz_close(ctx);
    ctx = lz_open("cpu");
    EXPECT_OK(ctx, lz_context_status(ctx));
    lz_close(ctx);
}

CPU_TEST(context, options_are_checked) {
    EXPECT_OK(ctx, lz_set_option(ctx, LZ_OPTION_THREADS, 3));
    cr_expect_eq(lz_get_option(ctx, LZ_OPTION_THREADS), 3);
    EXPECT_STATUS(ctx, lz_set_option(ctx, LZ_OPTION_THREADS, -1), LZ_ERROR_ARGUMENT, "-1");
    EXPECT_STATUS(ctx, lz_set_option(ctx, (lz_option)77, 0), LZ_ERROR_ARGUMENT, "77");
    EXPECT_STATUS(ctx, lz_use_stream(ctx, NULL), LZ_ERROR_ARGUMENT, "CPU");
}

DEVICE_TEST(context, a_memory_limit_refuses_and_then_goes_on) {
    lz_tensor *large = FORMULA("x + arange(1000000)", lz_int(ctx, 1));
    EXPECT_OK(ctx, lz_set_option(ctx, LZ_OPTION_MEMORY_LIMIT, 4 << 20));
    EXPECT_STATUS(ctx, lz_eval(&large, 1), LZ_ERROR_MEMORY, "memory");
    EXPECT_VALUES(FORMULA("x + arange(2)", lz_int(ctx, 1)), 1, 2);
}

DEVICE_TEST(cache, an_equal_graph_over_other_leaves_is_not_planned_again) {
    for (int i = 0; i < 3; i++)
        EXPECT_VALUES(FORMULA("x * 2", TENSOR(ctx, LZ_FLOAT64, LZ_SHAPE(1), i)), 2 * i);
    const int64_t plans = lz_get_counter(ctx, LZ_COUNTER_PLANS);
    EXPECT_VALUES(FORMULA("x * 2", TENSOR(ctx, LZ_FLOAT64, LZ_SHAPE(1), 5)), 10);
    cr_expect_eq(lz_get_counter(ctx, LZ_COUNTER_PLANS), plans);
    EXPECT_VALUES(FORMULA("x + 2", TENSOR(ctx, LZ_FLOAT64, LZ_SHAPE(1), 5)), 7);
    cr_expect_gt(lz_get_counter(ctx, LZ_COUNTER_PLANS), plans);
}

CPU_TEST(cache, is_bounded) {
    int64_t held[2] = {0};
    for (int length = 2; length < 2000; length++) {
        const lz_scope scope = lz_scope_begin(ctx);
        const int pairs = length * (length - 1) / 2;
        EXPECT_VALUES(FORMULA("sum(arange(x))", lz_int(ctx, length)), pairs);
        lz_scope_end(scope);
        held[length >= 1000] = lz_get_counter(ctx, LZ_COUNTER_BYTES_HELD);
    }
    cr_expect_leq(held[1], held[0] + held[0] / 4);
}
