// Scans, called as the device calls them.
#include "runtime/cpu/routines.h"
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

static int64_t result_count(const lz_call *call) {
    return call->result.shape[0] * call->result.shape[1] * call->result.shape[2];
}

// Slot 0 has the operands and slot 1 the result, which starts as NaNs.
static void *run(const lz_call *call, void *operands, int thread_count) {
    lz_heap heap = {0};
    lz_threads *threads = lz_threads_new(&heap, thread_count);
    const size_t bytes = bytes_of(call->dtype, result_count(call));
    void *buffers[] = {operands, memset(malloc(bytes), 0xff, bytes)};
    lz_run_scan(call, &lz_default_tuning.cpu, threads, buffers);
    lz_threads_free(threads);
    return buffers[1];
}

static bool threads_agree(const lz_call *call, void *operands, int thread_count) {
    void *alone = run(call, operands, 1), *together = run(call, operands, thread_count);
    const bool same = memcmp(alone, together, bytes_of(call->dtype, result_count(call))) == 0;
    free(alone);
    free(together);
    return same;
}

static lz_call scan(lz_dtype dtype, lz_op combine, int64_t outer, int64_t length, int64_t inner) {
    const lz_operand in = {
        .rank = 3, .shape = {outer, length, inner}, .strides = {length * inner, inner, 1}};
    lz_call call = {.routine = LZ_ROUTINE_SCAN,
                    .dtype = dtype,
                    .result = in,
                    .operands = {in},
                    .combine = combine};
    call.result.slot = 1;
    return call;
}

static void check_scan(lz_call call) {
    const int64_t count = result_count(&call), length = call.result.shape[1],
                  inner = call.result.shape[2];
    void *in = filled(call.dtype, count, 1), *out = run(&call, in, 3);
    int64_t wrong = 0;
    for (int64_t n = 0; n < count; n++) {
        double complex expected = element(in, call.dtype, n);
        if (n / inner % length) {
            const double complex before = element(out, call.dtype, n - inner);
            expected = call.combine == LZ_OP_ADD ? before + expected : before * expected;
        }
        wrong += element(out, call.dtype, n) != expected;
    }
    cr_expect_eq(wrong, 0, "%s of %s", lz_ops[call.combine].name, lz_dtypes[call.dtype].name);
    free(in);
    free(out);
}

Test(scan, is_exact_on_whole_numbers) {
    const int64_t shapes[][3] = {{1, 1, 1}, {9000, 9, 1}, {3, 8, 2}, {2, 5, 7}, {2, 9, 4100}};
    for (int n = 0; n <= LZ_COUNT_OF(inexact); n++)
        for (int k = 0; k < LZ_COUNT_OF(shapes); k++) {
            const lz_dtype dtype = n ? inexact[n - 1] : LZ_INT64;
            check_scan(scan(dtype, LZ_OP_ADD, shapes[k][0], shapes[k][1], shapes[k][2]));
            check_scan(scan(dtype, LZ_OP_MULTIPLY, shapes[k][0], shapes[k][1], shapes[k][2]));
        }
}

Test(scan, gives_the_same_bits_on_any_threads) {
    for (int n = 0; n < LZ_COUNT_OF(inexact); n++) {
        const lz_call call = scan(inexact[n], LZ_OP_ADD, 1, 300, 700);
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
    const lz_call narrow = scan(LZ_FLOAT32, LZ_OP_ADD, 1, LENGTH, 1);
    const lz_call wide = scan(LZ_FLOAT64, LZ_OP_ADD, 1, LENGTH / 8, 8);
    float *single_sums = run(&narrow, singles, 1);
    double *double_sums = run(&wide, doubles, 1);
    cr_expect_eq(single_sums[LENGTH - 1], 0.1F * LENGTH);
    cr_expect_eq(double_sums[LENGTH - 1], 0.1 * LENGTH / 8);
    free(single_sums);
    free(double_sums);
}

Test(scan, sums_keep_infinities_and_negative_zeros) {
    const lz_call call = scan(LZ_FLOAT64, LZ_OP_ADD, 1, 5, 1);
    double *sums = run(&call, (double[]){-0.0, -0.0, INFINITY, 1, -INFINITY}, 1);
    cr_expect(sums[1] == 0 && signbit(sums[1]));
    cr_expect(sums[2] == INFINITY && sums[3] == INFINITY && isnan(sums[4]));
    free(sums);
}
