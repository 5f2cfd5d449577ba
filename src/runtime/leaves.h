// Turns the outcome of a runtime operation into a node: a leaf for a storage, or an error node.
#ifndef LZ_RUNTIME_LEAVES_H
#define LZ_RUNTIME_LEAVES_H

#include "runtime/storage.h"

// Makes a leaf that takes over the caller's reference to the storage. May give an error node.
lz_node *lz_leaf_of(lz_storage *storage);

// The context's last error, as a node.
lz_node *lz_error_node(lz_context *ctx);

#endif
