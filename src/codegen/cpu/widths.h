// Chooses how wide the lanes of each value are. The IR holds every small integer as an int32 and
// every index as an int64, but a stage does four times as many lanes of one byte as of four.
//
// A lane holds the low bytes of its value. It may be narrower than the value's dtype for either of
// two reasons. The value's range fits, so extending the lane gives the value back. Or no user looks
// at the higher bytes, as when a product is cast to uint8.
#ifndef LZ_CODEGEN_CPU_WIDTHS_H
#define LZ_CODEGEN_CPU_WIDTHS_H

#include "codegen/cpu/stages.h"
#include "codegen/ir/ranges.h"

typedef struct lz_holding {
    lz_range range;
    int demanded; // how many of its low bytes its users look at
    // The dtype in whose lanes it takes its operands. That may be narrower than their own.
    lz_dtype working;
    int width; // of the lanes that it gives
} lz_holding;

// By instruction. An index that stays within `narrow_limit` of zero gets 4 bytes.
const lz_holding *lz_choose_widths(lz_arena *arena, const lz_kernel *kernel, int64_t narrow_limit);

// For an application that is a shift or a division, the constant on its right if a stage can take
// that. Otherwise -1.
int64_t lz_staged_constant(const lz_kernel *kernel, const lz_instruction *in);

static inline bool lz_is_integer_cast(const lz_instruction *in) {
    return in->code == LZ_IR_APPLY && in->primitive.op == LZ_OP_CAST &&
           lz_is_kind(in->primitive.from, LZ_EXACT) && lz_is_kind(in->dtype, LZ_INTEGERS);
}

#endif
