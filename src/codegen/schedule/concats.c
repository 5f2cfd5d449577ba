// Makes a concat of concats one concat, so that an array which grows a row at a time is written
// once instead of once for each row.
//
// A loop that appends may also read its latest rows back. So a first rewrite moves each view that
// lies within one piece onto that piece. A second then merges every concat that is left with a
// single reader into that reader.
#include "codegen/schedule/rewrite.h"

static bool nests_in(const lz_node *piece, const lz_node *concat) {
    return piece->op == LZ_OP_CONCAT && concat->op == LZ_OP_CONCAT &&
           piece->as.axis == concat->as.axis;
}

// The piece that holds the positions from `low` to `high`, counted from *start, or else NULL. Moves
// *start to where that piece starts.
static const lz_node *piece_holding(const lz_node *concat, int64_t low, int64_t high,
                                    int64_t *start) {
    int64_t at = *start;
    for (int i = 0; i < concat->operand_count && at <= low; i++) {
        const int64_t end = at + concat->operands[i]->shape[concat->as.axis];
        if (high < end) {
            *start = at;
            return concat->operands[i];
        }
        at = end;
    }
    return NULL;
}

static lz_node *view_one_piece(lz_rewriter *rewriter, const lz_node *view, void *state) {
    (void)state;
    const lz_node *whole = view->op == LZ_OP_VIEW ? view->operands[0] : view;
    if (whole == view || whole->op != LZ_OP_CONCAT)
        return NULL;
    const int64_t *row = lz_view_row(view, whole->as.axis);
    int64_t low = row[view->rank], high = low, start = 0;
    for (int axis = 0; axis < view->rank; axis++)
        *(row[axis] < 0 ? &low : &high) += row[axis] * (view->shape[axis] - 1);

    // The search is cut short, so that the rewrite stays linear.
    int64_t budget = rewriter->target.tuning->scheduler.most_pieces_seen;
    const lz_node *piece = whole;
    while (nests_in(piece, whole) && (budget -= piece->operand_count) >= 0) {
        const lz_node *inner = piece_holding(piece, low, high, &start);
        if (!inner)
            break;
        piece = inner;
    }
    if (piece == whole)
        return NULL;
    int64_t *numbers =
        lz_arena_copy(rewriter->arena, view->numbers, sizeof(int64_t) * (size_t)view->number_count);
    numbers[row - view->numbers + view->rank] -= start;
    lz_node moved = *view, *operand = lz_stand_in(rewriter, piece);
    moved.operands = &operand;
    moved.numbers = numbers;
    return lz_add_node(rewriter, moved);
}

// `merged` tells, by position, which concats become part of their one reader.
static lz_node *merge_pieces(lz_rewriter *rewriter, const lz_node *concat, void *merged) {
    if (concat->op != LZ_OP_CONCAT || ((const bool *)merged)[concat->position])
        return NULL;
    LZ_ARRAY(const lz_node *) pending = {0};
    LZ_ARRAY(lz_node *) pieces = {0};
    LZ_PUSH(rewriter->arena, pending, concat);
    while (pending.count) {
        const lz_node *next = pending.items[--pending.count];
        if (next != concat && !((const bool *)merged)[next->position])
            LZ_PUSH(rewriter->arena, pieces, lz_stand_in(rewriter, next));
        else
            for (int i = next->operand_count - 1; i >= 0; i--)
                LZ_PUSH(rewriter->arena, pending, next->operands[i]);
    }
    lz_node flat = *concat;
    flat.operands = pieces.items;
    flat.operand_count = pieces.count;
    return lz_add_node(rewriter, flat);
}

static bool has_nested_concats(const lz_walk *walk) {
    for (int position = 0; position < walk->count; position++)
        for (int i = 0; i < walk->items[position]->operand_count; i++)
            if (nests_in(walk->items[position]->operands[i], walk->items[position]))
                return true;
    return false;
}

const lz_request *lz_flatten_concats(lz_arena *arena, const lz_request *request, int *positions,
                                     int count) {
    if (!request->target.fuse || !has_nested_concats(&request->walk))
        return request;
    request = lz_rewrite(arena, request, view_one_piece, NULL, positions, count);
    const int *readers = lz_count_readers(arena, request);
    bool *merged = LZ_NEW(arena, bool, request->walk.count);
    for (int position = 0; position < request->walk.count; position++) {
        const lz_node *node = request->walk.items[position];
        for (int i = 0; readers[position] && i < node->operand_count; i++) {
            const lz_node *piece = node->operands[i];
            merged[piece->position] = nests_in(piece, node) && readers[piece->position] == 1;
        }
    }
    return lz_rewrite(arena, request, merge_pieces, merged, positions, count);
}
