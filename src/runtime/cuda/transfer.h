// Everything that crosses between the host and the GPU: copies in both directions, the faults that
// kernels raise, and the interrupt that stops them.
#ifndef LZ_RUNTIME_CUDA_TRANSFER_H
#define LZ_RUNTIME_CUDA_TRANSFER_H

#include "runtime/cuda/gpu.h"

typedef struct lz_transfer {
    lz_gpu *gpu;
    struct lz_pinned *pinned;
    size_t bounce_used;  // bytes of the bounce buffer that enqueued uploads may still read
    CUdeviceptr signals; // an lz_cuda_signals in pinned memory, which the host reads without a copy
} lz_transfer;

lz_status lz_transfer_open(lz_transfer *transfer, lz_gpu *gpu);
void lz_transfer_close(lz_transfer *transfer);

// Both have finished with the host's memory when they return. A small upload manages that without
// waiting for the GPU, unless the bounce buffer is full.
lz_status lz_transfer_upload(lz_transfer *transfer, void *to, const void *from, size_t bytes);
lz_status lz_transfer_download(lz_transfer *transfer, void *to, const void *from, size_t bytes);

// Waits for the GPU. If `fault` is not NULL, it also takes and clears any fault that a kernel has
// raised, and fails if a kernel was interrupted.
lz_status lz_transfer_wait(lz_transfer *transfer, lz_fault *fault);

// See lz_device.
void lz_transfer_set_interrupt(lz_transfer *transfer, bool raised);

// Fails if the interrupt is raised.
lz_status lz_transfer_check_interrupt(const lz_transfer *transfer);

#endif
