// What the CPU interpreter runs. docs/cpu.md tells how the parts fit together.
//
// Along each branch of a kernel's loop tree, one loop is cut into strips of lanes. Operations run
// once a strip: they count loops, work out scalars and addresses, and bring elements into arrays.
// The arithmetic is in chains of stages, which run once for each block of a strip.
#ifndef LZ_CODEGEN_CPU_BYTECODE_H
#define LZ_CODEGEN_CPU_BYTECODE_H

#include "codegen/cpu/stages.h"
#include "codegen/ir/ir.h"
#include "codegen/tuning.h"

// A thread's register: a scalar, or an index or address that is `slope` more in each lane than in
// the one before. An array is an address. One whose slope is 0 holds a single block, which all
// blocks of the strip use in turn.
typedef struct lz_cell {
    union {
        lz_word word;
        int64_t index;
        char *address;
        lz_lanes *function;
    };
    int64_t slope;
} lz_cell;

// What a cell holds when a task starts.
typedef enum lz_cell_kind {
    LZ_CELL_RESULT,   // nothing yet
    LZ_CELL_CONSTANT, // `initial`, of `dtype`
    LZ_CELL_BUFFER,   // the address of the kernel's buffer `number`
    LZ_CELL_SCRATCH,  // `initial`, counted from the thread's scratch
    LZ_CELL_POINTER,  // the address of cell `number`
    LZ_CELL_FUNCTION, // the fast loop for `primitive`
    LZ_CELL_PLAIN_FUNCTION,
} lz_cell_kind;

typedef struct lz_cell_origin {
    lz_cell_kind kind;
    lz_cell initial;
    lz_dtype dtype;
    int number;
    lz_primitive primitive;
} lz_cell_origin;

// An offset, plus a cell unless `base` is LZ_NONE, plus multiples of the cells that the terms name.
typedef struct lz_affine {
    int64_t offset;
    const lz_term *terms;
    int term_count, base;
} lz_affine;

// out, a, b, c and function are cells. Outside strips there is one lane.
typedef enum lz_opcode {
    LZ_DO_LOOP,   // out = a, and with `loop.strip` starts a strip that ends by b
    LZ_DO_REPEAT, // advances out, and while it is below b goes `loop.length` operations back

    // Inside LZ_DO_ASSEMBLE, the first four end the piece where their result stops being linear.
    LZ_DO_QUOTIENT,  // out = at / divisor
    LZ_DO_REMAINDER, // out = at % divisor
    LZ_DO_CLAMP,     // out = at, held within `range`
    LZ_DO_MASK,      // out = at >= 0
    LZ_DO_SUM,       // out = at
    LZ_DO_CHOOSE,    // out = a ? b : c
    LZ_DO_FETCH,     // out = the `dtype` at c = at, widened
    LZ_DO_COMPUTE,   // out = function(a, b, c)
    LZ_DO_PROBE,     // the same, with a function that takes no fewer than 16 elements

    // These make out an array of elements of `size` bytes: memory itself, or else a copy in a.
    LZ_DO_BIND,     // those at c = at; a whole last block may be read up to `limit` bytes into b
    LZ_DO_ASSEMBLE, // those that the LZ_DO_PIECES among the next operations find
    LZ_DO_PIECES,   // while counter b of the assembly is below `end`, the next operations find
                    // address a

    LZ_DO_GATHER,  // out = the elements of a at indices b
    LZ_DO_SCATTER, // elements a go to `at` plus indices b, if given, where bools c, if given
    LZ_DO_TILE,    // out = the row of tile a for the elements at `at`; see lz_tiling
    LZ_DO_UNTILE,  // the rows of tile a go to `at`
    LZ_DO_DRAW,    // out = random words of seed a, from position `at` or at positions b
    LZ_DO_CHECK,   // raises `fault`, at a position in b if given, unless all of a is true

    LZ_DO_CHAIN,
    LZ_DO_CARRY,  // counts a turn in c, and now and then moves sums a to the cascade b
    LZ_DO_SETTLE, // adds the cascade back
} lz_opcode;

// A tile holds neighbouring elements of each lane transposed, so that each of its rows is an array.
// It is filled when it lacks the `span` rows from `at` on. If it slides, it then also takes what
// later turns of counter b, which ends at c, will want.
typedef struct lz_tiling {
    int span, pitch; // pitch in bytes
    int step, turns; // how many elements a turn moves `at`, and how many turns fit
    int state;       // the first of three cells: the address, rows and lanes that it holds
    bool streams;
} lz_tiling;

typedef struct lz_operation {
    lz_opcode code;
    int out, a, b, c, function;
    int size;
    lz_affine at;
    union {
        struct {
            int strip, length;
        } loop;
        int64_t divisor;
        struct {
            int64_t low, high;
        } range;
        lz_dtype dtype;
        int64_t limit;
        struct {
            int length; // in operations
            int64_t end;
        } pieces;
        lz_tiling tile;
        const lz_fault *fault;
        struct {
            int first, length; // in the program's stages
            int block;         // in lanes
            bool whole;        // it runs on one whole block, whatever the strip
        } chain;
        struct {
            int shift; // a carry is due every 2^shift turns
            int pitch; // bytes between levels
            int lanes; // or 0 for the strip's
        } cascade;
    };
} lz_operation;

// A loop whose range is shared out among tasks, `size` iterations to each.
typedef struct lz_share {
    int loop;       // of the kernel
    int begin, end; // cells
    int64_t extent, size, count;
} lz_share;

// The slot of a buffer of partial results.
enum { LZ_WORKSPACE_SLOT = -1 };

// Tasks are numbered by their shares, the last changing fastest, and may run in any order.
typedef struct lz_bytecode {
    const lz_kernel *kernel;
    const lz_cell_origin *cells;
    const lz_operation *operations;
    const lz_stage *stages;
    const lz_share *shares;
    int cell_count, operation_count, stage_count, share_count;
    int64_t tasks;
    int64_t scratch_bytes; // not counting the cells
    // If not 0, the last share cuts reductions into chunks, and each chunk's results are stored
    // this many bytes after the last one's.
    int64_t chunk_bytes;
    bool streams;
} lz_bytecode;

// Phases run one after another. All but the last leave partial results in the workspace.
typedef struct lz_cpu_program {
    const lz_bytecode *phases;
    int phase_count;
    int64_t workspace_bytes;
} lz_cpu_program;

// The workspace, and the order in which sums are split, do not depend on vector_bytes.
lz_cpu_program lz_cpu_compile(lz_arena *arena, const lz_kernel *kernel, int vector_bytes,
                              const lz_tuning *tuning);

// See base/verify.h.
const char *lz_verify_bytecode(const lz_bytecode *code);

void lz_disassemble(lz_text *text, const lz_bytecode *code);

#endif
