// A step of the D2Q9 lattice-Boltzmann method: a BGK collision, and then periodic streaming.
#include "problem.h"

#include <string.h>

enum { Q = 9, HEIGHT = 256, WIDTH = 512 };
static const float OMEGA = 1.2f;
static const float CX[Q] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, CY[Q] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const float WEIGHTS[Q] = {4.f / 9,  1.f / 9,  1.f / 9,  1.f / 9, 1.f / 9,
                                 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

typedef float plane[HEIGHT][WIDTH];

typedef struct lattice {
    plane *first, *f, *spare;
} lattice;

static inline float relax(float f, float weighted_density, float cu, float base) {
    return f + OMEGA * (weighted_density * (base + cu * (3 + 4.5f * cu)) - f);
}

static void collide_row(plane *restrict f, int y, float (*restrict out)[WIDTH]) {
    for (int x = 0; x < WIDTH; x++) {
        float c[Q];
        for (int q = 0; q < Q; q++)
            c[q] = f[q][y][x];
        const float rho = c[0] + c[1] + c[2] + c[3] + c[4] + c[5] + c[6] + c[7] + c[8];
        const float inverse = 1 / rho;
        const float ux = (c[1] - c[3] + c[5] - c[6] - c[7] + c[8]) * inverse;
        const float uy = (c[2] - c[4] + c[5] + c[6] - c[7] - c[8]) * inverse;
        const float base = 1 - 1.5f * (ux * ux + uy * uy);
        const float cu[Q] = {0, ux, uy, -ux, -uy, ux + uy, uy - ux, -ux - uy, ux - uy};
        for (int q = 0; q < Q; q++)
            out[q][x] = relax(c[q], WEIGHTS[q] * rho, cu[q], base);
    }
}

// A row is streamed while it is still in cache, as two copies that meet where it wraps round.
static const void *step(void *state) {
    lattice *l = state;
    plane *next = l->spare;
    _Alignas(64) float rows[Q][WIDTH];
    for (int y = 0; y < HEIGHT; y++) {
        collide_row(l->f, y, rows);
        for (int q = 0; q < Q; q++) {
            float *to = next[q][(y + (int)CY[q] + HEIGHT) % HEIGHT];
            const size_t shift = (size_t)((int)CX[q] + WIDTH) % WIDTH;
            memcpy(to + shift, rows[q], (WIDTH - shift) * sizeof(float));
            memcpy(to, rows[q] + WIDTH - shift, shift * sizeof(float));
        }
    }
    l->spare = l->f;
    l->f = next;
    return next;
}

static void restart(void *state) {
    lattice *l = state;
    memcpy(l->f, l->first, Q * sizeof(plane));
}

static lz_tensor *by_direction(lz_context *ctx, const float *values) {
    return lz_from_data(ctx, values, LZ_FLOAT32, LZ_SHAPE(Q, 1, 1));
}

static lz_tensor *times(double factor, lz_tensor *x) {
    return lz_multiply(lz_float(lz_context_of(x), factor), x);
}

static lz_tensor *collide(lz_context *ctx, lz_tensor *f) {
    lz_tensor *cx = by_direction(ctx, CX), *cy = by_direction(ctx, CY);
    lz_tensor *rho = lz_sum(f, LZ_AXES(0), false);
    lz_tensor *ux = lz_divide(lz_sum(lz_multiply(f, cx), LZ_AXES(0), false), rho);
    lz_tensor *uy = lz_divide(lz_sum(lz_multiply(f, cy), LZ_AXES(0), false), rho);
    lz_tensor *cu = lz_add(lz_multiply(cx, ux), lz_multiply(cy, uy));
    lz_tensor *series = lz_add(lz_add(lz_float(ctx, 1), times(3, cu)), times(4.5, lz_square(cu)));
    series = lz_subtract(series, times(1.5, lz_add(lz_square(ux), lz_square(uy))));
    lz_tensor *equilibrium = lz_multiply(lz_multiply(by_direction(ctx, WEIGHTS), rho), series);
    return lz_add(f, times(OMEGA, lz_subtract(equilibrium, f)));
}

static lz_tensor *stream(lz_tensor *f) {
    lz_tensor *planes[Q];
    for (int q = 0; q < Q; q++)
        planes[q] = lz_roll(lz_roll(lz_index(f, 0, q), 0, (int)CY[q]), 1, (int)CX[q]);
    return lz_stack(planes, Q, 0);
}

problem lattice_boltzmann(lz_context *ctx) {
    lz_tensor *noise = lz_uniform(ctx, 0.9, 1.1, 1, LZ_FLOAT32, LZ_SHAPE(Q, HEIGHT, WIDTH));
    lz_tensor *first = lz_variable(lz_multiply(by_direction(ctx, WEIGHTS), noise));
    lz_tensor *f = lz_variable(first);
    lattice *l = new_array(1, sizeof *l);
    *l = (lattice){array_of(first), new_array(Q, sizeof(plane)), new_array(Q, sizeof(plane))};
    return (problem){.state = l,
                     .restart = restart,
                     .step = step,
                     .count = 1,
                     .variables = {f},
                     .first = {first},
                     .next = {stream(collide(ctx, f))}};
}
