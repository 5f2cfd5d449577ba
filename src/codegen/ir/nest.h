// Turns a kernel's flat list of instructions into a tree of statements in execution order.
//
// A reduction's result is known only once its loop has finished, so code that uses the result in
// that same loop needs another pass over it. Independent reductions over one loop share a pass, and
// the inner stores go in the last, just after any outer ones. A value that several passes need is
// either rematerialised in each, or kept by one pass and recalled by later ones. For x / sum(x),
// with x kept:
//
//     PASS { COMPUTE x; ACCUMULATE sum }  PASS { RECALL x; COMPUTE x / sum; COMPUTE store }
#ifndef LZ_CODEGEN_IR_NEST_H
#define LZ_CODEGEN_IR_NEST_H

#include "codegen/ir/ir.h"

typedef enum lz_action {
    LZ_COMPUTE,    // executes the instruction, which may be a store but not a reduction
    LZ_RECALL,     // fetches the value that an earlier pass kept for this iteration
    LZ_ACCUMULATE, // combines the reduction's operand into its accumulator
    LZ_PASS,       // runs `body` once for each iteration of its loop
} lz_action;

typedef struct lz_block lz_block;

typedef struct lz_statement {
    lz_action action;
    int instruction; // LZ_NONE for a pass
    const lz_block *body;
    // For a pass, the reductions whose accumulators are initialised before it and final after it.
    LZ_ARRAY(int) reductions;
} lz_statement;

// The body of one pass. It may use whatever the enclosing blocks have computed before it.
struct lz_block {
    int loop;
    LZ_ARRAY(lz_statement) statements;
    int stores;           // how many of the statements are stores
    bool leads_to_stores; // it or a pass inside it has some
    LZ_ARRAY(int) kept;   // values of this block that a later pass recalls
};

// A back end's policy for keeping values between passes instead of rematerialising them. Atoms,
// indices, masks and positions are never kept.
typedef struct lz_keeping {
    int64_t max_extent; // the longest loop whose values are kept; 0 keeps nothing
    int min_cost;       // the least rematerialisation cost, in additions; 0 keeps even a load
    // Inner stores that need none of the last reductions join those reductions' pass, so that their
    // values need not be kept at all. Outer stores then follow that pass.
    bool stores_early;
} lz_keeping;

// Returns the root of the tree, which is the block of loop 0.
const lz_block *lz_nest(lz_arena *arena, const lz_kernel *kernel, lz_keeping keeping);

#endif
