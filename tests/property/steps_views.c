// Steps that give x another shape.
#include "steps_kinds.h"

bool step_transpose(const operands *in, array *out) {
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

bool step_reshape(const operands *in, array *out) {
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

bool step_broadcast(const operands *in, array *out) {
    shape_like(out, in->x);
    out->shape[in->axis] = one_in(in->dice, 4) ? 64 : pick(in->dice, 2, 18);
    if (in->x->shape[in->axis] != 1 || !fits(in, out))
        return false;
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] = element(in->x, place_of(out, i));
    out->tensor = lz_broadcast_to(in->x->tensor, out->shape, out->rank);
    return true;
}

bool step_sliding_window(const operands *in, array *out) {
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
