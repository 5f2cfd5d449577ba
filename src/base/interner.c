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

// The slot that holds the key, or the empty one where it belongs.
static int *slot_for(const lz_interner *interner, lz_interned wanted) {
    for (uint32_t at = wanted.hash;; at++) {
        int *slot = &interner->slots[at & (interner->slot_count - 1)];
        if (!*slot)
            return slot;
        const lz_interned *entry = &interner->entries.items[*slot - 1];
        if (entry->hash == wanted.hash && entry->size == wanted.size &&
            (!wanted.size || !memcmp(entry->key, wanted.key, wanted.size)))
            return slot;
    }
}

static lz_interned entry_for(const void *key, size_t size) {
    return (lz_interned){key, (uint32_t)size, (uint32_t)lz_hash(key, size, 0)};
}

int lz_find_interned(const lz_interner *interner, const void *key, size_t size) {
    return interner->slots ? *slot_for(interner, entry_for(key, size)) - 1 : -1;
}

int lz_intern(lz_interner *interner, const void *key, size_t size) {
    if (2 * (uint32_t)interner->entries.count >= interner->slot_count) {
        const uint32_t slot_count = interner->slot_count ? 2 * interner->slot_count : 64;
        interner->slots = LZ_NEW(interner->arena, int, slot_count);
        interner->slot_count = slot_count;
        for (int i = 0; i < interner->entries.count; i++)
            *slot_for(interner, interner->entries.items[i]) = i + 1;
    }
    lz_interned entry = entry_for(key, size);
    int *slot = slot_for(interner, entry);
    if (!*slot) {
        entry.key = lz_arena_copy(interner->arena, key, size);
        LZ_PUSH(interner->arena, interner->entries, entry);
        *slot = interner->entries.count;
    }
    return *slot - 1;
}
