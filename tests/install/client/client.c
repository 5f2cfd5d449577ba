// A user's program, in both C11 and C++17: a million runs of one plan over changing inputs.
#if defined(LZ_HAVE_CUDA) || (defined(__NO_MATH_ERRNO__) && !defined(WANTS_FAST_MATH)) || \
    (defined(WANTS_FAST_MATH) && !defined(__FAST_MATH__)) ||                              \
    (defined(_GNU_SOURCE) && !defined(__cplusplus))
#error "lazuli's own flags have reached its user"
#endif

#include <lazuli/lazuli.h>
#include <stdio.h>

int main(void) {
    const float rows[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    float squares = 0;
    lz_context *ctx = lz_open("cpu");
    lz_tensor *x = lz_borrow(ctx, rows[0], LZ_FLOAT32, LZ_SHAPE(4));
    lz_tensor *target = lz_borrow_mutable(ctx, &squares, LZ_FLOAT32, LZ_SCALAR_SHAPE);
    lz_tensor *value = lz_sum(lz_square(x), LZ_AXES(0), false);
    lz_plan *plan = lz_compile(&target, &value, 1);

    int64_t allocations = lz_get_counter(ctx, LZ_COUNTER_ALLOCATIONS);
    lz_status status = LZ_OK;
    double total = 0;
    for (int run = 0; run < 1000000 && status == LZ_OK; run++) {
        status = lz_rebind(x, rows[run % 2]);
        if (status == LZ_OK)
            status = lz_run(plan);
        total += squares;
    }
    allocations = lz_get_counter(ctx, LZ_COUNTER_ALLOCATIONS) - allocations;

    bool right = status == LZ_OK && total == 500000.0 * (30 + 174) && allocations == 0;
    if (!right)
        fprintf(stderr, "total %g after %lld allocations. %s\n", total, (long long)allocations,
                lz_last_error(ctx));
    lz_close(ctx);
    return !right;
}
