// Memory access analysis. Takes a kernel and gives a survey of it: which loads, random draws and
// stores are adjacent, which loops each instruction depends on, and whether 32-bit indices suffice.
// Vector widths and coalescing are decided from the survey and from the strides of indices.
//
// For example, loads of x[2*i] and x[2*i + 1] make one access with a span of 2. With 2 lanes along
// i, it packs into 4 consecutive elements: one vector load, if they are aligned float32.
#ifndef LZ_CODEGEN_CUDA_ACCESS_H
#define LZ_CODEGEN_CUDA_ACCESS_H

#include "codegen/ir/ir.h"
#include "codegen/tuning.h"

enum { LZ_VECTOR_BYTES = 16, LZ_MAX_SPAN = 16 };

// Loads, draws or stores of consecutive elements in one iteration, such as the two parts of a
// complex number. A draw reads a random stream, which is indexed like memory.
typedef struct lz_cuda_access {
    const lz_instruction *first;    // the member at the lowest address
    int members[LZ_MAX_SPAN], span; // the instructions in address order, and their count
    lz_dtype dtype;                 // as it is stored
    bool indirect;                  // its address depends on data, as in a gather
    // Of a load: it should hit in cache, because it is invariant in some loop around it, or because
    // another load reads the same elements a few iterations earlier, as in a stencil. Any other
    // load is called streamed.
    bool cached;
} lz_cuda_access;

typedef struct lz_instruction_facts {
    uint64_t depths; // bit d is set if it depends on the enclosing loop at depth d
    bool indirect;   // of an atom or index: it depends on data
    int family;      // of an index: the same for those that differ only in offset
    int access;      // of a load, draw or store; otherwise LZ_NONE
    int member;      // its position among that access's members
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

// How an atom or index changes over the lanes of an item, whose first iteration is a multiple of
// the lane count. With one lane, `step` is the change from one iteration to the next, ignoring the
// points where a remainder wraps or a clamp saturates.
typedef struct lz_stride {
    int64_t step;
    bool irregular; // the step is not the same from lane to lane
    int multiple;   // a power of two that divides lane 0's value, less an index's offset
} lz_stride;

// `count` lanes along a loop, with the stride that every atom and index has across them.
typedef struct lz_lane_set {
    int loop, count;
    const lz_stride *strides; // by instruction
} lz_lane_set;

// `loop` may be LZ_NONE if there is one lane.
lz_lane_set lz_lanes_along(const lz_survey *survey, int loop, int count);

// Whether one iteration's elements touch the next one's, forwards or backwards.
bool lz_is_contiguous(const lz_cuda_access *access, const lz_lane_set *lanes);

// A pack is the consecutive elements that an access touches over all the lanes of an item. It is
// held in registers, and moved by vector instructions where alignment allows.
typedef struct lz_packing {
    int count; // of elements; 0 if the access cannot be packed
    int step;  // in elements, from lane to lane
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
