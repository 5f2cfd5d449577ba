// The tile form, a transpose through shared memory. A block first runs its threads along the loop
// in which the tiled loads are contiguous, and copies those to tiles. After a barrier it runs them
// along the top sweep's last loop, and computes and stores. So both phases coalesce. A tile's rows
// are padded by one cell to avoid bank conflicts.
//
// With mirrored tiles, as in a + a.T, the blocks on one side of the diagonal also take the tiles on
// the other side, so that each element is loaded once.
#include "codegen/cuda/counting.h"
#include "codegen/cuda/forms.h"

// Declares `left` and `top`, the corner of the block's tile, and the other loops' counters.
static void open_tile(lz_emitter *e) {
    const lz_mapping *mapping = e->mapping;
    const lz_cuda_sweep *top = &mapping->top;
    lz_writer *w = &e->writer;
    lz_digit *digits = LZ_NEW(e->arena, lz_digit, top->loops.count);
    for (int d = 0; d < top->loops.count; d++) {
        const int loop = top->loops.items[d];
        const char *name = loop == top->lanes.loop               ? "left"
                           : loop == mapping->tiling.across.loop ? "top"
                                                                 : NULL;
        digits[d] = (lz_digit){loop, name ? mapping->tiling.edge : 1, name};
    }
    lz_line(w, "const %s block = %s;", w->index_type, lz_block_number(w));
    if (e->survey->wide)
        lz_line(w, "if (block >= %s) return;", lz_count_of(e, digits, top->loops.count));
    lz_line(w, "%s", lz_digits_of(e, "block", digits, top->loops.count));
    if (mapping->tiling.mirrored)
        lz_line(w, "// This block takes the tile's mirror image too, so that each is read once.\n"
                   "if (left < top) return;\nconst int sides = left == top ? 1 : 2;");
    lz_line(w,
            top->lanes.count > 1 ? "const int x = threadIdx.x * %d;" : "const int x = threadIdx.x;",
            top->lanes.count);
}

// Opens one of the two phases. threadIdx.x runs along the lanes' loop from `x_corner`, while
// threadIdx.y and the chunks run along loop `other` from `y_corner`.
static lz_frame open_phase(lz_emitter *e, const lz_lane_set *lanes, int other, const char *x_corner,
                           const char *y_corner) {
    lz_writer *w = &e->writer;
    const int chunks = e->mapping->top.chunks;
    if (e->mapping->tiling.mirrored) {
        lz_line(w, "for (int side = 0; side < sides; side++) {");
        const char *x = lz_string(e->arena, "(side ? %s : %s)", y_corner, x_corner);
        y_corner = lz_string(e->arena, "(side ? %s : %s)", x_corner, y_corner);
        x_corner = x;
    }
    lz_line(w, "if (const %s i%d = %s + x; i%d < %s) {", w->index_type, lanes->loop, x_corner,
            lanes->loop, lz_extent(e, lanes->loop));
    const char *y = chunks > 1 ? lz_string(e->arena, "threadIdx.y + r * %d", e->mapping->grid.y)
                               : "threadIdx.y";
    return (lz_frame){
        .lanes = lanes,
        .chunks = chunks,
        .guard =
            lz_string(e->arena, "const int y = %s; %s + y < %s", y, y_corner, lz_extent(e, other)),
        .counters = lz_string(e->arena, "const %s i%d = %s + y;", w->index_type, other, y_corner)};
}

static void close_phase(lz_emitter *e) {
    lz_line(&e->writer, e->mapping->tiling.mirrored ? "}\n}" : "}");
}

static const char *cell(lz_emitter *e, const char *tile, const char *side, bool transposed) {
    const char *x = e->mapping->top.lanes.count > 1 ? "x + l" : "x";
    return lz_string(e->arena, "%s%s[%s][%s]", tile, e->mapping->tiling.mirrored ? side : "",
                     transposed ? x : "y", transposed ? "y" : x);
}

// Declares a tile for each member of each tiled load, and records the cell that the second phase
// reads. Returns, by instruction, the cell that the first phase writes.
static const char **declare_tiles(lz_emitter *e) {
    const lz_shared_tile *tiling = &e->mapping->tiling;
    const char **cells = LZ_NEW(e->arena, const char *, e->kernel->instruction_count);
    for (int s = 0; s < tiling->loads.count; s++) {
        const lz_tiled_load load = tiling->loads.items[s];
        for (int m = 0; m < load.access->span; m++) {
            const char *tile = lz_fresh(&e->writer, "tile");
            lz_line(&e->writer, "__shared__ %s %s%s[%d][%d];", lz_machine_type(load.access->dtype),
                    tile, tiling->mirrored ? "[2]" : "", tiling->edge, tiling->edge + 1);
            cells[load.access->members[m]] = cell(e, tile, "[side]", false);
            e->names[load.access->members[m]].cell = cell(e, tile, "[side]", true);
            if (tiling->mirrored)
                e->names[load.mirror->members[m]].cell = cell(e, tile, "[sides - 1 - side]", false);
        }
    }
    return cells;
}

static void fill_tiles(lz_emitter *e, const char *const *cells) {
    const lz_shared_tile *tiling = &e->mapping->tiling;
    const lz_cuda_access **accesses = LZ_NEW(e->arena, const lz_cuda_access *, tiling->loads.count);
    for (int s = 0; s < tiling->loads.count; s++)
        accesses[s] = tiling->loads.items[s].access;
    lz_frame frame = open_phase(e, &tiling->across, e->mapping->top.lanes.loop, "top", "left");
    lz_print_loads(e, &frame, accesses, tiling->loads.count);
    frame.counters = NULL;
    lz_open_chunks(e, &frame);
    lz_open_lanes(e, &frame);
    for (int i = 0; i < e->kernel->instruction_count; i++)
        if (cells[i])
            lz_line(&e->writer, "%s = %s;", cells[i], e->names[i].value);
    lz_close_lanes(e, &frame);
    lz_close_chunks(e, &frame);
    close_phase(e);
}

void lz_print_tile(lz_emitter *e) {
    const lz_cuda_sweep *top = &e->mapping->top;
    const char **cells = declare_tiles(e);
    open_tile(e);
    fill_tiles(e, cells);
    lz_line(&e->writer, "__syncthreads();");
    const lz_frame frame =
        open_phase(e, &top->lanes, e->mapping->tiling.across.loop, "left", "top");
    lz_print_straight_line(e, &frame, top->statements.items, top->statements.count);
    close_phase(e);
}
