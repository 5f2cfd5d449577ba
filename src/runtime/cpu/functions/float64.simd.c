// The float64 functions, inlined, within 4 ULP. Those that float32 computes in the same way have
// their formulas in the headers. The methods of exp, tanh and erf are explained in exponentials.h.
#include "runtime/cpu/functions/float64.h"

#include "runtime/cpu/functions/angles.h"
#include "runtime/cpu/functions/logarithms.h"
#include "runtime/cpu/functions/pow.h"
#include "runtime/cpu/functions/powers.h"

INLINE attempt exp_formula(u32 a, u32 b) {
    (void)b;
    u64 exponent;
    const f64 r = reduce_by_ln2(at_least64(at_most64((f64)a, 710), -800), 2 * BIAS, &exponent);
    return always((u32)scaled(1 + small_expm1(r), exponent));
}

INLINE attempt tanh_formula(u32 a, u32 b) {
    (void)b;
    const f64 x = at_most64(abs64((f64)a), 20), grown = finite_expm1(x + x);
    return always((u32)flip64(grown / (grown + 2), (i64)a));
}

INLINE attempt erf_formula(u32 a, u32 b) {
    (void)b;
    // -ln(erfc x) / x - 1 for 0 <= x <= 6
    static const double c[] = {
        0.12837916709551256,     0.6366197723675898,      0.1027726033013579,
        -0.019128446993827073,   -0.00020919484671267366, 0.001696207624570461,
        -0.0005901322353566709,  2.5903898227561607e-05,  6.442185189231393e-05,
        -2.9578077574595873e-05, 3.1729346880809905e-06,  3.129492202047698e-06,
        -2.0342630169036506e-06, 5.686657659399693e-07,   -1.0651150538992029e-08,
        -6.618747288611256e-08,  3.47399190121868e-08,    -1.0815128693218276e-08,
        2.369265194539036e-09,   -3.774641327473523e-10,  4.3180468220194495e-11,
        -3.377458361740601e-12,  1.6213841458646507e-13,  -3.607210048144521e-15};
    const f64 x = at_most64(abs64((f64)a), 6);
    const f64 size = abs64(finite_expm1(mad64(-x, POLYNOMIAL64(x, c), -x)));
    return always((u32)flip64(size, (i64)a));
}

#include "runtime/cpu/functions/loops.h"

lz_lanes *LZ_FOR_THIS_ISA(lz_float64_lanes_)(lz_op op) { return own_lanes(op); }
