// Matches a call's arguments to the function's signature by Python's rules, and runs it.
#include "formats/program/functions.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

typedef struct parameter {
    lz_span name, other_name, fallback; // the last two may be empty
    bool given;
} parameter;

typedef struct signature {
    parameter parameters[LZ_MAX_PARAMETERS];
    int count, positional; // how many there are, and how many can be given by position
    bool gathers;          // the last of those takes all that remain
} signature;

// The word after `mark`, if that comes next.
static lz_span word_after(const char **at, const char *mark) {
    if (strncmp(*at, mark, strlen(mark)) != 0)
        return (lz_span){"", 0};
    *at += strlen(mark);
    const lz_span word = {*at, (int)strcspn(*at, "|=,")};
    *at += word.length;
    return word;
}

static signature read_signature(const char *at) {
    signature s = {.positional = -1};
    for (; *at; at += strspn(at, ", ")) {
        if (*at == '*') {
            s.gathers = *++at != ',';
            s.positional = s.count + s.gathers;
            continue;
        }
        assert(s.count < LZ_MAX_PARAMETERS);
        parameter *next = &s.parameters[s.count++];
        next->name = word_after(&at, "");
        next->other_name = word_after(&at, "|");
        next->fallback = word_after(&at, "=");
    }
    if (s.positional < 0)
        s.positional = s.count;
    return s;
}

static lz_value fallback_value(const char *at, lz_span text) {
    if (lz_spells(text, "None"))
        return (lz_value){.kind = LZ_VALUE_NONE, .at = at};
    if (lz_spells(text, "True") || lz_spells(text, "False"))
        return (lz_value){LZ_VALUE_BOOL, at, .whole = lz_spells(text, "True")};
    return lz_int_value(at, strtol(text.chars, NULL, 10));
}

static _Noreturn void misuse(const lz_call *call, const char *at, const char *problem) {
    lz_reject_text(call->p, at, LZ_ERROR_SYNTAX, "%s(%s) %s", call->function->name,
                   call->function->parameters, problem);
}

static void give(lz_call *call, signature *s, int position, lz_value v) {
    s->parameters[position].given = true;
    call->arguments[position] = v;
}

static void bind_positions(lz_call *call, signature *s, int first, const lz_value *values,
                           int count) {
    const int single = s->positional - s->gathers - first;
    for (int i = 0; i < count && i < single; i++)
        give(call, s, first + i, values[i]);
    if (count > single && !s->gathers)
        misuse(call, values[single].at, "has too many arguments");
    if (count > single)
        give(call, s, first + single,
             (lz_value){LZ_VALUE_TUPLE, values[single].at, .items = values + single,
                        .count = count - single});
}

static void bind_keyword(lz_call *call, signature *s, lz_span keyword, lz_value v) {
    lz_arena *arena = &call->p->arena;
    for (int i = 0; i < s->count; i++) {
        const parameter *it = &s->parameters[i];
        if (!lz_spans_equal(keyword, it->name) && !lz_spans_equal(keyword, it->other_name))
            continue;
        if (it->given)
            misuse(call, keyword.chars, lz_string(arena, "has '%.*s' twice", LZ_QUOTE(it->name)));
        give(call, s, i, v);
        return;
    }
    lz_guess guess = {.wanted = keyword};
    for (int i = 0; i < s->count; i++) {
        lz_consider(&guess, s->parameters[i].name);
        lz_consider(&guess, s->parameters[i].other_name);
    }
    misuse(call, keyword.chars,
           lz_string(arena, "has no keyword '%.*s'%s", LZ_QUOTE(keyword),
                     lz_suggestion(call->p, &guess)));
}

static void bind(lz_call *call, const lz_value *self, lz_arguments arguments) {
    signature s = read_signature(call->function->parameters);
    const int positional = arguments.count - arguments.keyword_count;
    if (self)
        give(call, &s, 0, *self);
    bind_positions(call, &s, self != NULL, arguments.values, positional);
    for (int i = 0; i < arguments.keyword_count; i++)
        bind_keyword(call, &s, arguments.keywords[i], arguments.values[positional + i]);
    for (call->count = 0; call->count < s.count; call->count++) {
        const parameter *it = &s.parameters[call->count];
        call->names[call->count] = it->name;
        if (!it->given && !it->fallback.length)
            misuse(call, call->at, lz_string(&call->p->arena, "needs '%.*s'", LZ_QUOTE(it->name)));
        if (!it->given)
            call->arguments[call->count] = fallback_value(call->at, it->fallback);
    }
    // It is in signatures only to keep later parameters in NumPy's positions.
    const lz_value out = lz_argument(call, "out");
    if (!lz_is_none(out))
        misuse(call, out.at, "takes no 'out'; assign the result to a name");
}

lz_value lz_argument(const lz_call *call, const char *name) {
    for (int i = 0; i < call->count; i++)
        if (lz_spells(call->names[i], name))
            return call->arguments[i];
    return (lz_value){.kind = LZ_VALUE_NONE, .at = call->at};
}

lz_tensor *lz_array_argument(const lz_call *call, int position) {
    return lz_as_array(call->p, call->arguments[position]);
}

lz_tensor *lz_along_axis(const lz_call *call, int *axis) {
    lz_tensor *x = lz_array_argument(call, 0);
    const lz_value given = lz_argument(call, "axis");
    *axis = lz_is_none(given) ? 0 : lz_as_axis(call->p, given);
    return lz_is_none(given) ? lz_checked(call->p, call->at, lz_reshape(x, LZ_SHAPE(-1))) : x;
}

lz_tensor *lz_call_on_array(const lz_call *call) {
    return call->function->of_1(lz_array_argument(call, 0));
}

lz_tensor *lz_call_on_arrays(const lz_call *call) {
    lz_tensor *a = lz_array_argument(call, 0);
    return call->function->of_2(a, lz_array_argument(call, 1));
}

// int(v) and float(v) give Python numbers, so that x / float(sqrt(2)) keeps x's dtype.
static lz_value python_number(lz_program *p, lz_value v, lz_dtype dtype) {
    v = lz_known(p, v);
    if (v.kind == LZ_VALUE_STRING && (lz_spells(v.string, "inf") || lz_spells(v.string, "-inf")))
        v = lz_float_value(v.at, *v.string.chars == '-' ? -INFINITY : INFINITY);
    if (v.kind == LZ_VALUE_STRING && lz_spells(v.string, "nan"))
        v = lz_float_value(v.at, NAN);
    const double real = lz_as_real(p, v);
    return dtype == LZ_FLOAT64 ? lz_float_value(v.at, real) : lz_python_int(p, v);
}

static lz_value cast(lz_program *p, const char *at, lz_value type, lz_arguments arguments) {
    const bool python_complex = type.python && type.dtype == LZ_COMPLEX128;
    if (arguments.keyword_count || !arguments.count || arguments.count > 1 + python_complex)
        lz_reject_text(p, at, LZ_ERROR_SYNTAX, "a conversion takes one value");
    const lz_value v = arguments.values[0];
    if (python_complex) {
        const double im = arguments.count == 2 ? lz_as_real(p, arguments.values[1]) : 0;
        return lz_tensor_value(p, at, lz_complex(p->ctx, lz_as_real(p, v), im));
    }
    if (type.python && type.dtype == LZ_BOOL && lz_is_python_number(p, v))
        return lz_known(p, lz_tensor_value(p, at, lz_as_array_of(p, v, LZ_BOOL)));
    if (type.python && type.dtype != LZ_BOOL)
        return python_number(p, v, type.dtype);
    if (lz_is_array(v) && lz_rank(v.tensor) && lz_dtype_of(v.tensor) == type.dtype)
        return v; // NumPy makes no copy
    return lz_tensor_value(p, at, lz_as_array_of(p, v, type.dtype));
}

lz_value lz_invoke(lz_program *p, const char *at, lz_value callee, lz_arguments arguments) {
    if (callee.kind == LZ_VALUE_DTYPE)
        return cast(p, at, callee, arguments);
    if (callee.kind == LZ_VALUE_BUILTIN) {
        lz_value pythons;
        if (lz_try_builtin(p, at, callee.builtin, arguments, &pythons))
            return pythons;
        callee = (lz_value){LZ_VALUE_FUNCTION, .function = callee.function};
    }
    if (callee.kind != LZ_VALUE_FUNCTION)
        lz_reject_text(p, at, LZ_ERROR_SYNTAX, "%s cannot be called", lz_describe_value(p, callee));
    lz_call call = {
        .p = p, .at = at, .function = callee.function, .as_method = callee.self != NULL};
    bind(&call, callee.self, arguments);
    if (!call.function->body)
        return call.function->general(&call);
    // Unlike an operator, a function gives a typed result even for Python numbers.
    const lz_value result = {LZ_VALUE_TENSOR, at, .tensor = call.function->body(&call)};
    return lz_result_of(&call, lz_as_array(p, result));
}
