// Takes a node with all its demands, and decides whether to store it or to rematerialise it for
// each. It also decides which short axes to unroll. Whether a routine is used is up to that
// routine's rule, and how a kernel's loops are run is up to the back ends.
//
// No decision depends on the number of threads, so neither do a result's bits.
#include "base/numbers.h"
#include "codegen/schedule/planner.h"

const char *lz_reason_text(lz_reason reason) {
    switch (reason) {
    case LZ_FUSED: break;
    case LZ_STORED_UNFUSED: return "fusion is off";
    case LZ_STORED_BY_ROUTINE: return "a routine makes it";
    case LZ_STORED_FOR_ROUTINE: return "a routine needs it in memory";
    case LZ_STORED_ON_REQUEST: return "the program asks for it";
    case LZ_STORED_OVERLAP: return "its target is still being read";
    case LZ_STORED_MANY_PIECES: return "it joins many pieces";
    case LZ_STORED_MANY_DEMANDS: return "it is read at many indices";
    case LZ_STORED_KERNEL_FULL: return "the kernel that reads it is full";
    case LZ_STORED_REPEATED_REDUCTION: return "its readers would repeat a reduction";
    case LZ_STORED_REPEATED_WORK: return "its readers would repeat costly work";
    case LZ_STORED_FEW_ITERATIONS:
        return "it feeds a long pass, with too few rows to occupy the machine";
    case LZ_STORED_NESTED: return "it is a reduction nested too deeply in others";
    case LZ_STORED_BY_COIN: return "a test chose so at random";
    }
    return "it is a result";
}

int64_t lz_reduced_length(const lz_node *node) {
    switch (node->op) {
    case LZ_OP_REDUCE:
    case LZ_OP_ARG_REDUCE: return node->operands[0]->size / node->size;
    case LZ_OP_MATMUL: return node->operands[0]->shape[node->rank - 1];
    default: return 0;
    }
}

// For a long reduction that keeps its last axis, as a sum of each column does, the length of that
// axis. For any other node, 0.
static int64_t columns_of(const lz_planner *planner, const lz_node *node) {
    const bool down = node->op == LZ_OP_MATMUL ||
                      (lz_reduced_length(node) &&
                       node->shape[node->rank - 1] == node->operands[0]->shape[node->rank - 1]);
    return down && lz_reduced_length(node) >= planner->tuning->long_loop
               ? node->shape[node->rank - 1]
               : 0;
}

static double own_cost(const lz_node *node) {
    const int64_t length = lz_reduced_length(node);
    return length ? (double)length : lz_ops[node->op].cost;
}

// A broadcast operand's cost is shared among the elements that read it, since it will be hoisted or
// stored in its own right.
static double reads_per_element(const lz_node *node, const lz_node *operand) {
    const double share = (double)operand->size / (double)node->size;
    return share < 1 || lz_reduced_length(node) ? share : 1;
}

void lz_measure_nodes(lz_planner *planner) {
    const lz_walk *walk = &planner->request->walk;
    for (int position = 0; position < walk->count; position++) {
        const lz_node *node = walk->items[position];
        lz_node_plan *plan = &planner->nodes[position];
        if (!node->operand_count || node->op == LZ_OP_CALL || node->op == LZ_OP_RESULT)
            continue;
        plan->cost = own_cost(node);
        plan->columns = columns_of(planner, node);
        for (int i = 0; i < node->operand_count; i++) {
            const lz_node_plan *below = lz_plan_of(planner, node->operands[i]);
            if (i == 0 || node->operands[i] != node->operands[0])
                plan->cost += below->cost * reads_per_element(node, node->operands[i]);
            plan->reductions = (int)lz_larger(plan->reductions, below->reductions);
            plan->columns = lz_larger(plan->columns, below->columns);
        }
        plan->reductions += lz_reduced_length(node) > 0;
        if (plan->cost > (double)planner->tuning->kernel_work)
            plan->cost = (double)planner->tuning->kernel_work;
    }
}

static int count_demands(const lz_planner *planner, const lz_node *node) {
    int count = 0;
    for (int w = lz_plan_of(planner, node)->first_demand; w != LZ_NONE;
         w = planner->demands.items[w].next)
        count++;
    return count;
}

bool lz_unrolls_reduction(const lz_planner *planner, const lz_node *node, const lz_demand *demand) {
    const int64_t length = lz_reduced_length(node);
    return length == 1 ||
           (node->op != LZ_OP_ARG_REDUCE && length <= planner->tuning->short_axis &&
            planner->draft.loops.items[demand->loop].trips >= planner->tuning->long_loop &&
            length * count_demands(planner, node) <= planner->tuning->most_demands);
}

// Unrolled, the results of one row share whatever their reductions have in common, and the CPU
// reads a few long columns in one pass. Without reductions the axis is better left to merge with
// the one before it.
bool lz_unrolls_result(const lz_planner *planner, const lz_node *node, int64_t length) {
    const lz_node_plan *plan = lz_plan_of(planner, node);
    const lz_target target = planner->request->target;
    if (!target.gpu && length <= planner->tuning->short_axis &&
        length == (target.fuse ? plan->columns : columns_of(planner, node)))
        return true;
    const int reductions = target.fuse ? plan->reductions : lz_reduced_length(node) > 0;
    return reductions &&
           length <= (reductions > 1 ? planner->tuning->short_axis : planner->tuning->tiny_axis) &&
           node->size / length >= planner->tuning->long_loop;
}

static lz_reason judge_reduction(const lz_planner *planner, const lz_node *node,
                                 const lz_demand *demand) {
    const lz_loop *loop = &planner->draft.loops.items[demand->loop];
    const int64_t length = lz_reduced_length(node);
    const bool gpu = planner->request->target.gpu;
    if (loop->depth + LZ_MAX_RANK > LZ_MAX_LOOP_DEPTH)
        return LZ_STORED_NESTED;
    // On a GPU only the outermost reduction is shared among threads.
    if (gpu && loop->depth >= demand->use.pass_depth && length > planner->tuning->long_loop &&
        loop->trips <= planner->tuning->most_nested_results &&
        lz_capped_product(length, loop->trips) >= planner->tuning->kernel_work)
        return LZ_STORED_NESTED;
    if (demand->use.trips > loop->trips &&
        loop->trips < (gpu ? planner->tuning->gpu_iterations : planner->tuning->cpu_iterations) &&
        length > planner->tuning->short_axis &&
        lz_larger(length, demand->use.trips / loop->trips) >= planner->tuning->long_pass)
        return LZ_STORED_FEW_ITERATIONS;
    return LZ_FUSED;
}

// Whether a node only says where elements are, so that storing it would save nothing.
static bool is_free(const lz_node *node) { return !node->operand_count || node->op == LZ_OP_VIEW; }

static bool is_computed(const lz_node *node) {
    return !is_free(node) && node->op != LZ_OP_RESHAPE && node->op != LZ_OP_REAL &&
           node->op != LZ_OP_IMAG;
}

// Whether storing a node saves enough of the work of evaluating that many of its elements.
static bool is_worth_storing(const lz_planner *planner, const lz_node *node, double evaluations) {
    const double size = (double)node->size, cost = lz_plan_of(planner, node)->cost;
    if ((evaluations - size) * cost < (double)planner->tuning->kernel_work)
        return false;
    return lz_reduced_length(node) > 1 ||
           (evaluations > 2 * size && cost >= (double)planner->tuning->costly_work);
}

lz_reason lz_reason_to_store(const lz_planner *planner, const lz_node *node) {
    const lz_node_plan *plan = lz_plan_of(planner, node);
    const bool is_read = plan->first_demand != LZ_NONE, is_result = plan->first_output != LZ_NONE;
    if (node->barrier && is_read && node->op != LZ_OP_RESULT)
        return LZ_STORED_ON_REQUEST;
    if (is_free(node) || !(is_read || is_result))
        return LZ_FUSED;
    if (node->op == LZ_OP_RESULT)
        return LZ_STORED_BY_ROUTINE;
    if (node->op == LZ_OP_CONCAT && node->operand_count > planner->tuning->most_pieces)
        return LZ_STORED_MANY_PIECES;
    if (!planner->request->target.fuse && is_computed(node))
        return is_read ? LZ_STORED_UNFUSED : LZ_FUSED;
    if (count_demands(planner, node) > planner->tuning->most_demands)
        return LZ_STORED_MANY_DEMANDS;

    const bool reduces = lz_reduced_length(node) > 1;
    double evaluations = is_result ? (double)node->size : 0;
    for (int w = plan->first_demand; w != LZ_NONE; w = planner->demands.items[w].next) {
        const lz_demand *demand = &planner->demands.items[w];
        if (planner->groups.items[demand->kernel].weight > planner->tuning->kernel_weight)
            return LZ_STORED_KERNEL_FULL;
        const lz_reason reason = reduces ? judge_reduction(planner, node, demand) : LZ_FUSED;
        if (reason)
            return reason;
        evaluations += (double)planner->draft.loops.items[demand->loop].trips;
    }
    if (!is_computed(node))
        return LZ_FUSED;
    const bool store = is_worth_storing(planner, node, evaluations);
    if (lz_overrules(planner->tuning->coin, 0, node->position))
        return store ? LZ_FUSED : LZ_STORED_BY_COIN;
    if (!store)
        return LZ_FUSED;
    return plan->reductions ? LZ_STORED_REPEATED_REDUCTION : LZ_STORED_REPEATED_WORK;
}
