// The common float32 functions, inlined, within 4 ULP with or without FMA. Each table of
// coefficients is a minimax fit to the expression named above it, for the least relative error in
// the function's result.
#include "runtime/cpu/functions/exponentials.h"

#include <float.h>

INLINE i32 is_positive_normal(u32 bits) {
    return (i32)(bits + (1U << 23)) >= 2 << 23; // infinity wraps to a negative number
}

// x = 2^n m, where m is between sqrt(1/2) and sqrt(2).
INLINE f32 split(u32 bits, i32 *n) {
    *n = (i32)(bits - (u32)all32(0x1.6a09e6p-1F)) >> 23;
    return (f32)(bits - ((u32)*n << 23));
}

INLINE attempt log_formula(u32 a, u32 b) {
    (void)b;
    // (ln(1 + f) - f) / f^2
    static const float c[] = {-0.4999999F,  0.33333948F, -0.2500178F,  0.19962141F,
                              -0.16570207F, 0.1491722F,  -0.14308624F, 0.08737377F};
    i32 n;
    const f32 f = split(a, &n) - 1, small = mad32(f * f, POLYNOMIAL32(f, c), f);
    return (attempt){(u32)mad32(__builtin_convertvector(n, f32), all32(LN2), small),
                     is_positive_normal(a)};
}

INLINE attempt hypot_formula(u32 a, u32 b) {
    const f32 sum = mad32((f32)a, (f32)a, (f32)b * (f32)b);
    const i32 zero = (f32)(a | b) == 0;
    return (attempt){(u32)root_f32(sum), ((sum > 0x1p-100F) & (sum <= FLT_MAX)) | zero};
}

// sin(x + quarters * pi/2), from x = n pi/2 + r. Three parts of pi/2 are enough only with FMA.
INLINE attempt turned_sine(u32 a, uint32_t quarters, i32 sign) {
    // (sin r / r - 1) / r^2 and (cos r - 1) / r^2 in r^2, for |r| <= 0.8
    static const float odd[] = {-0.16666654F, 0.008332098F, -0.00019506023F};
    static const float even[] = {1, -0.5F, 0.04166664F, -0.001388713F, 2.441208e-05F};
    const f32 x = abs32((f32)a);
    const f32 rounded = mad32(x, all32(0x1.45f306p-1F), all32(ROUNDER32 + (float)quarters));
    const f32 n = rounded - (ROUNDER32 + (float)quarters);
    f32 r = mad32(n, all32(-0x1.921fb6p0F), x);
    r = mad32(n, all32(0x1.777a5cp-25F), r);
    r = mad32(n, all32(0x1.ee59dap-50F), r);
    const f32 square = r * r, sine = mad32(r * square, POLYNOMIAL32(square, odd), r);
    const f32 size = choose32(((u32)rounded & 1) == 0, sine, POLYNOMIAL32(square, even));
    return (attempt){(u32)flip32(size, (i32)((u32)rounded << 30) ^ sign), x < 0x1p17F};
}

INLINE attempt sin_formula(u32 a, u32 b) {
    (void)b;
    return turned_sine(a, 0, (i32)a);
}

INLINE attempt cos_formula(u32 a, u32 b) {
    (void)b;
    return turned_sine(a, 1, (i32){0});
}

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
    i32 whole;
    union {
        f32 all;
        half_f32 half[2];
    } m = {split(a, &whole)}, n = {__builtin_convertvector(whole, f32)}, y = {(f32)b}, result;
    result.half[0] = power_of(widen(n.half[0]), widen(m.half[0]), widen(y.half[0]));
    result.half[1] = power_of(widen(n.half[1]), widen(m.half[1]), widen(y.half[1]));
    return (attempt){(u32)result.all, is_positive_normal(a) & (abs32(y.all) <= FLT_MAX)};
}

DEFINE_LANES(exp_lanes, exp_formula, true, LZ_OP_EXP, LZ_FLOAT32)
DEFINE_LANES(tanh_lanes, tanh_formula, true, LZ_OP_TANH, LZ_FLOAT32)
DEFINE_LANES(erf_lanes, erf_formula, true, LZ_OP_ERF, LZ_FLOAT32)
DEFINE_LANES(log_lanes, log_formula, true, LZ_OP_LOG, LZ_FLOAT32)
DEFINE_LANES(hypot_lanes, hypot_formula, true, LZ_OP_HYPOT, LZ_FLOAT32)
DEFINE_LANES(sin_lanes, sin_formula, true, LZ_OP_SIN, LZ_FLOAT32)
DEFINE_LANES(cos_lanes, cos_formula, true, LZ_OP_COS, LZ_FLOAT32)
DEFINE_LANES(pow_lanes, pow_formula, true, LZ_OP_POW, LZ_FLOAT32)

lz_lanes *LZ_FOR_THIS_ISA(lz_float32_lanes_)(lz_op op) {
    switch (op) {
    case LZ_OP_EXP: return exp_lanes;
    case LZ_OP_TANH: return tanh_lanes;
    case LZ_OP_ERF: return erf_lanes;
    case LZ_OP_LOG: return log_lanes;
    case LZ_OP_HYPOT: return hypot_lanes;
    case LZ_OP_SIN: return HAS_FMA ? sin_lanes : NULL;
    case LZ_OP_COS: return HAS_FMA ? cos_lanes : NULL;
    case LZ_OP_POW: return pow_lanes;
    default: return NULL;
    }
}
