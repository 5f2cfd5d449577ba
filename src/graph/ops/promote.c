// Chooses the dtype that an op computes in, and converts its operands. Arrays promote pairwise, as
// in NumPy. A weak scalar matters only if its category (bool, integer, float or complex) is higher
// than every array's. The traits in the op's row of the table then adjust the result.
#include "graph/ops/promote.h"

#include <math.h>

// 0 for bool, 1 for an integer, 2 for a float and 3 for a complex dtype.
static int category_of(lz_dtype dtype) {
    return (dtype > LZ_BOOL) + (dtype >= LZ_FLOAT16) + (dtype >= LZ_COMPLEX64);
}

// The narrowest float that NumPy takes to hold an integer dtype or bool.
static lz_dtype float_for(lz_dtype exact) {
    const int size = lz_dtypes[exact].size;
    return size == 1 ? LZ_FLOAT16 : size == 2 ? LZ_FLOAT32 : LZ_FLOAT64;
}

static lz_dtype complex_for(lz_dtype part) {
    return part == LZ_FLOAT64 ? LZ_COMPLEX128 : LZ_COMPLEX64;
}

static lz_dtype wider(lz_dtype a, lz_dtype b) {
    return lz_dtypes[a].size >= lz_dtypes[b].size ? a : b;
}

static lz_dtype promote_integers(lz_dtype a, lz_dtype b) {
    if (lz_dtypes[a].kind == lz_dtypes[b].kind)
        return wider(a, b);
    const bool a_signed = lz_is_kind(a, LZ_KIND_SIGNED);
    const int size = lz_dtypes[a_signed ? b : a].size;
    if (size == 8)
        return LZ_FLOAT64;
    return wider(a_signed ? a : b, size == 1 ? LZ_INT16 : size == 2 ? LZ_INT32 : LZ_INT64);
}

static lz_dtype promote_floats(lz_dtype a, lz_dtype b) {
    return a != b && lz_dtypes[a].size == lz_dtypes[b].size ? LZ_FLOAT32 : wider(a, b);
}

lz_dtype lz_promote(lz_dtype a, lz_dtype b) {
    if (a == b)
        return a;
    const lz_dtype low = category_of(a) <= category_of(b) ? a : b, high = low == a ? b : a;
    if (low == LZ_BOOL)
        return high;
    if (lz_is_kind(high, LZ_INTEGERS))
        return promote_integers(low, high);
    const bool exact = lz_is_kind(low, LZ_EXACT);
    if (exact && high == LZ_BFLOAT16) // as in JAX, since NumPy has no bfloat16
        return high;
    const lz_dtype part =
        promote_floats(exact ? float_for(low) : lz_dtypes[low].part, lz_dtypes[high].part);
    return lz_is_kind(high, LZ_KIND_COMPLEX) ? complex_for(part) : part;
}

lz_dtype lz_common_dtype(lz_node *const *operands, int count) {
    lz_dtype typed = LZ_BOOL, weak = LZ_BOOL;
    bool any_typed = false;
    for (int i = 0; i < count; i++) {
        const lz_dtype dtype = operands[i]->dtype;
        lz_dtype *highest = operands[i]->weak ? &weak : &typed;
        any_typed |= !operands[i]->weak;
        if (category_of(dtype) > category_of(*highest) ||
            (dtype == LZ_UINT64 && *highest == LZ_INT64))
            *highest = dtype;
    }
    // Promotion is not associative. Starting from the highest category makes int8, uint8 and
    // float16 give float16, where promoting the integers first would give float32.
    for (int i = 0; i < count; i++)
        if (!operands[i]->weak)
            typed = lz_promote(typed, operands[i]->dtype);
    if (category_of(weak) <= category_of(typed))
        return typed;
    if (lz_is_kind(typed, LZ_KIND_FLOAT))
        return complex_for(typed);
    return weak == LZ_UINT64 && any_typed ? LZ_INT64 : weak;
}

// Two arrays go to floats separately, so int8 with uint8 is float16 although their sum is int16.
static lz_dtype float_for_operands(lz_node *const *operands, int count, lz_dtype common) {
    const lz_node *a = operands[0], *b = operands[count - 1];
    return a->weak || b->weak ? float_for(common) : wider(float_for(a->dtype), float_for(b->dtype));
}

// Whether x's dtype is plainly the common one. This is a fast path for the usual case.
static bool decides(const lz_node *x, const lz_node *other) {
    return !x->weak && (other->weak ? category_of(other->dtype) <= category_of(x->dtype)
                                    : other->dtype == x->dtype);
}

lz_dtype lz_operand_dtype(lz_graph *g, lz_op op, lz_node *const *operands) {
    const lz_op_info *info = &lz_ops[op];
    const lz_node *a = operands[0], *b = operands[info->arity - 1];
    lz_dtype dtype = decides(a, b)   ? a->dtype
                     : decides(b, a) ? b->dtype
                                     : lz_common_dtype(operands, info->arity);
    if (info->traits & LZ_ANY_TO_BOOL)
        dtype = LZ_BOOL;
    else if (info->traits & LZ_BOOL_TO_INT8 && dtype == LZ_BOOL)
        dtype = LZ_INT8;
    else if (info->traits & LZ_BOOL_TO_FLOAT16 && dtype == LZ_BOOL)
        dtype = LZ_FLOAT16;
    else if (info->traits & LZ_EXACT_TO_FLOAT64 && lz_is_kind(dtype, LZ_EXACT))
        dtype = LZ_FLOAT64;
    else if (info->traits & LZ_EXACT_TO_FLOAT && lz_is_kind(dtype, LZ_EXACT))
        dtype = float_for_operands(operands, info->arity, dtype);
    if (!lz_is_kind(dtype, info->kinds))
        lz_reject(g, LZ_ERROR_DTYPE, "not defined for %s", lz_dtypes[dtype].name);
    return info->traits & LZ_GIVES_COMPLEX ? lz_dtypes[dtype].machine : dtype;
}

lz_dtype lz_result_dtype(lz_op op, lz_dtype operand_dtype) {
    const lz_trait traits = lz_ops[op].traits;
    return traits & LZ_GIVES_BOOL      ? LZ_BOOL
           : traits & LZ_GIVES_PART    ? lz_dtypes[operand_dtype].part
           : traits & LZ_GIVES_COMPLEX ? complex_for(operand_dtype)
                                       : operand_dtype;
}

lz_node *lz_cast(lz_graph *g, lz_node *x, lz_dtype dtype) {
    x = lz_under_weak_view(x);
    if (x->weak)
        return lz_constant(g, lz_scalar_cast(x->as.value, x->dtype, dtype), dtype, NULL, 0);
    if (x->dtype == dtype)
        return x;
    lz_node candidate = lz_like(LZ_OP_CAST, x, &x, 1);
    candidate.dtype = dtype;
    return lz_make(g, &candidate);
}

static void check_range(lz_graph *g, const lz_node *weak, lz_dtype integer) {
    const char *name = lz_dtypes[integer].name;
    if (weak->dtype == LZ_FLOAT64) {
        const double value = weak->as.value.re.f64;
        if (!(fabs(value) < 0x1p64 && lz_holds(integer, (lz_wide)value)))
            lz_reject(g, LZ_ERROR_VALUE, "%g is out of range for %s", value, name);
        return;
    }
    const lz_wide value = lz_wide_of(weak);
    if (!lz_holds(integer, value))
        lz_reject(g, LZ_ERROR_VALUE, "%s%" PRIu64 " is out of range for %s", value < 0 ? "-" : "",
                  (uint64_t)(value < 0 ? -value : value), name);
}

static void check_kind(lz_graph *g, const lz_node *weak, lz_dtype dtype) {
    if (weak->dtype == LZ_COMPLEX128 && lz_is_kind(dtype, LZ_INTEGERS | LZ_KIND_FLOAT))
        lz_reject(g, LZ_ERROR_DTYPE, "a complex scalar cannot become %s", lz_dtypes[dtype].name);
}

lz_scalar lz_adapt(lz_graph *g, const lz_node *weak, lz_dtype dtype) {
    check_kind(g, weak, dtype);
    if (lz_is_kind(dtype, LZ_INTEGERS))
        check_range(g, weak, dtype);
    return lz_scalar_cast(weak->as.value, weak->dtype, dtype);
}

lz_node *lz_convert(lz_graph *g, lz_node *x, lz_dtype dtype) {
    if (lz_is_weak_constant(x))
        return lz_constant(g, lz_adapt(g, x, dtype), dtype, NULL, 0);
    if (x->weak)
        check_kind(g, x, dtype);
    return lz_cast(g, x, dtype);
}
