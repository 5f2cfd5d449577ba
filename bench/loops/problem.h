// A problem is one step of a computation, written twice: as a plain C loop, and in lazuli.
#ifndef LZ_BENCH_LOOPS_PROBLEM_H
#define LZ_BENCH_LOOPS_PROBLEM_H

#include <lazuli/lazuli.h>

enum { MOST_VARIABLES = 4 };

typedef struct problem {
    // The loop. `restart` is NULL if a step does not depend on the one before.
    void *state;
    void (*restart)(void *state);
    const void *(*step)(void *state); // gives the answer, laid out as variables[0] is

    // In lazuli, the variables begin as `first`, and each step assigns `next` to them.
    int count;
    lz_tensor *variables[MOST_VARIABLES], *first[MOST_VARIABLES], *next[MOST_VARIABLES];
} problem;

problem conjugate_gradients_512(lz_context *ctx);
problem conjugate_gradients_64(lz_context *ctx);
problem lattice_boltzmann(lz_context *ctx);
problem fir_filter(lz_context *ctx);
problem sobel_filter(lz_context *ctx);

// A cleared array that begins on a cache line, as lazuli's do. It lasts until the process finishes.
void *new_array(size_t count, size_t size);

// Such an array with the values of t.
void *array_of(lz_tensor *t);

#endif
