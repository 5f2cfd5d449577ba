// Runs a body on each block. A block is one task, whose steps all run on that task's thread, so its
// temporaries stay in that core's cache. Blocks that are too large for that, or too few to occupy
// the threads, go one after another with each step shared out. The bits are the same either way.
#include "codegen/routines/repeat.h"

#include "base/numbers.h"
#include "runtime/cpu/steps.h"

enum { CACHE_LINE = 64 };

// A block works in an area that has its table of buffers, its steps' workspace and its temporaries.
typedef struct repetition {
    const lz_call *call;
    lz_cpu_steps steps[2];
    lz_cpu_needs needs; // of any of those steps
    size_t workspace_offset, temporaries_offset, area_bytes;
} repetition;

typedef struct loading {
    repetition *repeat;
    lz_cpu_loader loader;
    lz_status status;
} loading;

static void load_schedules(void *state) {
    loading *l = state;
    const lz_body *body = l->repeat->call->body;
    for (int i = 0; i < body->schedule_count && !l->status; i++)
        l->status = lz_load_steps(&l->repeat->steps[i], body->schedules[i], &l->loader);
}

static void discard(lz_cpu_call *self) {
    const repetition *repeat = self->state;
    for (int i = 0; i < LZ_COUNT_OF(repeat->steps); i++)
        lz_discard_steps(&repeat->steps[i]);
}

static size_t whole_lines(size_t bytes) { return (size_t)lz_round_up((int64_t)bytes, CACHE_LINE); }

static lz_status prepare(lz_cpu_call *self, lz_arena *arena, lz_cpu_needs *needs, lz_error *error) {
    const lz_body *body = self->call->body;
    repetition *r = self->state = LZ_NEW(arena, repetition, 1);
    r->call = self->call;
    loading l = {r, {arena, {.heap = arena->heap}, self->isa, error}, LZ_OK};
    if (!lz_try(arena->heap, load_schedules, &l))
        l.status = lz_fail(error, LZ_ERROR_MEMORY, "out of memory while compiling for the CPU");
    lz_arena_clear(&l.loader.scratch);
    if (l.status) {
        discard(self);
        return l.status;
    }
    *needs = r->needs = lz_greater_needs(r->steps[0].needs, r->steps[1].needs);
    r->workspace_offset = whole_lines(sizeof(void *) * (size_t)body->slot_count);
    r->temporaries_offset = r->workspace_offset + whole_lines(r->needs.workspace_bytes);
    r->area_bytes = whole_lines(r->temporaries_offset + (size_t)body->temporary_bytes);
    needs->workspace_bytes = body->concurrent ? 0 : r->area_bytes;
    if (body->concurrent) {
        needs->scratch_bytes += r->area_bytes;
        needs->tasks = lz_larger(needs->tasks, body->block_count);
    }
    return LZ_OK;
}

// `runner` has the buffers of the schedule around the call, and gets the block's own.
static void run_block(const repetition *repeat, int64_t block, char *area, lz_cpu_runner *runner) {
    void **bound = (void **)area;
    const int which = lz_bind_block(repeat->call, block, runner->buffers,
                                    area + repeat->temporaries_offset, bound);
    runner->buffers = bound;
    runner->workspace = area + repeat->workspace_offset;
    lz_run_steps(&repeat->steps[which], runner);
}

typedef struct repeat_run {
    const repetition *repeat;
    lz_cpu_runner runner; // for one thread alone
    char *areas;
} repeat_run;

static void run_block_alone(void *state, lz_cpu_task *task) {
    const repeat_run *work = state;
    const size_t thread = (size_t)task->thread;
    lz_cpu_runner runner = work->runner;
    runner.scratch += thread * work->repeat->needs.scratch_bytes;
    run_block(work->repeat, task->number, work->areas + thread * work->repeat->area_bytes, &runner);
    task->fault = runner.fault;
    task->interrupted = runner.interrupted;
}

static lz_status run(const lz_cpu_call *self, lz_cpu_runner *runner) {
    const repetition *repeat = self->state;
    const lz_body *body = self->call->body;
    const int threads = lz_thread_count(runner->threads);
    repeat_run work = {repeat, *runner, runner->workspace};
    work.runner.threads = NULL;
    int64_t alone = 0;
    if (body->concurrent) {
        // The threads' areas follow all of their steps' scratch.
        work.areas = runner->scratch + (size_t)threads * repeat->needs.scratch_bytes;
        const int64_t left_over = body->block_count % threads;
        alone = body->block_count - (2 * left_over <= threads ? left_over : 0);
        lz_run_tasks(runner, alone, run_block_alone, &work);
    }
    for (int64_t block = alone; block < body->block_count && !runner->interrupted; block++) {
        lz_cpu_runner shared = *runner;
        run_block(repeat, block, work.areas, &shared);
        runner->fault = shared.fault;
        runner->interrupted = shared.interrupted;
    }
    return LZ_OK;
}

const lz_cpu_routine lz_cpu_repeat = {.prepare = prepare, .run = run, .discard = discard};
