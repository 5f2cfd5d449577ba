// The random stream: lz_philox, vectorised across counters. Given a seed and positions, it gives
// the same words as the scalar code. Each word lies in the low half of a 64-bit lane, where the
// widening multiplication reads it, and the high half is ignored.
#include "runtime/cpu/functions/formulas.h"

#include "base/numbers.h"

enum {
    VECTOR_WORDS = 4 * LANES_64,
    INTERLEAVED = 4, // vectors side by side, which hides the latency of multiplying
    GROUP_WORDS = INTERLEAVED * VECTOR_WORDS,
};

typedef struct blocks {
    u64 w, x, y, z;
} blocks;

// A product's high half is used in its own round and its low half in the next, so one exclusive or
// brings in the keys of both.
typedef struct keys {
    u64 w[5], y[5];
} keys;

INLINE void expand_seed(keys *keys, uint64_t seed) {
    uint32_t w = (uint32_t)seed, y = (uint32_t)(seed >> 32);
    for (int pair = 0; pair < 5; pair++, w += 2 * 0x9e3779b9U, y += 2 * 0xbb67ae85U) {
        keys->w[pair] = (u64){0} + ((uint64_t)w << 32 | (w + 0x9e3779b9U));
        keys->y[pair] = (u64){0} + ((uint64_t)y << 32 | (y + 0xbb67ae85U));
    }
}

INLINE u64 multiply(u64 words, uint32_t factor) {
#if defined(__x86_64__)
    return (u64)X86(mul_epu32)((x86_integers)words, (x86_integers)((u64){0} + factor));
#elif defined(__aarch64__)
    return vmull_n_u32(vmovn_u64(words), factor);
#else
    return (words & UINT32_MAX) * factor;
#endif
}

INLINE blocks mix(blocks in, u64 w_keys, u64 y_keys) {
    const u64 p = multiply(in.w, 0xd2511f53U) ^ y_keys, q = multiply(in.y, 0xcd9e8d57U) ^ w_keys;
    return (blocks){q >> 32 ^ in.x, q, p >> 32 ^ in.z, p};
}

INLINE blocks encrypt(blocks state, const keys *keys) {
#pragma GCC unroll 5
    for (int pair = 0; pair < 5; pair++)
        state = mix(mix(state, keys->w[pair], keys->y[pair]), (u64){0}, (u64){0});
    return state;
}

// Numbering the lanes like this lets store_words interleave within 128 bits, which is cheap.
#if LZ_VECTOR_BYTES == 64
#define LANE_BLOCKS 0, 4, 1, 5, 2, 6, 3, 7
#define EVEN_LANES 0, 8, 2, 10, 4, 12, 6, 14
#define ODD_LANES 1, 9, 3, 11, 5, 13, 7, 15
#elif LZ_VECTOR_BYTES == 32
#define LANE_BLOCKS 0, 2, 1, 3
#define EVEN_LANES 0, 4, 2, 6
#define ODD_LANES 1, 5, 3, 7
#else
#define LANE_BLOCKS 0, 1
#define EVEN_LANES 0, 2
#define ODD_LANES 1, 3
#endif

INLINE void store_words(uint32_t *out, blocks done) {
    const u64 front = (done.w & UINT32_MAX) | done.x << 32;
    const u64 back = (done.y & UINT32_MAX) | done.z << 32;
    store(out, (u32)__builtin_shufflevector(front, back, EVEN_LANES));
    store(out + LANES_32, (u32)__builtin_shufflevector(front, back, ODD_LANES));
}

// A group's counters differ only in y, so its vectors share part of their first rounds.
INLINE void draw_group(uint32_t *out, const keys *keys, uint64_t block) {
    const u64 zero = {0}, lanes = {LANE_BLOCKS};
    blocks done[INTERLEAVED];
#pragma GCC unroll 4
    for (uint64_t n = 0; n < INTERLEAVED; n++) {
        const u64 y = lanes + n * LANES_64 + (block & 0xffff);
        done[n] = encrypt((blocks){zero + (block >> 16), zero + (block >> 48), y, zero}, keys);
    }
#pragma GCC unroll 4
    for (size_t n = 0; n < INTERLEAVED; n++)
        store_words(out + n * VECTOR_WORDS, done[n]);
}

void LZ_FOR_THIS_ISA(lz_random_run_)(uint32_t *out, uint64_t seed, uint64_t first, int count) {
    keys keys;
    expand_seed(&keys, seed);
    while (count > 0) {
        const int skipped = (int)(first % GROUP_WORDS);
        const int taken = (int)lz_lesser(count, GROUP_WORDS - skipped);
        uint32_t part[GROUP_WORDS];
        draw_group(taken == GROUP_WORDS ? out : part, &keys, (first - skipped) / 4);
        if (taken < GROUP_WORDS)
            memcpy(out, part + skipped, sizeof *out * (size_t)taken);
        out += taken;
        first += taken;
        count -= taken;
    }
}

void LZ_FOR_THIS_ISA(lz_random_gather_)(uint32_t *out, uint64_t seed, const int64_t *positions,
                                        int count) {
    keys keys;
    expand_seed(&keys, seed);
    for (int first = 0; first < count; first += LANES_64) {
        const int taken = (int)lz_lesser(count - first, LANES_64);
        u64 position = {0};
        if (taken == LANES_64)
            position = (u64)load(positions + first);
        else
            memcpy(&position, positions + first, sizeof *positions * (size_t)taken);
        const u64 block = position >> 2;
        const blocks done = encrypt((blocks){block >> 16, block >> 48, block & 0xffff, {0}}, &keys);
        const u64 words[4] = {done.w, done.x, done.y, done.z};
        for (int lane = 0; lane < taken; lane++)
            out[first + lane] = (uint32_t)words[positions[first + lane] & 3][lane];
    }
}
