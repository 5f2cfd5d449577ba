// Formats a message into a scratch buffer, and then copies it with unprintable bytes escaped. The
// scratch buffer is also what lets a new message quote the one that it replaces.
#include "base/error.h"

#include "base/utf8.h"

#include <string.h>

static bool is_printable(lz_character c) {
    return c.code >= 0xA0 || (c.code >= ' ' && c.code < 0x7F);
}

void lz_vprint_message(char out[LZ_MESSAGE_BYTES], const char *format, va_list values) {
    char raw[LZ_MESSAGE_BYTES];
    lz_vprint(raw, sizeof raw, format, values);
    const bool keeps_lines = strchr(format, '\n') || !strcmp(format, "%s");
    const char *const last = out + LZ_MESSAGE_BYTES - sizeof "\\xff";
    for (const char *at = raw; *at && out <= last;) {
        const lz_character c = lz_character_at(at);
        if (is_printable(c) || (keeps_lines && *at == '\n')) {
            out = mempcpy(out, at, (size_t)c.length);
            at += c.length;
        } else {
            out += lz_print(out, sizeof "\\xff", "\\x%02x", (unsigned char)*at++);
        }
    }
    *out = '\0';
}

lz_status lz_vfail(lz_error *error, lz_status status, const char *format, va_list values) {
    lz_vprint_message(error->message, format, values);
    return error->status = status;
}

lz_status lz_fail(lz_error *error, lz_status status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    lz_vfail(error, status, format, values);
    va_end(values);
    return status;
}

const char *lz_status_name(lz_status status) {
    switch (status) {
    case LZ_OK: return "no error";
    case LZ_ERROR_ARGUMENT: return "invalid argument";
    case LZ_ERROR_SHAPE: return "wrong shape";
    case LZ_ERROR_DTYPE: return "wrong dtype";
    case LZ_ERROR_VALUE: return "value out of range";
    case LZ_ERROR_MEMORY: return "out of memory";
    case LZ_ERROR_LIMIT: return "limit exceeded";
    case LZ_ERROR_UNAVAILABLE: return "device or library unavailable";
    case LZ_ERROR_DEVICE: return "device failure";
    case LZ_ERROR_SYNTAX: return "invalid program";
    case LZ_ERROR_FILE: return "file error";
    case LZ_ERROR_INTERRUPTED: return "interrupted";
    }
    return "unknown status";
}
