// The product of floats along an axis, computed so that it overflows only if its true value does.
#ifndef LZ_GRAPH_OPS_FLOAT_PRODUCT_H
#define LZ_GRAPH_OPS_FLOAT_PRODUCT_H

#include "graph/build.h"

// x is float32 or float64. The axis keeps length 1.
lz_node *lz_float_product(lz_graph *g, lz_node *x, int axis);

#endif
