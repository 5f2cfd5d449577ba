// Takes a node, a level and the memory that the node goes to. It chooses a kernel of that level to
// write it, and adds the stores to that kernel, which makes the first demands.
#include "codegen/schedule/planner.h"

// Values of one level and shape share a kernel, until it is half full.
static int kernel_for(lz_planner *planner, int level, int loop, bool unrolled) {
    const int key[] = {level, loop, unrolled};
    const int number = lz_intern(&planner->group_keys, key, sizeof key);
    if (number == planner->open_groups.count) {
        LZ_PUSH(planner->arena, planner->open_groups, LZ_NONE);
    } else if (planner->request->target.fuse) {
        const lz_group *open = &planner->groups.items[planner->open_groups.items[number]];
        if (open->weight < planner->tuning->kernel_weight / 2 &&
            open->stores.count < planner->tuning->most_stores)
            return planner->open_groups.items[number];
    }
    const int kept = unrolled ? planner->draft.loops.items[loop].parent : loop;
    LZ_PUSH(planner->arena, planner->groups, (lz_group){.level = level, .loop = kept});
    return planner->open_groups.items[number] = planner->groups.count - 1;
}

static void store_element(lz_planner *planner, const lz_node *node, int kernel, const int *index,
                          lz_store_target to) {
    lz_draft *draft = &planner->draft;
    const lz_use use = {draft->loops.items[planner->groups.items[kernel].loop].trips,
                        LZ_NOT_IN_A_PASS};
    lz_planned_store store = {.value = lz_demand_element(planner, node, kernel, index, use),
                              .dtype = node->dtype,
                              .slot = to.slot,
                              .update = to.update};
    store.address = lz_index_sum(draft, to.offset, index, to.strides, node->rank);
    if (to.update) {
        const int axis = to.update->as.axis;
        const int64_t stride = to.strides[axis] / lz_update_steps(to.update)[axis];
        store.start = lz_demand_element(planner, to.update->operands[2], kernel, index, use).demand;
        store.loaded = lz_loaded_atom(planner, store.start, lz_last_start(to.update));
        const int pair[] = {store.address, lz_index_of_atom(draft, store.loaded)};
        store.address = lz_index_sum(draft, 0, pair, (int64_t[]){1, stride}, 2);
    }
    LZ_PUSH(planner->arena, planner->groups.items[kernel].stores, store);
}

int lz_store_whole(lz_planner *planner, const lz_node *node, int level, lz_store_target to) {
    int index[LZ_MAX_RANK], last = node->rank - 1;
    const int loop = lz_loop_over(&planner->draft, 0, node->shape, node->rank, index);
    while (last >= 0 && node->shape[last] == 1)
        last--;
    const bool unrolled =
        last >= 0 &&
        (lz_unrolls_result(planner, node, node->shape[last]) ||
         lz_find_interned(&planner->group_keys, (int[]){level, loop, true}, sizeof(int[3])) >= 0);
    const int kernel = kernel_for(planner, level, loop, unrolled);
    for (int64_t i = 0; i < (unrolled ? node->shape[last] : 1); i++) {
        if (unrolled)
            index[last] = lz_index_constant(&planner->draft, i);
        store_element(planner, node, kernel, index, to);
    }
    return kernel;
}

bool lz_has_equal_pieces(const lz_node *node) {
    for (int i = 0; node->op == LZ_OP_CONCAT && i < node->operand_count; i++)
        if (node->operands[i]->size != node->operands[0]->size)
            return false;
    return node->op == LZ_OP_CONCAT;
}

// Computes a node into memory. A concat's pieces are each stored at their own offset if they are
// many, or if they have one shape and so share a kernel, which spares each element the choice among
// them.
int lz_store_computed(lz_planner *planner, const lz_node *node, int level, lz_store_target to) {
    lz_node_plan *plan = lz_plan_of(planner, node);
    if (plan->reason != LZ_STORED_MANY_PIECES &&
        !(planner->request->target.fuse && lz_has_equal_pieces(node)))
        return lz_store_whole(planner, node, level, to);
    const int axis = node->as.axis;
    for (int i = 0; i < node->operand_count; i++) {
        const lz_node *piece = node->operands[i];
        if (piece->size)
            plan->group = lz_store_whole(planner, piece, level, to);
        to.offset += piece->shape[axis] * to.strides[axis];
    }
    return plan->group;
}
