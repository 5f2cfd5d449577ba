// Steps that multiply matrices.
#include "steps_kinds.h"

#include <math.h>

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
bool step_matrix_product(const operands *in, array *out) {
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
bool step_dense_layer(const operands *in, array *out) {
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
