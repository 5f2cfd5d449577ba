// The block is resized by allocating its successor first, so no plan is ever left without memory.
// Spares are shared by size: a job that swaps n buffers of one size gets the first n of that size.
#include "runtime/context.h"

#include <stdlib.h>

static lz_status resize_block(lz_context *ctx, size_t bytes) {
    lz_shared_memory *shared = &ctx->shared;
    lz_device *device = ctx->device;
    void *block = NULL;
    const lz_status status = bytes ? device->allocate(device, bytes, &block) : LZ_OK;
    if (status)
        return status;
    if (shared->block)
        device->release_for_good(device, shared->block, shared->block_bytes);
    shared->block = block;
    shared->block_bytes = bytes;
    return LZ_OK;
}

lz_status lz_claim_block(lz_context *ctx, lz_claim *claim, size_t bytes) {
    lz_shared_memory *shared = &ctx->shared;
    const lz_status status = bytes > shared->block_bytes ? resize_block(ctx, bytes) : LZ_OK;
    if (status || !bytes)
        return status;
    *claim = (lz_claim){bytes, shared->claims, &shared->claims};
    if (claim->next)
        claim->next->link = &claim->next;
    shared->claims = claim;
    if (bytes > shared->largest_claim)
        shared->largest_claim = bytes;
    return LZ_OK;
}

// The search stops early at a claim of `most` bytes, which none exceeds.
static size_t largest_of(const lz_claim *claims, size_t most) {
    size_t largest = 0;
    for (const lz_claim *claim = claims; claim && largest < most; claim = claim->next)
        largest = claim->bytes > largest ? claim->bytes : largest;
    return largest;
}

void lz_end_claim(lz_context *ctx, lz_claim *claim) {
    lz_shared_memory *shared = &ctx->shared;
    if (!claim->link)
        return;
    *claim->link = claim->next;
    if (claim->next)
        claim->next->link = claim->link;
    if (claim->bytes == shared->largest_claim)
        shared->largest_claim = largest_of(shared->claims, claim->bytes);
    *claim = (lz_claim){0};

    // Only a device that was entered can allocate. If this fails, the larger block serves until the
    // next claim ends, and there is nothing to report.
    if (shared->largest_claim < shared->block_bytes &&
        (ctx->enter_depth || !shared->largest_claim)) {
        const lz_error pending = ctx->graph.error;
        resize_block(ctx, shared->largest_claim);
        ctx->graph.error = pending;
    }
}

void lz_abandon_block(lz_context *ctx) {
    ctx->shared.largest_claim = 0;
    resize_block(ctx, 0);
}

static int by_size(const void *a, const void *b) {
    const lz_swap *first = a, *second = b;
    return first->bytes != second->bytes ? (first->bytes > second->bytes ? 1 : -1)
                                         : first->output - second->output;
}

static lz_status insert_spare(lz_context *ctx, lz_spare **link, size_t bytes) {
    lz_spare *spare = lz_allocate(&ctx->graph.heap, sizeof *spare);
    if (!spare)
        return lz_fail(&ctx->graph.error, LZ_ERROR_MEMORY, "out of memory");
    *spare = (lz_spare){.bytes = bytes, .next = *link};
    const lz_status status = ctx->device->allocate(ctx->device, bytes, &spare->memory);
    if (status)
        lz_free(&ctx->graph.heap, spare, sizeof *spare);
    else
        *link = spare;
    return status;
}

lz_status lz_acquire_spares(lz_context *ctx, lz_swap *swaps, int count) {
    if (count > 1)
        qsort(swaps, (size_t)count, sizeof *swaps, by_size);
    lz_spare **link = &ctx->shared.spares;
    for (int i = 0; i < count; i++) {
        while (*link && (*link)->bytes < swaps[i].bytes)
            link = &(*link)->next;
        if (!*link || (*link)->bytes > swaps[i].bytes) {
            const lz_status status = insert_spare(ctx, link, swaps[i].bytes);
            if (status)
                return status;
        }
        swaps[i].spare = *link;
        swaps[i].spare->users++;
        link = &swaps[i].spare->next;
    }
    return LZ_OK;
}

void lz_release_spares(lz_context *ctx, const lz_swap *swaps, int count, bool for_good) {
    lz_device *device = ctx->device;
    lz_spare **link = &ctx->shared.spares;
    for (int i = 0; i < count && swaps[i].spare; i++) {
        lz_spare *spare = swaps[i].spare;
        if (--spare->users)
            continue;
        while (*link != spare) // the swaps are in the list's order
            link = &(*link)->next;
        *link = spare->next;
        (for_good ? device->release_for_good : device->release)(device, spare->memory,
                                                                spare->bytes);
        lz_free(&ctx->graph.heap, spare, sizeof *spare);
    }
}
