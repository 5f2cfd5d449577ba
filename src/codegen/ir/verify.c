// Checks the loop tree, then the scope and type of each operand, and last the stores for races
// between iterations. Both back ends rely on these invariants without checking them.
#include "base/verify.h"
#include "base/numbers.h"
#include "codegen/ir/verify.h"

static const char *verify_loops(const lz_kernel *kernel) {
    LZ_REQUIRE(kernel->loop_count > 0 && kernel->loops[0].trips == 1, "loop 0 runs once");
    for (int i = 1; i < kernel->loop_count; i++) {
        const lz_loop *loop = &kernel->loops[i];
        LZ_REQUIRE(loop->parent >= 0 && loop->parent < i, "a loop comes after its parent");
        const lz_loop *parent = &kernel->loops[loop->parent];
        LZ_REQUIRE(loop->extent >= 2 && loop->depth == parent->depth + 1 &&
                       loop->depth <= LZ_MAX_LOOP_DEPTH &&
                       loop->trips == lz_capped_product(parent->trips, loop->extent),
                   "a loop's depth and trips follow from its parent's");
    }
    return NULL;
}

static const char *verify_inputs(const lz_kernel *kernel, int number) {
    const lz_instruction *in = &kernel->instructions[number];
    LZ_REQUIRE(in->loop >= 0 && in->loop < kernel->loop_count, "an instruction sits in a loop");
    if (lz_is_reduction(in->code))
        LZ_REQUIRE(in->over != in->loop && in->over < kernel->loop_count &&
                       lz_loop_within(kernel->loops, in->over, in->loop),
                   "a reduction runs over loops inside its own");
    const int reads_in = lz_is_reduction(in->code) ? in->over : in->loop;
    for (int n = 0, input; (input = lz_input(in, n)) != LZ_NONE; n++) {
        LZ_REQUIRE(input >= 0 && input < number, "an instruction comes after its inputs");
        LZ_REQUIRE(lz_loop_within(kernel->loops, reads_in, kernel->instructions[input].loop),
                   "an input sits in its reader's loop or around it");
    }
    return NULL;
}

static bool is_value_of(const lz_kernel *kernel, int operand, lz_dtype dtype) {
    return operand != LZ_NONE && lz_is_value(kernel->instructions[operand].code) &&
           kernel->instructions[operand].dtype == dtype;
}

static bool is_index(const lz_kernel *kernel, int operand) {
    return operand != LZ_NONE && kernel->instructions[operand].code == LZ_IR_INDEX;
}

static const char *verify_index(const lz_kernel *kernel, const lz_instruction *index) {
    int64_t low = index->offset, high = index->offset;
    for (int i = 0; i < index->term_count; i++) {
        const lz_instruction *atom = &kernel->instructions[index->terms[i].atom];
        const int64_t coefficient = index->terms[i].coefficient;
        LZ_REQUIRE(lz_is_atom(atom->code) && coefficient, "an index is a sum of atoms");
        low = lz_multiply_add(coefficient, coefficient > 0 ? atom->low : atom->high, low);
        high = lz_multiply_add(coefficient, coefficient > 0 ? atom->high : atom->low, high);
    }
    LZ_REQUIRE(index->low <= low && high <= index->high, "an index's range covers its atoms'");
    return NULL;
}

static const char *verify_access(const lz_kernel *kernel, const lz_instruction *access) {
    LZ_REQUIRE(access->buffer >= 0 && access->buffer < kernel->buffer_count &&
                   is_index(kernel, access->operands[0]),
               "an access has a buffer and an index");
    const lz_kernel_buffer *buffer = &kernel->buffers[access->buffer];
    LZ_REQUIRE(lz_dtypes[buffer->dtype].machine == access->dtype &&
                   (access->code == LZ_IR_LOAD ? buffer->read : buffer->written),
               "a buffer says how it is accessed");
    return NULL;
}

static const char *verify_operands(const lz_kernel *kernel, const lz_instruction *in) {
    const int a = in->operands[0], b = in->operands[1], c = in->operands[2];
    LZ_REQUIRE(!lz_is_atom(in->code) || (0 <= in->low && in->low <= in->high),
               "an atom is never negative");
    switch (in->code) {
    case LZ_IR_VARIABLE:
        LZ_REQUIRE(in->low == 0 && in->high == kernel->loops[in->loop].extent - 1,
                   "a variable ranges over its loop");
        return NULL;
    case LZ_IR_QUOTIENT:
    case LZ_IR_REMAINDER:
        LZ_REQUIRE(is_index(kernel, a) && kernel->instructions[a].low >= 0 && in->divisor > 0,
                   "only an index that is never negative is divided");
        return NULL;
    case LZ_IR_CLAMP:
    case LZ_IR_POSITION:
    case LZ_IR_MASK:
        LZ_REQUIRE(is_index(kernel, a), "a clamp, position or mask reads an index");
        return NULL;
    case LZ_IR_LOADED:
        LZ_REQUIRE(is_value_of(kernel, a, LZ_INT64), "a loaded atom reads an int64");
        return NULL;
    case LZ_IR_INDEX: return verify_index(kernel, in);
    case LZ_IR_CONSTANT:
    case LZ_IR_PARAMETER: return NULL;
    case LZ_IR_LOAD: return verify_access(kernel, in);
    case LZ_IR_RANDOM:
        LZ_REQUIRE(is_index(kernel, a) && is_value_of(kernel, b, LZ_UINT64),
                   "a draw has a position and a seed");
        return NULL;
    case LZ_IR_APPLY:
        LZ_REQUIRE(lz_plain_lanes(in->primitive) &&
                       in->dtype == lz_dtypes[in->primitive.to].machine,
                   "only primitives are applied");
        for (int k = 0; k < lz_ops[in->primitive.op].arity; k++) {
            const bool is_condition = in->primitive.op == LZ_OP_WHERE && k == 0;
            LZ_REQUIRE(is_value_of(kernel, in->operands[k],
                                   is_condition ? LZ_BOOL : lz_dtypes[in->primitive.from].machine),
                       "a primitive's operands have its dtype");
        }
        return NULL;
    case LZ_IR_GUARD:
        LZ_REQUIRE(is_value_of(kernel, a, in->dtype) && is_value_of(kernel, b, LZ_BOOL) &&
                       (c == LZ_NONE || is_value_of(kernel, c, LZ_INT64)),
                   "a guard passes a value on, given a bool");
        return NULL;
    case LZ_IR_REDUCE:
        LZ_REQUIRE(is_value_of(kernel, a, in->dtype), "a reduction has its operand's dtype");
        return NULL;
    case LZ_IR_ARG_REDUCE:
        LZ_REQUIRE(kernel->loops[in->over].parent == in->loop,
                   "an arg reduction runs over one loop");
        return NULL;
    case LZ_IR_STORE:
        LZ_REQUIRE(lz_loop_within(kernel->loops, kernel->result_loop, in->loop) &&
                       is_value_of(kernel, b, in->dtype) &&
                       (c == LZ_NONE || is_value_of(kernel, c, LZ_BOOL)),
                   "a store sits in the result's loop or around it, and has its value's dtype");
        return verify_access(kernel, in);
    }
    return "an instruction has a known code";
}

// If a store's index lacked the counter of one of the loops around it, all iterations of that loop
// would store to the same address.
static bool moves_with_every_loop(const lz_kernel *kernel, const lz_instruction *store) {
    const lz_instruction *index = &kernel->instructions[store->operands[0]];
    int moving = 0;
    for (int i = 0; i < index->term_count; i++)
        moving += kernel->instructions[index->terms[i].atom].code == LZ_IR_VARIABLE;
    return moving == kernel->loops[store->loop].depth;
}

static bool innermost_stores_to(const lz_kernel *kernel, int buffer, int index) {
    for (int i = kernel->instruction_count - 1; i >= 0; i--) {
        const lz_instruction *in = &kernel->instructions[i];
        if (in->code == LZ_IR_STORE && in->buffer == buffer && in->operands[0] == index)
            return in->loop == kernel->result_loop;
    }
    return false;
}

// A back end may run iterations in any order and may repeat a pass, so no iteration may depend on
// an element that another one stores.
static const char *verify_stores(lz_arena *scratch, const lz_kernel *kernel) {
    // Marks each load from a buffer that the kernel writes, and everything computed from one.
    bool *overwritten = LZ_NEW(scratch, bool, kernel->instruction_count);
    for (int i = 0; i < kernel->instruction_count; i++) {
        const lz_instruction *in = &kernel->instructions[i];
        if (in->code == LZ_IR_LOAD && kernel->buffers[in->buffer].written) {
            LZ_REQUIRE(innermost_stores_to(kernel, in->buffer, in->operands[0]),
                       "an iteration reads only the part of a result that it stores itself");
            overwritten[i] = true;
        }
        for (int n = 0, input; (input = lz_input(in, n)) != LZ_NONE; n++)
            overwritten[i] |= overwritten[input];
        LZ_REQUIRE(!lz_is_reduction(in->code) || !overwritten[i] ||
                       lz_loop_within(kernel->loops, in->loop, kernel->result_loop),
                   "no reduction reads what other iterations store");
        LZ_REQUIRE(in->code != LZ_IR_STORE || moves_with_every_loop(kernel, in),
                   "no two iterations store to one place");
    }
    return NULL;
}

const char *lz_verify_kernel(lz_arena *scratch, const lz_kernel *kernel) {
    const char *broken = verify_loops(kernel);
    for (int i = 0; i < kernel->instruction_count && !broken; i++) {
        broken = verify_inputs(kernel, i);
        if (!broken)
            broken = verify_operands(kernel, &kernel->instructions[i]);
    }
    return broken ? broken : verify_stores(scratch, kernel);
}
