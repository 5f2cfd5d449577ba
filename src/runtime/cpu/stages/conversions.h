// The functions named by LZ_READ_STAGES and LZ_WRITE_STAGES. Each loads or stores one vector of
// lanes, converting from or to the dtype that the elements have in memory.
#ifndef LZ_RUNTIME_CPU_STAGES_CONVERSIONS_H
#define LZ_RUNTIME_CPU_STAGES_CONVERSIONS_H

#include "runtime/cpu/stages/vector.h"

#define CONVERTING_READ(name, type, T, lanes) \
    static inline T name(const char *from) {  \
        LZ_VECTOR_OF(type, lanes) x;          \
        memcpy(&x, from, sizeof x);           \
        return __builtin_convertvector(x, T); \
    }

// GCC widens a vector in two halves, although x86 has a single instruction for it.
#if defined(__x86_64__) && LZ_VECTOR_BYTES > 16
#define WIDENING_READ(name, type, T, lanes, x86_name, x86_source) \
    static inline T name(const char *from) {                      \
        x86_source x = {0};                                       \
        if ((lanes) * sizeof(type) == 8) {                        \
            long long low;                                        \
            memcpy(&low, from, 8);                                \
            x[0] = low;                                           \
        } else {                                                  \
            memcpy(&x, from, sizeof x);                           \
        }                                                         \
        return (T)X86(x86_name)(x);                               \
    }
typedef LZ_VECTOR_OF(long long, LANES_64 / 2) half_integers;
typedef LZ_VECTOR_OF(float, LANES_64) half_floats;
#else
#define WIDENING_READ(name, type, T, lanes, x86_name, x86_source) \
    CONVERTING_READ(name, type, T, lanes)
#endif

// clang-format off
WIDENING_READ(read_int8, int8_t, i32, LANES_32, cvtepi8_epi32, __m128i)
WIDENING_READ(read_uint8, uint8_t, i32, LANES_32, cvtepu8_epi32, __m128i)
WIDENING_READ(read_int16, int16_t, i32, LANES_32, cvtepi16_epi32, half_integers)
WIDENING_READ(read_uint16, uint16_t, i32, LANES_32, cvtepu16_epi32, half_integers)
WIDENING_READ(read_int32_as_int64, int32_t, i64, LANES_64, cvtepi32_epi64, half_integers)
WIDENING_READ(read_uint32_as_int64, uint32_t, i64, LANES_64, cvtepu32_epi64, half_integers)
WIDENING_READ(read_int32_as_float64, int32_t, f64, LANES_64, cvtepi32_pd, half_integers)
WIDENING_READ(read_float32_as_float64, float, f64, LANES_64, cvtps_pd, half_floats)
CONVERTING_READ(read_float64_as_float32, double, f32, LANES_32)
// clang-format on

#define EVEN(lane, unused) (2 * (lane))
static inline i32 read_int64_as_int32(const char *from) {
    return (i32)__builtin_shufflevector(load(from), load(from + LZ_VECTOR_BYTES),
                                        EACH_LANE(EVEN, 0));
}

static inline i32 read_bool(const char *from) { return (read_uint8(from) == 0) + 1; }

static inline f32 read_bfloat16(const char *from) { return (f32)((u32)read_uint16(from) << 16); }

static inline f32 read_float16(const char *from) {
    halves x;
    memcpy(&x, from, sizeof x);
    return from_halves(x);
}

static inline void write_32_bits(char *to, n32 x) { store(to, x); }

static inline void write_64_bits(char *to, n64 x) { store(to, (lz_vector)x); }

// Stores the low `size` bytes of each lane, back to back.
static inline void write_low_bytes(char *to, n32 x, size_t size) {
#if defined(__x86_64__) && LZ_VECTOR_BYTES == 32
    const __m256i picks =
        size == 1 ? _mm256_set1_epi32(0x0c080400) : _mm256_set1_epi64x(0x0d0c090805040100);
    const u32 order = size == 1 ? (u32){0, 4} : (u32){0, 1, 4, 5};
    const __m256i narrow =
        _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8((__m256i)x, picks), (__m256i)order);
    const u64 words = (u64)narrow;
    if (size == 1)
        memcpy(to, &(uint64_t){words[0]}, 8);
    else
        store_quad(to, (quad)_mm256_castsi256_si128(narrow));
#else
    typedef LZ_VECTOR_OF(uint8_t, LANES_32) bytes;
    const halves narrow = __builtin_convertvector(x, halves);
    const bytes narrower = __builtin_convertvector(narrow, bytes);
    memcpy(to, size == 1 ? (const void *)&narrower : &narrow, size * LANES_32);
#endif
}

static inline void write_16_bits(char *to, n32 x) { write_low_bytes(to, x, 2); }

static inline void write_8_bits(char *to, n32 x) { write_low_bytes(to, x, 1); }

static inline void write_bfloat16(char *to, f32 x) { write_16_bits(to, to_upper_halves(x) >> 16); }

static inline void write_float16(char *to, f32 x) {
    const halves narrow = to_halves(x);
    memcpy(to, &narrow, sizeof narrow);
}

#endif
