// Turns source into modules loaded on the GPU: from memory, from the disk cache, or by compiling.
#ifndef LZ_RUNTIME_CUDA_MODULES_H
#define LZ_RUNTIME_CUDA_MODULES_H

#include "runtime/cuda/disk_cache.h"
#include "runtime/cuda/gpu.h"
#include "runtime/cuda/nvrtc.h"

typedef struct lz_module {
    CUmodule handle;
    struct lz_module *older; // by last use
    int users;
    size_t bytes; // of this struct with its source
    uint64_t hash;
    bool fast_math;
    char source[];
} lz_module;

typedef struct lz_modules {
    lz_gpu *gpu;
    lz_nvrtc nvrtc;
    lz_nvrtc_target target;
    lz_disk_cache disk;
    lz_module *newest;
    int unused, most_unused; // modules with no user; those in use are never unloaded
} lz_modules;

lz_status lz_modules_open(lz_modules *modules, lz_gpu *gpu);
void lz_modules_close(lz_modules *modules);

// Gives a module for each source, compiling the missing ones side by side. Call it in lz_try, for
// `scratch`. Whatever happens, release each entry of `acquired` that it has set.
lz_status lz_modules_acquire(lz_modules *modules, const char *const *sources, int count,
                             bool fast_math, lz_arena *scratch, lz_module **acquired);
void lz_modules_release(lz_modules *modules, lz_module *module); // NULL is ignored

// Unloads all but the `kept` newest of the unused modules. The GPU must be idle.
void lz_modules_evict(lz_modules *modules, int kept);

#endif
