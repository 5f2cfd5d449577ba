// Arranges a kernel's instructions as nested passes, in an order that can be run.
//
// Reductions over one loop that do not depend on each other share a pass. The stores have the last.
// An instruction that several passes need is computed again in each, or kept from the first.
#ifndef LZ_CODEGEN_IR_NEST_H
#define LZ_CODEGEN_IR_NEST_H

#include "codegen/ir/ir.h"

typedef enum lz_action {
    LZ_COMPUTE,    // the instruction (a store too, never a reduction)
    LZ_RECALL,     // its value for this iteration, as an earlier pass over this loop kept it
    LZ_ACCUMULATE, // the reduction's operand into it
    LZ_PASS,       // the body, for each iteration of its loop
} lz_action;

typedef struct lz_block lz_block;

typedef struct lz_statement {
    lz_action action;
    int instruction; // LZ_NONE for a pass
    const lz_block *body;
    // Of a pass: reductions that start before it and have their values after it.
    LZ_ARRAY(int) reductions;
} lz_statement;

// One iteration of a loop. It sees what the blocks around it have computed so far.
struct lz_block {
    int loop;
    LZ_ARRAY(lz_statement) statements;
    LZ_ARRAY(int) kept; // values of this block that a later pass recalls
};

// Which values are worth keeping between passes. Atoms and indices never are.
typedef struct lz_keeping {
    int64_t max_extent; // of their loop; 0 keeps nothing
    int min_cost;       // of computing one again, in additions; 0 keeps even a load
} lz_keeping;

// The block of loop 0.
const lz_block *lz_nest(lz_arena *arena, const lz_kernel *kernel, lz_keeping keeping);

#endif
