// The trigonometric functions and their inverses, written once for both widths. float32.h or
// float64.h must come first.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_ANGLES_H
#define LZ_RUNTIME_CPU_FUNCTIONS_ANGLES_H

// The mask is a comparison of reals, cast to i32.
INLINE real pick(i32 mask, real yes, real no) { return (real)choose32(mask, (f32)yes, (f32)no); }

// An angle as n pi/2 + r.
typedef struct turn {
    real sine, cosine;  // of r
    real_bits quarters; // n is in its low bits
    i32 is_even, easy;
} turn;

// The angle |a| + quarters * pi/2. Needs FMA.
INLINE turn turn_of(u32 a, int quarters) {
    const real x = magnitude((real)a), rounded = mad(x, all(M_2_PI), all(ROUNDER + quarters));
    const real n = rounded - (ROUNDER + quarters);
    real r = mad(n, all(-HALF_PI_HIGH), x);
    r = mad(n, all(-HALF_PI_MIDDLE), r);
    r = mad(n, all(-HALF_PI_LOW), r);
    const real square = r * r;
    return (turn){.sine = mad(r * square, POLYNOMIAL(square, SINE_TERMS), r),
                  .cosine = POLYNOMIAL(square, COSINE_TERMS),
                  .quarters = (real_bits)rounded,
                  .is_even = (i32)(((real_bits)rounded & 1) == 0),
                  .easy = (i32)(x < ANGLE_LIMIT)};
}

INLINE attempt sine_of(turn t, real_bits sign) {
    const real_bits lower_half = t.quarters << (8 * sizeof(scalar) - 2);
    return (attempt){(u32)flip(pick(t.is_even, t.sine, t.cosine), lower_half ^ sign), t.easy};
}

INLINE attempt sin_formula(u32 a, u32 b) {
    (void)b;
    return sine_of(turn_of(a, 0), (real_bits)a);
}

INLINE attempt cos_formula(u32 a, u32 b) {
    (void)b;
    return sine_of(turn_of(a, 1), (real_bits){0});
}

INLINE attempt tan_formula(u32 a, u32 b) {
    (void)b;
    const turn t = turn_of(a, 0);
    const real ratio = pick(t.is_even, t.sine, -t.cosine) / pick(t.is_even, t.cosine, t.sine);
    return (attempt){(u32)flip(ratio, (real_bits)a), t.easy};
}

// asin x up to 1/2. In the `far` lanes past that it is acos(x) / 2 = asin sqrt((1 - x) / 2), and
// past 1 that root is NaN.
INLINE real folded_asin(real x, i32 far) {
    const real rest = mad(x, all(-0.5), all(0.5));
    const real y = pick(far, root(rest), x), square = pick(far, rest, x * x);
    return mad(y * square, POLYNOMIAL(square, ASIN_TERMS), y);
}

INLINE attempt asin_formula(u32 a, u32 b) {
    (void)b;
    const real x = magnitude((real)a);
    const i32 far = (i32)(x > 0.5F);
    const real angle = folded_asin(x, far);
    return always(
        (u32)flip(pick(far, mad(angle, all(-2), all(HALF_PI_HIGH)), angle), (real_bits)a));
}

INLINE attempt acos_formula(u32 a, u32 b) {
    (void)b;
    const real x = magnitude((real)a);
    const i32 far = (i32)(x > 0.5F);
    const real angle = flip(folded_asin(x, far), (real_bits)a);
    const real end = pick((i32)((real)a < 0), all(M_PI), all(0));
    return always((u32)pick(far, mad(angle, all(2), end), HALF_PI_HIGH - angle));
}

// The angle of (x, y) in the first quadrant. It is NaN if both are infinite, and 0 if both are 0.
INLINE real angle_of(real x, real y) {
    const i32 steep = (i32)(y > x);
    const real t = pick(steep, x, y) / pick(steep, y, at_least(x, REAL_TRUE_MIN)), square = t * t;
    const real angle = mad(t * square, POLYNOMIAL(square, ATAN_TERMS), t);
    return pick(steep, HALF_PI_HIGH - angle, angle);
}

INLINE attempt atan_formula(u32 a, u32 b) {
    (void)b;
    return always((u32)flip(angle_of(all(1), magnitude((real)a)), (real_bits)a));
}

INLINE attempt atan2_formula(u32 a, u32 b) {
    const real angle = angle_of(magnitude((real)b), magnitude((real)a));
    const i32 leftward = (i32)(flip(all(1), (real_bits)b) < 0); // -0 counts too
    const real size = pick(leftward, all(M_PI) - angle, angle);
    return (attempt){(u32)flip(size, (real_bits)a), (i32)(angle >= 0)};
}

#endif
