// Integer helpers that C lacks: rounded division, and arithmetic that saturates or wraps.
#ifndef LZ_BASE_NUMBERS_H
#define LZ_BASE_NUMBERS_H

#include <stdint.h>

enum { LZ_CACHE_LINE = 64 }; // in bytes, on the CPU

static inline int64_t lz_lesser(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t lz_larger(int64_t a, int64_t b) { return a > b ? a : b; }

// Floor and ceiling division. The divisor must be positive.
static inline int64_t lz_divide_down(int64_t a, int64_t b) { return a / b - (a % b < 0); }
static inline int64_t lz_divide_up(int64_t a, int64_t b) { return a / b + (a % b > 0); }
static inline int64_t lz_round_up(int64_t a, int64_t b) { return lz_divide_up(a, b) * b; }

// Of numbers that are not negative.
static inline int64_t lz_greatest_common_divisor(int64_t a, int64_t b) {
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Saturating arithmetic for non-negative counts, which stop at INT64_MAX.
static inline int64_t lz_capped_sum(int64_t a, int64_t b) {
    return __builtin_add_overflow(a, b, &a) ? INT64_MAX : a;
}
static inline int64_t lz_capped_product(int64_t a, int64_t b) {
    return __builtin_mul_overflow(a, b, &a) ? INT64_MAX : a;
}

// a * b + c for indices. It wraps, because a partial sum may overflow even if the whole sum fits.
static inline int64_t lz_multiply_add(int64_t a, int64_t b, int64_t c) {
    return (int64_t)((uint64_t)a * (uint64_t)b + (uint64_t)c);
}

// Strides for a packed row-major array whose elements are `unit` apart.
static inline void lz_row_major_strides(const int64_t *shape, int rank, int64_t unit,
                                        int64_t *strides) {
    for (int axis = rank - 1; axis >= 0; axis--) {
        strides[axis] = unit;
        unit = lz_capped_product(unit, shape[axis]);
    }
}

#endif
