// Whether a slice's length is found must not depend on how the graph folds its bounds.
#include "formats/examples.h"
#include "graph/graph.h"

static const example accepted[] = {
    {"v[i:i + 2]", "int64[2] 2 3"},
    {"v[i:2 + i]", "int64[2] 2 3"},
    {"v[i:i]", "int64[0]"},
    {"v[i + 0:i * 1 + 2]", "int64[2] 2 3"},
    {"v[i - 0:i + 3 - 1]", "int64[2] 2 3"},
    {"v[0 * i:0 * i + 2]", "int64[2] 1 2"},
    {"arange(9)[3 * i:3 * (i + 1)]", "int64[3] 3 4 5"},
    {"arange(9)[multiply(i, 2):subtract(add(i, 3) * 2, 4)]", "int64[2] 2 3"},
    {"v[v[0]:v[0] + 2]", "int64[2] 2 3"},
    {"v[i // 2:i // 2 + 2]", "int64[2] 1 2"},
    {"v[i * i:sum([i * i, 1, 1])]", "int64[2] 2 3"},
    {"v[int64(i):i + int64(2)]", "int64[2] 2 3"},
    {"v[i:i + int32(1) * 2]", "int64[2] 2 3"},
    {"j = asarray(i + 2).copy(); v[i:j]", "int64[2] 2 3"},
    {"j = i.copy(); j += 2; v[i:j]", "int64[2] 2 3"},
    {"m.at[:, i:i + 2].set(0)", "int64[2,3] 0 0 0 3 0 0"},
};

static const char *const refused[] = {
    "v[i:2 * i]",    "v[i:i - 2]",   "v[i:i + i]",        "v[i:3 - i]",
    "v[i:v[0] + 2]", "v[i:i + 2:2]", "v[i:i + int64(2)]",
};

CPU_TEST(program_unfolded, accepts_the_same_moving_slices) {
    for (int unfolded = 0; unfolded < 2; unfolded++) {
        lz_graph_of(ctx)->controls.unfolded = unfolded;
        expect_answers(ctx, accepted, LZ_COUNT_OF(accepted));
        for (int i = 0; i < LZ_COUNT_OF(refused); i++)
            EXPECT_ERROR(run_example(ctx, refused[i]), LZ_ERROR_SHAPE,
                         "length cannot depend on data");
    }
}
