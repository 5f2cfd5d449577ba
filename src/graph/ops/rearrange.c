// The public ops that rearrange axes, such as reshape, transpose, flip and diagonal. Each checks
// its arguments and builds one view or reshape (see view.h), so none moves any data.
#include "base/numbers.h"
#include "graph/fold/fold.h"
#include "graph/ops/view.h"

#include <lazuli/ops.h>

// The shape that the user gave, with its -1 worked out.
static lz_dims complete_shape(lz_graph *g, const lz_node *x, const int64_t *shape, int rank) {
    lz_check_list(g, shape, rank);
    lz_check_rank(g, rank);
    lz_dims dims = {.rank = rank};
    int unknown = -1;
    int64_t size = 1;
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] == -1 && unknown < 0)
            unknown = axis;
        else if (shape[axis] < 0)
            lz_reject(g, LZ_ERROR_SHAPE, "%s may have one length of -1, and no other below 0",
                      lz_shape_text(shape, rank).chars);
        dims.shape[axis] = axis == unknown ? 1 : shape[axis];
        size = lz_capped_product(size, dims.shape[axis]);
    }
    if (unknown < 0 ? size != x->size : size == 0 || x->size % size != 0)
        lz_reject(g, LZ_ERROR_SHAPE, "%" PRId64 " elements do not fit the shape %s", x->size,
                  lz_shape_text(shape, rank).chars);
    if (unknown >= 0)
        dims.shape[unknown] = x->size / size;
    return dims;
}

lz_tensor *lz_reshape(lz_tensor *x, const int64_t *shape, int rank) {
    LZ_BEGIN(g, x);
    const lz_dims dims = complete_shape(g, x->node, shape, rank);
    return lz_end(g, lz_reshaped(g, lz_typed(g, x), dims.shape, dims.rank));
}

lz_tensor *lz_broadcast_to(lz_tensor *x, const int64_t *shape, int rank) {
    LZ_BEGIN(g, x);
    lz_check_shape(g, x->node->dtype, shape, rank);
    return lz_end(g, lz_broadcast(g, lz_typed(g, x), shape, rank));
}

lz_tensor *lz_permute_dims(lz_tensor *x, const int *axes, int count) {
    LZ_BEGIN(g, x);
    const int rank = x->node->rank;
    if (lz_check_axes(g, axes, count, rank) != (1u << rank) - 1)
        lz_reject(g, LZ_ERROR_SHAPE, "%d axes are needed, not %d", rank, count);
    int order[LZ_MAX_RANK];
    for (int i = 0; i < rank; i++)
        order[i] = count == -1 ? rank - 1 - i : lz_check_axis(g, axes[i], rank);
    return lz_end(g, lz_permute(g, lz_typed(g, x), order));
}

lz_tensor *lz_moveaxis(lz_tensor *x, int source, int destination) {
    LZ_BEGIN(g, x);
    source = lz_check_axis(g, source, x->node->rank);
    destination = lz_check_axis(g, destination, x->node->rank);
    return lz_end(g, lz_move_axis(g, lz_typed(g, x), source, destination));
}

lz_tensor *lz_matrix_transpose(lz_tensor *x) {
    LZ_BEGIN(g, x);
    lz_check_matrix(g, x->node->rank);
    return lz_end(g, lz_transpose(g, x->node, false));
}

lz_tensor *lz_adjoint(lz_tensor *x) {
    LZ_BEGIN(g, x);
    lz_check_matrix(g, x->node->rank);
    if (!lz_is_kind(x->node->dtype, LZ_KIND_COMPLEX))
        lz_note_fold(g, LZ_FOLD_CONJ_OF_REAL);
    return lz_end(g, lz_transpose(g, x->node, true));
}

lz_tensor *lz_expand_dims(lz_tensor *x, int axis) {
    LZ_BEGIN(g, x);
    axis = lz_check_axis(g, axis, x->node->rank + 1);
    return lz_end(g, lz_insert_axis(g, lz_typed(g, x), axis, 1));
}

lz_tensor *lz_squeeze(lz_tensor *x, const int *axes, int count) {
    LZ_BEGIN(g, x);
    uint32_t dropped = lz_check_axes(g, axes, count, x->node->rank);
    for (int axis = 0; axis < x->node->rank; axis++)
        if (lz_has_axis(dropped, axis) && x->node->shape[axis] != 1) {
            if (count != -1)
                lz_reject(g, LZ_ERROR_SHAPE, "the length of axis %d is not 1", axis);
            dropped &= ~(1u << axis);
        }
    return lz_end(g, lz_drop_axes(g, lz_typed(g, x), dropped));
}

static lz_node *flip(lz_graph *g, lz_node *x, uint32_t axes) {
    lz_map map;
    lz_map_begin(&map, g, x);
    for (int axis = 0; axis < x->rank; axis++) {
        const bool flipped = lz_has_axis(axes, axis);
        lz_map_along(&map, x->shape[axis], axis, flipped ? -1 : 1);
        map.offsets[axis] = flipped ? x->shape[axis] - 1 : 0;
    }
    return lz_map_end(&map);
}

lz_tensor *lz_flip(lz_tensor *x, const int *axes, int count) {
    LZ_BEGIN(g, x);
    return lz_end(g, flip(g, lz_typed(g, x), lz_check_axes(g, axes, count, x->node->rank)));
}

static lz_node *diagonal(lz_graph *g, lz_node *x, int rows, int columns, int64_t shift) {
    if (rows == columns)
        lz_reject(g, LZ_ERROR_SHAPE, "axis %d is repeated", rows);
    lz_map map;
    lz_map_begin(&map, g, x);
    for (int axis = 0; axis < x->rank; axis++)
        if (axis != rows && axis != columns)
            lz_map_keep(&map, axis, axis + 1);
    map.offsets[rows] = shift < 0 ? -lz_larger(shift, -INT64_MAX) : 0;
    map.offsets[columns] = lz_larger(shift, 0);
    const int64_t length =
        lz_lesser(x->shape[rows] - map.offsets[rows], x->shape[columns] - map.offsets[columns]);
    lz_map_along(&map, lz_larger(length, 0), rows, 1);
    map.steps[map.dims.rank - 1][columns] = 1;
    return lz_map_end(&map);
}

lz_tensor *lz_diagonal(lz_tensor *x, int axis1, int axis2, int64_t shift) {
    LZ_BEGIN(g, x);
    lz_check_matrix(g, x->node->rank);
    axis1 = lz_check_axis(g, axis1, x->node->rank);
    axis2 = lz_check_axis(g, axis2, x->node->rank);
    return lz_end(g, diagonal(g, x->node, axis1, axis2, shift));
}

static lz_node *sliding_window(lz_graph *g, lz_node *x, int axis, int64_t length) {
    if (length < 0 || length > x->shape[axis])
        lz_reject(g, LZ_ERROR_VALUE, "a window of %" PRId64 " does not fit axis %d", length, axis);
    lz_map map;
    lz_map_begin(&map, g, x);
    lz_map_keep(&map, 0, x->rank);
    map.dims.shape[axis] = lz_capped_sum(x->shape[axis] - length, 1);
    lz_map_along(&map, length, axis, 1);
    return lz_map_end(&map);
}

lz_tensor *lz_sliding_window(lz_tensor *x, int axis, int64_t length) {
    LZ_BEGIN(g, x);
    return lz_end(g, sliding_window(g, x->node, lz_check_axis(g, axis, x->node->rank), length));
}
