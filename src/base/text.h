// printf-style formatting into buffers and arenas. It always uses the C locale, so the host's
// locale cannot change a decimal point in a message or in generated code.
#ifndef LZ_BASE_TEXT_H
#define LZ_BASE_TEXT_H

#include "base/arena.h"

#include <stdarg.h>

#define LZ_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))

// snprintf and vsnprintf.
LZ_PRINTF(3, 4) int lz_print(char *out, size_t size, const char *format, ...);
LZ_PRINTF(3, 0) int lz_vprint(char *out, size_t size, const char *format, va_list values);

// A new string in an arena.
LZ_PRINTF(2, 3) const char *lz_string(lz_arena *arena, const char *format, ...);

// A growing string. Starts as {.arena = arena}; chars is NULL until something is appended.
typedef struct lz_text {
    lz_arena *arena;
    char *chars;
    size_t length, capacity;
} lz_text;

LZ_PRINTF(2, 3) void lz_append(lz_text *text, const char *format, ...);
LZ_PRINTF(2, 0) void lz_vappend(lz_text *text, const char *format, va_list values);

#endif
