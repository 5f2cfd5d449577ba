#include "runtime/cpu/pool.h"
#include "runtime/cpu/machine.h"
#include "support/support.h"

#include <string.h>

enum { MIB = 1 << 20 };

Test(pool, are_aligned_whole_and_all_given_back) {
    test_heap counts = {0};
    lz_heap heap = {.hooks = test_allocator(&counts)};
    lz_host_pool blocks = {.heap = &heap};
    for (size_t bytes = 0; bytes < 8 * MIB; bytes = 3 * bytes + 1) {
        char *memory = lz_host_pool_take(&blocks, bytes);
        cr_assert(memory && (uintptr_t)memory % 64 == 0);
        memset(memory, 1, bytes);
        lz_host_pool_return(&blocks, memory, bytes);
    }
    lz_host_pool_trim(&blocks);
    cr_expect(counts.live_blocks == 0 && counts.live_bytes == 0 && heap.held == 0);
}

Test(pool, are_staggered_and_reused) {
    lz_heap heap = {0};
    lz_host_pool blocks = {.heap = &heap};
    char *a = lz_host_pool_take(&blocks, 8 * MIB), *b = lz_host_pool_take(&blocks, 8 * MIB);
    cr_expect_neq((uintptr_t)a % 4096, (uintptr_t)b % 4096);
    lz_host_pool_return(&blocks, a, 8 * MIB);
    char *small = lz_host_pool_take(&blocks, MIB);
    cr_expect_neq(small, a);
    cr_expect_eq(lz_host_pool_take(&blocks, 8 * MIB - 100), a);
    cr_expect_eq(heap.allocations, 3);
    lz_host_pool_return(&blocks, a, 8 * MIB - 100);
    lz_host_pool_return(&blocks, b, 8 * MIB);
    lz_host_pool_return(&blocks, small, MIB);
    lz_host_pool_trim(&blocks);
    cr_expect_eq(heap.held, 0);
}

Test(pool, kept_for_reuse_are_bounded) {
    lz_heap heap = {0};
    lz_host_pool blocks = {.heap = &heap};
    for (size_t bytes = MIB / 8; bytes < 200 * MIB; bytes += bytes / 6) {
        lz_host_pool_return(&blocks, lz_host_pool_take(&blocks, bytes), bytes);
        cr_assert_leq(heap.held, LZ_SPARE_BYTES + 2 * MIB);
    }
    lz_host_pool_trim(&blocks);
    cr_expect_eq(heap.held, 0);
}

static void trim(void *blocks) { lz_host_pool_trim(blocks); }

Test(pool, kept_for_reuse_make_way_under_a_limit) {
    lz_host_pool blocks;
    lz_heap heap = {.limit = 3 * MIB, .reclaim = trim, .owner = &blocks};
    blocks = (lz_host_pool){.heap = &heap};
    lz_host_pool_return(&blocks, lz_host_pool_take(&blocks, 5 * MIB / 2), 5 * MIB / 2);
    void *memory = lz_host_pool_take(&blocks, MIB);
    cr_expect_not_null(memory);
    lz_host_pool_return(&blocks, memory, MIB);
    lz_host_pool_trim(&blocks);
}

Test(pool, larger_than_the_machine_are_refused_without_asking) {
    test_heap counts = {0};
    lz_heap heap = {.hooks = test_allocator(&counts), .measure_machine = lz_usable_memory};
    lz_host_pool blocks = {.heap = &heap};
    cr_expect_null(lz_host_pool_take(&blocks, (size_t)1 << 46));
    cr_expect_null(lz_host_pool_take(&blocks, SIZE_MAX));
    cr_expect_eq(counts.calls, 0);
}
