// One block of pinned memory holds the signals and a bounce buffer. Small uploads are copied to the
// bounce buffer, so that the caller need not wait for the stream. The buffer is filled in order,
// and is free again after each wait.
#include "runtime/cuda/transfer.h"

#include <string.h>

enum { BOUNCE_BYTES = 1 << 20, LARGEST_BOUNCED = 64 << 10, BOUNCE_ALIGNMENT = 64 };

typedef struct lz_pinned {
    char bounce[BOUNCE_BYTES];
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
    transfer->bounce_used = 0;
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

// Points *data at the copy.
static lz_status copy_to_bounce_buffer(lz_transfer *transfer, const void **data, size_t bytes) {
    const lz_status status =
        transfer->bounce_used + bytes > BOUNCE_BYTES ? lz_transfer_wait(transfer, NULL) : LZ_OK;
    if (status)
        return status;
    *data = memcpy(transfer->pinned->bounce + transfer->bounce_used, *data, bytes);
    transfer->bounce_used += (bytes + BOUNCE_ALIGNMENT - 1) / BOUNCE_ALIGNMENT * BOUNCE_ALIGNMENT;
    return LZ_OK;
}

// An asynchronous copy may read its source after the call returns. It does so from pinned memory,
// and the driver promises no better for pageable memory. So we either copy from the bounce buffer
// or wait.
lz_status lz_transfer_upload(lz_transfer *transfer, void *to, const void *from, size_t bytes) {
    if (!bytes)
        return LZ_OK;
    lz_gpu *gpu = transfer->gpu;
    const bool small = bytes <= LARGEST_BOUNCED;
    lz_status status = lz_gpu_refuse_capture(gpu, "copy host memory to the GPU");
    if (!status && small)
        status = copy_to_bounce_buffer(transfer, &from, bytes);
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
