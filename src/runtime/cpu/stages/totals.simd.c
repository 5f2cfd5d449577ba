// Combines the lanes of each of many short rows. Each row is first combined into one vector. A tree
// then takes as many of those as a vector has lanes, and at each level packs two into one, so that
// its root holds all their totals.
#include "runtime/cpu/stages/conversions.h"
#include "runtime/cpu/stages/rounding.h"
#include "runtime/cpu/stages/stage.h"

LZ_SIMPLE_STAGES(AS_EXPRESSION)

typedef lz_vector combining(lz_vector, lz_vector, lz_vector);

// Of a word: the same word of the even lanes, or of the odd ones, whose lanes have that many words.
#define OF_EVEN(word, words) ((word) / (words)*2 * (words) + (word) % (words))
#define OF_ODD(word, words) (OF_EVEN(word, words) + (words))

// Combines neighbouring lanes, those of a and then those of b. Lanes of less than a word go by
// words.
SPECIALIZED lz_vector pack_pairs(combining *f, size_t width, lz_vector a, lz_vector b) {
    if (width == 8)
        return f(__builtin_shufflevector(a, b, EACH_LANE(OF_EVEN, 2)),
                 __builtin_shufflevector(a, b, EACH_LANE(OF_ODD, 2)), a);
    return f(__builtin_shufflevector(a, b, EACH_LANE(OF_EVEN, 1)),
             __builtin_shufflevector(a, b, EACH_LANE(OF_ODD, 1)), a);
}

SPECIALIZED void store_totals(combining *f, size_t width, char *totals, lz_vector *rows) {
#pragma GCC unroll 4
    for (size_t count = width == 8 ? LANES_64 : LANES_32; count > 1; count /= 2)
#pragma GCC unroll 8
        for (size_t i = 0; i < count / 2; i++)
            rows[i] = pack_pairs(f, width, rows[2 * i], rows[2 * i + 1]);
    lz_vector root = rows[0];
    COMBINE_HALVES(f, root, width, 2, root >> 16);
    COMBINE_HALVES(f, root, width, 1, root >> 8);
    if (width < 4)
        write_low_bytes(totals, root, width, 4);
    else
        store(totals, root);
}

// The last vector of a row is filled out with the identity. Near the end of the array it is read
// from a copy.
SPECIALIZED void combine_each(combining *f, size_t width, char *totals, const char *from,
                              int64_t count, int64_t length, const lz_cell *identity) {
    const int64_t row_bytes = length * (int64_t)width, batch = width == 8 ? LANES_64 : LANES_32;
    const int64_t whole = (row_bytes - 1) & -LZ_VECTOR_BYTES, rest = row_bytes - whole;
    const char *const end = from + count * row_bytes;
    const lz_vector filler = splat(identity, width);
    const lz_vector mask = first_bytes(rest, ~(lz_vector){0}, (lz_vector){0});
    for (; count > 0; count -= batch, totals += batch * (int64_t)width) {
        lz_vector rows[LANES_32];
        for (int64_t i = 0; i < batch; i++) {
            lz_vector total = filler;
            if (end - from >= whole + LZ_VECTOR_BYTES) {
                total = choose_bits(mask, load(from + whole), filler);
            } else if (i < count) {
                rows[i] = filler;
                total = load(memcpy(&rows[i], from + whole, (size_t)rest));
            }
            for (int64_t at = 0; at < whole && i < count; at += LZ_VECTOR_BYTES)
                total = f(total, load(from + at), total);
            rows[i] = total;
            from += i < count ? row_bytes : 0;
        }
        store_totals(f, width, totals, rows);
    }
}

#define AS_ROW_COMBINER(name, T, op)                                                \
    static void combine_##name##_##T(char *totals, const char *from, int64_t count, \
                                     int64_t length, const lz_cell *identity) {     \
        combine_each(name##_##T, WIDTH(T), totals, from, count, length, identity);  \
    }
#define AS_ROW_COMBINER_ENTRY(name, T, op) combine_##name##_##T,
LZ_COMBINING_STAGES(AS_ROW_COMBINER)

lz_row_combiner *const LZ_FOR_THIS_ISA(lz_row_combiners_)[] = {
    LZ_COMBINING_STAGES(AS_ROW_COMBINER_ENTRY)};
