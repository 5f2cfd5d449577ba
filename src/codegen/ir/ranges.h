// Interval analysis of a kernel's integers and bools. Takes a kernel, and gives for each
// instruction the least and greatest value that it can have. A uint8 load lies in [0, 255], so the
// sum of two lies in [0, 510], whatever dtype holds them.
#ifndef LZ_CODEGEN_IR_RANGES_H
#define LZ_CODEGEN_IR_RANGES_H

#include "codegen/ir/ir.h"
#include "graph/scalar/scalar.h"

// Inclusive. A float's is [0, 0], and means nothing.
typedef struct lz_range {
    lz_wide low, high;
} lz_range;

// By instruction.
const lz_range *lz_find_ranges(lz_arena *arena, const lz_kernel *kernel);

static inline lz_range lz_range_union(lz_range a, lz_range b) {
    return (lz_range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

// Whether an integer dtype holds the whole range.
static inline bool lz_range_fits(lz_range range, lz_dtype dtype) {
    return lz_holds(dtype, range.low) && lz_holds(dtype, range.high);
}

#endif
