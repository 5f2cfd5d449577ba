// What a device and the user's options ask of a schedule.
#ifndef LZ_CODEGEN_TARGET_H
#define LZ_CODEGEN_TARGET_H

#include "codegen/tuning.h"

typedef struct lz_target {
    bool gpu, fuse, fast_math;
    bool compiled; // it is for lz_run, which must neither allocate nor wait
    const lz_tuning *tuning;
} lz_target;

#endif
