// A string slice. It borrows its characters, which need not end in a NUL.
#ifndef LZ_BASE_SPAN_H
#define LZ_BASE_SPAN_H

#include <stdbool.h>
#include <string.h>

typedef struct lz_span {
    const char *chars;
    int length;
} lz_span;

// The two arguments of a "%.*s", cut short so that the rest of a message has room.
#define LZ_QUOTE(span) ((span).length < 80 ? (span).length : 80), (span).chars

static inline lz_span lz_span_of(const char *text) { return (lz_span){text, (int)strlen(text)}; }

static inline bool lz_spans_equal(lz_span a, lz_span b) {
    return a.length == b.length && (!a.length || !memcmp(a.chars, b.chars, (size_t)a.length));
}

static inline bool lz_spells(lz_span span, const char *text) {
    return (!span.length || *span.chars == *text) && lz_spans_equal(span, lz_span_of(text));
}

#endif
