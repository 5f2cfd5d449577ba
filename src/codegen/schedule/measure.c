// Takes the walk, and describes the expression below each node as if all of it were rematerialised.
// It goes from the leaves up, and stops at the nodes that are already known to be in memory.
#include "base/numbers.h"
#include "codegen/schedule/policy.h"

int64_t lz_reduced_length(const lz_node *node) {
    switch (node->op) {
    case LZ_OP_REDUCE:
    case LZ_OP_ARG_REDUCE: return node->operands[0]->size / node->size;
    case LZ_OP_MATMUL: return node->operands[0]->shape[node->rank - 1];
    default: return 0;
    }
}

// A routine needs its operands in memory, and usually reads them through their views.
static void mark_operands(lz_planner *planner, const lz_node *call) {
    for (int i = 0; i < call->operand_count; i++) {
        const lz_node *base = lz_under_views(planner, call->operands[i]);
        if (base->size <= call->operands[i]->size)
            lz_plan_of(planner, base)->in_memory = true;
    }
}

// Returns the size in bytes of the largest array that must be in memory.
static int64_t survey_readers(lz_planner *planner) {
    const lz_request *request = planner->request;
    int64_t largest = 0;
    for (int position = 0; position < request->walk.count; position++) {
        const lz_node *node = request->walk.items[position];
        const bool maps = !node->barrier && (node->op == LZ_OP_VIEW || node->op == LZ_OP_RESHAPE);
        planner->nodes[position].viewed = maps ? lz_under_views(planner, node->operands[0]) : node;
        if (node->op == LZ_OP_CALL && planner->readers[position])
            mark_operands(planner, node);
        if (node->op == LZ_OP_VIEW && planner->readers[position])
            lz_plan_of(planner, node->operands[0])->viewed_size += (double)node->size;
        if (node->op == LZ_OP_LEAF || node->op == LZ_OP_RESULT || node->barrier) {
            planner->nodes[position].in_memory = true;
            largest = lz_larger(largest, lz_bytes_in(node));
        }
    }
    for (int i = 0; i < request->output_count; i++)
        largest = lz_larger(largest, lz_bytes_in(request->outputs[i].value));
    return largest;
}

void lz_measure_nodes(lz_planner *planner) {
    const lz_walk *walk = &planner->request->walk;
    const int64_t largest = survey_readers(planner);
    planner->roomy_bytes = lz_larger(largest, planner->tuning->roomy_bytes);
    if (!planner->request->target.fuse)
        lz_find_parts_of_ops(planner);
    for (int position = 0; position < walk->count; position++) {
        const lz_node *node = walk->items[position];
        if (!planner->readers[position] || !node->operand_count || node->op == LZ_OP_CALL ||
            node->op == LZ_OP_RESULT)
            continue;
        if (largest >= planner->tuning->large_bytes)
            lz_measure_reads(planner, node);
        lz_measure_work(planner, node);
    }
}
