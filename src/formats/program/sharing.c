// Turns the tensor that a function gives into the kind of result that NumPy's would be: a scalar, a
// new array, a view of the first argument, or that argument itself. Only `+=` and its like can tell
// these apart; see memory.c.
#include "formats/program/functions.h"

// Any other function gives a new array.
static const char *const give_views[] = {
    "expand_dims", "flip",    "imag",    "matrix_transpose", "moveaxis",  "permute_dims", "ravel",
    "real",        "reshape", "squeeze", "swapaxes",         "transpose", "view",
};
static const char *const give_read_only_views[] = {
    "broadcast_to",
    "diagonal",
    "sliding_window_view",
};

// Any other function gives a scalar for a result with no axes.
static const char *const give_0d_arrays[] = {
    "array", "asarray", "copy", "full",      "full_like", "normal", "ones",  "ones_like",  "pad",
    "roll",  "set",     "tile", "tensordot", "uniform",   "where",  "zeros", "zeros_like",
};

static bool is_named(const lz_call *call, const char *name) {
    return !strcmp(call->function->name, name);
}

static bool is_among(const lz_call *call, const char *const *names, int count) {
    for (int i = 0; i < count; i++)
        if (is_named(call, names[i]))
            return true;
    return false;
}

// Whether the function skips the copy when it has nothing to do.
static bool may_give_argument(const lz_call *call, bool copies) {
    if (is_named(call, "diff"))
        return lz_as_integer(call->p, lz_argument(call, "n")) == 0;
    if (is_named(call, "real") || (is_named(call, "conj") && call->as_method))
        return lz_is_kind(lz_dtype_of(call->arguments[0].tensor), LZ_REALS);
    return !copies &&
           (is_named(call, "array") || is_named(call, "asarray") || is_named(call, "astype"));
}

lz_value lz_result_of(const lz_call *call, lz_tensor *t) {
    lz_program *p = call->p;
    lz_value x = call->arguments[0];
    const bool of_array = lz_is_array(x);
    x.at = call->at;
    const lz_value copy = lz_argument(call, "copy");
    const bool copies = !lz_is_none(copy) && lz_as_flag(p, copy);

    if (of_array && lz_dtype_of(t) == lz_dtype_of(x.tensor) && may_give_argument(call, copies))
        return x;
    const bool read_only =
        is_among(call, give_read_only_views, LZ_COUNT_OF(give_read_only_views)) ||
        (is_named(call, "diag") && lz_rank(t) == 1);
    if (is_named(call, "flip") && !lz_rank(t)) // NumPy's is x[()]
        return lz_tensor_value(p, call->at, t);
    if (of_array && (read_only || (!copies && is_among(call, give_views, LZ_COUNT_OF(give_views)))))
        return lz_view_value(p, x, t, (lz_view){.read_only = read_only});

    const bool of_scalar = call->as_method && !of_array && x.kind != LZ_VALUE_PLACE;
    if (lz_rank(t) || (of_array && is_named(call, "astype")) ||
        (!of_scalar && is_among(call, give_0d_arrays, LZ_COUNT_OF(give_0d_arrays))))
        return lz_array_value(p, call->at, t);
    return lz_tensor_value(p, call->at, t);
}
