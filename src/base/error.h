// A status with its message. The message has a fixed size, so that failing needs no memory.
#ifndef LZ_BASE_ERROR_H
#define LZ_BASE_ERROR_H

#include "base/text.h"

enum { LZ_MESSAGE_BYTES = 2048 };

typedef struct lz_error {
    lz_status status;
    char message[LZ_MESSAGE_BYTES];
} lz_error;

// Formats a message that is safe to print, whatever names or text it quotes: each byte of a control
// character or of invalid UTF-8 becomes an escape such as \x1b. Line breaks are kept only if the
// format has one itself, or is just "%s", which passes on a message that was made earlier.
LZ_PRINTF(2, 0)
void lz_vprint_message(char out[LZ_MESSAGE_BYTES], const char *format, va_list values);

// Records a failure and returns its status. The values may point into the old message.
LZ_PRINTF(3, 4) lz_status lz_fail(lz_error *error, lz_status status, const char *format, ...);
LZ_PRINTF(3, 0)
lz_status lz_vfail(lz_error *error, lz_status status, const char *format, va_list values);

#endif
