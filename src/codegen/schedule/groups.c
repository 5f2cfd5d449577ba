// Takes a node, a level and the memory that the node goes to. It chooses a kernel to write it, and
// adds the stores to that kernel, which makes the first demands. In order of preference, that is:
//
//   1. for a stored node, its earliest reader, if that needs each element once anyway
//   2. a kernel of the level whose loops nest with the value's, and which reads the same rows
//   3. a kernel of the level and shape that waits for the same large result of a routine, if any
//   4. a new kernel
#include "base/numbers.h"
#include "codegen/schedule/planner.h"

#include <string.h>

// The choices that the coin may overrule, apart from policy.c's.
enum { COIN_FOR_NESTING = 100, COIN_FOR_READER };

// A value that is looking for a kernel.
typedef struct applicant {
    const lz_node *node;
    const lz_footprint *footprint;
    int level;
    int loop; // that its stores will be in
} applicant;

// A kernel takes further values until it is half full.
static bool has_room(const lz_planner *planner, const lz_group *kernel) {
    return planner->request->target.fuse && kernel->weight < planner->tuning->kernel_weight / 2 &&
           kernel->stores.count < planner->tuning->most_stores;
}

// Whether threads lose nothing by taking whole rows, which have `trips` elements in all.
static bool has_enough_rows(const lz_planner *planner, int64_t rows, int64_t trips) {
    return rows >= planner->tuning->least_nested_rows || trips / rows < planner->tuning->long_pass;
}

// Without reductions of their own, values run as one flat loop. Going a row at a time instead has
// an overhead, which takes a long row or costly work to hide.
static bool can_go_by_rows(const lz_planner *planner, const lz_footprint *values, int64_t length) {
    return values->rows || length >= planner->tuning->long_row ||
           (values->costly && length > planner->tuning->short_axis);
}

// The back ends run a kernel with outer stores a row at a time, so its reductions should go along
// those rows. Reading a target in such a pass could keep an output from being written in place.
static bool gains_by_nesting(const lz_planner *planner, const lz_group *kernel,
                             const applicant *value, int outer, int inner) {
    const lz_footprint both = lz_join_footprints(kernel->footprint, value->footprint);
    const lz_footprint *innermost = inner == kernel->loop ? &kernel->footprint : value->footprint;
    const lz_loop *loops = planner->draft.loops.items;
    const int64_t rows = loops[outer].trips, trips = loops[inner].trips;
    return both.rows == rows && has_enough_rows(planner, rows, trips) &&
           can_go_by_rows(planner, innermost, trips / rows) &&
           !(both.reads_target && kernel->level == 0);
}

// A loop is numbered after its parent, so of two that nest the inner has the larger number.
static bool can_take(const lz_planner *planner, const lz_group *kernel, const applicant *value) {
    const int outer = (int)lz_lesser(kernel->outer_loop, value->loop);
    const int inner = (int)lz_larger(kernel->loop, value->loop);
    if (!has_room(planner, kernel) || !lz_loop_within(planner->draft.loops.items, inner,
                                                      (int)lz_lesser(kernel->loop, value->loop)))
        return false;
    return outer == inner ||
           gains_by_nesting(planner, kernel, value, outer, inner) !=
               lz_overrules(planner->tuning->coin, COIN_FOR_NESTING, value->node->position);
}

// Whether a source that both read is a reason to be one kernel. Values of different depths must
// share whole rows. Two reductions do not keep different large results alive for one, since their
// terms may well be stored and so not be shared after all.
static bool is_worth_sharing(const lz_planner *planner, const lz_group *kernel,
                             const applicant *value, const lz_node *source) {
    if (kernel->loop == value->loop)
        return source->size == value->node->size ||
               kernel->footprint.result == value->footprint->result;
    return source->size > planner->draft.loops.items[lz_lesser(kernel->loop, value->loop)].trips;
}

// Looks only at each source's latest kernels, so that planning stays linear.
static int related_kernel(const lz_planner *planner, const applicant *value) {
    for (int i = 0; i < LZ_MOST_SOURCES && value->footprint->sources[i]; i++) {
        const lz_node *source = value->footprint->sources[i];
        const lz_node_plan *plan = lz_plan_of(planner, source);
        const int64_t first = lz_larger(0, plan->kernels.count - planner->tuning->most_demands);
        for (int k = plan->kernels.count - 1; k >= first; k--) {
            const lz_group *kernel = &planner->groups.items[plan->kernels.items[k]];
            if (kernel->level == value->level && is_worth_sharing(planner, kernel, value, source) &&
                can_take(planner, kernel, value))
                return plan->kernels.items[k];
        }
    }
    return LZ_NONE;
}

// Unrelated values with equal keys share a kernel, which saves launches. A kernel cannot run until
// all that it reads exists, so those that read different large results are kept apart.
typedef struct kernel_key {
    int level, loop, result, unrolled;
} kernel_key;

static int kernel_for(lz_planner *planner, const applicant *value, kernel_key key) {
    const int number = lz_intern(&planner->group_keys, &key, sizeof key);
    if (number == planner->open_groups.count)
        LZ_PUSH(planner->arena, planner->open_groups, LZ_NONE);
    int *open = &planner->open_groups.items[number];
    const int related = related_kernel(planner, value);
    if (related != LZ_NONE)
        return *open = related;
    if (*open != LZ_NONE && can_take(planner, &planner->groups.items[*open], value))
        return *open;
    LZ_PUSH(planner->arena, planner->groups,
            (lz_group){.level = value->level,
                       .position = value->node->position,
                       .loop = value->loop,
                       .outer_loop = value->loop});
    return *open = planner->groups.count - 1;
}

static void admit(lz_planner *planner, int kernel, const applicant *value) {
    lz_group *group = &planner->groups.items[kernel];
    group->loop = (int)lz_larger(group->loop, value->loop);
    group->outer_loop = (int)lz_lesser(group->outer_loop, value->loop);
    group->footprint = lz_join_footprints(group->footprint, value->footprint);
    for (int i = 0; i < LZ_MOST_SOURCES && value->footprint->sources[i]; i++) {
        lz_node_plan *source = lz_plan_of(planner, value->footprint->sources[i]);
        if (!source->kernels.count || source->kernels.items[source->kernels.count - 1] != kernel)
            LZ_PUSH(planner->arena, source->kernels, kernel);
    }
}

static void store_element(lz_planner *planner, const applicant *value, int kernel, const int *index,
                          lz_store_target to) {
    lz_draft *draft = &planner->draft;
    const lz_node *node = value->node;
    const lz_use use = {draft->loops.items[value->loop].trips, LZ_NOT_IN_A_PASS};
    lz_planned_store store = {.value = lz_demand_element(planner, node, kernel, index, use),
                              .dtype = node->dtype,
                              .loop = value->loop,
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

// Stores a node that is `whole` or a piece of it. Pieces go by the whole's footprint, so that those
// of one shape stay together. Level -1 only copies, and so has no use for one.
static int store_part(lz_planner *planner, const lz_node *node, const lz_node *whole, int level,
                      lz_store_target to) {
    static const lz_footprint none;
    const lz_footprint *footprint = level < 0 ? &none : &lz_plan_of(planner, whole)->footprint;
    int index[LZ_MAX_RANK], last = node->rank - 1;
    const int loop = lz_loop_over(&planner->draft, 0, node->shape, node->rank, index);
    while (last >= 0 && node->shape[last] == 1)
        last--;
    kernel_key key = {level, loop, footprint->result, true};
    key.unrolled = last >= 0 && (lz_unrolls_result(planner, node, node->shape[last]) ||
                                 lz_find_interned(&planner->group_keys, &key, sizeof key) >= 0);
    const applicant value = {node, footprint, level,
                             key.unrolled ? planner->draft.loops.items[loop].parent : loop};
    const int kernel = kernel_for(planner, &value, key);
    admit(planner, kernel, &value);
    for (int64_t i = 0; i < (key.unrolled ? node->shape[last] : 1); i++) {
        if (key.unrolled)
            index[last] = lz_index_constant(&planner->draft, i);
        store_element(planner, &value, kernel, index, to);
    }
    return kernel;
}

int lz_store_whole(lz_planner *planner, const lz_node *node, int level, lz_store_target to) {
    return store_part(planner, node, node, level, to);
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
            plan->group = store_part(planner, piece, node, level, to);
        to.offset += piece->shape[axis] * to.strides[axis];
    }
    return plan->group;
}

// The demand whose kernel runs before all of a node's other readers, or LZ_NONE.
static int earliest_demand(const lz_planner *planner, const lz_node_plan *plan) {
    int earliest = LZ_NONE, count = plan->level_for_calls == plan->level;
    for (int w = plan->first_demand; w != LZ_NONE; w = planner->demands.items[w].next)
        if (planner->groups.items[planner->demands.items[w].kernel].level == plan->level - 1) {
            earliest = w;
            count++;
        }
    return count == 1 ? earliest : LZ_NONE;
}

// Whether a node is stored only for the sake of later readers. If it has none, it is stored to keep
// it out of its reader's kernel.
static bool is_stored_for_others(const lz_planner *planner, const lz_node_plan *plan) {
    switch (plan->reason) {
    case LZ_STORED_MANY_PIECES:
    case LZ_STORED_NESTED:
    case LZ_STORED_ON_REQUEST:
    case LZ_STORED_SNAPSHOT: return false;
    default:
        return plan->first_output != LZ_NONE || plan->level_for_calls ||
               planner->demands.items[plan->first_demand].next != LZ_NONE;
    }
}

// In a kernel of its own, a reduction can be split among threads, and a read of a target comes
// before it is overwritten.
static bool needs_own_kernel(const lz_planner *planner, const applicant *value, lz_use use) {
    const int64_t trips = planner->draft.loops.items[value->loop].trips;
    if (value->footprint->reads_target && value->level == 0)
        return true;
    return value->footprint->rows && use.trips > trips &&
           !(value->footprint->rows == trips && has_enough_rows(planner, trips, use.trips));
}

static applicant as_stored_by_reader(lz_planner *planner, const lz_node *node, int *index) {
    const lz_node_plan *plan = lz_plan_of(planner, node);
    return (applicant){node, &plan->footprint, plan->level - 1,
                       lz_loop_over(&planner->draft, 0, node->shape, node->rank, index)};
}

bool lz_reader_can_store(lz_planner *planner, const lz_node *node) {
    const lz_node_plan *plan = lz_plan_of(planner, node);
    const int earliest = earliest_demand(planner, plan);
    // A stored leaf must be copied before level 0, and a node in its heir's slot before the heir.
    if (earliest == LZ_NONE || node->op == LZ_OP_LEAF || !is_stored_for_others(planner, plan) ||
        (plan->slot != LZ_NONE && plan->slot == plan->heir.slot))
        return false;
    const lz_demand *demand = &planner->demands.items[earliest];
    int index[LZ_MAX_RANK];
    const applicant value = as_stored_by_reader(planner, node, index);
    return memcmp(index, demand->index, (size_t)node->rank * sizeof *index) == 0 &&
           can_take(planner, &planner->groups.items[demand->kernel], &value) &&
           needs_own_kernel(planner, &value, demand->use) ==
               lz_overrules(planner->tuning->coin, COIN_FOR_READER, node->position);
}

bool lz_store_from_reader(lz_planner *planner, const lz_node *node, lz_store_target to) {
    if (!lz_reader_can_store(planner, node))
        return false;
    const int earliest = earliest_demand(planner, lz_plan_of(planner, node));
    const int kernel = planner->demands.items[earliest].kernel;
    int index[LZ_MAX_RANK];
    const applicant value = as_stored_by_reader(planner, node, index);
    admit(planner, kernel, &value);
    store_element(planner, &value, kernel, index, to);
    planner->demands.items[earliest].defines = true;
    return true;
}
