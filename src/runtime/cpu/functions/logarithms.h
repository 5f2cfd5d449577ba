// Logarithms and the inverse hyperbolic functions, written once for both widths. float32.h or
// float64.h must come first.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_LOGARITHMS_H
#define LZ_RUNTIME_CPU_FUNCTIONS_LOGARITHMS_H

// ln m, where x = 2^n m.
INLINE real log_of_fraction(real x, real *n) {
    const real f = split(x, n) - 1;
    return plus_log_curve(f, f);
}

INLINE attempt log_formula(u32 a, u32 b) {
    (void)b;
    real n;
    const real small = log_of_fraction((real)a, &n);
    return (attempt){(u32)mad(n, all(M_LN2), small), is_positive_normal((real)a)};
}

INLINE attempt log2_formula(u32 a, u32 b) {
    (void)b;
    real n;
    const real small = log_of_fraction((real)a, &n);
    return (attempt){(u32)mad(small, all(M_LOG2E), n), is_positive_normal((real)a)};
}

// The constant is in two parts so that powers of ten give whole numbers.
INLINE attempt log10_formula(u32 a, u32 b) {
    (void)b;
    real n;
    const real small = log_of_fraction((real)a, &n);
    const real low = mad(small, all(M_LOG10E), n * LOG10_2_LOW);
    return (attempt){(u32)mad(n, all(LOG10_2_HIGH), low), is_positive_normal((real)a)};
}

// 1 + x = 2^n (1 + f). The rounded sum gives only n, as f = 2^-n x + (2^-n - 1) keeps the digits
// of x. The lanes are easy where 2^-n is a normal number.
typedef struct successor {
    real n, f, scale; // the scale is 2^-n
    i32 easy;
} successor;

INLINE successor split_successor(real x) {
    real n;
    const real sum = 1 + x, m = split(sum, &n);
    const real scale = (real)((real_bits)m - (real_bits)sum + (real_bits)all(1));
    return (successor){n, mad(x, scale, scale - 1), scale, (i32)(x > -1) & (i32)(x < REAL_MAX / 4)};
}

// logaddexp can double this function's error, so what the leading sums lose is put back.
INLINE attempt log1p_formula(u32 a, u32 b) {
    (void)b;
    const successor s = split_successor((real)a);
    const real high = mad(s.n, all(LN2_HIGH), s.f);
    const real lost = mad((real)a, s.scale, s.scale - 1 - mad(s.n, all(-LN2_HIGH), high));
    const real low = plus_log_curve(mad(s.n, all(LN2_LOW), lost), s.f);
    const real zero_of_x = flip(all(0), (real_bits)a); // the sums lose a zero's sign
    return (attempt){(u32)(high + low) | (u32)zero_of_x, s.easy};
}

// Within 2 ULP. A zero comes out positive.
INLINE attempt quick_log1p(real x) {
    const successor s = split_successor(x);
    return (attempt){(u32)mad(s.n, all(M_LN2), plus_log_curve(s.f, s.f)), s.easy};
}

// ln(x + sqrt(x^2 + 1)), with the 1 taken out of the root so that nothing cancels.
INLINE attempt asinh_formula(u32 a, u32 b) {
    (void)b;
    const real x = magnitude((real)a);
    const attempt p = quick_log1p(x + x * x / (1 + root(mad(x, x, all(1)))));
    return (attempt){(u32)flip((real)p.value, (real_bits)a), p.easy};
}

// ln(x + sqrt(x^2 - 1)) in t = x - 1, which is exact near 1.
INLINE attempt acosh_formula(u32 a, u32 b) {
    (void)b;
    const real t = (real)a - 1;
    const attempt p = quick_log1p(t + root(mad(t, t, t + t)));
    return (attempt){p.value, p.easy & (i32)(t >= 0)};
}

// ln((1 + x) / (1 - x)) / 2
INLINE attempt atanh_formula(u32 a, u32 b) {
    (void)b;
    const real x = magnitude((real)a);
    const attempt p = quick_log1p((x + x) / (1 - x));
    return (attempt){(u32)flip((real)p.value / 2, (real_bits)a), p.easy};
}

#endif
