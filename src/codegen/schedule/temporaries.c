// Takes the steps in order, and gives each temporary an offset in one block of memory. A temporary
// is live from the first step that touches it to the last, and takes the first gap that fits. A
// binary trie over offsets finds that gap in logarithmic time.
#include "base/numbers.h"
#include "codegen/schedule/planner.h"

enum { ALIGNMENT = 256, PAGE = 4096 };

// A live temporary's bytes. It owns the gap between itself and the next.
typedef struct region {
    int64_t start, end;
    struct region *previous, *next;
} region;

// The gaps that start in some range of offsets, which each level of the trie halves.
typedef struct gaps {
    int64_t widest;
    struct gaps *halves[2];
    region *owner; // in a leaf
} gaps;

typedef struct block {
    lz_arena *arena;
    gaps root;
    int64_t range; // of the root: a power of two, in units of ALIGNMENT
} block;

// Never a whole number of pages, so that neighbours read side by side use different cache sets.
static int64_t room_for(int64_t bytes) {
    const int64_t room = lz_capped_product(lz_divide_up(bytes, ALIGNMENT), ALIGNMENT);
    return room % PAGE ? room : lz_capped_sum(room, ALIGNMENT);
}

static int64_t widest_in(const gaps *tree) { return tree ? tree->widest : 0; }

static void set_gap(lz_arena *arena, gaps *tree, int64_t range, region *owner, int64_t width) {
    if (range == 1) {
        *tree = (gaps){.widest = width, .owner = owner};
        return;
    }
    gaps **half = &tree->halves[(owner->end / ALIGNMENT & range / 2) != 0];
    if (!*half)
        *half = LZ_NEW(arena, gaps, 1);
    set_gap(arena, *half, range / 2, owner, width);
    tree->widest = lz_larger(widest_in(tree->halves[0]), widest_in(tree->halves[1]));
}

// Records the gap after a region, and deepens the trie if that lies beyond it.
static void measure_gap(block *b, region *owner) {
    for (; owner->end / ALIGNMENT >= b->range; b->range *= 2) {
        gaps *lower = lz_arena_copy(b->arena, &b->root, sizeof b->root);
        b->root = (gaps){.widest = lower->widest, .halves = {lower}};
    }
    set_gap(b->arena, &b->root, b->range, owner,
            (owner->next ? owner->next->start : INT64_MAX) - owner->end);
}

// Gives NULL if no gap fits, because the block would pass 2^63 bytes.
static region *claim(block *b, int64_t room) {
    const gaps *tree = &b->root;
    if (tree->widest < room || room == INT64_MAX)
        return NULL;
    while (!tree->owner)
        tree = tree->halves[widest_in(tree->halves[0]) < room];
    region *owner = tree->owner, *claimed = LZ_NEW(b->arena, region, 1);
    *claimed = (region){owner->end, owner->end + room, owner, owner->next};
    if (owner->next)
        owner->next->previous = claimed;
    owner->next = claimed;
    measure_gap(b, owner);
    measure_gap(b, claimed);
    return claimed;
}

static void retire(block *b, region *dead) {
    set_gap(b->arena, &b->root, b->range, dead, 0);
    dead->previous->next = dead->next;
    if (dead->next)
        dead->next->previous = dead->previous;
    measure_gap(b, dead->previous);
}

void lz_allocate_temporaries(lz_arena *arena, const lz_planner *planner, lz_schedule *schedule) {
    int64_t *offsets = LZ_NEW(arena, int64_t, schedule->slot_count);
    schedule->temporary_offsets = offsets;
    int *last_steps = LZ_NEW(planner->arena, int, schedule->slot_count);
    for (int step = 0; step < schedule->step_count; step++)
        for (int n = 0; n < lz_use_count(&schedule->steps[step]); n++)
            if (lz_use_of(&schedule->steps[step], n).slot != LZ_NONE)
                last_steps[lz_use_of(&schedule->steps[step], n).slot] = step;

    region **live = LZ_NEW(planner->arena, region *, schedule->slot_count); // by slot
    block b = {.arena = planner->arena, .range = 1};
    measure_gap(&b, LZ_NEW(planner->arena, region, 1)); // an empty region owns the first gap
    for (int step = 0; step < schedule->step_count; step++) {
        for (int n = 0; n < lz_use_count(&schedule->steps[step]); n++) {
            const int slot = lz_use_of(&schedule->steps[step], n).slot;
            const int64_t bytes = slot == LZ_NONE ? 0 : planner->slots.items[slot].bytes;
            if (!bytes || live[slot])
                continue;
            live[slot] = claim(&b, room_for(bytes));
            if (!live[slot]) {
                schedule->temporary_bytes = INT64_MAX; // which is sure to be refused
                return;
            }
            offsets[slot] = live[slot]->start;
            schedule->temporary_bytes = lz_larger(schedule->temporary_bytes, offsets[slot] + bytes);
        }
        for (int n = 0; n < lz_use_count(&schedule->steps[step]); n++) {
            const int slot = lz_use_of(&schedule->steps[step], n).slot;
            if (slot != LZ_NONE && live[slot] && last_steps[slot] == step) {
                retire(&b, live[slot]);
                live[slot] = NULL;
            }
        }
    }
}
