// What programs mean. Each answer is NumPy's: the type, then the numbers in row-major order.
#include "formats/examples.h"

CPU_TEST(program, operators_follow_pythons_precedence) {
    static const example examples[] = {
        {"-v**2", "int64[3] -1 -4 -9"},
        {"2**-f", "float32[3] 0.5 0.25 0.125"},
        {"2**3**2 + 0*v", "int64[3] 512 512 512"},
        {"-2**2 + v", "int64[3] -3 -2 -1"},
        {"v - 1 - 1", "int64[3] -1 0 1"},
        {"12 / v / 2", "float64[3] 6 3 2"},
        {"v + v * 2 << 1 & 14 | 1 ^ v", "int64[3] 6 15 2"},
        {"~v + 1", "int64[3] -1 -2 -3"},
        {"v * 7 // 2 % 3", "int64[3] 0 1 1"},
        {"v + 1 > 2 * v", "bool[3] 0 0 0"},
        {"m @ v * 2", "int64[2] 16 52"},
        {"- - + v", "int64[3] 1 2 3"},
        {"(v > 1) & (v < 3) | (v == 3)", "bool[3] 0 1 1"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, python_numbers_are_weak_and_exact) {
    static const example examples[] = {
        {"f * 0.1**3", "float32[3] 0.001 0.002 0.003"},
        {"f * (1 / 3)", "float32[3] 0.333333 0.666667 1"},
        {"f * sqrt(4)", "float64[3] 2 4 6"},
        {"f * add(1, 1)", "float64[3] 2 4 6"},
        {"f * float(sqrt(4))", "float32[3] 2 4 6"},
        {"f * int(2.9)", "float32[3] 2 4 6"},
        {"f * 10**20", "float32[3] 1e+20 2e+20 3e+20"},
        {"f * (1 + 2j).imag", "float32[3] 2 4 6"},
        {"f + complex(1, 2)", "complex64[3] 2 2 3 2 4 2"},
        {"f * float(\"-inf\")", "float32[3] -inf -inf -inf"},
        {"astype(v, uint64) + (2**64 - 1 - 2**63 - 2**63 + 1)", "uint64[3] 1 2 3"},
        {"[-7 // 2, -7 % 2, 7 // -2, 7 % -2, 1 << 4, -9 >> 1, ~5, True + True, 2**0]",
         "int64[9] -4 1 -4 -1 16 -5 -6 2 1"},
        {"[2**-1, 7.5 // 2, -7.5 % 2, 1 < 2]", "float64[4] 0.5 3 0.5 1"},
        {"[True & False, True | False, 3 == 3.0]", "bool[3] 0 1 1"},
        {"add(True, True)", "bool[] 1"},
        {"[2**64 > 2**64 - 1, -2**70 == 2**70]", "bool[2] 1 0"},
        {"[2**53 + 1 > 2.0**53, 2**53 + 1 == 2.0**53, 1e30 < 10**30]", "bool[3] 1 0 0"},
        {"(2**53 + 1) / 3 - (2**53 + 1) // 3", "float64[] 0"},
        {"[1, 2] * int64(2) + [3]", "int64[5] 1 2 1 2 3"},
        {"isnan(divide(0j, 0))", "bool[] 1"},
        {"[1j**2, (1 + 1j)**-2]", "complex128[2] -1 0 0 -0.5"},
        {"(v > 1)**2", "int8[3] 0 1 1"},
        {"((-4)**0.5).imag", "float64[] 2"},
        {"[0x1F, 0o17, 0b101, 1_000, 00]", "int64[5] 31 15 5 1000 0"},
        {"[1., .5, 1e2, 1_0.2_5e-0_1, 1E+1]", "float64[5] 1 0.5 100 1.025 10"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, bare_built_ins_are_pythons_on_numbers_and_lists) {
    static const example examples[] = {
        {"[max(-3.5, 0), min(3, 5), max(1, 4, 2), min([2, -1]), max(1, nan)]",
         "int64[5] 0 3 4 -1 1"},
        {"max(-sum(f), 0) + min(f[1], f[2], 9)", "float32[] 2"},
        {"f * max(m.shape) * abs(-2) * sum((1, 1))", "float32[3] 12 24 36"},
        {"sum([v, v, 1])", "int64[3] 3 5 7"},
        {"sum([f, f], start=1) + sum([1, 2], 10)", "float32[3] 16 18 20"},
        {"sum([[1], [2, 3]], [])", "int64[3] 1 2 3"},
        {"sum([0.1] * 10) == 1", "bool[] 1"},
        {"[pow(10, 20) // 10**18, abs(-2**63) // 2**62, sum([2**63, 2**63]) >> 64]",
         "int64[3] 100 2 1"},
        {"[pow(2, -1), abs(3 + 4j)]", "float64[2] 0.5 5"},
        {"[round(2.5), round(-3.5), round(25, -1), round(-35, ndigits=-1), round(7, 2)]",
         "int64[5] 2 -4 20 -40 7"},
        {"[round(2.675, 2), round(25.5, -1), round(-4.0, -1), round(inf, 1)]",
         "float64[4] 2.67 30 -0 inf"},
        {"any([0, 2]) + all([]) + bool(3) + (bool(1j) + bool(1j))", "int64[] 5"},
        {"all([i, f[0] > 1])", "bool[] 0"},
        {"[np.sum([v, v]), amax(-3, 0), sum([[1, 2], [3, 4]]), max([v, -v])]",
         "int64[4] 12 -3 10 3"},
        {"sum([v, v], axis=1) + max([[1, 2], [4, 3]], 0)", "int64[2] 10 9"},
        {"from numpy import *; sum([v, v])", "int64[] 12"},
        {"from numpy import pow; f * pow(2, 1)", "float64[3] 2 4 6"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, lists_become_arrays) {
    static const example examples[] = {
        {"asarray([[1, 2], [3, 4]])", "int64[2,2] 1 2 3 4"},
        {"array([1, 2.5, True])", "float64[3] 1 2.5 1"},
        {"array([1, 2], dtype=float16)", "float16[2] 1 2"},
        {"array([1.9, -1.9], \"int8\")", "int8[2] 1 -1"},
        {"array([1, 2j])", "complex128[2] 1 0 0 2"},
        {"array([9223372036854775808])", "uint64[1] 9.22337e+18"},
        {"array([9223372036854775808, -1])", "float64[2] 9.22337e+18 -1"},
        {"array([])", "float64[0]"},
        {"array([[], []])", "float64[2,0]"},
        {"array([v, 2 * v])", "int64[2,3] 1 2 3 2 4 6"},
        {"array([v, [7, 8, 9]])", "int64[2,3] 1 2 3 7 8 9"},
        {"array([f[0], 1.0])", "float64[2] 1 1"},
        {"v * [1, 0, 2]", "int64[3] 1 0 6"},
        {"float32(1) + uint8([1, 2])", "float32[2] 2 3"},
        {"bool(2)", "bool[] 1"},
        {"[bool([0]), bool((0, 0)), bool([])]", "bool[3] 1 1 0"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, shapes_are_tuples_of_python_ints) {
    static const example examples[] = {
        {"reshape(m, m.shape[::-1])", "int64[3,2] 0 1 2 3 4 5"},
        {"zeros(m.shape[:1] + (2,) * 2, m.dtype)", "int64[2,2,2] 0 0 0 0 0 0 0 0"},
        {"ones((*v.shape, m.ndim))", "float64[3,2] 1 1 1 1 1 1"},
        {"f / m.size * len(m)", "float32[3] 0.333333 0.666667 1"},
        {"rows, columns = m.shape; f * (rows - columns)", "float32[3] -1 -2 -3"},
        {"a, b = m; a - b", "int64[3] -3 -3 -3"},
        {"[a, b] = (c, d) = 1, 2; a, b = b, a; [a, b, c, d]", "int64[4] 2 1 1 2"},
        {"f += astype(v, float64); f *= 2; f", "float32[3] 4 8 12"},
        {"s = sum(v); s /= 4; s", "float64[] 1.5"},
        {"sum = v + 1; np.sum(sum)", "int64[] 9"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, updates_reach_all_that_shares_the_memory) {
    static const example examples[] = {
        {"w = v; w += 1; v", "int64[3] 2 3 4"},
        {"a = b = v * 2; a *= a; b", "int64[3] 4 16 36"},
        {"pair = [v, (f,)]; v <<= 1; f /= 2; pair[0] + pair[1][0]", "float64[3] 2.5 5 7.5"},
        {"total = v.sum; place = v.at[0]; v += 1; place.set(total())", "int64[3] 9 3 4"},
        {"row = m[1]; row -= v; m", "int64[2,3] 0 1 2 2 2 2"},
        {"column = m[::-1, i + 0]; m *= 2; column", "int64[2] 8 2"},
        {"a, b = m; a += 10; b += a; m", "int64[2,3] 10 11 12 13 15 17"},
        {"a, b, d = unstack(m, axis=1); b *= 0; m", "int64[2,3] 0 0 2 3 0 5"},
        {"a = v[1:]; a += 1; b = a[1:]; b += 1; d = v[:2]; d *= 10; v", "int64[3] 10 30 5"},
        {"t = m.T[1:]; t += [10, 20]; m", "int64[2,3] 0 11 12 3 24 25"},
        {"w = v[i:i + 2]; i -= 1; w *= 0; v", "int64[3] 1 0 0"},
        {"w = asarray(int64(v)).real.conj().astype(int, copy=False); w += 1; v", "int64[3] 2 3 4"},
        {"r = c.reshape(2, 6); a, b = r; a += 1; b - a + len(c)", "int64[6] 7 7 7 7 7 7"},
        {"j = i; j += int64(1); i", "int32[] 2"},
        {"s = zeros((), float32); t = s; t += sqrt(4); s", "float32[] 2"},
        {"s = v[0, ...]; s += 5; v", "int64[3] 6 2 3"},
        {"a = [1]; b = a; b += (2,); b *= 2; a", "int64[4] 1 2 1 2"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, updates_leave_copies_alone) {
    static const example examples[] = {
        {"all = array(v), v.copy(), +v, v * 1, v[[0, 1, 2]], conj(v), v.flatten(), v.astype(int),"
         " reshape(v, 3, copy=True), v[None].H[:, 0]; v += 1; np.sum(all, 0)",
         "int64[3] 10 20 30"},
        {"row = m[i]; m += 1; row", "int64[3] 3 4 5"},
        {"s = v[0]; t = s; t += 0.5; v += 1; s", "int64[] 1"},
        {"w = v; w = w + 1; v", "int64[3] 1 2 3"},
        {"a = b = (1,); b += (2,); [*a]", "int64[1] 1"},
        {"a = [1]; b = a[:]; b += [2]; a", "int64[1] 1"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, subscripts) {
    static const example examples[] = {
        {"m[1]", "int64[3] 3 4 5"},
        {"m[-1, -2]", "int64[] 4"},
        {"m[:, ::-2]", "int64[2,2] 2 0 5 3"},
        {"m[..., None, 1]", "int64[2,1] 1 4"},
        {"m[None, 1:, ..., :10**30]", "int64[1,1,3] 3 4 5"},
        {"m[()]", "int64[2,3] 0 1 2 3 4 5"},
        {"m[:, 2:0:-1]", "int64[2,2] 2 1 5 4"},
        {"m[5:]", "int64[0,3]"},
        {"m[i]", "int64[3] 3 4 5"},
        {"m[:, i - 2]", "int64[2] 2 5"},
        {"v[i:i + 2]", "int64[2] 2 3"},
        {"v[i - 4:i - 2]", "int64[2] 1 2"},
        {"v[i - 1:i + 1]", "int64[2] 1 2"},
        {"arange(9)[3 * i:3 * (i + 1)]", "int64[3] 3 4 5"},
        {"v[[2, 0, 0]]", "int64[3] 3 1 1"},
        {"v[[]]", "int64[0]"},
        {"m[:, [[0], [2]]]", "int64[2,2,1] 0 2 3 5"},
        {"m[[0, 1], [2, 0]]", "int64[2] 2 3"},
        {"m[arange(2)[:, None], [2, 0]]", "int64[2,2] 2 0 5 3"},
        {"c[0, :, [1, 0, 1]]", "int64[3,3] 1 3 5 0 2 4 1 3 5"},
        {"c[:, 0, [1, 0, 1]]", "int64[2,3] 1 0 1 7 6 7"},
        {"c[[1, 0], :, [0, 1]]", "int64[2,3] 6 8 10 1 3 5"},
        {"c[:, [2], ..., [0, 1]]", "int64[2,2] 4 10 5 11"},
        {"c[None, :, [2, 0], [0, 1]]", "int64[1,2,2] 4 1 10 7"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, setting_parts) {
    static const example examples[] = {
        {"m.at[0].set(9)", "int64[2,3] 9 9 9 3 4 5"},
        {"m.at[:, 1:].set([7, 8])", "int64[2,3] 0 7 8 3 7 8"},
        {"m.at[1, ::-2].set([7, 8])", "int64[2,3] 0 1 2 8 4 7"},
        {"m.at[:, ::-1].set(v)", "int64[2,3] 3 2 1 3 2 1"},
        {"m.at[..., None, 0].set([[7], [8]])", "int64[2,3] 7 1 2 8 4 5"},
        {"m.at[...].set(2.7)", "int64[2,3] 2 2 2 2 2 2"},
        {"m.at[0, 1].set(-1).at[1, 2].set(-2)", "int64[2,3] 0 -1 2 3 4 -2"},
        {"m.at[0].set(v[None, None])", "int64[2,3] 1 2 3 3 4 5"},
        {"m.at[i, i:i + 2].set(0)", "int64[2,3] 0 1 2 3 0 0"},
        {"m.at[m > 3].set(0)", "int64[2,3] 0 1 2 3 0 0"},
        {"m.at[v[:2] > 1].set(v)", "int64[2,3] 0 1 2 1 2 3"},
        {"c.at[1, 1:, 0].set([-1, -2])", "int64[2,3,2] 0 1 2 3 4 5 6 7 -1 9 -2 11"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, elementwise_functions) {
    static const example examples[] = {
        {"np.power(v, 2) + np.mod(v, 2) + absolute(-v)", "int64[3] 3 6 13"},
        {"arctan2(0 * f, f)", "float32[3] 0 0 0"},
        {"where(v > 1, f, 0)", "float32[3] 0 2 3"},
        {"clip(v, 2, None) + clip(v, max=2) + v.clip(min=3) + clip(v, a_min=0, a_max=1)",
         "int64[3] 7 8 9"},
        {"round(f / 8, 1)", "float32[3] 0.1 0.2 0.4"},
        {"round(v * 14, decimals=-1)", "int64[3] 10 30 40"},
        {"rint(v)", "float64[3] 1 2 3"},
        {"angle(f * f + 0j)", "float32[3] 0 0 0"},
        {"f.view(int32) >> 23", "int32[3] 127 128 128"},
        {"(f * 1j).conj().imag", "float32[3] -1 -2 -3"},
        {"(m * 1j).H.imag", "float64[3,2] -0 -3 -1 -4 -2 -5"},
        {"f.astype(int)", "int64[3] 1 2 3"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, making_functions) {
    static const example examples[] = {
        {"zeros(2)", "float64[2] 0 0"},
        {"ones((1, 2), int8)", "int8[1,2] 1 1"},
        {"full(2, 7)", "int64[2] 7 7"},
        {"full((2, 3), f)", "float32[2,3] 1 2 3 1 2 3"},
        {"full([], True)", "bool[] 1"},
        {"zeros_like(f)", "float32[3] 0 0 0"},
        {"ones_like(f, dtype=bool)", "bool[3] 1 1 1"},
        {"full_like(v, 2.5)", "int64[3] 2 2 2"},
        {"arange(3)", "int64[3] 0 1 2"},
        {"arange(1, 2, 0.25)", "float64[4] 1 1.25 1.5 1.75"},
        {"arange(5, step=2, dtype=uint8)", "uint8[3] 0 2 4"},
        {"arange(stop=2)", "int64[2] 0 1"},
        {"arange(-0.0, 2)", "float64[2] -0 1"},
        {"arange(0, 1.5e39, 1e39, float32)", "float32[2] 0 inf"},
        {"arange(float32(0), 2.1, float32(0.7))", "float64[3] 0 0.7 1.4"},
        {"linspace(1, 0, 3)", "float64[3] 1 0.5 0"},
        {"linspace(0j, 0, 1)", "complex128[1] 0 0"},
        {"linspace(int8(0), 1000, 2)", "float64[2] 0 1000"},
        {"linspace(0, 1, 3)", "float64[3] 0 0.5 1"},
        {"linspace(float32(0), 1, num=4, endpoint=False)", "float32[4] 0 0.25 0.5 0.75"},
        {"eye(2, 3, 1)", "float64[2,3] 0 1 0 0 0 1"},
        {"eye(2, dtype=bool)", "bool[2,2] 1 0 0 1"},
        {"identity(2)", "float64[2,2] 1 0 0 1"},
        {"tri(2, 3, k=1, dtype=int)", "int64[2,3] 1 1 0 1 1 1"},
        {"tril(m, -1) + triu(m, k=2)", "int64[2,3] 0 0 2 3 0 0"},
        {"floor(8 * uniform(3, seed=1, low=-1))", "float32[3] 6 6 1"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, shaping_functions) {
    static const example examples[] = {
        {"m.reshape(3, 2) + m.reshape((3, -1)) + reshape(m, [3, 2])", "int64[3,2] 0 3 6 9 12 15"},
        {"m.ravel() + m.T.flatten()", "int64[6] 0 4 3 7 6 10"},
        {"broadcast_to(v, (2, 3))", "int64[2,3] 1 2 3 1 2 3"},
        {"c.transpose(1, 0, 2) + c.transpose((1, 0, 2)) + transpose(c, axes=[1, 0, 2])",
         "int64[3,2,2] 0 3 18 21 6 9 24 27 12 15 30 33"},
        {"m.transpose() + matrix_transpose(m) + m.mT + m.swapaxes(0, -1)",
         "int64[3,2] 0 12 4 16 8 20"},
        {"moveaxis(c, (0, 1), (-1, 0))", "int64[3,2,2] 0 6 1 7 2 8 3 9 4 10 5 11"},
        {"expand_dims(v, (0, -1))", "int64[1,3,1] 1 2 3"},
        {"squeeze(v[None, :, None], axis=0)", "int64[3,1] 1 2 3"},
        {"v[None, :, None].squeeze()", "int64[3] 1 2 3"},
        {"flip(m)", "int64[2,3] 5 4 3 2 1 0"},
        {"flip(c, (0, 2))", "int64[2,3,2] 7 6 9 8 11 10 1 0 3 2 5 4"},
        {"roll(m, 1)", "int64[2,3] 5 0 1 2 3 4"},
        {"roll(m, (1, -1), axis=(0, 1))", "int64[2,3] 4 5 3 1 2 0"},
        {"roll(m, 1, (0, 1))", "int64[2,3] 5 3 4 2 0 1"},
        {"concatenate((v, f))", "float64[6] 1 2 3 1 2 3"},
        {"concat([m, v], axis=None)", "int64[9] 0 1 2 3 4 5 1 2 3"},
        {"concat(m)", "int64[6] 0 1 2 3 4 5"},
        {"stack([v, v + 3], -1)", "int64[3,2] 1 4 2 5 3 6"},
        {"concat(c, -1) + hstack(c)", "int64[3,4] 0 2 12 14 4 6 16 18 8 10 20 22"},
        {"vstack(c) - concat(c, None).reshape(6, 2)", "int64[6,2] 0 0 0 0 0 0 0 0 0 0 0 0"},
        {"stack(m, 1)", "int64[3,2] 0 3 1 4 2 5"},
        {"vstack(v) + hstack(v)", "int64[3,3] 2 3 4 3 4 5 4 5 6"},
        {"hstack([v, 4])", "int64[4] 1 2 3 4"},
        {"vstack([m, v])", "int64[3,3] 0 1 2 3 4 5 1 2 3"},
        {"unstack(m, axis=1)[2]", "int64[2] 2 5"},
        {"a, b = meshgrid(v, [10, 20]); a + b", "int64[2,3] 11 12 13 21 22 23"},
        {"a, b = meshgrid(v, [10, 20], indexing=\"ij\"); a + b", "int64[3,2] 11 21 12 22 13 23"},
        {"tile(v, (2, 1))", "int64[2,3] 1 2 3 1 2 3"},
        {"repeat(m, 2)", "int64[12] 0 0 1 1 2 2 3 3 4 4 5 5"},
        {"m.repeat(2, axis=0)", "int64[4,3] 0 1 2 0 1 2 3 4 5 3 4 5"},
        {"pad(v, 1)", "int64[5] 0 1 2 3 0"},
        {"pad(v, (2, 0), \"constant\", constant_values=9)", "int64[5] 9 9 1 2 3"},
        {"pad(m, [[1], [0]])", "int64[4,3] 0 0 0 0 1 2 3 4 5 0 0 0"},
        {"pad(m, ((0, 1), (1, 0)), constant_values=((6, 7), (8, 9)))",
         "int64[3,4] 8 0 1 2 8 3 4 5 8 7 7 7"},
        {"diagonal(m, 1)", "int64[2] 1 5"},
        {"diag(v[:2], -1)", "int64[3,3] 0 0 0 1 0 0 0 2 0"},
        {"diag(m)", "int64[2] 0 4"},
        {"np.lib.stride_tricks.sliding_window_view(v, 2)", "int64[2,2] 1 2 2 3"},
        {"np.lib.stride_tricks.sliding_window_view(m, (2, 2))", "int64[1,2,2,2] 0 1 3 4 1 2 4 5"},
        {"np.lib.stride_tricks.sliding_window_view(m, 2, axis=-1)", "int64[2,2,2] 0 1 1 2 3 4 4 5"},
        {"take(m, [5, 0])", "int64[2] 5 0"},
        {"m.take(1, axis=1)", "int64[2] 1 4"},
        {"take_along_axis(m, array([[2], [0]]), 1)", "int64[2,1] 2 3"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}

CPU_TEST(program, reducing_functions) {
    static const example examples[] = {
        {"sum(m)", "int64[] 15"},
        {"m.sum(0)", "int64[3] 3 5 7"},
        {"sum(c, (0, 2), None, None, True)", "int64[1,3,1] 14 22 30"},
        {"sum(m, axis=())", "int64[2,3] 0 1 2 3 4 5"},
        {"sum(i, axis=-1)", "int64[] 1"},
        {"sum(v * 50, dtype=uint8)", "uint8[] 44"},
        {"prod(m + 1, axis=-1, dtype=float32)", "float32[2] 6 120"},
        {"mean(m, 1, float32)", "float32[2] 1 4"},
        {"amax(m, 0) - m.min(axis=0)", "int64[3] 3 3 3"},
        {"max(m, 1, None, True)", "int64[2,1] 2 5"},
        {"argmax(m) + m.argmin()", "int64[] 5"},
        {"argmax(m, keepdims=True)", "int64[1,1] 5"},
        {"all(m, axis=0) | any(m > 9)", "bool[3] 0 1 1"},
        {"count_nonzero(m, axis=1)", "int64[2] 2 3"},
        {"var(v, ddof=1) + std(v, correction=1) + v.var(0, None, None, 1)", "float64[] 3"},
        {"np.linalg.norm([[3, 4], [5, 12]], axis=1)", "float64[2] 5 13"},
        {"norm(float16([3, 4]) / 2**14) * 2**14", "float16[] 5"},
        {"norm(float16([[300, 400]]), axis=1)", "float16[1] 500"},
        {"norm(bfloat16([3, 4]) * 2.0**100) / 2.0**100", "bfloat16[] 5"},
        {"norm(int8([30, 40]))", "float64[] 50"},
        {"var(2**30 + 2 * v[:2], dtype=float32)", "float32[] 1"},
        {"np.trace(arange(8).reshape(2, 2, 2))", "int64[2] 6 8"},
        {"np.linalg.trace(arange(8).reshape(2, 2, 2))", "int64[2] 3 11"},
        {"import numpy.linalg as la; la.diagonal(m[None], offset=1)", "int64[1,2] 1 5"},
        {"from numpy.linalg import trace; trace(m[None])", "int64[1] 4"},
        {"from numpy.linalg import *; trace(m[None])", "int64[1] 4"},
        {"import numpy.linalg; numpy.trace(reshape(m, (1, 2, 3), copy=True))", "int64[3] 0 1 2"},
        {"trace(m, 1)", "int64[] 6"},
        {"cumsum(m)", "int64[6] 0 1 3 6 10 15"},
        {"m.cumprod(1, dtype=int8)", "int8[2,3] 0 0 0 3 12 60"},
        {"cumulative_sum(v, include_initial=True)", "int64[4] 0 1 3 6"},
        {"cumulative_prod(m, axis=0)", "int64[2,3] 0 1 2 0 4 10"},
        {"diff(m**2, 2)", "int64[2,1] 2 2"},
        {"diff(m, axis=0, prepend=1, append=[v])", "int64[3,3] -1 0 1 3 3 3 -2 -2 -2"},
        {"dot(f, 2.0)", "float64[3] 2 4 6"},
        {"m.dot(v) + matmul(m, v) + vecdot(m, v)", "int64[2] 24 78"},
        {"dot(m, c)", "int64[2,2,2] 10 13 28 31 28 40 100 112"},
        {"vdot(m * 1j, m)", "complex128[] 0 -55"},
        {"outer(m[:, :1], v)", "int64[2,3] 0 0 0 3 6 9"},
        {"tensordot(m, m)", "int64[] 55"},
        {"tensordot(m, c, ([1, 0], [1, 0]))", "int64[2] 110 125"},
        {"tensordot(m, v, axes=1)", "int64[2] 8 26"},
    };
    expect_answers(ctx, examples, sizeof examples / sizeof *examples);
}
