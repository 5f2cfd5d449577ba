// Which values share a kernel. Nothing here is run.
#include "codegen/planned.h"

#define EXP_Y "z = exp(x)*y; "
#define STATISTICS                          \
    "m = mean(x, axis=-1, keepdims=True); " \
    "r = 1/sqrt(mean((x - m)**2, axis=-1, keepdims=True) + 1e-5); "
#define SOFTMAX_PARTS "m = x.max(-1, keepdims=True); e = exp(x - m); s = e.sum(-1, keepdims=True); "

static planned plan_program(bool gpu, const char *program, lz_tensor *x, lz_tensor *y) {
    lz_tensor *results[8];
    int count;
    cr_assert_eq(lz_parse(lz_context_of(x), program, (const char *[]){"x", "y"},
                          (lz_tensor *[]){x, y}, 2, results, LZ_COUNT_OF(results), &count),
                 LZ_OK, "%s", program);
    return plan_for(gpu, results, count);
}

static void expect_kernels(int kernels, const char *program, lz_tensor *x, lz_tensor *y) {
    for (int gpu = 0; gpu < 2; gpu++) {
        const int found = plan_program(gpu, program, x, y).summary.kernels;
        cr_expect_eq(found, kernels, "%s: %d kernels", program, found);
    }
}

// For x and y of one shape.
#define EXPECT_PROGRAM(kernels, program, ...) \
    expect_kernels(kernels, program, F32(__VA_ARGS__), F32(__VA_ARGS__))

CPU_TEST(groups, a_value_and_its_row_sums_share_their_work) {
    const char *programs[] = {EXP_Y "z, z.sum(1)", EXP_Y "z.sum(1), z", EXP_Y "z.sum(1), 2*z",
                              EXP_Y "2*z, z.sum(1)"};
    for (int i = 0; i < LZ_COUNT_OF(programs); i++)
        for (int gpu = 0; gpu < 2; gpu++) {
            const planned p = plan_program(gpu, programs[i], F32(4096, 1000), F32(4096, 1000));
            EXPECT_STEPS_IN(p, 1, 0);
            cr_expect_eq(count_op(p, LZ_OP_EXP), 1);
        }
}

CPU_TEST(groups, rows_are_written_with_their_statistics) {
    EXPECT_PROGRAM(1, STATISTICS "(x - m)*r, m, r", 4096, 768);
    EXPECT_PROGRAM(1, STATISTICS "r[..., 0], m[..., 0], (x - m)*r", 16, 256, 768);
    EXPECT_PROGRAM(1, STATISTICS "(x - m)*r, m, r", 1, 768);
    EXPECT_PROGRAM(1, STATISTICS "(x - m)*r, m, r", 100000, 8);
    EXPECT_PROGRAM(1, SOFTMAX_PARTS "e/s, m + log(s)", 4096, 1000);
    EXPECT_PROGRAM(1, SOFTMAX_PARTS "m + log(s), e/s", 4096, 1000);
    EXPECT_PROGRAM(1, "x*y/x.sum(1, keepdims=True), x.max(1), x.argmax(1)", 4096, 1000);
    EXPECT_PROGRAM(1, "m = x.mean((2, 3), keepdims=True); x - m, m", 16, 64, 56, 56);
    EXPECT_PROGRAM(1, "k = exp(x[:, None] - y); k, k.sum(1)", 2000);
}

CPU_TEST(groups, values_that_would_lose_stay_apart) {
    EXPECT_PROGRAM(2, "exp(x), y.sum(1)", 4096, 1000);
    EXPECT_PROGRAM(2, EXP_Y "z, z.sum(1)", 4, 1000000);
    EXPECT_PROGRAM(2, "2*x, x.sum(1)", 100000, 20);
    EXPECT_PROGRAM(2, EXP_Y "z, z.sum(0)", 2000, 2000);
    EXPECT_PROGRAM(2, "2*x.T, x.sum(1)", 2000, 2000);
    EXPECT_PROGRAM(2, "2*x.T, x.T.sum(1)", 2000, 2000);
    EXPECT_PROGRAM(2, SOFTMAX_PARTS "e/s, x.sum((1, 2))", 512, 64, 1000);
}

CPU_TEST(groups, the_earliest_reader_stores_what_later_steps_need) {
    // The kernel that normalises h also writes it for the second product.
    expect_kernels(1, "h = exp(x); (h/h.sum(1, keepdims=True)) @ y @ h.T", F32(512, 256),
                   F32(256, 256));
    // Here a product needs h no later than that kernel does.
    expect_kernels(2, "h = exp(x); h/h.sum(1, keepdims=True), h @ y", F32(512, 256), F32(256, 256));
    // This reader takes the elements in another order.
    expect_kernels(2, "h = exp(x); (2*h[::-1]) @ y @ h.T", F32(512, 256), F32(256, 256));
}

CPU_TEST(groups, column_sums_keep_a_kernel_that_can_be_split) {
    EXPECT_PROGRAM(2, "s = x.sum(0); s, abs(x - s).sum(0)", 100000, 512);
}

CPU_TEST(groups, readers_of_different_large_results_stay_apart) {
    const char *sums = "a = x @ y; b = x @ y.T; a.sum(0), a.max(0), b.sum(0)";
    expect_kernels(2, sums, F32(2048, 128), F32(128, 128));
    expect_kernels(1, sums, F32(64, 64), F32(64, 64));
}

CPU_TEST(groups, shared_work_and_pieces_outweigh_that) {
    expect_kernels(1, "c = exp(x @ y); c*2, c*(x @ y.T)", F32(4096, 64), F32(64, 64));
    expect_kernels(1, "stack([x @ y, x @ y.T], axis=-1)", F32(4096, 64), F32(64, 64));
}
