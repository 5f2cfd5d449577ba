// NumPy 2's type promotion, and weak scalars. A weak scalar is held as a bool, int64, float64 or
// complex128, or as a uint64 if it is too large for an int64.
#ifndef LZ_GRAPH_OPS_PROMOTE_H
#define LZ_GRAPH_OPS_PROMOTE_H

#include "graph/build.h"
#include "graph/scalar/python_arithmetic.h"

lz_dtype lz_promote(lz_dtype a, lz_dtype b);

// The dtype that operands share. A weak one counts only if it is of a higher kind than the rest.
lz_dtype lz_common_dtype(lz_node *const *operands, int count);

// The dtype that an op of the table converts its operands to. Rejects one that it does not take.
lz_dtype lz_operand_dtype(lz_graph *g, lz_op op, lz_node *const *operands);
lz_dtype lz_result_dtype(lz_op op, lz_dtype operand_dtype);

// These return x in that dtype, and no longer weak. lz_cast always succeeds. lz_convert rejects a
// weak constant that the dtype cannot hold, as NumPy rejects such a Python number.
lz_node *lz_cast(lz_graph *g, lz_node *x, lz_dtype dtype);
lz_node *lz_convert(lz_graph *g, lz_node *x, lz_dtype dtype);

// The value that lz_convert gives a weak constant.
lz_scalar lz_adapt(lz_graph *g, const lz_node *weak, lz_dtype dtype);

lz_node *lz_weak_int(lz_graph *g, lz_wide value);
lz_node *lz_weak_float(lz_graph *g, double value);

// A weak scalar with the value of a 0-d node, which has one of the dtypes that those are held as.
lz_node *lz_weaken(lz_graph *g, lz_node *x);

// An operator on weak constants, as Python has it.
lz_node *lz_weak_apply(lz_graph *g, lz_op op, lz_node *const *operands);

// Whether x is one real number that depends on no data.
static inline bool lz_is_real_number(const lz_node *x) {
    return x->op == LZ_OP_CONSTANT && x->rank == 0 && lz_is_kind(x->dtype, LZ_REALS);
}

// The value of an integer or bool constant.
static inline lz_wide lz_wide_of(const lz_node *constant) {
    return lz_scalar_to_wide(constant->as.value, constant->dtype);
}

#endif
