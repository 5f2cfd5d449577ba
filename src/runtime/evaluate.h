// Helpers for the public functions that evaluate tensors: checking a caller's list of tensors, and
// computing a node into new memory.
#ifndef LZ_RUNTIME_EVALUATE_H
#define LZ_RUNTIME_EVALUATE_H

#include "runtime/storage.h"

// The graph that a list of tensors belongs to, even if the list is NULL.
lz_graph *lz_graph_of_list(lz_tensor *const *tensors, int count);

// Checks a caller's list, and reports the first problem: a NULL list, a negative count, or a tensor
// that is an error or invalid. `function` is the name for the message.
lz_status lz_report_list(lz_graph *graph, const char *function, lz_tensor *const *tensors,
                         int count);

// Skips the nodes that only select elements (views, reshapes, and real or imaginary parts), and
// gives the node under them. It gives up on a very long sequence, and returns one of those nodes.
const lz_node *lz_base_of(const lz_node *node);

// Computes a node into new memory on the device, or gives NULL with the context's error set.
lz_storage *lz_materialize(lz_context *ctx, lz_node *value, lz_access access);

#endif
