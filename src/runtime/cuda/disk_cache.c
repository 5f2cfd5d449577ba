// A file is named by its key's hash, and is written under a temporary name and then renamed. Files
// with the same first digit make a shard with its own share of the size bound, so that a store
// examines only a sixteenth of the files. A hit updates the modification time, which orders
// eviction.
#include "runtime/cuda/disk_cache.h"

#include "base/interner.h"
#include "base/replace.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HASH_DIGITS = 16, SHARDS = 16, MOST_BYTES = 512 << 20, PATH_BYTES = PATH_MAX + 64 };
static const char extension[] = ".kernel";
static const char format_name[8] = "lazuli1";

// Followed by the image and then the key.
typedef struct header {
    char format[sizeof format_name];
    uint64_t image_bytes, key_bytes, checksum;
} header;

static header header_for(const char *key, const void *image, size_t image_bytes) {
    header h = {.image_bytes = image_bytes,
                .key_bytes = strlen(key),
                .checksum = lz_hash(image, image_bytes, 0)};
    memcpy(h.format, format_name, sizeof h.format);
    return h;
}

void lz_disk_cache_open(lz_disk_cache *cache, const char *folder) {
    const char *below = "";
    const char *xdg = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");
    if (!folder)
        folder = secure_getenv("LAZULI_CACHE");
    if (!folder && xdg && xdg[0] == '/') { // the XDG specification ignores any other
        folder = xdg;
        below = "/lazuli";
    } else if (!folder && home && home[0]) {
        folder = home;
        below = "/.cache/lazuli";
    }
    if (!folder || lz_print(cache->folder, PATH_MAX, "%s%s", folder, below) >= PATH_MAX)
        cache->folder[0] = '\0';
    cache->most_bytes = MOST_BYTES;
}

// Returns the file's own name, within the path.
static const char *path_for(const lz_disk_cache *cache, const char *key, char path[PATH_BYTES]) {
    lz_print(path, PATH_BYTES, "%s/%016" PRIx64 "%s", cache->folder, lz_hash(key, strlen(key), 0),
             extension);
    return path + strlen(cache->folder) + 1;
}

static bool read_whole(const char *path, void *content, size_t bytes) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    const bool whole = read(file, content, bytes) == (ssize_t)bytes;
    close(file);
    return whole;
}

const void *lz_disk_cache_find(const lz_disk_cache *cache, const char *key, lz_arena *arena) {
    if (!cache->folder[0])
        return NULL;
    char path[PATH_BYTES];
    path_for(cache, key, path);
    struct stat facts;
    if (stat(path, &facts))
        return NULL;
    const size_t bytes = (size_t)facts.st_size, key_bytes = strlen(key);
    if (bytes <= sizeof(header) + key_bytes || bytes > cache->most_bytes / SHARDS)
        return NULL;
    char *content = lz_arena_allocate(arena, bytes); // may longjmp, so no file is open yet
    if (!read_whole(path, content, bytes))
        return NULL;
    const char *image = content + sizeof(header);
    const header expected = header_for(key, image, bytes - sizeof(header) - key_bytes);
    if (memcmp(content, &expected, sizeof expected) != 0 ||
        memcmp(image + expected.image_bytes, key, key_bytes) != 0)
        return NULL;
    utimensat(AT_FDCWD, path, NULL, 0); // marks it as used
    return image;
}

// Like mkdir -p. Errors are ignored, because creating the file will report them.
static void make_folders(const char *folder) {
    char path[PATH_MAX];
    for (size_t i = 0; folder[i]; i++) {
        path[i] = folder[i];
        path[i + 1] = '\0';
        if (folder[i + 1] == '/' || !folder[i + 1])
            mkdir(path, 0700);
    }
}

// The folder may hold unrelated files, so the name must have our pattern. Temporary files that a
// killed process left behind match too, and so get evicted.
static bool is_in_shard(const char *name, char digit) {
    return name[0] == digit && strspn(name, "0123456789abcdef") == HASH_DIGITS &&
           strncmp(name + HASH_DIGITS, extension, strlen(extension)) == 0;
}

// Removes the shard's oldest file other than `newest`, if the shard is over its share.
static bool evict_one(DIR *folder, const char *newest, size_t share) {
    char oldest[NAME_MAX + 1] = "";
    time_t oldest_time = 0;
    size_t total = 0;
    rewinddir(folder);
    for (const struct dirent *file = readdir(folder); file; file = readdir(folder)) {
        struct stat facts;
        if (!is_in_shard(file->d_name, newest[0]) ||
            fstatat(dirfd(folder), file->d_name, &facts, AT_SYMLINK_NOFOLLOW))
            continue;
        total += (size_t)facts.st_size;
        if (strcmp(file->d_name, newest) != 0 && (!oldest[0] || facts.st_mtime < oldest_time)) {
            lz_print(oldest, sizeof oldest, "%s", file->d_name);
            oldest_time = facts.st_mtime;
        }
    }
    return total > share && unlinkat(dirfd(folder), oldest, 0) == 0;
}

static void prune(const lz_disk_cache *cache, const char *newest) {
    DIR *folder = opendir(cache->folder);
    if (!folder)
        return;
    while (evict_one(folder, newest, cache->most_bytes / SHARDS))
        continue;
    closedir(folder);
}

static int publish(const char *path, const header *h, const void *image, const char *key) {
    lz_replacement replacement;
    int failure = lz_begin_replacement(&replacement, path, 0600);
    if (!failure)
        failure = lz_write_all(replacement.file, h, sizeof *h);
    if (!failure)
        failure = lz_write_all(replacement.file, image, h->image_bytes);
    if (!failure)
        failure = lz_write_all(replacement.file, key, h->key_bytes);
    if (!failure)
        failure = lz_close_temporary(&replacement, NULL);
    if (!failure)
        failure = lz_commit_replacement(&replacement);
    lz_end_replacement(&replacement);
    return failure;
}

int lz_disk_cache_store(const lz_disk_cache *cache, const char *key, const void *image,
                        size_t image_bytes) {
    if (!cache->folder[0])
        return 0;
    const header h = header_for(key, image, image_bytes);
    if (sizeof h + image_bytes + h.key_bytes > cache->most_bytes / SHARDS)
        return EFBIG;
    char path[PATH_BYTES];
    const char *name = path_for(cache, key, path);
    make_folders(cache->folder);
    const int failure = publish(path, &h, image, key);
    if (!failure)
        prune(cache, name);
    return failure;
}
