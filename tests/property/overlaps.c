// The search for overlaps finds every pair that shares a byte, once, and no pair that
// lz_regions_overlap rules out.
#include "runtime/overlaps.h"
#include "dice.h"
#include "support/support.h"

enum { MOST_REGIONS = 12, BYTES = 1024 };

static char memory[BYTES];

static lz_region draw_region(dice *d, int pitch) {
    const int64_t shape[] = {pick(d, 1, 4), pick(d, 1, 3)};
    const int64_t strides[] = {one_in(d, 4) ? pick(d, -40, 40) : pitch, 2 * pick(d, -1, 2)};
    lz_region region;
    lz_region_init(&region, LZ_INT16, shape, 2, strides);
    region.start = memory + pick(d, 200, 200 + (one_in(d, 3) ? 600 : pitch));
    return region;
}

static bool share_a_byte(const lz_region *a, const lz_region *b) {
    bool touched[BYTES] = {false}, shared = false;
    for (const lz_region *r = a; r; r = r == a ? b : NULL)
        for (int64_t i = 0; i < r->shape[0] * r->shape[1] * 2; i++) {
            const int64_t at = r->start - memory + i % 2 + i / 2 % r->shape[1] * r->strides[1] +
                               i / 2 / r->shape[1] * r->strides[0];
            shared |= r == b && touched[at];
            touched[at] |= r == a;
        }
    return shared;
}

static bool count_visit(void *state, const lz_occupant *written, const lz_occupant *other) {
    int(*visits)[MOST_REGIONS] = state;
    visits[written->number][other->number]++;
    return written->written;
}

Test(overlaps, match_a_comparison_of_all_bytes) {
    for (int seed = 0; seed < 5000; seed++) {
        dice d = {(uint64_t)seed};
        const int count = pick(&d, 0, MOST_REGIONS), pitch = pick(&d, 2, 60);
        lz_region regions[MOST_REGIONS];
        lz_occupant occupants[MOST_REGIONS];
        bool written[MOST_REGIONS];
        for (int i = 0; i < count; i++) {
            regions[i] = draw_region(&d, pitch);
            written[i] = one_in(&d, 2);
            occupants[i] = (lz_occupant){.region = &regions[i], .number = i, .written = written[i]};
        }
        int visits[MOST_REGIONS][MOST_REGIONS] = {{0}};
        bool right = lz_visit_overlaps(occupants, count, count_visit, visits);
        for (int a = 0; a < count; a++)
            for (int b = 0; b < a; b++) {
                const bool matters = written[a] || written[b];
                const int found = visits[a][b] + visits[b][a];
                right &= found >= (matters && share_a_byte(&regions[a], &regions[b])) &&
                         found <= (matters && lz_regions_overlap(&regions[a], &regions[b]));
            }
        if (!right)
            cr_assert_fail("seed %d", seed);
    }
}
