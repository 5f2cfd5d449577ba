// Turns Python numbers and nested lists into tensors, as NumPy's asarray does.
#include "base/numbers.h"
#include "formats/program/program.h"

#include <math.h>

// Nested lists, flattened. Their leaves are numbers, or tensors that supply further axes.
typedef struct nest {
    lz_integers shape;
    LZ_ARRAY(const lz_value *) leaves;
    bool tensors, floats, ints, past_int64;
} nest;

// The shape, going by the first item at each depth.
static lz_integers first_shape(lz_program *p, lz_value v) {
    const char *at = v.at;
    int64_t lengths[2 * LZ_MAX_RANK + 1], size = 1;
    int rank = 0;
    while (lz_is_sequence(v) && rank <= LZ_MAX_RANK) {
        lengths[rank++] = v.count;
        size = lz_capped_product(size, lz_larger(v.count, 1));
        v = v.count ? v.items[0] : lz_int_value(at, 0);
    }
    for (int i = 0; v.kind == LZ_VALUE_TENSOR && i < lz_rank(v.tensor); i++)
        lengths[rank++] = lz_shape(v.tensor)[i];
    if (rank > LZ_MAX_RANK)
        lz_reject_text(p, at, LZ_ERROR_LIMIT, "these lists are past the limit of rank %d",
                       LZ_MAX_RANK);
    if (size > LZ_MAX_ITEMS) // fail now, not after walking that many
        lz_count_items(p, at, size);
    lz_integers shape = {.count = rank};
    memcpy(shape.items, lengths, (size_t)rank * sizeof *lengths);
    return shape;
}

static bool has_shape(const lz_value *v, const int64_t *shape, int rank) {
    if (lz_is_sequence(*v))
        return rank && v->count == shape[0] && (v->count || rank == 1);
    if (v->kind != LZ_VALUE_TENSOR)
        return !rank;
    return lz_rank(v->tensor) == rank &&
           (!rank || !memcmp(lz_shape(v->tensor), shape, (size_t)rank * sizeof *shape));
}

static void flatten(lz_program *p, nest *n, const lz_value *v, int depth) {
    if (!has_shape(v, n->shape.items + depth, n->shape.count - depth))
        lz_reject_text(p, v->at, LZ_ERROR_SHAPE, "this item's shape differs from the first one's");
    if (lz_is_sequence(*v)) {
        lz_count_items(p, v->at, v->count);
        for (int i = 0; i < v->count; i++)
            flatten(p, n, &v->items[i], depth + 1);
        return;
    }
    if (v->kind != LZ_VALUE_TENSOR && !lz_is_real(*v))
        lz_reject_value(p, *v, "a number or an array");
    LZ_PUSH(&p->arena, n->leaves, v);
    n->tensors |= v->kind == LZ_VALUE_TENSOR;
    n->floats |= v->kind == LZ_VALUE_FLOAT;
    n->ints |= v->kind == LZ_VALUE_INT && v->whole <= INT64_MAX;
    n->past_int64 |= v->kind == LZ_VALUE_INT && v->whole > INT64_MAX;
}

static lz_dtype natural_dtype(const nest *n) {
    if (n->floats || !n->leaves.count || (n->ints && n->past_int64))
        return LZ_FLOAT64;
    return n->past_int64 ? LZ_UINT64 : n->ints ? LZ_INT64 : LZ_BOOL;
}

// A Python number as it goes into an integer dtype: truncated, and refused if it does not fit.
static lz_whole whole_for(lz_program *p, lz_value v, lz_dtype dtype) {
    const int bits = 8 * lz_dtypes[dtype].size - lz_is_kind(dtype, LZ_KIND_SIGNED);
    const lz_whole past = (lz_whole)1 << bits,
                   least = lz_is_kind(dtype, LZ_KIND_SIGNED) ? -past : 0;
    const lz_whole whole = lz_is_whole(v)          ? v.whole
                           : fabs(v.real) < 0x1p64 ? (lz_whole)v.real
                                                   : past;
    if (whole < least || whole >= past)
        lz_reject_text(p, v.at, LZ_ERROR_VALUE, "this number does not fit in %s",
                       lz_dtype_name(dtype));
    return whole;
}

// Python numbers go into one leaf, in a 64-bit dtype from which `dtype` is a plain conversion.
static lz_tensor *pack(lz_program *p, const nest *n, lz_dtype dtype) {
    const bool integers = lz_is_kind(dtype, LZ_INTEGERS);
    lz_word *words = LZ_NEW(&p->arena, lz_word, n->leaves.count);
    for (int i = 0; i < n->leaves.count; i++) {
        if (integers)
            words[i].u64 = (uint64_t)whole_for(p, *n->leaves.items[i], dtype);
        else
            words[i].f64 = lz_as_real(p, *n->leaves.items[i]);
    }
    const lz_dtype wide = !integers ? LZ_FLOAT64 : dtype == LZ_UINT64 ? LZ_UINT64 : LZ_INT64;
    return lz_astype(lz_from_data(p->ctx, words, wide, n->shape.items, n->shape.count), dtype);
}

static lz_tensor *join(lz_program *p, const nest *n, const lz_dtype *dtype) {
    lz_tensor **pieces = LZ_NEW(&p->arena, lz_tensor *, n->leaves.count);
    bool alike = true;
    for (int i = 0; i < n->leaves.count; i++) {
        const lz_value leaf = *n->leaves.items[i];
        pieces[i] = dtype ? lz_as_array_of(p, leaf, *dtype) : lz_as_array(p, leaf);
        alike &= lz_rank(pieces[i]) == lz_rank(pieces[0]);
    }
    for (int i = 0; !alike && i < n->leaves.count; i++)
        pieces[i] = lz_reshape(pieces[i], LZ_SHAPE(-1));
    lz_tensor *all = (alike ? lz_stack : lz_concat)(pieces, n->leaves.count, 0);
    return lz_reshape(all, n->shape.items, n->shape.count);
}

static lz_tensor *from_lists(lz_program *p, lz_value v, const lz_dtype *dtype) {
    nest n = {.shape = first_shape(p, v)};
    flatten(p, &n, &v, 0);
    return n.tensors ? join(p, &n, dtype) : pack(p, &n, dtype ? *dtype : natural_dtype(&n));
}

static lz_tensor *operand(lz_program *p, lz_value v) {
    switch (v.kind) {
    case LZ_VALUE_TENSOR: return lz_contents(p, v);
    case LZ_VALUE_BOOL: return lz_bool(p->ctx, v.whole != 0);
    case LZ_VALUE_FLOAT: return lz_float(p->ctx, v.real);
    case LZ_VALUE_INT:
        if (!lz_fits_a_word(v.whole))
            lz_reject_text(p, v.at, LZ_ERROR_VALUE,
                           "this integer does not fit in 64 bits; write it as a float");
        return v.whole > INT64_MAX ? lz_uint(p->ctx, (uint64_t)v.whole)
                                   : lz_int(p->ctx, (int64_t)v.whole);
    case LZ_VALUE_TUPLE:
    case LZ_VALUE_LIST: return from_lists(p, v, NULL);
    default: lz_reject_value(p, v, "a number or an array");
    }
}

lz_tensor *lz_as_operand(lz_program *p, lz_value v) { return lz_checked(p, v.at, operand(p, v)); }

lz_tensor *lz_as_array(lz_program *p, lz_value v) {
    lz_tensor *t = lz_as_operand(p, v);
    return lz_node_in(p, t)->weak ? lz_checked(p, v.at, lz_astype(t, lz_dtype_of(t))) : t;
}

lz_tensor *lz_as_array_of(lz_program *p, lz_value v, lz_dtype dtype) {
    if (lz_is_sequence(v))
        return lz_checked(p, v.at, from_lists(p, v, &dtype));
    if (lz_is_real(v))
        v = lz_is_kind(dtype, LZ_INTEGERS) ? lz_int_value(v.at, whole_for(p, v, dtype))
                                           : lz_float_value(v.at, lz_as_real(p, v));
    lz_tensor *t = lz_as_operand(p, v);
    const bool python_complex = v.kind == LZ_VALUE_TENSOR && lz_node_in(p, t)->weak;
    if (python_complex && lz_is_kind(dtype, LZ_INTEGERS | LZ_KIND_FLOAT))
        lz_reject_text(p, v.at, LZ_ERROR_DTYPE, "a complex number does not fit in %s",
                       lz_dtype_name(dtype));
    return lz_checked(p, v.at, lz_astype(t, dtype));
}
