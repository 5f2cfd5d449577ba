// lz_plan_mapping, at the end, takes the first form that applies:
//
//   tile    there are no passes, and some load is transposed relative to the top sweep
//   row     there are passes, and threads coalesce better along them than along the top sweep
//   column  the passes are long, and the top sweep has too few items to fill the device
//   map     anything else
//
// Register use is estimated in 32-bit words, against the budgets in lz_cuda_tuning.
#include "codegen/cuda/mapping.h"

#include "base/numbers.h"

enum {
    WARP = 32,
    LINE_BYTES = 128, // of a tile's row: one of each bank of shared memory
};

typedef struct planner {
    const lz_survey *survey;
    const lz_kernel *kernel;
    const lz_cuda_limits *limits;
    const lz_cuda_tuning *tuning;
    int depth; // the loop depth that the top sweep must reach; see depth_to_spread
} planner;

int lz_block_threads(const lz_cuda_limits *limits, int64_t threads) {
    return (int)lz_power_below(lz_lesser(threads, limits->block_threads));
}

// Aims at 50% occupancy, which on a multiprocessor of 2048 threads leaves each 64 registers.
int64_t lz_filling_blocks(const lz_cuda_limits *limits, int64_t threads) {
    return limits->multiprocessors * lz_larger(1, limits->threads_per_multiprocessor / 2 / threads);
}

int lz_accumulator_bytes(const lz_survey *survey, int reduction) {
    const lz_instruction *in = &survey->kernel->instructions[reduction];
    if (in->code == LZ_IR_REDUCE)
        return lz_dtypes[in->dtype].size == 8 ? 8 : 4;
    const lz_dtype compared = survey->kernel->instructions[in->operands[0]].dtype;
    return lz_dtypes[compared].size == 8 || survey->wide ? 16 : 8;
}

// Reductions may sit at several depths of the result's loops, as in (a @ v) / sum(v). The innermost
// have the most results, so the top sweep should reach down to them, although every team must then
// repeat the outer ones. Returns that depth, or 0 if the reductions are all at one depth or the
// outer ones are too long to repeat. A store is never repeated, so the sweep ends at the first.
static int depth_to_spread(const lz_kernel *kernel, const lz_cuda_tuning *tuning) {
    int64_t longest[LZ_MAX_LOOP_DEPTH + 1] = {0};
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        const lz_loop *loop = &kernel->loops[in->loop];
        if (lz_is_reduction(in->code) &&
            lz_loop_within(kernel->loops, kernel->result_loop, in->loop))
            longest[loop->depth] =
                lz_larger(longest[loop->depth], kernel->loops[in->over].trips / loop->trips);
    }
    const int deepest = kernel->loops[lz_outer_store_loop(kernel)].depth;
    int depth = 0;
    for (int64_t d = 0, repeated = 0; d <= deepest; d++) {
        if (repeated && longest[d] > repeated / tuning->most_repeated_work)
            depth = (int)d;
        repeated = lz_larger(repeated, longest[d]);
    }
    return depth;
}

// Arranges the kernel as nested passes, and finds the preamble and the top sweep.
static lz_mapping start_mapping(const planner *p, lz_keeping keeping) {
    lz_mapping mapping = {.grid = {.slices = 1, .y = 1}};
    const lz_block *root = lz_nest(p->survey->arena, p->kernel, keeping);
    const lz_block *inner = lz_only_pass(root);
    for (int s = 0; inner && s < root->statements.count - 1; s++)
        LZ_PUSH(p->survey->arena, mapping.preamble, root->statements.items[s]);
    mapping.top = lz_sweep_from(p->survey, inner ? inner : root, p->depth);
    return mapping;
}

static void plan_passes(const planner *p, lz_mapping *mapping) {
    for (int s = 0; s < mapping->top.statements.count; s++) {
        const lz_statement *statement = &mapping->top.statements.items[s];
        if (statement->action == LZ_PASS)
            LZ_PUSH(p->survey->arena, mapping->passes,
                    lz_plan_pass(p->survey, statement->body, &mapping->top.lanes));
    }
}

static int64_t extent_of(const planner *p, int loop) { return p->kernel->loops[loop].extent; }

// Map

// Coarsens each thread until it has about `map_words` of loads in flight. Chunks are stacked only
// if a row is wide enough for a whole warp, so that accesses still coalesce.
static void plan_map(const planner *p, lz_mapping *mapping) {
    lz_cuda_sweep *top = &mapping->top;
    const int streamed = lz_loaded_words(p->survey, top, true);
    const int count = top->loops.count;
    const int64_t requested =
        lz_divide_up(p->tuning->map_words, streamed ? streamed : LZ_VECTOR_BYTES / 4);
    top->chunks = count ? lz_affordable_chunks(p->survey, top, requested) : 1;
    mapping->form = LZ_FORM_MAP;
    mapping->grid.x = lz_block_threads(
        p->limits, top->straight_line ? p->tuning->block_threads : p->tuning->small_block_threads);
    mapping->grid.blocks = lz_divide_up(top->items, (int64_t)mapping->grid.x * top->chunks);
    if (count < 2 || top->chunks == 1)
        return;
    const int64_t rows = extent_of(p, top->loops.items[count - 2]);
    mapping->stacked =
        rows >= top->chunks && extent_of(p, top->lanes.loop) >= (int64_t)WARP * top->lanes.count;
    if (mapping->stacked)
        mapping->grid.blocks =
            lz_divide_up(top->items / rows * lz_divide_up(rows, top->chunks), mapping->grid.x);
}

// Tile

// Whether a load is contiguous along `across` but strided along `along`, the threads' direction.
static bool is_transposed(const lz_cuda_access *access, const lz_lane_set *along,
                          const lz_lane_set *across) {
    return access->first->code == LZ_IR_LOAD && !access->indirect &&
           lz_is_contiguous(access, across) && !lz_is_contiguous(access, along) &&
           along->strides[access->first->operands[0]].step != 0;
}

static int64_t coefficient_of(const lz_kernel *kernel, const lz_instruction *index, int loop) {
    for (int t = 0; t < index->term_count; t++)
        if (kernel->instructions[index->terms[t].atom].loop == loop)
            return index->terms[t].coefficient;
    return 0;
}

// Whether b loads what a would if loops x and y were exchanged, as m[y, x] does for m[x, y].
static bool are_mirrors(const lz_kernel *kernel, const lz_cuda_access *a, const lz_cuda_access *b,
                        int x, int y) {
    if (b->first->code != LZ_IR_LOAD || a->first->buffer != b->first->buffer || a->span != b->span)
        return false;
    const lz_instruction *of_a = &kernel->instructions[a->first->operands[0]];
    const lz_instruction *of_b = &kernel->instructions[b->first->operands[0]];
    bool same = of_a->offset == of_b->offset && of_a->term_count == of_b->term_count;
    for (int t = 0; same && t < of_a->term_count; t++) {
        const lz_instruction *atom = &kernel->instructions[of_a->terms[t].atom];
        const int exchanged = atom->loop == x ? y : atom->loop == y ? x : atom->loop;
        same = atom->code == LZ_IR_VARIABLE &&
               kernel->instructions[of_b->terms[t].atom].code == LZ_IR_VARIABLE &&
               of_a->terms[t].coefficient == coefficient_of(kernel, of_b, exchanged);
    }
    return same;
}

// The tiling of the loads that are contiguous along `loop`, as many as fit in shared memory.
static lz_shared_tile tiling_across(const planner *p, const lz_lane_set *along, int loop) {
    const lz_survey *survey = p->survey;
    lz_shared_tile tiling = {.across = lz_lanes_along(survey, loop, 1),
                             .edge = LINE_BYTES / 4,
                             .mirrored = extent_of(p, loop) == extent_of(p, along->loop)};
    int tiles = 0;
    for (int a = 0; a < survey->accesses.count; a++) {
        lz_tiled_load load = {.access = &survey->accesses.items[a]};
        if (!is_transposed(load.access, along, &tiling.across) ||
            tiles + load.access->span > p->tuning->most_tiles)
            continue;
        for (int b = 0; b < survey->accesses.count; b++)
            if (are_mirrors(p->kernel, load.access, &survey->accesses.items[b], along->loop, loop))
                load.mirror = &survey->accesses.items[b];
        tiles += load.access->span;
        tiling.mirrored &= load.mirror && 2 * tiles <= p->tuning->most_tiles;
        if (lz_dtypes[load.access->dtype].size == 8)
            tiling.edge = LINE_BYTES / 8;
        LZ_PUSH(survey->arena, tiling.loads, load);
    }
    return tiling;
}

// Whether `count` lanes divide both of the tile's loops and make each tiled load one vector load.
static bool tile_takes_lanes(const planner *p, const lz_mapping *mapping, int count) {
    const lz_shared_tile *tiling = &mapping->tiling;
    const lz_lane_set across = lz_lanes_along(p->survey, tiling->across.loop, count);
    bool takes = extent_of(p, across.loop) % count == 0 &&
                 extent_of(p, mapping->top.lanes.loop) % count == 0;
    for (int s = 0; s < tiling->loads.count; s++) {
        const lz_cuda_access *access = tiling->loads.items[s].access;
        const lz_packing packing = lz_pack(p->survey, access, &across);
        takes &= packing.count && packing.width == packing.count;
    }
    return takes;
}

// Chooses the tile form if some loads are transposed, across the loop that serves most of them.
static bool plan_tile(const planner *p, lz_mapping *mapping) {
    lz_cuda_sweep *top = &mapping->top;
    for (int k = 0; k < top->loops.count - 1; k++) {
        const int loop = top->loops.items[k];
        if (lz_lesser(extent_of(p, loop), extent_of(p, top->lanes.loop)) <
            p->tuning->least_tiled_extent)
            continue;
        const lz_shared_tile tiling = tiling_across(p, &top->lanes, loop);
        if (tiling.loads.count > mapping->tiling.loads.count)
            mapping->tiling = tiling;
    }
    lz_shared_tile *tiling = &mapping->tiling;
    const int threads = lz_block_threads(p->limits, 4 * tiling->edge);
    if (tiling->loads.count == 0 || threads < tiling->edge)
        return false;

    lz_choose_lanes(p->survey, top);
    int count = (int)lz_lesser(top->lanes.count, tiling->edge / 4);
    while (count > 1 && !tile_takes_lanes(p, mapping, count))
        count /= 2;
    lz_set_lanes(p->survey, top, count);
    tiling->across = lz_lanes_along(p->survey, tiling->across.loop, count);

    mapping->form = LZ_FORM_TILE;
    mapping->grid.x = tiling->edge / count;
    mapping->grid.y = (int)lz_lesser(threads / mapping->grid.x, tiling->edge);
    top->chunks = tiling->edge / mapping->grid.y;
    mapping->grid.blocks = 1;
    for (int k = 0; k < top->loops.count; k++) {
        const int loop = top->loops.items[k];
        const bool tiled = loop == top->lanes.loop || loop == tiling->across.loop;
        mapping->grid.blocks *= lz_divide_up(extent_of(p, loop), tiled ? tiling->edge : 1);
    }
    return true;
}

// Slices

bool lz_is_top_reduction(const lz_kernel *kernel, const lz_mapping *mapping, int instruction) {
    const lz_instruction *in = &kernel->instructions[instruction];
    return lz_is_reduction(in->code) &&
           lz_loop_within(kernel->loops, mapping->top.innermost->loop, in->loop);
}

static void mark_what_feeds(const planner *p, lz_mapping *mapping) {
    const int count = p->kernel->instruction_count;
    bool *feeds_reduction = LZ_NEW(p->survey->arena, bool, count);
    bool *feeds_store = LZ_NEW(p->survey->arena, bool, count);
    for (int i = count - 1; i >= 0; i--) {
        const lz_instruction *in = &p->kernel->instructions[i];
        const bool reduces = lz_is_top_reduction(p->kernel, mapping, i);
        feeds_store[i] |= in->code == LZ_IR_STORE;
        for (int n = 0, input; (input = lz_input(in, n)) != LZ_NONE; n++) {
            feeds_reduction[input] |= feeds_reduction[i] || reduces;
            feeds_store[input] |= feeds_store[i] && !reduces;
        }
    }
    mapping->feeds_reduction = feeds_reduction;
    mapping->feeds_store = feeds_store;
}

// The most rounds that any of the first `passes` passes takes, when `threads` share each.
static int64_t rounds_of(const lz_mapping *mapping, int passes, int threads) {
    int64_t rounds = 1;
    for (int k = 0; k < passes; k++) {
        const lz_cuda_sweep *pass = &mapping->passes.items[k];
        rounds = lz_larger(rounds, lz_divide_up(pass->items, (int64_t)pass->chunks * threads));
    }
    return rounds;
}

// The bytes accessed for one result. Each inner iteration counts as at least 4, so that a reduction
// of computed terms, which loads nothing, can be split too.
static int64_t bytes_reduced(const planner *p, const lz_mapping *mapping) {
    const lz_loop *loops = p->kernel->loops;
    const int top = mapping->top.innermost->loop;
    int64_t bytes = 0, trips = 0;
    for (int loop = 1; loop < p->kernel->loop_count; loop++)
        trips = lz_larger(trips, loops[loop].trips / loops[top].trips);
    for (int a = 0; a < p->survey->accesses.count; a++) {
        const lz_cuda_access *access = &p->survey->accesses.items[a];
        const int64_t times = loops[access->first->loop].trips / loops[top].trips;
        bytes = lz_capped_sum(bytes, lz_capped_product(times, lz_access_bytes(access)));
    }
    return lz_larger(bytes, lz_capped_product(trips, 4));
}

// The most slices that the reductions can be split into. The work must repay a second launch, and
// the partial results must be small, both in all and next to the bytes that are reduced.
static int64_t most_reduction_slices(const planner *p, const lz_mapping *mapping, int threads) {
    int64_t bytes = 0, pointers = p->kernel->buffer_count + 1;
    for (int i = 0; i < p->kernel->instruction_count; i++) {
        if (!lz_is_top_reduction(p->kernel, mapping, i))
            continue;
        if (mapping->feeds_reduction[i]) // another reduction needs its final value
            return 1;
        bytes += lz_accumulator_bytes(p->survey, i);
        pointers++;
    }
    const int64_t rounds = rounds_of(mapping, mapping->passes.count, threads);
    const int64_t results = p->kernel->loops[mapping->top.innermost->loop].trips;
    if (bytes == 0 || rounds < p->tuning->least_split_rounds ||
        8 * pointers > p->limits->parameter_bytes)
        return 1;
    const int64_t room = results == 1 ? p->tuning->most_scalar_partial_bytes
                                      : p->tuning->most_partial_bytes / results;
    return lz_lesser(
        rounds, lz_lesser(room, bytes_reduced(p, mapping) / p->tuning->bytes_per_partial) / bytes);
}

// The most slices that can share the last pass's stores. Each repeats the reductions, so it must
// get at least as many rounds of stores as the longest of those takes. This is safe even in place,
// since no reduction reads what its kernel stores.
static int64_t most_store_slices(const lz_mapping *mapping, int threads) {
    const int last = mapping->passes.count - 1;
    const lz_cuda_sweep *stores = &mapping->passes.items[last];
    return stores->items / ((int64_t)stores->chunks * threads) / rounds_of(mapping, last, threads);
}

// Adds slices until the device is full. `threads` share each pass.
static void plan_slices(const planner *p, lz_mapping *mapping, int threads) {
    mark_what_feeds(p, mapping);
    const int64_t filling = lz_filling_blocks(p->limits, mapping->grid.x * mapping->grid.y);
    const bool stores_inside = p->kernel->result_loop != mapping->top.innermost->loop;
    const int64_t most = stores_inside ? most_store_slices(mapping, threads)
                                       : most_reduction_slices(p, mapping, threads);
    mapping->grid.slices = (int)lz_larger(
        1, lz_lesser(lz_lesser(most, p->tuning->most_slices), filling / mapping->grid.blocks));
    mapping->split = !stores_inside && mapping->grid.slices > 1;
}

// Column

static void plan_column(const planner *p, lz_mapping *mapping) {
    const lz_cuda_sweep *top = &mapping->top;
    const int threads = lz_block_threads(p->limits, p->tuning->block_threads);
    // Narrower blocks are more numerous, so fewer slices and partial results are needed. Half a
    // warp of 16-byte loads still reads 256 contiguous bytes of each row.
    const int widest = (int)lz_lesser(top->lanes.count > 1 ? WARP / 2 : WARP, threads);
    mapping->form = LZ_FORM_COLUMN;
    mapping->grid.x = (int)lz_lesser(lz_power_above(top->items), widest);
    mapping->grid.y = threads / mapping->grid.x;
    mapping->grid.blocks = lz_divide_up(top->items, mapping->grid.x);
    plan_slices(p, mapping, mapping->grid.y);
}

static bool passes_need_sharing(const planner *p, const lz_mapping *mapping) {
    int64_t longest = 0;
    for (int k = 0; k < mapping->passes.count; k++)
        longest = lz_larger(longest, mapping->passes.items[k].items);
    return longest > p->tuning->short_pass &&
           mapping->top.items <
               lz_filling_blocks(p->limits, p->tuning->block_threads) * p->tuning->block_threads;
}

// Row

// The most registers that one iteration's kept values take at any time, by liveness analysis
// backwards over the passes. LZ_NONE if the passes are not all single loops of straight-line code,
// or if the top sweep itself recalls a value.
static int kept_words(const planner *p, const lz_mapping *mapping) {
    bool *live = LZ_NEW(p->survey->arena, bool, p->kernel->instruction_count);
    int words = 0, most = 0;
    for (int s = 0; s < mapping->top.statements.count; s++)
        if (mapping->top.statements.items[s].action == LZ_RECALL)
            return LZ_NONE;
    for (int k = mapping->passes.count - 1; k >= 0; k--) {
        const lz_cuda_sweep *pass = &mapping->passes.items[k];
        if (!pass->straight_line || pass->loops.count > 1)
            return LZ_NONE;
        for (int s = 0; s < pass->statements.count; s++) {
            const int i = pass->statements.items[s].instruction;
            const bool recalls = pass->statements.items[s].action == LZ_RECALL;
            words += (recalls - live[i]) *
                     (lz_dtypes[p->kernel->instructions[i].dtype].size == 8 ? 2 : 1);
            live[i] = recalls;
        }
        most = (int)lz_larger(most, words);
    }
    return most;
}

// The most chunks of a pass that fit in `budget` registers. When values are kept, passes over one
// loop must get the same answer, so that a thread meets the same items in each.
static int most_chunks(const planner *p, const lz_cuda_sweep *pass, int kept, int64_t budget) {
    const int64_t words = lz_larger(lz_loaded_words(p->survey, pass, kept > 0),
                                    lz_larger(kept, 1) * pass->lanes.count);
    return lz_affordable_chunks(p->survey, pass,
                                budget / lz_larger(words, p->tuning->least_chunk_words));
}

// The size of a row's team. A small team has more loads in flight for each thread and fewer
// accumulators to combine, but it needs enough threads for its loads to cover whole sectors.
static int64_t threads_for(const lz_cuda_sweep *pass, int chunks) {
    const int64_t items = lz_power_above(pass->items);
    return lz_larger(items / chunks,
                     lz_larger(lz_lesser(WARP, items / 4), lz_lesser(8, items / 2)));
}

// Sizes the team, up to `largest` threads, and returns whether every pass then takes one round.
static bool fit_row(const planner *p, lz_mapping *mapping, int kept, int64_t budget,
                    int64_t largest) {
    int64_t threads = 1;
    for (int k = 0; k < mapping->passes.count; k++) {
        const lz_cuda_sweep *pass = &mapping->passes.items[k];
        threads = lz_larger(threads, threads_for(pass, most_chunks(p, pass, kept, budget)));
    }
    mapping->grid.x = (int)lz_lesser(threads, lz_block_threads(p->limits, largest));
    bool all_once = true;
    for (int k = 0; k < mapping->passes.count; k++) {
        lz_cuda_sweep *pass = &mapping->passes.items[k];
        const int64_t chunks = lz_larger(1, lz_power_above(pass->items) / mapping->grid.x);
        pass->single_round = pass->straight_line && chunks <= most_chunks(p, pass, kept, budget);
        pass->chunks = pass->single_round ? (int)chunks : pass->chunks;
        all_once &= pass->single_round;
    }
    return all_once;
}

// Tries to keep a row's values in registers between passes, which needs every pass to take one
// round. If the usual register budget is too small, it tries twice that.
static bool keep_row_in_registers(const planner *p, lz_mapping *mapping) {
    const int64_t words = p->tuning->row_words, largest = p->tuning->large_block_threads;
    *mapping = start_mapping(p, (lz_keeping){.max_extent = 2 * words * largest});
    plan_passes(p, mapping);
    const int kept = kept_words(p, mapping);
    mapping->in_registers = kept > 0 && kept <= words / 4 &&
                            (fit_row(p, mapping, kept, words, largest) ||
                             fit_row(p, mapping, kept, 2 * words, largest));
    return mapping->in_registers;
}

// A row that does not fit in registers is loaded again by each pass. It then gets a larger block:
// with fewer rows in progress at once, it is more likely to be still in L2.
static void plan_row(const planner *p, lz_mapping *mapping) {
    lz_mapping resident;
    if (mapping->passes.count > 1 && keep_row_in_registers(p, &resident))
        *mapping = resident;
    else
        fit_row(p, mapping, 0, p->tuning->row_words,
                mapping->passes.count > 1 ? p->tuning->large_block_threads
                                          : p->tuning->block_threads);
    mapping->form = LZ_FORM_ROW;
    if (mapping->grid.x <= WARP)
        mapping->grid.y =
            lz_block_threads(p->limits, p->tuning->small_block_threads) / mapping->grid.x;
    mapping->grid.blocks = lz_divide_up(mapping->top.items, mapping->grid.y);
    plan_slices(p, mapping, mapping->grid.x);
}

// Whether memory traffic is less with a warp's threads along the passes than along the top sweep.
static bool rows_are_cheaper(const planner *p, const lz_mapping *mapping) {
    const lz_cuda_sweep *top = &mapping->top;
    if (top->loops.count == 0)
        return true;
    // Each pass is costed along its own loop. Accesses outside the passes move along none of those,
    // so they are counted once.
    const double outside = lz_traffic_along(p->survey, top->outermost, LZ_NONE);
    double rows = outside;
    bool *seen = LZ_NEW(p->survey->arena, bool, p->kernel->loop_count);
    for (int k = 0; k < mapping->passes.count; k++) {
        const lz_cuda_sweep *pass = &mapping->passes.items[k];
        if (!seen[pass->outermost] &&
            p->kernel->loops[pass->outermost].parent == top->innermost->loop)
            rows += lz_traffic_along(p->survey, top->outermost, pass->lanes.loop) - outside;
        seen[pass->outermost] = true;
    }
    const bool cheaper = rows < lz_traffic_along(p->survey, top->outermost, top->lanes.loop);
    return cheaper != lz_overrules(p->tuning->coin, 1, top->outermost);
}

lz_mapping lz_plan_mapping(const lz_survey *survey, const lz_cuda_limits *limits) {
    const planner p = {survey, survey->kernel, limits, survey->tuning,
                       depth_to_spread(survey->kernel, survey->tuning)};
    lz_mapping mapping = start_mapping(&p, (lz_keeping){0});
    if (mapping.top.straight_line && plan_tile(&p, &mapping))
        return mapping;
    plan_passes(&p, &mapping);
    if (!mapping.top.straight_line && rows_are_cheaper(&p, &mapping)) {
        plan_row(&p, &mapping);
        return mapping;
    }
    // A top sweep that was extended past outer reductions keeps one lane, since those reductions
    // would be the same in every lane.
    if (p.depth == 0)
        lz_choose_lanes(survey, &mapping.top);
    mapping.passes.count = 0;
    plan_passes(&p, &mapping);
    if (passes_need_sharing(&p, &mapping))
        plan_column(&p, &mapping);
    else
        plan_map(&p, &mapping);
    return mapping;
}
