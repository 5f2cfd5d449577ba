// Lowers reductions. One that sits inside the strips, such as a column sum, keeps a total for each
// lane, and then combines the lanes of any flat loops that it runs over. Any other runs *across*
// the lanes, as a long row's sum does: it accumulates all its blocks into one, whose lanes are
// combined at the end.
//
// The terms from the copies of an unrolled body are first combined into a *partial* total, which
// goes to the accumulator at the end of a round. If all its loops are straight, it needs none.
//
// A long floating-point sum moves its total into a *cascade* after each short run of additions.
// Level n of the cascade is empty or holds the sum of 2^n runs, like a bit of a binary counter, so
// the error grows as in pairwise summation.
#include "codegen/cpu/lowering.h"

#include "base/numbers.h"

static bool runs_across(const lz_lowering *l, const lz_instruction *in) {
    return !l->layout->lanes[in->loop];
}

static lz_dtype working_dtype(const lz_lowering *l, const lz_instruction *in) {
    return l->layout->holdings[in - l->kernel->instructions].working;
}

// For an extreme of integers, it is that of the lanes that hold them.
static lz_location identity_of(lz_lowering *l, const lz_instruction *in) {
    const lz_dtype dtype = working_dtype(l, in);
    const int width = lz_dtypes[dtype].size;
    if (width >= 4)
        return lz_constant_scalar(&l->as, dtype, lz_identity(in->combine, dtype));
    const lz_wide last = in->combine == LZ_COMBINE_MAXIMUM ? lz_least(dtype) : lz_largest(dtype);
    return lz_resize(&l->as, lz_integer_scalar(&l->as, (int64_t)last), width, true);
}

// A new accumulator with the scalar in every lane.
static lz_location filled_with(lz_lowering *l, const lz_instruction *in, lz_location scalar) {
    const lz_location array = lz_new_array(&l->as, scalar.width);
    l->as.arrays.items[array.cell].one_block = runs_across(l, in);
    lz_consume(&l->as, scalar, lz_save_to(array.cell), false);
    return array;
}

void lz_prepare_reductions(lz_lowering *l) {
    for (int i = 0; i < l->kernel->instruction_count; i++) {
        const lz_instruction *in = &l->kernel->instructions[i];
        if (in->code == LZ_IR_REDUCE && runs_across(l, in))
            l->lowered[i].total = filled_with(l, in, identity_of(l, in));
    }
}

static int bit_length(int64_t number) { return 64 - __builtin_clzll((uint64_t)number | 1); }

static int cascade_lanes(const lz_lowering *l, const lz_instruction *in) {
    if (runs_across(l, in))
        return lz_block_lanes(l->as.vector_bytes, lz_width(in->dtype));
    return (int)lz_round_up(lz_strip_lanes(l, in->loop, l->layout->levels[in->over]),
                            LZ_LEAST_CALL_LANES);
}

// At most how many partial totals a reduction has.
static int64_t rounds_of(const lz_lowering *l, const lz_instruction *in) {
    int64_t rounds = 1;
    for (int loop = in->over; loop != in->loop; loop = l->kernel->loops[loop].parent) {
        const int64_t each =
            l->layout->lanes[loop] == loop ? l->layout->strips[loop].rows : l->copies[loop];
        if (!l->layout->pitches[loop])
            rounds = lz_capped_product(rounds, lz_divide_up(l->kernel->loops[loop].extent, each));
    }
    return rounds;
}

static bool has_accumulator(const lz_lowering *l, const lz_instruction *in) {
    for (int loop = in->over; loop != in->loop; loop = l->kernel->loops[loop].parent)
        if (!lz_is_straight(l, loop))
            return true;
    return false;
}

// Gives a sum a cascade, unless it is no longer than one run.
static void start_cascade(lz_lowering *l, const lz_instruction *in, lz_lowered *sum) {
    lz_assembler *as = &l->as;
    const int lanes = runs_across(l, in) ? l->layout->lanes[in->over] : 0;
    const int64_t iterations = rounds_of(l, in);
    sum->shift = (int)l->layout->tuning->run_shift;
    if (lanes) {
        // A strip already adds this many times to each total, so fewer strips make up a run.
        const int64_t additions =
            lz_divide_up(lz_strip_lanes(l, lanes, l->layout->levels[in->over]),
                         LZ_BLOCK_VECTORS * cascade_lanes(l, in));
        sum->shift = (int)lz_larger(sum->shift + 1 - bit_length(additions), 0);
    }
    if (iterations <= (int64_t)1 << sum->shift)
        return;
    const int64_t level_bytes = (int64_t)cascade_lanes(l, in) * sum->total.width;
    sum->levels = lz_scratch_cell(as, bit_length(iterations >> sum->shift) * level_bytes, 0);
    sum->iterations = lz_sum_cell(l, (lz_affine){.base = LZ_NONE});
    sum->add =
        lz_function_cell(as, LZ_CELL_FUNCTION, (lz_primitive){LZ_OP_ADD, in->dtype, in->dtype});
}

void lz_start_reduction(lz_lowering *l, int instruction, int begin) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    lz_lowered *r = &l->lowered[instruction];
    r->levels = r->partial.cell = LZ_NONE;
    if (!has_accumulator(l, in))
        return;
    lz_work_at(l, runs_across(l, in) ? 0 : l->layout->levels[in->over]);
    if (in->code == LZ_IR_ARG_REDUCE || !runs_across(l, in))
        r->total = filled_with(l, in, identity_of(l, in));
    if (in->code == LZ_IR_ARG_REDUCE)
        r->position = filled_with(l, in, (lz_location){begin, r->total.width, true});
    else if (in->combine == LZ_COMBINE_ADD && lz_is_kind(in->dtype, LZ_KIND_FLOAT))
        start_cascade(l, in, r);
}

// Whether some task's range of the strip-mined loop ends in the middle of a block.
static bool has_partial_blocks(const lz_lowering *l, const lz_instruction *in, int width) {
    const int lanes = l->layout->lanes[in->over], block = lz_block_lanes(l->as.vector_bytes, width);
    const int64_t row = l->layout->shapes[l->layout->levels[in->over]].lanes;
    return !lanes || l->kernel->loops[lanes].extent % block * row % block ||
           l->loops[lanes].size % block * row % block ||
           l->layout->strips[lanes].rows * row % block;
}

// A reduction's operand, in the accumulator's lanes.
static lz_location term_of(lz_lowering *l, int instruction) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    const lz_dtype given = l->kernel->instructions[in->operands[0]].dtype;
    const lz_dtype dtype = working_dtype(l, in);
    if (lz_width(given) < lz_dtypes[dtype].size) {
        const lz_location term = lz_value_at(l, in->operands[0], l->layout->levels[in->over]);
        if (term.scalar || given == LZ_FLOAT32)
            return lz_apply_cast(&l->as, given, dtype, term);
    }
    return lz_operand_of(l, instruction, 0);
}

void lz_accumulate(lz_lowering *l, int instruction) {
    lz_lowered *r = &l->lowered[instruction];
    lz_work_at(l, lz_working_level(l->layout, instruction));
    if (r->partial.cell == LZ_NONE) {
        r->partial = term_of(l, instruction);
        LZ_PUSH(l->as.arena, l->pending, instruction);
    } else { // narrow lanes have no arithmetic on scalars
        const lz_location partial =
            r->partial.scalar ? lz_copy_value(&l->as, r->partial) : r->partial;
        r->partial = lz_add_term(l, instruction, partial);
    }
}

static void merge_partial(lz_lowering *l, int instruction) {
    lz_assembler *as = &l->as;
    const lz_instruction *in = &l->kernel->instructions[instruction];
    const lz_lowered *r = &l->lowered[instruction];
    const lz_location value = r->partial;
    lz_work_at(l, l->layout->levels[in->over]);
    if (runs_across(l, in) && has_partial_blocks(l, in, value.width))
        lz_consume(as, value, lz_stage_of(LZ_STAGE_PAD, value.width, identity_of(l, in).cell),
                   true);
    lz_stage stage =
        lz_stage_of(runs_across(l, in) ? LZ_STAGE_COLLAPSE : LZ_STAGE_MERGE,
                    lz_combining_row(in->combine, working_dtype(l, in)), r->total.cell);
    if (in->code == LZ_IR_ARG_REDUCE) {
        stage.role = LZ_STAGE_LEAD;
        stage.cells[1] = r->position.cell;
        stage.cells[2] = l->loops[in->over].counter;
    }
    lz_consume(as, value, stage, true);
    // After padding, the registers no longer hold the scalar in every lane.
    as->held = value.scalar ? LZ_NONE : as->held;
}

// Emits LZ_DO_CARRY or LZ_DO_SETTLE, if the reduction has a cascade.
static void carry(lz_lowering *l, int instruction, lz_opcode code) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    const lz_lowered *sum = &l->lowered[instruction];
    if (sum->levels == LZ_NONE)
        return;
    lz_close_chain(&l->as);
    lz_operation *op = lz_add_operation(&l->as, code, LZ_NONE);
    op->a = sum->total.cell;
    op->b = sum->levels;
    op->c = sum->iterations;
    op->function = sum->add;
    op->size = sum->total.width;
    op->shape = l->layout->shapes[l->layout->levels[in->over]];
    op->cascade.shift = sum->shift;
    op->cascade.pitch = cascade_lanes(l, in) * op->size;
    op->cascade.lanes = runs_across(l, in) ? cascade_lanes(l, in) : 0;
}

void lz_merge_partials(lz_lowering *l, int first) {
    for (int i = first; i < l->pending.count; i++)
        merge_partial(l, l->pending.items[i]);
}

void lz_carry_partials(lz_lowering *l, int first) {
    for (int i = first; i < l->pending.count; i++) {
        carry(l, l->pending.items[i], LZ_DO_CARRY);
        l->lowered[l->pending.items[i]].partial.cell = LZ_NONE;
    }
    l->pending.count = first;
}

// Reduces a one-block accumulator to a scalar, and resets it to `identity`.
static lz_location total_of(lz_assembler *as, lz_location block, int row, lz_location identity) {
    const lz_location total = lz_scalar_result(as, block.width);
    lz_stage stage = lz_stage_of(LZ_STAGE_TOTAL, row, total.cell);
    stage.cells[1] = block.cell;
    stage.cells[2] = identity.cell;
    as->held = LZ_NONE; // the registers may hold a copy of the accumulator, which goes stale
    lz_add_stage(as, block.width, stage);
    return total;
}

static lz_location extreme_of(lz_assembler *as, lz_location block, lz_combiner combine,
                              lz_dtype dtype) {
    return total_of(as, lz_copy_value(as, block), lz_combining_row(combine, dtype),
                    lz_constant_scalar(as, dtype, (lz_word){0}));
}

// Finishes an arg reduction across lanes. Gives the least position among the lanes that hold the
// extreme or a NaN.
static lz_location first_position(lz_lowering *l, const lz_instruction *in, const lz_lowered *r) {
    lz_assembler *as = &l->as;
    const lz_dtype dtype = working_dtype(l, in);
    const lz_dtype positions = r->position.width == 8 ? LZ_INT64 : LZ_INT32;
    lz_close_chain(as);
    as->whole = true;
    const lz_location extreme = extreme_of(as, r->total, in->combine, dtype);
    lz_location wins = lz_apply_binary(as, LZ_OP_EQUAL, dtype, r->total, extreme);
    if (lz_is_kind(dtype, LZ_KIND_FLOAT))
        wins = lz_apply_binary(as, LZ_OP_LOGICAL_OR, LZ_BOOL, wins,
                               lz_apply_binary(as, LZ_OP_NOT_EQUAL, dtype, r->total, r->total));
    const lz_location nowhere =
        lz_constant_scalar(as, positions, lz_identity(LZ_COMBINE_MINIMUM, positions));
    const lz_location candidates =
        lz_apply_primitive(as, (lz_primitive){LZ_OP_WHERE, positions, positions},
                           (lz_location[3]){wins, r->position, nowhere});
    const lz_location position = extreme_of(as, candidates, LZ_COMBINE_MINIMUM, positions);
    lz_close_chain(as);
    as->whole = false;
    return position;
}

// A scalar holds its whole dtype, but a total of narrower lanes has only 32 bits.
static lz_location extended(lz_lowering *l, int instruction, lz_location total) {
    const lz_dtype dtype = l->kernel->instructions[instruction].dtype;
    if (lz_width(dtype) == 4 || total.width == 8)
        return (lz_location){total.cell, lz_width(dtype), true};
    const bool is_signed = lz_holding_of(l, instruction)->range.low < 0;
    lz_close_chain(&l->as);
    return lz_apply_cast(&l->as, lz_integer_of(4, is_signed), dtype, total);
}

// Combines the lanes that a reduction's flat loops have in each of its results.
static lz_location combine_lanes(lz_lowering *l, const lz_instruction *in, lz_location terms) {
    const int from = l->layout->levels[in->over], to = l->layout->levels[in->loop];
    if (from == to)
        return terms.scalar ? lz_copy_value(&l->as, terms) : terms;
    const int source = lz_finished_array(&l->as, terms).cell, identity = identity_of(l, in).cell;
    const lz_location totals = lz_new_array(&l->as, terms.width);
    lz_work_at(l, to);
    lz_operation *op = lz_add_operation(&l->as, LZ_DO_COMBINE, totals.cell);
    op->a = source;
    op->b = identity;
    op->combine.row = lz_combining_row(in->combine, working_dtype(l, in));
    op->combine.length = l->layout->shapes[from].lanes / l->layout->shapes[to].lanes;
    return totals;
}

// A sum starts from 0, so that it is never -0. Without an accumulator it has not met one yet.
static lz_location from_zero(lz_lowering *l, const lz_instruction *in, lz_location total) {
    if (in->combine != LZ_COMBINE_ADD || !lz_is_kind(in->dtype, LZ_KIND_FLOAT) ||
        has_accumulator(l, in))
        return total;
    return lz_apply_binary(&l->as, LZ_OP_ADD, in->dtype, total, identity_of(l, in));
}

lz_location lz_finish_reduction(lz_lowering *l, int instruction) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    lz_lowered *r = &l->lowered[instruction];
    const lz_location terms = has_accumulator(l, in) ? r->total : r->partial;
    r->partial.cell = LZ_NONE;
    for (int i = 0; i < l->pending.count; i++)
        if (l->pending.items[i] == instruction)
            l->pending.items[i--] = l->pending.items[--l->pending.count];
    carry(l, instruction, LZ_DO_SETTLE);
    lz_work_at(l, runs_across(l, in) ? 0 : l->layout->levels[in->over]);
    if (!runs_across(l, in))
        return in->code == LZ_IR_ARG_REDUCE ? r->position
                                            : from_zero(l, in, combine_lanes(l, in, terms));
    if (in->code == LZ_IR_ARG_REDUCE)
        return extended(l, instruction, first_position(l, in, r));
    const int row = lz_combining_row(in->combine, working_dtype(l, in));
    return extended(l, instruction, total_of(&l->as, r->total, row, identity_of(l, in)));
}
