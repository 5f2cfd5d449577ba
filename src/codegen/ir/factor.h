// Removes divisions from indices by factoring loops. A reshape or a repeat leaves i / 4 and i % 4
// in an index. If 4 divides the extent of i, two loops with i = 4*j + k turn those into j and k,
// and the index is linear again.
#ifndef LZ_CODEGEN_IR_FACTOR_H
#define LZ_CODEGEN_IR_FACTOR_H

#include "codegen/ir/ir.h"

// Gives a kernel that does the same, which is the same one if factoring gains nothing.
const lz_kernel *lz_factor_loops(lz_arena *arena, const lz_kernel *kernel);

#endif
