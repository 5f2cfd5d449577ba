#include "process.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

typedef struct block {
    struct block *next;
    max_align_t data[];
} block;

static lz_context *context;
static block *blocks;

lz_context *open_context(const settings *wanted) {
    lz_close(context);
    context = lz_open(wanted->device);
    check(lz_context_status(context));
    check(lz_set_option(context, LZ_OPTION_FUSION, !wanted->no_fuse));
    if (wanted->fast_math)
        check(lz_set_option(context, LZ_OPTION_FAST_MATH, 1));
    if (wanted->threads)
        check(lz_set_option(context, LZ_OPTION_THREADS, wanted->threads));
    return context;
}

void finish(int status) {
    if (fflush(stdout) || ferror(stdout)) {
        fprintf(stderr, "%s: cannot write the output: %s\n", program_invocation_short_name,
                strerror(errno));
        status = EXIT_FAILURE;
    }
    lz_close(context);
    while (blocks) {
        block *next = blocks->next;
        free(blocks);
        blocks = next;
    }
    exit(status);
}

// Writes as the library's messages do: control characters and invalid UTF-8 become \xNN. On a
// system without the C.UTF-8 locale, so does everything else outside ASCII.
static void put_escaped(const char *text) {
    setlocale(LC_CTYPE, "C.UTF-8");
    for (const char *end = strchr(text, '\0'); text < end;) {
        wchar_t character;
        const size_t left = (size_t)(end - text);
        const size_t length = mbrtowc(&character, text, left, &(mbstate_t){0});
        if (length <= left && iswprint((wint_t)character)) {
            fwrite(text, 1, length, stderr);
            text += length;
        } else {
            fprintf(stderr, "\\x%02x", (unsigned char)*text++);
        }
    }
}

static void begin_complaint(void) {
    fflush(stdout);
    fprintf(stderr, "%s: ", program_invocation_short_name);
}

__attribute__((format(printf, 1, 0))) static void complain(const char *format, va_list arguments) {
    char *message;
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    begin_complaint();
    put_escaped(message ? message : "out of memory");
    fputc('\n', stderr);
    free(message);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    finish(EXIT_FAILURE);
}

void fail_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
    finish(EXIT_USAGE);
}

void check(lz_status status) {
    if (status == LZ_OK)
        return;
    // The library has escaped its message already, and the line breaks in it are its own.
    begin_complaint();
    fprintf(stderr, "%s\n", lz_last_error(context));
    finish(EXIT_FAILURE);
}

lz_tensor *checked(lz_tensor *t) {
    check(lz_check(t));
    return t;
}

void *allocate(size_t count, size_t size) {
    block *made = calloc(1, sizeof *made + count * size);
    if (!made)
        fail("out of memory");
    made->next = blocks;
    blocks = made;
    return made->data;
}

char *copy_text(const char *text, size_t length) {
    return memcpy(allocate(length + 1, 1), text, length);
}

int positive_option(const char *option, const char *value) {
    char *end;
    long number = strtol(value, &end, 10);
    if (*end || number < 1 || number > INT_MAX)
        fail_usage("%s takes a whole number from 1 up, not '%s'", option, value);
    return (int)number;
}
