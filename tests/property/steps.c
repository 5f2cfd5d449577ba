#include "steps.h"

#include "graph/dtype.h"
#include "support/support.h"

#include <math.h>

// A sum of MOST_ELEMENTS such numbers, or the product of two, is exact in float32.
enum { LARGEST_NUMBER = 4000 };

bool is_small(const array *x) {
    for (int64_t i = 0, size = size_of(x); i < size; i++) {
        const double re = fabs(creal(x->elements[i])), im = fabs(cimag(x->elements[i]));
        if ((isfinite(re) && re > LARGEST_NUMBER) || (isfinite(im) && im > LARGEST_NUMBER))
            return false;
    }
    return true;
}

static bool fits(const operands *in, const array *x) { return size_of(x) <= in->most_size; }

// The textbook formula, without the recovery of infinities that C adds and NumPy does not.
static number times(const operands *in, number a, number b) {
    if (!lz_is_kind(in->dtype, LZ_KIND_COMPLEX))
        return creal(a) * creal(b);
    return number_of(creal(a) * creal(b) - cimag(a) * cimag(b),
                     creal(a) * cimag(b) + cimag(a) * creal(b));
}

static lz_tensor *converted(const operands *in, lz_tensor *t) { return lz_astype(t, in->dtype); }

// Elementwise

static number combine(const operands *in, int op, number a, number b) {
    switch (op) {
    case 0: return a + b;
    case 1: return b - a;
    case 2: return times(in, a, b);
    case 3: return conj(times(in, -a, b));
    case 4: return creal(a) < creal(b) ? a : conj(b);
    default: return creal(a) > creal(b);
    }
}

static lz_tensor *combine_tensors(const operands *in, int op, lz_tensor *s, lz_tensor *t) {
    switch (op) {
    case 0: return lz_add(s, t);
    case 1: return lz_subtract(t, s);
    case 2: return lz_multiply(s, t);
    case 3: return lz_conj(lz_multiply(lz_negative(s), t));
    case 4: return lz_where(lz_less(lz_real(s), lz_real(t)), s, lz_conj(t));
    default: return converted(in, lz_greater(lz_real(s), lz_real(t)));
    }
}

static void combine_arrays(const operands *in, const array *x, const array *y, array *out) {
    const int op = pick(in->dice, 0, 5);
    shape_like(out, x);
    for (int64_t i = 0, size = size_of(x); i < size; i++)
        out->elements[i] = combine(in, op, x->elements[i], element(y, place_of(x, i)));
    out->tensor = combine_tensors(in, op, x->tensor, y->tensor);
}

static bool arithmetic(const operands *in, array *out) {
    combine_arrays(in, in->x, in->y, out);
    return true;
}

static bool store(const operands *in, array *out) {
    shape_like(out, in->x);
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] = in->x->elements[i];
    out->tensor = lz_store(in->x->tensor);
    return true;
}

static bool scale(const operands *in, array *out) {
    const int factor = PICK_FROM(in->dice, ((int[]){-1, 0, 1, 2, -3}));
    shape_like(out, in->x);
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] = times(in, in->x->elements[i], factor);
    out->tensor = lz_multiply(lz_int(in->ctx, factor), in->x->tensor);
    return true;
}

// Doubles x in another dtype, which changes the width of the lanes.
static bool convert(const operands *in, array *out) {
    static const lz_dtype DTYPES[] = {LZ_INT8,    LZ_INT16,   LZ_INT32,  LZ_INT64,
                                      LZ_FLOAT16, LZ_FLOAT32, LZ_FLOAT64};
    const lz_dtype dtype = PICK_FROM(in->dice, DTYPES);
    shape_like(out, in->x);
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] = 2 * creal(in->x->elements[i]);
    lz_tensor *other = lz_astype(lz_real(in->x->tensor), dtype);
    out->tensor = lz_add(other, other);
    return is_exact_in(out, dtype);
}

static bool add_positions(const operands *in, array *out) {
    const array *x = in->x;
    const int64_t length = x->shape[in->axis], period = pick(in->dice, 2, 7);
    const bool wraps = length > 20 || one_in(in->dice, 2);
    int64_t shape[MOST_AXES];
    for (int axis = 0; axis < x->rank; axis++)
        shape[axis] = axis == in->axis ? length : 1;
    shape_like(out, x);
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] =
            x->elements[i] + (double)(place_of(x, i).on[in->axis] % (wraps ? period : length));
    lz_tensor *range =
        lz_arange(lz_int(in->ctx, 0), lz_int(in->ctx, length), lz_int(in->ctx, 1), LZ_INT64);
    range = wraps ? lz_remainder(range, lz_int(in->ctx, period)) : range;
    out->tensor = lz_add(x->tensor, converted(in, lz_reshape(range, shape, x->rank)));
    return true;
}

// Other tests check the stream itself. Here it must be the same however it is fused and viewed.
static bool add_noise(const operands *in, array *out) {
    static int32_t noise[MOST_ELEMENTS];
    const array *x = in->x;
    lz_tensor *drawn = lz_uniform(in->ctx, -2, 2, roll_bits(in->dice), LZ_INT32, x->shape, x->rank);
    if (lz_read(drawn, noise, LZ_INT32, size_of(x)) != LZ_OK)
        return false;
    shape_like(out, x);
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] = x->elements[i] + noise[i];
    out->tensor = lz_add(x->tensor, converted(in, drawn));
    return true;
}

static bool triangle(const operands *in, array *out) {
    const array *x = in->x;
    const int shift = pick(in->dice, -2, 2);
    if (x->rank < 2)
        return false;
    shape_like(out, x);
    for (int64_t i = 0, size = size_of(out); i < size; i++) {
        const place at = place_of(out, i);
        out->elements[i] = at.on[x->rank - 1] <= at.on[x->rank - 2] + shift ? x->elements[i] : 0;
    }
    out->tensor = lz_tril(x->tensor, shift);
    return true;
}

// Along one axis

static int64_t sources[12 * MOST_ELEMENTS];

// Position i of out's axis is x's position sources[i], or if that is negative y's ~sources[i].
static bool splice(const operands *in, int64_t length, array *out) {
    shape_like(out, in->x);
    out->shape[in->axis] = length;
    if (!fits(in, out))
        return false;
    for (int64_t i = 0, size = size_of(out); i < size; i++) {
        place at = place_of(out, i);
        const int64_t source = sources[at.on[in->axis]];
        at.on[in->axis] = source < 0 ? ~source : source;
        out->elements[i] = element(source < 0 ? in->y : in->x, at);
    }
    return true;
}

static bool slice(const operands *in, array *out) {
    const int64_t n = in->x->shape[in->axis],
                  stride = PICK_FROM(in->dice, ((int[]){1, 1, 2, -1, -3}));
    const int64_t start = stride > 0 ? pick(in->dice, 0, n / 2) : pick(in->dice, n / 2, n - 1);
    int64_t length = 0;
    for (int64_t i = start; i >= 0 && i < n; i += stride)
        sources[length++] = i;
    out->tensor =
        lz_slice(in->x->tensor, in->axis, start, stride > 0 ? INT64_MAX : INT64_MIN, stride);
    return splice(in, length, out);
}

static bool flip(const operands *in, array *out) {
    const int64_t n = in->x->shape[in->axis];
    for (int64_t i = 0; i < n; i++)
        sources[i] = n - 1 - i;
    out->tensor = lz_flip(in->x->tensor, &in->axis, 1);
    return splice(in, n, out);
}

static bool roll(const operands *in, array *out) {
    const int64_t n = in->x->shape[in->axis], shift = pick(in->dice, -n, n);
    for (int64_t i = 0; i < n; i++)
        sources[i] = (i - shift + n) % n;
    out->tensor = lz_roll(in->x->tensor, in->axis, shift);
    return splice(in, n, out);
}

static bool repeat(const operands *in, array *out) {
    const int64_t times = pick(in->dice, 2, 3), length = times * in->x->shape[in->axis];
    for (int64_t i = 0; i < length; i++)
        sources[i] = i / times;
    out->tensor = lz_repeat(in->x->tensor, in->axis, times);
    return splice(in, length, out);
}

static bool take(const operands *in, array *out) {
    const int64_t n = in->x->shape[in->axis],
                  length = one_in(in->dice, 2) ? n : pick(in->dice, 1, 20);
    for (int64_t i = 0; i < length; i++)
        sources[i] = pick(in->dice, 0, n - 1);
    out->tensor =
        lz_take(in->x->tensor, in->axis, lz_from_data(in->ctx, sources, LZ_INT64, &length, 1));
    return splice(in, length, out);
}

static bool concat(const operands *in, array *out) {
    const array *x = in->x;
    shape_like(out, x);
    out->shape[in->axis] = in->y->shape[in->axis];
    lz_tensor *pieces[12], *y = lz_broadcast_to(in->y->tensor, out->shape, out->rank);
    const int count = one_in(in->dice, 8) ? pick(in->dice, 4, 12) : pick(in->dice, 2, 3);
    const int middle = pick(in->dice, 0, count - 1);
    int64_t length = 0;
    for (int k = 0; k < count; k++) {
        const bool of_x = k == middle || one_in(in->dice, 4);
        pieces[k] = of_x ? x->tensor : y;
        for (int64_t i = 0; i < (of_x ? x : in->y)->shape[in->axis]; i++)
            sources[length++] = of_x ? i : ~i;
    }
    const int nested = one_in(in->dice, 3) ? pick(in->dice, 1, count) : 1;
    for (int k = 1; k < nested; k++)
        pieces[k] = lz_concat(&pieces[k - 1], 2, in->axis);
    out->tensor = lz_concat(&pieces[nested - 1], count - nested + 1, in->axis);
    return splice(in, length, out);
}

// Several times over, drops some of x from one end, and adds some of its own elements at either.
static bool concat_chain(const operands *in, array *out) {
    static int64_t before[sizeof sources / sizeof *sources];
    int64_t n = in->x->shape[in->axis];
    for (int64_t i = 0; i < n; i++)
        sources[i] = i;
    lz_tensor *t = in->x->tensor;
    for (int links = pick(in->dice, 2, 6); links && n <= MOST_ELEMENTS; links--) {
        const int64_t dropped = one_in(in->dice, 3) ? pick(in->dice, 0, (n - 1) / 2) : 0;
        const int64_t kept_from = one_in(in->dice, 2) ? dropped : 0, kept = n - dropped;
        const int64_t added_from = pick(in->dice, 0, n - 1);
        const int64_t added = pick(in->dice, 1, n - added_from < 4 ? n - added_from : 4);
        const bool appends = !one_in(in->dice, 3);
        lz_tensor *pieces[2];
        pieces[!appends] = lz_slice(t, in->axis, kept_from, kept_from + kept, 1);
        pieces[appends] =
            lz_flip(lz_slice(t, in->axis, added_from, added_from + added, 1), &in->axis, 1);
        t = lz_concat(pieces, 2, in->axis);
        memcpy(before, sources, (size_t)n * sizeof *sources);
        memcpy(sources + (appends ? 0 : added), before + kept_from, (size_t)kept * sizeof *sources);
        for (int64_t i = 0; i < added; i++)
            sources[(appends ? kept : 0) + i] = before[added_from + added - 1 - i];
        n = kept + added;
    }
    out->tensor = t;
    return splice(in, n, out);
}

// The start is fixed, or held in a tensor.
static bool update(const operands *in, array *out) {
    const int axis = in->axis;
    const int64_t n = in->x->shape[axis], start = pick(in->dice, 0, n - 1),
                  stride = pick(in->dice, 1, 2);
    const int64_t length = pick(in->dice, 1, (n - 1 - start) / stride + 1);
    const int64_t spare = in->y->shape[axis] - length;
    const int64_t from = spare < 0                            ? 0
                         : stride == 1 && one_in(in->dice, 2) ? start
                                                              : pick(in->dice, 0, spare);
    for (int64_t i = 0; i < n; i++)
        sources[i] = i;
    for (int64_t i = 0; i < length; i++)
        sources[start + i * stride] = ~(from + i);
    const int64_t first = in->y->shape[axis] == 1 ? 0 : from;
    lz_tensor *x = in->x->tensor, *values = lz_slice(in->y->tensor, axis, first, first + length, 1);
    if (stride == 1 && one_in(in->dice, 2))
        out->tensor = lz_set_slice_at(
            x, axis, lz_from_data(in->ctx, &start, LZ_INT64, LZ_SCALAR_SHAPE), length, values);
    else
        out->tensor = lz_set_slice(x, axis, start, start + length * stride, stride, values);
    return splice(in, n, out);
}

// A few positions on one axis, from a start that may be held in a tensor.
typedef struct span {
    int axis;
    int64_t start, length, stride;
    lz_tensor *moving;
} span;

static span draw_span(const operands *in, int axis) {
    const int64_t n = in->x->shape[axis];
    span s = {axis, pick(in->dice, 0, n - 1), .stride = one_in(in->dice, 4) ? 2 : 1};
    s.length = pick(in->dice, 1, ((n - 1 - s.start) / s.stride + 2) / 2);
    if (s.stride == 1 && one_in(in->dice, 3))
        s.moving = lz_from_data(in->ctx, &s.start, LZ_INT64, LZ_SCALAR_SHAPE);
    return s;
}

static lz_tensor *read_span(lz_tensor *t, span s) {
    return s.moving ? lz_slice_at(t, s.axis, s.moving, s.length)
                    : lz_slice(t, s.axis, s.start, s.start + s.length * s.stride, s.stride);
}

static lz_tensor *write_span(lz_tensor *t, span s, lz_tensor *values) {
    return s.moving
               ? lz_set_slice_at(t, s.axis, s.moving, s.length, values)
               : lz_set_slice(t, s.axis, s.start, s.start + s.length * s.stride, s.stride, values);
}

static bool covers(span s, place at) {
    const int64_t from = at.on[s.axis] - s.start;
    return from >= 0 && from % s.stride == 0 && from / s.stride < s.length;
}

// Several times over, a box of x becomes the negative of another box, of x as it is or as it was.
static bool update_chain(const operands *in, array *out) {
    static array before;
    *out = *in->x;
    for (int updates = pick(in->dice, 1, 4); updates; updates--) {
        before = *out;
        const array *source = one_in(in->dice, 6) ? in->x : &before;
        const span to = draw_span(in, in->axis),
                   across = draw_span(in, pick(in->dice, 0, out->rank - 1));
        const bool is_box = across.axis != to.axis;
        span from = to;
        from.start = pick(in->dice, 0, to.start);
        from.moving = from.start == to.start ? to.moving : NULL;
        for (int64_t i = 0, size = size_of(out); i < size; i++) {
            place at = place_of(out, i);
            if (!covers(to, at) || (is_box && !covers(across, at)))
                continue;
            at.on[to.axis] += from.start - to.start;
            out->elements[i] = -element(source, at);
        }
        lz_tensor *values = lz_negative(read_span(source->tensor, from));
        if (is_box)
            values = write_span(read_span(before.tensor, to), across, read_span(values, across));
        out->tensor = write_span(before.tensor, to, values);
    }
    return true;
}

// Updates x through a reshape to one axis.
static bool flat_update_chain(const operands *in, array *out) {
    static array flat;
    flat = *in->x;
    flat.rank = 1;
    flat.shape[0] = size_of(in->x);
    flat.tensor = lz_reshape(flat.tensor, flat.shape, 1);
    operands through = *in;
    through.x = &flat;
    through.axis = 0;
    update_chain(&through, out);
    shape_like(out, in->x);
    out->tensor = lz_reshape(out->tensor, out->shape, out->rank);
    return true;
}

// Views

static bool transpose(const operands *in, array *out) {
    const array *x = in->x;
    const int other = pick(in->dice, 0, x->rank - 1);
    int order[MOST_AXES];
    out->rank = x->rank;
    for (int i = 0; i < x->rank; i++) {
        order[i] = i == in->axis ? other : i == other ? in->axis : i;
        out->shape[i] = x->shape[order[i]];
    }
    for (int64_t i = 0, size = size_of(x); i < size; i++) {
        const place from = place_of(x, i);
        place to = {0};
        for (int n = 0; n < x->rank; n++)
            to.on[n] = from.on[order[n]];
        out->elements[index_of(out, to)] = x->elements[i];
    }
    out->tensor = lz_permute_dims(x->tensor, order, x->rank);
    return true;
}

static bool reshape(const operands *in, array *out) {
    int64_t rest = size_of(in->x);
    out->rank = pick(in->dice, 1, 4);
    for (int i = 0; i < out->rank; rest /= out->shape[i++]) {
        out->shape[i] = i == out->rank - 1 ? rest : pick(in->dice, 1, 20);
        while (rest % out->shape[i])
            out->shape[i]--;
    }
    memcpy(out->elements, in->x->elements, (size_t)size_of(out) * sizeof(number));
    out->tensor = lz_reshape(in->x->tensor, out->shape, out->rank);
    return true;
}

static bool broadcast(const operands *in, array *out) {
    shape_like(out, in->x);
    out->shape[in->axis] = one_in(in->dice, 4) ? 64 : pick(in->dice, 2, 18);
    if (in->x->shape[in->axis] != 1 || !fits(in, out))
        return false;
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] = element(in->x, place_of(out, i));
    out->tensor = lz_broadcast_to(in->x->tensor, out->shape, out->rank);
    return true;
}

static bool sliding_window(const operands *in, array *out) {
    const array *x = in->x;
    const int64_t length = pick(in->dice, 1, 4);
    if (x->rank == MOST_AXES || length > x->shape[in->axis])
        return false;
    shape_like(out, x);
    out->shape[in->axis] -= length - 1;
    out->shape[out->rank++] = length;
    if (!fits(in, out))
        return false;
    for (int64_t i = 0, size = size_of(out); i < size; i++) {
        place at = place_of(out, i);
        at.on[in->axis] += at.on[x->rank];
        out->elements[i] = element(x, at);
    }
    out->tensor = lz_sliding_window(x->tensor, in->axis, length);
    return true;
}

// Reductions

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

static bool reduce(const operands *in, array *out) {
    total_of(in, in->x, out);
    return true;
}

// Gathers, and then reduces the result as an embedding bag does, or picks from it as x[i, j] does.
static bool use_gathered(const operands *in, array *out) {
    static array rows;
    if (!take(in, &rows))
        return false;
    operands next = *in;
    next.x = &rows;
    if (!one_in(in->dice, 4))
        return reduce(&next, out);
    sources[0] = pick(in->dice, 0, rows.shape[in->axis] - 1);
    out->tensor =
        lz_take(rows.tensor, in->axis, lz_from_data(in->ctx, sources, LZ_INT64, LZ_SHAPE(1)));
    return splice(&next, 1, out);
}

// x combined with a reduction of y, as in a softmax or a variance.
static bool against_total(const operands *in, array *out) {
    static array total;
    operands across = *in;
    across.axis = pick(in->dice, 0, in->x->rank - 1);
    total_of(&across, in->y, &total);
    combine_arrays(in, in->x, &total, out);
    return is_small(&total);
}

// A reduction whose terms wait for another, alone or beside one of x over the same axes.
static bool nested_totals(const operands *in, array *out) {
    static array terms, totals[2];
    if (!against_total(in, &terms) || !is_small(&terms))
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
static bool balanced_product(const operands *in, array *out) {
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
static bool scan(const operands *in, array *out) {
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

// The largest part of any element. A BLAS has its own ways with complex infinities.
static double bound_of(const operands *in, const array *x) {
    double bound = 0;
    for (int64_t i = 0, size = size_of(x); i < size; i++) {
        const double both = fabs(creal(x->elements[i])) + fabs(cimag(x->elements[i]));
        if (isfinite(both))
            bound = fmax(bound, both);
        else if (lz_is_kind(in->dtype, LZ_KIND_COMPLEX))
            return INFINITY;
    }
    return bound;
}

// x @ y.H or x.H @ y, with y broadcast along the axis that is summed.
static bool matrix_product(const operands *in, array *out) {
    const array *x = in->x, *y = in->y;
    const int last = x->rank - 1, summed = last - pick(in->dice, 0, 1),
              kept = 2 * last - 1 - summed;
    if (last == 0 || !(bound_of(in, x) * bound_of(in, y) * (double)x->shape[summed] < 1 << 24))
        return false;
    shape_like(out, y);
    out->shape[summed] = x->shape[summed];
    lz_tensor *full = lz_broadcast_to(y->tensor, out->shape, out->rank);
    out->tensor = summed == last ? lz_matmul(x->tensor, lz_adjoint(full))
                                 : lz_matmul(lz_adjoint(x->tensor), full);
    shape_like(out, x);
    out->shape[last - 1] = x->shape[kept];
    out->shape[last] = y->shape[kept];
    if (!fits(in, out))
        return false;
    for (int64_t i = 0, size = size_of(out); i < size; i++) {
        const place at = place_of(out, i);
        place row = at, column = at;
        row.on[kept] = at.on[last - 1];
        column.on[kept] = at.on[last];
        out->elements[i] = 0;
        for (int64_t k = 0; k < x->shape[summed]; k++) {
            row.on[summed] = column.on[summed] = k;
            const number a = element(x, row), b = element(y, column);
            out->elements[i] += summed == last ? times(in, a, conj(b)) : times(in, conj(a), b);
        }
    }
    return true;
}

// x @ w, for a new matrix of small weights that is stored as its adjoint.
static bool dense_layer(const operands *in, array *out) {
    static number packed[MOST_ELEMENTS];
    const array *x = in->x;
    const int last = x->rank - 1;
    const int64_t depth = x->shape[last], width = pick(in->dice, 2, 24);
    const size_t size = lz_dtype_size(in->dtype);
    shape_like(out, x);
    out->shape[last] = width;
    if (last == 0 || !fits(in, out) || depth * width > MOST_ELEMENTS ||
        !(2 * bound_of(in, x) * (double)depth < 1 << 24))
        return false;
    for (int64_t i = 0; i < width * depth; i++) {
        const int re = pick(in->dice, -1, 1), im = pick(in->dice, -1, 1);
        store_number((char *)packed + (size_t)i * size, in->dtype, number_of(re, im));
    }
    for (int64_t i = 0, count = size_of(out); i < count; i++) {
        const char *row = (char *)packed + (size_t)(i % width * depth) * size;
        out->elements[i] = 0;
        for (int64_t k = 0; k < depth; k++)
            out->elements[i] += times(in, x->elements[i / width * depth + k],
                                      conj(load_number(row + (size_t)k * size, in->dtype)));
    }
    out->tensor = lz_matmul(
        x->tensor, lz_adjoint(lz_from_data(in->ctx, packed, in->dtype, LZ_SHAPE(width, depth))));
    return true;
}

// Zeroes x where its last two indices fail a comparison, which is broadcast along the other axes.
static bool causal_mask(const operands *in, array *out) {
    const array *x = in->x;
    const int last = x->rank - 1;
    if (last == 0)
        return false;
    shape_like(out, x);
    for (int64_t i = 0, size = size_of(out); i < size; i++) {
        const place at = place_of(out, i);
        out->elements[i] = at.on[last - 1] < at.on[last] ? 0 : x->elements[i];
    }
    lz_tensor *sides[2];
    for (int i = 0; i < 2; i++)
        sides[i] = lz_arange(lz_int(in->ctx, 0), lz_int(in->ctx, x->shape[last - i]),
                             lz_int(in->ctx, 1), LZ_INT64);
    lz_tensor *future = lz_less(lz_reshape(sides[1], LZ_SHAPE(-1, 1)), sides[0]);
    out->tensor = lz_where(future, lz_int(in->ctx, 0), x->tensor);
    return true;
}

// Routines of the host's

// Result 0 is operand 0, whose first bytes are replaced by result 1, which is operand 1.
static const char *stamp(const lz_custom_call *call) {
    test_copier *copy = *(test_copier **)call->user;
    const lz_array *from = call->operands, *to = call->results;
    if (to[0].data != from[0].data)
        copy(call, to[0].data, from[0].data, test_bytes_in(&from[0]));
    copy(call, to[1].data, from[1].data, test_bytes_in(&from[1]));
    copy(call, to[0].data, to[1].data, test_bytes_in(&from[1]));
    return NULL;
}

static bool custom(const operands *in, array *out) {
    static test_copier *copy;
    copy = test_copier_for(in->ctx);
    const lz_custom_op op = {sizeof op, "stamp", stamp, stamp, one_in(in->dice, 2), .user = &copy};
    lz_tensor *arguments[] = {in->x->tensor, in->y->tensor}, *results[2];
    const lz_type types[] = {test_type_of(arguments[0]), test_type_of(arguments[1])};
    lz_custom(in->ctx, &op, arguments, 2, types, results, 2);
    const bool adds = one_in(in->dice, 2);
    shape_like(out, in->x);
    for (int64_t i = 0, size = size_of(out); i < size; i++) {
        out->elements[i] = (i < size_of(in->y) ? in->y : in->x)->elements[i];
        if (adds)
            out->elements[i] += element(in->y, place_of(out, i));
    }
    out->tensor = adds ? lz_add(results[0], results[1]) : results[0];
    return true;
}

// Some are listed more than once, to be drawn more often.
static const step STEPS[] = {
    {"arithmetic", arithmetic, true, REDUCING | SHAPE_KEEPING | IN_NETWORKS},
    {"arithmetic", arithmetic, true, REDUCING | SHAPE_KEEPING},
    {"arithmetic", arithmetic, true, SHAPE_KEEPING},
    {"scale", scale, false, SHAPE_KEEPING | IN_NETWORKS},
    {"store", store, false, SHAPE_KEEPING | IN_NETWORKS},
    {"convert", convert, false, ANY_STEP},
    {"add_positions", add_positions, false, ANY_STEP},
    {"add_noise", add_noise, false, IN_NETWORKS},
    {"triangle", triangle, false, IN_NETWORKS},
    {"slice", slice, false, IN_NETWORKS},
    {"flip", flip, false, SHAPE_KEEPING | IN_NETWORKS},
    {"roll", roll, false, SHAPE_KEEPING},
    {"repeat", repeat, false, ANY_STEP},
    {"take", take, false, IN_NETWORKS},
    {"concat", concat, true, IN_NETWORKS},
    {"update", update, true, SHAPE_KEEPING | IN_NETWORKS},
    {"update", update, true, SHAPE_KEEPING},
    {"update_chain", update_chain, false, SHAPE_KEEPING},
    {"update_chain", update_chain, false, SHAPE_KEEPING},
    {"concat_chain", concat_chain, false, ANY_STEP},
    {"flat_update_chain", flat_update_chain, false, SHAPE_KEEPING},
    {"transpose", transpose, false, REDUCING | IN_NETWORKS},
    {"transpose", transpose, false, ANY_STEP},
    {"reshape", reshape, false, IN_NETWORKS},
    {"broadcast", broadcast, false, IN_NETWORKS},
    {"sliding_window", sliding_window, false, ANY_STEP},
    {"reduce", reduce, false, REDUCING | IN_NETWORKS},
    {"reduce", reduce, false, REDUCING},
    {"against_total", against_total, true, REDUCING | SHAPE_KEEPING | IN_NETWORKS},
    {"against_total", against_total, true, REDUCING},
    {"nested_totals", nested_totals, true, REDUCING},
    {"nested_totals", nested_totals, true, REDUCING},
    {"use_gathered", use_gathered, false, REDUCING},
    {"balanced_product", balanced_product, false, ANY_STEP},
    {"scan", scan, false, SHAPE_KEEPING | IN_NETWORKS},
    {"custom", custom, true, SHAPE_KEEPING},
    {"matrix_product", matrix_product, true, IN_NETWORKS},
    {"matrix_product", matrix_product, true, ANY_STEP},
    {"dense_layer", dense_layer, false, IN_NETWORKS},
    {"dense_layer", dense_layer, false, IN_NETWORKS},
    {"dense_layer", dense_layer, false, IN_NETWORKS},
    {"causal_mask", causal_mask, false, IN_NETWORKS},
};

const step *draw_step(dice *d, step_kind kind) {
    for (;;) {
        const step *drawn = &PICK_FROM(d, STEPS);
        if ((drawn->kinds & (int)kind) == (int)kind)
            return drawn;
    }
}
