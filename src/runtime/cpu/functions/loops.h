// Makes an array loop of each formula, for one width. It comes last in float32.simd.c and
// float64.simd.c, after all the formulas.
#ifndef LZ_RUNTIME_CPU_FUNCTIONS_LOOPS_H
#define LZ_RUNTIME_CPU_FUNCTIONS_LOOPS_H

// X(op, formula, whether it is accurate in this instruction set)
#define FORMULAS(X)                     \
    X(LZ_OP_EXP, exp_formula, true)     \
    X(LZ_OP_EXP2, exp2_formula, true)   \
    X(LZ_OP_EXPM1, expm1_formula, true) \
    X(LZ_OP_LOG, log_formula, true)     \
    X(LZ_OP_LOG2, log2_formula, true)   \
    X(LZ_OP_LOG10, log10_formula, true) \
    X(LZ_OP_LOG1P, log1p_formula, true) \
    X(LZ_OP_POW, pow_formula, HAS_FMA)  \
    X(LZ_OP_CBRT, cbrt_formula, true)   \
    X(LZ_OP_HYPOT, hypot_formula, true) \
    X(LZ_OP_ERF, erf_formula, true)     \
    X(LZ_OP_SIN, sin_formula, HAS_FMA)  \
    X(LZ_OP_COS, cos_formula, HAS_FMA)  \
    X(LZ_OP_TAN, tan_formula, HAS_FMA)  \
    X(LZ_OP_ASIN, asin_formula, true)   \
    X(LZ_OP_ACOS, acos_formula, true)   \
    X(LZ_OP_ATAN, atan_formula, true)   \
    X(LZ_OP_ATAN2, atan2_formula, true) \
    X(LZ_OP_SINH, sinh_formula, true)   \
    X(LZ_OP_COSH, cosh_formula, true)   \
    X(LZ_OP_TANH, tanh_formula, true)   \
    X(LZ_OP_ASINH, asinh_formula, true) \
    X(LZ_OP_ACOSH, acosh_formula, true) \
    X(LZ_OP_ATANH, atanh_formula, true)

#define AS_LANES(op, formula, is_accurate) \
    DEFINE_LANES(formula##_lanes, formula, true, op, REAL_DTYPE)
#define AS_CASE(op, formula, is_accurate) \
    case op: return (is_accurate) ? formula##_lanes : NULL;

FORMULAS(AS_LANES)

static lz_lanes *own_lanes(lz_op op) {
    switch (op) {
        FORMULAS(AS_CASE)
    default: return NULL;
    }
}

#endif
