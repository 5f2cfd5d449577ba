// Decides how each output reaches its target. An update of the target itself writes only the new
// values. A target that is also being read is written in place if no read could see the new value.
// Otherwise the output is swapped or delayed, and the scheduler tries again.
#include "codegen/schedule/planner.h"

static bool is_packed(const lz_node *node, const lz_layout *layout) {
    const lz_layout packed = lz_packed_layout(node);
    for (int axis = 0; axis < node->rank; axis++)
        if (node->shape[axis] > 1 && layout->strides[axis] != packed.strides[axis])
            return false;
    return true;
}

// Whether a node has all its operand's elements in the same row-major order, as a squeeze does.
static bool keeps_order(const lz_node *node) {
    if (node->op != LZ_OP_VIEW)
        return node->op == LZ_OP_RESHAPE;
    const lz_node *operand = node->operands[0];
    lz_layout seen = lz_packed_layout(operand);
    return !node->as.conjugate && node->size == operand->size &&
           lz_view_strides(node, seen.strides, seen.strides) == 0 && is_packed(node, &seen);
}

static void narrow_to_slab(lz_output_plan *plan) {
    const lz_node *update = plan->value;
    for (int axis = 0; axis < update->rank; axis++) {
        plan->destination.offset += lz_update_starts(update)[axis] * plan->layout.strides[axis];
        plan->layout.strides[axis] *= lz_update_steps(update)[axis];
    }
    plan->destination.update = update->operand_count == 3 ? update : NULL;
    plan->value = update->operands[1];
}

// What level -1 reads must be in a temporary by then, unless it reads no memory at all.
static void store_ahead(lz_planner *planner, const lz_node *node) {
    if (node->op != LZ_OP_CONSTANT)
        lz_plan_of(planner, node)->reason = LZ_STORED_OVERLAP;
}

static void plan_output(lz_planner *planner, int number) {
    const lz_output *output = &planner->request->outputs[number];
    const lz_node *leaf = output->leaf == LZ_NONE ? NULL : planner->leaves[output->leaf];
    const int slot = planner->request->input_count + number;
    lz_output_plan *plan = &planner->outputs[number];
    *plan = (lz_output_plan){.value = output->value,
                             .layout = output->layout,
                             .destination = {.slot = slot, .strides = plan->layout.strides},
                             .group = LZ_NONE};
    if (!plan->value->size || plan->value == leaf)
        return;
    if (plan->value->op == LZ_OP_UPDATE && plan->value->operands[0] == leaf) {
        narrow_to_slab(plan);
    } else if (is_packed(plan->value, &plan->layout)) {
        while (keeps_order(plan->value))
            plan->value = plan->value->operands[0];
        plan->layout = lz_packed_layout(plan->value);
    }

    if (planner->deliveries[number] == LZ_DELAYED) {
        store_ahead(planner, plan->value);
        if (plan->destination.update)
            store_ahead(planner, plan->destination.update->operands[2]);
    } else if (planner->deliveries[number] == LZ_DIRECT) {
        for (int i = 0; i < output->aliases.count; i++)
            if (output->aliases.items[i].same_start)
                planner->input_slots[output->aliases.items[i].input] = slot;
    }
    // The output must make its demands before either its value or its start is visited.
    const lz_node *start = plan->destination.update ? plan->destination.update->operands[2] : NULL;
    lz_node_plan *writer =
        lz_plan_of(planner, start && start->position > plan->value->position ? start : plan->value);
    plan->next = writer->first_output;
    writer->first_output = number;
}

void lz_plan_outputs(lz_planner *planner) {
    for (int number = planner->request->output_count - 1; number >= 0; number--)
        plan_output(planner, number);
}

bool lz_can_live_in(const lz_planner *planner, int output) {
    const lz_output *asked = &planner->request->outputs[output];
    const lz_output_plan *plan = &planner->outputs[output];
    return (!asked->aliases.count || planner->deliveries[output] == LZ_SWAPPED) &&
           is_packed(plan->value, &plan->layout) &&
           asked->layout.alignment >= lz_dtypes[plan->value->dtype].size;
}

// Outer stores do not count, since other threads may still need what they overwrite.
static bool stores_at(const lz_group *kernel, int slot, int address) {
    for (int i = 0; i < kernel->stores.count; i++)
        if (kernel->stores.items[i].slot == slot && kernel->stores.items[i].address == address)
            return kernel->stores.items[i].loop == kernel->loop;
    return false;
}

// Safe if each read comes in an earlier level, or in the very iteration that stores to its address.
static bool may_overwrite(lz_planner *planner, const lz_output_plan *output, lz_alias alias) {
    const lz_node *leaf = planner->leaves[alias.input];
    if (lz_plan_of(planner, leaf)->reason)
        return true;
    for (int w = lz_plan_of(planner, leaf)->first_demand; w != LZ_NONE;
         w = planner->demands.items[w].next) {
        const lz_demand *demand = &planner->demands.items[w];
        const lz_group *reader = &planner->groups.items[demand->kernel];
        if (reader->level > 0)
            continue;
        if (!alias.same_start || demand->kernel != output->group ||
            demand->use.pass_depth != LZ_NOT_IN_A_PASS ||
            !stores_at(reader, output->destination.slot,
                       lz_input_address(planner, leaf, demand->index)))
            return false;
    }
    return true;
}

bool lz_defer_unsafe_outputs(lz_planner *planner) {
    bool changed = false;
    for (int number = 0; number < planner->request->output_count; number++) {
        const lz_output *output = &planner->request->outputs[number];
        const lz_output_plan *plan = &planner->outputs[number];
        lz_delivery *delivery = &planner->deliveries[number];
        const bool whole = plan->value->size == output->value->size && !plan->destination.update &&
                           is_packed(plan->value, &plan->layout);
        for (int i = 0; i < output->aliases.count; i++)
            if (*delivery == LZ_DIRECT && plan->group != LZ_NONE &&
                !may_overwrite(planner, plan, output->aliases.items[i])) {
                *delivery = output->swappable && whole ? LZ_SWAPPED : LZ_DELAYED;
                changed = true;
            }
    }
    return changed;
}
