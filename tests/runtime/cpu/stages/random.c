// Random programs that mix dtypes, views and reductions, under random thresholds. Their integers
// take any value, so a lane that is too narrow, or is extended with the wrong sign, shows.
#include "reference.h"

#include "graph/scalar/scalar.h"
#include "property/seeds.h"
#include "property/tuning.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_AXES = 4, INPUTS = 3, MOST_ELEMENTS = 3000 };

// All the values in a program have one shape. Each input is longer by its margins.
typedef struct writer {
    dice *d;
    int rank, shape[MOST_AXES], margins[INPUTS][MOST_AXES];
    char text[1 << 15];
    int length;
} writer;

__attribute__((format(printf, 2, 3))) static void say(writer *w, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    w->length +=
        vsnprintf(w->text + w->length, sizeof w->text - (size_t)w->length, format, arguments);
    va_end(arguments);
    cr_assert(w->length < (int)sizeof w->text);
}

static lz_dtype draw_integer(dice *d) {
    return PICK_FROM(d, ((lz_dtype[]){LZ_INT8, LZ_UINT8, LZ_UINT8, LZ_INT16, LZ_UINT16, LZ_INT32,
                                      LZ_UINT32, LZ_INT64, LZ_UINT64}));
}

static lz_dtype draw_dtype(dice *d) {
    const lz_dtype others[] = {LZ_BOOL, LZ_BOOL, LZ_FLOAT16, LZ_BFLOAT16, LZ_FLOAT32, LZ_FLOAT64};
    return one_in(d, 3) ? PICK_FROM(d, others) : draw_integer(d);
}

static void say_shape(writer *w) {
    say(w, "(");
    for (int axis = 0; axis < w->rank; axis++)
        say(w, "%d,", w->shape[axis]);
    say(w, ")");
}

// A subscript that takes from `start` to `stop` along one axis.
static void say_slice(writer *w, int axis, int start, int stop, int step) {
    say(w, "[%.*s%d:%d:%d]", 2 * axis, ":,:,:,", start, stop, step);
}

static void say_input(writer *w) {
    const int input = pick(w->d, 0, INPUTS - 1);
    say(w, "%c[", "xyz"[input]);
    for (int axis = 0; axis < w->rank; axis++) {
        const int margin = w->margins[input][axis], length = w->shape[axis];
        const int step = margin >= length && one_in(w->d, 2) ? 2 : 1;
        const int start = pick(w->d, 0, length + margin - (length - 1) * step - 1);
        say(w, "%d:%d:%d,", start, start + (length - 1) * step + 1, step);
    }
    say(w, "]");
}

static void say_value(writer *w, lz_dtype dtype, int depth);

// The positions along an axis, shaped to broadcast.
static void say_positions(writer *w, int axis) {
    say(w, "arange(%d)[:%.*s]", w->shape[axis], 5 * (w->rank - 1 - axis), ",None,None,None");
}

static void say_view(writer *w, lz_dtype dtype, int depth) {
    const int axis = pick(w->d, 0, w->rank - 1), length = w->shape[axis];
    const int cut = pick(w->d, 1, length), kind = pick(w->d, 0, 8);
    static const char *const openings[] = {
        "flip(",    "roll(", "broadcast_to(",    "repeat(", "concat([",
        "reshape(", "take(", "take_along_axis(", "("};
    say(w, "%s", openings[kind]);
    say_value(w, dtype, depth);
    switch (kind) {
    case 0: say(w, ", %d)", axis); break;
    case 1: say(w, ", %d, %d)", cut, axis); break;
    case 2: say_slice(w, axis, cut - 1, cut, 1), say(w, ", "), say_shape(w), say(w, ")"); break;
    case 3:
        say(w, ", %d, axis=%d)", pick(w->d, 2, 3), axis), say_slice(w, axis, 0, length, 1);
        break;
    case 4:
        say_slice(w, axis, cut, length, 1), say(w, ", "), say_value(w, dtype, 0);
        say_slice(w, axis, 0, cut, 1), say(w, "], axis=%d)", axis);
        break;
    case 5: say(w, ".swapaxes(%d, -1), ", axis), say_shape(w), say(w, ")"); break;
    case 6:
        if (one_in(w->d, 3)) { // known when it is compiled, and now and then out of range
            say(w, ", arange(%d)[%d:], axis=%d)", length + cut % 2, cut % 2, axis);
            break;
        }
        say(w, ", (astype("), say_value(w, draw_integer(w->d), 0);
        say(w, ", int16) %% %d).swapaxes(%d, -1)[%.*s:], axis=%d)", length, axis, 2 * (w->rank - 1),
            "0,0,0,", axis);
        break;
    case 7: // now and then an index is out of range
        say(w, ", astype("), say_value(w, draw_integer(w->d), 0);
        say(w, ", int32) %% %d - %d, %d)", length + one_in(w->d, 8), pick(w->d, 0, 1) * length,
            axis);
        break;
    default:
        say(w, ").at"), say_slice(w, axis, cut - 1, length, 1 + cut % 2), say(w, ".set(");
        say_value(w, dtype, 0), say_slice(w, axis, cut - 1, length, 1 + cut % 2), say(w, ")");
        break;
    }
}

static void say_constant(writer *w, lz_dtype dtype, bool positive) {
    const int bits = pick(w->d, 1, 8 * lz_dtypes[dtype].size - 1);
    const long long size = (long long)(roll_bits(w->d) >> (64 - bits)) | positive;
    const bool negative = !positive && lz_is_kind(dtype, LZ_KIND_SIGNED) && one_in(w->d, 3);
    say(w, "%lld", negative ? -size : one_in(w->d, 4) ? 1LL << (bits - 1) : size);
}

// Each # in the text stands for a value of that dtype.
static void say_filled(writer *w, const char *text, lz_dtype dtype, int depth) {
    for (; *text; text++) {
        if (*text == '#')
            say_value(w, dtype, depth);
        else if (*text == 'C' || *text == 'P')
            say_constant(w, dtype, *text == 'P');
        else if (*text == 'S')
            say(w, "%d", pick(w->d, 0, 8 * lz_dtypes[dtype].size + 1));
        else if (*text == 'B')
            say_value(w, LZ_BOOL, depth);
        else
            say(w, "%c", *text);
    }
}

static void say_op(writer *w, lz_dtype dtype, int depth) {
    static const char *const of_bools[] = {"(# & #)", "(# | #)", "(# ^ #)", "(~#)",
                                           "where(B, #, #)"};
    static const char *const tests[] = {"(# < #)", "(# <= #)", "(# == #)", "(# > C)", "(# != C)"};
    static const char *const of_floats[] = {"(# + #)",        "(#*0.375)",           "floor(#*0.3)",
                                            "round(#*0.5)",   "ceil(#*0.3)",         "trunc(#*0.7)",
                                            "where(B, #, #)", "copysign(#, # + 0.5)"};
    static const char *const of_integers[] = {
        "(# + #)",       "(# - #)", "(#*#)",          "(#*C)",         "(C - #)",
        "(# + C)",       "(-#)",    "(~#)",           "(# & #)",       "(# & C)",
        "(# | #)",       "(# ^ C)", "(# << S)",       "(# >> S)",      "(# >> #)",
        "(# // P)",      "(# % P)", "(# // #)",       "abs(#)",        "maximum(#, #)",
        "minimum(#, C)", "sign(#)", "where(B, #, #)", "where(B, C, #)"};
    if (dtype == LZ_BOOL && one_in(w->d, 2))
        say_filled(w, PICK_FROM(w->d, tests), draw_integer(w->d), depth);
    else if (dtype == LZ_BOOL)
        say_filled(w, PICK_FROM(w->d, of_bools), dtype, depth);
    else if (lz_is_kind(dtype, LZ_INTEGERS))
        say_filled(w, PICK_FROM(w->d, of_integers), dtype, depth);
    else
        say_filled(w, PICK_FROM(w->d, of_floats), dtype, depth);
}

// A float comes from a small integer, so that no sum rounds and no NaN arises.
static void say_value(writer *w, lz_dtype dtype, int depth) {
    const int kind = depth ? pick(w->d, 0, 6) : 0;
    if (kind > 1) {
        (kind < 4 ? say_view : say_op)(w, dtype, depth - 1);
        return;
    }
    const bool is_float = lz_is_kind(dtype, LZ_KIND_FLOAT);
    say(w, is_float ? "astype(astype(" : "astype(");
    if (kind) {
        say_value(w, draw_dtype(w->d), depth - 1);
    } else if (one_in(w->d, 8)) {
        say(w, "broadcast_to(");
        say_positions(w, pick(w->d, 0, w->rank - 1));
        say(w, one_in(w->d, 2) ? " - " : " < 1 + ");
        say_positions(w, pick(w->d, 0, w->rank - 1));
        say(w, ", "), say_shape(w), say(w, ")");
    } else {
        say_input(w);
    }
    say(w, is_float ? ", int8), %s)" : ", %s)", lz_dtype_name(dtype));
}

static void say_axes(writer *w) {
    const int axes = pick(w->d, 1, (1 << w->rank) - 1);
    say(w, "axis=(");
    for (int axis = 0; axis < w->rank; axis++)
        if (axes >> axis & 1)
            say(w, "%d,", axis);
    say(w, ")");
}

static void say_result(writer *w) {
    const bool of_floats = one_in(w->d, 4);
    const char *const term = !of_floats        ? "a"
                             : one_in(w->d, 2) ? "astype(astype(a, int8), float32)"
                                               : "astype(astype(a, int16), float64)";
    const int axis = pick(w->d, 0, w->rank - 1);
    switch (pick(w->d, 0, 8)) {
    case 0: say(w, "sum(%s, ", term), say_axes(w), say(w, ")"); break;
    case 1:
        say(w, "%s(%s, ", one_in(w->d, 2) ? "max" : "min", term), say_axes(w), say(w, ")");
        break;
    case 2: say(w, "argmax(%s, axis=%d)", term, axis); break;
    case 3: say(w, "b == max(%s, ", term), say_axes(w), say(w, ", keepdims=True)"); break;
    case 4:
        say(w, "sum(sliding_window_view(%s, %d, axis=%d), axis=-1)", term,
            pick(w->d, 1, w->shape[axis]), axis);
        break;
    case 5: say(w, "stack([b, b*b], axis=%d)", axis + 1); break;
    case 6:
        say(w, "min(a ^ (sum(a, "), say_axes(w), say(w, ", keepdims=True) > 0), axis=%d)", axis);
        break;
    case 7: say(w, "prod(a | (a == 0), "), say_axes(w), say(w, ")"); break;
    default: say(w, "b"); break;
    }
}

static void draw_shapes(writer *w) {
    static const int lengths[] = {1, 2, 2, 3, 3, 4, 5, 7, 8, 14, 16, 17, 33, 64, 100, 257, 700};
    w->rank = pick(w->d, 1, MOST_AXES);
    for (int size = MOST_ELEMENTS + 1; size > MOST_ELEMENTS;) {
        size = 1;
        for (int axis = 0; axis < w->rank && size <= MOST_ELEMENTS; axis++)
            size *= w->shape[axis] = PICK_FROM(w->d, lengths);
    }
    for (int input = 0; input < INPUTS; input++)
        for (int axis = 0; axis < w->rank; axis++)
            w->margins[input][axis] =
                PICK_FROM(w->d, ((int[]){0, 0, 0, 0, 0, 1, 2, w->shape[axis]}));
}

static const char *matches_the_reference(lz_context *ctx, dice *d) {
    static writer types, program;
    program = (writer){.d = d};
    types.length = 0;
    draw_shapes(&program);
    for (int input = 0; input < INPUTS; input++) {
        say(&types, "%s%s", input ? " " : "", lz_dtype_name(draw_dtype(d)));
        for (int axis = 0; axis < program.rank; axis++)
            say(&types, "%c%d", axis ? ',' : '[',
                program.shape[axis] + program.margins[input][axis]);
        say(&types, "]");
    }
    say(&program, "a = ");
    say_value(&program, one_in(d, 6) ? LZ_BOOL : draw_integer(d), pick(d, 0, 4));
    say(&program, "; b = ");
    say_value(&program, draw_dtype(d), pick(d, 0, 4));
    say(&program, "; ");
    for (int results = pick(d, 1, 2); results; results--)
        say_result(&program), say(&program, ",");
    lz_tuning tuning = lz_default_tuning;
    tuning.verify = true;
    if (!one_in(d, 4))
        tuning.cpu = draw_tuning(d).cpu;
    return disagreement_with_reference(ctx, types.text, program.text, &tuning);
}

Test(random_kernels, match_the_reference) { check_seeds(matches_the_reference, "cpu", 0, 1500); }

Test(slow_random_kernels, match_the_reference) {
    check_seeds(matches_the_reference, "cpu", 0, 100000);
}
