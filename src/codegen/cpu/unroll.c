// Chooses which loops inside the strips to unroll. A loop that is reduced over pays in each
// iteration for a chain and for a trip of its totals through memory. Unrolled, its terms are
// combined in registers by one chain, which is what makes a filter or a window fast.
#include "codegen/cpu/layout.h"

#include "base/numbers.h"

// Whether the copies of an instruction can share a chain. Their operations all run before it, so
// each copy of a moved load would need an array of its own, and a tile may hold only one copy's
// rows.
static bool can_unroll(const lz_lane_layout *layout, int instruction) {
    const lz_instruction *in = &layout->kernel->instructions[instruction];
    const lz_spread *how = &layout->spreads[instruction];
    if (in->code == LZ_IR_LOAD && how->tile != LZ_NONE)
        return layout->tiles.items[how->tile].whole;
    if (in->code == LZ_IR_LOAD)
        return how->variation == LZ_UNIFORM || lz_is_contiguous(layout, instruction) ||
               (lz_has_equal_rows(layout, instruction) && lz_repeated_rows(layout, how->level, 4));
    return in->code != LZ_IR_STORE && how->variation != LZ_PIECEWISE &&
           how->variation != LZ_STEPPED;
}

// The most copies of its body that a loop may have, given those of the loops inside it.
static int64_t most_copies(const lz_lane_layout *layout, const int *copies, int loop) {
    const lz_kernel *kernel = layout->kernel;
    int64_t terms = 1, instructions = 1;
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        const int inner = lz_is_reduction(in->code) ? in->over : in->loop;
        if (!lz_loop_within(kernel->loops, inner, loop))
            continue;
        if (in->code == LZ_IR_ARG_REDUCE || !can_unroll(layout, i))
            return 1;
        int64_t repeats = 1;
        for (int up = inner; up != loop; up = kernel->loops[up].parent) {
            if (!layout->pitches[up] && copies[up] < kernel->loops[up].extent)
                return 1;
            repeats *= copies[up];
        }
        terms = lz_larger(terms, repeats);
        instructions += in->code > LZ_IR_INDEX ? repeats : 0;
    }
    return lz_larger(lz_lesser(layout->tuning->most_unrolled_terms / terms,
                               layout->tuning->most_unrolled_instructions / instructions),
                     1);
}

// Rounds of equal length leave the shortest remainder. In a split loop they must divide the chunks,
// and the last chunk must hold one.
static int64_t copies_for(int64_t extent, int64_t chunk, int64_t most) {
    if (!chunk)
        return lz_divide_up(extent, lz_divide_up(extent, most));
    most = lz_lesser(most, (extent - 1) % chunk + 1);
    while (chunk % most)
        most--;
    return most;
}

// A split loop over data that is out of cache stays rolled. Its copies would read many rows at
// once, and only a rolled loop is prefetched for.
const int *lz_choose_copies(const lz_lane_layout *layout, int64_t chunk, bool large) {
    const lz_kernel *kernel = layout->kernel;
    int *copies = LZ_NEW(layout->arena, int, kernel->loop_count);
    for (int loop = kernel->loop_count - 1; loop >= 0; loop--) {
        const bool steps = layout->lanes[loop] && layout->lanes[loop] != loop &&
                           !layout->pitches[loop] && !(large && loop == layout->split);
        copies[loop] =
            steps ? (int)copies_for(kernel->loops[loop].extent, loop == layout->split ? chunk : 0,
                                    most_copies(layout, copies, loop))
                  : 1;
    }
    return copies;
}
