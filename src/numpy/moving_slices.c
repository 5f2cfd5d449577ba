// Takes the bounds of a slice that depend on data, such as 2*i:2*(i + 1), and gives its length if
// that is constant.
//
// Whenever the front end adds a constant to a 0-d integer, or multiplies it by one, it records the
// result's affine form: base * scale + offset. Two bounds with the same base and scale differ by a
// constant. The forms come from the operations that the caller asked for, and not from the nodes
// that the graph made of them, so folds cannot hide them.
//
// The record is keyed by a tensor's identity. The graph is hash-consed, so a form survives copies
// and updates in place, and an expression that is written twice, as in k[0]:k[0] + 4, is one base.
// A fold can therefore only add to what is accepted, by making two different expressions one base.
#include "graph/fault.h"
#include "graph/ops/promote.h"
#include "numpy/internal.h"

static uint64_t identity_of(const lz_tensor *t) { return t->node->serial; }

// A tensor that has no record is its own base.
static lz_py_affine form_of(const lz_numpy *np, const lz_tensor *t) {
    const uint64_t identity = identity_of(t);
    const int index = lz_find_interned(&np->affine_tensors, &identity, sizeof identity);
    return index < 0 ? (lz_py_affine){identity, 1, 0} : np->affine_forms.items[index];
}

// Keeps a tensor's first form. The new one is stored before its key, so that running out of memory
// cannot leave a key without a form.
static void record(lz_numpy *np, const lz_tensor *t, lz_py_affine form) {
    const uint64_t identity = identity_of(t);
    np->affine_forms.count = np->affine_tensors.entries.count;
    LZ_PUSH(&np->arena, np->affine_forms, form);
    lz_intern(&np->affine_tensors, &identity, sizeof identity);
}

static bool is_constant(const lz_tensor *t) { return lz_is_real_number(t->node); }

void lz_py_note_arithmetic(lz_numpy *np, lz_op op, lz_tensor *a, lz_tensor *b, lz_tensor *result) {
    if (op != LZ_OP_ADD && op != LZ_OP_SUBTRACT && op != LZ_OP_MULTIPLY)
        return;
    if (lz_rank(result) || lz_check(result) != LZ_OK ||
        !lz_is_kind(lz_dtype_of(result), LZ_INTEGERS))
        return;
    const bool constant_first = op != LZ_OP_SUBTRACT && is_constant(a);
    lz_tensor *variable = constant_first ? b : a;
    const lz_tensor *constant = constant_first ? a : b;
    if (!is_constant(constant) || is_constant(variable))
        return;
    // Promotion starts a new base, since the narrower arithmetic before it may have wrapped.
    if (lz_dtype_of(variable) != lz_dtype_of(result))
        variable = lz_py_checked(np, NULL, lz_astype(variable, lz_dtype_of(result)));
    lz_py_affine form = form_of(np, variable);
    const uint64_t c = (uint64_t)lz_wide_of(constant->node);
    if (op == LZ_OP_MULTIPLY)
        form = (lz_py_affine){form.base, form.scale * c, form.offset * c};
    else
        form.offset += op == LZ_OP_ADD ? c : -c;
    record(np, result, form);
}

// For some data, Python's slice would be shorter than `length`. Negative bounds count from the end,
// so i - 1:i is empty for i = 0, and a narrow integer can wrap between the two bounds. In those
// cases this gives a start that is out of range, so that the run reports a fault.
static lz_tensor *checked_start(lz_numpy *np, lz_tensor *start, lz_tensor *stop, int64_t length) {
    lz_context *ctx = np->ctx;
    start = lz_astype(start, lz_dtype_of(start) == LZ_UINT64 ? LZ_UINT64 : LZ_INT64);
    if (lz_dtypes[lz_dtype_of(stop)].size < 8)
        start = lz_where(lz_equal(lz_subtract(stop, start), lz_int(ctx, length)), start,
                         lz_int(ctx, LZ_SLICE_WRAPS_AROUND));
    return lz_where(lz_not_equal(stop, lz_int(ctx, 0)), start, lz_int(ctx, LZ_SLICE_STOPS_AT_ZERO));
}

lz_py_moving_slice lz_py_slice_between(lz_numpy *np, lz_tensor *start, lz_tensor *stop) {
    const lz_py_affine from = form_of(np, start), to = form_of(np, stop);
    const int64_t length = (int64_t)(to.offset - from.offset);
    // A stop before the start is not always empty: i:i - 2 is 1:-1 for i = 1.
    if (from.base != to.base || from.scale != to.scale || length < 0)
        return (lz_py_moving_slice){.start = NULL};
    return (lz_py_moving_slice){checked_start(np, start, stop, length), length};
}
