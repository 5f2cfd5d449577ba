// The invariants of a schedule's memory: accesses stay inside their buffers, and a temporary is
// written before it is read and has its bytes to itself until its last use.
#include "base/verify.h"
#include "base/numbers.h"
#include "codegen/ir/verify.h"
#include "codegen/schedule/verify.h"

typedef struct access {
    int slot;
    lz_extent bytes;
    bool writes;
} access;

typedef LZ_ARRAY(access) accesses;

static access access_to_operand(const lz_operand *operand, bool writes) {
    const int64_t size = lz_dtypes[operand->dtype].size;
    lz_extent bytes = {operand->offset, operand->offset + size};
    for (int axis = 0; axis < operand->rank; axis++) {
        const int64_t reach = operand->strides[axis] * (operand->shape[axis] - 1) * size;
        *(reach < 0 ? &bytes.low : &bytes.high) += reach;
    }
    return (access){operand->slot, bytes, writes};
}

static accesses accesses_of(lz_arena *arena, const lz_step *step) {
    accesses all = {0};
    if (step->call) {
        const lz_call *call = step->call;
        for (int i = 0; i < call->operand_count + call->result_count; i++) {
            const lz_operand *array = lz_array_of(call, i);
            if (array->slot != LZ_NONE)
                LZ_PUSH(arena, all, access_to_operand(array, i >= call->operand_count));
        }
        return all;
    }
    const lz_kernel *kernel = step->kernel;
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (in->code != LZ_IR_LOAD && in->code != LZ_IR_STORE)
            continue;
        const lz_instruction *index = &kernel->instructions[in->operands[0]];
        const lz_kernel_buffer *buffer = &kernel->buffers[in->buffer];
        const int64_t size = lz_dtypes[buffer->dtype].size;
        LZ_PUSH(arena, all,
                (access){buffer->slot,
                         {index->low * size, (index->high + 1) * size},
                         in->code == LZ_IR_STORE});
    }
    return all;
}

// The steps that use a slot, counted from 1.
typedef struct lifetime {
    int first, last;
} lifetime;

static const char *verify_step(lz_arena *scratch, const lz_schedule *schedule, int step,
                               const lz_extent *extents, lifetime *lifetimes) {
    const accesses all = accesses_of(scratch, &schedule->steps[step]);
    for (int i = 0; i < all.count; i++) {
        const access *a = &all.items[i];
        LZ_REQUIRE(a->slot >= 0 && a->slot < schedule->slot_count &&
                       extents[a->slot].low <= a->bytes.low &&
                       a->bytes.high <= extents[a->slot].high,
                   "an access stays inside its buffer");
        LZ_REQUIRE(!a->writes || a->slot >= schedule->input_count, "no input is written");
        const bool is_temporary = a->slot >= schedule->input_count + schedule->output_count;
        lifetime *life = &lifetimes[a->slot];
        LZ_REQUIRE(!is_temporary || a->writes || life->first,
                   "a temporary is written before it is read");
        *life = (lifetime){life->first ? life->first : step + 1, step + 1};
    }
    return NULL;
}

static const char *verify_temporaries(const lz_schedule *schedule, const lz_extent *extents,
                                      const lifetime *lifetimes) {
    // Offsets stop growing at a size that is sure to be refused.
    if (schedule->temporary_bytes == INT64_MAX)
        return NULL;
    const int64_t *offsets = schedule->temporary_offsets;
    const int first = schedule->input_count + schedule->output_count;
    for (int a = first; a < schedule->slot_count; a++) {
        if (!lifetimes[a].first)
            continue;
        LZ_REQUIRE(offsets[a] + extents[a].high <= schedule->temporary_bytes,
                   "a temporary lies inside their block");
        for (int b = first; b < a; b++)
            LZ_REQUIRE(lifetimes[a].last < lifetimes[b].first ||
                           lifetimes[b].last < lifetimes[a].first ||
                           offsets[a] + extents[a].high <= offsets[b] ||
                           offsets[b] + extents[b].high <= offsets[a],
                       "temporaries that are live together do not overlap");
    }
    return NULL;
}

const char *lz_verify_schedule(lz_arena *scratch, const lz_schedule *schedule,
                               const lz_extent *extents) {
    lifetime *lifetimes = LZ_NEW(scratch, lifetime, schedule->slot_count);
    const char *broken = NULL;
    for (int step = 0; step < schedule->step_count && !broken; step++) {
        if (schedule->steps[step].kernel)
            broken = lz_verify_kernel(scratch, schedule->steps[step].kernel);
        if (!broken)
            broken = verify_step(scratch, schedule, step, extents, lifetimes);
    }
    return broken ? broken : verify_temporaries(schedule, extents, lifetimes);
}
