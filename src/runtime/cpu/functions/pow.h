// pow, written once for both widths. It needs FMA. float32.h or float64.h must come first.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_POW_H
#define LZ_RUNTIME_CPU_FUNCTIONS_POW_H

// A number held as an unevaluated sum, for more digits than one float has.
typedef struct two_parts {
    real high, low;
} two_parts;

// ln x = n ln 2 + 2 atanh s, with x = 2^n (1 + f) and s = f / (2 + f). The leading terms are summed
// without error, so what error there is lies in the last digits of *tail, which is 2 atanh s - 2s
// and below 0.0035.
INLINE two_parts long_log(real x, real *tail) {
    real n;
    const real f = split(x, &n) - 1, inverse = 1 / (2 + f), s = f * inverse, square = s * s;
    const real twice = s + s, lost = mad(-s, f, f - twice) * inverse; // by the rounding of s
    const real high = mad(n, all(LN2_HIGH), twice), carry = mad(n, all(LN2_HIGH), -high) + twice;
    *tail = s * square * POLYNOMIAL(square, LOG_TAIL_TERMS);
    const real low = mad(lost, mad(square, all(2), all(2)), mad(n, all(LN2_LOW), carry));
    return (two_parts){high, low + *tail};
}

// e^x for |x.low| < 1 and a normal result. Only the last sum rounds noticeably, so a power that a
// float can hold comes out exactly.
INLINE real long_exp(two_parts x) {
    const real rounded = mad(x.high + x.low, all(M_LOG2E), all(ROUNDER)), n = rounded - ROUNDER;
    const real high = mad(n, all(-LN2_HIGH), x.high), low = mad(n, all(-LN2_LOW), x.low);
    const real r = high + low, line = 1 + r;
    const real lost = mad(high - r + low, line, 1 - line + r); // by those two sums
    const real small = line + mad(r * r, POLYNOMIAL(r, EXPM1_TERMS), lost);
    return (real)((real_bits)small + ((real_bits)rounded << FRACTION_BITS));
}

// e^(y ln x). The exponent magnifies the logarithm's error, so a lane is easy only while y times
// the tail is small. That holds for any x if |y| < 70, and for far larger y if x is near 1.
INLINE attempt pow_formula(u32 a, u32 b) {
    real tail;
    const two_parts ln = long_log((real)a, &tail);
    const real y = (real)b, high = y * ln.high, low = mad(y, ln.low, mad(y, ln.high, -high));
    const i32 easy = (i32)(magnitude(y * tail) < 0.25F) & (i32)(magnitude(high) < EXP_LIMIT);
    return (attempt){(u32)long_exp((two_parts){high, low}), easy & is_positive_normal((real)a)};
}

#endif
