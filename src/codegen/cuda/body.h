// Prints a kernel's statements, for whichever iterations a form has given to the thread.
#ifndef LZ_CODEGEN_CUDA_BODY_H
#define LZ_CODEGEN_CUDA_BODY_H

#include "codegen/cuda/mapping.h"

// What the source calls an instruction's results, as seen from inside a loop over lanes.
typedef struct lz_names {
    const char *value;
    const char *kept;        // in registers, between passes
    const char *cell;        // of a load: its cell of shared memory
    const char *accumulator; // of a reduction: what its operands are combined into
    const char *partials;    // of a split reduction: the pointer to each slice's results
    int scope;               // of an atom: where `value` was declared
} lz_names;

typedef struct lz_emitter {
    lz_arena *arena;
    const lz_survey *survey;
    const lz_kernel *kernel;
    const lz_mapping *mapping;
    lz_writer writer;
    lz_names *names;       // by instruction
    const char **pointers; // by buffer
    const bool *needed;    // by instruction, where a launch runs only some of the top sweep's
    bool watches;          // its loops look for the host's interrupt
} lz_emitter;

// A thread's share of a sweep. Its chunks are counted by r, and their lanes by l.
typedef struct lz_frame {
    const lz_lane_set *lanes;
    int chunks;
    const char *guard;    // the condition that chunk r does, or NULL
    const char *counters; // lines that declare the loops' counters for its first lane, or NULL
    bool ragged;          // the last lanes may not exist

    bool passes_follow; // passes come next, which may use any value
} lz_frame;

// Prints statements, none of which is a pass.
void lz_print_straight_line(lz_emitter *e, const lz_frame *frame, const lz_statement *statements,
                            int count);

// Loads accesses for all of a frame's chunks, and names their members' values.
void lz_print_loads(lz_emitter *e, const lz_frame *frame, const lz_cuda_access *const *accesses,
                    int count);

void lz_open_chunks(lz_emitter *e, const lz_frame *frame);
void lz_close_chunks(lz_emitter *e, const lz_frame *frame);
void lz_open_lanes(lz_emitter *e, const lz_frame *frame);
void lz_close_lanes(lz_emitter *e, const lz_frame *frame);

// "[count]" in a declaration and "[subscript]" in a use, or nothing if the count is 1.
const char *lz_dimension(lz_emitter *e, int count);
const char *lz_subscript_for(int count, const char *subscript);

// The parameter that holds a loop's extent.
const char *lz_extent(lz_emitter *e, int loop);

// The arithmetic of a reduction, as an expression in a and b.
const char *lz_combining(const lz_instruction *reduction);

#endif
