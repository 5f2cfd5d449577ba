// Any bytes give a tensor that can be printed, or a message that names the file.
#include "formats/npy.h"
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

typedef struct bytes {
    const uint8_t *next;
    size_t left;
} bytes;

static int64_t read_bytes(void *state, void *out, size_t wanted, const char **failure) {
    bytes *b = state;
    const size_t count = wanted < b->left ? wanted : b->left;
    memcpy(out, b->next, count);
    *b = (bytes){b->next + count, b->left - count};
    *failure = NULL;
    return (int64_t)count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    lz_context *ctx = open_small_context();
    const int64_t known_size = size % 2 ? -1 : (int64_t)size; // as a pipe, or as a file
    lz_tensor *t =
        lz_read_npy(ctx, (lz_byte_stream){"fuzzed", known_size, read_bytes, &(bytes){data, size}});
    const char *text;
    if (lz_check(t) == LZ_OK ? lz_to_text(t, &text) != LZ_OK
                             : !strstr(lz_last_error(ctx), "cannot load fuzzed"))
        abort();
    lz_close(ctx);
    return 0;
}
