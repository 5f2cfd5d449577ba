// Takes a tensor and gives the bytes of a version 1.0 .npy file, row-major and in native byte
// order. The header is padded so that the data is aligned, and the tensor is evaluated straight
// into the image.
#include "base/numbers.h"
#include "formats/npy.h"

#include <inttypes.h>
#include <lazuli/lazuli.h>
#include <string.h>

enum { PREAMBLE_BYTES = LZ_NPY_MAGIC_BYTES + 4, DATA_ALIGNMENT = 64, HEADER_ROOM = 512 };

// Writes everything that comes before the data, and gives its length.
static size_t write_header(char out[HEADER_ROOM], const lz_tensor *t) {
    const lz_dtype dtype = lz_dtype_of(t);
    const int size = lz_dtypes[dtype].size, rank = lz_rank(t);
    const char order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
    int at = PREAMBLE_BYTES;
    at += lz_print(out + at, HEADER_ROOM - (size_t)at,
                   "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
                   size == 1 ? '|' : order, lz_npy_letter(dtype), size);
    for (int i = 0; i < rank; i++)
        at += lz_print(out + at, HEADER_ROOM - (size_t)at, "%s%" PRId64, i ? ", " : "",
                       lz_shape(t)[i]);
    at += lz_print(out + at, HEADER_ROOM - (size_t)at, "%s), }", rank == 1 ? "," : "");

    const int end = (int)lz_round_up(at + 1, DATA_ALIGNMENT), length = end - PREAMBLE_BYTES;
    memset(out + at, ' ', (size_t)(end - at));
    out[end - 1] = '\n';
    const unsigned char version_and_length[] = {1, 0, length & 0xFF, (unsigned char)(length >> 8)};
    memcpy(mempcpy(out, LZ_NPY_MAGIC, LZ_NPY_MAGIC_BYTES), version_and_length, 4);
    return (size_t)end;
}

lz_status lz_encode_npy(lz_tensor *t, lz_npy_image *image) {
    lz_graph *graph = lz_graph_of_tensors(&t, 1);
    const lz_dtype dtype = lz_dtype_of(t);
    char header[HEADER_ROOM];
    const size_t header_bytes = write_header(header, t);
    image->bytes = header_bytes + (size_t)lz_size(t) * lz_dtype_size(dtype);
    image->data = lz_allocate_aligned(&graph->heap, image->bytes, DATA_ALIGNMENT);
    if (!image->data)
        return lz_fail(&graph->error, LZ_ERROR_MEMORY, "out of memory for %zu bytes", image->bytes);
    return lz_read(t, mempcpy(image->data, header, header_bytes), dtype, lz_size(t));
}
