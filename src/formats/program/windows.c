// Finds the length of a slice whose bounds depend on data, such as 2*i:2*(i + 1). Each bound is
// written as base * scale + offset, so that two with one base and scale can be subtracted.
#include "formats/program/program.h"

static bool is_constant(const lz_node *node, uint64_t *value) {
    if (node->op != LZ_OP_CONSTANT)
        return false;
    const bool narrow = lz_dtypes[node->dtype].machine == LZ_INT32;
    *value = narrow ? (uint64_t)node->as.value.re.i32 : node->as.value.re.u64;
    return true;
}

// A node in terms of its operand, if it adds a constant to that or multiplies it by one. Otherwise
// the node is its own base.
static lz_affine one_step(const lz_node *node) {
    const lz_op op = node->op;
    if (op != LZ_OP_ADD && op != LZ_OP_SUBTRACT && op != LZ_OP_MULTIPLY)
        return (lz_affine){node, 1, 0};
    uint64_t constant;
    const bool first = op != LZ_OP_SUBTRACT && is_constant(node->operands[0], &constant);
    if (!first && !is_constant(node->operands[1], &constant))
        return (lz_affine){node, 1, 0};
    if (op == LZ_OP_MULTIPLY)
        return (lz_affine){node->operands[first], constant, 0};
    return (lz_affine){node->operands[first], 1, op == LZ_OP_ADD ? constant : -constant};
}

// Every node's form is kept, so that `i = i + 1` is followed once, not once for each later slice.
static lz_affine affine_of(lz_program *p, const char *at, const lz_node *node) {
    // Going down, each new node gets its form in terms of the next.
    const int first_new = p->forms.count;
    int place;
    while ((place = lz_intern(&p->form_serials, &node->serial, sizeof node->serial)) ==
           p->forms.count) {
        lz_count_items(p, at, 1);
        LZ_PUSH(&p->arena, p->forms, one_step(node));
        node = p->forms.items[place].base;
    }
    // Coming back up, each gets it in terms of the last one's base.
    lz_affine inner = p->forms.items[place];
    for (int i = p->forms.count; i-- > first_new;) {
        const lz_affine outer = p->forms.items[i];
        inner = (lz_affine){inner.base, outer.scale * inner.scale,
                            outer.scale * inner.offset + outer.offset};
        p->forms.items[i] = inner;
    }
    return inner;
}

// Python counts each bound from the end if it is negative, so i - 1:i is empty for i = 0, and a
// narrow integer can wrap between the two. Such a slice starts out of range, and so is reported.
static lz_tensor *checked_start(lz_program *p, lz_tensor *start, lz_tensor *stop, int64_t length) {
    lz_tensor *is_window = lz_not_equal(stop, lz_int(p->ctx, 0));
    start = lz_astype(start, lz_dtype_of(start) == LZ_UINT64 ? LZ_UINT64 : LZ_INT64);
    if (lz_dtypes[lz_dtype_of(stop)].size < 8)
        is_window =
            lz_logical_and(is_window, lz_equal(lz_subtract(stop, start), lz_int(p->ctx, length)));
    return lz_where(is_window, start, lz_int(p->ctx, INT64_MAX));
}

lz_window lz_window_between(lz_program *p, const char *at, lz_tensor *start, lz_tensor *stop) {
    const lz_affine from = affine_of(p, at, lz_node_in(p, start));
    const lz_affine to = affine_of(p, at, lz_node_in(p, stop));
    const int64_t length = (int64_t)(to.offset - from.offset);
    // A stop before the start is not always empty: i:i - 2 is 1:-1 for i = 1.
    if (from.base != to.base || from.scale != to.scale || length < 0)
        return (lz_window){.start = NULL};
    return (lz_window){checked_start(p, start, stop, length), length};
}
