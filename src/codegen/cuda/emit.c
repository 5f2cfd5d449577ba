// Drives the CUDA back end:
//
//   1. access.c surveys the kernel's memory accesses.
//   2. mapping.c chooses the form, the vector widths and the grid.
//   3. map.c, teams.c or tile.c prints the loops around the statements that body.c prints.
//   4. prelude.c puts the helpers that the code calls in front of it.
//
// A kernel becomes one __global__ function, or two if its reductions are split.
#include "codegen/cuda/emit.h"

#include "base/numbers.h"
#include "codegen/cuda/accumulator.h"
#include "codegen/cuda/forms.h"
#include "codegen/cuda/prelude.h"

enum { WORKSPACE_ALIGNMENT = 256, FINISHING_COLUMNS = 4 };

const lz_cuda_limits lz_cuda_default_limits = {.multiprocessors = 132,
                                               .threads_per_multiprocessor = 2048,
                                               .block_threads = 1024,
                                               .parameter_bytes = 32764};

// Which part of a kernel a function runs. A split kernel has REDUCTIONS and then FINISH.
typedef enum part { WHOLE, REDUCTIONS, FINISH } part;

static bool is_needed(const lz_emitter *e, int i) { return !e->needed || e->needed[i]; }

// Adds a buffer's pointer parameter. The host adds the constant offset of the buffer's first access
// to the address, so a sliced array needs neither an offset parameter nor 64-bit indices, however
// far in it starts.
static void add_buffer(lz_emitter *e, int b) {
    const lz_kernel_buffer *buffer = &e->kernel->buffers[b];
    const int64_t origin = e->kernel->instructions[e->survey->origins[b]].offset;
    const bool both = buffer->read && buffer->written;
    // A thread's chunks should all have their loads in flight together. With __restrict__, ptxas
    // may save registers by sinking one chunk's loads below the previous chunk's stores, so the
    // qualifier is left out where there are several chunks.
    const bool unrestricted = both || e->mapping->top.chunks > 1;
    e->pointers[b] = lz_fresh(&e->writer, both ? "inout" : buffer->written ? "out" : "in");
    const char *declaration = lz_string(e->arena, "%s%s *%s%s", buffer->written ? "" : "const ",
                                        lz_stored_type(buffer->dtype),
                                        unrestricted ? "" : "__restrict__ ", e->pointers[b]);
    lz_add_pointer(&e->writer, declaration,
                   (lz_cuda_argument){.source = LZ_CUDA_BUFFER,
                                      .slot = buffer->slot,
                                      .offset = origin * lz_dtypes[buffer->dtype].size});
}

static void add_buffers(lz_emitter *e) {
    bool signals = e->watches;
    for (int i = 0; i < e->kernel->instruction_count; i++) {
        const lz_instruction *in = &e->kernel->instructions[i];
        if (is_needed(e, i) && (in->code == LZ_IR_LOAD || in->code == LZ_IR_STORE) &&
            !e->pointers[in->buffer])
            add_buffer(e, in->buffer);
        if (in->code == LZ_IR_PARAMETER)
            e->writer.reserved_bytes += LZ_RESERVED_BYTES;
        signals |= is_needed(e, i) && in->code == LZ_IR_GUARD;
    }
    if (signals)
        lz_add_pointer(&e->writer, "lz_signals *signals",
                       (lz_cuda_argument){.source = LZ_CUDA_SIGNALS});
}

// Adds a pointer into the workspace for each split reduction's partial results, and returns the
// workspace's size.
static int64_t add_partials(lz_emitter *e, part which) {
    const int top = e->mapping->top.innermost->loop;
    const int64_t count = e->kernel->loops[top].trips * e->mapping->grid.slices;
    int64_t offset = 0;
    for (int i = 0; i < e->kernel->instruction_count; i++) {
        if (!lz_is_top_reduction(e->kernel, e->mapping, i))
            continue;
        e->names[i].partials = lz_fresh(&e->writer, "partials");
        const char *declaration =
            lz_string(e->arena, "%s%s *__restrict__ %s", which == FINISH ? "const " : "",
                      lz_accumulator_type(e, i), e->names[i].partials);
        lz_add_pointer(&e->writer, declaration,
                       (lz_cuda_argument){.source = LZ_CUDA_WORKSPACE, .offset = offset});
        offset += lz_round_up(count * lz_accumulator_bytes(e->survey, i), WORKSPACE_ALIGNMENT);
    }
    return offset;
}

// The partial results are few and should be in L2, so the second launch is bound by latency.
// Narrower blocks put more threads on each column, which leaves each fewer loads to wait for.
static lz_grid finishing_grid(const lz_mapping *mapping) {
    lz_grid grid = mapping->grid;
    grid.slices = 1;
    if (mapping->form == LZ_FORM_COLUMN && grid.x > FINISHING_COLUMNS) {
        grid.y *= grid.x / FINISHING_COLUMNS;
        grid.x = FINISHING_COLUMNS;
        grid.blocks = lz_divide_up(mapping->top.items, grid.x);
    }
    return grid;
}

// A launch cannot be cancelled from outside, so a long one must poll for the interrupt. It need not
// if each thread makes few trips: the work is then proportional to the results, which fit in
// memory.
static bool may_run_long(const lz_survey *survey, lz_grid grid) {
    int64_t trips = 0;
    for (int loop = 0; loop < survey->kernel->loop_count; loop++)
        trips = lz_larger(trips, survey->kernel->loops[loop].trips);
    const int64_t threads = lz_capped_product(grid.blocks, (int64_t)grid.slices * grid.x * grid.y);
    return trips >= survey->tuning->least_watched_trips &&
           trips / threads >= survey->tuning->watch_period;
}

static void add_function(const lz_survey *survey, const lz_mapping *mapping,
                         const lz_cuda_limits *limits, part which, lz_text *text,
                         lz_cuda_program *program) {
    static const char *const names[] = {[LZ_FORM_MAP] = "lz_map",
                                        [LZ_FORM_ROW] = "lz_row",
                                        [LZ_FORM_COLUMN] = "lz_column",
                                        [LZ_FORM_TILE] = "lz_tile"};
    lz_arena *arena = survey->arena;
    lz_emitter e = {.arena = arena,
                    .survey = survey,
                    .kernel = survey->kernel,
                    .mapping = mapping,
                    .writer = lz_start_function(arena, limits, survey->tuning, survey->wide),
                    .names = LZ_NEW(arena, lz_names, survey->kernel->instruction_count),
                    .pointers = LZ_NEW(arena, const char *, survey->kernel->buffer_count),
                    .needed = which == WHOLE    ? NULL
                              : which == FINISH ? mapping->feeds_store
                                                : mapping->feeds_reduction};
    e.watches = which != FINISH && may_run_long(survey, mapping->grid);
    add_buffers(&e);
    if (which != WHOLE)
        program->workspace_bytes = add_partials(&e, which);

    if (e.watches)
        lz_line(&e.writer, "lz_watch watch = {signals, %d};", (int)survey->tuning->watch_period);

    const lz_lane_set no_lanes = lz_lanes_along(survey, LZ_NONE, 1);
    lz_print_straight_line(&e, &(lz_frame){.lanes = &no_lanes, .chunks = 1},
                           mapping->preamble.items, mapping->preamble.count);
    const lz_grid grid = which == FINISH ? finishing_grid(mapping) : mapping->grid;
    if (which == FINISH)
        lz_print_finish(&e, grid);
    else if (mapping->form == LZ_FORM_TILE)
        lz_print_tile(&e);
    else if (mapping->form == LZ_FORM_MAP)
        lz_print_map(&e, grid);
    else
        lz_print_teams(&e, grid);
    lz_end_function(&e.writer, which == FINISH ? "lz_finish" : names[mapping->form], grid, text,
                    program);
}

static const char *describe(lz_arena *arena, const lz_mapping *mapping) {
    lz_text text = {.arena = arena};
    const int each = mapping->top.chunks * mapping->top.lanes.count;
    switch (mapping->form) {
    case LZ_FORM_MAP:
        lz_append(&text, "map form, %d element%s a thread", each, each > 1 ? "s" : "");
        break;
    case LZ_FORM_ROW:
        lz_append(&text, "row form, %d thread%s a row%s", mapping->grid.x,
                  mapping->grid.x > 1 ? "s" : "",
                  mapping->in_registers ? ", kept in registers" : "");
        break;
    case LZ_FORM_COLUMN:
        lz_append(&text, "column form, %d threads a column", mapping->grid.y);
        break;
    case LZ_FORM_TILE:
        lz_append(&text, "tile form, %d by %d%s", mapping->tiling.edge, mapping->tiling.edge,
                  mapping->tiling.mirrored ? ", in mirrored pairs" : "");
        break;
    }
    if (mapping->grid.slices > 1)
        lz_append(&text, mapping->split ? ", split %d ways" : ", stored by %d blocks",
                  mapping->grid.slices);
    return text.chars;
}

lz_cuda_program lz_cuda_emit(lz_arena *arena, const lz_kernel *kernel, const lz_cuda_limits *limits,
                             const lz_cuda_tuning *tuning) {
    const lz_survey survey = lz_survey_kernel(arena, kernel, tuning);
    const lz_mapping mapping = lz_plan_mapping(&survey, limits);
    lz_cuda_program program = {.form = describe(arena, &mapping)};
    lz_text text = {.arena = arena};
    add_function(&survey, &mapping, limits, mapping.split ? REDUCTIONS : WHOLE, &text, &program);
    if (mapping.split)
        add_function(&survey, &mapping, limits, FINISH, &text, &program);
    program.source = lz_with_prelude(arena, text.chars);
    return program;
}

lz_step_report lz_cuda_report(lz_arena *arena, const lz_kernel *kernel, const lz_tuning *tuning) {
    const lz_cuda_program program =
        lz_cuda_emit(arena, kernel, &lz_cuda_default_limits, &tuning->cuda);
    return (lz_step_report){program.form, program.source, program.workspace_bytes};
}
