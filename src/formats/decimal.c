// The C library converts correctly in both directions, so there is no need for an algorithm such as
// Ryu. The shortest digits are found by printing 1, 2, 3, ... of them until they read back exactly.
#include "formats/decimal.h"

#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

double lz_nearest_in(lz_dtype dtype, double x) {
    if (dtype == LZ_FLOAT64 || x == 0 || !isfinite(x))
        return x;
    if (dtype == LZ_FLOAT32)
        return (float)x;
    const int fraction_bits = dtype == LZ_FLOAT16 ? 10 : 7, bias = dtype == LZ_FLOAT16 ? 15 : 127;
    const int ulp_exponent = (ilogb(x) > -bias ? ilogb(x) : 1 - bias) - fraction_bits;
    const double nearest = ldexp(nearbyint(ldexp(x, -ulp_exponent)), ulp_exponent);
    return fabs(nearest) < ldexp(1, bias + 1) ? nearest : copysign(INFINITY, x);
}

lz_decimal lz_rounded_decimal(double magnitude, int count) {
    char text[32];
    lz_print(text, sizeof text, "%#.*e", count - 1, magnitude);
    lz_decimal d = {{text[0]}, count, (int)strtol(text + count + 2, NULL, 10)};
    memcpy(d.digits + 1, text + 2, (size_t)count - 1);
    return d;
}

// Reads digits back as a value of dtype. The text has no decimal point, since that depends on the
// locale.
static double value_of(const lz_decimal *d, lz_dtype dtype) {
    char text[40];
    lz_print(text, sizeof text, "%se%d", d->digits, d->exponent + 1 - d->count);
    return dtype == LZ_FLOAT32 ? strtof(text, NULL) : lz_nearest_in(dtype, strtod(text, NULL));
}

lz_decimal lz_shortest_decimal(double magnitude, lz_dtype dtype) {
    int unused;
    const bool power_of_two = frexp(magnitude, &unused) == 0.5;
    for (int count = 1; count < DBL_DECIMAL_DIG; count++) {
        lz_decimal d = lz_rounded_decimal(magnitude, count);
        // The gap above a power of two is twice the gap below it. So if the nearest decimal is too
        // low to round-trip, the next one up still may, although it is farther away.
        if (power_of_two && value_of(&d, dtype) < magnitude && d.digits[count - 1] != '9')
            d.digits[count - 1]++;
        if (value_of(&d, dtype) == magnitude)
            return d;
    }
    return lz_rounded_decimal(magnitude, DBL_DECIMAL_DIG);
}
