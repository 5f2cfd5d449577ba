// Builds the new walk in an arena. Its nodes are private copies, and are not hash-consed.
#include "codegen/schedule/rewrite.h"

const int *lz_count_readers(lz_arena *arena, const lz_request *request) {
    int *readers = LZ_NEW(arena, int, request->walk.count);
    for (int i = 0; i < request->output_count; i++)
        readers[request->outputs[i].value->position]++;
    for (int position = request->walk.count - 1; position >= 0; position--) {
        const lz_node *node = request->walk.items[position];
        for (int i = 0; readers[position] && i < node->operand_count; i++)
            readers[node->operands[i]->position]++;
    }
    return readers;
}

lz_node *lz_add_node(lz_rewriter *rewriter, lz_node node) {
    lz_arena *arena = rewriter->arena;
    node.operands =
        lz_arena_copy(arena, node.operands, sizeof(lz_node *) * (size_t)node.operand_count);
    node.position = rewriter->walk.count;
    lz_node *added = lz_arena_copy(arena, &node, sizeof node);
    LZ_PUSH(arena, rewriter->walk, added);
    return added;
}

lz_node *lz_add_call(lz_rewriter *rewriter, const lz_call_request *request) {
    lz_node *call = lz_add_node(rewriter, lz_describe_call(rewriter->arena, request));
    return lz_add_node(rewriter, lz_describe_result(&call, 0));
}

lz_node *lz_add_over_stand_ins(lz_rewriter *rewriter, const lz_node *old) {
    lz_node *copy = lz_add_node(rewriter, *old);
    lz_node **operands = (lz_node **)copy->operands; // the copy's own list
    for (int i = 0; i < old->operand_count; i++)
        operands[i] = lz_stand_in(rewriter, old->operands[i]);
    return copy;
}

// Gives the request with its outputs, and `positions`, moved to the new walk.
static const lz_request *finish(const lz_rewriter *rewriter, const lz_request *request,
                                int *positions, int count) {
    lz_arena *arena = rewriter->arena;
    for (int i = 0; i < count; i++)
        positions[i] = rewriter->stand_ins[positions[i]]->position;

    lz_output *outputs =
        lz_arena_copy(arena, request->outputs, sizeof(lz_output) * (size_t)request->output_count);
    for (int i = 0; i < request->output_count; i++)
        outputs[i].value = lz_stand_in(rewriter, outputs[i].value);
    lz_request *rewritten = lz_arena_copy(arena, request, sizeof *request);
    rewritten->walk = rewriter->walk;
    rewritten->outputs = outputs;
    return rewritten;
}

const lz_request *lz_rewrite(lz_arena *arena, const lz_request *request, lz_rewrite_rule *rule,
                             void *state, int *positions, int count) {
    bool *is_output = LZ_NEW(arena, bool, request->walk.count);
    for (int i = 0; i < request->output_count; i++)
        is_output[request->outputs[i].value->position] = true;
    lz_rewriter rewriter = {arena, request->target, lz_count_readers(arena, request), is_output,
                            .stand_ins = LZ_NEW(arena, lz_node *, request->walk.count)};
    for (int position = 0; position < request->walk.count; position++) {
        const lz_node *old = request->walk.items[position];
        lz_node *replacement = rewriter.readers[position] ? rule(&rewriter, old, state) : NULL;
        rewriter.stand_ins[position] =
            replacement ? replacement : lz_add_over_stand_ins(&rewriter, old);
    }
    return finish(&rewriter, request, positions, count);
}

const lz_request *lz_reorder(lz_arena *arena, const lz_request *request, lz_node *const *order,
                             int *positions, int count) {
    lz_rewriter rewriter = {arena, .stand_ins = LZ_NEW(arena, lz_node *, request->walk.count)};
    for (int at = 0; at < request->walk.count; at++)
        rewriter.stand_ins[order[at]->position] = lz_add_over_stand_ins(&rewriter, order[at]);
    return finish(&rewriter, request, positions, count);
}
