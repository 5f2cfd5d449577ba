// The loop IR that both back ends consume. A kernel is a tree of loops and a list of scalar
// instructions, each of which sits in the loop of the deepest variable that it depends on.
//
// Sizes, strides and constants here are concrete; a back end that compiles lifts them out.
#ifndef LZ_CODEGEN_IR_IR_H
#define LZ_CODEGEN_IR_IR_H

#include "base/text.h"
#include "graph/scalar/expand.h"

// Loop 0 is the kernel itself, and runs once. Any other has an extent of at least 2, and comes
// after its parent. A loop may run several times in one iteration of its parent: softmax passes
// over one loop for the maximum, the sum and the stores. See nest.h.
typedef struct lz_loop {
    int parent, depth;
    int64_t extent;
    int64_t trips; // extent times the parent's trips, capped at INT64_MAX
} lz_loop;

enum { LZ_MAX_LOOP_DEPTH = 48 };

typedef enum lz_code {
    // Atoms: the integers that indices are sums of. None is ever negative.
    LZ_IR_VARIABLE,  // the counter of its loop
    LZ_IR_QUOTIENT,  // index a, which is never negative, / `divisor`
    LZ_IR_REMAINDER, // index a, which is never negative, % `divisor`
    LZ_IR_CLAMP,     // index a, held within [low, high]
    LZ_IR_LOADED,    // int64 value a, held within [low, high]

    LZ_IR_INDEX, // `offset` plus its terms

    // Values, of a machine dtype.
    LZ_IR_CONSTANT, // `value`
    LZ_IR_POSITION, // index a as an int64
    LZ_IR_MASK,     // whether index a >= 0
    LZ_IR_LOAD,     // element a (an index, always in bounds) of `buffer`, widened
    LZ_IR_RANDOM,   // element a (an index) of the uint32 or uint64 stream of the uint64 seed b
    LZ_IR_APPLY,    // `primitive` on a, b and c
    LZ_IR_GUARD,    // a, raising `fault`, with the int64 c as its position, if the bool b is false
    LZ_IR_REDUCE,   // a, combined over the loops below its own down to `over`
    LZ_IR_ARG_REDUCE, // the first place of a's maximum or minimum in `over`, a child of its loop

    LZ_IR_STORE, // value b, narrowed, to element a (an index) of `buffer`; if bool c, when given
} lz_code;

typedef struct lz_term {
    int64_t coefficient; // never zero
    int atom;
} lz_term;

enum { LZ_NONE = -1 };

typedef struct lz_instruction {
    lz_code code;
    lz_dtype dtype; // of a value
    int loop;
    int operands[3];   // a, b and c: earlier instructions, or LZ_NONE
    int64_t low, high; // the range of an atom or index
    union {
        int64_t divisor;
        struct {
            int64_t offset;
            const lz_term *terms; // ordered by atom, so that equal sums have equal terms
            int term_count;
        };
        lz_word value;
        int buffer; // in the kernel's own table
        lz_primitive primitive;
        const lz_fault *fault;
        struct {
            lz_combiner combine; // on bools, only a maximum or a minimum
            int over;
        };
    };
} lz_instruction;

// Memory that a kernel uses. Elements are real: a complex number is two neighbours. Indices count
// from the buffer's address, and may be negative.
typedef struct lz_kernel_buffer {
    int slot; // in the schedule's buffers
    lz_dtype dtype;
    int alignment; // of the address, in bytes: a power of two up to 16. Below the element's size
                   // only on the CPU
    bool read, written;
} lz_kernel_buffer;

// Stores come last and sit in `result_loop`; the loops from there up are the result's axes, and no
// two of their iterations store to one place. Where a buffer is both read and written, an iteration
// reads only what it will itself store: so it must load before it stores, and run exactly once.
typedef struct lz_kernel {
    const lz_loop *loops;
    const lz_instruction *instructions;
    const lz_kernel_buffer *buffers;
    int loop_count, instruction_count, buffer_count;
    int result_loop;
} lz_kernel;

static inline bool lz_is_atom(lz_code code) { return code < LZ_IR_INDEX; }
static inline bool lz_is_value(lz_code code) { return code > LZ_IR_INDEX && code < LZ_IR_STORE; }
static inline bool lz_is_reduction(lz_code code) {
    return code == LZ_IR_REDUCE || code == LZ_IR_ARG_REDUCE;
}

// What an instruction reads: its operands, or an index's atoms. LZ_NONE past the last.
static inline int lz_input(const lz_instruction *instruction, int n) {
    if (instruction->code == LZ_IR_INDEX)
        return n < instruction->term_count ? instruction->terms[n].atom : LZ_NONE;
    return n < 3 ? instruction->operands[n] : LZ_NONE;
}

// Whether `inner` is `outer` or lies inside it.
static inline bool lz_loop_within(const lz_loop *loops, int inner, int outer) {
    while (loops[inner].depth > loops[outer].depth)
        inner = loops[inner].parent;
    return inner == outer;
}

#endif
