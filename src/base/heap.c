// Each allocation is first charged against the user's limit and the machine's memory, and then
// passed to the user's hooks or to malloc. If either step fails, the owner is asked to free its
// caches and the step is tried again.
#include "base/heap.h"

#include <stdalign.h>
#include <stdlib.h>

enum { ALWAYS_AFFORDABLE = 16 << 20 }; // up to this total, the machine is not measured

static bool within_limit(const lz_heap *heap, size_t bytes) {
    const size_t limit = heap->limit ? heap->limit : PTRDIFF_MAX;
    return heap->held <= limit && bytes <= limit - heap->held;
}

// The machine is measured again before each refusal, since a cgroup's limit can be raised.
static bool within_machine(lz_heap *heap, size_t bytes) {
    const size_t needed = heap->held - heap->held_elsewhere + bytes;
    if (needed <= ALWAYS_AFFORDABLE || needed <= heap->machine_bytes || !heap->measure_machine)
        return true;
    heap->machine_bytes = (size_t)heap->measure_machine();
    return needed <= heap->machine_bytes;
}

bool lz_heap_reclaim(lz_heap *heap) {
    const size_t held = heap->held;
    if (heap->reclaim)
        heap->reclaim(heap->owner);
    return heap->held < held;
}

static bool charge(lz_heap *heap, size_t bytes, bool on_host) {
    while (!within_limit(heap, bytes) || (on_host && !within_machine(heap, bytes)))
        if (!lz_heap_reclaim(heap))
            return false;
    heap->held += bytes;
    heap->allocations++;
    heap->bytes_allocated += (int64_t)bytes;
    return true;
}

bool lz_heap_charge(lz_heap *heap, size_t bytes) {
    if (!charge(heap, bytes, false))
        return false;
    heap->held_elsewhere += bytes;
    return true;
}

void lz_heap_refund(lz_heap *heap, size_t bytes) {
    heap->held -= bytes;
    heap->held_elsewhere -= bytes;
}

static void *obtain(const lz_allocator *hooks, size_t bytes, size_t alignment) {
    if (hooks->allocate)
        return hooks->allocate(hooks->user, bytes, alignment);
    if (alignment <= alignof(max_align_t))
        return malloc(bytes);
    void *memory = NULL;
    return posix_memalign(&memory, alignment, bytes) == 0 ? memory : NULL;
}

// An allocator may answer a request for nothing with NULL.
static size_t at_least_one(size_t bytes) { return bytes ? bytes : 1; }

void *lz_allocate_aligned(lz_heap *heap, size_t bytes, size_t alignment) {
    bytes = at_least_one(bytes);
    if (!charge(heap, bytes, true))
        return NULL;
    void *memory = obtain(&heap->hooks, bytes, alignment);
    while (!memory && lz_heap_reclaim(heap))
        memory = obtain(&heap->hooks, bytes, alignment);
    if (!memory)
        heap->held -= bytes;
    return memory;
}

void *lz_allocate(lz_heap *heap, size_t bytes) {
    return lz_allocate_aligned(heap, bytes, alignof(max_align_t));
}

void lz_free(lz_heap *heap, void *memory, size_t bytes) {
    if (!memory)
        return;
    bytes = at_least_one(bytes);
    heap->held -= bytes;
    if (heap->hooks.release)
        heap->hooks.release(heap->hooks.user, memory, bytes);
    else
        free(memory);
}
