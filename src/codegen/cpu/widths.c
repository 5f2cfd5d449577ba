// A backward pass finds the bytes that are demanded of each value, and a forward pass chooses the
// widths. An op is never narrower than its operands from the same loop, since changing width costs
// a trip through memory. Masks and loaded bools can be made at any width, so a last pass gives them
// their users'.
#include "codegen/cpu/widths.h"

#include "base/numbers.h"

enum { ANY_WIDTH = 0 };

typedef struct chooser {
    const lz_kernel *kernel;
    lz_holding *holdings;
    int64_t narrow_limit;
} chooser;

int64_t lz_staged_constant(const lz_kernel *kernel, const lz_instruction *in) {
    const lz_op op = in->primitive.op;
    const bool divides = op == LZ_OP_FLOOR_DIVIDE || op == LZ_OP_REMAINDER;
    const bool shifts = op == LZ_OP_BITWISE_LEFT_SHIFT || op == LZ_OP_BITWISE_RIGHT_SHIFT;
    if (!(divides || shifts) || !lz_is_kind(in->dtype, LZ_INTEGERS))
        return -1;
    const lz_instruction *right = &kernel->instructions[in->operands[1]];
    if (right->code != LZ_IR_CONSTANT)
        return -1;
    const lz_wide value = lz_scalar_to_wide((lz_scalar){right->value, {0}}, right->dtype);
    const bool suits = divides ? value > 0 && value <= INT64_MAX
                               : value >= 0 && value < 8 * (lz_wide)lz_width(in->dtype);
    return suits ? (int64_t)value : -1;
}

// Whether each byte of the result depends only on that byte and the lower ones of the operands.
static bool works_upwards(const lz_kernel *kernel, const lz_instruction *in) {
    if (!lz_is_kind(in->dtype, LZ_EXACT))
        return false;
    if (in->code == LZ_IR_REDUCE)
        return !lz_selects(in->combine);
    if (in->code != LZ_IR_APPLY)
        return false;
    switch (in->primitive.op) {
    case LZ_OP_ADD:
    case LZ_OP_SUBTRACT:
    case LZ_OP_MULTIPLY:
    case LZ_OP_NEGATIVE:
    case LZ_OP_BITWISE_INVERT:
    case LZ_OP_BITWISE_AND:
    case LZ_OP_BITWISE_OR:
    case LZ_OP_BITWISE_XOR:
    case LZ_OP_WHERE: return true;
    case LZ_OP_BITWISE_LEFT_SHIFT: return lz_staged_constant(kernel, in) >= 0;
    default: return in->primitive.from == LZ_BOOL || lz_is_integer_cast(in);
    }
}

// Whether an op that needs its integers whole has stages for all widths.
static bool has_narrow_stages(const lz_kernel *kernel, const lz_instruction *in) {
    if (!lz_is_kind(in->primitive.from, LZ_INTEGERS))
        return false;
    switch (in->primitive.op) {
    case LZ_OP_FLOOR_DIVIDE:
    case LZ_OP_REMAINDER:
    case LZ_OP_BITWISE_LEFT_SHIFT:
    case LZ_OP_BITWISE_RIGHT_SHIFT: return lz_staged_constant(kernel, in) >= 0;
    default: return lz_arithmetic_row(in->primitive.op, LZ_INT8) >= 0;
    }
}

static int demand_on(const chooser *c, int instruction, int k) {
    const lz_instruction *in = &c->kernel->instructions[instruction];
    const int demanded = c->holdings[instruction].demanded;
    if (in->code == LZ_IR_STORE && k == 1)
        return lz_dtypes[c->kernel->buffers[in->buffer].dtype].size;
    if (lz_is_integer_cast(in) &&
        !lz_range_fits(c->holdings[in->operands[0]].range, in->primitive.to))
        return (int)lz_lesser(demanded, lz_dtypes[in->primitive.to].size);
    return works_upwards(c->kernel, in) ? demanded : 8;
}

static void find_demands(const chooser *c) {
    for (int i = c->kernel->instruction_count - 1; i >= 0; i--)
        for (int k = 0, input; (input = lz_input(&c->kernel->instructions[i], k)) != LZ_NONE; k++)
            c->holdings[input].demanded =
                (int)lz_larger(c->holdings[input].demanded, demand_on(c, i, k));
}

// The narrowest integer of at least that width which holds the range. Most instruction sets compare
// signed lanes more cheaply.
static lz_dtype holder_of(lz_range range, int width) {
    for (width = (int)lz_larger(width, 1);; width *= 2) {
        if (lz_range_fits(range, lz_integer_of(width, true)))
            return lz_integer_of(width, true);
        if (width == 8 || lz_range_fits(range, lz_integer_of(width, false)))
            return lz_integer_of(width, false);
    }
}

// A value from an outer loop does not count, since it is a scalar or is converted less often.
static int widest_operand(const chooser *c, const lz_instruction *in) {
    const int loop = lz_is_reduction(in->code) ? in->over : in->loop;
    int width = ANY_WIDTH;
    for (int k = 0; k < 3 && in->operands[k] != LZ_NONE; k++)
        if (c->kernel->instructions[in->operands[k]].loop == loop)
            width = (int)lz_larger(width, c->holdings[in->operands[k]].width);
    return width;
}

// A shift needs lanes with more bits than its count.
static int least_width(const chooser *c, const lz_instruction *in) {
    if (in->code != LZ_IR_APPLY)
        return in->code == LZ_IR_REDUCE && lz_selects(in->combine) ? 1 : 4;
    if (in->primitive.op != LZ_OP_BITWISE_LEFT_SHIFT &&
        in->primitive.op != LZ_OP_BITWISE_RIGHT_SHIFT)
        return 1;
    const int64_t count = lz_staged_constant(c->kernel, in);
    return count < 8 ? 1 : count < 16 ? 2 : count < 32 ? 4 : 8;
}

static int upward_width(const chooser *c, const lz_instruction *in, const lz_holding *h) {
    const int operands = widest_operand(c, in);
    if (in->dtype == LZ_BOOL)
        return operands;
    const int64_t needed = lz_lesser(h->demanded, lz_dtypes[holder_of(h->range, 1)].size);
    return (int)lz_lesser(lz_larger(lz_larger(needed, operands), least_width(c, in)),
                          lz_width(in->dtype));
}

// Lanes that hold all of an instruction's operands and its result.
static lz_dtype exact_lanes(const chooser *c, const lz_instruction *in, lz_range range) {
    for (int k = 0; k < 3 && in->operands[k] != LZ_NONE; k++)
        range = lz_range_union(range, c->holdings[in->operands[k]].range);
    return holder_of(range, (int)lz_larger(widest_operand(c, in), least_width(c, in)));
}

static void hold_in(lz_holding *h, lz_dtype working) {
    h->working = working;
    h->width = lz_dtypes[working].size;
}

static void choose_for_application(const chooser *c, const lz_instruction *in, lz_holding *h) {
    const lz_dtype from = in->primitive.from;
    if (has_narrow_stages(c->kernel, in)) {
        const lz_dtype lanes = exact_lanes(c, in, h->range);
        hold_in(h, lz_dtypes[lanes].size < lz_width(from) ? lanes : from);
    } else if (in->primitive.op == LZ_OP_BITCAST && from == LZ_UINT16) {
        h->working = from; // its lanes are read as if they were in memory
    } else if (from == LZ_BOOL) {
        h->working = in->dtype;
    } else if (in->primitive.op == LZ_OP_CAST && lz_is_kind(from, LZ_INTEGERS) &&
               lz_range_fits(c->holdings[in->operands[0]].range, LZ_INT32)) {
        h->working = LZ_INT32; // which converts to a float most cheaply
    } else {
        h->working = lz_dtypes[from].machine;
        h->width = lz_width(in->dtype == LZ_BOOL ? from : in->dtype);
    }
}

// An arg reduction's positions have the same width as its values, so a very long one widens both.
static void choose_for_extreme(const chooser *c, const lz_instruction *in, lz_holding *h) {
    const lz_dtype dtype = c->kernel->instructions[in->operands[0]].dtype;
    const bool is_long =
        in->code == LZ_IR_ARG_REDUCE && c->kernel->loops[in->over].extent > c->narrow_limit;
    const lz_range range = c->holdings[in->operands[0]].range;
    if (lz_is_kind(dtype, LZ_KIND_FLOAT))
        hold_in(h, is_long ? LZ_FLOAT64 : dtype);
    else
        hold_in(h, is_long ? holder_of(range, 8) : exact_lanes(c, in, range));
}

static lz_dtype index_lanes(const chooser *c, lz_range range) {
    return range.low >= -c->narrow_limit && range.high <= c->narrow_limit ? LZ_INT32 : LZ_INT64;
}

static void choose_width(const chooser *c, const lz_instruction *in, lz_holding *h) {
    const int a = in->operands[0];
    h->working = in->dtype;
    h->width = lz_width(in->dtype);
    if (works_upwards(c->kernel, in)) {
        h->width = upward_width(c, in, h);
        h->working = lz_integer_of(h->width, true);
    } else if (in->code == LZ_IR_APPLY) {
        choose_for_application(c, in, h);
    } else if (lz_is_reduction(in->code)) {
        choose_for_extreme(c, in, h);
    } else if (in->code == LZ_IR_MASK || (in->code == LZ_IR_LOAD && in->dtype == LZ_BOOL)) {
        h->width = ANY_WIDTH;
    } else if (in->code == LZ_IR_LOAD && lz_is_kind(in->dtype, LZ_INTEGERS)) {
        hold_in(h, c->kernel->buffers[in->buffer].dtype);
    } else if (in->code == LZ_IR_GUARD || in->code == LZ_IR_POSITION) {
        h->width = c->holdings[a].width;
    } else if (in->code == LZ_IR_LOADED) {
        hold_in(h, holder_of(c->holdings[a].range, c->holdings[a].width));
    } else if (in->code <= LZ_IR_INDEX) {
        hold_in(h, index_lanes(c, a == LZ_NONE ? h->range
                                               : lz_range_union(h->range, c->holdings[a].range)));
    }
}

static void fill_free_widths(const chooser *c, lz_arena *arena) {
    int *wanted = LZ_NEW(arena, int, c->kernel->instruction_count);
    for (int i = c->kernel->instruction_count - 1; i >= 0; i--) {
        const lz_instruction *in = &c->kernel->instructions[i];
        lz_holding *h = &c->holdings[i];
        if (h->width == ANY_WIDTH)
            hold_in(h, lz_integer_of((int)lz_larger(wanted[i], 1), true));
        for (int k = 0; k < 3 && in->operands[k] != LZ_NONE; k++)
            if (in->code == LZ_IR_APPLY || lz_is_reduction(in->code))
                wanted[in->operands[k]] =
                    (int)lz_larger(wanted[in->operands[k]], lz_dtypes[h->working].size);
    }
}

const lz_holding *lz_choose_widths(lz_arena *arena, const lz_kernel *kernel, int64_t narrow_limit) {
    const chooser c = {kernel, LZ_NEW(arena, lz_holding, kernel->instruction_count), narrow_limit};
    const lz_range *ranges = lz_find_ranges(arena, kernel);
    for (int i = 0; i < kernel->instruction_count; i++)
        c.holdings[i].range = ranges[i];
    find_demands(&c);
    for (int i = 0; i < kernel->instruction_count; i++)
        choose_width(&c, &kernel->instructions[i], &c.holdings[i]);
    fill_free_widths(&c, arena);
    return c.holdings;
}
