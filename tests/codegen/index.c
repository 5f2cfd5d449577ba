// The index algebra against plain integer arithmetic, at every point of a small space.
#include "base/numbers.h"
#include "codegen/ir/draft.h"
#include "support/support.h"

enum { OUTER = 6, INNER = 8, POINTS = OUTER * INNER, STEPS = 7 };

typedef struct sample {
    int index;
    int64_t values[POINTS];
} sample;

static int64_t value_at(const lz_draft *draft, int instruction, int point) {
    const lz_instruction *in = lz_at(draft, instruction);
    int64_t value = in->operands[0] == LZ_NONE ? 0 : value_at(draft, in->operands[0], point);
    switch (in->code) {
    case LZ_IR_VARIABLE: value = in->loop == 1 ? point / INNER : point % INNER; break;
    case LZ_IR_QUOTIENT: value = value < 0 ? -1 : value / in->divisor; break;
    case LZ_IR_REMAINDER: value = value < 0 ? -1 : value % in->divisor; break;
    case LZ_IR_CLAMP: value = lz_lesser(lz_larger(value, in->low), in->high); break;
    default:
        value = in->offset;
        for (int i = 0; i < in->term_count; i++)
            value += in->terms[i].coefficient * value_at(draft, in->terms[i].atom, point);
    }
    if (value < in->low || value > in->high)
        cr_assert_fail("instruction %d leaves its range", instruction);
    return value;
}

static int pick(uint32_t *seed, int count) {
    *seed = *seed * 1664525 + 1013904223;
    return (int)((*seed >> 16) % (uint32_t)count);
}

static sample derive(lz_draft *draft, uint32_t *seed, const sample *a, const sample *b) {
    const int kind = pick(seed, 4);
    const int64_t n = 1 + pick(seed, 12), offset = pick(seed, 9) - 4;
    const int64_t factors[] = {pick(seed, 13) - 4, pick(seed, 4) - 1};
    const int choices[] = {lz_index_sum(draft, offset, (int[]){a->index, b->index}, factors, 2),
                           lz_index_divide(draft, a->index, n).quotient,
                           lz_index_divide(draft, a->index, n).remainder,
                           lz_index_clamp(draft, a->index, n)};
    sample made = {choices[kind], {0}};
    for (int point = 0; point < POINTS; point++) {
        const int64_t x = a->values[point];
        const int64_t expected[] = {offset + factors[0] * x + factors[1] * b->values[point],
                                    lz_divide_down(x, n), x - n * lz_divide_down(x, n),
                                    lz_lesser(lz_larger(x, 0), n - 1)};
        made.values[point] = expected[kind];
        if (value_at(draft, made.index, point) != expected[kind])
            cr_assert_fail("wrong at point %d", point);
    }
    return made;
}

static void start(lz_draft *draft, lz_arena *arena, sample *counters) {
    lz_draft_init(draft, arena);
    const int outer = lz_inner_loop(draft, 0, OUTER);
    counters[0].index = lz_index_of_loop(draft, outer);
    counters[1].index = lz_index_of_loop(draft, lz_inner_loop(draft, outer, INNER));
    for (int point = 0; point < POINTS; point++) {
        counters[0].values[point] = point / INNER;
        counters[1].values[point] = point % INNER;
    }
}

static void try_random_indices(void *arena) {
    lz_draft draft;
    sample samples[2 + STEPS];
    start(&draft, arena, samples);
    for (uint32_t round = 0, seed = 1; round < 2000; round++)
        for (int made = 2; made < 2 + STEPS; made++) {
            const sample *other = &samples[pick(&seed, made)];
            samples[made] = derive(&draft, &seed, &samples[made - 1], other);
        }
}

static void try_identities(void *arena) {
    lz_draft draft;
    sample counters[2];
    start(&draft, arena, counters);
    const int pair[] = {counters[0].index, counters[1].index};
    const int flat = lz_index_sum(&draft, 0, pair, (int64_t[]){INNER, 1}, 2);
    cr_assert_eq(lz_index_divide(&draft, flat, INNER).quotient, pair[0]);
    cr_assert_eq(lz_index_divide(&draft, flat, INNER).remainder, pair[1]);

    const lz_division by_three = lz_index_divide(&draft, flat, 3);
    const lz_division by_twelve = lz_index_divide(&draft, by_three.quotient, 4);
    const int digits[] = {by_twelve.quotient, by_twelve.remainder, by_three.remainder};
    cr_assert_eq(lz_index_sum(&draft, 0, digits, (int64_t[]){12, 3, 1}, 3), flat);

    const int regrouped = lz_index_divide(&draft, flat, (int64_t)2 * INNER).quotient;
    cr_assert_eq(regrouped, lz_index_divide(&draft, pair[0], 2).quotient);
}

static void with_arena(void (*body)(void *arena)) {
    lz_heap heap = {0};
    lz_arena arena = {.heap = &heap};
    cr_assert(lz_try(&heap, body, &arena));
    lz_arena_clear(&arena);
}

Test(index, agrees_with_integers) { with_arena(try_random_indices); }

Test(index, sees_through_reshapes) { with_arena(try_identities); }
