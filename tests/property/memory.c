#include "memory.h"

#include "runtime/context.h"
#include "support/support.h"

#include <stdlib.h>

window draw_strides(dice *d, const array *x, bool written) {
    int order[MOST_AXES];
    const bool plain = one_in(d, 2);
    for (int i = 0; i < x->rank; i++) {
        const int other = plain || one_in(d, 2) ? i : pick(d, 0, i);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
    window w = {0};
    int64_t span = plain || !one_in(d, 3) ? 1 : pick(d, 2, 3);
    for (int i = x->rank - 1; i >= 0; i--) {
        const int axis = order[i];
        if (!plain && !written && one_in(d, 8))
            continue;
        const bool reversed = !plain && one_in(d, 4);
        w.strides[axis] = reversed ? -span : span;
        *(reversed ? &w.below : &w.above) += span * (x->shape[axis] - 1);
        span = span * x->shape[axis] + (plain || one_in(d, 2) ? 0 : pick(d, 1, 3));
    }
    return w;
}

block *new_block(dice *d, lz_context *ctx, lz_dtype dtype, const window *w) {
    const bool on_device = !ctx->device->is_host && !one_in(d, 4);
    const int64_t size = (int64_t)lz_dtype_size(dtype);
    // A GPU needs each real to be aligned, and a CPU nothing.
    const int64_t unit = on_device || !one_in(d, 8) ? lz_dtypes[lz_dtypes[dtype].part].size : 1;
    block *b = malloc(sizeof *b);
    *b = (block){ctx, dtype, .count = w->below + w->above + 1, .pitch = size};
    b->count += one_in(d, 2) ? 0 : pick(d, 1, 8);
    b->pitch += one_in(d, 12) ? unit : 0;
    for (int bank = 0; bank < 2; bank++) {
        b->banks[bank] =
            ((int64_t)b->bytes + 63) / 64 * 64 + (one_in(d, 3) ? unit * pick(d, 1, 3) : 0);
        b->bytes = (size_t)(b->banks[bank] + (b->count - 1) * b->pitch + size);
    }
    cr_assert(posix_memalign((void **)&b->host, 64, b->bytes) == 0);
    memset(b->host, 0xff, b->bytes);
    if (on_device) {
        EXPECT_OK(ctx, lz_enter(ctx));
        EXPECT_OK(ctx,
                  lz_leave(ctx, ctx->device->allocate(ctx->device, b->bytes, (void **)&b->device)));
    }
    return b;
}

void free_block(block *b) {
    if (b->device) {
        EXPECT_OK(b->ctx, lz_enter(b->ctx));
        b->ctx->device->release(b->ctx->device, b->device, b->bytes);
        lz_leave(b->ctx, LZ_OK);
    }
    free(b->host);
    free(b);
}

bool fits_block(const window *w, const block *b) { return w->below + w->above < b->count; }

void move_window(dice *d, window *w, block *b) {
    w->block = b;
    w->bank = one_in(d, 3);
    w->origin = one_in(d, 2) ? w->below : pick(d, w->below, b->count - 1 - w->above);
}

char *block_element(const block *b, int bank, int64_t index) {
    return b->host + b->banks[bank] + index * b->pitch;
}

char *window_element(const window *w, const array *x, int64_t index) {
    const place at = place_of(x, index);
    int64_t offset = w->origin;
    for (int axis = 0; axis < x->rank; axis++)
        offset += at.on[axis] * w->strides[axis];
    return block_element(w->block, w->bank, offset);
}

const void *lent_address(const window *w) {
    const block *b = w->block;
    return (b->device ? b->device : b->host) + (block_element(b, w->bank, w->origin) - b->host);
}

lz_tensor *lend(const window *w, const array *x, lz_access access) {
    const block *b = w->block;
    int64_t strides[MOST_AXES];
    for (int axis = 0; axis < x->rank; axis++)
        strides[axis] = w->strides[axis] * b->pitch;
    const lz_loan loan = {sizeof loan, strides, access, .on_device = b->device != NULL};
    return lz_borrow_with(b->ctx, lent_address(w), b->dtype, x->shape, x->rank, &loan);
}

void upload_block(const block *b) {
    lz_context *ctx = b->ctx;
    if (b->device && lz_enter(ctx) == LZ_OK)
        EXPECT_OK(ctx,
                  lz_leave(ctx, ctx->device->upload(ctx->device, b->device, b->host, b->bytes)));
}

void download_block(const block *b) {
    lz_context *ctx = b->ctx;
    if (b->device && lz_enter(ctx) == LZ_OK)
        EXPECT_OK(ctx,
                  lz_leave(ctx, ctx->device->download(ctx->device, b->host, b->device, b->bytes)));
}
