// Wraps each task for the thread pool, to check for an interrupt before it and a fault after it.
#include "runtime/cpu/runner.h"

#include <pthread.h>

typedef struct batch {
    lz_cpu_runner *runner;
    void (*work)(void *state, lz_cpu_task *task);
    void *state;
    atomic_bool interrupted;
    pthread_mutex_t lock; // for the runner's fault and the next field
    int64_t faulty_task;  // only a task before this one may replace that fault
} batch;

static void run_task(void *state, int64_t number, int thread) {
    batch *b = state;
    lz_cpu_task task = {number, thread,
                        .interrupted =
                            atomic_load_explicit(b->runner->interrupt, memory_order_relaxed)};
    if (!task.interrupted)
        b->work(b->state, &task);
    if (task.interrupted)
        atomic_store_explicit(&b->interrupted, true, memory_order_relaxed);
    if (!task.fault.kind)
        return;
    pthread_mutex_lock(&b->lock);
    if (number < b->faulty_task) {
        b->faulty_task = number;
        b->runner->fault = task.fault;
    }
    pthread_mutex_unlock(&b->lock);
}

void lz_run_tasks(lz_cpu_runner *runner, int64_t count,
                  void (*work)(void *state, lz_cpu_task *task), void *state) {
    batch b = {
        runner, work, state, false, PTHREAD_MUTEX_INITIALIZER, runner->fault.kind ? 0 : count};
    lz_threads_run(runner->threads, count, run_task, &b);
    runner->interrupted |= atomic_load_explicit(&b.interrupted, memory_order_relaxed);
}
