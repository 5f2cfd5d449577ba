#include "seeds.h"

#include "runtime/context.h"
#include "runtime/cpu/isa.h"
#include "support/support.h"
#include "tuning.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Opening a context and starting threads take longer than a graph does.
enum { SEEDS_PER_CONTEXT = 32 };

static char last_words[64];

static void name_the_seed(int signal_number) {
    if (write(STDERR_FILENO, last_words, strlen(last_words)) >= 0)
        raise(signal_number);
}

static void name_the_seed_in_a_crash(void) {
    const struct sigaction once = {.sa_handler = name_the_seed, .sa_flags = SA_RESETHAND};
    const int signals[] = {SIGABRT, SIGFPE, SIGBUS, SIGSEGV};
    // A sanitizer says more about a bad address, and then aborts.
    for (int i = 0; i < (test_is_sanitized() ? 1 : LZ_COUNT_OF(signals)); i++)
        sigaction(signals[i], &once, NULL);
}

static lz_context *open_for(const char *device, long batch, test_heap *heap) {
    dice d = {~(uint64_t)batch};
    lz_isa isa;
    do
        isa = (lz_isa)pick(&d, 0, LZ_ISA_COUNT - 1);
    while (!lz_isa_runs_here(isa));
    setenv("LAZULI_ISA", lz_isa_name(isa), 1);
    lz_context *ctx = test_open(device, heap);
    EXPECT_OK(ctx, lz_set_option(ctx, LZ_OPTION_THREADS, pick(&d, 1, 7)));
    return ctx;
}

static const char *check_seed(property *holds, lz_context *ctx, long seed) {
    static lz_tuning tuning;
    dice d = {(uint64_t)seed};
    tuning = draw_tuning(&d);
    ctx->tuning = &tuning;
    ctx->graph.controls.unfolded = one_in(&d, 8);
    ctx->graph.controls.most_factors = pick(&d, 1, 40);
    lz_set_option(ctx, LZ_OPTION_FUSION, !one_in(&d, 12));
    snprintf(last_words, sizeof last_words, "crashed on seed %ld\n", seed);
    const lz_scope scope = lz_scope_begin(ctx);
    const char *failure = holds(ctx, &d);
    lz_scope_end(scope);
    return failure;
}

void check_seeds(property *holds, const char *device, long first, long count) {
    char *chosen = getenv("LAZULI_TEST_SEEDS");
    if (chosen) {
        first = strtol(chosen, &chosen, 10);
        count = strtol(chosen, NULL, 10);
    }
    cr_assert_gt(count, 0, "LAZULI_TEST_SEEDS needs a first seed and a count");
    name_the_seed_in_a_crash();
    for (long seed = first; seed < first + count;) {
        test_heap heap = {0};
        lz_context *ctx = open_for(device, seed / SEEDS_PER_CONTEXT, &heap);
        do {
            const char *failure = check_seed(holds, ctx, seed);
            if (failure)
                cr_assert_fail("seed %ld: %s", seed, failure);
        } while (++seed % SEEDS_PER_CONTEXT && seed < first + count);
        test_close(ctx, &heap);
    }
}
