// Makes matrix products that differ only by a transpose or a conjugate share their work. For
// example, b.T @ a.T becomes a transposed view of an earlier a @ b. A fold could not do this, since
// it cannot know whether the other product is part of the same request.
#include "codegen/schedule/rewrite.h"

#include "base/interner.h"

// How a product's operand reads the node under its view. Part of a key, so without padding.
typedef struct reading {
    int64_t position, conjugate, offset;
    int64_t shape[LZ_MAX_RANK], strides[LZ_MAX_RANK];
} reading;

// How a product follows from an earlier one.
typedef struct twin {
    const lz_node *first; // NULL if it does not
    bool transposed, conjugate;
} twin;

static reading reading_of(const lz_node *x, bool transposed, bool conjugate) {
    const bool viewed = x->op == LZ_OP_VIEW;
    const lz_node *source = viewed ? x->operands[0] : x;
    reading r = {.position = source->position,
                 .conjugate = conjugate != (viewed && x->as.conjugate)};
    lz_layout layout = lz_packed_layout(source);
    if (viewed)
        r.offset = lz_view_strides(x, layout.strides, layout.strides);
    for (int axis = 0; axis < x->rank; axis++) {
        const int to = transposed && axis >= x->rank - 2 ? 2 * x->rank - 3 - axis : axis;
        r.shape[to] = x->shape[axis];
        r.strides[to] = x->shape[axis] > 1 ? layout.strides[axis] : 0;
    }
    return r;
}

static void key_of(const lz_node *product, bool transposed, bool conjugate, reading key[2]) {
    for (int i = 0; i < 2; i++)
        key[i] = reading_of(product->operands[i != transposed], transposed, conjugate);
}

// By position in the walk, or NULL if there are none.
static twin *find_twins(lz_arena *arena, const lz_walk *walk) {
    lz_interner keys = {.arena = arena};
    LZ_ARRAY(const lz_node *) firsts = {0};
    twin *twins = NULL;
    for (int position = 0; position < walk->count; position++) {
        const lz_node *node = walk->items[position];
        if (node->op != LZ_OP_MATMUL)
            continue;
        reading key[2];
        twin found = {0};
        const int forms = lz_is_kind(node->dtype, LZ_KIND_COMPLEX) ? 4 : 2;
        for (int form = 0; form < forms && !found.first; form++) {
            found = (twin){.transposed = form & 1, .conjugate = form & 2};
            key_of(node, found.transposed, found.conjugate, key);
            const int number = lz_find_interned(&keys, key, sizeof key);
            found.first = number < 0 ? NULL : firsts.items[number];
        }
        key_of(node, false, false, key);
        if (found.first) {
            twins = twins ? twins : LZ_NEW(arena, twin, walk->count);
            twins[position] = found;
        } else if (lz_intern(&keys, key, sizeof key) == firsts.count) {
            LZ_PUSH(arena, firsts, node);
        }
    }
    return twins;
}

static lz_node *view_of_first(lz_rewriter *rewriter, const lz_node *product, void *twins) {
    const twin *t = &((const twin *)twins)[product->position];
    if (!t->first)
        return NULL;
    const int rank = product->rank;
    int64_t *matrix = LZ_NEW(rewriter->arena, int64_t, rank * (rank + 1));
    for (int from = 0; from < rank; from++) {
        const int to = t->transposed && from >= rank - 2 ? 2 * rank - 3 - from : from;
        matrix[from * (rank + 1) + to] = t->first->shape[from] > 1;
    }
    lz_node *first = lz_stand_in(rewriter, t->first);
    lz_node view = lz_like(LZ_OP_VIEW, product, &first, 1);
    view.size = product->size;
    view.as.conjugate = t->conjugate;
    view.numbers = matrix;
    view.number_count = rank * (rank + 1);
    return lz_add_node(rewriter, view);
}

const lz_request *lz_share_twins(lz_arena *arena, const lz_request *request, int *positions,
                                 int count) {
    twin *twins = find_twins(arena, &request->walk);
    return twins ? lz_rewrite(arena, request, view_of_first, twins, positions, count) : request;
}
