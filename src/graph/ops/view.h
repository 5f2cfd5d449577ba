// Builds views and reshapes of nodes. Every view is made through an lz_map, and the functions below
// it are the common cases. Axes are non-negative and have already been checked.
#ifndef LZ_GRAPH_OPS_VIEW_H
#define LZ_GRAPH_OPS_VIEW_H

#include "graph/build.h"

// A builder for a view, whose axes are added from first to last. This one is x[3, ::2] of a [4,6]:
//
//     lz_map_begin(&map, g, x);
//     map.offsets[0] = 3;
//     lz_map_along(&map, 3, 1, 2);
//     lz_node *view = lz_map_end(&map);
typedef struct lz_map {
    lz_graph *graph;
    lz_node *source;
    bool conjugate;
    lz_dims dims;
    int64_t offsets[LZ_MAX_RANK];            // by the source's axis
    int64_t steps[LZ_MAX_RANK][LZ_MAX_RANK]; // by the view's axis, then the source's
} lz_map;

void lz_map_begin(lz_map *map, lz_graph *g, lz_node *source);

// These add axes to the view. lz_map_broadcast adds one that repeats the same element, and
// lz_map_along one that steps along the source's axis `from`. lz_map_keep adds the source's axes
// [first, end) unchanged.
void lz_map_broadcast(lz_map *map, int64_t length);
void lz_map_along(lz_map *map, int64_t length, int from, int64_t step);
void lz_map_keep(lz_map *map, int first, int end);

lz_node *lz_map_end(const lz_map *map);

// Widens dims to the shape that it and `shape` broadcast to, or fails the op if there is none.
void lz_widen_dims(lz_graph *g, lz_dims *dims, const int64_t *shape, int rank);
lz_node *lz_broadcast(lz_graph *g, lz_node *x, const int64_t *shape, int rank);

lz_node *lz_conjugate(lz_graph *g, lz_node *x);

// Result axis i is x's order[i].
lz_node *lz_permute(lz_graph *g, lz_node *x, const int *order);
lz_node *lz_move_axis(lz_graph *g, lz_node *x, int source, int destination);

// Swaps the last two axes.
lz_node *lz_transpose(lz_graph *g, lz_node *x, bool conjugate);

// Slices an axis to `length` elements, the first at `start` and the rest `step` apart.
lz_node *lz_narrow(lz_graph *g, lz_node *x, int axis, int64_t start, int64_t length, int64_t step);

// Inserts a new axis, along which x is broadcast.
lz_node *lz_insert_axis(lz_graph *g, lz_node *x, int axis, int64_t length);

// Removes the axes in the bit set, taking index 0 on each.
lz_node *lz_drop_axes(lz_graph *g, lz_node *x, uint32_t axes);

// x in another shape of the same size.
lz_node *lz_reshaped(lz_graph *g, lz_node *x, const int64_t *shape, int rank);

#endif
