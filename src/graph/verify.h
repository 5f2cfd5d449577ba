// Checks a node against what node.h promises of its kind; see base/verify.h.
#ifndef LZ_GRAPH_VERIFY_H
#define LZ_GRAPH_VERIFY_H

#include "graph/node.h"

// Takes the node's operands on trust, and so takes constant time.
const char *lz_verify_node(const lz_node *node);

#endif
