// What the scheduler knows about a routine. Rules are pure, so that lz_explain needs no device.
#ifndef LZ_CODEGEN_ROUTINES_RULE_H
#define LZ_CODEGEN_ROUTINES_RULE_H

#include "codegen/schedule/rewrite.h"

typedef struct lz_routine_rule {
    bool is_kernel; // to users, who are otherwise told of a library call

    // For a routine that stands in for a kind of node that can also fuse, and otherwise NULL. Where
    // the routine is the faster, this adds its call and gives the result.
    lz_node *(*replace)(lz_rewriter *rewriter, const lz_node *old);

    // Whether the routine can read an operand where it lies. If not, a kernel first stores it in
    // row-major order, which every routine must accept.
    bool (*accepts)(const lz_operand *operand, lz_target target);

    // The operand whose memory is also result 0, or LZ_NONE; NULL for a routine that never has one.
    // The two have one type. The scheduler copies the operand if anything else needs it.
    int (*overwritten_operand)(const int64_t *parameters);

    lz_step_report (*report)(lz_arena *arena, const lz_call *call, lz_target target);
} lz_routine_rule;

extern const lz_routine_rule lz_gemm_rule, lz_scan_rule, lz_uniform_rule, lz_custom_rule;

const lz_routine_rule *lz_rule_of(lz_routine routine);

// Gives each node that a routine should compute to that routine. See lz_rewrite for `positions`.
const lz_request *lz_choose_routines(lz_arena *arena, const lz_request *request, int *positions,
                                     int count);

// An `accepts` for a routine that takes only row-major memory.
bool lz_accepts_row_major(const lz_operand *operand, lz_target target);

#endif
