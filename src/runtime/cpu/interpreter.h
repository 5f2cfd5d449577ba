// Runs kernels on the CPU. Loading takes a kernel and gives linked bytecode, with the memory that
// it needs. Running takes that and a runner, which has the buffers and the threads.
#ifndef LZ_RUNTIME_CPU_INTERPRETER_H
#define LZ_RUNTIME_CPU_INTERPRETER_H

#include "codegen/schedule/schedule.h"
#include "runtime/cpu/isa.h"
#include "runtime/cpu/runner.h"

typedef struct lz_cpu_kernel lz_cpu_kernel;

// Compiles a kernel to bytecode for one instruction set. The result goes in `arena`, and refers to
// neither the kernel nor the working data in `scratch`.
const lz_cpu_kernel *lz_cpu_load(lz_arena *arena, lz_arena *scratch, const lz_kernel *kernel,
                                 lz_isa isa, const lz_tuning *tuning, lz_cpu_needs *needs);

// Allocates nothing, and gives the same bits on any number of threads.
void lz_cpu_run(const lz_cpu_kernel *kernel, lz_cpu_runner *runner);

#endif
