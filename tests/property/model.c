#include "model.h"

#include "graph/dtype.h"

#include <math.h>
#include <stdio.h>

static double draw_real(model *m, lz_dtype dtype) {
    static const double SPECIAL[] = {NAN, INFINITY, -INFINITY, -0.0, -0.0};
    const bool inexact = lz_is_kind(dtype, LZ_INEXACT);
    if (m->special && inexact && one_in(&m->dice, 100))
        return PICK_FROM(&m->dice, SPECIAL);
    return pick(&m->dice, -m->largest, m->largest) / (m->fractions && inexact ? 3.0 : 1);
}

static number draw_number(model *m, lz_dtype dtype) {
    const double re = draw_real(m, dtype);
    return number_of(re, lz_is_kind(dtype, LZ_KIND_COMPLEX) ? draw_real(m, dtype) : 0);
}

void fill_block(model *m, block *b) {
    for (int bank = 0; bank < 2; bank++)
        for (int64_t i = 0; i < b->count; i++)
            store_number(block_element(b, bank, i), b->dtype, draw_number(m, b->dtype));
    upload_block(b);
}

static void read_window(const window *w, array *out) {
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] = load_number(window_element(w, out, i), w->block->dtype);
}

static lz_tensor *make_constant(model *m, array *out) {
    const number value = draw_number(m, m->dtype);
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        out->elements[i] = value;
    lz_tensor *scalar = lz_is_kind(m->dtype, LZ_KIND_COMPLEX)
                            ? lz_complex(m->ctx, creal(value), cimag(value))
                            : lz_float(m->ctx, creal(value));
    return lz_full(scalar, m->dtype, out->shape, out->rank);
}

static lz_tensor *make_copy(model *m, lz_dtype dtype, array *out) {
    static number packed[MOST_ELEMENTS];
    for (int64_t i = 0, size = size_of(out); i < size; i++)
        store_number((char *)packed + i * lz_dtypes[dtype].size, dtype,
                     out->elements[i] = draw_number(m, dtype));
    return lz_from_data(m->ctx, packed, dtype, out->shape, out->rank);
}

static lz_tensor *make_loan(model *m, lz_dtype dtype, recipe *r, array *out) {
    r->window = draw_strides(&m->dice, out, r->writable);
    move_window(&m->dice, &r->window, new_block(&m->dice, m->ctx, dtype, &r->window));
    fill_block(m, r->window.block);
    read_window(&r->window, out);
    return lend(&r->window, out, r->writable ? LZ_ACCESS_WRITE : LZ_ACCESS_READ);
}

// Gives the next array, whose shape is set, its elements.
static int add_leaf(model *m) {
    static const origin ORIGINS[] = {CONSTANT, COPIED,   VARIABLE, VARIABLE,
                                     BORROWED, BORROWED, BORROWED, BORROWED};
    static const lz_dtype NARROW[] = {LZ_INT8, LZ_INT16, LZ_INT32, LZ_FLOAT16};
    array *out = &m->arrays[m->count];
    recipe *r = &m->recipes[m->count];
    *r = (recipe){.origin = PICK_FROM(&m->dice, ORIGINS)};
    lz_dtype dtype = one_in(&m->dice, 5) ? PICK_FROM(&m->dice, NARROW) : m->dtype;
    if (lz_is_kind(m->dtype, LZ_EXACT) && dtype == LZ_FLOAT16)
        dtype = m->dtype;
    r->writable = dtype == m->dtype &&
                  (r->origin == VARIABLE || (r->origin == BORROWED && one_in(&m->dice, 2)));
    if (r->origin == CONSTANT)
        r->leaf = make_constant(m, out);
    else if (r->origin == BORROWED)
        r->leaf = make_loan(m, dtype, r, out);
    else
        r->leaf = make_copy(m, dtype, out);
    if (r->origin == VARIABLE)
        r->leaf = lz_variable(r->leaf);
    out->tensor = lz_astype(r->leaf, m->dtype);
    return m->count++;
}

// A second operand that broadcasts to x: mostly a recent array if one does, or else a new leaf.
static int partner(model *m, const array *x) {
    for (int i = one_in(&m->dice, 4) ? -1 : m->count - 1; i >= 0; i--)
        if (broadcasts_to(&m->arrays[i], x) && !one_in(&m->dice, 3))
            return i;
    if (m->count >= MOST_ARRAYS / 2)
        return (int)(x - m->arrays);
    array *fresh = &m->arrays[m->count];
    shape_like(fresh, x);
    for (int axis = 0; axis < x->rank; axis++)
        fresh->shape[axis] = one_in(&m->dice, 3) ? 1 : x->shape[axis];
    return add_leaf(m);
}

static bool follow(model *m, const recipe *r, array *out) {
    dice dice = r->dice;
    const operands in = {m->ctx,           &dice,  m->dtype, m->most_size, &m->arrays[r->x],
                         &m->arrays[r->y], r->axis};
    if (!r->step->take(&in, out))
        return false;
    out->tensor = lz_astype(out->tensor, m->dtype);
    return is_small(out);
}

static bool try_step(model *m, const step *how, int from) {
    const array *x = &m->arrays[from];
    recipe r = {COMPUTED, how, from, .y = how->binary ? partner(m, x) : from};
    r.axis = pick(&m->dice, 0, x->rank - 1);
    r.dice.state = roll_bits(&m->dice);
    if (!follow(m, &r, &m->arrays[m->count]))
        return false;
    m->recipes[m->count++] = r;
    return true;
}

static void plant(model *m) {
    static const int64_t LENGTHS[] = {1,  2,  2,  3,  3,  4,   5,   8,   16,  17,
                                      32, 33, 64, 64, 70, 128, 130, 192, 515, 1024};
    array *first = &m->arrays[0];
    do {
        first->rank = PICK_FROM(&m->dice, ((int[]){1, 2, 2, 2, 3, 3, 4}));
        for (int axis = 0; axis < first->rank; axis++)
            first->shape[axis] = PICK_FROM(&m->dice, LENGTHS);
    } while (size_of(first) > m->most_size);
    add_leaf(m);
}

void grow_model(model *m) {
    static const lz_dtype DTYPES[] = {LZ_FLOAT32, LZ_FLOAT32,   LZ_FLOAT32,
                                      LZ_FLOAT64, LZ_FLOAT64,   LZ_INT32,
                                      LZ_INT64,   LZ_COMPLEX64, LZ_COMPLEX128};
    dice *d = &m->dice;
    m->dtype = PICK_FROM(d, DTYPES);
    m->most_size = PICK_FROM(d, ((int[]){200, 200, 600, 600, 1500, MOST_ELEMENTS}));
    m->largest = one_in(d, 3) ? 40 : 3;
    m->special = one_in(d, 4);
    m->count = 0;
    plant(m);
    const step_kind kind = one_in(d, 3) ? REDUCING : one_in(d, 2) ? IN_NETWORKS : ANY_STEP;
    for (int steps = pick(d, 1, one_in(d, 2) ? 4 : 12); steps;) {
        const int from = one_in(d, 4) ? pick(d, 0, m->count - 1) : m->count - 1;
        steps -= try_step(m, draw_step(d, kind), from);
    }
}

int add_successor(model *m, int array) {
    while (!try_step(m, draw_step(&m->dice, SHAPE_KEEPING), array)) {
    }
    return m->count - 1;
}

static bool has_one_for_each_row(const array *totals, const array *x) {
    if (totals->rank != x->rank || size_of(totals) >= size_of(x))
        return false;
    int64_t rows = 1;
    for (int axis = 0; axis < x->rank && totals->shape[axis] == x->shape[axis]; axis++)
        rows *= x->shape[axis];
    return rows == size_of(totals);
}

int add_row_totals(model *m, int array) {
    for (int tries = 0; tries < 20; tries++) {
        if (!try_step(m, draw_step(&m->dice, REDUCING), array))
            continue;
        if (has_one_for_each_row(&m->arrays[m->count - 1], &m->arrays[array]))
            return m->count - 1;
        m->count--;
    }
    return array;
}

void free_model(model *m) {
    for (int i = 0; i < m->count; i++)
        if (m->recipes[i].origin == BORROWED)
            free_block(m->recipes[i].window.block);
}

bool replay_model(model *m) {
    for (int i = 0; i < m->count; i++) {
        const recipe *r = &m->recipes[i];
        if (r->origin == BORROWED)
            read_window(&r->window, &m->arrays[i]);
        else if (r->origin == COMPUTED && !follow(m, r, &m->arrays[i]))
            return false;
    }
    return true;
}

void tell_story(const model *m, char *text, size_t size) {
    static const char *const ORIGINS[] = {"", "constant", "copy", "variable", "loan"};
    FILE *out = fmemopen(text, size, "w");
    for (int i = 0; i < m->count; i++) {
        const recipe *r = &m->recipes[i];
        if (r->origin == COMPUTED)
            fprintf(out, "\n  %d = %s(%d, %d, axis %d)", i, r->step->name, r->x, r->y, r->axis);
        else
            fprintf(out, "\n  %d = %s %s", i, lz_dtype_name(lz_dtype_of(r->leaf)),
                    ORIGINS[r->origin]);
        for (int axis = 0; axis < m->arrays[i].rank; axis++)
            fprintf(out, "%s%lld", axis ? "," : " [", (long long)m->arrays[i].shape[axis]);
        fputc(']', out);
    }
    fclose(out);
}
