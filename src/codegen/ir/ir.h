// The loop IR, which the scheduler produces and both back ends consume. A kernel is a tree of loops
// and a list of scalar instructions in SSA form, with no branches. Each instruction belongs to the
// loop of the deepest counter that it depends on, so loop-invariant code is already hoisted.
//
// Index arithmetic is kept apart from arithmetic on values. An index is an affine sum of atoms with
// a known range, such as 4096*i1 + i2, so a back end can read strides off its coefficients.
//
// Sizes, strides and constants are concrete here. The CUDA back end turns them into parameters.
#ifndef LZ_CODEGEN_IR_IR_H
#define LZ_CODEGEN_IR_IR_H

#include "base/text.h"
#include "graph/scalar/expand.h"

// Loop 0 is the root of the tree and runs once. Every other loop has an extent of at least 2 and is
// numbered after its parent. A loop may run several times in one iteration of its parent: softmax
// makes three passes over one loop, for the maximum, the sum and the stores. See nest.h.
typedef struct lz_loop {
    int parent, depth;
    int64_t extent;
    int64_t trips; // extent times the parent's trips, capped at INT64_MAX
} lz_loop;

enum { LZ_MAX_LOOP_DEPTH = 48 };

// The opcodes. Below, a, b and c are the operands, and a quoted name is a field of lz_instruction.
typedef enum lz_code {
    // Atoms: the integers that indices are sums of. None is ever negative.
    LZ_IR_VARIABLE,  // the counter of its loop
    LZ_IR_QUOTIENT,  // index a, which is never negative, / `divisor`
    LZ_IR_REMAINDER, // index a, which is never negative, % `divisor`
    // Index a, clamped to [low, high]. Where that changes it, a `where` discards all that follows
    // from it, so only a guard could tell what is loaded there.
    LZ_IR_CLAMP,
    // The int64 value a, clamped to [low, high]. If a is a guard on itself, that checks the same
    // range, and has no other use.
    LZ_IR_LOADED,

    LZ_IR_INDEX, // `offset` plus its terms

    // Values, of a machine dtype.
    LZ_IR_CONSTANT,   // `value`
    LZ_IR_PARAMETER,  // the value that a run gives for `parameter`; see parameters.h
    LZ_IR_POSITION,   // index a as an int64
    LZ_IR_MASK,       // whether index a >= 0
    LZ_IR_LOAD,       // element a (an index, always in bounds) of `buffer`, widened
    LZ_IR_RANDOM,     // element a (an index) of the uint32 or uint64 stream of the uint64 seed b
    LZ_IR_APPLY,      // `primitive` on a, b and c
    LZ_IR_GUARD,      // a; if the bool b is false, raises `fault` at the int64 position c
    LZ_IR_REDUCE,     // a, combined over the loops inside its own, down to and including `over`
    LZ_IR_ARG_REDUCE, // the first iteration of the child loop `over` in which a is extreme

    // Narrows value b and writes it to element a (an index) of `buffer`. The optional bool c is a
    // predicate: nothing is written where it is false.
    LZ_IR_STORE,
} lz_code;

typedef struct lz_term {
    int64_t coefficient; // never zero
    int atom;
} lz_term;

enum { LZ_NONE = -1 };

typedef struct lz_instruction {
    lz_code code;
    lz_dtype dtype; // of a value
    int loop; // the loop that it belongs to; for a reduction, the one in which its result is known
    int operands[3];   // a, b and c: earlier instructions, or LZ_NONE
    int64_t low, high; // the inclusive range of an atom or index
    union {
        int64_t divisor;
        struct {
            int64_t offset;
            const lz_term *terms; // ordered by atom, so that equal sums have equal terms
            int term_count;
        };
        lz_word value;
        struct {
            int parameter;
            lz_dtype given; // its values are this dtype's, which may be narrower than `dtype`
        };
        int buffer; // an index into the kernel's `buffers`
        lz_primitive primitive;
        const lz_fault *fault;
        struct {
            lz_combiner combine; // on bools, only a maximum or a minimum
            int over;            // the innermost loop that is reduced
        };
    };
} lz_instruction;

// Memory that a kernel uses. Elements are real, so a complex number is two adjacent elements.
// Indices count elements from the buffer's address, and may be negative.
typedef struct lz_kernel_buffer {
    int slot; // in the schedule's buffers
    lz_dtype dtype;
    // The address's alignment in bytes, a power of two up to 16. Only on the CPU can it be less
    // than the element's size.
    int alignment;
    bool read, written;
} lz_kernel_buffer;

// The stores come last. The innermost belong to `result_loop`, and any others, the outer stores, to
// loops around it. These loops run over the results' axes, and no two of their iterations store to
// the same address.
//
// If a buffer is both read and written, each iteration of `result_loop` reads only the elements
// that it stores itself. A back end must therefore do an iteration's loads before its stores, and
// must not run it twice. What an outer store writes is never read.
typedef struct lz_kernel {
    const lz_loop *loops;
    const lz_instruction *instructions;
    const lz_kernel_buffer *buffers;
    int loop_count, instruction_count, buffer_count;
    int result_loop;
} lz_kernel;

static inline bool lz_is_atom(lz_code code) { return code < LZ_IR_INDEX; }
static inline bool lz_is_value(lz_code code) { return code > LZ_IR_INDEX && code < LZ_IR_STORE; }
static inline bool lz_is_number(lz_code code) {
    return code == LZ_IR_CONSTANT || code == LZ_IR_PARAMETER;
}
static inline bool lz_is_reduction(lz_code code) {
    return code == LZ_IR_REDUCE || code == LZ_IR_ARG_REDUCE;
}

// Returns an instruction's nth input, or LZ_NONE past the last. The inputs of an index are its
// atoms, and those of any other instruction are its operands.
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

// The outermost loop that holds a store. Workers that divide only this loop and those around it
// among themselves make each store once.
static inline int lz_outer_store_loop(const lz_kernel *kernel) {
    int loop = kernel->result_loop;
    for (int i = 0; i < kernel->instruction_count; i++)
        if (kernel->instructions[i].code == LZ_IR_STORE && kernel->instructions[i].loop < loop)
            loop = kernel->instructions[i].loop;
    return loop;
}

#endif
