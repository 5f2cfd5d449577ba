#include "runtime/cpu/threads.h"
#include "process.h"
#include "support/support.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

TestSuite(threads, .timeout = 300);

enum { MOST_TASKS = 1000, MOST_THREADS = 8 };

// Plain ints, so that ThreadSanitizer checks the pool's ordering too.
typedef struct tally {
    int by_task[MOST_TASKS], by_thread[MOST_THREADS];
} tally;

static void count_task(void *state, int64_t task, int thread) {
    tally *counts = state;
    counts->by_task[task]++;
    counts->by_thread[thread]++;
}

static bool runs_each_once(lz_threads *pool, int tasks) {
    tally counts = {0};
    lz_threads_run(pool, tasks, count_task, &counts);
    bool right = true;
    for (int n = 0; n < MOST_TASKS; n++)
        right &= counts.by_task[n] == (n < tasks);
    for (int n = 0; n < lz_thread_count(pool); n++)
        tasks -= counts.by_thread[n];
    return right && tasks == 0;
}

Test(threads, run_each_task_once) {
    lz_heap heap = {0};
    for (int count = 1; count <= MOST_THREADS; count += 1 + count / 2) {
        lz_threads *pool = lz_threads_new(&heap, count);
        bool right = true;
        for (int round = 0; round < 2000; round++)
            right &= runs_each_once(pool, round % 2 ? round / 2 : round % 22 / 2);
        cr_expect(right, "with %d threads", count);
        lz_threads_free(pool);
    }
    cr_expect_eq(heap.held, 0);
}

// Each task waits for the others, so each is on a thread of its own.
typedef struct meeting {
    int size;
    atomic_int arrived, misfits;
} meeting;

static void meet(void *state, int64_t task, int thread) {
    (void)task;
    meeting *all = state;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    if (thread > 0 && (!sigismember(&blocked, SIGINT) || fegetround() != FE_TONEAREST))
        all->misfits++;
    for (all->arrived++; all->arrived < all->size;)
        usleep(100);
}

static bool all_meet(lz_threads *pool) {
    meeting all = {.size = lz_thread_count(pool)};
    lz_threads_run(pool, all.size, meet, &all);
    return all.arrived == all.size && all.misfits == 0;
}

Test(threads, start_clean_when_needed_and_wake_from_sleep) {
    lz_heap heap = {0};
    const int before = test_threads_in_process();
    lz_threads *pool = lz_threads_new(&heap, 4);
    cr_expect(runs_each_once(pool, 1));
    cr_expect_eq(test_threads_in_process(), before);

    fesetround(FE_UPWARD);
    cr_expect(all_meet(pool));
    usleep(20000);
    cr_expect(all_meet(pool));
    lz_threads_free(pool);

    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    cr_expect_not(sigismember(&blocked, SIGINT));
}

static atomic_bool stop;

static void *keep_busy(void *pool) {
    while (!stop)
        runs_each_once(pool, 100);
    return NULL;
}

Test(threads, work_after_a_fork_in_the_middle_of_other_work) {
    SKIP_IF_SANITIZED();
    lz_heap heap = {0};
    lz_threads *pool = lz_threads_new(&heap, 3), *unused = lz_threads_new(&heap, 2);
    lz_threads *busy = lz_threads_new(&heap, 2);
    cr_assert(all_meet(pool) && all_meet(unused));
    pthread_t other;
    cr_assert_eq(pthread_create(&other, NULL, keep_busy, busy), 0);
    for (int round = 0; round < 5; round++) {
        const pid_t child = fork();
        if (child == 0) {
            const bool right = all_meet(pool) && runs_each_once(busy, 500);
            lz_threads_free(pool);
            lz_threads_free(unused);
            _exit(!right);
        }
        cr_expect(test_child_succeeds(child));
        cr_expect(all_meet(pool));
    }
    stop = true;
    pthread_join(other, NULL);
    lz_threads_free(pool);
    lz_threads_free(unused);
    lz_threads_free(busy);
}

Test(threads, do_the_work_of_those_that_cannot_start) {
    SKIP_IF_SANITIZED();
    lz_heap heap = {0};
    for (size_t stacks = 0; stacks < 3; stacks++) {
        lz_threads *pool = lz_threads_new(&heap, MOST_THREADS);
        const int before = test_threads_in_process();
        test_leave_address_space((stacks << 20) + (512 << 10));
        const bool right = runs_each_once(pool, MOST_TASKS) && runs_each_once(pool, 3);
        test_free_address_space();
        cr_expect(right);
        cr_expect_lt(test_threads_in_process() - before, MOST_THREADS - 1);
        lz_threads_free(pool);
    }
}

Test(threads, default_to_the_affinity_mask_unless_told) {
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    cr_assert_eq(sched_setaffinity(0, sizeof one, &one), 0);
    unsetenv("LAZULI_THREADS");
    cr_expect_eq(lz_default_thread_count(), 1);
    setenv("LAZULI_THREADS", "5", 1);
    cr_expect_eq(lz_default_thread_count(), 5);
    setenv("LAZULI_THREADS", "99999999999", 1);
    cr_expect_eq(lz_default_thread_count(), LZ_MAX_THREADS);
}
