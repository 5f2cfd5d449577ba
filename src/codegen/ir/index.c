// Builds and simplifies indices. An index is a constant offset plus multiples of atoms, held in a
// canonical form so that equal sums are hash-consed to one instruction. Interval arithmetic gives
// each its range.
//
// A quotient, remainder or clamp becomes a new atom only if the ranges cannot resolve it. For
// example, if 0 <= j < 4, then (4*i + j) / 4 is i and (4*i + j) % 4 is j.
#include "base/numbers.h"
#include "codegen/ir/draft.h"

#include <stdlib.h>
#include <string.h>

// Adds a term to the sum that is being built in draft->terms, which stays sorted by atom.
static void add_term(lz_draft *draft, int atom, int64_t coefficient) {
    int at = 0;
    while (at < draft->terms.count && draft->terms.items[at].atom < atom)
        at++;
    if (at == draft->terms.count || draft->terms.items[at].atom != atom) {
        LZ_PUSH(draft->arena, draft->terms, (lz_term){0});
        lz_term *gap = &draft->terms.items[at];
        memmove(gap + 1, gap, (size_t)(draft->terms.count - 1 - at) * sizeof *gap);
        *gap = (lz_term){0, atom};
    }
    lz_term *term = &draft->terms.items[at];
    term->coefficient = lz_multiply_add(1, coefficient, term->coefficient);
}

// Adds factor * index to that sum. The constant part is added to `offset`, which is returned.
static int64_t add_index(lz_draft *draft, int index, int64_t factor, int64_t offset) {
    const lz_instruction *sum = lz_at(draft, index);
    for (int i = 0; i < sum->term_count; i++)
        add_term(draft, sum->terms[i].atom, lz_multiply_add(sum->terms[i].coefficient, factor, 0));
    return lz_multiply_add(sum->offset, factor, offset);
}

// Rewrites one occurrence of n * (x / n) + x % n to x, and returns whether it found one. This is
// why a reshape of contiguous memory needs no division.
static bool rejoin_one(lz_draft *draft, int64_t *offset) {
    lz_term *const terms = draft->terms.items;
    for (int r = 0; r < draft->terms.count; r++) {
        const lz_instruction *remainder = lz_at(draft, terms[r].atom);
        const int64_t factor = terms[r].coefficient;
        if (remainder->code != LZ_IR_REMAINDER || !factor)
            continue;
        for (int q = 0; q < draft->terms.count; q++) {
            const lz_instruction *quotient = lz_at(draft, terms[q].atom);
            if (quotient->code == LZ_IR_QUOTIENT && quotient->divisor == remainder->divisor &&
                quotient->operands[0] == remainder->operands[0] &&
                terms[q].coefficient == lz_multiply_add(factor, remainder->divisor, 0)) {
                terms[q].coefficient = terms[r].coefficient = 0;
                *offset = add_index(draft, remainder->operands[0], factor, *offset);
                return true;
            }
        }
    }
    return false;
}

// Turns draft->terms and the offset into an index instruction, and empties draft->terms.
static int finish_sum(lz_draft *draft, int64_t offset) {
    while (rejoin_one(draft, &offset)) {
    }
    lz_instruction sum = lz_instruction_of(LZ_IR_INDEX, LZ_INT64, LZ_NONE);
    sum.offset = sum.low = sum.high = offset;
    sum.terms = draft->terms.items;
    sum.term_count = 0;
    for (int i = 0; i < draft->terms.count; i++) {
        const lz_term term = draft->terms.items[i];
        if (!term.coefficient)
            continue;
        const lz_instruction *atom = lz_at(draft, term.atom);
        const bool rising = term.coefficient > 0;
        sum.low = lz_multiply_add(term.coefficient, rising ? atom->low : atom->high, sum.low);
        sum.high = lz_multiply_add(term.coefficient, rising ? atom->high : atom->low, sum.high);
        draft->terms.items[sum.term_count++] = term;
    }
    draft->terms.count = 0;
    return lz_add_instruction(draft, sum);
}

int lz_index_sum(lz_draft *draft, int64_t offset, const int *indices, const int64_t *factors,
                 int count) {
    for (int i = 0; i < count; i++)
        if (factors[i])
            offset = add_index(draft, indices[i], factors[i], offset);
    return finish_sum(draft, offset);
}

int lz_index_affine(lz_draft *draft, int index, int64_t factor, int64_t offset) {
    return lz_index_sum(draft, offset, &index, &factor, 1);
}

int lz_index_constant(lz_draft *draft, int64_t value) { return finish_sum(draft, value); }

int lz_index_of_atom(lz_draft *draft, int atom) {
    const lz_instruction *in = lz_at(draft, atom);
    if (in->low == in->high)
        return lz_index_constant(draft, in->low);
    add_term(draft, atom, 1);
    return finish_sum(draft, 0);
}

int lz_index_of_loop(lz_draft *draft, int loop) {
    lz_instruction variable = lz_instruction_of(LZ_IR_VARIABLE, LZ_INT64, LZ_NONE);
    variable.loop = loop;
    variable.high = draft->loops.items[loop].extent - 1;
    return lz_index_of_atom(draft, lz_add_instruction(draft, variable));
}

static int index_of_new_atom(lz_draft *draft, lz_code code, int index, int64_t divisor, int64_t low,
                             int64_t high) {
    lz_instruction atom = lz_instruction_of(code, LZ_INT64, index);
    atom.divisor = divisor;
    atom.low = low;
    atom.high = high;
    return lz_index_of_atom(draft, lz_add_instruction(draft, atom));
}

// Writes index as divisor * quotient + remainder without any new atom: the terms whose coefficients
// are multiples of the divisor go to the quotient. The remainder's lower bound is in [0, divisor),
// but its upper bound may exceed that, in which case the division is not finished.
static lz_division split_multiples(lz_draft *draft, int index, int64_t divisor) {
    const lz_instruction sum = *lz_at(draft, index);
    for (int i = 0; i < sum.term_count; i++)
        if (sum.terms[i].coefficient % divisor == 0)
            add_term(draft, sum.terms[i].atom, sum.terms[i].coefficient / divisor);
    const int whole = finish_sum(draft, 0);
    const int rest = lz_index_sum(draft, 0, (int[]){index, whole}, (int64_t[]){1, -divisor}, 2);
    const int64_t carry = lz_divide_down(lz_at(draft, rest)->low, divisor);
    const int quotient = lz_index_affine(draft, whole, 1, carry);
    return (lz_division){quotient, lz_index_affine(draft, rest, 1, -carry * divisor)};
}

// Finishes a division, with new atoms. It first tries to cancel a common factor g. If 0 <= s < g:
//     (g*x + s) / (g*n) = x / n
//     (g*x + s) % (g*n) = g * (x % n) + s
// This keeps an inner axis affine when a reshape regroups only the outer axes.
static lz_division divide_remainder(lz_draft *draft, int index, int64_t divisor) {
    const lz_instruction sum = *lz_at(draft, index);
    for (int i = 0; i < sum.term_count; i++) {
        const int64_t common = lz_greatest_common_divisor(divisor, llabs(sum.terms[i].coefficient));
        if (common == 1)
            continue;
        const lz_division parts = split_multiples(draft, index, common);
        if (lz_at(draft, parts.remainder)->high < common) {
            const lz_division outer = lz_index_divide(draft, parts.quotient, divisor / common);
            return (lz_division){outer.quotient,
                                 lz_index_sum(draft, 0, (int[]){outer.remainder, parts.remainder},
                                              (int64_t[]){common, 1}, 2)};
        }
    }
    const int quotient =
        index_of_new_atom(draft, LZ_IR_QUOTIENT, index, divisor, 0, sum.high / divisor);
    return (lz_division){quotient,
                         index_of_new_atom(draft, LZ_IR_REMAINDER, index, divisor, 0, divisor - 1)};
}

lz_division lz_index_divide(lz_draft *draft, int index, int64_t divisor) {
    const lz_division parts = split_multiples(draft, index, divisor);
    if (lz_at(draft, parts.remainder)->high < divisor)
        return parts;
    const lz_division rest = divide_remainder(draft, parts.remainder, divisor);
    return (lz_division){
        lz_index_sum(draft, 0, (int[]){parts.quotient, rest.quotient}, (int64_t[]){1, 1}, 2),
        rest.remainder};
}

int lz_index_clamp(lz_draft *draft, int index, int64_t length) {
    const int64_t low = lz_at(draft, index)->low, high = lz_at(draft, index)->high;
    if (low >= 0 && high < length)
        return index;
    return index_of_new_atom(draft, LZ_IR_CLAMP, index, 0, lz_lesser(lz_larger(low, 0), length - 1),
                             lz_lesser(lz_larger(high, 0), length - 1));
}
