// A look behind handles, for tests of the graph's structure.
#ifndef LZ_TESTS_GRAPH_NODES_H
#define LZ_TESTS_GRAPH_NODES_H

#include "graph/fold/fold.h"
#include "support/support.h"

#define EXPECT_SAME_NODE(a, b) cr_expect((a)->node == (b)->node)
#define EXPECT_OP(t, expected) cr_expect((t)->node->op == (expected))
#define EXPECT_NOTED(t, rule) cr_expect(lz_folds_of(t) >> (rule)&1)

#endif
