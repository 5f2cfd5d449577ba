// The custom routine: a function of the host's.
//
// A cached schedule outlives its nodes and holds no addresses. So the function and its user pointer
// are in the memory of a leaf, which is the call's operand 0. They are then bound at each run like
// any other leaf, and released with the last node or plan that uses them.
#ifndef LZ_GRAPH_ROUTINES_CUSTOM_H
#define LZ_GRAPH_ROUTINES_CUSTOM_H

// The host's operands start here.
enum { LZ_CUSTOM_FIRST_OPERAND = 1 };

// Its parameters.
enum { LZ_CUSTOM_IN_PLACE, LZ_CUSTOM_PARAMETERS };

#endif
