// The operations on short rows, of which a strip has many: moving them by a pattern
// (codegen/cpu/patterns.h), and combining the lanes of each.
#include "runtime/cpu/stages/table.h"

#include "base/numbers.h"
#include "runtime/cpu/stages/rounding.h"
#include "runtime/cpu/stages/stage.h"

#include <stdlib.h>

#define SPECIALIZED static inline __attribute__((always_inline))

// The rows that a pattern moves. With `indices`, row n starts that many elements from `memory`.
typedef struct rows {
    char *array, *memory;
    lz_strided indices;
    int size;
} rows;

SPECIALIZED char *period_at(const lz_pattern *p, rows r, int64_t period) {
    if (!r.indices.address)
        return r.memory + period * p->rows * p->stride;
    const char *index = r.indices.address + period * r.indices.stride;
    switch (r.indices.stride) {
    case 1: return r.memory + index_at(index, 1) * r.size;
    case 2: return r.memory + index_at(index, 2) * r.size;
    case 4: return r.memory + index_at(index, 4) * r.size;
    default: return r.memory + index_at(index, 8) * r.size;
    }
}

SPECIALIZED void copy_rows(lz_pattern p, rows r, int64_t count, bool stores, size_t window) {
    for (int64_t row = 0; row < count; row++) {
        char *const memory = period_at(&p, r, row), *const array = r.array + row * p.row_bytes;
        for (const lz_move_step *step = p.steps; step < p.steps + p.step_count; step++) {
            char *const far = memory + step->memory, *const near = array + step->array;
            if (window == LZ_VECTOR_BYTES)
                store(stores ? far : near, load(stores ? near : far));
            else
                memcpy(stores ? far : near, stores ? near : far, window);
        }
    }
}

SPECIALIZED void copy_by_window(const lz_pattern *p, rows r, int64_t count, bool stores) {
    switch (p->window) {
    case 1: copy_rows(*p, r, count, stores, 1); break;
    case 2: copy_rows(*p, r, count, stores, 2); break;
    case 4: copy_rows(*p, r, count, stores, 4); break;
    case 8: copy_rows(*p, r, count, stores, 8); break;
    case 16: copy_rows(*p, r, count, stores, 16); break;
    case 32: copy_rows(*p, r, count, stores, 32); break;
    default: copy_rows(*p, r, count, stores, LZ_VECTOR_BYTES); break;
    }
}

SPECIALIZED void permute_bytes(char *to, const char *from, const unsigned char *picks) {
#if defined(__SSSE3__)
    const __m128i order = (__m128i)load_quad((const char *)picks);
    store_quad(to, (quad)_mm_shuffle_epi8((__m128i)load_quad(from), order));
#elif defined(__aarch64__)
    store_quad(to, (quad)vqtbl1q_u8((uint8x16_t)load_quad(from), vld1q_u8(picks)));
#else
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++)
        to[i] = from[picks[i]];
#endif
}

// The compiler asks only for the grains that the instruction set has.
SPECIALIZED void permute(char *to, const char *from, const unsigned char *picks, int grain) {
    if (grain == 1)
        permute_bytes(to, from, picks);
#if defined(__x86_64__) && LZ_VECTOR_BYTES == 64
    else if (grain == 2)
        store(to, (lz_vector)_mm512_permutexvar_epi16((__m512i)load(picks), (__m512i)load(from)));
    else
        store(to, (lz_vector)_mm512_permutexvar_epi32((__m512i)load(picks), (__m512i)load(from)));
#elif defined(__x86_64__) && LZ_VECTOR_BYTES == 32
    else
        store(to,
              (lz_vector)_mm256_permutevar8x32_epi32((__m256i)load(from), (__m256i)load(picks)));
#endif
}

SPECIALIZED void permute_period(const lz_pattern *p, char *array, const char *memory, int steps,
                                int grain) {
    const size_t window = grain == 1 ? 16 : LZ_VECTOR_BYTES;
    for (int i = 0; i < steps; i++)
        permute(array + p->steps[i].array, memory + p->steps[i].memory,
                p->picks + (size_t)i * window, grain);
}

// Of a last, partial period, it runs only the steps that reach the rows asked for.
SPECIALIZED void permute_rows(lz_pattern p, rows r, int64_t count, int grain) {
    const int64_t periods = count / p.rows, period_bytes = p.rows * p.row_bytes;
    for (int64_t i = 0; i < periods; i++)
        permute_period(&p, r.array + i * period_bytes, period_at(&p, r, i), p.step_count, grain);
    const int64_t left = (count - periods * p.rows) * p.row_bytes;
    int steps = 0;
    while (steps < p.step_count && p.steps[steps].array < left)
        steps++;
    if (steps)
        permute_period(&p, r.array + periods * period_bytes, period_at(&p, r, periods), steps,
                       grain);
}

static void permute_by_grain(const lz_pattern *p, rows r, int64_t count) {
    switch (p->grain) {
    case 1: permute_rows(*p, r, count, 1); break;
    case 2: permute_rows(*p, r, count, 2); break;
    default: permute_rows(*p, r, count, 4); break;
    }
}

// The last rows are read from a copy with room on both sides, so that no window leaves the span of
// the rows. They cover less than a period and a window, and their windows less than twice that.
static void shuffle(const lz_pattern *p, char *array, char *memory, lz_strided indices, int size,
                    int64_t count) {
    enum { ROOM = 2 * (LZ_MOST_PERIOD_BYTES + LZ_VECTOR_BYTES) };
    const rows r = {array, memory, indices, size};
    if (!p->picks) {
        copy_by_window(p, r, count, false);
        return;
    }
    const int64_t safe = lz_larger(count - p->overhang, 0), direct = safe - safe % p->rows;
    permute_by_grain(p, r, direct);
    if (direct == count)
        return;
    char copy[2 * ROOM];
    const int64_t last = (count - direct - 1) * p->stride, lowest = lz_lesser(last, 0);
    memcpy(copy + ROOM + lowest, memory + direct * p->stride + lowest,
           (size_t)(llabs(last) + p->span));
    permute_by_grain(p, (rows){.array = array + direct * p->row_bytes, .memory = copy + ROOM},
                     count - direct);
}

static void deposit(const lz_pattern *p, char *array, char *memory, int64_t count) {
    copy_by_window(p, (rows){.array = array, .memory = memory}, count, true);
}

LZ_SIMPLE_STAGES(AS_EXPRESSION)

typedef lz_vector combining(lz_vector, lz_vector, lz_vector);

// The last vector of a row is filled out with the identity. Near the end of the array it is read
// from a copy.
SPECIALIZED void combine_each(combining *f, size_t width, char *totals, const char *from,
                              int64_t count, int64_t length, const lz_cell *identity) {
    const int64_t row_bytes = length * (int64_t)width;
    const int64_t whole = (row_bytes - 1) & -LZ_VECTOR_BYTES, rest = row_bytes - whole;
    const char *const end = from + count * row_bytes;
    const lz_vector filler = splat(identity, width);
    const lz_vector mask = first_bytes(rest, ~(lz_vector){0}, (lz_vector){0});
    for (; from < end; from += row_bytes, totals += width) {
        lz_vector total;
        if (end - from >= whole + LZ_VECTOR_BYTES) {
            total = load(from + whole);
        } else {
            char copy[LZ_VECTOR_BYTES] = {0};
            memcpy(copy, from + whole, (size_t)rest);
            total = load(copy);
        }
        total = choose_bits(mask, total, filler);
        for (int64_t at = 0; at < whole; at += LZ_VECTOR_BYTES)
            total = f(total, load(from + at), total);
        COMBINE_LANES(f, total, width);
        memcpy(totals, &(uint64_t){((u64)total)[0]}, width);
    }
}

#define AS_ROW_COMBINER(name, T, op)                                                \
    static void combine_##name##_##T(char *totals, const char *from, int64_t count, \
                                     int64_t length, const lz_cell *identity) {     \
        combine_each(name##_##T, WIDTH(T), totals, from, count, length, identity);  \
    }
#define AS_ROW_COMBINER_ENTRY(name, T, op) combine_##name##_##T,
LZ_COMBINING_STAGES(AS_ROW_COMBINER)

static lz_row_combiner *const combiners[] = {LZ_COMBINING_STAGES(AS_ROW_COMBINER_ENTRY)};

const lz_rows LZ_FOR_THIS_ISA(lz_rows_) = {shuffle, deposit, combiners};
