// NumPy's asarray. Takes a Python number, an array or nested lists of them, and gives a tensor.
//
// Nested lists get their shape from the first item at each depth, and are then flattened and
// checked against it. If they hold only numbers, those are copied into one leaf. If they hold
// tensors, the graph joins them.
#include "base/numbers.h"
#include "numpy/internal.h"

#include <math.h>

// Nested lists after flattening. Each innermost item is a number, or a tensor that adds further
// axes.
typedef struct flat_lists {
    lz_py_integers shape;
    LZ_ARRAY(const lz_py_value *) elements;
    bool tensors, floats, ints, past_int64; // which kinds of element have been seen
} flat_lists;

// The shape that the lists must have, judging by the first item at each depth.
static lz_py_integers first_shape(lz_numpy *np, lz_py_value v) {
    lz_py_origin origin = v.origin;
    int64_t lengths[2 * LZ_MAX_RANK + 1], size = 1;
    int rank = 0;
    while (lz_py_is_sequence(v) && rank <= LZ_MAX_RANK) {
        lengths[rank++] = v.count;
        size = lz_capped_product(size, lz_larger(v.count, 1));
        v = v.count ? v.items[0] : lz_py_int(origin, 0);
    }
    for (int i = 0; v.kind == LZ_PY_TENSOR && i < lz_rank(v.tensor); i++)
        lengths[rank++] = lz_shape(v.tensor)[i];
    if (rank > LZ_MAX_RANK)
        lz_py_raise(np, origin, LZ_ERROR_LIMIT, "these lists are past the limit of rank %d",
                    LZ_MAX_RANK);
    if (size > LZ_PY_MAX_ITEMS) // fail now, not after walking that many
        lz_py_count_items(np, origin, size);
    lz_py_integers shape = {.count = rank};
    memcpy(shape.items, lengths, (size_t)rank * sizeof *lengths);
    return shape;
}

static bool has_shape(const lz_py_value *v, const int64_t *shape, int rank) {
    if (lz_py_is_sequence(*v))
        return rank && v->count == shape[0] && (v->count || rank == 1);
    if (v->kind != LZ_PY_TENSOR)
        return !rank;
    return lz_rank(v->tensor) == rank &&
           (!rank || !memcmp(lz_shape(v->tensor), shape, (size_t)rank * sizeof *shape));
}

static void flatten(lz_numpy *np, flat_lists *n, const lz_py_value *v, int depth) {
    if (!has_shape(v, n->shape.items + depth, n->shape.count - depth))
        lz_py_raise(np, v->origin, LZ_ERROR_SHAPE,
                    "this item's shape differs from the first one's");
    if (lz_py_is_sequence(*v)) {
        lz_py_count_items(np, v->origin, v->count);
        for (int i = 0; i < v->count; i++)
            flatten(np, n, &v->items[i], depth + 1);
        return;
    }
    if (v->kind != LZ_PY_TENSOR && !lz_py_is_real(*v))
        lz_py_raise_expected(np, *v, "a number or an array");
    LZ_PUSH(&np->arena, n->elements, v);
    n->tensors |= v->kind == LZ_PY_TENSOR;
    n->floats |= v->kind == LZ_PY_FLOAT;
    n->ints |= v->kind == LZ_PY_INT && v->whole <= INT64_MAX;
    n->past_int64 |= v->kind == LZ_PY_INT && v->whole > INT64_MAX;
}

// The dtype that NumPy infers for lists of Python numbers.
static lz_dtype natural_dtype(const flat_lists *n) {
    if (n->floats || !n->elements.count || (n->ints && n->past_int64))
        return LZ_FLOAT64;
    return n->past_int64 ? LZ_UINT64 : n->ints ? LZ_INT64 : LZ_BOOL;
}

// A Python number as it goes into an integer dtype: truncated, and refused if it does not fit.
static lz_wide whole_for(lz_numpy *np, lz_py_value v, lz_dtype dtype) {
    const bool huge = !lz_py_is_whole(v) && !(fabs(v.real) < 0x1p64); // or NaN
    const lz_wide whole = lz_py_is_whole(v) ? v.whole : huge ? 0 : (lz_wide)v.real;
    if (huge || !lz_holds(dtype, whole))
        lz_py_raise(np, v.origin, LZ_ERROR_VALUE, "this number does not fit in %s",
                    lz_dtype_name(dtype));
    return whole;
}

// Copies Python numbers into one leaf of a 64-bit dtype, and casts that to `dtype`.
static lz_tensor *pack(lz_numpy *np, const flat_lists *n, lz_dtype dtype) {
    const bool integers = lz_is_kind(dtype, LZ_INTEGERS);
    lz_word *words = LZ_NEW(&np->arena, lz_word, n->elements.count);
    for (int i = 0; i < n->elements.count; i++) {
        if (integers)
            words[i].u64 = (uint64_t)whole_for(np, *n->elements.items[i], dtype);
        else
            words[i].f64 = lz_py_as_real(np, *n->elements.items[i]);
    }
    const lz_dtype wide = !integers ? LZ_FLOAT64 : dtype == LZ_UINT64 ? LZ_UINT64 : LZ_INT64;
    return lz_astype(lz_from_data(np->ctx, words, wide, n->shape.items, n->shape.count), dtype);
}

// Joins elements of which some are tensors. A NULL dtype leaves the choice to promotion.
static lz_tensor *join(lz_numpy *np, const flat_lists *n, const lz_dtype *dtype) {
    lz_tensor **pieces = LZ_NEW(&np->arena, lz_tensor *, n->elements.count);
    bool alike = true;
    for (int i = 0; i < n->elements.count; i++) {
        const lz_py_value element = *n->elements.items[i];
        pieces[i] = dtype ? lz_py_as_array_of(np, element, *dtype) : lz_py_as_array(np, element);
        alike &= lz_rank(pieces[i]) == lz_rank(pieces[0]);
    }
    for (int i = 0; !alike && i < n->elements.count; i++)
        pieces[i] = lz_reshape(pieces[i], LZ_SHAPE(-1));
    lz_tensor *all = (alike ? lz_stack : lz_concat)(pieces, n->elements.count, 0);
    return lz_reshape(all, n->shape.items, n->shape.count);
}

static lz_tensor *from_lists(lz_numpy *np, lz_py_value v, const lz_dtype *dtype) {
    flat_lists n = {.shape = first_shape(np, v)};
    flatten(np, &n, &v, 0);
    return n.tensors ? join(np, &n, dtype) : pack(np, &n, dtype ? *dtype : natural_dtype(&n));
}

static lz_tensor *operand(lz_numpy *np, lz_py_value v) {
    switch (v.kind) {
    case LZ_PY_TENSOR: return lz_py_contents(np, v);
    case LZ_PY_BOOL: return lz_bool(np->ctx, v.whole != 0);
    case LZ_PY_FLOAT: return lz_float(np->ctx, v.real);
    case LZ_PY_INT:
        if (!lz_fits_64_bits(v.whole))
            lz_py_raise(np, v.origin, LZ_ERROR_VALUE,
                        "this integer does not fit in 64 bits; write it as a float");
        return v.whole > INT64_MAX ? lz_uint(np->ctx, (uint64_t)v.whole)
                                   : lz_int(np->ctx, (int64_t)v.whole);
    case LZ_PY_TUPLE:
    case LZ_PY_LIST: return from_lists(np, v, NULL);
    default: lz_py_raise_expected(np, v, "a number or an array");
    }
}

lz_tensor *lz_py_as_operand(lz_numpy *np, lz_py_value v) {
    return lz_py_checked(np, v.origin, operand(np, v));
}

// NumPy converts a Python int that no integer dtype holds, if the other operand is a float.
lz_tensor *lz_py_as_operand_beside(lz_numpy *np, lz_py_value v, lz_py_value other) {
    const bool huge = v.kind == LZ_PY_INT && !lz_fits_64_bits(v.whole);
    const bool inexact = other.kind == LZ_PY_TENSOR
                             ? lz_is_kind(lz_dtype_of(other.tensor), LZ_INEXACT)
                             : other.kind == LZ_PY_FLOAT;
    return lz_py_as_operand(np, huge && inexact ? lz_py_float(v.origin, (double)v.whole) : v);
}

lz_tensor *lz_py_as_array(lz_numpy *np, lz_py_value v) {
    lz_tensor *t = lz_py_as_operand(np, v);
    return t->node->weak ? lz_py_checked(np, v.origin, lz_astype(t, lz_dtype_of(t))) : t;
}

lz_tensor *lz_py_as_array_of(lz_numpy *np, lz_py_value v, lz_dtype dtype) {
    if (lz_py_is_sequence(v))
        return lz_py_checked(np, v.origin, from_lists(np, v, &dtype));
    if (lz_py_is_real(v))
        v = lz_is_kind(dtype, LZ_INTEGERS) ? lz_py_int(v.origin, whole_for(np, v, dtype))
                                           : lz_py_float(v.origin, lz_py_as_real(np, v));
    lz_tensor *t = lz_py_as_operand(np, v);
    const bool python_complex = v.kind == LZ_PY_TENSOR && lz_py_is_weak(t);
    if (python_complex && lz_is_kind(dtype, LZ_INTEGERS | LZ_KIND_FLOAT))
        lz_py_raise(np, v.origin, LZ_ERROR_DTYPE, "a complex number does not fit in %s",
                    lz_dtype_name(dtype));
    return lz_py_checked(np, v.origin, lz_astype(t, dtype));
}
