// An iteration of conjugate gradients for Poisson's equation on a square, with the 5-point stencil
// and zeros on the boundary.
#include "problem.h"

#include <string.h>

// The compiler may not reorder a sum, so each is kept in this many parts. It divides both sizes.
enum { PARTS = 16 };

typedef struct solver {
    int n;
    const double *b;
    double *x, *r, *ap;
    double *p; // has a ring of ghost cells, which stay zero
    double rr;
} solver;

static double total(const double *parts) {
    double sum = 0;
    for (int k = 0; k < PARTS; k++)
        sum += parts[k];
    return sum;
}

// Gives the dot product of p and ap.
static double apply_stencil(ptrdiff_t n, const double *restrict p, double *restrict ap) {
    double parts[PARTS] = {0};
    for (ptrdiff_t i = 0; i < n; i++, ap += n) {
        const double *row = p + (i + 1) * (n + 2) + 1, *up = row - (n + 2), *down = row + (n + 2);
        for (ptrdiff_t j = 0; j < n; j++)
            ap[j] = 4 * row[j] - up[j] - down[j] - row[j - 1] - row[j + 1];
        for (ptrdiff_t j = 0; j < n; j += PARTS)
            for (int k = 0; k < PARTS; k++)
                parts[k] += row[j + k] * ap[j + k];
    }
    return total(parts);
}

// Gives the dot product of the new r with itself.
static double update_residual(ptrdiff_t n, double alpha, const double *restrict ap,
                              double *restrict r) {
    double parts[PARTS] = {0};
    for (ptrdiff_t i = 0; i < n * n; i += PARTS) {
        for (int k = 0; k < PARTS; k++) {
            r[i + k] -= alpha * ap[i + k];
            parts[k] += r[i + k] * r[i + k];
        }
    }
    return total(parts);
}

static void advance(ptrdiff_t n, double alpha, double beta, const double *restrict r,
                    double *restrict x, double *restrict p) {
    for (ptrdiff_t i = 0; i < n; i++, r += n, x += n) {
        double *row = p + (i + 1) * (n + 2) + 1;
        for (ptrdiff_t j = 0; j < n; j++) {
            x[j] += alpha * row[j];
            row[j] = r[j] + beta * row[j];
        }
    }
}

static const void *step(void *state) {
    solver *s = state;
    const double alpha = s->rr / apply_stencil(s->n, s->p, s->ap);
    const double rr = update_residual(s->n, alpha, s->ap, s->r);
    advance(s->n, alpha, rr / s->rr, s->r, s->x, s->p);
    s->rr = rr;
    return s->x;
}

static void restart(void *state) {
    solver *s = state;
    const size_t n = (size_t)s->n;
    memset(s->x, 0, n * n * sizeof(double));
    memcpy(s->r, s->b, n * n * sizeof(double));
    for (size_t i = 0; i < n; i++)
        memcpy(s->p + (i + 1) * (n + 2) + 1, s->b + i * n, n * sizeof(double));
    s->rr = update_residual(s->n, 0, s->b, s->r);
}

static lz_tensor *stencil(lz_context *ctx, lz_tensor *p, int n) {
    static const int corners[4][2] = {{0, 1}, {2, 1}, {1, 0}, {1, 2}};
    lz_tensor *padded = lz_pad(p, LZ_SHAPE(1, 1, 1, 1), lz_float(ctx, 0));
    lz_tensor *ap = lz_multiply(lz_float(ctx, 4), p);
    for (int k = 0; k < 4; k++) {
        const int i = corners[k][0], j = corners[k][1];
        ap = lz_subtract(ap, lz_slice(lz_slice(padded, 0, i, i + n, 1), 1, j, j + n, 1));
    }
    return ap;
}

static problem conjugate_gradients(lz_context *ctx, int n) {
    lz_tensor *b = lz_variable(lz_uniform(ctx, -1, 1, 1, LZ_FLOAT64, LZ_SHAPE(n, n)));
    lz_tensor *zeros = lz_zeros_like(b), *bb = lz_vdot(b, b);
    lz_tensor *x = lz_variable(zeros), *r = lz_variable(b), *p = lz_variable(b);
    lz_tensor *rr = lz_variable(bb);

    lz_tensor *ap = stencil(ctx, p, n);
    lz_tensor *alpha = lz_divide(rr, lz_vdot(p, ap));
    lz_tensor *next_x = lz_add(x, lz_multiply(alpha, p));
    lz_tensor *next_r = lz_subtract(r, lz_multiply(alpha, ap));
    lz_tensor *next_rr = lz_vdot(next_r, next_r);
    lz_tensor *next_p = lz_add(next_r, lz_multiply(lz_divide(next_rr, rr), p));

    solver *s = new_array(1, sizeof *s);
    *s = (solver){.n = n,
                  .b = array_of(b),
                  .x = new_array(n * n, sizeof(double)),
                  .r = new_array(n * n, sizeof(double)),
                  .ap = new_array(n * n, sizeof(double)),
                  .p = new_array((n + 2) * (n + 2), sizeof(double))};
    return (problem){.state = s,
                     .restart = restart,
                     .step = step,
                     .count = 4,
                     .variables = {x, r, p, rr},
                     .first = {zeros, b, b, bb},
                     .next = {next_x, next_r, next_p, next_rr}};
}

problem conjugate_gradients_512(lz_context *ctx) { return conjugate_gradients(ctx, 512); }
problem conjugate_gradients_64(lz_context *ctx) { return conjugate_gradients(ctx, 64); }
