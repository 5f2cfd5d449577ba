// A context: its graph, its device, and what the runtime keeps between calls.
#ifndef LZ_RUNTIME_CONTEXT_H
#define LZ_RUNTIME_CONTEXT_H

#include "codegen/schedule/scheduler.h"
#include "graph/graph.h"
#include "runtime/device.h"

#include <pthread.h>

// The exports that outlast a call, or the context itself. Any thread may end one, under the lock.
typedef struct lz_exports {
    pthread_mutex_t lock;
    struct lz_lent_export *ended; // and not yet freed
    int live;
    bool context_closed;
    bool being_freed; // by some thread, after the context has closed
} lz_exports;

// If graph.failure is set, there may be nothing after the graph.
struct lz_context {
    lz_graph graph;
    lz_host host;
    lz_device *device;
    bool fuse, fast_math;
    const lz_tuning *tuning;    // the default, unless a test has set one that outlives its plans
    bool on_hosts_stream;       // which the host may capture, so variables must stay where they are
    char fallback[256];         // why "auto" chose the CPU
    uint64_t rebinds;           // lets a plan see at a glance that no leaf has moved
    struct lz_prepared *cached; // most recently used first
    lz_plan *plans;
    int entries; // how deep in lz_enter
    lz_float_state hosts_floats;
    lz_exports exports;
    lz_arena reply, settings;
};

static inline lz_context *lz_context_from(lz_graph *graph) { return (lz_context *)graph; }

static inline bool lz_has_failed(const lz_context *ctx) {
    return lz_graph_of(ctx)->failure != NULL;
}

// Brackets any use of the device, in the default float state. lz_leave follows only a successful
// lz_enter, and returns `status`.
lz_status lz_enter(lz_context *ctx);
lz_status lz_leave(lz_context *ctx, lz_status status);

// Waits for the device, and reports a fault that it found in the data.
lz_status lz_wait(lz_context *ctx);

lz_target lz_target_of(const lz_context *ctx);

// The N of "cuda:N", 0 for "cuda", or else -1.
int lz_cuda_ordinal_in(const char *name);

// Reports misuse in a graph, or else the graph's own failure, which comes first.
LZ_PRINTF(2, 3) lz_status lz_misuse(lz_graph *graph, const char *format, ...);

// lz_try, with a message.
lz_status lz_attempt(lz_context *ctx, void (*body)(void *state), void *state);

// Copies a struct that begins with its size, from a program built against any version.
void lz_read_sized(void *ours, size_t our_size, const void *theirs);

// The end of lz_close, which waits for the last export.
void lz_destroy_context(lz_context *ctx);

// plan.c: prepares the plans that are out of date. One that fails tries again when it is run.
void lz_refresh_plans(lz_context *ctx);

// export.c: frees the exports that have ended.
void lz_collect_exports(lz_context *ctx);

// export.c: destroys the context, or strips it to what its live exports need and leaves it to them.
void lz_close_exports(lz_context *ctx);

#endif
