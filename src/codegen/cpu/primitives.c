// Instruction selection for one primitive. On scalars it becomes an operation. On arrays it becomes
// a stage if stages.h has one, and otherwise a call of the primitive's array loop on each block.
#include "codegen/cpu/assembler.h"

// Costlier primitives are approximations, whose plain and vectorised loops differ in the last bits.
enum { MAX_EXACT_COST = 12 };

static int arity(lz_op op) {
    return op == LZ_OP_WHERE ? 3 : op > LZ_OP_WHERE ? 1 : lz_ops[op].arity;
}

static int width_of(lz_dtype dtype) { return lz_width(lz_dtypes[dtype].machine); }

static lz_dtype integer_of(int width) { return width == 8 ? LZ_INT64 : LZ_INT32; }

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
    lz_add_stage(as, as->width ? as->width : result.width, stage);
    as->held = as->width == result.width ? result.cell : LZ_NONE;
    return result;
}

static lz_location read_as(lz_assembler *as, lz_dtype from, lz_dtype to, lz_location value) {
    return lz_produce(as, lz_width(to),
                      lz_stage_of(LZ_STAGE_READ, lz_read_row(from, to), value.cell));
}

lz_location lz_resize_bool(lz_assembler *as, lz_location value, int width) {
    if (value.scalar || value.width == width)
        return (lz_location){value.cell, width, value.scalar};
    return read_as(as, integer_of(value.width), integer_of(width), value);
}

static lz_location choose(lz_assembler *as, lz_location condition, lz_location yes,
                          lz_location no) {
    const lz_location operands[3] = {lz_resize_bool(as, condition, yes.width), yes, no};
    return lz_arithmetic(as, lz_arithmetic_row(LZ_OP_WHERE, integer_of(yes.width)), operands, 3);
}

static lz_location cast(lz_assembler *as, lz_primitive primitive, lz_location value) {
    const lz_dtype from = primitive.from, to = primitive.to;
    const bool to_machine = lz_dtypes[to].machine == to;
    if (from == LZ_BOOL && lz_is_kind(to, LZ_INTEGERS))
        return lz_resize_bool(as, value, width_of(to));
    if (from == LZ_BOOL)
        return choose(as, value, lz_constant_scalar(as, to, lz_identity(LZ_COMBINE_MULTIPLY, to)),
                      lz_constant_scalar(as, to, (lz_word){0}));
    if (to_machine && lz_is_kind(from, LZ_INTEGERS) && lz_is_kind(to, LZ_INTEGERS)) {
        if (value.width == width_of(to))
            return value;
        return read_as(as, from == LZ_UINT64 ? LZ_INT64 : from, integer_of(width_of(to)), value);
    }
    if (lz_read_row(from, to) >= 0)
        return read_as(as, from, to, value);
    const int row = lz_arithmetic_row(LZ_CAST_TO + (int)to, from);
    return row >= 0 ? lz_arithmetic(as, row, &value, 1) : call(as, primitive, &value);
}

// Treats the bools as integers, with the width of the first array among them.
static lz_location apply_to_bools(lz_assembler *as, lz_op op, const lz_location *operands) {
    const int count = arity(op);
    int width = 0;
    lz_location in[3];
    for (int k = 0; k < count && !width; k++)
        width = operands[k].scalar ? 0 : operands[k].width;
    for (int k = 0; k < count; k++)
        in[k] = lz_resize_bool(as, operands[k], width);
    const lz_op bitwise = op == LZ_OP_LOGICAL_AND   ? LZ_OP_BITWISE_AND
                          : op == LZ_OP_LOGICAL_OR  ? LZ_OP_BITWISE_OR
                          : op == LZ_OP_LOGICAL_XOR ? LZ_OP_BITWISE_XOR
                                                    : op;
    return lz_arithmetic(as, lz_arithmetic_row(bitwise, integer_of(width)), in, count);
}

// The stages shift only by a constant that is less than the width.
static bool suits_stage(const lz_assembler *as, lz_op op, const lz_location *in) {
    if (op != LZ_OP_BITWISE_LEFT_SHIFT && op != LZ_OP_BITWISE_RIGHT_SHIFT)
        return true;
    const lz_cell_origin *count = &as->cells.items[in[1].cell];
    return count->kind == LZ_CELL_CONSTANT && count->initial.word.u64 < 8U * (unsigned)in[0].width;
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
    if (op == LZ_OP_BITCAST && lz_dtypes[primitive.to].size >= 4)
        return operands[0];
    if (primitive.from == LZ_BOOL)
        return apply_to_bools(as, op, operands);
    if (op == LZ_OP_WHERE)
        return choose(as, operands[0], operands[1], operands[2]);
    const int row = lz_arithmetic_row(op, primitive.from);
    if (row >= 0 && suits_stage(as, op, operands))
        return lz_arithmetic(as, row, operands, arity(op));
    return call(as, primitive, operands);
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
