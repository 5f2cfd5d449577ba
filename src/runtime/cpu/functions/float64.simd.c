// The float64 functions, inlined, within 4 ULP. Those that float32 computes in the same way have
// their formulas in the headers. The methods of exp, tanh and erf are explained in exponentials.h.
#include "runtime/cpu/functions/float64.h"

#include "runtime/cpu/functions/angles.h"
#include "runtime/cpu/functions/logarithms.h"
#include "runtime/cpu/functions/powers.h"

INLINE attempt exp_formula(u32 a, u32 b) {
    (void)b;
    u64 exponent;
    const f64 r = reduce_by_ln2(at_least64(at_most64((f64)a, 710), -800), 2 * BIAS, &exponent);
    return always((u32)scaled(1 + small_expm1(r), exponent));
}

INLINE attempt tanh_formula(u32 a, u32 b) {
    (void)b;
    const f64 x = at_most64(abs64((f64)a), 20), grown = finite_expm1(x + x);
    return always((u32)flip64(grown / (grown + 2), (i64)a));
}

INLINE attempt erf_formula(u32 a, u32 b) {
    (void)b;
    // -ln(erfc x) / x - 1 for 0 <= x <= 6
    static const double c[] = {
        0.12837916709551256,     0.6366197723675898,      0.1027726033013579,
        -0.019128446993827073,   -0.00020919484671267366, 0.001696207624570461,
        -0.0005901322353566709,  2.5903898227561607e-05,  6.442185189231393e-05,
        -2.9578077574595873e-05, 3.1729346880809905e-06,  3.129492202047698e-06,
        -2.0342630169036506e-06, 5.686657659399693e-07,   -1.0651150538992029e-08,
        -6.618747288611256e-08,  3.47399190121868e-08,    -1.0815128693218276e-08,
        2.369265194539036e-09,   -3.774641327473523e-10,  4.3180468220194495e-11,
        -3.377458361740601e-12,  1.6213841458646507e-13,  -3.607210048144521e-15};
    const f64 x = at_most64(abs64((f64)a), 6);
    const f64 size = abs64(finite_expm1(mad64(-x, POLYNOMIAL64(x, c), -x)));
    return always((u32)flip64(size, (i64)a));
}

// A number held as an unevaluated sum, for more digits than one float64 has.
typedef struct two_parts {
    f64 high, low;
} two_parts;

// ln x = n ln 2 + 2 atanh s, as in small_log1p. The leading terms are summed without error, so what
// error there is lies in the last digits of *tail, which is 2 atanh s - 2s and below 0.0035.
INLINE two_parts long_log(f64 x, f64 *tail) {
    // (2 atanh(s) / s - 2) / s^2 in s^2, fitted for the least relative error in the tail
    static const double c[] = {0.6666666666666666,  0.40000000000000885, 0.28571428570800095,
                               0.2222222239246188,  0.18181795564241893, 0.15386243654880255,
                               0.13268671189977227, 0.13087657964291152};
    f64 n;
    const f64 f = split(x, &n) - 1, inverse = 1 / (2 + f), s = f * inverse, square = s * s;
    const f64 twice = s + s, lost = mad(-s, f, f - twice) * inverse; // by the rounding of s
    const f64 high = mad(n, all(LN2_HIGH), twice), carry = mad(n, all(LN2_HIGH), -high) + twice;
    *tail = s * square * POLYNOMIAL(square, c);
    const f64 low = mad(lost, mad(square, all(2), all(2)), mad(n, all(LN2_LOW), carry));
    return (two_parts){high, low + *tail};
}

// e^x for |x.low| < 1 and a normal result. Only the last sum rounds noticeably, so a power that a
// float64 can hold comes out exactly.
INLINE f64 long_exp(two_parts x) {
    const f64 rounded = mad(x.high + x.low, all(M_LOG2E), all(ROUNDER)), n = rounded - ROUNDER;
    const f64 high = mad(n, all(-LN2_HIGH), x.high), low = mad(n, all(-LN2_LOW), x.low);
    const f64 r = high + low, line = 1 + r;
    const f64 lost = mad(high - r + low, line, 1 - line + r); // by those two sums
    const f64 small = line + mad(r * r, POLYNOMIAL(r, EXPM1_TERMS), lost);
    return (f64)((u64)small + ((u64)rounded << 52));
}

// e^(y ln x). The exponent magnifies the logarithm's error, so a lane is easy only while y times
// the tail is small. That holds for any x if |y| < 70, and for far larger y if x is near 1. Needs
// FMA.
INLINE attempt pow_formula(u32 a, u32 b) {
    f64 tail;
    const two_parts ln = long_log((f64)a, &tail);
    const f64 y = (f64)b, high = y * ln.high, low = mad(y, ln.low, mad(y, ln.high, -high));
    const i32 easy = (i32)(abs64(y * tail) < 0.25) & (i32)(abs64(high) < EXP_LIMIT);
    return (attempt){(u32)long_exp((two_parts){high, low}), easy & is_positive_normal((f64)a)};
}

#include "runtime/cpu/functions/loops.h"

lz_lanes *LZ_FOR_THIS_ISA(lz_float64_lanes_)(lz_op op) { return own_lanes(op); }
