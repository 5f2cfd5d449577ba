// The repeat routine runs a schedule of its own on one block of its operands after another. Only
// the scheduler makes such calls; see schedule/blocks.h.
#ifndef LZ_CODEGEN_ROUTINES_REPEAT_H
#define LZ_CODEGEN_ROUTINES_REPEAT_H

#include "codegen/schedule/schedule.h"

// The distance in bytes from one block to the next, along each axis that is cut.
typedef struct lz_block_strides {
    int64_t bytes[LZ_MAX_RANK];
} lz_block_strides;

struct lz_body {
    // The first `axes` axes are cut, into `counts` parts each. The last of them has `rows` in each
    // part, and the others have one index.
    int axes;
    int64_t counts[LZ_MAX_RANK], rows, block_count;

    // Their inputs are the call's operands, and their outputs are its results. The second, if
    // there is one, is for the blocks that have the remainder of the rows.
    const lz_schedule *schedules[2];
    int schedule_count;
    const lz_block_strides *strides; // for each operand, and then each result

    // The most that either schedule has.
    int slot_count;
    int64_t temporary_bytes;

    // Whether each thread has its own temporaries, and so can take whole blocks. If not, there is
    // one set, and the threads share each step of a block.
    bool concurrent;
};

// Fills `bound` with an address for each slot of a block's schedule, and gives which schedule that
// is. `buffers` are those of the schedule that the call is in.
int lz_bind_block(const lz_call *call, int64_t block, void *const *buffers, char *temporaries,
                  void **bound);

#endif
