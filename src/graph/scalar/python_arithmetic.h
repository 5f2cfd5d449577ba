// Python's operators on its real numbers: bool, int and float.
//
// This is plain arithmetic that builds no nodes. Weak scalars (weak.c) and the NumPy front end both
// compute with it, and each words its own messages for the outcomes that Python would raise.
#ifndef LZ_GRAPH_SCALAR_PYTHON_ARITHMETIC_H
#define LZ_GRAPH_SCALAR_PYTHON_ARITHMETIC_H

#include "graph/scalar/scalar.h"

typedef enum lz_number_kind { LZ_NUMBER_BOOL, LZ_NUMBER_INT, LZ_NUMBER_FLOAT } lz_number_kind;

// Python's ints have no bound. These have 128 bits, which is enough for the steps on the way to any
// 64-bit value, as in 2**64 - 1.
typedef struct lz_number {
    lz_number_kind kind;
    union {
        lz_wide whole; // for a bool or an int
        double real;   // for a float
    };
} lz_number;

typedef enum lz_number_outcome {
    LZ_NUMBER_OK,
    LZ_NUMBER_IS_COMPLEX, // a negative base has a fractional exponent, so the result is not real
    LZ_NUMBER_UNDEFINED,  // the op is no operator on these kinds, such as & on floats
    LZ_NUMBER_ZERO_DIVISION,
    LZ_NUMBER_NEGATIVE_SHIFT,
    LZ_NUMBER_INT_OVERFLOW,
    LZ_NUMBER_FLOAT_OVERFLOW, // only ** reports this; the other operators give infinity
} lz_number_outcome;

// Applies an operator. A unary one takes its operand as both a and b. *result is meaningful only if
// the outcome is LZ_NUMBER_OK.
lz_number_outcome lz_number_apply(lz_op op, lz_number a, lz_number b, lz_number *result);

// Applies a comparison to two integers.
bool lz_compare_wide(lz_op op, lz_wide a, lz_wide b);

static inline bool lz_fits_64_bits(lz_wide whole) {
    return whole >= INT64_MIN && whole <= UINT64_MAX;
}

#endif
