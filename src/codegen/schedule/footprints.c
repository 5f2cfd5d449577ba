// Takes the walk and gives each node its footprint, in one traversal from the leaves up. A value is
// given its kernel before its operands are visited, so groups.c cannot tell from demands what two
// values will share, and compares their footprints instead. Only speed depends on them.
//
// Elementwise ops, reductions of the last axes and broadcasts along those keep the order of rows,
// and pass their operands' sources on. Any other node is a source itself. So softmax(x) and
// argmax(x, -1) have the source x, while sum(x, 0) and x.T do not.
#include "base/numbers.h"
#include "codegen/schedule/planner.h"

#include <stdlib.h>
#include <string.h>

static bool outranks(const lz_node *a, const lz_node *b) {
    return !b || a->size > b->size || (a->size == b->size && a->position > b->position);
}

static void add_source(lz_footprint *footprint, const lz_node *source) {
    for (int i = 0; i < LZ_MOST_SOURCES && source && source != footprint->sources[i]; i++) {
        const lz_node *other = footprint->sources[i];
        if (outranks(source, other)) {
            footprint->sources[i] = source;
            source = other;
        }
    }
}

lz_footprint lz_join_footprints(lz_footprint a, const lz_footprint *b) {
    for (int i = 0; i < LZ_MOST_SOURCES; i++)
        add_source(&a, b->sources[i]);
    a.rows = lz_larger(a.rows, b->rows);
    a.result = (int)lz_larger(a.result, b->result);
    a.costly |= b->costly;
    a.reads_target |= b->reads_target;
    return a;
}

// Whether strides go through all of a row-major operand in order, perhaps repeating each element.
static bool keeps_rows(const lz_node *view, const int64_t *strides) {
    int64_t passed = 1;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        if (view->shape[axis] == 1 || (passed == 1 && strides[axis] == 0))
            continue;
        if (strides[axis] != passed * lz_reals_in(view->dtype))
            return false;
        passed *= view->shape[axis];
    }
    return passed == view->operands[0]->size;
}

// Whether neighbours in a row lie further apart than those along some other axis.
static bool is_transposed(const lz_node *node, const int64_t *strides) {
    int64_t along = 0;
    for (int axis = node->rank - 1; axis >= 0; axis--) {
        const int64_t apart = node->shape[axis] > 1 ? llabs(strides[axis]) : 0;
        if (apart && apart < along)
            return true;
        along = along ? along : apart;
    }
    return false;
}

static bool reduces_last_axes(const lz_node *node) {
    bool reducing = false;
    for (int axis = 0; axis < node->rank; axis++) {
        if (reducing && node->shape[axis] > 1)
            return false;
        reducing |= node->shape[axis] != node->operands[0]->shape[axis];
    }
    return true;
}

static lz_footprint as_source(const lz_node *node, lz_footprint below, bool across_rows) {
    memset(below.sources, 0, sizeof below.sources);
    below.sources[0] = node;
    below.rows = across_rows ? INT64_MAX : below.rows;
    return below;
}

static lz_footprint of_view(const lz_node *view, lz_footprint below) {
    lz_layout seen = lz_packed_layout(view->operands[0]);
    lz_view_strides(view, seen.strides, seen.strides);
    if (keeps_rows(view, seen.strides))
        return below;
    // An operand that every row repeats is small, or will be stored.
    if (view->operands[0]->size < view->size)
        return (lz_footprint){.result = below.result, .reads_target = below.reads_target};
    return as_source(view, below, is_transposed(view, seen.strides));
}

static lz_footprint of_node(const lz_planner *planner, const lz_node *node) {
    const lz_node_plan *plan = lz_plan_of(planner, node);
    lz_footprint all = plan->footprint;
    if (node->op == LZ_OP_RESULT) {
        const bool large =
            node->size * lz_dtypes[node->dtype].size >= planner->tuning->large_result_bytes;
        return (lz_footprint){{node}, .result = large ? node->position : 0};
    }
    for (int i = 0; i < node->operand_count; i++)
        all = lz_join_footprints(all, &lz_plan_of(planner, node->operands[i])->footprint);
    switch (node->op) {
    case LZ_OP_LEAF:
        return as_source(node, all,
                         is_transposed(node, planner->request->inputs[plan->input].strides));
    case LZ_OP_VIEW: return of_view(node, all);
    case LZ_OP_REDUCE:
    case LZ_OP_ARG_REDUCE:
        all.rows = lz_larger(all.rows, node->size);
        return reduces_last_axes(node) ? all : as_source(node, all, true);
    case LZ_OP_CONSTANT:
    case LZ_OP_RESHAPE:
        return all;
    LZ_ELEMENTWISE_CASES:
        all.costly |= lz_ops[node->op].cost >= planner->tuning->costly_work;
        // Work on broadcast operands, as in a[:, None] - b, is worth sharing too.
        if (!all.sources[0] || all.sources[0]->size < node->size)
            add_source(&all, node);
        return all;
    default: return as_source(node, all, node->op == LZ_OP_MATMUL);
    }
}

void lz_trace_footprints(lz_planner *planner) {
    const lz_request *request = planner->request;
    for (int number = 0; number < request->output_count; number++) {
        const lz_output *output = &request->outputs[number];
        for (int i = 0; planner->deliveries[number] == LZ_DIRECT && i < output->aliases.count; i++)
            lz_plan_of(planner, planner->leaves[output->aliases.items[i].input])
                ->footprint.reads_target = true;
    }
    for (int position = 0; position < request->walk.count; position++)
        if (request->walk.items[position]->size)
            planner->nodes[position].footprint = of_node(planner, request->walk.items[position]);
}
