// Allocates device memory and charges it to the heap's limit. It comes from the host's allocator if
// there is one, and otherwise from a private stream-ordered pool, or from cuMemAlloc on a GPU that
// has no pools.
//
// Enqueued work may still use a block that is released. If it cannot be freed in stream order, it
// is retired: later work on the stream may reuse it at once, and it is given back when the GPU is
// next known to be idle.
#ifndef LZ_RUNTIME_CUDA_POOL_H
#define LZ_RUNTIME_CUDA_POOL_H

#include "runtime/cuda/gpu.h"

typedef struct lz_device_block {
    void *memory;
    size_t bytes;
} lz_device_block;

typedef struct lz_device_pool {
    lz_gpu *gpu;
    CUmemoryPool handle; // NULL if memory comes from elsewhere
    size_t block_count;  // in use or retired
    // There is room to retire every block, so releasing cannot fail.
    lz_device_block *retired;
    size_t retired_count, retired_capacity, retired_bytes;
} lz_device_pool;

lz_status lz_device_pool_open(lz_device_pool *pool, lz_gpu *gpu);
void lz_device_pool_close(lz_device_pool *pool); // the GPU must be idle

// Aligned to 256 bytes.
lz_status lz_device_pool_allocate(lz_device_pool *pool, size_t bytes, void **memory);
void lz_device_pool_release(lz_device_pool *pool, void *memory, size_t bytes);

// Gives back the retired blocks. The GPU must be idle.
void lz_device_pool_settle(lz_device_pool *pool);

// Waits, and gives back all that is not in use. False if it could not wait.
bool lz_device_pool_trim(lz_device_pool *pool);

#endif
