// What is folded, what is refused, and what the user is told.
#include "nodes.h"

#include <math.h>

static lz_tensor *matrix(lz_context *ctx, lz_dtype dtype) {
    return lz_placeholder(ctx, dtype, LZ_SHAPE(4, 4));
}

CPU_TEST(folds, keep_constants_virtual_at_any_size) {
    lz_tensor *ones = lz_ones(ctx, LZ_FLOAT64, LZ_SHAPE(1 << 24, 1 << 24));
    lz_tensor *twos = lz_add(ones, lz_int(ctx, 1));
    lz_tensor *moved = lz_tile(lz_roll(lz_matrix_transpose(twos), 0, 5), LZ_SHAPE(2));
    lz_tensor *sum = lz_sum(lz_reshape(moved, LZ_SHAPE(-1)), LZ_ALL_AXES, false);
    cr_assert(lz_is_virtual(sum));
    EXPECT_VALUES(sum, 0x1p50);
    EXPECT_NOTED(sum, LZ_FOLD_CONSTANT_ELEMENTS);
    EXPECT_NOTED(sum, LZ_FOLD_CONSTANT_MOVED);
    EXPECT_NOTED(sum, LZ_FOLD_CONSTANT_REDUCED);
    EXPECT_VALUES(lz_index(lz_index(lz_matmul(twos, twos), 0, 7), 0, 9), 0x1p26);
    EXPECT_VALUES(lz_std(twos, LZ_ALL_AXES, false, 0), 0);
    EXPECT_VALUES(lz_argmax(twos, LZ_ALL_AXES, false), 0);
    cr_expect(lz_is_virtual(lz_concat((lz_tensor *[]){ones, ones}, 2, 0)));
    cr_expect(lz_is_virtual(lz_fill_range(ones, 1, 3, 5, lz_int(ctx, 1))));
}

CPU_TEST(folds, reduce_constants_as_kernels_would) {
    lz_tensor *i = lz_full(lz_complex(ctx, 0, 1), LZ_COMPLEX64, LZ_SHAPE(1000003));
    EXPECT_CLOSE(lz_prod(i, LZ_ALL_AXES, false), 1e-9, 0, -1);
    EXPECT_VALUES(lz_max(lz_conj(i), LZ_ALL_AXES, false), 0, -1);
    EXPECT_VALUES(lz_prod(lz_full(lz_int(ctx, 2), LZ_INT8, LZ_SHAPE(64)), LZ_AXES(0), false), 0);
    lz_tensor *zeros = lz_full(lz_float(ctx, -0.0), LZ_FLOAT32, LZ_SHAPE(3));
    EXPECT_VALUES(lz_sum(zeros, LZ_ALL_AXES, false), 0.0);
    lz_tensor *twos = lz_full(lz_int(ctx, 2), LZ_INT32, LZ_SHAPE(3));
    EXPECT_ERROR(lz_pow(twos, lz_negative(twos)), LZ_ERROR_VALUE, "negative");
}

CPU_TEST(folds, drop_exact_identities) {
    lz_tensor *x = matrix(ctx, LZ_FLOAT32), *n = matrix(ctx, LZ_INT32);
    lz_tensor *zero = lz_int(ctx, 0), *one = lz_int(ctx, 1);
    lz_tensor *same_as_x[] = {lz_multiply(one, x),
                              lz_divide(x, one),
                              lz_subtract(x, zero),
                              lz_add(x, lz_float(ctx, -0.0)),
                              lz_negative(lz_multiply(x, lz_int(ctx, -1))),
                              lz_maximum(x, x),
                              lz_pow(x, one),
                              lz_real(lz_make_complex(x, lz_exp(x))),
                              lz_where(one, x, lz_exp(x)),
                              lz_where(n, x, x),
                              lz_astype(lz_astype(x, LZ_FLOAT64), LZ_FLOAT32),
                              lz_set_slice(lz_exp(x), 0, 0, 4, 1, x)};
    for (int i = 0; i < LZ_COUNT_OF(same_as_x); i++)
        cr_expect(same_as_x[i]->node == x->node, "identity %d", i);
    EXPECT_SAME_NODE(lz_floor(lz_bitwise_and(lz_add(n, zero), lz_int(ctx, -1))), n);
    EXPECT_SAME_NODE(lz_multiply(n, zero), lz_subtract(n, n));
    EXPECT_SAME_NODE(lz_divide(x, lz_int(ctx, 8)), lz_multiply(x, lz_float(ctx, 0.125)));
    EXPECT_SAME_NODE(lz_pow(x, lz_int(ctx, 3)), lz_multiply(x, lz_square(x)));
    EXPECT_SAME_NODE(lz_pow(x, lz_float(ctx, 0.5)), lz_sqrt(x));
    EXPECT_SAME_NODE(lz_pow(x, lz_int(ctx, -1)), lz_reciprocal(x));
}

CPU_TEST(folds, refuse_what_would_change_bits) {
    lz_tensor *x = matrix(ctx, LZ_FLOAT32), *z = matrix(ctx, LZ_COMPLEX64);
    EXPECT_OP(lz_add(x, lz_int(ctx, 0)), LZ_OP_ADD);
    EXPECT_OP(lz_multiply(x, lz_int(ctx, 0)), LZ_OP_MULTIPLY);
    EXPECT_OP(lz_subtract(x, x), LZ_OP_SUBTRACT);
    EXPECT_OP(lz_divide(x, lz_int(ctx, 3)), LZ_OP_DIVIDE);
    EXPECT_OP(lz_divide(x, lz_float(ctx, 0x1p-140)), LZ_OP_DIVIDE);
    EXPECT_OP(lz_pow(x, lz_full_like(x, lz_float(ctx, 0.5))), LZ_OP_POW);
    EXPECT_OP(lz_multiply(z, lz_int(ctx, 1)), LZ_OP_MULTIPLY);
    EXPECT_OP(lz_add(lz_conj(z), lz_conj(z)), LZ_OP_ADD);
    EXPECT_OP(lz_astype(lz_astype(x, LZ_FLOAT16), LZ_FLOAT32), LZ_OP_CAST);
    EXPECT_OP(lz_astype(lz_astype(matrix(ctx, LZ_INT64), LZ_FLOAT64), LZ_INT64), LZ_OP_CAST);
    EXPECT_OP(lz_multiply(lz_matmul(x, x), lz_int(ctx, 0)), LZ_OP_MULTIPLY);
    EXPECT_OP(lz_multiply(lz_matmul(x, x), lz_float(ctx, INFINITY)), LZ_OP_MULTIPLY);
}

CPU_TEST(folds, compose_views_and_cancel_conjugates) {
    lz_tensor *x = matrix(ctx, LZ_FLOAT32), *z = matrix(ctx, LZ_COMPLEX64);
    EXPECT_SAME_NODE(lz_adjoint(lz_matrix_transpose(lz_conj(x))), x);
    EXPECT_SAME_NODE(lz_matrix_transpose(lz_conj(lz_adjoint(z))), z);
    EXPECT_SAME_NODE(lz_flip(lz_slice(x, 1, -1, INT64_MIN, -1), LZ_AXES(1)), x);
    EXPECT_SAME_NODE(lz_reshape(lz_expand_dims(lz_reshape(x, LZ_SHAPE(16)), 0), LZ_SHAPE(4, 4)), x);
    EXPECT_SAME_NODE(lz_reshape(x, LZ_SHAPE(4, 1, 4)), lz_expand_dims(x, 1));
    EXPECT_SAME_NODE(lz_index_at(x, 0, lz_int(ctx, -1)), lz_index(x, 0, 3));
    EXPECT_SAME_NODE(lz_conj(lz_negative(lz_conj(z))), lz_negative(z));
    EXPECT_SAME_NODE(lz_abs(lz_conj(z)), lz_abs(z));
    EXPECT_SAME_NODE(lz_conj(lz_where(x, lz_conj(z), lz_adjoint(z))),
                     lz_where(x, z, lz_matrix_transpose(z)));
}

CPU_TEST(folds, move_views_into_products) {
    lz_tensor *a = matrix(ctx, LZ_COMPLEX64), *b = matrix(ctx, LZ_COMPLEX64);
    lz_tensor *product = lz_matmul(a, b), *i = lz_complex(ctx, 0, 1);
    EXPECT_SAME_NODE(lz_adjoint(lz_matmul(lz_adjoint(b), lz_adjoint(a))), product);
    EXPECT_SAME_NODE(lz_conj(lz_matmul(lz_conj(a), lz_conj(b))), product);
    EXPECT_SAME_NODE(lz_matrix_transpose(product),
                     lz_matmul(lz_matrix_transpose(b), lz_matrix_transpose(a)));
    const lz_tensor *scaled = lz_matrix_transpose(lz_multiply(i, product));
    EXPECT_SAME_NODE(scaled, lz_multiply(i, lz_matrix_transpose(product)));
    EXPECT_NOTED(scaled, LZ_FOLD_PRODUCT_TRANSPOSED);
}

CPU_TEST(folds, are_noted_only_where_the_user_wrote_them) {
    lz_tensor *x = matrix(ctx, LZ_FLOAT32), *one = lz_int(ctx, 1);
    cr_expect_eq(lz_folds_of(lz_exp(lz_multiply(x, one))), 1ull << LZ_FOLD_TIMES_ONE);
    cr_expect_eq(lz_folds_of(lz_exp(x)), 0);
    cr_expect_eq(lz_folds_of(lz_std(lz_add(x, one), LZ_AXES(0), false, 0)), 0);
    cr_expect_eq(lz_folds_of(lz_arange(lz_int(ctx, 0), lz_int(ctx, 9), one, LZ_INT64)), 0);
    cr_expect_str_eq(lz_fold_name(LZ_FOLD_CONJ_TWICE), "conj(conj(x)) = x");
    cr_expect(!lz_fold_name(LZ_FOLD_COUNT));
}

CPU_TEST(compositions, share_their_parts) {
    lz_tensor *x = matrix(ctx, LZ_FLOAT32);
    lz_std(x, LZ_AXES(0), false, 0);
    const size_t before = lz_graph_of(ctx)->node_count;
    lz_mean(x, LZ_AXES(0), true);
    cr_expect_eq(lz_graph_of(ctx)->node_count, before);
    EXPECT_SAME_NODE(lz_max(lz_expand_dims(x, 1), LZ_AXES(1), false), x);
    EXPECT_OP(lz_uniform(ctx, 0, 1, 3, LZ_FLOAT32, LZ_SHAPE(4, 4)), LZ_OP_RANDOM);
}

DEVICE_TEST(folds, leave_one_product_for_all_its_forms) {
    lz_tensor *a = lz_variable(lz_uniform(ctx, -1, 1, 1, LZ_COMPLEX128, LZ_SHAPE(24, 20)));
    lz_tensor *b = lz_variable(lz_uniform(ctx, -1, 1, 2, LZ_COMPLEX128, LZ_SHAPE(20, 24)));
    lz_tensor *product = lz_matmul(a, b), *target = lz_variable(product);
    const char *const forms = "(2j*x).H + x*(x/3) - x.T";
    lz_tensor *all = FORMULA(forms, product);
    EXPECT_SAME(all, FORMULA(forms, target), 1e-12);
    cr_expect_leq(lz_plan_cost(lz_compile(&target, &all, 1), LZ_COST_LIBRARY_CALLS), 1);
}
