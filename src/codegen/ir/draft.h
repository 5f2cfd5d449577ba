// The IR builder. A draft holds the instructions and loops of all of a schedule's kernels while the
// schedule is being made; schedule/extract.c then copies each kernel out of it.
//
// Instructions and loops are named by number and are hash-consed, so building the same one twice
// gives the same number. This is value numbering: it is how two results, or two passes, come to
// share a value. The constructors also simplify, and so may return an existing instruction.
#ifndef LZ_CODEGEN_IR_DRAFT_H
#define LZ_CODEGEN_IR_DRAFT_H

#include "base/interner.h"
#include "codegen/ir/parameters.h"

typedef struct lz_draft {
    // Lets lz_expand emit instructions here, with an instruction's number as each lz_ref's i32. It
    // must be the first member, because its callbacks cast it to the draft.
    lz_builder builder;
    lz_arena *arena;
    LZ_ARRAY(lz_instruction) instructions; // here `buffer` holds a slot of the schedule
    LZ_ARRAY(lz_loop) loops;
    lz_interner instruction_keys, loop_keys;
    lz_parameters *parameters; // needed only if there are any
    LZ_ARRAY(int64_t) key;     // scratch: the key that is being looked up
    LZ_ARRAY(lz_term) terms;   // scratch: the index sum that is being built
} lz_draft;

// draft.c

void lz_draft_init(lz_draft *draft, lz_arena *arena);

// The pointer is valid only until the next instruction is added.
static inline const lz_instruction *lz_at(const lz_draft *draft, int instruction) {
    return &draft->instructions.items[instruction];
}

// Returns the child of `parent` with that extent. Nothing else identifies a loop, so siblings of
// equal extent are one loop. An extent of 1 needs no loop, and gives `parent` itself.
int lz_inner_loop(lz_draft *draft, int parent, int64_t extent);

// Returns the deepest loop that any of the instructions belongs to.
int lz_innermost(const lz_draft *draft, const int *instructions, int count);

// Hash-conses an instruction and returns its number. It goes in the deepest of its own `loop` and
// its inputs' loops, which hoists it as far as possible. A reduction stays in the `loop` that it is
// given.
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

// Floor division by a positive constant. The quotient and the remainder are both indices.
typedef struct lz_division {
    int quotient, remainder;
} lz_division;
lz_division lz_index_divide(lz_draft *draft, int index, int64_t divisor);

// Clamps an index to [0, length).
int lz_index_clamp(lz_draft *draft, int index, int64_t length);

// value.c: instructions that give values, simplified where that changes no bit.

int lz_value_constant(lz_draft *draft, lz_dtype dtype, lz_word value);
int lz_value_parameter(lz_draft *draft, lz_dtype given, int number);
int lz_value_apply(lz_draft *draft, lz_primitive primitive, int a, int b, int c);
int lz_value_guard(lz_draft *draft, int value, int ok, int position, lz_fault fault);
int lz_value_position(lz_draft *draft, int index);

// Whether index >= 0, and whether two bools both hold.
int lz_value_mask(lz_draft *draft, int index);
int lz_value_both(lz_draft *draft, int a, int b);

// Whether a bool is known to be `truth`.
bool lz_value_is(const lz_draft *draft, int value, bool truth);

// The callbacks for lz_draft.builder.
lz_builder lz_recording_builder(void);

#endif
