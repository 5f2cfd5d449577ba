// Lanes and threads multiply different parts of an axis, and one part can overflow while another is
// zero or tiny. So each factor is split into a significand near 1 and an exponent. The exponents
// are added as integers. The significands are multiplied in groups too small to overflow, and each
// group's product is split again. Scaling by a power of two is exact, so this rounds as a plain
// product does. It is all made of ordinary nodes, and so fuses on both devices.
#include "graph/ops/float_product.h"

#include "base/numbers.h"
#include "graph/ops/elementwise.h"
#include "graph/ops/reduce.h"
#include "graph/ops/view.h"

#include <math.h>

typedef struct format {
    lz_dtype bits; // the signed integer of the same size
    int fraction_bits, bias;
    int64_t root_half; // the bits of sqrt(1/2)
} format;

static format format_of(const lz_node *x) {
    return x->dtype == LZ_FLOAT32 ? (format){LZ_INT32, 23, 127, 0x3f3504f3}
                                  : (format){LZ_INT64, 52, 1023, 0x3fe6a09e667f3bcd};
}

// significand * 2^exponent. The significand is in [sqrt(1/2), sqrt(2)), or zero, or not finite.
typedef struct scaled {
    lz_node *significand, *exponent;
} scaled;

static lz_node *with_int(lz_graph *g, lz_op op, lz_node *x, int64_t number) {
    return lz_binary(g, op, x, lz_weak_int(g, number));
}

static lz_node *with_float(lz_graph *g, lz_op op, lz_node *x, double number) {
    return lz_binary(g, op, x, lz_weak_float(g, number));
}

// The exponent of a zero, an infinity or a NaN means nothing, since no scaling changes those.
static scaled split(lz_graph *g, lz_node *x) {
    const format f = format_of(x);
    const int64_t one = (int64_t)f.bias << f.fraction_bits;
    const int64_t field_mask = (int64_t)(2 * f.bias + 1) << f.fraction_bits;

    lz_node *subnormal = with_float(g, LZ_OP_LESS, lz_unary(g, LZ_OP_ABS, x), ldexp(1, 1 - f.bias));
    lz_node *normal =
        lz_select(g, subnormal, with_float(g, LZ_OP_MULTIPLY, x, ldexp(1, f.fraction_bits)), x);
    lz_node *bits = lz_reinterpret(g, normal, f.bits);
    // Adding this carries into the exponent's field from sqrt(2) up.
    lz_node *field =
        with_int(g, LZ_OP_BITWISE_AND, with_int(g, LZ_OP_ADD, bits, one - f.root_half), field_mask);
    lz_node *shift = with_int(g, LZ_OP_SUBTRACT, field, one);
    lz_node *significand = lz_reinterpret(g, lz_binary(g, LZ_OP_SUBTRACT, bits, shift), x->dtype);
    lz_node *exponent = with_int(g, LZ_OP_BITWISE_RIGHT_SHIFT, shift, f.fraction_bits);
    // Only a zero or an infinity is its own half, and no comparison holds for a NaN.
    lz_node *size = lz_unary(g, LZ_OP_ABS, normal);
    lz_node *ordinary = lz_binary(g, LZ_OP_LESS, with_float(g, LZ_OP_MULTIPLY, size, 0.5), size);
    return (scaled){
        lz_select(g, ordinary, significand, x),
        lz_select(g, subnormal, with_int(g, LZ_OP_SUBTRACT, exponent, f.fraction_bits), exponent)};
}

static lz_node *power_of_two(lz_graph *g, lz_node *exponent, const lz_node *like) {
    const format f = format_of(like);
    lz_node *field = with_int(g, LZ_OP_ADD, lz_cast(g, exponent, f.bits), f.bias);
    return lz_reinterpret(g, with_int(g, LZ_OP_BITWISE_LEFT_SHIFT, field, f.fraction_bits),
                          like->dtype);
}

// Computes significand * 2^exponent in two multiplications, so that both powers of two are normal
// and only the second multiplication can round.
static lz_node *join(lz_graph *g, scaled x) {
    const int64_t far = 3 * format_of(x.significand).bias / 2; // past overflow and underflow
    lz_node *exponent =
        with_int(g, LZ_OP_MINIMUM, with_int(g, LZ_OP_MAXIMUM, x.exponent, -far), far);
    lz_node *half = with_int(g, LZ_OP_BITWISE_RIGHT_SHIFT, exponent, 1);
    lz_node *rest = lz_binary(g, LZ_OP_SUBTRACT, exponent, half);
    lz_node *partly =
        lz_binary(g, LZ_OP_MULTIPLY, x.significand, power_of_two(g, half, x.significand));
    return lz_binary(g, LZ_OP_MULTIPLY, partly, power_of_two(g, rest, x.significand));
}

// Splits a product of significands again, and adds the exponent that comes out to `exponents`.
static scaled renormalized(lz_graph *g, lz_node *product, lz_node *exponents) {
    const scaled again = split(g, product);
    return (scaled){again.significand,
                    lz_binary(g, LZ_OP_ADD, lz_cast(g, exponents, LZ_INT64), again.exponent)};
}

// Reduces groups * size elements of an axis, from `start` on, to `groups` results. Result j
// combines the elements j, j + groups, j + 2 * groups and so on. Interleaving the groups like this
// lets adjacent results read adjacent memory.
static lz_node *combine_runs(lz_graph *g, lz_combiner combine, lz_node *x, int axis, int64_t start,
                             int64_t groups, int64_t size) {
    if (groups == 1)
        return lz_reduce(g, combine, lz_narrow(g, x, axis, start, size, 1), 1u << axis);
    lz_map map;
    lz_map_begin(&map, g, lz_narrow(g, x, axis, start, groups * size, 1));
    lz_map_keep(&map, 0, axis);
    lz_map_along(&map, groups, axis, 1);
    lz_map_keep(&map, axis + 1, x->rank);
    lz_map_along(&map, size, axis, groups);
    const uint32_t last = 1u << x->rank;
    return lz_drop_axes(g, lz_reduce(g, combine, lz_map_end(&map), last), last);
}

static scaled multiply_runs(lz_graph *g, scaled x, int axis, int64_t start, int64_t groups,
                            int64_t size) {
    return renormalized(
        g, combine_runs(g, LZ_COMBINE_MULTIPLY, x.significand, axis, start, groups, size),
        combine_runs(g, LZ_COMBINE_ADD, x.exponent, axis, start, groups, size));
}

// Multiplies in a tree with `most` factors to a group, so the depth of recursion is logarithmic.
static scaled multiply_all(lz_graph *g, scaled x, int axis, int64_t most) {
    const int64_t length = x.significand->shape[axis], groups = length / most, rest = length % most;
    if (length <= most)
        return multiply_runs(g, x, axis, 0, 1, length);
    const scaled whole = multiply_all(g, multiply_runs(g, x, axis, 0, groups, most), axis, most);
    if (!rest)
        return whole;
    const scaled last = multiply_runs(g, x, axis, groups * most, 1, rest);
    return renormalized(g, lz_binary(g, LZ_OP_MULTIPLY, whole.significand, last.significand),
                        lz_binary(g, LZ_OP_ADD, whole.exponent, last.exponent));
}

lz_node *lz_float_product(lz_graph *g, lz_node *x, int axis) {
    if (x->shape[axis] <= 2) // there is no partial product
        return lz_reduce(g, LZ_COMBINE_MULTIPLY, x, 1u << axis);
    // Each significand moves a product's exponent by at most a half.
    int64_t most = 2 * (format_of(x).bias - 2);
    if (g->controls.most_factors >= 2)
        most = lz_lesser(most, g->controls.most_factors);
    lz_begin_parts(g);
    return lz_end_parts(g, join(g, multiply_all(g, split(g, x), axis, most)));
}
