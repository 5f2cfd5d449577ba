// Writes the new contents to a uniquely named file beside the target, and renames it over the
// target. An undoable commit exchanges the two names with renameat2, so the old file survives until
// the replacement ends.
#include "base/replace.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

// A temporary file's name includes the target's only up to this length, so that it stays within the
// file system's limit.
enum { LONGEST_NAME_KEPT = 100, MOST_ATTEMPTS = 1000 };

int lz_folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

// mkstemp would not give a new file the permissions that the umask asks for.
int lz_begin_replacement(lz_replacement *replacement, const char *target, mode_t mode) {
    static atomic_uint temporaries;
    *replacement = (lz_replacement){.target = target, .file = -1};
    const int folder = lz_folder_length(target);
    const char *name = strlen(target + folder) <= LONGEST_NAME_KEPT ? target + folder : "";
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (lz_print(replacement->temporary, PATH_MAX, "%.*s%s.lazuli-%d-%u.part", folder, target,
                     name, (int)getpid(), temporaries++) >= PATH_MAX)
            return ENAMETOOLONG;
        replacement->file =
            open(replacement->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (replacement->file >= 0) {
            replacement->state = LZ_REPLACEMENT_BEGUN;
            return 0;
        }
        if (errno != EEXIST)
            break;
    }
    return errno;
}

static int write_until_done(int file, const char *data, size_t bytes) {
    while (bytes) {
        const ssize_t written = write(file, data, bytes);
        if (written < 0 && errno != EINTR)
            return errno;
        data += written > 0 ? written : 0;
        bytes -= written > 0 ? (size_t)written : 0;
    }
    return 0;
}

// SIGPIPE and SIGXFSZ go to the thread that writes. They are blocked during the write, and one that
// it raised is consumed before they are unblocked.
int lz_write_all(int file, const void *data, size_t bytes) {
    sigset_t fatal, host_mask;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &host_mask);
    const int failure = write_until_done(file, data, bytes);
    if (failure == EPIPE || failure == EFBIG)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &host_mask, NULL);
    return failure;
}

// With an access control list, a mode's group bits are only the most that the list may grant, so
// the mode alone could let the whole group in. Gives whether the temporary file now has the old
// file's list.
static bool copy_access_list(const lz_replacement *replacement) {
    static const char name[] = "system.posix_acl_access";
    char list[4096];
    const ssize_t bytes = getxattr(replacement->target, name, list, sizeof list);
    if (bytes >= 0)
        return !fsetxattr(replacement->file, name, list, (size_t)bytes, 0);
    const bool has_none = errno == ENODATA || errno == ENOTSUP;
    fremovexattr(replacement->file, name); // the folder's default
    return has_none;
}

// Ownership and permissions carry over as far as the caller and the file system allow.
static void inherit(const lz_replacement *replacement, const struct stat *old) {
    const int file = replacement->file;
    const bool same_group =
        !fchown(file, old->st_uid, old->st_gid) || !fchown(file, (uid_t)-1, old->st_gid);
    fchmod(file, old->st_mode & (same_group && copy_access_list(replacement) ? 0777 : 0707));
}

int lz_close_temporary(lz_replacement *replacement, const struct stat *old) {
    int failure = 0;
    if (old) {
        inherit(replacement, old);
        failure = fsync(replacement->file) && errno != EINVAL ? errno : 0;
    }
    if (close(replacement->file) && !failure)
        failure = errno;
    replacement->file = -1;
    return failure;
}

int lz_commit_replacement(lz_replacement *replacement) {
    if (rename(replacement->temporary, replacement->target))
        return errno;
    replacement->state = LZ_REPLACEMENT_NONE;
    return 0;
}

int lz_commit_undoably(lz_replacement *replacement, bool target_exists) {
    if (!renameat2(AT_FDCWD, replacement->temporary, AT_FDCWD, replacement->target,
                   target_exists ? RENAME_EXCHANGE : RENAME_NOREPLACE)) {
        replacement->state = target_exists ? LZ_REPLACEMENT_EXCHANGED : LZ_REPLACEMENT_CREATED;
        return 0;
    }
    // EINVAL comes from a file system that has neither flag, such as NFS.
    const int failure = errno == EINVAL ? lz_commit_replacement(replacement) : errno;
    if (!failure && !target_exists)
        replacement->state = LZ_REPLACEMENT_CREATED;
    return failure;
}

void lz_undo_replacement(lz_replacement *replacement) {
    if (replacement->state == LZ_REPLACEMENT_CREATED) {
        unlink(replacement->target);
        replacement->state = LZ_REPLACEMENT_NONE;
    } else if (replacement->state == LZ_REPLACEMENT_EXCHANGED) {
        // Should even this fail, the old file survives under the temporary file's name.
        rename(replacement->temporary, replacement->target);
        replacement->state = LZ_REPLACEMENT_NONE;
    }
}

void lz_end_replacement(lz_replacement *replacement) {
    const lz_replacement_state state = replacement->state;
    if (state == LZ_REPLACEMENT_BEGUN && replacement->file >= 0)
        close(replacement->file);
    if (state == LZ_REPLACEMENT_BEGUN || state == LZ_REPLACEMENT_EXCHANGED)
        unlink(replacement->temporary);
    replacement->state = LZ_REPLACEMENT_NONE;
}
