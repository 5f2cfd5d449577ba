// Memory for arrays, from the context's heap. Large blocks are staggered so that they do not
// compete for cache sets, lie in huge pages, and are kept for reuse, which saves their page faults.
#ifndef LZ_RUNTIME_CPU_BLOCKS_H
#define LZ_RUNTIME_CPU_BLOCKS_H

#include "base/heap.h"

enum { LZ_SPARE_BLOCKS = 16, LZ_SPARE_BYTES = 512 << 20 };

// Starts as {.heap = heap}.
typedef struct lz_blocks {
    lz_heap *heap;
    void *spares[LZ_SPARE_BLOCKS]; // oldest first
    int spare_count;
    size_t spare_bytes;
    unsigned stagger; // counts large allocations, to vary their offsets
} lz_blocks;

// Aligned to 64. NULL without memory.
void *lz_take_block(lz_blocks *blocks, size_t bytes);
void lz_return_block(lz_blocks *blocks, void *memory, size_t bytes);

// Gives a block straight back to the heap.
void lz_free_block(lz_blocks *blocks, void *memory, size_t bytes);

// Gives the spare blocks back to the heap.
void lz_trim_blocks(lz_blocks *blocks);

#endif
