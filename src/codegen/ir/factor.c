// Builds the kernel again in a draft of its own, with one counter replaced, and lets the draft's
// index arithmetic find what cancels. The result is kept if it has fewer divisions.
#include "codegen/ir/factor.h"

#include "base/numbers.h"
#include "codegen/ir/draft.h"

// Each try copies the kernel, so this bounds the time to plan it.
enum { MOST_TRIES = 8 };

// A loop, and the extent of the inner one of the two that would replace it.
typedef struct factoring {
    int loop;
    int64_t inner;
} factoring;

typedef struct rebuilder {
    lz_draft draft;
    factoring factoring;
    int *loops;   // by old loop: the innermost new one that stands for it
    int *renamed; // by old instruction; for an atom, the index that it equals
} rebuilder;

static bool is_division(const lz_instruction *in) {
    return in->code == LZ_IR_QUOTIENT || in->code == LZ_IR_REMAINDER;
}

static int count_divisions(const lz_kernel *kernel) {
    int count = 0;
    for (int i = 0; i < kernel->instruction_count; i++)
        count += is_division(&kernel->instructions[i]);
    return count;
}

// An arg reduction runs over just one loop.
static bool can_factor(const lz_kernel *kernel, factoring f) {
    const int64_t extent = kernel->loops[f.loop].extent;
    for (int i = 0; i < kernel->instruction_count; i++)
        if (kernel->instructions[i].code == LZ_IR_ARG_REDUCE &&
            kernel->instructions[i].over == f.loop)
            return false;
    for (int loop = 0; loop < kernel->loop_count; loop++)
        if (kernel->loops[loop].depth == LZ_MAX_LOOP_DEPTH)
            return false;
    return f.inner > 1 && f.inner < extent && extent % f.inner == 0;
}

// The factoring that would make one of a division's terms a multiple of its divisor, or one of loop
// 0 if there is none.
static factoring factoring_for(const lz_kernel *kernel, const lz_instruction *division) {
    const lz_instruction *index = &kernel->instructions[division->operands[0]];
    for (int i = 0; i < index->term_count; i++) {
        const lz_instruction *atom = &kernel->instructions[index->terms[i].atom];
        const int64_t step = index->terms[i].coefficient;
        const factoring f = {atom->loop, division->divisor / (step < 0 ? -step : step)};
        if (atom->code == LZ_IR_VARIABLE && division->divisor % step == 0 && can_factor(kernel, f))
            return f;
    }
    return (factoring){0, 0};
}

static int rebuild_counter(rebuilder *r, int loop) {
    const int inner = r->loops[loop], counter = lz_index_of_loop(&r->draft, inner);
    if (loop != r->factoring.loop)
        return counter;
    const int parts[] = {lz_index_of_loop(&r->draft, r->draft.loops.items[inner].parent), counter};
    return lz_index_sum(&r->draft, 0, parts, (int64_t[]){r->factoring.inner, 1}, 2);
}

static int rebuild_index(rebuilder *r, const lz_instruction *index) {
    int *parts = LZ_NEW(r->draft.arena, int, index->term_count);
    int64_t *factors = LZ_NEW(r->draft.arena, int64_t, index->term_count);
    for (int i = 0; i < index->term_count; i++) {
        parts[i] = r->renamed[index->terms[i].atom];
        factors[i] = index->terms[i].coefficient;
    }
    return lz_index_sum(&r->draft, index->offset, parts, factors, index->term_count);
}

static int rebuild(rebuilder *r, lz_instruction in) {
    lz_draft *draft = &r->draft;
    for (int k = 0; k < 3 && in.operands[k] != LZ_NONE; k++)
        in.operands[k] = r->renamed[in.operands[k]];
    const int a = in.operands[0];
    switch (in.code) {
    case LZ_IR_VARIABLE: return rebuild_counter(r, in.loop);
    case LZ_IR_QUOTIENT: return lz_index_divide(draft, a, in.divisor).quotient;
    case LZ_IR_REMAINDER: return lz_index_divide(draft, a, in.divisor).remainder;
    case LZ_IR_CLAMP: return lz_index_clamp(draft, a, in.high + 1);
    case LZ_IR_INDEX: return rebuild_index(r, &in);
    case LZ_IR_POSITION: return lz_value_position(draft, a);
    case LZ_IR_MASK: return lz_value_mask(draft, a);
    default: break;
    }
    in.loop = lz_is_reduction(in.code) || in.code == LZ_IR_STORE ? r->loops[in.loop] : 0;
    if (lz_is_reduction(in.code))
        in.over = r->loops[in.over];
    const int added = lz_add_instruction(draft, in);
    return in.code == LZ_IR_LOADED ? lz_index_of_atom(draft, added) : added;
}

// Moves what the stores need to the front of the draft's instructions, and gives how many that is.
static int drop_unused(lz_draft *draft) {
    lz_instruction *all = draft->instructions.items;
    bool *used = LZ_NEW(draft->arena, bool, draft->instructions.count);
    int *moved = LZ_NEW(draft->arena, int, draft->instructions.count), count = 0;
    for (int i = draft->instructions.count - 1; i >= 0; i--) {
        used[i] |= all[i].code == LZ_IR_STORE;
        for (int k = 0, input; used[i] && (input = lz_input(&all[i], k)) != LZ_NONE; k++)
            used[input] = true;
    }
    for (int i = 0; i < draft->instructions.count; i++) {
        lz_instruction in = all[i];
        if (!used[i])
            continue;
        for (int k = 0; k < 3 && in.operands[k] != LZ_NONE; k++)
            in.operands[k] = moved[in.operands[k]];
        for (int k = 0; in.code == LZ_IR_INDEX && k < in.term_count; k++)
            ((lz_term *)in.terms)[k].atom = moved[in.terms[k].atom]; // the draft's own copy
        all[moved[i] = count++] = in;
    }
    return count;
}

static lz_kernel factored(lz_arena *arena, const lz_kernel *kernel, factoring f) {
    rebuilder r = {.factoring = f,
                   .loops = LZ_NEW(arena, int, kernel->loop_count),
                   .renamed = LZ_NEW(arena, int, kernel->instruction_count)};
    lz_draft_init(&r.draft, arena);
    for (int loop = 1; loop < kernel->loop_count; loop++) {
        const int64_t inner = loop == f.loop ? f.inner : 1;
        const int outer = lz_inner_loop(&r.draft, r.loops[kernel->loops[loop].parent],
                                        kernel->loops[loop].extent / inner);
        r.loops[loop] = lz_inner_loop(&r.draft, outer, inner);
    }
    for (int i = 0; i < kernel->instruction_count; i++)
        r.renamed[i] = rebuild(&r, kernel->instructions[i]);
    lz_kernel result = *kernel;
    result.instruction_count = drop_unused(&r.draft);
    result.instructions = r.draft.instructions.items;
    result.loops = r.draft.loops.items;
    result.loop_count = r.draft.loops.count;
    result.result_loop = r.loops[kernel->result_loop];
    return result;
}

const lz_kernel *lz_factor_loops(lz_arena *arena, const lz_kernel *kernel) {
    factoring tried = {0, 0};
    for (int i = 0, tries = 0; i < kernel->instruction_count && tries < MOST_TRIES; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        const factoring f = is_division(in) ? factoring_for(kernel, in) : tried;
        if (!f.loop || (f.loop == tried.loop && f.inner == tried.inner))
            continue;
        const lz_kernel other = factored(arena, kernel, tried = f);
        tries++;
        if (count_divisions(&other) < count_divisions(kernel)) {
            kernel = lz_arena_copy(arena, &other, sizeof other);
            tried.loop = i = 0;
        }
    }
    return kernel;
}
