// Gives the least memory traffic that a step needs, for lz_explain and lz_plan_cost. Each element
// that is read counts once, and so does each that is written.
#include "base/numbers.h"
#include "codegen/routines/repeat.h"

static int64_t width(const lz_instruction *in) { return in->high - in->low + 1; }

static int64_t elements_at(const lz_kernel *kernel, const lz_instruction *index) {
    int64_t count = 1;
    for (int i = 0; i < index->term_count; i++)
        count = lz_capped_product(count, width(&kernel->instructions[index->terms[i].atom]));
    return lz_lesser(count, kernel->loops[index->loop].trips);
}

// Accesses to one buffer may meet, as a stencil's do, so together they count for at most their
// span.
static int64_t elements_touched(const lz_kernel *kernel, lz_code access, int buffer) {
    int64_t count = 0, low = INT64_MAX, high = INT64_MIN;
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (in->code != access || in->buffer != buffer)
            continue;
        const lz_instruction *index = &kernel->instructions[in->operands[0]];
        count = lz_capped_sum(count, elements_at(kernel, index));
        low = lz_lesser(low, index->low);
        high = lz_larger(high, index->high);
    }
    return count ? lz_lesser(count, high - low + 1) : 0;
}

static int64_t bytes_of(const lz_operand *operands, int count) {
    int64_t total = 0;
    for (const lz_operand *operand = operands; operand < operands + count; operand++) {
        int64_t bytes = operand->slot == LZ_NONE ? 0 : lz_dtypes[operand->dtype].size;
        for (int axis = 0; axis < operand->rank; axis++)
            bytes *= operand->strides[axis] ? operand->shape[axis] : 1;
        total = lz_capped_sum(total, bytes);
    }
    return total;
}

int64_t lz_bytes_moved(const lz_step *step) {
    const lz_call *call = step->call;
    if (call)
        return lz_capped_sum(bytes_of(call->operands, call->operand_count),
                             bytes_of(call->results, call->result_count));
    int64_t bytes = 0;
    for (int b = 0; b < step->kernel->buffer_count; b++) {
        const int64_t count = lz_capped_sum(elements_touched(step->kernel, LZ_IR_LOAD, b),
                                            elements_touched(step->kernel, LZ_IR_STORE, b));
        bytes = lz_capped_sum(
            bytes, lz_capped_product(count, lz_dtypes[step->kernel->buffers[b].dtype].size));
    }
    return bytes;
}

static void count_steps(lz_summary *summary, const lz_schedule *schedule) {
    for (int i = 0; i < schedule->step_count; i++) {
        const lz_step *step = &schedule->steps[i];
        if (step->call && step->call->body)
            count_steps(summary, step->call->body->schedules[0]);
        else
            *(lz_counts_as_kernel(step) ? &summary->kernels : &summary->library_calls) += 1;
    }
}

lz_summary lz_summarize(const lz_schedule *schedule, int64_t workspace_bytes) {
    lz_summary summary = {.temporary_bytes =
                              lz_capped_sum(schedule->temporary_bytes, workspace_bytes)};
    count_steps(&summary, schedule);
    for (int i = 0; i < schedule->step_count; i++)
        summary.bytes_moved =
            lz_capped_sum(summary.bytes_moved, lz_bytes_moved(&schedule->steps[i]));
    return summary;
}
