// Groups the strided accesses of a strip-mined loop into tiles. A tile is kept if it can be whole,
// sliding or a plain group (the three try_ functions), and is otherwise dropped.
#include "codegen/cpu/layout.h"

#include "base/numbers.h"

#include <stdlib.h>

static bool differ_only_in_offset(const lz_instruction *a, const lz_instruction *b) {
    return a->term_count == b->term_count && lz_are_same_terms(a->terms, b->terms, a->term_count);
}

// Adds an access to a tile of its neighbours, numbered `first_tile` or later, or starts a new one.
static void join_tile(lz_lane_layout *layout, int first_tile, int access) {
    const lz_kernel *kernel = layout->kernel;
    const lz_instruction *in = &kernel->instructions[access], *index = lz_index_of(kernel, in);
    const int64_t widest =
        lz_lesser(llabs(layout->spreads[access].slope), layout->tuning->widest_group);
    int at = first_tile;
    for (; at < layout->tiles.count; at++) {
        const lz_tile *tile = &layout->tiles.items[at];
        const lz_instruction *first = &kernel->instructions[tile->first];
        if (first->code == in->code && first->buffer == in->buffer &&
            lz_larger(tile->most, index->offset) - lz_lesser(tile->least, index->offset) < widest &&
            differ_only_in_offset(lz_index_of(kernel, first), index))
            break;
    }
    if (at == layout->tiles.count)
        LZ_PUSH(
            layout->arena, layout->tiles,
            (lz_tile){
                .first = access, .iterations = 1, .least = index->offset, .most = index->offset});
    lz_tile *tile = &layout->tiles.items[at];
    tile->least = lz_lesser(tile->least, index->offset);
    tile->most = lz_larger(tile->most, index->offset);
    tile->members++;
    layout->spreads[access].tile = at;
}

// Makes a tile hold everything that its accesses touch in one strip, through all the inner loops,
// if that is small and dense enough. Stores must cover it exactly, since all of it is written back.
static bool try_whole_tile(const lz_lane_layout *layout, lz_tile *tile, int lanes) {
    const lz_kernel *kernel = layout->kernel;
    const lz_instruction *in = &kernel->instructions[tile->first], *index = lz_index_of(kernel, in);
    int64_t span = tile->most - tile->least + 1, touched = tile->members, before = 0;
    for (int i = 0; i < index->term_count; i++) {
        const lz_instruction *atom = &kernel->instructions[index->terms[i].atom];
        if (kernel->loops[atom->loop].depth <= kernel->loops[lanes].depth ||
            layout->pitches[atom->loop])
            continue;
        const int64_t extent = kernel->loops[atom->loop].extent;
        const int64_t reach = index->terms[i].coefficient * (extent - 1);
        span += llabs(reach);
        if (atom->code != LZ_IR_VARIABLE || span > layout->tuning->widest_tile)
            return false;
        touched = lz_capped_product(touched, extent);
        before += lz_larger(-reach, 0);
    }
    if (span < 2 || (in->code == LZ_IR_STORE ? touched != span : touched < span / 3))
        return false;
    tile->span = (int)span;
    tile->before = before;
    tile->whole = true;
    return true;
}

// Makes a tile of loads hold only what they touch in one iteration of their own loop.
static void try_group_tile(const lz_kernel *kernel, lz_tile *tile) {
    const int64_t span = tile->most - tile->least + 1;
    if (kernel->instructions[tile->first].code == LZ_IR_LOAD && span > 1 &&
        tile->members >= span / 3)
        tile->span = (int)span;
}

// Whether tasks may be one strip wide. Each would repeat the reductions outside the strips, so
// those must be short, and would repeat any outer store.
static bool can_shape_tasks(const lz_lane_layout *layout, int lanes) {
    const lz_kernel *kernel = layout->kernel;
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (lz_is_reduction(in->code) && !lz_loop_within(kernel->loops, in->loop, lanes) &&
            (kernel->loops[in->over].trips / kernel->loops[in->loop].trips >
                 layout->tuning->short_reduction ||
             lz_loop_within(kernel->loops, lanes, in->over) ||
             lz_loop_within(kernel->loops, in->over, lanes)))
            return false;
    }
    return lanes == kernel->result_loop && lanes == lz_outer_store_loop(kernel);
}

static bool fits_one_strip(const lz_lane_layout *layout, int lanes) {
    const lz_kernel *kernel = layout->kernel;
    const int64_t extent = kernel->loops[lanes].extent;
    return extent <= layout->tuning->longest_single_strip && lz_widest_row(layout, lanes) == 1 &&
           extent * kernel->instruction_count <= layout->tuning->most_scratch_bytes / 8;
}

// Whether consecutive iterations of `loop` can reach a load with the same strip, so that they can
// reuse a tile. They can if it is the load's own loop inside the strips, if tasks can be one strip
// wide, or if there is only one strip.
static bool can_slide_along(const lz_lane_layout *layout, int loop, const lz_instruction *load,
                            int lanes) {
    const lz_kernel *kernel = layout->kernel;
    if (load->loop != lanes || loop == lanes)
        return loop == load->loop && loop != lanes;
    return can_shape_tasks(layout, lanes) ||
           (loop == kernel->loops[lanes].parent && fits_one_strip(layout, lanes));
}

// Makes a tile hold several iterations of a loop along which the load is nearly contiguous. This is
// how x.T is read a cache line at a time.
static bool try_sliding_tile(const lz_lane_layout *layout, lz_tile *tile, int lanes) {
    const lz_kernel *kernel = layout->kernel;
    const lz_instruction *in = &kernel->instructions[tile->first], *index = lz_index_of(kernel, in);
    const lz_kernel_buffer *buffer = &kernel->buffers[in->buffer];
    const lz_term *along = NULL;
    int others = 0; // the depth of the deepest atom that is not a variable
    for (int i = 0; i < index->term_count; i++) {
        const lz_instruction *atom = &kernel->instructions[index->terms[i].atom];
        if (atom->code != LZ_IR_VARIABLE)
            others = (int)lz_larger(others, kernel->loops[atom->loop].depth);
        else if (llabs(index->terms[i].coefficient) <= layout->tuning->longest_step &&
                 can_slide_along(layout, atom->loop, in, lanes))
            along = &index->terms[i];
    }
    if (!along || buffer->written)
        return false;
    const int loop = kernel->instructions[along->atom].loop;
    const int64_t step = llabs(along->coefficient), span = tile->most - tile->least + 1;
    if (others >= kernel->loops[loop].depth || step > 3 * tile->members || span > 2 * step + 1)
        return false;
    tile->span = (int)span;
    tile->slides = loop;
    tile->step = (int)along->coefficient;
    tile->one_strip = in->loop == lanes && !can_shape_tasks(layout, lanes);
    const int64_t room = tile->one_strip
                             ? layout->tuning->largest_tile_bytes / kernel->loops[lanes].extent
                             : layout->tuning->sliding_bytes;
    const int64_t bytes = lz_larger(lz_lesser(room, layout->tuning->sliding_bytes) & -64, 64);
    const int64_t iterations = bytes / (step * lz_dtypes[buffer->dtype].size);
    tile->iterations = (int)lz_lesser(kernel->loops[loop].extent, lz_larger(iterations, 1));
    return true;
}

static void shape_tile(const lz_lane_layout *layout, lz_tile *tile, int lanes) {
    const bool inner = layout->kernel->instructions[tile->first].loop != lanes;
    if ((inner && try_whole_tile(layout, tile, lanes)) || layout->spreads[tile->first].level ||
        try_sliding_tile(layout, tile, lanes))
        return;
    if (inner)
        try_group_tile(layout->kernel, tile);
    else
        try_whole_tile(layout, tile, lanes);
}

// A tile of less than a square's row moves an element at a time, unless it has a few rows and no
// gaps.
static bool is_better_shuffled(const lz_lane_layout *layout, const lz_tile *tile) {
    const lz_instruction *in = &layout->kernel->instructions[tile->first];
    const int64_t slope = layout->spreads[tile->first].slope, rows = lz_tile_rows(tile);
    const int size = lz_element_size(layout->kernel, in);
    return in->code == LZ_IR_LOAD && rows * size < 16 && !(slope == rows && rows <= 4) &&
           llabs(slope) <= layout->tuning->longest_shuffled_step / size;
}

static bool could_tile(const lz_instruction *in, lz_spread how) {
    return (in->code == LZ_IR_LOAD || (in->code == LZ_IR_STORE && in->operands[2] == LZ_NONE)) &&
           how.variation == LZ_LINEAR && llabs(how.slope) > 1;
}

void lz_choose_tiles(lz_lane_layout *layout, int loop) {
    const lz_kernel *kernel = layout->kernel;
    const int first_tile = layout->tiles.count;
    for (int i = 0; i < kernel->instruction_count; i++)
        if (could_tile(&kernel->instructions[i], layout->spreads[i]) &&
            lz_loop_within(kernel->loops, kernel->instructions[i].loop, loop))
            join_tile(layout, first_tile, i);
    for (int i = first_tile; i < layout->tiles.count; i++)
        shape_tile(layout, &layout->tiles.items[i], loop);
    for (int i = first_tile; i < layout->tiles.count; i++)
        if (is_better_shuffled(layout, &layout->tiles.items[i]))
            layout->tiles.items[i] = (lz_tile){.first = layout->tiles.items[i].first};
    for (int i = 0; i < kernel->instruction_count; i++) {
        int *tile = &layout->spreads[i].tile;
        if (*tile >= first_tile && layout->tiles.items[*tile].span == 0)
            *tile = LZ_NONE;
    }
}
