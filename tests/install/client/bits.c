// Prints the bytes of results that unsafe arithmetic would change, so that builds can be compared.
// It uses no function that depends on whether SLEEF is there.
#include <lazuli/lazuli.h>
#include <stdio.h>

static const char *const formulas[] = {
    "astype(isnan(odd), float32) + 2*isinf(odd)",
    "maximum(odd, 1)[1:] + minimum(odd, -1)[1:]",
    "1/(odd[3:]*0 + 0)",
    "odd[1:]/3",
    "exp(x) + log(x) + tanh(x) + erf(x)",
    "exp(astype(x, float64)) + log(astype(x, float64))",
    "(x + 1e7) - 1e7 + x/7 + sqrt(x)",
    "round(3*x) + floor(-x)",
    "cumsum(1/x)",
    "sum(1/x) + var(x) + x",
    "reshape(x, (20, 30)) @ reshape(1/x, (30, 20))",
    "real((x + 1j)/(3 - 1j*x))",
    "full(2, exp(float32(1)))",
};

static const char inputs[] = "x = arange(1, 601, dtype=float32)/77\n"
                             "odd = asarray([nan, inf, -inf, -0.0, 1e-40, 1], dtype=float32)\n";

int main(void) {
    lz_context *ctx = lz_open("cpu");
    int failures = 0;
    for (size_t i = 0; i < sizeof formulas / sizeof *formulas; i++) {
        char text[512];
        snprintf(text, sizeof text, "%s%s", inputs, formulas[i]);
        lz_tensor *result = lz_formula(ctx, text, NULL, NULL, 0);
        uint32_t words[1200] = {0};
        if (lz_read(result, words, lz_dtype_of(result), lz_size(result)) != LZ_OK) {
            fprintf(stderr, "%s\n", lz_last_error(ctx));
            failures++;
        }
        printf("%s:", formulas[i]);
        for (size_t n = 0; n < sizeof words / sizeof *words; n++)
            printf(" %x", (unsigned)words[n]);
        printf("\n");
    }
    lz_close(ctx);
    return failures;
}
