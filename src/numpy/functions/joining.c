// NumPy's functions that join, split, repeat and pad arrays. Each body takes a bound call and gives
// a tensor, or a tuple of them. Most first turn a sequence argument into a C array of tensors.
#include "numpy/functions.h"

// The first argument's items as arrays, with leading axes added until each has `least_rank` axes.
static lz_tensor **pieces_of(const lz_py_call *call, int least_rank, int *count) {
    const lz_py_value all = lz_py_as_sequence(call->np, call->arguments[0]);
    lz_tensor **pieces = LZ_NEW(&call->np->arena, lz_tensor *, all.count);
    if (!all.count)
        lz_py_raise(call->np, all.origin, LZ_ERROR_VALUE, "%s needs an array",
                    call->function->name);
    for (int i = 0; i < all.count; i++) {
        pieces[i] = lz_py_as_array(call->np, all.items[i]);
        for (int rank = lz_rank(pieces[i]); rank < least_rank; rank++)
            pieces[i] = lz_expand_dims(pieces[i], 0);
    }
    *count = all.count;
    return pieces;
}

// Gives the first argument if it is an array with rows, and otherwise NULL. NumPy treats such an
// array as the list of its rows. They are joined by rearranging its axes, so that the graph does
// not grow with their number.
static lz_tensor *rows_to_join(const lz_py_call *call) {
    const lz_py_value v = call->arguments[0];
    return v.kind == LZ_PY_TENSOR && lz_py_length(call->np, v) ? lz_py_array_argument(call, 0)
                                                               : NULL;
}

// The rows of x, end to end along one of their own axes.
static lz_tensor *concat_rows(lz_tensor *x, int axis) {
    int64_t shape[LZ_MAX_RANK];
    for (int i = 0; i < lz_rank(x) - 1; i++)
        shape[i] = lz_shape(x)[i + 1] * (i == axis ? lz_shape(x)[0] : 1);
    return lz_reshape(lz_moveaxis(x, 0, axis), shape, lz_rank(x) - 1);
}

static lz_tensor *concat(const lz_py_call *call) {
    const lz_py_value axis = lz_py_argument(call, "axis");
    const bool flatten = lz_py_is_none(axis);
    lz_tensor *x = rows_to_join(call);
    if (x)
        return flatten ? lz_py_flatten(x)
                       : concat_rows(x, lz_py_as_axis_of(call->np, axis, lz_rank(x) - 1));
    int count;
    lz_tensor **pieces = pieces_of(call, 0, &count);
    for (int i = 0; flatten && i < count; i++)
        pieces[i] = lz_py_flatten(pieces[i]);
    return lz_concat(pieces, count, flatten ? 0 : lz_py_as_axis(call->np, axis));
}

static lz_tensor *stack(const lz_py_call *call) {
    const int axis = lz_py_as_axis(call->np, lz_py_argument(call, "axis"));
    lz_tensor *x = rows_to_join(call);
    if (x)
        return lz_moveaxis(x, 0, axis);
    int count;
    lz_tensor **pieces = pieces_of(call, 0, &count);
    return lz_stack(pieces, count, axis);
}

static lz_tensor *hstack(const lz_py_call *call) {
    lz_tensor *x = rows_to_join(call);
    if (x)
        return lz_rank(x) <= 2 ? lz_py_flatten(x) : concat_rows(x, 1);
    int count;
    lz_tensor **pieces = pieces_of(call, 1, &count);
    return lz_concat(pieces, count, lz_rank(pieces[0]) > 1);
}

static lz_tensor *vstack(const lz_py_call *call) {
    lz_tensor *x = rows_to_join(call);
    if (x)
        return lz_rank(x) == 1 ? lz_expand_dims(x, 1) : lz_rank(x) == 2 ? x : concat_rows(x, 0);
    int count;
    lz_tensor **pieces = pieces_of(call, 2, &count);
    return lz_concat(pieces, count, 0);
}

static lz_py_value unstack(const lz_py_call *call) {
    lz_tensor *x = lz_py_array_argument(call, 0);
    const int axis = lz_py_as_axis_of(call->np, lz_py_argument(call, "axis"), lz_rank(x));
    const lz_py_value whole = lz_py_is_array(call->arguments[0])
                                  ? call->arguments[0]
                                  : lz_py_wrap(call->np, call->origin, x);
    return lz_py_unstack(call->np, whole, axis);
}

static lz_py_value meshgrid(const lz_py_call *call) {
    lz_numpy *np = call->np;
    const lz_py_value indexing = lz_py_argument(call, "indexing");
    const bool named = indexing.kind == LZ_PY_STRING;
    const bool cartesian = named ? lz_spells(indexing.string, "xy") : lz_py_is_none(indexing);
    if (!cartesian && !(named && lz_spells(indexing.string, "ij")))
        lz_py_raise(np, indexing.origin, LZ_ERROR_VALUE, "indexing is 'xy' or 'ij'");
    int rank;
    lz_tensor **vectors = pieces_of(call, 0, &rank);
    if (rank > LZ_MAX_RANK)
        lz_py_raise(np, call->origin, LZ_ERROR_LIMIT, "past the limit of rank %d", LZ_MAX_RANK);
    int64_t shape[LZ_MAX_RANK];
    int axes[LZ_MAX_RANK];
    for (int i = 0; i < rank; i++) {
        axes[i] = cartesian && rank > 1 && i < 2 ? 1 - i : i;
        shape[axes[i]] = lz_size(vectors[i]);
    }
    lz_py_value grids = {.kind = LZ_PY_TUPLE, .origin = call->origin};
    lz_py_value *items = lz_py_new_items(np, &grids, rank);
    for (int i = 0; i < rank; i++) {
        lz_tensor *column = lz_py_flatten(vectors[i]);
        for (int axis = axes[i] + 1; axis < rank; axis++)
            column = lz_expand_dims(column, -1);
        items[i] = lz_py_wrap(np, call->origin, lz_broadcast_to(column, shape, rank));
    }
    return grids;
}

static lz_py_value len(const lz_py_call *call) {
    return lz_py_int(call->origin, lz_py_length(call->np, call->arguments[0]));
}

static lz_tensor *tile(const lz_py_call *call) {
    lz_tensor *x = lz_py_array_argument(call, 0);
    const lz_py_integers repetitions = lz_py_as_integers(call->np, call->arguments[1]);
    return lz_tile(x, repetitions.items, repetitions.count);
}

static lz_tensor *repeat(const lz_py_call *call) {
    int axis;
    lz_tensor *x = lz_py_along_axis(call, &axis);
    return lz_repeat(x, axis, lz_py_as_integer(call->np, call->arguments[1]));
}

// Item `index` of v, after v is broadcast to `length` items. A lone value stands for all of them.
static lz_py_value broadcast_item(lz_numpy *np, lz_py_value v, int index, int length) {
    if (!lz_py_is_sequence(v))
        return v;
    if (v.count != 1 && v.count != length)
        lz_py_raise(np, v.origin, LZ_ERROR_SHAPE, "expected 1 or %d items, not %d", length,
                    v.count);
    return v.items[v.count == 1 ? 0 : index];
}

// pad's widths and values broadcast to a pair, before and after, for each axis. This gives one
// of them, where side 2k is before axis k and side 2k + 1 is after it.
static lz_py_value for_side(lz_numpy *np, lz_py_value v, int rank, int side) {
    if (lz_py_is_sequence(v) && v.count && lz_py_is_sequence(v.items[0]))
        v = broadcast_item(np, v, side / 2, rank);
    return broadcast_item(np, v, side % 2, 2);
}

static lz_py_value pad_values(const lz_py_call *call) {
    const lz_py_value mode = lz_py_argument(call, "mode");
    if (mode.kind == LZ_PY_STRING && !lz_spells(mode.string, "constant"))
        lz_py_raise(call->np, mode.origin, LZ_ERROR_VALUE, "pad has only the mode 'constant'");
    // A number in the position of NumPy's `mode` is taken as the value to pad with.
    return mode.kind == LZ_PY_STRING || lz_py_is_none(mode)
               ? lz_py_argument(call, "constant_values")
               : mode;
}

static lz_tensor *pad(const lz_py_call *call) {
    lz_numpy *np = call->np;
    lz_tensor *x = lz_py_array_argument(call, 0);
    const lz_py_value values = pad_values(call);
    const int rank = lz_rank(x);
    int64_t widths[2 * LZ_MAX_RANK];
    for (int side = 0; side < 2 * rank; side++)
        widths[side] = lz_py_as_integer(np, for_side(np, call->arguments[1], rank, side));
    if (!lz_py_is_sequence(values))
        return lz_pad(x, widths, 2 * rank, lz_py_as_operand(np, values));
    for (int side = 0; side < 2 * rank; side++) {
        int64_t one_side[2 * LZ_MAX_RANK] = {0};
        one_side[side] = widths[side];
        x = lz_pad(x, one_side, 2 * rank, lz_py_as_operand(np, for_side(np, values, rank, side)));
    }
    return x;
}

const lz_py_function lz_py_joining_functions[] = {
    {"concat", "arrays, axis=0", concat, {NULL}},
    {"stack", "arrays, axis=0", stack, {NULL}},
    {"hstack", "tup", hstack, {NULL}},
    {"vstack", "tup", vstack, {NULL}},
    {"unstack", "x, *, axis=0", NULL, .value_body = unstack},
    {"meshgrid", "*arrays, indexing=None", NULL, .value_body = meshgrid},
    {"len", "x", NULL, .value_body = len},
    {"tile", "A|x, reps|repetitions", tile, {NULL}},
    {"repeat", "a|x, repeats, axis=None", repeat, {NULL}},
    {"pad", "array|x, pad_width|widths, mode=None, *, constant_values=0", pad, {NULL}},
    {.name = NULL},
};
