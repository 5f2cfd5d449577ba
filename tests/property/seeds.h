// Runs a property on many seeds, each with its own thresholds, instruction set and threads.
//
// LAZULI_TEST_SEEDS="FIRST COUNT" replaces every test's seeds, to run a failure again or to search.
#ifndef LZ_TESTS_SEEDS_H
#define LZ_TESTS_SEEDS_H

#include "dice.h"

#include <lazuli/lazuli.h>

// Gives NULL, or says what went wrong. The handles that it makes are ended for it.
typedef const char *property(lz_context *ctx, dice *d);

// Fails the test at the first seed for which the property does not hold, or crashes.
void check_seeds(property *holds, const char *device, long first, long count);

#endif
