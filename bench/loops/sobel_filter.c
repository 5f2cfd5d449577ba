// The magnitude of the Sobel gradient at each inner pixel of a float32 image.
#include "problem.h"

#include <math.h>

enum { HEIGHT = 1080, WIDTH = 1920 };

typedef struct images {
    const float *in;
    float *out;
} images;

static void find_edges(const float *restrict in, float *restrict out) {
    for (int y = 0; y < HEIGHT - 2; y++, in += WIDTH, out += WIDTH - 2) {
        const float *a = in, *b = a + WIDTH, *c = b + WIDTH;
        for (int x = 0; x < WIDTH - 2; x++) {
            const float gx = (a[x + 2] + 2 * b[x + 2] + c[x + 2]) - (a[x] + 2 * b[x] + c[x]);
            const float gy = (c[x] + 2 * c[x + 1] + c[x + 2]) - (a[x] + 2 * a[x + 1] + a[x + 2]);
            out[x] = sqrtf(gx * gx + gy * gy);
        }
    }
}

static const void *step(void *state) {
    const images *i = state;
    find_edges(i->in, i->out);
    return i->out;
}

static lz_tensor *smooth(lz_tensor *a, lz_tensor *b, lz_tensor *c) {
    return lz_add(lz_add(a, lz_multiply(lz_float(lz_context_of(b), 2), b)), c);
}

static lz_tensor *gradient_magnitude(lz_tensor *image) {
    lz_tensor *p[3][3];
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 3; x++)
            p[y][x] = lz_slice(lz_slice(image, 0, y, y + HEIGHT - 2, 1), 1, x, x + WIDTH - 2, 1);
    lz_tensor *gx =
        lz_subtract(smooth(p[0][2], p[1][2], p[2][2]), smooth(p[0][0], p[1][0], p[2][0]));
    lz_tensor *gy =
        lz_subtract(smooth(p[2][0], p[2][1], p[2][2]), smooth(p[0][0], p[0][1], p[0][2]));
    return lz_sqrt(lz_add(lz_square(gx), lz_square(gy)));
}

problem sobel_filter(lz_context *ctx) {
    lz_tensor *image = lz_variable(lz_uniform(ctx, 0, 1, 1, LZ_FLOAT32, LZ_SHAPE(HEIGHT, WIDTH)));
    lz_tensor *edges = gradient_magnitude(image), *zeros = lz_zeros_like(edges);
    images *i = new_array(1, sizeof *i);
    *i = (images){array_of(image), new_array((HEIGHT - 2) * (WIDTH - 2), sizeof(float))};
    return (problem){.state = i,
                     .step = step,
                     .count = 1,
                     .variables = {lz_variable(zeros)},
                     .first = {zeros},
                     .next = {edges}};
}
