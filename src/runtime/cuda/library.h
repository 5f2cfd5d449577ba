// Opens NVIDIA's libraries at run time, each into a struct of function pointers.
//
// A library's functions are listed once, in a macro that is applied to LZ_FUNCTION_POINTER for the
// struct and to LZ_FUNCTION_NAME for the loader. NVIDIA's headers turn many names into versioned
// ones (cuMemAlloc_v2) in both, so a symbol always has the type that its header declares.
#ifndef LZ_RUNTIME_CUDA_LIBRARY_H
#define LZ_RUNTIME_CUDA_LIBRARY_H

#include "base/error.h"

#define LZ_QUOTED(name) #name
#define LZ_FUNCTION_NAME(name) LZ_QUOTED(name),
#define LZ_FUNCTION_POINTER(name) __typeof__(name) *(name);

typedef struct lz_library {
    const char *title;            // such as "cuBLAS"
    const char *stem;             // such as "libcublas"
    int major;                    // the number that ends its soname
    bool in_toolkit;              // also look in the Toolkit's folder, off the loader's path
    const char *const *functions; // ends with NULL
} lz_library;

// Fills the struct, or gives LZ_ERROR_UNAVAILABLE. Each caller has a struct of its own, so threads
// share nothing. A library stays open for good, since CUDA's do not survive being unloaded.
lz_status lz_open_library(const lz_library *library, void *functions, lz_error *error);

#endif
