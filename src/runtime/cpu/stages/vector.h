// Vector types of LZ_VECTOR_BYTES, and the few operations that the compilers' vector extensions
// lack or compile poorly. Each has a portable version beside any intrinsics. Only *.simd.c files
// include this.
#ifndef LZ_RUNTIME_CPU_STAGES_VECTOR_H
#define LZ_RUNTIME_CPU_STAGES_VECTOR_H

#include "base/ieee.h"
#include "graph/scalar/arithmetic.h"

#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define LZ_JOIN(a, b) a##b
#define LZ_JOINED(a, b) LZ_JOIN(a, b)
#define LZ_FOR_THIS_ISA(prefix) LZ_JOINED(prefix, LZ_ISA_SUFFIX)

// A function that is compiled anew for each caller, whose constant arguments pick its code.
#define SPECIALIZED static inline __attribute__((always_inline))

#define LZ_VECTOR_OF(type, lanes) type __attribute__((vector_size((lanes) * sizeof(type))))

enum { LANES_32 = LZ_VECTOR_BYTES / 4, LANES_64 = LZ_VECTOR_BYTES / 8 };

typedef LZ_VECTOR_OF(float, LANES_32) f32;
typedef LZ_VECTOR_OF(double, LANES_64) f64;
typedef LZ_VECTOR_OF(int32_t, LANES_32) i32;
typedef LZ_VECTOR_OF(int64_t, LANES_64) i64;
typedef LZ_VECTOR_OF(uint32_t, LANES_32) u32;
typedef LZ_VECTOR_OF(uint64_t, LANES_64) u64;
typedef u32 n32; // where the sign makes no difference
typedef u64 n64;
typedef u32 lz_vector; // any of them

typedef LZ_VECTOR_OF(uint16_t, LANES_32) halves;
typedef LZ_VECTOR_OF(uint32_t, 4) quad;

// Memory of any type and alignment.
typedef lz_vector vector_in_memory __attribute__((aligned(1), may_alias));
typedef quad quad_in_memory __attribute__((aligned(1), may_alias));

static inline lz_vector load(const void *from) { return *(const vector_in_memory *)from; }
static inline void store(void *to, lz_vector x) { *(vector_in_memory *)to = x; }
static inline quad load_quad(const char *from) { return *(const quad_in_memory *)from; }
static inline void store_quad(char *to, quad x) { *(quad_in_memory *)to = x; }

#if defined(__x86_64__) && LZ_VECTOR_BYTES == 64
#define X86(name) _mm512_##name
typedef __m512i x86_integers;
#elif defined(__x86_64__) && LZ_VECTOR_BYTES == 32
#define X86(name) _mm256_##name
typedef __m256i x86_integers;
#elif defined(__x86_64__)
#define X86(name) _mm_##name
typedef __m128i x86_integers;
#endif

// Each lane of the mask is all ones or all zeros.
static inline lz_vector choose(lz_vector mask, lz_vector yes, lz_vector no) {
#if defined(__x86_64__) && LZ_VECTOR_BYTES == 32
    return (lz_vector)_mm256_blendv_ps((f32)no, (f32)yes, (f32)mask);
#else
    return (mask & yes) | (~mask & no);
#endif
}

#if defined(__FMA__) || defined(__aarch64__)
#define HAS_FMA 1
#else
#define HAS_FMA 0
#endif

// a * b + c, rounded once if HAS_FMA and otherwise twice.
static inline f32 mad32(f32 a, f32 b, f32 c) {
#if defined(__FMA__)
    return X86(fmadd_ps)(a, b, c);
#elif defined(__aarch64__)
    return vfmaq_f32(c, a, b);
#else
    return a * b + c;
#endif
}

static inline f64 mad64(f64 a, f64 b, f64 c) {
#if defined(__FMA__)
    return X86(fmadd_pd)(a, b, c);
#elif defined(__aarch64__)
    return vfmaq_f64(c, a, b);
#else
    return a * b + c;
#endif
}

// x > y ? x : y, and x < y ? x : y.
#define EXTREMES_BY_CHOICE(T)                                          \
    static inline lz_vector larger_##T(T x, T y) {                     \
        return choose((lz_vector)(x > y), (lz_vector)x, (lz_vector)y); \
    }                                                                  \
    static inline lz_vector lesser_##T(T x, T y) {                     \
        return choose((lz_vector)(x < y), (lz_vector)x, (lz_vector)y); \
    }
#define EXTREMES_BY_X86(T, native, suffix)                         \
    static inline lz_vector larger_##T(T x, T y) {                 \
        return (lz_vector)X86(max_##suffix)((native)x, (native)y); \
    }                                                              \
    static inline lz_vector lesser_##T(T x, T y) {                 \
        return (lz_vector)X86(min_##suffix)((native)x, (native)y); \
    }

// clang-format off
EXTREMES_BY_CHOICE(i64)
EXTREMES_BY_CHOICE(u64)
#if defined(__x86_64__)
EXTREMES_BY_X86(f32, f32, ps)
EXTREMES_BY_X86(f64, f64, pd)
#else
EXTREMES_BY_CHOICE(f32)
EXTREMES_BY_CHOICE(f64)
#endif
#if defined(__x86_64__) && LZ_VECTOR_BYTES > 16
EXTREMES_BY_X86(i32, x86_integers, epi32)
EXTREMES_BY_X86(u32, x86_integers, epu32)
#else
EXTREMES_BY_CHOICE(i32)
EXTREMES_BY_CHOICE(u32)
#endif

#if defined(__x86_64__)
static inline f32 root_f32(f32 x) { return X86(sqrt_ps)(x); }
static inline f64 root_f64(f64 x) { return X86(sqrt_pd)(x); }
#else
static inline f32 root_f32(f32 x) {
    return (f32){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}
static inline f64 root_f64(f64 x) { return (f64){sqrt(x[0]), sqrt(x[1])}; }
#endif
// clang-format on

static inline i32 nans_in(f32 x) { return x != x; } // NOLINT(misc-redundant-expression)

static inline f32 from_halves(halves x) {
#if defined(__x86_64__) && LZ_VECTOR_BYTES == 64
    return _mm512_cvtph_ps((__m256i)x);
#elif defined(__x86_64__) && LZ_VECTOR_BYTES == 32
    return _mm256_cvtph_ps((__m128i)x);
#elif defined(__aarch64__)
    return (f32)vcvt_f32_f16((float16x4_t)x);
#else
    return (f32){lz_from_float16(x[0]), lz_from_float16(x[1]), lz_from_float16(x[2]),
                 lz_from_float16(x[3])};
#endif
}

static inline halves to_halves(f32 x) {
#if defined(__x86_64__) && LZ_VECTOR_BYTES > 16
    return (halves)X86(cvtps_ph)(x, _MM_FROUND_TO_NEAREST_INT);
#elif defined(__aarch64__)
    return (halves)vcvt_f16_f32((float32x4_t)x);
#else
    return (halves){lz_to_float16(x[0]), lz_to_float16(x[1]), lz_to_float16(x[2]),
                    lz_to_float16(x[3])};
#endif
}

// The upper half of each lane is x as a bfloat16.
static inline u32 to_upper_halves(f32 x) {
    const u32 bits = (u32)x;
#if defined(__x86_64__) && LZ_VECTOR_BYTES == 64
    const __mmask16 odd = _mm512_test_epi32_mask((__m512i)bits, _mm512_set1_epi32(0x10000));
    const __m512i rounded = _mm512_mask_add_epi32((__m512i)(bits + 0x7fff), odd, (__m512i)bits,
                                                  _mm512_set1_epi32(0x8000));
    return (u32)_mm512_mask_or_epi32(rounded, _mm512_cmpunord_ps_mask(x, x), (__m512i)bits,
                                     _mm512_set1_epi32(0x00400000));
#else
    return choose((u32)nans_in(x), bits | 0x00400000, bits + 0x7fff + (bits >> 16 & 1));
#endif
}

#if LZ_VECTOR_BYTES == 64
#define EACH_LANE(F, k)                                                                       \
    F(0, k), F(1, k), F(2, k), F(3, k), F(4, k), F(5, k), F(6, k), F(7, k), F(8, k), F(9, k), \
        F(10, k), F(11, k), F(12, k), F(13, k), F(14, k), F(15, k)
#elif LZ_VECTOR_BYTES == 32
#define EACH_LANE(F, k) F(0, k), F(1, k), F(2, k), F(3, k), F(4, k), F(5, k), F(6, k), F(7, k)
#else
#define EACH_LANE(F, k) F(0, k), F(1, k), F(2, k), F(3, k)
#endif

// x with each group of `bytes` swapped with its neighbour.
#define PARTNER(lane, distance) (((lane) ^ (distance)) % LANES_32)
#define SWAPPED(x, bytes) __builtin_shufflevector(x, x, EACH_LANE(PARTNER, (bytes) / 4))

// The number of each lane.
#define OWN_NUMBER(lane, words) ((lane) % (words) ? 0 : (lane) / (words))
static inline n32 numbers_n32(void) { return (u32){EACH_LANE(OWN_NUMBER, 1)}; }
static inline n64 numbers_n64(void) { return (n64)(u32){EACH_LANE(OWN_NUMBER, 2)}; }

// Code compiled for narrower vectors is slow while the upper halves of the registers are in use,
// and compilers do not clear them in functions that pass vectors.
static inline void clear_upper_halves(void) {
#if defined(__x86_64__) && LZ_VECTOR_BYTES > 16
    _mm256_zeroupper();
#endif
}

// The address may lie outside any array, so it is computed as an integer. GCC treats a function
// that only prefetches as having no effect, and drops calls to it unless they are inlined first.
__attribute__((always_inline)) static inline void prefetch_at(const char *base, int64_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch((const void *)((uintptr_t)base + (uintptr_t)bytes));
}

// A non-temporal store, which bypasses the cache. The address must be a multiple of 16.
static inline void stream_quad(char *to, quad x) {
#if defined(__x86_64__)
    _mm_stream_si128((__m128i *)to, (__m128i)x);
#else
    store_quad(to, x);
#endif
}

static inline void stream_in_quads(char *to, lz_vector x) {
    stream_quad(to, __builtin_shufflevector(x, x, 0, 1, 2, 3));
#if LZ_VECTOR_BYTES >= 32
    stream_quad(to + 16, __builtin_shufflevector(x, x, 4, 5, 6, 7));
#endif
#if LZ_VECTOR_BYTES == 64
    stream_quad(to + 32, __builtin_shufflevector(x, x, 8, 9, 10, 11));
    stream_quad(to + 48, __builtin_shufflevector(x, x, 12, 13, 14, 15));
#endif
}

// The same, to an address that is a multiple of LZ_VECTOR_BYTES.
static inline void stream(char *to, lz_vector x) {
#if defined(__x86_64__)
    X86(stream_ps)((float *)to, (f32)x);
#else
    store(to, x);
#endif
}

static inline void stream_word(char *to, const char *from) {
    int word;
    memcpy(&word, from, sizeof word);
#if defined(__x86_64__)
    _mm_stream_si32((int *)to, word);
#else
    memcpy(to, &word, sizeof word);
#endif
}

// A line that is partly streamed and partly stored the usual way is very slow, so all is streamed
// but the bytes that do not fill a word.
static inline void stream_bytes(char *to, const char *from, int64_t bytes) {
    int64_t done = 0;
    for (; done < bytes && (uintptr_t)(to + done) % 4; done++)
        to[done] = from[done];
    for (; done + 4 <= bytes && (uintptr_t)(to + done) % 16; done += 4)
        stream_word(to + done, from + done);
    for (; done + 16 <= bytes; done += 16)
        stream_quad(to + done, load_quad(from + done));
    for (; done + 4 <= bytes; done += 4)
        stream_word(to + done, from + done);
    for (; done < bytes; done++)
        to[done] = from[done];
}

static inline void finish_streams(void) {
#if defined(__x86_64__)
    _mm_sfence();
#endif
}

#endif
