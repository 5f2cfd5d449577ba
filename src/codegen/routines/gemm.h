// The GEMM routine: results[0] = factor * (operands[0] @ operands[1]), in float32, float64 or a
// complex dtype. Each matrix has at least two rows and two columns, and leading axes may have any
// strides, zero included.
//
// On a GPU each operand also has stride 1 on one of its last two axes, and on the other at least
// the length of that one. A conjugated one has stride 1 on the first of them. Lengths and these
// strides fit in an int.
#ifndef LZ_CODEGEN_ROUTINES_GEMM_H
#define LZ_CODEGEN_ROUTINES_GEMM_H

#include "codegen/schedule/schedule.h"

// Its parameters are the factor's two words.
static inline lz_scalar lz_gemm_factor(const lz_call *call) {
    return (lz_scalar){{.i64 = call->parameters[0]}, {.i64 = call->parameters[1]}};
}

#endif
