// Takes the steps in order, and gives each temporary an offset in one block of memory. A temporary
// is live from the first step that touches it to the last, and takes the first gap that fits.
#include "base/numbers.h"
#include "codegen/schedule/planner.h"

#include <string.h>

enum { ALIGNMENT = 256, PAGE = 4096 };

typedef struct region {
    int64_t start, end;
    int last_step;
} region;

typedef LZ_ARRAY(region) regions;

static int slots_in(const lz_step *step) {
    return step->kernel ? step->kernel->buffer_count
                        : step->call->operand_count + step->call->result_count;
}

// The nth slot that a step touches, which is LZ_NONE for an array with no elements.
static int slot_of(const lz_step *step, int n) {
    if (step->kernel)
        return step->kernel->buffers[n].slot;
    const int operands = step->call->operand_count;
    return n < operands ? step->call->operands[n].slot : step->call->results[n - operands].slot;
}

// Never a whole number of pages, so that neighbours read side by side use different cache sets.
static int64_t room_for(int64_t bytes) {
    const int64_t room = lz_capped_product(lz_divide_up(bytes, ALIGNMENT), ALIGNMENT);
    return room % PAGE ? room : lz_capped_sum(room, ALIGNMENT);
}

// Takes the first gap that fits among the live regions, which stay in order.
static region claim(lz_arena *arena, regions *live, int64_t room, int last_step) {
    int at = 0;
    int64_t start = 0;
    while (at < live->count && live->items[at].start - start < room)
        start = live->items[at++].end;
    const region claimed = {start, lz_capped_sum(start, room), last_step};
    LZ_PUSH(arena, *live, claimed);
    memmove(&live->items[at + 1], &live->items[at],
            (size_t)(live->count - 1 - at) * sizeof claimed);
    return live->items[at] = claimed;
}

static void retire(regions *live, int step) {
    int kept = 0;
    for (int i = 0; i < live->count; i++)
        if (live->items[i].last_step > step)
            live->items[kept++] = live->items[i];
    live->count = kept;
}

void lz_allocate_temporaries(lz_arena *arena, const lz_planner *planner, lz_schedule *schedule) {
    int64_t *offsets = LZ_NEW(arena, int64_t, schedule->slot_count);
    int *last_steps = LZ_NEW(planner->arena, int, schedule->slot_count);
    for (int step = 0; step < schedule->step_count; step++)
        for (int n = 0; n < slots_in(&schedule->steps[step]); n++)
            if (slot_of(&schedule->steps[step], n) != LZ_NONE)
                last_steps[slot_of(&schedule->steps[step], n)] = step;

    regions live = {0};
    for (int step = 0; step < schedule->step_count; step++) {
        for (int n = 0; n < slots_in(&schedule->steps[step]); n++) {
            const int slot = slot_of(&schedule->steps[step], n);
            const int64_t bytes = slot == LZ_NONE ? 0 : planner->slots.items[slot].bytes;
            if (!bytes || last_steps[slot] == LZ_NONE)
                continue;
            const region claimed = claim(planner->arena, &live, room_for(bytes), last_steps[slot]);
            offsets[slot] = claimed.start;
            last_steps[slot] = LZ_NONE;
            schedule->temporary_bytes =
                lz_larger(schedule->temporary_bytes, lz_capped_sum(claimed.start, bytes));
        }
        retire(&live, step);
    }
    schedule->temporary_offsets = offsets;
}
