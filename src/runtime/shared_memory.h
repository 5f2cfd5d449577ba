// The memory that a context's jobs share, since it runs one at a time and none leaves anything
// there for its next run. That is one block for workspaces and temporaries, as large as the
// neediest plan's, and the spare buffers of swapped outputs.
//
// Both move: the block when it is resized, and a spare whenever it is swapped. So a job reads their
// addresses again before each run.
#ifndef LZ_RUNTIME_SHARED_MEMORY_H
#define LZ_RUNTIME_SHARED_MEMORY_H

#include "runtime/device.h"

// A plan's need for some of the block.
typedef struct lz_claim {
    size_t bytes;
    struct lz_claim *next, **link; // `link` is the pointer that points to this claim
} lz_claim;

typedef struct lz_spare {
    void *memory;
    size_t bytes;
    int users;
    struct lz_spare *next;
} lz_spare;

// Starts as zeros.
typedef struct lz_shared_memory {
    char *block;
    size_t block_bytes;
    size_t largest_claim; // less than block_bytes only if a smaller block could not be had
    lz_claim *claims;
    lz_spare *spares; // a list by increasing size
} lz_shared_memory;

// Grows the block to at least that size until the claim ends. A failure changes nothing.
lz_status lz_claim_block(lz_context *ctx, lz_claim *claim, size_t bytes);

// Shrinks the block to what the other claims need. A claim of zeros is ignored.
void lz_end_claim(lz_context *ctx, lz_claim *claim);

// Frees the block of a context that is closing, so that it is not resized as each claim ends.
void lz_abandon_block(lz_context *ctx);

// A swapped output, and the spare that it is given.
typedef struct lz_swap {
    int output;
    size_t bytes;
    lz_spare *spare;
} lz_swap;

// Sorts one job's swaps, and gives each a different spare of its size. Release them even if this
// fails.
lz_status lz_acquire_spares(lz_context *ctx, lz_swap *swaps, int count);

// Frees the spares that no other job has. With `for_good`, the device does not pool their memory.
void lz_release_spares(lz_context *ctx, const lz_swap *swaps, int count, bool for_good);

#endif
