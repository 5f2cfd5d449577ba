// A bump allocator over a list of chunks from the heap. Chunks roughly double in size up to a
// limit, so small passes stay cheap. Running out of memory is a longjmp to the heap's `escape`.
#include "base/arena.h"

#include "base/float_state.h"
#include "base/numbers.h"

#include <assert.h>
#include <limits.h>
#include <stdalign.h>
#include <string.h>

enum { SMALLEST_CHUNK = 4096, LARGEST_CHUNK = 1 << 20 };

typedef struct lz_chunk {
    struct lz_chunk *older;
    size_t bytes;
    alignas(max_align_t) char data[];
} lz_chunk;

bool lz_try(lz_heap *heap, void (*body)(void *state), void *state) {
    jmp_buf escape;
    jmp_buf *const outer = heap->escape;
    const lz_float_state host = lz_enter_default_float_state();
    volatile bool finished = false;
    heap->escape = &escape;
    if (!setjmp(escape)) {
        body(state);
        finished = true;
    }
    heap->escape = outer;
    lz_restore_float_state(host);
    return finished;
}

static _Noreturn void run_out(const lz_arena *arena) {
    assert(arena->heap->escape && "arenas are used inside lz_try");
    longjmp(*arena->heap->escape, 1);
}

static void add_chunk(lz_arena *arena, size_t needed) {
    size_t room = arena->bytes < LARGEST_CHUNK ? arena->bytes + SMALLEST_CHUNK : LARGEST_CHUNK;
    if (room < needed)
        room = needed;
    lz_chunk *chunk = lz_allocate(arena->heap, sizeof *chunk + room);
    if (!chunk)
        run_out(arena);
    *chunk = (lz_chunk){arena->chunks, sizeof *chunk + room};
    arena->chunks = chunk;
    arena->next = chunk->data;
    arena->room = room;
    arena->bytes += chunk->bytes;
}

static void *take(lz_arena *arena, size_t bytes) {
    if (bytes > PTRDIFF_MAX)
        run_out(arena);
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->next || bytes > arena->room)
        add_chunk(arena, bytes);
    char *memory = arena->next;
    arena->next += bytes;
    arena->room -= bytes;
    return memory;
}

void *lz_arena_allocate(lz_arena *arena, size_t bytes) {
    return memset(take(arena, bytes), 0, bytes);
}

void *lz_arena_copy(lz_arena *arena, const void *data, size_t bytes) {
    void *copy = take(arena, bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

void *lz_arena_grow(lz_arena *arena, void *items, int count, int *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    if (count > INT_MAX / 2)
        run_out(arena);
    const int larger = count ? 2 * count : 8;
    void *moved = take(arena, (size_t)larger * item_size);
    *capacity = larger;
    return count ? memcpy(moved, items, (size_t)count * item_size) : moved;
}

void *lz_arena_copy_lines(lz_arena *arena, const void *data, size_t bytes) {
    char *const room = lz_arena_allocate(arena, bytes + LZ_CACHE_LINE);
    return memcpy(room + -(uintptr_t)room % LZ_CACHE_LINE, data, bytes);
}

void lz_arena_clear(lz_arena *arena) {
    for (lz_chunk *chunk = arena->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        lz_free(arena->heap, chunk, chunk->bytes);
    }
    *arena = (lz_arena){.heap = arena->heap};
}
