#include "base/error.h"
#include "base/interner.h"
#include "base/text.h"
#include "support/support.h"

#include <string.h>

static void fill_interner(void *state) {
    lz_interner interner = {.arena = state};
    for (int round = 0; round < 2; round++)
        for (int key = 0; key < 5000; key++)
            cr_assert_eq(lz_intern(&interner, &key, sizeof key), key);
    cr_assert_eq(lz_find_interned(&interner, &(int){4999}, sizeof(int)), 4999);
    cr_assert_eq(lz_find_interned(&interner, &(int){5000}, sizeof(int)), -1);
    cr_assert_eq(lz_find_interned(&interner, &(short){7}, sizeof(short)), -1);
}

Test(arena, gives_everything_back_wherever_memory_runs_out) {
    bool finished = false;
    int tries = 0;
    while (!finished) {
        test_heap counts = {.fail_at = ++tries};
        lz_heap heap = {.hooks = test_allocator(&counts)};
        lz_arena arena = {.heap = &heap};
        finished = lz_try(&heap, fill_interner, &arena);
        lz_arena_clear(&arena);
        cr_assert_eq(counts.live_blocks, 0);
        cr_assert_eq(heap.held, 0);
        cr_assert_null(heap.escape);
    }
    cr_assert_gt(tries, 3);
}

static void append_many(void *state) {
    lz_text text = {.arena = state};
    for (int i = 0; i < 1000; i++)
        lz_append(&text, "%03d,", i);
    cr_assert_eq(text.length, 4000);
    cr_assert_eq(strlen(text.chars), 4000);
    cr_assert_str_eq(text.chars + 3992, "998,999,");
}

Test(text, grows) {
    lz_heap heap = {0};
    lz_arena arena = {.heap = &heap};
    cr_assert(lz_try(&heap, append_many, &arena));
    lz_arena_clear(&arena);
}

Test(message, escapes_what_a_terminal_would_obey) {
    lz_error error;
    lz_fail(&error, LZ_ERROR_FILE, "in '%s'",
            "\x1b[2J\r\n\x7f é€😀 \xc2\x9b \x9b \xed\xa0\x80 \xe2\x82");
    const char *expected =
        "in '\\x1b[2J\\x0d\\x0a\\x7f é€😀 \\xc2\\x9b \\x9b \\xed\\xa0\\x80 \\xe2\\x82'";
    cr_expect_str_eq(error.message, expected);
    lz_fail(&error, LZ_ERROR_FILE, "%s", error.message);
    cr_expect_str_eq(error.message, expected);
}

Test(message, keeps_its_own_lines_when_passed_on) {
    lz_error error;
    lz_fail(&error, LZ_ERROR_SYNTAX, "first\n%s", "second\a");
    lz_fail(&error, LZ_ERROR_SYNTAX, "%s", error.message);
    cr_expect_str_eq(error.message, "first\nsecond\\x07");
}

Test(message, is_cut_between_escapes) {
    char bells[LZ_MESSAGE_BYTES] = {0};
    lz_error error;
    lz_fail(&error, LZ_ERROR_FILE, "a%s", (char *)memset(bells, '\a', sizeof bells - 1));
    cr_expect_eq(strlen(error.message), LZ_MESSAGE_BYTES - 3);
    cr_expect_str_eq(strrchr(error.message, '\\'), "\\x07");
}

static void give_back_ten(void *owner) {
    lz_heap *heap = owner;
    lz_heap_refund(heap, heap->held_elsewhere ? 10 : 0);
}

Test(heap, reclaims_as_much_as_it_needs_before_refusing) {
    lz_heap heap = {.limit = 100};
    cr_assert(lz_heap_charge(&heap, 100));
    cr_assert_null(lz_allocate(&heap, 1));
    heap.reclaim = give_back_ten;
    heap.owner = &heap;
    cr_assert(lz_heap_charge(&heap, 50));
    cr_assert_eq(heap.held, 100);
    cr_assert_not(lz_heap_charge(&heap, 101));
}

static int64_t small_machine(void) { return 100 << 20; }

Test(heap, holds_no_more_host_memory_than_the_machine_has) {
    lz_heap heap = {.measure_machine = small_machine};
    cr_assert(lz_heap_charge(&heap, 1 << 30));
    void *first = lz_allocate(&heap, 60 << 20);
    cr_expect(first && !lz_allocate(&heap, 60 << 20));
    lz_free(&heap, first, 60 << 20);
    void *second = lz_allocate(&heap, 100 << 20);
    cr_expect_not_null(second);
    lz_free(&heap, second, 100 << 20);
}
