// Writes a copy of a .npz archive with some arrays replaced or added. libzip carries the other
// entries over as they are, without decompressing them.
#include "formats/npz.h"

#ifdef LZ_HAVE_LIBZIP

#include "base/replace.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { DEFLATE_LEVEL = 6 }; // NumPy's; libzip's default of 9 is many times slower

// Given a path, libzip would replace the file itself, before the other files of the same save are
// known to be good. So it gets a custom zip source that reads one file and writes another.
typedef struct file_pair {
    int old_file, new_file;
    zip_uint64_t old_bytes, read_offset;
    zip_error_t error;
} file_pair;

// Passes on the result of a system call, and keeps the reason if it failed.
static zip_int64_t check_errno(file_pair *files, zip_int64_t result, int code) {
    if (result < 0)
        zip_error_set(&files->error, code, errno);
    return result;
}

static zip_int64_t read_old(file_pair *files, void *out, zip_uint64_t bytes) {
    const zip_int64_t got = check_errno(
        files, pread(files->old_file, out, bytes, (off_t)files->read_offset), ZIP_ER_READ);
    files->read_offset += got > 0 ? (zip_uint64_t)got : 0;
    return got;
}

static zip_int64_t seek_old(file_pair *files, void *request, zip_uint64_t request_bytes) {
    const zip_int64_t offset = zip_source_seek_compute_offset(
        files->read_offset, files->old_bytes, request, request_bytes, &files->error);
    if (offset < 0)
        return -1;
    files->read_offset = (zip_uint64_t)offset;
    return 0;
}

static zip_int64_t describe_old(const file_pair *files, zip_stat_t *about) {
    zip_stat_init(about);
    about->size = files->old_bytes;
    about->valid = ZIP_STAT_SIZE;
    return sizeof *about;
}

static zip_int64_t write_new(file_pair *files, const void *data, zip_uint64_t bytes) {
    errno = lz_write_all(files->new_file, data, bytes);
    return check_errno(files, errno ? -1 : (zip_int64_t)bytes, ZIP_ER_WRITE);
}

static zip_int64_t seek_new(file_pair *files, const zip_source_args_seek_t *to) {
    return check_errno(files, lseek(files->new_file, to->offset, to->whence) < 0 ? -1 : 0,
                       ZIP_ER_SEEK);
}

static zip_int64_t source_callback(void *state, void *data, zip_uint64_t bytes,
                                   zip_source_cmd_t command) {
    file_pair *files = state;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&files->error, data, bytes);
    case ZIP_SOURCE_STAT: return describe_old(files, data);
    case ZIP_SOURCE_READ: return read_old(files, data, bytes);
    case ZIP_SOURCE_SEEK: return seek_old(files, data, bytes);
    case ZIP_SOURCE_TELL: return (zip_int64_t)files->read_offset;
    case ZIP_SOURCE_WRITE: return write_new(files, data, bytes);
    case ZIP_SOURCE_SEEK_WRITE: return seek_new(files, data);
    case ZIP_SOURCE_TELL_WRITE:
        return check_errno(files, lseek(files->new_file, 0, SEEK_CUR), ZIP_ER_TELL);
    default: return 0; // our caller opens, closes, commits and removes the files
    }
}

// An archive may hold other files too, and a save must not overwrite one of those.
static lz_status check_holds_array(zip_t *archive, const lz_npz_array *array, lz_error *error) {
    zip_file_t *entry = zip_fopen_index(archive, (zip_uint64_t)array->entry, 0);
    if (!entry)
        return lz_fail_zip(error, zip_get_error(archive));
    char start[LZ_NPY_MAGIC_BYTES];
    const zip_int64_t got = zip_fread(entry, start, sizeof start);
    zip_fclose(entry);
    if (got == sizeof start && !memcmp(start, LZ_NPY_MAGIC, sizeof start))
        return LZ_OK;
    return lz_fail(error, LZ_ERROR_FILE,
                   "its entry '%.80s' is not an array, so it will not be replaced", array->key);
}

static bool is_compressed(zip_t *archive, zip_int64_t entry) {
    zip_stat_t about;
    return !zip_stat_index(archive, (zip_uint64_t)entry, 0, &about) &&
           about.comp_method != ZIP_CM_STORE;
}

static bool has_compressed_entry(zip_t *archive) {
    for (zip_int64_t entry = 0; entry < zip_get_num_entries(archive, 0); entry++)
        if (is_compressed(archive, entry))
            return true;
    return false;
}

// Gives the new entry's index, or -1. As in loading, a key may be given with its ".npy".
static zip_int64_t add_entry(zip_t *archive, const char *key, zip_source_t *contents) {
    char name[LZ_LONGEST_NPZ_KEY + sizeof ".npy"];
    const char *extension = strrchr(key, '.');
    lz_print(name, sizeof name, "%s%s", key, extension && !strcmp(extension, ".npy") ? "" : ".npy");
    return zip_file_add(archive, name, contents, ZIP_FL_ENC_UTF_8);
}

// Replaces array->entry, or adds an entry if that is -1.
static lz_status put_array(zip_t *archive, lz_npz_array *array, bool compressed, lz_error *error) {
    zip_source_t *contents = zip_source_buffer(archive, array->image.data, array->image.bytes, 0);
    if (!contents)
        return lz_fail_zip(error, zip_get_error(archive));
    if (array->entry < 0)
        array->entry = add_entry(archive, array->key, contents);
    else if (zip_file_replace(archive, (zip_uint64_t)array->entry, contents, 0))
        array->entry = -1;
    if (array->entry < 0)
        zip_source_free(contents);
    if (array->entry < 0 && zip_error_code_zip(zip_get_error(archive)) == ZIP_ER_INVAL)
        return lz_fail(error, LZ_ERROR_ARGUMENT, "the key '%.80s' is not UTF-8", array->key);
    if (array->entry < 0 ||
        zip_set_file_compression(archive, (zip_uint64_t)array->entry,
                                 compressed ? ZIP_CM_DEFLATE : ZIP_CM_STORE, DEFLATE_LEVEL))
        return lz_fail_zip(error, zip_get_error(archive));
    return LZ_OK;
}

// A replaced entry stays compressed or uncompressed. A new one is compressed if any entry is.
static lz_status put_arrays(zip_t *archive, lz_npz_array *arrays, int count, lz_error *error) {
    const bool compress_new = has_compressed_entry(archive);
    for (int i = 0; i < count; i++) {
        const zip_int64_t entry = arrays[i].entry = lz_find_npz_entry(archive, arrays[i].key);
        for (int earlier = 0; earlier < i; earlier++)
            if (arrays[earlier].entry == entry)
                return lz_fail(error, LZ_ERROR_ARGUMENT, "two results would be saved as '%.80s'",
                               arrays[earlier].key);
        lz_status status = entry < 0 ? LZ_OK : check_holds_array(archive, &arrays[i], error);
        if (!status)
            status = put_array(archive, &arrays[i],
                               entry < 0 ? compress_new : is_compressed(archive, entry), error);
        if (status)
            return status;
    }
    return LZ_OK;
}

static zip_t *open_archive(file_pair *files, lz_error *error) {
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_function_create(source_callback, files, &cause);
    zip_t *archive =
        source ? zip_open_from_source(source, files->old_bytes ? 0 : ZIP_TRUNCATE, &cause) : NULL;
    if (!archive) {
        lz_fail_zip(error, &cause);
        zip_source_free(source);
    }
    zip_error_fini(&cause);
    return archive;
}

lz_status lz_write_npz(int old_file, int64_t old_bytes, int new_file, lz_npz_array *arrays,
                       int count, lz_error *error) {
    file_pair files = {old_file, new_file, .old_bytes = (zip_uint64_t)old_bytes};
    zip_error_init(&files.error);
    zip_t *archive = open_archive(&files, error);
    lz_status status = archive ? put_arrays(archive, arrays, count, error) : error->status;
    if (!status && zip_close(archive))
        status = lz_fail_zip(error, zip_get_error(archive));
    if (status)
        zip_discard(archive);
    zip_error_fini(&files.error);
    return status;
}

#else

lz_status lz_write_npz(int old_file, int64_t old_bytes, int new_file, lz_npz_array *arrays,
                       int count, lz_error *error) {
    (void)old_file, (void)old_bytes, (void)new_file, (void)arrays, (void)count;
    return lz_fail(error, LZ_ERROR_UNAVAILABLE, LZ_NO_LIBZIP);
}

#endif
