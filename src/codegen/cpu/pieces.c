// Lowers a piecewise or stepped value, such as a pad, roll or concat, to LZ_DO_ASSEMBLE. That
// copies a strip in linear pieces, which is far cheaper than a gather. For x[(i + 3) % 100] the
// pieces are i < 97, from x[i + 3], and the rest, from x[i - 97].
//
// In general the index arithmetic is emitted as scalar operations that find each piece at run time.
// But the pieces' ends usually depend only on the lane, and then that arithmetic is partially
// evaluated: each of these "fixed" pieces gets its own, shorter code.
#include "codegen/cpu/pieces.h"

#include "base/numbers.h"
#include "codegen/cpu/lowering.h"

// The instructions that one LZ_DO_ASSEMBLE evaluates for each piece.
typedef struct assembly {
    lz_lowering *l;
    int first, last; // the members are the instructions in this range with the current `visit`
    int lanes;       // the strip-mined loop
    int64_t begin;   // the first iteration of the current fixed piece
} assembly;

static bool is_in(const assembly *a, int instruction) {
    return instruction != LZ_NONE && a->l->lowered[instruction].visit == a->l->assemblies;
}

// The members are the instruction and everything non-uniform that it depends on.
static assembly collect_members(lz_lowering *l, int instruction) {
    const lz_instruction *all = l->kernel->instructions;
    assembly a = {l, instruction, instruction, l->layout->lanes[all[instruction].loop], 0};
    l->lowered[instruction].visit = ++l->assemblies;
    for (int i = instruction; i >= a.first; i--) {
        for (int k = 0, input; is_in(&a, i) && (input = lz_input(&all[i], k)) != LZ_NONE; k++) {
            if (lz_variation_of(l, input) == LZ_UNIFORM)
                continue;
            l->lowered[input].visit = l->assemblies;
            a.first = input < a.first ? input : a.first;
        }
    }
    return a;
}

// Sums an index's offset and the terms whose atoms are known. Returns false if it has other terms.
static bool add_known(const assembly *a, const lz_instruction *index, lz_cell *sum) {
    bool all = true;
    *sum = (lz_cell){.index = index->offset};
    for (int i = 0; i < index->term_count; i++) {
        const lz_lowered *atom = &a->l->lowered[index->terms[i].atom];
        if (!is_in(a, index->terms[i].atom) || !atom->known) {
            all = false;
            continue;
        }
        sum->index += index->terms[i].coefficient * atom->fixed.index;
        sum->slope += index->terms[i].coefficient * atom->fixed.slope;
    }
    return all;
}

// Evaluates the atoms and masks for the piece that starts at `begin`, and gives its length. Gives 0
// if they depend on anything but the lane.
static int64_t fix_piece(assembly *a, int64_t begin) {
    const lz_kernel *kernel = a->l->kernel;
    int64_t length = kernel->loops[a->lanes].extent - begin;
    a->begin = begin;
    for (int i = a->first; i <= a->last; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        lz_cell *x = &a->l->lowered[i].fixed;
        if (!is_in(a, i) ||
            !(a->l->lowered[i].known = lz_is_atom(in->code) || in->code == LZ_IR_MASK))
            continue;
        if (in->code == LZ_IR_VARIABLE)
            *x = (lz_cell){.index = begin, .slope = 1};
        else if (!add_known(a, lz_index_of(kernel, in), x))
            return 0;
        else if (in->code == LZ_IR_MASK)
            *x = lz_mask_piece(*x, &length);
        else if (in->code == LZ_IR_CLAMP)
            *x = lz_clamp_piece(*x, in->low, in->high, &length);
        else
            *x = lz_divide_piece(*x, in->divisor, in->code == LZ_IR_REMAINDER, &length);
    }
    return length;
}

// Whether the pieces are known at compile time, and few enough for each to get its own code.
static bool has_fixed_pieces(assembly *a) {
    const int64_t extent = a->l->kernel->loops[a->lanes].extent;
    const int64_t most = a->l->layout->tuning->most_fixed_pieces;
    int64_t begin = 0, length = 1;
    for (int count = 0; count < most && length && begin < extent; count++)
        begin += length = fix_piece(a, begin);
    for (int i = a->first; i <= a->last; i++)
        a->l->lowered[i].known = false;
    return begin == extent;
}

// Emits a load's address in the current piece. Known atoms are linear there, so their terms become
// an offset and a multiple of the loop's counter.
static int load_address(const assembly *a, const lz_instruction *load) {
    lz_lowering *l = a->l;
    const int size = lz_dtypes[l->kernel->buffers[load->buffer].dtype].size;
    lz_instruction index = *lz_index_of(l->kernel, load);
    lz_term *terms = LZ_NEW(l->as.arena, lz_term, index.term_count + 1);
    lz_cell known;
    add_known(a, &index, &known);
    int count = 0;
    for (int i = 0; i < index.term_count; i++) {
        const lz_term term = index.terms[i];
        if (!is_in(a, term.atom) || !l->lowered[term.atom].known)
            terms[count++] = (lz_term){term.coefficient * size, lz_cell_of(l, term.atom)};
    }
    if (known.slope)
        terms[count++] = (lz_term){known.slope * size, l->loops[a->lanes].counter};
    const int64_t at_zero = lz_multiply_add(known.slope, -a->begin, known.index);
    return lz_sum_cell(
        l, (lz_affine){lz_multiply_add(at_zero, size, 0), terms, count, load->buffer, 0});
}

// The cell that points at a value's elements. A scalar serves as an array with a slope of 0.
static int address_of(lz_lowering *l, int value) {
    const lz_variation variation = lz_variation_of(l, value);
    return variation == LZ_UNIFORM || variation == LZ_STEPPED
               ? lz_pointer_cell(&l->as, l->lowered[value].cell)
               : l->lowered[value].cell;
}

// 1 or 0 for a bool that is known, and otherwise -1.
static int truth_of(const lz_lowering *l, int value) {
    const lz_cell_origin *origin = &l->as.cells.items[l->lowered[value].cell];
    return origin->kind == LZ_CELL_CONSTANT ? origin->initial.word.i32 : -1;
}

static int choose(lz_lowering *l, int condition, int yes, int no) {
    if (truth_of(l, condition) >= 0)
        return truth_of(l, condition) ? yes : no;
    lz_operation *choice = lz_add_operation(&l->as, LZ_DO_CHOOSE, lz_result_cell(&l->as));
    choice->a = l->lowered[condition].cell;
    choice->b = yes;
    choice->c = no;
    return choice->out;
}

// Emits an op on bools. `a and b` becomes a choice, which vanishes if either is known.
static int logic(lz_lowering *l, const lz_instruction *in) {
    lz_location operands[3] = {{0}};
    for (int k = 0; k < 3 && in->operands[k] != LZ_NONE; k++)
        operands[k] = (lz_location){l->lowered[in->operands[k]].cell, 4, true};
    if (in->primitive.op != LZ_OP_LOGICAL_AND)
        return lz_apply_primitive(&l->as, in->primitive, operands).cell;
    const int k = truth_of(l, in->operands[1]) >= 0;
    return choose(l, in->operands[k], operands[!k].cell, operands[k].cell);
}

// Emits a member for the current piece. The cell holds the value of an atom or a bool, and the
// address of anything else. It is LZ_NONE for a member that needs no code.
static int cell_in_piece(const assembly *a, int instruction) {
    lz_lowering *l = a->l;
    const lz_instruction *in = &l->kernel->instructions[instruction];
    const int *operands = in->operands;
    if (l->lowered[instruction].known)
        return in->code == LZ_IR_MASK
                   ? lz_constant_scalar(&l->as, LZ_BOOL, l->lowered[instruction].fixed.word).cell
                   : LZ_NONE;
    switch (in->code) {
    case LZ_IR_VARIABLE:
    case LZ_IR_INDEX: return LZ_NONE;
    case LZ_IR_LOAD: return load_address(a, in);
    case LZ_IR_APPLY:
        return in->dtype == LZ_BOOL
                   ? logic(l, in)
                   : choose(l, operands[0], address_of(l, operands[1]), address_of(l, operands[2]));
    default: return lz_evaluate_integer(l, in);
    }
}

// Removes the sums from `start` on that are dead, because a known condition chose another address.
static void drop_unused(lz_assembler *as, int start, int result) {
    lz_operation *operations = as->operations.items;
    int kept = as->operations.count; // they collect at the end
    for (int i = kept - 1; i >= start; i--) {
        const int out = operations[i].out;
        bool used = out == result || operations[i].code != LZ_DO_SUM;
        for (int k = kept; k < as->operations.count && !used; k++)
            used = operations[k].b == out || operations[k].c == out;
        if (used)
            operations[--kept] = operations[i];
    }
    for (; kept < as->operations.count; kept++)
        operations[start++] = operations[kept];
    as->operations.count = start;
}

// Emits an LZ_DO_PIECES and its body, for the iterations up to `end`.
static void add_pieces(const assembly *a, int64_t end) {
    lz_lowering *l = a->l;
    const int start = l->as.operations.count;
    lz_add_operation(&l->as, LZ_DO_PIECES, LZ_NONE);
    for (int i = a->first; i <= a->last; i++)
        if (is_in(a, i))
            l->lowered[i].cell = cell_in_piece(a, i);
    const int address = address_of(l, a->last);
    drop_unused(&l->as, start + 1, address);
    lz_operation *pieces = &l->as.operations.items[start];
    pieces->a = address;
    pieces->pieces.end = end;
    pieces->pieces.length = l->as.operations.count - start - 1;
}

lz_location lz_assemble_pieces(lz_lowering *l, int instruction, int size) {
    assembly a = collect_members(l, instruction);
    const int64_t extent = l->kernel->loops[a.lanes].extent;
    const int start = l->as.operations.count;
    int backing;
    const lz_location result = lz_bound_array(l, size, &backing);
    l->as.arrays.items[result.cell].may_repeat = true;
    lz_add_operation(&l->as, LZ_DO_ASSEMBLE, result.cell);
    const bool fixed = has_fixed_pieces(&a);
    for (int64_t end = 0; end < extent;) {
        end += fixed ? fix_piece(&a, end) : extent;
        add_pieces(&a, end);
    }
    lz_operation *assemble = &l->as.operations.items[start];
    assemble->a = backing;
    assemble->b = l->loops[a.lanes].counter;
    assemble->size = size;
    assemble->pieces.length = l->as.operations.count - start - 1;
    return result;
}
