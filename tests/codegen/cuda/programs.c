#include "programs.h"

#include "base/interner.h"
#include "codegen/cuda/scan.h"
#include "runtime/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_INPUTS = 8 };

static lz_dtype dtype_named(const char *name) {
    for (int dtype = 0; dtype < LZ_DTYPE_COUNT; dtype++)
        if (strcmp(lz_dtypes[dtype].name, name) == 0)
            return (lz_dtype)dtype;
    cr_assert_fail("no dtype %s", name);
    return LZ_BOOL;
}

static lz_tensor *small_numbers(lz_context *ctx, lz_dtype dtype, const int64_t *shape, int rank,
                                int seed) {
    int64_t count = lz_is_kind(dtype, LZ_KIND_COMPLEX) ? 2 : 1;
    for (int axis = 0; axis < rank; axis++)
        count *= shape[axis];
    double *numbers = malloc((size_t)count * sizeof *numbers);
    const int least = lz_is_kind(dtype, LZ_KIND_BOOL | LZ_KIND_UNSIGNED) ? 0 : -2;
    for (int64_t i = 0; i < count; i++)
        numbers[i] = (int)(lz_hash(&i, sizeof i, (uint64_t)seed) % 5) + least;
    lz_tensor *t = test_tensor(ctx, dtype, shape, rank, numbers, count);
    free(numbers);
    return t;
}

results build(lz_context *ctx, const char *program, const char *inputs, bool filled) {
    char words[MAX_INPUTS][16], dtype[16];
    const char *names[MAX_INPUTS];
    lz_tensor *tensors[MAX_INPUTS];
    int count = 0;
    for (int used; count < MAX_INPUTS &&
                   sscanf(inputs, " %15[^=]=%15[^[]%n", words[count], dtype, &used) == 2;
         count++) {
        int64_t shape[LZ_MAX_RANK];
        int rank = 0;
        char *at = (char *)inputs + used;
        while (*at != ']')
            shape[rank++] = strtoll(at + 1, &at, 10);
        inputs = at + 1;
        names[count] = words[count];
        tensors[count] = filled ? small_numbers(ctx, dtype_named(dtype), shape, rank, count)
                                : lz_placeholder(ctx, dtype_named(dtype), shape, rank);
    }
    results built;
    const lz_status status = lz_parse(ctx, program, names, tensors, count, built.items,
                                      LZ_COUNT_OF(built.items), &built.count);
    cr_assert(status == LZ_OK, "%s", lz_last_error(ctx));
    return built;
}

lz_cuda_program emit_with(lz_context *ctx, const char *program, const char *inputs,
                          const lz_cuda_limits *limits) {
    static lz_heap heap;
    static lz_arena arena = {.heap = &heap};
    lz_arena_clear(&arena);
    const results built = build(ctx, program, inputs, false);
    lz_node *values[LZ_COUNT_OF(built.items)];
    for (int i = 0; i < built.count; i++)
        values[i] = built.items[i]->node;
    lz_tuning uncut = lz_default_tuning; // so that launches meet the whole of a huge shape
    uncut.gpu_blocks.least_cut_bytes = INT64_MAX;
    lz_request request = {.target = {.gpu = true, .fuse = true, .tuning = &uncut}};
    lz_describe_job(&arena, values, NULL, built.count, &request);
    const lz_schedule *schedule = lz_make_schedule(&arena, &arena, &request, NULL);
    cr_assert_gt(schedule->step_count, 0, "%s", program);
    const lz_step *last = &schedule->steps[schedule->step_count - 1];
    return last->kernel ? lz_cuda_emit(&arena, last->kernel, limits, &lz_default_tuning.cuda)
                        : lz_cuda_emit_scan(&arena, last->call, limits, &lz_default_tuning.cuda);
}

lz_cuda_program emit(lz_context *ctx, const char *program, const char *inputs) {
    return emit_with(ctx, program, inputs, &lz_cuda_default_limits);
}

char *read_text(const char *path) {
    FILE *file = fopen(path, "r");
    cr_assert_not_null(file, "cannot open %s", path);
    char *text = NULL;
    size_t size = 0;
    cr_assert_gt(getdelim(&text, &size, '\0', file), 0, "cannot read %s", path);
    fclose(file);
    return text;
}
