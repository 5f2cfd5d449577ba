// Takes a request, and lifts the values of its constants out into parameters (see ir/parameters.h).
// Requests that differ only in those values then have equal walks, and can share a schedule.
//
// A lifted constant is still a CONSTANT node. Its `value` is zero, and its one number is that of
// the parameter that holds its real part. The imaginary part comes next.
#ifndef LZ_CODEGEN_SCHEDULE_LIFT_H
#define LZ_CODEGEN_SCHEDULE_LIFT_H

#include "codegen/schedule/scheduler.h"

// Whether a constant is a normal number other than 1. That rules out 0, and so every bool.
bool lz_is_ordinary(const lz_node *constant);

// Changes the walk's nodes, and sets the request's parameters.
void lz_lift_constants(lz_arena *arena, lz_request *request);

static inline bool lz_is_lifted(const lz_node *constant) { return constant->number_count != 0; }

// A constant as three of a call's parameters: the bits of its two parts, and the number of the
// parameter that holds them instead, or LZ_NONE.
enum { LZ_NUMBERS_IN_SCALAR = 3 };

static inline void lz_pack_scalar(const lz_node *constant, int64_t *numbers) {
    numbers[0] = constant->as.value.re.i64;
    numbers[1] = constant->as.value.im.i64;
    numbers[2] = lz_is_lifted(constant) ? constant->numbers[0] : LZ_NONE;
}

// Before a run there are no parameters, and a lifted constant reads as zero.
static inline lz_scalar lz_unpack_scalar(const int64_t *numbers, const lz_word *parameters) {
    if (parameters && numbers[2] != LZ_NONE)
        return (lz_scalar){parameters[numbers[2]], parameters[numbers[2] + 1]};
    return (lz_scalar){{.i64 = numbers[0]}, {.i64 = numbers[1]}};
}

#endif
