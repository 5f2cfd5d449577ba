// The state that is shared by the files that turn a kernel into bytecode.
#ifndef LZ_CODEGEN_CPU_LOWERING_H
#define LZ_CODEGEN_CPU_LOWERING_H

#include "codegen/cpu/assembler.h"
#include "codegen/ir/nest.h"

// What is known of an instruction.
typedef struct lz_lowered {
    lz_value value;
    int cell; // the scalar or index; within an assembly, its value or address in the current piece
    int uses;
    bool wanted;       // as a value of its own, not just as part of an address
    bool wide;         // a bool that chooses among lanes of 8 bytes
    bool paired;       // it may wait for its only use, to share a stage with it
    lz_dtype narrowed; // what all its uses narrow it to, so that it need not be narrowed itself

    int visit;  // the last assembly that took it in
    bool known; // in the piece in hand, as `fixed`
    lz_cell fixed;

    int kept; // the scratch cell of its row buffer
    int kept_width;

    // Of a reduction in progress.
    lz_value total, place;
    int levels, turns, add; // cells of its cascade; `levels` is LZ_NONE without one
    int shift;
} lz_lowered;

typedef struct lz_loop_cells {
    int counter, begin, end;
    int64_t size; // the most iterations that one task takes
} lz_loop_cells;

typedef struct lz_tile_cells {
    int memory, state;
    int first_row, filled_for; // in the last pass that filled it, and that pass's counter
} lz_tile_cells;

typedef struct lz_lowering {
    lz_assembler as;
    const lz_kernel *kernel;
    const lz_lane_layout *layout;
    lz_lowered *all;      // by instruction
    lz_loop_cells *loops; // of the pass in progress
    lz_tile_cells *tiles;
    int64_t *limits;  // by buffer: the bytes from its address that are surely there to be read
    int64_t *extents; // by buffer: roughly how many bytes the kernel touches
    bool large;       // its data will not stay in cache
    bool streams;
    int assemblies;
} lz_lowering;

static inline lz_variation lz_variation_of(const lz_lowering *l, int instruction) {
    return l->layout->spreads[instruction].variation;
}

// values.c

// Finds which instructions are wanted, and which can share a stage.
void lz_find_uses(lz_lowering *l);

// Any instruction but a store or a reduction.
void lz_lower_value(lz_lowering *l, int instruction);
void lz_set_value(lz_lowering *l, int instruction, lz_value value);
lz_value lz_value_of(lz_lowering *l, int instruction);

// indices.c

// base + scale * the index. Without a base, pass LZ_NONE.
lz_affine lz_affine_of(lz_lowering *l, const lz_instruction *index, int base, int64_t scale);

int lz_sum_cell(lz_lowering *l, lz_affine at);

// An atom, index, position or mask.
void lz_lower_integer(lz_lowering *l, int instruction);

// Adds the operation for an atom, position or mask, and gives its cell.
int lz_evaluate_integer(lz_lowering *l, const lz_instruction *in);
int lz_cell_of(const lz_lowering *l, int atom);

// An array of elements of `size` bytes that an operation will point at memory or at *backing.
lz_value lz_bound_array(lz_lowering *l, int size, int *backing);

// pieces.c

// An array of elements of `size` bytes, for a value that is piecewise or stepped.
lz_value lz_assemble(lz_lowering *l, int instruction, int size);

// accesses.c

// Makes the cells of the buffers, which come first, and of the tiles.
void lz_prepare_accesses(lz_lowering *l);
lz_value lz_lower_load(lz_lowering *l, int instruction);
lz_value lz_lower_random(lz_lowering *l, int instruction);
void lz_lower_store(lz_lowering *l, int instruction);

// At the start of a strip, fills the whole tiles that it loads from; at its end, empties those that
// it has stored to.
void lz_fill_tiles(lz_lowering *l, const lz_block *block);
void lz_empty_tiles(lz_lowering *l, int loop);

// prefetch.c

// Adds to the open chain, which ends `block`, requests for what the kernel will load next.
void lz_prefetch(lz_lowering *l, const lz_block *block, const lz_block *around);

// reductions.c

// Gives the reductions that run across lanes their first values, which each use then restores.
void lz_prepare_reductions(lz_lowering *l);
void lz_start_reduction(lz_lowering *l, int instruction, int begin);
void lz_accumulate(lz_lowering *l, int instruction);
void lz_carry(lz_lowering *l, int instruction, lz_opcode code);
lz_value lz_finish_reduction(lz_lowering *l, int instruction);

#endif
