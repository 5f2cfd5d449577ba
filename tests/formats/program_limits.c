// What a program may build, and that what it builds grows no faster than its text.
#include "formats/examples.h"
#include "graph/graph.h"

#include <stdlib.h>
#include <string.h>

static int64_t nodes_requested(lz_context *ctx) { return lz_graph_of(ctx)->nodes_requested; }

CPU_TEST(program_limits, refuse_a_huge_graph_before_building_it) {
    const char *const programs[] = {
        "diff(arange(10**9), 10**8)",
        "diff(zeros(10**9), 10**8, prepend=0)",
        "[*arange(5000000)]",
        "unstack(zeros((2, 5000000)), axis=1)",
    };
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        EXPECT_ERROR(run_example(ctx, programs[i]), LZ_ERROR_LIMIT, "limit of 4194304 nodes");
        cr_expect_lt(nodes_requested(ctx), 100, "%s", programs[i]);
    }
    EXPECT_ERROR(run_example(ctx, "a, b = arange(5000000)"), LZ_ERROR_SYNTAX,
                 "5000000 values into 2");
    cr_expect_lt(nodes_requested(ctx), 100);
    EXPECT_TYPE(run_example(ctx, "diff(v, 10**8)"), LZ_INT64, LZ_SHAPE(0));
}

// Each repeat finds its nodes already there, so this takes time but little memory.
CPU_TEST(program_limits, count_every_op_and_end_with_the_text) {
    char text[8192], *at = stpcpy(text, "x = zeros(10**4)\n");
    for (int i = 0; i < 200; i++)
        at = stpcpy(at, "diff(x, 9000)\n");
    EXPECT_ERROR(run_example(ctx, text), LZ_ERROR_LIMIT, "limit of 4194304 nodes");
    cr_expect_leq(nodes_requested(ctx), 4194304 + 1);
    EXPECT_OK(ctx, lz_check(lz_diff(lz_zeros(ctx, LZ_INT8, LZ_SHAPE(10000)), 0, 9000)));
}

CPU_TEST(program_limits, joining_the_rows_of_an_array_takes_a_few_nodes) {
    const char *const text = "x = arange(6 * 10**7).reshape(-1, 2, 3)\n"
                             "concat(x, 1), stack(x, -1), hstack(x), vstack(x), concat(x)[-1]";
    lz_tensor *results[5];
    EXPECT_OK(ctx, lz_parse(ctx, text, NULL, NULL, 0, results, 5, NULL));
    cr_expect_lt(nodes_requested(ctx), 100);
    EXPECT_VALUES(results[4], 59999997, 59999998, 59999999);
}

// The bounds end up as long chains of additions, from which the length must still be found.
CPU_TEST(program_limits, a_moving_slice_takes_bounds_of_any_depth) {
    enum { REPEATS = 20000 };
    const char *const line = "i = i + 1; j = j + 1; y = y + z[i:j]\n";
    char *text = malloc(REPEATS * strlen(line) + 64);
    char *at = stpcpy(text, "z = arange(10**5); y = 0; j = i + 2\n");
    for (int i = 0; i < REPEATS; i++)
        at = stpcpy(at, line);
    EXPECT_TYPE(run_example(ctx, text), LZ_INT64, LZ_SHAPE(2));
    free(text);
}
