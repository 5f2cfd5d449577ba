// The program's variables. Takes a name from the text, and gives the value that it stands for.
//
// The search goes from the inputs and assigned names, to Python's built-ins, to NumPy's names. So
// `sin` needs no prefix, and a name that a variable hides stays within reach as np.name.
#include "formats/program/parser.h"

void lz_define(lz_parser *p, lz_span name, lz_py_value v) {
    const int number = lz_intern(&p->names, name.chars, (size_t)name.length);
    if (number == p->variables.count)
        LZ_PUSH(p->arena, p->variables, v);
    p->variables.items[number] = v;
}

static _Noreturn void reject_unknown(lz_parser *p, lz_span name) {
    lz_guess guess = {.misspelt = name};
    for (int i = 0; i < p->variables.count; i++) {
        const lz_interned *variable = &p->names.entries.items[i];
        lz_consider(&guess, (lz_span){variable->key, (int)variable->size});
    }
    lz_py_value unused;
    lz_py_find_name(name, &guess, &unused);
    lz_py_raise(p->np, name.chars, LZ_ERROR_SYNTAX, "unknown name '%.*s'%s", LZ_QUOTE(name),
                lz_suggestion(p->arena, &guess));
}

lz_py_value lz_look_up(lz_parser *p, lz_span name) {
    const int number = lz_find_interned(&p->names, name.chars, (size_t)name.length);
    lz_py_value v;
    if (number >= 0)
        v = lz_py_refresh(p->np, p->variables.items[number]);
    else if (!lz_py_find_name(name, NULL, &v))
        reject_unknown(p, name);
    else if (!p->builtins_hidden)
        v = lz_py_prefer_builtin(name, v);
    v.origin = name.chars;
    return v;
}
