// Takes a stream of bytes or a path, and gives a constant leaf that holds the .npy file's array.
//
// The data is read into one block, which the leaf borrows and later frees, so the host makes no
// second copy. Foreign byte order is swapped in place. Column-major data stays as it is, and the
// leaf gets column-major strides.
#include "base/numbers.h"
#include "formats/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <lazuli/lazuli.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct reader {
    lz_byte_stream source;
    lz_heap *heap;
    int64_t position;
    lz_error error;
} reader;

// The array's data, after a header that lets the loan's release function free it.
typedef struct block {
    lz_heap *heap;
    size_t bytes;
    _Alignas(64) unsigned char data[];
} block;

static void free_block(void *memory) {
    block *b = memory;
    lz_free(b->heap, b, b->bytes);
}

// Reads until it has `bytes` or the stream ends. Gives how many it read, or -1 on an error.
static int64_t read_some(reader *r, void *out, int64_t bytes) {
    int64_t done = 0;
    for (int64_t got = 1; got && done < bytes; done += got) {
        const char *failure = NULL;
        got = r->source.read(r->source.state, (char *)out + done, (size_t)(bytes - done), &failure);
        if (got < 0) {
            lz_fail(&r->error, LZ_ERROR_FILE, "%s", failure);
            return -1;
        }
    }
    r->position += done;
    return done;
}

static lz_status read_header_bytes(reader *r, void *out, int64_t bytes) {
    const int64_t got = read_some(r, out, bytes);
    if (got >= 0 && got < bytes)
        return lz_fail(&r->error, LZ_ERROR_FILE, "it is truncated inside its header");
    return got < 0 ? LZ_ERROR_FILE : LZ_OK;
}

static lz_status read_magic(reader *r) {
    char magic[LZ_NPY_MAGIC_BYTES] = {0};
    const int64_t got = read_some(r, magic, sizeof magic);
    if (got < 0)
        return LZ_ERROR_FILE;
    if (!got)
        return lz_fail(&r->error, LZ_ERROR_FILE, "it is empty");
    if (!memcmp(magic, "PK", 2))
        return lz_fail(&r->error, LZ_ERROR_FILE, "it is a zip archive (.npz), not a .npy file");
    if (memcmp(magic, LZ_NPY_MAGIC, (size_t)got) != 0)
        return lz_fail(&r->error, LZ_ERROR_FILE, "it is not a .npy file");
    return LZ_OK;
}

static lz_status read_header_length(reader *r, size_t *length) {
    unsigned char version[2], digits[4] = {0};
    if (read_magic(r) != LZ_OK || read_header_bytes(r, version, 2) != LZ_OK)
        return LZ_ERROR_FILE;
    if (version[0] < 1 || version[0] > 3 || version[1])
        return lz_fail(&r->error, LZ_ERROR_FILE, "it is in .npy version %d.%d, not 1.0, 2.0 or 3.0",
                       version[0], version[1]);
    if (read_header_bytes(r, digits, version[0] == 1 ? 2 : 4) != LZ_OK)
        return LZ_ERROR_FILE;
    *length = 0;
    for (int i = 3; i >= 0; i--)
        *length = *length << 8 | digits[i];
    if (*length > LZ_MAX_NPY_HEADER_BYTES)
        return lz_fail(&r->error, LZ_ERROR_LIMIT, "its header is past the limit of 1 MiB");
    return LZ_OK;
}

static lz_status read_header(reader *r, lz_npy_header *header) {
    size_t length = 0;
    lz_status status = read_header_length(r, &length);
    if (status != LZ_OK)
        return status;
    char *text = lz_allocate(r->heap, length + 1);
    if (!text)
        return lz_fail(&r->error, LZ_ERROR_MEMORY, "out of memory");
    text[length] = '\0';
    status = read_header_bytes(r, text, (int64_t)length);
    if (status == LZ_OK)
        status = lz_parse_npy_header(text, header, &r->error);
    lz_free(r->heap, text, length + 1);
    return status;
}

static lz_status truncated(reader *r, const lz_npy_header *header, int64_t needed, int64_t held) {
    const lz_type_text type = lz_type_of(
        &(lz_node){.dtype = header->dtype, .rank = header->rank, .shape = header->shape});
    return lz_fail(&r->error, LZ_ERROR_FILE,
                   "it is truncated: %s needs %" PRId64 " bytes of data, and it has %" PRId64,
                   type.chars, needed, held);
}

static void swap_bytes(unsigned char *data, int64_t bytes, int width) {
    for (unsigned char *word = data; word < data + bytes; word += width)
        for (int i = 0; i < width / 2; i++) {
            const unsigned char first = word[i];
            word[i] = word[width - 1 - i];
            word[width - 1 - i] = first;
        }
}

static lz_status read_data(reader *r, const lz_npy_header *header, block **data) {
    int64_t bytes = lz_dtypes[header->dtype].size;
    for (int i = 0; i < header->rank; i++)
        bytes = lz_capped_product(bytes, header->shape[i]);
    if (bytes > INT64_MAX - (int64_t)sizeof(block))
        return lz_fail(&r->error, LZ_ERROR_LIMIT, "its size in bytes does not fit in int64");
    // Check the stream's length before allocating, so that a damaged shape cannot cause a huge
    // allocation.
    if (r->source.bytes >= 0 && r->source.bytes - r->position < bytes)
        return truncated(r, header, bytes, r->source.bytes - r->position);

    const size_t total = sizeof(block) + (size_t)bytes;
    block *b = lz_allocate_aligned(r->heap, total, _Alignof(block));
    if (!b)
        return lz_fail(&r->error, LZ_ERROR_MEMORY, "out of memory for %" PRId64 " bytes", bytes);
    *b = (block){r->heap, total};
    const int64_t got = read_some(r, b->data, bytes);
    if (got < bytes) {
        free_block(b);
        return got < 0 ? LZ_ERROR_FILE : truncated(r, header, bytes, got);
    }
    if (header->swapped)
        swap_bytes(b->data, bytes, lz_dtypes[lz_dtypes[header->dtype].part].size);
    *data = b;
    return LZ_OK;
}

static lz_tensor *refuse(lz_graph *graph, lz_status status, const char *name, const char *reason) {
    return lz_wrap(graph, lz_refuse(graph, status, "cannot load %.1000s: %s", name, reason));
}

lz_tensor *lz_read_npy(lz_context *ctx, lz_byte_stream source) {
    lz_graph *graph = lz_graph_of(ctx);
    reader r = {.source = source, .heap = &graph->heap};
    lz_npy_header header = {.rank = 0};
    block *b = NULL;
    if (read_header(&r, &header) != LZ_OK || read_data(&r, &header, &b) != LZ_OK)
        return refuse(graph, r.error.status, source.name, r.error.message);

    int64_t strides[LZ_MAX_RANK] = {lz_dtypes[header.dtype].size};
    for (int i = 1; i < header.rank; i++)
        strides[i] = lz_capped_product(strides[i - 1], header.shape[i - 1]);
    const lz_loan loan = {.size = sizeof loan,
                          .strides = header.fortran_order ? strides : NULL,
                          .access = LZ_ACCESS_CONSTANT,
                          .release = free_block,
                          .user = b};
    return lz_borrow_with(ctx, b->data, header.dtype, header.shape, header.rank, &loan);
}

static int64_t read_file(void *state, void *out, size_t bytes, const char **failure) {
    ssize_t got;
    do
        got = read(*(const int *)state, out, bytes);
    while (got < 0 && errno == EINTR);
    *failure = got < 0 ? strerror(errno) : NULL;
    return got;
}

lz_tensor *lz_load_npy(lz_context *ctx, const char *path) {
    lz_graph *graph = lz_graph_of(ctx);
    if (graph->failure)
        return lz_wrap(graph, graph->failure);
    if (!path)
        return lz_wrap(graph, lz_refuse(graph, LZ_ERROR_ARGUMENT, "lz_load_npy: path is NULL"));
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return refuse(graph, LZ_ERROR_FILE, path, strerror(errno));
    struct stat about;
    const bool sized = !fstat(file, &about) && S_ISREG(about.st_mode);
    lz_tensor *t =
        lz_read_npy(ctx, (lz_byte_stream){path, sized ? about.st_size : -1, read_file, &file});
    close(file);
    return t;
}
