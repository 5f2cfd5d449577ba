// Arithmetic and conversions on single values of any dtype, for folds and for checking arguments.
// They go through lz_expand, and so use the same expressions as kernels do.
#ifndef LZ_GRAPH_SCALAR_SCALAR_H
#define LZ_GRAPH_SCALAR_SCALAR_H

#include "graph/scalar/expand.h"

#include <math.h>

// Holds every int64 and uint64.
__extension__ typedef __int128 lz_wide;

static inline lz_scalar lz_scalar_cast(lz_scalar x, lz_dtype from, lz_dtype to) {
    if (from == LZ_FLOAT64 && to == LZ_FLOAT32) { // a fast path for most weak scalars
        lz_scalar narrow = {0};
        narrow.re.f32 = (float)x.re.f64;
        return narrow;
    }
    lz_fault fault = {0};
    return from == to ? x : lz_expand_now(LZ_OP_CAST, from, to, &x, &fault);
}

// For an op that cannot fault, and whose result has its operands' dtype. A unary one ignores b.
static inline lz_scalar lz_scalar_apply(lz_op op, lz_dtype dtype, lz_scalar a, lz_scalar b) {
    lz_fault fault = {0};
    return lz_expand_now(op, dtype, dtype, (lz_scalar[]){a, b}, &fault);
}

static inline lz_scalar lz_scalar_from_int(int64_t value, lz_dtype dtype) {
    return lz_scalar_cast((lz_scalar){.re.i64 = value}, LZ_INT64, dtype);
}

static inline lz_scalar lz_scalar_from_double(double value, lz_dtype dtype) {
    return lz_scalar_cast((lz_scalar){.re.f64 = value}, LZ_FLOAT64, dtype);
}

// Of a complex number, the real part.
static inline double lz_scalar_to_double(lz_scalar x, lz_dtype dtype) {
    const bool narrow_float = lz_dtypes[dtype].machine == LZ_FLOAT32;
    return narrow_float ? x.re.f32 : lz_scalar_cast(x, dtype, LZ_FLOAT64).re.f64;
}

// For an integer or a bool.
static inline lz_wide lz_scalar_to_wide(lz_scalar x, lz_dtype dtype) {
    return dtype == LZ_UINT64 ? (lz_wide)x.re.u64 : lz_scalar_cast(x, dtype, LZ_INT64).re.i64;
}

// For a complex number.
static inline lz_scalar lz_scalar_conj(lz_scalar x, lz_dtype dtype) {
    return (lz_scalar){x.re, lz_scalar_apply(LZ_OP_NEGATIVE, dtype, x, x).im};
}

// Whether a value is finite and far enough from zero to have all its precision.
static inline bool lz_scalar_is_normal(lz_scalar value, lz_dtype dtype) {
    const lz_scalar wide = lz_scalar_cast(value, dtype, LZ_COMPLEX128);
    const double size = hypot(wide.re.f64, wide.im.f64);
    return lz_dtypes[dtype].part == LZ_FLOAT64 ? isnormal(size) : isnormal((float)size);
}

// The range of an integer dtype or bool.
static inline lz_wide lz_largest(lz_dtype dtype) {
    const int bits = 8 * lz_dtypes[dtype].size - lz_is_kind(dtype, LZ_KIND_SIGNED);
    return dtype == LZ_BOOL ? 1 : ((lz_wide)1 << bits) - 1;
}

static inline lz_wide lz_least(lz_dtype dtype) {
    return lz_is_kind(dtype, LZ_KIND_SIGNED) ? -lz_largest(dtype) - 1 : 0;
}

static inline bool lz_holds(lz_dtype dtype, lz_wide value) {
    return lz_least(dtype) <= value && value <= lz_largest(dtype);
}

#endif
