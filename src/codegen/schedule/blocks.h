// Blocks fuse around routines. Where a routine and its neighbours are all independent along some
// leading axes, they are run on one block of those axes at a time. The temporaries between them
// then stay in cache, and take only a block's worth of memory. In softmax(q @ k.mT) @ v, for
// example, a block is some rows of one head's scores.
//
// blocks.c finds such subgraphs, subgraph.c copies each out and puts a call of the repeat routine
// in its stead, and body.c schedules it for one block once its operands' layouts are known.
#ifndef LZ_CODEGEN_SCHEDULE_BLOCKS_H
#define LZ_CODEGEN_SCHEDULE_BLOCKS_H

#include "codegen/routines/repeat.h"
#include "codegen/schedule/rewrite.h"

// How the first `axes` axes of `shape` are cut. A block has `rows` indices on the last of them, and
// one on each of the others.
typedef struct lz_cut {
    const int64_t *shape;
    int axes;
    int64_t rows;
} lz_cut;

static inline uint32_t lz_all_cut_axes(lz_cut cut) { return (1U << cut.axes) - 1; }

// Nodes of which only the last, the root, is read by any other. They have their whole shapes. The
// root may be a reduction along axes that are cut, and then each block gives a partial result.
struct lz_subgraph {
    lz_cut cut;
    lz_walk walk;                // its leaves are the call's operands, in order
    LZ_ARRAY(uint32_t) cut_axes; // by position: the bits of the axes on which blocks differ
};

// blocks.c

static inline const lz_block_tuning *lz_block_tuning_for(lz_target target) {
    return target.gpu ? &target.tuning->gpu_blocks : &target.tuning->cpu_blocks;
}

// The axes of the cut along which a node that is cut also cuts that operand. Along the others it
// reads all of the operand.
uint32_t lz_axes_passed_on(const lz_node *node, int operand, lz_cut cut);

// Replaces each subgraph that gains from blocks. See lz_rewrite for `positions`.
const lz_request *lz_cut_into_blocks(lz_arena *arena, const lz_request *request, int *positions,
                                     int count);

// subgraph.c

// Whether a node is a cheap function of far smaller arrays, as a causal mask is, or a view of one.
// Each block computes its own part of such a node, whoever else reads it.
bool lz_is_pattern(const lz_node *node, const lz_block_tuning *tuning);

// Fills in a subgraph whose cut is set, from its members, root first. Adds the call that runs it,
// whose parameter is `number`, and gives what stands for the root.
lz_node *lz_replace_subgraph(lz_rewriter *rewriter, lz_subgraph *subgraph, int number,
                             const lz_node *const *members, int count);

// body.c

// The body of a subgraph's call. `alignments` has that of each operand's slot and then the
// result's.
const lz_body *lz_make_body(lz_arena *arena, lz_arena *scratch, const lz_subgraph *subgraph,
                            const lz_call *call, const int *alignments, lz_target target);

#endif
