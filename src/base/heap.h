// A context's allocator for host memory. It calls the user's hooks, enforces the memory limit and
// keeps the statistics. Nothing else calls malloc.
#ifndef LZ_BASE_HEAP_H
#define LZ_BASE_HEAP_H

#include <lazuli/context.h>
#include <setjmp.h>

typedef struct lz_heap {
    lz_allocator hooks;    // all zero for the C library's
    size_t limit;          // 0 for none
    size_t held;           // bytes in use, including held_elsewhere
    size_t held_elsewhere; // bytes counted by lz_heap_charge, such as GPU memory
    // The system may grant memory that it does not have, and then kill the process that uses it. So
    // the heap never holds more host memory than this function says there is. May be NULL.
    int64_t (*measure_machine)(void);
    size_t machine_bytes; // its last answer
    int64_t allocations, bytes_allocated;
    jmp_buf *escape; // where an arena goes when memory runs out; see lz_try
    // Frees cached memory before an allocation is refused. It is called again for as long as that
    // lowers `held`, so it can start with what is cheapest to replace.
    void (*reclaim)(void *owner);
    void *owner;
} lz_heap;

// These return uninitialised memory, or NULL if there is none. lz_allocate aligns for any scalar.
void *lz_allocate(lz_heap *heap, size_t bytes);
void *lz_allocate_aligned(lz_heap *heap, size_t bytes, size_t alignment);
void lz_free(lz_heap *heap, void *memory, size_t bytes);

// Counts memory that comes from elsewhere, such as a GPU. False if it would pass the limit.
bool lz_heap_charge(lz_heap *heap, size_t bytes);
void lz_heap_refund(lz_heap *heap, size_t bytes);

// Calls `reclaim` once, and returns whether that freed anything.
bool lz_heap_reclaim(lz_heap *heap);

#endif
