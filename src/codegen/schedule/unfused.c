// With fusion off, a schedule should be what an eager library would run: one kernel for each op.
// But some ops are several nodes, and storing each could take far more memory than the op's
// operands and result. This takes the walk, and marks such nodes as parts of their reader's op.
#include "codegen/schedule/policy.h"

static void mark(lz_planner *planner, const lz_node *node) {
    lz_plan_of(planner, node)->part_of_op = true;
}

// An eager library converts operands as it reads them. A cast is taken to be such a conversion if
// it is of a broadcast or of windows, or if it widens the terms of a reduction.
static bool is_conversion(const lz_node *node, const lz_node *reader) {
    if (node->op != LZ_OP_CAST)
        return false;
    const lz_node *x = lz_under_views(node->operands[0]);
    return node->size > x->size ||
           (lz_reduced_length(reader) && lz_bytes_in(node) > lz_bytes_in(x));
}

// Whether indices are where(i < 0, i + length, i), as indexing makes of negative ones.
static bool wraps_indices(const lz_node *indices) {
    if (indices->op != LZ_OP_WHERE)
        return false;
    const lz_node *negative = indices->operands[0], *wrapped = indices->operands[1];
    return negative->op == LZ_OP_LESS && negative->operands[0] == indices->operands[2] &&
           wrapped->op == LZ_OP_ADD && wrapped->operands[0] == indices->operands[2];
}

// x[i, j] gathers whole rows by i, and then one element of each by j.
static void mark_gather(lz_planner *planner, const lz_node *gather) {
    const lz_node *indices = lz_under_views(gather->operands[1]);
    if (wraps_indices(indices)) {
        mark(planner, indices);
        mark(planner, indices->operands[0]);
        mark(planner, indices->operands[1]);
    }
    const lz_node *rows = lz_under_views(gather->operands[0]);
    if (rows->op == LZ_OP_GATHER && gather->shape[gather->as.axis] == 1)
        mark(planner, rows);
}

void lz_find_parts_of_ops(lz_planner *planner) {
    const lz_walk *walk = &planner->request->walk;
    for (int position = 0; position < walk->count; position++) {
        const lz_node *node = walk->items[position];
        if (node->op == LZ_OP_GATHER)
            mark_gather(planner, node);
        if (node->op == LZ_OP_REDUCE && node->as.of_products)
            mark(planner, node->operands[0]);
        for (int i = 0; i < node->operand_count; i++)
            if (is_conversion(lz_under_views(node->operands[i]), node))
                mark(planner, lz_under_views(node->operands[i]));
    }
}
