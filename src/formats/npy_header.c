// Takes the text of a .npy header, and gives its dtype, byte order, memory order and shape.
//
// The header is a Python dictionary, which NumPy evaluates, so other writers vary its quotes,
// spacing, key order and dtype names. This recursive-descent parser accepts those variations. Each
// `take` function advances the cursor *at past what it reads.
#include "base/span.h"
#include "formats/npy.h"

#include <stdlib.h>

static void skip_space(const char **at) { *at += strspn(*at, " \t\r\n"); }

static bool take(const char **at, const char *word) {
    skip_space(at);
    const bool found = !strncmp(*at, word, strlen(word));
    *at += found ? strlen(word) : 0;
    return found;
}

static bool take_string(const char **at, lz_span *string) {
    take(at, "u"); // Python 2's prefix for Unicode strings
    const char quote = **at;
    const char *end = quote == '\'' || quote == '"' ? strchr(*at + 1, quote) : NULL;
    if (!end)
        return false;
    *string = (lz_span){*at + 1, (int)(end - *at - 1)};
    *at = end + 1;
    return true;
}

// The printable ASCII that starts at `at`, up to `most` bytes, for quoting safely in a message.
static lz_span printable(const char *at, size_t most) {
    lz_span span = {at, 0};
    while ((size_t)span.length < most && at[span.length] >= ' ' && at[span.length] <= '~')
        span.length++;
    while (span.length && at[span.length - 1] == ' ')
        span.length--;
    return span;
}

static lz_status damaged(lz_error *error, const char *at) {
    const lz_span rest = printable(at, 40);
    if (!rest.length)
        return lz_fail(error, LZ_ERROR_FILE, "its header is damaged");
    return lz_fail(error, LZ_ERROR_FILE, "its header is damaged at \"%.*s\"", LZ_QUOTE(rest));
}

char lz_npy_letter(lz_dtype dtype) {
    switch (lz_dtypes[dtype].kind) {
    case LZ_KIND_BOOL: return 'b';
    case LZ_KIND_SIGNED: return 'i';
    case LZ_KIND_UNSIGNED: return 'u';
    case LZ_KIND_COMPLEX: return 'c';
    default: return dtype == LZ_BFLOAT16 ? 0 : 'f';
    }
}

// NumPy's names for the types of C and Python, each with its one-character code. As in NumPy,
// their sizes are those of the reader's platform. Some of the names are known only to NumPy 1.
static const struct {
    const char *name;
    char code, letter;
    size_t size;
} native_types[] = {
    {"bool_", '?', 'b', 1},
    {"bool8", '?', 'b', 1},
    {"byte", 'b', 'i', 1},
    {"ubyte", 'B', 'u', 1},
    {"short", 'h', 'i', sizeof(short)},
    {"ushort", 'H', 'u', sizeof(short)},
    {"intc", 'i', 'i', sizeof(int)},
    {"uintc", 'I', 'u', sizeof(int)},
    {"long", 'l', 'i', sizeof(long)},
    {"ulong", 'L', 'u', sizeof(long)},
    {"longlong", 'q', 'i', sizeof(long long)},
    {"ulonglong", 'Q', 'u', sizeof(long long)},
    {"int", 'n', 'i', sizeof(size_t)},
    {"int_", 'n', 'i', sizeof(size_t)},
    {"uint", 'N', 'u', sizeof(size_t)},
    {"intp", 'p', 'i', sizeof(void *)},
    {"int0", 'p', 'i', sizeof(void *)},
    {"uintp", 'P', 'u', sizeof(void *)},
    {"uint0", 'P', 'u', sizeof(void *)},
    {"half", 'e', 'f', 2},
    {"single", 'f', 'f', 4},
    {"double", 'd', 'f', 8},
    {"float", 'd', 'f', 8},
    {"float_", 'd', 'f', 8},
    {"csingle", 'F', 'c', 8},
    {"singlecomplex", 'F', 'c', 8},
    {"cdouble", 'D', 'c', 16},
    {"cfloat", 'D', 'c', 16},
    {"complex", 'D', 'c', 16},
    {"complex_", 'D', 'c', 16},
};

// Whether a type, without its byte order, is a name of dtype. float32 is "f4", "float32", "single"
// or "f".
static bool names_dtype(lz_span type, lz_dtype dtype) {
    const char letter = lz_npy_letter(dtype);
    const size_t size = lz_dtype_size(dtype);
    if (!letter || !type.length)
        return false;
    for (int i = 0; i < LZ_COUNT_OF(native_types); i++)
        if (lz_spells(type, native_types[i].name) ||
            (type.length == 1 && *type.chars == native_types[i].code))
            return native_types[i].letter == letter && native_types[i].size == size;
    char *end; // the closing quote stops the number
    const bool sized = *type.chars == letter && strtoul(type.chars + 1, &end, 10) == size &&
                       end == type.chars + type.length;
    return sized || lz_spells(type, lz_dtype_name(dtype));
}

static const char *describe_unsupported(lz_span type) {
    switch (type.length ? *type.chars : 0) {
    case 'S':
    case 'a':
    case 'U': return "strings";
    case 'O': return "Python objects";
    case 'M': return "dates";
    case 'm': return "time spans";
    case 'V': return "raw bytes";
    case 'f':
    case 'c': return "floats of an unsupported size";
    default: return "an unknown dtype";
    }
}

// Removes the byte-order mark from a type, and tells whether that order is foreign. NumPy also
// allows an empty subarray shape and spaces on either side of the mark, as in "()<f4".
static lz_span strip_order(lz_span descr, bool *swapped) {
    const char *start = descr.chars + strspn(descr.chars, "<>|=() ");
    const char *end = descr.chars + descr.length;
    const char foreign = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '>' : '<';
    *swapped = memchr(descr.chars, foreign, (size_t)(start - descr.chars)) != NULL;
    while (end > start && end[-1] == ' ')
        end--;
    return (lz_span){start, (int)(end - start)};
}

static lz_status take_dtype(const char **at, lz_npy_header *header, lz_error *error) {
    lz_span descr;
    if (take(at, "[")) {
        const char *end = strrchr(*at, ']');
        descr = printable(*at, end ? (size_t)(end - *at) : 0);
        return lz_fail(error, LZ_ERROR_FILE, "it holds a structured array ([%.*s]), not numbers",
                       LZ_QUOTE(descr));
    }
    if (!take_string(at, &descr))
        return damaged(error, *at);
    const lz_span type = strip_order(descr, &header->swapped);
    for (header->dtype = LZ_BOOL; lz_dtype_name(header->dtype); header->dtype++)
        if (names_dtype(type, header->dtype))
            return LZ_OK;
    descr = printable(descr.chars, (size_t)descr.length);
    return lz_fail(error, LZ_ERROR_FILE, "it holds %s ('%.*s'), which lazuli has no dtype for",
                   describe_unsupported(type), LZ_QUOTE(descr));
}

static lz_status take_order(const char **at, lz_npy_header *header, lz_error *error) {
    header->fortran_order = take(at, "True");
    return header->fortran_order || take(at, "False") ? LZ_OK : damaged(error, *at);
}

static lz_status take_shape(const char **at, lz_npy_header *header, lz_error *error) {
    if (!take(at, "("))
        return damaged(error, *at);
    header->rank = 0;
    for (bool more = true; !take(at, ")"); more = take(at, ",")) {
        if (!more || **at < '0' || **at > '9')
            return damaged(error, *at);
        if (header->rank == LZ_MAX_RANK)
            return lz_fail(error, LZ_ERROR_LIMIT, "it is past the limit of rank %d", LZ_MAX_RANK);
        char *end;
        const unsigned long long length = strtoull(*at, &end, 10);
        if (length > INT64_MAX)
            return lz_fail(error, LZ_ERROR_LIMIT, "a length in its shape does not fit in int64");
        header->shape[header->rank++] = (int64_t)length;
        *at = end + (*end == 'L'); // Python 2's suffix for long integers
    }
    return LZ_OK;
}

static const struct {
    const char *key;
    lz_status (*take)(const char **at, lz_npy_header *header, lz_error *error);
} fields[] = {{"descr", take_dtype}, {"fortran_order", take_order}, {"shape", take_shape}};

static lz_status take_field(const char **at, lz_npy_header *header, bool *seen, lz_error *error) {
    const char *start = *at;
    lz_span key;
    if (take_string(at, &key) && take(at, ":"))
        for (int i = 0; i < LZ_COUNT_OF(fields); i++)
            if (lz_spells(key, fields[i].key)) {
                seen[i] = true;
                return fields[i].take(at, header, error);
            }
    return damaged(error, start);
}

lz_status lz_parse_npy_header(const char *text, lz_npy_header *header, lz_error *error) {
    bool seen[LZ_COUNT_OF(fields)] = {false};
    const char *at = text;
    if (!take(&at, "{"))
        return damaged(error, at);
    for (bool more = true; !take(&at, "}"); more = take(&at, ",")) {
        const lz_status status = more ? take_field(&at, header, seen, error) : damaged(error, at);
        if (status != LZ_OK)
            return status;
    }
    skip_space(&at);
    if (*at)
        return damaged(error, at);
    for (int i = 0; i < LZ_COUNT_OF(fields); i++)
        if (!seen[i])
            return lz_fail(error, LZ_ERROR_FILE, "its header has no '%s'", fields[i].key);
    return LZ_OK;
}
