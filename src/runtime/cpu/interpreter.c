// Loading compiles a kernel, copies the bytecode out of the compiler's arena, and links its chains.
// Running hands each phase's tasks to the pool. A thread's scratch holds the arrays and then the
// cells, which each task copies from a template and patches with this run's addresses and
// parameters.
#include "runtime/cpu/interpreter.h"

#include "base/numbers.h"
#include "runtime/cpu/stages/operations.h"

#include <string.h>

typedef struct phase {
    lz_linked linked;
    const lz_kernel_buffer *buffers;
    const lz_cell *cells;    // the template
    LZ_ARRAY(int) addresses; // the cells that depend on where memory is
    LZ_ARRAY(int) parameters;
} phase;

struct lz_cpu_kernel {
    const phase *phases;
    int phase_count;
    size_t scratch_bytes;
};

typedef struct phase_run {
    const phase *phase;
    const lz_cpu_runner *runner;
    size_t scratch_bytes;
} phase_run;

static const struct {
    const lz_chains *chains;
    const lz_moves *moves;
    const lz_rows *rows;
} compiled[LZ_ISA_COUNT] = {
    [LZ_ISA_PORTABLE] = {&lz_chains_portable, &lz_moves_portable, &lz_rows_portable},
#if defined(__x86_64__)
    [LZ_ISA_AVX2] = {&lz_chains_avx2, &lz_moves_avx2, &lz_rows_avx2},
    [LZ_ISA_AVX512] = {&lz_chains_avx512, &lz_moves_avx512, &lz_rows_avx512},
#elif defined(__aarch64__)
    [LZ_ISA_NEON] = {&lz_chains_neon, &lz_moves_neon, &lz_rows_neon},
#endif
};

// The schedule cache may keep the bytecode, so it is copied away from the compiler's working data,
// which is many times larger.
static const lz_bytecode *copy_bytecode(lz_arena *arena, lz_bytecode code) {
    lz_operation *operations =
        lz_arena_copy(arena, code.operations, (size_t)code.operation_count * sizeof *operations);
    for (lz_operation *op = operations; op < operations + code.operation_count; op++) {
        op->at.terms =
            lz_arena_copy(arena, op->at.terms, (size_t)op->at.term_count * sizeof(lz_term));
        if (op->code == LZ_DO_CHECK)
            op->check.fault = lz_arena_copy(arena, op->check.fault, sizeof(lz_fault));
        if (op->code == LZ_DO_SHUFFLE || op->code == LZ_DO_DEPOSIT)
            op->shuffle.pattern = lz_copy_pattern(arena, op->shuffle.pattern);
    }
    code.operations = operations;
    code.cells = lz_arena_copy(arena, code.cells, (size_t)code.cell_count * sizeof *code.cells);
    code.shares = lz_arena_copy(arena, code.shares, (size_t)code.share_count * sizeof *code.shares);
    code.kernel = NULL;
    code.stages = NULL; // linking replaces them
    return lz_arena_copy(arena, &code, sizeof code);
}

static lz_linked link_chains(lz_arena *arena, const lz_bytecode *code, lz_isa isa) {
    const lz_linked linked = {
        copy_bytecode(arena, *code), LZ_NEW(arena, lz_chain, code->operation_count),
        compiled[isa].chains,        compiled[isa].moves,
        compiled[isa].rows,          lz_fast_random(isa)};
    for (int i = 0; i < code->operation_count; i++) {
        const lz_operation *op = &code->operations[i];
        if (op->code != LZ_DO_CHAIN)
            continue;
        lz_link *links = LZ_NEW(arena, lz_link, lz_most_links(op->chain.length));
        linked.links[i] = (lz_chain){
            links, linked.chains->link(links, &code->stages[op->chain.first], op->chain.length)};
    }
    return linked;
}

static phase load_phase(lz_arena *arena, const lz_bytecode *code, lz_isa isa) {
    const lz_kernel *kernel = code->kernel;
    lz_cell *cells = LZ_NEW(arena, lz_cell, code->cell_count);
    phase loaded = {.linked = link_chains(arena, code, isa),
                    .cells = cells,
                    .buffers =
                        lz_arena_copy(arena, kernel->buffers,
                                      (size_t)kernel->buffer_count * sizeof *kernel->buffers)};
    for (int i = 0; i < code->cell_count; i++) {
        const lz_cell_origin *origin = &code->cells[i];
        cells[i] = origin->initial;
        if (origin->kind == LZ_CELL_FUNCTION)
            cells[i].function = lz_fast_lanes(isa, origin->primitive);
        else if (origin->kind == LZ_CELL_PLAIN_FUNCTION)
            cells[i].function = lz_plain_lanes(origin->primitive);
        else if (origin->kind == LZ_CELL_TABLE)
            cells[i].address =
                lz_arena_copy_lines(arena, origin->initial.address, (size_t)origin->number);
        else if (origin->kind == LZ_CELL_PARAMETER)
            LZ_PUSH(arena, loaded.parameters, i);
        else if (origin->kind != LZ_CELL_RESULT && origin->kind != LZ_CELL_CONSTANT)
            LZ_PUSH(arena, loaded.addresses, i);
    }
    return loaded;
}

const lz_cpu_kernel *lz_cpu_load(lz_arena *arena, lz_arena *scratch, const lz_kernel *kernel,
                                 lz_isa isa, const lz_tuning *tuning, lz_cpu_needs *needs) {
    const lz_cpu_program program =
        lz_cpu_compile(scratch, kernel, compiled[isa].chains->vector_bytes, tuning);
    phase *phases = LZ_NEW(arena, phase, program.phase_count);
    int64_t scratch_bytes = 0, tasks = 0;
    for (int i = 0; i < program.phase_count; i++) {
        const lz_bytecode *code = &program.phases[i];
        phases[i] = load_phase(arena, code, isa);
        tasks = lz_larger(tasks, code->tasks);
        scratch_bytes = lz_larger(scratch_bytes, code->scratch_bytes +
                                                     code->cell_count * (int64_t)sizeof(lz_cell));
    }
    *needs = (lz_cpu_needs){(size_t)lz_round_up(scratch_bytes, 64), (size_t)program.workspace_bytes,
                            tasks};
    const lz_cpu_kernel loaded = {phases, program.phase_count, needs->scratch_bytes};
    return lz_arena_copy(arena, &loaded, sizeof loaded);
}

// Decodes a task's number into its range of each shared loop.
static void take_shares(const lz_bytecode *code, int64_t task, lz_cell *cells) {
    for (int i = code->share_count - 1; i >= 0; i--) {
        const lz_share *share = &code->shares[i];
        const int64_t begin = task % share->count * share->size;
        cells[share->begin].index = begin;
        cells[share->end].index = begin + lz_lesser(share->size, share->extent - begin);
        task /= share->count;
    }
}

// A task that writes partial results sees the workspace offset to its own chunk.
static char *address_of(const phase_run *run, const lz_kernel_buffer *buffer, int64_t task) {
    const lz_bytecode *code = run->phase->linked.code;
    if (buffer->slot != LZ_WORKSPACE_SLOT)
        return run->runner->buffers[buffer->slot];
    if (!buffer->written)
        return run->runner->workspace;
    return run->runner->workspace +
           task % code->shares[code->share_count - 1].count * code->chunk_bytes;
}

static void run_task(void *state, lz_cpu_task *task) {
    const phase_run *run = state;
    const phase *p = run->phase;
    const lz_bytecode *code = p->linked.code;
    char *const scratch = run->runner->scratch + (size_t)task->thread * run->scratch_bytes;
    lz_cell *const cells = (lz_cell *)(scratch + code->scratch_bytes);
    memcpy(cells, p->cells, (size_t)code->cell_count * sizeof *cells);
    for (int i = 0; i < p->addresses.count; i++) {
        const lz_cell_origin *origin = &code->cells[p->addresses.items[i]];
        cells[p->addresses.items[i]].address =
            origin->kind == LZ_CELL_SCRATCH ? scratch + origin->initial.index
            : origin->kind == LZ_CELL_POINTER
                ? (char *)&cells[origin->number]
                : address_of(run, &p->buffers[origin->number], task->number);
    }
    for (int i = 0; i < p->parameters.count; i++) {
        const int cell = p->parameters.items[i];
        cells[cell].word = run->runner->parameters[code->cells[cell].number];
    }
    take_shares(code, task->number, cells);
    task->interrupted = !lz_run_operations(&p->linked, cells, run->runner->interrupt, &task->fault);
    if (code->streams)
        p->linked.chains->fence();
}

void lz_cpu_run(const lz_cpu_kernel *kernel, lz_cpu_runner *runner) {
    for (int i = 0; i < kernel->phase_count; i++) {
        phase_run run = {&kernel->phases[i], runner, kernel->scratch_bytes};
        lz_run_tasks(runner, run.phase->linked.code->tasks, run_task, &run);
    }
}
