// Switches to the default floating-point environment (round to nearest, subnormals, no traps), and
// afterwards restores the host's settings and flags. <fenv.h> takes longer than a small kernel
// does, so it is only the fallback for machines whose control registers are not accessed directly.
//
// lz_open, lz_begin, lz_try and lz_enter make this switch, which covers the whole library.
#ifndef LZ_BASE_FLOAT_STATE_H
#define LZ_BASE_FLOAT_STATE_H

#include "base/ieee.h"

#include <stdint.h>

#if defined(__x86_64__)

#include <xmmintrin.h>

// The x87 control word matters too, because the C library follows it when it rounds decimal text.
typedef struct lz_float_state {
    unsigned sse;
    uint16_t x87;
} lz_float_state;

enum { LZ_DEFAULT_X87 = 0x37F };

static inline lz_float_state lz_enter_default_float_state(void) {
    lz_float_state host = {.sse = _mm_getcsr()};
    if ((host.sse & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK)
        _mm_setcsr(_MM_MASK_MASK);
    __asm__ volatile("fnstcw %0" : "=m"(host.x87));
    if (host.x87 != LZ_DEFAULT_X87)
        __asm__ volatile("fldcw %0" ::"m"((uint16_t){LZ_DEFAULT_X87}));
    return host;
}

static inline void lz_restore_float_state(lz_float_state host) {
    if (_mm_getcsr() != host.sse)
        _mm_setcsr(host.sse);
    if (host.x87 != LZ_DEFAULT_X87)
        __asm__ volatile("fldcw %0" ::"m"(host.x87));
}

#elif defined(__aarch64__)

typedef struct lz_float_state {
    uint64_t control, flags;
} lz_float_state;

static inline lz_float_state lz_enter_default_float_state(void) {
    lz_float_state host;
    __asm__ volatile("mrs %0, fpcr\n mrs %1, fpsr" : "=r"(host.control), "=r"(host.flags));
    if (host.control)
        __asm__ volatile("msr fpcr, xzr" ::: "memory");
    return host;
}

static inline void lz_restore_float_state(lz_float_state host) {
    if (host.control)
        __asm__ volatile("msr fpcr, %0" ::"r"(host.control) : "memory");
    __asm__ volatile("msr fpsr, %0" ::"r"(host.flags) : "memory");
}

#else

#include <fenv.h>

typedef fenv_t lz_float_state;

static inline lz_float_state lz_enter_default_float_state(void) {
    lz_float_state host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    return host;
}

static inline void lz_restore_float_state(lz_float_state host) { fesetenv(&host); }

#endif

#endif
