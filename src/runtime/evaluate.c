// Evaluating once: into the caller's memory, into new values, or into a new variable.
#include "runtime/evaluate.h"

#include "runtime/job.h"
#include "runtime/leaves.h"

lz_graph *lz_graph_of_list(lz_tensor *const *tensors, int count) {
    return lz_graph_of_tensors(tensors, tensors && count > 0 ? count : 0);
}

lz_status lz_report_list(lz_graph *graph, const char *function, lz_tensor *const *tensors,
                         int count) {
    if (!tensors || count < 0)
        return lz_misuse(graph, "%s: the list of tensors is NULL, or its count is negative",
                         function);
    lz_status status = LZ_OK;
    for (int i = 0; i < count && !status; i++)
        status = lz_report(graph, lz_node_of(graph, function, tensors[i]));
    return status;
}

static bool only_selects(const lz_node *node) {
    return node->op == LZ_OP_VIEW || node->op == LZ_OP_RESHAPE || node->op == LZ_OP_REAL ||
           node->op == LZ_OP_IMAG;
}

// A longer run is worth computing, or a loop that reshapes and evaluates would keep all its
// history.
enum { LONGEST_RUN_OF_VIEWS = 32 };

const lz_node *lz_base_of(const lz_node *node) {
    for (int passed = 0; passed < LONGEST_RUN_OF_VIEWS && only_selects(node); passed++)
        node = node->operands[0];
    return node;
}

static lz_status run_once(lz_context *ctx, lz_node **values, lz_storage **targets, int count) {
    lz_job job = {ctx, values, targets, count, .request.target = lz_target_of(ctx)};
    lz_status status = lz_job_prepare(&job);
    if (!status)
        status = lz_job_run(&job);
    lz_job_finish(&job);
    return status;
}

static lz_status read_into(lz_graph *graph, lz_node *value, void *out, lz_dtype dtype,
                           int64_t count) {
    lz_status status = lz_report(graph, value);
    if (status)
        return status;
    if (dtype != value->dtype)
        return lz_fail(&graph->error, LZ_ERROR_DTYPE, "lz_read: the tensor is %s, not %s",
                       lz_type_of(value).chars,
                       lz_dtype_name(dtype) ? lz_dtype_name(dtype) : "that");
    if (count != value->size)
        return lz_misuse(graph, "lz_read: %s has %lld elements, not %lld", lz_type_of(value).chars,
                         (long long)value->size, (long long)count);
    if (!out && count)
        return lz_misuse(graph, "lz_read: out is NULL");

    lz_context *ctx = lz_context_from(graph);
    lz_region region;
    lz_region_init(&region, dtype, value->shape, value->rank, NULL);
    region.start = out;
    lz_storage target;
    lz_storage_borrow(&target, ctx, &region, &(lz_loan){.access = LZ_ACCESS_WRITE});
    status = lz_enter(ctx);
    return status ? status : lz_leave(ctx, run_once(ctx, &value, &(lz_storage *){&target}, 1));
}

lz_status lz_read(lz_tensor *t, void *out, lz_dtype dtype, int64_t count) {
    lz_graph *graph = lz_graph_of_tensors(&t, 1);
    const lz_status status = read_into(graph, lz_node_of(graph, __func__, t), out, dtype, count);
    lz_collect_nodes(graph);
    return status;
}

// Fills targets with new storages, or leaves none.
static lz_status materialize_all(lz_context *ctx, lz_node **values, lz_storage **targets, int count,
                                 lz_access access) {
    lz_status status = lz_enter(ctx);
    if (status)
        return status;
    int made = 0;
    for (; made < count; made++) {
        const lz_node *value = values[made];
        targets[made] = lz_storage_new(ctx, value->dtype, value->shape, value->rank, access);
        if (!targets[made])
            break;
    }
    status = made < count ? ctx->graph.error.status : run_once(ctx, values, targets, count);
    while (status && made)
        lz_storage_drop(targets[--made]);
    return lz_leave(ctx, status);
}

lz_storage *lz_materialize(lz_context *ctx, lz_node *value, lz_access access) {
    lz_storage *storage = NULL;
    return materialize_all(ctx, &value, &storage, 1, access) ? NULL : storage;
}

static bool never_changes(const lz_node *node) {
    const lz_node *base = lz_base_of(node);
    return base->op == LZ_OP_CONSTANT ||
           (base->op == LZ_OP_LEAF && base->as.storage->access == LZ_ACCESS_CONSTANT);
}

// A new handle, for a leaf that holds what t comes to now.
static lz_tensor *computed_leaf(const char *function, lz_tensor *t, lz_access access) {
    lz_graph *graph = lz_graph_of_tensors(&t, 1);
    lz_node *value = lz_node_of(graph, function, t);
    if (value->op == LZ_OP_ERROR || (access == LZ_ACCESS_CONSTANT && never_changes(value)))
        return lz_wrap(graph, value);
    lz_context *ctx = lz_context_from(graph);
    lz_storage *storage = lz_materialize(ctx, value, access);
    return lz_wrap(graph, storage ? lz_leaf_of(storage) : lz_error_node(ctx));
}

lz_tensor *lz_variable(lz_tensor *initial) {
    lz_tensor *variable = computed_leaf(__func__, initial, LZ_ACCESS_WRITE);
    if (variable->node->op == LZ_OP_LEAF)
        variable->is_variable = true;
    return variable;
}

lz_tensor *lz_snapshot(lz_tensor *t) { return computed_leaf(__func__, t, LZ_ACCESS_CONSTANT); }

// The handles of an lz_eval that need computing.
typedef struct freezing {
    lz_arena arena;
    lz_graph *graph;
    lz_tensor *const *tensors;
    int tensor_count;
    LZ_ARRAY(lz_tensor *) handles;
    LZ_ARRAY(lz_node *) nodes;
    lz_storage **storages;
} freezing;

static void choose(void *state) {
    freezing *f = state;
    for (int i = 0; i < f->tensor_count; i++) {
        lz_node *node = lz_node_of(f->graph, "lz_eval", f->tensors[i]);
        if (!f->tensors[i]->is_variable && !never_changes(node)) {
            LZ_PUSH(&f->arena, f->handles, f->tensors[i]);
            LZ_PUSH(&f->arena, f->nodes, node);
        }
    }
    f->storages = LZ_NEW(&f->arena, lz_storage *, f->nodes.count);
}

// Changes every handle or none.
static lz_status freeze(freezing *f) {
    const int count = f->nodes.count;
    lz_status status = materialize_all(lz_context_from(f->graph), f->nodes.items, f->storages,
                                       count, LZ_ACCESS_CONSTANT);
    if (status)
        return status;
    for (int i = 0; i < count; i++) {
        f->nodes.items[i] = lz_leaf_of(f->storages[i]);
        status = status ? status : lz_report(f->graph, f->nodes.items[i]);
    }
    for (int i = 0; i < count && !status; i++)
        lz_repoint(f->handles.items[i], f->nodes.items[i]);
    return status;
}

lz_status lz_eval(lz_tensor *const *tensors, int count) {
    if (!count)
        return LZ_OK;
    lz_graph *graph = lz_graph_of_list(tensors, count);
    freezing f = {
        .arena.heap = &graph->heap, .graph = graph, .tensors = tensors, .tensor_count = count};
    lz_status status = lz_report_list(graph, __func__, tensors, count);
    if (!status)
        status = lz_attempt(lz_context_from(graph), choose, &f);
    if (!status && f.nodes.count)
        status = freeze(&f);
    lz_arena_clear(&f.arena);
    lz_collect_nodes(graph);
    return status;
}
