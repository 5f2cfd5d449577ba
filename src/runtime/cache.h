// The schedule cache. Takes a scheduler's request, and gives a schedule that is compiled for the
// device and ready to run.
//
// The key is everything that shapes a schedule: the graph's structure, shapes and unlifted
// constants, the layout of its leaves and targets, which of them alias, and the options. It holds
// no data addresses and no parameters, so an equal graph over other memory is a hit, and so is one
// with other scalars that meet the schedule's assumptions.
#ifndef LZ_RUNTIME_CACHE_H
#define LZ_RUNTIME_CACHE_H

#include "runtime/context.h"

// An entry of the cache. It is reference-counted, so a job can go on using it after its eviction.
typedef struct lz_prepared {
    const lz_schedule *schedule;
    lz_executable *executable;
    size_t workspace_bytes;

    // The rest is private to cache.c.
    lz_arena arena; // holds the key and the schedule
    const int64_t *key;
    size_t key_size;
    uint64_t hash;
    lz_recipe recipe;
    int users; // the jobs that hold it, plus one while it is in the cache
    struct lz_prepared *next;
} lz_prepared;

// Finds or makes the request's schedule, and derives the rest of its parameters. The device must
// have been entered.
lz_status lz_cache_acquire(lz_context *ctx, const lz_request *request, lz_prepared **prepared);
void lz_cache_release(lz_context *ctx, lz_prepared *prepared);

// Evicts entries until the cache is within its bounds, which shrink under a memory limit.
void lz_cache_trim(lz_context *ctx);

// Evicts everything. An entry that a job is using lasts until the job finishes, so this may be
// called inside any allocation.
void lz_cache_clear(lz_context *ctx);

#endif
