// What src/formats needs from the runtime without seeing inside a context: memory for the text that
// it returns, and exports of a tensor's memory (see export.c).
#ifndef LZ_RUNTIME_MEMORY_H
#define LZ_RUNTIME_MEMORY_H

#include "base/arena.h"

// Empties and returns the arena for text that a public function returns to its caller. The text
// therefore lasts until the next such call. The context must not have failed.
lz_arena *lz_reply_arena(lz_context *ctx);

// The ordinal of the context's GPU, or -1 on the CPU.
int lz_cuda_ordinal(const lz_context *ctx);

// A tensor's value in the memory of the context's device. It stays valid and unchanged until
// lz_end_export, which any thread may call, even after lz_close.
typedef struct lz_export {
    void *data;
    int cuda_ordinal;
    lz_dtype dtype;
    int rank;
    int64_t shape[LZ_MAX_RANK];
    int64_t strides[LZ_MAX_RANK];         // in elements
    bool shared;                          // a tensor uses it too, so it must not be written
    _Alignas(max_align_t) char room[128]; // for the caller's descriptor, such as DLPack's
} lz_export;

// Evaluates t into new memory, and waits for the device. If may_share is set and t is a plain view
// of constant memory, that memory is lent without a copy.
lz_status lz_begin_export(lz_tensor *t, bool may_share, lz_export **export);
void lz_end_export(lz_export *export);

#endif
