// Finds the process's cgroups in /proc/self/cgroup, and reads their limits under /sys/fs/cgroup.
#include "runtime/cpu/machine.h"

#include "base/numbers.h"
#include "base/text.h"
#include "runtime/cpu/affinity.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

// The start of a file, or "" if it cannot be read. stdio would call malloc.
static void read_file(const char *folder, const char *name, char *text, size_t size) {
    char path[PATH_MAX];
    lz_print(path, sizeof path, "%s/%s", folder, name);
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    text[lz_larger(length, 0)] = '\0';
    if (file >= 0)
        close(file);
}

// The number in a file's first or second field. "max", -1 and a missing file all give 0.
static int64_t read_number(const char *folder, const char *name, int field) {
    char text[64], *rest;
    read_file(folder, name, text, sizeof text);
    const int64_t first = strtoll(text, &rest, 10);
    return lz_larger(field == 0 ? first : strtoll(rest, NULL, 10), 0);
}

static int64_t processors_in(const char *folder, int version) {
    const int64_t quota = read_number(folder, version == 2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (!quota)
        return 0;
    const int64_t period = version == 2 ? read_number(folder, "cpu.max", 1)
                                        : read_number(folder, "cpu.cfs_period_us", 0);
    return period ? lz_divide_up(quota, period) : 0;
}

static int64_t memory_in(const char *folder, int version) {
    return read_number(folder, version == 2 ? "memory.max" : "memory.limit_in_bytes", 0);
}

static bool is_listed(const char *word, char *list) {
    while (list)
        if (strcmp(strsep(&list, ","), word) == 0)
            return true;
    return false;
}

// The least limit of the process's cgroup and its ancestors. A container may see only the root,
// which is then its own cgroup.
static int64_t least_limit(const char *root, const char *controller,
                           int64_t (*limit_in)(const char *folder, int version)) {
    char groups[4096], folder[PATH_MAX];
    read_file(root, "proc/self/cgroup", groups, sizeof groups);
    int64_t least = INT64_MAX;
    for (char *rest = groups; rest;) {
        char *line = strsep(&rest, "\n"); // number:controllers:path
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        const int version = *controllers ? 1 : 2;
        if (version == 1 && !is_listed(controller, controllers))
            continue;
        for (char *end = strchr(line, '\0'); end; end = strrchr(line, '/')) {
            *end = '\0';
            lz_print(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root,
                     version == 1 ? controller : "", line);
            const int64_t limit = limit_in(folder, version);
            least = limit ? lz_lesser(least, limit) : least;
        }
    }
    return least;
}

int64_t lz_processor_quota(const char *root) { return least_limit(root, "cpu", processors_in); }

int64_t lz_memory_quota(const char *root) { return least_limit(root, "memory", memory_in); }

int lz_usable_processors(void) {
    const lz_processors processors = lz_process_processors();
    return (int)lz_lesser(lz_larger(lz_processor_count(&processors), 1), lz_processor_quota(""));
}

int64_t lz_usable_memory(void) {
    struct sysinfo system;
    if (sysinfo(&system) != 0)
        return INT64_MAX;
    return lz_lesser((int64_t)system.totalram * system.mem_unit, lz_memory_quota("")) +
           (int64_t)system.totalswap * system.mem_unit;
}
