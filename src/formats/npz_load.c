// Takes a .npz archive's path and a key, and gives that array as a constant leaf. It finds the
// entry, streams it from libzip to the .npy reader, and then verifies its checksum.
#include "base/span.h"
#include "formats/npz.h"

#include <lazuli/lazuli.h>

LZ_PRINTF(4, 5)
static lz_tensor *refuse(lz_graph *graph, lz_status status, const char *path, const char *format,
                         ...) {
    lz_error reason;
    va_list values;
    va_start(values, format);
    lz_vfail(&reason, status, format, values);
    va_end(values);
    return lz_wrap(graph,
                   lz_refuse(graph, status, "cannot load %.1000s: %s", path, reason.message));
}

#ifdef LZ_HAVE_LIBZIP

// An entry's key is its name without ".npy". It is empty for an entry that cannot be an array: a
// folder, or one of the resource forks that macOS adds to an archive.
static lz_span key_of(zip_t *archive, zip_int64_t index) {
    const char *name = zip_get_name(archive, (zip_uint64_t)index, 0);
    lz_span key = lz_span_of(name ? name : "");
    if (!key.length || key.chars[key.length - 1] == '/' || !strncmp(key.chars, "__MACOSX/", 9))
        key.length = 0;
    else if (key.length > 4 && !strcmp(key.chars + key.length - 4, ".npy"))
        key.length -= 4;
    return key;
}

zip_int64_t lz_find_npz_entry(zip_t *archive, const char *key) {
    zip_int64_t found = -1, arrays = 0;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        const lz_span own = key_of(archive, i);
        arrays += own.length > 0;
        if (own.length && (!key || lz_spells(own, key) || !strcmp(own.chars, key)))
            found = i;
    }
    return key || arrays == 1 ? found : -1;
}

static lz_tensor *refuse_key(lz_graph *graph, const char *path, zip_t *archive, const char *key) {
    enum { SHOWN = 400 };
    char keys[SHOWN + 128] = "no arrays";
    int length = 0;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0) && length < SHOWN; i++) {
        const lz_span own = key_of(archive, i);
        if (own.length)
            length += lz_print(keys + length, sizeof keys - (size_t)length, "%s'%.*s'",
                               length ? ", " : "", LZ_QUOTE(own));
    }
    const char *more = length < SHOWN ? "" : ", ...";
    if (key)
        return refuse(graph, LZ_ERROR_FILE, path, "it has no '%.80s'; it holds %s%s", key, keys,
                      more);
    return refuse(graph, LZ_ERROR_FILE, path, "it holds %s%s%s", keys, more,
                  length ? "; name one by its key" : "");
}

lz_status lz_fail_zip(lz_error *error, zip_error_t *cause) {
    const int code = zip_error_code_zip(cause);
    if (code == ZIP_ER_NOZIP)
        return lz_fail(error, LZ_ERROR_FILE, "it is not a .npz file, or it is truncated");
    return lz_fail(error, code == ZIP_ER_MEMORY ? LZ_ERROR_MEMORY : LZ_ERROR_FILE, "%s",
                   zip_error_strerror(cause));
}

static lz_tensor *refuse_zip(lz_graph *graph, const char *path, zip_error_t *cause) {
    lz_error reason;
    const lz_status status = lz_fail_zip(&reason, cause);
    return refuse(graph, status, path, "%s", reason.message);
}

static int64_t read_entry(void *entry, void *out, size_t bytes, const char **failure) {
    // libzip passes the size on to zlib, which counts in 32 bits, so read at most 1 GiB at a time.
    const zip_int64_t got = zip_fread(entry, out, bytes < 1U << 30 ? bytes : 1U << 30);
    *failure = got < 0 ? zip_file_strerror(entry) : NULL;
    return got;
}

// libzip verifies an entry's checksum only at its end, so read whatever is left.
static bool is_intact(zip_file_t *entry) {
    char rest[512];
    zip_int64_t got;
    do
        got = zip_fread(entry, rest, sizeof rest);
    while (got > 0);
    return !got;
}

static lz_tensor *load_entry(lz_context *ctx, const char *path, zip_t *archive, zip_int64_t index) {
    lz_graph *graph = lz_graph_of(ctx);
    char name[1024];
    const lz_span key = key_of(archive, index);
    lz_print(name, sizeof name, "%.900s:%.*s", path, LZ_QUOTE(key));
    zip_stat_t about;
    zip_file_t *entry = zip_stat_index(archive, (zip_uint64_t)index, 0, &about)
                            ? NULL
                            : zip_fopen_index(archive, (zip_uint64_t)index, 0);
    if (!entry)
        return refuse_zip(graph, name, zip_get_error(archive));
    lz_tensor *t = lz_read_npy(ctx, (lz_byte_stream){name, (int64_t)about.size, read_entry, entry});
    if (lz_node_of(graph, "lz_load_npz", t)->op != LZ_OP_ERROR && !is_intact(entry)) {
        lz_release(t);
        t = refuse_zip(graph, name, zip_file_get_error(entry));
    }
    zip_fclose(entry);
    return t;
}

static lz_tensor *load(lz_context *ctx, const char *path, const char *key) {
    lz_graph *graph = lz_graph_of(ctx);
    int code = ZIP_ER_OK;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (!archive) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        lz_tensor *refusal = refuse_zip(graph, path, &error);
        zip_error_fini(&error);
        return refusal;
    }
    const zip_int64_t index = lz_find_npz_entry(archive, key);
    lz_tensor *t =
        index < 0 ? refuse_key(graph, path, archive, key) : load_entry(ctx, path, archive, index);
    zip_discard(archive);
    return t;
}

#else

static lz_tensor *load(lz_context *ctx, const char *path, const char *key) {
    (void)key;
    return refuse(lz_graph_of(ctx), LZ_ERROR_UNAVAILABLE, path, LZ_NO_LIBZIP);
}

#endif

lz_tensor *lz_load_npz(lz_context *ctx, const char *path, const char *key) {
    lz_graph *graph = lz_graph_of(ctx);
    if (graph->failure)
        return lz_wrap(graph, graph->failure);
    if (!path)
        return lz_wrap(graph, lz_refuse(graph, LZ_ERROR_ARGUMENT, "lz_load_npz: path is NULL"));
    return load(ctx, path, key);
}
