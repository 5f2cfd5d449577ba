// Builds the two kinds of node by which a graph uses a routine: one CALL, and a RESULT for each of
// its results. Equal calls merge, and a call whose results nobody reads never runs.
#ifndef LZ_GRAPH_ROUTINES_CALL_H
#define LZ_GRAPH_ROUTINES_CALL_H

#include "graph/build.h"

typedef struct lz_call_request {
    lz_routine routine;
    lz_node *const *operands;
    const lz_type *results;
    const int64_t *parameters; // whatever else the routine needs, such as an axis
    int operand_count, result_count, parameter_count;
} lz_call_request;

// Returns a candidate for the CALL node, with its numbers in the arena. It borrows the operands.
lz_node lz_describe_call(lz_arena *arena, const lz_call_request *request);

// Likewise the RESULT node, whose operand is *call.
lz_node lz_describe_result(lz_node *const *call, int result);

// These make the nodes in the graph, inside an op.
lz_node *lz_make_call(lz_graph *g, const lz_call_request *request);
lz_node *lz_make_result(lz_graph *g, lz_node *call, int result);

#endif
