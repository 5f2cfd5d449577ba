// Steps whose result has x's shape, and combines elements that are in the same place.
#include "steps_kinds.h"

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

void combine_arrays(const operands *in, const array *x, const array *y, array *out) {
    const int op = pick(in->dice, 0, 5);
    shape_like(out, x);
    for (int64_t i = 0, size = size_of(x); i < size; i++)
        out->elements[i] = combine(in, op, x->elements[i], element(y, place_of(x, i)));
    out->tensor = combine_tensors(in, op, x->tensor, y->tensor);
}

bool step_arithmetic(const operands *in, array *out) {
    combine_arrays(in, in->x, in->y, out);
    return true;
}

bool step_store(const operands *in, array *out) {
    shape_like(out, in->x);
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] = in->x->elements[i];
    out->tensor = lz_store(in->x->tensor);
    return true;
}

bool step_scale(const operands *in, array *out) {
    const int factor = PICK_FROM(in->dice, ((int[]){-1, 0, 1, 2, -3}));
    shape_like(out, in->x);
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] = times(in, in->x->elements[i], factor);
    out->tensor = lz_multiply(lz_int(in->ctx, factor), in->x->tensor);
    return true;
}

// Doubles x in another dtype, which changes the width of the lanes.
bool step_convert(const operands *in, array *out) {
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

bool step_add_positions(const operands *in, array *out) {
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
bool step_add_noise(const operands *in, array *out) {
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

bool step_triangle(const operands *in, array *out) {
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

// Zeroes x where its last two indices fail a comparison, which is broadcast along the other axes.
bool step_causal_mask(const operands *in, array *out) {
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
