// The node: immutable, interned, and counted. Broadcasts and casts are nodes of their own, so the
// operands of an elementwise node all have its shape, and one dtype (a where's condition aside).
//
// Every node without elements is a constant, so later passes never meet an empty axis.
#ifndef LZ_GRAPH_NODE_H
#define LZ_GRAPH_NODE_H

#include "graph/op.h"
#include "graph/routine.h"

// A leaf's memory, which belongs to the runtime.
typedef struct lz_storage lz_storage;

// Besides the elementwise ops, with their operands:
//
// ERROR: no value, but a `status` and a `message`.
// LEAF: what `storage` holds. Never merged with another leaf.
// CONSTANT: `value` everywhere.
// IOTA: 0, 1, 2, ... as a 1-d int64.
// RANDOM(0-d uint64 seed): at row-major position i, Philox word i as a uint32; that word * 2^-32 +
//     2^-33 as a float32; or words 2i (low) and 2i + 1 as a uint64.
// VIEW(x): x at the place that lz_view_row gives, conjugated if `conjugate`.
// RESHAPE(x): x's elements in row-major order.
// CONCAT(two or more pieces): the pieces in order along `axis`.
// UPDATE(x, values[, start]): x, with values (of its rank and dtype) at the place that
//     lz_update_starts and lz_update_steps give. A 0-d int64 start is added on `axis`; a fault if
//     that leaves x, which then stays whole.
// GATHER(x, int64 indices): x with its position on `axis` read from indices, which has the node's
//     shape; so has x on other axes. A fault outside [0, length). Where each position picks a
//     window of an original axis, the node's one number is the windows' length.
// REDUCE(x): x combined by `combine` over the bits of `axes`,
//     which keep length 1. x has the node's dtype: a machine dtype, or complex if added, or narrow
//     if compared.
// ARG_REDUCE(real x): the first place on `axis` of the maximum or minimum (`combine`), NaN winning,
//     as an int64. The axis keeps length 1.
// MATMUL(a[..m,k], b[..k,n]): their product. All three have one dtype, a machine or complex one,
//     and the same leading axes.
// CALL(operands...): one use of `routine`. It has no elements of its own, and counts as a 0-d bool.
//     Its numbers are the routine's parameters and then its results' types. Alone among nodes, it
//     may have empty operands.
// RESULT(call): the call's result number `result`.
typedef struct lz_attributes {
    union {
        lz_scalar value;
        lz_storage *storage;
        struct {
            lz_status status;
            const char *message;
        };
        struct {
            lz_combiner combine;
            int axis;
            union {
                struct {
                    uint32_t axes;
                    uint32_t conjugate;
                };
                const char *origin; // of a node that can fault: the public op that made it
            };
        };
        struct {
            lz_routine routine;
            int parameter_count, result_count;
        };
        int result;
    };
} lz_attributes;

// What makes a node the node that it is. Attributes that an op does not use are zero.
typedef struct lz_node {
    lz_op op;
    lz_dtype dtype;
    int rank, operand_count, number_count;
    bool weak; // a 0-d constant that adapts to other operands' dtypes
    const int64_t *shape;
    struct lz_node *const *operands;
    const int64_t *numbers; // attributes whose size depends on rank
    lz_attributes as;

    // The rest is filled in when the node is interned.
    int64_t size;    // the product of shape
    uint64_t serial; // larger than its operands'
    int64_t uses;    // by nodes, handles and plans; negative for a node that is never freed
    uint64_t hash;
    struct lz_node *next, *older; // private to the graph: its table, and the newest nodes
    int position;                 // only in a walk's copy of a node; see walk.h
} lz_node;

static inline bool lz_same_scalar(lz_scalar a, lz_scalar b) {
    return a.re.u64 == b.re.u64 && a.im.u64 == b.im.u64;
}

// A view reads its operand's axis `from` at row[rank] + the sum of row[i] * position[i]. That
// covers slices, transposes, broadcasts, diagonals and windows, and views compose as matrices.
// The column of an axis of length 1 is zero.
static inline const int64_t *lz_view_row(const lz_node *view, int from) {
    return view->numbers + (ptrdiff_t)from * (view->rank + 1);
}

// An update puts values[i] at starts + i * steps on each axis. Steps are positive.
static inline const int64_t *lz_update_starts(const lz_node *update) { return update->numbers; }
static inline const int64_t *lz_update_steps(const lz_node *update) {
    return update->numbers + update->rank;
}

// A result's type takes this many of a call's numbers: its dtype, its rank and its shape.
enum { LZ_NUMBERS_IN_TYPE = 2 + LZ_MAX_RANK };

static inline lz_type lz_result_type(const lz_node *call, int result) {
    const int64_t *type =
        call->numbers + call->as.parameter_count + (ptrdiff_t)result * LZ_NUMBERS_IN_TYPE;
    return (lz_type){(lz_dtype)type[0], type + 2, (int)type[1]};
}

// Whether a node is a matrix product times a constant. Folding writes a factor of -1 as a negation.
static inline bool lz_is_scaled_product(const lz_node *node) {
    const bool scales = node->op == LZ_OP_NEGATIVE ||
                        (node->op == LZ_OP_MULTIPLY && node->operands[1]->op == LZ_OP_CONSTANT);
    return scales && node->operands[0]->op == LZ_OP_MATMUL;
}

#endif
