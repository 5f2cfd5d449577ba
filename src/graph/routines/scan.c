// Builds a scan as a CALL node and its RESULT. A scan along an axis of length 1 is just its
// operand.
#include "graph/routines/scan.h"

#include "graph/routines/call.h"

lz_node *lz_scan(lz_graph *g, lz_combiner combiner, lz_node *x, int axis) {
    if (x->shape[axis] == 1)
        return x;
    const lz_call_request request = {
        .routine = LZ_ROUTINE_SCAN,
        .operands = &x,
        .operand_count = 1,
        .results = &(lz_type){x->dtype, x->shape, x->rank},
        .result_count = 1,
        .parameters = (int64_t[]){[LZ_SCAN_COMBINER] = combiner, [LZ_SCAN_AXIS] = axis},
        .parameter_count = LZ_SCAN_PARAMETERS};
    return lz_make_result(g, lz_make_call(g, &request), 0);
}
