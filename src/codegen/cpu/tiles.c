// Lowers the tiles that tiling.c has chosen: their scratch, the operations that fill and empty
// them, and the rows that loads and stores use.
#include "codegen/cpu/lowering.h"

#include "base/numbers.h"

static int pitch_of(const lz_lowering *l, const lz_tile *tile) {
    const lz_instruction *in = &l->kernel->instructions[tile->first];
    const int64_t bytes =
        (int64_t)lz_strip_lanes(l, in->loop, l->layout->spreads[tile->first].level) *
        lz_element_size(l->kernel, in);
    // Whole blocks and an odd number of lines, so that the rows fall in different sets of the
    // cache.
    return (int)lz_round_up(bytes, lz_block_lanes(l->as.vector_bytes, 1)) | 64;
}

void lz_prepare_tiles(lz_lowering *l) {
    lz_assembler *as = &l->as;
    l->tiles = LZ_NEW(as->arena, lz_tile_cells, l->layout->tiles.count);
    for (int i = 0; i < l->layout->tiles.count; i++) {
        const lz_tile *tile = &l->layout->tiles.items[i];
        if (!tile->span)
            continue;
        l->tiles[i].memory =
            lz_scratch_cell(as, (int64_t)lz_tile_rows(tile) * pitch_of(l, tile),
                            lz_element_size(l->kernel, &l->kernel->instructions[tile->first]));
        l->tiles[i].state = lz_result_cell(as);
        lz_result_cell(as);
        lz_result_cell(as);
    }
}

// Splits a tile's index in two. With `rows`, gives the terms that select a row of the tile;
// otherwise, those that locate the tile in memory. Both get the offset of the first row.
static lz_instruction terms_of(lz_lowering *l, const lz_tile *tile, bool rows) {
    const lz_kernel *kernel = l->kernel;
    lz_instruction index = *lz_index_of(kernel, &kernel->instructions[tile->first]);
    const int depth = kernel->loops[l->layout->lanes[index.loop]].depth;
    lz_term *terms = LZ_NEW(l->as.arena, lz_term, index.term_count);
    int count = 0;
    for (int i = 0; i < index.term_count; i++) {
        const int loop = kernel->instructions[index.terms[i].atom].loop;
        if (rows == (tile->whole && kernel->loops[loop].depth > depth && !l->layout->pitches[loop]))
            terms[count++] = index.terms[i];
    }
    index.terms = terms;
    index.term_count = count;
    index.offset = tile->least - tile->before;
    return index;
}

// Emits LZ_DO_TILE or LZ_DO_UNTILE.
static lz_operation *move_tile(lz_lowering *l, lz_opcode code, int number, int out) {
    const lz_tile *tile = &l->layout->tiles.items[number];
    const lz_instruction *in = &l->kernel->instructions[tile->first];
    const lz_instruction origin = terms_of(l, tile, false);
    const lz_spread *how = &l->layout->spreads[tile->first];
    lz_operation *move = lz_add_operation(&l->as, code, out);
    move->shape = l->layout->shapes[how->level];
    move->at = lz_linear_affine(l, &origin, how->slope, in->buffer, lz_element_size(l->kernel, in));
    move->a = l->tiles[number].memory;
    move->size = lz_element_size(l->kernel, in);
    move->tile = (lz_tiling){tile->span,       pitch_of(l, tile),      tile->step,
                             tile->iterations, l->tiles[number].state, false};
    if (tile->slides) {
        move->b = l->loops[tile->slides].counter;
        move->c = l->loops[tile->slides].end;
    }
    return move;
}

// The cell of the row that an access uses, in a tile whose first row is at cell `base`.
static int row_from(lz_lowering *l, int access, int base) {
    const lz_tile *tile = &l->layout->tiles.items[l->layout->spreads[access].tile];
    lz_instruction row = terms_of(l, tile, true);
    row.offset = lz_index_of(l->kernel, &l->kernel->instructions[access])->offset - row.offset;
    lz_cell_origin fixed = l->as.cells.items[base];
    if (row.term_count || fixed.kind != LZ_CELL_SCRATCH)
        return lz_sum_cell(l, lz_affine_of(l, &row, base, pitch_of(l, tile)));
    fixed.initial.index += row.offset * pitch_of(l, tile);
    return lz_new_cell(&l->as, fixed);
}

// Fills a tile unless this pass over `loop` has done so.
static void fill_tile(lz_lowering *l, int number, int loop) {
    lz_tile_cells *cells = &l->tiles[number];
    if (cells->filled_for == l->loops[loop].counter)
        return;
    cells->filled_for = l->loops[loop].counter;
    cells->first_row = move_tile(l, LZ_DO_TILE, number, lz_result_cell(&l->as))->out;
}

// Recurses no deeper than the loops nest.
void lz_fill_tiles(lz_lowering *l, const lz_block *block) {
    for (int i = 0; i < block->statements.count; i++) {
        const lz_statement *statement = &block->statements.items[i];
        if (statement->action == LZ_PASS)
            lz_fill_tiles(l, statement->body);
        if (statement->action != LZ_COMPUTE || !l->lowered[statement->instruction].needed ||
            l->kernel->instructions[statement->instruction].code != LZ_IR_LOAD)
            continue;
        const int tile = l->layout->spreads[statement->instruction].tile;
        if (tile != LZ_NONE && l->layout->tiles.items[tile].whole)
            fill_tile(l, tile, l->layout->lanes[block->loop]);
    }
}

int lz_tile_row(lz_lowering *l, int access) {
    const int number = l->layout->spreads[access].tile;
    const lz_tile *tile = &l->layout->tiles.items[number];
    if (tile->whole)
        return row_from(l, access, l->tiles[number].memory);
    fill_tile(l, number, l->kernel->instructions[tile->first].loop);
    return row_from(l, access, l->tiles[number].first_row);
}

void lz_empty_tiles(lz_lowering *l, int loop) {
    for (int i = 0; i < l->layout->tiles.count; i++) {
        const lz_tile *tile = &l->layout->tiles.items[i];
        const lz_instruction *in = &l->kernel->instructions[tile->first];
        if (tile->span && in->code == LZ_IR_STORE && l->layout->lanes[in->loop] == loop)
            move_tile(l, LZ_DO_UNTILE, i, LZ_NONE)->tile.streams = lz_should_stream(l, tile->first);
    }
}
