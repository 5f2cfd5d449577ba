// Tries the loader's search path, and then the folder of the Toolkit that lazuli was built with.
// The caller's struct is filled as an array of pointers, in the order of the names.
#include "runtime/cuda/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

static void *open_in_toolkit(const char *soname) {
    char path[PATH_MAX];
    lz_print(path, sizeof path, "%s/%s", LZ_CUDA_LIBRARY_DIR, soname);
    return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

lz_status lz_open_library(const lz_library *library, void *functions, lz_error *error) {
    char soname[64];
    lz_print(soname, sizeof soname, "%s.so.%d", library->stem, library->major);
    void *handle = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    if (!handle) {
        char reason[512];
        lz_print(reason, sizeof reason, "%s", dlerror());
        handle = library->in_toolkit ? open_in_toolkit(soname) : NULL;
        if (!handle)
            return lz_fail(error, LZ_ERROR_UNAVAILABLE, "cannot load %s: %s", library->title,
                           reason);
    }
    for (int i = 0; library->functions[i]; i++) {
        void *function = dlsym(handle, library->functions[i]);
        if (!function)
            return lz_fail(error, LZ_ERROR_UNAVAILABLE, "%s is too old: %s has no %s",
                           library->title, soname, library->functions[i]);
        memcpy((void **)functions + i, &function, sizeof function);
    }
    return LZ_OK;
}
