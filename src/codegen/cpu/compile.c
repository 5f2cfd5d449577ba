// The driver of the CPU compiler, which takes a kernel and gives bytecode. It factors loops
// (ir/factor.h), and splits long reductions into phases (split.c). For each phase it chooses the
// lanes (layout.c) and the tasks (tasks.c), orders the instructions into passes (ir/nest.h), lowers
// them (lowering.h), and allocates scratch (scratch.c). This file itself emits the loops.
#include "codegen/cpu/lowering.h"

#include "base/numbers.h"
#include "base/verify.h"
#include "codegen/ir/factor.h"
#include "codegen/ir/verify.h"

// How loops are divided among tasks.
typedef struct sharing {
    lz_phase phase;
    const int64_t *sizes;      // by loop, from lz_share_out
    LZ_ARRAY(lz_share) shares; // by depth of their loops, which lie on one path
    int *share_of;             // by loop: its share's number plus one, or 0
} sharing;

static void lower_pass(lz_lowering *l, sharing *s, const lz_statement *pass,
                       const lz_block *around);

// A flat loop's values stay where they are for its later passes.
static void lower_value(lz_lowering *l, const lz_statement *statement, bool flat) {
    const int instruction = statement->instruction;
    if (flat && (statement->action == LZ_RECALL || l->lowered[instruction].round == l->round))
        return;
    l->lowered[instruction].round = l->round;
    if (statement->action == LZ_RECALL)
        lz_set_location(l, instruction, lz_recall_value(l, instruction));
    else
        lz_lower_value(l, instruction);
}

static void lower_block(lz_lowering *l, sharing *s, const lz_block *block) {
    const bool flat = l->layout->pitches[block->loop];
    const int outer_round = l->round;
    l->round = flat ? l->round : ++l->rounds;
    bool copied = false;
    for (int i = 0; i < block->statements.count; i++) {
        const lz_statement *statement = &block->statements.items[i];
        const int instruction = statement->instruction;
        if (statement->action == LZ_PASS) {
            lower_pass(l, s, statement, block);
        } else if (statement->action == LZ_ACCUMULATE) {
            lz_accumulate(l, instruction);
        } else if (l->kernel->instructions[instruction].code == LZ_IR_STORE) {
            if (!copied)
                lz_copy_aliased_values(l, block);
            copied = true;
            lz_lower_store(l, instruction);
        } else if (l->lowered[instruction].needed) {
            lower_value(l, statement, flat);
        }
    }
    for (int i = 0; i < block->kept.count && !flat; i++)
        if (l->lowered[block->kept.items[i]].needed)
            lz_keep_value(l, block->kept.items[i]);
    l->round = outer_round;
}

// Emits the body for that many iterations in a row.
static void lower_copies(lz_lowering *l, sharing *s, const lz_block *body, int copies) {
    for (int i = 0; i < copies; i++) {
        l->loops[body->loop].offset = i;
        lower_block(l, s, body);
    }
    l->loops[body->loop].offset = 0;
}

// Every pass over a loop gets the same share, so that a task takes one part of it throughout.
static const lz_share *share_of(lz_lowering *l, sharing *s, int loop, int64_t size) {
    const int64_t extent = l->kernel->loops[loop].extent;
    if (!s->share_of[loop]) {
        const int begin = lz_result_cell(&l->as), end = lz_result_cell(&l->as);
        LZ_PUSH(l->as.arena, s->shares,
                (lz_share){loop, begin, end, extent, size, lz_divide_up(extent, size)});
        s->share_of[loop] = s->shares.count;
    }
    return &s->shares.items[s->share_of[loop] - 1];
}

static lz_loop_cells loop_cells(lz_lowering *l, sharing *s, int loop, int64_t size) {
    lz_assembler *as = &l->as;
    const int64_t extent = l->kernel->loops[loop].extent;
    const int counter = lz_result_cell(as);
    as->cells.items[counter].initial.slope = l->layout->lanes[loop] == loop;
    if (size < extent) {
        const lz_share *share = share_of(l, s, loop, size);
        return (lz_loop_cells){counter, share->begin, share->end, size, 0};
    }
    const int begin = lz_integer_scalar(as, 0).cell;
    return (lz_loop_cells){counter, begin, lz_integer_scalar(as, extent).cell, extent, 0};
}

static lz_operation *mark_loop(lz_lowering *l, lz_opcode code, int loop, int copies) {
    lz_close_chain(&l->as);
    lz_operation *op = lz_add_operation(&l->as, code, l->loops[loop].counter);
    op->a = l->loops[loop].begin;
    op->b = l->loops[loop].end;
    op->loop.strip = l->layout->lanes[loop] == loop ? l->layout->strips[loop].rows : 0;
    op->loop.step = copies;
    return op;
}

// A pass that leads to no store is part of a reduction, which every task must compute in full, even
// over a loop that tasks share.
static int64_t iterations_per_task(const lz_lowering *l, const sharing *s, const lz_block *body,
                                   const lz_block *around) {
    if (body->leads_to_stores)
        return s->sizes[body->loop];
    const bool chunked = around->leads_to_stores && body->loop == s->phase.split;
    return chunked ? s->phase.chunk : l->kernel->loops[body->loop].extent;
}

// Emits a loop that runs while that many iterations are left.
static void lower_rounds(lz_lowering *l, sharing *s, const lz_block *body, const lz_block *around,
                         int copies) {
    const int loop = body->loop;
    const bool strips = l->layout->lanes[loop] == loop;
    mark_loop(l, LZ_DO_LOOP, loop, copies);
    const int start = l->as.operations.count, pending = l->pending.count;
    if (strips)
        lz_fill_tiles(l, body);
    lower_copies(l, s, body, copies);
    lz_merge_partials(l, pending);
    lz_close_chain(&l->as);
    lz_prefetch(l, body, around, start);
    lz_carry_partials(l, pending);
    if (strips && body->leads_to_stores)
        lz_empty_tiles(l, loop);
    lz_operation *repeat = mark_loop(l, LZ_DO_REPEAT, loop, copies);
    repeat->loop.length = l->as.operations.items[start - 1].loop.length =
        l->as.operations.count - start;
}

// The iterations that fill no round of an unrolled loop make one more, shorter round.
static void lower_loop(lz_lowering *l, sharing *s, const lz_block *body, const lz_block *around) {
    const int loop = body->loop, lanes = l->layout->lanes[loop];
    if (lanes && lanes != loop)
        lz_hoist_forms(l, body, loop);
    lower_rounds(l, s, body, around, l->copies[loop]);
    const int rest = (int)(l->kernel->loops[loop].extent % l->copies[loop]);
    if (rest) {
        l->loops[loop].begin = l->loops[loop].counter;
        lower_rounds(l, s, body, around, rest);
    }
}

// Recurses no deeper than the loops nest.
static void lower_pass(lz_lowering *l, sharing *s, const lz_statement *pass,
                       const lz_block *around) {
    const int loop = pass->body->loop;
    l->loops[loop] = loop_cells(l, s, loop, iterations_per_task(l, s, pass->body, around));
    for (int i = 0; i < pass->reductions.count; i++)
        lz_start_reduction(l, pass->reductions.items[i], l->loops[loop].begin);
    if (lz_is_straight(l, loop))
        lower_copies(l, s, pass->body, l->copies[loop]);
    else
        lower_loop(l, s, pass->body, around);
    for (int i = 0; i < pass->reductions.count; i++)
        lz_set_location(l, pass->reductions.items[i],
                        lz_finish_reduction(l, pass->reductions.items[i]));
    // Outside the strips a total is a scalar, which the next operations may read.
    if (!l->layout->lanes[l->kernel->loops[loop].parent])
        lz_close_chain(&l->as);
}

// A value that is kept inside the strips takes a strip for each iteration, so its limit is lower.
static lz_keeping keeping_for(const lz_lane_layout *layout) {
    lz_keeping keeping = {layout->tuning->longest_kept_row, (int)layout->tuning->cheapest_kept,
                          .stores_early = true};
    for (int loop = 1; loop < layout->kernel->loop_count; loop++) {
        const int64_t extent = layout->kernel->loops[loop].extent;
        if (layout->lanes[loop] && layout->lanes[loop] != loop && !layout->pitches[loop] &&
            extent > layout->tuning->longest_kept_column)
            keeping.max_extent = lz_lesser(keeping.max_extent, extent - 1);
    }
    return keeping;
}

static lz_bytecode compile_phase(lz_arena *arena, lz_phase phase, int vector_bytes,
                                 const lz_cpu_tuning *tuning) {
    const lz_kernel *kernel = phase.kernel;
    const lz_lane_layout *layout = lz_lay_out(arena, kernel, phase.split, vector_bytes, tuning);
    const int64_t chunks =
        phase.split ? lz_divide_up(kernel->loops[phase.split].extent, phase.chunk) : 1;
    sharing s = {.phase = phase,
                 .sizes = lz_share_out(layout, chunks),
                 .share_of = LZ_NEW(arena, int, kernel->loop_count)};
    lz_lowering l = {.as = {.arena = arena,
                            .vector_bytes = vector_bytes,
                            .shape = layout->shapes[0],
                            .held = LZ_NONE},
                     .kernel = kernel,
                     .layout = layout,
                     .lowered = LZ_NEW(arena, lz_lowered, kernel->instruction_count),
                     .loops = LZ_NEW(arena, lz_loop_cells, kernel->loop_count)};
    lz_find_uses(&l);
    lz_prepare_buffers(&l);
    l.copies = lz_choose_copies(layout, phase.chunk, l.large);
    lz_prepare_tiles(&l);
    lz_prepare_stores(&l);
    lz_prepare_reductions(&l);
    lower_block(&l, &s, lz_nest(arena, kernel, keeping_for(layout)));
    lz_close_chain(&l.as);

    int64_t lanes = 1, tasks = 1;
    for (int loop = 0; loop < kernel->loop_count; loop++)
        lanes = lz_larger(lanes, lz_strip_lanes(&l, loop, layout->levels[loop]));
    lz_share_sums(&l.as);
    lz_allocate_scratch(&l.as,
                        (int)lz_round_up(lanes, lz_block_lanes(vector_bytes, sizeof(float))));
    for (int i = 0; i < s.shares.count; i++)
        tasks *= s.shares.items[i].count;
    return (lz_bytecode){.kernel = kernel,
                         .cells = l.as.cells.items,
                         .operations = l.as.operations.items,
                         .stages = l.as.stages.items,
                         .shares = s.shares.items,
                         .cell_count = l.as.cells.count,
                         .operation_count = l.as.operations.count,
                         .stage_count = l.as.stages.count,
                         .share_count = s.shares.count,
                         .tasks = tasks,
                         .scratch_bytes = l.as.scratch_bytes,
                         .chunk_bytes = phase.chunk_bytes,
                         .streams = l.streams};
}

lz_cpu_program lz_cpu_compile(lz_arena *arena, const lz_kernel *kernel, int vector_bytes,
                              const lz_tuning *tuning) {
    LZ_ARRAY(lz_bytecode) phases = {0};
    kernel = lz_factor_loops(arena, kernel);
    const int own_loops = kernel->loop_count;
    int64_t workspace_bytes = 0;
    for (bool more = true; more;) {
        lz_phase phase = {.kernel = kernel};
        more = lz_split(arena, &tuning->cpu, &kernel, own_loops, &workspace_bytes, &phase);
        if (tuning->verify) // factoring and splitting make new kernels
            lz_assert_verified(lz_verify_kernel(arena, phase.kernel));
        const lz_bytecode code = compile_phase(arena, phase, vector_bytes, &tuning->cpu);
        if (tuning->verify)
            lz_assert_verified(lz_verify_bytecode(&code));
        LZ_PUSH(arena, phases, code);
    }
    return (lz_cpu_program){phases.items, phases.count, workspace_bytes};
}
