// Python's built-in functions that share a name with NumPy's. The bare name means Python's for
// plain numbers, and for tuples and lists wherever Python has an answer. Everything else is left to
// NumPy's function, so that sum(x, axis=0) works without a prefix.
#include "formats/program/functions.h"

#include <math.h>

static lz_value operate(const lz_builtin_call *call, const char *symbol, lz_value a, lz_value b) {
    const lz_pending infix = {lz_infix_operator(lz_span_of(symbol)), call->at};
    return lz_apply_infix(call->p, infix, a, b);
}

static bool has_axes(lz_value v) { return v.kind == LZ_VALUE_TENSOR && lz_rank(v.tensor); }

static bool is_scalar(lz_value v) {
    return lz_is_real(v) || (v.kind == LZ_VALUE_TENSOR && !lz_rank(v.tensor));
}

static _Noreturn void reject_nested(const lz_builtin_call *call) {
    lz_reject_text(call->p, call->at, LZ_ERROR_SYNTAX,
                   "Python's %s would take each of these lists as one item; write np.%s",
                   call->builtin->name, call->builtin->name);
}

// Whether the items are all scalars. If they are lists, Python and NumPy disagree.
static bool are_scalars(const lz_builtin_call *call, lz_value all) {
    lz_count_items(call->p, call->at, all.count);
    for (int i = 0; i < all.count; i++) {
        if (lz_is_sequence(all.items[i]))
            reject_nested(call);
        if (!is_scalar(all.items[i]))
            return false;
    }
    return true;
}

// Python keeps the earlier item unless the later one beats it, which decides ties and NaN.
static lz_value better(const lz_builtin_call *call, const char *beats, lz_value best,
                       lz_value next) {
    lz_program *p = call->p;
    const lz_value wins = lz_known(p, operate(call, beats, next, best));
    if (wins.kind == LZ_VALUE_BOOL)
        return wins.whole ? next : best;
    lz_tensor *winner = lz_operand_beside(p, next, best);
    return lz_tensor_value(p, call->at,
                           lz_where(wins.tensor, winner, lz_operand_beside(p, best, next)));
}

static bool extreme(const lz_builtin_call *call, const char *beats, lz_value *result) {
    const lz_value first = call->values[0], last = call->values[call->count - 1];
    const lz_value all =
        call->count == 1 ? first
                         : (lz_value){LZ_VALUE_TUPLE, .items = call->values, .count = call->count};
    if (call->count > 1 && (has_axes(call->values[1]) || (is_scalar(first) && has_axes(last))))
        lz_reject_text(call->p, call->at, LZ_ERROR_SYNTAX, "to compare arrays, write %simum(a, b)",
                       call->builtin->name);
    const bool with_axis =
        call->count > 1 && !is_scalar(first) && !(lz_is_sequence(first) && last.kind == first.kind);
    if (with_axis || !lz_is_sequence(all) || !all.count || !are_scalars(call, all))
        return false;
    *result = all.items[0];
    for (int i = 1; i < all.count; i++)
        *result = better(call, beats, *result, all.items[i]);
    return true;
}

static bool python_max(const lz_builtin_call *call, lz_value *result) {
    return extreme(call, ">", result);
}
static bool python_min(const lz_builtin_call *call, lz_value *result) {
    return extreme(call, "<", result);
}

// What rounding took from a + b. Python adds that back to a sum of floats, by Neumaier's method.
static double lost_in_sum(double a, double b) {
    return fabs(a) >= fabs(b) ? (a - (a + b)) + b : (b - (a + b)) + a;
}

static lz_value with_lost(lz_value total, double lost) {
    return lost != 0 && isfinite(lost) ? lz_float_value(total.at, total.real + lost) : total;
}

static bool python_sum(const lz_builtin_call *call, lz_value *result) {
    const lz_value all = call->values[0];
    lz_value total = call->count == 2 ? call->values[1] : lz_int_value(call->at, 0);
    if (call->count > 2 || !lz_is_sequence(all) || lz_is_none(total))
        return false;
    const lz_value first = all.count ? all.items[0] : total;
    if (lz_is_sequence(first) ? total.kind != first.kind : total.kind == LZ_VALUE_TUPLE)
        return false; // Python cannot add those, so the second argument is NumPy's axis
    if (has_axes(first) && total.kind == LZ_VALUE_INT && total.whole && !call->by_keyword)
        lz_reject_text(call->p, total.at, LZ_ERROR_SYNTAX,
                       "this is Python's start and NumPy's axis; write start= or axis=");
    lz_count_items(call->p, call->at, all.count);
    double lost = 0;
    for (int i = 0; i < all.count; i++) {
        const lz_value item = all.items[i];
        if (total.kind == LZ_VALUE_FLOAT && item.kind == LZ_VALUE_FLOAT) {
            lost += lost_in_sum(total.real, item.real);
        } else if (!lz_is_real(item)) {
            total = with_lost(total, lost);
            lost = 0;
        }
        total = operate(call, "+", total, item);
    }
    *result = with_lost(total, lost);
    return true;
}

static lz_value truth_of(const lz_builtin_call *call, lz_value v) {
    return operate(call, "!=", v, lz_int_value(call->at, 0));
}

static bool combine_truths(const lz_builtin_call *call, const char *symbol, bool of_none,
                           lz_value *result) {
    const lz_value all = call->values[0];
    if (call->count > 1 || !lz_is_sequence(all) || !are_scalars(call, all))
        return false;
    *result = (lz_value){LZ_VALUE_BOOL, .whole = of_none};
    for (int i = 0; i < all.count; i++)
        *result = operate(call, symbol, *result, truth_of(call, all.items[i]));
    return true;
}

static bool python_all(const lz_builtin_call *call, lz_value *result) {
    return combine_truths(call, "&", true, result);
}
static bool python_any(const lz_builtin_call *call, lz_value *result) {
    return combine_truths(call, "|", false, result);
}

static bool python_abs(const lz_builtin_call *call, lz_value *result) {
    const lz_value v = call->values[0];
    if (call->count > 1 || !lz_is_python_number(call->p, v))
        return false;
    if (lz_is_whole(v))
        *result = operate(call, "*", v, lz_int_value(call->at, v.whole < 0 ? -1 : 1));
    else
        *result = lz_known(call->p,
                           lz_tensor_value(call->p, call->at, lz_abs(lz_as_operand(call->p, v))));
    return true;
}

static bool python_pow(const lz_builtin_call *call, lz_value *result) {
    if (call->count != 2 || !lz_is_python_number(call->p, call->values[0]) ||
        !lz_is_python_number(call->p, call->values[1]))
        return false;
    *result = operate(call, "**", call->values[0], call->values[1]);
    return true;
}

// The multiple of 10^places that is nearest to v, or the even one of two. The operators are exact.
static lz_value round_to_tens(const lz_builtin_call *call, lz_value v, lz_whole places) {
    const lz_value unit = operate(call, "**", lz_int_value(v.at, 10), lz_int_value(v.at, places));
    const lz_value whole =
        lz_is_whole(v) ? v : lz_python_int(call->p, lz_float_value(v.at, floor(v.real)));
    const bool fraction = v.kind == LZ_VALUE_FLOAT && v.real != floor(v.real);
    const lz_whole below = operate(call, "//", whole, unit).whole;
    const lz_whole rest = operate(call, "%", whole, unit).whole, half = unit.whole / 2;
    const bool up = rest > half || (rest == half && (fraction || below % 2));
    return operate(call, "*", lz_int_value(v.at, below + up), unit);
}

// Python rounds the exact decimal value, as printf does. NumPy rounds x * 10^places instead.
static double round_to_decimals(lz_program *p, double x, lz_whole places) {
    enum { MOST_PLACES = 324, MOST_WHOLE_DIGITS = 309 };
    char digits[MOST_WHOLE_DIGITS + MOST_PLACES + 16];
    if (places > MOST_PLACES)
        return x;
    const int length = lz_print(digits, sizeof digits, "%.*f", (int)places, x);
    return lz_read_float(p, digits, digits + length).real;
}

static bool python_round(const lz_builtin_call *call, lz_value *result) {
    const lz_value v = call->values[0];
    if (call->count > 2 || !lz_is_real(v))
        return false;
    const bool to_int = call->count == 1 || lz_is_none(call->values[1]);
    const lz_whole places = to_int ? 0 : lz_as_integer(call->p, call->values[1]);
    if (lz_is_whole(v))
        *result = places < 0 ? round_to_tens(call, v, -places) : lz_int_value(v.at, v.whole);
    else if (to_int)
        *result = lz_python_int(call->p, lz_float_value(v.at, nearbyint(v.real)));
    else if (!isfinite(v.real))
        *result = v;
    else if (places >= 0)
        *result = lz_float_value(v.at, round_to_decimals(call->p, v.real, places));
    else
        *result =
            lz_float_value(v.at, copysign((double)round_to_tens(call, v, -places).whole, v.real));
    return true;
}

const lz_builtin lz_builtins[] = {
    {"abs", NULL, python_abs},          {"all", NULL, python_all},    {"any", NULL, python_any},
    {"max", NULL, python_max},          {"min", NULL, python_min},    {"pow", NULL, python_pow},
    {"round", "ndigits", python_round}, {"sum", "start", python_sum}, {.name = NULL},
};

bool lz_try_builtin(lz_program *p, const char *at, const lz_builtin *builtin,
                    lz_arguments arguments, lz_value *result) {
    const bool by_keyword = arguments.count == 2 && arguments.keyword_count == 1 &&
                            builtin->keyword && lz_spells(arguments.keywords[0], builtin->keyword);
    const lz_builtin_call call = {p, at, builtin, arguments.values, arguments.count, by_keyword};
    if (!arguments.count || (arguments.keyword_count && !by_keyword) ||
        !builtin->apply(&call, result))
        return false;
    result->at = at;
    return true;
}
