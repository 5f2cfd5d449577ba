// The scan routine: running sums or products along one axis. Its one operand and one result have
// the same shape, and one dtype, which is int64, uint64, float32, float64 or complex.
#ifndef LZ_GRAPH_ROUTINES_SCAN_H
#define LZ_GRAPH_ROUTINES_SCAN_H

#include "graph/build.h"

// Its parameters.
enum { LZ_SCAN_COMBINER, LZ_SCAN_AXIS, LZ_SCAN_PARAMETERS };

lz_node *lz_scan(lz_graph *g, lz_combiner combiner, lz_node *x, int axis);

#endif
