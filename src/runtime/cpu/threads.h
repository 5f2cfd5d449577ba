// A persistent thread pool with one operation, a parallel for loop over numbered tasks. The caller
// takes part, and idle workers spin briefly before they sleep.
#ifndef LZ_RUNTIME_CPU_THREADS_H
#define LZ_RUNTIME_CPU_THREADS_H

#include "base/heap.h"
#include "base/text.h"

enum { LZ_MAX_THREADS = 1024 };

typedef struct lz_threads lz_threads;

// As many as the process's affinity mask and the cgroup's quota allow, unless LAZULI_THREADS says.
int lz_default_thread_count(void);

// A pool of `count` threads, the caller's included, or NULL without memory. Workers start when
// first needed, and again after a fork; if some cannot, the rest do their share.
lz_threads *lz_threads_new(lz_heap *heap, int count);
void lz_threads_free(lz_threads *threads);
int lz_thread_count(const lz_threads *threads);

// Lines for lz_device_info: where workers may run, what each takes, and why any could not start.
// `threads` is NULL if there is no pool yet.
void lz_describe_workers(const lz_threads *threads, lz_text *text);

// Starts the workers for this many tasks now, so that a later run need not allocate their stacks.
void lz_threads_expect(lz_threads *threads, int64_t tasks);

// A NULL pool stands for the caller alone, here and in lz_thread_count.
//
// Calls work(state, task, thread) for each task in [0, tasks), and returns when all are done.
// thread is below lz_thread_count, and 0 for the caller, which runs a single task itself at once.
// Workers have the default floating-point state, no signals, 1 MiB of stack, and all of the
// process's processors.
void lz_threads_run(lz_threads *threads, int64_t tasks,
                    void (*work)(void *state, int64_t task, int thread), void *state);

#endif
