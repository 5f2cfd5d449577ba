// Weak parameters. Takes a number, and gives a weak scalar whose value can be set again.
//
// It is a weak view of a 0-d float64 or int64 leaf on the device. Setting it is a copy that is
// ordered with the device's other work, so even a CUDA graph that the host captured sees it.
#include "graph/ops/promote.h"
#include "runtime/leaves.h"

static lz_status store(const lz_storage *storage, lz_word value) {
    lz_context *ctx = storage->ctx;
    const lz_status status = lz_enter(ctx);
    return status ? status
                  : lz_leave(ctx, lz_upload(ctx, storage->region.start, &value, sizeof value));
}

static lz_node *new_leaf(lz_context *ctx, lz_dtype dtype, lz_word value) {
    if (lz_enter(ctx) != LZ_OK)
        return lz_error_node(ctx);
    lz_storage *storage = lz_storage_new(ctx, dtype, NULL, 0, LZ_ACCESS_READ);
    if (storage && store(storage, value) != LZ_OK) {
        lz_storage_drop(storage);
        storage = NULL;
    }
    lz_leave(ctx, LZ_OK);
    return storage ? lz_leaf_of(storage) : lz_error_node(ctx);
}

static lz_node *weaken(lz_graph *graph, void *leaf) { return lz_weaken(graph, leaf); }

static lz_tensor *new_parameter(lz_context *ctx, const char *function, lz_dtype dtype,
                                lz_word value) {
    lz_graph *graph = lz_graph_of(ctx);
    lz_node *node = graph->failure ? graph->failure : new_leaf(ctx, dtype, value);
    lz_tensor *parameter =
        lz_wrap(graph, node->op == LZ_OP_ERROR ? node : lz_build(graph, function, weaken, node));
    if (parameter->node->weak)
        parameter->follows_memory = true;
    return parameter;
}

lz_tensor *lz_float_parameter(lz_context *ctx, double value) {
    return new_parameter(ctx, __func__, LZ_FLOAT64, (lz_word){.f64 = value});
}

lz_tensor *lz_int_parameter(lz_context *ctx, int64_t value) {
    return new_parameter(ctx, __func__, LZ_INT64, (lz_word){.i64 = value});
}

static lz_status set(const char *function, lz_tensor *parameter, lz_dtype dtype, lz_word value) {
    lz_graph *graph = lz_graph_of_tensors(&parameter, 1);
    lz_node *node = lz_node_of(graph, function, parameter);
    lz_status status = lz_report(graph, node);
    if (!status && !(parameter->follows_memory && node->weak && node->dtype == dtype))
        status = lz_misuse(graph, "%s: this %s did not come from lz_%s_parameter", function,
                           lz_type_of(node).chars, dtype == LZ_INT64 ? "int" : "float");
    if (!status)
        status = store(lz_under_weak_view(node)->as.storage, value);
    lz_collect_nodes(graph);
    return status;
}

lz_status lz_set_float_parameter(lz_tensor *parameter, double value) {
    return set(__func__, parameter, LZ_FLOAT64, (lz_word){.f64 = value});
}

lz_status lz_set_int_parameter(lz_tensor *parameter, int64_t value) {
    return set(__func__, parameter, LZ_INT64, (lz_word){.i64 = value});
}
