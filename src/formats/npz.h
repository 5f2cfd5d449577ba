// A .npz file is a zip archive of .npy files, which libzip reads and writes. An array's key is its
// entry's name without ".npy".
#ifndef LZ_FORMATS_NPZ_H
#define LZ_FORMATS_NPZ_H

#include "formats/npy.h"

#define LZ_NO_LIBZIP "lazuli was built without libzip, which .npz files need"

enum { LZ_LONGEST_NPZ_KEY = 4096 };

typedef struct lz_npz_array {
    const char *key;
    lz_npy_image image;
    int64_t entry; // its index in the archive, which lz_write_npz sets
} lz_npz_array;

// Copies the archive in `old_file` to `new_file`, with these arrays replaced or added. An
// `old_file` of -1 stands for an empty archive. A message does not name the file.
lz_status lz_write_npz(int old_file, int64_t old_bytes, int new_file, lz_npz_array *arrays,
                       int count, lz_error *error);

#ifdef LZ_HAVE_LIBZIP
#include <zip.h>

// The index of the entry for a key, or -1. A NULL key finds the archive's only array, and gives -1
// if there are several.
zip_int64_t lz_find_npz_entry(zip_t *archive, const char *key);

// Records one of libzip's errors. The message does not name the file.
lz_status lz_fail_zip(lz_error *error, zip_error_t *cause);
#endif

#endif
