// Takes generated code and puts in front of it the definitions that it uses from arithmetic.h and
// helpers.cuh. Both files are embedded in the library as text, so NVRTC needs no headers.
#ifndef LZ_CODEGEN_CUDA_PRELUDE_H
#define LZ_CODEGEN_CUDA_PRELUDE_H

#include "base/arena.h"

// Returns the definitions that the code needs, directly or not, followed by the code.
const char *lz_with_prelude(lz_arena *arena, const char *code);

#endif
