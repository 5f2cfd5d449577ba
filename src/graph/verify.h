// Checks a node against what node.h promises of its kind; see base/verify.h.
#ifndef LZ_GRAPH_VERIFY_H
#define LZ_GRAPH_VERIFY_H

#include "graph/node.h"

// Returns the first invariant that the node breaks, or NULL. It does not descend into the operands.
const char *lz_verify_node(const lz_node *node);

#endif
