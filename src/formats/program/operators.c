// What operators mean: Python's arithmetic on its own numbers and sequences, and NumPy's as soon
// as an array takes part.
#include "formats/program/functions.h"

#include <math.h>

static _Noreturn void overflow(lz_program *p, const char *at) {
    lz_reject_text(p, at, LZ_ERROR_VALUE, "this integer is too large; write it as a float");
}

static lz_whole sum(lz_program *p, const char *at, lz_whole a, lz_whole b) {
    if (__builtin_add_overflow(a, b, &a))
        overflow(p, at);
    return a;
}

static lz_whole product(lz_program *p, const char *at, lz_whole a, lz_whole b) {
    if (__builtin_mul_overflow(a, b, &a))
        overflow(p, at);
    return a;
}

static lz_whole power(lz_program *p, const char *at, lz_whole base, lz_whole exponent) {
    lz_whole result = exponent & 1 ? base : 1;
    while (exponent >>= 1) {
        base = product(p, at, base, base);
        if (exponent & 1)
            result = product(p, at, result, base);
    }
    return result;
}

static lz_whole modulo(lz_whole a, lz_whole b) {
    const lz_whole rest = b == -1 ? 0 : a % b;
    return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}

static lz_whole quotient(lz_program *p, const char *at, lz_whole a, lz_whole b) {
    return b == -1 ? product(p, at, a, b) : a / b - (a % b != modulo(a, b));
}

static lz_whole shift(lz_program *p, lz_pending infix, lz_whole a, lz_whole count) {
    if (count < 0)
        lz_reject_text(p, infix.at, LZ_ERROR_VALUE, "a shift count cannot be negative");
    if (infix.what->op == LZ_OP_BITWISE_RIGHT_SHIFT)
        return a >> (count < 127 ? count : 127);
    return a ? product(p, infix.at, a, power(p, infix.at, 2, count)) : 0;
}

// a / b, rounded once. Converting each to a double first would round three times.
static double true_quotient(lz_whole a, lz_whole b) {
    __extension__ typedef unsigned __int128 magnitude;
    const magnitude dividend = a < 0 ? -(magnitude)a : (magnitude)a;
    const magnitude divisor = b < 0 ? -(magnitude)b : (magnitude)b;
    magnitude bits = dividend / divisor, rest = dividend % divisor;
    int exponent = 0;
    // Long division, until the last bit is too small to matter except in breaking a tie.
    for (; rest && bits >> 55 == 0; exponent--) {
        bits = 2 * bits + (2 * rest >= divisor);
        rest = 2 * rest % divisor;
    }
    const double size = ldexp((double)(bits | (rest != 0)), exponent);
    return (a < 0) != (b < 0) ? -size : size;
}

// Each of these answers false to leave the operator to a more general rule.

static bool on_wholes(lz_program *p, lz_pending infix, lz_value left, lz_value right,
                      lz_value *result) {
    const char *at = infix.at;
    const lz_whole a = left.whole, b = right.whole;
    const lz_value_kind bits = left.kind == right.kind ? left.kind : LZ_VALUE_INT;
    *result = lz_int_value(left.at, 0);
    switch (infix.what->op) {
    case LZ_OP_ADD: result->whole = sum(p, at, a, b); return true;
    case LZ_OP_SUBTRACT: result->whole = sum(p, at, a, product(p, at, b, -1)); return true;
    case LZ_OP_MULTIPLY: result->whole = product(p, at, a, b); return true;
    case LZ_OP_DIVIDE: *result = lz_float_value(left.at, true_quotient(a, b)); return true;
    case LZ_OP_FLOOR_DIVIDE: result->whole = quotient(p, at, a, b); return true;
    case LZ_OP_REMAINDER: result->whole = modulo(a, b); return true;
    case LZ_OP_POW: result->whole = b < 0 ? 0 : power(p, at, a, b); return b >= 0;
    case LZ_OP_BITWISE_LEFT_SHIFT:
    case LZ_OP_BITWISE_RIGHT_SHIFT: result->whole = shift(p, infix, a, b); return true;
    case LZ_OP_BITWISE_AND: *result = (lz_value){bits, left.at, .whole = a & b}; return true;
    case LZ_OP_BITWISE_OR: *result = (lz_value){bits, left.at, .whole = a | b}; return true;
    case LZ_OP_BITWISE_XOR: *result = (lz_value){bits, left.at, .whole = a ^ b}; return true;
    default: return false;
    }
}

static bool on_reals(lz_op op, double a, double b, double *result) {
    switch (op) {
    case LZ_OP_ADD: *result = a + b; return true;
    case LZ_OP_SUBTRACT: *result = a - b; return true;
    case LZ_OP_MULTIPLY: *result = a * b; return true;
    case LZ_OP_DIVIDE: *result = a / b; return true;
    case LZ_OP_POW: *result = pow(a, b); return true;
    default: return false;
    }
}

static lz_value on_arrays(lz_program *p, lz_pending infix, lz_value a, lz_value b) {
    const lz_op op = infix.what->op;
    // NumPy's x**2 is square(x), which unlike pow(x, 2) is int8 for bools.
    const bool squares_bools = op == LZ_OP_POW && b.kind == LZ_VALUE_INT && b.whole == 2 &&
                               a.kind == LZ_VALUE_TENSOR && lz_dtype_of(a.tensor) == LZ_BOOL &&
                               lz_rank(a.tensor);
    lz_tensor *t =
        squares_bools
            ? lz_square(lz_contents(p, a))
            : lz_on_pair(p, op == LZ_OP_MATMUL ? lz_matmul : lz_elementwise_functions[op].of_2, a,
                         b);
    return lz_tensor_value(p, a.at, lz_checked(p, infix.at, t));
}

// Python compares exactly. Numbers that round to one double are whole, so they compare as integers.
static lz_value compare(lz_program *p, lz_pending infix, lz_value left, lz_value right) {
    double a = lz_as_real(p, left), b = lz_as_real(p, right);
    if (a == b && (lz_is_whole(left) || lz_is_whole(right))) {
        const lz_whole x = lz_python_int(p, left).whole, y = lz_python_int(p, right).whole;
        a = x > y;
        b = y > x;
    }
    return on_arrays(p, infix, lz_float_value(left.at, a), lz_float_value(right.at, b));
}

static lz_value on_numbers(lz_program *p, lz_pending infix, lz_value left, lz_value right) {
    const lz_op op = infix.what->op;
    const double a = lz_as_real(p, left), b = lz_as_real(p, right);
    const bool divides = op == LZ_OP_DIVIDE || op == LZ_OP_FLOOR_DIVIDE || op == LZ_OP_REMAINDER;
    if (divides ? b == 0 : op == LZ_OP_POW && a == 0 && b < 0 && isfinite(b))
        lz_reject_text(p, infix.at, LZ_ERROR_VALUE, "division by zero");

    lz_value result;
    if (lz_is_whole(left) && lz_is_whole(right) && on_wholes(p, infix, left, right, &result))
        return result;
    if (lz_ops[op].traits & LZ_COMPARES)
        return compare(p, infix, left, right);
    if (op == LZ_OP_POW && a < 0 && isfinite(a) && isfinite(b) && b != floor(b))
        return on_arrays(p, infix, lz_tensor_value(p, left.at, lz_complex(p->ctx, a, 0)), right);
    result = lz_float_value(left.at, 0);
    if (!on_reals(op, a, b, &result.real))
        return on_arrays(p, infix, left, right);
    if (op == LZ_OP_POW && isinf(result.real) && isfinite(a) && isfinite(b))
        lz_reject_text(p, infix.at, LZ_ERROR_VALUE,
                       "this power is too large for a float; write inf");
    return result;
}

static lz_value concatenate(lz_program *p, lz_value a, lz_value b) {
    lz_value both = a;
    lz_value *items = lz_new_sequence(p, &both, (lz_whole)a.count + b.count);
    for (int i = 0; i < both.count; i++)
        items[i] = i < a.count ? a.items[i] : b.items[i - a.count];
    return both;
}

static lz_value repeat(lz_program *p, lz_value sequence, lz_value times) {
    const int64_t count = lz_as_integer(p, times);
    lz_value all = sequence;
    lz_value *items = lz_new_sequence(p, &all, count > 0 ? (lz_whole)count * sequence.count : 0);
    for (int i = 0; i < all.count; i++)
        items[i] = sequence.items[i % sequence.count];
    return all;
}

// NumPy's integer scalars repeat a list, as Python's integers do.
static bool is_count(lz_value v) {
    return lz_is_whole(v) || (v.kind == LZ_VALUE_TENSOR && !v.array &&
                              lz_is_kind(lz_dtype_of(v.tensor), LZ_INTEGERS));
}

// Whether v makes an array of a tuple or list on the other side of an operator.
static bool converts_lists(const lz_program *p, lz_op op, lz_value v) {
    return v.kind == LZ_VALUE_TENSOR && !lz_is_python_number(p, v) &&
           !(op == LZ_OP_MULTIPLY && is_count(v));
}

static lz_value on_sequences(lz_program *p, lz_pending infix, lz_value a, lz_value b) {
    if (infix.what->op == LZ_OP_ADD && a.kind == b.kind)
        return concatenate(p, a, b);
    if (infix.what->op == LZ_OP_MULTIPLY && (is_count(a) || is_count(b)))
        return is_count(a) ? repeat(p, b, a) : repeat(p, a, b);
    lz_reject_text(p, infix.at, LZ_ERROR_SYNTAX, "'%s' does not apply to %s and %s; use asarray",
                   infix.what->symbol, lz_describe_value(p, a), lz_describe_value(p, b));
}

lz_value lz_apply_infix(lz_program *p, lz_pending infix, lz_value a, lz_value b) {
    if (lz_is_real(a) && lz_is_real(b))
        return on_numbers(p, infix, a, b);
    const lz_op op = infix.what->op;
    if ((lz_is_sequence(a) || lz_is_sequence(b)) && !converts_lists(p, op, a) &&
        !converts_lists(p, op, b))
        return on_sequences(p, infix, a, b);
    return on_arrays(p, infix, a, b);
}

lz_value lz_apply_prefix(lz_program *p, lz_pending prefix, lz_value x) {
    const lz_op op = prefix.what->op;
    const int sign = op == LZ_OP_NEGATIVE ? -1 : 1;
    if (lz_is_whole(x))
        return lz_int_value(prefix.at, op == LZ_OP_BITWISE_INVERT
                                           ? ~x.whole
                                           : product(p, prefix.at, x.whole, sign));
    if (x.kind == LZ_VALUE_FLOAT && op != LZ_OP_BITWISE_INVERT)
        return lz_float_value(prefix.at, sign < 0 ? -x.real : x.real);
    if (lz_is_sequence(x))
        lz_reject_value(p, x, "a number or an array");
    return lz_tensor_value(p, prefix.at, lz_elementwise_functions[op].of_1(lz_as_operand(p, x)));
}
