// Random graphs, each tensor of which comes with its elements, worked out by plain loops. They stay
// small whole numbers, NaNs and infinities, so every order of summation gives exactly one answer.
#ifndef LZ_TESTS_MODEL_H
#define LZ_TESTS_MODEL_H

#include "memory.h"
#include "steps.h"

enum { MOST_ARRAYS = 40 };

typedef enum origin { COMPUTED, CONSTANT, COPIED, VARIABLE, BORROWED } origin;

// How an array came to be, so that its elements can be worked out again when the leaves change.
typedef struct recipe {
    origin origin;

    // Of a computed array.
    const step *step;
    int x, y, axis;
    dice dice;

    // Of a leaf, which may be in another dtype than the model's.
    lz_tensor *leaf;
    bool writable;
    window window;
} recipe;

typedef struct model {
    lz_context *ctx;
    dice dice;
    lz_dtype dtype;    // of every array
    int64_t most_size; // of each
    int largest;       // of the leaves' numbers
    bool special;      // the leaves hold some NaNs, infinities and negative zeros
    bool fractions; // the leaves hold thirds instead, so that only lazuli knows the results' bits
    int count;
    array arrays[MOST_ARRAYS];
    recipe recipes[MOST_ARRAYS];
} model;

// Makes a graph from the first fields' ctx, dice and fractions. Each array is built mostly from
// those just before it.
void grow_model(model *m);
void free_model(model *m);

// Adds an array that is a new value for that one, with the same shape, and gives its number.
int add_successor(model *m, int array);

// Adds an array with one element for each row of that one, such as their sums, and gives its
// number. If no step finds one, gives the array's own.
int add_row_totals(model *m, int array);

// Puts new numbers in all of a block.
void fill_block(model *m, block *b);

// Reads the borrowed leaves again and works out all that follows. False if the numbers have grown
// too large to be exact.
bool replay_model(model *m);

// The steps taken, one on each line.
void tell_story(const model *m, char *text, size_t size);

#endif
