// Elementwise ops on nodes, which promote and broadcast as the public ones do.
#ifndef LZ_GRAPH_OPS_ELEMENTWISE_H
#define LZ_GRAPH_OPS_ELEMENTWISE_H

#include "graph/ops/promote.h"

lz_node *lz_apply(lz_graph *g, lz_op op, lz_node *const *operands);

static inline lz_node *lz_unary(lz_graph *g, lz_op op, lz_node *x) {
    return lz_apply(g, op, (lz_node *[]){x, x});
}

static inline lz_node *lz_binary(lz_graph *g, lz_op op, lz_node *a, lz_node *b) {
    return lz_apply(g, op, (lz_node *[]){a, b});
}

lz_node *lz_select(lz_graph *g, lz_node *condition, lz_node *a, lz_node *b);

// x's bits as a dtype of the same size.
lz_node *lz_reinterpret(lz_graph *g, lz_node *x, lz_dtype dtype);

#endif
