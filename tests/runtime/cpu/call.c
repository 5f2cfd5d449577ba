#include "call.h"

#include "support/support.h"

#include <stdlib.h>
#include <string.h>

void *spoiled(size_t bytes) {
    void *memory = NULL;
    cr_assert_eq(posix_memalign(&memory, 64, bytes ? bytes : 1), 0);
    return memset(memory, 0xff, bytes);
}

void run_call(const lz_call *call, const lz_tuning *tuning, lz_isa isa, int thread_count,
              void *const *buffers) {
    lz_heap heap = {0};
    lz_arena arena = {.heap = &heap};
    lz_error error = {0};
    lz_cpu_needs needs = {0};
    const lz_cpu_routine *routine = lz_cpu_routine_for(call->routine);
    lz_cpu_call loaded = {call, tuning, isa, thread_count, NULL};
    cr_assert_eq(routine->prepare(&loaded, &arena, &needs, &error), LZ_OK);
    const atomic_bool never = false;
    lz_cpu_runner runner = {.threads = lz_threads_new(&heap, thread_count),
                            .scratch = spoiled(needs.scratch_bytes * (size_t)thread_count),
                            .workspace = spoiled(needs.workspace_bytes),
                            .buffers = buffers,
                            .interrupt = &never,
                            .error = &error};
    cr_assert_eq(routine->run(&loaded, &runner), LZ_OK);
    free(runner.scratch);
    free(runner.workspace);
    lz_threads_free(runner.threads);
    lz_arena_clear(&arena);
}
