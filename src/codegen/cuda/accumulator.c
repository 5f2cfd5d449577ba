// An accumulator is a scalar of the machine type, or for an arg reduction an lz_ranked pair of a
// value and its index. lz_combine in helpers.cuh does a team's shuffles and shared-memory exchange.
#include "codegen/cuda/accumulator.h"

const char *lz_accumulator_type(lz_emitter *e, int reduction) {
    const lz_instruction *all = e->kernel->instructions, *in = &all[reduction];
    if (in->code == LZ_IR_REDUCE)
        return lz_machine_type(in->dtype);
    return lz_string(e->arena, "lz_ranked<%s, %s>", lz_machine_type(all[in->operands[0]].dtype),
                     e->writer.index_type);
}

// An arg reduction starts at index 0. If no term beats the identity, then all terms equal it, and 0
// is the right answer.
static const char *identity_of(lz_emitter *e, int reduction) {
    const lz_instruction *all = e->kernel->instructions, *in = &all[reduction];
    const lz_dtype dtype = all[in->operands[0]].dtype;
    const char *literal = lz_literal(e->arena, dtype, lz_identity(in->combine, dtype));
    return in->code == LZ_IR_REDUCE ? literal : lz_string(e->arena, "{%s, 0}", literal);
}

const char *lz_in_lane(lz_emitter *e, const lz_cuda_accumulator *acc, const char *name) {
    return lz_string(e->arena, "%s%s", name, lz_subscript_for(acc->lanes, "[l]"));
}

const char *lz_declare_like(lz_emitter *e, const lz_cuda_accumulator *acc, const char *prefix) {
    const char *name = lz_fresh(&e->writer, prefix), *type = lz_accumulator_type(e, acc->reduction);
    const char *identity = identity_of(e, acc->reduction);
    if (acc->lanes == 1)
        lz_line(&e->writer, "%s %s = %s;", type, name, identity);
    else if (e->kernel->instructions[acc->reduction].combine == LZ_COMBINE_ADD)
        lz_line(&e->writer, "%s %s[%d] = {};", type, name, acc->lanes);
    else
        lz_line(&e->writer, "%s %s[%d];\nlz_fill(%s, %s);", type, name, acc->lanes, name, identity);
    return name;
}

static const char *name_prefix(const lz_instruction *reduction) {
    const bool ranked = reduction->code == LZ_IR_ARG_REDUCE;
    switch (reduction->combine) {
    case LZ_COMBINE_ADD: return "sum";
    case LZ_COMBINE_MULTIPLY: return "product";
    case LZ_COMBINE_MAXIMUM: return ranked ? "argmax" : "max";
    case LZ_COMBINE_MINIMUM: return ranked ? "argmin" : "min";
    }
    __builtin_unreachable();
}

lz_cuda_accumulator lz_start_accumulator(lz_emitter *e, int reduction, int lanes, bool looped) {
    const lz_instruction *in = &e->kernel->instructions[reduction];
    lz_cuda_accumulator acc = {.reduction = reduction, .lanes = lanes};
    acc.name = lz_declare_like(e, &acc, name_prefix(in));
    if (looped && in->combine == LZ_COMBINE_ADD && lz_is_kind(in->dtype, LZ_KIND_FLOAT))
        acc.compensation = lz_declare_like(e, &acc, "lost");
    lz_names *names = &e->names[reduction];
    names->accumulator = lz_in_lane(e, &acc, acc.name);
    names->value = in->code == LZ_IR_REDUCE
                       ? names->accumulator
                       : lz_string(e->arena, "int64_t(%s.place)", names->accumulator);
    return acc;
}

void lz_combine_over_team(lz_emitter *e, const lz_cuda_accumulator *acc, lz_team team) {
    const char *type = lz_accumulator_type(e, acc->reduction);
    if (team.size > 1)
        lz_line(&e->writer, "lz_combine<%d, %d, %d>(%s%s, [](%s a, %s b) { return %s; });",
                team.spacing, team.spacing * team.size, acc->lanes, acc->lanes > 1 ? "" : "&",
                acc->name, type, type, lz_combining(&e->kernel->instructions[acc->reduction]));
}
