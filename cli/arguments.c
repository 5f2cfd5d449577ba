#include "arguments.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: lazuli eval    [options] (PROGRAM | -f FILE) name=INPUT... [-o OUTPUT]...\n"
    "       lazuli explain [options] (PROGRAM | -f FILE) name=INPUT... [--json | --dot | "
    "--source]\n"
    "       lazuli bench   [options] (PROGRAM | -f FILE) name=INPUT... [--json]\n"
    "       lazuli info    [options]\n"
    "\n"
    "  eval     computes the results, and prints them or saves each to an -o file\n"
    "  explain  shows the folds and kernels, and runs nothing\n"
    "  bench    times the program fused and unfused\n"
    "  info     describes the device and its libraries\n"
    "\n"
    "PROGRAM is a subset of NumPy. INPUT is a .npy file, FILE.npz:KEY, a number, or\n"
    "dtype[shape] for seeded random data. OUTPUT is a .npy file or FILE.npz:KEY.\n"
    "\n"
    "options:\n"
    "  --device auto|cpu|cuda[:N]\n"
    "  --threads N   CPU threads\n"
    "  --no-fuse     one kernel an op\n"
    "  --fast-math   allow contraction and approximations\n"
    "  -h, --help\n"
    "  --version\n"
    "\n"
    "example: lazuli eval 'x - mean(x, axis=0)' 'x=float32[3,4]'\n"
    "exit status: 0 done; 1 the program, an input or the device failed; 2 wrong usage\n";

enum { DEVICE = 256, THREADS, NO_FUSE, FAST_MATH, JSON, DOT, SOURCE, VERSION };

static const struct option options[] = {
    {"device", required_argument, NULL, DEVICE},
    {"threads", required_argument, NULL, THREADS},
    {"no-fuse", no_argument, NULL, NO_FUSE},
    {"fast-math", no_argument, NULL, FAST_MATH},
    {"json", no_argument, NULL, JSON},
    {"dot", no_argument, NULL, DOT},
    {"source", no_argument, NULL, SOURCE},
    {"version", no_argument, NULL, VERSION},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static verb verb_named(const char *word) {
    static const char *const names[] = {"eval", "explain", "bench", "info"};
    for (int i = 0; i < 4; i++)
        if (!strcmp(word, names[i]))
            return (verb)(VERB_EVAL + i);
    fail_usage("unknown command '%s': expected eval, explain, bench or info", word);
}

// Programs such as -floor(x) and --x*y begin with a minus sign too.
static bool is_option(const char *word) {
    if (!strcmp(word, "-f") || !strcmp(word, "-o") || !strcmp(word, "-h"))
        return true;
    char after_name = word[strspn(word, "abcdefghijklmnopqrstuvwxyz-_")];
    return !strncmp(word, "--", 2) && (after_name == '\0' || after_name == '=');
}

static const char *device_option(const char *name) {
    bool numbered =
        !strncmp(name, "cuda:", 5) && name[5] && !name[5 + strspn(name + 5, "0123456789")];
    if (!numbered && strcmp(name, "auto") != 0 && strcmp(name, "cpu") != 0 &&
        strcmp(name, "cuda") != 0)
        fail_usage("--device takes auto, cpu, cuda or cuda:N, not '%s'", name);
    return name;
}

static void set_form(arguments *found, lz_explanation form) {
    if (found->form != LZ_EXPLAIN_TEXT && found->form != form)
        fail_usage("give only one of --json, --dot and --source");
    found->form = form;
}

// Takes the option at argv[optind], with its value.
static void take_option(arguments *found, int argc, char **argv) {
    const char *word = argv[optind];
    switch (getopt_long(argc, argv, "+:f:o:h", options, NULL)) {
    case 'f':
        if (found->program_file)
            fail_usage("give -f only once");
        found->program_file = optarg;
        break;
    case 'o': found->outputs[found->output_count++] = optarg; break;
    case DEVICE: found->settings.device = device_option(optarg); break;
    case THREADS: found->settings.threads = positive_option("--threads", optarg); break;
    case NO_FUSE: found->settings.no_fuse = true; break;
    case FAST_MATH: found->settings.fast_math = true; break;
    case JSON: set_form(found, LZ_EXPLAIN_JSON); break;
    case DOT: set_form(found, LZ_EXPLAIN_DOT); break;
    case SOURCE: set_form(found, LZ_EXPLAIN_SOURCE); break;
    case 'h': fputs(help, stdout); finish(EXIT_SUCCESS);
    case VERSION: printf("lazuli %s\n", lz_version()); finish(EXIT_SUCCESS);
    case ':': fail_usage("%s needs a value", word);
    default: fail_usage("unknown option '%s'", word);
    }
}

static void check_options(const arguments *found) {
    if (found->output_count && found->verb != VERB_EVAL)
        fail_usage("only eval takes -o");
    if (found->form == LZ_EXPLAIN_JSON && found->verb != VERB_EXPLAIN && found->verb != VERB_BENCH)
        fail_usage("only explain and bench take --json");
    if ((found->form == LZ_EXPLAIN_DOT || found->form == LZ_EXPLAIN_SOURCE) &&
        found->verb != VERB_EXPLAIN)
        fail_usage("only explain takes --dot and --source");
    if (found->verb == VERB_INFO && (found->input_count || found->program_file))
        fail_usage("info takes no program");
    for (int i = 0; i < found->output_count; i++)
        for (int j = 0; j < i; j++)
            if (!strcmp(found->outputs[i], found->outputs[j]))
                fail_usage("two results would be saved to %s", found->outputs[i]);
}

static void check_inputs(const arguments *found) {
    for (int i = 0; i < found->input_count; i++) {
        const char *input = found->inputs[i];
        size_t length = strcspn(input, "=");
        if (input[0] == '-')
            fail_usage("unknown option '%s'", input);
        if (length == 0 || !input[length] || !input[length + 1])
            fail_usage("'%s' is not name=INPUT; is the program in quotes?", input);
        for (int j = 0; j < i; j++)
            if (!strncmp(input, found->inputs[j], length + 1))
                fail_usage("%.*s is given twice", (int)length, input);
    }
}

arguments parse_arguments(int argc, char **argv) {
    arguments found = {.inputs = allocate((size_t)argc, sizeof(char *)),
                       .outputs = allocate((size_t)argc, sizeof(char *))};
    bool options_ended = false;
    while (optind < argc) {
        if (!options_ended && !strcmp(argv[optind], "--")) {
            options_ended = true;
            optind++;
        } else if (!options_ended && is_option(argv[optind])) {
            take_option(&found, argc, argv);
        } else if (!found.verb) {
            found.verb = verb_named(argv[optind++]);
        } else {
            found.inputs[found.input_count++] = argv[optind++];
        }
    }
    if (!found.verb) {
        fputs(help, stderr);
        finish(EXIT_USAGE);
    }
    check_options(&found);
    if (found.verb != VERB_INFO && !found.program_file) {
        if (!found.input_count)
            fail_usage("give a program, or -f FILE");
        found.program = *found.inputs++;
        found.input_count--;
    }
    check_inputs(&found);
    return found;
}
