// Times matrix products in lazuli and in any BLAS libraries that are named, on the same operands.
// The contenders take turns, so that a noisy machine slows them alike. It prints a Markdown table.
#include "measure.h"
#include "process.h"

#include <dlfcn.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char help[] = "usage: products [--threads N] [--shrink N] [BLAS.so]...\n"
                           "Gives the GFLOP/s of matrix products in lazuli and in each library, by "
                           "default on one thread.\n"
                           "--shrink divides every length by N.\n";

enum { MOST_LIBRARIES = 8, ROUNDS = 7 };
static const double TURN_SECONDS = 0.02;

// As BLAS spells them, an operand's form is 'N' for plain, 'T' for transposed or 'C' for adjoint.
typedef struct shape {
    const char *name;
    int rows, depth, columns;
    char left_form, right_form;
} shape;

static const shape shapes[] = {
    {"square", 1024, 1024, 1024, 'N', 'N'}, {"Gram", 256, 4096, 256, 'C', 'N'},
    {"shallow", 1024, 64, 1024, 'N', 'T'},  {"few rows", 16, 2048, 2048, 'N', 'T'},
    {"tall", 50000, 64, 16, 'N', 'N'},      {"small", 48, 48, 48, 'N', 'N'},
};

static const struct {
    lz_dtype dtype;
    const char *routine;
    int operations; // for each term
} kinds[] = {{LZ_FLOAT32, "sgemm_", 2},
             {LZ_FLOAT64, "dgemm_", 2},
             {LZ_COMPLEX64, "cgemm_", 8},
             {LZ_COMPLEX128, "zgemm_", 8}};

typedef void gemm(const char *a_form, const char *b_form, const int *m, const int *n, const int *k,
                  const void *alpha, const void *a, const int *a_step, const void *b,
                  const int *b_step, const void *beta, void *c, const int *c_step);

typedef struct product {
    shape shape;
    lz_dtype dtype;
    void *left, *right, *result;
    lz_plan *plan;
} product;

static void *new_matrix(int64_t rows, int64_t columns) {
    enum { LINE = 64, LARGEST_ELEMENT = 16 };
    const size_t lines = (size_t)(rows * columns * LARGEST_ELEMENT / LINE + 1);
    void *memory = aligned_alloc(LINE, lines * LINE);
    if (!memory)
        fail("out of memory");
    return memory;
}

// Random numbers in `memory`, seen as rows by columns through the form.
static lz_tensor *operand(lz_context *ctx, void *memory, lz_dtype dtype, int rows, int columns,
                          char form) {
    const int64_t stored[] = {form == 'N' ? rows : columns, form == 'N' ? columns : rows};
    check(lz_read(lz_normal(ctx, 0, 1, 1, dtype, stored, 2), memory, dtype, rows * columns));
    lz_tensor *x = lz_borrow(ctx, memory, dtype, stored, 2);
    return form == 'N' ? x : form == 'T' ? lz_matrix_transpose(x) : lz_adjoint(x);
}

static product new_product(lz_context *ctx, shape s, lz_dtype dtype) {
    product p = {.shape = s,
                 .dtype = dtype,
                 .left = new_matrix(s.rows, s.depth),
                 .right = new_matrix(s.depth, s.columns),
                 .result = new_matrix(s.rows, s.columns)};
    lz_tensor *value = lz_matmul(operand(ctx, p.left, dtype, s.rows, s.depth, s.left_form),
                                 operand(ctx, p.right, dtype, s.depth, s.columns, s.right_form));
    lz_tensor *target = lz_borrow_mutable(ctx, p.result, dtype, LZ_SHAPE(s.rows, s.columns));
    p.plan = lz_compile(&target, &value, 1);
    return p;
}

static void free_product(const product *p) {
    lz_plan_free(p->plan);
    free(p->left);
    free(p->right);
    free(p->result);
}

// In lazuli if there is no routine. BLAS is column-major, so it is asked for the transpose.
static void multiply(const product *p, gemm *routine) {
    if (!routine) {
        check(lz_run(p->plan));
        return;
    }
    static const float one32[] = {1, 0};
    static const double one64[] = {1, 0}, zero[] = {0, 0};
    const bool narrow = p->dtype == LZ_FLOAT32 || p->dtype == LZ_COMPLEX64;
    const shape *s = &p->shape;
    routine(&s->right_form, &s->left_form, &s->columns, &s->rows, &s->depth,
            narrow ? (const void *)one32 : one64, p->right,
            s->right_form == 'N' ? &s->columns : &s->depth, p->left,
            s->left_form == 'N' ? &s->depth : &s->rows, zero, p->result, &s->columns);
}

static double seconds_for_one(const product *p, gemm *routine) {
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL); // the last one's workers stop spinning
    multiply(p, routine);
    const double start = wall_seconds();
    int runs = 0;
    for (; wall_seconds() - start < TURN_SECONDS; runs++)
        multiply(p, routine);
    return (wall_seconds() - start) / runs;
}

static void run_row(lz_context *ctx, shape s, int kind, void *const *libraries, int count) {
    gemm *routines[1 + MOST_LIBRARIES] = {NULL};
    for (int i = 0; i < count; i++)
        if (!(*(void **)&routines[1 + i] = dlsym(libraries[i], kinds[kind].routine)))
            fail("%s", dlerror());
    const product p = new_product(ctx, s, kinds[kind].dtype);
    double seconds[1 + MOST_LIBRARIES][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i <= count; i++)
            seconds[i][round] = seconds_for_one(&p, routines[i]);
    printf("| %s, %d x %d x %d | %s |", s.name, s.rows, s.depth, s.columns, lz_dtype_name(p.dtype));
    const double operations = (double)kinds[kind].operations * s.rows * s.depth * s.columns;
    for (int i = 0; i <= count; i++)
        printf(" %.0f |", operations / median(seconds[i], ROUNDS) / 1e9);
    putchar('\n');
    fflush(stdout);
    free_product(&p);
}

// Returns the shrink factor.
static int parse_options(int argc, char **argv, settings *wanted) {
    static const struct option options[] = {{"threads", required_argument, NULL, 't'},
                                            {"shrink", required_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    int shrink = 1;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 't') {
            wanted->threads = positive_option("--threads", optarg);
        } else if (option == 's') {
            shrink = positive_option("--shrink", optarg);
        } else {
            fputs(help, option == 'h' ? stdout : stderr);
            finish(option == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
        }
    }
    if (argc - optind > MOST_LIBRARIES)
        fail("at most %d libraries can be compared", MOST_LIBRARIES);
    return shrink;
}

// The libraries read these as they load.
static void set_environment(int threads) {
    char number[16];
    snprintf(number, sizeof number, "%d", threads);
    setenv("OPENBLAS_NUM_THREADS", number, 1);
    setenv("BLIS_NUM_THREADS", number, 1);
    setenv("OMP_NUM_THREADS", number, 1);
    setenv("OPENBLAS_THREAD_TIMEOUT", "21", 1); // idle workers spin for 2^21 cycles, not 2^28
    // Each library names the kernels that it picks, which are slow on a processor it does not know.
    setenv("OPENBLAS_VERBOSE", "2", 1);
    setenv("BLIS_ARCH_DEBUG", "1", 1);
}

int main(int argc, char **argv) {
    settings wanted = {.device = "cpu", .threads = 1};
    const int shrink = parse_options(argc, argv, &wanted), count = argc - optind;
    set_environment(wanted.threads);
    void *libraries[MOST_LIBRARIES];
    for (int i = 0; i < count; i++)
        if (!(libraries[i] = dlopen(argv[optind + i], RTLD_NOW | RTLD_LOCAL)))
            fail("%s", dlerror());
    lz_context *ctx = open_context(&wanted);
    printf("| rows x depth x columns | dtype | lazuli |");
    for (int i = 0; i < count; i++)
        printf(" %s |", argv[optind + i]);
    printf("\n| --- | --- |");
    for (int i = 0; i <= count; i++)
        printf(" ---: |");
    putchar('\n');
    for (size_t n = 0; n < sizeof shapes / sizeof *shapes; n++) {
        shape s = shapes[n];
        s.rows = (s.rows - 1) / shrink + 1;
        s.depth = (s.depth - 1) / shrink + 1;
        s.columns = (s.columns - 1) / shrink + 1;
        for (int kind = 0; kind < (int)(sizeof kinds / sizeof *kinds); kind++)
            run_row(ctx, s, kind, libraries, count);
    }
    finish(EXIT_SUCCESS);
}
