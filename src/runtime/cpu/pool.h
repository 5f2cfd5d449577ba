// Memory for arrays, from the context's heap. Large blocks are staggered so that they do not
// compete for cache sets, lie in huge pages, and are kept for reuse, which saves their page faults.
#ifndef LZ_RUNTIME_CPU_POOL_H
#define LZ_RUNTIME_CPU_POOL_H

#include "base/heap.h"

enum { LZ_SPARE_BLOCKS = 16, LZ_SPARE_BYTES = 512 << 20 };

// Starts as {.heap = heap}.
typedef struct lz_host_pool {
    lz_heap *heap;
    void *spares[LZ_SPARE_BLOCKS]; // oldest first
    int spare_count;
    size_t spare_bytes;
    unsigned stagger; // counts large allocations, to vary their offsets
} lz_host_pool;

// Aligned to 64. NULL without memory.
void *lz_host_pool_take(lz_host_pool *pool, size_t bytes);
void lz_host_pool_return(lz_host_pool *pool, void *memory, size_t bytes);

// Gives a block straight back to the heap.
void lz_host_pool_free(lz_host_pool *pool, void *memory, size_t bytes);

// Gives the spare blocks back to the heap.
void lz_host_pool_trim(lz_host_pool *pool);

#endif
