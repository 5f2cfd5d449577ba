// What depends on the memory that a kernel is given, or on its size, through the public API.
#include "support/support.h"

#include "runtime/cpu/isa.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ISA_TEST(suite, name)                              \
    static void suite##_##name(lz_context *ctx);           \
    Test(suite, name) { run_on_each_isa(suite##_##name); } \
    static void suite##_##name(lz_context *ctx)

static void run_on_each_isa(void (*body)(lz_context *ctx)) {
    for (lz_isa isa = 0; isa < LZ_ISA_COUNT; isa++) {
        if (!lz_isa_runs_here(isa))
            continue;
        setenv("LAZULI_ISA", lz_isa_name(isa), 1);
        test_run(body, "cpu", true);
    }
}

static void expect_shown(lz_tensor *t, const char *words) {
    const char *source = "";
    EXPECT_OK(lz_context_of(t), lz_explain(&t, 1, "cpu", LZ_EXPLAIN_SOURCE, &source));
    cr_expect(strstr(source, words), "no \"%s\" in:\n%s", words, source);
}

// Reads a result whose floats count up from 0 into memory at each kind of alignment.
static void expect_counting(lz_tensor *t, size_t floats) {
    static const size_t offsets[] = {64, 80, 68, 65};
    char *memory = aligned_alloc(64, (floats * 4 / 64 + 4) * 64);
    expect_shown(t, "streaming stores");
    for (int i = 0; i < 4; i++) {
        char *const out = memory + offsets[i];
        memset(out - 1, 0x55, floats * 4 + 2);
        EXPECT_OK(lz_context_of(t), lz_read(t, out, lz_dtype_of(t), lz_size(t)));
        size_t right = 0;
        for (float value;
             right < floats && (memcpy(&value, out + 4 * right, 4), value == (float)right);)
            right++;
        cr_expect(right == floats && out[-1] == 0x55 && out[floats * 4] == 0x55, "wrong at %zu",
                  right);
    }
    free(memory);
}

ISA_TEST(memory, streams_large_results_at_any_alignment) {
    lz_tensor *rows =
        lz_variable(FORMULA("arange(32601, dtype=float32)[:, None]*x", lz_float(ctx, 199)));
    expect_counting(FORMULA("x + arange(199, dtype=float32)", rows), (size_t)32601 * 199);
    lz_tensor *evens = lz_variable(FORMULA("arange(2200001, dtype=float32)*x", lz_float(ctx, 2)));
    expect_counting(lz_make_complex(evens, FORMULA("x + 1", evens)), 4400002);
}

ISA_TEST(memory, loads_before_it_stores_in_place) {
    enum { COUNT = 333 };
    float a[COUNT], b[COUNT];
    for (int i = 0; i < COUNT; i++)
        a[i] = (float)i, b[i] = (float)-i;
    lz_tensor *x = lz_borrow_mutable(ctx, a, LZ_FLOAT32, LZ_SHAPE(COUNT));
    lz_tensor *y = lz_borrow_mutable(ctx, b, LZ_FLOAT32, LZ_SHAPE(COUNT));
    EXPECT_OK(ctx, lz_assign((lz_tensor *[]){x, y}, (lz_tensor *[]){y, x}, 2));
    EXPECT_OK(ctx, lz_assign((lz_tensor *[]){x, y},
                             (lz_tensor *[]){FORMULA("x + 1", x), FORMULA("x*2 - y", x, y)}, 2));
    for (int i = 0; i < COUNT; i++)
        cr_assert(a[i] == (float)(1 - i) && b[i] == (float)(-3 * i), "at %d", i);
}

ISA_TEST(memory, leaves_the_gaps_of_a_strided_target) {
    enum { COUNT = 333 };
    int16_t target[COUNT][3] = {{0}};
    const lz_loan loan = {sizeof loan, (int64_t[]){-6}, .access = LZ_ACCESS_WRITE};
    lz_tensor *x = lz_borrow_with(ctx, &target[COUNT - 1][1], LZ_INT16, LZ_SHAPE(COUNT), &loan);
    EXPECT_OK(ctx,
              lz_assign(&x, (lz_tensor *[]){test_counting(ctx, LZ_INT16, LZ_SHAPE(COUNT))}, 1));
    for (int i = 0; i < COUNT; i++)
        cr_assert(target[i][0] == 0 && target[i][1] == COUNT - 1 - i && target[i][2] == 0, "at %d",
                  i);
}

// Added one by one, a million tenths are wrong by a hundredth of their sum.
ISA_TEST(sums, are_as_accurate_as_pairwise) {
    lz_tensor *tenths =
        lz_variable(FORMULA("full((1000000,), x, dtype=float32)", lz_float(ctx, 0.1)));
    EXPECT_CLOSE(FORMULA("sum(x)", tenths), 3e-7, 100000);
    EXPECT_CLOSE(FORMULA("sum(x[:, None]*y, axis=0)[::63]", tenths,
                         lz_variable(FORMULA("full((64,), x, dtype=float32)", lz_int(ctx, 1)))),
                 3e-7, 100000, 100000);
}

CPU_TEST(slow_sizes, go_beyond_32_bits) {
    lz_tensor *last = lz_variable(lz_int(ctx, 4294967299));
    EXPECT_VALUES(FORMULA("argmax(arange(4294967301) == x)", last), 4294967299);
}
