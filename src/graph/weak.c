// Weak scalars, and operators on them alone, which follow Python. Its whole numbers have no bound,
// so a result that neither int64 nor uint64 holds is an error rather than wrapped.
#include "graph/promote.h"

#include <lazuli/tensor.h>
#include <math.h>
#include <stdlib.h>

static lz_node *weak(lz_graph *g, lz_dtype dtype, lz_scalar value) {
    lz_node want = {.op = LZ_OP_CONSTANT, .dtype = dtype, .weak = true, .as.value = value};
    return lz_make(g, &want);
}

static _Noreturn void overflow(lz_graph *g) {
    lz_reject(g, LZ_ERROR_VALUE, "the result does not fit in a 64-bit integer");
}

static _Noreturn void divide_by_zero(lz_graph *g) {
    lz_reject(g, LZ_ERROR_VALUE, "division by zero");
}

static lz_node *weak_bool(lz_graph *g, bool value) {
    return weak(g, LZ_BOOL, lz_scalar_from_int(value, LZ_BOOL));
}

lz_node *lz_weak_int(lz_graph *g, lz_wide value) {
    if (value < INT64_MIN || value > UINT64_MAX)
        overflow(g);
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

bool lz_compare_wide(lz_op op, lz_wide a, lz_wide b) {
    const lz_scalar order[] = {{.re.i64 = (a > b) - (a < b)}, {.re.i64 = 0}};
    lz_fault fault = LZ_FAULT_NONE;
    return lz_expand_now(op, LZ_INT64, LZ_BOOL, order, &fault).re.i32 != 0;
}

static lz_wide product(lz_graph *g, lz_wide a, lz_wide b) {
    if (__builtin_mul_overflow(a, b, &a))
        overflow(g);
    return a;
}

static lz_wide power(lz_graph *g, lz_wide base, lz_wide exponent) {
    lz_wide result = 1;
    for (; exponent > 0; exponent >>= 1) {
        if (exponent & 1)
            result = product(g, result, base);
        if (exponent > 1)
            base = product(g, base, base);
    }
    return result;
}

static lz_wide floor_quotient(lz_graph *g, lz_wide a, lz_wide b) {
    if (b == 0)
        divide_by_zero(g);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

// Two to the power of a shift. Any shift past 64 does what 65 does.
static lz_wide shift_factor(lz_graph *g, lz_wide count) {
    if (count < 0)
        lz_reject(g, LZ_ERROR_VALUE, "the shift is negative");
    return (lz_wide)1 << (count > 64 ? 65 : (int)count);
}

static lz_wide on_integers(lz_graph *g, lz_op op, lz_wide a, lz_wide b) {
    switch (op) {
    case LZ_OP_ADD: return a + b;
    case LZ_OP_SUBTRACT: return a - b;
    case LZ_OP_MULTIPLY: return product(g, a, b);
    case LZ_OP_FLOOR_DIVIDE: return floor_quotient(g, a, b);
    case LZ_OP_REMAINDER: return a - floor_quotient(g, a, b) * b;
    case LZ_OP_POW: return power(g, a, b);
    case LZ_OP_NEGATIVE: return -a;
    case LZ_OP_BITWISE_INVERT: return ~a;
    case LZ_OP_BITWISE_AND: return a & b;
    case LZ_OP_BITWISE_OR: return a | b;
    case LZ_OP_BITWISE_XOR: return a ^ b;
    case LZ_OP_BITWISE_LEFT_SHIFT: return product(g, a, shift_factor(g, b));
    case LZ_OP_BITWISE_RIGHT_SHIFT: return floor_quotient(g, a, shift_factor(g, b));
    default: return a; // positive
    }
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

static lz_node *on_floats(lz_graph *g, lz_op op, lz_dtype dtype, const lz_node *a,
                          const lz_node *b) {
    const lz_scalar values[] = {lz_adapt(g, a, dtype), lz_adapt(g, b, dtype)};
    const double x = values[0].re.f64, y = values[1].re.f64;
    const bool orders = lz_ops[op].traits & LZ_COMPARES && !(lz_ops[op].traits & LZ_COMMUTES);
    if (!lz_is_kind(dtype, orders ? LZ_REALS : lz_ops[op].kinds))
        lz_reject(g, LZ_ERROR_DTYPE, "not defined for %s", lz_dtypes[dtype].name);
    const bool divides = op == LZ_OP_DIVIDE || op == LZ_OP_FLOOR_DIVIDE || op == LZ_OP_REMAINDER;
    const bool finite_power = op == LZ_OP_POW && isfinite(x) && isfinite(y);
    const bool inverts = finite_power && (y < 0 || values[1].im.f64 != 0);
    if ((divides && is_zero(values[1])) || (inverts && is_zero(values[0])))
        divide_by_zero(g);
    if (finite_power && x < 0 && y != floor(y))
        dtype = LZ_COMPLEX128;
    const lz_dtype result_dtype = lz_result_dtype(op, dtype);
    lz_fault fault = LZ_FAULT_NONE;
    const bool small_complex_power = finite_power && dtype == LZ_COMPLEX128 &&
                                     values[1].im.f64 == 0 && y == floor(y) && fabs(y) <= 100;
    const lz_scalar result = small_complex_power
                                 ? multiplied_out(values[0], (int)y)
                                 : lz_expand_now(op, dtype, result_dtype, values, &fault);
    if (finite_power && (isinf(result.re.f64) || isinf(result.im.f64)))
        lz_reject(g, LZ_ERROR_VALUE, "the result is too large for a float");
    return weak(g, result_dtype, result);
}

lz_node *lz_weak_apply(lz_graph *g, lz_op op, lz_node *const *operands) {
    const int arity = lz_ops[op].arity;
    const lz_node *a = operands[0], *b = operands[arity - 1];
    const lz_dtype dtype = lz_common_dtype(operands, arity);
    if (lz_is_kind(dtype, LZ_INEXACT))
        return on_floats(g, op, dtype, a, b);
    if (op == LZ_OP_DIVIDE || (op == LZ_OP_POW && lz_wide_of(b) < 0))
        return on_floats(g, op, LZ_FLOAT64, a, b);
    if (lz_ops[op].traits & LZ_COMPARES)
        return weak_bool(g, lz_compare_wide(op, lz_wide_of(a), lz_wide_of(b)));
    const lz_wide result = on_integers(g, op, lz_wide_of(a), lz_wide_of(b));
    const bool logic = op == LZ_OP_BITWISE_AND || op == LZ_OP_BITWISE_OR || op == LZ_OP_BITWISE_XOR;
    return logic && dtype == LZ_BOOL ? weak_bool(g, result != 0) : lz_weak_int(g, result);
}
