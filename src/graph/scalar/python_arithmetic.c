// Takes an operator and two real numbers, and gives the number that Python would, or the reason why
// Python would raise. Integers are computed exactly, with every overflow of 128 bits detected.
// Floats go through the same scalar code that kernels run.
#include "graph/scalar/python_arithmetic.h"

// The functions on integers return false if the result overflows.

static bool multiply(lz_wide a, lz_wide b, lz_wide *result) {
    return !__builtin_mul_overflow(a, b, result);
}

// Exponentiation by squaring, for an exponent that is not negative.
static bool power(lz_wide base, lz_wide exponent, lz_wide *result) {
    *result = exponent & 1 ? base : 1;
    while (exponent >>= 1)
        if (!multiply(base, base, &base) || (exponent & 1 && !multiply(*result, base, result)))
            return false;
    return true;
}

// The remainder has the divisor's sign. C's % traps on the least integer and -1.
static lz_wide modulo(lz_wide a, lz_wide b) {
    const lz_wide rest = b == -1 ? 0 : a % b;
    return rest && (rest < 0) != (b < 0) ? rest + b : rest;
}

static bool floor_divide(lz_wide a, lz_wide b, lz_wide *result) {
    if (b == -1)
        return multiply(a, b, result);
    *result = a / b - (a % b != modulo(a, b));
    return true;
}

static bool shift_left(lz_wide a, lz_wide count, lz_wide *result) {
    *result = 0;
    return a == 0 || (power(2, count, result) && multiply(a, *result, result));
}

static bool integer_result(lz_op op, lz_wide a, lz_wide b, lz_wide *result) {
    switch (op) {
    case LZ_OP_ADD: return !__builtin_add_overflow(a, b, result);
    case LZ_OP_SUBTRACT: return !__builtin_sub_overflow(a, b, result);
    case LZ_OP_NEGATIVE: return multiply(a, -1, result);
    case LZ_OP_MULTIPLY: return multiply(a, b, result);
    case LZ_OP_FLOOR_DIVIDE: return floor_divide(a, b, result);
    case LZ_OP_POW: return power(a, b, result);
    case LZ_OP_BITWISE_LEFT_SHIFT: return shift_left(a, b, result);
    case LZ_OP_BITWISE_RIGHT_SHIFT: *result = a >> (b < 127 ? b : 127); return true;
    case LZ_OP_REMAINDER: *result = modulo(a, b); return true;
    case LZ_OP_BITWISE_INVERT: *result = ~a; return true;
    case LZ_OP_BITWISE_AND: *result = a & b; return true;
    case LZ_OP_BITWISE_OR: *result = a | b; return true;
    case LZ_OP_BITWISE_XOR: *result = a ^ b; return true;
    default: *result = a; return true; // unary plus
    }
}

// a / b, rounded once. Converting each to a double first would round three times.
static double true_quotient(lz_wide a, lz_wide b) {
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

static lz_number_outcome on_integers(lz_op op, lz_number a, lz_number b, lz_number *result) {
    if (op == LZ_OP_DIVIDE) {
        *result = (lz_number){LZ_NUMBER_FLOAT, .real = true_quotient(a.whole, b.whole)};
        return LZ_NUMBER_OK;
    }
    if ((op == LZ_OP_BITWISE_LEFT_SHIFT || op == LZ_OP_BITWISE_RIGHT_SHIFT) && b.whole < 0)
        return LZ_NUMBER_NEGATIVE_SHIFT;
    // True & True is True, but True + True is 2.
    const bool logic = op == LZ_OP_BITWISE_AND || op == LZ_OP_BITWISE_OR || op == LZ_OP_BITWISE_XOR;
    result->kind = logic && a.kind == b.kind ? a.kind : LZ_NUMBER_INT;
    return integer_result(op, a.whole, b.whole, &result->whole) ? LZ_NUMBER_OK
                                                                : LZ_NUMBER_INT_OVERFLOW;
}

static lz_number_outcome on_floats(lz_op op, double a, double b, lz_number *result) {
    if (!lz_is_kind(LZ_FLOAT64, lz_ops[op].kinds))
        return LZ_NUMBER_UNDEFINED;
    const bool finite_power = op == LZ_OP_POW && isfinite(a) && isfinite(b);
    if (finite_power && a == 0 && b < 0)
        return LZ_NUMBER_ZERO_DIVISION;
    if (finite_power && a < 0 && b != floor(b))
        return LZ_NUMBER_IS_COMPLEX;
    const lz_scalar x = {.re.f64 = a}, y = {.re.f64 = b};
    *result = (lz_number){LZ_NUMBER_FLOAT, .real = lz_scalar_apply(op, LZ_FLOAT64, x, y).re.f64};
    return finite_power && isinf(result->real) ? LZ_NUMBER_FLOAT_OVERFLOW : LZ_NUMBER_OK;
}

static double to_double(lz_number n) {
    return n.kind == LZ_NUMBER_FLOAT ? n.real : (double)n.whole;
}

static bool compare_doubles(lz_op op, double a, double b) {
    const lz_scalar operands[] = {{.re.f64 = a}, {.re.f64 = b}};
    lz_fault fault = {0};
    return lz_expand_now(op, LZ_FLOAT64, LZ_BOOL, operands, &fault).re.i32 != 0;
}

bool lz_compare_wide(lz_op op, lz_wide a, lz_wide b) { return compare_doubles(op, a > b, b > a); }

// How far a number is above the double that it rounds to.
static lz_wide rounding_error(lz_number n) {
    // Halves are subtracted, because the largest integers round up to 2^127, which does not fit.
    const lz_wide half = n.kind == LZ_NUMBER_FLOAT ? 0 : (lz_wide)(to_double(n) / 2);
    return fabs(to_double(n)) < 0x1p53 || !half ? 0 : n.whole - half - half;
}

// Python compares exactly, even an int with a float. Rounding keeps the order of two numbers unless
// it makes them equal, and then what it took from each decides.
static bool compare(lz_op op, lz_number a, lz_number b) {
    if (to_double(a) != to_double(b))
        return compare_doubles(op, to_double(a), to_double(b));
    return lz_compare_wide(op, rounding_error(a), rounding_error(b));
}

lz_number_outcome lz_number_apply(lz_op op, lz_number a, lz_number b, lz_number *result) {
    if (!lz_is_elementwise(op) || !(lz_ops[op].traits & LZ_OPERATOR))
        return LZ_NUMBER_UNDEFINED;
    if (lz_ops[op].traits & LZ_COMPARES) {
        *result = (lz_number){LZ_NUMBER_BOOL, .whole = compare(op, a, b)};
        return LZ_NUMBER_OK;
    }
    const bool divides = op == LZ_OP_DIVIDE || op == LZ_OP_FLOOR_DIVIDE || op == LZ_OP_REMAINDER;
    if (divides && to_double(b) == 0)
        return LZ_NUMBER_ZERO_DIVISION;
    if (a.kind == LZ_NUMBER_FLOAT || b.kind == LZ_NUMBER_FLOAT || (op == LZ_OP_POW && b.whole < 0))
        return on_floats(op, to_double(a), to_double(b), result);
    return on_integers(op, a, b, result);
}
