// Small blocks come straight from the heap. A large one starts at a rotating offset into a
// page-aligned allocation, after a header. Freed large blocks wait in a short list, from which the
// oldest is evicted first.
#include "runtime/cpu/pool.h"

#include <string.h>
#include <sys/mman.h>

enum {
    ALIGNMENT = 64,
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    LARGE_BLOCK = 128 << 10, // from here on malloc maps fresh pages for each request
    HUGE_BLOCK = 2 * HUGE_PAGE,
};

// Lies just before the memory of a large block.
typedef struct header {
    size_t offset; // of that memory in the allocation
    size_t capacity;
} header;

static header *header_of(void *memory) { return (header *)memory - 1; }

static void free_large(lz_host_pool *pool, void *memory) {
    const header block = *header_of(memory);
    lz_free(pool->heap, (char *)memory - block.offset, block.offset + block.capacity);
}

static void *remove_spare(lz_host_pool *pool, int n) {
    void *memory = pool->spares[n];
    pool->spare_count--;
    pool->spare_bytes -= header_of(memory)->capacity;
    memmove(&pool->spares[n], &pool->spares[n + 1],
            sizeof(void *) * (size_t)(pool->spare_count - n));
    return memory;
}

// Takes the newest spare that wastes at most an eighth, since it is the likeliest to be in cache.
static void *take_spare(lz_host_pool *pool, size_t bytes) {
    for (int n = pool->spare_count - 1; n >= 0; n--) {
        const size_t capacity = header_of(pool->spares[n])->capacity;
        if (capacity >= bytes && capacity - bytes <= bytes / 8)
            return remove_spare(pool, n);
    }
    return NULL;
}

static void *allocate_large(lz_host_pool *pool, size_t bytes) {
    // Varying the offset spreads arrays over the cache sets. A huge page is physically contiguous,
    // so there the offset also varies by whole pages, to spread them in the outer caches.
    const bool huge = bytes >= HUGE_BLOCK;
    const size_t stagger = pool->stagger++ * 7 % 16;
    const size_t offset = ALIGNMENT + stagger * (PAGE / 16 + (huge ? PAGE : 0));
    char *start = lz_allocate_aligned(pool->heap, offset + bytes, huge ? HUGE_PAGE : PAGE);
    if (!start)
        return NULL;
    if (huge)
        madvise(start, (offset + bytes) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    *header_of(start + offset) = (header){offset, bytes};
    return start + offset;
}

void *lz_host_pool_take(lz_host_pool *pool, size_t bytes) {
    if (bytes < LARGE_BLOCK)
        return lz_allocate_aligned(pool->heap, bytes, ALIGNMENT);
    void *spare = take_spare(pool, bytes);
    if (spare)
        return spare;
    return bytes <= PTRDIFF_MAX ? allocate_large(pool, bytes) : NULL;
}

void lz_host_pool_free(lz_host_pool *pool, void *memory, size_t bytes) {
    if (!memory || bytes < LARGE_BLOCK)
        lz_free(pool->heap, memory, bytes);
    else
        free_large(pool, memory);
}

void lz_host_pool_return(lz_host_pool *pool, void *memory, size_t bytes) {
    if (!memory || bytes < LARGE_BLOCK || header_of(memory)->capacity > LZ_SPARE_BYTES) {
        lz_host_pool_free(pool, memory, bytes);
        return;
    }
    const size_t capacity = header_of(memory)->capacity;
    while (pool->spare_count == LZ_SPARE_BLOCKS || pool->spare_bytes + capacity > LZ_SPARE_BYTES)
        free_large(pool, remove_spare(pool, 0));
    pool->spares[pool->spare_count++] = memory;
    pool->spare_bytes += capacity;
}

void lz_host_pool_trim(lz_host_pool *pool) {
    while (pool->spare_count)
        free_large(pool, remove_spare(pool, 0));
}
