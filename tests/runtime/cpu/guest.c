// lazuli beside a host that has its own OpenBLAS or OpenMP, whose state belongs to the whole
// process.
#include "base/numbers.h"
#include "process.h"
#include "runtime/cpu/machine.h"
#include "support/support.h"

#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>

TestSuite(guest, .timeout = 300);

enum { SIDE = 256 };

static lz_context *open_cpu(int threads) {
    lz_context *ctx = lz_open("cpu");
    lz_set_option(ctx, LZ_OPTION_THREADS, threads);
    return ctx;
}

// It asserts nothing, so that other threads and children may call it.
static bool lazuli_multiplies(lz_context *ctx) {
    const lz_scope scope = lz_scope_begin(ctx);
    lz_tensor *total =
        lz_formula(ctx, "a = arange(n*n, dtype=float64).reshape(n, n) % 2; sum(a @ a)",
                   (const char *[]){"n"}, (lz_tensor *[]){lz_int(ctx, SIDE)}, 1);
    double sum = 0;
    const lz_status status = lz_read(total, &sum, LZ_FLOAT64, 1);
    lz_scope_end(scope);
    return status == LZ_OK && sum == SIDE * SIDE * SIDE / 4.0;
}

static bool lazuli_multiplies_afresh(void) {
    lz_context *ctx = open_cpu(2);
    const bool right = lazuli_multiplies(ctx);
    lz_close(ctx);
    return right;
}

static int threads_with_mask(const cpu_set_t *mask) {
    glob_t tasks;
    cr_assert_eq(glob("/proc/self/task/*", 0, NULL, &tasks), 0);
    int count = 0;
    for (size_t n = 0; n < tasks.gl_pathc; n++) {
        cpu_set_t own;
        const pid_t task = (pid_t)strtol(strrchr(tasks.gl_pathv[n], '/') + 1, NULL, 10);
        count += sched_getaffinity(task, sizeof own, &own) == 0 && CPU_EQUAL(&own, mask);
    }
    globfree(&tasks);
    return count;
}

static cpu_set_t own_mask(void) {
    cpu_set_t mask;
    cr_assert_eq(sched_getaffinity(0, sizeof mask, &mask), 0);
    return mask;
}

typedef struct openblas {
    void (*dgemm)(const char *left_form, const char *right_form, const int *m, const int *n,
                  const int *k, const double *alpha, const double *left, const int *left_step,
                  const double *right, const int *right_step, const double *beta, double *result,
                  const int *result_step);
    int (*get_threads)(void);
    void (*set_threads)(int count);
    int (*get_openmp_threads)(void); // NULL in the other builds
} openblas;

// Debian installs each build in a folder of its own.
static openblas load_openblas(const char *build) {
    char pattern[128];
    snprintf(pattern, sizeof pattern, "/usr/lib/*/openblas-%s/libopenblas.so.0", build);
    glob_t paths;
    if (glob(pattern, 0, NULL, &paths) != 0)
        cr_skip_test("no libopenblas0-%s", build);
    void *library = dlopen(paths.gl_pathv[0], RTLD_NOW | RTLD_GLOBAL);
    globfree(&paths);
    cr_assert(library, "%s", dlerror());
    openblas blas;
    *(void **)&blas.dgemm = dlsym(library, "dgemm_");
    *(void **)&blas.get_threads = dlsym(library, "openblas_get_num_threads");
    *(void **)&blas.set_threads = dlsym(library, "openblas_set_num_threads");
    *(void **)&blas.get_openmp_threads = dlsym(library, "omp_get_max_threads");
    return blas;
}

static bool host_multiplies(const openblas *blas) {
    static double ones[SIDE * SIDE], result[SIDE * SIDE];
    for (int n = 0; n < SIDE * SIDE; n++)
        ones[n] = 1;
    const int side = SIDE;
    blas->dgemm("N", "N", &side, &side, &side, &(double){1}, ones, &side, ones, &side, &(double){0},
                result, &side);
    bool right = true;
    for (int n = 0; n < SIDE * SIDE; n++)
        right &= result[n] == SIDE;
    return right;
}

static atomic_bool stop;
static atomic_int products, wrong_products;

static void *keep_multiplying(void *ctx) {
    for (; !stop; products++)
        wrong_products += !lazuli_multiplies(ctx);
    return NULL;
}

static bool both_multiply_in_a_child(const openblas *blas) {
    const pid_t child = fork();
    if (child == 0) {
        if (blas->get_openmp_threads)
            blas->set_threads(1); // GNU OpenMP's own threads do not survive a fork
        _exit(!host_multiplies(blas) || !lazuli_multiplies_afresh());
    }
    return test_child_succeeds(child);
}

static void multiply_beside(const char *build, bool lazuli_comes_first) {
    SKIP_IF_SANITIZED();
    const cpu_set_t mask = own_mask();
    cr_expect(!lazuli_comes_first || lazuli_multiplies_afresh());
    const openblas blas = load_openblas(build);
    blas.set_threads(2);
    const int threads = blas.get_threads();
    lz_context *ctx = open_cpu(2);
    cr_expect_str_not_empty(lz_device_info(ctx));
    pthread_t other;
    cr_assert_eq(pthread_create(&other, NULL, keep_multiplying, ctx), 0);
    for (int round = 0; round < 20 || products < 20; round++) {
        cr_expect(host_multiplies(&blas));
        cr_expect_eq(blas.get_threads(), threads);
        cr_expect(!blas.get_openmp_threads || blas.get_openmp_threads() == threads);
        cr_expect(round % 8 || both_multiply_in_a_child(&blas));
    }
    cr_expect_eq(threads_with_mask(&mask), test_threads_in_process());
    stop = true;
    pthread_join(other, NULL);
    cr_expect_eq(wrong_products, 0);
    lz_close(ctx);
}

Test(guest, comes_before_pthread_openblas) { multiply_beside("pthread", true); }
Test(guest, comes_after_pthread_openblas) { multiply_beside("pthread", false); }
Test(guest, comes_before_openmp_openblas) { multiply_beside("openmp", true); }
Test(guest, comes_after_openmp_openblas) { multiply_beside("openmp", false); }
Test(guest, comes_before_serial_openblas) { multiply_beside("serial", true); }
Test(guest, comes_after_serial_openblas) { multiply_beside("serial", false); }

Test(guest, multiplies_in_little_address_space) {
    SKIP_IF_SANITIZED();
    test_leave_address_space(20 << 20);
    const bool right = lazuli_multiplies_afresh();
    test_free_address_space();
    cr_expect(right);
}

// The calling thread is bound to one of the processors in `whole`, and must stay so.
static void expect_workers_on(const cpu_set_t *whole) {
    const cpu_set_t bound = own_mask();
    cr_assert_eq(CPU_COUNT(&bound), 1);
    unsetenv("LAZULI_THREADS");
    lz_context *ctx = open_cpu(0);
    char expected[128];
    snprintf(expected, sizeof expected,
             "threads: %d\nprocessors: %d for the process, 1 for the calling thread\n",
             (int)lz_lesser(CPU_COUNT(whole), lz_processor_quota("")), CPU_COUNT(whole));
    cr_expect(strstr(lz_device_info(ctx), expected), "%s", lz_device_info(ctx));
    const int unbound_before = threads_with_mask(whole);
    lz_set_option(ctx, LZ_OPTION_THREADS, 2);
    cr_expect(lazuli_multiplies(ctx));
    cr_expect_gt(threads_with_mask(whole), unbound_before);
    const cpu_set_t after = own_mask();
    cr_expect(CPU_EQUAL(&after, &bound));
    lz_close(ctx);
}

static cpu_set_t mask_of_several(void) {
    const cpu_set_t mask = own_mask();
    if (CPU_COUNT(&mask) < 2)
        cr_skip_test("only one processor");
    return mask;
}

Test(guest, uses_every_processor_where_openmp_has_bound_the_caller) {
    SKIP_IF_SANITIZED();
    const cpu_set_t whole = mask_of_several();
    setenv("OMP_PROC_BIND", "true", 1);
    if (!dlopen("libgomp.so.1", RTLD_NOW | RTLD_LOCAL))
        cr_skip_test("no libgomp");
    expect_workers_on(&whole);
}

static void *bind_and_expect_workers(void *whole) {
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    expect_workers_on(whole);
    return NULL;
}

Test(guest, uses_every_processor_where_the_host_has_bound_the_caller) {
    cpu_set_t whole = mask_of_several();
    pthread_t bound;
    cr_assert_eq(pthread_create(&bound, NULL, bind_and_expect_workers, &whole), 0);
    pthread_join(bound, NULL);
}

Test(guest, reports_workers_that_could_not_start) {
    SKIP_IF_SANITIZED();
    lz_context *ctx = open_cpu(64);
    test_leave_address_space(8 << 20);
    lz_tensor *sines = lz_formula(ctx, "max(sin(arange(10**7)))", NULL, NULL, 0);
    const lz_status status = lz_eval(&sines, 1);
    test_free_address_space();
    EXPECT_OK(ctx, status);
    cr_expect(strstr(lz_device_info(ctx), "of 64 threads could be started: "));
    lz_close(ctx);
}
