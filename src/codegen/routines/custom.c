// The rule for a function that the host supplies; see graph/routines/custom.h. The function gets
// row-major operands, and may ask to overwrite the first of them in place.
#include "graph/routines/custom.h"

#include "codegen/routines/rule.h"

static int overwritten_operand(const int64_t *parameters) {
    return parameters[LZ_CUSTOM_IN_PLACE] ? LZ_CUSTOM_FIRST_OPERAND : LZ_NONE;
}

static lz_step_report report(lz_arena *arena, const lz_call *call, lz_target target) {
    (void)arena, (void)call, (void)target;
    return (lz_step_report){.form = "the host's own function"};
}

const lz_routine_rule lz_custom_rule = {
    .accepts = lz_accepts_row_major, .overwritten_operand = overwritten_operand, .report = report};
