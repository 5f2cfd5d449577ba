// An lz_map collects a step for each pair of a view axis and a source axis, and lz_map_end lays
// them out as the matrix of a VIEW node (see lz_view_row). Each rearrangement of axes is a few such
// steps.
#include "graph/ops/view.h"

#include <string.h>

void lz_map_begin(lz_map *map, lz_graph *g, lz_node *source) {
    map->graph = g;
    map->source = source;
    map->conjugate = false;
    map->dims.rank = 0;
    memset(map->offsets, 0, sizeof map->offsets);
}

void lz_map_broadcast(lz_map *map, int64_t length) {
    lz_check_rank(map->graph, map->dims.rank + 1);
    memset(map->steps[map->dims.rank], 0, sizeof map->steps[0]);
    map->dims.shape[map->dims.rank++] = length;
}

void lz_map_along(lz_map *map, int64_t length, int from, int64_t step) {
    lz_map_broadcast(map, length);
    map->steps[map->dims.rank - 1][from] = step;
}

void lz_map_keep(lz_map *map, int first, int end) {
    for (int from = first; from < end; from++)
        lz_map_along(map, map->source->shape[from], from, 1);
}

lz_node *lz_map_end(const lz_map *map) {
    const lz_node *source = map->source;
    int64_t numbers[LZ_MAX_RANK * (LZ_MAX_RANK + 1)];
    int count = 0;
    for (int from = 0; from < source->rank; from++) {
        for (int axis = 0; axis < map->dims.rank; axis++)
            numbers[count++] = map->dims.shape[axis] == 1 ? 0 : map->steps[axis][from];
        numbers[count++] = map->offsets[from];
    }
    lz_node candidate = lz_like(LZ_OP_VIEW, source, &map->source, 1);
    candidate.rank = map->dims.rank;
    candidate.shape = map->dims.shape;
    candidate.numbers = numbers;
    candidate.number_count = count;
    candidate.as.conjugate = map->conjugate && lz_is_kind(source->dtype, LZ_KIND_COMPLEX);
    return lz_make(map->graph, &candidate);
}

void lz_widen_dims(lz_graph *g, lz_dims *dims, const int64_t *shape, int rank) {
    const int added = rank - dims->rank;
    if (added > 0) {
        for (int i = rank - 1; i >= 0; i--)
            dims->shape[i] = i < added ? 1 : dims->shape[i - added];
        dims->rank = rank;
    }
    int64_t *lengths = dims->shape + dims->rank - rank;
    for (int i = 0; i < rank; i++)
        if (lengths[i] == 1)
            lengths[i] = shape[i];
        else if (shape[i] != 1 && shape[i] != lengths[i])
            lz_reject(g, LZ_ERROR_SHAPE,
                      "the shapes do not broadcast: length %" PRId64 " meets %" PRId64, lengths[i],
                      shape[i]);
}

static _Noreturn void reject_broadcast(lz_graph *g, const lz_node *x, const int64_t *shape,
                                       int rank) {
    lz_reject(g, LZ_ERROR_SHAPE, "%s does not broadcast to %s",
              lz_shape_text(x->shape, x->rank).chars, lz_shape_text(shape, rank).chars);
}

lz_node *lz_broadcast(lz_graph *g, lz_node *x, const int64_t *shape, int rank) {
    if (lz_has_shape(x, shape, rank))
        return x;
    if (x->rank > rank)
        reject_broadcast(g, x, shape, rank);
    lz_map map;
    lz_map_begin(&map, g, x);
    for (int axis = 0, from = x->rank - rank; axis < rank; axis++, from++)
        if (from < 0 || x->shape[from] == 1)
            lz_map_broadcast(&map, shape[axis]);
        else if (x->shape[from] == shape[axis])
            lz_map_keep(&map, from, from + 1);
        else
            reject_broadcast(g, x, shape, rank);
    return lz_map_end(&map);
}

lz_node *lz_conjugate(lz_graph *g, lz_node *x) {
    if (!lz_is_kind(x->dtype, LZ_KIND_COMPLEX))
        return x;
    lz_map map;
    lz_map_begin(&map, g, x);
    lz_map_keep(&map, 0, x->rank);
    map.conjugate = true;
    return lz_map_end(&map);
}

lz_node *lz_permute(lz_graph *g, lz_node *x, const int *order) {
    lz_map map;
    lz_map_begin(&map, g, x);
    for (int axis = 0; axis < x->rank; axis++)
        lz_map_keep(&map, order[axis], order[axis] + 1);
    return lz_map_end(&map);
}

lz_node *lz_move_axis(lz_graph *g, lz_node *x, int source, int destination) {
    int order[LZ_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++) {
        const int among_others = axis - (axis > destination);
        order[axis] = axis == destination ? source : among_others + (among_others >= source);
    }
    return lz_permute(g, x, order);
}

lz_node *lz_transpose(lz_graph *g, lz_node *x, bool conjugate) {
    lz_map map;
    lz_map_begin(&map, g, x);
    lz_map_keep(&map, 0, x->rank - 2);
    lz_map_keep(&map, x->rank - 1, x->rank);
    lz_map_keep(&map, x->rank - 2, x->rank - 1);
    map.conjugate = conjugate;
    return lz_map_end(&map);
}

lz_node *lz_narrow(lz_graph *g, lz_node *x, int axis, int64_t start, int64_t length, int64_t step) {
    lz_map map;
    lz_map_begin(&map, g, x);
    lz_map_keep(&map, 0, axis);
    lz_map_along(&map, length, axis, step);
    lz_map_keep(&map, axis + 1, x->rank);
    map.offsets[axis] = start;
    return lz_map_end(&map);
}

lz_node *lz_insert_axis(lz_graph *g, lz_node *x, int axis, int64_t length) {
    lz_map map;
    lz_map_begin(&map, g, x);
    lz_map_keep(&map, 0, axis);
    lz_map_broadcast(&map, length);
    lz_map_keep(&map, axis, x->rank);
    return lz_map_end(&map);
}

lz_node *lz_drop_axes(lz_graph *g, lz_node *x, uint32_t axes) {
    if (!axes)
        return x;
    lz_map map;
    lz_map_begin(&map, g, x);
    for (int from = 0; from < x->rank; from++)
        if (!lz_has_axis(axes, from))
            lz_map_keep(&map, from, from + 1);
    return lz_map_end(&map);
}

lz_node *lz_reshaped(lz_graph *g, lz_node *x, const int64_t *shape, int rank) {
    lz_node candidate = lz_like(LZ_OP_RESHAPE, x, &x, 1);
    candidate.shape = shape;
    candidate.rank = rank;
    return lz_make(g, &candidate);
}
