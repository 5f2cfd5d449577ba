// Loads a schedule's steps for the CPU, and runs them in order. A kernel is loaded as bytecode, and
// a call as its routine's prepared state.
#ifndef LZ_RUNTIME_CPU_STEPS_H
#define LZ_RUNTIME_CPU_STEPS_H

#include "runtime/cpu/interpreter.h"
#include "runtime/cpu/routines/routine.h"

typedef struct lz_cpu_steps {
    struct lz_cpu_step *items;
    int count;          // that have been loaded
    lz_cpu_needs needs; // the most that any of them has
} lz_cpu_steps;

// What is enough for either.
lz_cpu_needs lz_greater_needs(lz_cpu_needs a, lz_cpu_needs b);

typedef struct lz_cpu_loader {
    lz_arena *arena;  // for the steps
    lz_arena scratch; // which the caller clears
    lz_isa isa;
    int threads;
    lz_error *error;
} lz_cpu_loader;

// Call this inside lz_try, with *steps zeroed. Discard the steps even after a failure. The schedule
// must outlive them.
lz_status lz_load_steps(lz_cpu_steps *steps, const lz_schedule *schedule, lz_cpu_loader *loader);
void lz_discard_steps(const lz_cpu_steps *steps);

// Runs the steps in order, until one fails or is interrupted.
lz_status lz_run_steps(const lz_cpu_steps *steps, lz_cpu_runner *runner);

#endif
