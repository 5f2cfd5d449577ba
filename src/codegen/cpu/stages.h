// The stages that chains are made of. A stage works on a block of lanes, whose latest value is held
// in eight vector registers. The code generator reads these tables to learn which stages there are,
// and the runtime compiles their expressions for each instruction set.
#ifndef LZ_CODEGEN_CPU_STAGES_H
#define LZ_CODEGEN_CPU_STAGES_H

#include "graph/op.h"

enum { LZ_BLOCK_VECTORS = 8, LZ_STAGE_CELLS = 5 };

// What a stage does. Each comment lists the stage's cells in order.
typedef enum lz_role {
    LZ_STAGE_ARITHMETIC, // a row of LZ_ARITHMETIC_STAGES on up to three operands
    LZ_STAGE_READ,       // an array, converted by a row of LZ_READ_STAGES
    LZ_STAGE_RAMP,       // an index, lane by lane
    LZ_STAGE_PAD,        // puts a scalar in the lanes past the end of the strip
    LZ_STAGE_SAVE,       // the whole block, to scratch
    LZ_STAGE_WRITE,      // just the strip's lanes, converted by a row of LZ_WRITE_STAGES
    LZ_STAGE_STREAM,     // just the strip's lanes, around the cache
    LZ_STAGE_MERGE,      // combines into an array, lane by lane, by a row of LZ_COMBINING_STAGES
    LZ_STAGE_FOLD,       // combines into the vectors of one block, each in its turn
    LZ_STAGE_TOTAL,    // a scalar, from the lanes of such a block, which it then fills with another
    LZ_STAGE_LEAD,     // where it beats an array, replaces that and notes an index in another
    LZ_STAGE_CALL,     // an array, from a function of two others, or of one given twice
    LZ_STAGE_PREFETCH, // up to five arrays that will be wanted later
} lz_role;

// Whether a stage replaces the block in the registers.
static inline bool lz_gives_value(lz_role role) {
    return role <= LZ_STAGE_RAMP || role == LZ_STAGE_CALL;
}

typedef struct lz_stage {
    lz_role role;
    int row;  // in the role's table; for a role that has none, whether lanes have 8 bytes
    int form; // of arithmetic, in the row's list
    int cells[LZ_STAGE_CELLS];
} lz_stage;

// Where an operand is: nowhere, held, in an array in memory, or in a scalar that all lanes share.
typedef enum lz_source { LZ_SOURCE__, LZ_SOURCE_H, LZ_SOURCE_M, LZ_SOURCE_S } lz_source;

// Stages for what is not one op.
enum {
    LZ_COPY = LZ_OP_COUNT,
    LZ_CAST_TO, // plus a dtype of the same width
};

// (x first y) second z, rounded twice as the two ops would be; or z second (x first y).
#define LZ_PAIR(first, second) (((first) + 1) << 16 | (second))
#define LZ_REVERSED_PAIR(first, second) (LZ_PAIR(first, second) | 1 << 15)

// The dtypes that a row takes. A bool is 0 or 1, in an integer of either width.
enum {
    LZ_TAKES_f32 = 1 << LZ_FLOAT32,
    LZ_TAKES_f64 = 1 << LZ_FLOAT64,
    LZ_TAKES_i32 = 1 << LZ_INT32,
    LZ_TAKES_i64 = 1 << LZ_INT64,
    LZ_TAKES_u32 = 1 << LZ_UINT32,
    LZ_TAKES_u64 = 1 << LZ_UINT64,
    LZ_TAKES_n32 = LZ_TAKES_i32 | LZ_TAKES_u32,
    LZ_TAKES_n64 = LZ_TAKES_i64 | LZ_TAKES_u64,
};

// clang-format off
// The forms of a row, as F(stage, sources of x, y and z). Any row can take x held and the others
// from memory or scalars; further forms save a stage where that matters.
enum { LZ_MAX_FORMS = 12 };
#define LZ_LOADING(F, s) F(s, M, _, _) F(s, S, _, _)
#define LZ_UNARY(F, s) F(s, H, _, _)
#define LZ_BY_SCALAR(F, s) F(s, H, S, _)
#define LZ_BINARY(F, s) F(s, H, M, _) F(s, H, S, _) F(s, M, S, _)
#define LZ_ORDERED(F, s) LZ_BINARY(F, s) F(s, M, H, _) F(s, S, H, _)
#define LZ_HOT_BINARY(F, s) LZ_BINARY(F, s) F(s, M, M, _) F(s, H, H, _)
#define LZ_HOT_ORDERED(F, s) LZ_ORDERED(F, s) F(s, M, M, _) F(s, S, M, _)
#define LZ_TERNARY(F, s) \
    F(s, H, M, M) F(s, H, M, S) F(s, H, S, M) F(s, H, S, S) F(s, M, M, H) F(s, M, S, H)
#define LZ_CHOOSING(F, s) LZ_TERNARY(F, s) F(s, M, H, M) F(s, M, H, S)
#define LZ_PAIRED(F, s) \
    LZ_TERNARY(F, s) F(s, H, H, M) F(s, H, H, S) F(s, M, M, M) F(s, M, M, S) F(s, M, S, M) F(s, M, S, S)

// X(name, type of x, y and z, op, forms, expression)
#define LZ_FLOAT_STAGES(X, T) \
    X(add, T, LZ_OP_ADD, LZ_HOT_BINARY, x + y) \
    X(subtract, T, LZ_OP_SUBTRACT, LZ_HOT_ORDERED, x - y) \
    X(multiply, T, LZ_OP_MULTIPLY, LZ_HOT_BINARY, x * y) \
    X(divide, T, LZ_OP_DIVIDE, LZ_HOT_ORDERED, x / y) \
    X(add_add, T, LZ_PAIR(LZ_OP_ADD, LZ_OP_ADD), LZ_PAIRED, x + y + z) \
    X(add_multiply, T, LZ_PAIR(LZ_OP_ADD, LZ_OP_MULTIPLY), LZ_PAIRED, (x + y) * z) \
    X(subtract_multiply, T, LZ_PAIR(LZ_OP_SUBTRACT, LZ_OP_MULTIPLY), LZ_PAIRED, (x - y) * z) \
    X(multiply_multiply, T, LZ_PAIR(LZ_OP_MULTIPLY, LZ_OP_MULTIPLY), LZ_PAIRED, x * y * z) \
    X(multiply_add, T, LZ_PAIR(LZ_OP_MULTIPLY, LZ_OP_ADD), LZ_PAIRED, x * y + z) \
    X(multiply_subtract, T, LZ_PAIR(LZ_OP_MULTIPLY, LZ_OP_SUBTRACT), LZ_PAIRED, x * y - z) \
    X(subtract_product, T, LZ_REVERSED_PAIR(LZ_OP_MULTIPLY, LZ_OP_SUBTRACT), LZ_PAIRED, z - x * y) \
    X(maximum, T, LZ_OP_MAXIMUM, LZ_ORDERED, larger_##T(x, y) | (lz_vector)(x != x)) \
    X(minimum, T, LZ_OP_MINIMUM, LZ_ORDERED, lesser_##T(x, y) | (lz_vector)(x != x)) \
    X(negative, T, LZ_OP_NEGATIVE, LZ_UNARY, -x) \
    X(abs, T, LZ_OP_ABS, LZ_UNARY, (lz_vector)x & ~(lz_vector)-(T){0}) \
    X(sqrt, T, LZ_OP_SQRT, LZ_UNARY, root_##T(x)) \
    X(equal, T, LZ_OP_EQUAL, LZ_BINARY, -(x == y)) \
    X(not_equal, T, LZ_OP_NOT_EQUAL, LZ_BINARY, -(x != y)) \
    X(less, T, LZ_OP_LESS, LZ_HOT_ORDERED, -(x < y)) \
    X(less_equal, T, LZ_OP_LESS_EQUAL, LZ_HOT_ORDERED, -(x <= y))
#define LZ_SIGNLESS_STAGES(X, T) \
    X(copy, T, LZ_COPY, LZ_LOADING, x) \
    X(where, T, LZ_OP_WHERE, LZ_CHOOSING, choose((lz_vector)(x == 0), (lz_vector)z, (lz_vector)y)) \
    X(add, T, LZ_OP_ADD, LZ_BINARY, x + y) \
    X(subtract, T, LZ_OP_SUBTRACT, LZ_ORDERED, x - y) \
    X(multiply, T, LZ_OP_MULTIPLY, LZ_BINARY, x * y) \
    X(negative, T, LZ_OP_NEGATIVE, LZ_UNARY, -x) \
    X(invert, T, LZ_OP_BITWISE_INVERT, LZ_UNARY, ~x) \
    X(not, T, LZ_OP_LOGICAL_NOT, LZ_UNARY, x ^ 1) \
    X(and, T, LZ_OP_BITWISE_AND, LZ_BINARY, x & y) \
    X(or, T, LZ_OP_BITWISE_OR, LZ_BINARY, x | y) \
    X(xor, T, LZ_OP_BITWISE_XOR, LZ_BINARY, x ^ y) \
    X(shift_left, T, LZ_OP_BITWISE_LEFT_SHIFT, LZ_BY_SCALAR, x << y[0]) \
    X(equal, T, LZ_OP_EQUAL, LZ_BINARY, -(x == y)) \
    X(not_equal, T, LZ_OP_NOT_EQUAL, LZ_BINARY, -(x != y))
#define LZ_INTEGER_STAGES(X, T) \
    X(shift_right, T, LZ_OP_BITWISE_RIGHT_SHIFT, LZ_BY_SCALAR, x >> y[0]) \
    X(maximum, T, LZ_OP_MAXIMUM, LZ_BINARY, larger_##T(x, y)) \
    X(minimum, T, LZ_OP_MINIMUM, LZ_BINARY, lesser_##T(x, y)) \
    X(less, T, LZ_OP_LESS, LZ_ORDERED, -(x < y)) \
    X(less_equal, T, LZ_OP_LESS_EQUAL, LZ_ORDERED, -(x <= y))
#define LZ_SIMPLE_STAGES(X) \
    LZ_FLOAT_STAGES(X, f32) LZ_FLOAT_STAGES(X, f64) \
    LZ_SIGNLESS_STAGES(X, n32) LZ_SIGNLESS_STAGES(X, n64) \
    LZ_INTEGER_STAGES(X, i32) LZ_INTEGER_STAGES(X, i64) \
    LZ_INTEGER_STAGES(X, u32) LZ_INTEGER_STAGES(X, u64) \
    X(to_float32, i32, LZ_CAST_TO + LZ_FLOAT32, LZ_UNARY, __builtin_convertvector(x, f32)) \
    X(to_float32, u32, LZ_CAST_TO + LZ_FLOAT32, LZ_UNARY, __builtin_convertvector(x, f32)) \
    X(to_int32, f32, LZ_CAST_TO + LZ_INT32, LZ_UNARY, saturated(x)) \
    X(to_float16, f32, LZ_CAST_TO + LZ_FLOAT16, LZ_UNARY, from_halves(to_halves(x))) \
    X(to_bfloat16, f32, LZ_CAST_TO + LZ_BFLOAT16, LZ_UNARY, to_upper_halves(x) & 0xffff0000) \
    X(to_int8, n32, LZ_CAST_TO + LZ_INT8, LZ_UNARY, (i32)(x << 24) >> 24) \
    X(to_int16, n32, LZ_CAST_TO + LZ_INT16, LZ_UNARY, (i32)(x << 16) >> 16) \
    X(to_uint8, n32, LZ_CAST_TO + LZ_UINT8, LZ_UNARY, x & 0xff) \
    X(to_uint16, n32, LZ_CAST_TO + LZ_UINT16, LZ_UNARY, x & 0xffff)
#define LZ_FUNCTION_STAGES(X) \
    X(exp, f32, LZ_OP_EXP, LZ_UNARY, exp_form((u32)x, (u32)x).value) \
    X(tanh, f32, LZ_OP_TANH, LZ_UNARY, tanh_form((u32)x, (u32)x).value) \
    X(erf, f32, LZ_OP_ERF, LZ_UNARY, erf_form((u32)x, (u32)x).value)
#define LZ_ARITHMETIC_STAGES(X) LZ_SIMPLE_STAGES(X) LZ_FUNCTION_STAGES(X)

// X(function, dtype in memory, dtype held, size in memory, type held)
#define LZ_READ_STAGES(X) \
    X(read_bool, LZ_BOOL, LZ_BOOL, 1, i32) \
    X(read_int8, LZ_INT8, LZ_INT32, 1, i32) \
    X(read_uint8, LZ_UINT8, LZ_INT32, 1, i32) \
    X(read_int16, LZ_INT16, LZ_INT32, 2, i32) \
    X(read_uint16, LZ_UINT16, LZ_INT32, 2, i32) \
    X(read_float16, LZ_FLOAT16, LZ_FLOAT32, 2, f32) \
    X(read_bfloat16, LZ_BFLOAT16, LZ_FLOAT32, 2, f32) \
    X(read_int32_as_int64, LZ_INT32, LZ_INT64, 4, i64) \
    X(read_uint32_as_int64, LZ_UINT32, LZ_INT64, 4, i64) \
    X(read_int64_as_int32, LZ_INT64, LZ_INT32, 8, i32) \
    X(read_int32_as_float64, LZ_INT32, LZ_FLOAT64, 4, f64) \
    X(read_float32_as_float64, LZ_FLOAT32, LZ_FLOAT64, 4, f64) \
    X(read_float64_as_float32, LZ_FLOAT64, LZ_FLOAT32, 8, f32)

// X(function, dtypes in memory, their size, type held)
#define LZ_WRITE_STAGES(X) \
    X(write_8_bits, 1 << LZ_BOOL | 1 << LZ_INT8 | 1 << LZ_UINT8, 1, n32) \
    X(write_16_bits, 1 << LZ_INT16 | 1 << LZ_UINT16, 2, n32) \
    X(write_float16, 1 << LZ_FLOAT16, 2, f32) \
    X(write_bfloat16, 1 << LZ_BFLOAT16, 2, f32) \
    X(write_32_bits, LZ_TAKES_n32 | LZ_TAKES_f32, 4, n32) \
    X(write_64_bits, LZ_TAKES_n64 | LZ_TAKES_f64, 8, n64)

// X(name of the arithmetic, type, op). The extremes also have a lead stage.
#define LZ_EXTREMES_OF(X, T) X(maximum, T, LZ_OP_MAXIMUM) X(minimum, T, LZ_OP_MINIMUM)
#define LZ_SUMS_OF(X, T) X(add, T, LZ_OP_ADD) X(multiply, T, LZ_OP_MULTIPLY)
#define LZ_EXTREME_STAGES(X) \
    LZ_EXTREMES_OF(X, f32) LZ_EXTREMES_OF(X, i32) LZ_EXTREMES_OF(X, u32) \
    LZ_EXTREMES_OF(X, f64) LZ_EXTREMES_OF(X, i64) LZ_EXTREMES_OF(X, u64)
#define LZ_COMBINING_STAGES(X) \
    LZ_EXTREME_STAGES(X) LZ_SUMS_OF(X, f32) LZ_SUMS_OF(X, f64) LZ_SUMS_OF(X, n32) LZ_SUMS_OF(X, n64)
// clang-format on

// Each of these gives a row or a form, or -1 if there is none.
int lz_arithmetic_row(int op, lz_dtype dtype);
int lz_arithmetic_form(int row, const lz_source sources[3]);
int lz_read_row(lz_dtype from, lz_dtype to);
int lz_write_row(lz_dtype dtype);
int lz_combining_row(lz_combiner combine, lz_dtype dtype);

// Whether an arithmetic row's x and y may change places.
bool lz_row_commutes(int row);

// The name of the stage's row, or "" for a role that has none.
const char *lz_row_name(const lz_stage *stage);

// Where an arithmetic stage finds that operand.
lz_source lz_source_of(const lz_stage *stage, int operand);

#endif
