// Moves each update to just before its first reader in the walk.
//
// An update can be written in place only if the other readers of the old array run before it, and
// updates.c can arrange that only for readers that come before it in the walk. In a swap such as
// a.at[i].set(a[j]).at[j].set(a[i]), the read of a[i] is built after the first update.
#include "codegen/schedule/rewrite.h"

#include "base/numbers.h"

#include <stdlib.h>

typedef struct sinking {
    lz_node *node;
    int to; // the position that it is to come just before
} sinking;

static int by_destination(const void *a, const void *b) {
    const sinking *first = a, *second = b;
    return first->to != second->to ? first->to - second->to
                                   : first->node->position - second->node->position;
}

const lz_request *lz_sink_updates(lz_arena *arena, const lz_request *request, int *positions,
                                  int count) {
    const lz_walk *walk = &request->walk;
    int updates = 0;
    for (int position = 0; position < walk->count; position++)
        updates += walk->items[position]->op == LZ_OP_UPDATE;
    if (updates < 2)
        return request;
    sinking *order = LZ_NEW(arena, sinking, walk->count);
    bool *sinks = LZ_NEW(arena, bool, walk->count);
    for (int position = 0; position < walk->count; position++) {
        lz_node *node = walk->items[position];
        sinks[position] = node->op == LZ_OP_UPDATE ||
                          (lz_keeps_order(node) && sinks[node->operands[0]->position]);
        order[position] = (sinking){node, sinks[position] ? walk->count : position};
    }
    for (int position = walk->count - 1; position >= 0; position--)
        for (int i = 0; i < walk->items[position]->operand_count; i++) {
            int *to = &order[walk->items[position]->operands[i]->position].to;
            *to = (int)lz_lesser(*to, order[position].to);
        }
    qsort(order, (size_t)walk->count, sizeof *order, by_destination);
    lz_node **nodes = LZ_NEW(arena, lz_node *, walk->count);
    for (int at = 0; at < walk->count; at++)
        nodes[at] = order[at].node;
    return lz_reorder(arena, request, nodes, positions, count);
}
