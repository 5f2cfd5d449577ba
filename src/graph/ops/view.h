// Views and reshapes of nodes. Axes are counted from the start and have been checked.
#ifndef LZ_GRAPH_OPS_VIEW_H
#define LZ_GRAPH_OPS_VIEW_H

#include "graph/build.h"

// A view in the making, to which axes are added in order.
typedef struct lz_map {
    lz_graph *graph;
    lz_node *source;
    bool conjugate;
    lz_dims dims;
    int64_t offsets[LZ_MAX_RANK];            // by the source's axis
    int64_t steps[LZ_MAX_RANK][LZ_MAX_RANK]; // by the view's axis, then the source's
} lz_map;

void lz_map_begin(lz_map *map, lz_graph *g, lz_node *source);

// Adds an axis that moves along none of the source's, one that moves along `from`, or the source's
// own from `first` up to `end`.
void lz_map_broadcast(lz_map *map, int64_t length);
void lz_map_walk(lz_map *map, int64_t length, int from, int64_t step);
void lz_map_keep(lz_map *map, int first, int end);

lz_node *lz_map_end(const lz_map *map);

// Broadcasts dims with another shape, or rejects it.
void lz_widen_dims(lz_graph *g, lz_dims *dims, const int64_t *shape, int rank);
lz_node *lz_broadcast(lz_graph *g, lz_node *x, const int64_t *shape, int rank);

lz_node *lz_conjugate(lz_graph *g, lz_node *x);

// Result axis i is x's order[i].
lz_node *lz_permute(lz_graph *g, lz_node *x, const int *order);
lz_node *lz_move_axis(lz_graph *g, lz_node *x, int source, int destination);

// Swaps the last two axes.
lz_node *lz_transpose(lz_graph *g, lz_node *x, bool conjugate);

// `length` positions of an axis, from start and a step apart.
lz_node *lz_narrow(lz_graph *g, lz_node *x, int axis, int64_t start, int64_t length, int64_t step);

// A new axis, along which nothing changes.
lz_node *lz_insert_axis(lz_graph *g, lz_node *x, int axis, int64_t length);

// Position 0 of each axis in the set.
lz_node *lz_drop_axes(lz_graph *g, lz_node *x, uint32_t axes);

// x in another shape of the same size.
lz_node *lz_reshaped(lz_graph *g, lz_node *x, const int64_t *shape, int rank);

#endif
