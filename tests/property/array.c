#include "array.h"

#include "graph/dtype.h"
#include "graph/scalar/arithmetic.h"

#include <math.h>

typedef union real {
    int8_t i8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
} real;

static double load_real(const char *address, lz_dtype dtype) {
    real r = {0};
    memcpy(&r, address, lz_dtype_size(dtype));
    switch (dtype) {
    case LZ_INT8: return r.i8;
    case LZ_INT16: return r.i16;
    case LZ_INT32: return r.i32;
    case LZ_INT64: return (double)r.i64;
    case LZ_FLOAT16: return lz_from_float16(r.u16);
    case LZ_FLOAT32: return r.f32;
    default: return r.f64;
    }
}

static void store_real(char *address, lz_dtype dtype, double value) {
    real r;
    switch (dtype) {
    case LZ_INT8: r.i8 = (int8_t)value; break;
    case LZ_INT16: r.i16 = (int16_t)value; break;
    case LZ_INT32: r.i32 = (int32_t)value; break;
    case LZ_INT64: r.i64 = (int64_t)value; break;
    case LZ_FLOAT16: r.u16 = lz_to_float16((float)value); break;
    case LZ_FLOAT32: r.f32 = (float)value; break;
    default: r.f64 = value; break;
    }
    memcpy(address, &r, lz_dtype_size(dtype));
}

number load_number(const void *address, lz_dtype dtype) {
    const lz_dtype part = lz_dtypes[dtype].part;
    const char *im = (const char *)address + lz_dtype_size(part);
    return number_of(load_real(address, part), part == dtype ? 0 : load_real(im, part));
}

void store_number(void *address, lz_dtype dtype, number value) {
    const lz_dtype part = lz_dtypes[dtype].part;
    store_real(address, part, creal(value));
    if (part != dtype)
        store_real((char *)address + lz_dtype_size(part), part, cimag(value));
}

bool is_exact_in(const array *x, lz_dtype dtype) {
    const double largest = dtype == LZ_INT8 ? 127 : dtype == LZ_FLOAT16 ? 2048 : 32767;
    for (int64_t i = 0, size = size_of(x); i < size; i++) {
        const double re = creal(x->elements[i]);
        if (isfinite(re) ? fabs(re) > largest : lz_is_kind(dtype, LZ_EXACT))
            return false;
        if (cimag(x->elements[i]) != 0 && !lz_is_kind(dtype, LZ_KIND_COMPLEX))
            return false;
    }
    return true;
}

static bool same_real(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

bool same_number(number a, number b) {
    return same_real(creal(a), creal(b)) && same_real(cimag(a), cimag(b));
}

// A sum of MOST_ELEMENTS such numbers, or the product of two, is exact in float32.
enum { LARGEST_NUMBER = 4000 };

bool is_small(const array *x) {
    for (int64_t i = 0, size = size_of(x); i < size; i++) {
        const double re = fabs(creal(x->elements[i])), im = fabs(cimag(x->elements[i]));
        if ((isfinite(re) && re > LARGEST_NUMBER) || (isfinite(im) && im > LARGEST_NUMBER))
            return false;
    }
    return true;
}
