// The engine's internal interface, for the instruction set being compiled: the size of a register
// tile, the microkernel (tiles.simd.c) and packing (pack.simd.c), which blocks.simd.c calls.
#ifndef LZ_RUNTIME_CPU_GEMM_PARTS_H
#define LZ_RUNTIME_CPU_GEMM_PARTS_H

#include "runtime/cpu/gemm/engine.h"
#include "runtime/cpu/stages/vector.h"

// A tile's sums take three quarters of the vector registers, of which AVX-512 and AArch64 have 32,
// and the others 16. The rest hold one row of the right operand and one number of the left.
#if LZ_VECTOR_BYTES == 64 || defined(__aarch64__)
enum { TILE_VECTORS = 4 };
#else
enum { TILE_VECTORS = 2 };
#endif

enum { TILE_ROWS = LZ_GEMM_TILE_ROWS, TILE_BYTES = TILE_VECTORS * LZ_VECTOR_BYTES };

#define INLINE __attribute__((always_inline)) static inline

// Copies between `size` and twice as many bytes, in two moves that may overlap.
INLINE void copy_both_ends(char *to, const char *from, int64_t bytes, size_t size) {
    memcpy(to, from, size);
    memcpy(to + bytes - size, from + bytes - size, size);
}

// Copies less than a vector, in a multiple of 4 bytes. Calling memcpy would cost more than this.
INLINE void copy_part_of_vector(void *to, const void *from, int64_t bytes) {
    if (LZ_VECTOR_BYTES > 32 && bytes >= 32)
        copy_both_ends(to, from, bytes, LZ_VECTOR_BYTES / 2);
    else if (LZ_VECTOR_BYTES > 16 && bytes >= 16)
        copy_both_ends(to, from, bytes, 16);
    else if (bytes >= 8)
        copy_both_ends(to, from, bytes, 8);
    else
        memcpy(to, from, 4);
}

// Loads less than a vector, in a multiple of 4 bytes. The other lanes are zero.
INLINE lz_vector load_part(const char *from, int64_t bytes) {
#if defined(__x86_64__) && LZ_VECTOR_BYTES == 32
    const i32 mask = (i32)numbers_n32() < (int32_t)bytes / 4;
    return (lz_vector)_mm256_maskload_ps((const float *)from, (__m256i)mask);
#elif defined(__x86_64__) && LZ_VECTOR_BYTES == 64
    return (lz_vector)_mm512_maskz_loadu_ps((__mmask16)((1 << bytes / 4) - 1), from);
#else
    uint32_t words[3] = {0};
    memcpy(&words[0], from, 4);
    if (bytes > 4)
        memcpy(&words[1], from + 4, 4);
    if (bytes > 8)
        memcpy(&words[2], from + 8, 4);
    return (lz_vector){words[0], words[1], words[2], 0};
#endif
}

// Memory to prefetch, as runs of contiguous bytes. It may reach beyond any array.
typedef struct lz_gemm_region {
    const char *data;
    int64_t runs, run_bytes, run_step;
} lz_gemm_region;

// A grid of tiles that all have one size. A strip is the rows of the left operand that one tile
// takes, and a panel is its columns of the right operand.
typedef struct lz_gemm_grid {
    lz_dtype dtype;
    int tile_rows, tile_bytes; // less than a whole tile's only if there is one strip, or one panel
    int64_t strips, panels, depth;
    lz_gemm_matrix left; // the first strip
    // The first panel. Its rows are contiguous, and may be read up to a whole number of vectors.
    lz_gemm_matrix right;
    int64_t strip_step, panel_step; // in bytes
    lz_gemm_region ahead;           // what will be needed next, and is prefetched meanwhile
    lz_gemm_matrix result;          // its rows are contiguous
    bool prefetches_result;
    bool accumulates;        // the sums are added to what the result holds
    const lz_scalar *factor; // applied last; NULL for none
} lz_gemm_grid;

void LZ_FOR_THIS_ISA(lz_gemm_multiply_grid_)(const lz_gemm_grid *grid);
void LZ_FOR_THIS_ISA(lz_gemm_add_layers_)(const lz_gemm_layers *layers);

// Copies elements of `size` bytes, as they are stored, into contiguous rows `to_row_step` apart.
void LZ_FOR_THIS_ISA(lz_gemm_copy_)(char *to, int64_t to_row_step, const lz_gemm_matrix *from,
                                    int64_t rows, int64_t columns, int size);

// Packed panels, each `width` bytes wide with its rows back to back, and `step` bytes apart.
typedef struct lz_gemm_panels {
    char *data;
    int64_t width, step;
} lz_gemm_panels;

// Cuts a matrix's columns into panels. Those as wide as a tile are filled up to whole vectors.
void LZ_FOR_THIS_ISA(lz_gemm_pack_)(lz_gemm_panels to, const lz_gemm_matrix *from, int64_t rows,
                                    int64_t columns, int size);

#endif
