// Elementwise functions. Those in the op table come from it, so a new op needs nothing here.
#include "formats/program/functions.h"
#include "graph/promote.h"

#include <math.h>

// NumPy converts a Python int that no integer dtype holds, if the other operand is a float.
lz_tensor *lz_operand_beside(lz_program *p, lz_value v, lz_value other) {
    const bool huge = v.kind == LZ_VALUE_INT && !lz_fits_a_word(v.whole);
    const bool inexact = other.kind == LZ_VALUE_TENSOR
                             ? lz_is_kind(lz_dtype_of(other.tensor), LZ_INEXACT)
                             : other.kind == LZ_VALUE_FLOAT;
    return lz_as_operand(p, huge && inexact ? lz_float_value(v.at, (double)v.whole) : v);
}

lz_tensor *lz_on_pair(lz_program *p, lz_tensor *(*op)(lz_tensor *a, lz_tensor *b), lz_value a,
                      lz_value b) {
    lz_tensor *left = lz_operand_beside(p, a, b);
    return op(left, lz_operand_beside(p, b, a));
}

static lz_tensor *on_pair(const lz_call *call) {
    lz_value a = call->arguments[0];
    const lz_value b = call->arguments[1];
    // Two Python numbers follow NumPy's rules here, not Python's: add(True, True) is True.
    if (lz_is_python_number(call->p, a) && lz_is_python_number(call->p, b))
        a = lz_tensor_value(call->p, a.at, lz_array_argument(call, 0));
    return lz_on_pair(call->p, call->function->of_2, a, b);
}

#define TAKING_1(function) "x", lz_call_on_array, .of_1 = function
#define TAKING_2(function) "x1, x2", on_pair, .of_2 = function
#define AS_FUNCTION(op, function, arity, ...) \
    [op] = {&#function[sizeof "lz_" - 1], TAKING_##arity(function)},

const lz_function lz_elementwise_functions[] = {LZ_ELEMENTWISE_OPS(AS_FUNCTION){.name = NULL}};

static lz_tensor *where(const lz_call *call) {
    lz_tensor *condition = lz_array_argument(call, 0);
    lz_tensor *a = lz_operand_beside(call->p, call->arguments[1], call->arguments[2]);
    return lz_where(condition, a,
                    lz_operand_beside(call->p, call->arguments[2], call->arguments[1]));
}

static lz_tensor *limit(const lz_call *call, const char *name) {
    const lz_value v = lz_argument(call, name);
    return lz_is_none(v) ? NULL : lz_operand_beside(call->p, v, call->arguments[0]);
}

static lz_tensor *clip(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0), *low = limit(call, "min");
    return lz_clip(x, low, limit(call, "max"));
}

static lz_dtype dtype_argument(const lz_call *call) {
    return lz_as_dtype(call->p, lz_argument(call, "dtype"), LZ_FLOAT64);
}

static lz_tensor *astype(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    return lz_astype(x, dtype_argument(call));
}

static lz_tensor *bitcast(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    return lz_bitcast(x, dtype_argument(call));
}

// Scales, rounds and scales back, as NumPy does.
static lz_tensor *round_to(const lz_call *call) {
    lz_tensor *x = lz_array_argument(call, 0);
    const int64_t decimals = lz_as_integer(call->p, lz_argument(call, "decimals"));
    if (!decimals || (decimals > 0 && lz_is_kind(lz_dtype_of(x), LZ_INTEGERS)))
        return lz_round(x);
    lz_tensor *scale = lz_float(call->p->ctx, pow(10, fabs((double)decimals)));
    if (lz_dtype_of(x) == LZ_BOOL || lz_is_kind(lz_dtype_of(x), LZ_KIND_COMPLEX))
        lz_reject_value(call->p, call->arguments[0], "integers or floats to round to decimals");
    lz_tensor *rounded = decimals > 0 ? lz_divide(lz_round(lz_multiply(x, scale)), scale)
                                      : lz_multiply(lz_round(lz_divide(x, scale)), scale);
    return lz_astype(rounded, lz_dtype_of(x));
}

// Unlike round, rint gives integers the dtype that NumPy's float functions do.
static lz_tensor *rint_of(lz_tensor *x) {
    const lz_dtype dtype = lz_dtype_of(x);
    return lz_round(lz_is_kind(dtype, LZ_EXACT) ? lz_astype(x, lz_promote(dtype, LZ_FLOAT16)) : x);
}

static lz_tensor *angle_of(lz_tensor *z) {
    const bool real = lz_is_kind(lz_dtype_of(z), LZ_REALS);
    return lz_atan2(real ? lz_int(lz_context_of(z), 0) : lz_imag(z), lz_real(z));
}

const lz_function lz_math_functions[] = {
    {"where", "condition, x, y", where, {NULL}},
    {"clip", "a|x, min|a_min=None, max|a_max=None", clip, {NULL}},
    {"astype", "x, dtype, *, copy=True", astype, {NULL}},
    {"bitcast", "x, dtype", bitcast, {NULL}},
    {"round", "a|x, decimals=0", round_to, {NULL}},
    {"conj", TAKING_1(lz_conj)},
    {"rint", TAKING_1(rint_of)},
    {"angle", TAKING_1(angle_of)},
    {.name = NULL},
};
