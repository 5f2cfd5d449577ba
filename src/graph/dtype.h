// Describes each dtype, and how its values are held during computation. Arithmetic is done in only
// seven machine dtypes. A narrow dtype, such as int8 or float16, is widened to one of them, and a
// complex number is a pair of them.
#ifndef LZ_GRAPH_DTYPE_H
#define LZ_GRAPH_DTYPE_H

#include <lazuli/types.h>

enum { LZ_DTYPE_COUNT = LZ_COMPLEX128 + 1 };

// Bits, so that a set of kinds is their union.
typedef enum lz_kind {
    LZ_KIND_BOOL = 1,
    LZ_KIND_SIGNED = 2,
    LZ_KIND_UNSIGNED = 4,
    LZ_KIND_FLOAT = 8,
    LZ_KIND_COMPLEX = 16,

    LZ_INTEGERS = LZ_KIND_SIGNED | LZ_KIND_UNSIGNED,
    LZ_EXACT = LZ_KIND_BOOL | LZ_INTEGERS,
    LZ_REALS = LZ_EXACT | LZ_KIND_FLOAT,
    LZ_INEXACT = LZ_KIND_FLOAT | LZ_KIND_COMPLEX,
    LZ_NUMBERS = LZ_INTEGERS | LZ_INEXACT,
    LZ_ANY_KIND = LZ_EXACT | LZ_INEXACT,
} lz_kind;

typedef struct lz_dtype_info {
    const char *name;
    int size;
    lz_kind kind;
    lz_dtype part; // of a complex dtype, its real and imaginary parts; otherwise itself
    // The machine dtype of a part: bool, int32, uint32, int64, uint64, float32 or float64. Narrow
    // integers are held as int32 and narrow floats as float32, always with a value that the narrow
    // dtype can represent.
    lz_dtype machine;
} lz_dtype_info;

extern const lz_dtype_info lz_dtypes[LZ_DTYPE_COUNT];

static inline bool lz_is_kind(lz_dtype dtype, lz_kind kinds) {
    return (lz_dtypes[dtype].kind & kinds) != 0;
}

// A value of a machine dtype. Bytes that it does not use are zero, so u64 compares any two.
typedef union lz_word {
    uint64_t u64;
    int64_t i64;
    uint32_t u32;
    int32_t i32; // a bool too, as 0 or 1
    double f64;
    float f32;
} lz_word;

// A value of any dtype. im is zero unless that is complex.
typedef struct lz_scalar {
    lz_word re, im;
} lz_scalar;

#endif
