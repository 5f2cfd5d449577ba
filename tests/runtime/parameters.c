// Scalars that change without another plan: constants that the cache lifts, and weak parameters.
#include "support/support.h"

static int64_t plans(const lz_context *ctx) { return lz_get_counter(ctx, LZ_COUNTER_PLANS); }

// Evaluates a formula of x for several values of y, and gives how many schedules that made.
static int64_t plans_for(const char *text, lz_tensor *x, bool whole) {
    lz_context *ctx = lz_context_of(x);
    const int64_t before = plans(ctx);
    for (int i = 2; i < 6; i++) {
        const lz_scope scope = lz_scope_begin(ctx);
        lz_tensor *result = FORMULA(text, x, whole ? lz_int(ctx, i) : lz_float(ctx, i + 0.25));
        EXPECT_OK(ctx, lz_eval(&result, 1));
        lz_scope_end(scope);
    }
    return plans(ctx) - before;
}

CPU_TEST(lifted_constants, need_one_plan_unless_the_code_depends_on_them) {
    lz_tensor *reals = test_counting(ctx, LZ_FLOAT32, LZ_SHAPE(64, 64));
    lz_tensor *integers = test_counting(ctx, LZ_INT64, LZ_SHAPE(8));
    lz_tensor *complexes = test_counting(ctx, LZ_COMPLEX64, LZ_SHAPE(8));
    cr_expect_eq(plans_for("x - y*tanh(x)/(1 - 0.9**y)", reals, false), 1);
    cr_expect_eq(plans_for("sum(x > y) + x**y", reals, false), 1);
    cr_expect_eq(plans_for("(x @ x) * y", reals, false), 1);
    cr_expect_eq(plans_for("x + normal((64, 64), seed=y)", reals, true), 1);
    cr_expect_eq(plans_for("exp(x * 1j * y) / y", complexes, false), 1);
    cr_expect_eq(plans_for("where(x < y, x * y, y << x)", integers, true), 1);
    cr_expect_eq(plans_for("x >> y", integers, true), 4);
    cr_expect_eq(plans_for("where(arange(8) < y, x, 0)", integers, true), 4);
}

DEVICE_TEST(lifted_constants, reach_kernels_and_routines) {
    lz_tensor *ones = lz_variable(lz_ones(ctx, LZ_FLOAT32, LZ_SHAPE(32, 32)));
    lz_tensor *seed = lz_variable(lz_int(ctx, 0));
    for (int i = 2; i < 5; i++) {
        lz_tensor *y = lz_int(ctx, i);
        EXPECT_VALUES(FORMULA("((x @ x) * y).max() + y", ones, y), 33 * i);
        EXPECT_OK(ctx, lz_assign(&seed, &y, 1));
        EXPECT_SAME(lz_uniform(ctx, 0, 1, (uint64_t)i, LZ_FLOAT32, LZ_SHAPE(8)),
                    lz_uniform_seeded(0, 1, seed, LZ_FLOAT32, LZ_SHAPE(8)), 0);
    }
}

DEVICE_TEST(lifted_constants, stay_with_each_plan_that_shares_a_schedule) {
    lz_tensor *x = lz_variable(TENSOR(ctx, LZ_FLOAT32, LZ_SHAPE(2), 1, 2));
    lz_plan *compiled[3];
    const int64_t before = plans(ctx);
    for (int i = 0; i < 3; i++) {
        const lz_scope scope = lz_scope_begin(ctx);
        lz_tensor *next = FORMULA("cumsum(x * y) + 10", x, lz_float(ctx, i + 2));
        compiled[i] = lz_compile(&x, &next, 1);
        lz_scope_end(scope);
    }
    cr_expect_leq(plans(ctx), before + 2); // nodes that the first plan keeps alive may move
    for (int i = 0; i < 4; i++)
        EXPECT_OK(ctx, lz_run(compiled[i % 3]));
    EXPECT_VALUES(x, 398, 1538);
}

DEVICE_TEST(weak_parameters, change_without_planning_allocating_or_widening) {
    lz_tensor *x = lz_variable(TENSOR(ctx, LZ_FLOAT32, LZ_SHAPE(2), 8, 16));
    lz_tensor *rate = lz_float_parameter(ctx, 0.5), *step = lz_int_parameter(ctx, 1);
    lz_tensor *next = FORMULA("x*(1 - y) + y**z", x, rate, step);
    EXPECT_TYPE(next, LZ_FLOAT32, LZ_SHAPE(2));
    lz_plan *plan = lz_compile(&x, &next, 1);
    const int64_t planned = plans(ctx), allocations = lz_get_counter(ctx, LZ_COUNTER_ALLOCATIONS);
    EXPECT_OK(ctx, lz_run(plan));
    EXPECT_OK(ctx, lz_set_float_parameter(rate, -1));
    EXPECT_OK(ctx, lz_set_int_parameter(step, 2));
    EXPECT_OK(ctx, lz_run(plan));
    EXPECT_OK(ctx, lz_set_float_parameter(rate, 0));
    cr_expect_eq(plans(ctx), planned);
    cr_expect_eq(lz_get_counter(ctx, LZ_COUNTER_ALLOCATIONS), allocations);
    EXPECT_VALUES(x, 10, 18);
}

CPU_TEST(weak_parameters, act_as_the_weak_constants_do) {
    static const char *const programs[] = {
        "x * y",
        "x + z",
        "-y * x",
        "x * (y / z)",
        "x * (z // 2)",
        "x + y * 1j",
        "x < z * 100",
        "x * ((z > 1) + (z > 2))",
        "where(x > 1, y, x)",
        "clip(x, 0, z)",
        "x * sqrt(y)",
        "x * asarray(y)",
        "x.at[0].set(z)",
        "x[z - 2]",
        "z * 0 + x",
        "stack([y, y])",
        "full(2, y)",
        "dot(x, y)",
        "sum(z) * x",
        "x ** z",
        "y",
        "maximum(x, y)",
        "x * +z",
    };
    lz_tensor *y = lz_float_parameter(ctx, 0), *z = lz_int_parameter(ctx, 0);
    EXPECT_OK(ctx, lz_set_float_parameter(y, 2.25));
    EXPECT_OK(ctx, lz_set_int_parameter(z, 3));
    for (int dtype = 0; dtype < 3; dtype++) {
        lz_tensor *x =
            test_counting(ctx, (lz_dtype[]){LZ_INT8, LZ_FLOAT16, LZ_FLOAT32}[dtype], LZ_SHAPE(3));
        for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
            EXPECT_SAME(FORMULA(programs[i], x, y, z),
                        FORMULA(programs[i], x, lz_float(ctx, 2.25), lz_int(ctx, 3)), 1e-6);
    }
}

CPU_TEST(weak_parameters, are_set_only_through_their_own_handles) {
    lz_tensor *p = lz_float_parameter(ctx, 2), *before = lz_snapshot(p);
    lz_tensor *x = lz_variable(lz_zeros(ctx, LZ_FLOAT32, LZ_SHAPE(2)));
    EXPECT_OK(ctx, lz_eval(&p, 1));
    EXPECT_OK(ctx, lz_set_float_parameter(p, 3));
    EXPECT_OK(ctx, lz_assign(&x, &p, 1));
    EXPECT_VALUES(x, 3, 3);
    EXPECT_VALUES(before, 2);
    EXPECT_STATUS(ctx, lz_set_int_parameter(p, 1), LZ_ERROR_ARGUMENT, "lz_int_parameter");
    EXPECT_STATUS(ctx, lz_set_float_parameter(lz_negative(p), 1), LZ_ERROR_ARGUMENT,
                  "did not come");
    EXPECT_STATUS(ctx, lz_set_float_parameter(lz_variable(p), 1), LZ_ERROR_ARGUMENT,
                  "did not come");
    EXPECT_STATUS(ctx, lz_assign(&p, &before, 1), LZ_ERROR_ARGUMENT, "read-only");
    EXPECT_ERROR(lz_set_index(x, 0, 0, FORMULA("x * 1j", p)), LZ_ERROR_DTYPE, "complex");
    cr_expect_eq(lz_set_float_parameter(NULL, 1), LZ_ERROR_ARGUMENT);
    cr_expect_neq(lz_check(lz_float_parameter(NULL, 1)), LZ_OK);
}
