// Picks the array loop for a primitive in one instruction set: an exact formula if there is one,
// then lazuli's own approximation, and then SLEEF's or the plain loop.
#include "runtime/cpu/functions/table.h"

#include "runtime/cpu/functions/formulas.h"

static lz_lanes *fastest(lz_primitive primitive) {
    lz_lanes *lanes = LZ_FOR_THIS_ISA(lz_exact_lanes_)(primitive);
    if (!lanes && primitive.from == LZ_FLOAT32)
        lanes = LZ_FOR_THIS_ISA(lz_float32_lanes_)(primitive.op);
    if (!lanes && primitive.from == LZ_FLOAT64)
        lanes = LZ_FOR_THIS_ISA(lz_float64_lanes_)(primitive.op);
    return lanes ? lanes : LZ_FOR_THIS_ISA(lz_library_lanes_)(primitive);
}

const lz_function_table LZ_FOR_THIS_ISA(lz_functions_) = {
    fastest, {LZ_FOR_THIS_ISA(lz_random_run_), LZ_FOR_THIS_ISA(lz_random_gather_)}};
