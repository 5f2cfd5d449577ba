// Replaces a file so that it has either all of its old contents or all of its new ones. The new
// contents go to a temporary file in the same folder, which is then renamed over the target.
//
// The functions that return int give 0 or an errno.
#ifndef LZ_BASE_REPLACE_H
#define LZ_BASE_REPLACE_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

typedef enum lz_replacement_state {
    LZ_REPLACEMENT_NONE,      // there is nothing to clean up or undo
    LZ_REPLACEMENT_BEGUN,     // the temporary exists, and the target is untouched
    LZ_REPLACEMENT_CREATED,   // the temporary became the target, which did not exist
    LZ_REPLACEMENT_EXCHANGED, // the old file has the temporary's name
} lz_replacement_state;

// It is safe to undo or end a zeroed replacement.
typedef struct lz_replacement {
    lz_replacement_state state;
    const char *target;
    char temporary[PATH_MAX];
    int file; // the temporary while it is open for writing, and then -1
} lz_replacement;

// Creates an empty temporary file, whose name begins with the target's unless that is very long.
// `target` must outlive the replacement.
int lz_begin_replacement(lz_replacement *replacement, const char *target, mode_t mode);

// Writes to any open file. A closed pipe or a file-size limit is an error, and raises no signal.
int lz_write_all(int file, const void *data, size_t bytes);

// Closes the temporary file. If `old` describes the file that it will replace, this first copies
// the owner and permissions, and syncs the temporary file to disk.
int lz_close_temporary(lz_replacement *replacement, const struct stat *old);

// Renames the closed temporary file over the target.
int lz_commit_replacement(lz_replacement *replacement);

// The same, so that lz_undo_replacement can take it back, unless the file system cannot exchange
// two names. Fails if the target has appeared or gone since the caller looked.
int lz_commit_undoably(lz_replacement *replacement, bool target_exists);
void lz_undo_replacement(lz_replacement *replacement);

// Removes a temporary file that was not committed, or the old file that was kept for undoing.
void lz_end_replacement(lz_replacement *replacement);

// How much of a path names its folder, with the last slash. 0 for a bare name.
int lz_folder_length(const char *path);

#endif
