// The reference evaluator: one scalar at a time, each on demand.
#include "reference.h"

#include "graph/scalar/arithmetic.h"

#include <stdlib.h>
#include <string.h>

// A value is remembered for as long as its loop stays in the same turn.
typedef struct evaluator {
    const lz_kernel *kernel;
    void *const *buffers;
    struct turn {
        int64_t counter, serial;
    } * turns;
    struct memo {
        lz_word value;
        int64_t serial;
    } * memos;
    int64_t serials;
    lz_fault_kind fault;
} evaluator;

typedef struct running {
    const lz_instruction *in;
    lz_word total;
    int64_t place;
} running;

static lz_word value_of(evaluator *e, int instruction);

static char *place_of(evaluator *e, const lz_instruction *in) {
    const lz_kernel_buffer *buffer = &e->kernel->buffers[in->buffer];
    return (char *)e->buffers[buffer->slot] +
           value_of(e, in->operands[0]).i64 * lz_dtypes[buffer->dtype].size;
}

static lz_word load(evaluator *e, const lz_instruction *in) {
    const lz_dtype dtype = e->kernel->buffers[in->buffer].dtype;
    lz_word word = {0};
    memcpy(&word, place_of(e, in), (size_t)lz_dtypes[dtype].size);
    switch (dtype) {
    case LZ_BOOL: word.i32 = word.i32 != 0; break;
    case LZ_INT8: word.i32 = (word.i32 ^ 0x80) - 0x80; break;
    case LZ_INT16: word.i32 = (word.i32 ^ 0x8000) - 0x8000; break;
    case LZ_FLOAT16: word.f32 = lz_from_float16((uint16_t)word.u32); break;
    case LZ_BFLOAT16: word.f32 = lz_from_bfloat16((uint16_t)word.u32); break;
    default: break;
    }
    return word;
}

static void store_all(evaluator *e, void *loop) {
    for (int i = 0; i < e->kernel->instruction_count; i++) {
        const lz_instruction *in = &e->kernel->instructions[i];
        if (in->code != LZ_IR_STORE || in->loop != *(const int *)loop ||
            (in->operands[2] != LZ_NONE && !value_of(e, in->operands[2]).i32))
            continue;
        const lz_dtype dtype = e->kernel->buffers[in->buffer].dtype;
        lz_word word = value_of(e, in->operands[1]);
        if (dtype == LZ_FLOAT16 || dtype == LZ_BFLOAT16)
            word.u32 = dtype == LZ_FLOAT16 ? lz_to_float16(word.f32) : lz_to_bfloat16(word.f32);
        memcpy(place_of(e, in), &word, (size_t)lz_dtypes[dtype].size);
    }
}

// Calls `body` for each turn of the loops below `outer` down to `inner`.
static void for_each(evaluator *e, int outer, int inner, void (*body)(evaluator *, void *),
                     void *state) {
    if (outer == inner) {
        body(e, state);
        return;
    }
    int loop = inner;
    while (e->kernel->loops[loop].parent != outer)
        loop = e->kernel->loops[loop].parent;
    const struct turn interrupted = e->turns[loop];
    for (int64_t i = 0; i < e->kernel->loops[loop].extent; i++) {
        e->turns[loop] = (struct turn){i, ++e->serials};
        for_each(e, loop, inner, body, state);
    }
    e->turns[loop] = interrupted;
}

static lz_word binary(lz_op op, lz_dtype dtype, lz_word a, lz_word b) {
    return lz_compute((lz_primitive){op, dtype, dtype}, (lz_word[3]){a, b});
}

static void accumulate(evaluator *e, void *state) {
    running *r = state;
    const lz_dtype own = e->kernel->instructions[r->in->operands[0]].dtype;
    const lz_dtype dtype = own == LZ_BOOL ? LZ_INT32 : own;
    const lz_word before = r->total;
    r->total =
        binary(lz_combining_op(r->in->combine), dtype, before, value_of(e, r->in->operands[0]));
    if (binary(LZ_OP_EQUAL, dtype, before, before).i32 &&
        !binary(LZ_OP_EQUAL, dtype, before, r->total).i32)
        r->place = e->turns[r->in->over].counter;
}

static lz_word reduce(evaluator *e, const lz_instruction *in) {
    running r = {in, lz_identity(in->combine, e->kernel->instructions[in->operands[0]].dtype), 0};
    for_each(e, in->loop, in->over, accumulate, &r);
    return in->code == LZ_IR_REDUCE ? r.total : (lz_word){.i64 = r.place};
}

static lz_word draw(lz_dtype dtype, uint64_t position, uint64_t seed) {
    const uint64_t first = dtype == LZ_UINT64 ? 2 * position : position;
    const lz_philox_block block = lz_philox(seed, first / 4);
    const uint64_t high = dtype == LZ_UINT64 ? block.words[first % 4 + 1] : 0;
    return (lz_word){.u64 = high << 32 | block.words[first % 4]};
}

static lz_word compute(evaluator *e, const lz_instruction *in) {
    lz_word x[3] = {{0}};
    if (lz_is_reduction(in->code))
        return reduce(e, in);
    for (int k = 0; k < 3 && in->code != LZ_IR_INDEX && in->operands[k] != LZ_NONE; k++)
        x[k] = value_of(e, in->operands[k]);
    const int64_t a = x[0].i64;
    switch (in->code) {
    case LZ_IR_VARIABLE: return (lz_word){.i64 = e->turns[in->loop].counter};
    case LZ_IR_QUOTIENT: return (lz_word){.i64 = a / in->divisor};
    case LZ_IR_REMAINDER: return (lz_word){.i64 = a % in->divisor};
    case LZ_IR_CLAMP:
    case LZ_IR_LOADED: return (lz_word){.i64 = a < in->low ? in->low : a > in->high ? in->high : a};
    case LZ_IR_INDEX:
        x[0].i64 = in->offset;
        for (int i = 0; i < in->term_count; i++)
            x[0].i64 += in->terms[i].coefficient * value_of(e, in->terms[i].atom).i64;
        return x[0];
    case LZ_IR_CONSTANT: return in->value;
    case LZ_IR_MASK: return (lz_word){.i64 = a >= 0};
    case LZ_IR_LOAD: return load(e, in);
    case LZ_IR_RANDOM: return draw(in->dtype, x[0].u64, x[1].u64);
    case LZ_IR_APPLY: return lz_compute(in->primitive, x);
    case LZ_IR_GUARD: e->fault = x[1].i32 ? e->fault : in->fault->kind; return x[0];
    default: return x[0];
    }
}

static lz_word value_of(evaluator *e, int instruction) {
    const lz_instruction *in = &e->kernel->instructions[instruction];
    if (e->memos[instruction].serial != e->turns[in->loop].serial) {
        const lz_word value = compute(e, in);
        e->memos[instruction] = (struct memo){value, e->turns[in->loop].serial};
    }
    return e->memos[instruction].value;
}

lz_fault_kind reference_run(const lz_kernel *kernel, void *const *buffers) {
    evaluator e = {kernel,
                   buffers,
                   calloc((size_t)kernel->loop_count, sizeof *e.turns),
                   calloc((size_t)kernel->instruction_count, sizeof *e.memos),
                   1,
                   LZ_FAULT_NONE};
    e.turns[0].serial = 1;
    for (int loop = kernel->result_loop; loop != LZ_NONE; loop = kernel->loops[loop].parent)
        for_each(&e, 0, loop, store_all, &loop);
    free(e.turns);
    free(e.memos);
    return e.fault;
}
