// What the scheduler fuses and where it stops. Nothing here is run.
#include "codegen/planned.h"

// The extent of the first kernel's outermost loop.
static int64_t outer_extent(lz_tensor *t) {
    return ON_CPU(t).schedule->steps[0].kernel->loops[1].extent;
}

CPU_TEST(scheduler, passes_over_a_row_share_their_values) {
    lz_tensor *softmax = FORMULA(
        "e = exp(x - x.max(-1, keepdims=True)); e / e.sum(-1, keepdims=True)", F32(512, 512));
    EXPECT_STEPS(1, 0, softmax);
    cr_expect_eq(count_op(ON_CPU(softmax), LZ_OP_EXP), 1);
    cr_expect_eq(count_passes(ON_CPU(softmax)), 1 + 3);
}

CPU_TEST(scheduler, independent_reductions_share_a_pass) {
    lz_tensor *spread = FORMULA("x.max(0) - x.min(0) + (x*x).sum(0)", F32(512, 256));
    EXPECT_STEPS(1, 0, spread);
    cr_expect_eq(count_code(ON_CPU(spread), LZ_IR_LOAD), 1);
    cr_expect_eq(count_passes(ON_CPU(spread)), 1 + 1);
}

CPU_TEST(scheduler, loops_merge_where_memory_allows) {
    lz_tensor *x = F32(4, 50, 60);
    cr_expect_eq(outer_extent(FORMULA("x * 2", x)), 12000);
    cr_expect_eq(outer_extent(FORMULA("sum(x.T)", x)), 12000);
    cr_expect_eq(outer_extent(FORMULA("x.reshape(30, 400) * 2", x)), 12000);
    cr_expect_eq(outer_extent(FORMULA("x + y", x, F32(60))), 200);
    cr_expect_eq(count_passes(ON_CPU(FORMULA("x[:, 1:, 1:] * 2", x))), 3);
}

CPU_TEST(scheduler, short_axes_unroll_to_share_work) {
    lz_tensor *pull =
        FORMULA("d = x[None] - x[:, None]; sum(d / sum(d*d, -1, keepdims=True), 1)", F32(500, 3));
    EXPECT_STEPS(1, 0, pull);
    cr_expect_eq(count_op(ON_CPU(pull), LZ_OP_SUBTRACT), 3);
}

CPU_TEST(scheduler, a_few_long_columns_are_read_in_one_pass) {
    cr_expect_eq(count_passes(ON_CPU(FORMULA("x.sum(0)", F32(100003, 3)))), 1);
    cr_expect_eq(count_passes(ON_CPU(FORMULA("x.sum(1)", F32(3, 100000)))), 2);
}

CPU_TEST(scheduler, equal_pieces_are_stored_without_choosing) {
    lz_tensor *turned = FORMULA("concat([x - y, x + y], axis=1)", F32(64, 32), F32(64, 32));
    EXPECT_STEPS(1, 0, turned);
    cr_expect_eq(count_op(ON_CPU(turned), LZ_OP_WHERE), 0);
}

CPU_TEST(scheduler, masks_are_comparisons_of_indices) {
    lz_tensor *x = F32(64, 64);
    lz_tensor *masked[] = {FORMULA("tril(x, -1)", x),
                           FORMULA("where(arange(64)[:, None] > 2 * arange(64), x, 0)", x)};
    for (int i = 0; i < LZ_COUNT_OF(masked); i++) {
        cr_expect_eq(count_code(ON_CPU(masked[i]), LZ_IR_MASK), 1);
        cr_expect_eq(count_code(ON_CPU(masked[i]), LZ_IR_POSITION), 0);
    }
}

CPU_TEST(scheduler, knows_why_it_stores) {
    lz_tensor *x = F32(1024, 1024);
    cr_expect(stored_on_both(FORMULA("x - x.mean(0)", x), LZ_STORED_REPEATED_REDUCTION));
    cr_expect(stored_on_both(FORMULA("x - x.sum(0)", x), LZ_STORED_REPEATED_REDUCTION));
    cr_expect(stored_on_both(FORMULA("x * exp(x[0])", x), LZ_STORED_REPEATED_WORK));
    cr_expect(stored_on_both(FORMULA("x - x.sum()", x), LZ_STORED_FEW_ITERATIONS));
    cr_expect(stored_on_both(FORMULA("cumsum(x * 2, 1) + 1", x), LZ_STORED_FOR_ROUTINE));
    cr_expect(stored_on_both(FORMULA("concat([x, x, x, x, x, x, x, x, -x]) + 1", x),
                             LZ_STORED_MANY_PIECES));
    lz_tensor *longest = FORMULA("sqrt((x*x).sum(1)).max()", x);
    cr_expect(stores_for(ON_GPU(longest), LZ_STORED_NESTED));
    EXPECT_STEPS_IN(ON_CPU(longest), 1, 0);
}

CPU_TEST(scheduler, cheap_or_small_work_is_repeated_instead) {
    EXPECT_STEPS(1, 0, FORMULA("x * (x[0] + 1)", F32(1024, 1024)));
    EXPECT_STEPS(1, 0, FORMULA("x - x.mean(0)", F32(8, 8)));
}

CPU_TEST(scheduler, a_node_read_at_many_indices_is_stored) {
    lz_tensor *x = lz_negative(F32(4096)), *total = lz_slice(x, 0, 0, 4000, 1);
    for (int i = 1; i < 40; i++)
        total = lz_add(total, lz_slice(x, 0, i, 4000 + i, 1));
    cr_expect(stored_on_both(total, LZ_STORED_MANY_DEMANDS));
}

CPU_TEST(scheduler, long_chains_are_cut_and_reuse_their_temporaries) {
    lz_tensor *x = F32(1024), *t = x;
    for (int i = 0; i < 20000; i++)
        t = lz_subtract(x, t);
    const planned chain = ON_CPU(t);
    cr_expect(stores_for(chain, LZ_STORED_KERNEL_FULL));
    cr_expect_lt(chain.summary.temporary_bytes, 3 * 1024 * (int64_t)sizeof(float));
}

CPU_TEST(scheduler, views_reach_a_product_as_flags) {
    lz_tensor *a = lz_placeholder(ctx, LZ_COMPLEX64, LZ_SHAPE(3, 64, 64));
    EXPECT_STEPS_IN(ON_GPU(FORMULA("2 * (x.H @ x[0, :, ::1].T)", a)), 0, 1);
    EXPECT_STEPS_IN(ON_GPU(FORMULA("conj(x) @ x", a)), 1, 1);
    EXPECT_STEPS_IN(ON_GPU(FORMULA("x[:, ::2, ::2] @ x[:, :32]", a)), 1, 1);
    EXPECT_STEPS_IN(ON_GPU(FORMULA("x @ x[0, 0]", a)), 1, 0);
}

CPU_TEST(scheduler, only_a_plain_uniform_fill_is_a_library_call) {
    lz_tensor *plain = lz_uniform(ctx, 0, 1, 7, LZ_FLOAT32, LZ_SHAPE(64, 64));
    EXPECT_STEPS_IN(ON_GPU(plain), 0, 1);
    EXPECT_STEPS_IN(ON_CPU(plain), 1, 0);
    EXPECT_STEPS(1, 0, lz_exp(plain));
}

CPU_TEST(scheduler, unfused_stores_each_computed_node_and_no_view) {
    EXPECT_OK(ctx, lz_set_option(ctx, LZ_OPTION_FUSION, 0));
    EXPECT_STEPS(3, 0, FORMULA("exp(x.T[::2] * 2).reshape(-1) + 1", F32(8, 8)));
}

CPU_TEST(scheduler, counts_each_byte_once) {
    cr_expect_eq(ON_CPU(FORMULA("x[2:] + x[1:-1] + x[:-2]", F32(1025))).summary.bytes_moved,
                 (1025 + 1023) * (int64_t)sizeof(float));
}
