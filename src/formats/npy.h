// NumPy's .npy format, read from any stream of bytes and written to memory.
//
// A file holds the magic string, two bytes of version, the header's length (little-endian: two
// bytes in version 1, and four later), the header, and then the raw elements. The header is text:
//
//     {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
#ifndef LZ_FORMATS_NPY_H
#define LZ_FORMATS_NPY_H

#include "graph/graph.h"

#define LZ_NPY_MAGIC "\x93NUMPY"

enum { LZ_NPY_MAGIC_BYTES = 6, LZ_MAX_NPY_HEADER_BYTES = 1 << 20 };

typedef struct lz_npy_header {
    lz_dtype dtype;
    bool swapped;       // the data's byte order is not the native one
    bool fortran_order; // column-major
    int rank;
    int64_t shape[LZ_MAX_RANK];
} lz_npy_header;

// Parses a header's NUL-terminated text. An error's message does not name the file, so that the
// caller can.
lz_status lz_parse_npy_header(const char *text, lz_npy_header *header, lz_error *error);

// The letter for a dtype's kind in a header, or 0 if NumPy has no such dtype.
char lz_npy_letter(lz_dtype dtype);

typedef struct lz_byte_stream {
    const char *name; // for messages
    int64_t bytes;    // how many it holds, or -1 if that is not known
    // Gives up to `bytes` more: 0 at the end, or -1 with a reason in *failure.
    int64_t (*read)(void *state, void *out, size_t bytes, const char **failure);
    void *state;
} lz_byte_stream;

// Reads one array, and gives a constant leaf that owns its data, or an error tensor. The context
// must not have failed.
lz_tensor *lz_read_npy(lz_context *ctx, lz_byte_stream source);

// All the bytes of a .npy file.
typedef struct lz_npy_image {
    char *data;
    size_t bytes;
} lz_npy_image;

// Evaluates t into an image. NumPy must have t's dtype (see lz_npy_letter). The image is on the
// heap of t's context, and the caller frees it even after a failure.
lz_status lz_encode_npy(lz_tensor *t, lz_npy_image *image);

#endif
