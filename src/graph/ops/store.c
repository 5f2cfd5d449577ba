// The barrier to fusion. It takes a tensor and gives its values under a STORE node, which no fold
// looks through.
#include "graph/build.h"

#include <lazuli/ops.h>

lz_tensor *lz_store(lz_tensor *x) {
    LZ_BEGIN(g, x);
    lz_node *values = lz_typed(g, x);
    lz_node candidate = lz_like(LZ_OP_STORE, values, &values, 1);
    return lz_end(g, lz_make(g, &candidate));
}
