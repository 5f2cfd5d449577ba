// The GEMM routine's rule. It replaces a large floating-point MATMUL node by a call, and absorbs a
// constant factor of the product where it can. Small and thin products are left to fuse.
#include "codegen/routines/gemm.h"

#include "base/numbers.h"
#include "codegen/routines/rule.h"
#include "graph/scalar/scalar.h"

#include <limits.h>

bool lz_suits_gemm(const lz_node *product, const lz_scheduler_tuning *tuning) {
    const int last = product->rank - 1;
    const int64_t m = product->shape[last - 1], n = product->shape[last];
    const int64_t k = product->operands[0]->shape[last];
    return lz_is_kind(product->dtype, LZ_INEXACT) && m > 1 && n > 1 &&
           k >= tuning->least_gemm_depth && lz_larger(lz_larger(m, n), k) <= INT_MAX &&
           lz_capped_product(m * n, k) >= tuning->least_gemm_work;
}

static lz_scalar factor_of(const lz_node *node) {
    if (node->op == LZ_OP_MULTIPLY)
        return node->operands[1]->as.value;
    return lz_scalar_from_int(node->op == LZ_OP_NEGATIVE ? -1 : 1, node->dtype);
}

// Whether a GEMM can apply a scaled product's factor without changing any result.
static bool can_take_factor(const lz_rewriter *rewriter, const lz_node *scaled) {
    const lz_dtype dtype = scaled->dtype;
    if (rewriter->readers[scaled->operands[0]->position] > 1 || !lz_is_kind(dtype, LZ_INEXACT))
        return false;
    // Three factors must stay outside. A GEMM would multiply by -1 for a negation, which gives a
    // complex infinity a NaN part. It skips a factor of 1, and so misses the NaN that a true
    // multiplication gives there. With a factor of 0 it would not read the operands' NaNs.
    if (scaled->op == LZ_OP_NEGATIVE)
        return !lz_is_kind(dtype, LZ_KIND_COMPLEX);
    const lz_scalar unsigned_zeros =
        lz_scalar_apply(LZ_OP_ADD, dtype, factor_of(scaled), (lz_scalar){0});
    return lz_scalar_is_normal(unsigned_zeros, dtype) &&
           !lz_same_scalar(unsigned_zeros, lz_scalar_from_int(1, dtype));
}

static lz_node *replace(lz_rewriter *rewriter, const lz_node *old) {
    const bool scaled = lz_is_scaled_product(old) && can_take_factor(rewriter, old);
    const lz_node *product = scaled ? old->operands[0] : old;
    if (product->op != LZ_OP_MATMUL || !lz_suits_gemm(product, &rewriter->target.tuning->scheduler))
        return NULL;
    lz_node *const operands[] = {lz_stand_in(rewriter, product->operands[0]),
                                 lz_stand_in(rewriter, product->operands[1])};
    const lz_scalar factor = factor_of(old);
    lz_node *result = lz_add_call(
        rewriter, &(lz_call_request){.routine = LZ_ROUTINE_GEMM,
                                     .operands = operands,
                                     .operand_count = 2,
                                     .results = &(lz_type){old->dtype, old->shape, old->rank},
                                     .result_count = 1,
                                     .parameters = (int64_t[]){factor.re.i64, factor.im.i64},
                                     .parameter_count = 2});
    if (scaled) // so that lz_explain shows the product in this step
        rewriter->stand_ins[product->position] = result->operands[0];
    return result;
}

static bool accepts(const lz_operand *operand, lz_target target) {
    if (!target.gpu) // the CPU packs its operands anyway
        return true;
    const int64_t *shape = operand->shape + operand->rank - 2;
    const int64_t *strides = operand->strides + operand->rank - 2;
    const int unit = strides[1] == 1, other = 1 - unit;
    // cuBLAS needs one axis with stride 1, and can conjugate an operand only while transposing it.
    return strides[unit] == 1 && strides[other] >= shape[unit] && strides[other] <= INT_MAX &&
           !(operand->conjugate && unit == 1);
}

static lz_step_report report(lz_arena *arena, const lz_call *call, lz_target target) {
    (void)arena, (void)call;
    return (lz_step_report){.form = target.gpu ? "cuBLAS matrix product"
                                               : "packed matrix product, in tiles"};
}

const lz_routine_rule lz_gemm_rule = {.replace = replace, .accepts = accepts, .report = report};
