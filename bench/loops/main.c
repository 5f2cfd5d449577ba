// Times plain C loops on one thread beside the same computations in lazuli on one and on two. The
// three take turns, so that a noisy machine slows them alike. It prints a Markdown table.
#include "measure.h"
#include "problem.h"
#include "process.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char help[] =
    "usage: loops [--rounds N] [--explain] [PROBLEM]...\n"
    "Times a step of each problem as a C loop, and in lazuli on one and on two threads.\n"
    "The problems are cg512, cg64, lbm, fir and sobel. By default it runs them all.\n"
    "--rounds is the number of turns that each median is taken over, by default 15.\n"
    "--explain prints lazuli's kernels and their source, and times nothing.\n";

// A contestant's number is lazuli's number of threads, or 0 for the loop.
enum { LOOP = 0, CONTESTANTS = 3 };
static const double TURN_SECONDS = 0.02;

typedef struct entry {
    const char *name, *title;
    problem (*make)(lz_context *ctx);
    int steps; // between restarts, which keep a solver from converging into subnormals
} entry;

static const entry entries[] = {
    {"cg512", "conjugate gradients, 512 x 512", conjugate_gradients_512, 20},
    {"cg64", "conjugate gradients, 64 x 64", conjugate_gradients_64, 100},
    {"lbm", "D2Q9 lattice Boltzmann, 256 x 512", lattice_boltzmann, 10},
    {"fir", "64-tap FIR, 1,048,576 samples", fir_filter, 1},
    {"sobel", "Sobel filter, 1080 x 1920", sobel_filter, 1},
};
enum { ENTRY_COUNT = sizeof entries / sizeof *entries };

void *new_array(size_t count, size_t size) {
    enum { LINE = 64 };
    char *memory = allocate(count * size + LINE, 1);
    return memory + -(uintptr_t)memory % LINE;
}

void *array_of(lz_tensor *t) {
    void *array = new_array((size_t)lz_size(t), lz_dtype_size(lz_dtype_of(t)));
    check(lz_read(t, array, lz_dtype_of(t), lz_size(t)));
    return array;
}

// Takes the steps from the start, with the plan or else with the loop. Gives their time.
static double run_steps(const problem *p, lz_plan *plan, int steps, const void **loop_answer) {
    if (p->restart && plan)
        check(lz_assign(p->variables, p->first, p->count));
    else if (p->restart)
        p->restart(p->state);
    const double start = wall_seconds();
    for (int i = 0; i < steps; i++) {
        if (plan)
            check(lz_run(plan));
        else
            *loop_answer = p->step(p->state);
    }
    return wall_seconds() - start;
}

static double seconds_for_a_step(const problem *p, lz_plan *plan, int steps) {
    const void *answer;
    nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL); // the last one's workers stop spinning
    run_steps(p, plan, steps, &answer);
    double seconds = 0;
    int taken = 0;
    for (; seconds < TURN_SECONDS; taken += steps)
        seconds += run_steps(p, plan, steps, &answer);
    return seconds / taken;
}

static double element(const void *array, lz_dtype dtype, int64_t i) {
    return dtype == LZ_FLOAT32 ? ((const float *)array)[i] : ((const double *)array)[i];
}

// The last bits differ, since the loops contract products and add in another order.
static void compare(const char *name, lz_tensor *answer, const void *expected) {
    const lz_dtype dtype = lz_dtype_of(answer);
    const void *found = array_of(answer);
    double largest = 0;
    for (int64_t i = 0; i < lz_size(answer); i++)
        largest = fmax(largest, fabs(element(expected, dtype, i)));
    const double tolerance = largest * (dtype == LZ_FLOAT32 ? 1e-5 : 1e-9);
    for (int64_t i = 0; i < lz_size(answer); i++) {
        const double ours = element(found, dtype, i), theirs = element(expected, dtype, i);
        if (!(fabs(ours - theirs) <= tolerance))
            fail("%s: element %lld is %.17g in lazuli, and %.17g in the loop", name, (long long)i,
                 ours, theirs);
    }
}

static void run_row(lz_context *ctx, const entry *e, const problem *p, int rounds) {
    lz_plan *plans[CONTESTANTS] = {NULL};
    const void *expected = NULL;
    run_steps(p, NULL, e->steps, &expected);
    for (int threads = 1; threads < CONTESTANTS; threads++) {
        check(lz_set_option(ctx, LZ_OPTION_THREADS, threads));
        check(lz_assign(p->variables, p->first, p->count));
        plans[threads] = lz_compile(p->variables, p->next, p->count);
        check(lz_plan_status(plans[threads]));
        run_steps(p, plans[threads], e->steps, &expected);
        compare(e->name, p->variables[0], expected);
    }
    double *samples[CONTESTANTS], seconds[CONTESTANTS];
    for (int who = 0; who < CONTESTANTS; who++)
        samples[who] = allocate((size_t)rounds, sizeof(double));
    for (int round = 0; round < rounds; round++) {
        for (int who = 0; who < CONTESTANTS; who++) {
            if (who != LOOP)
                check(lz_set_option(ctx, LZ_OPTION_THREADS, who));
            samples[who][round] = seconds_for_a_step(p, plans[who], e->steps);
        }
    }
    printf("| %s |", e->title);
    for (int who = 0; who < CONTESTANTS; who++) {
        seconds[who] = median(samples[who], rounds);
        printf(" %s |", format_seconds(seconds[who]).text);
        lz_plan_free(plans[who]);
    }
    printf(" %.2f | %.2f |\n", seconds[LOOP] / seconds[1], seconds[LOOP] / seconds[2]);
    fflush(stdout);
}

static void explain(const entry *e, const problem *p) {
    const char *text;
    check(lz_explain(p->next, p->count, NULL, LZ_EXPLAIN_TEXT, &text));
    printf("# %s\n\n%s\n", e->title, text);
    check(lz_explain(p->next, p->count, NULL, LZ_EXPLAIN_SOURCE, &text));
    puts(text);
    // lz_explain knows no targets, and writing over the inputs can take more steps.
    lz_plan *plan = lz_compile(p->variables, p->next, p->count);
    check(lz_plan_status(plan));
    printf("Assigned to its variables, a step is %lld kernels and %lld library calls. It moves "
           "%lld bytes, and has %lld of temporaries.\n\n",
           (long long)lz_plan_cost(plan, LZ_COST_KERNELS),
           (long long)lz_plan_cost(plan, LZ_COST_LIBRARY_CALLS),
           (long long)lz_plan_cost(plan, LZ_COST_BYTES_MOVED),
           (long long)lz_plan_cost(plan, LZ_COST_TEMPORARY_BYTES));
    lz_plan_free(plan);
}

static const entry *find_entry(const char *name) {
    for (int i = 0; i < ENTRY_COUNT; i++)
        if (!strcmp(name, entries[i].name))
            return &entries[i];
    fail_usage("there is no problem named '%s'", name);
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"rounds", required_argument, NULL, 'r'},
                                            {"explain", no_argument, NULL, 'e'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    int rounds = 15;
    bool explaining = false;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'r': rounds = positive_option("--rounds", optarg); break;
        case 'e': explaining = true; break;
        case 'h': fputs(help, stdout); finish(EXIT_SUCCESS);
        default: fputs(help, stderr); finish(EXIT_USAGE);
        }
    }
    const int named = argc - optind, count = named ? named : ENTRY_COUNT;
    const entry **chosen = allocate((size_t)count, sizeof *chosen);
    for (int i = 0; i < count; i++)
        chosen[i] = named ? find_entry(argv[optind + i]) : &entries[i];
    lz_context *ctx = open_context(&(settings){.device = "cpu"});
    if (!explaining)
        puts("| one step | C loop | lazuli, 1 thread | lazuli, 2 threads | loop / 1 thread "
             "| loop / 2 threads |\n| --- | ---: | ---: | ---: | ---: | ---: |");
    for (int i = 0; i < count; i++) {
        const lz_scope scope = lz_scope_begin(ctx);
        const problem p = chosen[i]->make(ctx);
        if (explaining)
            explain(chosen[i], &p);
        else
            run_row(ctx, chosen[i], &p, rounds);
        lz_scope_end(scope);
    }
    finish(EXIT_SUCCESS);
}
