// Splits a long reduction with few results into two kernels, so that threads can share it:
//
//     out = f(sum(x[i] for i < n))  ->  partials[c] = sum(x[i] for i in chunk c)
//                                       out = f(sum(partials[c] for c < chunks))
//
// The first kernel keeps the original loop, and each task runs one chunk of it. The chunks depend
// only on the kernel and are combined in order, so the bits do not depend on the threads.
#include "codegen/cpu/layout.h"

#include "base/numbers.h"

#include <math.h>

// Chunks are chosen as if for AVX2, so that they are the same for every instruction set.
enum { NOMINAL_VECTOR_BYTES = 32 };

// A kernel being made from part of another.
typedef struct copy {
    lz_arena *arena;
    const lz_kernel *from;
    LZ_ARRAY(lz_loop) loops;
    LZ_ARRAY(lz_instruction) instructions;
    LZ_ARRAY(lz_kernel_buffer) buffers;
    int *renamed;   // by instruction of the original: its number in the copy
    int *variables; // by loop: the instruction of its counter, or LZ_NONE
} copy;

// Reductions that are split together. They sit in loop `home` and all run over its child `split`.
typedef struct group {
    int home, split;
    int64_t chunk, chunks;
    bool *members;      // by instruction
    int64_t *offsets;   // by member: where its partial results start in the workspace
    int64_t pitch;      // bytes from chunk to chunk
    int64_t part_bytes; // of each partial result's array
} group;

// The outermost of the loops that a reduction runs over.
static int outermost(const lz_kernel *kernel, const lz_instruction *reduction) {
    int loop = reduction->over;
    while (kernel->loops[loop].parent != reduction->loop)
        loop = kernel->loops[loop].parent;
    return loop;
}

// The iterations in a chunk of `loop`: all of them if it is best left whole.
static int64_t choose_chunk(const lz_lane_layout *layout, int loop) {
    const lz_loop *loops = layout->kernel->loops;
    const int home = loops[loop].parent, lanes = layout->lanes[home];
    const int64_t extent = loops[loop].extent;
    const int64_t tasks = lz_divide_up(loops[home].trips, lanes ? layout->strips[lanes].rows : 1);
    const double worth = layout->cycles[loop] / (double)layout->tuning->task_cycles;
    const int64_t chunks = (int64_t)fmin(worth, (double)layout->tuning->most_chunks) / tasks;
    if (tasks >= layout->tuning->unsplit_tasks || chunks < 2 || layout->pitches[loop])
        return extent;
    const int64_t chunk = lz_divide_up(extent, chunks);
    if (layout->lanes[loop] == loop)
        return lz_round_up(
            chunk, lz_divide_up(layout->tuning->chunk_multiple, lz_widest_row(layout, loop)));
    // Such a loop may be unrolled, and its rounds must divide the chunks.
    return lanes ? lz_round_up(lz_larger(chunk, layout->tuning->least_chunk),
                               layout->tuning->most_unrolled_terms)
                 : chunk;
}

// Finds the first reduction that is worth splitting, and fills in the group's loops and chunks.
static bool find_loop(const lz_lane_layout *layout, int own_loops, group *g) {
    const lz_kernel *kernel = layout->kernel;
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (!lz_is_reduction(in->code) || in->over >= own_loops ||
            !lz_loop_within(kernel->loops, kernel->result_loop, in->loop))
            continue;
        g->home = in->loop;
        g->split = outermost(kernel, in);
        g->chunk = choose_chunk(layout, g->split);
        g->chunks = lz_divide_up(kernel->loops[g->split].extent, g->chunk);
        if (g->chunks > 1)
            return true;
    }
    return false;
}

// Collects the group's reductions and lays out their partial results from `start` on. A reduction
// that depends on a member is left for a later phase.
static void find_members(lz_arena *arena, const lz_kernel *kernel, int64_t start, group *g) {
    bool *waits = LZ_NEW(arena, bool, kernel->instruction_count);
    g->members = LZ_NEW(arena, bool, kernel->instruction_count);
    g->offsets = LZ_NEW(arena, int64_t, kernel->instruction_count);
    g->part_bytes = 8 * kernel->loops[g->home].trips;
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        for (int k = 0, input; (input = lz_input(in, k)) != LZ_NONE; k++)
            waits[i] |= waits[input] || g->members[input];
        g->members[i] = !waits[i] && lz_is_reduction(in->code) && in->loop == g->home &&
                        outermost(kernel, in) == g->split;
        g->offsets[i] = start + g->pitch;
        if (g->members[i])
            g->pitch += g->part_bytes * (in->code == LZ_IR_ARG_REDUCE ? 2 : 1);
    }
}

static copy start_copy(lz_arena *arena, const lz_kernel *kernel) {
    copy c = {.arena = arena,
              .from = kernel,
              .renamed = LZ_NEW(arena, int, kernel->instruction_count),
              .variables = LZ_NEW(arena, int, kernel->loop_count + 1)};
    for (int i = 0; i < kernel->loop_count; i++)
        LZ_PUSH(arena, c.loops, kernel->loops[i]);
    for (int i = 0; i <= kernel->loop_count; i++)
        c.variables[i] = LZ_NONE;
    for (int i = 0; i < kernel->buffer_count; i++)
        LZ_PUSH(arena, c.buffers, kernel->buffers[i]);
    return c;
}

static const lz_kernel *finish_copy(const copy *c, int result_loop) {
    const lz_kernel kernel = {c->loops.items, c->instructions.items, c->buffers.items,
                              c->loops.count, c->instructions.count, c->buffers.count,
                              result_loop};
    return lz_arena_copy(c->arena, &kernel, sizeof kernel);
}

static lz_instruction instruction(lz_code code, lz_dtype dtype, int loop, int a, int b) {
    return (lz_instruction){
        .code = code, .dtype = dtype, .loop = loop, .operands = {a, b, LZ_NONE}};
}

static int add(copy *c, lz_instruction in) {
    LZ_PUSH(c->arena, c->instructions, in);
    return c->instructions.count - 1;
}

static int variable(copy *c, int loop) {
    lz_instruction in = instruction(LZ_IR_VARIABLE, LZ_INT64, loop, LZ_NONE, LZ_NONE);
    in.high = c->loops.items[loop].extent - 1;
    if (c->variables[loop] == LZ_NONE)
        c->variables[loop] = add(c, in);
    return c->variables[loop];
}

static int copy_instruction(copy *c, lz_instruction in) {
    if (in.code == LZ_IR_VARIABLE)
        return variable(c, in.loop);
    if (in.code == LZ_IR_INDEX) {
        lz_term *terms = LZ_NEW(c->arena, lz_term, in.term_count);
        for (int i = 0; i < in.term_count; i++)
            terms[i] = (lz_term){in.terms[i].coefficient, c->renamed[in.terms[i].atom]};
        in.terms = terms;
        return add(c, in);
    }
    for (int k = 0; k < 3 && in.operands[k] != LZ_NONE; k++)
        in.operands[k] = c->renamed[in.operands[k]];
    return add(c, in);
}

// Marks everything that the marked instructions depend on, stopping at those that are `cut`.
static void mark_inputs(const lz_kernel *kernel, bool *marked, const bool *cut) {
    for (int i = kernel->instruction_count - 1; i >= 0; i--)
        if (marked[i] && !(cut && cut[i]))
            for (int k = 0, input; (input = lz_input(&kernel->instructions[i], k)) != LZ_NONE; k++)
                marked[input] = true;
}

// Adds a store of `value` to the partial results at `offset`. If `value` is LZ_NONE, adds a load
// from the chunk that the atom `chunk` selects. A store names no chunk, because the interpreter
// offsets the buffer's address for each task.
static int access_partial(copy *c, const group *g, int64_t offset, lz_dtype dtype, int value,
                          int chunk) {
    const bool stores = value != LZ_NONE;
    const int64_t size = lz_dtypes[dtype].size;
    lz_term *terms = LZ_NEW(c->arena, lz_term, c->loops.items[g->home].depth + 1);
    const int loop = stores ? g->home : c->instructions.items[chunk].loop;
    lz_instruction index = instruction(LZ_IR_INDEX, LZ_INT64, loop, LZ_NONE, LZ_NONE);
    index.terms = terms;
    index.low = index.offset = offset / size;
    index.high = index.low + c->loops.items[g->home].trips - 1;
    int64_t stride = 1;
    for (int axis = g->home; axis; axis = c->loops.items[axis].parent) {
        terms[index.term_count++] = (lz_term){stride, variable(c, axis)};
        stride *= c->loops.items[axis].extent;
    }
    if (!stores) {
        terms[index.term_count++] = (lz_term){g->pitch / size, chunk};
        index.high += (g->chunks - 1) * (g->pitch / size);
    }
    lz_instruction in =
        instruction(stores ? LZ_IR_STORE : LZ_IR_LOAD, dtype, loop, add(c, index), value);
    in.buffer = c->buffers.count;
    LZ_PUSH(c->arena, c->buffers,
            (lz_kernel_buffer){LZ_WORKSPACE_SLOT, dtype, 8, .read = !stores, .written = stores});
    return add(c, in);
}

static lz_dtype operand_dtype(const lz_kernel *kernel, int reduction) {
    return kernel->instructions[kernel->instructions[reduction].operands[0]].dtype;
}

// The kernel that stores the members' partial results. An arg reduction stores two arrays: the
// chunk's extremes, and then their positions.
static const lz_kernel *partial_kernel(lz_arena *arena, const lz_kernel *kernel, const group *g) {
    const int count = kernel->instruction_count;
    copy c = start_copy(arena, kernel);
    bool *needed = lz_arena_copy(arena, g->members, (size_t)count * sizeof(bool));
    mark_inputs(kernel, needed, NULL);
    for (int i = 0; i < count; i++)
        if (needed[i])
            c.renamed[i] = copy_instruction(&c, kernel->instructions[i]);
    for (int i = 0; i < count; i++) {
        if (!g->members[i])
            continue;
        int value = c.renamed[i];
        if (kernel->instructions[i].code == LZ_IR_ARG_REDUCE) {
            access_partial(&c, g, g->offsets[i] + g->part_bytes, LZ_INT64, value, LZ_NONE);
            lz_instruction extreme = c.instructions.items[value];
            extreme.code = LZ_IR_REDUCE;
            extreme.dtype = operand_dtype(kernel, i);
            value = add(&c, extreme);
        }
        access_partial(&c, g, g->offsets[i], operand_dtype(kernel, i), value, LZ_NONE);
    }
    return finish_copy(&c, g->home);
}

// Reduces a member's partial results. An arg reduction finds the best chunk and loads its position.
static int combine_chunks(copy *c, const group *g, int member) {
    const int chunks = c->loops.count - 1;
    lz_instruction in = c->from->instructions[member];
    in.over = chunks;
    in.operands[0] = access_partial(c, g, g->offsets[member], operand_dtype(c->from, member),
                                    LZ_NONE, variable(c, chunks));
    const int combined = add(c, in);
    if (in.code == LZ_IR_REDUCE)
        return combined;
    lz_instruction best = instruction(LZ_IR_LOADED, LZ_INT64, g->home, combined, LZ_NONE);
    best.high = g->chunks - 1;
    return access_partial(c, g, g->offsets[member] + g->part_bytes, LZ_INT64, LZ_NONE,
                          add(c, best));
}

// The original kernel, with each member replaced by a reduction over a new loop of chunks.
static const lz_kernel *finishing_kernel(lz_arena *arena, const lz_kernel *kernel, const group *g) {
    const lz_loop *home = &kernel->loops[g->home];
    copy c = start_copy(arena, kernel);
    LZ_PUSH(arena, c.loops,
            (lz_loop){g->home, home->depth + 1, g->chunks, home->trips * g->chunks});
    bool *needed = LZ_NEW(arena, bool, kernel->instruction_count);
    for (int i = 0; i < kernel->instruction_count; i++)
        needed[i] = kernel->instructions[i].code == LZ_IR_STORE;
    mark_inputs(kernel, needed, g->members);
    for (int i = 0; i < kernel->instruction_count; i++)
        if (needed[i])
            c.renamed[i] = g->members[i] ? combine_chunks(&c, g, i)
                                         : copy_instruction(&c, kernel->instructions[i]);
    return finish_copy(&c, kernel->result_loop);
}

static bool has_reductions(const lz_kernel *kernel) {
    for (int i = 0; i < kernel->instruction_count; i++)
        if (lz_is_reduction(kernel->instructions[i].code))
            return true;
    return false;
}

bool lz_split(lz_arena *arena, const lz_cpu_tuning *tuning, const lz_kernel **kernel, int own_loops,
              int64_t *workspace_bytes, lz_phase *phase) {
    group g = {0};
    if (!has_reductions(*kernel) ||
        !find_loop(lz_lay_out(arena, *kernel, 0, NOMINAL_VECTOR_BYTES, tuning), own_loops, &g))
        return false;
    find_members(arena, *kernel, *workspace_bytes, &g);
    *workspace_bytes += lz_round_up(g.chunks * g.pitch, 64);
    *phase = (lz_phase){partial_kernel(arena, *kernel, &g), g.split, g.chunk, g.pitch};
    *kernel = finishing_kernel(arena, *kernel, &g);
    return true;
}
