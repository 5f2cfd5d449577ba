// Finds products that differ only by a transpose or a conjugate, and shares their work.
#include "codegen/twins.h"

#include "base/interner.h"

// How a product's operand reads the node under its view. Part of a key, so without padding.
typedef struct reading {
    int64_t place, conjugate, offset;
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
    reading r = {.place = source->place, .conjugate = conjugate != (viewed && x->as.conjugate)};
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

// By place in the walk, or NULL if there are none.
static const twin *find_twins(lz_arena *arena, const lz_walk *walk) {
    lz_interner keys = {.arena = arena};
    LZ_ARRAY(const lz_node *) firsts = {0};
    twin *twins = NULL;
    for (int place = 0; place < walk->count; place++) {
        const lz_node *node = walk->items[place];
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
            twins[place] = found;
        } else if (lz_intern(&keys, key, sizeof key) == firsts.count) {
            LZ_PUSH(arena, firsts, node);
        }
    }
    return twins;
}

// Adds a node like `model`, of another op and over other operands.
static lz_node *append(lz_arena *arena, lz_walk *walk, const lz_node *model, lz_op op,
                       lz_node *const *operands, int count) {
    lz_node *node = lz_arena_copy(arena, model, sizeof *model);
    node->op = op;
    node->operands = count ? lz_arena_copy(arena, operands, sizeof(lz_node *) * count) : NULL;
    node->operand_count = count;
    node->place = walk->count;
    LZ_PUSH(arena, *walk, node);
    return node;
}

static void append_twin(lz_arena *arena, lz_walk *walk, const lz_node *product, const twin *t,
                        lz_node *first) {
    const int rank = product->rank;
    int64_t *matrix = LZ_NEW(arena, int64_t, rank * (rank + 1));
    for (int from = 0; from < rank; from++) {
        const int to = t->transposed && from >= rank - 2 ? 2 * rank - 3 - from : from;
        matrix[from * (rank + 1) + to] = first->shape[from] > 1;
    }
    lz_node *view = append(arena, walk, product, LZ_OP_VIEW, &first, 1);
    view->as = (lz_attributes){.conjugate = t->conjugate};
    view->numbers = matrix;
    view->number_count = rank * (rank + 1);
}

const lz_request *lz_share_twins(lz_arena *arena, const lz_request *request, const int **places) {
    const twin *twins = find_twins(arena, &request->walk);
    if (!twins)
        return request;
    lz_walk walk = {0};
    int *moved = LZ_NEW(arena, int, request->walk.count);
    for (int place = 0; place < request->walk.count; place++) {
        const lz_node *node = request->walk.items[place];
        const twin *t = &twins[place];
        lz_node **operands = LZ_NEW(arena, lz_node *, node->operand_count);
        for (int i = 0; i < node->operand_count; i++)
            operands[i] = walk.items[moved[node->operands[i]->place]];
        if (t->first)
            append_twin(arena, &walk, node, t, walk.items[moved[t->first->place]]);
        else
            append(arena, &walk, node, node->op, operands, node->operand_count);
        moved[place] = walk.count - 1;
    }
    lz_output *outputs =
        lz_arena_copy(arena, request->outputs, sizeof(lz_output) * request->output_count);
    for (int i = 0; i < request->output_count; i++)
        outputs[i].value = walk.items[moved[outputs[i].value->place]];
    lz_request *shared = lz_arena_copy(arena, request, sizeof *request);
    shared->walk = walk;
    shared->outputs = outputs;
    *places = moved;
    return shared;
}
