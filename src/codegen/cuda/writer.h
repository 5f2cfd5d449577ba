// One __global__ function being written: its indented text, and the parameters that numbers are
// lifted into, with the arguments that go with them.
#ifndef LZ_CODEGEN_CUDA_WRITER_H
#define LZ_CODEGEN_CUDA_WRITER_H

#include "base/interner.h"
#include "codegen/cuda/emit.h"

typedef struct lz_writer {
    lz_arena *arena;
    lz_dtype index_dtype;
    const char *index_type;
    lz_text body;
    int indent;
    int scope; // changes at every brace

    lz_interner prefixes;
    LZ_ARRAY(int) counts; // of the names made, by prefix

    lz_interner identities;
    LZ_ARRAY(const char *) lifted; // what stands for a number in the text, by identity
    LZ_ARRAY(const char *) declarations;
    lz_cuda_launch launch;
    int used_bytes, parameter_bytes;
    int64_t most_grid_x;
} lz_writer;

lz_writer lz_start_function(lz_arena *arena, const lz_cuda_limits *limits,
                            const lz_cuda_tuning *tuning, bool wide);

// Appends lines, indenting them by their braces.
LZ_PRINTF(2, 3) void lz_line(lz_writer *writer, const char *format, ...);

// The prefix with its next number.
const char *lz_fresh(lz_writer *writer, const char *prefix);

// The C type that holds a real dtype in memory, or a machine dtype in a register.
const char *lz_stored_type(lz_dtype dtype);
const char *lz_machine_type(lz_dtype dtype);

// The type that holds `count` loaded elements, which arrive `width` at a time.
const char *lz_pack_type(lz_arena *arena, const char *element, int count, int width);

// A stored element as a machine value, and the reverse.
const char *lz_widened(lz_arena *arena, lz_dtype stored, const char *expression);
const char *lz_narrowed(lz_arena *arena, lz_dtype stored, const char *expression);

const char *lz_literal(lz_arena *arena, lz_dtype machine, lz_word value);

// An expression in a, b and c, with the operands in their places.
const char *lz_substitute(lz_arena *arena, const char *spelling, const char *const operands[3]);

// Addresses cannot go in the source, so all must be added before any number is lifted.
void lz_add_pointer(lz_writer *writer, const char *declaration, lz_cuda_argument argument);

// A parameter for a number, or a literal once parameters run out. Numbers share a parameter when
// they have the same prefix and `identity`, which says what they mean; never because they happen to
// be equal. A NULL identity makes the prefix the whole name.
const char *lz_lift(lz_writer *writer, const char *prefix, const char *identity, lz_dtype machine,
                    lz_word value);
const char *lz_lift_index(lz_writer *writer, const char *prefix, const char *identity,
                          int64_t value);

// numerator / divisor, by a multiplication and a shift. Neither may be negative.
const char *lz_quotient(lz_writer *writer, const char *numerator, const char *identity,
                        int64_t divisor);

// The number of the block, among those that lz_end_function is given.
const char *lz_block_number(const lz_writer *writer);

typedef struct lz_grid {
    int64_t blocks;
    int slices; // blockIdx.y
    int x, y;   // threads
} lz_grid;

// Appends the function to the text, and its launch to the program.
void lz_end_function(lz_writer *writer, const char *name, lz_grid grid, lz_text *text,
                     lz_cuda_program *program);

#endif
