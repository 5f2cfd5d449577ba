// Only ordinary values are lifted. A GEMM can take any of those as its factor, so no choice of the
// scheduler's depends on one.
#include "codegen/schedule/lift.h"

#include "graph/scalar/scalar.h"

bool lz_is_ordinary(const lz_node *constant) {
    const lz_dtype dtype = constant->dtype;
    const lz_scalar unsigned_zeros =
        lz_scalar_apply(LZ_OP_ADD, dtype, constant->as.value, (lz_scalar){0});
    return lz_scalar_is_normal(unsigned_zeros, dtype) &&
           !lz_same_scalar(unsigned_zeros, lz_scalar_from_int(1, dtype));
}

void lz_lift_constants(lz_arena *arena, lz_request *request) {
    lz_parameters *parameters = request->parameters = LZ_NEW(arena, lz_parameters, 1);
    parameters->arena = parameters->derivation_keys.arena = arena;
    for (int position = 0; position < request->walk.count; position++) {
        lz_node *node = request->walk.items[position];
        if (node->op != LZ_OP_CONSTANT || !lz_is_ordinary(node))
            continue;
        const int64_t number = parameters->values.count;
        LZ_PUSH(arena, parameters->values, node->as.value.re);
        LZ_PUSH(arena, parameters->values, node->as.value.im);
        node->as.value = (lz_scalar){0};
        node->numbers = lz_arena_copy(arena, &number, sizeof number);
        node->number_count = 1;
    }
}
