// What the formulas that serve both widths need to know about float64. The names, and the way that
// the coefficients are fitted, are those of float32.h.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_FLOAT64_H
#define LZ_RUNTIME_CPU_FUNCTIONS_FLOAT64_H

#include "runtime/cpu/functions/formulas.h"

#include <float.h>

typedef double scalar;
typedef f64 real;
typedef u64 real_bits;

enum { FRACTION_BITS = 52, BIAS = 1023 };

#define REAL_DTYPE LZ_FLOAT64
#define REAL_MAX DBL_MAX
#define REAL_MIN DBL_MIN
#define REAL_TRUE_MIN DBL_TRUE_MIN
#define REAL_EPSILON DBL_EPSILON
#define ROUNDER ROUNDER64
#define POLYNOMIAL POLYNOMIAL64

INLINE real all(scalar x) { return all64(x); }
INLINE real mad(real a, real b, real c) { return mad64(a, b, c); }
INLINE real magnitude(real x) { return abs64(x); }
INLINE real flip(real x, real_bits sign) { return flip64(x, (i64)sign); }
INLINE real at_most(real x, scalar limit) { return at_most64(x, limit); }
INLINE real at_least(real x, scalar limit) { return at_least64(x, limit); }
INLINE real root(real x) { return root_f64(x); }

// Up to here, both e^x / 2 and e^-x / 2 are normal numbers.
#define EXP_LIMIT 707.0

// The high parts are so short that their multiples are exact.
#define LN2_HIGH 0x1.62e42fefa4p-1
#define LN2_LOW (-0x1.8432a1b0e2634p-43)
#define LOG10_2_HIGH 0x1.34413509f8p-2
#define LOG10_2_LOW (-0x1.80433b83b532ap-44)

// Three parts of pi/2 reduce angles up to ANGLE_LIMIT, but only with FMA.
#define HALF_PI_HIGH 0x1.921fb54442d18p0
#define HALF_PI_MIDDLE 0x1.1a62633145c07p-54
#define HALF_PI_LOW (-0x1.f1976b7ed8fbcp-110)
#define ANGLE_LIMIT 0x1p36

// (e^r - 1 - r) / r^2 for |r| <= ln 2 / 2
static const double EXPM1_TERMS[] = {
    0.5000000000000011,     0.16666666666666458,    0.041666666666528414,   0.008333333333473974,
    0.001388888894384895,   0.00019841269540243382, 2.4801492989168546e-05, 2.755756248535495e-06,
    2.7630266238670365e-07, 2.5006276229140846e-08};

// (2 atanh(s) / s - 2) / s^2 in s^2, for |s| <= 0.172 and the least relative error in itself
static const double LOG_TAIL_TERMS[] = {
    0.6666666666666666,  0.40000000000000885, 0.28571428570800095, 0.2222222239246188,
    0.18181795564241893, 0.15386243654880255, 0.13268671189977227, 0.13087657964291152};

// (sin r / r - 1) / r^2 and cos r in r^2, for |r| <= pi/4
static const double SINE_TERMS[] = {-0.16666666666666632,    0.00833333333332248,
                                    -0.00019841269829846487, 2.7557313701980857e-06,
                                    -2.5050759319912694e-08, 1.5896849291514476e-10};
static const double COSINE_TERMS[] = {1,
                                      -0.5,
                                      0.041666666666666595,
                                      -0.0013888888888873333,
                                      2.480158728899274e-05,
                                      -2.755731421346341e-07,
                                      2.0875704812993896e-09,
                                      -1.1358714821572836e-11};

// (asin(y) / y - 1) / y^2 in y^2, for |y| <= 1/2
static const double ASIN_TERMS[] = {
    0.16666666666665383,  0.07500000000342935,  0.044642856823556565,  0.030381959328595016,
    0.022371753580811095, 0.01735977030757763,  0.013884605829608758,  0.012173234009715544,
    0.006511037876186794, 0.019573428347978712, -0.016293361192442214, 0.03195849987518455};

// (atan(t) / t - 1) / t^2 in t^2, for |t| <= 1, with no error at 1
static const double ATAN_TERMS[] = {
    -0.33333333333331827,   0.19999999999750367,   -0.1428571427108071,   0.11111110671718076,
    -0.09090901119091735,   0.07692211667828082,   -0.06665850818970556,  0.05877255541451626,
    -0.052390204912200235,  0.04673295354229577,   -0.04091098080597717,  0.034039971696941076,
    -0.02578823351487004,   0.016937468511581732,  -0.009152738961458642, 0.0038379571032792557,
    -0.0011571161429205171, 0.0002213846433228488, -2.0081145279e-05};

INLINE i32 is_positive_normal(real x) { return (i32)(x >= DBL_MIN) & (i32)(x <= DBL_MAX); }

// A positive normal number as 2^n m, where m is between sqrt(1/2) and sqrt(2). Returns m.
INLINE real split(real x, real *n) {
    const u64 one = (u64)all(1), biased = ((u64)x + (one - (u64)all(M_SQRT1_2))) >> 52;
    *n = (real)(biased | (u64)all(ROUNDER)) - (ROUNDER + BIAS);
    return (real)((u64)x + one - (biased << 52));
}

// start + (ln(1 + f) - f), where 1 + f is between sqrt(1/2) and sqrt(2). The logarithm is 2 atanh s
// with s = f / (2 + f). As 2s = f - sf, the rounding of s reaches only a small term.
INLINE real plus_log_curve(real start, real f) {
    // (2 atanh(s) / s - 2) / s^2 in s^2
    static const double c[] = {0.6666666666666734, 0.3999999999941659,  0.2857142874205037,
                               0.2222219860173312, 0.18183563073346745, 0.15314078000949274,
                               0.1479571251765666};
    const real s = f / (2 + f), square = s * s;
    return mad(s, mad(square, POLYNOMIAL(square, c), -f), start);
}

#endif
