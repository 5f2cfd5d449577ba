// Vector versions of the casts and divisions whose plain loops branch or call the C library. Each
// gives exactly the plain loop's bits, and hands that loop any vector with a lane out of range.
#include "runtime/cpu/functions/formulas.h"

// Does one vector's worth, or returns false having written nothing.
typedef bool exact_formula(void *out, const void *a, const void *b);

INLINE f64 load_int32(const void *from) {
    half_i32 x;
    memcpy(&x, from, sizeof x);
#if defined(__x86_64__) && LZ_VECTOR_BYTES == 32
    return _mm256_cvtepi32_pd((__m128i)x); // as in widen
#else
    return __builtin_convertvector(x, f64);
#endif
}

INLINE f64 load_float32(const void *from) {
    half_f32 x;
    memcpy(&x, from, sizeof x);
    return widen(x);
}

INLINE f64 load_float64(const void *from) { return (f64)load(from); }

// Not every instruction set converts int64, but small ones can go by way of ROUNDER64.
INLINE f64 load_int64(const void *from) {
    return (f64)((u64)load(from) + (u64)all64(ROUNDER64)) - ROUNDER64;
}

INLINE bool are_small_int64(const void *from) {
    return all_set((i32)(((u64)load(from) + (1ULL << 50)) >> 51 == 0));
}

INLINE bool are_below(f64 x, double limit) { return all_set((i32)(abs64(x) < limit)); }

INLINE bool store_int32(void *out, f64 x) {
    const half_i32 whole = __builtin_convertvector(x, half_i32);
    memcpy(out, &whole, sizeof whole);
    return true;
}

INLINE bool store_int64(void *out, f64 whole) {
    store(out, (u32)((u64)(whole + ROUNDER64) - (u64)all64(ROUNDER64)));
    return true;
}

INLINE bool store_float32(void *out, f64 x) {
    const half_f32 rounded = narrow(x);
    memcpy(out, &rounded, sizeof rounded);
    return true;
}

INLINE bool store_float64(void *out, f64 x) {
    store(out, (u32)x);
    return true;
}

// For |x| < 2^51. A zero is always positive.
INLINE f64 round_down(f64 x) {
    const f64 nearest = x + ROUNDER64 - ROUNDER64;
    return nearest - choose64(nearest > x, all64(1), all64(0));
}

INLINE f64 truncated(f64 x) { return flip64(round_down(abs64(x)), (i64)x); }

INLINE bool float32_to_int32(void *out, const void *a, const void *b) {
    (void)b;
    const f32 x = (f32)load(a);
    if (!all_set(abs32(x) < 0x1p31F))
        return false;
    store(out, (u32) __builtin_convertvector(x, i32));
    return true;
}

INLINE bool float64_to_int32(void *out, const void *a, const void *b) {
    (void)b;
    return are_below(load_float64(a), 0x1p31) && store_int32(out, load_float64(a));
}

INLINE bool float32_to_int64(void *out, const void *a, const void *b) {
    (void)b;
    return are_below(load_float32(a), 0x1p50) && store_int64(out, truncated(load_float32(a)));
}

INLINE bool float64_to_int64(void *out, const void *a, const void *b) {
    (void)b;
    return are_below(load_float64(a), 0x1p50) && store_int64(out, truncated(load_float64(a)));
}

INLINE bool int64_to_float32(void *out, const void *a, const void *b) {
    (void)b;
    return are_small_int64(a) && store_float32(out, load_int64(a));
}

INLINE bool int64_to_float64(void *out, const void *a, const void *b) {
    (void)b;
    return are_small_int64(a) && store_float64(out, load_int64(a));
}

// Random words are seldom small. Both halves convert exactly, so only their sum rounds.
INLINE bool uint32_to_float32(void *out, const void *a, const void *b) {
    (void)b;
    const f32 high = __builtin_convertvector((i32)(load(a) >> 16), f32);
    const f32 low = __builtin_convertvector((i32)(load(a) & 0xffff), f32);
    store(out, (u32)mad32(high, all32(0x1p16F), low));
    return true;
}

INLINE bool uint64_to_float64(void *out, const void *a, const void *b) {
    (void)b;
    const u64 x = (u64)load(a), rounder = (u64)all64(ROUNDER64);
    const f64 high = (f64)(x >> 32 | rounder) - ROUNDER64;
    const f64 low = (f64)((x & UINT32_MAX) | rounder) - ROUNDER64;
    return store_float64(out, mad64(high, all64(0x1p32), low));
}

// Adding a power of two 13 bits above x, or above the least normal float16, rounds as float16 does.
INLINE bool float32_to_float16(void *out, const void *a, const void *b) {
    (void)b;
    const f32 x = abs32((f32)load(a));
    if (!all_set(x < 65520))
        return false;
    const f32 rounder = (f32)((u32)at_least32(x, 0x1p-14F) & 0x7f800000) * 0x1p13F;
    store(out, (u32)flip32(x + rounder - rounder, (i32)load(a)));
    return true;
}

INLINE bool float32_to_bfloat16(void *out, const void *a, const void *b) {
    (void)b;
    const u32 x = load(a);
    if (!all_set(abs32((f32)x) <= INFINITY))
        return false;
    store(out, (x + 0x7fff + (x >> 16 & 1)) & 0xffff0000);
    return true;
}

// Integers are divided as doubles, since a quotient of integers below 2^50 never rounds up to a
// whole number. Division by zero clears `is_exact`, and so goes to the plain loop.
typedef struct division {
    f64 quotient, remainder;
    bool is_exact;
} division;

INLINE division divide_integers(f64 a, f64 b, double limit) {
    const f64 quotient = round_down(a / b);
    return (division){quotient, a - quotient * b, are_below(a / b, limit)};
}

INLINE bool floor_divide_int32(void *out, const void *a, const void *b) {
    const division d = divide_integers(load_int32(a), load_int32(b), 0x1p31);
    return d.is_exact && store_int32(out, d.quotient);
}

INLINE bool remainder_int32(void *out, const void *a, const void *b) {
    const division d = divide_integers(load_int32(a), load_int32(b), 0x1p31);
    return d.is_exact && store_int32(out, d.remainder);
}

INLINE bool floor_divide_int64(void *out, const void *a, const void *b) {
    const division d = divide_integers(load_int64(a), load_int64(b), 0x1p50);
    return are_small_int64(a) && are_small_int64(b) && d.is_exact && store_int64(out, d.quotient);
}

INLINE bool remainder_int64(void *out, const void *a, const void *b) {
    const division d = divide_integers(load_int64(a), load_int64(b), 0x1p50);
    return are_small_int64(a) && are_small_int64(b) && d.is_exact && store_int64(out, d.remainder);
}

// With FMA the remainder is rounded once, as the plain loop's is. Its sign shows whether the
// quotient was rounded up to a whole number. Past `limit`, the plain loop's quotient is inexact.
INLINE division divide_floats(f64 a, f64 b, double limit) {
    const f64 ratio = a / b, guess = round_down(ratio);
    const i64 too_high = flip64(mad64(-guess, b, a), (i64)b) < 0;
    const f64 quotient = guess - choose64(too_high, all64(1), all64(0));
    return (division){flip64(abs64(quotient), (i64)ratio),
                      flip64(abs64(mad64(-quotient, b, a)), (i64)b),
                      HAS_FMA && are_below(ratio, limit) && are_below(b, INFINITY)};
}

INLINE bool floor_divide_float32(void *out, const void *a, const void *b) {
    const division d = divide_floats(load_float32(a), load_float32(b), 0x1p20);
    return d.is_exact && store_float32(out, d.quotient);
}

INLINE bool remainder_float32(void *out, const void *a, const void *b) {
    const division d = divide_floats(load_float32(a), load_float32(b), 0x1p50);
    return d.is_exact && store_float32(out, d.remainder);
}

INLINE bool floor_divide_float64(void *out, const void *a, const void *b) {
    const division d = divide_floats(load_float64(a), load_float64(b), 0x1p49);
    return d.is_exact && are_below(load_float64(a), 0x1p1023) && store_float64(out, d.quotient);
}

INLINE bool remainder_float64(void *out, const void *a, const void *b) {
    const division d = divide_floats(load_float64(a), load_float64(b), 0x1p50);
    return d.is_exact && store_float64(out, d.remainder);
}

INLINE size_t held_size(lz_dtype dtype) {
    return dtype == LZ_INT64 || dtype == LZ_UINT64 || dtype == LZ_FLOAT64 ? 8 : 4;
}

INLINE void apply_exact(exact_formula *quick, int lanes, lz_primitive primitive, char *out,
                        const char *a, const char *b, int count) {
    const size_t from = held_size(primitive.from), to = held_size(primitive.to);
    for (size_t n = 0; n < (size_t)count; n += (size_t)lanes)
        if (__builtin_expect(!quick(out + n * to, a + n * from, b + n * from), false))
            lz_plain_lanes(primitive)(out + n * to, a + n * from, b + n * from, NULL, lanes);
}

// X(formula, its lanes, op, from, to)
#define FORMULAS(X)                                                               \
    X(float32_to_int32, LANES_32, LZ_OP_CAST, LZ_FLOAT32, LZ_INT32)               \
    X(float64_to_int32, LANES_64, LZ_OP_CAST, LZ_FLOAT64, LZ_INT32)               \
    X(float32_to_int64, LANES_64, LZ_OP_CAST, LZ_FLOAT32, LZ_INT64)               \
    X(float64_to_int64, LANES_64, LZ_OP_CAST, LZ_FLOAT64, LZ_INT64)               \
    X(int64_to_float32, LANES_64, LZ_OP_CAST, LZ_INT64, LZ_FLOAT32)               \
    X(int64_to_float64, LANES_64, LZ_OP_CAST, LZ_INT64, LZ_FLOAT64)               \
    X(uint32_to_float32, LANES_32, LZ_OP_CAST, LZ_UINT32, LZ_FLOAT32)             \
    X(uint64_to_float64, LANES_64, LZ_OP_CAST, LZ_UINT64, LZ_FLOAT64)             \
    X(float32_to_float16, LANES_32, LZ_OP_CAST, LZ_FLOAT32, LZ_FLOAT16)           \
    X(float32_to_bfloat16, LANES_32, LZ_OP_CAST, LZ_FLOAT32, LZ_BFLOAT16)         \
    X(floor_divide_int32, LANES_64, LZ_OP_FLOOR_DIVIDE, LZ_INT32, LZ_INT32)       \
    X(floor_divide_int64, LANES_64, LZ_OP_FLOOR_DIVIDE, LZ_INT64, LZ_INT64)       \
    X(floor_divide_float32, LANES_64, LZ_OP_FLOOR_DIVIDE, LZ_FLOAT32, LZ_FLOAT32) \
    X(floor_divide_float64, LANES_64, LZ_OP_FLOOR_DIVIDE, LZ_FLOAT64, LZ_FLOAT64) \
    X(remainder_int32, LANES_64, LZ_OP_REMAINDER, LZ_INT32, LZ_INT32)             \
    X(remainder_int64, LANES_64, LZ_OP_REMAINDER, LZ_INT64, LZ_INT64)             \
    X(remainder_float32, LANES_64, LZ_OP_REMAINDER, LZ_FLOAT32, LZ_FLOAT32)       \
    X(remainder_float64, LANES_64, LZ_OP_REMAINDER, LZ_FLOAT64, LZ_FLOAT64)

#define AS_LANES(name, lanes, op, from, to)                                                        \
    static void name##_lanes(void *out, const void *a, const void *b, const void *c, int count) {  \
        (void)c;                                                                                   \
        apply_exact(name, lanes, (lz_primitive){op, from, to}, out, a, (op) == LZ_OP_CAST ? a : b, \
                    count);                                                                        \
    }
#define AS_ENTRY(name, lanes, op, from, to) {{op, from, to}, name##_lanes},

FORMULAS(AS_LANES)

lz_lanes *LZ_FOR_THIS_ISA(lz_exact_lanes_)(lz_primitive primitive) {
    static const struct {
        lz_primitive primitive;
        lz_lanes *lanes;
    } table[] = {FORMULAS(AS_ENTRY)};
    for (int n = 0; n < LZ_COUNT_OF(table); n++) {
        const lz_primitive row = table[n].primitive;
        if (row.op == primitive.op && row.from == primitive.from && row.to == primitive.to)
            return table[n].lanes;
    }
    return NULL;
}
