// The cost model for memory. From the leaves up, it lists the distinct large arrays that each node
// reads. That gives two reasons to store a node. Several kernels that each read all those arrays
// may move more bytes than they would by sharing the node. And while a node is not computed, it
// keeps alive every temporary that it reads, which for a running total is all of them.
//
// The lists are short, so planning stays linear. A full one leaves further arrays out.
#include "base/numbers.h"
#include "codegen/schedule/policy.h"

enum { MOST_ARRAYS = 16 };

static bool is_large(const lz_planner *planner, const lz_node *node) {
    return lz_bytes_in(node) >= planner->tuning->large_bytes;
}

// Whether a node's readers see it as an array. They would store a reduction rather than repeat it.
// Small views of one array, such as a stack's layers, are different memory; larger ones overlap.
static bool is_array(const lz_planner *planner, const lz_node *node) {
    if (node->op == LZ_OP_VIEW && node->operands[0]->op == LZ_OP_LEAF &&
        node->size <= node->operands[0]->size / 2)
        return true;
    return lz_plan_of(planner, node)->in_memory || lz_reduced_length(node) > 1;
}

// The arrays that reading `*node` reads. The list may be that pointer itself.
static lz_arrays arrays_of(const lz_planner *planner, const lz_node *const *node) {
    const lz_node_plan *plan = lz_plan_of(planner, *node);
    if (plan->viewed->op != LZ_OP_LEAF)
        node = &plan->viewed;
    if (is_array(planner, *node))
        return (lz_arrays){node, is_large(planner, *node)};
    return lz_plan_of(planner, *node)->arrays;
}

static lz_arrays arrays_of_operand(const lz_planner *planner, const lz_node *node, int operand) {
    return arrays_of(planner, (const lz_node *const *)&node->operands[operand]);
}

static bool contains(lz_arrays arrays, const lz_node *array) {
    for (int i = 0; i < arrays.count; i++)
        if (arrays.items[i] == array)
            return true;
    return false;
}

static bool is_temporary(const lz_planner *planner, const lz_node *array) {
    return array->op != LZ_OP_LEAF && lz_plan_of(planner, array)->in_memory;
}

static int count_temporaries(const lz_planner *planner, lz_arrays arrays) {
    int count = 0;
    for (int i = 0; i < arrays.count; i++)
        count += is_temporary(planner, arrays.items[i]);
    return count;
}

// Temporaries are listed first, so that it is the inputs that a full list leaves out.
static lz_arrays gather_arrays(const lz_planner *planner, const lz_node *node,
                               const lz_node *found[MOST_ARRAYS]) {
    lz_arrays all = {found, 0};
    for (int temporaries = 1; temporaries >= 0; temporaries--)
        for (int operand = 0; operand < node->operand_count; operand++) {
            const lz_arrays own = arrays_of_operand(planner, node, operand);
            for (int i = 0; i < own.count && all.count < MOST_ARRAYS; i++)
                if (is_temporary(planner, own.items[i]) == temporaries &&
                    !contains(all, own.items[i]))
                    found[all.count++] = own.items[i];
        }
    return all;
}

// How many bytes of temporaries storing a node would let go of, beyond its own.
static int64_t bytes_freed(const lz_planner *planner, const lz_node *node) {
    const lz_arrays arrays = arrays_of(planner, &node);
    int64_t bytes = 0;
    for (int i = 0; i < arrays.count; i++)
        if (is_temporary(planner, arrays.items[i]))
            bytes = lz_capped_sum(bytes, lz_bytes_in(arrays.items[i]));
    return bytes - lz_bytes_in(node);
}

// Has the operand stored that frees the most, and tells whether any does.
static bool store_an_operand(lz_planner *planner, const lz_node *node) {
    const lz_node *best = NULL;
    int64_t most = 0;
    for (int i = 0; i < node->operand_count; i++) {
        const lz_node *operand = lz_under_views(planner, node->operands[i]);
        if (count_temporaries(planner, arrays_of(planner, &operand)) > 1 &&
            bytes_freed(planner, operand) > most) {
            best = operand;
            most = bytes_freed(planner, operand);
        }
    }
    if (best)
        lz_plan_of(planner, best)->in_memory = lz_plan_of(planner, best)->frees_memory = true;
    return best;
}

void lz_measure_reads(lz_planner *planner, const lz_node *node) {
    const lz_node *found[MOST_ARRAYS];
    lz_arrays all = gather_arrays(planner, node, found);
    if (planner->request->target.fuse &&
        count_temporaries(planner, all) > planner->tuning->most_temporaries &&
        store_an_operand(planner, node))
        all = gather_arrays(planner, node, found);
    if (all.count)
        lz_plan_of(planner, node)->arrays = (lz_arrays){
            lz_arena_copy(planner->arena, found, (size_t)all.count * sizeof(lz_node *)), all.count};
}

// How many times over kernels read a node. Within one kernel, repeated reads come from cache.
static double count_passes(const lz_planner *planner, const lz_node *node) {
    const lz_node_plan *plan = lz_plan_of(planner, node);
    const lz_demand *demands = planner->demands.items;
    double passes = plan->first_output != LZ_NONE && !lz_shares_result(planner, node);
    for (int w = plan->first_demand; w != LZ_NONE; w = demands[w].next) {
        int other = demands[w].next;
        while (other != LZ_NONE && demands[other].kernel != demands[w].kernel)
            other = demands[other].next;
        const int64_t trips = planner->draft.loops.items[demands[w].loop].trips;
        if (other == LZ_NONE)
            passes += (double)lz_lesser(trips, node->size) / (double)node->size;
    }
    return passes;
}

// Rematerialised, each pass reads all the arrays. Stored, they are read once, and the node is
// written once and then read by each pass but the one that writes it. A tie goes to storing, if
// that frees memory.
bool lz_saves_reads(lz_planner *planner, const lz_node *node) {
    const lz_arrays arrays = lz_plan_of(planner, node)->arrays;
    if (!arrays.count)
        return false;
    double read = 0;
    for (int i = 0; i < arrays.count; i++)
        read += (double)lz_lesser(arrays.items[i]->size, node->size) *
                lz_dtypes[arrays.items[i]->dtype].size;
    const double passes = count_passes(planner, node), own = (double)lz_bytes_in(node);
    const double loads = passes - (passes > 1 && lz_reader_can_store(planner, node));
    const double saved = passes * read - (read + own + loads * own);
    const bool frees = saved >= 0 && count_temporaries(planner, arrays) > 1;
    return (frees ? own : saved) >= (double)planner->tuning->large_bytes;
}
