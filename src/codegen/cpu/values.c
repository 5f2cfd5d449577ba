// Lowers the instructions that give values. A backward analysis first finds which values are
// needed, which narrowing casts are redundant, and which ops can be fused with their only user into
// one stage, such as multiply_add. The first op of such a pair is deferred: it emits nothing until
// its user is lowered.
#include "codegen/cpu/lowering.h"

// Whether this casts a small, linear position to a 4-byte dtype, as a float32 arange does. That can
// start from a 4-byte ramp, and needs no 8-byte lanes.
static bool is_short_ramp(const lz_lowering *l, const lz_instruction *in) {
    if (in->code != LZ_IR_APPLY || in->primitive.op != LZ_OP_CAST || lz_width(in->dtype) == 8)
        return false;
    const lz_instruction *position = &l->kernel->instructions[in->operands[0]];
    return position->code == LZ_IR_POSITION &&
           lz_variation_of(l, position->operands[0]) == LZ_LINEAR &&
           lz_index_of(l->kernel, position)->low >= -l->layout->tuning->narrow_limit &&
           lz_index_of(l->kernel, position)->high <= l->layout->tuning->narrow_limit;
}

static lz_location short_ramp(lz_lowering *l, const lz_instruction *in) {
    const lz_instruction *index = lz_index_of(l->kernel, &l->kernel->instructions[in->operands[0]]);
    const int first = lz_sum_cell(l, lz_affine_of(l, index, LZ_NONE, 1));
    return lz_apply_cast(&l->as, LZ_INT32, in->primitive.to,
                         lz_produce(&l->as, 4, lz_stage_of(LZ_STAGE_RAMP, 0, first)));
}

// Whether an instruction needs its input k computed as a value, rather than as part of an address.
static bool needs_input(const lz_lowering *l, int instruction, int k, int input) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    if (in->code == LZ_IR_INDEX || (in->code == LZ_IR_STORE && k == 0))
        return lz_variation_of(l, input) > LZ_LINEAR;
    if (is_short_ramp(l, in))
        return false;
    if (in->code == LZ_IR_RANDOM)
        return !lz_is_contiguous(l->layout, input);
    return lz_is_atom(in->code) || in->code == LZ_IR_STORE || lz_is_reduction(in->code) ||
           lz_variation_of(l, instruction) == LZ_VARYING;
}

// The row of the stage that fuses an instruction with its operand k, or -1.
static int pair_row(const lz_kernel *kernel, const lz_instruction *in, int k) {
    if (in->code != LZ_IR_APPLY || kernel->instructions[in->operands[k]].code != LZ_IR_APPLY)
        return -1;
    const lz_op first = kernel->instructions[in->operands[k]].primitive.op,
                second = in->primitive.op;
    const bool reversed = k == 1 && !(lz_ops[second].traits & LZ_COMMUTES);
    return lz_arithmetic_row(reversed ? LZ_REVERSED_PAIR(first, second) : LZ_PAIR(first, second),
                             in->dtype);
}

static bool keeps_only_low_bits(const lz_instruction *in) {
    const lz_op op = in->primitive.op;
    return in->code == LZ_IR_APPLY && in->dtype == LZ_INT32 &&
           (op == LZ_OP_ADD || op == LZ_OP_SUBTRACT || op == LZ_OP_MULTIPLY);
}

static bool is_narrowing(const lz_instruction *in) {
    return in->code == LZ_IR_APPLY && in->primitive.op == LZ_OP_CAST &&
           in->primitive.from == in->dtype && lz_dtypes[in->primitive.to].size < 4;
}

// The dtype to which an instruction in effect narrows its operand k, so that narrowing the operand
// first would change nothing. LZ_COMPLEX128, which no IR value has, means none.
static lz_dtype narrows_to(const lz_lowering *l, int instruction, int k) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    if (in->code == LZ_IR_STORE && k == 1)
        return l->kernel->buffers[in->buffer].dtype;
    if (is_narrowing(in))
        return in->primitive.to;
    return keeps_only_low_bits(in) ? l->lowered[instruction].narrowed : LZ_COMPLEX128;
}

void lz_find_uses(lz_lowering *l) {
    const lz_instruction *all = l->kernel->instructions;
    for (int i = l->kernel->instruction_count - 1; i >= 0; i--) {
        const lz_instruction *in = &all[i];
        l->lowered[i].needed |= lz_variation_of(l, i) == LZ_UNIFORM || in->code == LZ_IR_STORE;
        for (int k = 0, input; (input = lz_input(in, k)) != LZ_NONE; k++) {
            lz_lowered *used = &l->lowered[input];
            used->needed |= l->lowered[i].needed && needs_input(l, i, k, input);
            const lz_dtype narrowed = narrows_to(l, i, k);
            used->narrowed = !used->uses || used->narrowed == narrowed ? narrowed : LZ_COMPLEX128;
            used->wide |= in->code == LZ_IR_APPLY && lz_width(in->dtype) == 8;
            used->paired = !used->uses++ && all[input].loop == in->loop &&
                           lz_variation_of(l, input) == LZ_VARYING &&
                           pair_row(l->kernel, in, k) >= 0;
        }
    }
}

// Whether an instruction has been deferred to its user and is not yet emitted.
static bool is_waiting(const lz_lowering *l, int instruction) {
    return instruction != LZ_NONE && l->lowered[instruction].paired &&
           l->lowered[instruction].location.cell == LZ_NONE;
}

static lz_location apply_alone(lz_lowering *l, const lz_instruction *in) {
    lz_location operands[3] = {{0}};
    for (int k = 0; k < 3 && in->operands[k] != LZ_NONE; k++)
        operands[k] = l->lowered[in->operands[k]].location;
    return lz_apply_primitive(&l->as, in->primitive, operands);
}

lz_location lz_location_of(lz_lowering *l, int instruction) {
    if (is_waiting(l, instruction))
        l->lowered[instruction].location = apply_alone(l, &l->kernel->instructions[instruction]);
    return l->lowered[instruction].location;
}

static bool has_held_operand(const lz_lowering *l, int instruction) {
    const int *operands = l->kernel->instructions[instruction].operands;
    return l->lowered[operands[0]].location.cell == l->as.held ||
           l->lowered[operands[1]].location.cell == l->as.held;
}

// Fuses an instruction with a deferred operand. If both are deferred, the other is emitted first by
// itself, and is preferably one that can use the held value.
static lz_location apply_pair(lz_lowering *l, const lz_instruction *in) {
    const int a = in->operands[0], b = in->operands[1];
    const int k = is_waiting(l, b) && (!is_waiting(l, a) || !has_held_operand(l, b));
    const lz_location other = lz_location_of(l, in->operands[!k]);
    const int *inner = l->kernel->instructions[in->operands[k]].operands;
    const lz_location operands[3] = {l->lowered[inner[0]].location, l->lowered[inner[1]].location,
                                     other};
    return lz_arithmetic(&l->as, pair_row(l->kernel, in, k), operands, 3);
}

static lz_location apply(lz_lowering *l, int instruction) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    if (is_waiting(l, in->operands[0]) || is_waiting(l, in->operands[1]))
        return apply_pair(l, in);
    if (is_short_ramp(l, in))
        return short_ramp(l, in);
    if (is_narrowing(in) && in->primitive.to == l->lowered[instruction].narrowed)
        return l->lowered[in->operands[0]].location;
    return l->lowered[instruction].paired ? (lz_location){.cell = LZ_NONE} : apply_alone(l, in);
}

// A cell with the address of a value's lanes, which an operation may then read.
static int address_for_operation(lz_lowering *l, int instruction) {
    const lz_location value = lz_location_of(l, instruction);
    if (value.scalar)
        return lz_pointer_cell(&l->as, value.cell);
    lz_close_chain(&l->as);
    return value.cell;
}

static lz_location guard(lz_lowering *l, const lz_instruction *in) {
    const lz_location ok = lz_location_of(l, in->operands[1]);
    const int positions =
        in->operands[2] == LZ_NONE ? LZ_NONE : address_for_operation(l, in->operands[2]);
    const int bools = address_for_operation(l, in->operands[1]);
    lz_operation *check = lz_add_operation(&l->as, LZ_DO_CHECK, LZ_NONE);
    check->a = bools;
    check->b = positions;
    check->fault = in->fault;
    const lz_location value = lz_location_of(l, in->operands[0]);
    return value.scalar && !ok.scalar ? lz_copy_value(&l->as, value) : value;
}

static lz_location parameter(lz_lowering *l, const lz_instruction *in) {
    const lz_cell_origin origin = {.kind = LZ_CELL_PARAMETER, .number = in->parameter};
    return (lz_location){lz_new_cell(&l->as, origin), lz_width(in->dtype), true};
}

void lz_set_location(lz_lowering *l, int instruction, lz_location value) {
    l->lowered[instruction].location = value;
    l->lowered[instruction].cell = value.cell;
}

void lz_lower_value(lz_lowering *l, int instruction) {
    const lz_instruction *in = &l->kernel->instructions[instruction];
    const lz_variation variation = lz_variation_of(l, instruction);
    if (variation == LZ_STEPPED)
        lz_set_location(l, instruction,
                        lz_assemble_pieces(l, instruction, l->lowered[instruction].wide ? 8 : 4));
    else if (in->code == LZ_IR_APPLY && variation == LZ_PIECEWISE)
        lz_set_location(l, instruction, lz_assemble_pieces(l, instruction, lz_width(in->dtype)));
    else if (in->code == LZ_IR_APPLY)
        lz_set_location(l, instruction, apply(l, instruction));
    else if (in->code == LZ_IR_CONSTANT)
        lz_set_location(l, instruction, lz_constant_scalar(&l->as, in->dtype, in->value));
    else if (in->code == LZ_IR_PARAMETER)
        lz_set_location(l, instruction, parameter(l, in));
    else if (in->code == LZ_IR_LOAD)
        lz_set_location(l, instruction, lz_lower_load(l, instruction));
    else if (in->code == LZ_IR_RANDOM)
        lz_set_location(l, instruction, lz_lower_random(l, instruction));
    else if (in->code == LZ_IR_GUARD)
        lz_set_location(l, instruction, guard(l, in));
    else
        lz_lower_integer(l, instruction);
}
