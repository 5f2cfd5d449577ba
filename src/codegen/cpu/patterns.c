// Tries a few windows and periods, and takes the cheapest. Each is covered greedily: a step takes
// as many of the next lanes as its window holds.
#include "codegen/cpu/patterns.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

// Every instruction set can permute the bytes of this window.
enum { QUAD_BYTES = 16 };

// One way to cover a map. `steps` and `picks` are NULL while it is only being priced.
typedef struct cover {
    const lz_row_map *map;
    const int64_t *offsets; // by lane of the period, in bytes from the first row's lowest element
    int rows, window;
    bool permutes;
    int step_count, most_used;
    lz_move_step *steps;
    unsigned char *picks;
} cover;

int64_t lz_lowest_offset(const lz_row_map *map) {
    int64_t lowest = map->offsets[0];
    for (int i = 1; i < map->lanes; i++)
        lowest = lz_lesser(lowest, map->offsets[i]);
    return lowest;
}

static int64_t span_of(const lz_row_map *map) {
    int64_t highest = map->offsets[0];
    for (int i = 1; i < map->lanes; i++)
        highest = lz_larger(highest, map->offsets[i]);
    return (highest - lz_lowest_offset(map) + 1) * map->size;
}

static void list_offsets(const lz_row_map *map, int rows, int64_t *offsets) {
    const int64_t lowest = lz_lowest_offset(map);
    for (int row = 0; row < rows; row++)
        for (int i = 0; i < map->lanes; i++)
            *offsets++ = (row * map->stride + map->offsets[i] - lowest) * map->size;
}

// The most rows that may share a period.
static int most_rows(const lz_row_map *map) {
    const int64_t room = LZ_MOST_PERIOD_BYTES - span_of(map);
    if (map->indexed || map->stores || room < 0 || llabs(map->stride) > room)
        return 1;
    return map->stride ? (int)(1 + room / (llabs(map->stride) * map->size)) : LZ_MOST_PERIOD_BYTES;
}

// The length of the run of neighbouring elements that starts at a lane of the first row.
static int run_at(const lz_row_map *map, int first) {
    const int left = map->gap ? map->run - first % (map->run + map->gap) : map->lanes;
    int length = 1;
    while (length < left && first + length < map->lanes &&
           map->offsets[first + length] == map->offsets[first] + length)
        length++;
    return length;
}

static int after_junk(const lz_row_map *map, int lane) {
    return map->gap && lane % (map->run + map->gap) == map->run ? lane + map->gap : lane;
}

// The widest window that fits in every run. A sample may cut its last run short.
static int copying_window(const lz_row_map *map, int vector_bytes, bool sampled) {
    int window = vector_bytes;
    for (int lane = 0, length; lane < map->lanes; lane = after_junk(map, lane + length)) {
        length = run_at(map, lane);
        while (window > length * map->size && !(sampled && lane && lane + length == map->lanes))
            window /= 2;
    }
    return window;
}

// The last window of a run ends where the run does, and so overlaps the one before.
static void cover_by_copying(cover *c) {
    const lz_row_map *map = c->map;
    for (int lane = 0, length; lane < map->lanes; lane = after_junk(map, lane + length)) {
        length = run_at(map, lane);
        for (int done = 0; done < length * map->size; done += c->window, c->step_count++) {
            const int64_t at = lz_lesser(done, length * map->size - c->window);
            if (c->steps)
                c->steps[c->step_count] =
                    (lz_move_step){c->offsets[lane] + at, (int64_t)lane * map->size + at};
        }
    }
}

static int grain_of(const cover *c) {
    return c->window == QUAD_BYTES ? 1 : (int)lz_lesser(c->map->size, 4);
}

// Where a window starts whose lowest element is at `low`. It stays within the period if
// that is long enough, and otherwise reaches towards the next rows.
static int64_t place_window(const cover *c, int64_t low, int64_t span) {
    const int64_t last_row = (c->rows - 1) * c->map->stride * c->map->size;
    const int64_t first = lz_lesser(last_row, 0), end = lz_larger(last_row, 0) + span;
    const int64_t start = lz_lesser(low, end - c->window);
    return c->map->stride < 0 ? start : lz_larger(start, first);
}

static void add_permuting_step(const cover *c, int first, int count, int64_t start) {
    const int size = c->map->size, grain = grain_of(c);
    unsigned char *picks = c->picks + (size_t)c->step_count * (size_t)c->window;
    c->steps[c->step_count] = (lz_move_step){start, (int64_t)first * size};
    for (int byte = 0; byte < count * size; byte += grain)
        picks[byte] =
            (unsigned char)((c->offsets[first + byte / size] - start + byte % size) / grain);
}

static void cover_by_permuting(cover *c) {
    const int size = c->map->size, lanes = c->rows * c->map->lanes;
    const int64_t span = c->steps ? span_of(c->map) : 0;
    for (int first = 0, count; first < lanes; first += count, c->step_count++) {
        int64_t low = c->offsets[first], high = low;
        for (count = 1; count * size < c->window && first + count < lanes; count++) {
            const int64_t next = c->offsets[first + count];
            if (lz_larger(high, next) - lz_lesser(low, next) + size > c->window)
                break;
            low = lz_lesser(low, next);
            high = lz_larger(high, next);
        }
        c->most_used = (int)lz_larger(c->most_used, (int64_t)count * size);
        if (c->steps)
            add_permuting_step(c, first, count, place_window(c, low, span));
    }
}

static void run_cover(cover *c) {
    c->step_count = 0;
    if (c->permutes)
        cover_by_permuting(c);
    else
        cover_by_copying(c);
}

// Wide windows often straddle two cache lines. Each period also pays for a turn of a loop.
static double row_cycles(const cover *c) {
    const double step =
        (c->window > QUAD_BYTES ? 1.5 + c->window / 64.0 : 1.5) + 0.25 * c->permutes;
    return (step * c->step_count + 2) / c->rows;
}

static void consider(cover *best, int rows, int window) {
    cover other = {best->map, best->offsets, rows, window, .permutes = true};
    // An indexed row has no neighbours that a window could reach into.
    if (best->map->stores || (best->map->indexed && span_of(best->map) < window))
        return;
    run_cover(&other);
    if (row_cycles(&other) < row_cycles(best))
        *best = other;
}

// The widest window whose elements can be permuted.
static int wide_window(const lz_row_map *map, int vector_bytes) {
    return map->size >= 4 || vector_bytes == 64 ? vector_bytes : QUAD_BYTES;
}

double lz_pattern_cycles(const lz_row_map *map, int vector_bytes) {
    int64_t offsets[LZ_SAMPLED_LANES];
    const int rows = (int)lz_lesser(LZ_SAMPLED_LANES / map->lanes, most_rows(map));
    list_offsets(map, rows, offsets);
    cover best = {map, offsets, 1, copying_window(map, vector_bytes, true), .permutes = false};
    run_cover(&best);
    consider(&best, rows, wide_window(map, vector_bytes));
    return row_cycles(&best) / map->lanes;
}

// How many rows after a period its windows may reach.
static int overhang_of(const cover *c) {
    const int64_t stride = llabs(c->map->stride) * c->map->size;
    const int64_t excess = c->window - ((c->rows - 1) * stride + span_of(c->map));
    if (!c->permutes || excess <= 0)
        return 0;
    return stride ? (int)lz_divide_up(excess, stride) : INT32_MAX;
}

// The periods worth trying are the rows that fit in one window, a few times that, and the fewest
// rows that fill whole windows.
const lz_pattern *lz_plan_pattern(lz_arena *arena, const lz_row_map *map, int vector_bytes) {
    const int most = (int)lz_lesser(most_rows(map), lz_divide_up(LZ_MOST_PERIOD_BYTES, map->lanes));
    int64_t *offsets = LZ_NEW(arena, int64_t, most * map->lanes);
    list_offsets(map, most, offsets);
    cover best = {map, offsets, 1, copying_window(map, vector_bytes, false), .permutes = false};
    run_cover(&best);
    const int windows[] = {QUAD_BYTES, wide_window(map, vector_bytes)};
    for (int i = 0; i < LZ_COUNT_OF(windows); i++) {
        const int lanes = windows[i] / map->size, fitting = (int)lz_larger(lanes / map->lanes, 1);
        const int periods[] = {fitting, 4 * fitting,
                               lanes / (int)lz_greatest_common_divisor(lanes, map->lanes)};
        for (int k = 0; k < LZ_COUNT_OF(periods); k++)
            consider(&best, (int)lz_lesser(periods[k], most), windows[i]);
    }
    best.steps = LZ_NEW(arena, lz_move_step, best.step_count);
    best.picks = best.permutes ? LZ_NEW(arena, unsigned char, best.step_count *best.window) : NULL;
    run_cover(&best);
    const lz_pattern pattern = {.steps = best.steps,
                                .picks = best.picks,
                                .step_count = best.step_count,
                                .window = best.window,
                                .grain = grain_of(&best),
                                .most_used = best.most_used,
                                .rows = best.rows,
                                .overhang = overhang_of(&best),
                                .stride = map->stride * map->size,
                                .span = span_of(map),
                                .row_bytes = (int64_t)map->lanes * map->size};
    return lz_arena_copy(arena, &pattern, sizeof pattern);
}

const lz_pattern *lz_copy_pattern(lz_arena *arena, const lz_pattern *pattern) {
    lz_pattern copy = *pattern;
    const size_t count = (size_t)copy.step_count;
    copy.steps = lz_arena_copy(arena, copy.steps, count * sizeof *copy.steps);
    if (copy.picks)
        copy.picks = lz_arena_copy_lines(arena, copy.picks, count * (size_t)copy.window);
    return lz_arena_copy(arena, &copy, sizeof copy);
}
