// What the executor needs from a device. A function that fails says why in host->error.
#ifndef LZ_RUNTIME_DEVICE_H
#define LZ_RUNTIME_DEVICE_H

#include "base/error.h"
#include "codegen/schedule/schedule.h"

enum { LZ_COUNTER_COUNT = LZ_COUNTER_BYTES_COPIED + 1 };

// What a device gets from its context, and may keep a pointer to.
typedef struct lz_host {
    lz_heap *heap; // device memory is charged to it too
    lz_error *error;
    lz_config config; // as the user gave it: defaults are the device's business
    int threads;      // LZ_OPTION_THREADS, which may change between calls
    // A device counts compilations and kernel cache hits; the executor counts the rest.
    int64_t counters[LZ_COUNTER_COUNT];
} lz_host;

LZ_PRINTF(2, 3) void lz_tell_host(const lz_host *host, const char *format, ...);

static inline lz_status lz_fail_interrupted(const lz_host *host) {
    return lz_fail(host->error, LZ_ERROR_INTERRUPTED,
                   "the work was interrupted by lz_set_interrupt");
}

// A schedule made ready to run on one device.
typedef struct lz_executable lz_executable;

// The first member of each device's own state. Every call but close lies between enter and leave,
// which may nest. A call that touches only device memory may just enqueue its work.
typedef struct lz_device lz_device;
struct lz_device {
    char name[16];
    bool is_host;     // its memory is the host's, and its work is done when `run` returns
    int cuda_ordinal; // of a CUDA device

    // Fails for good after a fatal error, and in a forked child that cannot use the device. leave
    // follows only a successful enter.
    lz_status (*enter)(lz_device *self);
    void (*leave)(lz_device *self);
    // Gives up what only running needs, such as threads, once every executable has been discarded.
    // Afterwards the device can still wait, release and trim. Like close, it needs no enter.
    void (*stop)(lz_device *self);
    void (*close)(lz_device *self);
    void (*describe)(lz_device *self, lz_text *text);

    // Aligned to 64 bytes or more. Memory may be released while enqueued work still uses it, and
    // also, like discard and trim, after enter has failed.
    lz_status (*allocate)(lz_device *self, size_t bytes, void **memory);
    void (*release)(lz_device *self, void *memory, size_t bytes);
    void (*trim)(lz_device *self); // gives back pooled memory; may be called inside any allocation

    // In order with other work, and done with the host's memory on returning.
    lz_status (*upload)(lz_device *self, void *to, const void *from, size_t bytes);
    lz_status (*download)(lz_device *self, void *to, const void *from, size_t bytes);

    // Does all that can fail for lack of memory, a library or a compiler. The schedule outlives the
    // executable. *workspace_bytes is the device memory that a run needs besides the buffers.
    lz_status (*prepare)(lz_device *self, const lz_schedule *schedule, lz_executable **executable,
                         size_t *workspace_bytes);
    // Tells that the executable will be run many times, first on these addresses.
    lz_status (*rehearse)(lz_device *self, lz_executable *executable, void *const *buffers,
                          void *workspace);
    // buffers holds an address for each slot. Allocates nothing.
    lz_status (*run)(lz_device *self, lz_executable *executable, void *const *buffers,
                     void *workspace);
    void (*discard)(lz_device *self, lz_executable *executable);
    // How much of the heap the executable holds.
    size_t (*footprint)(const lz_executable *executable);

    // Waits for all work. With `fault`, also takes and clears any fault found since the last.
    lz_status (*wait)(lz_device *self, lz_fault *fault);

    // While it is raised, prepare, run and wait may fail through lz_fail_interrupted. This one call
    // needs no enter, and may come from any thread or from a signal handler.
    void (*set_interrupt)(lz_device *self, bool raised);

    // Seconds of the device's time between the two calls; the second waits.
    lz_status (*start_clock)(lz_device *self);
    lz_status (*stop_clock)(lz_device *self, double *seconds);

    // NULL on a device that has no streams.
    lz_status (*use_stream)(lz_device *self, void *stream);
};

lz_status lz_cpu_open(lz_host *host, lz_device **device);

// LZ_ERROR_UNAVAILABLE, naming what is missing, without a Toolkit at build time, a driver, that
// device or NVRTC.
lz_status lz_cuda_open(lz_host *host, int ordinal, lz_device **device);

#endif
