// Finds the subgraphs that are worth running in blocks, in two linear traversals.
//
// The first goes up from the leaves. A routine with a large array asks for enough leading axes to
// be cut that a block of it fits in cache, and readers that are independent along those axes pass
// the request on. The second goes down. The last node that has such a request becomes the root of a
// subgraph, and any independent node that only that subgraph reads joins it.
#include "codegen/schedule/blocks.h"

#include "base/numbers.h"
#include "codegen/routines/gemm.h"
#include "codegen/routines/rule.h"

// What a node needs of an operand, for its own elements at one index on some axis.
typedef enum dependence {
    SAME_INDEX, // the operand's elements at that index on that axis
    ANY_INDEX,  // all of the operand, whatever the index is
    ENTANGLED,  // anything else, which prevents a cut
} dependence;

// A call has the shape of its result.
static lz_type type_of(const lz_node *node) {
    return node->op == LZ_OP_CALL ? lz_result_type(node, 0)
                                  : (lz_type){node->dtype, node->shape, node->rank};
}

static bool view_keeps_axis(const lz_node *view, int axis) {
    for (int from = 0; from < view->operands[0]->rank; from++)
        if (lz_view_row(view, from)[axis] != (from == axis && view->shape[axis] > 1))
            return false;
    for (int i = 0; i <= view->rank; i++)
        if (i != axis && lz_view_row(view, axis)[i])
            return false;
    return true;
}

static bool is_independent_call(const lz_node *call, int axis) {
    const lz_routine_rule *rule = lz_rule_of(call->as.routine);
    return rule->is_independent && rule->is_independent(call->numbers, axis);
}

// This holds only if no earlier axis is entangled.
static dependence dependence_on(const lz_node *node, int operand, int axis) {
    const lz_type type = type_of(node->operands[operand]);
    bool same = axis < type.rank && type.shape[axis] == type_of(node).shape[axis];
    switch (node->op) {
    case LZ_OP_MATMUL:
        if (axis == node->rank - 1 - operand)
            return ANY_INDEX;
        break;
    case LZ_OP_GATHER:
        if (operand == 0 && axis == node->as.axis)
            return ANY_INDEX;
        break;
    case LZ_OP_UPDATE:
        if (operand == 2)
            return axis == node->as.axis ? ENTANGLED : ANY_INDEX;
        break;
    case LZ_OP_CONCAT: same &= axis != node->as.axis; break;
    case LZ_OP_VIEW: same = same && view_keeps_axis(node, axis); break;
    case LZ_OP_CALL: same &= is_independent_call(node, axis); break;
    case LZ_OP_RESULT: same &= is_independent_call(node->operands[0], axis); break;
    case LZ_OP_STORE:                    // the whole of it must be in memory
    case LZ_OP_RANDOM: return ENTANGLED; // its numbers depend on their positions
    case LZ_OP_ERROR:
    case LZ_OP_LEAF:
    case LZ_OP_CONSTANT:
    case LZ_OP_IOTA:
    case LZ_OP_RESHAPE:
    case LZ_OP_REDUCE:
    case LZ_OP_ARG_REDUCE:
    LZ_ELEMENTWISE_CASES:
        break;
    }
    return same ? SAME_INDEX : ENTANGLED;
}

uint32_t lz_axes_passed_on(const lz_node *node, int operand, lz_cut cut) {
    uint32_t axes = lz_all_cut_axes(cut);
    for (int axis = 0; axis < cut.axes; axis++)
        if (dependence_on(node, operand, axis) == ANY_INDEX)
            axes &= ~(1U << axis);
    return axes;
}

// How many of a node's leading axes can be cut.
static int count_independent_axes(const lz_node *node) {
    const lz_node *call = node->op == LZ_OP_RESULT ? node->operands[0] : node;
    const int rank = node->operand_count ? type_of(node).rank : 0;
    for (int axis = 0; axis < rank; axis++)
        for (int i = 0; i < call->operand_count; i++)
            if (dependence_on(call, i, axis) == ENTANGLED)
                return axis;
    return rank;
}

// A subgraph that is being grown. Sizes are in bytes, of whole arrays.
typedef struct candidate {
    lz_subgraph subgraph;
    LZ_ARRAY(const lz_node *) members; // root first
    double temporaries, largest;       // that lie between its steps, and so shrink to a block
    double stored;                     // for its sake, that would otherwise have been fused
    double packed;                     // by its products, again for each block
} candidate;

enum { UNREAD = 0, SHARED = -1 };

typedef struct finding {
    int independent_axes;
    int axes_to_cut; // for the sake of this node or one below it, or 0
    int readers;     // the candidate that has them all, counted from 1; or UNREAD or SHARED
    int candidate;   // that it is the root of, counted from 1
} finding;

typedef struct finder {
    lz_arena *arena;
    const lz_request *request;
    const lz_block_tuning *tuning;
    finding *nodes;
    LZ_ARRAY(candidate) candidates;
    lz_subgraph *subgraphs; // by candidate
} finder;

static double bytes_from(lz_type type, int first_axis) {
    double bytes = lz_dtypes[type.dtype].size;
    for (int axis = first_axis; axis < type.rank; axis++)
        bytes *= (double)type.shape[axis];
    return bytes;
}

static double bytes_of(const lz_node *node) { return bytes_from(type_of(node), 0); }

static bool is_routine(const lz_request *request, const lz_node *node) {
    return node->op == LZ_OP_CALL ||
           (node->op == LZ_OP_MATMUL && lz_suits_gemm(node, &request->target.tuning->scheduler));
}

static bool only_moves(const lz_node *node) {
    return node->op == LZ_OP_VIEW || node->op == LZ_OP_RESHAPE;
}

// What a routine would have to store in order to read a node, or NULL if that is in memory anyway.
static const lz_node *computed_under(const finder *f, const lz_node *node) {
    for (int passed = 0; passed < LZ_MAX_RANK && only_moves(node); passed++)
        node = node->operands[0];
    const bool in_memory =
        node->op == LZ_OP_LEAF || node->op == LZ_OP_RESULT || is_routine(f->request, node);
    return in_memory ? NULL : node;
}

// The fewest axes that give small enough rows. The last axis is cut only if it is the only one.
static int axes_to_cut_for(const finder *f, const lz_node *array) {
    if (bytes_of(array) <= (double)f->tuning->least_cut_bytes)
        return 0;
    const lz_type type = type_of(array);
    int axes = 1;
    while (axes < type.rank - 1 && bytes_from(type, axes) > (double)f->tuning->block_bytes)
        axes++;
    return axes;
}

static bool is_cut_with(const lz_node *node, int operand, int axes) {
    const lz_cut cut = {.axes = axes};
    return lz_axes_passed_on(node, operand, cut) == lz_all_cut_axes(cut);
}

static void pass_requests_up(finder *f, const lz_node *node) {
    finding *found = &f->nodes[node->position];
    const bool routine = is_routine(f->request, node);
    found->independent_axes = count_independent_axes(node);
    // A reduction can be cut along any axis, by combining partial results.
    const int most = node->op == LZ_OP_REDUCE ? node->rank : found->independent_axes;
    if (routine && axes_to_cut_for(f, node) <= most)
        found->axes_to_cut = axes_to_cut_for(f, node);
    for (int i = 0; i < node->operand_count; i++) {
        const lz_node *operand = node->operands[i];
        const finding *below = &f->nodes[operand->position];
        int axes = below->axes_to_cut <= below->independent_axes ? below->axes_to_cut : 0;
        if (!axes && routine && computed_under(f, operand))
            axes = axes_to_cut_for(f, operand);
        if (axes > found->axes_to_cut && axes <= most && is_cut_with(node, i, axes))
            found->axes_to_cut = axes;
    }
}

static void add_temporary(candidate *c, const lz_node *node) {
    c->temporaries += bytes_of(node);
    c->largest = bytes_of(node) > c->largest ? bytes_of(node) : c->largest;
}

// Gives the number of the candidate that a node is a member of, or SHARED if there is none.
static int join_or_start(finder *f, const lz_node *node) {
    finding *found = &f->nodes[node->position];
    if (found->readers != SHARED &&
        found->independent_axes >= f->candidates.items[found->readers - 1].subgraph.cut.axes)
        return found->readers;
    if (!found->axes_to_cut || only_moves(node) || node->op == LZ_OP_CALL)
        return SHARED;
    const int64_t *shape = (node->op == LZ_OP_REDUCE ? node->operands[0] : node)->shape;
    LZ_PUSH(f->arena, f->candidates, (candidate){.subgraph.cut = {shape, found->axes_to_cut, 0}});
    return found->candidate = f->candidates.count;
}

static void grow_candidates(finder *f, const lz_node *node) {
    if (f->nodes[node->position].readers == UNREAD)
        return;
    const int number = join_or_start(f, node);
    candidate *c = number == SHARED ? NULL : &f->candidates.items[number - 1];
    if (c)
        LZ_PUSH(f->arena, c->members, node);
    for (int i = 0; i < node->operand_count; i++) {
        const int reader = c && is_cut_with(node, i, c->subgraph.cut.axes) ? number : SHARED;
        int *readers = &f->nodes[node->operands[i]->position].readers;
        *readers = *readers == UNREAD || *readers == reader ? reader : SHARED;
    }
}

static bool is_member(const finder *f, const candidate *c, const lz_node *node) {
    const finding *found = &f->nodes[node->position];
    return found->readers == c - f->candidates.items + 1 &&
           found->independent_axes >= c->subgraph.cut.axes;
}

// The routine whose result a root is, if any. A product applies a constant factor itself.
static const lz_node *under_root(const lz_node *root) {
    return root->op == LZ_OP_RESULT || lz_is_scaled_product(root) ? root->operands[0] : root;
}

static void weigh_member(const finder *f, candidate *c, const lz_node *node) {
    const bool routine = is_routine(f->request, node);
    if (routine && node != under_root(c->members.items[0]))
        add_temporary(c, node);
    if (routine && node->op == LZ_OP_MATMUL && c->subgraph.cut.axes == node->rank - 1)
        c->packed += bytes_from(type_of(node->operands[1]), node->rank - 2);
    for (int i = 0; i < node->operand_count; i++) {
        const lz_node *computed = computed_under(f, node->operands[i]);
        if (!computed || computed->op == LZ_OP_CONSTANT)
            continue;
        if (routine && is_member(f, c, computed))
            add_temporary(c, computed);
        else if (!routine && !is_member(f, c, node->operands[i]) &&
                 !f->nodes[computed->position].axes_to_cut &&
                 !lz_is_pattern(node->operands[i], f->tuning))
            c->stored +=
                bytes_of(computed->size < node->operands[i]->size ? computed : node->operands[i]);
    }
}

// Enough rows to fill the cache and to repay packing, in blocks of nearly equal size.
static int64_t choose_rows(const finder *f, const candidate *c, double all_rows) {
    const lz_cut *cut = &c->subgraph.cut;
    const int64_t length = cut->shape[cut->axes - 1];
    const double to_fill = (double)f->tuning->block_bytes / c->largest;
    const double to_repay = (double)f->tuning->traffic_per_pack * c->packed / c->temporaries;
    const double rows = all_rows * (to_fill > to_repay ? to_fill : to_repay);
    const int64_t parts = rows < 1 ? length : lz_larger((int64_t)((double)length / rows), 1);
    const int64_t even = lz_divide_up(length, parts), multiple = f->tuning->row_multiple;
    return lz_lesser(even > multiple ? lz_round_up(even, multiple) : even, length);
}

// Sets the candidate's rows if blocks save memory traffic.
static bool is_worth_cutting(const finder *f, candidate *c, bool is_output) {
    const lz_node *root = c->members.items[0];
    for (int i = 0; i < c->members.count; i++)
        weigh_member(f, c, c->members.items[i]);
    if (!is_output && !is_routine(f->request, under_root(root)))
        c->stored += bytes_of(root);
    if (c->largest <= (double)f->tuning->least_cut_bytes)
        return false;
    lz_cut *cut = &c->subgraph.cut;
    double all_rows = 1;
    for (int axis = 0; axis < cut->axes; axis++)
        all_rows *= (double)cut->shape[axis];
    cut->rows = choose_rows(f, c, all_rows);
    // Small operands, such as a bias, should not tip the balance.
    return 2 * (double)cut->rows <= all_rows && c->stored < c->temporaries + c->largest / 2;
}

static lz_node *replace_root(lz_rewriter *rewriter, const lz_node *old, void *state) {
    const finder *f = state;
    const int number = f->nodes[old->position].candidate - 1;
    candidate *c = number < 0 ? NULL : &f->candidates.items[number];
    if (!c || !is_worth_cutting(f, c, rewriter->is_output[old->position]))
        return NULL;
    f->subgraphs[number] = c->subgraph;
    return lz_replace_subgraph(rewriter, &f->subgraphs[number], number, c->members.items,
                               c->members.count);
}

static bool has_routines(const lz_request *request) {
    for (int position = 0; position < request->walk.count; position++)
        if (is_routine(request, request->walk.items[position]))
            return true;
    return false;
}

const lz_request *lz_cut_into_blocks(lz_arena *arena, const lz_request *request, int *positions,
                                     int count) {
    if (!request->target.fuse || !has_routines(request))
        return request;
    const lz_walk *walk = &request->walk;
    finder f = {arena, request, lz_block_tuning_for(request->target),
                .nodes = LZ_NEW(arena, finding, walk->count)};
    for (int position = 0; position < walk->count; position++)
        pass_requests_up(&f, walk->items[position]);
    for (int i = 0; i < request->output_count; i++)
        f.nodes[request->outputs[i].value->position].readers = SHARED;
    for (int position = walk->count - 1; position >= 0; position--)
        grow_candidates(&f, walk->items[position]);
    if (!f.candidates.count)
        return request;
    lz_request with_subgraphs = *request;
    with_subgraphs.subgraphs = f.subgraphs = LZ_NEW(arena, lz_subgraph, f.candidates.count);
    return lz_rewrite(arena, &with_subgraphs, replace_root, &f, positions, count);
}
