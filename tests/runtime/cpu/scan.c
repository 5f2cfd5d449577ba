// Scans, called as the device calls them.
#include "graph/routines/scan.h"
#include "call.h"
#include "support/support.h"

#include <complex.h>
#include <math.h>

static const lz_dtype inexact[] = {LZ_FLOAT32, LZ_FLOAT64, LZ_COMPLEX64, LZ_COMPLEX128};

static size_t bytes_of(lz_dtype dtype, int64_t count) {
    return (size_t)count * (size_t)lz_dtypes[dtype].size;
}

static double part(const void *data, lz_dtype dtype, int64_t n) {
    if (dtype == LZ_INT64)
        return (double)((const int64_t *)data)[n];
    return lz_dtypes[dtype].part == LZ_FLOAT32 ? ((const float *)data)[n]
                                               : ((const double *)data)[n];
}

static double complex element(const void *data, lz_dtype dtype, int64_t n) {
    if (lz_is_kind(dtype, LZ_KIND_COMPLEX))
        return part(data, dtype, 2 * n) + I * part(data, dtype, 2 * n + 1);
    return part(data, dtype, n);
}

// Numbers whose parts are `unit` times -4 to 4, but never zero.
static void *filled(lz_dtype dtype, int64_t count, double unit) {
    void *data = malloc(bytes_of(dtype, count));
    uint32_t state = (uint32_t)count;
    for (int64_t n = 0; n < count * (lz_is_kind(dtype, LZ_KIND_COMPLEX) ? 2 : 1); n++) {
        state = state * 1664525 + 1013904223;
        const double value = unit * (state >> 29 == 4 ? 4 : (int)(state >> 29) - 4);
        if (dtype == LZ_INT64)
            ((int64_t *)data)[n] = (int64_t)value;
        else if (lz_dtypes[dtype].part == LZ_FLOAT32)
            ((float *)data)[n] = (float)value;
        else
            ((double *)data)[n] = value;
    }
    return data;
}

// Along the middle of three axes.
typedef struct scan {
    lz_dtype dtype;
    lz_combiner combine;
    int64_t outer, length, inner;
} scan;

static int64_t result_count(const scan *call) { return call->outer * call->length * call->inner; }

// The caller frees the result.
static void *run(const scan *s, void *data, int thread_count) {
    const lz_operand operand = {.dtype = s->dtype,
                                .rank = 3,
                                .shape = {s->outer, s->length, s->inner},
                                .strides = {s->length * s->inner, s->inner, 1}};
    lz_operand result = operand;
    result.slot = 1;
    const int64_t parameters[] = {[LZ_SCAN_COMBINER] = s->combine, [LZ_SCAN_AXIS] = 1};
    void *buffers[] = {data, spoiled(bytes_of(s->dtype, result_count(s)))};
    run_call(&(lz_call){LZ_ROUTINE_SCAN, &operand, &result, parameters, 1, 1, NULL},
             &lz_default_tuning, LZ_ISA_PORTABLE, thread_count, buffers);
    return buffers[1];
}

static bool threads_agree(const scan *call, void *operands, int thread_count) {
    void *alone = run(call, operands, 1), *together = run(call, operands, thread_count);
    const bool same = memcmp(alone, together, bytes_of(call->dtype, result_count(call))) == 0;
    free(alone);
    free(together);
    return same;
}

static void check_scan(scan call) {
    const int64_t count = result_count(&call), length = call.length, inner = call.inner;
    void *in = filled(call.dtype, count, 1), *out = run(&call, in, 3);
    int64_t wrong = 0;
    for (int64_t n = 0; n < count; n++) {
        double complex expected = element(in, call.dtype, n);
        if (n / inner % length) {
            const double complex before = element(out, call.dtype, n - inner);
            expected = call.combine == LZ_COMBINE_ADD ? before + expected : before * expected;
        }
        wrong += element(out, call.dtype, n) != expected;
    }
    cr_expect_eq(wrong, 0, "%s of %s", lz_ops[lz_combining_op(call.combine)].name,
                 lz_dtypes[call.dtype].name);
    free(in);
    free(out);
}

Test(scan, is_exact_on_whole_numbers) {
    const int64_t shapes[][3] = {{1, 1, 1}, {9000, 9, 1}, {3, 8, 2}, {2, 5, 7}, {2, 9, 4100}};
    for (int n = 0; n <= LZ_COUNT_OF(inexact); n++)
        for (int k = 0; k < LZ_COUNT_OF(shapes); k++) {
            const lz_dtype dtype = n ? inexact[n - 1] : LZ_INT64;
            check_scan((scan){dtype, LZ_COMBINE_ADD, shapes[k][0], shapes[k][1], shapes[k][2]});
            check_scan(
                (scan){dtype, LZ_COMBINE_MULTIPLY, shapes[k][0], shapes[k][1], shapes[k][2]});
        }
}

Test(scan, gives_the_same_bits_on_any_threads) {
    for (int n = 0; n < LZ_COUNT_OF(inexact); n++) {
        const scan call = {inexact[n], LZ_COMBINE_ADD, 1, 300, 700};
        void *in = filled(inexact[n], result_count(&call), 0.1);
        cr_expect(threads_agree(&call, in, 5));
        free(in);
    }
}

Test(scan, sums_do_not_drift) {
    enum { LENGTH = 1 << 20 };
    static float singles[LENGTH];
    static double doubles[LENGTH];
    for (int n = 0; n < LENGTH; n++)
        singles[n] = (float)(doubles[n] = 0.1);
    const scan narrow = {LZ_FLOAT32, LZ_COMBINE_ADD, 1, LENGTH, 1};
    const scan wide = {LZ_FLOAT64, LZ_COMBINE_ADD, 1, LENGTH / 8, 8};
    float *single_sums = run(&narrow, singles, 1);
    double *double_sums = run(&wide, doubles, 1);
    cr_expect_eq(single_sums[LENGTH - 1], 0.1F * LENGTH);
    cr_expect_eq(double_sums[LENGTH - 1], 0.1 * LENGTH / 8);
    free(single_sums);
    free(double_sums);
}

Test(scan, sums_keep_infinities_and_negative_zeros) {
    const scan call = {LZ_FLOAT64, LZ_COMBINE_ADD, 1, 5, 1};
    double *sums = run(&call, (double[]){-0.0, -0.0, INFINITY, 1, -INFINITY}, 1);
    cr_expect(sums[1] == 0 && signbit(sums[1]));
    cr_expect(sums[2] == INFINITY && sums[3] == INFINITY && isnan(sums[4]));
    free(sums);
}
