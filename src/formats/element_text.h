// Takes the elements of an array and gives their text as NumPy prints it: all in one notation, and
// padded to one width.
#ifndef LZ_FORMATS_ELEMENT_TEXT_H
#define LZ_FORMATS_ELEMENT_TEXT_H

#include "base/arena.h"
#include "graph/dtype.h"

// The functions below take elements that have been widened to this dtype, and their original dtype.
// An element is then one lz_word, or two if it is complex.
lz_dtype lz_widest(lz_dtype dtype);

// One string for each element.
const char **lz_format_elements(lz_arena *arena, const lz_word *elements, int64_t count,
                                lz_dtype dtype);

// The text of a scalar or a 0-d array, which has no padding and all the digits that round-trip.
const char *lz_format_scalar(lz_arena *arena, const lz_word *element, lz_dtype dtype);

#endif
