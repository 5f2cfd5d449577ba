// The outer level of the interpreter, which runs one task's operations (codegen/cpu/bytecode.h).
#ifndef LZ_RUNTIME_CPU_STAGES_OPERATIONS_H
#define LZ_RUNTIME_CPU_STAGES_OPERATIONS_H

#include "runtime/cpu/functions.h"
#include "runtime/cpu/stages/table.h"

#include <stdatomic.h>

// Bytecode that is linked with the functions of one instruction set.
typedef struct lz_linked {
    const lz_bytecode *code;
    lz_chain *links; // by operation
    const lz_chains *chains;
    const lz_moves *moves;
    const lz_rows *rows;
    const lz_random_lanes *random;
} lz_linked;

// The caller must have initialised the cells from their origins and the task's shares. Returns
// false if it stopped early because *interrupt was set.
bool lz_run_operations(const lz_linked *linked, lz_cell *cells, const atomic_bool *interrupt,
                       lz_fault *fault);

#endif
