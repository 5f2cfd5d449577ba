// Runs one call of a routine as the device would, in memory that shows any misuse.
#ifndef LZ_TESTS_RUNTIME_CPU_CALL_H
#define LZ_TESTS_RUNTIME_CPU_CALL_H

#include "runtime/cpu/routines/routine.h"

// Exactly this many bytes, so that a sanitizer sees any overrun. They read as NaNs.
void *spoiled(size_t bytes);

void run_call(const lz_call *call, const lz_tuning *tuning, lz_isa isa, int thread_count,
              void *const *buffers);

#endif
