// A hash table with linear probing, kept at most half full. A bucket holds an entry's number plus
// one, or 0 if it is empty. The entries themselves are in an array, in the order in which they were
// added.
#include "base/interner.h"

#include <string.h>

uint64_t lz_hash(const void *data, size_t size, uint64_t seed) {
    const unsigned char *bytes = data;
    uint64_t hash = seed + size, word;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = lz_mix(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | bytes[size - 1];
    return lz_mix(hash, word);
}

// The bucket that holds the key, or the empty one where it belongs.
static int *bucket_for(const lz_interner *interner, lz_interned sought) {
    for (uint32_t at = sought.hash;; at++) {
        int *bucket = &interner->buckets[at & (interner->bucket_count - 1)];
        if (!*bucket)
            return bucket;
        const lz_interned *entry = &interner->entries.items[*bucket - 1];
        if (entry->hash == sought.hash && entry->size == sought.size &&
            (!sought.size || !memcmp(entry->key, sought.key, sought.size)))
            return bucket;
    }
}

static lz_interned entry_for(const void *key, size_t size) {
    return (lz_interned){key, (uint32_t)size, (uint32_t)lz_hash(key, size, 0)};
}

int lz_find_interned(const lz_interner *interner, const void *key, size_t size) {
    return interner->buckets ? *bucket_for(interner, entry_for(key, size)) - 1 : -1;
}

int lz_intern(lz_interner *interner, const void *key, size_t size) {
    if (2 * (uint32_t)interner->entries.count >= interner->bucket_count) {
        const uint32_t bucket_count = interner->bucket_count ? 2 * interner->bucket_count : 64;
        interner->buckets = LZ_NEW(interner->arena, int, bucket_count);
        interner->bucket_count = bucket_count;
        for (int i = 0; i < interner->entries.count; i++)
            *bucket_for(interner, interner->entries.items[i]) = i + 1;
    }
    lz_interned entry = entry_for(key, size);
    int *bucket = bucket_for(interner, entry);
    if (!*bucket) {
        entry.key = lz_arena_copy(interner->arena, key, size);
        LZ_PUSH(interner->arena, interner->entries, entry);
        *bucket = interner->entries.count;
    }
    return *bucket - 1;
}
