// Each verifier accepts what the library makes, and names the invariant when that is damaged.
#include "codegen/ir/verify.h"
#include "codegen/schedule/verify.h"

#include "codegen/cpu/bytecode.h"
#include "graph/verify.h"
#include "runtime/job.h"
#include "support/support.h"

#include <string.h>

static lz_heap heap;
static lz_arena arena = {.heap = &heap};

#define EXPECT_BROKEN(result, words)                                                      \
    do {                                                                                  \
        const char *broken = (result);                                                    \
        cr_expect(broken &&strstr(broken, words), "got %s", broken ? broken : "nothing"); \
    } while (0)

static const lz_schedule *schedule_of(lz_tensor *t) {
    lz_request request = {.target = {.fuse = true, .tuning = &lz_default_tuning}};
    lz_describe_job(&arena, &t->node, NULL, 1, &request);
    return lz_make_schedule(&arena, &arena, &request, NULL);
}

static lz_instruction *first_of(const lz_kernel *kernel, lz_code code) {
    int i = 0;
    while (kernel->instructions[i].code != code)
        i++;
    return (lz_instruction *)&kernel->instructions[i];
}

CPU_TEST(verifiers, check_nodes) {
    lz_tensor *x = lz_placeholder(ctx, LZ_FLOAT32, LZ_SHAPE(4, 5));
    lz_node view = *lz_slice(x, 1, 1, 5, 1)->node, sum = *lz_add(x, x)->node;
    cr_expect(!lz_verify_node(&view) && !lz_verify_node(&sum));
    view.shape = (int64_t[]){4, 5};
    EXPECT_BROKEN(lz_verify_node(&view), "stays inside");
    sum.operands = (lz_node *[]){x->node, lz_astype(x, LZ_INT32)->node};
    EXPECT_BROKEN(lz_verify_node(&sum), "one dtype");
}

CPU_TEST(verifiers, check_kernels_and_their_memory) {
    const lz_schedule *schedule =
        schedule_of(FORMULA("x[::-1] + 1", lz_placeholder(ctx, LZ_FLOAT32, LZ_SHAPE(9))));
    const lz_kernel *kernel = schedule->steps[0].kernel;
    cr_expect(!lz_verify_schedule(&arena, schedule, (lz_extent[]){{0, 36}, {0, 36}}));
    EXPECT_BROKEN(lz_verify_schedule(&arena, schedule, (lz_extent[]){{0, 32}, {0, 36}}),
                  "inside its buffer");

    const int result = first_of(kernel, LZ_IR_STORE)->buffer;
    first_of(kernel, LZ_IR_LOAD)->buffer = result;
    ((lz_kernel_buffer *)kernel->buffers)[result].read = true;
    EXPECT_BROKEN(lz_verify_kernel(&arena, kernel), "stores itself");
    first_of(kernel, LZ_IR_APPLY)->loop = 0;
    EXPECT_BROKEN(lz_verify_kernel(&arena, kernel), "reader's loop");
    lz_arena_clear(&arena);
}

CPU_TEST(verifiers, check_outer_stores) {
    lz_tensor *x = lz_placeholder(ctx, LZ_FLOAT32, LZ_SHAPE(8, 1000));
    lz_node *values[] = {FORMULA("x - x.max(1, keepdims=True)", x)->node,
                         FORMULA("x.max(1)", x)->node};
    lz_request request = {.target = {.fuse = true, .tuning = &lz_default_tuning}};
    lz_describe_job(&arena, values, NULL, 2, &request);
    lz_kernel kernel = *lz_make_schedule(&arena, &arena, &request, NULL)->steps[0].kernel;
    const int outer = lz_outer_store_loop(&kernel);
    cr_assert(outer != kernel.result_loop && !lz_verify_kernel(&arena, &kernel));
    kernel.result_loop = outer;
    EXPECT_BROKEN(lz_verify_kernel(&arena, &kernel), "or around it");
    lz_arena_clear(&arena);
}

CPU_TEST(verifiers, check_bytecode) {
    const lz_schedule *schedule =
        schedule_of(FORMULA("sum(x)", lz_placeholder(ctx, LZ_FLOAT32, LZ_SHAPE(1 << 22))));
    lz_bytecode code =
        lz_cpu_compile(&arena, schedule->steps[0].kernel, 32, &lz_default_tuning).phases[0];
    cr_assert(code.share_count == 1 && !lz_verify_bytecode(&code));
    lz_share shares[] = {code.shares[0], code.shares[0]};
    code.shares = shares;

    shares[0].size++;
    EXPECT_BROKEN(lz_verify_bytecode(&code), "lanes past the end");
    shares[0].size /= 2;
    EXPECT_BROKEN(lz_verify_bytecode(&code), "cover it");
    shares[0] = shares[1];
    code.share_count = 2;
    EXPECT_BROKEN(lz_verify_bytecode(&code), "tasks share");
    lz_arena_clear(&arena);
}
