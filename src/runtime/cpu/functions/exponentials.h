// The float32 functions that take any argument without a branch, so that they can be stages as well
// as array loops. Their coefficients are fitted as float32.h describes.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_EXPONENTIALS_H
#define LZ_RUNTIME_CPU_FUNCTIONS_EXPONENTIALS_H

#include "runtime/cpu/functions/formulas.h"

#define LOG2_E 0x1.715476p0F
#define LN2 0x1.62e430p-1F
// LN2_HIGH is so short that its multiples are exact.
#define LN2_HIGH 0x1.62e4p-1F
#define LN2_LOW 0x1.7f7d1cp-20F

// (e^r - 1 - r) / r^2 for |r| <= ln 2 / 2
static const float EXPM1_TERMS[] = {0.49999997F, 0.16666546F, 0.041667435F, 0.008366259F,
                                    0.0013870646F};

// x - n ln 2
INLINE f32 reduce(f32 x, f32 n) { return mad32(n, all32(-LN2_LOW), mad32(n, all32(-LN2_HIGH), x)); }

// e^x = 2^n e^r. The power is applied in two halves, so overflow and underflow need no branch.
INLINE attempt exp_formula(u32 a, u32 b) {
    (void)b;
    // (e^r - 1) / r for |r| <= ln 2 / 2, after the leading 1
    static const float c[] = {1, 0.9999997F, 0.49999148F, 0.16667649F, 0.041898157F, 0.00828962F};
    const f32 x = at_least32(at_most32((f32)a, 90), -120);
    const float rounder = ROUNDER32 + 2 * 127; // with the bias of both exponents
    const f32 rounded = mad32(x, all32(LOG2_E), all32(rounder));
    const u32 half = (u32)rounded >> 1, rest = (u32)rounded - half;
    const f32 small = POLYNOMIAL32(reduce(x, rounded - rounder), c);
    return always((u32)(small * (f32)(half << 23) * (f32)(rest << 23)));
}

// e^x - 1 = 2^n (e^r - 1) + (2^n - 1), for |x| < 80. A one-part ln 2 is enough, because tanh and
// erf flatten out as n, and with it the error of n * LN2, grows.
INLINE f32 expm1_of(f32 x) {
    const float rounder = ROUNDER32 + 127;
    const f32 rounded = mad32(x, all32(LOG2_E), all32(rounder));
    const f32 r = mad32(rounded - rounder, all32(-LN2), x), power = (f32)((u32)rounded << 23);
    return mad32(power, mad32(r * r, POLYNOMIAL32(r, EXPM1_TERMS), r), power - 1);
}

INLINE attempt tanh_formula(u32 a, u32 b) {
    (void)b;
    const f32 x = at_most32(abs32((f32)a), 10), grown = expm1_of(x + x);
    return always((u32)flip32(grown / (grown + 2), (i32)a));
}

// erf x = 1 - e^-y, where y is nearly a parabola. One formula serves small and large x alike.
INLINE attempt erf_formula(u32 a, u32 b) {
    (void)b;
    // -ln(erfc x) / x - 1 for 0 <= x <= 4
    static const float c[] = {0.12837921F,    0.63661635F,   0.10281569F,     -0.01932603F,
                              0.00021262355F, 0.0012461678F, -0.00037881586F, 4.0379728e-05F};
    const f32 x = at_most32(abs32((f32)a), 4);
    const f32 size = abs32(expm1_of(mad32(-x, POLYNOMIAL32(x, c), -x)));
    return always((u32)flip32(size, (i32)a));
}

#endif
