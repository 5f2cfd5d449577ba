// Random thresholds, so that small tensors go through every mechanism and every mixture of them.
#ifndef LZ_TESTS_TUNING_H
#define LZ_TESTS_TUNING_H

#include "codegen/tuning.h"
#include "dice.h"

// Has the verifiers on. It does not compile unless it draws every field.
lz_tuning draw_tuning(dice *d);

#endif
