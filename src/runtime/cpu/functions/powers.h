// Exponentials, hyperbolic functions and roots, written once for both widths. float32.h or
// float64.h must come first.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_POWERS_H
#define LZ_RUNTIME_CPU_FUNCTIONS_POWERS_H

// 2^n, from a number that has n + BIAS in its low bits.
INLINE real power_of_two(real_bits biased) { return (real)(biased << FRACTION_BITS); }

// x 2^n, from n + 2 BIAS. It takes two steps, so overflow and underflow need no branch.
INLINE real scaled(real x, real_bits twice_biased) {
    const real_bits half = twice_biased >> 1;
    return x * power_of_two(half) * power_of_two(twice_biased - half);
}

// The r of x = n ln 2 + r. The low bits of *exponent are n + bias.
INLINE real reduce_by_ln2(real x, int bias, real_bits *exponent) {
    const real rounded = mad(x, all(M_LOG2E), all(ROUNDER + bias)), n = rounded - (ROUNDER + bias);
    *exponent = (real_bits)rounded;
    return mad(n, all(-LN2_LOW), mad(n, all(-LN2_HIGH), x));
}

// e^r - 1 for |r| <= ln 2 / 2.
INLINE real small_expm1(real r) { return mad(r * r, POLYNOMIAL(r, EXPM1_TERMS), r); }

// e^x - 1 = 2^n (e^r - 1) + (2^n - 1), for |x| <= EXP_LIMIT.
INLINE real finite_expm1(real x) {
    real_bits exponent;
    const real small = small_expm1(reduce_by_ln2(x, BIAS, &exponent));
    return mad(power_of_two(exponent), small, power_of_two(exponent) - 1);
}

INLINE attempt expm1_formula(u32 a, u32 b) {
    (void)b;
    const real x = (real)a, zero_of_x = flip(all(0), (real_bits)a); // the sum loses a zero's sign
    return (attempt){(u32)finite_expm1(at_least(x, -EXP_LIMIT)) | (u32)zero_of_x,
                     (i32)(x <= EXP_LIMIT)};
}

INLINE attempt exp2_formula(u32 a, u32 b) {
    (void)b;
    const scalar rounder = ROUNDER + 2 * BIAS;
    const real x = at_least(at_most((real)a, BIAS + 2), 2 - 2 * BIAS), rounded = x + rounder;
    const real small = 1 + small_expm1((x - (rounded - rounder)) * all(M_LN2));
    return always((u32)scaled(small, (real_bits)rounded));
}

// Every second one of EXPM1_TERMS, from `first` on, as a polynomial in r^2.
INLINE real alternate_terms(real square, int first) {
    const int last = first + (LZ_COUNT_OF(EXPM1_TERMS) - 1 - first) / 2 * 2;
    real sum = all(EXPM1_TERMS[last]);
#pragma GCC unroll 8
    for (int n = last - 2; n >= 0; n -= 2)
        sum = mad(sum, square, all(EXPM1_TERMS[n]));
    return sum;
}

// (e^x + sign e^-x) / 2 for x = |a|, by the addition theorem on x = n ln 2 + r. That needs no
// division, as cosh r and sinh r are the even and odd terms of e^r.
INLINE attempt hyperbolic(u32 a, scalar sign, real_bits result_sign) {
    real_bits exponent;
    const real x = magnitude((real)a), r = reduce_by_ln2(x, BIAS - 1, &exponent), square = r * r;
    const real up = power_of_two(exponent), down = sign * power_of_two(2 * (BIAS - 1) - exponent);
    const real even = square * alternate_terms(square, 0);
    const real odd = mad(r * square, alternate_terms(square, 1), r);
    const real size = mad(up - down, odd, (up + down) * even) + (up + down);
    return (attempt){(u32)flip(size, result_sign), (i32)(x <= EXP_LIMIT)};
}

INLINE attempt sinh_formula(u32 a, u32 b) {
    (void)b;
    return hyperbolic(a, -1, (real_bits)a);
}

INLINE attempt cosh_formula(u32 a, u32 b) {
    (void)b;
    return hyperbolic(a, 1, (real_bits){0});
}

// Whether x is finite, and so far above the subnormals that its rounding errors are normal too.
INLINE i32 is_moderate(real x) {
    return (i32)(x > REAL_MIN / REAL_EPSILON) & (i32)(x <= REAL_MAX / 2);
}

INLINE attempt hypot_formula(u32 a, u32 b) {
    const real sum = mad((real)a, (real)a, (real)b * (real)b);
    return (attempt){(u32)root(sum), is_moderate(sum) | (i32)((real)(a | b) == 0)};
}

// A float's bits are nearly a linear function of its logarithm, so a third of them gives x^(-1/3)
// within 3.5%. The offset is the one with the least such error. The top 32 bits are enough.
INLINE real rough_inverse_cbrt(real x) {
    const float start = (4.0 / 3 * BIAS - 0.068) * (1 << FRACTION_BITS % 32);
    const f32 bits = mad32(__builtin_convertvector((i32)x, f32), all32(-1.0F / 3), all32(start));
    const real_bits top = ~(real_bits){0} << (8 * sizeof(scalar) - 32);
    return (real)((real_bits) __builtin_convertvector(bits, i32) & top);
}

// z tends to x^(-1/3), which needs no division. A last step of Newton's method on the root itself
// makes the roots of cubes exact.
INLINE attempt cbrt_formula(u32 a, u32 b) {
    (void)b;
    // The Taylor series of ((1 - e)^(-1/3) - 1) / e
    static const scalar c[] = {1.0 / 3, 2.0 / 9, 14.0 / 81};
    const real x = magnitude((real)a);
    real z = rough_inverse_cbrt(x);
#pragma GCC unroll 2
    for (size_t step = 0; step < sizeof(scalar) / 4; step++) {
        const real e = mad(-x * z, z * z, all(1));
        z = mad(z * e, POLYNOMIAL(e, c), z);
    }
    const real y = x * (z * z), size = mad(mad(y * y, -y, x), z * z * c[0], y);
    return (attempt){(u32)flip(size, (real_bits)a), is_moderate(x) | (i32)(x == 0)};
}

#endif
