// Symbolic links are followed one at a time, so that a save replaces the file and not the link.
// Files and folders are compared by device and inode, since one may have many paths.
#include "formats/destination.h"

#include "base/replace.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static const char *folder_of(const char *path, char folder[PATH_MAX]) {
    lz_print(folder, PATH_MAX, "%.*s.", lz_folder_length(path), path);
    return folder;
}

// A link in /proc, such as /proc/self/fd/1, stands for an open file and not for a path.
static bool is_in_proc(const char *path) {
    char folder[PATH_MAX];
    struct statfs system;
    return !statfs(folder_of(path, folder), &system) && system.f_type == PROC_SUPER_MAGIC;
}

// Unlike realpath, this follows a link to a file that does not exist yet.
static int follow_links(char path[PATH_MAX], bool *is_descriptor) {
    for (int links = 0; links < MOST_LINKS; links++) {
        char target[PATH_MAX];
        const ssize_t length = readlink(path, target, PATH_MAX);
        *is_descriptor = length > 0 && is_in_proc(path);
        if (length <= 0 || *is_descriptor)
            return 0;
        const int kept = *target == '/' ? 0 : lz_folder_length(path);
        if (kept + length >= PATH_MAX)
            return ENAMETOOLONG;
        *(char *)mempcpy(path + kept, target, (size_t)length) = '\0';
    }
    return ELOOP;
}

// Opening a link in /proc reopens its file with any access. Saving to /dev/stdin would thus alter
// the file that was given as input. The link's own permissions tell how the descriptor was opened.
static bool is_open_for_writing(const char *descriptor) {
    struct stat link;
    return !lstat(descriptor, &link) && link.st_mode & S_IWUSR;
}

int lz_find_destination(const char *path, lz_destination *destination) {
    *destination = (lz_destination){.kind = LZ_DESTINATION_NEW};
    if (lz_print(destination->path, PATH_MAX, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    bool is_descriptor = false;
    const int failure = follow_links(destination->path, &is_descriptor);
    if (failure)
        return failure;
    path = destination->path;
    if (!stat(path, &destination->file)) {
        const bool is_regular = S_ISREG(destination->file.st_mode);
        if (S_ISDIR(destination->file.st_mode))
            return EISDIR;
        if (is_regular && is_descriptor && !is_open_for_writing(path))
            return EBADF;
        if (!is_regular || is_descriptor) {
            destination->kind = LZ_DESTINATION_STREAM;
            return 0;
        }
        destination->kind = LZ_DESTINATION_FILE;
        // Renaming would ignore the file's write protection.
        if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS))
            return errno;
    } else if (errno != ENOENT || !*path) {
        return errno;
    }
    char folder[PATH_MAX];
    return stat(folder_of(path, folder), &destination->folder) ? errno : 0;
}

static bool same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const char *name_of(const lz_destination *destination) {
    return destination->path + lz_folder_length(destination->path);
}

bool lz_destinations_collide(const lz_destination *a, const lz_destination *b) {
    const bool same_file = a->kind != LZ_DESTINATION_NEW && b->kind != LZ_DESTINATION_NEW &&
                           same_inode(&a->file, &b->file);
    if (a->kind == LZ_DESTINATION_STREAM || b->kind == LZ_DESTINATION_STREAM)
        return same_file && a->kind != b->kind;
    // A file with one link may still go by two names, where the file system ignores case.
    return (same_file && a->file.st_nlink == 1) ||
           (same_inode(&a->folder, &b->folder) && !strcmp(name_of(a), name_of(b)));
}

bool lz_destination_has_changed(const lz_destination *destination) {
    const struct stat *before = &destination->file;
    struct stat now;
    if (stat(destination->path, &now))
        return destination->kind != LZ_DESTINATION_NEW;
    return !same_inode(before, &now) || before->st_size != now.st_size ||
           before->st_mtim.tv_sec != now.st_mtim.tv_sec ||
           before->st_mtim.tv_nsec != now.st_mtim.tv_nsec;
}
