// The float32 functions, inlined, within 4 ULP. All but pow have their formulas in the headers.
#include "runtime/cpu/functions/float32.h"

#include "runtime/cpu/functions/angles.h"
#include "runtime/cpu/functions/logarithms.h"
#include "runtime/cpu/functions/powers.h"

// (2^n m)^y. The exponent magnifies the logarithm's error, so this works in float64.
INLINE half_f32 power_of(f64 n, f64 m, f64 y) {
    // log2(m) / s in s^2, where s = (m - 1) / (m + 1)
    static const double logs[] = {2.8853900817901468, 0.961796673276195, 0.5770835960751474,
                                  0.4116721166533814, 0.34074031409351807};
    // (2^r - 1) / r for |r| <= 1/2, after the leading 1
    static const double powers[] = {1,
                                    0.6931472028559704,
                                    0.24022647913719594,
                                    0.05550332469903862,
                                    0.0096184373454741,
                                    0.0013398874773319475,
                                    0.00015353365475970335};
    const f64 s = (m - 1) / (m + 1), exponent = y * mad64(s, POLYNOMIAL64(s * s, logs), n);
    const f64 x = at_least64(at_most64(exponent, 200), -200), rounded = x + ROUNDER64;
    const f64 small = POLYNOMIAL64(x - (rounded - ROUNDER64), powers);
    return narrow((f64)((u64)small + ((u64)rounded << 52)));
}

INLINE attempt pow_formula(u32 a, u32 b) {
    union {
        f32 all;
        half_f32 half[2];
    } m, n, y = {(f32)b}, result;
    m.all = split((f32)a, &n.all);
    result.half[0] = power_of(widen(n.half[0]), widen(m.half[0]), widen(y.half[0]));
    result.half[1] = power_of(widen(n.half[1]), widen(m.half[1]), widen(y.half[1]));
    return (attempt){(u32)result.all, is_positive_normal((f32)a) & (abs32(y.all) <= FLT_MAX)};
}

#include "runtime/cpu/functions/loops.h"

lz_lanes *LZ_FOR_THIS_ISA(lz_float32_lanes_)(lz_op op) { return own_lanes(op); }
