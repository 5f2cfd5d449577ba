// The opaque steps of a schedule, on the CPU. Each allocates nothing, and gives the same bits for
// any number of threads.
#ifndef LZ_RUNTIME_CPU_ROUTINES_H
#define LZ_RUNTIME_CPU_ROUTINES_H

#include "codegen/schedule.h"
#include "runtime/cpu/interpreter.h"

typedef struct lz_cpu_gemm lz_cpu_gemm;

// A matrix product is loaded and run as a kernel is. Its operands may have any strides and
// conjugates, and its lengths are at least 1. The call and the tuning outlive the result.
const lz_cpu_gemm *lz_load_gemm(lz_arena *arena, const lz_call *call, lz_isa isa,
                                const lz_gemm_tuning *tuning, lz_cpu_needs *needs);
void lz_run_gemm(const lz_cpu_gemm *gemm, lz_threads *threads, void *const *buffers, void *scratch,
                 void *workspace);

// The most threads that a scan can keep busy.
int64_t lz_scan_tasks(const lz_call *call, const lz_cpu_tuning *tuning, const lz_threads *threads);
void lz_run_scan(const lz_call *call, const lz_cpu_tuning *tuning, lz_threads *threads,
                 void *const *buffers);

static inline char *lz_operand_data(const lz_operand *operand, void *const *buffers) {
    return (char *)buffers[operand->slot] + operand->offset;
}

#endif
