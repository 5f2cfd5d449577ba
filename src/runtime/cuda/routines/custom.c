// A function of the host's, which enqueues its own work on our stream.
#include "runtime/custom.h"

#include "runtime/cuda/routines/routine.h"

static lz_status prepare(lz_cuda_call *self, lz_arena *arena, int64_t *workspace_bytes) {
    *workspace_bytes = 0;
    self->state = lz_list_custom_arrays(arena, self->call);
    return LZ_OK;
}

static lz_status run(const lz_cuda_call *self, lz_bindings bindings) {
    return lz_run_custom(self->call, self->state, bindings.buffers, self->gpu->stream,
                         self->gpu->host->error);
}

const lz_cuda_routine lz_cuda_custom = {.prepare = prepare, .run = run};
