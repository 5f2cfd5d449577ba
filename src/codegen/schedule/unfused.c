// With fusion off, a schedule should be what an eager library would run: one kernel for each op. An
// op flags its own inner nodes (see lz_begin_parts). This takes the walk, and also marks those that
// are parts of an op only because of what reads them.
#include "codegen/schedule/policy.h"

// An eager library converts operands as it reads them. A cast is taken to be such a conversion if
// it is of a broadcast or of windows, or if it widens the terms of a reduction.
static bool is_conversion(const lz_planner *planner, const lz_node *node, const lz_node *reader) {
    if (node->op != LZ_OP_CAST)
        return false;
    const lz_node *x = lz_under_views(planner, node->operands[0]);
    return node->size > x->size ||
           (lz_reduced_length(reader) && lz_bytes_in(node) > lz_bytes_in(x));
}

// x[i, j] is built as a gather of whole rows by i, and then of one element of each by j.
static bool is_row_of_pick(const lz_planner *planner, const lz_node *node, const lz_node *reader) {
    return node->op == LZ_OP_GATHER && reader->op == LZ_OP_GATHER &&
           node == lz_under_views(planner, reader->operands[0]) &&
           reader->shape[reader->as.axis] == 1;
}

void lz_find_parts_of_ops(lz_planner *planner) {
    const lz_walk *walk = &planner->request->walk;
    for (int position = 0; position < walk->count; position++) {
        const lz_node *reader = walk->items[position];
        planner->nodes[position].part_of_op = reader->is_part;
        for (int i = 0; i < reader->operand_count; i++) {
            const lz_node *node = lz_under_views(planner, reader->operands[i]);
            if (is_conversion(planner, node, reader) || is_row_of_pick(planner, node, reader))
                lz_plan_of(planner, node)->part_of_op = true;
        }
    }
}
