// Compiled kernels in a folder, one file each, shared between processes without locks.
//
// A file holds its whole key and a checksum, and gets its name only once it is complete. A lookup
// treats any problem with a file or the folder as a miss, never as an error.
#ifndef LZ_RUNTIME_CUDA_DISK_CACHE_H
#define LZ_RUNTIME_CUDA_DISK_CACHE_H

#include "base/arena.h"

#include <limits.h>

typedef struct lz_disk_cache {
    char folder[PATH_MAX]; // empty for no cache
    size_t most_bytes;     // beyond this, the least recently used files are evicted
} lz_disk_cache;

// A NULL folder means the environment's, and "" none. Touches no file.
void lz_disk_cache_open(lz_disk_cache *cache, const char *folder);

// The image stored under the key, in the arena, or NULL.
const void *lz_disk_cache_find(const lz_disk_cache *cache, const char *key, lz_arena *arena);

// Gives 0, or the errno that kept it from storing the image.
int lz_disk_cache_store(const lz_disk_cache *cache, const char *key, const void *image,
                        size_t image_bytes);

#endif
