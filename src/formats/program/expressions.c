// Python's expressions. Operators wait on a stack, so only brackets recurse, and the lexer bounds
// their depth. Each rule leaves its value on p->operands.
#include "formats/program/program.h"

enum { COMPARISON = 1, OR, XOR, AND, SHIFT, SUM, PRODUCT, PREFIX, POWER };

static const lz_operator prefixes[] = {
    {"-", PREFIX, LZ_OP_NEGATIVE},
    {"+", PREFIX, LZ_OP_POSITIVE},
    {"~", PREFIX, LZ_OP_BITWISE_INVERT},
};

static const lz_operator infixes[] = {
    {"+", SUM, LZ_OP_ADD},
    {"-", SUM, LZ_OP_SUBTRACT},
    {"*", PRODUCT, LZ_OP_MULTIPLY},
    {"/", PRODUCT, LZ_OP_DIVIDE},
    {"//", PRODUCT, LZ_OP_FLOOR_DIVIDE},
    {"%", PRODUCT, LZ_OP_REMAINDER},
    {"@", PRODUCT, LZ_OP_MATMUL},
    {"**", POWER, LZ_OP_POW},
    {"<<", SHIFT, LZ_OP_BITWISE_LEFT_SHIFT},
    {">>", SHIFT, LZ_OP_BITWISE_RIGHT_SHIFT},
    {"&", AND, LZ_OP_BITWISE_AND},
    {"^", XOR, LZ_OP_BITWISE_XOR},
    {"|", OR, LZ_OP_BITWISE_OR},
    {"==", COMPARISON, LZ_OP_EQUAL},
    {"!=", COMPARISON, LZ_OP_NOT_EQUAL},
    {"<", COMPARISON, LZ_OP_LESS},
    {"<=", COMPARISON, LZ_OP_LESS_EQUAL},
    {">", COMPARISON, LZ_OP_GREATER},
    {">=", COMPARISON, LZ_OP_GREATER_EQUAL},
};

// Words that are no part of the subset, and what to write instead.
static const struct {
    const char *word, *advice;
} foreign[] = {
    {"and", "write (a) & (b)"},
    {"&&", "write (a) & (b)"},
    {"or", "write (a) | (b)"},
    {"||", "write (a) | (b)"},
    {"not", "write ~(a) or logical_not(a)"},
    {"if", "write where(condition, a, b)"},
    {"else", "write where(condition, a, b)"},
    {"for", "write the loop as operations on whole arrays"},
    {"while", "write the loop as operations on whole arrays"},
    {"def", "write the function's body alone"},
    {"lambda", "write the function's body alone"},
    {"return", "the last statement gives the results"},
};

static const lz_operator *operator_among(const lz_operator *table, int count, lz_span symbol) {
    for (int i = 0; i < count; i++)
        if (lz_spells(symbol, table[i].symbol))
            return &table[i];
    return NULL;
}

const lz_operator *lz_infix_operator(lz_span symbol) {
    return operator_among(infixes, LZ_COUNT_OF(infixes), symbol);
}

bool lz_looking_at(const lz_program *p, const char *text) { return lz_spells(p->token.text, text); }

bool lz_accept(lz_program *p, const char *text) {
    const bool found = lz_looking_at(p, text);
    if (found)
        lz_next_token(p, &p->token);
    return found;
}

static void refuse_foreign(lz_program *p) {
    for (int i = 0; i < LZ_COUNT_OF(foreign); i++)
        if (lz_looking_at(p, foreign[i].word))
            lz_reject_text(p, p->token.text.chars, LZ_ERROR_SYNTAX, "'%s' is not supported; %s",
                           foreign[i].word, foreign[i].advice);
}

void lz_expected(lz_program *p, const char *wanted) {
    const lz_span found = p->token.text;
    refuse_foreign(p);
    if (p->token.kind == LZ_TOKEN_END || p->token.kind == LZ_TOKEN_NEWLINE)
        lz_reject_text(p, found.chars, LZ_ERROR_SYNTAX, "expected %s, but the line ends", wanted);
    lz_reject_text(p, found.chars, LZ_ERROR_SYNTAX, "expected %s, not '%.*s'", wanted,
                   LZ_QUOTE(found));
}

static void push(lz_program *p, lz_value v) { LZ_PUSH(&p->arena, p->operands, v); }
static lz_value pop(lz_program *p) { return p->operands.items[--p->operands.count]; }

// Replaces the operands from `first` on by a value that holds them.
static void gather(lz_program *p, int first, lz_value_kind kind, const char *at) {
    lz_value all = {.kind = kind, .at = at};
    lz_value *items = lz_new_sequence(p, &all, p->operands.count - first);
    for (int i = all.count; i-- > 0;) {
        items[i] = pop(p);
        if (items[i].kind == LZ_VALUE_LIST)
            p->lists.items[items[i].list].is_item = true;
    }
    push(p, all);
}

static void expression(lz_program *p);

static bool at_list_end(const lz_program *p) {
    return p->token.kind == LZ_TOKEN_END || p->token.kind == LZ_TOKEN_NEWLINE ||
           lz_looking_at(p, ")") || lz_looking_at(p, "]") || lz_looking_at(p, ";");
}

// Items between commas. True if there is a comma, which makes a tuple of even one item.
static bool comma_list(lz_program *p, void (*item)(lz_program *p)) {
    bool comma = false;
    while (!at_list_end(p)) {
        item(p);
        if (!lz_accept(p, ","))
            break;
        comma = true;
    }
    return comma;
}

static void close_bracket(lz_program *p, const char *opening) {
    if (p->token.kind == LZ_TOKEN_END)
        lz_reject_text(p, opening, LZ_ERROR_SYNTAX, "this '%c' is never closed", *opening);
    if (!lz_accept(p, *opening == '(' ? ")" : "]"))
        lz_expected(p, *opening == '(' ? "',' or ')'" : "',' or ']'");
}

// An expression, or the items of *expression.
static void starred(lz_program *p) {
    const bool spread = lz_accept(p, "*");
    expression(p);
    if (!spread)
        return;
    const lz_value all = lz_as_sequence(p, pop(p));
    lz_count_items(p, all.at, all.count);
    for (int i = 0; i < all.count; i++)
        push(p, all.items[i]);
}

static void tuple_or_item(lz_program *p, void (*item)(lz_program *p)) {
    const int first = p->operands.count;
    const char *at = p->token.text.chars;
    if (comma_list(p, item) || *at == '*' || p->operands.count == first)
        gather(p, first, LZ_VALUE_TUPLE, at);
}

static void slice_bound(lz_program *p) {
    if (at_list_end(p) || lz_looking_at(p, ",") || lz_looking_at(p, ":"))
        push(p, (lz_value){.kind = LZ_VALUE_NONE, .at = p->token.text.chars});
    else
        expression(p);
}

static void slice_or_index(lz_program *p) {
    const int first = p->operands.count;
    const char *at = p->token.text.chars;
    if (lz_looking_at(p, ","))
        lz_expected(p, "a subscript");
    slice_bound(p);
    if (!lz_accept(p, ":"))
        return;
    slice_bound(p);
    if (lz_accept(p, ":"))
        slice_bound(p);
    else
        push(p, (lz_value){.kind = LZ_VALUE_NONE, .at = at});
    gather(p, first, LZ_VALUE_SLICE, at);
}

// Takes a `keyword=` if one comes next.
static bool keyword(lz_program *p) {
    if (p->token.kind != LZ_TOKEN_NAME)
        return false;
    lz_token next = p->token;
    lz_next_token(p, &next);
    if (!lz_spells(next.text, "="))
        return false;
    LZ_PUSH(&p->arena, p->keywords, p->token.text);
    lz_next_token(p, &next);
    p->token = next;
    return true;
}

static void call(lz_program *p, const char *opening) {
    const int first = p->operands.count, first_keyword = p->keywords.count;
    while (!at_list_end(p)) {
        if (keyword(p))
            expression(p);
        else if (p->keywords.count == first_keyword)
            starred(p);
        else
            lz_expected(p, "another keyword argument");
        if (!lz_accept(p, ","))
            break;
    }
    close_bracket(p, opening);
    const int keyword_count = p->keywords.count - first_keyword;
    const lz_arguments arguments = {p->operands.items + first,
                                    keyword_count ? p->keywords.items + first_keyword : NULL,
                                    p->operands.count - first, keyword_count};
    lz_value *callee = &p->operands.items[first - 1];
    *callee = lz_invoke(p, callee->at, *callee, arguments);
    p->operands.count = first;
    p->keywords.count = first_keyword;
}

static void subscript(lz_program *p, const char *opening) {
    if (lz_looking_at(p, "]"))
        lz_expected(p, "a subscript");
    tuple_or_item(p, slice_or_index);
    close_bracket(p, opening);
    const lz_value index = pop(p);
    push(p, lz_subscript(p, opening, pop(p), index));
}

static void attribute(lz_program *p) {
    if (p->token.kind != LZ_TOKEN_NAME)
        lz_expected(p, "a name");
    push(p, lz_attribute(p, pop(p), p->token.text));
    lz_next_token(p, &p->token);
}

static void single_token(lz_program *p) {
    const lz_token *token = &p->token;
    const char *at = token->text.chars;
    refuse_foreign(p);
    if (token->kind == LZ_TOKEN_NAME)
        push(p, lz_look_up(p, token->text));
    else if (token->kind == LZ_TOKEN_LITERAL)
        push(p, token->value);
    else if (token->kind == LZ_TOKEN_IMAGINARY)
        push(p, lz_tensor_value(p, at, lz_complex(p->ctx, 0, token->value.real)));
    else if (lz_looking_at(p, "..."))
        push(p, (lz_value){.kind = LZ_VALUE_ELLIPSIS, .at = at});
    else
        lz_expected(p, "a value");
    lz_next_token(p, &p->token);
}

static void atom(lz_program *p) {
    const int first = p->operands.count;
    const char *at = p->token.text.chars;
    if (lz_accept(p, "(")) {
        tuple_or_item(p, starred);
        close_bracket(p, at);
    } else if (lz_accept(p, "[")) {
        comma_list(p, starred);
        close_bracket(p, at);
        gather(p, first, LZ_VALUE_LIST, at);
    } else {
        single_token(p);
    }
}

// An atom with its calls, subscripts and attributes.
static void primary(lz_program *p) {
    atom(p);
    for (;;) {
        const char *at = p->token.text.chars;
        if (lz_accept(p, "("))
            call(p, at);
        else if (lz_accept(p, "["))
            subscript(p, at);
        else if (lz_accept(p, "."))
            attribute(p);
        else
            return;
    }
}

static void defer(lz_program *p, const lz_operator *what) {
    LZ_PUSH(&p->arena, p->operators, (lz_pending){what, p->token.text.chars});
    lz_next_token(p, &p->token);
}

// Applies the waiting operators, back to `first`, that bind at least as tightly as `next`.
static void apply_pending(lz_program *p, int first, const lz_operator *next) {
    const int binding = next ? next->precedence : 0;
    while (p->operators.count > first && binding != POWER) { // powers group from the right
        const lz_pending last = p->operators.items[p->operators.count - 1];
        if (last.what->precedence < binding)
            return;
        if (last.what->precedence == COMPARISON && binding == COMPARISON)
            lz_reject_text(p, p->token.text.chars, LZ_ERROR_SYNTAX,
                           "comparisons do not chain; write (a < b) & (b < c), with the brackets");
        p->operators.count--;
        const lz_value right = pop(p);
        push(p, last.what->precedence == PREFIX ? lz_apply_prefix(p, last, right)
                                                : lz_apply_infix(p, last, pop(p), right));
    }
}

static void expression(lz_program *p) {
    const int first = p->operators.count;
    for (const lz_operator *next;; defer(p, next)) {
        next = operator_among(prefixes, LZ_COUNT_OF(prefixes), p->token.text);
        if (next)
            continue;
        primary(p);
        next = lz_infix_operator(p->token.text);
        apply_pending(p, first, next);
        if (!next)
            return;
    }
}

lz_value lz_expressions(lz_program *p) {
    if (at_list_end(p))
        lz_expected(p, "a value");
    tuple_or_item(p, starred);
    return pop(p);
}
