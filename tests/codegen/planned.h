// Schedules tensors without running them, so that tests can look at the structure that comes out.
#ifndef LZ_TESTS_CODEGEN_PLANNED_H
#define LZ_TESTS_CODEGEN_PLANNED_H

#include "codegen/ir/nest.h"
#include "codegen/schedule/scheduler.h"
#include "support/support.h"

#define F32(...) lz_placeholder(ctx, LZ_FLOAT32, LZ_SHAPE(__VA_ARGS__))

// Lasts until the test ends.
typedef struct planned {
    const lz_schedule *schedule;
    lz_summary summary;
    const lz_decision *decisions;
    int node_count;
} planned;

#define ON_CPU(...) plan_for(false, LZ_LIST_OF(test_input, __VA_ARGS__))
#define ON_GPU(...) plan_for(true, LZ_LIST_OF(test_input, __VA_ARGS__))
planned plan_for(bool gpu, lz_tensor *const *tensors, int count);

// The tensors take this many kernels and library calls on each device.
#define EXPECT_STEPS(kernel_count, call_count, ...)                     \
    do {                                                                \
        EXPECT_STEPS_IN(ON_CPU(__VA_ARGS__), kernel_count, call_count); \
        EXPECT_STEPS_IN(ON_GPU(__VA_ARGS__), kernel_count, call_count); \
    } while (0)
#define EXPECT_STEPS_IN(p, kernel_count, call_count)                                        \
    do {                                                                                    \
        const lz_summary summary = (p).summary;                                             \
        cr_expect_eq(summary.kernels, kernel_count, "%d kernels", summary.kernels);         \
        cr_expect_eq(summary.library_calls, call_count, "%d calls", summary.library_calls); \
    } while (0)

// Whether some node is stored for that reason.
bool stores_for(planned p, lz_reason reason);
bool stored_on_both(lz_tensor *t, lz_reason reason);

// These count over all the schedule's kernels.
int count_code(planned p, lz_code code);
int count_op(planned p, lz_op op);
int count_passes(planned p);

#endif
