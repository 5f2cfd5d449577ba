// Checks kernels and schedules against what ir.h and schedule.h promise; see base/verify.h.
#ifndef LZ_CODEGEN_VERIFY_H
#define LZ_CODEGEN_VERIFY_H

#include "codegen/schedule.h"

const char *lz_verify_kernel(lz_arena *scratch, const lz_kernel *kernel);

// The bytes of a buffer, counted from its address: from `low` up to but without `high`.
typedef struct lz_extent {
    int64_t low, high;
} lz_extent;

// Verifies each kernel, and how the steps use memory. `extents` has one for each slot.
const char *lz_verify_schedule(lz_arena *scratch, const lz_schedule *schedule,
                               const lz_extent *extents);

#endif
