// Vector helpers for the formulas, beyond those of stages/vector.h: signs, masks, clamps and
// rounding. A cast between two vector types keeps the bits.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_VECTORS_H
#define LZ_RUNTIME_CPU_FUNCTIONS_VECTORS_H

// On x86, GCC interleaves independent chains only if asked. It is worth a quarter of the time.
#if defined(__x86_64__) && !defined(__clang__)
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include "runtime/cpu/stages/vector.h"

#include <stdbool.h>

#define INLINE __attribute__((always_inline)) static inline

// With as many lanes as f64.
typedef LZ_VECTOR_OF(float, LANES_64) half_f32;
typedef LZ_VECTOR_OF(int32_t, LANES_64) half_i32;

INLINE f32 all32(float x) { return x - (f32){0}; }
INLINE f64 all64(double x) { return x - (f64){0}; }

INLINE f32 abs32(f32 x) { return (f32)((i32)x & INT32_MAX); }
INLINE f64 abs64(f64 x) { return (f64)((i64)x & INT64_MAX); }

// x, negated where `sign` has its top bit set.
INLINE f32 flip32(f32 x, i32 sign) { return (f32)((i32)x ^ (sign & INT32_MIN)); }
INLINE f64 flip64(f64 x, i64 sign) { return (f64)((i64)x ^ (sign & INT64_MIN)); }

// A mask's lanes are all ones or all zeros, as a comparison gives them.
INLINE f32 choose32(i32 mask, f32 yes, f32 no) { return (f32)choose((u32)mask, (u32)yes, (u32)no); }
INLINE f64 choose64(i64 mask, f64 yes, f64 no) { return (f64)choose((u32)mask, (u32)yes, (u32)no); }

INLINE bool all_set(i32 mask) {
#if defined(__x86_64__) && LZ_VECTOR_BYTES == 64
    return _mm512_movepi32_mask((__m512i)mask) == 0xffff;
#elif defined(__x86_64__)
    return X86(movemask_ps)((f32)mask) == (1 << LANES_32) - 1;
#else
    return (((i64)mask)[0] & ((i64)mask)[1]) == -1;
#endif
}

// NaN stays NaN.
INLINE f32 at_most32(f32 x, float limit) { return (f32)lesser_f32(all32(limit), x); }
INLINE f64 at_most64(f64 x, double limit) { return (f64)lesser_f64(all64(limit), x); }
INLINE f32 at_least32(f32 x, float limit) { return (f32)larger_f32(all32(limit), x); }
INLINE f64 at_least64(f64 x, double limit) { return (f64)larger_f64(all64(limit), x); }

// Adding one of these to a number far smaller rounds it to an integer, which is then in the low
// bits of the sum, in two's complement.
#define ROUNDER32 0x1.8p23F
#define ROUNDER64 0x1.8p52

// Half a vector of float32 to a whole one of float64, and back.
INLINE f64 widen(half_f32 x) {
#if defined(__x86_64__) && LZ_VECTOR_BYTES > 16
    return X86(cvtps_pd)(x); // GCC 12 makes two conversions of the generic builtin
#else
    return __builtin_convertvector(x, f64);
#endif
}

INLINE half_f32 narrow(f64 x) { return __builtin_convertvector(x, half_f32); }

#endif
