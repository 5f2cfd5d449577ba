// The host's memory, as awkward as a host may lend it: strided in any order, reversed, broadcast,
// misaligned, overlapping, and on a GPU sometimes the device's own.
#ifndef LZ_TESTS_MEMORY_H
#define LZ_TESTS_MEMORY_H

#include "array.h"
#include "dice.h"

// Elements of one dtype, `pitch` bytes apart. There are two banks of them, whose alignments may
// differ, so that a leaf can be rebound.
typedef struct block {
    lz_context *ctx;
    lz_dtype dtype;
    int64_t count, pitch;
    int64_t banks[2]; // where each starts, in bytes
    size_t bytes;
    char *host;
    char *device; // if not NULL, what is lent; `host` is then a copy
} block;

// An array's place in a block. Strides and the origin count the block's elements.
typedef struct window {
    block *block;
    int bank;
    int64_t origin;
    int64_t strides[MOST_AXES];
    int64_t below, above; // how far it reaches from its origin
} window;

// Strides for x's shape. Unless it is to be written, some may be zero.
window draw_strides(dice *d, const array *x, bool written);

// A block that the window fits in, with a little room to spare. Its elements are not set.
block *new_block(dice *d, lz_context *ctx, lz_dtype dtype, const window *w);
void free_block(block *b);

bool fits_block(const window *w, const block *b);

// Puts the window somewhere in the block.
void move_window(dice *d, window *w, block *b);

// In the block's copy on the host.
char *block_element(const block *b, int bank, int64_t index);
char *window_element(const window *w, const array *x, int64_t index);

// What lazuli is told that the window's address is.
const void *lent_address(const window *w);
lz_tensor *lend(const window *w, const array *x, lz_access access);

// Bring a device's block and its copy up to date.
void upload_block(const block *b);
void download_block(const block *b);

#endif
