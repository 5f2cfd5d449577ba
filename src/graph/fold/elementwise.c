// The folds of elementwise ops: constant evaluation, algebraic identities, and moving conjugates
// outwards. An identity is used only if it holds for NaNs, infinities and signed zeros too.
// ops/elementwise.c puts a commutative op's constant on the right, so the rules look only there.
#include "graph/fold/fold.h"

#include "graph/ops/elementwise.h"
#include "graph/ops/view.h"

#include <math.h>

static lz_node *compute_constant(lz_graph *g, const lz_node *candidate) {
    lz_scalar values[3] = {0};
    for (int i = 0; i < candidate->operand_count; i++) {
        if (candidate->operands[i]->op != LZ_OP_CONSTANT)
            return NULL;
        values[i] = candidate->operands[i]->as.value;
    }
    const lz_dtype from = candidate->operands[candidate->operand_count - 1]->dtype;
    lz_fault fault = {0};
    const lz_scalar value = lz_expand_now(candidate->op, from, candidate->dtype, values, &fault);
    if (fault.kind)
        lz_reject(g, LZ_ERROR_VALUE, "%s", lz_describe_fault(fault).chars);
    lz_node *constant = lz_constant_like(g, candidate, value);
    return candidate->size > 1 ? lz_folded(g, candidate, LZ_FOLD_CONSTANT_ELEMENTS, constant)
                               : constant;
}

// Returns the result if x's dtype alone decides it, as for floor or isnan of an integer, or else
// NULL.
static lz_node *settle_by_dtype(lz_graph *g, const lz_node *candidate, lz_node *x) {
    const bool exact = lz_is_kind(x->dtype, LZ_EXACT), real = lz_is_kind(x->dtype, LZ_REALS);
    switch (candidate->op) {
    case LZ_OP_POSITIVE: return x;
    case LZ_OP_ABS: return lz_is_kind(x->dtype, LZ_KIND_BOOL | LZ_KIND_UNSIGNED) ? x : NULL;
    case LZ_OP_REAL: return real ? x : NULL;
    case LZ_OP_IMAG: return real ? lz_constant_like(g, candidate, (lz_scalar){0}) : NULL;
    case LZ_OP_ISNAN:
    case LZ_OP_ISINF:
    case LZ_OP_ISFINITE:
        return exact
                   ? lz_constant_like(g, candidate,
                                      lz_scalar_from_int(candidate->op == LZ_OP_ISFINITE, LZ_BOOL))
                   : NULL;
    default: return exact && lz_ops[candidate->op].traits & LZ_KEEPS_EXACT ? x : NULL;
    }
}

// Whether every value of `from` survives a cast to `to`. Promotion implies that, with two
// exceptions that round: NumPy promotes 64-bit integers to float64, and JAX promotes any integer to
// bfloat16.
static bool is_lossless(lz_dtype from, lz_dtype to) {
    const bool rounds = lz_is_kind(from, LZ_INTEGERS) && lz_is_kind(to, LZ_INEXACT) &&
                        (lz_dtypes[from].size == 8 || to == LZ_BFLOAT16);
    return lz_promote(from, to) == to && !rounds;
}

// Ops that undo the one before them.
static lz_node *fold_inverse(lz_graph *g, const lz_node *candidate, const lz_node *x) {
    if (x->op == LZ_OP_MAKE_COMPLEX && (candidate->op == LZ_OP_REAL || candidate->op == LZ_OP_IMAG))
        return lz_folded(g, candidate, LZ_FOLD_PARTS, x->operands[candidate->op == LZ_OP_IMAG]);
    if (x->op != candidate->op)
        return NULL;
    lz_node *before = x->operands[0];
    if (x->op == LZ_OP_NEGATIVE || x->op == LZ_OP_BITWISE_INVERT || x->op == LZ_OP_LOGICAL_NOT)
        return lz_folded(g, candidate, LZ_FOLD_INVOLUTION, before);
    if (x->op == LZ_OP_CAST && before->dtype == candidate->dtype &&
        is_lossless(candidate->dtype, x->dtype))
        return lz_folded(g, candidate, LZ_FOLD_ROUND_TRIP, before);
    return NULL;
}

// Rebuilds `candidate` with each operand conjugated, which cancels the conjugation that it has.
static lz_node *with_conjugates(lz_graph *g, const lz_node *candidate) {
    lz_node *operands[3];
    for (int i = 0; i < candidate->operand_count; i++)
        operands[i] = lz_conjugate(g, candidate->operands[i]);
    lz_node plain = lz_like(candidate->op, candidate, operands, candidate->operand_count);
    return lz_make(g, &plain);
}

// Drops conjugations that an op ignores, and moves them out through an op that commutes with them,
// so that they may cancel another. Sums and products do not commute exactly: imaginary parts that
// cancel give +0, which a conjugation afterwards would turn into -0.
static lz_node *fold_conjugates(lz_graph *g, const lz_node *candidate) {
    for (int i = candidate->op == LZ_OP_WHERE; i < candidate->operand_count; i++)
        if (!lz_is_conjugated(candidate->operands[i]))
            return NULL;
    switch (candidate->op) {
    case LZ_OP_ABS:
    case LZ_OP_REAL:
    case LZ_OP_ISNAN:
    case LZ_OP_ISINF:
    case LZ_OP_ISFINITE:
    case LZ_OP_EQUAL:
    case LZ_OP_NOT_EQUAL:
        return lz_folded(g, candidate, LZ_FOLD_CONJ_IGNORED, with_conjugates(g, candidate));
    case LZ_OP_NEGATIVE:
    case LZ_OP_CAST:
    case LZ_OP_WHERE:
        return lz_folded(g, candidate, LZ_FOLD_CONJ_LIFTED,
                         lz_conjugate(g, with_conjugates(g, candidate)));
    default: return NULL;
    }
}

static lz_node *fold_unary(lz_graph *g, const lz_node *candidate) {
    lz_node *x = candidate->operands[0];
    if (candidate->op == LZ_OP_SQUARE)
        return lz_binary(g, LZ_OP_MULTIPLY, x, x);
    lz_node *settled = settle_by_dtype(g, candidate, x);
    return settled ? lz_folded(g, candidate, LZ_FOLD_SETTLED_BY_DTYPE, settled)
                   : fold_inverse(g, candidate, x);
}

static lz_node *fold_same_operands(lz_graph *g, const lz_node *candidate, lz_node *x) {
    switch (candidate->op) {
    case LZ_OP_MAXIMUM:
    case LZ_OP_MINIMUM:
    case LZ_OP_LOGICAL_AND:
    case LZ_OP_LOGICAL_OR:
    case LZ_OP_BITWISE_AND:
    case LZ_OP_BITWISE_OR: return lz_folded(g, candidate, LZ_FOLD_SAME_OPERANDS, x);
    case LZ_OP_SUBTRACT:
    case LZ_OP_LOGICAL_XOR:
    case LZ_OP_BITWISE_XOR:
        if (lz_is_kind(x->dtype, LZ_EXACT))
            return lz_folded(g, candidate, LZ_FOLD_SELF_CANCELS,
                             lz_constant_like(g, x, (lz_scalar){0}));
        return NULL;
    default: return NULL;
    }
}

static bool equals(const lz_node *constant, int64_t value) {
    return lz_same_scalar(constant->as.value, lz_scalar_from_int(value, constant->dtype));
}

static lz_node *fold_exact_constant(lz_graph *g, const lz_node *candidate, lz_node *x, lz_node *c) {
    const bool zero = equals(c, 0);
    switch (candidate->op) {
    case LZ_OP_ADD:
    case LZ_OP_SUBTRACT: return zero ? lz_folded(g, candidate, LZ_FOLD_PLUS_ZERO, x) : NULL;
    case LZ_OP_MULTIPLY:
    case LZ_OP_FLOOR_DIVIDE: // which gives 0 for a divisor of 0
        return zero           ? lz_folded(g, candidate, LZ_FOLD_ABSORBED, c)
               : equals(c, 1) ? lz_folded(g, candidate, LZ_FOLD_TIMES_ONE, x)
                              : NULL;
    case LZ_OP_LOGICAL_AND:
    case LZ_OP_BITWISE_AND:
        return zero            ? lz_folded(g, candidate, LZ_FOLD_ABSORBED, c)
               : equals(c, -1) ? lz_folded(g, candidate, LZ_FOLD_NEUTRAL_BITS, x)
                               : NULL;
    case LZ_OP_LOGICAL_OR:
    case LZ_OP_BITWISE_OR:
        return zero            ? lz_folded(g, candidate, LZ_FOLD_NEUTRAL_BITS, x)
               : equals(c, -1) ? lz_folded(g, candidate, LZ_FOLD_ABSORBED, c)
                               : NULL;
    case LZ_OP_LOGICAL_XOR:
    case LZ_OP_BITWISE_XOR:
    case LZ_OP_BITWISE_LEFT_SHIFT:
    case LZ_OP_BITWISE_RIGHT_SHIFT:
        return zero ? lz_folded(g, candidate, LZ_FOLD_NEUTRAL_BITS, x) : NULL;
    case LZ_OP_POW:
        if (lz_wide_of(c) < 0)
            lz_reject(g, LZ_ERROR_VALUE, "%s",
                      lz_describe_fault((lz_fault){.kind = LZ_FAULT_NEGATIVE_POWER}).chars);
        return NULL;
    default: return NULL;
    }
}

static lz_node *fold_real_factor(lz_graph *g, const lz_node *candidate, lz_node *x,
                                 const lz_node *c) {
    const double factor = lz_scalar_to_double(c->as.value, c->dtype);
    if (factor == 1)
        return lz_folded(g, candidate, LZ_FOLD_TIMES_ONE, x);
    if (factor == -1)
        return lz_folded(g, candidate, LZ_FOLD_TIMES_MINUS_ONE, lz_unary(g, LZ_OP_NEGATIVE, x));
    int exponent = 0;
    if (candidate->op != LZ_OP_DIVIDE || fabs(frexp(factor, &exponent)) != 0.5)
        return NULL;
    const lz_scalar reciprocal = lz_scalar_from_double(1 / factor, c->dtype);
    if (!lz_scalar_is_normal(reciprocal, c->dtype))
        return NULL;
    return lz_folded(g, candidate, LZ_FOLD_EXACT_RECIPROCAL,
                     lz_binary(g, LZ_OP_MULTIPLY, x, lz_constant_like(g, c, reciprocal)));
}

static lz_node *fold_inexact_constant(lz_graph *g, const lz_node *candidate, lz_node *x,
                                      const lz_node *c) {
    const lz_scalar zero = {0}, value = c->as.value;
    switch (candidate->op) {
    case LZ_OP_ADD:
        return lz_same_scalar(value, lz_scalar_apply(LZ_OP_NEGATIVE, c->dtype, zero, zero))
                   ? lz_folded(g, candidate, LZ_FOLD_PLUS_ZERO, x)
                   : NULL;
    case LZ_OP_SUBTRACT:
        return lz_same_scalar(value, zero) ? lz_folded(g, candidate, LZ_FOLD_PLUS_ZERO, x) : NULL;
    case LZ_OP_MULTIPLY:
    case LZ_OP_DIVIDE:
        return lz_is_kind(x->dtype, LZ_KIND_FLOAT) ? fold_real_factor(g, candidate, x, c) : NULL;
    default: return NULL;
    }
}

static lz_node *fold_binary(lz_graph *g, const lz_node *candidate) {
    lz_node *a = candidate->operands[0], *b = candidate->operands[1];
    if (a == b)
        return fold_same_operands(g, candidate, a);
    if (b->op != LZ_OP_CONSTANT)
        return NULL;
    return lz_is_kind(a->dtype, LZ_EXACT) ? fold_exact_constant(g, candidate, a, b)
                                          : fold_inexact_constant(g, candidate, a, b);
}

static lz_node *fold_where(lz_graph *g, const lz_node *candidate) {
    lz_node *condition = candidate->operands[0], *a = candidate->operands[1],
            *b = candidate->operands[2];
    if (condition->op == LZ_OP_CONSTANT)
        return lz_folded(g, candidate, LZ_FOLD_CONSTANT_CONDITION, equals(condition, 0) ? b : a);
    return a == b ? lz_folded(g, candidate, LZ_FOLD_SAME_OPERANDS, a) : NULL;
}

lz_node *lz_fold_elementwise(lz_graph *g, const lz_node *candidate) {
    lz_node *simpler = compute_constant(g, candidate);
    if (!simpler)
        simpler = candidate->operand_count == 1   ? fold_unary(g, candidate)
                  : candidate->operand_count == 2 ? fold_binary(g, candidate)
                                                  : fold_where(g, candidate);
    return simpler ? simpler : fold_conjugates(g, candidate);
}

// x ** n by repeated squaring, for n >= 1.
static lz_node *multiply_out(lz_graph *g, lz_node *x, int n) {
    lz_node *result = NULL;
    for (; n > 0; n /= 2) {
        if (n % 2)
            result = result ? lz_binary(g, LZ_OP_MULTIPLY, result, x) : x;
        if (n > 1)
            x = lz_binary(g, LZ_OP_MULTIPLY, x, x);
    }
    return result;
}

static lz_node *whole_power(lz_graph *g, lz_node *x, int n) {
    const lz_dtype dtype = x->dtype;
    if (n == 0)
        return lz_constant_like(g, x, lz_scalar_from_int(1, dtype));
    if (lz_is_kind(dtype, LZ_KIND_FLOAT) && (n > 2 || n < -1)) // a 16-bit float rounds only once
        x = lz_cast(g, x, lz_dtypes[dtype].machine);
    if (n < 0) // invert first: x * x can overflow although its reciprocal is not zero
        x = lz_unary(g, LZ_OP_RECIPROCAL, x);
    return lz_cast(g, multiply_out(g, x, n < 0 ? -n : n), dtype);
}

lz_node *lz_fold_scalar_power(lz_graph *g, lz_node *x, lz_scalar exponent) {
    const lz_scalar wide = lz_scalar_cast(exponent, x->dtype, LZ_COMPLEX128);
    const double n = wide.re.f64;
    if (wide.im.f64 != 0)
        return NULL;
    if (n == 0.5) {
        lz_note_fold(g, LZ_FOLD_HALF_POWER);
        return lz_unary(g, LZ_OP_SQRT, x);
    }
    // Integers multiply exactly. For floats, these powers stay within 3 ULP.
    const bool small = lz_is_kind(x->dtype, LZ_EXACT) ? 0 <= n && n <= 64 : -2 <= n && n <= 4;
    if (!small || n != floor(n))
        return NULL;
    lz_note_fold(g, LZ_FOLD_SMALL_POWER);
    return whole_power(g, x, (int)n);
}
