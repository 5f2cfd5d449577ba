// What the formulas that serve both widths need to know about float32: its types, operations,
// constants and polynomials. float64.h gives the same names their other meaning.
//
// Each table of coefficients is a minimax fit, by the Remez exchange, to the expression named above
// it. The fit is weighted for the least relative error in the function's result.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_FLOAT32_H
#define LZ_RUNTIME_CPU_FUNCTIONS_FLOAT32_H

#include "runtime/cpu/functions/exponentials.h"

#include <float.h>

typedef float scalar;
typedef f32 real;
typedef u32 real_bits;

enum { FRACTION_BITS = 23, BIAS = 127 };

#define REAL_DTYPE LZ_FLOAT32
#define REAL_MAX FLT_MAX
#define REAL_MIN FLT_MIN
#define REAL_TRUE_MIN FLT_TRUE_MIN
#define REAL_EPSILON FLT_EPSILON
#define ROUNDER ROUNDER32
#define POLYNOMIAL POLYNOMIAL32

INLINE real all(scalar x) { return all32(x); }
INLINE real mad(real a, real b, real c) { return mad32(a, b, c); }
INLINE real magnitude(real x) { return abs32(x); }
INLINE real flip(real x, real_bits sign) { return flip32(x, (i32)sign); }
INLINE real at_most(real x, scalar limit) { return at_most32(x, limit); }
INLINE real at_least(real x, scalar limit) { return at_least32(x, limit); }
INLINE real root(real x) { return root_f32(x); }

// Up to here, both e^x / 2 and e^-x / 2 are normal numbers.
#define EXP_LIMIT 86.0F

// LOG10_2_HIGH is so short that its multiples are exact.
#define LOG10_2_HIGH 0x1.3442p-2F
#define LOG10_2_LOW (-0x1.95ec1p-19F)

// Three parts of pi/2 reduce angles up to ANGLE_LIMIT, but only with FMA.
#define HALF_PI_HIGH 0x1.921fb6p0F
#define HALF_PI_MIDDLE (-0x1.777a5cp-25F)
#define HALF_PI_LOW (-0x1.ee59dap-50F)
#define ANGLE_LIMIT 0x1p17F

// (2 atanh(s) / s - 2) / s^2 in s^2, for |s| <= 0.172 and the least relative error in itself
static const float LOG_TAIL_TERMS[] = {0.6666667F, 0.39998874F, 0.28662303F, 0.20826873F};

// (sin r / r - 1) / r^2 and cos r in r^2, for |r| <= 0.8
static const float SINE_TERMS[] = {-0.16666654F, 0.008332098F, -0.00019506023F};
static const float COSINE_TERMS[] = {1, -0.5F, 0.04166664F, -0.001388713F, 2.441208e-05F};

// (asin(y) / y - 1) / y^2 in y^2, for |y| <= 1/2
static const float ASIN_TERMS[] = {0.16666752F, 0.074953094F, 0.045469154F, 0.024184743F,
                                   0.042158388F};

// (atan(t) / t - 1) / t^2 in t^2, for |t| <= 1, with no error at 1
static const float ATAN_TERMS[] = {-0.33333144F, 0.19993512F,  -0.14208578F,  0.106549434F,
                                   -0.07526016F, 0.042873133F, -0.016142258F, 0.0028601103F};

INLINE i32 is_positive_normal(real x) {
    return (i32)((u32)x + (1U << 23)) >= 2 << 23; // infinity wraps to a negative number
}

// A positive normal number as 2^n m, where m is between sqrt(1/2) and sqrt(2). Returns m.
INLINE real split(real x, real *n) {
    const i32 whole = (i32)((u32)x - (u32)all(0x1.6a09e6p-1F)) >> 23;
    *n = __builtin_convertvector(whole, f32);
    return (real)((u32)x - ((u32)whole << 23));
}

// start + (ln(1 + f) - f), where 1 + f is between sqrt(1/2) and sqrt(2).
INLINE real plus_log_curve(real start, real f) {
    // (ln(1 + f) - f) / f^2
    static const float c[] = {-0.4999999F,  0.33333948F, -0.2500178F,  0.19962141F,
                              -0.16570207F, 0.1491722F,  -0.14308624F, 0.08737377F};
    return mad(f * f, POLYNOMIAL(f, c), start);
}

#endif
