// The vectorized functions, in each instruction set that runs here, against the C library.
#include "runtime/cpu/functions.h"
#include "graph/scalar/arithmetic.h"
#include "support/support.h"

#include <float.h>
#include <string.h>

enum { COUNT = 1 << 13 };

typedef union numbers {
    float f32[COUNT];
    double f64[COUNT];
    uint32_t u32[COUNT];
    uint64_t u64[COUNT];
} numbers;

#define EACH_ISA(isa)                                   \
    for (lz_isa isa = 0; (isa) < LZ_ISA_COUNT; (isa)++) \
        if (lz_isa_runs_here(isa))

typedef struct function {
    lz_op op;
    long double (*unary)(long double);
    long double (*binary)(long double, long double);
} function;

static const function functions[] = {
    {LZ_OP_EXP, expl, NULL},     {LZ_OP_EXP2, exp2l, NULL},   {LZ_OP_EXPM1, expm1l, NULL},
    {LZ_OP_LOG, logl, NULL},     {LZ_OP_LOG2, log2l, NULL},   {LZ_OP_LOG10, log10l, NULL},
    {LZ_OP_LOG1P, log1pl, NULL}, {LZ_OP_CBRT, cbrtl, NULL},   {LZ_OP_ERF, erfl, NULL},
    {LZ_OP_SIN, sinl, NULL},     {LZ_OP_COS, cosl, NULL},     {LZ_OP_TAN, tanl, NULL},
    {LZ_OP_ASIN, asinl, NULL},   {LZ_OP_ACOS, acosl, NULL},   {LZ_OP_ATAN, atanl, NULL},
    {LZ_OP_SINH, sinhl, NULL},   {LZ_OP_COSH, coshl, NULL},   {LZ_OP_TANH, tanhl, NULL},
    {LZ_OP_ASINH, asinhl, NULL}, {LZ_OP_ACOSH, acoshl, NULL}, {LZ_OP_ATANH, atanhl, NULL},
    {LZ_OP_POW, NULL, powl},     {LZ_OP_HYPOT, NULL, hypotl}, {LZ_OP_ATAN2, NULL, atan2l},
};

static uint64_t draw(void) {
    static uint64_t block;
    const lz_philox_block bits = lz_philox(1, block++);
    return (uint64_t)bits.words[0] << 32 | bits.words[1];
}

static double draw_fraction(void) { return (double)(draw() >> 11) * 0x1p-53; }

static double get(const numbers *x, lz_dtype dtype, int n) {
    return dtype == LZ_FLOAT32 ? x->f32[n] : x->f64[n];
}

static void set(numbers *x, lz_dtype dtype, int n, double value) {
    if (dtype == LZ_FLOAT32)
        x->f32[n] = (float)value;
    else
        x->f64[n] = value;
}

static double draw_float(bool single, int kind) {
    const double sign = draw() & 1 ? -1 : 1, most = single ? FLT_MAX : DBL_MAX;
    const double least = single ? FLT_MIN : DBL_MIN, epsilon = single ? FLT_EPSILON : DBL_EPSILON;
    const double edges[] = {0, 1, 0.5, 2, 3, INFINITY, NAN, most, least, least * epsilon};
    const double near = 1 + ldexp(draw_fraction() - 0.5, -(int)(draw() % (single ? 24 : 53)));
    const double any = single ? lz_from_bits_f32((uint32_t)draw()) : lz_from_bits_f64(draw());
    switch (kind) {
    case 0: return isnan(any) ? NAN : any; // pow and hypot treat a signalling NaN differently
    case 1: return sign * edges[draw() % LZ_COUNT_OF(edges)];
    case 2: return sign * edges[draw() % LZ_COUNT_OF(edges)] * near;
    case 3: return sign * draw_fraction();
    case 4: return sign * draw_fraction() * 8;
    case 5: return sign * exp2(draw_fraction() * 24 - 12);
    case 6: return sign * log(most) * near;
    case 7: return sign * M_PI_2 * floor(exp2(draw_fraction() * 40));
    case 8: return sign * draw_fraction() * log2(most) * 1.25; // past both ends of exp2
    default: return sign * floor(exp2(draw_fraction() * 65)) / 2;
    }
}

// The first half has runs of one kind, which take the quick paths whole, and the rest is mixed.
static void fill(numbers *x, lz_dtype dtype) {
    for (int n = 0, kind = 0; n < COUNT; n++) {
        if (n % 32 == 0 || n > COUNT / 2)
            kind = (int)(draw() % 10);
        const uint64_t integer = (draw() >> (kind % 9 * 7 + draw() % 8)) * (draw() & 1 ? -1 : 1);
        if (lz_is_kind(dtype, LZ_KIND_FLOAT))
            set(x, dtype, n, draw_float(dtype == LZ_FLOAT32, kind));
        else if (lz_dtypes[dtype].size == 8)
            x->u64[n] = kind == 1 ? (integer & 1) + INT64_MAX : integer;
        else
            x->u32[n] = (uint32_t)(kind == 1 ? (integer & 1) + INT32_MAX : integer);
    }
}

// Infinity counts as the number after the largest, and a wrong sign or NaN as no match at all.
static double ulps(double got, long double exact, lz_dtype dtype) {
    if (isnan(got) || isnan(exact))
        return isnan(got) && isnan(exact) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(exact))
        return INFINITY;
    const bool single = dtype == LZ_FLOAT32;
    const long double top = single ? 0x1p128L : 0x1p1024L, least = single ? FLT_MIN : DBL_MIN;
    const long double size = fminl(fabsl(exact), top);
    const long double ulp = ldexpl(1, ilogbl(fmaxl(size, least)) - (single ? 23 : 52));
    return (double)(fabsl(fminl(fabs(got), top) - size) / ulp);
}

static void check_accuracy(const function *f, lz_dtype dtype, const numbers *a, const numbers *b) {
    static numbers out;
    static long double exact[COUNT];
    for (int n = 0; n < COUNT; n++)
        exact[n] =
            f->unary ? f->unary(get(a, dtype, n)) : f->binary(get(a, dtype, n), get(b, dtype, n));
    EACH_ISA(isa) {
        lz_fast_lanes(isa, (lz_primitive){f->op, dtype, dtype})(&out, a, f->unary ? NULL : b, NULL,
                                                                COUNT);
        int n = 0;
        while (n < COUNT && ulps(get(&out, dtype, n), exact[n], dtype) <= 4)
            n++;
        if (n < COUNT)
            cr_expect_fail("%s %s %s(%a, %a) is %a, not %La", lz_isa_name(isa),
                           lz_dtypes[dtype].name, lz_ops[f->op].name, get(a, dtype, n),
                           get(b, dtype, n), get(&out, dtype, n), exact[n]);
    }
}

static void check_all_functions(void) {
    static numbers a, b;
    for (int n = 0; n < LZ_COUNT_OF(functions); n++)
        for (lz_dtype dtype = LZ_FLOAT32; dtype <= LZ_FLOAT64; dtype++) {
            fill(&a, dtype);
            fill(&b, dtype);
            check_accuracy(&functions[n], dtype, &a, &b);
        }
}

Test(functions, are_within_4_ulp) { check_all_functions(); }

Test(slow_functions, are_within_4_ulp_on_many_more_samples) {
    for (int round = 0; round < 100; round++)
        check_all_functions();
}

// The special values, and the places where a formula changes method or hands over to the library.
static double edge(bool single, int n) {
    const double most = single ? FLT_MAX : DBL_MAX, least = single ? FLT_MIN : DBL_MIN;
    const double epsilon = single ? FLT_EPSILON : DBL_EPSILON, tiny = least * epsilon;
    const double edges[] = {0,
                            tiny,
                            least,
                            least / epsilon,
                            0.5,
                            1,
                            floor(-log(least)) - 1,
                            log(most),
                            log(most) + M_LN2,
                            log2(most),
                            log2(tiny),
                            sqrt(most),
                            most / 4,
                            most,
                            NAN};
    const double steps[] = {1, -1, 1 + epsilon, -1 - epsilon, 1 - epsilon, epsilon - 1};
    return edges[n / LZ_COUNT_OF(steps) % LZ_COUNT_OF(edges)] * steps[n % LZ_COUNT_OF(steps)];
}

Test(functions, are_within_4_ulp_at_every_pair_of_edges) {
    enum { EDGES = 15 * 6 };
    static numbers a, b;
    for (lz_dtype dtype = LZ_FLOAT32; dtype <= LZ_FLOAT64; dtype++) {
        for (int n = 0; n < COUNT; n++) {
            set(&a, dtype, n, edge(dtype == LZ_FLOAT32, n));
            set(&b, dtype, n, edge(dtype == LZ_FLOAT32, n / EDGES));
        }
        for (int n = 0; n < LZ_COUNT_OF(functions); n++)
            check_accuracy(&functions[n], dtype, &a, &b);
    }
}

// The exponents take the results all over the range, where the logarithm's error matters most.
Test(functions, pow_is_within_4_ulp_for_large_exponents) {
    static numbers a, b;
    for (lz_dtype dtype = LZ_FLOAT32; dtype <= LZ_FLOAT64; dtype++) {
        const double reach = 1.1 * log(dtype == LZ_FLOAT32 ? FLT_MAX : DBL_MAX);
        for (int n = 0; n < COUNT; n++) {
            const double ln = (draw_fraction() - 0.5) * exp2(6 - draw_fraction() * 20);
            set(&a, dtype, n, exp(ln));
            set(&b, dtype, n, (2 * draw_fraction() - 1) * reach / ln);
        }
        check_accuracy(&(function){LZ_OP_POW, NULL, powl}, dtype, &a, &b);
    }
}

static bool same(const numbers *x, const numbers *y, lz_dtype dtype, int n) {
    if (lz_is_kind(dtype, LZ_KIND_FLOAT) && isnan(get(x, dtype, n)))
        return isnan(get(y, dtype, n));
    return lz_dtypes[dtype].size == 8 ? x->u64[n] == y->u64[n] : x->u32[n] == y->u32[n];
}

static void check_alone(lz_isa isa, lz_primitive primitive) {
    static numbers a, b, together, alone, other;
    const size_t size = (size_t)lz_dtypes[primitive.from].size;
    lz_lanes *lanes = lz_fast_lanes(isa, primitive);
    fill(&a, primitive.from);
    fill(&b, primitive.from);
    together = a;
    lanes(&together, &together, &b, NULL, COUNT);
    int differences = 0;
    for (int n = 0; n < COUNT; n += 7) {
        for (size_t lane = 0; lane < 16; lane++) {
            memcpy((char *)&alone + lane * size, (char *)&a + (size_t)n * size, size);
            memcpy((char *)&other + lane * size, (char *)&b + (size_t)n * size, size);
        }
        lanes(&alone, &alone, &other, NULL, 16);
        memmove((char *)&alone + (size_t)n * size, &alone, size);
        differences += !same(&together, &alone, primitive.from, n);
    }
    cr_expect_eq(differences, 0, "%s %s %s", lz_isa_name(isa), lz_dtypes[primitive.from].name,
                 lz_ops[primitive.op].name);
}

Test(functions, do_not_depend_on_neighbours_and_work_in_place) {
    EACH_ISA(isa)
    for (int n = 0; n < LZ_COUNT_OF(functions); n++) {
        check_alone(isa, (lz_primitive){functions[n].op, LZ_FLOAT32, LZ_FLOAT32});
        check_alone(isa, (lz_primitive){functions[n].op, LZ_FLOAT64, LZ_FLOAT64});
    }
}

static void expect_exactly_in(lz_dtype dtype, lz_op op, double a, double b, double expected) {
    static numbers x, y, out;
    set(&x, dtype, 0, a);
    set(&y, dtype, 0, b);
    EACH_ISA(isa) {
        lz_fast_lanes(isa, (lz_primitive){op, dtype, dtype})(&out, &x, &y, NULL, 16);
        if (get(&out, dtype, 0) != (dtype == LZ_FLOAT32 ? (float)expected : expected))
            cr_expect_fail("%s %s %s(%g, %g) is %a", lz_isa_name(isa), lz_dtypes[dtype].name,
                           lz_ops[op].name, a, b, get(&out, dtype, 0));
    }
}

static void expect_exactly(lz_op op, double a, double b, double expected) {
    expect_exactly_in(LZ_FLOAT32, op, a, b, expected);
    expect_exactly_in(LZ_FLOAT64, op, a, b, expected);
}

Test(functions, give_round_answers_exactly) {
    expect_exactly(LZ_OP_EXP, 0, 0, 1);
    expect_exactly(LZ_OP_EXP, -INFINITY, 0, 0);
    expect_exactly(LZ_OP_EXP, 1000, 0, INFINITY);
    expect_exactly(LZ_OP_EXPM1, -INFINITY, 0, -1);
    expect_exactly(LZ_OP_LOG, 1, 0, 0);
    expect_exactly(LZ_OP_COS, 0, 0, 1);
    expect_exactly(LZ_OP_COSH, 0, 0, 1);
    expect_exactly(LZ_OP_TANH, -INFINITY, 0, -1);
    expect_exactly(LZ_OP_ERF, INFINITY, 0, 1);
    expect_exactly(LZ_OP_HYPOT, 3, -4, 5);
    expect_exactly(LZ_OP_POW, 10, 7, 1e7);
    expect_exactly(LZ_OP_POW, -3, 3, -27);
    expect_exactly(LZ_OP_POW, 1, NAN, 1);
}

Test(functions, give_the_nearest_floats_to_simple_angles) {
    expect_exactly(LZ_OP_ASIN, 1, 0, M_PI_2);
    expect_exactly(LZ_OP_ACOS, 0, 0, M_PI_2);
    expect_exactly(LZ_OP_ACOS, -1, 0, M_PI);
    expect_exactly(LZ_OP_ATAN, 1, 0, M_PI_4);
    expect_exactly(LZ_OP_ATAN, INFINITY, 0, M_PI_2);
    expect_exactly(LZ_OP_ATAN2, -3, 3, -M_PI_4);
    expect_exactly(LZ_OP_ATAN2, 3, 0, M_PI_2);
    expect_exactly(LZ_OP_ATAN2, 0, -3, M_PI);
}

// Programs count digits with floor(log10(x)), and compare powers and roots with whole numbers.
Test(functions, give_whole_powers_roots_and_logarithms_exactly) {
    for (lz_dtype dtype = LZ_FLOAT32; dtype <= LZ_FLOAT64; dtype++) {
        const bool single = dtype == LZ_FLOAT32;
        for (int n = single ? -149 : -1074; n < (single ? 128 : 1024); n++) {
            expect_exactly_in(dtype, LZ_OP_EXP2, n, 0, ldexp(1, n));
            expect_exactly_in(dtype, LZ_OP_LOG2, ldexp(1, n), 0, n);
        }
        for (int n = single ? -37 : -307; n <= (single ? 38 : 308); n++)
            expect_exactly_in(dtype, LZ_OP_LOG10, (double)powl(10, n), 0, n);
        for (int base = 2; base < 1000; base++) {
            int64_t power = base;
            for (int n = 1; power <= 1LL << (single ? 24 : 53); n++, power *= base) {
                expect_exactly_in(dtype, LZ_OP_POW, base, n, (double)power);
                if (n == 3)
                    expect_exactly_in(dtype, LZ_OP_CBRT, (double)-power, 0, -base);
            }
        }
    }
}

static void check_against_plain(lz_primitive primitive) {
    static numbers a, b, plain, fast;
    const lz_dtype held = lz_dtypes[primitive.to].machine;
    fill(&a, primitive.from);
    fill(&b, primitive.from);
    lz_plain_lanes(primitive)(&plain, &a, &b, NULL, COUNT);
    EACH_ISA(isa) {
        lz_fast_lanes(isa, primitive)(&fast, &a, &b, NULL, COUNT);
        int n = 0;
        while (n < COUNT && same(&plain, &fast, held, n))
            n++;
        cr_expect_eq(n, COUNT, "%s %s from %s to %s differs at %d", lz_isa_name(isa),
                     lz_ops[primitive.op].name, lz_dtypes[primitive.from].name,
                     lz_dtypes[primitive.to].name, n);
    }
}

Test(functions, cast_and_divide_as_the_plain_loops_do) {
    const lz_dtype machine[] = {LZ_INT32, LZ_INT64, LZ_UINT32, LZ_UINT64, LZ_FLOAT32, LZ_FLOAT64};
    for (int round = 0; round < 4 * LZ_COUNT_OF(machine); round++) {
        const lz_dtype from = machine[round / 4];
        check_against_plain((lz_primitive){LZ_OP_FLOOR_DIVIDE, from, from});
        check_against_plain((lz_primitive){LZ_OP_REMAINDER, from, from});
        for (lz_dtype to = LZ_INT8; to <= LZ_FLOAT64; to++)
            if (lz_plain_lanes((lz_primitive){LZ_OP_CAST, from, to}))
                check_against_plain((lz_primitive){LZ_OP_CAST, from, to});
    }
}

static uint32_t stream_word(uint64_t seed, uint64_t position) {
    return lz_philox(seed, position / 4).words[position % 4];
}

Test(random_lanes, runs_match_the_stream_and_stay_in_bounds) {
    const uint64_t starts[] = {0, 3, 64, (4 << 16) - 70, (1ULL << 50) - 129, INT64_MAX - 400};
    int wrong = 0;
    EACH_ISA(isa)
    for (int n = 0; n < LZ_COUNT_OF(starts); n++)
        for (int count = 0; count < 300; count += 1 + count / 8) {
            uint32_t words[301] = {0};
            const uint64_t seed = draw();
            lz_fast_random(isa)->run(words, seed, starts[n], count);
            for (int k = 0; k <= count; k++)
                wrong += words[k] != (k < count ? stream_word(seed, starts[n] + k) : 0);
        }
    cr_expect_eq(wrong, 0);
}

Test(random_lanes, gathers_match_the_stream_and_stay_in_bounds) {
    int64_t positions[40];
    for (int n = 0; n < LZ_COUNT_OF(positions); n++)
        positions[n] = (int64_t)(draw() >> (n + 1));
    int wrong = 0;
    EACH_ISA(isa)
    for (int count = 0; count <= LZ_COUNT_OF(positions); count++) {
        uint32_t words[41] = {0};
        const uint64_t seed = draw();
        lz_fast_random(isa)->gather(words, seed, positions, count);
        for (int k = 0; k <= count; k++)
            wrong += words[k] != (k < count ? stream_word(seed, (uint64_t)positions[k]) : 0);
    }
    cr_expect_eq(wrong, 0);
}

// ulps() for float32 is too slow for four billion numbers, so it judges only the doubtful ones.
static double quick_ulps(float got, double exact) {
    const double power = lz_from_bits_f64(lz_bits_f64(exact) & 0x7ffULL << 52);
    const double ulp = 0x1p-23 * (power > FLT_MIN ? power : FLT_MIN);
    if (!signbit(got) == !signbit(exact) && fabs(got - exact) <= 4 * ulp)
        return fabs(got - exact) / ulp;
    if ((isnan(got) && isnan(exact)) || (isinf(got) && got == (float)exact))
        return 0;
    return ulps(got, exact, LZ_FLOAT32);
}

static void check_every_float(lz_op op, double (*reference)(double)) {
    static numbers in, out;
    static double exact[COUNT];
    double worst[LZ_ISA_COUNT] = {0};
    for (uint64_t first = 0; first < 1ULL << 32; first += COUNT) {
        for (int n = 0; n < COUNT; n++) {
            in.u32[n] = (uint32_t)(first + (uint64_t)n);
            exact[n] = reference(in.f32[n]);
        }
        EACH_ISA(isa) {
            lz_fast_lanes(isa, (lz_primitive){op, LZ_FLOAT32, LZ_FLOAT32})(&out, &in, NULL, NULL,
                                                                           COUNT);
            for (int n = 0; n < COUNT; n++) {
                const double error = quick_ulps(out.f32[n], exact[n]);
                worst[isa] = error > worst[isa] ? error : worst[isa];
            }
        }
    }
    EACH_ISA(isa) {
        cr_log_info("%s %s: %.2f ULP at worst", lz_isa_name(isa), lz_ops[op].name, worst[isa]);
        cr_expect_leq(worst[isa], 4, "%s: %.2f ULP", lz_isa_name(isa), worst[isa]);
    }
}

Test(slow_every_float, exp) { check_every_float(LZ_OP_EXP, exp); }
Test(slow_every_float, log) { check_every_float(LZ_OP_LOG, log); }
Test(slow_every_float, tanh) { check_every_float(LZ_OP_TANH, tanh); }
Test(slow_every_float, erf) { check_every_float(LZ_OP_ERF, erf); }
Test(slow_every_float, tan) { check_every_float(LZ_OP_TAN, tan); }
