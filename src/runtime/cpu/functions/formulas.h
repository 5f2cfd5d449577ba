// Turns a formula into an array loop. A formula is the fast path of a function: it computes one
// vector without branches, and says which lanes it got right. The loop takes the other lanes from a
// general implementation. This also declares what the folder's files offer for each instruction
// set.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_FORMULAS_H
#define LZ_RUNTIME_CPU_FUNCTIONS_FORMULAS_H

#include "runtime/cpu/functions.h"
#include "runtime/cpu/functions/vectors.h"

// Each gives NULL for a primitive that it has no loop for.
lz_lanes *LZ_FOR_THIS_ISA(lz_float32_lanes_)(lz_op op);
lz_lanes *LZ_FOR_THIS_ISA(lz_float64_lanes_)(lz_op op);
lz_lanes *LZ_FOR_THIS_ISA(lz_exact_lanes_)(lz_primitive primitive);

// SLEEF's loop, or else the plain one.
lz_lanes *LZ_FOR_THIS_ISA(lz_library_lanes_)(lz_primitive primitive);

void LZ_FOR_THIS_ISA(lz_random_run_)(uint32_t *out, uint64_t seed, uint64_t first, int count);
void LZ_FOR_THIS_ISA(lz_random_gather_)(uint32_t *out, uint64_t seed, const int64_t *positions,
                                        int count);

// A formula's result. It is valid in the `easy` lanes, which should be nearly all.
typedef struct attempt {
    u32 value;
    i32 easy; // a mask
} attempt;

typedef attempt formula(u32 a, u32 b);

INLINE attempt always(u32 value) { return (attempt){value, ~(i32){0}}; }

// Applies a formula to one vector, and takes the lanes that are not easy from the loop that
// `general` finds. Which of the two gives a lane depends on that lane alone.
INLINE void apply_once(formula *quick, lz_lanes *(*general)(lz_primitive), lz_primitive primitive,
                       char *out, const char *a, const char *b) {
    attempt p = quick(load(a), load(b));
    if (!all_set(p.easy)) {
        f32 others;
        general(primitive)(&others, a, b, NULL, primitive.from == LZ_FLOAT32 ? LANES_32 : LANES_64);
        p.value = (u32)choose32(p.easy, (f32)p.value, others);
    }
    store(out, p.value);
}

// A polynomial is one long dependency chain, so several vectors are interleaved to hide latency.
enum { ABREAST = 4 };

// Applies a formula to ABREAST vectors. Returns false, having written nothing, unless all are easy.
INLINE bool apply_abreast(formula *quick, char *out, const char *a, const char *b) {
    u32 values[ABREAST];
    i32 easy = ~(i32){0};
#pragma GCC unroll 4
    for (size_t n = 0; n < ABREAST; n++) {
        const attempt p = quick(load(a + n * LZ_VECTOR_BYTES), load(b + n * LZ_VECTOR_BYTES));
        values[n] = p.value;
        easy &= p.easy;
    }
    if (!all_set(easy))
        return false;
#pragma GCC unroll 4
    for (size_t n = 0; n < ABREAST; n++)
        store(out + n * LZ_VECTOR_BYTES, values[n]);
    return true;
}

// A formula of one operand gets it twice.
INLINE void apply_formula(formula *quick, bool is_inlined, lz_primitive primitive, char *out,
                          const char *a, const char *b, int count) {
    const lz_op op = primitive.op;
    b = op == LZ_OP_POW || op == LZ_OP_HYPOT || op == LZ_OP_ATAN2 ? b : a;
    const size_t step = LZ_VECTOR_BYTES;
    const size_t end = (size_t)count * (primitive.from == LZ_FLOAT32 ? 4 : 8);
    for (size_t at = 0; at < end;) {
        while (is_inlined && at + ABREAST * step <= end &&
               apply_abreast(quick, out + at, a + at, b + at))
            at += ABREAST * step;
#pragma GCC unroll 1
        for (int n = 0; n < ABREAST && at < end; n++, at += step)
            apply_once(quick, is_inlined ? LZ_FOR_THIS_ISA(lz_library_lanes_) : lz_plain_lanes,
                       primitive, out + at, a + at, b + at);
    }
}

// Defines an lz_lanes from a formula. lazuli's own (`is_inlined`) fall back on SLEEF, and SLEEF's
// fall back on the C library.
#define DEFINE_LANES(name, quick, is_inlined, op, dtype)                                      \
    static void name(void *out, const void *a, const void *b, const void *c, int count) {     \
        (void)c;                                                                              \
        apply_formula(quick, is_inlined, (lz_primitive){op, dtype, dtype}, out, a, b, count); \
    }

// c[0] + c[1] x + c[2] x^2 and so on.
#define POLYNOMIAL32(x, c) polynomial32(x, c, LZ_COUNT_OF(c))
#define POLYNOMIAL64(x, c) polynomial64(x, c, LZ_COUNT_OF(c))

INLINE f32 polynomial32(f32 x, const float *c, int count) {
    f32 sum = all32(c[count - 1]);
#pragma GCC unroll 32
    for (int n = count - 2; n >= 0; n--)
        sum = mad32(sum, x, all32(c[n]));
    return sum;
}

INLINE f64 polynomial64(f64 x, const double *c, int count) {
    f64 sum = all64(c[count - 1]);
#pragma GCC unroll 32
    for (int n = count - 2; n >= 0; n--)
        sum = mad64(sum, x, all64(c[n]));
    return sum;
}

#endif
