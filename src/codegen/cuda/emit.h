// Turns a step into CUDA C and the launches that run it. Needs no GPU and no Toolkit.
#ifndef LZ_CODEGEN_CUDA_EMIT_H
#define LZ_CODEGEN_CUDA_EMIT_H

#include "codegen/schedule.h"

typedef struct lz_cuda_limits {
    int multiprocessors;
    int threads_per_multiprocessor;
    int block_threads;   // the most in a block: the device's limit, or a function's lower one
    int parameter_bytes; // of one launch
} lz_cuda_limits;

// An H100's, for when there is no device to ask.
extern const lz_cuda_limits lz_cuda_default_limits;

typedef enum lz_cuda_source {
    LZ_CUDA_NUMBER,    // `value`: its first 4 or 8 bytes, as the parameter's type says
    LZ_CUDA_BUFFER,    // the address of `slot`, plus `offset` bytes
    LZ_CUDA_WORKSPACE, // the address of the workspace, plus `offset` bytes
    LZ_CUDA_FAULT,     // the address of an int, where a kernel that finds an lz_fault stores it
} lz_cuda_source;

typedef struct lz_cuda_argument {
    lz_cuda_source source;
    int slot;
    int64_t offset;
    lz_word value;
} lz_cuda_argument;

typedef struct lz_cuda_launch {
    const char *function; // extern "C"; uses static shared memory only
    unsigned grid[3], block[3];
    LZ_ARRAY(lz_cuda_argument) arguments;
} lz_cuda_launch;

typedef struct lz_cuda_program {
    // Complete, and the same for steps that differ only in sizes, strides, scalars and seeds.
    const char *source;
    const char *form;
    LZ_ARRAY(lz_cuda_launch) launches; // in order, on one stream
    int64_t workspace_bytes;           // aligned to 256; what it holds at the start is unknown
} lz_cuda_program;

// For a kernel or a scan; the other routines are libraries'.
lz_cuda_program lz_cuda_emit(lz_arena *arena, const lz_step *step, const lz_cuda_limits *limits,
                             const lz_cuda_tuning *tuning);

#endif
