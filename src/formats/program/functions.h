// The functions that programs can call. Each is a row in a table, with its Python signature.
#ifndef LZ_FORMATS_FUNCTIONS_H
#define LZ_FORMATS_FUNCTIONS_H

#include "formats/program/program.h"

enum { LZ_MAX_PARAMETERS = 8 };

typedef struct lz_call {
    lz_program *p;
    const char *at;
    const struct lz_function *function;
    lz_value arguments[LZ_MAX_PARAMETERS]; // in the signature's order, with defaults filled in
    lz_span names[LZ_MAX_PARAMETERS];
    int count;
    bool as_method;
} lz_call;

typedef struct lz_function {
    const char *name;
    // As in Python, with `a|b` for a parameter that has two names. A default is None, True, False
    // or an integer. A last parameter `*name` takes the remaining positional arguments as a tuple.
    const char *parameters;
    lz_tensor *(*body)(const lz_call *call);
    union { // the op, for a body that several functions share
        lz_tensor *(*of_1)(lz_tensor *x);
        lz_tensor *(*of_2)(lz_tensor *a, lz_tensor *b);
        lz_tensor *(*shifted)(lz_tensor *x, int64_t shift);
        lz_tensor *(*on_axes)(lz_tensor *x, const int *axes, int count);
        lz_tensor *(*reduce)(lz_tensor *x, const int *axes, int count, bool keepdims);
        lz_tensor *(*spread)(lz_tensor *x, const int *axes, int count, bool keepdims, double ddof);
        lz_tensor *(*scan)(lz_tensor *x, int axis, bool include_initial);
        int fill;
        lz_value (*general)(const lz_call *call); // in place of a body, if it gives no tensor
    };
} lz_function;

// Each table ends with a row that has no name. The first is indexed by lz_op.
extern const lz_function lz_elementwise_functions[];
extern const lz_function lz_math_functions[];
extern const lz_function lz_making_functions[];
extern const lz_function lz_shaping_functions[];
extern const lz_function lz_reducing_functions[];

// The functions of numpy.linalg that differ from NumPy's own of the same name.
extern const lz_function lz_linalg_functions[];

// Methods whose parameters differ from the function's of the same name, or that have none.
extern const lz_function lz_shaping_methods[];

// What a call gives, if its body gave t.
lz_value lz_result_of(const lz_call *call, lz_tensor *t);

// The argument for a parameter, by its first name. None if the function has no such parameter.
lz_value lz_argument(const lz_call *call, const char *name);

// The argument at a position, as an array.
lz_tensor *lz_array_argument(const lz_call *call, int position);

// The first argument and its `axis`. An axis of None means axis 0 of the flattened array.
lz_tensor *lz_along_axis(const lz_call *call, int *axis);

// Bodies that apply the row's op to arrays.
lz_tensor *lz_call_on_array(const lz_call *call);
lz_tensor *lz_call_on_arrays(const lz_call *call);

// The body of `diagonal`, for parameters that begin as its own do.
lz_tensor *lz_call_diagonal(const lz_call *call);

// An elementwise op on two values, of which Python numbers are weak.
lz_tensor *lz_on_pair(lz_program *p, lz_tensor *(*op)(lz_tensor *a, lz_tensor *b), lz_value a,
                      lz_value b);

// One operand of such an op.
lz_tensor *lz_operand_beside(lz_program *p, lz_value v, lz_value other);

typedef struct lz_builtin_call {
    lz_program *p;
    const char *at;
    const struct lz_builtin *builtin;
    const lz_value *values;
    int count;       // at least 1
    bool by_keyword; // the second value was given so
} lz_builtin_call;

// One of Python's own functions that has the name of one of NumPy's.
typedef struct lz_builtin {
    const char *name;
    const char *keyword; // of its second parameter, if that has one
    bool (*apply)(const lz_builtin_call *call, lz_value *result);
} lz_builtin;

// Ends with a row that has no name.
extern const lz_builtin lz_builtins[];

// False if the call is one for NumPy's function.
bool lz_try_builtin(lz_program *p, const char *at, const lz_builtin *builtin,
                    lz_arguments arguments, lz_value *result);

#endif
