// A filter with a finite impulse response, whose taps are known only at run time.
#include "problem.h"

#include <string.h>

enum { TAPS = 64, SAMPLES = 1 << 20, BLOCK = 64 };

typedef struct filter {
    const float *x, *taps;
    float *y;
} filter;

// A block of sums stays in registers while the taps go by.
static void correlate(const float *restrict x, const float *restrict taps, float *restrict y) {
    for (ptrdiff_t i = 0; i < SAMPLES; i += BLOCK) {
        float sums[BLOCK] = {0};
        for (int k = 0; k < TAPS; k++)
            for (int j = 0; j < BLOCK; j++)
                sums[j] += taps[k] * x[i + k + j];
        memcpy(y + i, sums, sizeof sums);
    }
}

static const void *step(void *state) {
    const filter *f = state;
    correlate(f->x, f->taps, f->y);
    return f->y;
}

problem fir_filter(lz_context *ctx) {
    lz_tensor *x = lz_variable(lz_uniform(ctx, -1, 1, 1, LZ_FLOAT32, LZ_SHAPE(SAMPLES + TAPS - 1)));
    lz_tensor *taps = lz_variable(lz_uniform(ctx, -1, 1, 2, LZ_FLOAT32, LZ_SHAPE(TAPS)));
    lz_tensor *y = lz_matmul(lz_sliding_window(x, 0, TAPS), taps), *zeros = lz_zeros_like(y);
    filter *f = new_array(1, sizeof *f);
    *f = (filter){array_of(x), array_of(taps), new_array(SAMPLES, sizeof(float))};
    return (problem){.state = f,
                     .step = step,
                     .count = 1,
                     .variables = {lz_variable(zeros)},
                     .first = {zeros},
                     .next = {y}};
}
