// Makes values, and converts them to the plain C arguments that ops take.
#include "formats/program/program.h"
#include "graph/promote.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>

lz_value lz_int_value(const char *at, lz_whole whole) {
    return (lz_value){LZ_VALUE_INT, at, .whole = whole};
}

lz_value lz_float_value(const char *at, double real) {
    return (lz_value){LZ_VALUE_FLOAT, at, .real = real};
}

const lz_node *lz_node_in(const lz_program *p, const lz_tensor *t) {
    return lz_node_of(p->graph, "lz_parse", t);
}

bool lz_is_python_number(const lz_program *p, lz_value v) {
    return lz_is_real(v) || (v.kind == LZ_VALUE_TENSOR && lz_node_in(p, v.tensor)->weak);
}

lz_value lz_python_int(lz_program *p, lz_value v) {
    if (!lz_is_whole(v) && !(fabs(v.real) < 0x1p127))
        lz_reject_text(p, v.at, LZ_ERROR_VALUE, "%g cannot become an integer", v.real);
    return lz_int_value(v.at, lz_is_whole(v) ? v.whole : (lz_whole)v.real);
}

lz_value lz_known(lz_program *p, lz_value v) {
    if (v.kind != LZ_VALUE_TENSOR || lz_rank(v.tensor))
        return v;
    const lz_node *node = lz_node_in(p, lz_contents(p, v));
    if (!lz_is_real_number(node))
        return v;
    const lz_word word = node->as.value.re;
    switch (lz_dtypes[node->dtype].machine) {
    case LZ_BOOL: return (lz_value){LZ_VALUE_BOOL, v.at, .whole = word.i32};
    case LZ_INT32: return lz_int_value(v.at, word.i32);
    case LZ_UINT32: return lz_int_value(v.at, word.u32);
    case LZ_INT64: return lz_int_value(v.at, word.i64);
    case LZ_UINT64: return lz_int_value(v.at, word.u64);
    case LZ_FLOAT32: return lz_float_value(v.at, word.f32);
    default: return lz_float_value(v.at, word.f64);
    }
}

lz_value lz_tensor_value(lz_program *p, const char *at, lz_tensor *t) {
    if (lz_rank(lz_checked(p, at, t)))
        return lz_array_value(p, at, t);
    const lz_value v = {LZ_VALUE_TENSOR, at, .tensor = t};
    return lz_node_in(p, t)->weak ? lz_known(p, v) : v;
}

void lz_count_items(lz_program *p, const char *at, lz_whole count) {
    if (count > LZ_MAX_ITEMS - p->item_count)
        lz_reject_text(p, at, LZ_ERROR_LIMIT,
                       "tuples, lists and chains of views are past the limit of %d items in all",
                       LZ_MAX_ITEMS);
    p->item_count += (int64_t)count;
}

void lz_require_nodes(lz_program *p, const char *at, lz_whole count) {
    const lz_graph *graph = p->graph;
    if (count > graph->node_limit - graph->nodes_requested)
        lz_reject_text(p, at, LZ_ERROR_LIMIT, LZ_PAST_NODE_LIMIT, graph->node_limit);
}

lz_value *lz_new_sequence(lz_program *p, lz_value *sequence, lz_whole count) {
    lz_count_items(p, sequence->at, count);
    lz_value *items = LZ_NEW(&p->arena, lz_value, count);
    sequence->items = items;
    sequence->count = (int)count;
    if (sequence->kind == LZ_VALUE_LIST) {
        sequence->list = p->lists.count;
        LZ_PUSH(&p->arena, p->lists, (lz_list){items, sequence->count, false});
    }
    return items;
}

const char *lz_describe_value(lz_program *p, lz_value v) {
    static const char *const descriptions[] = {
        [LZ_VALUE_NONE] = "None",
        [LZ_VALUE_ELLIPSIS] = "'...'",
        [LZ_VALUE_BOOL] = "a bool",
        [LZ_VALUE_INT] = "an integer",
        [LZ_VALUE_FLOAT] = "a float",
        [LZ_VALUE_STRING] = "a string",
        [LZ_VALUE_DTYPE] = "a dtype",
        [LZ_VALUE_TUPLE] = "a tuple",
        [LZ_VALUE_LIST] = "a list",
        [LZ_VALUE_SLICE] = "a slice",
        [LZ_VALUE_FUNCTION] = "a function",
        [LZ_VALUE_BUILTIN] = "a function",
        [LZ_VALUE_MODULE] = "a module",
        [LZ_VALUE_AT] = "x.at without a subscript",
        [LZ_VALUE_PLACE] = "x.at[...] without .set(values)",
    };
    if (v.kind != LZ_VALUE_TENSOR)
        return descriptions[v.kind];
    const lz_type_text type = lz_type_of(lz_node_in(p, v.tensor));
    return lz_string(&p->arena, "an array of %s", type.chars);
}

void lz_reject_value(lz_program *p, lz_value v, const char *wanted) {
    lz_reject_text(p, v.at, LZ_ERROR_SYNTAX, "expected %s, not %s", wanted,
                   lz_describe_value(p, v));
}

// The number that v must be when the program is read.
static lz_value number(lz_program *p, lz_value v, const char *wanted) {
    v = lz_known(p, v);
    if (v.kind == LZ_VALUE_TENSOR && !lz_rank(v.tensor) &&
        lz_is_kind(lz_dtype_of(v.tensor), LZ_REALS))
        lz_reject_text(p, v.at, LZ_ERROR_SYNTAX, "expected %s that does not depend on data",
                       wanted);
    if (!lz_is_real(v))
        lz_reject_value(p, v, wanted);
    return v;
}

int64_t lz_as_integer(lz_program *p, lz_value v) {
    v = number(p, v, "an integer");
    if (!lz_is_whole(v))
        lz_reject_value(p, v, "an integer");
    if (v.whole < INT64_MIN || v.whole > INT64_MAX)
        lz_reject_text(p, v.at, LZ_ERROR_VALUE, "this integer does not fit in int64");
    return (int64_t)v.whole;
}

double lz_as_real(lz_program *p, lz_value v) {
    v = number(p, v, "a real number");
    return lz_is_whole(v) ? (double)v.whole : v.real;
}

bool lz_as_flag(lz_program *p, lz_value v) {
    v = number(p, v, "a bool");
    if (!lz_is_whole(v))
        lz_reject_value(p, v, "a bool");
    return v.whole != 0;
}

int lz_as_axis(lz_program *p, lz_value v) {
    if (v.kind == LZ_VALUE_BOOL) // most likely a keepdims in the wrong place
        lz_reject_value(p, v, "an axis");
    const int64_t axis = lz_as_integer(p, v);
    if (axis < INT_MIN || axis > INT_MAX)
        lz_reject_text(p, v.at, LZ_ERROR_SHAPE, "axis %" PRId64 " is out of range", axis);
    return (int)axis;
}

int lz_as_axis_of(lz_program *p, lz_value v, int rank) {
    const int axis = lz_as_axis(p, v);
    if (axis < -rank || axis >= rank)
        lz_reject_text(p, v.at, LZ_ERROR_SHAPE, "axis %d is out of range for rank %d", axis, rank);
    return axis < 0 ? axis + rank : axis;
}

lz_dtype lz_as_dtype(lz_program *p, lz_value v, lz_dtype if_none) {
    if (lz_is_none(v))
        return if_none;
    if (v.kind == LZ_VALUE_STRING && !lz_dtype_named(v.string, &v))
        lz_reject_text(p, v.at, LZ_ERROR_DTYPE, "unknown dtype '%.*s'", LZ_QUOTE(v.string));
    if (v.kind != LZ_VALUE_DTYPE)
        lz_reject_value(p, v, "a dtype");
    return v.dtype;
}

// v's items if it has any, otherwise v alone: at most one for each axis.
static lz_value one_an_axis(lz_program *p, const lz_value *v) {
    if (!lz_is_sequence(*v))
        return (lz_value){LZ_VALUE_TUPLE, v->at, .items = v, .count = 1};
    if (v->count > LZ_MAX_RANK)
        lz_reject_text(p, v->at, LZ_ERROR_LIMIT, "%d axes are past the limit of rank %d", v->count,
                       LZ_MAX_RANK);
    return *v;
}

lz_integers lz_as_integers(lz_program *p, lz_value v) {
    const lz_value all = one_an_axis(p, &v);
    lz_integers integers = {.count = all.count};
    for (int i = 0; i < all.count; i++)
        integers.items[i] = lz_as_integer(p, all.items[i]);
    return integers;
}

lz_axes lz_as_axes(lz_program *p, lz_value v) {
    const lz_value all = one_an_axis(p, &v);
    lz_axes axes = {.count = lz_is_none(v) ? -1 : all.count};
    for (int i = 0; i < axes.count; i++)
        axes.items[i] = lz_as_axis(p, all.items[i]);
    return axes;
}

int64_t lz_length_of(lz_program *p, lz_value v) {
    if (lz_is_sequence(v))
        return v.count;
    if (v.kind != LZ_VALUE_TENSOR || !lz_rank(v.tensor))
        lz_reject_value(p, v, "a sequence");
    return lz_shape(v.tensor)[0];
}

lz_value lz_as_sequence(lz_program *p, lz_value v) {
    lz_length_of(p, v); // which rejects anything else
    return lz_is_sequence(v) ? v : lz_slabs(p, v, 0);
}
