// Uniform and normal tensors. Each is elementwise arithmetic on a RANDOM node, the counter-based
// Philox stream of a seed, so any element can be computed on its own and fused. A unit is a uniform
// number in (0, 1]. docs/ops.md defines each formula, and a seed must go on giving the same values.
#include "graph/ops/elementwise.h"
#include "graph/ops/view.h"

#include <lazuli/ops.h>
#include <math.h>

// What is to be drawn.
typedef struct draw {
    lz_graph *graph;
    lz_node *seed;
    lz_dtype dtype;
    const int64_t *shape;
    int rank;
} draw;

static draw checked_draw(lz_graph *g, lz_node *seed, lz_dtype dtype, const int64_t *shape,
                         int rank) {
    lz_check_shape(g, dtype, shape, rank);
    if (seed->rank != 0)
        lz_reject(g, LZ_ERROR_SHAPE, "the seed must be 0-d");
    if (!lz_is_kind(seed->dtype, LZ_INTEGERS))
        lz_reject(g, LZ_ERROR_DTYPE, "the seed must be an integer");
    return (draw){g, lz_convert(g, seed, LZ_UINT64), dtype, shape, rank};
}

static lz_node *stream(const draw *d, lz_dtype dtype) {
    lz_node candidate = {.op = LZ_OP_RANDOM, .dtype = dtype, .shape = d->shape, .rank = d->rank};
    candidate.operands = &d->seed;
    candidate.operand_count = 1;
    return lz_make(d->graph, &candidate);
}

static lz_node *with(lz_graph *g, lz_op op, lz_node *x, double number) {
    return lz_binary(g, op, x, lz_weak_float(g, number));
}

// Maps an integer k of that many bits to (k + 1/2) / 2^bits, rounded to the dtype.
static lz_node *unit_from_bits(lz_graph *g, lz_node *integers, int bits, lz_dtype dtype) {
    lz_node *scaled = with(g, LZ_OP_MULTIPLY, lz_cast(g, integers, dtype), ldexp(1, -bits));
    return with(g, LZ_OP_ADD, scaled, ldexp(1, -bits - 1));
}

static lz_node *shifted_down(lz_graph *g, lz_node *x, int bits) {
    return lz_binary(g, LZ_OP_BITWISE_RIGHT_SHIFT, x, lz_weak_int(g, bits));
}

// Uniform in (0, 1], in the draw's machine dtype.
static lz_node *units(const draw *d) {
    lz_graph *g = d->graph;
    if (lz_dtypes[d->dtype].machine == LZ_FLOAT32)
        return stream(d, LZ_FLOAT32);
    return unit_from_bits(g, shifted_down(g, stream(d, LZ_UINT64), 11), 53, LZ_FLOAT64);
}

// Two units for each element: numbers 2i and 2i + 1 of the stream.
static void unit_pairs(const draw *d, lz_node *pair[2]) {
    lz_graph *g = d->graph;
    if (lz_dtypes[d->dtype].machine == LZ_FLOAT32) { // one uint64 holds both
        lz_node *words = stream(d, LZ_UINT64);
        for (int i = 0; i < 2; i++) {
            lz_node *word = lz_cast(g, i ? shifted_down(g, words, 32) : words, LZ_UINT32);
            pair[i] = unit_from_bits(g, word, 32, LZ_FLOAT32);
        }
        return;
    }
    int64_t shape[] = {1, 2};
    for (int axis = 0; axis < d->rank; axis++)
        shape[0] *= d->shape[axis];
    lz_node *both = units(&(draw){g, d->seed, d->dtype, shape, 2});
    for (int i = 0; i < 2; i++)
        pair[i] = lz_reshaped(g, lz_narrow(g, both, 1, i, 1, 1), d->shape, d->rank);
}

static double rounded(double x, lz_dtype dtype) {
    return lz_scalar_to_double(lz_scalar_from_double(x, dtype), dtype);
}

// Rounds `bound` to the dtype in the direction of `other`, so that it stays inside their interval.
static double rounded_inward(double bound, double other, lz_dtype dtype) {
    const double nearest = rounded(bound, dtype);
    if (nearest == bound || (nearest < bound) == (other < bound))
        return nearest;
    const lz_scalar inside = lz_scalar_from_double(other < bound ? -INFINITY : INFINITY, dtype);
    return lz_scalar_to_double(
        lz_scalar_apply(LZ_OP_NEXTAFTER, dtype, lz_scalar_from_double(bound, dtype), inside),
        dtype);
}

// Units stretched over [low, high], and held inside it after rounding to the dtype.
static lz_node *stretch(lz_graph *g, lz_node *unit, double low, double high, lz_dtype dtype) {
    const double least = rounded_inward(low, high, dtype), most = rounded_inward(high, low, dtype);
    if (low == high || least > most) // the dtype has no value in between, so take the nearest
        return lz_constant(g, lz_scalar_from_double(low, dtype), dtype, unit->shape, unit->rank);
    if (low == 0 && high == 1)
        return lz_cast(g, unit, dtype);
    // Halving is exact, and keeps the widest ranges finite.
    const double scale = isinf(rounded(high - low, unit->dtype)) ? 2 : 1;
    lz_node *x = with(g, LZ_OP_MULTIPLY, unit, high / scale - low / scale);
    x = low == 0 ? x : with(g, LZ_OP_ADD, x, low / scale);
    x = with(g, LZ_OP_MINIMUM, lz_cast(g, with(g, LZ_OP_MULTIPLY, x, scale), dtype), most);
    return rounded(low, unit->dtype) < least ? with(g, LZ_OP_MAXIMUM, x, least) : x;
}

static double real_of(const lz_node *bound) {
    return lz_scalar_to_double(bound->as.value, bound->dtype);
}

// A bound as a whole number, a float being rounded towards the inside.
static lz_wide whole_bound(const lz_node *bound, double (*inward)(double), lz_dtype dtype) {
    if (lz_is_kind(bound->dtype, LZ_EXACT))
        return lz_wide_of(bound);
    // A double rounds the largest 64-bit integers up, and then stands for them.
    const double whole = inward(real_of(bound));
    return whole >= (double)lz_largest(dtype) ? lz_largest(dtype) : (lz_wide)whole;
}

static lz_node *uniform_integers(const draw *d, const lz_node *low, const lz_node *high) {
    lz_graph *g = d->graph;
    const lz_wide first = whole_bound(low, ceil, d->dtype),
                  last = whole_bound(high, floor, d->dtype);
    if (first > last)
        lz_reject(g, LZ_ERROR_VALUE, "there is no whole number between low and high");
    lz_node *x = stream(d, LZ_UINT64);
    if (last - first < UINT64_MAX)
        x = lz_binary(g, LZ_OP_REMAINDER, x, lz_weak_int(g, last - first + 1));
    return lz_cast(g, lz_binary(g, LZ_OP_ADD, x, lz_weak_int(g, (uint64_t)first)), d->dtype);
}

static bool is_in_range(const lz_node *bound, lz_dtype dtype) {
    const double x = real_of(bound);
    if (lz_is_kind(dtype, LZ_INEXACT))
        return isfinite(rounded(x, dtype));
    if (lz_is_kind(bound->dtype, LZ_EXACT))
        return lz_holds(dtype, lz_wide_of(bound));
    return (double)lz_least(dtype) <= x && x <= (double)lz_largest(dtype);
}

// The bounds are real 0-d constants.
static lz_node *uniform(draw d, const lz_node *low_bound, const lz_node *high_bound) {
    lz_graph *g = d.graph;
    const double low = real_of(low_bound), high = real_of(high_bound);
    if (!is_in_range(low_bound, d.dtype) || !is_in_range(high_bound, d.dtype))
        lz_reject(g, LZ_ERROR_VALUE, "[%g, %g] is out of range for %s", low, high,
                  lz_dtypes[d.dtype].name);
    if (low > high)
        lz_reject(g, LZ_ERROR_VALUE, "low, %g, is above high, %g", low, high);
    lz_begin_parts(g);
    if (lz_is_kind(d.dtype, LZ_EXACT))
        return lz_end_parts(g, uniform_integers(&d, low_bound, high_bound));
    if (lz_is_kind(d.dtype, LZ_KIND_FLOAT))
        return lz_end_parts(g, stretch(g, units(&d), low, high, d.dtype));
    lz_node *parts[2];
    unit_pairs(&d, parts);
    for (int i = 0; i < 2; i++)
        parts[i] = stretch(g, parts[i], low, high, lz_dtypes[d.dtype].part);
    return lz_end_parts(g, lz_apply(g, LZ_OP_MAKE_COMPLEX, parts));
}

// A caller's integer past 2^53 may have been rounded on its way into a double. That cannot be seen
// from here, so a range is refused if rounding could spoil more than one draw in 2^32.
static lz_node *uniform_of_doubles(draw d, double low, double high) {
    lz_graph *g = d.graph;
    lz_node *x = uniform(d, lz_weak_float(g, low), lz_weak_float(g, high));
    const double size = fmax(fabs(low), fabs(high));
    if (lz_is_kind(d.dtype, LZ_EXACT) && size >= 0x1p53 && size * 0x1p-52 > (high - low) * 0x1p-32)
        lz_reject(g, LZ_ERROR_VALUE,
                  "doubles are too coarse for so narrow a range past 2^53; use lz_uniform_between");
    return x;
}

// Box and Muller's transform, whose cosine and sine are independent.
static lz_node *normal(draw d, double mean, double deviation) {
    lz_graph *g = d.graph;
    if (!lz_is_kind(d.dtype, LZ_INEXACT))
        lz_reject(g, LZ_ERROR_DTYPE, "not defined for %s", lz_dtypes[d.dtype].name);
    if (!(deviation >= 0))
        lz_reject(g, LZ_ERROR_VALUE, "the deviation, %g, is not 0 or more", deviation);
    lz_node *pair[2], *parts[2];
    lz_begin_parts(g);
    unit_pairs(&d, pair);
    lz_node *radius =
        lz_unary(g, LZ_OP_SQRT, with(g, LZ_OP_MULTIPLY, lz_unary(g, LZ_OP_LOG, pair[0]), -2));
    lz_node *angle = with(g, LZ_OP_MULTIPLY, pair[1], 2 * M_PI);
    const int count = lz_is_kind(d.dtype, LZ_KIND_COMPLEX) ? 2 : 1;
    for (int i = 0; i < count; i++) {
        lz_node *x =
            lz_binary(g, LZ_OP_MULTIPLY, radius, lz_unary(g, i ? LZ_OP_SIN : LZ_OP_COS, angle));
        parts[i] = with(g, LZ_OP_ADD, with(g, LZ_OP_MULTIPLY, x, deviation), mean);
    }
    return lz_end_parts(g, count == 2 ? lz_apply(g, LZ_OP_MAKE_COMPLEX, parts)
                                      : lz_cast(g, parts[0], d.dtype));
}

lz_tensor *lz_uniform(lz_context *ctx, double low, double high, uint64_t seed, lz_dtype dtype,
                      const int64_t *shape, int rank) {
    LZ_BEGIN_IN(g, ctx);
    const draw d = checked_draw(g, lz_weak_int(g, seed), dtype, shape, rank);
    return lz_end(g, uniform_of_doubles(d, low, high));
}

lz_tensor *lz_uniform_seeded(double low, double high, lz_tensor *seed, lz_dtype dtype,
                             const int64_t *shape, int rank) {
    LZ_BEGIN(g, seed);
    return lz_end(g,
                  uniform_of_doubles(checked_draw(g, seed->node, dtype, shape, rank), low, high));
}

lz_tensor *lz_uniform_between(lz_tensor *low, lz_tensor *high, lz_tensor *seed, lz_dtype dtype,
                              const int64_t *shape, int rank) {
    LZ_BEGIN(g, low, high, seed);
    if (!lz_is_real_number(low->node) || !lz_is_real_number(high->node))
        lz_reject(g, LZ_ERROR_ARGUMENT, "low and high must be real 0-d constants");
    const draw d = checked_draw(g, seed->node, dtype, shape, rank);
    return lz_end(g, uniform(d, low->node, high->node));
}

lz_tensor *lz_normal(lz_context *ctx, double mean, double deviation, uint64_t seed, lz_dtype dtype,
                     const int64_t *shape, int rank) {
    LZ_BEGIN_IN(g, ctx);
    const draw d = checked_draw(g, lz_weak_int(g, seed), dtype, shape, rank);
    return lz_end(g, normal(d, mean, deviation));
}

lz_tensor *lz_normal_seeded(double mean, double deviation, lz_tensor *seed, lz_dtype dtype,
                            const int64_t *shape, int rank) {
    LZ_BEGIN(g, seed);
    return lz_end(g, normal(checked_draw(g, seed->node, dtype, shape, rank), mean, deviation));
}
