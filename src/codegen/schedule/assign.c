// Visits the nodes from the results towards the leaves, and gives every output and every stored
// node a kernel. Readers come before their operands in that order, so all of a node's demands are
// known by the time that it is visited.
#include "codegen/schedule/planner.h"

// Fills a stored node's slot, at a level before all its readers.
static void define(lz_planner *planner, const lz_node *node) {
    const lz_node_plan *plan = lz_plan_of(planner, node);
    const lz_layout layout = lz_packed_layout(node);
    const lz_store_target to = {.slot = plan->slot, .strides = layout.strides};
    lz_note_write(planner, plan->slot, plan->level);
    if (node->op == LZ_OP_RESULT) {
        lz_claim_result(planner, node);
    } else if (!lz_update_in_place(planner, node) && !lz_store_from_reader(planner, node, to)) {
        const int last_reader = plan->first_demand;
        lz_store_computed(planner, node, plan->level, to);
        for (int w = plan->first_demand; w != last_reader; w = planner->demands.items[w].next)
            planner->demands.items[w].defines = true;
    }
}

int lz_new_temporary(lz_planner *planner, lz_dtype dtype, int64_t size) {
    LZ_PUSH(planner->arena, planner->slots,
            (lz_slot){size * lz_dtypes[dtype].size, lz_dtypes[dtype].part, LZ_BEST_ALIGNMENT, 0});
    return planner->slots.count - 1;
}

static void decide(lz_planner *planner, const lz_node *node) {
    lz_node_plan *plan = lz_plan_of(planner, node);
    lz_serve_heir(planner, node);
    const lz_reason reason = lz_reason_to_store(planner, node);
    const lz_reason for_updates = lz_reason_from_updates(planner, node);
    if (!plan->reason || reason == LZ_STORED_MANY_PIECES)
        plan->reason = reason ? reason : for_updates;
}

static void visit(lz_planner *planner, const lz_node *node) {
    lz_node_plan *plan = lz_plan_of(planner, node);
    decide(planner, node);
    for (int o = plan->first_output; o != LZ_NONE; o = planner->outputs[o].next) {
        lz_output_plan *output = &planner->outputs[o];
        const int level = planner->deliveries[o] == LZ_DELAYED ? -1 : 0;
        if (plan->reason && plan->slot == LZ_NONE && output->value == node &&
            lz_can_live_in(planner, o))
            plan->slot = output->destination.slot;
        else if (plan->reason || output->value != node)
            output->group = lz_store_whole(planner, output->value, level, output->destination);
        else
            output->group = lz_store_computed(planner, node, level, output->destination);
    }
    if (plan->reason) {
        if (plan->slot == LZ_NONE)
            plan->slot = lz_new_temporary(planner, node->dtype, node->size);
        define(planner, node);
    }
    for (int w = plan->first_demand; w != LZ_NONE; w = planner->demands.items[w].next) {
        const lz_demand *demand = &planner->demands.items[w];
        if (plan->reason && !demand->defines)
            continue;
        const lz_group *groups = planner->groups.items;
        if (plan->group == LZ_NONE || groups[demand->kernel].level > groups[plan->group].level)
            plan->group = demand->kernel;
        lz_demand_operands(planner, node, w);
    }
}

void lz_assign_kernels(lz_planner *planner) {
    const lz_walk *walk = &planner->request->walk;
    for (int position = walk->count - 1; position >= 0; position--) {
        const lz_node *node = walk->items[position];
        (node->op == LZ_OP_CALL ? lz_plan_call : visit)(planner, node);
    }
}
