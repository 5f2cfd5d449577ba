// The routine for a host's own function. It calls the function on the calling thread, through the
// code that both devices share (runtime/custom.h).
#include "runtime/custom.h"

#include "runtime/cpu/routines/routine.h"

static lz_status prepare(lz_cpu_call *self, lz_arena *arena, lz_cpu_needs *needs, lz_error *error) {
    (void)needs, (void)error;
    self->state = lz_list_custom_arrays(arena, self->call);
    return LZ_OK;
}

static lz_status run(const lz_cpu_call *self, lz_cpu_runner *runner) {
    return lz_run_custom(self->call, self->state, runner->buffers, NULL, runner->error);
}

const lz_cpu_routine lz_cpu_custom = {.prepare = prepare, .run = run};
