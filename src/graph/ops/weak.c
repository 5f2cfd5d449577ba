// Weak scalars: the 0-d constants that stand for Python's numbers, and the operators between them.
//
// An operator takes weak nodes and gives one at once, with Python's value. Real numbers are
// computed by python_arithmetic.c, and complex ones here. A node holds only 64 bits, so an integer
// result that fits neither int64 nor uint64 is an error rather than wrapped.
#include "graph/ops/promote.h"

#include <lazuli/tensor.h>
#include <math.h>
#include <stdlib.h>

static lz_node *weak(lz_graph *g, lz_dtype dtype, lz_scalar value) {
    lz_node candidate = {.op = LZ_OP_CONSTANT, .dtype = dtype, .weak = true, .as.value = value};
    return lz_make(g, &candidate);
}

lz_node *lz_weaken(lz_graph *g, lz_node *x) {
    if (x->op == LZ_OP_CONSTANT)
        return weak(g, x->dtype, x->as.value);
    lz_node candidate = lz_like(LZ_OP_VIEW, x, &x, 1);
    candidate.weak = true;
    return lz_make(g, &candidate);
}

static _Noreturn void int_overflow(lz_graph *g) {
    lz_reject(g, LZ_ERROR_VALUE, "the result does not fit in a 64-bit integer");
}

static _Noreturn void float_overflow(lz_graph *g) {
    lz_reject(g, LZ_ERROR_VALUE, "the result is too large for a float");
}

static _Noreturn void undefined_for(lz_graph *g, lz_dtype dtype) {
    lz_reject(g, LZ_ERROR_DTYPE, "not defined for %s", lz_dtypes[dtype].name);
}

static _Noreturn void divide_by_zero(lz_graph *g) {
    lz_reject(g, LZ_ERROR_VALUE, "division by zero");
}

static lz_node *weak_bool(lz_graph *g, bool value) {
    return weak(g, LZ_BOOL, lz_scalar_from_int(value, LZ_BOOL));
}

lz_node *lz_weak_int(lz_graph *g, lz_wide value) {
    if (!lz_fits_64_bits(value))
        int_overflow(g);
    return weak(g, value > INT64_MAX ? LZ_UINT64 : LZ_INT64,
                (lz_scalar){.re.u64 = (uint64_t)value});
}

lz_node *lz_weak_float(lz_graph *g, double value) {
    return weak(g, LZ_FLOAT64, (lz_scalar){.re.f64 = value});
}

lz_tensor *lz_bool(lz_context *ctx, bool value) {
    LZ_BEGIN_IN(g, ctx);
    return lz_end(g, weak_bool(g, value));
}

lz_tensor *lz_int(lz_context *ctx, int64_t value) {
    LZ_BEGIN_IN(g, ctx);
    return lz_end(g, lz_weak_int(g, value));
}

lz_tensor *lz_uint(lz_context *ctx, uint64_t value) {
    LZ_BEGIN_IN(g, ctx);
    return lz_end(g, lz_weak_int(g, value));
}

lz_tensor *lz_float(lz_context *ctx, double value) {
    LZ_BEGIN_IN(g, ctx);
    return lz_end(g, lz_weak_float(g, value));
}

lz_tensor *lz_complex(lz_context *ctx, double re, double im) {
    LZ_BEGIN_IN(g, ctx);
    return lz_end(g, weak(g, LZ_COMPLEX128, (lz_scalar){.re.f64 = re, .im.f64 = im}));
}

static bool is_zero(lz_scalar x) { return x.re.f64 == 0 && x.im.f64 == 0; }

// Python multiplies out a complex number's small whole powers, so that 1j ** 2 is exactly -1.
static lz_scalar multiplied_out(lz_scalar base, int exponent) {
    const lz_scalar one = {.re.f64 = 1};
    lz_scalar result = one;
    for (int rest = abs(exponent); rest > 0; rest /= 2) {
        if (rest % 2)
            result = lz_scalar_apply(LZ_OP_MULTIPLY, LZ_COMPLEX128, result, base);
        base = lz_scalar_apply(LZ_OP_MULTIPLY, LZ_COMPLEX128, base, base);
    }
    return exponent < 0 ? lz_scalar_apply(LZ_OP_DIVIDE, LZ_COMPLEX128, one, result) : result;
}

static lz_node *on_complex(lz_graph *g, lz_op op, const lz_node *a, const lz_node *b) {
    const lz_scalar values[] = {lz_adapt(g, a, LZ_COMPLEX128), lz_adapt(g, b, LZ_COMPLEX128)};
    const double x = values[0].re.f64, y = values[1].re.f64;
    const bool orders = lz_ops[op].traits & LZ_COMPARES && !(lz_ops[op].traits & LZ_COMMUTES);
    if (orders || !lz_is_kind(LZ_COMPLEX128, lz_ops[op].kinds))
        undefined_for(g, LZ_COMPLEX128);
    const bool finite_power = op == LZ_OP_POW && isfinite(x) && isfinite(y);
    const bool inverts = finite_power && (y < 0 || values[1].im.f64 != 0);
    if ((op == LZ_OP_DIVIDE && is_zero(values[1])) || (inverts && is_zero(values[0])))
        divide_by_zero(g);
    const lz_dtype result_dtype = lz_result_dtype(op, LZ_COMPLEX128);
    lz_fault fault = {0};
    const bool small_power =
        finite_power && values[1].im.f64 == 0 && y == floor(y) && fabs(y) <= 100;
    const lz_scalar result = small_power
                                 ? multiplied_out(values[0], (int)y)
                                 : lz_expand_now(op, LZ_COMPLEX128, result_dtype, values, &fault);
    if (finite_power && (isinf(result.re.f64) || isinf(result.im.f64)))
        float_overflow(g);
    return weak(g, result_dtype, result);
}

static lz_number number_in(const lz_node *x) {
    if (x->dtype == LZ_FLOAT64)
        return (lz_number){LZ_NUMBER_FLOAT, .real = x->as.value.re.f64};
    return (lz_number){x->dtype == LZ_BOOL ? LZ_NUMBER_BOOL : LZ_NUMBER_INT,
                       .whole = lz_wide_of(x)};
}

lz_node *lz_weak_apply(lz_graph *g, lz_op op, lz_node *const *operands) {
    const lz_node *a = operands[0], *b = operands[lz_ops[op].arity - 1];
    if (a->dtype == LZ_COMPLEX128 || b->dtype == LZ_COMPLEX128)
        return on_complex(g, op, a, b);
    lz_number result;
    switch (lz_number_apply(op, number_in(a), number_in(b), &result)) {
    case LZ_NUMBER_OK: break;
    case LZ_NUMBER_IS_COMPLEX: return on_complex(g, op, a, b);
    case LZ_NUMBER_UNDEFINED: undefined_for(g, LZ_FLOAT64);
    case LZ_NUMBER_ZERO_DIVISION: divide_by_zero(g);
    case LZ_NUMBER_NEGATIVE_SHIFT: lz_reject(g, LZ_ERROR_VALUE, "the shift is negative");
    case LZ_NUMBER_INT_OVERFLOW: int_overflow(g);
    case LZ_NUMBER_FLOAT_OVERFLOW: float_overflow(g);
    }
    if (result.kind == LZ_NUMBER_FLOAT)
        return lz_weak_float(g, result.real);
    return result.kind == LZ_NUMBER_BOOL ? weak_bool(g, result.whole != 0)
                                         : lz_weak_int(g, result.whole);
}
