// The lazuli command. It uses only the public API.
#include "arguments.h"
#include "measure.h"
#include "program.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_lines(const char *text) {
    fputs(text, stdout);
    if (*text && text[strlen(text) - 1] != '\n')
        putchar('\n');
}

static tensors build(lz_context *ctx, const arguments *given, input_form form) {
    const char *text = given->program ? given->program : read_program(given->program_file);
    return build_program(ctx, text, given->inputs, given->input_count, form);
}

static void print_results(tensors results) {
    for (int i = 0; i < results.count; i++) {
        const char *text;
        check(lz_to_text(results.items[i], &text));
        print_lines(text);
    }
}

static void eval(const arguments *given) {
    const char **paths = allocate((size_t)given->output_count, sizeof *paths);
    const char **keys = allocate((size_t)given->output_count, sizeof *keys);
    for (int i = 0; i < given->output_count; i++) {
        const array_file file = parse_array_file(given->outputs[i]);
        if (file.is_archive && !file.key)
            fail("cannot save %s: name the array in the archive, as in -o %s:KEY", file.path,
                 file.path);
        paths[i] = file.path;
        keys[i] = file.key;
    }
    lz_context *ctx = open_context(&given->settings);
    tensors results = build(ctx, given, INPUTS_AS_VALUES);
    if (given->output_count && given->output_count != results.count)
        fail("the program gives %d result%s, and needs one -o for each, not %d", results.count,
             results.count == 1 ? "" : "s", given->output_count);
    // Evaluated together, the results share their work, and a fault in any shows before one is out.
    check(lz_eval(results.items, results.count));
    check(lz_synchronize(ctx));
    if (given->output_count)
        check(lz_save_arrays(results.items, paths, keys, results.count));
    else
        print_results(results);
}

static void explain(const arguments *given) {
    settings wanted = given->settings;
    bool for_cuda = wanted.device && !strncmp(wanted.device, "cuda", 4);
    if (for_cuda)
        wanted.device = "cpu";
    tensors results = build(open_context(&wanted), given, INPUTS_AS_SHAPES);
    const char *text;
    check(lz_explain(results.items, results.count, for_cuda ? "cuda" : NULL, given->form, &text));
    print_lines(text);
}

static void print_timing_json(const char *name, const timing *t) {
    printf(", \"%s\": {\"seconds\": %.6g, \"first_seconds\": %.6g, \"kernels\": %" PRId64
           ", \"library_calls\": %" PRId64 ", \"temporary_bytes\": %" PRId64 ", \"bytes\": %" PRId64
           "}",
           name, t->seconds, t->first_seconds, t->kernels, t->library_calls, t->temporary_bytes,
           t->bytes);
}

static void print_timing_row(const char *name, const timing *t, double copy_rate) {
    double rate = t->bytes ? (double)t->bytes / t->seconds : 0;
    printf("%-8s %9s %10s %8" PRId64 " %14" PRId64 " %13" PRId64 " %7.1f %7.0f%%\n", name,
           format_seconds(t->seconds).text, format_seconds(t->first_seconds).text, t->kernels,
           t->library_calls, t->bytes, rate / 1e9, 100 * rate / copy_rate);
}

static void bench(const arguments *given) {
    lz_context *ctx = open_context(&given->settings);
    comparison found = compare_fusion(ctx, build(ctx, given, INPUTS_AS_VARIABLES));
    double copy_rate = copy_bytes_per_second(ctx);
    if (given->form == LZ_EXPLAIN_JSON) {
        printf("{\"device\": \"%s\", \"copy_bytes_per_second\": %.6g, \"agree\": %s",
               lz_device_name(ctx), copy_rate, found.agree ? "true" : "false");
        print_timing_json("fused", &found.fused);
        print_timing_json("unfused", &found.unfused);
        puts("}");
    } else {
        printf("On %s, where a copy moves %.1f GB/s:\n", lz_device_name(ctx), copy_rate / 1e9);
        puts(
            "             a run  first run  kernels  library calls   bytes moved    GB/s  of copy");
        print_timing_row("fused", &found.fused, copy_rate);
        print_timing_row("unfused", &found.unfused, copy_rate);
        printf("Speed-up from fusion: %.2fx\n", found.unfused.seconds / found.fused.seconds);
    }
    if (!found.agree)
        fail("the fused and unfused results differ; unless the program magnifies the rounding of a "
             "sum, this is a bug in lazuli");
}

static void info(const arguments *given) {
    lz_context *ctx = open_context(&given->settings);
    printf("lazuli %s on %s\n", lz_version(), lz_device_name(ctx));
    print_lines(lz_device_info(ctx));
}

int main(int argc, char **argv) {
    // Past `ulimit -f` printing then fails with a message, where the signal would end the process.
    signal(SIGXFSZ, SIG_IGN);
    arguments given = parse_arguments(argc, argv);
    switch (given.verb) {
    case VERB_EVAL: eval(&given); break;
    case VERB_EXPLAIN: explain(&given); break;
    case VERB_BENCH: bench(&given); break;
    case VERB_INFO: info(&given); break;
    }
    finish(EXIT_SUCCESS);
}
