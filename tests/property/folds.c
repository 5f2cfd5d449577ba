// A folded graph has the bits of the same graph built with folding off, on the values where
// tempting identities fail: NaN, infinities, both zeros, and the ends of each dtype's range.
#include "graph/graph.h"
#include "seeds.h"
#include "support/support.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

// Square, so that every tensor can meet every other, and its own transpose.
enum { SIDE = 6, SIZE = SIDE * SIDE, MOST_TENSORS = 24 };

typedef struct builder {
    lz_context *ctx;
    dice dice;
    lz_dtype dtypes[2]; // casts go to and fro between these
    lz_tensor *tensors[MOST_TENSORS];
    int count;
    char story[MOST_TENSORS * 32];
} builder;

static double draw_real(builder *b) {
    static const double NOTABLE[] = {
        0,       -0.0,    1,    -1,    2,     0.5,          -4,           3,
        49,      0.1,     -0.0, 0,     1,     NAN,          INFINITY,     -INFINITY,
        FLT_MAX, DBL_MAX, 1e30, 1e-30, 65504, FLT_TRUE_MIN, DBL_TRUE_MIN, 0x1p127,
        0x1p-127};
    return PICK_FROM(&b->dice, NOTABLE);
}

static lz_tensor *as_drawn_dtype(builder *b, lz_tensor *x) {
    const lz_dtype dtype = PICK_FROM(&b->dice, b->dtypes);
    return lz_astype(lz_is_kind(dtype, LZ_KIND_COMPLEX) ? x : lz_real(x), dtype);
}

static lz_tensor *draw_data(builder *b, bool small) {
    double parts[2 * SIZE];
    for (int i = 0; i < 2 * SIZE; i++)
        parts[i] = small ? pick(&b->dice, 1, 7) : draw_real(b);
    return lz_snapshot(
        as_drawn_dtype(b, lz_from_data(b->ctx, parts, LZ_COMPLEX128, LZ_SHAPE(SIDE, SIDE))));
}

static lz_tensor *draw_constant(builder *b, lz_dtype dtype) {
    const double re = draw_real(b), im = one_in(&b->dice, 2) ? draw_real(b) : 0;
    lz_tensor *value =
        lz_is_kind(dtype, LZ_KIND_COMPLEX) ? lz_complex(b->ctx, re, im) : lz_float(b->ctx, re);
    return lz_broadcast_to(lz_astype(value, dtype), LZ_SHAPE(SIDE, SIDE));
}

static lz_tensor *draw_operand(builder *b, lz_tensor *x) {
    const int choice = pick(&b->dice, 0, 3);
    return choice == 0   ? x
           : choice == 1 ? b->tensors[pick(&b->dice, 0, b->count - 1)]
                         : draw_constant(b, lz_dtype_of(x));
}

// Only ops whose bits are promised, and none that shows the sign of a NaN.
static const struct {
    const char *name;
    lz_tensor *(*unary)(lz_tensor *);
    lz_tensor *(*binary)(lz_tensor *, lz_tensor *);
} OPS[] = {
    {"negative", lz_negative, NULL},
    {"positive", lz_positive, NULL},
    {"conj", lz_conj, NULL},
    {"transpose", lz_matrix_transpose, NULL},
    {"adjoint", lz_adjoint, NULL},
    {"real", lz_real, NULL},
    {"imag", lz_imag, NULL},
    {"square", lz_square, NULL},
    {"floor", lz_floor, NULL},
    {"round", lz_round, NULL},
    {"isnan", lz_isnan, NULL},
    {"isinf", lz_isinf, NULL},
    {"isfinite", lz_isfinite, NULL},
    {"logical_not", lz_logical_not, NULL},
    {"invert", lz_bitwise_invert, NULL},
    {"add", NULL, lz_add},
    {"subtract", NULL, lz_subtract},
    {"multiply", NULL, lz_multiply},
    {"divide", NULL, lz_divide},
    {"floor_divide", NULL, lz_floor_divide},
    {"remainder", NULL, lz_remainder},
    {"maximum", NULL, lz_maximum},
    {"minimum", NULL, lz_minimum},
    {"equal", NULL, lz_equal},
    {"not_equal", NULL, lz_not_equal},
    {"less", NULL, lz_less},
    {"make_complex", NULL, lz_make_complex},
    {"and", NULL, lz_bitwise_and},
    {"or", NULL, lz_bitwise_or},
    {"xor", NULL, lz_bitwise_xor},
    {"logical_and", NULL, lz_logical_and},
    {"logical_or", NULL, lz_logical_or},
    {"left_shift", NULL, lz_bitwise_left_shift},
    {"right_shift", NULL, lz_bitwise_right_shift},
};

static lz_tensor *rearrange(builder *b, lz_tensor *x, lz_tensor *y, const char **name) {
    const int axis = pick(&b->dice, 0, 1), cut = pick(&b->dice, 0, SIDE);
    y = lz_astype(lz_is_kind(lz_dtype_of(x), LZ_KIND_COMPLEX) ? y : lz_real(y), lz_dtype_of(x));
    lz_tensor *pieces[] = {lz_slice(x, axis, 0, cut, 1), lz_slice(y, axis, cut, SIDE, 1)};
    switch (pick(&b->dice, 0, 6)) {
    case 0: *name = "concat"; return lz_concat(pieces, 2, axis);
    case 1: *name = "update"; return lz_set_slice(x, axis, cut, SIDE, 1, pieces[1]);
    case 2: *name = "flip"; return lz_flip(x, &axis, 1);
    case 3:
        *name = "reshape";
        return lz_reshape(lz_matrix_transpose(lz_reshape(x, LZ_SHAPE(cut % 3 + 1, -1))),
                          LZ_SHAPE(SIDE, SIDE));
    case 4: *name = "sum of one"; return lz_sum(lz_expand_dims(x, axis), &axis, 1, false);
    case 5:
        *name = "take";
        return lz_take(x, axis, lz_full(lz_int(b->ctx, cut % SIDE), LZ_INT64, LZ_SHAPE(SIDE)));
    default: *name = "where"; return lz_where(lz_real(draw_operand(b, x)), x, y);
    }
}

// An error tensor where the op does not take those dtypes.
static lz_tensor *draw_op(builder *b, lz_tensor *x, const char **name) {
    const int kind = pick(&b->dice, 0, 7);
    *name = "cast";
    if (kind == 0)
        return as_drawn_dtype(b, x);
    lz_tensor *y = draw_operand(b, x);
    if (kind == 1)
        return rearrange(b, x, y, name);
    // Multiplication and division have the most folds.
    const int op = kind == 2 ? pick(&b->dice, 15, 18) : pick(&b->dice, 0, LZ_COUNT_OF(OPS) - 1);
    *name = OPS[op].name;
    return OPS[op].unary         ? OPS[op].unary(x)
           : one_in(&b->dice, 3) ? OPS[op].binary(y, x)
                                 : OPS[op].binary(x, y);
}

// Starts from data, a constant, or a product that is exact in any order and has no zero part.
static lz_tensor *draw_start(builder *b) {
    const int kind = pick(&b->dice, 0, 3);
    if (kind < 2)
        return draw_data(b, false);
    if (kind == 2)
        return draw_constant(b, b->dtypes[0]);
    lz_tensor *left = draw_data(b, true), *right = lz_real(draw_data(b, true));
    return lz_matmul(left, right);
}

static void build(builder *b, lz_context *ctx, dice d, bool unfolded) {
    lz_graph_of(ctx)->controls.unfolded = unfolded;
    *b = (builder){ctx, d, .count = 1};
    b->dtypes[0] = one_in(&b->dice, 2) ? (lz_dtype)pick(&b->dice, LZ_FLOAT32, LZ_COMPLEX128)
                                       : (lz_dtype)pick(&b->dice, LZ_BOOL, LZ_COMPLEX128);
    b->dtypes[1] =
        one_in(&b->dice, 2) ? b->dtypes[0] : (lz_dtype)pick(&b->dice, LZ_BOOL, LZ_COMPLEX128);
    b->tensors[0] = draw_start(b);
    size_t told = 0;
    for (const int wanted = pick(&b->dice, 2, 10); b->count < wanted;) {
        const int from = one_in(&b->dice, 4) ? pick(&b->dice, 0, b->count - 1) : b->count - 1;
        const char *name;
        lz_tensor *t = draw_op(b, b->tensors[from], &name);
        if (lz_check(t) != LZ_OK)
            continue;
        b->tensors[b->count++] = t;
        told += (size_t)snprintf(b->story + told, sizeof b->story - told, " %s(%d):%s", name, from,
                                 lz_dtype_name(lz_dtype_of(t)));
    }
}

static bool have_same_bits(lz_tensor *a, lz_tensor *b) {
    double parts[2][2 * SIZE];
    uint64_t words[2][SIZE];
    for (int k = 0; k < 2; k++) {
        lz_tensor *t = k ? b : a;
        if (lz_is_kind(lz_dtype_of(t), LZ_EXACT))
            EXPECT_OK(lz_context_of(t),
                      lz_read(lz_astype(t, LZ_UINT64), words[k], LZ_UINT64, SIZE));
        else
            EXPECT_OK(lz_context_of(t),
                      lz_read(lz_astype(t, LZ_COMPLEX128), parts[k], LZ_COMPLEX128, SIZE));
    }
    if (lz_dtype_of(a) != lz_dtype_of(b))
        return false;
    if (lz_is_kind(lz_dtype_of(a), LZ_EXACT))
        return memcmp(words[0], words[1], sizeof words[0]) == 0;
    for (int i = 0; i < 2 * SIZE; i++) {
        const double x = parts[0][i], y = parts[1][i];
        if (isnan(x) ? !isnan(y) : x != y || !signbit(x) != !signbit(y))
            return false;
    }
    return true;
}

static const char *changes_no_bit(lz_context *ctx, dice *d) {
    static builder folded, plain;
    build(&folded, ctx, *d, false);
    const int count = folded.count, first = count - pick(&folded.dice, 1, count);
    if (lz_eval(folded.tensors + first, count - first) != LZ_OK)
        return lz_last_error(ctx);
    build(&plain, ctx, *d, true);
    // One kernel for each op, so that no later pass simplifies across them either.
    lz_set_option(ctx, LZ_OPTION_FUSION, 0);
    for (int i = first; i < count; i++)
        if (!have_same_bits(folded.tensors[i], plain.tensors[i]))
            return folded.story;
    return NULL;
}

Test(folds, change_no_bit_cpu) { check_seeds(changes_no_bit, "cpu", 0, 6000); }
Test(slow_folds, change_no_bit_cpu) { check_seeds(changes_no_bit, "cpu", 0, 300000); }
Test(slow_folds, change_no_bit_cuda) { check_seeds(changes_no_bit, "cuda", 0, 50); }
