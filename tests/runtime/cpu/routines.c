// Products and scans, called as the device calls them.
#include "runtime/cpu/routines.h"
#include "process.h"
#include "runtime/cpu/blas.h"
#include "support/support.h"

#include <complex.h>
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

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
    if (call->routine == LZ_ROUTINE_GEMM) {
        void *workspace = malloc(lz_gemm_workspace_bytes(call) + 1);
        lz_run_gemm(call, threads, buffers, workspace);
        free(workspace);
    } else {
        lz_run_scan(call, &lz_default_tuning.cpu, threads, buffers);
    }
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

TestSuite(gemm, .timeout = 120);

static void open_blas(void) {
    if (!lz_blas_exists())
        cr_skip_test("no OpenBLAS");
    lz_error error;
    cr_assert_eq(lz_blas_open(&error), LZ_OK, "%s", error.message);
}

enum { TRANSPOSED = 1, CONJUGATE = 2, OPERAND_COUNT = 1 << 19 };

// With a gap after each row or column.
static lz_operand matrices(int64_t batch, int64_t rows, int64_t columns, int flags) {
    lz_operand x = {.rank = 3, .shape = {batch, rows, columns}, .conjugate = flags & CONJUGATE};
    x.strides[1] = flags & TRANSPOSED ? 1 : columns + 3;
    x.strides[2] = flags & TRANSPOSED ? rows + 1 : 1;
    return x;
}

// 2 - i times a batch of overlapping matrices, in reverse, times one matrix.
static lz_call product(lz_dtype dtype, const int64_t sides[4], int flags) {
    const int64_t batch = sides[0], rows = sides[1], depth = sides[2], columns = sides[3];
    lz_call call = {
        .routine = LZ_ROUTINE_GEMM,
        .dtype = dtype,
        .result = {.slot = 1, .rank = 3, .shape = {batch, rows, columns}},
        .operands = {matrices(batch, rows, depth, flags),
                     matrices(batch, depth, columns, flags >> 2)},
        .factor = lz_dtypes[dtype].part == LZ_FLOAT32 ? (lz_scalar){{.f32 = 2}, {.f32 = -1}}
                                                      : (lz_scalar){{.f64 = 2}, {.f64 = -1}},
    };
    call.operands[0].strides[0] = -5;
    call.operands[0].offset = (int64_t)bytes_of(dtype, 5 * batch);
    return call;
}

static double complex entry(const lz_call *call, const void *data, int which, int64_t matrix,
                            int64_t row, int64_t column) {
    const lz_operand *x = &call->operands[which];
    const double complex value =
        element((const char *)data + x->offset, call->dtype,
                matrix * x->strides[0] + row * x->strides[1] + column * x->strides[2]);
    return x->conjugate ? conj(value) : value;
}

static bool product_is_right(lz_call call, int thread_count) {
    void *in = filled(call.dtype, OPERAND_COUNT, 1), *out = run(&call, in, thread_count);
    const int64_t rows = call.result.shape[1], columns = call.result.shape[2];
    const double complex factor = lz_is_kind(call.dtype, LZ_KIND_COMPLEX) ? 2 - I : 2;
    bool right = true;
    for (int64_t n = result_count(&call) - 1; n >= 0; n -= 1 + result_count(&call) / 499) {
        double complex sum = 0;
        for (int64_t k = 0; k < call.operands[0].shape[2]; k++)
            sum += entry(&call, in, 0, n / columns / rows, n / columns % rows, k) *
                   entry(&call, in, 1, n / columns / rows, k, n % columns);
        right &= element(out, call.dtype, n) == factor * sum;
    }
    free(in);
    free(out);
    return right;
}

// Batch, rows, depth and columns: whole, in many small matrices, in tiles, and in layers.
static const int64_t sides[][4] = {
    {1, 2, 3, 5}, {700, 9, 8, 7}, {2, 301, 70, 263}, {2, 37, 3001, 45}};

Test(gemm, takes_any_flags_strides_and_tiling) {
    open_blas();
    for (int n = 0; n < 16 * LZ_COUNT_OF(sides); n++) {
        const lz_dtype dtype = inexact[(n + n / 16 + n / 4) % 4];
        cr_expect(product_is_right(product(dtype, sides[n / 16], n % 16), 2),
                  "%s, shape %d, flags %d", lz_dtypes[dtype].name, n / 16, n % 16);
    }
}

Test(gemm, gives_the_same_bits_on_any_threads) {
    open_blas();
    for (int n = 0; n < LZ_COUNT_OF(inexact); n++) {
        void *in = filled(inexact[n], OPERAND_COUNT, 0.1);
        for (int k = 1; k < LZ_COUNT_OF(sides); k++) {
            const lz_call call = product(inexact[n], sides[k], n);
            cr_expect(threads_agree(&call, in, 2 + k));
        }
        free(in);
    }
}

Test(gemm, starts_no_threads_and_leaves_the_affinity_mask) {
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    const int threads = test_threads_in_process();
    open_blas();
    cr_expect(product_is_right(product(LZ_FLOAT32, sides[2], 0), 1));
    cr_expect_eq(test_threads_in_process(), threads);
    sched_getaffinity(0, sizeof after, &after);
    cr_expect(CPU_EQUAL(&before, &after));
}

Test(gemm, leaves_a_host_its_own_thread_count) {
    void *library = dlopen("libopenblas.so.0", RTLD_LAZY);
    if (!library)
        cr_skip_test("no OpenBLAS");
    void (*set_threads)(int count);
    int (*get_threads)(void);
    *(void **)&set_threads = dlsym(library, "openblas_set_num_threads");
    *(void **)&get_threads = dlsym(library, "openblas_get_num_threads");
    open_blas();
    const lz_call call = product(LZ_FLOAT32, sides[3], 0);
    void *in = filled(LZ_FLOAT32, OPERAND_COUNT, 0.1), *results[2];
    for (int n = 0; n < 2; n++) {
        set_threads(1 + 2 * n);
        const int threads = get_threads();
        results[n] = run(&call, in, 2);
        cr_expect_eq(get_threads(), threads);
    }
    cr_expect_arr_eq(results[0], results[1], bytes_of(LZ_FLOAT32, result_count(&call)));
    free(in);
    free(results[0]);
    free(results[1]);
}

Test(gemm, copes_with_too_little_address_space) {
    SKIP_IF_SANITIZED();
    if (!lz_blas_exists())
        cr_skip_test("no OpenBLAS");
    lz_error error;
    test_leave_address_space(100 << 20);
    cr_expect(lz_blas_open(&error) == LZ_ERROR_MEMORY && strstr(error.message, "OpenBLAS"));
    test_free_address_space();
    open_blas();
    test_leave_address_space(20 << 20); // so the four threads share one seat
    cr_expect(product_is_right(product(LZ_FLOAT32, sides[2], 0), 4));
    test_free_address_space();
}

static atomic_bool stop;
static atomic_int wrong_products;

static void *keep_multiplying(void *unused) {
    do
        wrong_products += !product_is_right(product(LZ_FLOAT32, sides[2], 0), 2);
    while (!stop);
    return unused;
}

static void multiply_alongside(void (*meanwhile)(void)) {
    open_blas();
    pthread_t others[3];
    for (int n = 0; n < LZ_COUNT_OF(others); n++)
        cr_assert_eq(pthread_create(&others[n], NULL, keep_multiplying, NULL), 0);
    for (int round = 0; round < 4; round++)
        meanwhile();
    stop = true;
    for (int n = 0; n < LZ_COUNT_OF(others); n++)
        pthread_join(others[n], NULL);
    cr_expect_eq(wrong_products, 0);
}

static void multiply_here(void) {
    cr_expect(product_is_right(product(LZ_FLOAT64, sides[3], 1), 2));
}

static void multiply_in_a_child(void) {
    const pid_t child = fork();
    if (child == 0)
        _exit(!product_is_right(product(LZ_FLOAT64, sides[3], 1), 2));
    cr_expect(test_child_succeeds(child));
}

Test(gemm, runs_in_several_contexts_at_once) { multiply_alongside(multiply_here); }

Test(gemm, runs_after_a_fork_in_the_middle_of_other_products) {
    SKIP_IF_SANITIZED();
    multiply_alongside(multiply_in_a_child);
}
