// Checks a kernel against the rules that ir.h states. base/verify.h says when verifiers run.
#ifndef LZ_CODEGEN_IR_VERIFY_H
#define LZ_CODEGEN_IR_VERIFY_H

#include "codegen/ir/ir.h"

// Returns the first rule that the kernel breaks, or NULL.
const char *lz_verify_kernel(lz_arena *scratch, const lz_kernel *kernel);

#endif
