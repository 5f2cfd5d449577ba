#include "runtime/cuda/transfer.h"

#include <string.h>

enum { STAGING_BYTES = 1 << 20, LARGEST_STAGED = 64 << 10, STAGED_ALIGNMENT = 64 };

typedef struct lz_pinned {
    char staging[STAGING_BYTES];
    volatile lz_cuda_signals signals;
} lz_pinned;

lz_status lz_transfer_open(lz_transfer *transfer, lz_gpu *gpu) {
    *transfer = (lz_transfer){.gpu = gpu};
    void *memory = NULL;
    lz_status status =
        LZ_DRIVER(gpu, cuMemHostAlloc, &memory, sizeof(lz_pinned), CU_MEMHOSTALLOC_DEVICEMAP);
    if (status)
        return status;
    transfer->pinned = memory;
    transfer->pinned->signals = (lz_cuda_signals){0};
    status = LZ_DRIVER(gpu, cuMemHostGetDevicePointer, &transfer->signals, memory, 0);
    transfer->signals += offsetof(lz_pinned, signals);
    return status;
}

void lz_transfer_close(lz_transfer *transfer) {
    if (transfer->pinned && !lz_gpu_is_forked())
        LZ_DRIVER_QUIETLY(transfer->gpu, cuMemFreeHost, transfer->pinned);
}

lz_status lz_transfer_wait(lz_transfer *transfer, lz_fault *fault) {
    if (fault)
        *fault = (lz_fault){0};
    const lz_status status = lz_gpu_wait(transfer->gpu);
    if (status)
        return status;
    transfer->staged_bytes = 0;
    if (!fault)
        return LZ_OK;
    volatile lz_cuda_signals *signals = &transfer->pinned->signals;
    const bool stopped = signals->stopped;
    *fault = (lz_fault){(lz_fault_kind)signals->kind, (const char *)(uintptr_t)signals->op,
                        signals->position, signals->span, signals->length};
    signals->kind = LZ_FAULT_NONE;
    signals->stopped = false;
    return stopped ? lz_fail_interrupted(transfer->gpu->host) : LZ_OK;
}

// A forked child does not inherit pinned memory.
void lz_transfer_set_interrupt(lz_transfer *transfer, bool raised) {
    if (!lz_gpu_is_forked())
        __atomic_store_n(&transfer->pinned->signals.interrupt, raised, __ATOMIC_RELAXED);
}

lz_status lz_transfer_check_interrupt(const lz_transfer *transfer) {
    const bool raised = __atomic_load_n(&transfer->pinned->signals.interrupt, __ATOMIC_RELAXED);
    return raised ? lz_fail_interrupted(transfer->gpu->host) : LZ_OK;
}

// Copies *data to pinned memory of our own, and points it there.
static lz_status stage(lz_transfer *transfer, const void **data, size_t bytes) {
    const lz_status status =
        transfer->staged_bytes + bytes > STAGING_BYTES ? lz_transfer_wait(transfer, NULL) : LZ_OK;
    if (status)
        return status;
    *data = memcpy(transfer->pinned->staging + transfer->staged_bytes, *data, bytes);
    transfer->staged_bytes += (bytes + STAGED_ALIGNMENT - 1) / STAGED_ALIGNMENT * STAGED_ALIGNMENT;
    return LZ_OK;
}

// An asynchronous copy may read its source at any later time: it always does from pinned memory,
// and the driver promises no better for pageable. So the source is either ours or waited for.
lz_status lz_transfer_upload(lz_transfer *transfer, void *to, const void *from, size_t bytes) {
    if (!bytes)
        return LZ_OK;
    lz_gpu *gpu = transfer->gpu;
    const bool small = bytes <= LARGEST_STAGED;
    lz_status status = lz_gpu_refuse_capture(gpu, "copy host memory to the GPU");
    if (!status && small)
        status = stage(transfer, &from, bytes);
    if (!status)
        status = LZ_DRIVER(gpu, cuMemcpyHtoDAsync, lz_gpu_address(to), from, bytes, gpu->stream);
    return status || small ? status : lz_transfer_wait(transfer, NULL);
}

lz_status lz_transfer_download(lz_transfer *transfer, void *to, const void *from, size_t bytes) {
    if (!bytes)
        return LZ_OK;
    lz_gpu *gpu = transfer->gpu;
    lz_status status = lz_gpu_refuse_capture(gpu, "copy a result to the host");
    if (!status)
        status = LZ_DRIVER(gpu, cuMemcpyDtoHAsync, to, lz_gpu_address(from), bytes, gpu->stream);
    return status ? status : lz_transfer_wait(transfer, NULL);
}
