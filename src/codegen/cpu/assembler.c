// The held block is the only register, as in an accumulator machine. Every new value is spilled at
// once to an array of its own, but its users take it from the register while it is still there.
// lz_allocate_scratch later drops the spills that nothing reads.
#include "codegen/cpu/assembler.h"

#include "base/numbers.h"

#include <assert.h>
#include <string.h>

int lz_new_cell(lz_assembler *as, lz_cell_origin origin) {
    LZ_PUSH(as->arena, as->cells, origin);
    LZ_PUSH(as->arena, as->arrays, (lz_array_use){.backing = LZ_NONE});
    return as->cells.count - 1;
}

int lz_result_cell(lz_assembler *as) {
    return lz_new_cell(as, (lz_cell_origin){.kind = LZ_CELL_RESULT});
}

int lz_function_cell(lz_assembler *as, lz_cell_kind kind, lz_primitive primitive) {
    return lz_new_cell(as, (lz_cell_origin){.kind = kind, .primitive = primitive});
}

int lz_pointer_cell(lz_assembler *as, int cell) {
    return lz_new_cell(as, (lz_cell_origin){.kind = LZ_CELL_POINTER, .number = cell});
}

int lz_scratch_cell(lz_assembler *as, int64_t bytes, int slope) {
    const lz_cell initial = {.index = as->scratch_bytes, .slope = slope};
    as->scratch_bytes += lz_round_up(bytes, 64);
    return lz_new_cell(as, (lz_cell_origin){.kind = LZ_CELL_SCRATCH, .initial = initial});
}

lz_location lz_scalar_result(lz_assembler *as, int width) {
    return (lz_location){lz_result_cell(as), width, true};
}

lz_location lz_constant_scalar(lz_assembler *as, lz_dtype machine, lz_word word) {
    const lz_cell_origin origin = {
        .kind = LZ_CELL_CONSTANT, .initial.word = word, .dtype = machine};
    return (lz_location){lz_new_cell(as, origin), lz_width(machine), true};
}

lz_location lz_integer_scalar(lz_assembler *as, int64_t number) {
    return lz_constant_scalar(as, LZ_INT64, (lz_word){.i64 = number});
}

lz_location lz_new_array(lz_assembler *as, int width) {
    const int cell = lz_new_cell(as, (lz_cell_origin){.kind = LZ_CELL_SCRATCH});
    as->arrays.items[cell].width = width;
    return (lz_location){cell, width, false};
}

lz_operation *lz_add_operation(lz_assembler *as, lz_opcode code, int out) {
    LZ_PUSH(as->arena, as->operations,
            (lz_operation){code, out, LZ_NONE, LZ_NONE, LZ_NONE, .function = LZ_NONE,
                           .shape = as->shape, .at.base = LZ_NONE});
    return &as->operations.items[as->operations.count - 1];
}

static bool have_same_terms(const lz_affine *a, const lz_affine *b) {
    return a->base == b->base && a->slope == b->slope && a->term_count == b->term_count &&
           lz_are_same_terms(a->terms, b->terms, a->term_count);
}

void lz_share_sums(lz_assembler *as) {
    enum { REMEMBERED = 16 };
    const lz_operation *known[REMEMBERED];
    int count = 0;
    for (int i = 0; i < as->operations.count; i++) {
        lz_operation *op = &as->operations.items[i];
        count = op->code == LZ_DO_LOOP || op->code == LZ_DO_REPEAT ? 0 : count;
        i += op->code == LZ_DO_ASSEMBLE ? op->pieces.length : 0;
        if (op->code == LZ_DO_BIND || op->code == LZ_DO_FETCH)
            op->c = lz_result_cell(as);
        else if (op->code != LZ_DO_SUM)
            continue;
        int k = 0;
        while (k < count && !have_same_terms(&known[k]->at, &op->at))
            k++;
        if (k < count)
            op->at = (lz_affine){.offset = op->at.offset - known[k]->at.offset,
                                 .base = known[k]->code == LZ_DO_SUM ? known[k]->out : known[k]->c};
        else if (op->at.term_count && count < REMEMBERED)
            known[count++] = op;
    }
}

void lz_close_chain(lz_assembler *as) {
    if (as->width) {
        lz_operation *run = lz_add_operation(as, LZ_DO_CHAIN, LZ_NONE);
        run->shape = as->chain_shape;
        run->chain.first = as->first_stage;
        run->chain.length = as->stages.count - as->first_stage;
        run->chain.block = lz_block_lanes(as->vector_bytes, as->width);
        run->chain.whole = as->whole;
    }
    as->first_stage = as->stages.count;
    as->width = 0;
    as->held = LZ_NONE;
}

static bool chain_has_shape(const lz_assembler *as) {
    return as->chain_shape.lanes == as->shape.lanes && as->chain_shape.gap == as->shape.gap;
}

static void use_width(lz_assembler *as, int width) {
    if (as->width != width || !chain_has_shape(as))
        lz_close_chain(as);
    as->chain_shape = as->shape;
    as->width = width;
}

lz_stage lz_stage_of(lz_role role, int row, int first_cell) {
    assert(row >= 0);
    return (lz_stage){role, row, 0, {first_cell, LZ_NONE, LZ_NONE, LZ_NONE, LZ_NONE}};
}

lz_stage lz_save_to(int cell) { return lz_stage_of(LZ_STAGE_SAVE, 0, cell); }

void lz_add_stage(lz_assembler *as, int width, lz_stage stage) {
    use_width(as, width);
    LZ_PUSH(as->arena, as->stages, stage);
}

lz_location lz_produce(lz_assembler *as, int width, lz_stage stage) {
    const lz_location result = lz_new_array(as, width);
    lz_add_stage(as, width, stage);
    lz_add_stage(as, width, lz_save_to(result.cell));
    as->held = result.cell;
    return result;
}

static lz_source source_in_memory(lz_location value) {
    return value.scalar ? LZ_SOURCE_S : LZ_SOURCE_M;
}

// Loads a value into the registers, unless it is there already.
static void hold(lz_assembler *as, lz_location value) {
    use_width(as, value.width);
    if (as->held == value.cell)
        return;
    const int row = lz_arithmetic_row(LZ_COPY, lz_integer_of(value.width, false));
    lz_stage stage = lz_stage_of(LZ_STAGE_ARITHMETIC, row, value.cell);
    stage.mode = lz_arithmetic_mode(row, (lz_source[3]){source_in_memory(value)});
    lz_add_stage(as, value.width, stage);
    as->held = value.cell;
}

// The last index in the open chain at which an inserted stage would find the value held, or -1.
static int last_held(const lz_assembler *as, lz_location value) {
    const lz_stage *stages = as->stages.items;
    for (int at = as->stages.count - 1; at >= as->first_stage; at--) {
        if ((stages[at].role != LZ_STAGE_SAVE && stages[at].role != LZ_STAGE_CALL) ||
            stages[at].cells[0] != value.cell)
            continue;
        do
            at++;
        while (at < as->stages.count && !lz_gives_value(stages[at].role));
        return at;
    }
    return -1;
}

static void insert(lz_assembler *as, int at, lz_stage stage) {
    LZ_PUSH(as->arena, as->stages, stage);
    lz_stage *stages = as->stages.items;
    memmove(&stages[at + 1], &stages[at], (size_t)(as->stages.count - 1 - at) * sizeof stage);
    stages[at] = stage;
}

void lz_prepend_stage(lz_assembler *as, int chain, lz_stage stage) {
    lz_operation *operations = as->operations.items;
    insert(as, operations[chain].chain.first, stage);
    operations[chain].chain.length++;
    for (int i = chain + 1; i < as->operations.count; i++)
        if (operations[i].code == LZ_DO_CHAIN)
            operations[i].chain.first++;
    as->first_stage++;
}

void lz_move_operations(lz_assembler *as, int first, int place) {
    lz_operation *operations = as->operations.items;
    const size_t moved = (size_t)(as->operations.count - first) * sizeof *operations;
    const void *copy = lz_arena_copy(as->arena, operations + first, moved);
    memmove((char *)(operations + place) + moved, operations + place,
            (size_t)(first - place) * sizeof *operations);
    memcpy(operations + place, copy, moved);
}

void lz_consume(lz_assembler *as, lz_location value, lz_stage stage, bool early) {
    const int at = early && as->width == value.width ? last_held(as, value) : -1;
    if (at < 0)
        hold(as, value);
    insert(as, at < 0 ? as->stages.count : at, stage);
}

lz_location lz_add_narrower(lz_assembler *as, lz_location sum, lz_location term, bool is_signed) {
    const int row =
        lz_read_row(lz_integer_of(term.width, is_signed), lz_integer_of(sum.width, true));
    lz_stage stage = lz_stage_of(LZ_STAGE_READ, row, term.cell);
    stage.mode = 1;
    hold(as, sum);
    return lz_produce(as, sum.width, stage);
}

lz_location lz_copy_value(lz_assembler *as, lz_location value) {
    const lz_location copy = lz_new_array(as, value.width);
    lz_consume(as, value, lz_save_to(copy.cell), false);
    as->held = copy.cell;
    return copy;
}

// A chain of another shape cannot be what computes the value, so it may stay open.
lz_location lz_finished_array(lz_assembler *as, lz_location value) {
    if (value.scalar || as->arrays.items[value.cell].may_repeat)
        value = lz_copy_value(as, value);
    if (chain_has_shape(as))
        lz_close_chain(as);
    return value;
}

// Makes the stage that takes the operands in the mask `from_registers` from the held block, and the
// rest from their cells. Returns false if the row has no such addressing mode.
static bool find_mode(int row, const lz_location *operands, int count, int from_registers,
                      lz_stage *stage) {
    lz_source sources[3] = {0};
    *stage = lz_stage_of(LZ_STAGE_ARITHMETIC, row, LZ_NONE);
    for (int k = 0; k < count; k++) {
        const bool held = from_registers >> k & 1;
        sources[k] = held ? LZ_SOURCE_H : source_in_memory(operands[k]);
        stage->cells[k] = held ? LZ_NONE : operands[k].cell;
    }
    stage->mode = lz_arithmetic_mode(row, sources);
    return stage->mode >= 0;
}

// Prefers the modes that take the most from the registers, swapping x and y if the row commutes.
static bool find_best_mode(const lz_assembler *as, int row, const lz_location *operands, int count,
                           lz_stage *stage) {
    const lz_location swapped[3] = {operands[count > 1], operands[0], operands[count - 1]};
    static const int preferred[] = {3, 1, 2, 4,
                                    0}; // masks of held operands: x and y, x, y, z, none
    for (int i = 0; i < LZ_COUNT_OF(preferred); i++) {
        const int from_registers = preferred[i];
        for (int order = 0; order < 1 + lz_row_commutes(row); order++) {
            const lz_location *in = order ? swapped : operands;
            int held = 0;
            for (int k = 0; k < count; k++)
                held |= (in[k].cell == as->held) << k;
            if ((from_registers & ~held) == 0 && find_mode(row, in, count, from_registers, stage))
                return true;
        }
    }
    return false;
}

lz_location lz_arithmetic(lz_assembler *as, int row, const lz_location *operands, int count) {
    lz_stage stage;
    int width = operands[0].width;
    for (int k = 1; k < count; k++)
        width = operands[k].scalar ? width : operands[k].width;
    use_width(as, width);
    if (!find_best_mode(as, row, operands, count, &stage)) {
        hold(as, (lz_location){operands[0].cell, width, operands[0].scalar});
        find_best_mode(as, row, operands, count, &stage);
    }
    assert(stage.mode >= 0);
    return lz_produce(as, width, stage);
}
