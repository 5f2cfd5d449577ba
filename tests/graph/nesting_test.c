// Ops may be built inside ops, and walks taken inside walks.
#include "graph/build.h"
#include "graph/walk.h"
#include "support/support.h"

// Tries a reshape that fails, goes on with a negation, and then perhaps fails itself.
static lz_tensor *outer_op(lz_tensor *x, bool fails) {
    LZ_BEGIN(g, x);
    lz_node *unheld = lz_constant(g, (lz_scalar){{.i32 = 7}, {0}}, LZ_INT32, LZ_SHAPE(3));
    EXPECT_ERROR(lz_reshape(x, LZ_SHAPE(100)), LZ_ERROR_SHAPE, "reshape");
    lz_node *operands[] = {lz_negative(x)->node, unheld};
    if (fails)
        lz_reject(g, LZ_ERROR_VALUE, "as asked");
    lz_node sum = lz_like(LZ_OP_ADD, unheld, operands, 2);
    return lz_end(g, lz_make(g, &sum));
}

CPU_TEST(nesting, an_inner_op_neither_ends_the_outer_nor_frees_its_nodes) {
    lz_tensor *x = test_counting(ctx, LZ_INT32, LZ_SHAPE(3));
    EXPECT_VALUES(outer_op(x, false), 7, 6, 5);
    EXPECT_ERROR(outer_op(x, true), LZ_ERROR_VALUE, "outer_op");
}

CPU_TEST(nesting, a_walk_is_untouched_by_another_over_the_same_nodes) {
    lz_heap heap = {0};
    lz_arena arena = {.heap = &heap};
    lz_tensor *x = lz_exp(test_counting(ctx, LZ_FLOAT32, LZ_SHAPE(3)));
    lz_tensor *y = lz_sin(test_counting(ctx, LZ_FLOAT32, LZ_SHAPE(3)));
    lz_node *root;
    const lz_walk both = lz_walk_from(&arena, &lz_subtract(x, y)->node, 1, &root);
    cr_expect_eq(lz_walk_from(&arena, &y->node, 1, &root).count, 2);
    cr_assert_eq(both.count, 5);
    for (int position = 0; position < both.count; position++)
        cr_expect_eq(both.items[position]->position, position);
    lz_arena_clear(&arena);
}
