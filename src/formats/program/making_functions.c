// Functions that make arrays. Each works out the dtype that NumPy would choose if none is given.
#include "formats/program/functions.h"
#include "graph/promote.h"

static lz_dtype dtype_or(const lz_call *call, lz_dtype otherwise) {
    return lz_as_dtype(call->p, lz_argument(call, "dtype"), otherwise);
}

static int64_t integer(const lz_call *call, const char *name) {
    return lz_as_integer(call->p, lz_argument(call, name));
}

static lz_tensor *asarray(const lz_call *call) {
    if (lz_is_none(lz_argument(call, "dtype")))
        return lz_array_argument(call, 0);
    return lz_as_array_of(call->p, call->arguments[0], dtype_or(call, LZ_FLOAT64));
}

// The row's `fill` for zeros and ones.
static lz_tensor *fill_value(const lz_call *call) {
    if (call->function->fill >= 0)
        return lz_float(call->p->ctx, call->function->fill);
    return lz_as_operand(call->p, lz_argument(call, "fill_value"));
}

static lz_tensor *full(const lz_call *call) {
    const lz_integers shape = lz_as_integers(call->p, call->arguments[0]);
    lz_tensor *value = fill_value(call);
    return lz_full(value, dtype_or(call, lz_dtype_of(value)), shape.items, shape.count);
}

static lz_tensor *full_like(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0), *value = fill_value(call);
    return lz_full(value, dtype_or(call, lz_dtype_of(x)), lz_shape(x), lz_rank(x));
}

static lz_tensor *arange(const lz_call *call) {
    lz_program *p = call->p;
    lz_value bounds[] = {call->arguments[0], call->arguments[1], call->arguments[2]};
    if (lz_is_none(bounds[1])) {
        bounds[1] = bounds[0];
        bounds[0].kind = LZ_VALUE_NONE;
    }
    if (lz_is_none(bounds[0]))
        bounds[0] = lz_int_value(call->at, 0);
    if (lz_is_none(bounds[2]))
        bounds[2] = lz_int_value(call->at, 1);
    lz_tensor *operands[3];
    lz_dtype dtype = LZ_INT64;
    for (int i = 0; i < 3; i++) {
        operands[i] = lz_as_operand(p, bounds[i]);
        if (lz_is_kind(lz_dtype_of(operands[i]), LZ_INEXACT) ||
            lz_dtype_of(operands[i]) == LZ_UINT64)
            dtype = LZ_FLOAT64;
    }
    return lz_arange(operands[0], operands[1], operands[2], dtype_or(call, dtype));
}

static lz_tensor *linspace(const lz_call *call) {
    lz_program *p = call->p;
    lz_tensor *start = lz_as_operand(p, call->arguments[0]);
    lz_tensor *stop = lz_as_operand(p, call->arguments[1]);
    const int64_t count = integer(call, "num");
    const bool endpoint = lz_as_flag(p, lz_argument(call, "endpoint"));
    lz_node *const bounds[] = {start->node, stop->node};
    const lz_dtype common = lz_common_dtype(bounds, 2);
    return lz_linspace(start, stop, count, endpoint,
                       dtype_or(call, lz_is_kind(common, LZ_INEXACT) ? common : LZ_FLOAT64));
}

static lz_integers matrix_shape(const lz_call *call) {
    const int64_t rows = lz_as_integer(call->p, call->arguments[0]);
    return (lz_integers){2, {rows, lz_is_none(lz_argument(call, "M")) ? rows : integer(call, "M")}};
}

static lz_tensor *eye(const lz_call *call) {
    const lz_integers shape = matrix_shape(call);
    const int64_t shift = lz_is_none(lz_argument(call, "k")) ? 0 : integer(call, "k");
    return lz_eye(call->p->ctx, shape.items[0], shape.items[1], shift, dtype_or(call, LZ_FLOAT64));
}

static lz_tensor *tri(const lz_call *call) {
    const lz_integers shape = matrix_shape(call);
    const int64_t shift = integer(call, "k");
    return lz_lower_triangle(lz_int(call->p->ctx, 1), shift, dtype_or(call, LZ_FLOAT64),
                             shape.items, 2);
}

static lz_tensor *triangle(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    return call->function->shifted(x, integer(call, "k"));
}

// An integer stays one if it can, since a double holds only 53 of its bits.
static lz_tensor *exact_bound(lz_program *p, lz_value v) {
    const double real = lz_as_real(p, v);
    return lz_is_whole(v) && !lz_fits_a_word(v.whole) ? lz_float(p->ctx, real)
                                                      : lz_as_operand(p, v);
}

static lz_tensor *uniform(const lz_call *call) {
    lz_program *p = call->p;
    const lz_integers shape = lz_as_integers(p, call->arguments[0]);
    lz_tensor *seed = lz_as_operand(p, call->arguments[1]);
    lz_tensor *low = exact_bound(p, call->arguments[2]), *high = exact_bound(p, call->arguments[3]);
    return lz_uniform_between(low, high, seed, dtype_or(call, LZ_FLOAT32), shape.items,
                              shape.count);
}

static lz_tensor *normal(const lz_call *call) {
    lz_program *p = call->p;
    const lz_integers shape = lz_as_integers(p, call->arguments[0]);
    lz_tensor *seed = lz_as_operand(p, call->arguments[1]);
    const double mean = lz_as_real(p, call->arguments[2]);
    const double deviation = lz_as_real(p, call->arguments[3]);
    return lz_normal_seeded(mean, deviation, seed, dtype_or(call, LZ_FLOAT32), shape.items,
                            shape.count);
}

const lz_function lz_making_functions[] = {
    {"asarray", "a|obj, dtype=None, *, copy=None", asarray, {NULL}},
    {"array", "a|obj, dtype=None, *, copy=True", asarray, {NULL}},
    {"copy", "a", asarray, {NULL}},
    {"zeros", "shape, dtype=None", full, .fill = 0},
    {"ones", "shape, dtype=None", full, .fill = 1},
    {"full", "shape, fill_value, dtype=None", full, .fill = -1},
    {"zeros_like", "a|x, dtype=None", full_like, .fill = 0},
    {"ones_like", "a|x, dtype=None", full_like, .fill = 1},
    {"full_like", "a|x, fill_value, dtype=None", full_like, .fill = -1},
    {"arange", "start=None, stop=None, step=None, dtype=None", arange, {NULL}},
    {"linspace", "start, stop, num=50, endpoint=True, *, dtype=None", linspace, {NULL}},
    {"eye", "N|n_rows, M|n_cols=None, k=0, dtype=None", eye, {NULL}},
    {"identity", "n, dtype=None", eye, {NULL}},
    {"tri", "N, M=None, k=0, dtype=None", tri, {NULL}},
    {"tril", "m|x, k=0", triangle, .shifted = lz_tril},
    {"triu", "m|x, k=0", triangle, .shifted = lz_triu},
    {"uniform", "shape, seed, low=0, high=1, dtype=None", uniform, {NULL}},
    {"normal", "shape, seed, mean|loc=0, std|scale=1, dtype=None", normal, {NULL}},
    {.name = NULL},
};
