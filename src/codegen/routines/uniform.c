// The uniform routine's rule. The routine has cuRAND fill a float32 result with the stream of a
// constant seed, which its parameters hold. A fused kernel can generate the same numbers without
// storing them, so the routine is chosen only when they must go to memory anyway.
#include "codegen/routines/rule.h"
#include "codegen/schedule/lift.h"

static lz_node *replace(lz_rewriter *rewriter, const lz_node *old) {
    // cuRAND sets up its state again for each seed, and may allocate or wait to do so.
    const lz_target target = rewriter->target;
    if (!target.gpu || target.compiled || old->op != LZ_OP_RANDOM || old->dtype != LZ_FLOAT32 ||
        old->operands[0]->op != LZ_OP_CONSTANT)
        return NULL;
    const bool only_stored =
        rewriter->is_output[old->position] && rewriter->readers[old->position] == 1;
    if (target.fuse && !only_stored)
        return NULL;
    int64_t seed[LZ_NUMBERS_IN_SCALAR];
    lz_pack_scalar(old->operands[0], seed);
    return lz_add_call(rewriter,
                       &(lz_call_request){.routine = LZ_ROUTINE_UNIFORM,
                                          .results = &(lz_type){old->dtype, old->shape, old->rank},
                                          .result_count = 1,
                                          .parameters = seed,
                                          .parameter_count = LZ_NUMBERS_IN_SCALAR});
}

static lz_step_report report(lz_arena *arena, const lz_call *call, lz_target target) {
    (void)arena, (void)call, (void)target;
    return (lz_step_report){.form = "cuRAND uniform fill"};
}

const lz_routine_rule lz_uniform_rule = {
    .replace = replace, .accepts = lz_accepts_row_major, .report = report};
