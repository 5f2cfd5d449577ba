// Expands the tables of stages.h into arrays of rows, and searches them. The runtime expands the
// same tables into arrays of functions, so a row's number means the same on both sides.
#include "codegen/cpu/stages.h"

#include "base/arena.h"

typedef struct row {
    const char *name;
    int key;                           // an op, or the dtype that a read or a write gives
    int takes;                         // a bit for each dtype that it accepts
    unsigned char modes[LZ_MAX_MODES]; // two bits for the source of each operand
} row;

#define MODE(x, y, z) ((x) | (y) << 2 | (z) << 4)
#define AS_MODE(stage, x, y, z) MODE(LZ_SOURCE_##x, LZ_SOURCE_##y, LZ_SOURCE_##z),
#define AS_ARITHMETIC(name, T, op, modes, expression) \
    {#name "." #T, op, LZ_TAKES_##T, {modes(AS_MODE, name)}},
#define AS_READ(function, from, to, size, T) {#function, to, 1 << (from), {0}},
#define AS_WRITE(function, stored, held, size, T) {#function, stored, 1 << (held), {0}},
#define AS_COMBINING(name, T, op) {#name "." #T, op, LZ_TAKES_##T, {0}},

static const row arithmetic[] = {LZ_ARITHMETIC_STAGES(AS_ARITHMETIC)};
static const row reads[] = {LZ_READ_STAGES(AS_READ)};
static const row writes[] = {LZ_WRITE_STAGES(AS_WRITE)};
static const row combining[] = {LZ_COMBINING_STAGES(AS_COMBINING)};

static int find(const row *rows, int count, int key, lz_dtype dtype) {
    for (int i = 0; i < count; i++)
        if (rows[i].key == key && (rows[i].takes >> dtype & 1))
            return i;
    return -1;
}

lz_dtype lz_integer_of(int width, bool is_signed) {
    switch (width) {
    case 1: return is_signed ? LZ_INT8 : LZ_UINT8;
    case 2: return is_signed ? LZ_INT16 : LZ_UINT16;
    case 4: return is_signed ? LZ_INT32 : LZ_UINT32;
    default: return is_signed ? LZ_INT64 : LZ_UINT64;
    }
}

int lz_arithmetic_row(int op, lz_dtype dtype) {
    return find(arithmetic, LZ_COUNT_OF(arithmetic), op, dtype);
}

int lz_arithmetic_mode(int row, const lz_source sources[3]) {
    for (int i = 0; i < LZ_MAX_MODES; i++)
        if (arithmetic[row].modes[i] == MODE(sources[0], sources[1], sources[2]))
            return i;
    return -1;
}

int lz_read_row(lz_dtype from, lz_dtype to) { return find(reads, LZ_COUNT_OF(reads), to, from); }

int lz_write_row(lz_dtype stored, int width) {
    const bool converts = stored == LZ_FLOAT16 || stored == LZ_BFLOAT16;
    return find(writes, LZ_COUNT_OF(writes),
                converts ? stored : lz_integer_of(lz_dtypes[stored].size, true),
                lz_integer_of(width, true));
}

int lz_combining_row(lz_combiner combine, lz_dtype dtype) {
    switch (combine) { // each needs rows of LZ_COMBINING_STAGES
    case LZ_COMBINE_ADD:
    case LZ_COMBINE_MULTIPLY:
    case LZ_COMBINE_MAXIMUM:
    case LZ_COMBINE_MINIMUM:
        return find(combining, LZ_COUNT_OF(combining), lz_combining_op(combine), dtype);
    }
    return -1;
}

bool lz_row_commutes(int row) {
    const int key = arithmetic[row].key, op = key >> 16 ? (key >> 16) - 1 : key;
    if (op == LZ_OP_MAXIMUM || op == LZ_OP_MINIMUM) // between +0 and -0, the second operand wins
        return !(arithmetic[row].takes & (LZ_TAKES_f32 | LZ_TAKES_f64));
    return op < LZ_OP_COUNT && (lz_ops[op].traits & LZ_COMMUTES);
}

int lz_stage_cost(const lz_stage *stage) {
    if (stage->role == LZ_STAGE_ARITHMETIC && arithmetic[stage->row].key < LZ_OP_COUNT)
        return lz_ops[arithmetic[stage->row].key].cost;
    return stage->role == LZ_STAGE_CALL ? lz_ops[LZ_OP_LOG].cost : stage->role != LZ_STAGE_SAVE;
}

const char *lz_row_name(const lz_stage *stage) {
    switch (stage->role) {
    case LZ_STAGE_ARITHMETIC: return arithmetic[stage->row].name;
    case LZ_STAGE_READ: return reads[stage->row].name;
    case LZ_STAGE_WRITE: return writes[stage->row].name;
    case LZ_STAGE_MERGE:
    case LZ_STAGE_COLLAPSE:
    case LZ_STAGE_TOTAL:
    case LZ_STAGE_LEAD: return combining[stage->row].name;
    default: return "";
    }
}

lz_source lz_source_of(const lz_stage *stage, int operand) {
    return (lz_source)(arithmetic[stage->row].modes[stage->mode] >> 2 * operand & 3);
}
