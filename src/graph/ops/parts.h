// Nodes that join, replace and pick out parts of others. Arguments have been checked.
#ifndef LZ_GRAPH_OPS_PARTS_H
#define LZ_GRAPH_OPS_PARTS_H

#include "graph/build.h"

// Pieces of one dtype, equal in shape but along the axis. Empty ones are taken out of the list.
lz_node *lz_join(lz_graph *g, lz_node **pieces, int count, int axis);

// x, with `values` of its rank and dtype in place from `start` on an axis.
lz_node *lz_replace(lz_graph *g, lz_node *x, int axis, int64_t start, lz_node *values);

// x at int64 indices on an axis. Both have the same shape on the others.
lz_node *lz_gather(lz_graph *g, lz_node *x, int axis, lz_node *indices);

#endif
