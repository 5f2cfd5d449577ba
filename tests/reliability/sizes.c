// Sizes past 2^31 and 2^32, shapes that only just fit in int64, and results that fit nowhere.
#include "runtime/cpu/process.h"
#include "support/support.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define GIB (INT64_C(1) << 30)

// Zeros that take memory only where they are written.
static void *sparse(int64_t bytes) {
    void *memory = mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        cr_skip_test("no address space");
    return memory;
}

CPU_TEST(sizes, small_parts_at_the_far_end_of_5_gib) {
    uint8_t *data = sparse(5 * GIB);
    for (int i = 1; i <= 5; i++)
        data[i * GIB - 1] = (uint8_t)i;
    lz_tensor *x = lz_borrow_mutable(ctx, data, LZ_UINT8, LZ_SHAPE(5 * GIB));
    EXPECT_VALUES(FORMULA("x[-2:] + 1", x), 1, 6);
    EXPECT_VALUES(FORMULA("x[::-2**30] * 2", x), 10, 8, 6, 4, 2);
    EXPECT_VALUES(FORMULA("x.reshape(5, -1).T[-100:].sum(0)", x), 1, 2, 3, 4, 5);
    EXPECT_VALUES(FORMULA("roll(x, 2**30 + 1)[:1]", x), 4);
    EXPECT_VALUES(FORMULA("concat([x, x])[2**32 - 1::2**32 + 2**30]", x), 4, 4);
    EXPECT_VALUES(FORMULA("cumsum(x[2**30 - 1::2**30])", x), 1, 3, 6, 10, 15);
    EXPECT_VALUES(lz_take(x, 0, TENSOR(ctx, LZ_INT64, LZ_SHAPE(2), -1, 0x1p32 - 1)), 5, 4);
    lz_tensor *at = TENSOR(ctx, LZ_INT64, LZ_SCALAR_SHAPE, 0x1p32 + 9);
    EXPECT_OK(ctx, lz_assign(&x, (lz_tensor *[]){lz_set_index_at(x, 0, at, lz_int(ctx, 7))}, 1));
    cr_expect(data[4 * GIB + 9] == 7 && data[9] == 0);
}

static void read_far_positions(lz_context *ctx) {
    lz_tensor *zero = TENSOR(ctx, LZ_INT64, LZ_SHAPE(1), 0);
    EXPECT_VALUES(FORMULA("(arange(2**59) + x)[-2:] - 2**59", zero), -2, -1);
    EXPECT_VALUES(FORMULA("arange(2**50).reshape(2**25, -1).T.reshape(-1)[-3:-1] + x", zero),
                  0x1p50 - 0x1p26 - 1, 0x1p50 - 0x1p25 - 1);
    EXPECT_VALUES(FORMULA("eye(2**29)[-2:, -2:] + x", zero), 1, 0, 0, 1);
}

CPU_TEST(sizes, far_positions_without_memory) { read_far_positions(ctx); }
CUDA_TEST(sizes, far_positions_without_memory_on_cuda) { read_far_positions(ctx); }

CPU_TEST(slow_sizes, reductions_pass_2_to_the_31_and_32) {
    for (int64_t count = 2 * GIB + 5; count < 5 * GIB; count += 2 * GIB) {
        uint8_t *data = sparse(count);
        data[count - 2] = 9;
        lz_tensor *x = lz_borrow(ctx, data, LZ_UINT8, LZ_SHAPE(count));
        EXPECT_VALUES(FORMULA("sum(x + 1)", x), (double)count + 9);
        EXPECT_VALUES(FORMULA("argmax(x)", x), (double)count - 2);
        munmap(data, (size_t)count);
    }
}

CPU_TEST(slow_sizes, a_broadcast_past_2_to_the_32_is_reduced_without_being_stored) {
    lz_tensor *x = FORMULA("astype(x % 10, int32)", test_counting(ctx, LZ_INT64, LZ_SHAPE(70000)));
    EXPECT_OK(ctx, lz_eval(&x, 1));
    EXPECT_OK(ctx, lz_set_option(ctx, LZ_OPTION_MEMORY_LIMIT, 64 << 20));
    EXPECT_VALUES(FORMULA("sum(x[:, None] == x)", x), 10 * 7000. * 7000);
}

CPU_TEST(slow_sizes, a_result_and_a_scan_pass_4_gib) {
    lz_tensor *one = TENSOR(ctx, LZ_FLOAT32, LZ_SHAPE(1), 1);
    lz_tensor *scan = FORMULA("cumsum(broadcast_to(x, (2**22 + 1, 256)), 1)", one);
    EXPECT_VALUES(FORMULA("x[::2**22, ::255]", scan), 1, 256, 1, 256);
    lz_tensor *bytes = FORMULA("astype(arange(2**32 + 5) >> 30, uint8)", one);
    EXPECT_OK(ctx, lz_eval(&bytes, 1));
    EXPECT_VALUES(FORMULA("x[::2**30]", bytes), 0, 1, 2, 3, 4);
}

static void expect_explained(lz_tensor *t, const char *program) {
    lz_context *ctx = lz_context_of(t);
    if (lz_check(t) != LZ_OK) {
        cr_expect_eq(lz_check(t), LZ_ERROR_LIMIT, "%s", lz_last_error(ctx));
        return;
    }
    for (int i = 0; i < 4; i++) {
        const char *json;
        lz_set_option(ctx, LZ_OPTION_FUSION, i / 2);
        EXPECT_OK(ctx, lz_explain(&t, 1, i % 2 ? "cuda" : "cpu", LZ_EXPLAIN_JSON, &json));
        cr_expect(!strstr(json, ": -"), "%s has a negative cost: %s", program, json);
    }
}

// UBSan watches the arithmetic.
CPU_TEST(sizes, the_largest_shapes_are_planned_or_refused) {
    static const char *const programs[] = {
        "x + x",
        "-x.T",
        "flip(x) - x",
        "x.max()",
        "x.max(0)",
        "x.any(-1)",
        "x.argmin(-1)",
        "x - x.max(-1, keepdims=True)",
        "x - x.min(0)",
        "-x.T.reshape(-1)",
        "roll(x, 5) + x",
        "-concat([x[1:], x[:1]])",
        "-pad(x[..., 2:], 1)",
        "x.at[::2].set(1) + x",
        "take(x, y, -1)",
        "cumsum(x, 0)",
        "cumsum(x, -1)",
        "x @ x.mT",
        "tril(x) + x",
        "x + uniform(x.shape, seed=1, dtype=x.dtype)",
    };
    static const lz_dtype dtypes[] = {LZ_INT8, LZ_FLOAT32, LZ_COMPLEX128};
    lz_tensor *y = lz_placeholder(ctx, LZ_INT64, LZ_SHAPE(2));
    for (int d = 0; d < 3; d++) {
        const int64_t most = INT64_MAX / (int64_t)lz_dtype_size(dtypes[d]);
        lz_tensor *largest[] = {
            lz_placeholder(ctx, dtypes[d], LZ_SHAPE(1, most)),
            lz_placeholder(ctx, dtypes[d], LZ_SHAPE(most / 3, 3)),
            lz_placeholder(ctx, dtypes[d], LZ_SHAPE(most >> 31, INT64_C(1) << 31)),
            lz_placeholder(ctx, dtypes[d],
                           LZ_SHAPE(most / 14348907, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3)),
        };
        for (size_t i = 0; i < 4 * sizeof programs / sizeof *programs; i++)
            expect_explained(FORMULA(programs[i / 4], largest[i % 4], y), programs[i / 4]);
    }
}

DEVICE_TEST(sizes, rank_16_is_computed) {
    lz_tensor *x =
        test_counting(ctx, LZ_INT64, LZ_SHAPE(2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 2));
    EXPECT_VALUES(FORMULA("(x.T - x.T.max((0, 3, 15), keepdims=True)).sum()", x),
                  -256 * (1 + 4 + 256));
}

static void expect_refused_at_once(lz_context *ctx, const char *program) {
    lz_tensor *t = FORMULA(program, TENSOR(ctx, LZ_FLOAT32, LZ_SHAPE(1), 2));
    const int64_t launches = lz_get_counter(ctx, LZ_COUNTER_LAUNCHES);
    EXPECT_STATUS(ctx, lz_eval(&t, 1), LZ_ERROR_MEMORY, "memory");
    EXPECT_ERROR(lz_variable(t), LZ_ERROR_MEMORY, "memory");
    EXPECT_STATUS(ctx, lz_save_npy(t, test_path("large.npy")), LZ_ERROR_MEMORY, "memory");
    cr_expect_eq(lz_get_counter(ctx, LZ_COUNTER_LAUNCHES), launches, "%s", program);
    EXPECT_VALUES(FORMULA("x + 1", TENSOR(ctx, LZ_FLOAT32, LZ_SHAPE(1), 2)), 3);
}

DEVICE_TEST(too_large, for_any_machine) {
    expect_refused_at_once(ctx, "x + arange(2**50, dtype=float32)");
    expect_refused_at_once(ctx, "cumsum(broadcast_to(x, (2**61 - 1,)))[-1]");
    expect_refused_at_once(ctx, "a = cumsum(broadcast_to(x, (2**61 - 1,))); cumprod(a)[-1] + a[0]");
}

CPU_TEST(too_large, for_the_address_space) {
    SKIP_IF_SANITIZED();
    test_leave_address_space(64 << 20);
    expect_refused_at_once(ctx, "x + arange(2**26, dtype=float32)");
    expect_refused_at_once(ctx, "cumsum(broadcast_to(x, (2**26,)))[-1]");
}

// The host's allocator stands for a system that would promise anything, so it must not be asked.
static void *allocate_only_a_little(void *user, size_t bytes, size_t alignment) {
    cr_assert_lt(bytes, GIB);
    const lz_allocator real = test_allocator(user);
    return real.allocate(user, bytes, alignment);
}

Test(too_large, to_load_or_save) {
    test_heap heap = {0};
    lz_config config = {.size = sizeof config, .host_allocator = test_allocator(&heap)};
    config.host_allocator.allocate = allocate_only_a_little;
    lz_context *ctx = lz_open_with("cpu", &config);
    EXPECT_STATUS(ctx, lz_save_npy(lz_ones(ctx, LZ_INT8, LZ_SHAPE(GIB << 15)), test_path("a.npy")),
                  LZ_ERROR_MEMORY, "memory");

    // A pipe has no length to check the header against.
    static const char start[] =
        "\x93NUMPY\1\0\x46\0{'descr': '|u1', 'fortran_order': False, 'shape': (35184372088832,)}  ";
    int ends[2];
    cr_assert(!pipe(ends) && write(ends[1], start, sizeof start) == sizeof start);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    EXPECT_ERROR(lz_load_npy(ctx, path), LZ_ERROR_MEMORY, "memory");
    close(ends[0]);
    close(ends[1]);
    test_close(ctx, &heap);
}
