// The folder of compiled kernels alone, which needs no GPU.
#include "runtime/cuda/disk_cache.h"
#include "support/support.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static lz_heap heap;
static lz_arena arena = {.heap = &heap};
static lz_disk_cache cache;
static glob_t files;

static void open_cache(void) { lz_disk_cache_open(&cache, test_path("made/when/needed")); }

static void clean_up(void) {
    lz_arena_clear(&arena);
    globfree(&files);
}

TestSuite(disk_cache, .init = open_cache, .fini = clean_up);

static int store(const char *key, const char *image) {
    return lz_disk_cache_store(&cache, key, image, strlen(image) + 1);
}

static bool holds(const char *key, const char *image) {
    const char *found = lz_disk_cache_find(&cache, key, &arena);
    cr_expect(!found || strcmp(found, image) == 0, "found a wrong image for %s", key);
    return found != NULL;
}

static size_t list_files(void) {
    char pattern[PATH_MAX + 2];
    snprintf(pattern, sizeof pattern, "%s/*", cache.folder);
    globfree(&files);
    glob(pattern, 0, NULL, &files);
    return files.gl_pathc;
}

Test(disk_cache, finds_what_was_stored_and_nothing_else) {
    cr_expect(!holds("key", "image"));
    cr_expect(!store("key", "image") && !store("other", "more"));
    cr_expect(holds("key", "image") && holds("other", "more") && !holds("kez", ""));
    cr_expect_eq(list_files(), 2);
}

Test(disk_cache, a_change_to_any_byte_or_to_the_length_is_a_miss) {
    store("key", "image");
    cr_assert_eq(list_files(), 1);
    const int file = open(files.gl_pathv[0], O_RDWR);
    char content[256] = {0};
    const ssize_t bytes = read(file, content, sizeof content);
    for (off_t at = 0; at <= bytes; at++) {
        cr_assert(pwrite(file, &(char){(char)(content[at] ^ 1)}, 1, at) == 1);
        cr_expect(!holds("key", "image"), "byte %d", (int)at);
        cr_assert(ftruncate(file, at) == 0);
        cr_expect_eq(holds("key", "image"), at == bytes, "length %d", (int)at);
        cr_assert(pwrite(file, content, (size_t)bytes, 0) == bytes);
    }
    close(file);
}

// As if two keys had one hash.
Test(disk_cache, the_whole_key_is_compared) {
    store("one", "first");
    store("two", "other");
    cr_assert_eq(list_files(), 2);
    cr_assert(rename(files.gl_pathv[0], files.gl_pathv[1]) == 0);
    cr_expect(!holds("one", "first") && !holds("two", "other"));
}

Test(disk_cache, a_folder_or_pipe_in_an_entrys_place_is_a_miss) {
    store("key", "image");
    cr_assert_eq(list_files(), 1);
    const char *path = files.gl_pathv[0];
    cr_assert(!remove(path) && !mkfifo(path, 0600));
    cr_expect(!holds("key", "image"));
    cr_assert(!remove(path) && !mkdir(path, 0700));
    cr_expect(!holds("key", "image"));
    cr_expect_eq(store("key", "image"), EISDIR);
    cr_expect_eq(list_files(), 1, "the temporary was left");
}

Test(disk_cache, says_why_it_cannot_write) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, limit.rlim_max});
    const int failure = store("key", "image");
    setrlimit(RLIMIT_FSIZE, &limit);
    cr_expect_eq(failure, EFBIG);

    fclose(fopen(test_path("file"), "w"));
    lz_disk_cache_open(&cache, test_path("file/folder"));
    cr_expect_eq(store("key", "image"), ENOTDIR);
    cr_expect(!holds("key", "image"));
}

Test(disk_cache, stays_bounded_keeping_what_is_used_and_what_is_not_its_own) {
    cache.most_bytes = 16 * 200; // four entries to a shard
    store("used", "image");
    char path[PATH_MAX + 32], key[16];
    for (int digit = 0; digit < 16; digit++) {
        snprintf(path, sizeof path, "%s/%x123456789abcdef.txt", cache.folder, digit);
        fclose(fopen(path, "w"));
    }
    for (int i = 0; i < 300; i++) {
        const struct timespec earlier[] = {{.tv_sec = i}, {.tv_sec = i}};
        for (size_t file = list_files(); file--;)
            utimensat(AT_FDCWD, files.gl_pathv[file], earlier, 0);
        cr_assert(holds("used", "image"));
        snprintf(key, sizeof key, "key %d", i);
        cr_assert(!store(key, "image") && holds(key, "image"));
    }
    size_t bytes = 0, others = 0;
    for (size_t file = list_files(); file--;) {
        struct stat facts;
        cr_assert(stat(files.gl_pathv[file], &facts) == 0);
        bytes += (size_t)facts.st_size;
        others += strstr(files.gl_pathv[file], ".txt") != NULL;
    }
    cr_expect(bytes <= cache.most_bytes && bytes > cache.most_bytes / 2, "%zu bytes", bytes);
    cr_expect_eq(others, 16);
}

static const char *folder_for(const char *configured) {
    lz_disk_cache_open(&cache, configured);
    return cache.folder;
}

Test(disk_cache, the_configuration_comes_before_the_environment) {
    setenv("HOME", "/home", 1);
    setenv("XDG_CACHE_HOME", "/xdg", 1);
    setenv("LAZULI_CACHE", "/ours", 1);
    cr_expect_str_eq(folder_for("/given"), "/given");
    cr_expect_str_eq(folder_for(""), "");
    cr_expect(!store("key", "image") && !holds("key", "image"));
    cr_expect_str_eq(folder_for(NULL), "/ours");
    setenv("LAZULI_CACHE", "", 1);
    cr_expect_str_eq(folder_for(NULL), "");
    unsetenv("LAZULI_CACHE");
    cr_expect_str_eq(folder_for(NULL), "/xdg/lazuli");
    setenv("XDG_CACHE_HOME", "relative", 1);
    cr_expect_str_eq(folder_for(NULL), "/home/.cache/lazuli");
    unsetenv("HOME");
    cr_expect_str_eq(folder_for(NULL), "");
}
