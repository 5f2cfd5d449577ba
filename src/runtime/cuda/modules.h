// Takes CUDA source and gives modules that are loaded on the GPU. It looks in memory, then in the
// disk cache, and compiles only what neither has. Modules are reference-counted, and a bounded
// number of unused ones stay loaded.
#ifndef LZ_RUNTIME_CUDA_MODULES_H
#define LZ_RUNTIME_CUDA_MODULES_H

#include "runtime/cuda/disk_cache.h"
#include "runtime/cuda/gpu.h"
#include "runtime/cuda/nvrtc.h"

typedef struct lz_module {
    CUmodule handle;
    struct lz_module *older; // the next in the list, which is ordered by last use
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

// Gives a module for each source, compiling the missing ones in parallel. Call it inside lz_try,
// because it allocates from `scratch`. Even after a failure, the caller must release each entry of
// `acquired` that has been set.
lz_status lz_modules_acquire(lz_modules *modules, const char *const *sources, int count,
                             bool fast_math, lz_arena *scratch, lz_module **acquired);
void lz_modules_release(lz_modules *modules, lz_module *module); // NULL is ignored

// Unloads all but the `kept` newest of the unused modules. The GPU must be idle.
void lz_modules_evict(lz_modules *modules, int kept);

#endif
