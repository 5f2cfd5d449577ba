// Moves elements that are not contiguous between memory and arrays: packing, gathers, scatters, and
// the transposes that fill and empty tiles. Shuffles work on 16 bytes (a `quad`), which every
// instruction set does well and which is enough to keep up with memory.
#include "runtime/cpu/stages/table.h"

#include "runtime/cpu/stages/integers.h"

#define SHUFFLE __builtin_shufflevector

#if defined(__clang__)
#define INDEPENDENT_ITERATIONS
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

// Calls a function with `size` as a constant, so that its copies become single moves.
#define FOR_SIZE(function, ...)               \
    switch (size) {                           \
    case 1: function(__VA_ARGS__, 1); break;  \
    case 2: function(__VA_ARGS__, 2); break;  \
    case 4: function(__VA_ARGS__, 4); break;  \
    default: function(__VA_ARGS__, 8); break; \
    }

enum { PREFETCH_LANES = 16 };

SPECIALIZED void copy_each(lz_strided to, lz_strided from, int64_t first, int64_t count, int size) {
#pragma GCC unroll 4
    for (int64_t i = first; i < count; i++)
        memcpy(to.address + i * to.stride, from.address + i * from.stride, (size_t)size);
}

// This and the next two are fast paths for one stride. Each gives how many elements it copied.
SPECIALIZED int64_t repeat(char *to, const char *from, int64_t count, int size) {
    uint64_t word = 0;
    for (int at = 0; at < 8; at += size)
        memcpy((char *)&word + at, from, (size_t)size);
    const int64_t each = LZ_VECTOR_BYTES / size;
    for (int64_t i = 0; i + each <= count; i += each)
        store(to + i * size, (lz_vector)((u64){0} + word));
    return count - count % each;
}

SPECIALIZED int64_t reverse(char *to, const char *from, int64_t count, int size) {
    const int64_t each = 16 / size;
    for (int64_t i = 0; i + each <= count; i += each) {
        const quad x = load_quad(from - (i + each - 1) * size);
        store_quad(to + i * size,
                   size == 4 ? SHUFFLE(x, x, 3, 2, 1, 0) : SHUFFLE(x, x, 2, 3, 0, 1));
    }
    return count - count % each;
}

// Stops short of the last element, whose neighbour may not exist.
SPECIALIZED int64_t every_other(char *to, const char *from, int64_t count, int size) {
    const int64_t each = 16 / size;
    int64_t i = 0;
    for (; i + each < count; i += each) {
        const quad x = load_quad(from + 2 * i * size), y = load_quad(from + 2 * i * size + 16);
        store_quad(to + i * size,
                   size == 4 ? SHUFFLE(x, y, 0, 2, 4, 6) : SHUFFLE(x, y, 0, 1, 4, 5));
    }
    return i;
}

SPECIALIZED void pack_sized(char *to, lz_strided from, int64_t count, int size) {
    int64_t done = 0;
    if (from.stride == 0)
        done = repeat(to, from.address, count, size);
    else if (size >= 4 && from.stride == -size)
        done = reverse(to, from.address, count, size);
    else if (size >= 4 && from.stride == 2LL * size)
        done = every_other(to, from.address, count, size);
    copy_each((lz_strided){to, size}, from, done, count, size);
}

static void pack(char *to, lz_strided from, int64_t count, int size) {
    if (from.stride == size)
        memcpy(to, from.address, (size_t)(count * size));
    else
        FOR_SIZE(pack_sized, to, from, count)
}

SPECIALIZED void gather_each(char *to, const char *from, const char *indices, int64_t count,
                             int width, int size) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + index_at(indices + i * width, width) * size, (size_t)size);
}

SPECIALIZED void gather_sized(char *to, const char *from, lz_strided indices, int64_t count,
                              int size) {
    switch (indices.stride) {
    case 1: gather_each(to, from, indices.address, count, 1, size); break;
    case 2: gather_each(to, from, indices.address, count, 2, size); break;
    case 4: gather_each(to, from, indices.address, count, 4, size); break;
    default: gather_each(to, from, indices.address, count, 8, size); break;
    }
}

static void gather(char *to, const char *from, lz_strided indices, int64_t count, int size) {
    FOR_SIZE(gather_sized, to, from, indices, count);
}

static inline lz_vector either(lz_vector a, lz_vector b, lz_vector unused) {
    (void)unused;
    return a | b;
}

// A negative integer is a huge unsigned one.
static int64_t find_outside(const char *integers, int64_t count, int64_t bound, int size) {
    const int64_t each = LZ_VECTOR_BYTES / size, whole = count - count % each;
    lz_vector outside = {0};
    for (const char *at = integers; at < integers + whole * size; at += LZ_VECTOR_BYTES)
        outside |= size == 4 ? (lz_vector)(load(at) > (uint32_t)bound)
                             : (lz_vector)((u64)load(at) > (uint64_t)bound);
    COMBINE_LANES(either, outside, 4);
    for (int64_t i = outside[0] ? 0 : whole; i < count; i++)
        if ((uint64_t)(size == 4 ? index_at(integers + 4 * i, 4) : index_at(integers + 8 * i, 8)) >
            (uint64_t)bound)
            return i;
    return -1;
}

SPECIALIZED void scatter_sized(lz_strided to, const int64_t *indices, lz_strided bools,
                               const char *from, int64_t count, int size) {
    if (!indices && !bools.address) {
        copy_each(to, (lz_strided){(char *)from, size}, 0, count, size);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        if (!bools.address || bools.address[i * bools.stride])
            memcpy(to.address + i * to.stride + (indices ? indices[i] * size : 0), from + i * size,
                   (size_t)size);
}

static void scatter(lz_strided to, const int64_t *indices, lz_strided bools, const char *from,
                    int64_t count, int size) {
    if (bools.address && bools.stride == 0) {
        count = *bools.address ? count : 0;
        bools.address = NULL;
    }
    if (!indices && !bools.address && to.stride == size)
        memcpy(to.address, from, (size_t)(count * size));
    else
        FOR_SIZE(scatter_sized, to, indices, bools, from, count)
}

typedef LZ_VECTOR_OF(uint8_t, 16) quad_of_bytes;
typedef LZ_VECTOR_OF(uint16_t, 8) quad_of_halves;

// Interleaves the elements of the first or second halves of a and b.
SPECIALIZED quad zip(quad a, quad b, bool second, int size) {
    const quad_of_bytes a1 = (quad_of_bytes)a, b1 = (quad_of_bytes)b;
    const quad_of_halves a2 = (quad_of_halves)a, b2 = (quad_of_halves)b;
    switch (size) {
    case 1:
        return (
            quad)(second ? SHUFFLE(a1, b1, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15,
                                   31)
                         : SHUFFLE(a1, b1, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
    case 2:
        return (quad)(second ? SHUFFLE(a2, b2, 4, 12, 5, 13, 6, 14, 7, 15)
                             : SHUFFLE(a2, b2, 0, 8, 1, 9, 2, 10, 3, 11));
    case 4: return second ? SHUFFLE(a, b, 2, 6, 3, 7) : SHUFFLE(a, b, 0, 4, 1, 5);
    default: return second ? SHUFFLE(a, b, 2, 3, 6, 7) : SHUFFLE(a, b, 0, 1, 4, 5);
    }
}

// Transposes a square whose rows have 16 bytes. Each round of zips moves one bit of the row number
// into the column number.
SPECIALIZED void transpose(lz_strided to, lz_strided from, int size) {
    const int side = 16 / size;
    quad rows[16], zipped[16];
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        rows[i] = load_quad(from.address + i * from.stride);
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz((unsigned)side); round++) {
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            zipped[i] = zip(rows[i / 2], rows[i / 2 + side / 2], i % 2, size);
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            rows[i] = zipped[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        store_quad(to.address + i * to.stride, rows[i]);
}

// Gives how many lanes it moved. The last square of a group of lanes may overlap the one before.
SPECIALIZED int64_t move_squares(lz_strided tile, lz_strided memory, int64_t lanes, int64_t rows,
                                 bool inward, int size) {
    const int64_t side = 16 / size;
    const bool far_apart = memory.stride != rows * size;
    for (int64_t lane = 0; lane + side <= lanes; lane += side) {
        for (int64_t next = 0; next < rows; next += side) {
            const int64_t row = next + side <= rows ? next : rows - side;
            const lz_strided near = {tile.address + lane * size + row * tile.stride, tile.stride};
            const lz_strided far = {memory.address + lane * memory.stride + row * size,
                                    memory.stride};
            // Four squares share a cache line, so each prefetches for a quarter of the lanes.
            for (int64_t i = next / side % 4; inward && far_apart && i < side; i += 4)
                prefetch_at(far.address, (PREFETCH_LANES + i) * memory.stride);
            transpose(inward ? near : far, inward ? far : near, size);
        }
    }
    return lanes - lanes % side;
}

// For lanes with no gaps between them. Given a constant `rows`, compilers find the shuffles.
SPECIALIZED int64_t move_dense(char *restrict tile, int64_t pitch, char *restrict memory,
                               int64_t lanes, int rows, bool inward, int size) {
    INDEPENDENT_ITERATIONS
    for (int64_t lane = 0; lane < lanes; lane++) {
#pragma GCC unroll 4
        for (int row = 0; row < rows; row++) {
            char *const near = tile + row * pitch + lane * size, *const far =
                                                                     memory +
                                                                     (lane * rows + row) * size;
            memcpy(inward ? near : far, inward ? far : near, (size_t)size);
        }
    }
    return lanes;
}

SPECIALIZED void move_sized(lz_strided tile, lz_strided memory, int64_t lanes, int64_t rows,
                            bool inward, int size) {
    const int64_t dense_rows = memory.stride == rows * size ? rows : 0;
    int64_t done = 0;
    if (dense_rows == 2)
        done = move_dense(tile.address, tile.stride, memory.address, lanes, 2, inward, size);
    else if (rows * size >= 16)
        done = move_squares(tile, memory, lanes, rows, inward, size);
    else if (dense_rows == 3)
        done = move_dense(tile.address, tile.stride, memory.address, lanes, 3, inward, size);
    else if (dense_rows == 4)
        done = move_dense(tile.address, tile.stride, memory.address, lanes, 4, inward, size);
    for (int64_t row = 0; done < lanes && row < rows; row++) {
        const lz_strided near = {tile.address + row * tile.stride, size};
        const lz_strided far = {memory.address + row * size, memory.stride};
        copy_each(inward ? near : far, inward ? far : near, done, lanes, size);
    }
}

static void tile(lz_strided tile, lz_strided memory, int64_t lanes, int64_t rows, int size) {
    FOR_SIZE(move_sized, tile, memory, lanes, rows, true)
}

static void untile_plainly(lz_strided tile, lz_strided memory, int64_t lanes, int64_t rows,
                           int size) {
    FOR_SIZE(move_sized, tile, memory, lanes, rows, false)
}

// Streaming needs whole lines in order, so the tile is first transposed into a small buffer.
static void untile(lz_strided tile, lz_strided memory, int64_t lanes, int64_t rows, int size,
                   bool streams) {
    _Alignas(64) char buffer[2048];
    const int64_t lane_bytes = rows * size, each = (int64_t)sizeof buffer / lane_bytes & ~3;
    if (!streams || memory.stride != lane_bytes || !each) {
        untile_plainly(tile, memory, lanes, rows, size);
        return;
    }
    for (int64_t lane = 0; lane < lanes; lane += each) {
        const int64_t count = lanes - lane < each ? lanes - lane : each, bytes = count * lane_bytes;
        untile_plainly((lz_strided){tile.address + lane * size, tile.stride},
                       (lz_strided){buffer, lane_bytes}, count, rows, size);
        stream_bytes(memory.address + lane * lane_bytes, buffer, bytes);
    }
}

const lz_moves LZ_FOR_THIS_ISA(lz_moves_) = {pack, gather, find_outside, scatter, tile, untile};
