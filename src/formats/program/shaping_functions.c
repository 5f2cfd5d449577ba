// Functions that rearrange, join, pad and pick. Where NumPy takes several axes and the op takes
// one, the op is applied to each in turn, and the graph composes the views.
#include "base/numbers.h"
#include "formats/program/functions.h"

static lz_tensor *flat(lz_tensor *x) { return lz_reshape(x, LZ_SHAPE(-1)); }

static lz_tensor *reshape(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    const lz_integers shape = lz_as_integers(call->p, call->arguments[1]);
    return lz_reshape(x, shape.items, shape.count);
}

static lz_tensor *broadcast_to(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    const lz_integers shape = lz_as_integers(call->p, call->arguments[1]);
    return lz_broadcast_to(x, shape.items, shape.count);
}

static lz_tensor *on_axes(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    const lz_axes axes = lz_as_axes(call->p, call->arguments[1]);
    return call->function->on_axes(x, axes.items, axes.count);
}

// As methods, these take x.reshape(2, 3) as well as x.reshape((2, 3)).
static lz_tensor *with_list(const lz_call *call, lz_tensor *(*body)(const lz_call *call)) {
    lz_call plain = *call;
    if (plain.arguments[1].kind == LZ_VALUE_TUPLE && plain.arguments[1].count == 1)
        plain.arguments[1] = plain.arguments[1].items[0];
    return body(&plain);
}
static lz_tensor *reshape_method(const lz_call *call) { return with_list(call, reshape); }
static lz_tensor *transpose_method(const lz_call *call) { return with_list(call, on_axes); }

// Distinct axes of a tensor of that rank, counted from the front; *set gets a bit for each.
static lz_axes distinct_axes(lz_program *p, lz_value v, int rank, uint32_t *set) {
    lz_axes axes = lz_as_axes(p, v);
    if (axes.count < 0)
        lz_reject_value(p, v, "an axis");
    *set = 0;
    for (int i = 0; i < axes.count; i++) {
        axes.items[i] = lz_as_axis_of(p, lz_int_value(v.at, axes.items[i]), rank);
        if (*set >> axes.items[i] & 1)
            lz_reject_text(p, v.at, LZ_ERROR_SHAPE, "axis %d is repeated", axes.items[i]);
        *set |= 1U << axes.items[i];
    }
    return axes;
}

static lz_tensor *moveaxis(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    uint32_t moved, taken;
    const lz_axes from = distinct_axes(call->p, call->arguments[1], lz_rank(x), &moved);
    const lz_axes to = distinct_axes(call->p, call->arguments[2], lz_rank(x), &taken);
    if (from.count != to.count)
        lz_reject_text(call->p, call->at, LZ_ERROR_SHAPE,
                       "moveaxis has %d sources for %d destinations", from.count, to.count);
    int order[LZ_MAX_RANK];
    for (int i = 0; i < from.count; i++)
        order[to.items[i]] = from.items[i];
    for (int axis = 0, next = 0; axis < lz_rank(x); axis++) {
        while (moved >> next & 1)
            next++;
        if (!(taken >> axis & 1))
            order[axis] = next++;
    }
    return lz_permute_dims(x, order, lz_rank(x));
}

static lz_tensor *swapaxes(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    const int a = lz_as_axis_of(call->p, call->arguments[1], lz_rank(x));
    const int b = lz_as_axis_of(call->p, call->arguments[2], lz_rank(x));
    int order[LZ_MAX_RANK];
    for (int axis = 0; axis < lz_rank(x); axis++)
        order[axis] = axis == a ? b : axis == b ? a : axis;
    return lz_permute_dims(x, order, lz_rank(x));
}

static lz_tensor *expand_dims(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    const int rank = lz_rank(x) + lz_as_axes(call->p, call->arguments[1]).count;
    uint32_t added;
    distinct_axes(call->p, call->arguments[1], rank, &added);
    for (int axis = 0; axis < rank; axis++)
        if (added >> axis & 1)
            x = lz_expand_dims(x, axis);
    return x;
}

static lz_tensor *roll(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    const lz_integers shifts = lz_as_integers(call->p, call->arguments[1]);
    lz_axes axes = lz_as_axes(call->p, call->arguments[2]);
    const bool flatten = axes.count < 0;
    if (flatten)
        axes = (lz_axes){1, {0}};
    if (shifts.count != axes.count && shifts.count != 1 && axes.count != 1)
        lz_reject_text(call->p, call->at, LZ_ERROR_SHAPE, "roll has %d shifts for %d axes",
                       shifts.count, axes.count);
    lz_tensor *y = flatten ? flat(x) : x;
    for (int i = 0; i < (axes.count == 1 ? shifts.count : axes.count); i++)
        y = lz_roll(y, axes.items[i % axes.count], shifts.items[i % shifts.count]);
    return lz_reshape(y, lz_shape(x), lz_rank(x));
}

// The first argument's items as arrays, with leading axes added up to a least rank.
static lz_tensor **pieces_of(const lz_call *call, int least_rank, int *count) {
    const lz_value all = lz_as_sequence(call->p, call->arguments[0]);
    lz_tensor **pieces = LZ_NEW(&call->p->arena, lz_tensor *, all.count);
    if (!all.count)
        lz_reject_text(call->p, all.at, LZ_ERROR_VALUE, "%s needs an array", call->function->name);
    for (int i = 0; i < all.count; i++) {
        pieces[i] = lz_as_array(call->p, all.items[i]);
        for (int rank = lz_rank(pieces[i]); rank < least_rank; rank++)
            pieces[i] = lz_expand_dims(pieces[i], 0);
    }
    *count = all.count;
    return pieces;
}

// An array that is given in place of a list stands for its rows. Those are joined by rearranging
// its axes, so that the graph does not grow with their number. NULL for any other argument.
static lz_tensor *rows_to_join(const lz_call *call) {
    const lz_value v = call->arguments[0];
    return v.kind == LZ_VALUE_TENSOR && lz_length_of(call->p, v) ? lz_array_argument(call, 0)
                                                                 : NULL;
}

// The rows of x, end to end along one of their own axes.
static lz_tensor *concat_rows(lz_tensor *x, int axis) {
    int64_t shape[LZ_MAX_RANK];
    for (int i = 0; i < lz_rank(x) - 1; i++)
        shape[i] = lz_shape(x)[i + 1] * (i == axis ? lz_shape(x)[0] : 1);
    return lz_reshape(lz_moveaxis(x, 0, axis), shape, lz_rank(x) - 1);
}

static lz_tensor *concat(const lz_call *call) {
    const lz_value axis = lz_argument(call, "axis");
    const bool flatten = lz_is_none(axis);
    lz_tensor *x = rows_to_join(call);
    if (x)
        return flatten ? flat(x) : concat_rows(x, lz_as_axis_of(call->p, axis, lz_rank(x) - 1));
    int count;
    lz_tensor **pieces = pieces_of(call, 0, &count);
    for (int i = 0; flatten && i < count; i++)
        pieces[i] = flat(pieces[i]);
    return lz_concat(pieces, count, flatten ? 0 : lz_as_axis(call->p, axis));
}

static lz_tensor *stack(const lz_call *call) {
    const int axis = lz_as_axis(call->p, lz_argument(call, "axis"));
    lz_tensor *x = rows_to_join(call);
    if (x)
        return lz_moveaxis(x, 0, axis);
    int count;
    lz_tensor **pieces = pieces_of(call, 0, &count);
    return lz_stack(pieces, count, axis);
}

static lz_tensor *hstack(const lz_call *call) {
    lz_tensor *x = rows_to_join(call);
    if (x)
        return lz_rank(x) <= 2 ? flat(x) : concat_rows(x, 1);
    int count;
    lz_tensor **pieces = pieces_of(call, 1, &count);
    return lz_concat(pieces, count, lz_rank(pieces[0]) > 1);
}

static lz_tensor *vstack(const lz_call *call) {
    lz_tensor *x = rows_to_join(call);
    if (x)
        return lz_rank(x) == 1 ? lz_expand_dims(x, 1) : lz_rank(x) == 2 ? x : concat_rows(x, 0);
    int count;
    lz_tensor **pieces = pieces_of(call, 2, &count);
    return lz_concat(pieces, count, 0);
}

static lz_value unstack(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    const int axis = lz_as_axis_of(call->p, lz_argument(call, "axis"), lz_rank(x));
    const lz_value whole = lz_is_array(call->arguments[0]) ? call->arguments[0]
                                                           : lz_tensor_value(call->p, call->at, x);
    return lz_slabs(call->p, whole, axis);
}

static lz_value meshgrid(const lz_call *call) {
    lz_program *p = call->p;
    const lz_value indexing = lz_argument(call, "indexing");
    const bool named = indexing.kind == LZ_VALUE_STRING;
    const bool cartesian = named ? lz_spells(indexing.string, "xy") : lz_is_none(indexing);
    if (!cartesian && !(named && lz_spells(indexing.string, "ij")))
        lz_reject_text(p, indexing.at, LZ_ERROR_VALUE, "indexing is 'xy' or 'ij'");
    int rank;
    lz_tensor **vectors = pieces_of(call, 0, &rank);
    if (rank > LZ_MAX_RANK)
        lz_reject_text(p, call->at, LZ_ERROR_LIMIT, "past the limit of rank %d", LZ_MAX_RANK);
    int64_t shape[LZ_MAX_RANK];
    int axes[LZ_MAX_RANK];
    for (int i = 0; i < rank; i++) {
        axes[i] = cartesian && rank > 1 && i < 2 ? 1 - i : i;
        shape[axes[i]] = lz_size(vectors[i]);
    }
    lz_value grids = {.kind = LZ_VALUE_TUPLE, .at = call->at};
    lz_value *items = lz_new_sequence(p, &grids, rank);
    for (int i = 0; i < rank; i++) {
        lz_tensor *column = flat(vectors[i]);
        for (int axis = axes[i] + 1; axis < rank; axis++)
            column = lz_expand_dims(column, -1);
        items[i] = lz_tensor_value(p, call->at, lz_broadcast_to(column, shape, rank));
    }
    return grids;
}

static lz_value len(const lz_call *call) {
    return lz_int_value(call->at, lz_length_of(call->p, call->arguments[0]));
}

static lz_tensor *tile(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    const lz_integers repetitions = lz_as_integers(call->p, call->arguments[1]);
    return lz_tile(x, repetitions.items, repetitions.count);
}

static lz_tensor *repeat(const lz_call *call) {
    int axis;
    lz_tensor *x = lz_along_axis(call, &axis);
    return lz_repeat(x, axis, lz_as_integer(call->p, call->arguments[1]));
}

// The item at `index` of `length`, where one item, in a sequence or not, stands for all.
static lz_value broadcast_item(lz_program *p, lz_value v, int index, int length) {
    if (!lz_is_sequence(v))
        return v;
    if (v.count != 1 && v.count != length)
        lz_reject_text(p, v.at, LZ_ERROR_SHAPE, "expected 1 or %d items, not %d", length, v.count);
    return v.items[v.count == 1 ? 0 : index];
}

// pad's widths and values broadcast to a pair, before and after, for each axis.
static lz_value for_side(lz_program *p, lz_value v, int rank, int side) {
    if (lz_is_sequence(v) && v.count && lz_is_sequence(v.items[0]))
        v = broadcast_item(p, v, side / 2, rank);
    return broadcast_item(p, v, side % 2, 2);
}

static lz_value pad_values(const lz_call *call) {
    const lz_value mode = lz_argument(call, "mode");
    if (mode.kind == LZ_VALUE_STRING && !lz_spells(mode.string, "constant"))
        lz_reject_text(call->p, mode.at, LZ_ERROR_VALUE, "pad has only the mode 'constant'");
    // Where NumPy has the mode, a number can only mean the value.
    return mode.kind == LZ_VALUE_STRING || lz_is_none(mode) ? lz_argument(call, "constant_values")
                                                            : mode;
}

static lz_tensor *pad(const lz_call *call) {
    lz_program *p = call->p;
    lz_tensor *x = lz_array_argument(call, 0);
    const lz_value values = pad_values(call);
    const int rank = lz_rank(x);
    int64_t widths[2 * LZ_MAX_RANK];
    for (int side = 0; side < 2 * rank; side++)
        widths[side] = lz_as_integer(p, for_side(p, call->arguments[1], rank, side));
    if (!lz_is_sequence(values))
        return lz_pad(x, widths, 2 * rank, lz_as_operand(p, values));
    for (int side = 0; side < 2 * rank; side++) {
        int64_t one_side[2 * LZ_MAX_RANK] = {0};
        one_side[side] = widths[side];
        x = lz_pad(x, one_side, 2 * rank, lz_as_operand(p, for_side(p, values, rank, side)));
    }
    return x;
}

lz_tensor *lz_call_diagonal(const lz_call *call) {
    lz_program *p = call->p;
    lz_tensor *x = lz_array_argument(call, 0);
    const int64_t offset = lz_as_integer(p, call->arguments[1]);
    const int axis1 = lz_as_axis(p, call->arguments[2]);
    return lz_diagonal(x, axis1, lz_as_axis(p, call->arguments[3]), offset);
}

// A matrix's diagonal, or the matrix that has a vector as its diagonal.
static lz_tensor *diag(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    const int64_t k = lz_larger(lz_as_integer(call->p, call->arguments[1]), -INT64_MAX);
    if (lz_rank(x) == 2)
        return lz_diagonal(x, 0, 1, k);
    if (lz_rank(x) != 1)
        lz_reject_value(call->p, call->arguments[0], "a vector or a matrix");
    lz_tensor *zero = lz_zeros(call->p->ctx, lz_dtype_of(x), LZ_SCALAR_SHAPE);
    lz_tensor *row = lz_pad(x, LZ_SHAPE(lz_larger(k, 0), lz_larger(-k, 0)), zero);
    return lz_where(lz_eye(call->p->ctx, lz_size(row), lz_size(row), k, LZ_BOOL), row, zero);
}

static lz_tensor *sliding_window_view(const lz_call *call) {
    lz_program *p = call->p;
    lz_tensor *x = lz_array_argument(call, 0);
    const int rank = lz_rank(x);
    const lz_integers lengths = lz_as_integers(p, call->arguments[1]);
    const lz_axes axes = lz_as_axes(p, call->arguments[2]);
    if (lengths.count != (axes.count < 0 ? rank : axes.count))
        lz_reject_text(p, call->arguments[1].at, LZ_ERROR_SHAPE, "%d window lengths for %d axes",
                       lengths.count, axes.count < 0 ? rank : axes.count);
    for (int i = 0; i < lengths.count; i++) {
        const lz_value axis =
            lz_int_value(call->arguments[2].at, axes.count < 0 ? i : axes.items[i]);
        x = lz_sliding_window(x, lz_as_axis_of(p, axis, rank), lengths.items[i]);
    }
    return x;
}

static lz_tensor *take(const lz_call *call) {
    int axis;
    lz_tensor *x = lz_along_axis(call, &axis);
    const lz_value indices = call->arguments[1];
    return lz_take(x, axis,
                   lz_is_sequence(indices) && !indices.count
                       ? lz_as_array_of(call->p, indices, LZ_INT64)
                       : lz_array_argument(call, 1));
}

static lz_tensor *take_along_axis(const lz_call *call) {
    int axis;
    lz_tensor *x = lz_along_axis(call, &axis);
    return lz_take_along_axis(x, axis, lz_array_argument(call, 1));
}

static lz_tensor *view(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    return lz_bitcast(x, lz_as_dtype(call->p, call->arguments[1], lz_dtype_of(x)));
}

const lz_function lz_shaping_functions[] = {
    {"reshape", "a|x, shape|newshape, *, copy=None", reshape, {NULL}},
    {"ravel", "a", lz_call_on_array, .of_1 = flat},
    {"broadcast_to", "array|x, shape", broadcast_to, {NULL}},
    {"permute_dims", "a|x, axes=None", on_axes, .on_axes = lz_permute_dims},
    {"matrix_transpose", "x", lz_call_on_array, .of_1 = lz_matrix_transpose},
    {"adjoint", "x", lz_call_on_array, .of_1 = lz_adjoint},
    {"moveaxis", "a|x, source, destination", moveaxis, {NULL}},
    {"swapaxes", "a, axis1, axis2", swapaxes, {NULL}},
    {"expand_dims", "a|x, axis", expand_dims, {NULL}},
    {"squeeze", "a|x, axis=None", on_axes, .on_axes = lz_squeeze},
    {"flip", "m|x, axis=None", on_axes, .on_axes = lz_flip},
    {"roll", "a|x, shift, axis=None", roll, {NULL}},
    {"concat", "arrays, axis=0", concat, {NULL}},
    {"stack", "arrays, axis=0", stack, {NULL}},
    {"hstack", "tup", hstack, {NULL}},
    {"vstack", "tup", vstack, {NULL}},
    {"unstack", "x, *, axis=0", NULL, .general = unstack},
    {"meshgrid", "*arrays, indexing=None", NULL, .general = meshgrid},
    {"len", "x", NULL, .general = len},
    {"tile", "A|x, reps|repetitions", tile, {NULL}},
    {"repeat", "a|x, repeats, axis=None", repeat, {NULL}},
    {"pad", "array|x, pad_width|widths, mode=None, *, constant_values=0", pad, {NULL}},
    {"diagonal", "a|x, offset=0, axis1=0, axis2=1", lz_call_diagonal, {NULL}},
    {"diag", "v, k=0", diag, {NULL}},
    {"sliding_window_view", "x, window_shape, axis=None", sliding_window_view, {NULL}},
    {"take", "a|x, indices, axis=None", take, {NULL}},
    {"take_along_axis", "arr|x, indices, axis=-1", take_along_axis, {NULL}},
    {.name = NULL},
};

const lz_function lz_shaping_methods[] = {
    {"reshape", "a, *shape", reshape_method, {NULL}},
    {"transpose", "a, *axes=None", transpose_method, .on_axes = lz_permute_dims},
    {"flatten", "a", lz_call_on_array, .of_1 = flat},
    {"view", "a, dtype=None", view, {NULL}},
    {.name = NULL},
};
