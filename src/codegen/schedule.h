// A schedule: the steps that compute some results, in order, and the memory between them.
// It refers to no node and no address, so it can be cached and run on any memory of the same
// layout.
#ifndef LZ_CODEGEN_SCHEDULE_H
#define LZ_CODEGEN_SCHEDULE_H

#include "codegen/ir.h"
#include "codegen/tuning.h"

// Elements in one of the schedule's buffers, aligned to their dtype.
typedef struct lz_operand {
    int slot;
    int64_t offset; // in bytes
    int rank;
    int64_t shape[LZ_MAX_RANK];
    int64_t strides[LZ_MAX_RANK]; // in elements, a complex number being one
    bool conjugate;
} lz_operand;

typedef enum lz_routine {
    // result = factor * operands[0] @ operands[1], in float32, float64 or a complex dtype. Each
    // operand has stride 1 on one of its last two axes, and on the other at least the length of
    // that one; a conjugated one has stride 1 on the first of them unless the target has
    // plain_conjugate. Those lengths are at least 2, and they and their strides fit in an int.
    // Leading axes may have any strides, zero included.
    LZ_ROUTINE_GEMM,
    // result = running `combine` of operands[0]. Both are row-major [outer, length, inner].
    LZ_ROUTINE_SCAN,
    // result = the first float32s of the random stream for `seed`. One axis.
    LZ_ROUTINE_UNIFORM,
} lz_routine;

// An opaque step, which each device does in its own way. The result is row-major, and overlaps no
// operand.
typedef struct lz_call {
    lz_routine routine;
    lz_dtype dtype;
    lz_operand result, operands[2];
    int operand_count;
    lz_scalar factor;
    lz_op combine;
    uint64_t seed;
} lz_call;

// One of kernel and call.
typedef struct lz_step {
    const lz_kernel *kernel;
    const lz_call *call;
} lz_step;

// The least memory traffic that the step needs.
int64_t lz_bytes_moved(const lz_step *step);

// Slots number the buffers: the inputs, then the outputs, then the temporaries.
typedef struct lz_schedule {
    const lz_step *steps;
    int step_count;
    int input_count, output_count, slot_count;
    const int64_t *temporary_offsets; // by slot: multiples of 256 in one block, reused by lifetime
    int64_t temporary_bytes;
    const bool *swapped; // by output: it goes to fresh memory, to be swapped with its target's
    bool fast_math;
    lz_tuning tuning;
} lz_schedule;

// A scan is opaque to the scheduler, but it is a kernel of ours.
static inline bool lz_is_library_call(const lz_step *step) {
    return step->call && step->call->routine != LZ_ROUTINE_SCAN;
}

typedef struct lz_summary {
    int kernels, library_calls;
    int64_t temporary_bytes, bytes_moved;
} lz_summary;

lz_summary lz_summarize(const lz_schedule *schedule, int64_t workspace_bytes);

// One of the schedule's kernels as indented loops, for people.
void lz_print_kernel(lz_text *text, lz_arena *scratch, const lz_schedule *schedule,
                     const lz_kernel *kernel);

// What a back end would do with a step, for lz_explain.
typedef struct lz_step_report {
    const char *form;        // a phrase, such as "row form, 128 threads a row"
    const char *source;      // CUDA C or bytecode; NULL for a library's routine
    int64_t workspace_bytes; // partial results, but not per-thread scratch that stays in cache
} lz_step_report;

lz_step_report lz_cpu_report(lz_arena *arena, const lz_schedule *schedule, const lz_step *step);
lz_step_report lz_cuda_report(lz_arena *arena, const lz_schedule *schedule, const lz_step *step);

#endif
