// The threaded interpreter. It defines the stages of codegen/cpu/stages.h, links a list of them
// into a chain of function pointers, and runs a chain over a strip. A chain returns to run_chain
// after at most STAGES_BETWEEN_RETURNS stages, which bounds the stack even if the compiler does not
// turn the tail calls into jumps.
#include "runtime/cpu/stages/table.h"

#include "base/numbers.h"
#include "runtime/cpu/stages/conversions.h"
#include "runtime/cpu/stages/rounding.h"
#include "runtime/cpu/stages/stage.h"

enum { BLOCK_BYTES = LZ_BLOCK_VECTORS * LZ_VECTOR_BYTES, STAGES_BETWEEN_RETURNS = 128 };

LZ_SIMPLE_STAGES(AS_ARITHMETIC)

// Reads and writes.

#define READ(i, f, step) v##i = (lz_vector)f(from + (i) * (step))
#define ADD_READ(i, f, T, step) v##i = (lz_vector)((T)v##i + (T)f(from + (i) * (step)))
#define AS_READ(f, from_dtype, to_dtype, size, T)                  \
    STAGE(f##_stage) {                                             \
        const char *const from = ARRAY(0);                         \
        EACH(READ, f, LZ_VECTOR_BYTES / WIDTH(T) * (size));        \
        SAVE_AND_NEXT;                                             \
    }                                                              \
    STAGE(f##_adding_stage) {                                      \
        const char *const from = ARRAY(0);                         \
        EACH(ADD_READ, f, T, LZ_VECTOR_BYTES / WIDTH(T) * (size)); \
        SAVE_AND_NEXT;                                             \
    }
LZ_READ_STAGES(AS_READ)

// Copies less than a block. A call to memcpy would spill the held registers.
static inline void copy_part(char *to, const char *from, size_t bytes) {
#pragma GCC unroll 9
    for (size_t piece = BLOCK_BYTES / 2; piece; piece /= 2) {
        if (!(bytes & piece))
            continue;
        for (size_t done = 0; done < piece; done += LZ_VECTOR_BYTES) {
            if (piece >= LZ_VECTOR_BYTES)
                store(to + done, load(from + done));
            else
                memcpy(to, from, piece);
        }
        to += piece, from += piece;
    }
}

#define WRITE(i, f, T, step) f(to + (i) * (step), (T)v##i)
#define AS_WRITE(f, stored, held, size, T)                      \
    STAGE(f##_stage) {                                          \
        const bool whole = count == BLOCK_BYTES / WIDTH(T);     \
        char *const to = whole ? ARRAY(0) : spare;              \
        EACH(WRITE, f, T, LZ_VECTOR_BYTES / WIDTH(T) * (size)); \
        if (!whole)                                             \
            copy_part(ARRAY(0), spare, (size_t)count *(size));  \
        NEXT_OR_REPEAT;                                         \
    }
LZ_WRITE_STAGES(AS_WRITE)

#define STREAM(i, f, array) f(VECTOR(array, i), v##i)
#define PAD(i, bytes) v##i = first_bytes((bytes) - (i)*LZ_VECTOR_BYTES, v##i, filler)
#define BY_WIDTH(T)                                            \
    STAGE(stream_##T) {                                        \
        char *const to = ARRAY(0);                             \
        const bool whole = count == BLOCK_BYTES / WIDTH(T);    \
        if (whole && (uintptr_t)to % LZ_VECTOR_BYTES == 0) {   \
            EACH(STREAM, stream, to);                          \
        } else if (whole && (uintptr_t)to % 16 == 0) {         \
            EACH(STREAM, stream_in_quads, to);                 \
        } else {                                               \
            EACH(STORE, spare);                                \
            stream_bytes(to, spare, count *(int64_t)WIDTH(T)); \
        }                                                      \
        NEXT_OR_REPEAT;                                        \
    }                                                          \
    STAGE(pad_##T) {                                           \
        if (count != BLOCK_BYTES / WIDTH(T)) {                 \
            const lz_vector filler = splat(CELL(0), WIDTH(T)); \
            EACH(PAD, count *(int64_t)WIDTH(T));               \
        }                                                      \
        NEXT;                                                  \
    }
BY_WIDTH(n8)
BY_WIDTH(n16)
BY_WIDTH(n32)
BY_WIDTH(n64)

#define RAMP(i, T) v##i = (lz_vector)(first + step * (i))
#define AS_RAMP(T, type)                                                             \
    STAGE(ramp_##T) {                                                                \
        const T first = lanes_##T(CELL(0), at);                                      \
        const type step = (type)CELL(0)->slope * (type)(LZ_VECTOR_BYTES / WIDTH(T)); \
        EACH(RAMP, T);                                                               \
        SAVE_AND_NEXT;                                                               \
    }

// The values of a linear index in the first vector of the block that starts at lane `at`.
static inline n32 lanes_n32(const lz_cell *index, int64_t at) {
    return (numbers_n32() + (uint32_t)at) * (uint32_t)index->slope + index->word.u32;
}

static inline n64 lanes_n64(const lz_cell *index, int64_t at) {
    return (numbers_n64() + (uint64_t)at) * (uint64_t)index->slope + index->word.u64;
}

AS_RAMP(n32, uint32_t)
AS_RAMP(n64, uint64_t)

STAGE(save) {
    char *const to = ARRAY(0);
    EACH(STORE, to);
    NEXT_OR_REPEAT;
}

// Reductions.

#define MERGE(i, f) store(VECTOR(to, i), f(load(VECTOR(to, i)), v##i, v##i))
#define AS_COMBINING(name, T, op) COMBINING(name##_##T, T)
#define COMBINING(f, T)                                                                        \
    static inline lz_vector tree_##f(lz_vector v0, lz_vector v1, lz_vector v2, lz_vector v3,   \
                                     lz_vector v4, lz_vector v5, lz_vector v6, lz_vector v7) { \
        const lz_vector a = f(v0, v1, v0), b = f(v2, v3, v0), c = f(v4, v5, v0),               \
                        d = f(v6, v7, v0);                                                     \
        return f(f(a, b, v0), f(c, d, v0), v0);                                                \
    }                                                                                          \
    STAGE(merge_##f) {                                                                         \
        char *const to = ARRAY(0);                                                             \
        EACH(MERGE, f);                                                                        \
        NEXT_OR_REPEAT;                                                                        \
    }                                                                                          \
    STAGE(collapse_##f) {                                                                      \
        const size_t rotation = (size_t)at / (BLOCK_BYTES / WIDTH(T)) % LZ_BLOCK_VECTORS;      \
        char *const to = VECTOR(CELL(0)->address, rotation);                                   \
        store(to, f(load(to), tree_##f(HELD), v0));                                            \
        NEXT_OR_REPEAT;                                                                        \
    }                                                                                          \
    STAGE(total_##f) {                                                                         \
        char *const totals = CELL(1)->address;                                                 \
        const lz_vector identity = splat(CELL(2), WIDTH(T));                                   \
        lz_vector total = tree_##f(EACH(LOAD, totals));                                        \
        EACH(FILL, totals, identity);                                                          \
        COMBINE_LANES(f, total, WIDTH(T));                                                     \
        CELL(0)->word.u64 = WIDTH(T) == 8   ? ((u64)total)[0]                                  \
                            : WIDTH(T) == 4 ? total[0]                                         \
                                            : (uint32_t)((T)total)[0];                         \
        NEXT_OR_REPEAT;                                                                        \
    }
LZ_COMBINING_STAGES(AS_COMBINING)

// A NaN beats everything but an earlier NaN. Integers are always equal to themselves.
#define BEATS_maximum(x, best) (~((x) <= (best)) & ((best) == (best)))
#define BEATS_minimum(x, best) (~((x) >= (best)) & ((best) == (best)))
#define LEAD(i, f)                                             \
    f(VECTOR(bests, i), VECTOR(positions, i), v##i, position), \
        position = advance(position, step, width)

static inline lz_vector advance(lz_vector position, int64_t step, size_t width) {
    return width == 8 ? (lz_vector)((u64)position + (uint64_t)step) : position + (uint32_t)step;
}

#define AS_LEAD(name, T, op)                                                         \
    static inline void note_##name##_##T(char *bests, char *positions, lz_vector x,  \
                                         lz_vector position) {                       \
        const T best = (T)load(bests);                                               \
        const lz_vector beats = (lz_vector)BEATS_##name((T)x, best);                 \
        store(bests, choose(beats, x, (lz_vector)best));                             \
        store(positions, choose(beats, position, load(positions)));                  \
    }                                                                                \
    STAGE(lead_##name##_##T) {                                                       \
        const size_t width = WIDTH(T);                                               \
        char *const bests = ARRAY(0), *const positions = ARRAY(1);                   \
        const int64_t step = CELL(2)->slope * (int64_t)(LZ_VECTOR_BYTES / width);    \
        lz_vector position =                                                         \
            width == 8 ? (lz_vector)lanes_n64(CELL(2), at) : lanes_n32(CELL(2), at); \
        EACH(LEAD, note_##name##_##T);                                               \
        NEXT_OR_REPEAT;                                                              \
    }
LZ_WIDE_EXTREME_STAGES(AS_LEAD)

// Calls, prefetches and control.

#define HOLD(i, array) v##i = LOAD(i, array)
STAGE(call) {
    char *const out = ARRAY(0);
    CELL(1)->function(out, ARRAY(2), ARRAY(3), NULL,
                      (int)(count + LZ_LEAST_CALL_LANES - 1) & -LZ_LEAST_CALL_LANES);
    EACH(HOLD, out);
    NEXT;
}

STAGE(prefetch) {
    for (int k = 0; k < LZ_STAGE_CELLS && link->cells[k] != LZ_NONE; k++) {
        const char *const ahead = CELL(k)->address;
        const int64_t bytes =
            (int64_t)((uint64_t)((at + count) * CELL(k)->slope) / LZ_PREFETCH_LANES);
        int64_t line = (int64_t)((uint64_t)(at * CELL(k)->slope) / LZ_PREFETCH_LANES);
        for (; line + 256 <= bytes; line += 256)
            for (int64_t i = 0; i < 256; i += 64)
                prefetch_at(ahead, line + i);
        for (; line < bytes; line += 64)
            prefetch_at(ahead, line);
    }
    NEXT;
}

STAGE(pause) {
    (void)cells, (void)at, (void)count, (void)end;
    EACH(STORE, spare);
    return link + 1;
}

// Ends a chain whose last stage cannot start the next block itself.
STAGE(nothing) { NEXT_OR_REPEAT; }

#define AS_READ_ENTRY(f, ...) {f##_stage, f##_adding_stage},
#define AS_WRITE_ENTRY(f, ...) f##_stage,
#define AS_COMBINING_ENTRY(name, T, op) \
    {merge_##name##_##T, collapse_##name##_##T, total_##name##_##T},
#define AS_LEAD_ENTRY(name, T, op) lead_##name##_##T,

static stage *stage_for(const lz_stage *described) {
    static stage *const arithmetic[][LZ_MAX_MODES] = {LZ_SIMPLE_STAGES(AS_ARITHMETIC_ENTRY)};
    static stage *const reads[][2] = {LZ_READ_STAGES(AS_READ_ENTRY)};
    static stage *const writes[] = {LZ_WRITE_STAGES(AS_WRITE_ENTRY)};
    static stage *const combining[][3] = {LZ_COMBINING_STAGES(AS_COMBINING_ENTRY)};
    static stage *const leads[] = {LZ_WIDE_EXTREME_STAGES(AS_LEAD_ENTRY)};
    static stage *const pads[] = {[1] = pad_n8, [2] = pad_n16, [4] = pad_n32, [8] = pad_n64};
    static stage *const streams[] = {
        [1] = stream_n8, [2] = stream_n16, [4] = stream_n32, [8] = stream_n64};
    const int row = described->row;
    switch (described->role) {
    case LZ_STAGE_ARITHMETIC:
        if (row < LZ_COUNT_OF(arithmetic))
            return arithmetic[row][described->mode];
        return LZ_FOR_THIS_ISA(lz_function_stages_)[row - LZ_COUNT_OF(arithmetic)][described->mode];
    case LZ_STAGE_READ: return reads[row][described->mode];
    case LZ_STAGE_RAMP: return row == 8 ? ramp_n64 : ramp_n32;
    case LZ_STAGE_PAD: return pads[row];
    case LZ_STAGE_SAVE: return save;
    case LZ_STAGE_WRITE: return writes[row];
    case LZ_STAGE_STREAM: return streams[row];
    case LZ_STAGE_MERGE: return combining[row][0];
    case LZ_STAGE_COLLAPSE: return combining[row][1];
    case LZ_STAGE_TOTAL: return combining[row][2];
    case LZ_STAGE_LEAD: return leads[row];
    case LZ_STAGE_CALL: return call;
    case LZ_STAGE_PREFETCH: return prefetch;
    }
    return NULL;
}

static bool can_repeat(lz_role role) { return role >= LZ_STAGE_SAVE && role <= LZ_STAGE_LEAD; }

static lz_link link_of(stage *run) { return (lz_link){(void (*)(void))run, .back = -1}; }

// Fuses each save into the stage before it where it can. Gives how many blocks the chain may run
// before it must return.
static int link_chain(lz_link *links, const lz_stage *stages, int count) {
    int length = 0;
    for (int i = 0; i < count; i++) {
        if (length % STAGES_BETWEEN_RETURNS == STAGES_BETWEEN_RETURNS - 1)
            links[length++] = link_of(pause);
        lz_link *link = &links[length++];
        *link = link_of(stage_for(&stages[i]));
        memcpy(link->cells, stages[i].cells, sizeof link->cells);
        if (stages[i].role <= LZ_STAGE_RAMP && i + 2 < count && stages[i + 1].role == LZ_STAGE_SAVE)
            link->cells[SAVED] = stages[++i].cells[0];
    }
    if (!can_repeat(stages[count - 1].role))
        links[length++] = link_of(nothing);
    links[length - 1].back = length - 1;
    return length < STAGES_BETWEEN_RETURNS ? STAGES_BETWEEN_RETURNS / length : 1;
}

static void run_chain(const lz_chain *chain, lz_cell *cells, int64_t lanes, int64_t block) {
    _Alignas(64) char spare[BLOCK_BYTES];
    const lz_vector none = {0};
    const int64_t whole = lanes & -block;
    for (int64_t at = 0, end; at < lanes; at = end) {
        const int64_t count = at < whole ? block : lanes - at;
        end = at < whole ? lz_lesser(whole, at + chain->rounds * block) : lanes;
        const lz_link *link =
            ((stage *)chain->links->run)(chain->links, cells, at, count, spare, end, none, none,
                                         none, none, none, none, none, none);
        while (link)
            link = ((stage *)link->run)(link, cells, at, count, spare, end, EACH(LOAD, spare));
    }
    clear_upper_halves();
}

const lz_chains LZ_FOR_THIS_ISA(lz_chains_) = {LZ_VECTOR_BYTES, link_chain, run_chain,
                                               finish_streams};
