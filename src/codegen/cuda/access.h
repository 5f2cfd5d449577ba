// How a kernel touches memory: which loads, draws and stores are neighbours, and how far each moves
// from one iteration of a loop to the next. Everything about vector widths is decided from this.
#ifndef LZ_CODEGEN_CUDA_ACCESS_H
#define LZ_CODEGEN_CUDA_ACCESS_H

#include "codegen/ir/ir.h"
#include "codegen/tuning.h"

enum { LZ_VECTOR_BYTES = 16, LZ_MAX_SPAN = 16 };

// Loads, draws or stores of consecutive elements in one iteration, such as a complex number's
// parts.
typedef struct lz_cuda_access {
    const lz_instruction *first;
    int members[LZ_MAX_SPAN], span;
    lz_dtype dtype; // as it is stored
    bool indirect;  // its address depends on a value
    // Of a load: other iterations bring its elements into a cache, because some loop around it does
    // not move it, or because it follows a few iterations behind another load.
    bool cached;
} lz_cuda_access;

typedef struct lz_instruction_facts {
    uint64_t depths; // a bit for each loop whose variable it depends on
    bool indirect;   // of an atom or index: it depends on a value
    int family;      // of an index: the same for those that differ only in offset
    int access;      // of a load, draw or store; otherwise LZ_NONE
    int member;      // among that access's members
} lz_instruction_facts;

typedef struct lz_survey {
    lz_arena *arena;
    const lz_kernel *kernel;
    const lz_cuda_tuning *tuning;
    lz_instruction_facts *facts; // by instruction
    LZ_ARRAY(lz_cuda_access) accesses;
    int *origins; // by buffer: the index of its first access, whose offset its pointer includes
    bool wide;    // some index or count needs more than 32 bits
} lz_survey;

lz_survey lz_survey_kernel(lz_arena *arena, const lz_kernel *kernel, const lz_cuda_tuning *tuning);

bool lz_depends_on(const lz_survey *survey, int instruction, int loop);

// How an atom or index behaves over `lanes` iterations of a loop that start at a multiple of
// `lanes`. With one lane, the step is the one that it takes between wraps and clamps.
typedef struct lz_stride {
    int64_t step;
    bool irregular; // the step is not the same from lane to lane
    int multiple;   // a power of two that divides it in the first lane, an index's offset aside
} lz_stride;

typedef struct lz_lane_set {
    int loop, count;
    const lz_stride *strides; // by instruction
} lz_lane_set;

// `loop` may be LZ_NONE if there is one lane.
lz_lane_set lz_lanes_along(const lz_survey *survey, int loop, int count);

// Whether one iteration's elements touch the next one's, forwards or backwards.
bool lz_is_contiguous(const lz_cuda_access *access, const lz_lane_set *lanes);

// The run of elements that holds an access for all of a thread's lanes.
typedef struct lz_packing {
    int count; // 0 if there is no such run
    int step;  // from lane to lane
    int width; // elements that one instruction can move
} lz_packing;

lz_packing lz_pack(const lz_survey *survey, const lz_cuda_access *access, const lz_lane_set *lanes);

static inline int lz_access_bytes(const lz_cuda_access *access) {
    return access->span * lz_dtypes[access->dtype].size;
}

// The largest power of two that divides n, up to LZ_VECTOR_BYTES.
static inline int lz_alignment_of(int64_t n) {
    return 1 << __builtin_ctzll((uint64_t)n | LZ_VECTOR_BYTES);
}

#endif
