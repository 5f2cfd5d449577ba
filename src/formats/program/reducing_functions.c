// Reductions, running totals, differences and products.
#include "formats/program/functions.h"
#include "graph/promote.h"

#include <limits.h>

// A `dtype` argument is both what elements are converted to and what the result has.
static lz_tensor *in_dtype(const lz_call *call, lz_tensor *x) {
    const lz_value dtype = lz_argument(call, "dtype");
    return lz_is_none(dtype) ? x : lz_astype(x, lz_as_dtype(call->p, dtype, LZ_FLOAT64));
}

static bool flag(const lz_call *call, const char *name) {
    const lz_value v = lz_argument(call, name);
    return !lz_is_none(v) && lz_as_flag(call->p, v);
}

static lz_axes reduced_axes(const lz_call *call) {
    const lz_value axis = lz_argument(call, "axis");
    if (axis.kind == LZ_VALUE_LIST)
        lz_reject_value(call->p, axis, "an axis or a tuple of axes");
    return lz_as_axes(call->p, axis);
}

static lz_tensor *reduce(const lz_call *call) {
    lz_tensor *x = in_dtype(call, lz_array_argument(call, 0));
    lz_axes axes = reduced_axes(call);
    // Except in a mean, NumPy lets a lone axis of 0 or -1 name the whole of a 0-d array.
    const lz_value axis = lz_argument(call, "axis");
    if (!lz_rank(x) && axis.kind == LZ_VALUE_INT && (axis.whole == 0 || axis.whole == -1) &&
        call->function->reduce != lz_mean)
        axes.count = -1;
    return in_dtype(call,
                    call->function->reduce(x, axes.items, axes.count, flag(call, "keepdims")));
}

static lz_tensor *arg_reduce(const lz_call *call) {
    const lz_value axis = lz_argument(call, "axis");
    if (lz_is_sequence(axis))
        lz_reject_value(call->p, axis, "one axis");
    return reduce(call);
}

static void require_inexact_dtype(const lz_call *call) {
    const lz_value dtype = lz_argument(call, "dtype");
    if (!lz_is_kind(lz_as_dtype(call->p, dtype, LZ_FLOAT64), LZ_INEXACT))
        lz_reject_text(call->p, dtype.at, LZ_ERROR_DTYPE, "%s takes a float or complex dtype",
                       call->function->name);
}

static lz_tensor *mean(const lz_call *call) {
    require_inexact_dtype(call);
    return reduce(call);
}

static lz_tensor *spread(const lz_call *call) {
    require_inexact_dtype(call);
    lz_tensor *x = lz_array_argument(call, 0);
    // Only the result is narrowed: rounding the elements would lose their differences.
    const lz_dtype own = lz_dtype_of(x);
    x = lz_astype(x, lz_promote(own, lz_as_dtype(call->p, lz_argument(call, "dtype"), own)));
    const lz_axes axes = reduced_axes(call);
    const double ddof = lz_as_real(call->p, lz_argument(call, "ddof"));
    return in_dtype(
        call, call->function->spread(x, axes.items, axes.count, flag(call, "keepdims"), ddof));
}

// The Euclidean norm of vectors, or the Frobenius norm of matrices.
static lz_tensor *norm(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    const lz_axes axes = reduced_axes(call);
    const lz_value order = lz_argument(call, "ord");
    const bool of_vectors = (axes.count < 0 ? lz_rank(x) : axes.count) == 1;
    if (!lz_is_none(order) && !(of_vectors && lz_is_real(order) && lz_as_real(call->p, order) == 2))
        lz_reject_text(call->p, order.at, LZ_ERROR_VALUE, "norm takes only its default order");
    const lz_dtype dtype = lz_is_kind(lz_dtype_of(x), LZ_INEXACT) ? lz_dtype_of(x) : LZ_FLOAT64;
    // Squares need twice the exponent range, and bfloat16 already has all of float32's.
    x = lz_astype(x, dtype == LZ_BFLOAT16 ? LZ_FLOAT64 : lz_promote(dtype, LZ_FLOAT32));
    lz_tensor *squares = lz_real(lz_multiply(lz_conj(x), x));
    lz_tensor *root = lz_sqrt(lz_sum(squares, axes.items, axes.count, flag(call, "keepdims")));
    return lz_astype(root, lz_dtypes[dtype].part);
}

static lz_tensor *trace(const lz_call *call) {
    lz_tensor *diagonal = in_dtype(call, lz_call_diagonal(call));
    return in_dtype(call, lz_sum(diagonal, LZ_AXES(-1), false));
}

static lz_tensor *scan(const lz_call *call) {
    int axis;
    lz_tensor *x = lz_along_axis(call, &axis);
    x = in_dtype(call, x);
    return in_dtype(call, call->function->scan(x, axis, flag(call, "include_initial")));
}

// Unlike cumsum, the standard's functions do not flatten.
static lz_tensor *standard_scan(const lz_call *call) {
    if (lz_is_none(lz_argument(call, "axis")) && lz_rank(lz_array_argument(call, 0)) > 1)
        lz_reject_text(call->p, call->at, LZ_ERROR_SHAPE, "%s needs an axis for %s",
                       call->function->name, lz_describe_value(call->p, call->arguments[0]));
    return scan(call);
}

// What diff puts before or after x. A scalar becomes one slab.
static lz_tensor *border(lz_program *p, lz_value v, const lz_tensor *x, int axis) {
    lz_tensor *t = lz_as_array(p, v);
    int64_t shape[LZ_MAX_RANK];
    for (int i = 0; i < lz_rank(x); i++)
        shape[i] = i == axis ? 1 : lz_shape(x)[i];
    return lz_rank(t) ? t : lz_broadcast_to(t, shape, lz_rank(x));
}

static lz_tensor *diff(const lz_call *call) {
    lz_program *p = call->p;
    lz_tensor *x = lz_array_argument(call, 0), *pieces[3];
    const int64_t order = lz_as_integer(p, lz_argument(call, "n"));
    if (!order)
        return x;
    const int axis = lz_as_axis_of(p, lz_argument(call, "axis"), lz_rank(x));
    const lz_value before = lz_argument(call, "prepend"), after = lz_argument(call, "append");
    int count = 0;
    if (!lz_is_none(before))
        pieces[count++] = border(p, before, x, axis);
    pieces[count++] = x;
    if (!lz_is_none(after))
        pieces[count++] = border(p, after, x, axis);
    const int times = order < 0 ? -1 : order > INT_MAX ? INT_MAX : (int)order;
    if (count > 1)
        x = lz_checked(p, call->at, lz_concat(pieces, count, axis));
    if (times < lz_shape(x)[axis])                          // otherwise the result is empty
        lz_require_nodes(p, call->at, 3 * (lz_whole)times); // two views and their difference
    return lz_diff(x, axis, times);
}

static lz_tensor *vecdot(const lz_call *call) {
    lz_tensor *a = lz_array_argument(call, 0), *b = lz_array_argument(call, 1);
    return lz_vecdot(a, b, lz_as_axis(call->p, lz_argument(call, "axis")));
}

static lz_tensor *tensordot(const lz_call *call) {
    lz_program *p = call->p;
    lz_tensor *a = lz_array_argument(call, 0), *b = lz_array_argument(call, 1);
    const lz_value axes = lz_argument(call, "axes");
    lz_axes left = {0}, right = {0};
    if (lz_is_sequence(axes)) {
        if (axes.count != 2 || lz_is_none(axes.items[0]) || lz_is_none(axes.items[1]))
            lz_reject_text(p, axes.at, LZ_ERROR_SYNTAX,
                           "expected a count, or the axes of each operand");
        left = lz_as_axes(p, axes.items[0]);
        right = lz_as_axes(p, axes.items[1]);
    } else {
        left.count = right.count = lz_as_axis(p, axes);
        if (left.count < 0 || left.count > lz_rank(a) || left.count > lz_rank(b))
            lz_reject_text(p, axes.at, LZ_ERROR_SHAPE, "cannot sum over %d axes of ranks %d and %d",
                           left.count, lz_rank(a), lz_rank(b));
        for (int i = 0; i < left.count; i++) {
            left.items[i] = i - left.count;
            right.items[i] = i;
        }
    }
    return lz_tensordot(a, b, left.items, left.count, right.items, right.count);
}

static lz_tensor *flat(lz_tensor *x) { return lz_reshape(x, LZ_SHAPE(-1)); }
static lz_tensor *outer(lz_tensor *a, lz_tensor *b) { return lz_outer(flat(a), flat(b)); }
static lz_tensor *vdot(lz_tensor *a, lz_tensor *b) { return lz_vecdot(flat(a), flat(b), 0); }

static lz_tensor *dot(lz_tensor *a, lz_tensor *b) {
    if (!lz_rank(a) || !lz_rank(b))
        return lz_multiply(a, b);
    return lz_rank(b) <= 2 ? lz_matmul(a, b) : lz_tensordot(a, b, LZ_AXES(-1), LZ_AXES(-2));
}

static const char accumulating[] = "a|x, axis=None, dtype=None, out=None, keepdims=False";
static const char selecting[] = "a|x, axis=None, out=None, keepdims=False";
static const char locating[] = "a|x, axis=None, out=None, *, keepdims=False";
static const char spreading[] =
    "a|x, axis=None, dtype=None, out=None, ddof|correction=0, keepdims=False";
static const char running[] = "x, *, axis=None, dtype=None, include_initial=False";

const lz_function lz_reducing_functions[] = {
    {"sum", accumulating, reduce, .reduce = lz_sum},
    {"prod", accumulating, reduce, .reduce = lz_prod},
    {"mean", accumulating, mean, .reduce = lz_mean},
    {"min", selecting, reduce, .reduce = lz_min},
    {"max", selecting, reduce, .reduce = lz_max},
    {"all", selecting, reduce, .reduce = lz_all},
    {"any", selecting, reduce, .reduce = lz_any},
    {"count_nonzero", "a|x, axis=None, *, keepdims=False", reduce, .reduce = lz_count_nonzero},
    {"argmin", locating, arg_reduce, .reduce = lz_argmin},
    {"argmax", locating, arg_reduce, .reduce = lz_argmax},
    {"var", spreading, spread, .spread = lz_var},
    {"std", spreading, spread, .spread = lz_std},
    {"norm", "x, ord=None, axis=None, keepdims=False", norm, {NULL}},
    {"trace", "a, offset=0, axis1=0, axis2=1, dtype=None", trace, {NULL}},
    {"cumulative_sum", running, standard_scan, .scan = lz_cumulative_sum},
    {"cumulative_prod", running, standard_scan, .scan = lz_cumulative_prod},
    {"cumsum", "a, axis=None, dtype=None", scan, .scan = lz_cumulative_sum},
    {"cumprod", "a, axis=None, dtype=None", scan, .scan = lz_cumulative_prod},
    {"diff", "a|x, n=1, axis=-1, prepend=None, append=None", diff, {NULL}},
    {"matmul", "x1, x2", lz_call_on_arrays, .of_2 = lz_matmul},
    {"dot", "a, b", lz_call_on_arrays, .of_2 = dot},
    {"vdot", "a, b", lz_call_on_arrays, .of_2 = vdot},
    {"outer", "a|x1, b|x2", lz_call_on_arrays, .of_2 = outer},
    {"vecdot", "x1, x2, *, axis=-1", vecdot, {NULL}},
    {"tensordot", "a|x1, b|x2, axes=2", tensordot, {NULL}},
    {.name = NULL},
};

const lz_function lz_linalg_functions[] = {
    {"diagonal", "x, *, offset=0, axis1=-2, axis2=-1", lz_call_diagonal, {NULL}},
    {"trace", "x, *, offset=0, axis1=-2, axis2=-1, dtype=None", trace, {NULL}},
    {.name = NULL},
};
