// Checks a schedule's kernels, and how its steps use memory. base/verify.h says when verifiers run.
#ifndef LZ_CODEGEN_SCHEDULE_VERIFY_H
#define LZ_CODEGEN_SCHEDULE_VERIFY_H

#include "codegen/schedule/schedule.h"

// The bytes of a buffer, counted from its address: from `low` up to but without `high`.
typedef struct lz_extent {
    int64_t low, high;
} lz_extent;

// Returns the first rule that the schedule breaks, or NULL. `extents` has one entry for each slot.
const char *lz_verify_schedule(lz_arena *scratch, const lz_schedule *schedule,
                               const lz_extent *extents);

#endif
