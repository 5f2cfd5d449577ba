// Logarithms and the inverse hyperbolic functions, written once for both widths. float32.h or
// float64.h must come first.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_LOGARITHMS_H
#define LZ_RUNTIME_CPU_FUNCTIONS_LOGARITHMS_H

INLINE attempt log_formula(u32 a, u32 b) {
    (void)b;
    real n;
    const real small = small_log1p(split((real)a, &n) - 1);
    return (attempt){(u32)mad(n, all(M_LN2), small), is_positive_normal((real)a)};
}

INLINE attempt log2_formula(u32 a, u32 b) {
    (void)b;
    real n;
    const real small = small_log1p(split((real)a, &n) - 1);
    return (attempt){(u32)mad(small, all(M_LOG2E), n), is_positive_normal((real)a)};
}

// The constant is in two parts so that powers of ten give whole numbers.
INLINE attempt log10_formula(u32 a, u32 b) {
    (void)b;
    real n;
    const real small = small_log1p(split((real)a, &n) - 1);
    const real low = mad(small, all(M_LOG10E), n * LOG10_2_LOW);
    return (attempt){(u32)mad(n, all(LOG10_2_HIGH), low), is_positive_normal((real)a)};
}

// 1 + x = 2^n (1 + f). The rounded sum gives only n, and f = 2^-n x + (2^-n - 1) keeps the digits
// of x. The lanes are easy where 2^-n is a normal number. A zero comes out positive.
INLINE attempt log1p_of(real x) {
    real n;
    const real sum = 1 + x, m = split(sum, &n);
    const real scale = (real)((real_bits)m - (real_bits)sum + (real_bits)all(1));
    const real small = small_log1p(mad(x, scale, scale - 1));
    return (attempt){(u32)mad(n, all(M_LN2), small), (i32)(x > -1) & (i32)(x < REAL_MAX / 4)};
}

INLINE attempt log1p_formula(u32 a, u32 b) {
    (void)b;
    const attempt p = log1p_of((real)a);
    return (attempt){p.value | (u32)flip(all(0), (real_bits)a), p.easy};
}

// ln(x + sqrt(x^2 + 1)), with the 1 taken out of the root so that nothing cancels.
INLINE attempt asinh_formula(u32 a, u32 b) {
    (void)b;
    const real x = magnitude((real)a);
    const attempt p = log1p_of(x + x * x / (1 + root(mad(x, x, all(1)))));
    return (attempt){(u32)flip((real)p.value, (real_bits)a), p.easy};
}

// ln(x + sqrt(x^2 - 1)) in t = x - 1, which is exact near 1.
INLINE attempt acosh_formula(u32 a, u32 b) {
    (void)b;
    const real t = (real)a - 1;
    const attempt p = log1p_of(t + root(mad(t, t, t + t)));
    return (attempt){p.value, p.easy & (i32)(t >= 0)};
}

// ln((1 + x) / (1 - x)) / 2
INLINE attempt atanh_formula(u32 a, u32 b) {
    (void)b;
    const real x = magnitude((real)a);
    const attempt p = log1p_of((x + x) / (1 - x));
    return (attempt){(u32)flip((real)p.value / 2, (real_bits)a), p.easy};
}

#endif
