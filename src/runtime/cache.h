// Schedules that are ready to run, kept by everything that shaped them: the graph's structure,
// shapes and constants, the layout of its memory, what overlaps, and the options.
#ifndef LZ_RUNTIME_CACHE_H
#define LZ_RUNTIME_CACHE_H

#include "runtime/context.h"

typedef struct lz_prepared {
    const lz_schedule *schedule;
    lz_executable *executable;
    size_t workspace_bytes;

    lz_arena arena;
    const int64_t *key;
    size_t key_size;
    uint64_t hash;
    int users; // jobs, and the cache
    struct lz_prepared *next;
} lz_prepared;

// Finds or makes the request's schedule. The device must have been entered.
lz_status lz_cache_acquire(lz_context *ctx, const lz_request *request, lz_prepared **prepared);
void lz_cache_release(lz_context *ctx, lz_prepared *prepared);

// Evicts what is past the cache's bounds, which follow the memory limit.
void lz_cache_trim(lz_context *ctx);

// Evicts everything. An entry that a job is using lasts until the job finishes, so this may be
// called inside any allocation.
void lz_cache_clear(lz_context *ctx);

#endif
