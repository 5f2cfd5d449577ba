// What the files that run a task's operations share: operations.c, and transfers.c for the
// operations that hand a strip to one of the moves.
#ifndef LZ_RUNTIME_CPU_STAGES_TASK_H
#define LZ_RUNTIME_CPU_STAGES_TASK_H

#include "runtime/cpu/stages/operations.h"

typedef struct task {
    const lz_linked *linked;
    lz_cell *cells;
    int64_t rows; // in the current strip, or 1 outside the strips
    int block_bytes;
} task;

static inline lz_cell evaluate(const lz_cell *cells, const lz_affine *at) {
    uint64_t value = (uint64_t)at->offset, slope = (uint64_t)at->slope;
    if (at->base != LZ_NONE) {
        value += cells[at->base].word.u64;
        slope += (uint64_t)cells[at->base].slope;
    }
    for (int i = 0; i < at->term_count; i++) {
        const lz_cell *cell = &cells[at->terms[i].atom];
        value += (uint64_t)at->terms[i].coefficient * cell->word.u64;
        slope += (uint64_t)at->terms[i].coefficient * (uint64_t)cell->slope;
    }
    return (lz_cell){.word.u64 = value, .slope = (int64_t)slope};
}

static inline int64_t lanes_of(const task *t, const lz_operation *op) {
    return t->rows * op->shape.lanes - op->shape.gap;
}

static inline lz_strided strided(lz_cell cell) { return (lz_strided){cell.address, cell.slope}; }

// Runs a shuffle, deposit, gather, scatter, tile, untile or draw.
void lz_run_transfer(const task *t, const lz_operation *op);

#endif
