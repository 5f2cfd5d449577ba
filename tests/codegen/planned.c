#include "codegen/planned.h"

#include "base/numbers.h"
#include "codegen/routines/repeat.h"
#include "runtime/job.h"

static lz_heap heap;
static lz_arena arena = {.heap = &heap};

planned plan_for(bool gpu, lz_tensor *const *tensors, int count) {
    lz_request request = {.target = lz_target_of(lz_context_of(tensors[0]))};
    request.target.gpu = gpu;
    lz_node **values = LZ_NEW(&arena, lz_node *, count);
    for (int i = 0; i < count; i++)
        values[i] = tensors[i]->node;
    lz_describe_job(&arena, values, NULL, count, &request);
    lz_decision *decisions = LZ_NEW(&arena, lz_decision, request.walk.count);
    const lz_schedule *schedule = lz_make_schedule(&arena, &arena, &request, decisions);
    int64_t block_bytes = 0;
    for (int i = 0; i < schedule->step_count; i++)
        if (schedule->steps[i].call && schedule->steps[i].call->body)
            block_bytes = lz_larger(block_bytes, schedule->steps[i].call->body->temporary_bytes);
    return (planned){schedule, lz_summarize(schedule, block_bytes), decisions, request.walk.count};
}

bool stores_for(planned p, lz_reason reason) {
    for (int i = 0; i < p.node_count; i++)
        if (p.decisions[i].reason == reason)
            return true;
    return false;
}

bool stored_on_both(lz_tensor *t, lz_reason reason) {
    return stores_for(ON_CPU(t), reason) && stores_for(ON_GPU(t), reason);
}

// An op of LZ_OP_ERROR matches any instruction with that code.
static int count_matching(planned p, lz_code code, lz_op op) {
    int count = 0;
    for (int step = 0; step < p.schedule->step_count; step++) {
        const lz_kernel *kernel = p.schedule->steps[step].kernel;
        for (int i = 0; kernel && i < kernel->instruction_count; i++)
            count += kernel->instructions[i].code == code &&
                     (op == LZ_OP_ERROR || kernel->instructions[i].primitive.op == op);
    }
    return count;
}

int count_code(planned p, lz_code code) { return count_matching(p, code, LZ_OP_ERROR); }

int count_op(planned p, lz_op op) { return count_matching(p, LZ_IR_APPLY, op); }

static int passes_in(const lz_block *block) {
    int count = 0;
    for (int i = 0; i < block->statements.count; i++)
        if (block->statements.items[i].action == LZ_PASS)
            count += 1 + passes_in(block->statements.items[i].body);
    return count;
}

int count_passes(planned p) {
    int count = 0;
    for (int step = 0; step < p.schedule->step_count; step++)
        if (p.schedule->steps[step].kernel)
            count += passes_in(lz_nest(&arena, p.schedule->steps[step].kernel, (lz_keeping){0}));
    return count;
}
