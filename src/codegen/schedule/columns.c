// Widens a long reduction down a few columns, which would leave most of the CPU's lanes idle. It
// takes several rows as one, and stores their partial results:
//
//     sum(x[100000, 24], axis=0)  ->  sum(store(sum(x[5000, 20, 24], axis=0)), axis=0)
#include "codegen/schedule/rewrite.h"

#include "base/numbers.h"
#include "codegen/schedule/layout.h"

#include <string.h>

// Marks the nodes that load something of their own for each element. One that is made only of
// broadcasts, as the counts of a histogram are, runs better with its lanes down the columns.
static bool *find_loads(lz_arena *arena, const lz_walk *walk) {
    bool *loads = LZ_NEW(arena, bool, walk->count);
    for (int position = 0; position < walk->count; position++) {
        const lz_node *node = walk->items[position];
        loads[position] = node->op == LZ_OP_LEAF || node->op == LZ_OP_RESULT || node->barrier;
        for (int i = 0; i < node->operand_count; i++)
            loads[position] |= loads[node->operands[i]->position] &&
                               (node->op != LZ_OP_VIEW || node->size <= node->operands[i]->size);
    }
    return loads;
}

// How many rows to take as one, which divides the last axis that is reduced, or else 1.
static int64_t rows_to_join(const lz_scheduler_tuning *tuning, const lz_node *node,
                            const bool *loads) {
    if (node->op != LZ_OP_REDUCE || !node->size || !node->rank || node->rank == LZ_MAX_RANK ||
        !loads[node->operands[0]->position])
        return 1;
    const lz_node *x = node->operands[0];
    const int axis = lz_last_reduced(node);
    const int64_t columns = lz_elements_from(node, axis + 1);
    const int64_t terms = x->size / node->size;
    if (columns == 1 || columns >= tuning->few_columns || x->size < tuning->long_pass)
        return 1;
    const int64_t most = lz_lesser(4 * tuning->few_columns / columns, terms / tuning->long_loop);
    for (int64_t rows = most; rows > 1 && rows * columns >= tuning->few_columns / 2; rows--)
        if (x->shape[axis] % rows == 0)
            return rows;
    return 1;
}

// Gives a node the shape that has `outer` and `inner` in place of one axis of `like`.
static lz_node with_split_axis(lz_arena *arena, lz_node node, const lz_node *like, int axis,
                               int64_t outer, int64_t inner) {
    int64_t *shape = LZ_NEW(arena, int64_t, like->rank + 1);
    memcpy(shape, like->shape, (size_t)axis * sizeof *shape);
    memcpy(shape + axis + 1, like->shape + axis, (size_t)(like->rank - axis) * sizeof *shape);
    shape[axis] = outer;
    shape[axis + 1] = inner;
    node.shape = shape;
    node.rank = like->rank + 1;
    node.size = like->size / like->shape[axis] * outer * inner;
    return node;
}

static lz_node *widen(lz_rewriter *rewriter, const lz_node *old, void *loads) {
    const int64_t rows = rows_to_join(&rewriter->target.tuning->scheduler, old, loads);
    if (rows == 1)
        return NULL;
    const int axis = lz_last_reduced(old);
    lz_node *last = lz_stand_in(rewriter, old->operands[0]);
    lz_node reshape = {LZ_OP_RESHAPE, old->dtype, .operand_count = 1, .operands = &last};
    lz_node reduce = {LZ_OP_REDUCE, old->dtype, .operand_count = 1, .operands = &last,
                      .as = old->as};
    last = lz_add_node(rewriter, with_split_axis(rewriter->arena, reshape, last, axis,
                                                 last->shape[axis] / rows, rows));
    reduce.as.axes &= (2U << axis) - 1;
    last = lz_add_node(rewriter, with_split_axis(rewriter->arena, reduce, old, axis, 1, rows));
    last->barrier = true;
    reduce.as.axes = 2U << axis;
    last = lz_add_node(rewriter, with_split_axis(rewriter->arena, reduce, old, axis, 1, 1));
    reshape.rank = old->rank;
    reshape.shape = old->shape;
    reshape.size = old->size;
    reshape.barrier = old->barrier;
    return lz_add_node(rewriter, reshape);
}

const lz_request *lz_widen_columns(lz_arena *arena, const lz_request *request, int *positions,
                                   int count) {
    if (request->target.gpu || !request->target.fuse)
        return request;
    bool *loads = find_loads(arena, &request->walk);
    for (int position = 0; position < request->walk.count; position++)
        if (rows_to_join(&request->target.tuning->scheduler, request->walk.items[position], loads) >
            1)
            return lz_rewrite(arena, request, widen, loads, positions, count);
    return request;
}
