// Prints the invariant that a verifier found broken, and aborts.
#include "base/verify.h"

#include <stdio.h>
#include <stdlib.h>

void lz_assert_verified(const char *broken_invariant) {
    if (!broken_invariant)
        return;
    fprintf(stderr, "lazuli: this invariant does not hold: %s\n", broken_invariant);
    abort();
}
