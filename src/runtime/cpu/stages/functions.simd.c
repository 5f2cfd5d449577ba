// The stages for exp, tanh and erf. They are compiled apart from chains.simd.c because the
// instruction scheduling that speeds their polynomials up (functions/vectors.h) slows the simple
// stages down.
#include "runtime/cpu/functions/exponentials.h"
#include "runtime/cpu/stages/stage.h"

LZ_FUNCTION_STAGES(AS_ARITHMETIC)

stage *const LZ_FOR_THIS_ISA(lz_function_stages_)[][LZ_MAX_MODES] = {
    LZ_FUNCTION_STAGES(AS_ARITHMETIC_ENTRY)};
