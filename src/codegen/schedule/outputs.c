// Decides how each output reaches its target. An update of the target itself writes only the new
// values. A target that is also being read is written in place if no read could see the new value.
// Otherwise the output is swapped or delayed, and the scheduler tries again.
#include "codegen/schedule/planner.h"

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
    const bool packed = lz_is_packed(plan->value, &plan->layout);
    if (packed) {
        plan->value = lz_under_reshapes(plan->value);
        plan->layout = lz_packed_layout(plan->value);
    }
    const lz_node *base = plan->value->op == LZ_OP_UPDATE ? plan->value->operands[0] : NULL;
    plan->updates_target = base && (packed ? lz_under_reshapes(base) : base) == leaf;
    if (plan->updates_target && packed && planner->deliveries[number] == LZ_DIRECT &&
        planner->readers[plan->value->position] > 1 && lz_is_small_update(planner, plan->value)) {
        // Its other readers, such as attention over a cache, then find it in the target.
        lz_plan_of(planner, plan->value)->reason = LZ_STORED_IN_PLACE;
    } else if (plan->updates_target) {
        lz_narrow_to_update(plan->value, &plan->layout, &plan->destination);
        plan->value = plan->value->operands[1];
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

static bool is_whole(const lz_planner *planner, int output) {
    const lz_output_plan *plan = &planner->outputs[output];
    return plan->value->size == planner->request->outputs[output].value->size &&
           !plan->destination.update && lz_is_packed(plan->value, &plan->layout);
}

bool lz_can_live_in(const lz_planner *planner, int output) {
    const lz_output *asked = &planner->request->outputs[output];
    const lz_output_plan *plan = &planner->outputs[output];
    const lz_node *original = lz_plan_of(planner, plan->value)->original;
    const bool is_chain = planner->deliveries[output] == LZ_DIRECT && original != plan->value &&
                          asked->leaf != LZ_NONE && original == planner->leaves[asked->leaf];
    return (!asked->aliases.count || planner->deliveries[output] == LZ_SWAPPED || is_chain) &&
           is_whole(planner, output) &&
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
    const int first_write = planner->slots.items[output->destination.slot].first_write;
    if (first_write)
        return lz_plan_of(planner, leaf)->lowest_reader > first_write;
    if (output->group == LZ_NONE || lz_plan_of(planner, leaf)->reason)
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

static bool is_unsafe(lz_planner *planner, int number) {
    const lz_output *output = &planner->request->outputs[number];
    for (int i = 0; planner->deliveries[number] == LZ_DIRECT && i < output->aliases.count; i++)
        if (!may_overwrite(planner, &planner->outputs[number], output->aliases.items[i]))
            return true;
    return false;
}

// Delaying a single update copies only its new values.
static void defer(lz_planner *planner, int number) {
    const bool swaps = planner->request->outputs[number].swappable && is_whole(planner, number) &&
                       !planner->outputs[number].updates_target;
    planner->deliveries[number] = swaps ? LZ_SWAPPED : LZ_DELAYED;
}

bool lz_defer_unsafe_outputs(lz_planner *planner, bool wholesale) {
    const lz_request *request = planner->request;
    bool changed = false;
    for (int number = 0; number < request->output_count; number++)
        if (is_unsafe(planner, number)) {
            defer(planner, number);
            changed = true;
        }
    for (int number = 0; changed && wholesale && number < request->output_count; number++)
        if (planner->deliveries[number] == LZ_DIRECT && request->outputs[number].aliases.count &&
            planner->outputs[number].group != LZ_NONE)
            defer(planner, number);
    return changed;
}
