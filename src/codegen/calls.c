// Opaque steps: nodes that a device's own routine computes, from operands in memory. A new routine
// is a case in each function of this file, and nothing else in the scheduler.
#include "base/numbers.h"
#include "codegen/planner.h"
#include "graph/scalar.h"

#include <limits.h>
#include <string.h>

static bool suits_gemm(const lz_planner *planner, const lz_node *product) {
    const int64_t m = product->shape[product->rank - 2], n = product->shape[product->rank - 1];
    const int64_t k = lz_reduced_length(product);
    return lz_is_kind(product->dtype, LZ_INEXACT) && m > 1 && n > 1 &&
           k >= planner->tuning->least_gemm_depth && lz_larger(lz_larger(m, n), k) <= INT_MAX &&
           lz_capped_product(m * n, k) >= planner->tuning->least_gemm_work;
}

static lz_scalar factor_of(const lz_node *node) {
    return node->op == LZ_OP_MULTIPLY
               ? node->operands[1]->as.value
               : lz_scalar_from_int(node->op == LZ_OP_NEGATIVE ? -1 : 1, node->dtype);
}

// Whether a node is a scaled product whose factor a GEMM can apply without changing any result.
static bool has_gemm_factor(const lz_planner *planner, const lz_node *node) {
    if (!lz_is_scaled_product(node) || lz_plan_of(planner, node->operands[0])->readers > 1)
        return false;
    // A GEMM skips a factor of 1, and the operands for a factor of 0, and so would lose NaNs. A
    // complex negation is not a multiplication by -1, which turns an infinite part into one.
    const lz_dtype dtype = node->dtype;
    if (lz_is_kind(dtype, LZ_KIND_COMPLEX) && node->op == LZ_OP_NEGATIVE)
        return false;
    const lz_scalar factor = factor_of(node), one = lz_scalar_from_int(1, dtype);
    return lz_is_kind(dtype, LZ_INEXACT) && lz_scalar_is_normal(factor, dtype) &&
           !lz_same_scalar(lz_scalar_apply(LZ_OP_ADD, dtype, factor, (lz_scalar){0}), one);
}

// The product that a GEMM for this node would multiply out, or NULL.
static const lz_node *product_in(const lz_planner *planner, const lz_node *node) {
    const lz_node *product = has_gemm_factor(planner, node) ? node->operands[0] : node;
    return product->op == LZ_OP_MATMUL && planner->request->target.has_gemm &&
                   suits_gemm(planner, product)
               ? product
               : NULL;
}

bool lz_needs_routine(const lz_planner *planner, const lz_node *node) {
    return node->op == LZ_OP_SCAN || product_in(planner, node);
}

bool lz_has_routine(const lz_planner *planner, const lz_node *node) {
    return lz_needs_routine(planner, node) ||
           (node->op == LZ_OP_RANDOM && planner->request->target.has_uniform &&
            node->dtype == LZ_FLOAT32 && node->operands[0]->op == LZ_OP_CONSTANT);
}

static lz_operand packed_operand(const int64_t *shape, int rank, int slot) {
    lz_operand operand = {.slot = slot, .rank = rank};
    memcpy(operand.shape, shape, (size_t)rank * sizeof *shape);
    lz_row_major_strides(shape, rank, 1, operand.strides);
    return operand;
}

static bool accepts(const lz_planner *planner, lz_routine routine, const lz_operand *operand) {
    if (routine == LZ_ROUTINE_SCAN) {
        const lz_operand packed = packed_operand(operand->shape, operand->rank, 0);
        for (int axis = 0; axis < operand->rank; axis++)
            if (operand->shape[axis] > 1 && operand->strides[axis] != packed.strides[axis])
                return false;
        return !operand->conjugate;
    }
    const int64_t *shape = operand->shape + operand->rank - 2;
    const int64_t *strides = operand->strides + operand->rank - 2;
    const int unit = strides[1] == 1, other = 1 - unit;
    // cuBLAS conjugates only what it also transposes.
    return strides[unit] == 1 && strides[other] >= shape[unit] && strides[other] <= INT_MAX &&
           !(operand->conjugate && unit == 1 && planner->request->target.gpu);
}

// Reads an address back as strides, if it is linear in the loops of `index`.
static bool read_strides(const lz_draft *draft, int address, const int *index, lz_dtype dtype,
                         lz_operand *operand) {
    const lz_instruction *sum = lz_at(draft, address);
    const int reals = lz_reals_in(dtype);
    int found = 0;
    for (int axis = 0; axis < operand->rank; axis++) {
        const lz_instruction *counter = lz_at(draft, index[axis]);
        operand->strides[axis] = 0;
        for (int i = 0; i < sum->term_count && counter->term_count; i++)
            if (sum->terms[i].atom == counter->terms[0].atom &&
                sum->terms[i].coefficient % reals == 0) {
                operand->strides[axis] = sum->terms[i].coefficient / reals;
                found++;
            }
    }
    operand->offset = sum->offset * (lz_dtypes[dtype].size / reals);
    return found == sum->term_count && sum->offset % reals == 0;
}

// Describes a node as strides over what lies under its views, and returns that, or else NULL.
static const lz_node *look_through(lz_planner *planner, const lz_node *node, lz_operand *operand) {
    lz_draft *draft = &planner->draft;
    int index[LZ_MAX_RANK], at[LZ_MAX_RANK];
    lz_loop_over(draft, 0, node->shape, node->rank, index);
    memcpy(at, index, (size_t)node->rank * sizeof *index);
    const lz_node *base = node;
    for (; base->op == LZ_OP_VIEW || base->op == LZ_OP_RESHAPE; base = base->operands[0]) {
        lz_index_through(draft, base, at, at);
        operand->conjugate ^= base->op == LZ_OP_VIEW && base->as.conjugate;
    }
    lz_layout layout = lz_packed_layout(base);
    if (base->op == LZ_OP_LEAF)
        layout = planner->request->inputs[lz_plan_of(planner, base)->input];
    else if (base->size > node->size && !lz_needs_routine(planner, base))
        return NULL; // storing it would compute more than is needed
    const int address = lz_index_sum(draft, 0, at, layout.strides, base->rank);
    return layout.alignment >= lz_dtypes[node->dtype].size &&
                   read_strides(draft, address, index, node->dtype, operand)
               ? base
               : NULL;
}

static void add_operand(lz_planner *planner, lz_group *group, const lz_node *node) {
    const int number = group->call->operand_count++;
    lz_operand *operand = &group->call->operands[number];
    *operand = packed_operand(node->shape, node->rank, LZ_NONE);
    const lz_node *base = look_through(planner, node, operand);
    if (!base || !accepts(planner, group->call->routine, operand)) {
        *operand = packed_operand(node->shape, node->rank, LZ_NONE);
        base = node;
    } else if (base->op == LZ_OP_LEAF) {
        operand->slot = lz_plan_of(planner, base)->input;
        return;
    }
    lz_node_plan *plan = lz_plan_of(planner, base);
    plan->reason = lz_needs_routine(planner, base) ? LZ_STORED_BY_ROUTINE : LZ_STORED_FOR_ROUTINE;
    plan->stage = (int)lz_larger(plan->stage, group->stage + 1);
    group->stored_operands[number] = base;
}

// As [outer, length, inner].
static void fold_around(lz_operand *operand, int axis) {
    int64_t shape[] = {1, 1, 1};
    for (int i = 0; i < operand->rank; i++)
        shape[(i >= axis) + (i > axis)] *= operand->shape[i];
    const int64_t offset = operand->offset;
    *operand = packed_operand(shape, 3, operand->slot);
    operand->offset = offset;
}

void lz_plan_call(lz_planner *planner, const lz_node *node) {
    lz_node_plan *plan = lz_plan_of(planner, node);
    lz_call *call = LZ_NEW(planner->arena, lz_call, 1);
    lz_group group = {.stage = plan->stage, .call = call};
    call->dtype = node->dtype;
    call->result = packed_operand(node->shape, node->rank, plan->slot);
    const lz_node *product = product_in(planner, node);
    switch (product ? LZ_OP_MATMUL : node->op) {
    case LZ_OP_MATMUL:
        call->routine = LZ_ROUTINE_GEMM;
        call->factor = factor_of(node);
        add_operand(planner, &group, product->operands[0]);
        add_operand(planner, &group, product->operands[1]);
        lz_plan_of(planner, product)->group = planner->groups.count;
        break;
    case LZ_OP_SCAN:
        call->routine = LZ_ROUTINE_SCAN;
        call->combine = node->as.combine;
        add_operand(planner, &group, node->operands[0]);
        fold_around(&call->operands[0], node->as.axis);
        fold_around(&call->result, node->as.axis);
        break;
    default:
        call->routine = LZ_ROUTINE_UNIFORM;
        call->seed = node->operands[0]->as.value.re.u64;
        call->result = packed_operand(&node->size, 1, plan->slot);
    }
    plan->group = planner->groups.count;
    LZ_PUSH(planner->arena, planner->groups, group);
}
