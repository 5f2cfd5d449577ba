#include "runtime/cpu/blocks.h"
#include "runtime/cpu/machine.h"
#include "support/support.h"

#include <string.h>

enum { MIB = 1 << 20 };

Test(blocks, are_aligned_whole_and_all_given_back) {
    test_heap counts = {0};
    lz_heap heap = {.hooks = test_allocator(&counts)};
    lz_blocks blocks = {.heap = &heap};
    for (size_t bytes = 0; bytes < 8 * MIB; bytes = 3 * bytes + 1) {
        char *memory = lz_take_block(&blocks, bytes);
        cr_assert(memory && (uintptr_t)memory % 64 == 0);
        memset(memory, 1, bytes);
        lz_return_block(&blocks, memory, bytes);
    }
    lz_trim_blocks(&blocks);
    cr_expect(counts.live_blocks == 0 && counts.live_bytes == 0 && heap.held == 0);
}

Test(blocks, are_staggered_and_reused) {
    lz_heap heap = {0};
    lz_blocks blocks = {.heap = &heap};
    char *a = lz_take_block(&blocks, 8 * MIB), *b = lz_take_block(&blocks, 8 * MIB);
    cr_expect_neq((uintptr_t)a % 4096, (uintptr_t)b % 4096);
    lz_return_block(&blocks, a, 8 * MIB);
    char *small = lz_take_block(&blocks, MIB);
    cr_expect_neq(small, a);
    cr_expect_eq(lz_take_block(&blocks, 8 * MIB - 100), a);
    cr_expect_eq(heap.allocations, 3);
    lz_return_block(&blocks, a, 8 * MIB - 100);
    lz_return_block(&blocks, b, 8 * MIB);
    lz_return_block(&blocks, small, MIB);
    lz_trim_blocks(&blocks);
    cr_expect_eq(heap.held, 0);
}

Test(blocks, kept_for_reuse_are_bounded) {
    lz_heap heap = {0};
    lz_blocks blocks = {.heap = &heap};
    for (size_t bytes = MIB / 8; bytes < 200 * MIB; bytes += bytes / 6) {
        lz_return_block(&blocks, lz_take_block(&blocks, bytes), bytes);
        cr_assert_leq(heap.held, LZ_SPARE_BYTES + 2 * MIB);
    }
    lz_trim_blocks(&blocks);
    cr_expect_eq(heap.held, 0);
}

static void trim(void *blocks) { lz_trim_blocks(blocks); }

Test(blocks, kept_for_reuse_make_way_under_a_limit) {
    lz_blocks blocks;
    lz_heap heap = {.limit = 3 * MIB, .reclaim = trim, .owner = &blocks};
    blocks = (lz_blocks){.heap = &heap};
    lz_return_block(&blocks, lz_take_block(&blocks, 5 * MIB / 2), 5 * MIB / 2);
    void *memory = lz_take_block(&blocks, MIB);
    cr_expect_not_null(memory);
    lz_return_block(&blocks, memory, MIB);
    lz_trim_blocks(&blocks);
}

Test(blocks, larger_than_the_machine_are_refused_without_asking) {
    test_heap counts = {0};
    lz_heap heap = {.hooks = test_allocator(&counts), .measure_machine = lz_usable_memory};
    lz_blocks blocks = {.heap = &heap};
    cr_expect_null(lz_take_block(&blocks, (size_t)1 << 46));
    cr_expect_null(lz_take_block(&blocks, SIZE_MAX));
    cr_expect_eq(counts.calls, 0);
}
