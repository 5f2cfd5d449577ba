// An array in plain memory, with the tensor that should have the same elements.
#ifndef LZ_TESTS_ARRAY_H
#define LZ_TESTS_ARRAY_H

#include <complex.h>
#include <lazuli/lazuli.h>
#include <string.h>

enum { MOST_AXES = 5, MOST_ELEMENTS = 4096 };

typedef double complex number;

typedef struct array {
    lz_tensor *tensor;
    int rank;
    int64_t shape[MOST_AXES];
    number elements[MOST_ELEMENTS];
} array;

typedef struct place {
    int64_t on[MOST_AXES];
} place;

static inline number number_of(double re, double im) {
    const double parts[] = {re, im};
    number z;
    memcpy(&z, parts, sizeof z);
    return z;
}

static inline int64_t size_of(const array *x) {
    int64_t size = 1;
    for (int axis = 0; axis < x->rank; axis++)
        size *= x->shape[axis];
    return size;
}

static inline place place_of(const array *x, int64_t index) {
    place at = {0};
    uint32_t rest = (uint32_t)index;
    for (int axis = x->rank - 1; axis >= 0; rest /= (uint32_t)x->shape[axis--])
        at.on[axis] = rest % (uint32_t)x->shape[axis];
    return at;
}

// Axes of length 1 broadcast.
static inline int64_t index_of(const array *x, place at) {
    int64_t index = 0;
    for (int axis = 0; axis < x->rank; axis++)
        index = index * x->shape[axis] + (x->shape[axis] == 1 ? 0 : at.on[axis]);
    return index;
}

static inline number element(const array *x, place at) { return x->elements[index_of(x, at)]; }

static inline void shape_like(array *out, const array *x) {
    out->rank = x->rank;
    memmove(out->shape, x->shape, sizeof x->shape);
}

static inline bool broadcasts_to(const array *x, const array *target) {
    bool fits = x->rank == target->rank;
    for (int axis = 0; fits && axis < x->rank; axis++)
        fits = x->shape[axis] == 1 || x->shape[axis] == target->shape[axis];
    return fits;
}

// One element in memory, aligned or not, of any dtype that the model uses.
number load_number(const void *address, lz_dtype dtype);
void store_number(void *address, lz_dtype dtype, number value);

// Whether every element survives a cast to that dtype.
bool is_exact_in(const array *x, lz_dtype dtype);

// Whether any further step on these numbers is still exact.
bool is_small(const array *x);

// NaN equals NaN, and the two zeros are equal, since a maximum of both may give either.
bool same_number(number a, number b);

#endif
