// Memory that is freed all at once, for passes that build many small things.
//
// An arena never returns NULL. When memory runs out it jumps to the innermost lz_try on its heap,
// so a pass that owns nothing but arena memory needs no error paths.
#ifndef LZ_BASE_ARENA_H
#define LZ_BASE_ARENA_H

#include "base/heap.h"

// Initialise one as {.heap = heap}.
typedef struct lz_arena {
    lz_heap *heap;
    struct lz_chunk *chunks;
    char *next;
    size_t room, bytes; // free bytes at `next`, and the size of all chunks
} lz_arena;

// Runs body(state) in the default float state. Returns false if an arena ran out of memory, which
// abandons the body at that point.
bool lz_try(lz_heap *heap, void (*body)(void *state), void *state);

// The memory is aligned for any scalar. lz_arena_allocate zeroes it.
__attribute__((returns_nonnull)) void *lz_arena_allocate(lz_arena *arena, size_t bytes);
__attribute__((returns_nonnull)) void *lz_arena_copy(lz_arena *arena, const void *data,
                                                     size_t bytes);

// A copy that starts at a cache line, for data that is read in vectors.
__attribute__((returns_nonnull)) void *lz_arena_copy_lines(lz_arena *arena, const void *data,
                                                           size_t bytes);

// Frees everything. The arena can be used again.
void lz_arena_clear(lz_arena *arena);

#define LZ_NEW(arena, type, count) \
    ((type *)lz_arena_allocate(arena, sizeof(type) * (size_t)(count)))
#define LZ_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

// A growable array in an arena, which is empty when zeroed. LZ_PUSH may move the items, so the
// expression that is pushed must not itself push to the same array.
#define LZ_ARRAY(type)       \
    struct {                 \
        type *items;         \
        int count, capacity; \
    }
#define LZ_PUSH(arena, array, ...)                                                         \
    ((array).items = lz_arena_grow(arena, (array).items, (array).count, &(array).capacity, \
                                   sizeof(__typeof__(*(array).items))),                    \
     (array).items[(array).count] = (__VA_ARGS__), (void)(array).count++)

__attribute__((returns_nonnull)) void *lz_arena_grow(lz_arena *arena, void *items, int count,
                                                     int *capacity, size_t item_size);

#endif
