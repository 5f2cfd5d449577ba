// All formatting goes through lz_vprint, which switches the thread to the C locale around
// vsnprintf. Appending formats into the spare capacity, and again into a larger buffer if the text
// did not fit.
#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>

int lz_vprint(char *out, size_t size, const char *format, va_list values) {
    // The C locale is a static object, so this cannot fail; the switch is for this thread only.
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const locale_t host_locale = uselocale(plain);
    const int length = vsnprintf(out, size, format, values);
    uselocale(host_locale);
    freelocale(plain);
    return length;
}

int lz_print(char *out, size_t size, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const int length = lz_vprint(out, size, format, values);
    va_end(values);
    return length;
}

void lz_vappend(lz_text *text, const char *format, va_list values) {
    va_list again;
    va_copy(again, values);
    const size_t room = text->capacity - text->length;
    const size_t added =
        (size_t)lz_vprint(room ? text->chars + text->length : NULL, room, format, values);
    if (added >= room) {
        const size_t capacity = 2 * text->length + added + 1;
        char *chars = lz_arena_allocate(text->arena, capacity);
        if (text->length)
            memcpy(chars, text->chars, text->length);
        lz_vprint(chars + text->length, added + 1, format, again);
        text->chars = chars;
        text->capacity = capacity;
    }
    text->length += added;
    va_end(again);
}

void lz_append(lz_text *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    lz_vappend(text, format, values);
    va_end(values);
}

const char *lz_string(lz_arena *arena, const char *format, ...) {
    lz_text text = {.arena = arena};
    va_list values;
    va_start(values, format);
    lz_vappend(&text, format, values);
    va_end(values);
    return text.chars;
}
