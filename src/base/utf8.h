// Decodes UTF-8, which program text and messages are in whatever the locale.
#ifndef LZ_BASE_UTF8_H
#define LZ_BASE_UTF8_H

#include <stdint.h>

typedef struct lz_character {
    int32_t code; // -1 for a byte that starts no character
    int length;
} lz_character;

static inline lz_character lz_character_at(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    const lz_character invalid = {-1, 1};
    if (bytes[0] < 0x80)
        return (lz_character){bytes[0], 1};
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4)
        return invalid;
    const int length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    int32_t code = bytes[0] & (0x7F >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return invalid;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    const int shortest = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    const int surrogate = code >= 0xD800 && code < 0xE000;
    return length == shortest && !surrogate && code <= 0x10FFFF ? (lz_character){code, length}
                                                                : invalid;
}

#endif
