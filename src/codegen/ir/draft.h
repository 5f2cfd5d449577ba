// The instructions and loops of all of a schedule's kernels, while it is being made. Both are
// interned: asking twice for the same thing gives the same number, which is how a value comes to be
// shared by two results or two passes.
#ifndef LZ_CODEGEN_IR_DRAFT_H
#define LZ_CODEGEN_IR_DRAFT_H

#include "base/interner.h"
#include "codegen/ir/ir.h"

typedef struct lz_draft {
    lz_builder builder; // records what lz_expand asks for; a ref's i32 is an instruction
    lz_arena *arena;
    LZ_ARRAY(lz_instruction) instructions; // a buffer here is a slot of the schedule
    LZ_ARRAY(lz_loop) loops;
    lz_interner instruction_keys, loop_keys;
    LZ_ARRAY(int64_t) key;   // scratch
    LZ_ARRAY(lz_term) terms; // scratch
} lz_draft;

// draft.c

void lz_draft_init(lz_draft *draft, lz_arena *arena);

// Valid until the next instruction is added.
static inline const lz_instruction *lz_at(const lz_draft *draft, int instruction) {
    return &draft->instructions.items[instruction];
}

// A loop is known by its parent and its extent alone. One of extent 1 is its parent.
int lz_inner_loop(lz_draft *draft, int parent, int64_t extent);

// The innermost of the loops that some instructions sit in.
int lz_innermost(const lz_draft *draft, const int *instructions, int count);

// Moves an instruction in from its own `loop` as far as its inputs require, and numbers it.
int lz_add_instruction(lz_draft *draft, lz_instruction instruction);

// An instruction with one operand, or none, and no attributes yet.
static inline lz_instruction lz_instruction_of(lz_code code, lz_dtype dtype, int a) {
    return (lz_instruction){.code = code, .dtype = dtype, .operands = {a, LZ_NONE, LZ_NONE}};
}

// index.c: sums of atoms, simplified by their known ranges.

// offset + the sum of factors[i] * indices[i].
int lz_index_sum(lz_draft *draft, int64_t offset, const int *indices, const int64_t *factors,
                 int count);
int lz_index_affine(lz_draft *draft, int index, int64_t factor, int64_t offset);
int lz_index_constant(lz_draft *draft, int64_t value);
int lz_index_of_atom(lz_draft *draft, int atom);
int lz_index_of_loop(lz_draft *draft, int loop);

// Rounds down.
typedef struct lz_division {
    int quotient, remainder;
} lz_division;
lz_division lz_index_divide(lz_draft *draft, int index, int64_t divisor);

// index, held within [0, length).
int lz_index_clamp(lz_draft *draft, int index, int64_t length);

// value.c: instructions that give values, simplified where that changes no bit.

int lz_value_constant(lz_draft *draft, lz_dtype dtype, lz_word value);
int lz_value_apply(lz_draft *draft, lz_primitive primitive, int a, int b, int c);
int lz_value_guard(lz_draft *draft, int value, int ok, int position, lz_fault fault);
int lz_value_position(lz_draft *draft, int index);

// Whether index >= 0, and whether two bools both hold.
int lz_value_mask(lz_draft *draft, int index);
int lz_value_both(lz_draft *draft, int a, int b);

// Whether a bool is known to be `truth`.
bool lz_value_is(const lz_draft *draft, int value, bool truth);

lz_builder lz_recording_builder(void);

#endif
