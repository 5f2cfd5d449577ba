// The float32 functions, inlined, within 4 ULP. Their formulas are all in the headers.
#include "runtime/cpu/functions/float32.h"

#include "runtime/cpu/functions/angles.h"
#include "runtime/cpu/functions/logarithms.h"
#include "runtime/cpu/functions/pow.h"
#include "runtime/cpu/functions/powers.h"

#include "runtime/cpu/functions/loops.h"

lz_lanes *LZ_FOR_THIS_ISA(lz_float32_lanes_)(lz_op op) { return own_lanes(op); }
