// Instruction selection for one primitive. On scalars it becomes an operation. On arrays it becomes
// a stage if stages.h has one, and otherwise a call of the primitive's array loop on each block.
#include "codegen/cpu/assembler.h"

// Costlier primitives are approximations, whose plain and vectorised loops differ in the last bits.
enum { MAX_EXACT_COST = 12 };

static int arity(lz_op op) {
    return op == LZ_OP_WHERE ? 3 : op > LZ_OP_WHERE ? 1 : lz_ops[op].arity;
}

static int width_of(lz_dtype dtype) { return lz_width(lz_dtypes[dtype].machine); }

// A scalar must get the same bits as a lane would, so an approximation uses the vectorised loop.
static lz_location apply_to_scalars(lz_assembler *as, lz_primitive primitive,
                                    const lz_location *in) {
    const bool exact = lz_ops[primitive.op].cost <= MAX_EXACT_COST;
    const int count = arity(primitive.op);
    const int function =
        lz_function_cell(as, exact ? LZ_CELL_PLAIN_FUNCTION : LZ_CELL_FUNCTION, primitive);
    const lz_location result = lz_scalar_result(as, width_of(primitive.to));
    lz_operation *compute =
        lz_add_operation(as, exact ? LZ_DO_COMPUTE : LZ_DO_COMPUTE_WIDE, result.cell);
    compute->function = function;
    compute->a = in[0].cell;
    compute->b = count > 1 ? in[1].cell : LZ_NONE;
    compute->c = count > 2 ? in[2].cell : LZ_NONE;
    return result;
}

static lz_location call(lz_assembler *as, lz_primitive primitive, const lz_location *in) {
    lz_stage stage = lz_stage_of(LZ_STAGE_CALL, 0, LZ_NONE);
    for (int k = 0; k < arity(primitive.op); k++)
        stage.cells[2 + k] = in[k].scalar ? lz_copy_value(as, in[k]).cell : in[k].cell;
    stage.cells[3] = stage.cells[1 + arity(primitive.op)];
    const lz_location result = lz_new_array(as, width_of(primitive.to));
    stage.cells[0] = result.cell;
    stage.cells[1] = lz_function_cell(as, LZ_CELL_FUNCTION, primitive);
    lz_add_stage(as, as->width >= 4 ? as->width : result.width, stage);
    as->held = as->width == result.width ? result.cell : LZ_NONE;
    return result;
}

static lz_location read_as(lz_assembler *as, lz_dtype from, lz_dtype to, lz_location value) {
    return lz_produce(as, lz_dtypes[to].size,
                      lz_stage_of(LZ_STAGE_READ, lz_read_row(from, to), value.cell));
}

// The conversion belongs to the wider chain, so no chain reads more lanes of an array than a chain
// of the array's own width would.
lz_location lz_resize(lz_assembler *as, lz_location value, int width, bool is_signed) {
    if (value.scalar || value.width == width)
        return (lz_location){value.cell, width, value.scalar};
    if (value.width < width)
        return read_as(as, lz_integer_of(value.width, is_signed), lz_integer_of(width, true),
                       value);
    const lz_location narrow = lz_new_array(as, width);
    const int row = lz_write_row(lz_integer_of(width, true), value.width);
    lz_consume(as, value, lz_stage_of(LZ_STAGE_WRITE, row, narrow.cell), true);
    return narrow;
}

static lz_location choose(lz_assembler *as, lz_location condition, lz_location yes,
                          lz_location no) {
    const lz_location operands[3] = {lz_resize(as, condition, yes.width, false), yes, no};
    return lz_arithmetic(as, lz_arithmetic_row(LZ_OP_WHERE, lz_integer_of(yes.width, true)),
                         operands, 3);
}

static lz_location cast(lz_assembler *as, lz_primitive primitive, lz_location value) {
    const lz_dtype from = primitive.from, to = primitive.to;
    if (from == LZ_BOOL)
        return choose(as, value, lz_constant_scalar(as, to, lz_identity(LZ_COMBINE_MULTIPLY, to)),
                      lz_constant_scalar(as, to, (lz_word){0}));
    if (lz_read_row(from, to) >= 0)
        return read_as(as, from, to, value);
    const int row = lz_arithmetic_row(LZ_CAST_TO + (int)to, from);
    return row >= 0 ? lz_arithmetic(as, row, &value, 1) : call(as, primitive, &value);
}

// Treats the bools as integers, with the width of the first.
static lz_location apply_to_bools(lz_assembler *as, lz_op op, const lz_location *operands) {
    const lz_op bitwise = op == LZ_OP_LOGICAL_AND   ? LZ_OP_BITWISE_AND
                          : op == LZ_OP_LOGICAL_OR  ? LZ_OP_BITWISE_OR
                          : op == LZ_OP_LOGICAL_XOR ? LZ_OP_BITWISE_XOR
                                                    : op;
    return lz_arithmetic(as, lz_arithmetic_row(bitwise, lz_integer_of(operands[0].width, true)),
                         operands, arity(op));
}

lz_location lz_apply_primitive(lz_assembler *as, lz_primitive primitive,
                               const lz_location operands[3]) {
    const lz_op op = primitive.op;
    bool scalars = true;
    for (int k = 0; k < arity(op); k++)
        scalars &= operands[k].scalar;
    if (scalars)
        return apply_to_scalars(as, primitive, operands);
    if (op == LZ_OP_CAST)
        return cast(as, primitive, operands[0]);
    if ((op == LZ_OP_BITCAST && lz_dtypes[primitive.to].size >= 4) ||
        (op == LZ_OP_ABS && lz_is_kind(primitive.from, LZ_KIND_UNSIGNED)))
        return operands[0];
    if (op == LZ_OP_BITCAST && primitive.from == LZ_UINT16)
        return read_as(as, primitive.to, LZ_FLOAT32, operands[0]);
    if (primitive.from == LZ_BOOL)
        return apply_to_bools(as, op, operands);
    if (op == LZ_OP_WHERE)
        return choose(as, operands[0], operands[1], operands[2]);
    // The stages shift only by a constant; see lz_apply_constant.
    const bool shifts = op == LZ_OP_BITWISE_LEFT_SHIFT || op == LZ_OP_BITWISE_RIGHT_SHIFT;
    const int row = shifts ? -1 : lz_arithmetic_row(op, primitive.from);
    return row >= 0 ? lz_arithmetic(as, row, operands, arity(op)) : call(as, primitive, operands);
}

lz_location lz_apply_binary(lz_assembler *as, lz_op op, lz_dtype dtype, lz_location a,
                            lz_location b) {
    const lz_primitive primitive = {op, dtype, lz_ops[op].traits & LZ_GIVES_BOOL ? LZ_BOOL : dtype};
    return lz_apply_primitive(as, primitive, (lz_location[3]){a, b});
}

lz_location lz_apply_cast(lz_assembler *as, lz_dtype from, lz_dtype to, lz_location a) {
    if (from == to)
        return a;
    return lz_apply_primitive(as, (lz_primitive){LZ_OP_CAST, from, to}, (lz_location[3]){a});
}

static lz_location with_number(lz_assembler *as, lz_op op, lz_dtype dtype, lz_location a,
                               int64_t number) {
    const lz_location operands[] = {a, lz_integer_scalar(as, number)};
    return lz_arithmetic(as, lz_arithmetic_row(op, dtype), operands, 2);
}

// Divides x, which is below 2^significant, by multiplying it by the reciprocal of the divisor,
// scaled and rounded up. That is exact if the error, times x, stays below the scale. Otherwise it
// takes one more bit. The divisor is no power of two.
static lz_location unsigned_quotient(lz_assembler *as, lz_location x, int significant,
                                     int64_t divisor) {
    const int shift = 63 - __builtin_clzll((uint64_t)divisor), bits = 8 * x.width;
    const lz_wide scale = (lz_wide)1 << (bits + shift), error = divisor - scale % divisor;
    const bool is_long = error > scale >> significant;
    const lz_wide multiplier =
        is_long ? scale / divisor * 2 + 2 * (scale % divisor) / divisor + 1 : scale / divisor + 1;
    const lz_location operands[] = {x, lz_integer_scalar(as, (int64_t)(uint64_t)multiplier),
                                    lz_integer_scalar(as, shift)};
    const int row =
        lz_arithmetic_row(is_long ? LZ_LONG_QUOTIENT : LZ_QUOTIENT, lz_integer_of(x.width, false));
    return lz_arithmetic(as, row, operands, 3);
}

// A negative x is first complemented, since floor(x / d) is ~(~x / d).
static lz_location quotient(lz_assembler *as, lz_dtype dtype, lz_location x, int64_t divisor) {
    const int bits = 8 * x.width;
    if (lz_is_kind(dtype, LZ_KIND_UNSIGNED))
        return unsigned_quotient(as, x, bits, divisor);
    const lz_location sign = with_number(as, LZ_OP_BITWISE_RIGHT_SHIFT, dtype, x, bits - 1);
    const lz_location size = lz_apply_binary(as, LZ_OP_BITWISE_XOR, dtype, sign, x);
    return lz_apply_binary(as, LZ_OP_BITWISE_XOR, dtype,
                           unsigned_quotient(as, size, bits - 1, divisor), sign);
}

lz_location lz_apply_constant(lz_assembler *as, lz_op op, lz_dtype dtype, lz_location a,
                              int64_t constant) {
    const int power =
        constant > 0 && (constant & (constant - 1)) == 0 ? __builtin_ctzll((uint64_t)constant) : -1;
    switch (op) {
    case LZ_OP_MULTIPLY:
        if (power < 0 || power >= 8 * a.width)
            break;
        return power ? with_number(as, LZ_OP_BITWISE_LEFT_SHIFT, dtype, a, power) : a;
    case LZ_OP_FLOOR_DIVIDE:
        return power < 0 ? quotient(as, dtype, a, constant)
                         : with_number(as, LZ_OP_BITWISE_RIGHT_SHIFT, dtype, a, power);
    case LZ_OP_REMAINDER:
        if (power >= 0)
            return with_number(as, LZ_OP_BITWISE_AND, dtype, a, constant - 1);
        return lz_apply_binary(
            as, LZ_OP_SUBTRACT, dtype, a,
            with_number(as, LZ_OP_MULTIPLY, dtype, quotient(as, dtype, a, constant), constant));
    default: break;
    }
    return with_number(as, op, dtype, a, constant);
}
