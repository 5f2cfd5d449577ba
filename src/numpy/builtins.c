// Python's built-in functions that share a name with one of NumPy's: abs, all, any, max, min, pow,
// round and sum.
//
// Each takes the arguments of a call by the bare name, and either gives Python's answer or
// declines. It answers for plain numbers, and for tuples and lists wherever Python would.
// Everything else goes to NumPy's function, so that sum(x, axis=0) works without a prefix.
#include "numpy/functions.h"

#include <math.h>

typedef struct builtin_call {
    lz_numpy *np;
    lz_py_origin origin;
    const struct lz_py_builtin *builtin;
    const lz_py_value *values;
    int count;       // at least 1
    bool by_keyword; // the second value was a keyword argument
} builtin_call;

typedef struct lz_py_builtin {
    const char *name;
    const char *keyword; // the name of its second parameter, if that can be given by keyword
    bool (*apply)(const builtin_call *call, lz_py_value *result); // false to decline
} lz_py_builtin;

static lz_py_value operate(const builtin_call *call, lz_op op, lz_py_value a, lz_py_value b) {
    return lz_py_binary(call->np, call->origin, op, a, b);
}

static bool has_axes(lz_py_value v) { return v.kind == LZ_PY_TENSOR && lz_rank(v.tensor); }

static bool is_scalar(lz_py_value v) {
    return lz_py_is_real(v) || (v.kind == LZ_PY_TENSOR && !lz_rank(v.tensor));
}

static _Noreturn void reject_nested(const builtin_call *call) {
    lz_py_raise(call->np, call->origin, LZ_ERROR_SYNTAX,
                "Python's %s would take each of these lists as one item; write np.%s",
                call->builtin->name, call->builtin->name);
}

// Whether the items are all scalars. Raises for nested lists, on which Python and NumPy disagree.
static bool are_scalars(const builtin_call *call, lz_py_value all) {
    lz_py_count_items(call->np, call->origin, all.count);
    for (int i = 0; i < all.count; i++) {
        if (lz_py_is_sequence(all.items[i]))
            reject_nested(call);
        if (!is_scalar(all.items[i]))
            return false;
    }
    return true;
}

// Python keeps the earlier item unless the later one beats it, which decides ties and NaN.
static lz_py_value better(const builtin_call *call, lz_op beats, lz_py_value best,
                          lz_py_value next) {
    lz_numpy *np = call->np;
    const lz_py_value wins = lz_py_unwrap_constant(np, operate(call, beats, next, best));
    if (wins.kind == LZ_PY_BOOL)
        return wins.whole ? next : best;
    lz_tensor *winner = lz_py_as_operand_beside(np, next, best);
    return lz_py_wrap(np, call->origin,
                      lz_where(wins.tensor, winner, lz_py_as_operand_beside(np, best, next)));
}

// max or min, of one sequence or of several arguments. max(x, 0) is declined for an array x,
// because there the second argument is NumPy's axis.
static bool extreme(const builtin_call *call, lz_op beats, lz_py_value *result) {
    const lz_py_value first = call->values[0], last = call->values[call->count - 1];
    const lz_py_value all =
        call->count == 1 ? first
                         : (lz_py_value){LZ_PY_TUPLE, .items = call->values, .count = call->count};
    if (call->count > 1 && (has_axes(call->values[1]) || (is_scalar(first) && has_axes(last))))
        lz_py_raise(call->np, call->origin, LZ_ERROR_SYNTAX,
                    "to compare arrays, write %simum(a, b)", call->builtin->name);
    if (call->count > 1 && has_axes(first) && lz_size(first.tensor) == 1 && is_scalar(last))
        lz_py_raise(call->np, last.origin, LZ_ERROR_SYNTAX,
                    "Python would compare this, and NumPy would take it for an axis; write "
                    "%simum(a, b) or axis=",
                    call->builtin->name);
    const bool with_axis = call->count > 1 && !is_scalar(first) &&
                           !(lz_py_is_sequence(first) && last.kind == first.kind);
    if (with_axis || !lz_py_is_sequence(all) || !all.count || !are_scalars(call, all))
        return false;
    *result = all.items[0];
    for (int i = 1; i < all.count; i++)
        *result = better(call, beats, *result, all.items[i]);
    return true;
}

static bool python_max(const builtin_call *call, lz_py_value *result) {
    return extreme(call, LZ_OP_GREATER, result);
}
static bool python_min(const builtin_call *call, lz_py_value *result) {
    return extreme(call, LZ_OP_LESS, result);
}

// The rounding error of a + b. Python's sum of floats collects these and adds them back at the end,
// which is Neumaier's compensated summation.
static double rounding_error(double a, double b) {
    return fabs(a) >= fabs(b) ? (a - (a + b)) + b : (b - (a + b)) + a;
}

static lz_py_value compensated(lz_py_value total, double compensation) {
    return compensation != 0 && isfinite(compensation)
               ? lz_py_float(total.origin, total.real + compensation)
               : total;
}

static bool python_sum(const builtin_call *call, lz_py_value *result) {
    const lz_py_value all = call->values[0];
    lz_py_value total = call->count == 2 ? call->values[1] : lz_py_int(call->origin, 0);
    if (call->count > 2 || !lz_py_is_sequence(all) || lz_py_is_none(total))
        return false;
    const lz_py_value first = all.count ? all.items[0] : total;
    if (lz_py_is_sequence(first) ? total.kind != first.kind : total.kind == LZ_PY_TUPLE)
        return false; // Python cannot add those, so the second argument is NumPy's axis
    if (has_axes(first) && total.kind == LZ_PY_INT && total.whole && !call->by_keyword)
        lz_py_raise(call->np, total.origin, LZ_ERROR_SYNTAX,
                    "this is Python's start and NumPy's axis; write start= or axis=");
    lz_py_count_items(call->np, call->origin, all.count);
    double compensation = 0;
    for (int i = 0; i < all.count; i++) {
        const lz_py_value item = all.items[i];
        if (total.kind == LZ_PY_FLOAT && item.kind == LZ_PY_FLOAT) {
            compensation += rounding_error(total.real, item.real);
        } else if (!lz_py_is_real(item)) {
            total = compensated(total, compensation);
            compensation = 0;
        }
        total = operate(call, LZ_OP_ADD, total, item);
    }
    *result = compensated(total, compensation);
    return true;
}

static lz_py_value truth_of(const builtin_call *call, lz_py_value v) {
    return operate(call, LZ_OP_NOT_EQUAL, v, lz_py_int(call->origin, 0));
}

static bool combine_truths(const builtin_call *call, lz_op combine, bool if_empty,
                           lz_py_value *result) {
    const lz_py_value all = call->values[0];
    if (call->count > 1 || !lz_py_is_sequence(all) || !are_scalars(call, all))
        return false;
    *result = (lz_py_value){LZ_PY_BOOL, .whole = if_empty};
    for (int i = 0; i < all.count; i++)
        *result = operate(call, combine, *result, truth_of(call, all.items[i]));
    return true;
}

static bool python_all(const builtin_call *call, lz_py_value *result) {
    return combine_truths(call, LZ_OP_BITWISE_AND, true, result);
}
static bool python_any(const builtin_call *call, lz_py_value *result) {
    return combine_truths(call, LZ_OP_BITWISE_OR, false, result);
}

static bool python_abs(const builtin_call *call, lz_py_value *result) {
    const lz_py_value v = call->values[0];
    if (call->count > 1 || !lz_py_is_number(v))
        return false;
    if (lz_py_is_whole(v))
        *result = operate(call, LZ_OP_MULTIPLY, v, lz_py_int(call->origin, v.whole < 0 ? -1 : 1));
    else
        *result = lz_py_unwrap_constant(
            call->np, lz_py_wrap(call->np, call->origin, lz_abs(lz_py_as_operand(call->np, v))));
    return true;
}

static bool python_pow(const builtin_call *call, lz_py_value *result) {
    if (call->count != 2 || !lz_py_is_number(call->values[0]) || !lz_py_is_number(call->values[1]))
        return false;
    *result = operate(call, LZ_OP_POW, call->values[0], call->values[1]);
    return true;
}

// The multiple of 10^power that is nearest to v, with ties to even. It is found exactly, in
// integers.
static lz_py_value round_to_tens(const builtin_call *call, lz_py_value v, lz_wide power) {
    const lz_py_value unit =
        operate(call, LZ_OP_POW, lz_py_int(v.origin, 10), lz_py_int(v.origin, power));
    const lz_py_value whole =
        lz_py_is_whole(v) ? v : lz_py_truncate(call->np, lz_py_float(v.origin, floor(v.real)));
    const bool fraction = v.kind == LZ_PY_FLOAT && v.real != floor(v.real);
    const lz_wide below = operate(call, LZ_OP_FLOOR_DIVIDE, whole, unit).whole;
    const lz_wide rest = operate(call, LZ_OP_REMAINDER, whole, unit).whole, half = unit.whole / 2;
    const bool up = rest > half || (rest == half && (fraction || below % 2));
    return operate(call, LZ_OP_MULTIPLY, lz_py_int(v.origin, below + up), unit);
}

// Python rounds the exact decimal value, as printf does. NumPy rounds x * 10^decimals instead.
static double round_to_decimals(lz_numpy *np, double x, lz_wide decimals) {
    enum { MOST_DECIMALS = 324, MOST_WHOLE_DIGITS = 309 };
    char digits[MOST_WHOLE_DIGITS + MOST_DECIMALS + 16];
    if (decimals > MOST_DECIMALS)
        return x;
    const int length = lz_print(digits, sizeof digits, "%.*f", (int)decimals, x);
    return lz_py_float_from_digits(np, NULL, (lz_span){digits, length}).real;
}

static bool python_round(const builtin_call *call, lz_py_value *result) {
    const lz_py_value v = call->values[0];
    if (call->count > 2 || !lz_py_is_real(v))
        return false;
    const bool to_int = call->count == 1 || lz_py_is_none(call->values[1]);
    const lz_wide decimals = to_int ? 0 : lz_py_as_integer(call->np, call->values[1]);
    if (lz_py_is_whole(v))
        *result = decimals < 0 ? round_to_tens(call, v, -decimals) : lz_py_int(v.origin, v.whole);
    else if (to_int)
        *result = lz_py_truncate(call->np, lz_py_float(v.origin, nearbyint(v.real)));
    else if (!isfinite(v.real))
        *result = v;
    else if (decimals >= 0)
        *result = lz_py_float(v.origin, round_to_decimals(call->np, v.real, decimals));
    else
        *result = lz_py_float(v.origin,
                              copysign((double)round_to_tens(call, v, -decimals).whole, v.real));
    return true;
}

static const lz_py_builtin builtins[] = {
    {"abs", NULL, python_abs},          {"all", NULL, python_all},    {"any", NULL, python_any},
    {"max", NULL, python_max},          {"min", NULL, python_min},    {"pow", NULL, python_pow},
    {"round", "ndigits", python_round}, {"sum", "start", python_sum},
};

lz_py_value lz_py_prefer_builtin(lz_span name, lz_py_value numpys) {
    if (lz_spells(name, "bool"))
        numpys.is_python_type = true;
    for (int i = 0; i < LZ_COUNT_OF(builtins); i++)
        if (lz_spells(name, builtins[i].name))
            return (lz_py_value){LZ_PY_BUILTIN, .function = numpys.function,
                                 .builtin = &builtins[i]};
    return numpys;
}

bool lz_py_try_builtin(lz_numpy *np, lz_py_origin origin, const lz_py_builtin *builtin,
                       lz_py_arguments arguments, lz_py_value *result) {
    const bool by_keyword = arguments.count == 2 && arguments.keyword_count == 1 &&
                            builtin->keyword &&
                            lz_spells(arguments.keywords[0].text, builtin->keyword);
    const builtin_call call = {np, origin, builtin, arguments.values, arguments.count, by_keyword};
    if (!arguments.count || (arguments.keyword_count && !by_keyword) ||
        !builtin->apply(&call, result))
        return false;
    result->origin = origin;
    return true;
}
