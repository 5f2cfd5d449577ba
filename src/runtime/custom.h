// What both devices share of the custom routine; see graph/routines/custom.h.
#ifndef LZ_RUNTIME_CUSTOM_H
#define LZ_RUNTIME_CUSTOM_H

#include "base/error.h"
#include "codegen/schedule/schedule.h"

#include <lazuli/custom.h>

// The call's operands and then its results, as the host sees them, with no addresses yet.
lz_array *lz_list_custom_arrays(lz_arena *arena, const lz_call *call);

// Fills in the addresses, and calls the host's function.
lz_status lz_run_custom(const lz_call *call, lz_array *arrays, void *const *buffers, void *stream,
                        lz_error *error);

#endif
