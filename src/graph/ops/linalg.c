// Norms, traces and NumPy's other small linear algebra.
//
// Each op here takes handles and gives a handle. It is a composition of other public ops inside a
// scope, which ends the intermediate handles. Errors pass through those ops like any other value,
// so a message names the op that failed, such as matmul for a dot product.
#include "base/numbers.h"
#include "graph/ops/promote.h"

#include <lazuli/lazuli.h>

static lz_scope scope_for(lz_tensor *a, lz_tensor *b) {
    return lz_scope_begin((lz_context *)lz_graph_of_tensors((lz_tensor *[]){a, b}, 2));
}

lz_tensor *lz_norm(lz_tensor *x, const int *axes, int count, bool keepdims) {
    const lz_scope scope = scope_for(x, x);
    const lz_dtype dtype = lz_is_kind(lz_dtype_of(x), LZ_INEXACT) ? lz_dtype_of(x) : LZ_FLOAT64;
    // Squares need twice the exponent range, and bfloat16 already has all of float32's.
    x = lz_astype(x, dtype == LZ_BFLOAT16 ? LZ_FLOAT64 : lz_promote(dtype, LZ_FLOAT32));
    lz_tensor *squares = lz_real(lz_multiply(lz_conj(x), x));
    lz_tensor *root = lz_sqrt(lz_sum(squares, axes, count, keepdims));
    return lz_scope_return(scope, lz_astype(root, lz_dtypes[dtype].part));
}

lz_tensor *lz_trace(lz_tensor *x, int axis1, int axis2, int64_t shift, lz_dtype dtype) {
    const lz_scope scope = scope_for(x, x);
    lz_tensor *diagonal = lz_astype(lz_diagonal(x, axis1, axis2, shift), dtype);
    return lz_scope_return(scope, lz_astype(lz_sum(diagonal, LZ_AXES(-1), false), dtype));
}

// Unlike an operator, a NumPy function gives a weak scalar its default dtype first.
static lz_tensor *typed(lz_tensor *x) {
    return x && x->node->weak ? lz_astype(x, lz_dtype_of(x)) : x;
}

lz_tensor *lz_dot(lz_tensor *a, lz_tensor *b) {
    if (lz_rank(a) && lz_rank(b))
        return lz_rank(b) <= 2 ? lz_matmul(a, b) : lz_tensordot(a, b, LZ_AXES(-1), LZ_AXES(-2));
    const lz_scope scope = scope_for(a, b);
    a = typed(a);
    return lz_scope_return(scope, lz_multiply(a, typed(b)));
}

lz_tensor *lz_vdot(lz_tensor *a, lz_tensor *b) {
    const lz_scope scope = scope_for(a, b);
    a = lz_reshape(a, LZ_SHAPE(-1));
    return lz_scope_return(scope, lz_vecdot(a, lz_reshape(b, LZ_SHAPE(-1)), 0));
}

static lz_tensor *refuse_diag(lz_tensor *x) {
    lz_graph *const g = lz_graph_of_tensors(&x, 1);
    LZ_BEGIN_WITH(g, "lz_diag", &x, 1);
    lz_reject(g, LZ_ERROR_SHAPE, "one or two axes are needed");
}

lz_tensor *lz_diag(lz_tensor *x, int64_t shift) {
    shift = lz_larger(shift, -INT64_MAX); // so that it can be negated
    if (lz_rank(x) != 1)
        return lz_rank(x) == 2 ? lz_diagonal(x, 0, 1, shift) : refuse_diag(x);
    // Every row holds the padded vector, and a mask keeps one element of each.
    lz_context *ctx = lz_context_of(x);
    const lz_scope scope = lz_scope_begin(ctx);
    lz_tensor *zero = lz_zeros(ctx, lz_dtype_of(x), LZ_SCALAR_SHAPE);
    lz_tensor *row = lz_pad(x, LZ_SHAPE(lz_larger(shift, 0), lz_larger(-shift, 0)), zero);
    lz_tensor *mask = lz_eye(ctx, lz_size(row), lz_size(row), shift, LZ_BOOL);
    return lz_scope_return(scope, lz_where(mask, row, zero));
}
