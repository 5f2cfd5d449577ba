// Moves short rows, of which a strip has many, by a pattern (codegen/cpu/patterns.h).
#include "runtime/cpu/stages/table.h"

#include "base/numbers.h"
#include "runtime/cpu/stages/stage.h"

#include <stdlib.h>

SPECIALIZED char *period_at(const lz_pattern *p, lz_row_places r, int64_t period) {
    if (!r.indices.address)
        return r.memory + period * p->rows * p->stride;
    const char *index = r.indices.address + period * r.indices.stride;
    return r.memory + (r.indices.stride == 4 ? index_at(index, 4) : index_at(index, 8)) * r.size;
}

SPECIALIZED void copy_window(char *array, char *memory, lz_move_step step, bool stores,
                             size_t window) {
    char *const far = memory + step.memory, *const near = array + step.array;
    if (window == LZ_VECTOR_BYTES)
        store(stores ? far : near, load(stores ? near : far));
    else
        memcpy(stores ? far : near, stores ? near : far, window);
}

// Most short rows take one step or two, which then stay in registers.
SPECIALIZED void copy_rows(lz_pattern p, lz_row_places r, int64_t count, bool stores,
                           size_t window) {
    const lz_move_step first = p.steps[0], last = p.steps[p.step_count - 1];
    for (int64_t row = 0; row < count && p.step_count <= 2; row++) {
        char *const memory = period_at(&p, r, row), *const array = r.array + row * p.row_bytes;
        copy_window(array, memory, first, stores, window);
        if (p.step_count == 2)
            copy_window(array, memory, last, stores, window);
    }
    for (int64_t row = 0; row < count && p.step_count > 2; row++) {
        char *const memory = period_at(&p, r, row), *const array = r.array + row * p.row_bytes;
        for (int i = 0; i < p.step_count; i++)
            copy_window(array, memory, p.steps[i], stores, window);
    }
}

SPECIALIZED void copy_by_window(const lz_pattern *p, lz_row_places r, int64_t count, bool stores) {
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

// Each of these permutes one window.
typedef void permuter(char *to, const char *from, const char *picks);

static inline void permute_quad(char *to, const char *from, const char *picks) {
#if defined(__SSSE3__)
    store_quad(to, (quad)_mm_shuffle_epi8((__m128i)load_quad(from), (__m128i)load_quad(picks)));
#elif defined(__aarch64__)
    store_quad(to, (quad)vqtbl1q_u8((uint8x16_t)load_quad(from), (uint8x16_t)load_quad(picks)));
#else
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++)
        to[i] = from[(int)picks[i]];
#endif
}

#if defined(__x86_64__) && LZ_VECTOR_BYTES == 64
static inline void permute_words(char *to, const char *from, const char *picks) {
    store(to, (lz_vector)_mm512_permutexvar_epi32((__m512i)load(picks), (__m512i)load(from)));
}

// Storing no more than is used keeps the stores aligned, as when every other element is taken.
static inline void permute_few_words(char *to, const char *from, const char *picks) {
    const __m512i words = _mm512_permutexvar_epi32((__m512i)load(picks), (__m512i)load(from));
    _mm256_storeu_si256((__m256i_u *)to, _mm512_castsi512_si256(words));
}

static inline void permute_halves(char *to, const char *from, const char *picks) {
    store(to, (lz_vector)_mm512_permutexvar_epi16((__m512i)load(picks), (__m512i)load(from)));
}

// Fetches the halves that hold the even bytes, and those that hold the odd ones, and shifts each
// byte into place.
static inline void permute_bytes_by_halves(char *to, const char *from, const char *picks) {
    const u16 order = (u16)load(picks);
    const u16 even = (u16)_mm512_permutexvar_epi16((__m512i)(order >> 1), (__m512i)load(from));
    const u16 odd = (u16)_mm512_permutexvar_epi16((__m512i)(order >> 9), (__m512i)load(from));
    store(to, choose_bits((lz_vector)((u16){0} + 0xff), (lz_vector)(even >> (order << 3 & 8)),
                          (lz_vector)(odd << (~order >> 5 & 8))));
}

__attribute__((target("avx512vbmi"))) static inline void permute_bytes(char *to, const char *from,
                                                                       const char *picks) {
    store(to, (lz_vector)_mm512_permutexvar_epi8((__m512i)load(picks), (__m512i)load(from)));
}
#elif defined(__x86_64__) && LZ_VECTOR_BYTES == 32
static inline void permute_words(char *to, const char *from, const char *picks) {
    store(to, (lz_vector)_mm256_permutevar8x32_epi32((__m256i)load(from), (__m256i)load(picks)));
}
#endif

// The windows that would end past the last row are stored by way of a copy.
SPECIALIZED void permute_rows(lz_pattern p, lz_row_places r, int64_t count, permuter *permute) {
    const char *const picks = (const char *)p.picks, *const end = r.array + count * p.row_bytes;
    const int64_t period_bytes = p.rows * p.row_bytes;
    const int64_t reach = lz_larger(p.steps[p.step_count - 1].array + p.window, period_bytes);
    int64_t period = 0;
    for (; end - r.array >= reach; r.array += period_bytes) {
        const char *const memory = period_at(&p, r, period++);
        for (int64_t i = 0; i < p.step_count; i++)
            permute(r.array + p.steps[i].array, memory + p.steps[i].memory, picks + i * p.window);
    }
    for (int64_t left = end - r.array, done = 0; done < left; done += period_bytes) {
        const char *const memory = period_at(&p, r, period++);
        for (int64_t i = 0; i < p.step_count && done + p.steps[i].array < left; i++) {
            const int64_t at = done + p.steps[i].array;
            char copy[LZ_VECTOR_BYTES];
            permute(at + p.window <= left ? r.array + at : copy, memory + p.steps[i].memory,
                    picks + i * p.window);
            if (at + p.window > left)
                memcpy(r.array + at, copy, (size_t)(left - at));
        }
    }
}

#if defined(__x86_64__) && LZ_VECTOR_BYTES == 64
__attribute__((target("avx512vbmi"))) static void
permute_rows_of_bytes(const lz_pattern *p, lz_row_places r, int64_t count) {
    permute_rows(*p, r, count, permute_bytes);
}
#endif

// The compiler asks only for the windows and grains that the instruction set has.
static void permute_by_grain(const lz_pattern *p, lz_row_places r, int64_t count) {
    if (p->window == 16)
        permute_rows(*p, r, count, permute_quad);
#if defined(__x86_64__) && LZ_VECTOR_BYTES == 64
    else if (p->grain == 4 && p->most_used <= 32)
        permute_rows(*p, r, count, permute_few_words);
#endif
#if defined(__x86_64__) && LZ_VECTOR_BYTES > 16
    else if (p->grain == 4)
        permute_rows(*p, r, count, permute_words);
#endif
#if defined(__x86_64__) && LZ_VECTOR_BYTES == 64
    else if (p->grain == 2)
        permute_rows(*p, r, count, permute_halves);
    else if (__builtin_cpu_supports("avx512vbmi"))
        permute_rows_of_bytes(p, r, count);
    else
        permute_rows(*p, r, count, permute_bytes_by_halves);
#endif
}

// Without room, the last rows are read from a copy that has some on both sides. They cover less
// than a period and a window, and their windows less than twice that.
static void shuffle(const lz_pattern *p, lz_row_places r, int64_t count, bool has_room) {
    enum { ROOM = 2 * (LZ_MOST_PERIOD_BYTES + LZ_VECTOR_BYTES) };
    if (!p->picks) {
        copy_by_window(p, r, count, false);
        return;
    }
    const int64_t safe = lz_larger(count - p->overhang, 0);
    const int64_t direct = has_room ? count : safe - safe % p->rows;
    permute_by_grain(p, r, direct);
    if (direct == count)
        return;
    char copy[2 * ROOM];
    const int64_t last = (count - direct - 1) * p->stride, lowest = lz_lesser(last, 0);
    memcpy(copy + ROOM + lowest, r.memory + direct * p->stride + lowest,
           (size_t)(llabs(last) + p->span));
    permute_by_grain(
        p, (lz_row_places){.array = r.array + direct * p->row_bytes, .memory = copy + ROOM},
        count - direct);
}

static void deposit(const lz_pattern *p, char *array, char *memory, int64_t count) {
    copy_by_window(p, (lz_row_places){.array = array, .memory = memory}, count, true);
}

const lz_rows LZ_FOR_THIS_ISA(lz_rows_) = {shuffle, deposit, LZ_FOR_THIS_ISA(lz_row_combiners_)};
