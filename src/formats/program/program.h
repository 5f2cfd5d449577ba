// The interpreter for program text. It makes one pass and keeps no syntax tree: each phrase becomes
// a value as soon as it is read, and a tensor's value is a handle from the public ops.
//
// The first error jumps out of the pass. That leaks nothing, since the arena owns all its memory
// and one scope all its handles.
#ifndef LZ_FORMATS_PROGRAM_H
#define LZ_FORMATS_PROGRAM_H

#include "base/interner.h"
#include "base/span.h"
#include "graph/graph.h"

#include <lazuli/lazuli.h>

enum {
    LZ_MAX_TEXT_BYTES = 16 << 20,
    LZ_MAX_NESTING = 200,
    LZ_MAX_NODES = 1 << 22, // see lz_graph's node_limit
    LZ_MAX_ITEMS = 1 << 24, // see lz_count_items
};

// A Python int, wide enough for the steps on the way to any 64-bit one, as in 2**64 - 1.
__extension__ typedef __int128 lz_whole;

static inline bool lz_fits_a_word(lz_whole whole) {
    return whole >= INT64_MIN && whole <= UINT64_MAX;
}

typedef enum lz_value_kind {
    LZ_VALUE_NONE,
    LZ_VALUE_ELLIPSIS,
    LZ_VALUE_BOOL,     // whole
    LZ_VALUE_INT,      // whole
    LZ_VALUE_FLOAT,    // real
    LZ_VALUE_TENSOR,   // tensor, which is weak only if it is a Python complex; array
    LZ_VALUE_STRING,   // string
    LZ_VALUE_DTYPE,    // dtype; python for int, float and complex, whose calls give Python numbers
    LZ_VALUE_TUPLE,    // items
    LZ_VALUE_LIST,     // items; list
    LZ_VALUE_SLICE,    // items: start, stop, step
    LZ_VALUE_FUNCTION, // function; self for a method
    LZ_VALUE_BUILTIN,  // builtin, and NumPy's function of the same name
    LZ_VALUE_MODULE,
    LZ_VALUE_AT,    // tensor and array: x.at
    LZ_VALUE_PLACE, // items: the x and subscript of x.at[subscript]
} lz_value_kind;

typedef struct lz_array lz_array; // see memory.c
typedef struct lz_path lz_path;   // see subscripts.c

typedef struct lz_value {
    lz_value_kind kind;
    const char *at; // its place in the text
    union {
        lz_whole whole;
        double real;
        lz_span string;
        bool linalg; // of a module
        struct {
            // Only for its dtype and shape, since an array may have been updated: see lz_contents.
            lz_tensor *tensor;
            lz_array *array; // NULL for a scalar, which nothing can update
        };
        struct {
            lz_dtype dtype;
            bool python;
        };
        struct {
            const struct lz_value *items;
            int count;
            int list; // its place in the program's `lists`
        };
        struct {
            const struct lz_function *function;
            union {
                const struct lz_value *self;
                const struct lz_builtin *builtin;
            };
        };
    };
} lz_value;

typedef enum lz_token_kind {
    LZ_TOKEN_END,
    LZ_TOKEN_NEWLINE,
    LZ_TOKEN_NAME,
    LZ_TOKEN_LITERAL,
    LZ_TOKEN_IMAGINARY,
    LZ_TOKEN_SYMBOL,
} lz_token_kind;

// A token is also the lexer's whole state, so looking ahead is free of side effects.
typedef struct lz_token {
    lz_token_kind kind;
    int depth; // brackets open after it
    bool follows_comma;
    lz_span text;
    lz_value value; // of a literal, or the float before an imaginary one's j
} lz_token;

typedef struct lz_operator {
    const char *symbol;
    int precedence;
    lz_op op;
} lz_operator;

// An operator that waits for its right operand.
typedef struct lz_pending {
    const lz_operator *what;
    const char *at;
} lz_pending;

// What a list holds now, after any `+=` through one of its names.
typedef struct lz_list {
    const lz_value *items;
    int count;
    bool is_item; // of a tuple or another list
} lz_list;

// An integer node as base * scale + offset, modulo 2^64.
typedef struct lz_affine {
    const lz_node *base;
    uint64_t scale, offset;
} lz_affine;

typedef struct lz_program {
    lz_context *ctx;
    lz_graph *graph;
    lz_arena arena;
    jmp_buf failed;

    const char *text;
    lz_token token;
    int64_t item_count;

    lz_interner names;
    LZ_ARRAY(lz_value) variables; // one for each of names
    LZ_ARRAY(lz_list) lists;
    bool builtins_hidden; // by `from numpy import *`

    lz_interner form_serials;  // of the nodes that bounds of slices are made from
    LZ_ARRAY(lz_affine) forms; // one for each of those

    // Stacks, which keep the parser's frames small.
    LZ_ARRAY(lz_value) operands;
    LZ_ARRAY(lz_pending) operators;
    LZ_ARRAY(lz_span) keywords;
    LZ_ARRAY(lz_array *) stale_views;
} lz_program;

// lexer.c

lz_token lz_first_token(lz_program *p);
void lz_next_token(lz_program *p, lz_token *token);
bool lz_is_identifier(lz_span name);
lz_value lz_read_float(lz_program *p, const char *start, const char *end);

// expressions.c and statements.c read from p->token on.

bool lz_looking_at(const lz_program *p, const char *text);
bool lz_accept(lz_program *p, const char *text);
_Noreturn void lz_expected(lz_program *p, const char *wanted);

// One expression, or a tuple of several without brackets.
lz_value lz_expressions(lz_program *p);

// The operator that a symbol stands for between two operands, or NULL.
const lz_operator *lz_infix_operator(lz_span symbol);

// Runs the whole program, and gives the value of its last statement.
lz_value lz_statements(lz_program *p);

// report.c

// Ends the pass with a message, followed by the line that holds `at` and a caret.
LZ_PRINTF(4, 5)
_Noreturn void lz_reject_text(lz_program *p, const char *at, lz_status status, const char *format,
                              ...);

// t, unless it is an error tensor: then its status and message end the pass.
lz_tensor *lz_checked(lz_program *p, const char *at, lz_tensor *t);

// The search for what a misspelt name meant. Starts as {.wanted = name}.
typedef struct lz_guess {
    lz_span wanted, best;
    int distance;
} lz_guess;
void lz_consider(lz_guess *guess, lz_span candidate);

// "; did you mean 'best'?", or "".
const char *lz_suggestion(lz_program *p, const lz_guess *guess);

// values.c. The lz_as_ functions reject a value that does not convert.

// Checks t, and gives a new array, a scalar if t has no axes, or a Python number if t is weak.
lz_value lz_tensor_value(lz_program *p, const char *at, lz_tensor *t);
lz_value lz_int_value(const char *at, lz_whole whole);
lz_value lz_float_value(const char *at, double real);

// Counts items of tuples and lists, and links in chains of views or of a slice's bounds, as they
// are made or walked. A few lines such as a = a + a could otherwise take any amount of memory or
// time.
void lz_count_items(lz_program *p, const char *at, lz_whole count);

// Refuses at once a step that is known to need more nodes than are left.
void lz_require_nodes(lz_program *p, const char *at, lz_whole count);

// A tuple or list whose items the caller fills in.
lz_value *lz_new_sequence(lz_program *p, lz_value *sequence, lz_whole count);

static inline bool lz_is_none(lz_value v) { return v.kind == LZ_VALUE_NONE; }
static inline bool lz_is_whole(lz_value v) {
    return v.kind == LZ_VALUE_BOOL || v.kind == LZ_VALUE_INT;
}
static inline bool lz_is_real(lz_value v) { return lz_is_whole(v) || v.kind == LZ_VALUE_FLOAT; }
static inline bool lz_is_sequence(lz_value v) {
    return v.kind == LZ_VALUE_TUPLE || v.kind == LZ_VALUE_LIST;
}
static inline bool lz_is_array(lz_value v) { return v.kind == LZ_VALUE_TENSOR && v.array; }

const lz_node *lz_node_in(const lz_program *p, const lz_tensor *t);

bool lz_is_python_number(const lz_program *p, lz_value v);

// Python's int(v), for a real number.
lz_value lz_python_int(lz_program *p, lz_value v);

// The Python number in a real 0-d tensor that depends on no data; any other value as it is.
lz_value lz_known(lz_program *p, lz_value v);

// Such as "a tuple" or "float32[3,4]".
const char *lz_describe_value(lz_program *p, lz_value v);
_Noreturn void lz_reject_value(lz_program *p, lz_value v, const char *wanted);

int64_t lz_as_integer(lz_program *p, lz_value v);
int lz_as_axis(lz_program *p, lz_value v);
double lz_as_real(lz_program *p, lz_value v);
bool lz_as_flag(lz_program *p, lz_value v);
lz_dtype lz_as_dtype(lz_program *p, lz_value v, lz_dtype if_none);

// An axis of a tensor of that rank, counted from the front.
int lz_as_axis_of(lz_program *p, lz_value v, int rank);

// From one integer or a sequence of them. None is LZ_ALL_AXES.
typedef struct lz_integers {
    int count;
    int64_t items[LZ_MAX_RANK];
} lz_integers;
typedef struct lz_axes {
    int count;
    int items[LZ_MAX_RANK];
} lz_axes;
lz_integers lz_as_integers(lz_program *p, lz_value v);
lz_axes lz_as_axes(lz_program *p, lz_value v);

// The number of items that lz_as_sequence would give, without making them.
int64_t lz_length_of(lz_program *p, lz_value v);

// A tuple or list as it is, and a tensor as its slabs.
lz_value lz_as_sequence(lz_program *p, lz_value v);

// arrays.c

// A tensor, which is weak for a Python number.
lz_tensor *lz_as_operand(lz_program *p, lz_value v);

// NumPy's asarray(v) and asarray(v, dtype).
lz_tensor *lz_as_array(lz_program *p, lz_value v);
lz_tensor *lz_as_array_of(lz_program *p, lz_value v, lz_dtype dtype);

// memory.c

// How a view is taken from its base. With neither a path nor a transpose, that is not known.
typedef struct lz_view {
    const lz_path *path;
    lz_tensor *(*transpose)(lz_tensor *x); // which is its own inverse
    bool read_only;
} lz_view;

// An array that holds t, even if that is 0-d. A view's base must just have been read.
lz_value lz_array_value(lz_program *p, const char *at, lz_tensor *t);
lz_value lz_view_value(lz_program *p, lz_value base, lz_tensor *t, lz_view view);

// What an array or scalar holds now.
lz_tensor *lz_contents(lz_program *p, lz_value v);

// Replaces the contents of an array that has just been read by t, which has its dtype and shape.
void lz_overwrite(lz_program *p, lz_value v, lz_tensor *t);

// operators.c

lz_value lz_apply_prefix(lz_program *p, lz_pending prefix, lz_value x);
lz_value lz_apply_infix(lz_program *p, lz_pending infix, lz_value a, lz_value b);

// updates.c

// What a becomes by `a += b` and its like.
lz_value lz_apply_in_place(lz_program *p, lz_pending infix, lz_value a, lz_value b);

// subscripts.c

lz_value lz_subscript(lz_program *p, const char *at, lz_value x, lz_value subscript);

// A tuple of the parts of an array at each index on an axis.
lz_value lz_slabs(lz_program *p, lz_value x, int axis);

lz_tensor *lz_set_place(lz_program *p, lz_value place, lz_value values);

// The part of x that a subscript without arrays names, and x with that part replaced.
lz_tensor *lz_read_path(lz_program *p, lz_tensor *x, const lz_path *way);
lz_tensor *lz_write_path(lz_program *p, lz_tensor *x, const lz_path *way, lz_tensor *part);

// windows.c

// The slice start:stop of two integer tensors. It has no start if its length depends on data.
typedef struct lz_window {
    lz_tensor *start;
    int64_t length;
} lz_window;
lz_window lz_window_between(lz_program *p, const char *at, lz_tensor *start, lz_tensor *stop);

// names.c

void lz_define(lz_program *p, lz_span name, lz_value v);
void lz_import_all(lz_program *p, lz_value module);
lz_value lz_look_up(lz_program *p, lz_span name);
lz_value lz_attribute(lz_program *p, lz_value owner, lz_span name);
bool lz_dtype_named(lz_span name, lz_value *dtype);

// calls.c

// The last keyword_count arguments have keywords.
typedef struct lz_arguments {
    const lz_value *values;
    const lz_span *keywords;
    int count, keyword_count;
} lz_arguments;
lz_value lz_invoke(lz_program *p, const char *at, lz_value callee, lz_arguments arguments);

#endif
