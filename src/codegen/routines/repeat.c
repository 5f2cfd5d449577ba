// The rule for the repeat routine, and the addressing of blocks that both devices use.
#include "codegen/routines/repeat.h"

#include "base/numbers.h"
#include "codegen/routines/rule.h"

int lz_bind_block(const lz_call *call, int64_t block, void *const *buffers, char *temporaries,
                  void **bound) {
    const lz_body *body = call->body;
    int64_t index[LZ_MAX_RANK] = {0};
    for (int axis = body->axes - 1; axis >= 0; block /= body->counts[axis--])
        index[axis] = block % body->counts[axis];
    const int arrays = call->operand_count + call->result_count;
    for (int slot = 0; slot < arrays; slot++) {
        char *data = lz_operand_data(lz_array_of(call, slot), buffers);
        for (int axis = 0; data && axis < body->axes; axis++)
            data += index[axis] * body->strides[slot].bytes[axis];
        bound[slot] = data;
    }
    const bool is_last = index[body->axes - 1] == body->counts[body->axes - 1] - 1;
    const int which = is_last ? body->schedule_count - 1 : 0;
    const lz_schedule *schedule = body->schedules[which];
    for (int slot = arrays; slot < schedule->slot_count; slot++)
        bound[slot] = temporaries + schedule->temporary_offsets[slot];
    return which;
}

// A block's schedule is made for whatever strides its operands have.
static bool accepts(const lz_operand *operand, lz_target target) {
    (void)operand, (void)target;
    return true;
}

static lz_step_report report(lz_arena *arena, const lz_call *call, lz_target target) {
    (void)target;
    const lz_body *body = call->body;
    return (lz_step_report){.form = lz_string(arena, "in %lld blocks of %lld rows",
                                              (long long)body->block_count, (long long)body->rows),
                            .workspace_bytes = body->temporary_bytes};
}

const lz_routine_rule lz_repeat_rule = {.accepts = accepts, .report = report};
