// The interface to the parts of the interpreter that are compiled once for each instruction set:
// the chains (chains.simd.c), the moves between memory and arrays (moves.simd.c), and the
// operations on short rows (rows.simd.c and totals.simd.c).
#ifndef LZ_RUNTIME_CPU_STAGES_TABLE_H
#define LZ_RUNTIME_CPU_STAGES_TABLE_H

#include "codegen/cpu/bytecode.h"

// One instruction of direct-threaded code: a stage's function and its operands.
typedef struct lz_link {
    void (*run)(void); // its true type depends on the instruction set
    int cells[LZ_STAGE_CELLS];
    int back; // in the last link, the distance back to the first; otherwise -1
} lz_link;

typedef struct lz_chain {
    const lz_link *links;
    int rounds; // how many blocks it may do before it returns
} lz_chain;

// How many links a chain of that many stages can need.
static inline int lz_most_links(int stages) { return stages + stages / 16 + 1; }

typedef struct lz_chains {
    int vector_bytes;
    int (*link)(lz_link *links, const lz_stage *stages, int count); // gives the rounds
    void (*run)(const lz_chain *chain, lz_cell *cells, int64_t lanes, int64_t block);
    void (*fence)(void); // makes streamed stores visible to other threads
} lz_chains;

// Elements that are `stride` bytes apart, and need no alignment.
typedef struct lz_strided {
    char *address;
    int64_t stride;
} lz_strided;

// Each function moves elements of `size` bytes, and writes nothing else.
typedef struct lz_moves {
    void (*pack)(char *to, lz_strided from, int64_t count, int size);
    // The indices are integers as wide as their stride, and are signed if that is 4 or 8.
    void (*gather)(char *to, const char *from, lz_strided indices, int64_t count, int size);
    // Gives the first of the signed integers that is not between 0 and `bound`, or -1.
    int64_t (*find_outside)(const char *integers, int64_t count, int64_t bound, int size);
    // `indices` may be NULL, and so may the address of `bools`, whose first bytes count.
    void (*scatter)(lz_strided to, const int64_t *indices, lz_strided bools, const char *from,
                    int64_t count, int size);
    // These transpose memory, where each lane has `rows` consecutive elements, to a tile and back.
    void (*tile)(lz_strided tile, lz_strided memory, int64_t lanes, int64_t rows, int size);
    void (*untile)(lz_strided tile, lz_strided memory, int64_t lanes, int64_t rows, int size,
                   bool streams);
} lz_moves;

// Combines each `length` lanes into one of `count` totals. It may write up to a vector past them.
typedef void lz_row_combiner(char *totals, const char *from, int64_t count, int64_t length,
                             const lz_cell *identity);

// Where the rows of a pattern are. If the address of `indices` is not NULL, they have 4 or 8 bytes,
// and each row starts that many elements of `size` bytes from `memory`.
typedef struct lz_row_places {
    char *array, *memory;
    lz_strided indices;
    int size;
} lz_row_places;

typedef struct lz_rows {
    // Loads `count` rows. Only with `has_room` may it read past them, by a period and a window.
    void (*shuffle)(const lz_pattern *pattern, lz_row_places places, int64_t count, bool has_room);
    void (*deposit)(const lz_pattern *pattern, char *array, char *memory, int64_t count);
    lz_row_combiner *const *combiners; // by row of LZ_COMBINING_STAGES
} lz_rows;

extern const lz_rows lz_rows_portable, lz_rows_avx2, lz_rows_avx512, lz_rows_neon;
extern const lz_chains lz_chains_portable, lz_chains_avx2, lz_chains_avx512, lz_chains_neon;
extern const lz_moves lz_moves_portable, lz_moves_avx2, lz_moves_avx512, lz_moves_neon;

#endif
