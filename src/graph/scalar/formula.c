// Wraps a builder's callbacks, filling in each primitive's dtypes from the formula's.
#include "graph/scalar/formula.h"

lz_ref lz_formula_number(lz_formula f, double value) {
    return f.builder->constant(f.builder, f.dtype, lz_word_of(f.dtype, value));
}

lz_ref lz_formula_apply(lz_formula f, lz_op op, lz_ref a, lz_ref b) {
    const lz_primitive primitive = {op, f.dtype,
                                    lz_ops[op].traits & LZ_GIVES_BOOL ? LZ_BOOL : f.dtype};
    return f.builder->apply(f.builder, primitive, (lz_ref[3]){a, b});
}

lz_ref lz_formula_convert(lz_builder *builder, lz_op op, lz_dtype from, lz_dtype to, lz_ref a) {
    return from == to ? a : builder->apply(builder, (lz_primitive){op, from, to}, (lz_ref[3]){a});
}

lz_ref lz_formula_choose(lz_formula f, lz_ref condition, lz_ref yes, lz_ref no) {
    const lz_primitive where = {LZ_OP_WHERE, f.dtype, f.dtype};
    return f.builder->apply(f.builder, where, (lz_ref[3]){condition, yes, no});
}
