// The common float64 functions, inlined, within 4 ULP. The methods and the fits are as in
// float32.simd.c.
#include "runtime/cpu/functions/formulas.h"

#include <float.h>

// LN2_HIGH is so short that its multiples are exact.
#define LN2_HIGH 0x1.62e42fefa4p-1
#define LN2_LOW (-0x1.8432a1b0e2634p-43)
#define HALF_PI_HIGH 0x1.921fb54442d18p0
#define HALF_PI_MIDDLE 0x1.1a62633145c07p-54
#define HALF_PI_LOW (-0x1.f1976b7ed8fbcp-110)

// e^r - 1, where x = n ln 2 + r. The low bits of *exponent are n + bias.
INLINE f64 reduced_expm1(f64 x, double bias, u64 *exponent) {
    // (e^r - 1 - r) / r^2 for |r| <= ln 2 / 2
    static const double c[] = {0.5000000000000011,     0.16666666666666458,
                               0.041666666666528414,   0.008333333333473974,
                               0.001388888894384895,   0.00019841269540243382,
                               2.4801492989168546e-05, 2.755756248535495e-06,
                               2.7630266238670365e-07, 2.5006276229140846e-08};
    const f64 rounded = mad64(x, all64(M_LOG2E), all64(ROUNDER64 + bias));
    const f64 n = rounded - (ROUNDER64 + bias);
    const f64 r = mad64(n, all64(-LN2_LOW), mad64(n, all64(-LN2_HIGH), x));
    *exponent = (u64)rounded;
    return mad64(r * r, POLYNOMIAL64(r, c), r);
}

INLINE attempt exp_formula(u32 a, u32 b) {
    (void)b;
    u64 exponent;
    const f64 x = at_least64(at_most64((f64)a, 710), -800);
    const f64 small = 1 + reduced_expm1(x, 2 * 1023, &exponent);
    const u64 half = exponent >> 1, rest = exponent - half;
    return always((u32)(small * (f64)(half << 52) * (f64)(rest << 52)));
}

// For |x| < 700.
INLINE f64 expm1_of(f64 x) {
    u64 exponent;
    const f64 small = reduced_expm1(x, 1023, &exponent), power = (f64)(exponent << 52);
    return mad64(power, small, power - 1);
}

INLINE attempt tanh_formula(u32 a, u32 b) {
    (void)b;
    const f64 x = at_most64(abs64((f64)a), 20), grown = expm1_of(x + x);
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
    const f64 size = abs64(expm1_of(mad64(-x, POLYNOMIAL64(x, c), -x)));
    return always((u32)flip64(size, (i64)a));
}

// x = 2^n (1 + f), and ln(1 + f) = 2 atanh s with s = f / (2 + f). As 2s = f - sf, the rounding of
// s reaches only a small term.
INLINE attempt log_formula(u32 a, u32 b) {
    (void)b;
    // (2 atanh(s) / s - 2) / s^2 in s^2
    static const double c[] = {0.6666666666666734, 0.3999999999941659,  0.2857142874205037,
                               0.2222219860173312, 0.18183563073346745, 0.15314078000949274,
                               0.1479571251765666};
    const u64 one = (u64)all64(1), biased = ((u64)a + (one - (u64)all64(M_SQRT1_2))) >> 52;
    const f64 n = (f64)(biased | (u64)all64(ROUNDER64)) - (ROUNDER64 + 1023);
    const f64 f = (f64)((u64)a + one - (biased << 52)) - 1, s = f / (2 + f), square = s * s;
    const f64 small = mad64(s, mad64(square, POLYNOMIAL64(square, c), -f), f);
    return (attempt){(u32)mad64(n, all64(M_LN2), small),
                     (i32)((f64)a >= DBL_MIN) & (i32)((f64)a <= DBL_MAX)};
}

INLINE attempt hypot_formula(u32 a, u32 b) {
    const f64 sum = mad64((f64)a, (f64)a, (f64)b * (f64)b);
    const i32 zero = (i32)((f64)(a | b) == 0);
    return (attempt){(u32)root_f64(sum), ((i32)(sum > 0x1p-960) & (i32)(sum <= DBL_MAX)) | zero};
}

// sin(x + quarters * pi/2). Needs FMA.
INLINE attempt turned_sine(u32 a, int quarters, i64 sign) {
    // (sin r / r - 1) / r^2 and (cos r - 1) / r^2 in r^2, for |r| <= pi/4
    static const double odd[] = {-0.16666666666666632,    0.00833333333332248,
                                 -0.00019841269829846487, 2.7557313701980857e-06,
                                 -2.5050759319912694e-08, 1.5896849291514476e-10};
    static const double even[] = {1,
                                  -0.5,
                                  0.041666666666666595,
                                  -0.0013888888888873333,
                                  2.480158728899274e-05,
                                  -2.755731421346341e-07,
                                  2.0875704812993896e-09,
                                  -1.1358714821572836e-11};
    const f64 x = abs64((f64)a), rounded = mad64(x, all64(M_2_PI), all64(ROUNDER64 + quarters));
    const f64 n = rounded - (ROUNDER64 + quarters);
    f64 r = mad64(n, all64(-HALF_PI_HIGH), x);
    r = mad64(n, all64(-HALF_PI_MIDDLE), r);
    r = mad64(n, all64(-HALF_PI_LOW), r);
    const f64 square = r * r, sine = mad64(r * square, POLYNOMIAL64(square, odd), r);
    const f64 size = choose64(((u64)rounded & 1) == 0, sine, POLYNOMIAL64(square, even));
    return (attempt){(u32)flip64(size, (i64)((u64)rounded << 62) ^ sign), (i32)(x < 0x1p36)};
}

INLINE attempt sin_formula(u32 a, u32 b) {
    (void)b;
    return turned_sine(a, 0, (i64)a);
}

INLINE attempt cos_formula(u32 a, u32 b) {
    (void)b;
    return turned_sine(a, 1, (i64){0});
}

// Past 1/2, asin x = pi/2 - 2 asin sqrt((1 - x) / 2), and past 1 that root is NaN.
INLINE attempt asin_formula(u32 a, u32 b) {
    (void)b;
    // (asin(y) / y - 1) / y^2 in y^2, for |y| <= 1/2
    static const double c[] = {0.16666666666665383,  0.07500000000342935,   0.044642856823556565,
                               0.030381959328595016, 0.022371753580811095,  0.01735977030757763,
                               0.013884605829608758, 0.012173234009715544,  0.006511037876186794,
                               0.019573428347978712, -0.016293361192442214, 0.03195849987518455};
    const f64 x = abs64((f64)a), rest = mad64(x, all64(-0.5), all64(0.5));
    const i64 far = x > 0.5;
    const f64 y = choose64(far, root_f64(rest), x), square = choose64(far, rest, x * x);
    const f64 angle = mad64(y * square, POLYNOMIAL64(square, c), y);
    const f64 size = choose64(far, mad64(angle, all64(-2), all64(HALF_PI_HIGH)), angle);
    return always((u32)flip64(size, (i64)a));
}

DEFINE_LANES(exp_lanes, exp_formula, true, LZ_OP_EXP, LZ_FLOAT64)
DEFINE_LANES(tanh_lanes, tanh_formula, true, LZ_OP_TANH, LZ_FLOAT64)
DEFINE_LANES(erf_lanes, erf_formula, true, LZ_OP_ERF, LZ_FLOAT64)
DEFINE_LANES(log_lanes, log_formula, true, LZ_OP_LOG, LZ_FLOAT64)
DEFINE_LANES(hypot_lanes, hypot_formula, true, LZ_OP_HYPOT, LZ_FLOAT64)
DEFINE_LANES(sin_lanes, sin_formula, true, LZ_OP_SIN, LZ_FLOAT64)
DEFINE_LANES(cos_lanes, cos_formula, true, LZ_OP_COS, LZ_FLOAT64)
DEFINE_LANES(asin_lanes, asin_formula, true, LZ_OP_ASIN, LZ_FLOAT64)

lz_lanes *LZ_FOR_THIS_ISA(lz_float64_lanes_)(lz_op op) {
    switch (op) {
    case LZ_OP_EXP: return exp_lanes;
    case LZ_OP_TANH: return tanh_lanes;
    case LZ_OP_ERF: return erf_lanes;
    case LZ_OP_LOG: return log_lanes;
    case LZ_OP_HYPOT: return hypot_lanes;
    case LZ_OP_SIN: return HAS_FMA ? sin_lanes : NULL;
    case LZ_OP_COS: return HAS_FMA ? cos_lanes : NULL;
    case LZ_OP_ASIN: return asin_lanes;
    default: return NULL;
    }
}
