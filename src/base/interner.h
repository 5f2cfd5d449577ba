// Numbers distinct byte strings 0, 1, 2, ... in the order in which they are first seen. Passes use
// it for hash-consing, and as a map: the number indexes an array of their own.
#ifndef LZ_BASE_INTERNER_H
#define LZ_BASE_INTERNER_H

#include "base/arena.h"

typedef struct lz_interned {
    const void *key; // a copy, which never moves
    uint32_t size, hash;
} lz_interned;

// Initialise one as {.arena = arena}.
typedef struct lz_interner {
    lz_arena *arena;
    LZ_ARRAY(lz_interned) entries;
    int *buckets; // an entry's number plus one, or 0
    uint32_t bucket_count;
} lz_interner;

// Returns the key's number, adding the key if it is new. Keys are compared byte by byte, so a
// struct that is used as one must have no padding.
int lz_intern(lz_interner *interner, const void *key, size_t size);

// The key's number, or -1 if it has not been seen.
int lz_find_interned(const lz_interner *interner, const void *key, size_t size);

// Mixes one more word into a hash, by Fibonacci hashing.
static inline uint64_t lz_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ (hash >> 32);
}

// A quick hash for tables and checksums. Pass one result as the next seed to hash several pieces.
uint64_t lz_hash(const void *data, size_t size, uint64_t seed);

#endif
