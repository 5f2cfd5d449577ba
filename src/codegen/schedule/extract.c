// Takes one group's stores, whose instructions lie in the draft among those of all other kernels,
// and gives a kernel that stands alone. It copies only what the stores need, numbered in the order
// of use, so that a formula tends to give the same kernel in any graph and its compiled code is
// found in the cache. It then collapses perfectly nested loops wherever every index allows.
#include "base/numbers.h"
#include "codegen/schedule/planner.h"

typedef LZ_ARRAY(int) numbers;

// `numbering` maps a number in the draft to its number in the kernel plus one, or to 0 if it has
// none yet. The three lists map the other way.
typedef struct extraction {
    const lz_planner *planner;
    lz_numbering numbering;
    numbers old_instructions, old_loops, old_slots;
    lz_instruction *instructions;
    lz_loop *loops;
    int result_loop;
} extraction;

static int renumber(const extraction *x, int *table, numbers *olds, int old) {
    if (!table[old]) {
        LZ_PUSH(x->planner->arena, *olds, old);
        table[old] = olds->count;
    }
    return table[old] - 1;
}

static void forget(int *table, const numbers *olds) {
    for (int i = 0; i < olds->count; i++)
        table[olds->items[i]] = 0;
}

static int renumber_loop(extraction *x, int old) {
    if (old && !x->numbering.loops[old])
        renumber_loop(x, x->planner->draft.loops.items[old].parent);
    return renumber(x, x->numbering.loops, &x->old_loops, old);
}

// Numbers the instructions that the stores need in post-order, and then the stores themselves.
static void collect(extraction *x, const lz_group *group) {
    const lz_draft *draft = &x->planner->draft;
    numbers path = {0};
    for (int s = 0; s < group->instructions.count; s++) {
        LZ_PUSH(draft->arena, path, group->instructions.items[s]);
        while (path.count) {
            const int top = path.items[path.count - 1];
            int input, n = 0;
            while ((input = lz_input(lz_at(draft, top), n)) != LZ_NONE &&
                   x->numbering.instructions[input])
                n++;
            if (input != LZ_NONE)
                LZ_PUSH(draft->arena, path, input);
            else if (--path.count) // the store itself is numbered below
                renumber(x, x->numbering.instructions, &x->old_instructions, top);
        }
    }
    for (int s = 0; s < group->instructions.count; s++)
        renumber(x, x->numbering.instructions, &x->old_instructions, group->instructions.items[s]);
}

static lz_instruction translate(extraction *x, lz_arena *arena, lz_instruction in) {
    in.loop = renumber_loop(x, in.loop);
    for (int i = 0; i < 3 && in.operands[i] != LZ_NONE; i++)
        in.operands[i] = x->numbering.instructions[in.operands[i]] - 1;
    if (lz_is_reduction(in.code)) {
        in.over = renumber_loop(x, in.over);
    } else if (in.code == LZ_IR_LOAD || in.code == LZ_IR_STORE) {
        in.buffer = renumber(x, x->numbering.slots, &x->old_slots, in.buffer);
    } else if (in.code == LZ_IR_GUARD) {
        in.fault = lz_arena_copy(arena, in.fault, sizeof *in.fault);
    } else if (in.code == LZ_IR_INDEX) {
        lz_term *terms = LZ_NEW(arena, lz_term, in.term_count);
        for (int i = 0; i < in.term_count; i++) {
            const int atom = x->numbering.instructions[in.terms[i].atom] - 1;
            int at = i; // an insertion sort, since terms must stay ordered by atom
            for (; at && terms[at - 1].atom > atom; at--)
                terms[at] = terms[at - 1];
            terms[at] = (lz_term){in.terms[i].coefficient, atom};
        }
        in.terms = terms;
    }
    return in;
}

static bool is_counter(const extraction *x, int atom, int loop) {
    return x->instructions[atom].code == LZ_IR_VARIABLE && x->instructions[atom].loop == loop;
}

static int64_t coefficient_of(const extraction *x, const lz_instruction *index, int loop) {
    for (int i = 0; i < index->term_count; i++)
        if (is_counter(x, index->terms[i].atom, loop))
            return index->terms[i].coefficient;
    return 0;
}

// Whether all that a loop's parent does is run that loop.
static bool fills_parent(const extraction *x, int loop) {
    const int parent = x->loops[loop].parent;
    if (!parent || parent == x->result_loop ||
        lz_capped_product(x->loops[loop].extent, x->loops[parent].extent) == INT64_MAX)
        return false;
    for (int other = 1; other < x->old_loops.count; other++)
        if (other != loop && x->loops[other].extent && x->loops[other].parent == parent)
            return false;
    for (int i = 0; i < x->old_instructions.count; i++) {
        const lz_instruction *in = &x->instructions[i];
        if (lz_is_reduction(in->code) && (in->loop == parent || in->over == parent))
            return false;
    }
    return true;
}

// Whether the two counters appear in every index only as slow * (fast's extent) + fast, times a
// factor. One counter can then replace both. An outer store's index has only one of them, and so
// keeps its loop apart from the one inside.
static bool can_share_counter(const extraction *x, int slow, int fast) {
    for (int i = 0; i < x->old_instructions.count; i++) {
        const lz_instruction *in = &x->instructions[i];
        int64_t run;
        if (in->code == LZ_IR_INDEX &&
            (__builtin_mul_overflow(coefficient_of(x, in, fast), x->loops[fast].extent, &run) ||
             run != coefficient_of(x, in, slow)))
            return false;
    }
    return true;
}

// `loop` takes over its parent's iterations, and fast's counter counts them all. What is dropped is
// marked, a loop by an extent of 0 and its counter by having no loop, and removed by compact.
static void merge_with_parent(extraction *x, int loop, int slow, int fast) {
    lz_loop *merged = &x->loops[loop], *parent = &x->loops[merged->parent];
    merged->extent *= parent->extent;
    merged->parent = parent->parent;
    parent->extent = 0;
    for (int i = 0; i < x->old_instructions.count; i++) {
        lz_instruction *in = &x->instructions[i];
        if (in->code == LZ_IR_VARIABLE && in->loop == slow) {
            in->loop = LZ_NONE;
        } else if (in->code == LZ_IR_VARIABLE && in->loop == fast) {
            in->loop = loop;
            in->high = merged->extent - 1;
        }
    }
}

static void merge_loops(extraction *x) {
    for (int loop = 1; loop < x->old_loops.count; loop++) {
        const int parent = x->loops[loop].parent;
        if (!fills_parent(x, loop))
            continue;
        if (can_share_counter(x, parent, loop))
            merge_with_parent(x, loop, parent, loop);
        else if (can_share_counter(x, loop, parent))
            merge_with_parent(x, loop, loop, parent);
    }
}

// Returns each loop's new number.
static const int *compact_loops(const extraction *x, lz_kernel *kernel) {
    int *moved = LZ_NEW(x->planner->arena, int, x->old_loops.count);
    kernel->loop_count = 1;
    for (int i = 1; i < x->old_loops.count; i++) {
        lz_loop loop = x->loops[i];
        if (!loop.extent)
            continue;
        loop.parent = moved[loop.parent];
        loop.depth = x->loops[loop.parent].depth + 1;
        x->loops[moved[i] = kernel->loop_count++] = loop;
    }
    kernel->result_loop = moved[x->result_loop];
    return moved;
}

// Removes what merging dropped. It also hoists each instruction again, since an index that was
// loaded may have turned out to be loop-invariant once it was lowered.
static void compact(const extraction *x, lz_kernel *kernel) {
    const int *loops = compact_loops(x, kernel);
    int *moved = LZ_NEW(x->planner->arena, int, x->old_instructions.count);
    for (int i = 0; i < x->old_instructions.count; i++) {
        lz_instruction in = x->instructions[i];
        moved[i] = LZ_NONE;
        if (in.loop == LZ_NONE)
            continue;
        for (int k = 0; k < 3 && in.operands[k] != LZ_NONE; k++)
            in.operands[k] = moved[in.operands[k]];
        if (in.code == LZ_IR_INDEX) {
            lz_term *terms = (lz_term *)in.terms; // translate's own copy
            int kept = 0;
            for (int k = 0; k < in.term_count; k++)
                if (moved[terms[k].atom] != LZ_NONE)
                    terms[kept++] = (lz_term){terms[k].coefficient, moved[terms[k].atom]};
            in.term_count = kept;
        }
        if (lz_is_reduction(in.code))
            in.over = loops[in.over];
        if (lz_is_reduction(in.code) || in.code == LZ_IR_VARIABLE || in.code == LZ_IR_STORE) {
            in.loop = loops[in.loop];
        } else {
            in.loop = 0;
            for (int n = 0, input; (input = lz_input(&in, n)) != LZ_NONE; n++)
                if (x->loops[x->instructions[input].loop].depth > x->loops[in.loop].depth)
                    in.loop = x->instructions[input].loop;
        }
        x->instructions[moved[i] = kernel->instruction_count++] = in;
    }
}

static void list_buffers(const extraction *x, lz_arena *arena, lz_kernel *kernel) {
    lz_kernel_buffer *buffers = LZ_NEW(arena, lz_kernel_buffer, x->old_slots.count);
    for (int i = 0; i < x->old_slots.count; i++) {
        const lz_slot *slot = &x->planner->slots.items[x->old_slots.items[i]];
        buffers[i] = (lz_kernel_buffer){
            .slot = x->old_slots.items[i], .dtype = slot->dtype, .alignment = slot->alignment};
    }
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (in->code == LZ_IR_LOAD)
            buffers[in->buffer].read = true;
        else if (in->code == LZ_IR_STORE)
            buffers[in->buffer].written = true;
    }
    kernel->buffers = buffers;
    kernel->buffer_count = x->old_slots.count;
}

const lz_kernel *lz_extract_kernel(lz_arena *arena, const lz_planner *planner,
                                   const lz_group *group, lz_numbering numbering) {
    extraction x = {.planner = planner, .numbering = numbering};
    x.result_loop = renumber_loop(&x, group->loop);
    collect(&x, group);
    x.instructions = LZ_NEW(arena, lz_instruction, x.old_instructions.count);
    for (int i = 0; i < x.old_instructions.count; i++)
        x.instructions[i] =
            translate(&x, arena, *lz_at(&planner->draft, x.old_instructions.items[i]));
    x.loops = LZ_NEW(arena, lz_loop, x.old_loops.count);
    for (int i = 0; i < x.old_loops.count; i++) {
        x.loops[i] = planner->draft.loops.items[x.old_loops.items[i]];
        if (i)
            x.loops[i].parent = numbering.loops[x.loops[i].parent] - 1;
    }
    merge_loops(&x);

    lz_kernel *kernel = LZ_NEW(arena, lz_kernel, 1);
    kernel->instructions = x.instructions;
    kernel->loops = x.loops;
    compact(&x, kernel);
    list_buffers(&x, arena, kernel);
    lz_limit_parameters(planner->draft.parameters, x.instructions, kernel->instruction_count,
                        planner->tuning->most_parameters);
    forget(numbering.instructions, &x.old_instructions);
    forget(numbering.loops, &x.old_loops);
    forget(numbering.slots, &x.old_slots);
    return kernel;
}
