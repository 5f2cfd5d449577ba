// Steps that reduce or scan, alone or nested.
#include "steps_kinds.h"

#include <math.h>

// Gives `out` x's shape with length 1 on the step's axis and perhaps others, and lists those.
static int draw_axes(const operands *in, const array *x, int *axes, array *out) {
    const int others = pick(in->dice, 0, 3);
    int count = 0;
    shape_like(out, x);
    for (int axis = 0; axis < x->rank; axis++)
        if (axis == in->axis || others == 3 || (others == 2 && one_in(in->dice, 2))) {
            axes[count++] = axis;
            out->shape[axis] = 1;
        }
    return count;
}

static void sum_of(const operands *in, const array *x, array *out) {
    int axes[MOST_AXES];
    const int count = draw_axes(in, x, axes, out);
    memset(out->elements, 0, (size_t)size_of(out) * sizeof(number));
    for (int64_t i = 0, size = size_of(x); i < size; i++)
        out->elements[index_of(out, place_of(x, i))] += x->elements[i];
    out->tensor = converted(in, lz_sum(x->tensor, axes, count, true));
}

// The extreme real part, or its first place among the reduced axes. A NaN beats every number.
static void extreme_of(const operands *in, const array *x, array *out) {
    static double best[MOST_ELEMENTS];
    static int seen[MOST_ELEMENTS];
    int axes[MOST_AXES];
    const int count = draw_axes(in, x, axes, out);
    const bool wants_place = one_in(in->dice, 3), least = one_in(in->dice, 2);
    memset(seen, 0, (size_t)size_of(out) * sizeof *seen);
    for (int64_t i = 0, size = size_of(x); i < size; i++) {
        const int64_t to = index_of(out, place_of(x, i));
        const double value = creal(x->elements[i]);
        if (!seen[to] || (!isnan(best[to]) && !(least ? value >= best[to] : value <= best[to]))) {
            best[to] = value;
            out->elements[to] = wants_place ? seen[to] : value;
        }
        seen[to]++;
    }
    out->tensor =
        converted(in, (wants_place ? (least ? lz_argmin : lz_argmax) : (least ? lz_min : lz_max))(
                          lz_real(x->tensor), axes, count, true));
}

static void total_of(const operands *in, const array *x, array *out) {
    (one_in(in->dice, 3) ? extreme_of : sum_of)(in, x, out);
}

bool step_reduce(const operands *in, array *out) {
    total_of(in, in->x, out);
    return true;
}

// x combined with a reduction of y, as in a softmax or a variance.
bool step_against_total(const operands *in, array *out) {
    static array total;
    operands across = *in;
    across.axis = pick(in->dice, 0, in->x->rank - 1);
    total_of(&across, in->y, &total);
    combine_arrays(in, in->x, &total, out);
    return is_small(&total);
}

// A reduction whose terms wait for another, alone or beside one of x over the same axes.
bool step_nested_totals(const operands *in, array *out) {
    static array terms, totals[2];
    if (!step_against_total(in, &terms) || !is_small(&terms))
        return false;
    const bool alone = one_in(in->dice, 2);
    dice same_axes = *in->dice;
    total_of(in, &terms, alone ? out : &totals[0]);
    if (alone)
        return true;
    operands again = *in;
    again.dice = &same_axes;
    total_of(&again, in->x, &totals[1]);
    combine_arrays(in, &totals[0], &totals[1], out);
    return is_small(&totals[0]) && is_small(&totals[1]);
}

// The product of x's signs, among factors that overflow and underflow unless all are taken.
bool step_balanced_product(const operands *in, array *out) {
    const array *x = in->x;
    if (!lz_is_kind(in->dtype, LZ_KIND_FLOAT))
        return false;
    shape_like(out, x);
    out->shape[in->axis] = 1;
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] = 1;
    for (int64_t i = 0, size = size_of(x); i < size; i++)
        out->elements[index_of(out, place_of(x, i))] *= creal(x->elements[i]) < 0 ? -1 : 1;
    lz_tensor *negative = lz_less(x->tensor, lz_int(in->ctx, 0));
    lz_tensor *huge = converted(in, lz_float(in->ctx, 0x1p100)), *tiny = lz_reciprocal(huge);
    lz_tensor *halves[] = {lz_where(negative, lz_negative(huge), tiny),
                           lz_where(negative, tiny, huge)};
    out->tensor = lz_prod(lz_concat(halves, 2, in->axis), &in->axis, 1, true);
    return true;
}

// A running sum, or the running product of x's signs.
bool step_scan(const operands *in, array *out) {
    const array *x = in->x;
    const bool sums = !one_in(in->dice, 3);
    shape_like(out, x);
    for (int64_t i = 0, size = size_of(out); i < size; i++) {
        place at = place_of(out, i);
        const number before = at.on[in->axis]-- > 0 ? element(out, at) : !sums;
        out->elements[i] = sums                        ? before + x->elements[i]
                           : creal(x->elements[i]) < 0 ? -before
                                                       : before;
    }
    lz_tensor *signs = lz_where(lz_less(lz_real(x->tensor), lz_int(in->ctx, 0)),
                                lz_int(in->ctx, -1), lz_int(in->ctx, 1));
    out->tensor = sums ? lz_cumulative_sum(x->tensor, in->axis, false)
                       : lz_cumulative_prod(converted(in, signs), in->axis, false);
    return true;
}
