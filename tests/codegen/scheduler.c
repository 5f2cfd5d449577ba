// What the scheduler fuses and where it stops, as lz_explain tells it. Nothing here is run.
#include "support/support.h"

#include <string.h>

#define F32(...) lz_placeholder(ctx, LZ_FLOAT32, LZ_SHAPE(__VA_ARGS__))

static const char *explained(lz_tensor *t, const char *device, lz_explanation form) {
    const char *text = NULL;
    EXPECT_OK(lz_context_of(t), lz_explain(&t, 1, device, form, &text));
    return text;
}

static void expect_on(const char *device, lz_tensor *t, const char *words) {
    const char *text = explained(t, device, LZ_EXPLAIN_TEXT);
    cr_expect_not_null(strstr(text, words), "no \"%s\" in:\n%s", words, text);
}

static void expect_said(lz_tensor *t, const char *words) {
    expect_on("cpu", t, words);
    expect_on("cuda", t, words);
}

static int occurrences(lz_tensor *t, const char *words) {
    int count = 0;
    for (const char *at = explained(t, "cpu", LZ_EXPLAIN_TEXT); (at = strstr(at, words)); at++)
        count++;
    return count;
}

CPU_TEST(scheduler, passes_over_a_row_share_their_values) {
    lz_tensor *softmax = FORMULA(
        "e = exp(x - x.max(-1, keepdims=True)); e / e.sum(-1, keepdims=True)", F32(512, 512));
    expect_said(softmax, ": 1 kernel,");
    cr_expect_eq(occurrences(softmax, "exp("), 1);
    cr_expect_eq(occurrences(softmax, "for i2"), 3);
}

CPU_TEST(scheduler, independent_reductions_share_a_pass) {
    lz_tensor *spread = FORMULA("x.max(0) - x.min(0) + (x*x).sum(0)", F32(512, 256));
    expect_said(spread, ": 1 kernel,");
    cr_expect_eq(occurrences(spread, "in0["), 1);
}

CPU_TEST(scheduler, loops_merge_where_memory_allows) {
    lz_tensor *x = F32(4, 50, 60);
    expect_said(FORMULA("x * 2", x), "for i1 < 12000\n");
    expect_said(FORMULA("sum(x.T)", x), "for i1 < 12000\n");
    expect_said(FORMULA("x.reshape(30, 400) * 2", x), "for i1 < 12000\n");
    expect_said(FORMULA("x + y", x, F32(60)), "for i1 < 200\n");
    cr_expect_eq(occurrences(FORMULA("x[:, 1:, 1:] * 2", x), "for i"), 3);
}

CPU_TEST(scheduler, short_axes_unroll_to_share_work) {
    lz_tensor *pull =
        FORMULA("d = x[None] - x[:, None]; sum(d / sum(d*d, -1, keepdims=True), 1)", F32(500, 3));
    expect_said(pull, ": 1 kernel,");
    cr_expect_eq(occurrences(pull, "subtract("), 3);
}

CPU_TEST(scheduler, a_few_long_columns_are_read_in_one_pass) {
    cr_expect_eq(occurrences(FORMULA("x.sum(0)", F32(100000, 3)), "for i"), 1);
    cr_expect_eq(occurrences(FORMULA("x.sum(1)", F32(3, 100000)), "for i"), 2);
}

CPU_TEST(scheduler, equal_pieces_are_stored_without_choosing) {
    lz_tensor *turned = FORMULA("concat([x - y, x + y], axis=1)", F32(64, 32), F32(64, 32));
    expect_said(turned, ": 1 kernel,");
    cr_expect_eq(occurrences(turned, "where("), 0);
}

CPU_TEST(scheduler, masks_are_comparisons_of_indices) {
    lz_tensor *x = F32(64, 64);
    expect_said(FORMULA("tril(x, -1)", x), "i1 - i2 - 1 >= 0");
    expect_said(FORMULA("where(arange(64)[:, None] > 2 * arange(64), x, 0)", x),
                "i1 - 2*i2 - 1 >= 0");
}

CPU_TEST(scheduler, says_why_it_stores) {
    lz_tensor *x = F32(1024, 1024);
    expect_said(FORMULA("x - x.mean(0)", x), "would repeat a reduction");
    expect_said(FORMULA("x - x.sum(0)", x), "would repeat a reduction");
    expect_said(FORMULA("x * exp(x[0])", x), "would repeat costly work");
    expect_said(FORMULA("x - x.sum()", x), "too few rows");
    expect_said(FORMULA("cumsum(x * 2, 1) + 1", x), "a routine needs it in memory");
    expect_said(FORMULA("concat([x, x, x, x, x, x, x, x, -x]) + 1", x), "joins many pieces");
    expect_on("cuda", FORMULA("sqrt((x*x).sum(1)).max()", x), "nested");
    expect_on("cpu", FORMULA("sqrt((x*x).sum(1)).max()", x), ": 1 kernel,");
}

CPU_TEST(scheduler, cheap_or_small_work_is_repeated_instead) {
    expect_said(FORMULA("x * (x[0] + 1)", F32(1024, 1024)), ": 1 kernel,");
    expect_said(FORMULA("x - x.mean(0)", F32(8, 8)), ": 1 kernel,");
}

CPU_TEST(scheduler, a_node_read_at_many_places_is_stored) {
    lz_tensor *x = lz_negative(F32(4096)), *total = lz_slice(x, 0, 0, 4000, 1);
    for (int i = 1; i < 40; i++)
        total = lz_add(total, lz_slice(x, 0, i, 4000 + i, 1));
    expect_said(total, "read at many indices");
}

CPU_TEST(scheduler, long_chains_are_cut_and_reuse_their_temporaries) {
    lz_tensor *x = F32(1024), *t = x;
    for (int i = 0; i < 20000; i++)
        t = lz_subtract(x, t);
    expect_on("cpu", t, "is full");
    cr_expect_not_null(strstr(explained(t, "cpu", LZ_EXPLAIN_JSON), "\"temporary_bytes\": 8448,"));
}

CPU_TEST(scheduler, views_reach_a_product_as_flags) {
    lz_tensor *a = lz_placeholder(ctx, LZ_COMPLEX64, LZ_SHAPE(3, 64, 64));
    expect_on("cuda", FORMULA("2 * (x.H @ x[0, :, ::1].T)", a), "0 kernels, 1 library call,");
    expect_on("cuda", FORMULA("conj(x) @ x", a), "1 kernel, 1 library call,");
    expect_on("cuda", FORMULA("x[:, ::2, ::2] @ x[:, :32]", a), "1 kernel, 1 library call,");
    expect_on("cuda", FORMULA("x @ x[0, 0]", a), "1 kernel, 0 library calls,");
}

CPU_TEST(scheduler, only_a_plain_uniform_fill_is_a_library_call) {
    lz_tensor *plain = lz_uniform(ctx, 0, 1, 7, LZ_FLOAT32, LZ_SHAPE(64, 64));
    expect_on("cuda", plain, "0 kernels, 1 library call,");
    expect_on("cpu", plain, "1 kernel, 0 library calls,");
    expect_said(lz_exp(plain), "1 kernel, 0 library calls,");
}

CPU_TEST(scheduler, unfused_stores_each_computed_node_and_no_view) {
    EXPECT_OK(ctx, lz_set_option(ctx, LZ_OPTION_FUSION, 0));
    expect_said(FORMULA("exp(x.T[::2] * 2).reshape(-1) + 1", F32(8, 8)), ": 3 kernels,");
}

CPU_TEST(explain, counts_each_byte_once) {
    expect_said(FORMULA("x[2:] + x[1:-1] + x[:-2]", F32(1025)), "8 KiB moved");
    expect_said(FORMULA("x.T", F32(8, 8)), "0 kernels, 0 library calls, 0 bytes moved");
}

CPU_TEST(explain, points_out_folds_and_widenings) {
    expect_said(FORMULA("exp(x * 1)", F32(8)), "folded: ");
    expect_said(FORMULA("x * sqrt(2.0)", F32(8)), "widened: float32[8] becomes float64");
}

CPU_TEST(explain, has_every_form) {
    lz_tensor *t = FORMULA("exp(x)", F32(8));
    cr_expect_not_null(strstr(explained(t, NULL, LZ_EXPLAIN_DOT), "n0 -> n1;"));
    cr_expect_not_null(strstr(explained(t, "cuda:1", LZ_EXPLAIN_SOURCE), "__global__"));
    const char *text = NULL;
    EXPECT_STATUS(ctx, lz_explain(&t, 1, "tpu", LZ_EXPLAIN_TEXT, &text), LZ_ERROR_ARGUMENT, "tpu");
    EXPECT_STATUS(ctx, lz_explain(&t, 1, NULL, (lz_explanation)9, &text), LZ_ERROR_ARGUMENT,
                  "form");
}
