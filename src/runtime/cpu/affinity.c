// Takes the union of the masks of the calling thread and the process's first thread. If OpenMP may
// have bound threads, it adds those of all other threads, and GNU OpenMP's list of places.
#include "runtime/cpu/affinity.h"

#include "base/text.h"

#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Thread 0 is the calling one.
static void add_thread(lz_processors *all, pid_t thread) {
    lz_processors own;
    if (sched_getaffinity(thread, sizeof own.mask, own.mask) == 0)
        CPU_OR_S(sizeof all->mask, all->mask, all->mask, own.mask);
}

static void add_every_thread(lz_processors *all) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads)
        return;
    for (const struct dirent *entry; (entry = readdir(threads));)
        add_thread(all, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(threads);
}

// Python's wheels carry copies with names such as libgomp-a34b3233.so.1.
static int find_gnu_openmp(struct dl_phdr_info *library, size_t size, void *path) {
    (void)size;
    if (!strstr(library->dlpi_name, "/libgomp"))
        return 0;
    lz_print(path, PATH_MAX, "%s", library->dlpi_name);
    return 1;
}

static bool find_function(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

static void add_places_of(lz_processors *all, void *openmp) {
    int (*count_places)(void), (*count_processors)(int place);
    void (*get_processors)(int place, int *numbers);
    if (!find_function(openmp, "omp_get_num_places", &count_places) ||
        !find_function(openmp, "omp_get_place_num_procs", &count_processors) ||
        !find_function(openmp, "omp_get_place_proc_ids", &get_processors))
        return;
    int numbers[CHAR_BIT * sizeof all->mask];
    for (int place = 0; place < count_places(); place++) {
        get_processors(place, numbers);
        for (int n = 0; n < count_processors(place); n++)
            CPU_SET_S(numbers[n], sizeof all->mask, all->mask);
    }
}

// GNU's runtime binds the first thread as it loads, long before it starts any other. Its places are
// then the only record of the mask that the process began with.
static void add_gnu_openmp_places(lz_processors *all) {
    char path[PATH_MAX];
    void *openmp =
        dl_iterate_phdr(find_gnu_openmp, path) ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!openmp)
        return;
    // conda installs LLVM's runtime under GNU's name, and asking that one would bind this thread.
    if (!dlsym(openmp, "kmp_set_defaults"))
        add_places_of(all, openmp);
    dlclose(openmp);
}

static bool openmp_may_bind_threads(void) {
    return getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") ||
           getenv("KMP_AFFINITY");
}

lz_processors lz_thread_processors(void) {
    lz_processors own = {0};
    add_thread(&own, 0);
    return own;
}

lz_processors lz_process_processors(void) {
    lz_processors all = lz_thread_processors();
    add_thread(&all, getpid()); // the first thread's mask is what taskset shows for a process
    if (openmp_may_bind_threads()) {
        add_every_thread(&all);
        add_gnu_openmp_places(&all);
    }
    return all;
}

int lz_processor_count(const lz_processors *processors) {
    return CPU_COUNT_S(sizeof processors->mask, processors->mask);
}
