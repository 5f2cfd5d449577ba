// Recording a recipe and following one compute each derived value in the same way, by lz_compute,
// which also folds constants.
#include "codegen/ir/parameters.h"

static void append_derived(lz_parameters *parameters, const lz_derivation *derivation) {
    lz_word operands[3];
    for (int i = 0; i < 3; i++)
        operands[i] = derivation->parameters[i] == LZ_NONE
                          ? derivation->constants[i]
                          : parameters->values.items[derivation->parameters[i]];
    LZ_PUSH(parameters->arena, parameters->values, lz_compute(derivation->primitive, operands));
}

int lz_derive_parameter(lz_parameters *parameters, lz_derivation derivation) {
    lz_recipe *recipe = &parameters->recipe;
    const int given = parameters->values.count - recipe->derivations.count;
    const int number = lz_intern(&parameters->derivation_keys, &derivation, sizeof derivation);
    if (number == recipe->derivations.count) {
        LZ_PUSH(parameters->arena, recipe->derivations, derivation);
        append_derived(parameters, &derivation);
    }
    return given + number;
}

lz_word lz_assume_parameter(lz_parameters *parameters, int number) {
    const lz_word value = parameters->values.items[number];
    LZ_PUSH(parameters->arena, parameters->recipe.assumptions, (lz_assumption){number, value});
    return value;
}

void lz_limit_parameters(lz_parameters *parameters, lz_instruction *instructions, int count,
                         int64_t most) {
    for (lz_instruction *in = instructions; in < instructions + count; in++)
        if (in->code == LZ_IR_PARAMETER && most-- <= 0) {
            in->code = LZ_IR_CONSTANT;
            in->value = lz_assume_parameter(parameters, in->parameter);
        }
}

lz_recipe lz_copy_recipe(lz_arena *arena, lz_recipe recipe) {
    lz_recipe copy = {0};
    for (int i = 0; i < recipe.derivations.count; i++)
        LZ_PUSH(arena, copy.derivations, recipe.derivations.items[i]);
    for (int i = 0; i < recipe.assumptions.count; i++)
        LZ_PUSH(arena, copy.assumptions, recipe.assumptions.items[i]);
    return copy;
}

void lz_reserve_parameters(lz_parameters *parameters, int count) {
    for (int i = 0; i < count; i++)
        LZ_PUSH(parameters->arena, parameters->values, (lz_word){0});
    parameters->values.count -= count;
}

bool lz_follow_recipe(lz_parameters *parameters, const lz_recipe *recipe) {
    const int given = parameters->values.count;
    for (int i = 0; i < recipe->derivations.count; i++)
        append_derived(parameters, &recipe->derivations.items[i]);
    for (int i = 0; i < recipe->assumptions.count; i++) {
        const lz_assumption *assumed = &recipe->assumptions.items[i];
        if (parameters->values.items[assumed->parameter].u64 != assumed->value.u64) {
            parameters->values.count = given;
            return false;
        }
    }
    return true;
}
