// The parts of arithmetic.h that the op table does not reach in full: 16-bit floats and Philox.
#include "graph/scalar/arithmetic.h"

#include "numbers.h"
#include "support/support.h"

#include <dlfcn.h>

// Each finite value, and the floats at and beside the tie between it and the next.
static void check_conversions(lz_dtype dtype, float (*widen)(uint16_t), uint16_t (*narrow)(float)) {
    int wrong = 0;
    for (int i = 0; i <= UINT16_MAX; i++) {
        const uint16_t bits = (uint16_t)i;
        const real x = creall(load_number(dtype, &bits, 0));
        if (isnan(x)) {
            wrong += !isnan(widen(bits)) || !isnan(widen(narrow(widen(bits))));
            continue;
        }
        wrong += widen(bits) != x || narrow((float)x) != bits;
        if (isinf(x))
            continue;
        const real step = fabsl(x) == largest_of(dtype) ? x - widen(bits - 1) : widen(bits + 1) - x;
        const float tie = (float)(x + step / 2);
        wrong += narrow(nextafterf(tie, 0)) != bits || narrow(tie) != bits + bits % 2 ||
                 narrow(nextafterf(tie, tie * INFINITY)) != bits + 1;
    }
    cr_expect(wrong == 0, "%d values are converted wrongly", wrong);
    cr_expect(isnan(widen(narrow(lz_from_bits_f32(0x7f800001)))), "a NaN with a low payload");
}

Test(arithmetic, float16_rounds_to_even) {
    check_conversions(LZ_FLOAT16, lz_from_float16, lz_to_float16);
}

Test(arithmetic, bfloat16_rounds_to_even) {
    check_conversions(LZ_BFLOAT16, lz_from_bfloat16, lz_to_bfloat16);
}

// Far enough to come round to the first of cuRAND's subsequences again.
enum { DRAWS = 4 * 65536 + 1000, CURAND_PHILOX = 161 };
static const uint64_t SEED = 0x0123456789abcdef;

static void draw_from_curand(const char *generate_name, void *out) {
    void *library = dlopen("libcurand.so.10", RTLD_NOW);
    if (!library)
        cr_skip_test("no cuRAND");
    int (*create)(void **, int), (*set_seed)(void *, unsigned long long);
    int (*generate)(void *, void *, size_t), (*destroy)(void *);
    *(void **)&create = dlsym(library, "curandCreateGeneratorHost");
    *(void **)&set_seed = dlsym(library, "curandSetPseudoRandomGeneratorSeed");
    *(void **)&generate = dlsym(library, generate_name);
    *(void **)&destroy = dlsym(library, "curandDestroyGenerator");
    void *generator = NULL;
    cr_assert(create(&generator, CURAND_PHILOX) == 0 && set_seed(generator, SEED) == 0 &&
              generate(generator, out, DRAWS) == 0 && destroy(generator) == 0);
}

Test(philox, words_are_curands) {
    static uint32_t words[DRAWS];
    draw_from_curand("curandGenerate", words);
    int wrong = 0;
    for (int i = 0; i < DRAWS; i++)
        wrong += lz_philox(SEED, i / 4).words[i % 4] != words[i];
    cr_expect(wrong == 0, "%d words differ", wrong);
}

DEVICE_TEST(philox, uniform_is_curands) {
    static float draws[DRAWS];
    draw_from_curand("curandGenerateUniform", draws);
    lz_tensor *expected = lz_from_data(ctx, draws, LZ_FLOAT32, LZ_SHAPE(DRAWS));
    lz_tensor *drawn = lz_uniform(ctx, 0, 1, SEED, LZ_FLOAT32, LZ_SHAPE(DRAWS));
    EXPECT_SAME(drawn, expected, 0);
    // A plain fill may be cuRAND's own work, but one that is fused and reversed is not.
    EXPECT_SAME(lz_negative(lz_flip(drawn, LZ_ALL_AXES)),
                lz_negative(lz_flip(expected, LZ_ALL_AXES)), 0);
}
