// NumPy's indexing. A subscript becomes steps that each act on one axis. Reading takes them in
// order; x.at[subscript].set(values) reads its way in, then undoes each step with the new values.
#include "base/numbers.h"
#include "formats/program/program.h"

#include <inttypes.h>

typedef enum step_kind { NEW_AXIS, INDEX, INDEX_AT, SLICE, SLICE_AT, ARRAY } step_kind;

typedef struct step {
    step_kind kind;
    int axis; // of the tensor that the steps before it give
    const char *at;
    int64_t start, stop, stride; // INDEX has only a start; SLICE_AT has its length as the stop
    lz_tensor *position;         // of INDEX_AT, SLICE_AT and ARRAY
} step;

enum { MOST_STEPS = 2 * LZ_MAX_RANK };

struct lz_path {
    step *steps;
    int count;
    // With an ARRAY among them, single indices count as arrays too. NumPy puts the axes of those
    // arrays first unless they are neighbours in the subscript.
    bool arrays, separated;
    bool copies;   // NumPy gives no view, since an index is an array, if only a 0-d one
    bool ellipsis; // NumPy gives a 0-d array in place of a scalar
};

static int64_t bound(lz_program *p, lz_value v, int64_t if_none) {
    if (v.kind == LZ_VALUE_INT && (v.whole > INT64_MAX || v.whole < -INT64_MAX))
        return v.whole > 0 ? INT64_MAX : -INT64_MAX;
    return lz_is_none(v) ? if_none : lz_as_integer(p, v);
}

static step fixed_slice(lz_program *p, lz_value slice) {
    const int64_t stride = bound(p, slice.items[2], 1);
    if (!stride)
        lz_reject_text(p, slice.items[2].at, LZ_ERROR_VALUE, "a slice's step cannot be zero");
    return (step){SLICE, .start = bound(p, slice.items[0], stride > 0 ? 0 : INT64_MAX),
                  .stop = bound(p, slice.items[1], stride > 0 ? INT64_MAX : INT64_MIN),
                  .stride = stride};
}

// start:start + length, where start is in a tensor.
static step moving_slice(lz_program *p, lz_value slice) {
    const lz_value start = slice.items[0], stop = slice.items[1];
    if (!lz_is_kind(lz_dtype_of(start.tensor), LZ_INTEGERS) || lz_rank(start.tensor))
        lz_reject_value(p, start, "an integer");
    if (stop.kind == LZ_VALUE_TENSOR && lz_is_kind(lz_dtype_of(stop.tensor), LZ_INTEGERS) &&
        bound(p, slice.items[2], 1) == 1) {
        const lz_window window =
            lz_window_between(p, slice.at, lz_contents(p, start), lz_contents(p, stop));
        if (window.start)
            return (step){SLICE_AT, .stop = window.length, .position = window.start};
    }
    lz_reject_text(p, slice.at, LZ_ERROR_SHAPE,
                   "a slice's length cannot depend on data; write start:start + 4, with no step");
}

static step step_for(lz_program *p, lz_value item) {
    item = lz_known(p, item);
    if (lz_is_none(item))
        return (step){.kind = NEW_AXIS};
    if (item.kind == LZ_VALUE_SLICE)
        return lz_known(p, item.items[0]).kind == LZ_VALUE_TENSOR ? moving_slice(p, item)
                                                                  : fixed_slice(p, item);
    if (item.kind == LZ_VALUE_INT)
        return (step){INDEX, .start = lz_as_integer(p, item)};
    if (item.kind != LZ_VALUE_TENSOR && !lz_is_sequence(item))
        lz_reject_value(p, item, "an integer, a slice or an array of integers");
    const bool empty = lz_is_sequence(item) && !item.count;
    lz_tensor *indices = empty ? lz_as_array_of(p, item, LZ_INT64) : lz_as_array(p, item);
    if (lz_dtype_of(indices) == LZ_BOOL)
        lz_reject_text(p, item.at, LZ_ERROR_SHAPE,
                       "a mask would make the shape depend on data; use where(mask, a, b)");
    if (!lz_is_kind(lz_dtype_of(indices), LZ_INTEGERS))
        lz_reject_text(p, item.at, LZ_ERROR_DTYPE, "indices must be integers, not %s",
                       lz_dtype_name(lz_dtype_of(indices)));
    return (step){lz_rank(indices) ? ARRAY : INDEX_AT, .position = indices};
}

// How many axes an ellipsis stands for.
static int spare_axes(lz_program *p, lz_value items, int rank) {
    int ellipses = 0, new_axes = 0;
    for (int i = 0; i < items.count; i++) {
        new_axes += lz_is_none(items.items[i]);
        if (items.items[i].kind == LZ_VALUE_ELLIPSIS && ellipses++)
            lz_reject_text(p, items.items[i].at, LZ_ERROR_SYNTAX,
                           "a subscript can have only one '...'");
    }
    const int used = items.count - ellipses - new_axes;
    if (used > rank)
        lz_reject_text(p, items.at, LZ_ERROR_SHAPE, "%d indices are too many for rank %d", used,
                       rank);
    if (new_axes > LZ_MAX_RANK)
        lz_reject_text(p, items.at, LZ_ERROR_LIMIT, "past the limit of rank %d", LZ_MAX_RANK);
    return rank - used;
}

static const lz_path *path_for(lz_program *p, const lz_value *subscript, int rank) {
    const lz_value items = subscript->kind == LZ_VALUE_TUPLE
                               ? *subscript
                               : (lz_value){.at = subscript->at, .items = subscript, .count = 1};
    const int spare = spare_axes(p, items, rank);
    lz_path way = {.steps = LZ_NEW(&p->arena, step, items.count)};
    for (int i = 0, axis = 0, last_pick = -1; i < items.count; i++) {
        if (items.items[i].kind == LZ_VALUE_ELLIPSIS) {
            axis += spare;
            way.ellipsis = true;
            continue;
        }
        step s = step_for(p, items.items[i]);
        s.at = items.items[i].at;
        s.axis = axis;
        way.steps[way.count++] = s;
        way.arrays |= s.kind == ARRAY;
        way.copies |= s.kind == ARRAY || lz_is_array(items.items[i]);
        const bool drops = s.kind == INDEX || s.kind == INDEX_AT;
        if (drops || s.kind == ARRAY) {
            way.separated |= last_pick >= 0 && last_pick != i - 1;
            last_pick = i;
        }
        axis += !drops;
    }
    return lz_arena_copy(&p->arena, &way, sizeof way);
}

static lz_tensor *read_step(lz_tensor *x, step s) {
    switch (s.kind) {
    case NEW_AXIS: return lz_expand_dims(x, s.axis);
    case INDEX: return lz_index(x, s.axis, s.start);
    case INDEX_AT: return lz_index_at(x, s.axis, s.position);
    case SLICE: return lz_slice(x, s.axis, s.start, s.stop, s.stride);
    case SLICE_AT: return lz_slice_at(x, s.axis, s.position, s.stop);
    default: return x; // arrays are applied last, together
    }
}

static lz_tensor *write_step(lz_tensor *x, step s, lz_tensor *part) {
    switch (s.kind) {
    case NEW_AXIS: return lz_squeeze(part, &s.axis, 1);
    case INDEX: return lz_set_index(x, s.axis, s.start, part);
    case INDEX_AT: return lz_set_index_at(x, s.axis, s.position, part);
    case SLICE: return lz_set_slice(x, s.axis, s.start, s.stop, s.stride, part);
    default: return lz_set_slice_at(x, s.axis, s.position, s.stop, part);
    }
}

// Indices spread to the shape that all the subscript's arrays have together.
static lz_tensor *spread(lz_program *p, const lz_path *way, step s) {
    lz_tensor *all = s.position;
    for (int i = 0; i < way->count; i++)
        if (way->steps[i].kind == ARRAY && way->steps[i].position != s.position)
            all = lz_checked(p, way->steps[i].at, lz_logical_or(all, way->steps[i].position));
    return lz_broadcast_to(s.position, lz_shape(all), lz_rank(all));
}

// The first array's axes take the place of its axis. Each later one picks along its own axis, once
// that has been moved in behind them.
static lz_tensor *apply_arrays(lz_program *p, lz_tensor *x, const lz_path *way) {
    int front = -1, width = 0, gained = 0;
    for (int i = 0; i < way->count; i++) {
        const step s = way->steps[i];
        if (s.kind != ARRAY)
            continue;
        lz_tensor *indices = lz_checked(p, s.at, spread(p, way, s));
        if (front < 0) {
            front = way->separated ? 0 : s.axis;
            width = lz_rank(indices);
            gained = width;
            x = lz_take(lz_moveaxis(x, s.axis, front), front, indices);
        } else {
            const int axis = front + width;
            for (int added = 0; added < lz_rank(x) - width; added++)
                indices = lz_expand_dims(indices, added < front ? 0 : -1);
            x = lz_take_along_axis(lz_moveaxis(x, s.axis + gained, axis), axis, indices);
            x = lz_squeeze(x, &axis, 1);
        }
        gained--;
        lz_checked(p, s.at, x);
    }
    return x;
}

lz_tensor *lz_read_path(lz_program *p, lz_tensor *x, const lz_path *way) {
    for (int i = 0; i < way->count; i++)
        x = lz_checked(p, way->steps[i].at, read_step(x, way->steps[i]));
    return x;
}

static lz_value read_array(lz_program *p, lz_value x, const lz_path *way) {
    lz_tensor *part = apply_arrays(p, lz_read_path(p, lz_contents(p, x), way), way);
    if (way->copies || (!lz_rank(part) && !way->ellipsis))
        return lz_tensor_value(p, x.at, part);
    return lz_view_value(p, x, part, (lz_view){.path = way});
}

lz_value lz_slabs(lz_program *p, lz_value x, int axis) {
    lz_require_nodes(p, x.at, 2 * (lz_whole)lz_shape(x.tensor)[axis]); // a slice, then a squeeze
    lz_value slabs = {.kind = LZ_VALUE_TUPLE, .at = x.at};
    lz_value *items = lz_new_sequence(p, &slabs, lz_shape(x.tensor)[axis]);
    for (int i = 0; i < slabs.count; i++) {
        const step index = {INDEX, axis, x.at, .start = i};
        const lz_path way = {.steps = lz_arena_copy(&p->arena, &index, sizeof index), .count = 1};
        items[i] = read_array(p, x, lz_arena_copy(&p->arena, &way, sizeof way));
    }
    return slabs;
}

// Python's rule for a slice bound.
static int64_t clip_bound(int64_t place, int64_t length, bool backwards) {
    return place < 0 ? lz_larger(place + length, -backwards) : lz_lesser(place, length - backwards);
}

static lz_value read_sequence(lz_program *p, lz_value all, lz_value subscript) {
    if (subscript.kind != LZ_VALUE_SLICE) {
        const int64_t index = lz_as_integer(p, subscript);
        if (index < -all.count || index >= all.count)
            lz_reject_text(p, subscript.at, LZ_ERROR_VALUE,
                           "index %" PRId64 " is out of range for %d items", index, all.count);
        lz_value item = all.items[index < 0 ? index + all.count : index];
        item.at = all.at;
        return item;
    }
    const step s = fixed_slice(p, subscript);
    const bool backwards = s.stride < 0;
    const int64_t start = clip_bound(s.start, all.count, backwards);
    const int64_t span = clip_bound(s.stop, all.count, backwards) - start;
    const int64_t count = lz_divide_up(backwards ? -span : span, imaxabs(s.stride));
    lz_value part = all;
    lz_value *items = lz_new_sequence(p, &part, lz_larger(count, 0));
    for (int i = 0; i < part.count; i++)
        items[i] = all.items[start + i * s.stride];
    return part;
}

lz_value lz_subscript(lz_program *p, const char *at, lz_value x, lz_value subscript) {
    if (lz_is_sequence(x))
        return read_sequence(p, x, subscript);
    if (x.kind == LZ_VALUE_TENSOR)
        return read_array(p, x, path_for(p, &subscript, lz_rank(x.tensor)));
    if (x.kind != LZ_VALUE_AT)
        lz_reject_text(p, at, LZ_ERROR_SYNTAX, "%s takes no subscript", lz_describe_value(p, x));
    lz_value place = {.kind = LZ_VALUE_PLACE, .at = x.at};
    lz_value *items = lz_new_sequence(p, &place, 2);
    items[0] = x;
    items[1] = subscript;
    return place;
}

// Values as they are stored in `part`. NumPy lets them have extra leading axes of length 1.
static lz_tensor *fitted(lz_program *p, lz_value values, const lz_tensor *part) {
    lz_tensor *t = lz_as_array_of(p, values, lz_dtype_of(part));
    while (lz_rank(t) > lz_rank(part) && lz_shape(t)[0] == 1)
        t = lz_index(t, 0, 0);
    return lz_checked(p, values.at, lz_broadcast_to(t, lz_shape(part), lz_rank(part)));
}

static lz_tensor *set_masked(lz_program *p, lz_tensor *x, lz_value subscript, lz_value values) {
    lz_tensor *mask = lz_contents(p, subscript);
    const int rank = lz_rank(mask);
    if (rank > lz_rank(x) ||
        (rank && memcmp(lz_shape(mask), lz_shape(x), (size_t)rank * sizeof(int64_t)) != 0))
        lz_reject_text(p, subscript.at, LZ_ERROR_SHAPE,
                       "a mask must match the array's leading axes");
    lz_tensor *slab = lz_zeros(p->ctx, lz_dtype_of(x), lz_shape(x) + rank, lz_rank(x) - rank);
    for (int axis = rank; axis < lz_rank(x); axis++)
        mask = lz_expand_dims(mask, -1);
    return lz_where(mask, fitted(p, values, lz_checked(p, subscript.at, slab)), x);
}

lz_tensor *lz_write_path(lz_program *p, lz_tensor *x, const lz_path *way, lz_tensor *part) {
    lz_tensor *parts[MOST_STEPS + 1] = {x};
    for (int i = 0; i < way->count; i++)
        parts[i + 1] = lz_checked(p, way->steps[i].at, read_step(parts[i], way->steps[i]));
    for (int i = way->count; i-- > 0;)
        if (lz_node_in(p, parts[i]) != lz_node_in(p, parts[i + 1]) || way->steps[i].stride != 1)
            part = write_step(parts[i], way->steps[i], part);
    return part;
}

lz_tensor *lz_set_place(lz_program *p, lz_value place, lz_value values) {
    const lz_value subscript = place.items[1];
    lz_tensor *x = lz_contents(p, place.items[0]);
    if (subscript.kind == LZ_VALUE_TENSOR && lz_dtype_of(subscript.tensor) == LZ_BOOL)
        return set_masked(p, x, subscript, values);
    const lz_path *way = path_for(p, &subscript, lz_rank(x));
    if (way->arrays)
        lz_reject_text(p, subscript.at, LZ_ERROR_SYNTAX, "set does not take arrays of indices");
    return lz_write_path(p, x, way, fitted(p, values, lz_read_path(p, x, way)));
}
