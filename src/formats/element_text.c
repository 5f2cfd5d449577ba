// Integers and bools are right-aligned to the widest. Floats take two passes. The first chooses
// positional or scientific notation for the whole array, and measures the widest part on each side
// of the point. The second writes each float to those widths. So 1.5 and 10.25 become " 1.5 " and
// "10.25".
#include "formats/element_text.h"

#include "base/numbers.h"
#include "base/text.h"
#include "formats/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PRECISION = 8 }; // the most digits after the point in an array

lz_dtype lz_widest(lz_dtype dtype) {
    switch (lz_dtypes[dtype].kind) {
    case LZ_KIND_COMPLEX: return LZ_COMPLEX128;
    case LZ_KIND_FLOAT: return LZ_FLOAT64;
    case LZ_KIND_SIGNED: return LZ_INT64;
    default: return LZ_UINT64;
    }
}

// A float in pieces, so that a column can be aligned on the point.
typedef struct numeral {
    char whole[24]; // with the sign
    char fraction[24];
    int exponent;
} numeral;

static const char *sign_of(double x, const char *plus) {
    return signbit(x) && !isnan(x) ? "-" : plus;
}

static void trim_zeros(char *digits) {
    for (size_t end = strlen(digits); end && digits[end - 1] == '0';)
        digits[--end] = '\0';
}

static numeral scientific(lz_decimal d, const char *sign) {
    numeral n = {.exponent = d.exponent};
    lz_print(n.whole, sizeof n.whole, "%s%c", sign, d.digits[0]);
    lz_print(n.fraction, sizeof n.fraction, "%s", d.digits + 1);
    return n;
}

// For exponents from -5 to 15.
static numeral positional(lz_decimal d, const char *sign) {
    static const char zeros[] = "000000000000000";
    numeral n = {.exponent = 0};
    const int before = d.exponent + 1, used = (int)lz_lesser(lz_larger(before, 0), d.count);
    lz_print(n.whole, sizeof n.whole, "%s%.*s%.*s", sign, used, d.digits,
             before > 0 ? before - used : 1, zeros);
    lz_print(n.fraction, sizeof n.fraction, "%.*s%s", before < 0 ? -before : 0, zeros,
             d.digits + used);
    return n;
}

// NumPy switches to scientific notation at this magnitude, so as not to show more digits than the
// dtype has. Its limit for float64 differs between arrays and scalars.
static double positional_limit(lz_dtype dtype, double for_float64) {
    return dtype == LZ_FLOAT64 ? for_float64 : dtype == LZ_FLOAT32 ? 1e6 : 1e3;
}

// The real parts or the imaginary parts of an array, and how they are all written.
typedef struct column {
    const lz_word *elements;
    int64_t count, stride;
    lz_dtype dtype;
    const char *plus; // the sign of a positive number: "" or "+"

    bool scientific;
    int left, fraction, exponent; // widths
} column;

static double value_at(const column *c, int64_t i) { return c->elements[i * c->stride].f64; }

static bool needs_exponents(const column *c) {
    double least = INFINITY, most = 0;
    for (int64_t i = 0; i < c->count; i++) {
        const double magnitude = fabs(value_at(c, i));
        if (isfinite(magnitude) && magnitude != 0) {
            least = fmin(least, magnitude);
            most = fmax(most, magnitude);
        }
    }
    return most >= positional_limit(c->dtype, 1e8) || least < lz_nearest_in(c->dtype, 1e-4) ||
           lz_nearest_in(c->dtype, most / least) > 1000;
}

static numeral numeral_for(const column *c, double x) {
    lz_decimal d = lz_shortest_decimal(fabs(x), c->dtype);
    const int most = 1 + PRECISION + (c->scientific ? 0 : d.exponent);
    if (d.count > most)
        d = lz_rounded_decimal(fabs(x), most);
    numeral n = (c->scientific ? scientific : positional)(d, sign_of(x, c->plus));
    trim_zeros(n.fraction);
    return n;
}

static int right_width(const column *c) {
    return c->fraction + (c->exponent ? 2 + c->exponent : 0);
}

static void measure(column *c) {
    int special = 0; // the width that nan and inf need
    c->scientific = needs_exponents(c);
    for (int64_t i = 0; i < c->count; i++) {
        const double x = value_at(c, i);
        if (!isfinite(x)) {
            special = (int)lz_larger(special, 3 + (int)strlen(sign_of(x, c->plus)));
            continue;
        }
        const numeral n = numeral_for(c, x);
        c->left = (int)lz_larger(c->left, (int)strlen(n.whole));
        c->fraction = (int)lz_larger(c->fraction, (int)strlen(n.fraction));
        if (c->scientific)
            c->exponent = (int)lz_larger(c->exponent, abs(n.exponent) < 100 ? 2 : 3);
    }
    c->left = (int)lz_larger(c->left, special - 1 - right_width(c));
}

// The suffix comes straight after the digits, ahead of any padding.
static void append_float(lz_text *text, const column *c, int64_t i, const char *suffix) {
    const double x = value_at(c, i);
    if (!isfinite(x)) {
        lz_append(text, "%*s%s%s", c->left + right_width(c) - 2, sign_of(x, c->plus),
                  isnan(x) ? "nan" : "inf", suffix);
        return;
    }
    numeral n = numeral_for(c, x);
    const int missing = c->fraction - (int)strlen(n.fraction);
    if (!c->scientific) {
        lz_append(text, "%*s.%s%s%*s", c->left, n.whole, n.fraction, suffix, missing, "");
        return;
    }
    if (missing) // NumPy pads with more of the value's own digits, not with zeros
        n = scientific(lz_rounded_decimal(fabs(x), 1 + c->fraction), sign_of(x, c->plus));
    lz_append(text, "%*s.%se%+0*d%s", c->left, n.whole, n.fraction, 1 + c->exponent, n.exponent,
              suffix);
}

static void format_floats(lz_arena *arena, const char **texts, column re, bool with_imaginary) {
    column im = re;
    im.elements++;
    im.plus = "+";
    measure(&re);
    if (with_imaginary)
        measure(&im);
    for (int64_t i = 0; i < re.count; i++) {
        lz_text text = {.arena = arena};
        append_float(&text, &re, i, "");
        if (with_imaginary)
            append_float(&text, &im, i, "j");
        texts[i] = text.chars;
    }
}

const char **lz_format_elements(lz_arena *arena, const lz_word *elements, int64_t count,
                                lz_dtype dtype) {
    const char **texts = LZ_NEW(arena, const char *, count);
    if (lz_is_kind(dtype, LZ_INEXACT)) {
        const bool pairs = lz_is_kind(dtype, LZ_KIND_COMPLEX);
        format_floats(arena, texts,
                      (column){elements, count, 1 + pairs, lz_dtypes[dtype].part, .plus = ""},
                      pairs);
        return texts;
    }
    int width = dtype == LZ_BOOL ? (int)strlen("False") : 0;
    for (int64_t i = 0; i < count; i++) {
        texts[i] = lz_format_scalar(arena, &elements[i], dtype);
        width = (int)lz_larger(width, (int)strlen(texts[i]));
    }
    for (int64_t i = 0; i < count; i++)
        texts[i] = lz_string(arena, "%*s", width, texts[i]);
    return texts;
}

// `if_whole` follows a whole number in positional notation.
static const char *lone_float(lz_arena *arena, double x, lz_dtype dtype, const char *plus,
                              const char *if_whole) {
    const double magnitude = fabs(x);
    if (!isfinite(x))
        return lz_string(arena, "%s%s", sign_of(x, plus), isnan(x) ? "nan" : "inf");
    const bool plain = x == 0 || (magnitude >= 1e-4 && magnitude < positional_limit(dtype, 1e16));
    const numeral n =
        (plain ? positional : scientific)(lz_shortest_decimal(magnitude, dtype), sign_of(x, plus));
    if (plain)
        return lz_string(arena, "%s%s%s", n.whole, *n.fraction ? "." : if_whole, n.fraction);
    return lz_string(arena, "%s%s%se%+03d", n.whole, *n.fraction ? "." : "", n.fraction,
                     n.exponent);
}

static const char *lone_complex(lz_arena *arena, double re, double im, lz_dtype part) {
    if (re == 0 && !signbit(re))
        return lz_string(arena, "%sj", lone_float(arena, im, part, "", ""));
    return lz_string(arena, "(%s%sj)", lone_float(arena, re, part, "", ""),
                     lone_float(arena, im, part, "+", ""));
}

const char *lz_format_scalar(lz_arena *arena, const lz_word *element, lz_dtype dtype) {
    switch (lz_dtypes[dtype].kind) {
    case LZ_KIND_BOOL: return element->u64 ? "True" : "False";
    case LZ_KIND_SIGNED: return lz_string(arena, "%" PRId64, element->i64);
    case LZ_KIND_UNSIGNED: return lz_string(arena, "%" PRIu64, element->u64);
    case LZ_KIND_FLOAT: return lone_float(arena, element->f64, dtype, "", ".0");
    default: return lone_complex(arena, element[0].f64, element[1].f64, lz_dtypes[dtype].part);
    }
}
