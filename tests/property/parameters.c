// A schedule that was made for other scalars gives the bits of one that was made for these.
#include "runtime/cache.h"
#include "seeds.h"
#include "support/support.h"

#include <math.h>

enum { SIDE = 6, ROUNDS = 4 };

typedef struct builder {
    lz_context *ctx;
    lz_dtype dtype;
    dice structure, *values;
} builder;

// Mostly ordinary values, with some of those that folds and expansions treat apart.
static lz_tensor *draw_scalar(builder *b) {
    static const double unusual[] = {0, -0.0, 1, -1, 2, 0.5, 1e-42, 3e38, INFINITY, NAN};
    const bool is_complex = lz_is_kind(b->dtype, LZ_KIND_COMPLEX) && one_in(&b->structure, 2);
    double parts[2];
    for (int i = 0; i < 2; i++)
        parts[i] =
            one_in(b->values, 12) ? PICK_FROM(b->values, unusual) : pick(b->values, -50, 50) / 7.0;
    if (lz_is_kind(b->dtype, LZ_EXACT))
        return lz_int(b->ctx, pick(b->values, 0, 9));
    return is_complex ? lz_complex(b->ctx, parts[0], parts[1]) : lz_float(b->ctx, parts[0]);
}

static lz_tensor *draw_row(builder *b) {
    lz_tensor *pieces[2];
    for (int i = 0; i < 2; i++)
        pieces[i] = lz_full(draw_scalar(b), b->dtype, LZ_SHAPE(SIDE / 2));
    return lz_concat(pieces, 2, 0);
}

static lz_tensor *take_step(builder *b, lz_tensor *x) {
    static const char *const any[] = {
        "x + y",
        "y - x",
        "x * y",
        "x * conj(z)",
        "(x @ x.T) * y",
        "where(x == y, y, x)",
        "x + sum(z * y)",
        "x * z[1] + z[4] * y",
        "pad(x[1:], ((0, 1), (0, 0)), constant_values=y)",
    };
    static const char *const inexact[] = {"x / y", "y / x", "x / z", "y ** x", "x + exp(z)"};
    static const char *const exact[] = {"x // y", "x % y", "x << y", "y >> (x & 3)", "x ** y"};
    static const char *const with_integer[] = {
        "where(arange(6) < w, x, y)", "where(arange(6)[:, None] * w >= arange(6) + w, x, y)",
        "x[(arange(6) + w) % 6]", "where(uniform((6, 6), seed=w) < 0.3, x, y)"};
    const int kind = pick(&b->structure, 0, 3);
    const char *text = kind < 2                         ? PICK_FROM(&b->structure, any)
                       : kind == 2                      ? PICK_FROM(&b->structure, with_integer)
                       : lz_is_kind(b->dtype, LZ_EXACT) ? PICK_FROM(&b->structure, exact)
                                                        : PICK_FROM(&b->structure, inexact);
    lz_tensor *y = lz_astype(draw_scalar(b), b->dtype), *z = draw_row(b);
    return lz_astype(FORMULA(text, x, y, z, lz_int(b->ctx, pick(b->values, 2, 4))), b->dtype);
}

static lz_status read_bits(lz_tensor *t, void *bits) {
    return lz_read(t, bits, lz_dtype_of(t), lz_size(t));
}

static const char *compare_with_fresh_plans(lz_context *ctx, lz_tensor *t) {
    double cached[2 * SIDE * SIDE] = {0}, alone[2 * SIDE * SIDE] = {0};
    lz_status status = read_bits(t, cached);
    // The cache is set aside, so that it is the same for the next round.
    const lz_tuning *drawn = ctx->tuning;
    lz_tuning without_parameters = *drawn;
    without_parameters.scheduler.most_parameters = 0;
    struct lz_prepared *kept = ctx->cached;
    ctx->cached = NULL;
    ctx->tuning = &without_parameters;
    status = status ? status : read_bits(t, alone);
    lz_cache_clear(ctx);
    ctx->cached = kept;
    ctx->tuning = drawn;
    if (status)
        return lz_last_error(ctx);
    return memcmp((char *)cached, (char *)alone, sizeof cached) != 0 ? "other bits" : NULL;
}

static const char *ignores_earlier_scalars(lz_context *ctx, dice *d) {
    static const lz_dtype dtypes[] = {LZ_INT8,    LZ_INT64,   LZ_UINT32,    LZ_FLOAT16,
                                      LZ_FLOAT32, LZ_FLOAT64, LZ_COMPLEX64, LZ_COMPLEX128};
    const lz_dtype dtype = PICK_FROM(d, dtypes);
    const dice structure = {roll_bits(d)};
    lz_tensor *input = test_counting(ctx, dtype, LZ_SHAPE(SIDE, SIDE));
    const char *wrong = NULL;
    for (int round = 0; round < ROUNDS && !wrong; round++) {
        builder b = {ctx, dtype, structure, d};
        const lz_scope scope = lz_scope_begin(ctx);
        lz_tensor *x = input;
        for (int steps = pick(&b.structure, 1, 3); steps; steps--)
            x = take_step(&b, x);
        wrong = compare_with_fresh_plans(ctx, x);
        lz_scope_end(scope);
    }
    return wrong;
}

Test(parameters, give_the_bits_of_constants_cpu) {
    check_seeds(ignores_earlier_scalars, "cpu", 0, 1500);
}
Test(parameters, give_the_bits_of_constants_cuda) {
    check_seeds(ignores_earlier_scalars, "cuda", 0, 4);
}
Test(slow_parameters, give_the_bits_of_constants_cpu) {
    check_seeds(ignores_earlier_scalars, "cpu", 0, 100000);
}
Test(slow_parameters, give_the_bits_of_constants_cuda) {
    check_seeds(ignores_earlier_scalars, "cuda", 0, 200);
}
