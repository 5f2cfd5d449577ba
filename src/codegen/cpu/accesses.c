// Lowers loads, stores and random draws, by how their indices vary along a strip (layout.h). Stages
// read and write contiguous elements directly. For any others, an operation moves them between
// memory and an array in scratch: by packing, a pattern, a tile, pieces, or a gather or scatter.
// docs/cpu.md has the table of cases.
#include "codegen/cpu/lowering.h"

#include "base/numbers.h"

#include <stdlib.h>

static const lz_bounds NOTHING = {INT64_MAX, INT64_MIN, false};

static lz_dtype dtype_of(const lz_lowering *l, const lz_instruction *access) {
    return l->kernel->buffers[access->buffer].dtype;
}

static int size_of(const lz_lowering *l, const lz_instruction *access) {
    return lz_dtypes[dtype_of(l, access)].size;
}

static lz_affine address_of(lz_lowering *l, const lz_instruction *access) {
    const int number = (int)(access - l->kernel->instructions);
    return lz_linear_affine(l, lz_index_in_use(l->layout, number), l->layout->spreads[number].slope,
                            access->buffer, size_of(l, access));
}

// Fills in l->extents and l->readable.
static void measure_buffers(lz_lowering *l) {
    const lz_kernel *kernel = l->kernel;
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (in->code != LZ_IR_LOAD && in->code != LZ_IR_STORE)
            continue;
        const lz_instruction *index = lz_index_of(kernel, in);
        const int64_t size = size_of(l, in);
        lz_bounds *span = &l->readable[in->buffer];
        span->start = lz_lesser(span->start, index->low * size);
        span->end = lz_larger(span->end, (index->high + 1) * size);
        l->extents[in->buffer] = lz_capped_sum(
            l->extents[in->buffer], lz_capped_product(kernel->loops[in->loop].trips, size));
    }
    for (int i = 0; i < kernel->buffer_count; i++) {
        l->extents[i] =
            l->extents[i] ? lz_lesser(l->extents[i], l->readable[i].end - l->readable[i].start) : 0;
        // Reading past the end of a strip would race with another thread if the buffer is written.
        if (kernel->buffers[i].written)
            l->readable[i] = NOTHING;
    }
}

static int pitch_of(const lz_lowering *l, const lz_tile *tile) {
    const lz_instruction *in = &l->kernel->instructions[tile->first];
    const int64_t bytes =
        (int64_t)lz_strip_lanes(l, in->loop, l->layout->spreads[tile->first].level) *
        size_of(l, in);
    // Whole blocks and an odd number of lines, so that the rows fall in different sets of the
    // cache.
    return (int)lz_round_up(bytes, lz_block_lanes(l->as.vector_bytes, 1)) | 64;
}

void lz_prepare_accesses(lz_lowering *l) {
    lz_assembler *as = &l->as;
    const int buffers = l->kernel->buffer_count;
    l->readable = LZ_NEW(as->arena, lz_bounds, buffers);
    l->extents = LZ_NEW(as->arena, int64_t, buffers);
    for (int i = 0; i < buffers; i++) {
        lz_new_cell(as, (lz_cell_origin){.kind = LZ_CELL_BUFFER, .number = i});
        l->readable[i] = NOTHING;
    }
    measure_buffers(l);
    int64_t bytes = 0;
    for (int i = 0; i < buffers; i++)
        bytes = lz_capped_sum(bytes, l->extents[i]);
    l->large = bytes > l->layout->tuning->cache_bytes;

    for (int i = 0; i < l->kernel->instruction_count; i++) {
        const lz_instruction *in = &l->kernel->instructions[i];
        if (in->code != LZ_IR_STORE)
            continue;
        l->streams |= lz_should_stream(l, i);
        l->lowered[in->operands[1]].forwarded = lz_forwards(l, i);
    }

    l->tiles = LZ_NEW(as->arena, lz_tile_cells, l->layout->tiles.count);
    for (int i = 0; i < l->layout->tiles.count; i++) {
        const lz_tile *tile = &l->layout->tiles.items[i];
        if (!tile->span)
            continue;
        l->tiles[i].memory = lz_scratch_cell(as, (int64_t)lz_tile_rows(tile) * pitch_of(l, tile),
                                             size_of(l, &l->kernel->instructions[tile->first]));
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
    move->at = lz_linear_affine(l, &origin, how->slope, in->buffer, size_of(l, in));
    move->a = l->tiles[number].memory;
    move->size = size_of(l, in);
    move->tile = (lz_tiling){tile->span,       pitch_of(l, tile),      tile->step,
                             tile->iterations, l->tiles[number].state, false};
    if (tile->slides) {
        move->b = l->loops[tile->slides].counter;
        move->c = l->loops[tile->slides].end;
    }
    return move;
}

// The cell of the row that an access uses, in a tile whose first row is at cell `base`.
static int tile_row(lz_lowering *l, int access, int base) {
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

static int first_row(lz_lowering *l, int number) {
    const lz_tile *tile = &l->layout->tiles.items[number];
    if (tile->whole)
        return l->tiles[number].memory;
    fill_tile(l, number, l->kernel->instructions[tile->first].loop);
    return l->tiles[number].first_row;
}

static lz_location bind(lz_lowering *l, const lz_instruction *load) {
    int backing;
    const lz_location elements = lz_bound_array(l, size_of(l, load), &backing);
    lz_operation *op = lz_add_operation(&l->as, LZ_DO_BIND, elements.cell);
    op->at = address_of(l, load);
    op->a = backing;
    op->b = load->buffer;
    op->size = elements.width;
    op->bounds = l->readable[load->buffer];
    op->bounds.may_stray = l->layout->spreads[load - l->kernel->instructions].unclamped;
    return elements;
}

static lz_location gather(lz_lowering *l, const lz_instruction *load, int level) {
    const lz_location elements = lz_new_array(&l->as, size_of(l, load));
    lz_affine origin;
    const lz_location indices = lz_varying_part(l, lz_index_of(l->kernel, load), level,
                                                load->buffer, elements.width, &origin);
    lz_operation *op = lz_add_operation(&l->as, LZ_DO_GATHER, elements.cell);
    op->at = origin;
    op->b = indices.cell;
    op->size = elements.width;
    return elements;
}

// Emits LZ_DO_SHUFFLE or LZ_DO_DEPOSIT.
static lz_operation *move_rows(lz_lowering *l, lz_opcode code, int access, int out) {
    const lz_instruction *in = &l->kernel->instructions[access],
                         *index = lz_index_of(l->kernel, in);
    const int level = l->layout->spreads[access].level;
    const lz_row_map map =
        lz_map_of(l->layout, access, LZ_NEW(l->as.arena, int64_t, l->layout->shapes[level].lanes));
    lz_affine origin;
    int indices = LZ_NONE;
    if (map.indexed) {
        const lz_location starts = lz_varying_part(l, index, 0, in->buffer, map.size, &origin);
        indices = lz_finished_array(
                      &l->as, lz_resize(&l->as, starts, (int)lz_larger(starts.width, 4), false))
                      .cell;
    } else {
        origin = lz_affine_of(l, index, in->buffer, map.size);
    }
    origin.offset += lz_lowest_offset(&map) * map.size;
    lz_work_at(l, 0);
    lz_operation *op = lz_add_operation(&l->as, code, out);
    lz_work_at(l, level);
    op->at = origin;
    op->b = indices;
    op->size = map.size;
    op->shuffle.bounds = l->readable[in->buffer];
    op->shuffle.pattern = lz_plan_pattern(l->as.arena, &map, l->as.vector_bytes);
    return op;
}

// Rows that are all the same get scratch of their own, where they stay from strip to strip.
static lz_location shuffle(lz_lowering *l, int load) {
    const lz_instruction *in = &l->kernel->instructions[load];
    const int size = size_of(l, in), level = l->layout->spreads[load].level;
    if (!lz_has_equal_rows(l->layout, load))
        return (lz_location){
            move_rows(l, LZ_DO_SHUFFLE, load, lz_new_array(&l->as, size).cell)->out, size, false};
    const int rows = lz_repeated_rows(l->layout, level, size);
    const int64_t lanes =
        rows ? rows * l->layout->shapes[level].lanes : lz_strip_lanes(l, in->loop, level);
    const int cell = lz_scratch_cell(
        &l->as, lanes * size + 2 * lz_block_lanes(l->as.vector_bytes, 1), rows ? 0 : size);
    const int contents = lz_result_cell(&l->as);
    l->as.arrays.items[cell].may_repeat = rows;
    lz_operation *op = move_rows(l, LZ_DO_SHUFFLE, load, cell);
    op->c = contents;
    op->shuffle.rows = rows;
    return (lz_location){cell, size, false};
}

// An array of a load's elements, still in the dtype that they have in memory.
static lz_location elements_of(lz_lowering *l, int load) {
    const lz_instruction *in = &l->kernel->instructions[load];
    const lz_spread *how = &l->layout->spreads[load];
    if (how->variation == LZ_VARYING)
        return gather(l, in, how->level);
    if (lz_follows_pattern(l->layout, load))
        return shuffle(l, load);
    if (how->tile != LZ_NONE)
        return (lz_location){tile_row(l, load, first_row(l, how->tile)), size_of(l, in), false};
    return how->variation == LZ_PIECEWISE ? lz_assemble_pieces(l, load, size_of(l, in))
                                          : bind(l, in);
}

lz_location lz_lower_load(lz_lowering *l, int instruction) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    if (l->layout->spreads[instruction].variation == LZ_UNIFORM) {
        const lz_location scalar = lz_scalar_result(&l->as, lz_width(in->dtype));
        lz_operation *fetch = lz_add_operation(&l->as, LZ_DO_FETCH, scalar.cell);
        fetch->at = address_of(l, in);
        fetch->dtype = dtype_of(l, in);
        return scalar;
    }
    const lz_location elements = elements_of(l, instruction);
    if (in->dtype == LZ_BOOL) { // any byte but 0 is true
        const int width = lz_holding_of(l, instruction)->width;
        return lz_apply_constant(&l->as, LZ_OP_NOT_EQUAL, lz_integer_of(width, true),
                                 lz_resize(&l->as, elements, width, false), 0);
    }
    if (in->dtype != LZ_FLOAT32 || elements.width == 4)
        return elements;
    const int row = lz_read_row(dtype_of(l, in), in->dtype);
    return lz_produce(&l->as, 4, lz_stage_of(LZ_STAGE_READ, row, elements.cell));
}

lz_location lz_lower_random(lz_lowering *l, int instruction) {
    lz_assembler *as = &l->as;
    const lz_instruction *in = &l->kernel->instructions[instruction];
    const int width = lz_width(in->dtype);
    const bool scalar = l->layout->spreads[instruction].variation == LZ_UNIFORM;
    const bool scattered = !scalar && !lz_is_contiguous(l->layout, in->operands[0]);
    const lz_location words = scalar ? lz_scalar_result(as, width) : lz_new_array(as, width);
    const int level = l->layout->spreads[instruction].level;
    const int positions =
        scattered ? lz_finished_array(as, lz_form_of(l, in->operands[0], 8, level)).cell : LZ_NONE;
    lz_operation *draw =
        lz_add_operation(as, LZ_DO_DRAW, scalar ? lz_pointer_cell(as, words.cell) : words.cell);
    draw->a = l->lowered[in->operands[1]].cell;
    draw->size = width;
    draw->b = positions;
    if (!scattered)
        draw->at = lz_linear_affine(l, lz_index_of(l->kernel, in), !scalar, LZ_NONE, 1);
    return words;
}

// A non-temporal store to part of a cache line is slow, unless the rest of the line follows at
// once.
static bool writes_long_runs(const lz_lowering *l, const lz_instruction *store) {
    const lz_instruction *index = lz_index_of(l->kernel, store);
    const lz_loop *loops = l->kernel->loops;
    const int lanes = l->layout->lanes[store->loop], level = l->layout->levels[store->loop];
    const int64_t run = lz_capped_product(loops[lanes].extent, l->layout->shapes[level].lanes);
    return (lanes != store->loop && level != store->loop) ||
           index->high - index->low < loops[store->loop].trips ||
           run >= l->layout->tuning->least_streamed_run / size_of(l, store);
}

bool lz_should_stream(const lz_lowering *l, int store) {
    const lz_instruction *in = &l->kernel->instructions[store];
    const bool can = lz_is_contiguous(l->layout, store)
                         ? lz_holding_of(l, in->operands[1])->width <= size_of(l, in)
                         : l->layout->spreads[store].tile != LZ_NONE;
    return can && l->large && l->extents[in->buffer] >= l->layout->tuning->least_streamed_bytes &&
           in->operands[2] == LZ_NONE && !l->kernel->buffers[in->buffer].read &&
           writes_long_runs(l, in);
}

bool lz_forwards(const lz_lowering *l, int store) {
    const lz_instruction *in = &l->kernel->instructions[store];
    const lz_instruction *load = &l->kernel->instructions[in->operands[1]];
    return load->code == LZ_IR_LOAD && l->lowered[in->operands[1]].uses == 1 &&
           load->loop == in->loop && lz_follows_pattern(l->layout, in->operands[1]) &&
           lz_is_contiguous(l->layout, store) &&
           l->layout->spreads[in->operands[1]].level == l->layout->spreads[store].level &&
           dtype_of(l, load) == dtype_of(l, in) && in->dtype != LZ_BOOL &&
           in->operands[2] == LZ_NONE && !l->kernel->buffers[in->buffer].read &&
           !l->kernel->buffers[load->buffer].written && !lz_should_stream(l, store);
}

// Stores an array whose elements are not contiguous in memory, or that has a condition.
static void scatter(lz_lowering *l, int store, lz_location elements) {
    const lz_instruction *in = &l->kernel->instructions[store];
    const lz_spread *how = &l->layout->spreads[store];
    const bool indexed = how->variation > LZ_LINEAR && how->variation != LZ_PATTERNED;
    int condition = LZ_NONE, indices = LZ_NONE;
    if (in->operands[2] != LZ_NONE) {
        const lz_location bools = lz_value_at(l, in->operands[2], how->level);
        condition = bools.scalar ? lz_pointer_cell(&l->as, bools.cell)
                                 : lz_finished_array(&l->as, bools).cell;
    }
    if (indexed)
        indices = lz_finished_array(&l->as, lz_form_of(l, in->operands[0], 8, how->level)).cell;
    lz_close_chain(&l->as);
    lz_operation *op;
    if (how->variation == LZ_PATTERNED) {
        op = move_rows(l, LZ_DO_DEPOSIT, store, LZ_NONE);
    } else {
        op = lz_add_operation(&l->as, LZ_DO_SCATTER, LZ_NONE);
        op->at = indexed ? (lz_affine){.base = in->buffer} : address_of(l, in);
        op->b = indices;
        op->size = elements.width;
    }
    op->a = elements.cell;
    op->c = condition;
}

void lz_lower_store(lz_lowering *l, int instruction) {
    lz_assembler *as = &l->as;
    const lz_instruction *in = &l->kernel->instructions[instruction];
    const lz_spread *how = &l->layout->spreads[instruction];
    lz_work_at(l, how->level);
    if (l->lowered[in->operands[1]].forwarded) {
        move_rows(l, LZ_DO_SHUFFLE, in->operands[1], lz_sum_cell(l, address_of(l, in)));
        return;
    }
    const lz_location found = lz_value_at(l, in->operands[1], how->level);
    const int size = size_of(l, in);
    // A float keeps its lanes, since the write rounds it.
    const bool resizes = found.width < size || (found.scalar && in->dtype != LZ_FLOAT32);
    const lz_location value = resizes ? lz_form_of(l, in->operands[1], size, how->level) : found;
    lz_stage write =
        lz_stage_of(LZ_STAGE_WRITE, lz_write_row(dtype_of(l, in), value.width), LZ_NONE);
    const bool contiguous = lz_is_contiguous(l->layout, instruction);
    if (how->tile != LZ_NONE) {
        write.cells[0] = tile_row(l, instruction, l->tiles[how->tile].memory);
        lz_consume(as, value, value.width == size ? lz_save_to(write.cells[0]) : write, true);
    } else if ((contiguous || how->variation == LZ_UNIFORM) && in->operands[2] == LZ_NONE) {
        if (value.width == size && lz_should_stream(l, instruction))
            write = lz_stage_of(LZ_STAGE_STREAM, size, LZ_NONE);
        write.cells[0] = lz_sum_cell(l, address_of(l, in));
        lz_consume(as, value, write, !l->kernel->buffers[in->buffer].read);
    } else {
        const lz_location elements = lz_new_array(as, size_of(l, in));
        write.cells[0] = elements.cell;
        lz_consume(as, value, value.width == size ? lz_save_to(elements.cell) : write, true);
        scatter(l, instruction, elements);
    }
}

void lz_empty_tiles(lz_lowering *l, int loop) {
    for (int i = 0; i < l->layout->tiles.count; i++) {
        const lz_tile *tile = &l->layout->tiles.items[i];
        const lz_instruction *in = &l->kernel->instructions[tile->first];
        if (tile->span && in->code == LZ_IR_STORE && l->layout->lanes[in->loop] == loop)
            move_tile(l, LZ_DO_UNTILE, i, LZ_NONE)->tile.streams = lz_should_stream(l, tile->first);
    }
}
