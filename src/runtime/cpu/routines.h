// The opaque steps of a schedule, on the CPU. Each allocates nothing, and gives the same bits for
// any number of threads.
#ifndef LZ_RUNTIME_CPU_ROUTINES_H
#define LZ_RUNTIME_CPU_ROUTINES_H

#include "codegen/schedule.h"
#include "runtime/cpu/threads.h"

size_t lz_gemm_workspace_bytes(const lz_call *call);

// The most threads that a call can keep busy.
int64_t lz_gemm_tasks(const lz_call *call);
int64_t lz_scan_tasks(const lz_call *call, const lz_cpu_tuning *tuning, const lz_threads *threads);

// After lz_blas_open.
void lz_run_gemm(const lz_call *call, lz_threads *threads, void *const *buffers, void *workspace);

void lz_run_scan(const lz_call *call, const lz_cpu_tuning *tuning, lz_threads *threads,
                 void *const *buffers);

static inline char *lz_operand_data(const lz_operand *operand, void *const *buffers) {
    return (char *)buffers[operand->slot] + operand->offset;
}

#endif
