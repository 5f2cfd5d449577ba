// Builds elementwise ops. It finds the operands' common dtype and shape, wraps each operand in the
// cast and view nodes that take it there, and then makes one node whose operands all match. The
// public function of each row of the op table is generated here.
#include "graph/ops/elementwise.h"

#include "graph/fold/fold.h"
#include "graph/ops/view.h"

#include <lazuli/elementwise.h>

static void find_common_dims(lz_graph *g, lz_node *const *operands, int count, lz_dims *dims) {
    dims->rank = operands[0]->rank;
    for (int axis = 0; axis < dims->rank; axis++)
        dims->shape[axis] = operands[0]->shape[axis];
    for (int i = 1; i < count; i++)
        if (operands[i]->rank > 0 && !lz_has_shape(operands[i], dims->shape, dims->rank))
            lz_widen_dims(g, dims, operands[i]->shape, operands[i]->rank);
}

static lz_node *prepare(lz_graph *g, lz_node *x, lz_dtype dtype, const lz_dims *dims) {
    if (lz_is_weak_constant(x))
        return lz_constant(g, lz_adapt(g, x, dtype), dtype, dims->shape, dims->rank);
    x = lz_under_weak_view(x);
    if (x->dtype == dtype && lz_has_shape(x, dims->shape, dims->rank))
        return x;
    return lz_broadcast(g, lz_cast(g, x, dtype), dims->shape, dims->rank);
}

static lz_node *apply_in(lz_graph *g, lz_op op, lz_dtype dtype, lz_node *const *operands) {
    const int count = lz_ops[op].arity == 1 ? 1 : 2;
    lz_dims dims;
    find_common_dims(g, operands, count, &dims);
    lz_node *a = prepare(g, operands[0], dtype, &dims);
    lz_node *b = count == 2 ? prepare(g, operands[1], dtype, &dims) : a;
    if (op == LZ_OP_POW && operands[1]->rank == 0 && b->op == LZ_OP_CONSTANT) {
        lz_node *simpler = lz_fold_scalar_power(g, a, b->as.value);
        if (simpler)
            return simpler;
    }
    const bool swap = lz_ops[op].traits & LZ_COMMUTES && a->op == LZ_OP_CONSTANT;
    lz_node *const ordered[] = {swap ? b : a, swap ? a : b};
    lz_node candidate = lz_like(op, a, ordered, count);
    candidate.dtype = lz_result_dtype(op, dtype);
    return lz_make(g, &candidate);
}

// Compares integers exactly when no one dtype holds both, and otherwise returns NULL. A weak scalar
// that is out of the other's range decides the answer alone. A signed integer and a uint64 are
// compared as uint64s, with a separate test of the sign.
static lz_node *compare_exactly(lz_graph *g, lz_op op, lz_node *const *operands) {
    const lz_dtype common = lz_common_dtype(operands, 2);
    for (int i = 0; i < 2; i++) {
        lz_node *x = operands[i];
        const lz_node *other = operands[1 - i];
        if (x->weak && !lz_holds(common, lz_wide_of(x))) {
            const lz_wide value = lz_wide_of(x);
            const bool answer = lz_compare_wide(op, i ? 0 : value, i ? value : 0);
            return lz_constant(g, lz_scalar_from_int(answer, LZ_BOOL), LZ_BOOL, other->shape,
                               other->rank);
        }
        if (common == LZ_FLOAT64 && lz_is_kind(x->dtype, LZ_KIND_SIGNED)) {
            const bool if_negative = lz_compare_wide(op, i ? 0 : -1, i ? -1 : 0);
            lz_node *otherwise = apply_in(g, op, LZ_UINT64, operands);
            lz_node *sign =
                lz_binary(g, if_negative ? LZ_OP_LESS : LZ_OP_GREATER_EQUAL, x, lz_weak_int(g, 0));
            return lz_binary(g, if_negative ? LZ_OP_LOGICAL_OR : LZ_OP_LOGICAL_AND, sign,
                             otherwise);
        }
    }
    return NULL;
}

// An operator on weak scalars that are not both known yet. Python's bools count as integers, except
// in the operators that keep them bools.
static lz_node *apply_to_weak(lz_graph *g, lz_op op, lz_node *a, lz_node *b) {
    const bool keeps_bools =
        op == LZ_OP_BITWISE_AND || op == LZ_OP_BITWISE_OR || op == LZ_OP_BITWISE_XOR;
    lz_node *operands[] = {a, b};
    for (int i = 0; i < 2; i++) {
        const lz_dtype dtype = operands[i]->dtype;
        operands[i] = lz_cast(g, operands[i], dtype == LZ_BOOL && !keeps_bools ? LZ_INT64 : dtype);
    }
    return lz_weaken(g, lz_apply(g, op, operands));
}

lz_node *lz_apply(lz_graph *g, lz_op op, lz_node *const *operands) {
    lz_node *a = operands[0], *b = operands[lz_ops[op].arity - 1];
    const lz_trait traits = lz_ops[op].traits;
    if (traits & LZ_OPERATOR && a->weak && b->weak)
        return a->op == LZ_OP_CONSTANT && b->op == LZ_OP_CONSTANT ? lz_weak_apply(g, op, operands)
                                                                  : apply_to_weak(g, op, a, b);
    if (traits & LZ_COMPARES && lz_is_kind(a->dtype, LZ_EXACT) && lz_is_kind(b->dtype, LZ_EXACT)) {
        // A scalar that is not known yet might not fit the other's dtype, so it keeps its own.
        lz_node *const typed[] = {lz_under_weak_view(a), lz_under_weak_view(b)};
        lz_node *result = compare_exactly(g, op, typed);
        return result ? result : apply_in(g, op, lz_operand_dtype(g, op, typed), typed);
    }
    return apply_in(g, op, lz_operand_dtype(g, op, operands), operands);
}

lz_node *lz_select(lz_graph *g, lz_node *condition, lz_node *a, lz_node *b) {
    lz_node *operands[] = {condition, a, b};
    const lz_dtype dtype = lz_common_dtype(operands + 1, 2);
    lz_dims dims;
    find_common_dims(g, operands, 3, &dims);
    for (int i = 0; i < 3; i++)
        operands[i] = prepare(g, operands[i], i ? dtype : LZ_BOOL, &dims);
    lz_node candidate = lz_like(LZ_OP_WHERE, operands[1], operands, 3);
    return lz_make(g, &candidate);
}

static lz_tensor *table_op(lz_op op, lz_tensor *a, lz_tensor *b) {
    lz_tensor *const arguments[] = {a, b};
    lz_graph *const g = lz_graph_of_tensors(arguments, 2);
    LZ_BEGIN_WITH(g, lz_ops[op].name, arguments, lz_ops[op].arity);
    return lz_end(g, lz_binary(g, op, a->node, b->node));
}

// The public function of each row of the table, by its number of operands.
#define PUBLIC_OP(op, function, arity, ...) PUBLIC_OP_##arity(op, function)
#define PUBLIC_OP_1(op, function) \
    lz_tensor *function(lz_tensor *x) { return table_op(op, x, x); }
#define PUBLIC_OP_2(op, function) \
    lz_tensor *function(lz_tensor *a, lz_tensor *b) { return table_op(op, a, b); }

LZ_ELEMENTWISE_OPS(PUBLIC_OP)

lz_tensor *lz_conj(lz_tensor *x) {
    LZ_BEGIN(g, x);
    if (!lz_is_kind(x->node->dtype, LZ_KIND_COMPLEX))
        lz_note_fold(g, LZ_FOLD_CONJ_OF_REAL);
    return lz_end(g, lz_conjugate(g, lz_typed(g, x)));
}

lz_tensor *lz_where(lz_tensor *condition, lz_tensor *a, lz_tensor *b) {
    LZ_BEGIN(g, condition, a, b);
    return lz_end(g, lz_select(g, condition->node, a->node, b->node));
}

// Whether a weak bound is at or beyond the end of an integer dtype's range. It then clips nothing,
// and is skipped so that converting it cannot fail.
static bool clips_nothing(const lz_node *bound, lz_op op, lz_dtype dtype) {
    if (!lz_is_weak_constant(bound) || !lz_is_kind(bound->dtype, LZ_INTEGERS) ||
        !lz_is_kind(dtype, LZ_INTEGERS))
        return false;
    return op == LZ_OP_MAXIMUM ? lz_wide_of(bound) <= lz_least(dtype)
                               : lz_wide_of(bound) >= lz_largest(dtype);
}

static lz_node *bounded(lz_graph *g, lz_node *x, lz_op op, const lz_tensor *bound) {
    return !bound || clips_nothing(bound->node, op, x->dtype) ? x
                                                              : lz_binary(g, op, x, bound->node);
}

lz_tensor *lz_clip(lz_tensor *x, lz_tensor *low, lz_tensor *high) {
    lz_tensor *const arguments[] = {x, low ? low : high, high};
    const int count = 1 + (low != NULL) + (high != NULL);
    lz_graph *const g = lz_graph_of_tensors(arguments, count);
    LZ_BEGIN_WITH(g, __func__, arguments, count);
    lz_node *operands[3] = {lz_typed(g, x)};
    for (int i = 1; i < count; i++)
        operands[i] = arguments[i]->node;
    lz_node *promoted = lz_cast(g, operands[0], lz_common_dtype(operands, count));
    return lz_end(g, bounded(g, bounded(g, promoted, LZ_OP_MAXIMUM, low), LZ_OP_MINIMUM, high));
}

lz_tensor *lz_astype(lz_tensor *x, lz_dtype dtype) {
    LZ_BEGIN(g, x);
    lz_check_dtype(g, dtype);
    return lz_end(g, lz_cast(g, lz_typed(g, x), dtype));
}

lz_node *lz_reinterpret(lz_graph *g, lz_node *x, lz_dtype dtype) {
    if (x->dtype == dtype)
        return x;
    lz_node candidate = lz_like(LZ_OP_BITCAST, x, &x, 1);
    candidate.dtype = dtype;
    return lz_make(g, &candidate);
}

lz_tensor *lz_bitcast(lz_tensor *x, lz_dtype dtype) {
    LZ_BEGIN(g, x);
    lz_check_dtype(g, dtype);
    if (lz_dtypes[dtype].size != lz_dtypes[x->node->dtype].size)
        lz_reject(g, LZ_ERROR_DTYPE, "%s has another size", lz_dtypes[dtype].name);
    return lz_end(g, lz_reinterpret(g, lz_typed(g, x), dtype));
}
