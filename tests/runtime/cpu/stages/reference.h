// Holds the interpreter against a slow evaluator that does just what ir.h says.
#ifndef LZ_TESTS_RUNTIME_CPU_STAGES_REFERENCE_H
#define LZ_TESTS_RUNTIME_CPU_STAGES_REFERENCE_H

#include "codegen/ir/ir.h"
#include "codegen/tuning.h"
#include "support/support.h"

lz_fault_kind reference_run(const lz_kernel *kernel, void *const *buffers);

// Runs a program on inputs x, y and z of these types, such as "float32[3,4] int8[4]", that hold
// small whole numbers. On each instruction set, with one thread and with several, and with its
// memory against an unreadable page at either end, it must give the reference's bits, or with a
// tolerance come that close. Its bytecode or form must contain `mechanism`.
void expect_as_reference(lz_context *ctx, const char *types, const char *program,
                         const lz_tuning *tuning, const char *mechanism, double tolerance);

// The same for integers of any value. Gives NULL, or says what went wrong.
const char *disagreement_with_reference(lz_context *ctx, const char *types, const char *program,
                                        const lz_tuning *tuning);

#endif
