// Refuses to compile where the compiler may change the results of floating-point arithmetic. The
// build overrides such flags (cmake/arithmetic.cmake); this catches those that it cannot see.
#ifndef LZ_BASE_IEEE_H
#define LZ_BASE_IEEE_H

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__ || defined(__ASSOCIATIVE_MATH__) || \
    defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "lazuli needs IEEE arithmetic: compile it without -Ofast, -ffast-math or any part of that"
#endif

#if __FLT_EVAL_METHOD__ == 2 || __FLT_EVAL_METHOD__ < 0
#error "lazuli needs IEEE arithmetic: compile it without -mfpmath=387"
#endif

_Static_assert(sizeof 0.1 == sizeof(double),
               "lazuli needs IEEE arithmetic: compile it without -fsingle-precision-constant");

#endif
