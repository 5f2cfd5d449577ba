// The steps that random graphs are made of. Each builds a tensor, and works out its elements by
// plain loops. A new op comes under the property tests by getting a step.
#ifndef LZ_TESTS_STEPS_H
#define LZ_TESTS_STEPS_H

#include "array.h"
#include "dice.h"

typedef struct operands {
    lz_context *ctx;
    dice *dice;
    lz_dtype dtype;
    int64_t most_size;
    const array *x;
    const array *y; // broadcasts to x; it is x unless the step is binary
    int axis;       // of x
} operands;

typedef enum step_kind { ANY_STEP = 0, REDUCING = 1, SHAPE_KEEPING = 2, IN_NETWORKS = 4 } step_kind;

typedef struct step {
    const char *name;
    // False if it cannot. With the same dice and shapes, it must build the same graph again.
    bool (*take)(const operands *in, array *out);
    bool binary;
    int kinds;
} step;

// REDUCING gives reductions, and the few steps that make them nest and depend on one another.
// IN_NETWORKS gives routines, and the steps that can run in blocks with them.
const step *draw_step(dice *d, step_kind kind);

#endif
