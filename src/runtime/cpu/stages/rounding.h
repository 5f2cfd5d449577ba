// Rounds vectors of floats to whole numbers, as the C library's functions of the same names do, and
// converts them to integers.
#ifndef LZ_RUNTIME_CPU_STAGES_ROUNDING_H
#define LZ_RUNTIME_CPU_STAGES_ROUNDING_H

#include "runtime/cpu/stages/vector.h"

#if defined(__x86_64__) && LZ_VECTOR_BYTES == 64
#define ROUNDING(name, x86_mode, neon)                                                   \
    static inline f32 name##_of_f32(f32 x) { return _mm512_roundscale_ps(x, x86_mode); } \
    static inline f64 name##_of_f64(f64 x) { return _mm512_roundscale_pd(x, x86_mode); }
#elif defined(__x86_64__) && LZ_VECTOR_BYTES == 32
#define ROUNDING(name, x86_mode, neon)                                              \
    static inline f32 name##_of_f32(f32 x) { return _mm256_round_ps(x, x86_mode); } \
    static inline f64 name##_of_f64(f64 x) { return _mm256_round_pd(x, x86_mode); }
#elif defined(__aarch64__)
#define ROUNDING(name, x86_mode, neon)                                                 \
    static inline f32 name##_of_f32(f32 x) { return (f32)neon##_f32((float32x4_t)x); } \
    static inline f64 name##_of_f64(f64 x) { return (f64)neon##_f64((float64x2_t)x); }
#else
#define ROUNDING(name, x86_mode, neon)                                            \
    static inline f32 name##_of_f32(f32 x) {                                      \
        return (f32){name##f(x[0]), name##f(x[1]), name##f(x[2]), name##f(x[3])}; \
    }                                                                             \
    static inline f64 name##_of_f64(f64 x) { return (f64){name(x[0]), name(x[1])}; }
#endif

ROUNDING(floor, _MM_FROUND_FLOOR, vrndmq)
ROUNDING(ceil, _MM_FROUND_CEIL, vrndpq)
ROUNDING(trunc, _MM_FROUND_TRUNC, vrndq)
ROUNDING(rint, _MM_FROUND_NINT, vrndnq)

// Converts as lz_f32_to_i32 does: it saturates, and NaN gives 0.
static inline i32 saturated(f32 x) {
    const i32 high = x >= 0x1p31F;
#if defined(__x86_64__)
    return ((i32)X86(cvttps_epi32)(x) ^ high) & ~nans_in(x); // what does not fit gives INT32_MIN
#else
    const f32 inside = (f32)(larger_f32(x, (f32){0} - 0x1p31F) & (u32) ~(nans_in(x) | high));
    return __builtin_convertvector(inside, i32) | (i32)((u32)high >> 1);
#endif
}

#endif
