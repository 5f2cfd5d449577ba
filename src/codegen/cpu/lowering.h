// The state and functions shared by the files that lower a kernel to bytecode. compile.c visits the
// statements in order and hands each to one of the files listed below. They record where each
// instruction's value is in an lz_lowered, and emit code through assembler.h.
#ifndef LZ_CODEGEN_CPU_LOWERING_H
#define LZ_CODEGEN_CPU_LOWERING_H

#include "codegen/cpu/assembler.h"
#include "codegen/ir/nest.h"

// A value at some width and level.
typedef struct lz_form {
    lz_location location;
    int level;
} lz_form;

// What the lowering knows about one IR instruction.
typedef struct lz_lowered {
    lz_location location;
    int cell; // its scalar or index; inside an assembly, its value or address in the current piece
    int uses;
    bool needed;             // it must be computed, rather than only appear as a term of an address
    bool paired;             // it is deferred to its only use, so that the two can share a stage
    bool rounded;            // all its uses are stores that round it, as it would itself
    bool forwarded;          // it is a load that its only user, a store, moves itself
    int round;               // of the body that last computed it
    LZ_ARRAY(lz_form) forms; // those made since then

    // For pieces.c.
    int visit;  // the number of the last assembly that it was a member of
    bool known; // its value in the current piece is the compile-time constant `fixed`
    lz_cell fixed;

    int kept; // the scratch cell of the row buffer that keeps it for a later pass
    int kept_width;

    // The accumulators of a reduction in progress. Only an arg reduction has `position`.
    lz_location total, position;
    lz_location partial; // the terms that are not yet in `total`, if its cell is not LZ_NONE
    int levels, iterations, add; // cells of its cascade; `levels` is LZ_NONE without one
    int shift;                   // it carries every 2^shift iterations
} lz_lowered;

typedef struct lz_loop_cells {
    int counter, begin, end;
    int64_t size;   // the most iterations that one task takes
    int64_t offset; // of the copy of the body that is being emitted, from the counter
} lz_loop_cells;

typedef struct lz_tile_cells {
    int memory, state;
    int first_row, filled_for; // the result of the last LZ_DO_TILE, and the counter of its pass
} lz_tile_cells;

typedef struct lz_lowering {
    lz_assembler as;
    const lz_kernel *kernel;
    const lz_lane_layout *layout;
    lz_lowered *lowered;  // by instruction
    lz_loop_cells *loops; // by loop: the cells of the pass in progress
    const int *copies;    // by loop, from lz_choose_copies
    // The reductions that have a partial total. Those from inner loops come last.
    LZ_ARRAY(int) pending;
    // Each copy of a body that is emitted has its own number, except that of a flat loop, which
    // runs only once within the body around it.
    int round, rounds;
    lz_tile_cells *tiles;
    lz_bounds *readable; // by buffer
    int64_t *extents;    // by buffer: roughly how many bytes the kernel touches
    bool large;          // the kernel's data will not stay in cache
    bool streams;
    int assemblies; // how many have been started
} lz_lowering;

static inline lz_variation lz_variation_of(const lz_lowering *l, int instruction) {
    return l->layout->spreads[instruction].variation;
}

static inline const lz_holding *lz_holding_of(const lz_lowering *l, int instruction) {
    return &l->layout->holdings[instruction];
}

// Whether a loop's body is emitted once for all its iterations, or once for each, with no jump.
static inline bool lz_is_straight(const lz_lowering *l, int loop) {
    return l->layout->pitches[loop] || l->copies[loop] == l->kernel->loops[loop].extent;
}

// values.c

// Fills in `uses`, `needed`, `paired` and `rounded` for every instruction.
void lz_find_uses(lz_lowering *l);

// Lowers any instruction but a store or a reduction.
void lz_lower_value(lz_lowering *l, int instruction);
// Gives where a value is, first emitting it if it was deferred. It must not be periodic.
lz_location lz_location_of(lz_lowering *l, int instruction);

// Emits a reduction's op on a partial total and its next term.
lz_location lz_add_term(lz_lowering *l, int reduction, lz_location partial);

// forms.c

// Makes the code that follows run over the lanes of that level.
void lz_work_at(lz_lowering *l, int level);

// The lanes at a level of the strips that `loop` is or lies in.
int lz_strip_lanes(const lz_lowering *l, int loop, int level);

void lz_set_location(lz_lowering *l, int instruction, lz_location value);

// A value in lanes of that width, at its own level or one inside that.
lz_location lz_form_of(lz_lowering *l, int instruction, int width, int level);
// The same, at the width that it has.
lz_location lz_value_at(lz_lowering *l, int instruction, int level);
// An instruction's operand k, in the form that the instruction works in.
lz_location lz_operand_of(lz_lowering *l, int instruction, int k);

// Makes the forms that a block inside `loop` needs of values from outside it.
void lz_hoist_forms(lz_lowering *l, const lz_block *block, int loop);

// A constant array that has these integers in every row.
lz_location lz_table_of(lz_lowering *l, const int64_t *row, int level, int width);

// Repeats each lane of an array for a level inside its own, and goes on working at that.
lz_location lz_expand_rows(lz_lowering *l, lz_location value, int from, int to);

// indices.c

// base + scale * the index, as it is in the first lane of a row. Without a base, pass LZ_NONE.
lz_affine lz_affine_of(lz_lowering *l, const lz_instruction *index, int base, int64_t scale);

// The same for a linear index at any level, with its slope from lane to lane.
lz_affine lz_linear_affine(lz_lowering *l, const lz_instruction *index, int64_t slope, int base,
                           int64_t scale);

// Emits an operation that evaluates `at`, and gives the cell of its result.
int lz_sum_cell(lz_lowering *l, lz_affine at);

// Splits an index that is not linear in two. Sets *uniform to base + scale * the terms that all
// lanes share, and gives the others as a finished array at that level. Its integers are never
// negative if they have one or two bytes. Level 0 leaves out the periodic terms.
lz_location lz_varying_part(lz_lowering *l, const lz_instruction *index, int level, int base,
                            int64_t scale, lz_affine *uniform);

// Lowers an atom, index, position or mask.
void lz_lower_integer(lz_lowering *l, int instruction);

// Adds the operation for an atom, position or mask, and gives its cell.
int lz_evaluate_integer(lz_lowering *l, const lz_instruction *in);
int lz_cell_of(const lz_lowering *l, int atom);

// Makes an array of `size`-byte elements whose address is chosen at run time. An operation will
// point it either straight at a buffer or at a copy in the scratch array *backing.
lz_location lz_bound_array(lz_lowering *l, int size, int *backing);

// pieces.c

// Lowers a piecewise or stepped value to an array of `size`-byte elements.
lz_location lz_assemble_pieces(lz_lowering *l, int instruction, int size);

// guards.c

// Whether a guard's condition must be computed.
bool lz_needs_condition(const lz_lowering *l, const lz_instruction *guard);
// Whether an instruction is a guard that gives its position clamped to the range that it checks.
bool lz_guard_clamps(const lz_lowering *l, int instruction);
lz_location lz_lower_guard(lz_lowering *l, int instruction);

// loads.c

// Makes the cells of the buffers. It must make the first cells, since a buffer's number is also
// used as its cell.
void lz_prepare_buffers(lz_lowering *l);

// Of a uniform or linear access.
lz_affine lz_address_of(lz_lowering *l, const lz_instruction *access);

// Emits LZ_DO_SHUFFLE or LZ_DO_DEPOSIT for an access that follows a pattern.
lz_operation *lz_move_rows(lz_lowering *l, lz_opcode code, int access, int out);

lz_location lz_lower_load(lz_lowering *l, int instruction);
lz_location lz_lower_random(lz_lowering *l, int instruction);

// stores.c

void lz_prepare_stores(lz_lowering *l);
bool lz_should_stream(const lz_lowering *l, int store);

// Goes before the first store of a block.
void lz_copy_aliased_values(lz_lowering *l, const lz_block *block);
void lz_lower_store(lz_lowering *l, int instruction);

// tiles.c

void lz_prepare_tiles(lz_lowering *l);

// The cell of the row that an access uses.
int lz_tile_row(lz_lowering *l, int access);

// The first fills the `whole` tiles that a strip loads from, and goes at its start. The second
// writes out the tiles that it has stored to, and goes at its end.
void lz_fill_tiles(lz_lowering *l, const lz_block *block);
void lz_empty_tiles(lz_lowering *l, int loop);

// kept.c

// Saves a value to a row buffer, so that a later pass need not rematerialise it.
void lz_keep_value(lz_lowering *l, int instruction);
lz_location lz_recall_value(lz_lowering *l, int instruction);

// prefetch.c

// Adds prefetch stages to the chains of a loop's body, which are the operations from `start` on.
// `around` is the block that encloses it.
void lz_prefetch(lz_lowering *l, const lz_block *block, const lz_block *around, int start);

// reductions.c

// Initialises the accumulators of the reductions that run across lanes. Once is enough, since
// taking a total resets them.
void lz_prepare_reductions(lz_lowering *l);
void lz_start_reduction(lz_lowering *l, int instruction, int begin);
void lz_accumulate(lz_lowering *l, int instruction);
// The first moves the partial totals of l->pending[first] and later into their accumulators. The
// second follows the chain that does so, and takes them off the list.
void lz_merge_partials(lz_lowering *l, int first);
void lz_carry_partials(lz_lowering *l, int first);
lz_location lz_finish_reduction(lz_lowering *l, int instruction);

#endif
