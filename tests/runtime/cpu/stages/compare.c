// Schedules a program, and runs its kernels through the reference and through the interpreter.
#include "reference.h"

#include "graph/scalar/arithmetic.h"
#include "runtime/cpu/interpreter.h"
#include "runtime/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_TENSORS = 4, MOST_SLOTS = 512 };

// Memory between two pages that cannot be touched.
typedef struct fenced {
    char *mapping, *start, *end;
} fenced;

typedef struct trial {
    const char *program;
    const lz_tuning *tuning;
    bool any_integers; // rather than only small ones
    lz_arena arena;
    lz_node *values[MOST_TENSORS];
    int count;
    const lz_schedule *schedule;
    const lz_node *nodes[MOST_SLOTS]; // of the inputs and outputs
    const lz_cpu_kernel **loaded[LZ_ISA_COUNT];
    lz_cpu_needs needs;
    lz_text shown;
} trial;

static size_t page(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static fenced fence(size_t bytes) {
    const size_t inside = (bytes / page() + 1) * page();
    char *mapping = mmap(NULL, inside + 2 * page(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert(mapping != MAP_FAILED && !mprotect(mapping + page(), inside, PROT_READ | PROT_WRITE));
    memset(mapping + page(), 0xff, inside);
    return (fenced){mapping, mapping + page(), mapping + page() + inside};
}

static void unfence(fenced memory) {
    munmap(memory.mapping, (size_t)(memory.end - memory.mapping) + page());
}

static size_t bytes_of(const lz_node *node) {
    return (size_t)node->size * lz_dtype_size(node->dtype);
}

// Whole numbers from -3 to 3, or from 0 to 6. So a bool's bytes are not all 0 and 1.
static void fill(const trial *t, char *memory, const lz_node *node, uint64_t seed) {
    const lz_dtype part = lz_dtypes[node->dtype].part;
    const size_t size = lz_dtype_size(part);
    for (size_t at = 0; at < bytes_of(node); at += size) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        const int number = (int)(seed >> 33) % 7 - (lz_is_kind(part, LZ_KIND_UNSIGNED) ? 0 : 3);
        lz_word word = {.i64 = number};
        // A quarter stay small, and a quarter lie around the middle of the unsigned range.
        if (t->any_integers && lz_is_kind(part, LZ_INTEGERS) && seed >> 62)
            word.u64 =
                seed >> 62 == 1 ? word.u64 + (1ULL << (8 * size - 1)) : seed * 31 ^ seed >> 29;
        if (lz_is_kind(part, LZ_KIND_FLOAT))
            word = lz_word_of(lz_dtypes[part].machine, number);
        if (part == LZ_FLOAT16 || part == LZ_BFLOAT16)
            word.u32 = part == LZ_FLOAT16 ? lz_to_float16(word.f32) : lz_to_bfloat16(word.f32);
        memcpy(memory + at, &word, size);
    }
}

static void plan(void *state) {
    trial *t = state;
    lz_request request = {.target = {.fuse = true, .tuning = t->tuning}};
    lz_describe_job(&t->arena, t->values, NULL, t->count, &request);
    t->schedule = lz_make_schedule(&t->arena, &t->arena, &request, NULL);
    cr_assert(t->schedule->slot_count <= MOST_SLOTS);
    int slot = 0;
    for (int i = 0; i < request.walk.count; i++)
        if (request.walk.items[i]->op == LZ_OP_LEAF)
            t->nodes[slot++] = request.walk.items[i];
    for (int i = 0; i < t->count; i++)
        t->nodes[slot++] = t->values[i];
    for (lz_isa isa = 0; isa < LZ_ISA_COUNT; isa++)
        t->loaded[isa] = LZ_NEW(&t->arena, const lz_cpu_kernel *, t->schedule->step_count);
    for (int i = 0; i < t->schedule->step_count; i++) {
        const lz_step_report report =
            lz_cpu_report(&t->arena, t->schedule->steps[i].kernel, t->tuning);
        lz_append(&t->shown, "%s\n%s", report.form, report.source);
        for (lz_isa isa = 0; isa < LZ_ISA_COUNT; isa++) {
            lz_cpu_needs needs = {0};
            if (lz_isa_runs_here(isa))
                t->loaded[isa][i] = lz_cpu_load(&t->arena, &t->arena, t->schedule->steps[i].kernel,
                                                isa, t->tuning, &needs);
            cr_expect(!lz_isa_runs_here(isa) ||
                      needs.workspace_bytes == (size_t)report.workspace_bytes);
            t->needs.scratch_bytes = needs.scratch_bytes > t->needs.scratch_bytes
                                         ? needs.scratch_bytes
                                         : t->needs.scratch_bytes;
            t->needs.workspace_bytes += needs.workspace_bytes;
        }
    }
}

// The outputs, one after another, and then the fault. With no threads, from the reference.
static char *run(const trial *t, lz_isa isa, lz_threads *threads, bool at_end, size_t *bytes) {
    const lz_schedule *s = t->schedule;
    const int named = s->input_count + s->output_count;
    const size_t scratch_bytes =
        t->needs.scratch_bytes * (size_t)(threads ? lz_thread_count(threads) : 0);
    const fenced temporaries = fence((size_t)s->temporary_bytes), scratch = fence(scratch_bytes);
    const fenced workspace = fence(t->needs.workspace_bytes);
    fenced memory[MOST_SLOTS];
    void *buffers[MOST_SLOTS];
    for (int i = 0; i < named; i++) {
        memory[i] = fence(bytes_of(t->nodes[i]));
        buffers[i] = at_end ? memory[i].end - bytes_of(t->nodes[i]) : memory[i].start;
        if (i < s->input_count)
            fill(t, buffers[i], t->nodes[i], (uint64_t)i + 1);
    }
    for (int i = named; i < s->slot_count; i++)
        buffers[i] = temporaries.start + s->temporary_offsets[i];
    const atomic_bool never = false;
    lz_cpu_runner runner = {threads, scratch.end - scratch_bytes, workspace.start, buffers,
                            .interrupt = &never};
    for (int i = 0; i < s->step_count; i++) {
        if (threads)
            lz_cpu_run(t->loaded[isa][i], &runner);
        else
            runner.fault.kind |= reference_run(s->steps[i].kernel, buffers);
    }
    char *results;
    FILE *stream = open_memstream(&results, bytes);
    for (int i = s->input_count; i < named; i++)
        fwrite(buffers[i], 1, bytes_of(t->nodes[i]), stream);
    fputc((int)runner.fault.kind, stream);
    fclose(stream);
    for (int i = 0; i < named; i++)
        unfence(memory[i]);
    unfence(temporaries), unfence(scratch), unfence(workspace);
    return results;
}

// The first byte at which they disagree, or `bytes`. A tolerance is for float32 results.
static size_t disagreement(const char *got, const char *wanted, size_t bytes, double tolerance) {
    size_t at = 0;
    for (; tolerance && at + 4 < bytes; at += 4) {
        float a, b;
        memcpy(&a, got + at, 4);
        memcpy(&b, wanted + at, 4);
        if (!(fabsf(a - b) <= tolerance * fmaxf(fabsf(b), 1e-3F)))
            return at;
    }
    while (at < bytes && got[at] == wanted[at])
        at++;
    return at;
}

static int make_inputs(lz_context *ctx, const char *types, lz_tensor **inputs) {
    int count = 0;
    for (const char *at = types; *at; count++) {
        lz_dtype dtype = LZ_BOOL;
        while (strncmp(at, lz_dtype_name(dtype), strlen(lz_dtype_name(dtype))) != 0)
            dtype++;
        int64_t shape[LZ_MAX_RANK];
        int rank = 0;
        char *end = strchr(at, '[');
        while (*end != ']')
            shape[rank++] = strtol(end + 1, &end, 10);
        inputs[count] = lz_placeholder(ctx, dtype, shape, rank);
        at = end + 1 + (end[1] == ' ');
    }
    return count;
}

// Appends what goes wrong to `faults`.
static void compare(const trial *t, lz_heap *heap, double tolerance, lz_text *faults) {
    lz_threads *one = lz_threads_new(heap, 1), *three = lz_threads_new(heap, 3);
    size_t bytes;
    char *wanted = run(t, LZ_ISA_PORTABLE, NULL, false, &bytes);
    for (lz_isa isa = 0; isa < LZ_ISA_COUNT; isa++) {
        if (!lz_isa_runs_here(isa))
            continue;
        char *alone = run(t, isa, one, true, &bytes), *shared = run(t, isa, three, false, &bytes);
        const size_t at = disagreement(alone, wanted, bytes, tolerance);
        if (at != bytes)
            lz_append(faults, "on %s it differs at byte %zu of %zu\n", lz_isa_name(isa), at, bytes);
        if (memcmp(alone, shared, bytes) != 0)
            lz_append(faults, "on %s it depends on the threads\n", lz_isa_name(isa));
        free(alone), free(shared);
    }
    free(wanted);
    lz_threads_free(one), lz_threads_free(three);
}

// Gives NULL, or what went wrong and the bytecode.
static const char *try_program(lz_context *ctx, trial t, const char *types, const char *mechanism,
                               double tolerance) {
    static char report[1 << 16];
    lz_heap heap = {0};
    t.arena.heap = &heap;
    t.shown.arena = &t.arena;
    lz_tensor *inputs[MOST_TENSORS], *results[MOST_TENSORS];
    const int count = make_inputs(ctx, types, inputs);
    cr_assert(lz_parse(ctx, t.program, (const char *[]){"x", "y", "z"}, inputs, count, results,
                       MOST_TENSORS, &t.count) == LZ_OK,
              "%s", lz_last_error(ctx));
    for (int i = 0; i < t.count; i++)
        t.values[i] = results[i]->node;
    cr_assert(lz_try(&heap, plan, &t));
    lz_text faults = {.arena = &t.arena};
    if (!strstr(t.shown.chars, mechanism))
        lz_append(&faults, "it lacks \"%s\"\n", mechanism);
    compare(&t, &heap, tolerance, &faults);
    const bool failed = faults.chars;
    if (failed)
        snprintf(report, sizeof report, "%s on %s: %s%s", t.program, types, faults.chars,
                 t.shown.chars);
    lz_arena_clear(&t.arena);
    return failed ? report : NULL;
}

void expect_as_reference(lz_context *ctx, const char *types, const char *program,
                         const lz_tuning *tuning, const char *mechanism, double tolerance) {
    const char *report = try_program(ctx, (trial){.program = program, .tuning = tuning}, types,
                                     mechanism, tolerance);
    cr_expect(!report, "%s", report);
}

const char *disagreement_with_reference(lz_context *ctx, const char *types, const char *program,
                                        const lz_tuning *tuning) {
    const trial t = {.program = program, .tuning = tuning, .any_integers = true};
    return try_program(ctx, t, types, "", 0);
}
