// A context's graph, and how public functions get from handles to nodes and back.
//
// A public op unwraps its arguments with lz_node_of, builds nodes, and ends with lz_wrap. Nodes
// made in between need no counting: lz_wrap frees those that nothing came to use. A function that
// unwraps but returns no tensor ends with lz_collect_nodes. Inside another op neither frees
// anything, since that op may still be using its own new nodes.
#ifndef LZ_GRAPH_GRAPH_H
#define LZ_GRAPH_GRAPH_H

#include "base/error.h"
#include "base/float_state.h"
#include "graph/node.h"

#include <inttypes.h>

typedef struct lz_graph lz_graph;

struct lz_tensor {
    lz_graph *graph;
    lz_node *node;
    uint64_t folds;
    bool is_variable; // lz_variable made it; another handle may merely have folded to its node
    uint64_t scope;   // the serial of its owner, 0 being the context
    lz_tensor *previous, *next; // NULL in a handle that never ends
};

// What tests may change about the way nodes are made. No result may depend on it.
typedef struct lz_graph_controls {
    bool verify;          // each new node; see base/verify.h
    bool unfolded;        // skip the folds that only simplify
    int64_t most_factors; // if at least 2, lowers the size of a group in float_product.c
} lz_graph_controls;

// The first member of a context. One with a `failure` may be static, and is never written to.
struct lz_graph {
    lz_heap heap;
    lz_error error;   // for lz_last_error
    lz_node *failure; // why the context did not open: the error that all its tensors carry
    void (*free_storage)(lz_storage *storage); // called when a leaf dies
    lz_graph_controls controls;

    // Every request for a node counts, even one that folds or is already there, so that a limit
    // bounds time as well as memory. Only program text sets one; 0 is none.
    int64_t nodes_requested, node_limit;

    // The rest is private to this folder.
    lz_node **buckets; // the interned nodes; a power of two
    size_t bucket_count, node_count;
    uint64_t serial;  // of the last node or scope
    lz_node *newest;  // the nodes made since the last collection, each held once
    lz_tensor ring;   // the handles, in order of their scopes' serials
    uint64_t *scopes; // the serials of those that are open
    size_t scope_count, scope_capacity;
    lz_node failure_node;
    lz_tensor spare;        // carries `failure`, or else the lack of memory for another handle
    struct lz_op_frame *op; // the innermost op that is being built, or NULL; see build.h
};

#define LZ_PAST_NODE_LIMIT "the program's graph is past the limit of %" PRId64 " nodes"

// Prepares a zeroed graph whose heap and free_storage are set. Allocates nothing.
void lz_graph_init(lz_graph *graph);

// Makes graph->error the graph's lasting failure. Allocates nothing.
void lz_graph_fail(lz_graph *graph);

// Ends every handle, and so frees every node that nothing else has retained.
void lz_graph_destroy(lz_graph *graph);

// A static failed graph, for when there is no memory for a context.
lz_graph *lz_exhausted_graph(void);

// Never NULL: NULL gives a static failed graph that says so. Of several tensors, the first that
// belongs to a context decides.
lz_graph *lz_graph_of(const lz_context *ctx);
lz_graph *lz_graph_of_tensors(lz_tensor *const *tensors, int count);

// An argument of `function`: an error node if it is NULL or from another context.
lz_node *lz_node_of(lz_graph *graph, const char *function, const lz_tensor *t);

// A new handle in the innermost scope.
lz_tensor *lz_wrap(lz_graph *graph, lz_node *node);
void lz_collect_nodes(lz_graph *graph);

// Makes a handle stand for another node.
void lz_repoint(lz_tensor *t, lz_node *node);

// For holders other than handles.
void lz_retain(lz_node *node);
void lz_drop(lz_graph *graph, lz_node *node);

// The node equal to `candidate`, made if there is none, or an error node if there is no memory. It
// takes the candidate's size on trust; ops come through lz_make, which checks and folds first.
lz_node *lz_intern_node(lz_graph *graph, const lz_node *candidate);

// The error node for a lack of memory, which all graphs share.
extern lz_node lz_no_memory;

// A new error node.
LZ_PRINTF(3, 4) lz_node *lz_refuse(lz_graph *graph, lz_status status, const char *format, ...);

// LZ_OK, or an error node's status, its message going to graph->error.
lz_status lz_report(lz_graph *graph, const lz_node *node);

// An error node unless dtype and shape are valid and within the limits; otherwise NULL.
lz_node *lz_check_type(lz_graph *graph, const char *function, lz_dtype dtype, const int64_t *shape,
                       int rank);

// A new leaf, which takes over the storage: if there is no memory it is freed at once. Unlike
// other nodes a leaf may be empty, so that it can be a target.
lz_node *lz_leaf(lz_graph *graph, lz_storage *storage, lz_dtype dtype, const int64_t *shape,
                 int rank);

// value as it is assigned to target: broadcast to its shape, and converted if it is weak. An error
// node if it does not fit.
lz_node *lz_fit(lz_graph *graph, const char *function, lz_node *value, const lz_node *target);

// The folds that were applied on the way to t, one bit each, and what bit n stands for (an
// identity such as "x * 1 = x"), or NULL past the last.
uint64_t lz_folds_of(const lz_tensor *t);
const char *lz_fold_name(int n);

// Such as "float32[3,4]".
typedef struct lz_type_text {
    char chars[16 + LZ_MAX_RANK * 21];
} lz_type_text;
lz_type_text lz_type_of(const lz_node *node);

#endif
