// Takes a float and gives its decimal digits: either the fewest that round-trip, or a given number
// of them.
#ifndef LZ_FORMATS_DECIMAL_H
#define LZ_FORMATS_DECIMAL_H

#include <lazuli/types.h>

// digits[0].digits[1]digits[2]... * 10^exponent
typedef struct lz_decimal {
    char digits[24];
    int count, exponent;
} lz_decimal;

// The value of a float dtype that is nearest to x.
double lz_nearest_in(lz_dtype dtype, double x);

// The fewest digits that read back as the same value of a float dtype. The magnitude is finite.
lz_decimal lz_shortest_decimal(double magnitude, lz_dtype dtype);

// A finite magnitude, correctly rounded to between 1 and 17 digits.
lz_decimal lz_rounded_decimal(double magnitude, int count);

#endif
