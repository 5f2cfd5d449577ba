// A host with more thread-local data than a worker has stack. The C library takes that data out of
// every thread's stack, so this is a program of its own.
#include "runtime/cpu/process.h"
#include "runtime/cpu/threads.h"

#include <stdatomic.h>

static _Thread_local volatile char hosts_data[1200 << 10];

TestSuite(thread_locals, .timeout = 60);

// Each task waits for the other, so one of them is on a worker.
static void use_most_of_the_stack(void *arrived, int64_t task, int thread) {
    (void)task, (void)thread;
    volatile char frame[900 << 10];
    for (size_t n = sizeof frame; n > 0; n -= 1024)
        frame[n - 1] = hosts_data[n];
    for (++*(atomic_int *)arrived; *(atomic_int *)arrived < 2;)
        usleep(100);
}

Test(thread_locals, leave_a_worker_its_whole_stack) {
    lz_heap heap = {0};
    lz_threads *pool = lz_threads_new(&heap, 2);
    const int before = test_threads_in_process();
    lz_threads_expect(pool, 2);
    cr_assert_gt(test_threads_in_process(), before);
    atomic_int arrived = 0;
    lz_threads_run(pool, 2, use_most_of_the_stack, &arrived);
    lz_threads_free(pool);
}

CPU_TEST(thread_locals, are_reported) {
    const char *amount = strstr(lz_device_info(ctx), "of stack, and ");
    cr_assert(amount);
    cr_expect_geq(strtol(amount + strlen("of stack, and "), NULL, 10), 1200);
}
