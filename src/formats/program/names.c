// What names and attributes stand for. A program's own names hide the built-in ones, which stay
// within reach as np.name.
#include "formats/program/functions.h"

#include <math.h>

static const lz_function *const tables[] = {
    lz_math_functions,     lz_elementwise_functions, // in this order, since `round` is in both
    lz_reducing_functions, lz_shaping_functions,     lz_making_functions,
};

// NumPy's older names, and the standard's.
static const char *const synonyms[][2] = {
    {"absolute", "abs"},
    {"amax", "max"},
    {"amin", "min"},
    {"arccos", "acos"},
    {"arccosh", "acosh"},
    {"arcsin", "asin"},
    {"arcsinh", "asinh"},
    {"arctan", "atan"},
    {"arctan2", "atan2"},
    {"arctanh", "atanh"},
    {"around", "round"},
    {"bitwise_not", "bitwise_invert"},
    {"concatenate", "concat"},
    {"conjugate", "conj"},
    {"invert", "bitwise_invert"},
    {"left_shift", "bitwise_left_shift"},
    {"mod", "remainder"},
    {"power", "pow"},
    {"right_shift", "bitwise_right_shift"},
    {"transpose", "permute_dims"},
    {"true_divide", "divide"},
};

static const struct {
    const char *name;
    lz_value value;
} constants[] = {
    {"True", {LZ_VALUE_BOOL, .whole = 1}},
    {"False", {LZ_VALUE_BOOL, .whole = 0}},
    {"None", {.kind = LZ_VALUE_NONE}},
    {"newaxis", {.kind = LZ_VALUE_NONE}},
    {"pi", {LZ_VALUE_FLOAT, .real = M_PI}},
    {"e", {LZ_VALUE_FLOAT, .real = M_E}},
    {"inf", {LZ_VALUE_FLOAT, .real = INFINITY}},
    {"nan", {LZ_VALUE_FLOAT, .real = NAN}},
    {"int", {LZ_VALUE_DTYPE, .dtype = LZ_INT64, .python = true}},
    {"float", {LZ_VALUE_DTYPE, .dtype = LZ_FLOAT64, .python = true}},
    {"complex", {LZ_VALUE_DTYPE, .dtype = LZ_COMPLEX128, .python = true}},
    {"bool_", {LZ_VALUE_DTYPE, .dtype = LZ_BOOL}},
    {"intp", {LZ_VALUE_DTYPE, .dtype = LZ_INT64}},
    {"half", {LZ_VALUE_DTYPE, .dtype = LZ_FLOAT16}},
    {"single", {LZ_VALUE_DTYPE, .dtype = LZ_FLOAT32}},
    {"double", {LZ_VALUE_DTYPE, .dtype = LZ_FLOAT64}},
    {"np", {.kind = LZ_VALUE_MODULE}},
    {"numpy", {.kind = LZ_VALUE_MODULE}},
    {"linalg", {LZ_VALUE_MODULE, .linalg = true}},
    {"lib", {.kind = LZ_VALUE_MODULE}},
    {"stride_tricks", {.kind = LZ_VALUE_MODULE}},
    {"special", {.kind = LZ_VALUE_MODULE}},
};

// The functions that are also methods, with the array as their first argument.
static const char *const methods[] = {
    "all",     "any",    "argmax",   "argmin", "astype", "clip",     "conj", "conjugate", "copy",
    "cumprod", "cumsum", "diagonal", "dot",    "max",    "mean",     "min",  "prod",      "ravel",
    "repeat",  "round",  "squeeze",  "std",    "sum",    "swapaxes", "take", "trace",     "var",
};

static lz_tensor *transposed(lz_tensor *x) { return lz_permute_dims(x, LZ_ALL_AXES); }

static const struct {
    const char *name;
    lz_tensor *(*op)(lz_tensor *x);
} properties[] = {
    {"T", transposed}, {"mT", lz_matrix_transpose}, {"H", lz_adjoint},
    {"real", lz_real}, {"imag", lz_imag},
};

static lz_tensor *set(const lz_call *call) {
    return lz_set_place(call->p, call->arguments[0], call->arguments[1]);
}
static const lz_function set_method = {"set", "place, values", set, {NULL}};

// Every search goes through here, so a failed one can be repeated to find the nearest name.
typedef struct search {
    lz_span name;
    lz_guess *guess;
} search;

static bool matches(search s, const char *candidate) {
    if (s.guess)
        lz_consider(s.guess, lz_span_of(candidate));
    return lz_spells(s.name, candidate);
}

static const lz_function *function_in(const lz_function *table, search s) {
    for (; table->name; table++)
        if (matches(s, table->name))
            return table;
    return NULL;
}

static const lz_function *find_function(search s) {
    for (int i = 0; i < LZ_COUNT_OF(tables); i++) {
        const lz_function *found = function_in(tables[i], s);
        if (found)
            return found;
    }
    for (int i = 0; i < LZ_COUNT_OF(synonyms); i++)
        if (matches(s, synonyms[i][0]))
            return find_function((search){.name = lz_span_of(synonyms[i][1])});
    return NULL;
}

static bool find_built_in(search s, lz_value *v) {
    *v = (lz_value){LZ_VALUE_FUNCTION, .function = find_function(s)};
    if (v->function)
        return true;
    for (int i = 0; i < LZ_COUNT_OF(constants); i++)
        if (matches(s, constants[i].name)) {
            *v = constants[i].value;
            return true;
        }
    for (lz_dtype dtype = LZ_BOOL; lz_dtype_name(dtype); dtype++)
        if (matches(s, lz_dtype_name(dtype))) {
            *v = (lz_value){LZ_VALUE_DTYPE, .dtype = dtype};
            return true;
        }
    return false;
}

bool lz_dtype_named(lz_span name, lz_value *dtype) {
    lz_value found;
    if (!find_built_in((search){.name = name}, &found) || found.kind != LZ_VALUE_DTYPE)
        return false;
    *dtype = found;
    return true;
}

void lz_define(lz_program *p, lz_span name, lz_value v) {
    const int number = lz_intern(&p->names, name.chars, (size_t)name.length);
    if (number == p->variables.count)
        LZ_PUSH(&p->arena, p->variables, v);
    p->variables.items[number] = v;
}

static lz_value built_in(lz_program *p, lz_span name, bool qualified) {
    lz_value v;
    if (find_built_in((search){.name = name}, &v))
        return v;
    lz_guess guess = {.wanted = name};
    for (int i = 0; !qualified && i < p->variables.count; i++) {
        const lz_interned *variable = &p->names.entries.items[i];
        lz_consider(&guess, (lz_span){variable->key, (int)variable->size});
    }
    find_built_in((search){name, &guess}, &v);
    lz_reject_text(p, name.chars, LZ_ERROR_SYNTAX, "unknown name '%.*s'%s", LZ_QUOTE(name),
                   lz_suggestion(p, &guess));
}

// Without a prefix, a name that Python has too is Python's.
static lz_value unqualified(lz_program *p, lz_span name) {
    lz_value v = built_in(p, name, false);
    if (p->builtins_hidden)
        return v;
    if (lz_spells(name, "bool"))
        v.python = true;
    for (const lz_builtin *builtin = lz_builtins; builtin->name; builtin++)
        if (lz_spells(name, builtin->name))
            return (lz_value){LZ_VALUE_BUILTIN, .function = v.function, .builtin = builtin};
    return v;
}

lz_value lz_look_up(lz_program *p, lz_span name) {
    const int number = lz_find_interned(&p->names, name.chars, (size_t)name.length);
    lz_value v = number < 0 ? unqualified(p, name) : p->variables.items[number];
    if (v.kind == LZ_VALUE_LIST) {
        v.items = p->lists.items[v.list].items;
        v.count = p->lists.items[v.list].count;
    }
    v.at = name.chars;
    return v;
}

static lz_value method(lz_program *p, const lz_function *function, lz_value self) {
    return (lz_value){LZ_VALUE_FUNCTION, .function = function,
                      .self = lz_arena_copy(&p->arena, &self, sizeof self)};
}

static lz_value shape_of(lz_program *p, const char *at, const lz_tensor *x) {
    lz_value shape = {.kind = LZ_VALUE_TUPLE, .at = at};
    lz_value *lengths = lz_new_sequence(p, &shape, lz_rank(x));
    for (int i = 0; i < shape.count; i++)
        lengths[i] = lz_int_value(at, lz_shape(x)[i]);
    return shape;
}

static lz_value property(lz_program *p, const char *at, lz_value owner,
                         lz_tensor *(*op)(lz_tensor *x)) {
    lz_tensor *t = lz_checked(p, at, op(lz_contents(p, owner)));
    if (!owner.array || op == lz_adjoint) { // NumPy's conj copies
        const lz_value v = lz_tensor_value(p, at, t);
        return lz_node_in(p, owner.tensor)->weak ? lz_known(p, v) : v;
    }
    if (op != lz_real && op != lz_imag)
        return lz_view_value(p, owner, t, (lz_view){.transpose = op});
    if (lz_is_kind(lz_dtype_of(owner.tensor), LZ_KIND_COMPLEX))
        return lz_view_value(p, owner, t, (lz_view){.read_only = false});
    return op == lz_real ? owner : lz_array_value(p, at, t);
}

// None if there is no such attribute.
static lz_value array_attribute(lz_program *p, lz_value owner, search s) {
    const char *at = s.name.chars;
    const lz_tensor *x = owner.tensor;
    for (int i = 0; i < LZ_COUNT_OF(properties); i++)
        if (matches(s, properties[i].name))
            return property(p, at, owner, properties[i].op);
    if (matches(s, "shape"))
        return shape_of(p, at, x);
    if (matches(s, "dtype"))
        return (lz_value){LZ_VALUE_DTYPE, .dtype = lz_dtype_of(x)};
    if (matches(s, "ndim"))
        return lz_int_value(at, lz_rank(x));
    if (matches(s, "size"))
        return lz_int_value(at, lz_size(x));
    if (matches(s, "at"))
        return (lz_value){LZ_VALUE_AT, .tensor = owner.tensor, .array = owner.array};
    const lz_function *function = function_in(lz_shaping_methods, s);
    for (int i = 0; !function && i < LZ_COUNT_OF(methods); i++)
        if (matches(s, methods[i]))
            function = find_function((search){.name = s.name});
    return function ? method(p, function, owner) : (lz_value){.kind = LZ_VALUE_NONE};
}

static lz_value own_attribute(lz_program *p, lz_value owner, search s) {
    if (owner.kind == LZ_VALUE_PLACE && matches(s, "set"))
        return method(p, &set_method, owner);
    if (lz_is_real(owner))
        owner = (lz_value){LZ_VALUE_TENSOR, owner.at, .tensor = lz_as_operand(p, owner)};
    return owner.kind == LZ_VALUE_TENSOR ? array_attribute(p, owner, s)
                                         : (lz_value){.kind = LZ_VALUE_NONE};
}

static lz_value member(lz_program *p, lz_value module, search s) {
    const lz_function *own = module.linalg ? function_in(lz_linalg_functions, s) : NULL;
    return own ? (lz_value){LZ_VALUE_FUNCTION, .function = own} : built_in(p, s.name, true);
}

void lz_import_all(lz_program *p, lz_value module) {
    for (const lz_function *own = lz_linalg_functions; module.linalg && own->name; own++)
        lz_define(p, lz_span_of(own->name), (lz_value){LZ_VALUE_FUNCTION, .function = own});
}

lz_value lz_attribute(lz_program *p, lz_value owner, lz_span name) {
    const bool module = owner.kind == LZ_VALUE_MODULE;
    lz_value v = (module ? member : own_attribute)(p, owner, (search){.name = name});
    v.at = name.chars;
    if (module || !lz_is_none(v))
        return v;
    if (owner.kind == LZ_VALUE_TENSOR && find_function((search){.name = name}))
        lz_reject_text(p, name.chars, LZ_ERROR_SYNTAX, "'%.*s' is not a method; write %.*s(x)",
                       LZ_QUOTE(name), LZ_QUOTE(name));
    lz_guess guess = {.wanted = name};
    own_attribute(p, owner, (search){name, &guess});
    lz_reject_text(p, name.chars, LZ_ERROR_SYNTAX, "%s has no attribute '%.*s'%s",
                   lz_describe_value(p, owner), LZ_QUOTE(name), lz_suggestion(p, &guess));
}
