// Allocates scratch to the arrays of finished bytecode, as a linear-scan register allocator would.
// It finds each array's live range, drops the saves that nothing reads, and lets arrays with
// disjoint ranges share a region. An array that only one chain touches uses just one block of its
// region, so most temporaries take a few cache lines however long the strip is.
#include "codegen/cpu/assembler.h"

#include "base/numbers.h"

#include <assert.h>
#include <stdlib.h>

// Keeps the starts of arrays in different sets of the cache, and lets a pattern's last window
// read past the end of one.
enum { SKEW_BYTES = 320 };

// A time is a position in the listing, counting both operations and stages.
typedef struct live_range {
    int cell, touches;
    int first_operation, last_operation;
    int first, last;  // times
    bool operated_on; // an operation uses it, so it must hold the whole strip
} live_range;

typedef struct timeline {
    lz_assembler *as;
    live_range *ranges; // by cell
    int *starts;        // by operation: its time
} timeline;

static void touch(const timeline *t, int cell, int operation, int time) {
    if (cell == LZ_NONE)
        return;
    const int backing = t->as->arrays.items[cell].backing;
    live_range *l = &t->ranges[backing == LZ_NONE ? cell : backing];
    if (!l->touches++) {
        l->first_operation = operation;
        l->first = time;
    }
    l->last_operation = operation;
    l->last = time;
    l->operated_on |= t->as->operations.items[operation].code != LZ_DO_CHAIN;
}

static void find_live_ranges(const timeline *t) {
    const lz_assembler *as = t->as;
    int time = 0;
    for (int i = 0; i < as->operations.count; i++) {
        const lz_operation *op = &as->operations.items[i];
        const int cells[] = {op->out, op->a, op->b, op->c};
        t->starts[i] = time;
        for (int k = 0; k < LZ_COUNT_OF(cells); k++) {
            assert(!k || cells[k] == LZ_NONE || !as->arrays.items[cells[k]].may_repeat);
            touch(t, cells[k], i, time);
        }
        for (int s = 0; op->code == LZ_DO_CHAIN && s < op->chain.length; s++, time++)
            for (int k = 0; k < LZ_COUNT_OF(as->stages.items->cells); k++)
                touch(t, as->stages.items[op->chain.first + s].cells[k], i, time);
        time++;
    }
    t->starts[as->operations.count] = time;
}

static void drop_dead_saves(const timeline *t) {
    lz_assembler *as = t->as;
    int kept = 0;
    for (int i = 0; i < as->operations.count; i++) {
        lz_operation *op = &as->operations.items[i];
        if (op->code != LZ_DO_CHAIN)
            continue;
        const int first = kept;
        for (int s = 0; s < op->chain.length; s++) {
            const lz_stage stage = as->stages.items[op->chain.first + s];
            const int cell = stage.cells[0];
            if (stage.role == LZ_STAGE_SAVE && as->arrays.items[cell].width &&
                t->ranges[cell].touches == 1)
                t->ranges[cell].touches = 0;
            else
                as->stages.items[kept++] = stage;
        }
        op->chain.first = first;
        op->chain.length = kept - first;
    }
    as->stages.count = kept;
}

// Widens the range of an array that outlives a chain. A chain repeats for each block, so the range
// must cover whole chains. If the array is live on entry to a loop, it must cover that loop too.
static void extend_range(const timeline *t, live_range *l) {
    const lz_operation *operations = t->as->operations.items;
    int last = l->last_operation;
    for (int i = last; i < t->as->operations.count; i++) {
        if (operations[i].code != LZ_DO_REPEAT)
            continue;
        const int start = i - operations[i].loop.length;
        if (start > l->first_operation && start < last)
            last = i;
    }
    l->first = t->starts[l->first_operation];
    l->last = t->starts[last + 1] - 1;
}

static int by_start(const void *a, const void *b) {
    const live_range *x = a, *y = b;
    return x->first != y->first ? x->first - y->first : x->cell - y->cell;
}

static void linear_scan(lz_assembler *as, live_range *ranges, int count, int64_t region_bytes) {
    int *busy_until = LZ_NEW(as->arena, int, count), regions = 0;
    qsort(ranges, (size_t)count, sizeof *ranges, by_start);
    for (int i = 0; i < count; i++) {
        int region = 0;
        while (region < regions && busy_until[region] >= ranges[i].first)
            region++;
        regions += region == regions;
        busy_until[region] = ranges[i].last;
        as->cells.items[ranges[i].cell].initial.index = as->scratch_bytes + region * region_bytes;
    }
    as->scratch_bytes += regions * region_bytes;
}

void lz_allocate_scratch(lz_assembler *as, int lanes) {
    const timeline t = {as, LZ_NEW(as->arena, live_range, as->cells.count),
                        LZ_NEW(as->arena, int, as->operations.count + 1)};
    find_live_ranges(&t);
    drop_dead_saves(&t);
    int count = 0;
    for (int cell = 0; cell < as->cells.count; cell++) {
        const lz_array_use *use = &as->arrays.items[cell];
        live_range l = t.ranges[cell];
        if (use->width && !l.touches)
            as->cells.items[cell].kind = LZ_CELL_RESULT;
        if (!use->width || !l.touches)
            continue;
        if (l.operated_on || l.first_operation != l.last_operation) {
            as->cells.items[cell].initial.slope = use->one_block ? 0 : use->width;
            extend_range(&t, &l);
        }
        l.cell = cell;
        t.ranges[count++] = l;
    }
    linear_scan(as, t.ranges, count, (int64_t)lanes * 8 + SKEW_BYTES);
}
