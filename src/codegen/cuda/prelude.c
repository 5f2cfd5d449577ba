// The embedded files are cut into paragraphs at blank lines. Each paragraph uses only those before
// it, so the first one to mention a name defines it, and no C need be parsed. One backward
// traversal then marks all that the code depends on.
#include "codegen/cuda/prelude.h"

#include "base/interner.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const unsigned char arithmetic[] = {
#include "embedded/arithmetic.h.inc"
};
static const unsigned char helpers[] = {
#include "embedded/helpers.cuh.inc"
};

typedef struct paragraph {
    const char *start, *end;
    bool needed;
} paragraph;

typedef struct library {
    lz_arena *arena;
    LZ_ARRAY(paragraph) paragraphs;
    lz_interner names;
    LZ_ARRAY(int) definitions; // the paragraph of each name
} library;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Finds the next lz_name, LZ_NAME or name_t outside comments, and gives its length or 0.
static size_t next_name(const char **at, const char *end) {
    while (*at < end) {
        const char *word = *at;
        size_t length = 0;
        while (isalnum((unsigned char)word[length]) || word[length] == '_')
            length++;
        if (length > 3 && (starts_with(word, "lz_") || starts_with(word, "LZ_") ||
                           starts_with(word + length - 2, "_t")))
            return length;
        *at += starts_with(word, "//") ? strcspn(word, "\n") : length + !length;
    }
    return 0;
}

static void add_paragraphs(library *lib, const char *text) {
    while (*text) {
        const char *blank = strstr(text, "\n\n");
        const char *end = blank ? blank + 1 : text + strlen(text);
        size_t length;
        for (const char *at = text; (length = next_name(&at, end)); at += length)
            if (lz_intern(&lib->names, at, length) == lib->definitions.count)
                LZ_PUSH(lib->arena, lib->definitions, lib->paragraphs.count);
        LZ_PUSH(lib->arena, lib->paragraphs, (paragraph){text, end, false});
        text = blank ? end + 1 : end;
    }
}

static void need_names_in(const library *lib, const char *start, const char *end) {
    size_t length;
    for (const char *at = start; (length = next_name(&at, end)); at += length) {
        const int name = lz_find_interned(&lib->names, at, length);
        if (name >= 0)
            lib->paragraphs.items[lib->definitions.items[name]].needed = true;
    }
}

// Appends a paragraph, keeping only the device's branch of any #ifdef __CUDACC_RTC__.
static void append_for_device(lz_text *text, const paragraph *p) {
    enum { OUTSIDE, DEVICE, HOST } branch = OUTSIDE;
    for (const char *line = p->start; line < p->end; line = strchr(line, '\n') + 1) {
        if (starts_with(line, "#ifdef __CUDACC_RTC__"))
            branch = DEVICE;
        else if (branch == DEVICE && starts_with(line, "#else"))
            branch = HOST;
        else if (branch != OUTSIDE && starts_with(line, "#endif"))
            branch = OUTSIDE;
        else if (branch != HOST)
            lz_append(text, "%.*s\n", (int)strcspn(line, "\n"), line);
    }
    lz_append(text, "\n");
}

const char *lz_with_prelude(lz_arena *arena, const char *code) {
    library lib = {.arena = arena, .names = {.arena = arena}};
    add_paragraphs(&lib, (const char *)arithmetic);
    add_paragraphs(&lib, (const char *)helpers);
    const paragraph *paragraphs = lib.paragraphs.items;

    need_names_in(&lib, code, code + strlen(code));
    for (int p = lib.paragraphs.count - 1; p >= 0; p--)
        if (paragraphs[p].needed)
            need_names_in(&lib, paragraphs[p].start, paragraphs[p].end);

    lz_text text = {.arena = arena};
    for (int p = 0; p < lib.paragraphs.count; p++)
        if (paragraphs[p].needed)
            append_for_device(&text, &paragraphs[p]);
    lz_append(&text, "%s", code);
    return text.chars;
}
