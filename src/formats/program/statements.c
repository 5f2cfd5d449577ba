// Statements: assignments, expressions, and the imports that come with pasted NumPy.
#include "formats/program/program.h"

// They share one namespace, except for the few functions that linalg has its own forms of.
static const char *const modules[] = {
    "numpy", "numpy.linalg", "numpy.lib.stride_tricks", "scipy", "scipy.special",
};

static lz_span take_name(lz_program *p) {
    const lz_span name = p->token.text;
    if (p->token.kind != LZ_TOKEN_NAME)
        lz_expected(p, "a name");
    lz_next_token(p, &p->token);
    return name;
}

// Reads a module's dotted name.
static lz_value take_module(lz_program *p) {
    const lz_span first = take_name(p);
    lz_span last = first;
    while (lz_accept(p, "."))
        last = take_name(p);
    const lz_span whole = {first.chars, (int)(last.chars - first.chars) + last.length};
    for (int i = 0; i < LZ_COUNT_OF(modules); i++)
        if (lz_spells(whole, modules[i]))
            return (lz_value){LZ_VALUE_MODULE, .linalg = lz_spells(last, "linalg")};
    lz_reject_text(p, whole.chars, LZ_ERROR_SYNTAX,
                   "cannot import '%.*s'; programs have only NumPy and scipy.special's erf",
                   LZ_QUOTE(whole));
}

static void import_modules(lz_program *p) {
    do {
        const lz_span package = p->token.text;
        const lz_value module = take_module(p);
        if (lz_accept(p, "as"))
            lz_define(p, take_name(p), module);
        else
            lz_define(p, package, (lz_value){.kind = LZ_VALUE_MODULE});
    } while (lz_accept(p, ","));
}

static void import_members(lz_program *p) {
    const lz_span package = p->token.text;
    const lz_value module = take_module(p);
    if (!lz_accept(p, "import"))
        lz_expected(p, "'import'");
    if (lz_accept(p, "*")) {
        p->builtins_hidden |= lz_spells(package, "numpy") && package.chars[package.length] != '.';
        lz_import_all(p, module);
        return;
    }
    const bool bracketed = lz_accept(p, "(");
    do {
        const lz_span name = take_name(p);
        const lz_value member = lz_attribute(p, module, name);
        lz_define(p, lz_accept(p, "as") ? take_name(p) : name, member);
    } while (lz_accept(p, ",") && !lz_looking_at(p, ")"));
    if (bracketed && !lz_accept(p, ")"))
        lz_expected(p, "')'");
}

// The left of an `=`: a name, or names that a sequence is unpacked into.
typedef struct target {
    lz_token first;
    int count;
    bool unpacks;
} target;

// Takes a target and its `=` if they come next.
static bool take_target(lz_program *p, target *t) {
    lz_token token = p->token;
    const char *closing = lz_spells(token.text, "(")   ? ")"
                          : lz_spells(token.text, "[") ? "]"
                                                       : NULL;
    if (closing)
        lz_next_token(p, &token);
    *t = (target){.first = token, .unpacks = lz_looking_at(p, "[")};
    while (token.kind == LZ_TOKEN_NAME) {
        t->count++;
        lz_next_token(p, &token);
        if (!lz_spells(token.text, ","))
            break;
        t->unpacks = true;
        lz_next_token(p, &token);
    }
    if (closing && !lz_spells(token.text, closing))
        return false;
    if (closing)
        lz_next_token(p, &token);
    if (!t->count || !lz_spells(token.text, "="))
        return false;
    lz_next_token(p, &token);
    p->token = token;
    return true;
}

static void assign_name(lz_program *p, lz_span name, lz_value v) {
    if (lz_spells(name, "True") || lz_spells(name, "False") || lz_spells(name, "None"))
        lz_reject_text(p, name.chars, LZ_ERROR_SYNTAX, "cannot assign to %.*s", LZ_QUOTE(name));
    lz_define(p, name, v);
}

static void assign(lz_program *p, target t, lz_value v) {
    if (!t.unpacks) {
        assign_name(p, t.first.text, v);
        return;
    }
    const int64_t length = lz_length_of(p, v);
    if (length != t.count)
        lz_reject_text(p, t.first.text.chars, LZ_ERROR_SYNTAX,
                       "cannot unpack %" PRId64 " values into %d names", length, t.count);
    const lz_value all = lz_as_sequence(p, v);
    for (int i = 0; i < t.count; i++) {
        assign_name(p, t.first.text, all.items[i]);
        lz_next_token(p, &t.first);
        lz_next_token(p, &t.first);
    }
}

// The operator in a symbol such as +=, or NULL. A comparison never gets this far.
static const lz_operator *in_place_operator(lz_span symbol) {
    if (symbol.length < 2 || symbol.chars[symbol.length - 1] != '=')
        return NULL;
    return lz_infix_operator((lz_span){symbol.chars, symbol.length - 1});
}

static bool is_lone_name(lz_program *p, lz_token first) {
    const bool name = first.kind == LZ_TOKEN_NAME;
    lz_next_token(p, &first);
    return name && first.text.chars == p->token.text.chars;
}

static lz_value expression_or_update(lz_program *p) {
    const lz_token first = p->token;
    const lz_value left = lz_expressions(p);
    const lz_pending infix = {in_place_operator(p->token.text), p->token.text.chars};
    if (!infix.what && !lz_looking_at(p, "="))
        return left;
    if (!infix.what || !is_lone_name(p, first))
        lz_reject_text(p, infix.at, LZ_ERROR_SYNTAX,
                       "only names can be assigned to; to replace part of x, write "
                       "x = x.at[subscript].set(values)");
    lz_next_token(p, &p->token);
    const lz_value updated = lz_apply_in_place(p, infix, left, lz_expressions(p));
    assign_name(p, first.text, updated);
    return updated;
}

static lz_value assignment_or_expression(lz_program *p) {
    const lz_token targets = p->token;
    int count = 0;
    for (target t; take_target(p, &t);)
        count++;
    const lz_value v = expression_or_update(p);

    // The names change only now that the value is known, so read them a second time.
    const lz_token end = p->token;
    p->token = targets;
    for (target t; count-- && take_target(p, &t);)
        assign(p, t, v);
    p->token = end;
    return v;
}

static bool at_separator(const lz_program *p) {
    return p->token.kind == LZ_TOKEN_NEWLINE || lz_looking_at(p, ";");
}

// The blanks before a token that is the first on its line.
static lz_span indentation_before(const lz_program *p, const char *token) {
    const char *start = token;
    while (start > p->text && (start[-1] == ' ' || start[-1] == '\t'))
        start--;
    return (lz_span){start, (int)(token - start)};
}

// The last line that held a statement.
typedef struct line {
    lz_span indentation;
    bool ends_in_comma;
} line;

// Python refuses every change of indentation here. Only one that could be a wrapped line is
// refused, since a program that is quoted in a shell script is often indented unevenly.
static void check_not_wrapped(lz_program *p, line previous, lz_span indentation) {
    const bool could_continue =
        previous.ends_in_comma || (p->token.kind == LZ_TOKEN_SYMBOL && !lz_looking_at(p, "~"));
    if (previous.indentation.chars && could_continue &&
        !lz_spans_equal(indentation, previous.indentation))
        lz_reject_text(p, p->token.text.chars, LZ_ERROR_SYNTAX,
                       "unexpected indent; to continue the line above, put brackets round the "
                       "whole expression, or else indent both lines alike");
}

lz_value lz_statements(lz_program *p) {
    lz_value last = {.at = NULL};
    line previous = {.ends_in_comma = false};
    bool starts_line = true;
    for (p->token = lz_first_token(p); p->token.kind != LZ_TOKEN_END; lz_next_token(p, &p->token)) {
        if (at_separator(p)) {
            starts_line |= p->token.kind == LZ_TOKEN_NEWLINE;
            continue;
        }
        if (starts_line) {
            const lz_span indentation = indentation_before(p, p->token.text.chars);
            check_not_wrapped(p, previous, indentation);
            previous.indentation = indentation;
        }
        if (lz_accept(p, "import"))
            import_modules(p);
        else if (lz_accept(p, "from"))
            import_members(p);
        else
            last = assignment_or_expression(p);
        if (!at_separator(p) && p->token.kind != LZ_TOKEN_END)
            lz_expected(p, "an operator or the end of the statement");
        previous.ends_in_comma = p->token.follows_comma;
        starts_line = p->token.kind == LZ_TOKEN_NEWLINE;
    }
    if (!last.at)
        lz_reject_text(p, p->token.text.chars, LZ_ERROR_SYNTAX, "the program is empty");
    return last;
}
