// The array is [outer, length, inner], and a line is the `length` elements that are scanned
// together. A team of threads takes a few neighbouring lines, so that its loads coalesce. It scans
// them a round at a time with warp shuffles, and carries each line's total into the next round.
//
// Lines that are too few to fill the device are cut into segments, for a reduce-then-scan: one
// launch totals each segment, and a second scans each from the totals before it. Unlike a single
// launch with decoupled look-back, this keeps the order of operations independent of timing.
#include "codegen/cuda/scan.h"

#include "base/numbers.h"
#include "codegen/cuda/mapping.h"
#include "codegen/cuda/prelude.h"
#include "codegen/routines/scan.h"

enum { WARP = 32, SECTOR_THREADS = 8 };

typedef struct scan {
    lz_arena *arena;
    const lz_call *call;
    const lz_cuda_limits *limits;
    const lz_cuda_tuning *tuning;
    lz_dtype dtype;
    lz_combiner combiner;
    int64_t outer, length, inner;
    int across; // lines in a team
    int along;  // threads on each line, in one warp
    int warps;  // in a team
    int chunks; // positions that a thread takes in a round
    int64_t teams;
    int64_t segment; // positions in each segment of a line
    lz_grid grid;
    bool wide; // indices need 64 bits
} scan;

static bool is_complex(const scan *s) { return lz_is_kind(s->dtype, LZ_KIND_COMPLEX); }
static lz_dtype part_of(const scan *s) { return lz_dtypes[s->dtype].part; }
static int team_size(const scan *s) { return s->across * s->along * s->warps; }
static int round_of(const scan *s) { return s->along * s->warps * s->chunks; }

// Threads multiply parts of a line separately, and such a partial product can overflow although no
// prefix does. So floating-point products carry their exponent separately, in an lz_scaled.
static bool is_scaled(const scan *s) {
    return s->combiner == LZ_COMBINE_MULTIPLY && lz_is_kind(s->dtype, LZ_INEXACT);
}

static int64_t totals_bytes(const scan *s, int64_t segments) {
    const int64_t size = lz_dtypes[s->dtype].size;
    return lz_capped_product(s->outer * s->inner,
                             segments * (is_scaled(s) ? lz_round_up(size, 8) + 8 : size));
}

static void plan_teams(scan *s) {
    const int threads = lz_block_threads(s->limits, s->tuning->block_threads),
              warp = (int)lz_lesser(WARP, threads);
    const int64_t length = lz_power_above(s->length);
    s->across = (int)lz_lesser(lz_power_above(s->inner), warp);
    s->along = (int)lz_lesser(lz_lesser(warp / s->across, length),
                              lz_larger(SECTOR_THREADS, length / s->tuning->scan_chunks));
    // One thread scans a short line serially, with no shuffles.
    if (length <= s->tuning->scan_chunks)
        s->along = 1;
    s->chunks = (int)lz_lesser(s->tuning->scan_chunks, length / s->along);
    s->teams = s->outer * lz_divide_up(s->inner, s->across);
    // A team grows to a whole block if there are too few to fill the device and lines are long.
    const bool few = s->teams < lz_filling_blocks(s->limits, warp);
    s->warps = few && length >= (int64_t)s->along * s->tuning->scan_chunks * (threads / warp)
                   ? threads / warp
                   : 1;
    s->grid = (lz_grid){lz_divide_up(s->teams, threads / team_size(s)), 1, threads, 1};
}

// Segmenting reads the operand twice, so it is done only for four or more segments. Each segment
// also reads all the totals before it, so their number is at most a quarter of a segment's length.
static void plan_segments(scan *s) {
    const int64_t rounds = lz_divide_up(s->length, round_of(s));
    int64_t segments = lz_lesser(lz_filling_blocks(s->limits, s->grid.x) / s->grid.blocks, rounds);
    while (segments > 1 && (4 * segments * segments > s->length ||
                            totals_bytes(s, segments) > s->tuning->most_scan_totals_bytes))
        segments /= 2;
    if (segments < 4 || rounds < s->tuning->least_scan_rounds)
        segments = 1;
    s->segment = lz_divide_up(rounds, segments) * round_of(s);
    s->grid.slices = (int)lz_divide_up(s->length, s->segment);
}

// C++ text for a scan's types and operations. `combine` is an expression in a and b, and `widen`
// and `narrow` are expressions in x.
typedef struct arithmetic {
    const char *value, *stored;
    const char *identity, *combine, *widen, *narrow;
} arithmetic;

static arithmetic arithmetic_of(const scan *s) {
    lz_arena *arena = s->arena;
    const lz_dtype part = part_of(s);
    const lz_op op = lz_combining_op(s->combiner);
    const char *real = lz_stored_type(part);
    const char *pair = lz_string(arena, "lz_complex<%s>", real);
    if (is_scaled(s) && is_complex(s))
        return (arithmetic){
            lz_string(arena, "lz_scaled<%s, true>", real), pair,          "{{1, 0}, 0}", "a * b",
            "Value{{x[0], x[1]}, 0}.normalized()",         "{x[0], x[1]}"};
    if (is_scaled(s))
        return (arithmetic){lz_string(arena, "lz_scaled<%s, false>", real),
                            real,
                            "{{1}, 0}",
                            "a * b",
                            "Value{{x[0]}, 0}.normalized()",
                            "x[0]"};
    // A float sum starts from -0, the true identity: starting from +0 would turn a -0 into +0.
    const char *identity = lz_literal(
        arena, part, op == LZ_OP_ADD ? lz_word_of(part, -0.0) : lz_identity(s->combiner, part));
    if (is_complex(s))
        return (arithmetic){"Stored",
                            pair,
                            lz_string(arena, "{%s, %s}", identity, identity),
                            "{a.re + b.re, a.im + b.im}",
                            "{x[0], x[1]}",
                            "x"};
    return (arithmetic){"Stored", real, identity, lz_spelling((lz_primitive){op, part, part}),
                        "x[0]",   "x"};
}

// Defines the types and functions that hide the dtype and the combiner from the kernels' text.
static void append_arithmetic(const scan *s, lz_text *text) {
    const arithmetic a = arithmetic_of(s);
    const char *real = lz_stored_type(part_of(s));
    lz_append(
        text,
        "using Stored = %s;\nusing Value = %s;\nusing Loaded = %s;\n\n"
        "__device__ Value identity() { return %s; }\n"
        "__device__ Value combine(Value a, Value b) { return %s; }\n"
        "__device__ void load(Loaded &to, const Stored *from) { to.load((const %s *)from); }\n"
        "__device__ Value widen(Loaded x) { return %s; }\n"
        "__device__ Stored narrow(Value x) { return %s; }\n",
        a.stored, a.value, lz_pack_type(s->arena, real, is_complex(s) ? 2 : 1, 1), a.identity,
        a.combine, real, a.widen, a.narrow);
}

static void add_operand(lz_writer *w, const char *declaration, const lz_operand *operand) {
    lz_add_pointer(w, declaration,
                   (lz_cuda_argument){
                       .source = LZ_CUDA_BUFFER, .slot = operand->slot, .offset = operand->offset});
}

static void append_team(const scan *s, lz_text *text) {
    lz_append(text,
              "// A team has `across` neighbouring lines, and each of its warps `along` threads on "
              "each.\n"
              "constexpr int across = %d, along = %d, team_size = %d, chunks = %d;\n"
              "constexpr int members = team_size / across; // on one line\n\n",
              s->across, s->along, team_size(s), s->chunks);
}

// Finds the thread's line, and the segment of it that the block takes. A thread with no line must
// not return, because it still takes part in shuffles and barriers.
static void print_find_line(const scan *s, lz_writer *w) {
    const char *type = w->index_type;
    const int64_t bands = lz_divide_up(s->inner, s->across);
    lz_lift_index(w, "teams", NULL, s->teams);
    lz_lift_index(w, "length", NULL, s->length);
    lz_line(w, "const int member = threadIdx.x %% team_size / across;");
    lz_line(w, "const %s team = %s * (%d / team_size) + threadIdx.x / team_size;", type,
            lz_block_number(w), s->grid.x);
    if (s->inner == 1) {
        lz_line(w, "const %s inner = 1, outer = team, column = 0;", type);
    } else {
        lz_lift_index(w, "inner", NULL, s->inner);
        lz_lift_index(w, "bands", NULL, bands);
        lz_line(w, "const %s outer = %s;", type, lz_quotient(w, "team", "bands", bands));
        lz_line(w, "const %s column = (team - outer * bands) * across + threadIdx.x %% across;",
                type);
    }
    lz_line(w, "const bool live = team < teams && column < inner;");
    lz_line(w, "const %s line = live ? outer * length * inner + column : 0;", type);
    if (s->grid.slices == 1) {
        lz_line(w, "const %s start = 0, end = length;", type);
    } else {
        lz_lift_index(w, "segment", NULL, s->segment);
        lz_line(w, "const %s start = blockIdx.y * segment, end = min(start + segment, length);",
                type);
        lz_line(w, "totals += live ? outer * gridDim.y * inner + column : 0;");
    }
    lz_line(w, "Value total = identity();");
}

static void for_each_chunk(lz_writer *w, const char *line) {
    lz_line(w,
            "#pragma unroll\nfor (int r = 0; r < chunks; r++) {\nconst %s at = first + r * "
            "along;\n%s\n}",
            w->index_type, line);
}

static void open_round(lz_writer *w) {
    lz_line(w, "for (%s base = start; base < end; base += members * chunks) {", w->index_type);
    lz_line(w, "const %s first = base + member / along * along * chunks + member %% along;",
            w->index_type);
    lz_line(w, "Loaded loaded[chunks];");
    for_each_chunk(w, "if (live && at < end) load(loaded[r], &in[line + at * inner]);");
    lz_line(w, "Value values[chunks];");
    for_each_chunk(w, "values[r] = live && at < end ? widen(loaded[r]) : identity();");
}

static void print_team_total(lz_writer *w) {
    lz_line(w, "lz_combine<across, team_size, 1>(&total, combine);");
}

static void add_totals_launch(const scan *s, lz_text *text, lz_cuda_program *program) {
    lz_writer w = lz_start_function(s->arena, s->limits, s->tuning, s->wide);
    add_operand(&w, "const Stored *__restrict__ in", &s->call->operands[0]);
    lz_add_pointer(&w, "Value *__restrict__ totals",
                   (lz_cuda_argument){.source = LZ_CUDA_WORKSPACE});
    print_find_line(s, &w);
    open_round(&w);
    lz_line(&w, "Value part = identity();\n#pragma unroll\nfor (const Value value : values) part = "
                "combine(part, value);");
    lz_line(&w, "total = combine(total, part);\n}");
    print_team_total(&w);
    lz_line(&w, "if (live && member == 0) totals[blockIdx.y * inner] = total;");
    lz_end_function(&w, "lz_segment_totals", s->grid, text, program);
    program->workspace_bytes = lz_round_up(totals_bytes(s, s->grid.slices), 256);
}

static void add_scan_launch(const scan *s, lz_text *text, lz_cuda_program *program) {
    lz_writer w = lz_start_function(s->arena, s->limits, s->tuning, s->wide);
    add_operand(&w, "const Stored *__restrict__ in", &s->call->operands[0]);
    add_operand(&w, "Stored *__restrict__ out", &s->call->results[0]);
    if (s->grid.slices > 1)
        lz_add_pointer(&w, "const Value *__restrict__ totals",
                       (lz_cuda_argument){.source = LZ_CUDA_WORKSPACE});
    print_find_line(s, &w);
    if (s->grid.slices > 1) {
        lz_line(&w,
                "for (int earlier = member; live && earlier < blockIdx.y; earlier += members) {");
        lz_line(&w, "total = combine(total, totals[earlier * inner]);\n}");
        print_team_total(&w);
    }
    open_round(&w);
    lz_line(&w, "lz_scan<across, team_size>(values, total, identity(), combine);");
    for_each_chunk(&w, "if (live && at < end) out[line + at * inner] = narrow(values[r]);");
    lz_line(&w, "}");
    lz_end_function(&w, "lz_scan_lines", s->grid, text, program);
}

lz_cuda_program lz_cuda_emit_scan(lz_arena *arena, const lz_call *call,
                                  const lz_cuda_limits *limits, const lz_cuda_tuning *tuning) {
    const lz_scan_lines lines = lz_lines_of_scan(call);
    scan s = {.arena = arena,
              .call = call,
              .limits = limits,
              .tuning = tuning,
              .dtype = call->results[0].dtype,
              .combiner = lines.combiner,
              .outer = lines.outer,
              .length = lines.length,
              .inner = lines.inner};
    s.wide = s.outer * s.length * s.inner > tuning->narrow_limit / 2;
    plan_teams(&s);
    plan_segments(&s);

    lz_cuda_program program = {0};
    lz_text text = {.arena = arena};
    append_team(&s, &text);
    append_arithmetic(&s, &text);
    if (s.grid.slices > 1)
        add_totals_launch(&s, &text, &program);
    add_scan_launch(&s, &text, &program);
    program.source = lz_with_prelude(arena, text.chars);
    program.form = lz_string(arena, "scan, %d thread%s a line", s.along * s.warps,
                             s.along * s.warps > 1 ? "s" : "");
    if (s.grid.slices > 1)
        program.form = lz_string(arena, "%s, in %d segments", program.form, s.grid.slices);
    return program;
}
