// Vectors of one- and two-byte lanes, and the integer operations that stages need for lanes of any
// width: selection, extremes, and division by a constant.
#ifndef LZ_RUNTIME_CPU_STAGES_INTEGERS_H
#define LZ_RUNTIME_CPU_STAGES_INTEGERS_H

#include "runtime/cpu/stages/vector.h"

enum { LANES_16 = LZ_VECTOR_BYTES / 2 };

typedef LZ_VECTOR_OF(int8_t, LZ_VECTOR_BYTES) i8;
typedef LZ_VECTOR_OF(uint8_t, LZ_VECTOR_BYTES) u8;
typedef LZ_VECTOR_OF(int16_t, LANES_16) i16;
typedef LZ_VECTOR_OF(uint16_t, LANES_16) u16;
typedef u8 n8;
typedef u16 n16;

static inline n8 numbers_n8(void) { return (n8)(numbers_n32() * 0x04040404 + 0x03020100); }

static inline lz_vector choose_bits(lz_vector mask, lz_vector yes, lz_vector no) {
    return (mask & yes) | (~mask & no);
}

// Each byte of the mask is all ones or all zeros.
static inline lz_vector choose_bytes(lz_vector mask, lz_vector yes, lz_vector no) {
#if defined(__x86_64__) && LZ_VECTOR_BYTES == 32
    return (lz_vector)_mm256_blendv_epi8((__m256i)no, (__m256i)yes, (__m256i)mask);
#else
    return choose_bits(mask, yes, no);
#endif
}

// The first `count` bytes of x, which may be any number, and the rest of `filler`.
static inline lz_vector first_bytes(int64_t count, lz_vector x, lz_vector filler) {
    const int8_t kept = (int8_t)(count < 0 ? 0 : count > LZ_VECTOR_BYTES ? LZ_VECTOR_BYTES : count);
    return choose_bytes((lz_vector)((i8)numbers_n8() < kept), x, filler);
}

// clang-format off
#if defined(__x86_64__) && LZ_VECTOR_BYTES > 16
EXTREMES_BY_X86(i8, x86_integers, epi8)
EXTREMES_BY_X86(u8, x86_integers, epu8)
EXTREMES_BY_X86(i16, x86_integers, epi16)
EXTREMES_BY_X86(u16, x86_integers, epu16)
#else
EXTREMES_BY_CHOICE(i8)
EXTREMES_BY_CHOICE(u8)
EXTREMES_BY_CHOICE(i16)
EXTREMES_BY_CHOICE(u16)
#endif
// clang-format on

// Combines all the lanes of x, which have `width` bytes, by the stage's function f. The result is
// in the first lane.
#define COMBINE_HALVES(f, x, width, bytes, other)        \
    if ((bytes) < LZ_VECTOR_BYTES && (bytes) >= (width)) \
    (x) = f(x, other, x)
#define COMBINE_LANES(f, x, width)                   \
    COMBINE_HALVES(f, x, width, 32, SWAPPED(x, 32)); \
    COMBINE_HALVES(f, x, width, 16, SWAPPED(x, 16)); \
    COMBINE_HALVES(f, x, width, 8, SWAPPED(x, 8));   \
    COMBINE_HALVES(f, x, width, 4, SWAPPED(x, 4));   \
    COMBINE_HALVES(f, x, width, 2, (x) >> 16);       \
    COMBINE_HALVES(f, x, width, 1, (x) >> 8)

// One of an array of indices, which are signed if they have 4 or 8 bytes.
static inline int64_t index_at(const char *address, int64_t width) {
    uint64_t bits = 0;
    memcpy(&bits, address, (size_t)width);
    return width == 4 ? (int32_t)bits : (int64_t)bits;
}

// The whole products of the low halves of the lanes.
static inline u64 long_product(u64 x, u64 y) {
#if defined(__x86_64__)
    return (u64)X86(mul_epu32)((x86_integers)x, (x86_integers)y);
#elif defined(__aarch64__)
    return (u64)vmull_u32(vmovn_u64((uint64x2_t)x), vmovn_u64((uint64x2_t)y));
#else
    return (x & UINT32_MAX) * (y & UINT32_MAX);
#endif
}

// Each gives the high half of the products. All lanes of y are equal.

static inline u8 high_product_u8(u8 x, u8 y) {
    const u16 factor = (u16)y >> 8;
    return (u8)(((u16)x & 0xff) * factor >> 8 | (((u16)x >> 8) * factor & 0xff00));
}

static inline u16 high_product_u16(u16 x, u16 y) {
#if defined(__x86_64__)
    return (u16)X86(mulhi_epu16)((x86_integers)x, (x86_integers)y);
#else
    const u32 factor = (u32)y >> 16;
    return (u16)(((u32)x & 0xffff) * factor >> 16 | (((u32)x >> 16) * factor & 0xffff0000));
#endif
}

static inline u32 high_product_u32(u32 x, u32 y) {
    return (u32)(long_product((u64)x, (u64)y) >> 32 |
                 (long_product((u64)x >> 32, (u64)y) & ~(uint64_t)UINT32_MAX));
}

static inline u64 high_product_u64(u64 x, u64 y) {
    const u64 middle = long_product(x >> 32, y) + (long_product(x, y) >> 32);
    const u64 other = long_product(x, y >> 32) + (middle & UINT32_MAX);
    return long_product(x >> 32, y >> 32) + (middle >> 32) + (other >> 32);
}

// Divides by a constant. Its scaled reciprocal has one bit more than a lane, and y has the others.
// So x itself is added to the product, in a way that cannot overflow.
#define BY_RECIPROCAL(T, type)                                \
    static inline T by_reciprocal_##T(T x, T y, type shift) { \
        const T high = high_product_##T(x, y);                \
        return (((x - high) >> 1) + high) >> shift;           \
    }
BY_RECIPROCAL(u8, uint8_t)
BY_RECIPROCAL(u16, uint16_t)
BY_RECIPROCAL(u32, uint32_t)
BY_RECIPROCAL(u64, uint64_t)

#endif
