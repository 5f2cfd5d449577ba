// The NumPy front end without the parser, driven as a language binding would drive it. Origins are
// addresses of unrelated objects, to show that nothing reads through them.
#include "numpy/numpy.h"
#include "support/support.h"

// A test whose body sees an environment `np`, and must raise nothing.
#define NUMPY_TEST(name)                                               \
    static void name(lz_numpy *np, void *unused);                      \
    CPU_TEST(front_end, name) { EXPECT_OK(ctx, run_once(ctx, name)); } \
    static void name(lz_numpy *np, __attribute__((unused)) void *unused)

static lz_status run_once(lz_context *ctx, void (*body)(lz_numpy *np, void *state)) {
    lz_numpy np;
    lz_numpy_open(&np, ctx);
    const lz_status status = lz_numpy_run(&np, "test", body, NULL);
    lz_numpy_close(&np);
    return status;
}

#define VALUES(...) LZ_LIST_OF(lz_py_value, __VA_ARGS__)

static lz_py_value integer(lz_wide whole) { return lz_py_int(NULL, whole); }
static lz_py_name name_of(const char *text) { return (lz_py_name){.text = lz_span_of(text)}; }

static lz_py_value numpys(const char *name) {
    lz_py_value found;
    cr_assert(lz_py_find_name(lz_span_of(name), NULL, &found), "%s", name);
    return found;
}

static lz_py_value call(lz_numpy *np, lz_py_value callee, const lz_py_value *values, int count) {
    return lz_py_invoke(np, NULL, callee, (lz_py_arguments){.values = values, .count = count});
}

static lz_py_value slice(lz_numpy *np, lz_py_value start, lz_py_value stop) {
    return lz_py_collect(np, NULL, LZ_PY_SLICE, VALUES(start, stop, lz_py_none(NULL)));
}

// float32 [[0 1 2] [3 4 5]]
static lz_py_value matrix(lz_numpy *np) {
    return lz_py_from_tensor(np, NULL, test_counting(np->ctx, LZ_FLOAT32, LZ_SHAPE(2, 3)));
}

NUMPY_TEST(binds_positions_and_keywords) {
    const lz_py_value values[] = {matrix(np), integer(-1), lz_py_bool(NULL, true)};
    const lz_py_name keyword = name_of("keepdims");
    const lz_py_value sums =
        lz_py_invoke(np, NULL, numpys("sum"), (lz_py_arguments){values, &keyword, 3, 1});
    EXPECT_TYPE(lz_py_as_operand(np, sums), LZ_FLOAT32, LZ_SHAPE(2, 1));
    EXPECT_VALUES(lz_py_as_operand(np, sums), 3, 12);
}

NUMPY_TEST(converts_lists_and_dtype_names) {
    const lz_py_value list =
        lz_py_collect(np, NULL, LZ_PY_LIST, VALUES(integer(1), lz_py_float(NULL, 2.5)));
    const lz_py_value dtype = {LZ_PY_STRING, .string = lz_span_of("int8")};
    lz_tensor *t = lz_py_as_operand(np, call(np, numpys("asarray"), VALUES(list, dtype)));
    EXPECT_TYPE(t, LZ_INT8, LZ_SHAPE(2));
    EXPECT_VALUES(t, 1, 2);
}

NUMPY_TEST(gives_attributes_methods_and_members) {
    const lz_py_value x = lz_py_attribute(np, matrix(np), name_of("T"));
    const lz_py_value shape = lz_py_attribute(np, x, name_of("shape"));
    cr_assert(shape.kind == LZ_PY_TUPLE && shape.count == 2);
    cr_expect(shape.items[0].whole == 3 && shape.items[1].whole == 2);
    const lz_py_value reshape = lz_py_attribute(np, x, name_of("reshape"));
    EXPECT_VALUES(lz_py_as_operand(np, call(np, reshape, VALUES(integer(-1)))), 0, 3, 1, 4, 2, 5);

    lz_py_value linalg;
    cr_assert(lz_py_find_module(lz_span_of("numpy.linalg"), &linalg));
    const lz_py_value trace = lz_py_attribute(np, linalg, name_of("trace"));
    cr_expect_neq(trace.function, numpys("trace").function);
    EXPECT_VALUES(lz_py_as_operand(np, call(np, trace, &x, 1)), 4);
}

NUMPY_TEST(keeps_python_numbers_exact_and_weak) {
    const lz_py_value huge = lz_py_binary(np, NULL, LZ_OP_POW, integer(2), integer(100));
    cr_expect(huge.kind == LZ_PY_INT && huge.whole == (lz_wide)1 << 100);
    lz_tensor *scaled =
        lz_py_as_operand(np, lz_py_binary(np, NULL, LZ_OP_MULTIPLY, matrix(np), huge));
    EXPECT_TYPE(scaled, LZ_FLOAT32, LZ_SHAPE(2, 3));
    cr_expect(lz_py_unary(np, NULL, LZ_OP_BITWISE_INVERT, lz_py_bool(NULL, true)).whole == -2);

    const lz_py_value max = lz_py_prefer_builtin(lz_span_of("max"), numpys("max"));
    const lz_py_value larger = call(np, max, VALUES(lz_py_float(NULL, -3.5), integer(0)));
    cr_expect(larger.kind == LZ_PY_INT && larger.whole == 0);
}

NUMPY_TEST(updates_reach_views_but_not_the_hosts_tensor) {
    lz_tensor *hosts = test_counting(np->ctx, LZ_INT32, LZ_SHAPE(4));
    const lz_py_value x = lz_py_from_tensor(np, NULL, hosts);
    const lz_py_value middle = lz_py_subscript(np, NULL, x, slice(np, integer(1), integer(-1)));
    lz_py_in_place(np, NULL, LZ_OP_MULTIPLY, middle, integer(10));
    EXPECT_VALUES(lz_py_as_operand(np, x), 0, 10, 20, 3);
    EXPECT_VALUES(hosts, 0, 1, 2, 3);
}

NUMPY_TEST(finds_the_length_of_a_moving_slice) {
    static const int32_t one = 1;
    const lz_py_value x =
        lz_py_from_tensor(np, NULL, test_counting(np->ctx, LZ_INT32, LZ_SHAPE(4)));
    const lz_py_value i =
        lz_py_from_tensor(np, NULL, lz_borrow(np->ctx, &one, LZ_INT32, LZ_SCALAR_SHAPE));
    const lz_py_value stop = lz_py_binary(np, NULL, LZ_OP_ADD, i, integer(2));
    EXPECT_VALUES(lz_py_as_operand(np, lz_py_subscript(np, NULL, x, slice(np, i, stop))), 1, 2);
}

// Only program text sets a limit on nodes.
NUMPY_TEST(iterates_without_a_node_limit) {
    const lz_py_value rows = lz_py_as_sequence(np, matrix(np));
    cr_assert_eq(rows.count, 2);
    EXPECT_VALUES(lz_py_as_operand(np, rows.items[1]), 3, 4, 5);
}

typedef struct pending_call {
    lz_py_value x, axis, result;
    lz_py_name keyword;
} pending_call;

static const int the_call, the_axis, the_keyword;

static void make_matrix(lz_numpy *np, void *state) { ((pending_call *)state)->x = matrix(np); }

static void call_sum(lz_numpy *np, void *state) {
    pending_call *c = state;
    const lz_py_value values[] = {c->x, c->axis};
    c->result =
        lz_py_invoke(np, &the_call, numpys("sum"), (lz_py_arguments){values, &c->keyword, 2, 1});
}

CPU_TEST(front_end, errors_name_their_origin_and_leave_the_environment_usable) {
    lz_numpy np;
    lz_numpy_open(&np, ctx);
    pending_call c = {.axis = lz_py_float(&the_axis, 0.5),
                      .keyword = {lz_span_of("axes"), &the_keyword}};
    EXPECT_OK(ctx, lz_numpy_run(&np, "test", make_matrix, &c));

    EXPECT_STATUS(ctx, lz_numpy_run(&np, "test", call_sum, &c), LZ_ERROR_SYNTAX,
                  "did you mean 'axis'?");
    cr_expect_eq(np.culprit, &the_keyword);

    c.keyword.text = lz_span_of("axis");
    EXPECT_STATUS(ctx, lz_numpy_run(&np, "test", call_sum, &c), LZ_ERROR_SYNTAX, "not a float");
    cr_expect_str_eq(lz_last_error(ctx), "expected an integer, not a float");
    cr_expect_eq(np.culprit, &the_axis);

    c.axis = lz_py_int(&the_axis, 2);
    EXPECT_STATUS(ctx, lz_numpy_run(&np, "test", call_sum, &c), LZ_ERROR_SHAPE,
                  "axis 2 is out of range");
    cr_expect_eq(np.culprit, &the_call);

    c.axis = lz_py_int(&the_axis, 0);
    EXPECT_OK(ctx, lz_numpy_run(&np, "test", call_sum, &c));
    EXPECT_VALUES(c.result.tensor, 3, 5, 7);
    lz_numpy_close(&np);
}

static void take_null(lz_numpy *np, void *state) { lz_py_from_tensor(np, NULL, state); }

CPU_TEST(front_end, refuses_a_missing_tensor) {
    EXPECT_STATUS(ctx, run_once(ctx, take_null), LZ_ERROR_ARGUMENT, "a tensor is NULL");
}

static void update_a_moving_slice(lz_numpy *np, void *state) {
    static const int32_t one = 1;
    (void)state;
    const lz_py_value x = call(np, numpys("arange"), VALUES(integer(9)));
    const lz_py_value i =
        lz_py_from_tensor(np, NULL, lz_borrow(np->ctx, &one, LZ_INT32, LZ_SCALAR_SHAPE));
    const lz_py_value stop = lz_py_binary(np, NULL, LZ_OP_ADD, i, integer(2));
    lz_py_in_place(np, NULL, LZ_OP_ADD, lz_py_subscript(np, NULL, x, slice(np, i, stop)), i);
    call(np, numpys("norm"), &x, 1);
}

Test(front_end, survives_each_failed_allocation) {
    for (int64_t n = 1, reached = 1; reached; n++) {
        test_heap heap = {0};
        lz_context *ctx = test_open("cpu", &heap);
        heap.fail_at = heap.calls + n;
        const lz_status status = run_once(ctx, update_a_moving_slice);
        reached = heap.calls >= heap.fail_at;
        cr_assert(status == LZ_OK || (reached && status == LZ_ERROR_MEMORY), "%s",
                  lz_last_error(ctx));
        test_close(ctx, &heap);
    }
}
