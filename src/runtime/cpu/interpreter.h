// Runs kernels on the CPU.
#ifndef LZ_RUNTIME_CPU_INTERPRETER_H
#define LZ_RUNTIME_CPU_INTERPRETER_H

#include "codegen/schedule.h"
#include "runtime/cpu/isa.h"
#include "runtime/cpu/threads.h"

typedef struct lz_cpu_kernel lz_cpu_kernel;

// Scratch and workspace are aligned to 64, and what they hold at the start of a run is unknown.
typedef struct lz_cpu_needs {
    size_t scratch_bytes;   // for each thread; a multiple of 64
    size_t workspace_bytes; // shared
    int64_t tasks;          // the most that one phase has
} lz_cpu_needs;

// Compiles to bytecode for one instruction set. The kernel outlives the result.
const lz_cpu_kernel *lz_cpu_load(lz_arena *arena, const lz_kernel *kernel, lz_isa isa,
                                 const lz_tuning *tuning, lz_cpu_needs *needs);

// buffers is indexed by slot, and thread n's scratch starts at n * scratch_bytes. Allocates
// nothing, and gives the same bits for any number of threads.
lz_fault lz_cpu_run(const lz_cpu_kernel *kernel, lz_threads *threads, void *const *buffers,
                    void *scratch, void *workspace);

#endif
