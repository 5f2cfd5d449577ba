// Makes a chain of concats one concat, so that an array which grows a row at a time is written once
// instead of once for each row.
//
// The pieces of a chain lie end to end on a *tape*. Each concat in the chain, and each plain slice
// of one, is a span of that tape. A concat that adds pieces to either end of a span extends the
// tape. A node is built only for a reader, from just the pieces that it reads: in a loop such as
// o = concat([o[1:], f(o[-2:])]), that is two pieces for each f, and all of them once at the end.
#include "codegen/schedule/rewrite.h"

#include "base/numbers.h"

typedef struct piece {
    lz_node *node; // in the new walk
    int64_t start;
} piece;

// A double-ended list, whose pieces are numbered from -before.count up.
typedef struct tape {
    LZ_ARRAY(piece) before, after;
    int axis;
    int64_t start, end;
} tape;

typedef struct span {
    tape *tape;
    int64_t start, end;
} span;

typedef struct flattener {
    span *spans;      // by position
    bool *read_whole; // likewise
} flattener;

static piece piece_numbered(const tape *t, int number) {
    return number < 0 ? t->before.items[~number] : t->after.items[number];
}

static int piece_holding(const tape *t, int64_t index) {
    int low = -t->before.count, high = t->after.count - 1;
    while (low < high) {
        const int middle = high - (high - low) / 2;
        if (piece_numbered(t, middle).start <= index)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

// Adds a view with the numbers of `view`, of an operand that starts `shift` further along `axis`.
static lz_node *add_shifted(lz_rewriter *rewriter, lz_node view, lz_node *operand, int axis,
                            int64_t shift) {
    int64_t *numbers =
        lz_arena_copy(rewriter->arena, view.numbers, sizeof(int64_t) * (size_t)view.number_count);
    numbers[axis * (view.rank + 1) + view.rank] -= shift;
    view.numbers = numbers;
    view.operands = &operand;
    return lz_add_node(rewriter, view);
}

static lz_node with_length(lz_arena *arena, lz_op op, const lz_node *x, int axis, int64_t length) {
    int64_t *shape = lz_arena_copy(arena, x->shape, sizeof(int64_t) * (size_t)x->rank);
    shape[axis] = length;
    return (lz_node){op, x->dtype, x->rank, .shape = shape,
                     .size = x->size / x->shape[axis] * length};
}

// The part of a piece that lies within a span.
static lz_node *clip(lz_rewriter *rewriter, piece p, span s) {
    const int axis = s.tape->axis, rank = p.node->rank;
    const int64_t start = lz_larger(p.start, s.start);
    const int64_t length = lz_lesser(p.start + p.node->shape[axis], s.end) - start;
    if (length == p.node->shape[axis])
        return p.node;
    lz_node slice = with_length(rewriter->arena, LZ_OP_VIEW, p.node, axis, length);
    int64_t numbers[LZ_MAX_RANK * (LZ_MAX_RANK + 1)] = {0};
    for (int i = 0; i < rank; i++)
        numbers[i * (rank + 1) + i] = slice.shape[i] > 1;
    slice.numbers = numbers;
    slice.number_count = rank * (rank + 1);
    slice.operand_count = 1;
    return add_shifted(rewriter, slice, p.node, axis, p.start - start);
}

static lz_node *build_span(lz_rewriter *rewriter, span s) {
    const int first = piece_holding(s.tape, s.start);
    const int count = piece_holding(s.tape, s.end - 1) - first + 1;
    lz_node **pieces = LZ_NEW(rewriter->arena, lz_node *, count);
    for (int i = 0; i < count; i++)
        pieces[i] = clip(rewriter, piece_numbered(s.tape, first + i), s);
    if (count == 1)
        return pieces[0];
    lz_node concat =
        with_length(rewriter->arena, LZ_OP_CONCAT, pieces[0], s.tape->axis, s.end - s.start);
    concat.operands = pieces;
    concat.operand_count = count;
    concat.as.axis = s.tape->axis;
    return lz_add_node(rewriter, concat);
}

static bool views_concat(const lz_node *node) {
    return node->op == LZ_OP_VIEW && node->operands[0]->op == LZ_OP_CONCAT;
}

// The range of a concat's axis that a view of it reads.
static span range_read(const lz_node *view) {
    const int64_t *row = lz_view_row(view, view->operands[0]->as.axis);
    span range = {NULL, row[view->rank], row[view->rank] + 1};
    for (int axis = 0; axis < view->rank; axis++)
        *(row[axis] < 0 ? &range.start : &range.end) += row[axis] * (view->shape[axis] - 1);
    return range;
}

// Whether a node is a concat along that axis, or a slice of one along it alone and with no step.
static bool is_span(const lz_node *node, int axis) {
    const lz_node *concat = views_concat(node) ? node->operands[0] : node;
    if (concat->op != LZ_OP_CONCAT || concat->as.axis != axis || concat->rank != node->rank)
        return false;
    for (int from = 0; concat != node && from < node->rank; from++) {
        if (node->as.conjugate || (from != axis && node->shape[from] != concat->shape[from]))
            return false;
        for (int i = 0; i < node->rank; i++)
            if (lz_view_row(node, from)[i] != (i == from && node->shape[i] > 1))
                return false;
    }
    return true;
}

// The operand whose tape a concat could extend, which is the longest such; or LZ_NONE.
static int extended_operand(const lz_node *node) {
    int longest = LZ_NONE;
    for (int i = 0; node->op == LZ_OP_CONCAT && i < node->operand_count; i++)
        if (is_span(node->operands[i], node->as.axis) &&
            (longest == LZ_NONE || node->operands[i]->size > node->operands[longest]->size))
            longest = i;
    return longest;
}

static span new_tape(lz_arena *arena, int axis) {
    tape *t = LZ_NEW(arena, tape, 1);
    t->axis = axis;
    return (span){t, 0, 0};
}

static void append(lz_arena *arena, span *s, lz_node *node) {
    if (node->size)
        LZ_PUSH(arena, s->tape->after, (piece){node, s->end});
    s->tape->end = s->end += node->shape[s->tape->axis];
}

static void prepend(lz_arena *arena, span *s, lz_node *node) {
    s->tape->start = s->start -= node->shape[s->tape->axis];
    if (node->size)
        LZ_PUSH(arena, s->tape->before, (piece){node, s->start});
}

// A span cannot grow where the tape already goes on, and then the concat starts a tape of its own.
static span lay_on_tape(const lz_rewriter *rewriter, const flattener *f, const lz_node *concat) {
    int extended = extended_operand(concat);
    span s = extended == LZ_NONE ? (span){0} : f->spans[concat->operands[extended]->position];
    if (!s.tape || (extended > 0 && s.start != s.tape->start) ||
        (extended < concat->operand_count - 1 && s.end != s.tape->end)) {
        s = new_tape(rewriter->arena, concat->as.axis);
        extended = LZ_NONE;
    }
    for (int i = extended - 1; i >= 0; i--)
        prepend(rewriter->arena, &s, lz_stand_in(rewriter, concat->operands[i]));
    for (int i = extended + 1; i < concat->operand_count; i++)
        append(rewriter->arena, &s, lz_stand_in(rewriter, concat->operands[i]));
    return s;
}

// A concat that is read whole becomes the one piece of a new tape, or else each of its successors
// would list all its pieces again.
static lz_node *flatten(lz_rewriter *rewriter, const lz_node *old, void *state) {
    const flattener *f = state;
    span *s = &f->spans[old->position];
    if (old->op == LZ_OP_CONCAT) {
        *s = lay_on_tape(rewriter, f, old);
        if (!f->read_whole[old->position])
            return NULL;
        lz_node *whole = build_span(rewriter, *s);
        *s = new_tape(rewriter->arena, old->as.axis);
        append(rewriter->arena, s, whole);
        return whole;
    }
    if (!views_concat(old))
        return NULL;
    const span all = f->spans[old->operands[0]->position], range = range_read(old);
    *s = (span){all.tape, all.start + range.start, all.start + range.end};
    if (!f->read_whole[old->position])
        return NULL;
    return add_shifted(rewriter, *old, build_span(rewriter, *s), all.tape->axis, range.start);
}

// Marks what is read other than by being extended. A view of most of a concat counts as all of it.
static void find_whole_reads(const lz_request *request, bool *read_whole) {
    for (int i = 0; i < request->output_count; i++)
        read_whole[request->outputs[i].value->position] = true;
    for (int position = request->walk.count - 1; position >= 0; position--) {
        const lz_node *node = request->walk.items[position];
        if (views_concat(node)) {
            const lz_node *concat = node->operands[0];
            const span range = range_read(node);
            read_whole[concat->position] |=
                read_whole[position] &&
                range.end - range.start > concat->shape[concat->as.axis] / 2;
            continue;
        }
        const int extended = extended_operand(node);
        for (int i = 0; i < node->operand_count; i++)
            read_whole[node->operands[i]->position] |= i != extended;
    }
}

const lz_request *lz_flatten_concats(lz_arena *arena, const lz_request *request, int *positions,
                                     int count) {
    const lz_walk *walk = &request->walk;
    bool has_chain = false;
    for (int position = 0; position < walk->count && !has_chain; position++)
        has_chain = extended_operand(walk->items[position]) != LZ_NONE;
    if (!has_chain || !request->target.fuse)
        return request;
    flattener f = {LZ_NEW(arena, span, walk->count), LZ_NEW(arena, bool, walk->count)};
    find_whole_reads(request, f.read_whole);
    return lz_rewrite(arena, request, flatten, &f, positions, count);
}
