// Packs a call's parameters and result types into the numbers of a CALL node. Describing a node is
// separate from making it, because the scheduler also adds calls, to its own copy of the graph.
#include "graph/routines/call.h"

#define AS_NAME(routine, name) [routine] = name,

const char *lz_routine_name(lz_routine routine) {
    static const char *const names[] = {LZ_ROUTINES(AS_NAME)};
    return names[routine];
}

lz_node lz_describe_call(lz_arena *arena, const lz_call_request *request) {
    const int count = request->parameter_count + request->result_count * LZ_NUMBERS_IN_TYPE;
    int64_t *numbers = LZ_NEW(arena, int64_t, count), *type = numbers + request->parameter_count;
    for (int i = 0; i < request->parameter_count; i++)
        numbers[i] = request->parameters[i];
    for (int i = 0; i < request->result_count; i++, type += LZ_NUMBERS_IN_TYPE) {
        type[0] = request->results[i].dtype;
        type[1] = request->results[i].rank;
        for (int axis = 0; axis < request->results[i].rank; axis++)
            type[2 + axis] = request->results[i].shape[axis];
    }
    lz_node call = {.op = LZ_OP_CALL,
                    .size = 1,
                    .operands = request->operands,
                    .operand_count = request->operand_count,
                    .numbers = numbers,
                    .number_count = count};
    call.as.routine = request->routine;
    call.as.parameter_count = request->parameter_count;
    call.as.result_count = request->result_count;
    return call;
}

lz_node lz_describe_result(lz_node *const *call, int result) {
    const lz_type type = lz_result_type(*call, result);
    int64_t size = 1;
    for (int axis = 0; axis < type.rank; axis++)
        size *= type.shape[axis];
    lz_node node = {.op = LZ_OP_RESULT,
                    .dtype = type.dtype,
                    .rank = type.rank,
                    .shape = type.shape,
                    .size = size,
                    .operands = call,
                    .operand_count = 1};
    node.as.result = result;
    return node;
}

lz_node *lz_make_call(lz_graph *g, const lz_call_request *request) {
    for (int i = 0; i < request->result_count; i++)
        lz_check_shape(g, request->results[i].dtype, request->results[i].shape,
                       request->results[i].rank);
    lz_node call = lz_describe_call(&g->op->arena, request);
    return lz_make(g, &call);
}

lz_node *lz_make_result(lz_graph *g, lz_node *call, int result) {
    lz_node node = lz_describe_result(&call, result);
    return lz_make(g, &node);
}
