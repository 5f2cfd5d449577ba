// Builds bytecode: cells, operations and chains of stages. It chooses each stage's addressing mode
// and tracks which value is held in registers. primitives.c selects the stages for a primitive, and
// scratch.c allocates the arrays at the end.
//
// Stages collect in an open chain, which is appended to the operations only when it is closed. So a
// new operation runs before the stages that are still open, and one that needs their results must
// close the chain first.
#ifndef LZ_CODEGEN_CPU_ASSEMBLER_H
#define LZ_CODEGEN_CPU_ASSEMBLER_H

#include "codegen/cpu/layout.h"

// Where a value is at run time: a cell that holds either a scalar or the address of an array with
// `width` bytes in each lane.
typedef struct lz_location {
    int cell, width;
    bool scalar;
} lz_location;

// The scratch that a cell needs for its array.
typedef struct lz_array_use {
    int width;       // 0 if it needs none
    bool one_block;  // a single block is enough, even though it outlives a chain
    bool may_repeat; // it may be one block that serves the whole strip, which only a chain can read
    int backing;     // the cell whose array this one may point to, or LZ_NONE
} lz_array_use;

typedef struct lz_assembler {
    lz_arena *arena;
    int vector_bytes;
    LZ_ARRAY(lz_cell_origin) cells;
    LZ_ARRAY(lz_array_use) arrays; // by cell
    LZ_ARRAY(lz_operation) operations;
    LZ_ARRAY(lz_stage) stages;
    int64_t scratch_bytes;

    lz_row_shape shape; // of the operations and stages that are added next

    // The open chain.
    int first_stage;
    lz_row_shape chain_shape;
    int width;  // 0 while it is empty
    int held;   // the cell of the value in registers, or LZ_NONE
    bool whole; // it runs on one whole block, whatever the strip's length
} lz_assembler;

int lz_new_cell(lz_assembler *as, lz_cell_origin origin);
int lz_result_cell(lz_assembler *as);
int lz_function_cell(lz_assembler *as, lz_cell_kind kind, lz_primitive primitive);
int lz_pointer_cell(lz_assembler *as, int cell);
int lz_scratch_cell(lz_assembler *as, int64_t bytes, int slope);

lz_location lz_scalar_result(lz_assembler *as, int width);
lz_location lz_constant_scalar(lz_assembler *as, lz_dtype machine, lz_word word);
lz_location lz_integer_scalar(lz_assembler *as, int64_t number);
lz_location lz_new_array(lz_assembler *as, int width);

// Appends an operation whose operands the caller fills in. The pointer lasts until the next one.
lz_operation *lz_add_operation(lz_assembler *as, lz_opcode code, int out);

void lz_close_chain(lz_assembler *as);

lz_stage lz_stage_of(lz_role role, int row, int first_cell);
// Appends a stage to the open chain, or starts a new chain if that has another width.
void lz_add_stage(lz_assembler *as, int width, lz_stage stage);
// Appends a stage that computes a new value, and gives that value's location.
lz_location lz_produce(lz_assembler *as, int width, lz_stage stage);

// A stage that spills the held block to that cell's array.
lz_stage lz_save_to(int cell);

// Inserts a stage at the start of a chain, which is given by its operation. No chain may be open.
void lz_prepend_stage(lz_assembler *as, int chain, lz_stage stage);

// Moves the operations from `first` on back to an earlier place, which no jump passes over.
void lz_move_operations(lz_assembler *as, int first, int place);

// Adds a stage that takes `value` from the registers, such as a store. With `early`, the stage may
// be inserted earlier in the open chain, where the value is still held, to save reloading it.
void lz_consume(lz_assembler *as, lz_location value, lz_stage stage, bool early);

// Emits a row of LZ_ARITHMETIC_STAGES. Those operands that are arrays must have one width.
lz_location lz_arithmetic(lz_assembler *as, int row, const lz_location *operands, int count);

// Copies an array, or broadcasts a scalar, to a new array.
lz_location lz_copy_value(lz_assembler *as, lz_location value);

// Gives a value as an array with all the lanes of the strip, which the next operation may read.
lz_location lz_finished_array(lz_assembler *as, lz_location value);

// Converts an integer or a bool to lanes of that width, by extending or truncating them.
lz_location lz_resize(lz_assembler *as, lz_location value, int width, bool is_signed);

// Adds an array of narrower integers to a sum, extending them on the way.
lz_location lz_add_narrower(lz_assembler *as, lz_location sum, lz_location term, bool is_signed);

// Emits any primitive, on scalars or arrays. Operands beyond its arity are not read. If one is an
// array and there is a stage for it, the primitive may also be on integers of one or two bytes.
lz_location lz_apply_primitive(lz_assembler *as, lz_primitive primitive,
                               const lz_location operands[3]);
lz_location lz_apply_binary(lz_assembler *as, lz_op op, lz_dtype dtype, lz_location a,
                            lz_location b);
lz_location lz_apply_cast(lz_assembler *as, lz_dtype from, lz_dtype to, lz_location a);

// Emits a binary op on an array of integers and a constant, which for a division is positive and
// for a shift is less than the lanes' bits. It strength-reduces multiplication and division.
lz_location lz_apply_constant(lz_assembler *as, lz_op op, lz_dtype dtype, lz_location a,
                              int64_t constant);

// Eliminates common subexpressions among addresses: one that differs from an earlier one only in
// its offset is computed from that. It also gives each bind and fetch its cell c.
void lz_share_sums(lz_assembler *as);

// Drops the saves that nothing reads, and gives scratch to arrays of up to that many lanes.
void lz_allocate_scratch(lz_assembler *as, int lanes);

#endif
