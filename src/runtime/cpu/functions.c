// Forwards to the table that functions/table.simd.c defines for each instruction set.
#include "runtime/cpu/functions.h"

#include "runtime/cpu/functions/table.h"

static const lz_function_table *const tables[LZ_ISA_COUNT] = {
    [LZ_ISA_PORTABLE] = &lz_functions_portable,
#if defined(__x86_64__)
    [LZ_ISA_AVX2] = &lz_functions_avx2,
    [LZ_ISA_AVX512] = &lz_functions_avx512,
#elif defined(__aarch64__)
    [LZ_ISA_NEON] = &lz_functions_neon,
#endif
};

lz_lanes *lz_fast_lanes(lz_isa isa, lz_primitive primitive) {
    return tables[isa]->fastest(primitive);
}

const lz_random_lanes *lz_fast_random(lz_isa isa) { return &tables[isa]->random; }
