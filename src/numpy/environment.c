// Environments, their errors and their limits.
//
// lz_numpy_run takes a function and gives its status. There are two ways to leave it early, both by
// longjmp: lz_py_raise jumps to np->escape, and an arena that runs out of memory jumps to lz_try.
#include "numpy/internal.h"

void lz_numpy_open(lz_numpy *np, lz_context *ctx) {
    lz_graph *graph = lz_graph_of(ctx);
    *np = (lz_numpy){.ctx = ctx, .graph = graph, .arena = {.heap = &graph->heap}};
    np->affine_tensors.arena = &np->arena;
}

void lz_numpy_close(lz_numpy *np) { lz_arena_clear(&np->arena); }

typedef struct attempt {
    lz_numpy *np;
    void (*body)(lz_numpy *np, void *state);
    void *state;
    lz_status status;
} attempt;

static void catch_errors(void *state) {
    attempt *a = state;
    jmp_buf escape;
    a->np->escape = &escape;
    if (setjmp(escape))
        a->status = a->np->graph->error.status;
    else
        a->body(a->np, a->state);
}

lz_status lz_numpy_run(lz_numpy *np, const char *caller, void (*body)(lz_numpy *np, void *state),
                       void *state) {
    attempt a = {np, body, state, LZ_OK};
    jmp_buf *const outer = np->escape;
    np->culprit = NULL;
    if (!lz_try(&np->graph->heap, catch_errors, &a))
        a.status = lz_fail(&np->graph->error, LZ_ERROR_MEMORY, "%s: out of memory", caller);
    np->escape = outer;
    return a.status;
}

void lz_py_raise(lz_numpy *np, lz_py_origin culprit, lz_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    lz_vfail(&np->graph->error, status, format, values);
    va_end(values);
    np->culprit = culprit;
    longjmp(*np->escape, 1);
}

lz_tensor *lz_py_checked(lz_numpy *np, lz_py_origin origin, lz_tensor *t) {
    const lz_status status = lz_check(t);
    if (status != LZ_OK)
        lz_py_raise(np, origin, status, "%s", lz_last_error(lz_context_of(t)));
    return t;
}

void lz_py_count_items(lz_numpy *np, lz_py_origin origin, lz_wide count) {
    if (count > LZ_PY_MAX_ITEMS - np->item_count)
        lz_py_raise(np, origin, LZ_ERROR_LIMIT,
                    "tuples, lists and chains of views are past the limit of %d items in all",
                    LZ_PY_MAX_ITEMS);
    np->item_count += (int64_t)count;
}

void lz_py_require_nodes(lz_numpy *np, lz_py_origin origin, lz_wide count) {
    const lz_graph *graph = np->graph;
    if (graph->node_limit && count > graph->node_limit - graph->nodes_requested)
        lz_py_raise(np, origin, LZ_ERROR_LIMIT, LZ_PAST_NODE_LIMIT, graph->node_limit);
}
