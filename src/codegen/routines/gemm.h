// The GEMM routine: results[0] = factor * (operands[0] @ operands[1]), in float32, float64 or a
// complex dtype. Each matrix has at least two rows and two columns, and leading axes may have any
// strides, zero included.
//
// On a GPU each operand is also a BLAS matrix: one of its last two axes has stride 1, and the
// other's stride is at least the length of that axis. A conjugated operand is column-major. Lengths
// and these strides fit in an int.
#ifndef LZ_CODEGEN_ROUTINES_GEMM_H
#define LZ_CODEGEN_ROUTINES_GEMM_H

#include "codegen/schedule/schedule.h"

// A GEMM call's two parameters hold the bits of the factor's real and imaginary parts.
static inline lz_scalar lz_gemm_factor(const lz_call *call) {
    return (lz_scalar){{.i64 = call->parameters[0]}, {.i64 = call->parameters[1]}};
}

// Whether a MATMUL node is large enough for the routine to beat a fused loop.
bool lz_suits_gemm(const lz_node *product, const lz_scheduler_tuning *tuning);

#endif
