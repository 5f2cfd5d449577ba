// Array loops from SLEEF, for the arguments that lazuli's own formulas leave. These are its
// deterministic variants, since in the others a lane's result can depend on its neighbours.
// Arguments for which SLEEF can exceed 4 ULP go to the C library, as does everything in a build
// without SLEEF.
#include "runtime/cpu/functions/formulas.h"

#if defined(LZ_HAVE_SLEEF)
#include <sleef.h>
#endif

// From version 4 every function is deterministic, and the prefixes that said so are gone. A default
// build of it also lacks the variants for processors without FMA.
#if defined(LZ_HAVE_SLEEF) && (defined(__x86_64__) || defined(__aarch64__)) && \
    (SLEEF_VERSION_MAJOR < 4 || defined(__aarch64__) || LZ_VECTOR_BYTES > 16)

#include <float.h>

#if SLEEF_VERSION_MAJOR >= 4
#define DETERMINISTIC(name) Sleef_##name
#elif defined(__aarch64__) || LZ_VECTOR_BYTES > 16
#define DETERMINISTIC(name) Sleef_finz_##name
#else
#define DETERMINISTIC(name) Sleef_cinz_##name
#endif

#if defined(__aarch64__)
#define SLEEF32(name, error) DETERMINISTIC(name##f4_##error##advsimd)
#define SLEEF64(name, error) DETERMINISTIC(name##d2_##error##advsimd)
#elif LZ_VECTOR_BYTES == 64
#define SLEEF32(name, error) DETERMINISTIC(name##f16_##error##avx512f)
#define SLEEF64(name, error) DETERMINISTIC(name##d8_##error##avx512f)
#elif LZ_VECTOR_BYTES == 32
#define SLEEF32(name, error) DETERMINISTIC(name##f8_##error##avx2)
#define SLEEF64(name, error) DETERMINISTIC(name##d4_##error##avx2)
#else
#define SLEEF32(name, error) DETERMINISTIC(name##f4_##error##sse2)
#define SLEEF64(name, error) DETERMINISTIC(name##d2_##error##sse2)
#endif

// X(op, name, SLEEF's error bound in tenths of a ULP, operands, the largest magnitude that it is
//   trusted with in float32 and in float64)
// clang-format off
#define FUNCTIONS(X) \
    X(LZ_OP_ACOS, acos, u35, (x), INFINITY, INFINITY) \
    X(LZ_OP_ACOSH, acosh, u10, (x), 1e19F, 1e154) \
    X(LZ_OP_ASIN, asin, u35, (x), INFINITY, INFINITY) \
    X(LZ_OP_ASINH, asinh, u10, (x), 1e19F, 1e154) \
    X(LZ_OP_ATAN, atan, u35, (x), INFINITY, INFINITY) \
    X(LZ_OP_ATAN2, atan2, u35, (x, y), INFINITY, INFINITY) \
    X(LZ_OP_ATANH, atanh, u10, (x), INFINITY, INFINITY) \
    X(LZ_OP_CBRT, cbrt, u10, (x), INFINITY, INFINITY) \
    X(LZ_OP_COS, cos, u35, (x), INFINITY, INFINITY) \
    X(LZ_OP_COSH, cosh, u35, (x), 88, 709) \
    X(LZ_OP_EXP2, exp2, u10, (x), INFINITY, INFINITY) \
    X(LZ_OP_EXPM1, expm1, u10, (x), 88, 709) \
    X(LZ_OP_LOG, log, u35, (x), INFINITY, INFINITY) \
    X(LZ_OP_LOG10, log10, u10, (x), INFINITY, INFINITY) \
    X(LZ_OP_LOG1P, log1p, u10, (x), 1e37F, 1e306) \
    X(LZ_OP_LOG2, log2, u35, (x), INFINITY, INFINITY) \
    X(LZ_OP_POW, pow, u10, (x, y), INFINITY, INFINITY) \
    X(LZ_OP_SIN, sin, u35, (x), INFINITY, INFINITY) \
    X(LZ_OP_SINH, sinh, u35, (x), 88, 709) \
    X(LZ_OP_TAN, tan, u35, (x), INFINITY, INFINITY)
// clang-format on

// Marks the lanes where SLEEF is trusted. Besides the limit, it can lose the sign of a subnormal,
// and it overflows a little too soon.
INLINE attempt vouch32(f32 value, f32 x, float limit) {
    const i32 doubtful = (abs32(x) > limit) | (abs32(x) < FLT_MIN) | (abs32(value) == INFINITY);
    return (attempt){(u32)value, ~doubtful | (x == 0)};
}

INLINE attempt vouch64(f64 value, f64 x, double limit) {
    const i32 doubtful =
        (i32)(abs64(x) > limit) | (i32)(abs64(x) < DBL_MIN) | (i32)(abs64(value) == INFINITY);
    return (attempt){(u32)value, ~doubtful | (i32)(x == 0)};
}

#define AS_LANES(op, name, error, operands, limit32, limit64)             \
    INLINE attempt name##32_formula(u32 a, u32 b) {                       \
        const f32 x = (f32)a, y __attribute__((unused)) = (f32)b;         \
        return vouch32(SLEEF32(name, error) operands, x, limit32);        \
    }                                                                     \
    INLINE attempt name##64_formula(u32 a, u32 b) {                       \
        const f64 x = (f64)a, y __attribute__((unused)) = (f64)b;         \
        return vouch64(SLEEF64(name, error) operands, x, limit64);        \
    }                                                                     \
    DEFINE_LANES(name##32_lanes, name##32_formula, false, op, LZ_FLOAT32) \
    DEFINE_LANES(name##64_lanes, name##64_formula, false, op, LZ_FLOAT64)
#define AS_ENTRY(op, name, ...) [op] = {name##32_lanes, name##64_lanes},

FUNCTIONS(AS_LANES)

lz_lanes *LZ_FOR_THIS_ISA(lz_library_lanes_)(lz_primitive primitive) {
    static lz_lanes *const table[LZ_OP_COUNT][2] = {FUNCTIONS(AS_ENTRY)};
    if (primitive.op == LZ_OP_POW && !HAS_FMA) // SLEEF's is then the slower
        return lz_plain_lanes(primitive);
    lz_lanes *lanes = table[primitive.op][primitive.from == LZ_FLOAT64];
    return lanes && lz_is_kind(primitive.from, LZ_KIND_FLOAT) ? lanes : lz_plain_lanes(primitive);
}

#else

lz_lanes *LZ_FOR_THIS_ISA(lz_library_lanes_)(lz_primitive primitive) {
    return lz_plain_lanes(primitive);
}

#endif
