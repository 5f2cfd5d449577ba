// What lz_explain says, in each of its forms.
#include "codegen/planned.h"

#include <string.h>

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

CPU_TEST(explain, shows_loops_and_why_values_are_stored) {
    lz_tensor *centred = FORMULA("x - x.mean(0)", F32(1024, 1024));
    expect_said(centred, ": 2 kernels, 0 library calls,");
    expect_said(centred, "for i1 < 1024\n");
    expect_said(centred, "is stored because its readers would repeat a reduction");
    expect_said(FORMULA("tril(x, -1)", F32(64, 64)), "i1 - i2 - 1 >= 0");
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
