#include "codegen/cuda/forms.h"

#include "base/numbers.h"

#include <string.h>

// Counting

static int64_t base_of(const lz_emitter *e, lz_digit digit) {
    return lz_divide_up(e->kernel->loops[digit.loop].extent, digit.scale);
}

const char *lz_count_of(lz_emitter *e, const lz_digit *digits, int count) {
    if (count == 0)
        return "1";
    if (count == 1 && digits[0].scale == 1)
        return lz_extent(e, digits[0].loop);
    lz_text identity = {.arena = e->arena};
    int64_t product = 1;
    for (int d = 0; d < count; d++) {
        lz_append(&identity, "%d/%d ", digits[d].loop, digits[d].scale);
        product = lz_capped_product(product, base_of(e, digits[d]));
    }
    return lz_lift_index(&e->writer, "count", identity.chars, product);
}

const char *lz_digits_of(lz_emitter *e, const char *number, const lz_digit *digits, int count) {
    lz_writer *w = &e->writer;
    lz_text lines = {.arena = e->arena};
    for (int d = count - 1; d >= 0; d--) {
        const lz_digit digit = digits[d];
        const char *value = number;
        if (d > 0) {
            const char *rest = lz_fresh(w, "rest");
            const char *identity = lz_string(e->arena, "%d/%d", digit.loop, digit.scale);
            lz_append(&lines, "const %s %s = %s;\n", w->index_type, rest,
                      lz_quotient(w, number, identity, base_of(e, digit)));
            value = lz_string(e->arena, digit.scale > 1 ? "(%s - %s * %s)" : "%s - %s * %s", number,
                              rest, lz_count_of(e, &digit, 1));
            number = rest;
        }
        const char *name = digit.name ? digit.name : lz_string(e->arena, "i%d", digit.loop);
        lz_append(&lines, digit.scale > 1 ? "const %s %s = %s * %d;\n" : "const %s %s = %s;\n",
                  w->index_type, name, value, digit.scale);
    }
    return lines.chars;
}

static lz_digit *digits_of_sweep(lz_emitter *e, const lz_cuda_sweep *sweep) {
    lz_digit *digits = LZ_NEW(e->arena, lz_digit, sweep->loops.count);
    for (int d = 0; d < sweep->loops.count; d++) {
        const int loop = sweep->loops.items[d];
        digits[d] = (lz_digit){loop, loop == sweep->lanes.loop ? sweep->lanes.count : 1, NULL};
    }
    return digits;
}

static const char *items_of(lz_emitter *e, const lz_cuda_sweep *sweep) {
    return lz_count_of(e, digits_of_sweep(e, sweep), sweep->loops.count);
}

static const char *locate(lz_emitter *e, const lz_cuda_sweep *sweep, const char *item) {
    return lz_digits_of(e, item, digits_of_sweep(e, sweep), sweep->loops.count);
}

// A single loop is counted by its own counter, and several by the number of the item.
typedef struct counter {
    const char *name, *end;
    int unit; // from one item to the next
} counter;

static counter counter_for(lz_emitter *e, const lz_cuda_sweep *sweep) {
    if (sweep->loops.count != 1)
        return (counter){lz_fresh(&e->writer, "item"), items_of(e, sweep), 1};
    const lz_digit digit = digits_of_sweep(e, sweep)[0];
    return (counter){lz_string(e->arena, "i%d", digit.loop), lz_extent(e, digit.loop), digit.scale};
}

static const char *times(lz_emitter *e, const char *factor, int n) {
    return n == 1 || !strcmp(factor, "0") ? factor : lz_string(e->arena, "%s * %d", factor, n);
}

// A thread's first item, when blocks take `round` items each.
static const char *first_of(lz_emitter *e, counter c, const char *block, int round,
                            const char *thread) {
    const char *own = times(e, thread, c.unit);
    return block ? lz_string(e->arena, "%s + %s", times(e, block, round * c.unit), own) : own;
}

static bool is_ragged(const lz_emitter *e, const lz_lane_set *lanes) {
    return lanes->count > 1 && e->kernel->loops[lanes->loop].extent % lanes->count != 0;
}

// A frame whose chunks start at `first` and are `apart` items apart. A lone chunk is at the
// counter.
static lz_frame frame_of(lz_emitter *e, const lz_cuda_sweep *sweep, counter c, const char *first,
                         int apart) {
    lz_frame frame = {
        .lanes = &sweep->lanes, .chunks = sweep->chunks, .ragged = is_ragged(e, &sweep->lanes)};
    if (sweep->chunks > 1)
        frame.exists = lz_string(e->arena, "const %s %s = %s + %s; %s < %s", e->writer.index_type,
                                 c.name, first, times(e, "r", apart * c.unit), c.name, c.end);
    if (sweep->loops.count > 1)
        frame.locate = locate(e, sweep, c.name);
    return frame;
}

// Reductions

const char *lz_accumulator_type(lz_emitter *e, int reduction) {
    const lz_instruction *all = e->kernel->instructions, *in = &all[reduction];
    if (in->code == LZ_IR_REDUCE)
        return lz_machine_type(in->dtype);
    return lz_string(e->arena, "lz_ranked<%s, %s>", lz_machine_type(all[in->operands[0]].dtype),
                     e->writer.index_type);
}

// If no value beats an arg reduction's identity, all are equal to it and the first place is right.
static const char *identity_of(lz_emitter *e, int reduction) {
    const lz_instruction *all = e->kernel->instructions, *in = &all[reduction];
    const lz_dtype dtype = all[in->operands[0]].dtype;
    const char *literal = lz_literal(e->arena, dtype, lz_identity(in->combine, dtype));
    return in->code == LZ_IR_REDUCE ? literal : lz_string(e->arena, "{%s, 0}", literal);
}

// A reduction under way: one value, or one for each lane of the sweep that it sits in.
typedef struct total {
    int reduction, lanes;
    const char *name;
    const char *lost; // of a compensated sum
} total;

static const char *in_lane(lz_emitter *e, const total *t, const char *name) {
    return lz_string(e->arena, "%s%s", name, lz_subscript_for(t->lanes, "[l]"));
}

static const char *declare_like(lz_emitter *e, const total *t, const char *prefix) {
    const char *name = lz_fresh(&e->writer, prefix), *type = lz_accumulator_type(e, t->reduction);
    const char *identity = identity_of(e, t->reduction);
    if (t->lanes == 1)
        lz_line(&e->writer, "%s %s = %s;", type, name, identity);
    else if (e->kernel->instructions[t->reduction].combine == LZ_COMBINE_ADD)
        lz_line(&e->writer, "%s %s[%d] = {};", type, name, t->lanes);
    else
        lz_line(&e->writer, "%s %s[%d];\nlz_fill(%s, %s);", type, name, t->lanes, name, identity);
    return name;
}

static const char *word_for(const lz_instruction *reduction) {
    const bool ranked = reduction->code == LZ_IR_ARG_REDUCE;
    switch (reduction->combine) {
    case LZ_COMBINE_ADD: return "sum";
    case LZ_COMBINE_MULTIPLY: return "product";
    case LZ_COMBINE_MAXIMUM: return ranked ? "argmax" : "max";
    case LZ_COMBINE_MINIMUM: return ranked ? "argmin" : "min";
    }
    __builtin_unreachable();
}

static total start_total(lz_emitter *e, int reduction, int lanes, bool looped) {
    const lz_instruction *in = &e->kernel->instructions[reduction];
    total t = {.reduction = reduction, .lanes = lanes};
    t.name = declare_like(e, &t, word_for(in));
    if (looped && in->combine == LZ_COMBINE_ADD && lz_is_kind(in->dtype, LZ_KIND_FLOAT))
        t.lost = declare_like(e, &t, "lost");
    lz_names *names = &e->names[reduction];
    names->accumulator = in_lane(e, &t, t.name);
    names->value = in->code == LZ_IR_REDUCE
                       ? names->accumulator
                       : lz_string(e->arena, "int64_t(%s.place)", names->accumulator);
    return t;
}

// The threads that share a pass are `near` apart in the block.
typedef struct team {
    const char *member;
    int size, near;
} team;

static const team alone = {"0", 1, 1};

static void combine_over(lz_emitter *e, const total *t, team sharing) {
    const char *type = lz_accumulator_type(e, t->reduction);
    if (sharing.size > 1)
        lz_line(&e->writer, "lz_combine<%d, %d, %d>(%s%s, [](%s a, %s b) { return %s; });",
                sharing.near, sharing.near * sharing.size, t->lanes, t->lanes > 1 ? "" : "&",
                t->name, type, type, lz_combining(&e->kernel->instructions[t->reduction]));
}

// Passes

typedef struct nesting {
    lz_emitter *e;
    total *totals; // by instruction
} nesting;

static void print_statements(const nesting *n, const lz_cuda_sweep *sweep, lz_frame frame);

// A long sum adds up each round's few terms first, and then compensates for what adding those
// loses.
static void print_round(const nesting *n, const lz_cuda_sweep *sweep, lz_frame frame) {
    lz_emitter *e = n->e;
    LZ_ARRAY(const total *) sums = {0};
    for (int s = 0; s < sweep->statements.count; s++) {
        const lz_statement *statement = &sweep->statements.items[s];
        if (statement->action != LZ_ACCUMULATE || !n->totals[statement->instruction].lost)
            continue;
        const total *t = &n->totals[statement->instruction];
        e->names[t->reduction].accumulator = in_lane(e, t, declare_like(e, t, "terms"));
        LZ_PUSH(e->arena, sums, t);
    }
    print_statements(n, sweep, frame);
    if (sums.count == 0)
        return;
    const lz_frame whole = {.lanes = &(lz_lane_set){.count = sums.items[0]->lanes}};
    lz_open_lanes(e, &whole);
    for (int k = 0; k < sums.count; k++) {
        const total *t = sums.items[k];
        lz_line(&e->writer, "lz_add_compensated(%s, %s, %s);", in_lane(e, t, t->name),
                in_lane(e, t, t->lost), e->names[t->reduction].accumulator);
    }
    lz_close_lanes(e, &whole);
}

static void declare_kept(lz_emitter *e, const lz_cuda_sweep *sweep) {
    for (int k = 0; k < sweep->innermost->kept.count; k++) {
        const int i = sweep->innermost->kept.items[k];
        const char *name = lz_fresh(&e->writer, "kept");
        lz_line(&e->writer, "%s %s%s%s;", lz_machine_type(e->kernel->instructions[i].dtype), name,
                lz_dimension(e, sweep->chunks), lz_dimension(e, sweep->lanes.count));
        e->names[i].kept =
            lz_string(e->arena, "%s%s%s", name, lz_subscript_for(sweep->chunks, "[r]"),
                      lz_subscript_for(sweep->lanes.count, "[l]"));
    }
}

static void print_single_round(const nesting *n, const lz_cuda_sweep *sweep, team sharing) {
    lz_emitter *e = n->e;
    declare_kept(e, sweep);
    const counter c = counter_for(e, sweep);
    const char *first = first_of(e, c, NULL, 0, sharing.member);
    lz_frame frame = frame_of(e, sweep, c, first, sharing.size);
    if (sweep->chunks == 1)
        frame.exists = lz_string(e->arena, "const %s %s = %s; %s < %s", e->writer.index_type,
                                 c.name, first, c.name, c.end);
    print_statements(n, sweep, frame);
}

// Slices take rounds in turn, so that together they move through memory in order.
static void print_rounds(const nesting *n, const lz_cuda_sweep *sweep, team sharing, bool sliced) {
    lz_emitter *e = n->e;
    const counter c = counter_for(e, sweep);
    const int round = sweep->chunks * sharing.size;
    const char *first = sweep->chunks > 1 ? lz_fresh(&e->writer, "first") : c.name;
    lz_line(&e->writer, "#pragma unroll 1\nfor (%s %s = %s; %s < %s%s; %s += %s%d) {",
            e->writer.index_type, first,
            first_of(e, c, sliced ? "blockIdx.y" : NULL, round, sharing.member), first, c.end,
            e->watches ? " && watch.goes_on()" : "", first, sliced ? "gridDim.y * " : "",
            round * c.unit);
    print_round(n, sweep, frame_of(e, sweep, c, first, sharing.size));
    lz_line(&e->writer, "}");
}

static void print_pass(const nesting *n, const lz_statement *pass, const lz_cuda_sweep *sweep,
                       int lanes, team sharing, bool sliced) {
    const bool looped = !sweep->once || sliced;
    for (int k = 0; k < pass->reductions.count; k++)
        n->totals[pass->reductions.items[k]] =
            start_total(n->e, pass->reductions.items[k], lanes, looped);
    if (looped)
        print_rounds(n, sweep, sharing, sliced);
    else
        print_single_round(n, sweep, sharing);
    for (int k = 0; k < pass->reductions.count; k++)
        combine_over(n->e, &n->totals[pass->reductions.items[k]], sharing);
}

// The number of statements from `start` that come before the next pass.
static int run_length(const lz_cuda_sweep *sweep, int start) {
    int end = start;
    while (end < sweep->statements.count && sweep->statements.items[end].action != LZ_PASS)
        end++;
    return end - start;
}

// With any passes run by the thread alone.
static void print_statements(const nesting *n, const lz_cuda_sweep *sweep, lz_frame frame) {
    for (int s = 0; s < sweep->statements.count; s++) {
        const int length = run_length(sweep, s);
        frame.continues = s + length < sweep->statements.count;
        lz_print_run(n->e, &frame, &sweep->statements.items[s], length);
        frame.locate = NULL;
        s += length;
        if (frame.continues) {
            const lz_statement *pass = &sweep->statements.items[s];
            const lz_cuda_sweep inner = lz_plan_pass(n->e->survey, pass->body, frame.lanes);
            print_pass(n, pass, &inner, frame.lanes->count, alone, false);
        }
    }
}

// The map form

// A thread's chunks lie one below another, so the rows that they share are read once.
static lz_frame open_stacked(lz_emitter *e, lz_grid grid) {
    const lz_cuda_sweep *top = &e->mapping->top;
    lz_writer *w = &e->writer;
    lz_digit *digits = digits_of_sweep(e, top), *rows = &digits[top->loops.count - 2];
    *rows = (lz_digit){rows->loop, top->chunks, "band"};
    lz_line(w, "const %s item = %s * %d + threadIdx.x;\nif (item >= %s) return;", w->index_type,
            lz_block_number(w), grid.x, lz_count_of(e, digits, top->loops.count));
    lz_line(w, "%s", lz_digits_of(e, "item", digits, top->loops.count));
    const char *exists = lz_string(e->arena, "const %s i%d = band + r; i%d < %s", w->index_type,
                                   rows->loop, rows->loop, lz_extent(e, rows->loop));
    return (lz_frame){.lanes = &top->lanes,
                      .chunks = top->chunks,
                      .exists = exists,
                      .ragged = is_ragged(e, &top->lanes)};
}

static lz_frame open_map(lz_emitter *e, lz_grid grid) {
    const lz_cuda_sweep *top = &e->mapping->top;
    lz_writer *w = &e->writer;
    if (e->mapping->stacked)
        return open_stacked(e, grid);
    const counter c = counter_for(e, top);
    const char *first = top->chunks > 1 ? "first" : c.name;
    lz_line(w, "const %s %s = %s;", w->index_type, first,
            first_of(e, c, lz_block_number(w), grid.x * top->chunks, "threadIdx.x"));
    if (top->chunks == 1)
        lz_line(w, "if (%s >= %s) return;", c.name, c.end);
    return frame_of(e, top, c, first, grid.x);
}

// The row and column forms

// Gives each team its item. A row's team ends together, but a column's shares barriers with others,
// so past the end it repeats the last item and stores nothing.
static team open_teams(lz_emitter *e, lz_grid grid) {
    const lz_cuda_sweep *top = &e->mapping->top;
    lz_writer *w = &e->writer;
    const char *block = lz_block_number(w);
    const bool rows = e->mapping->form == LZ_FORM_ROW;
    if (!rows) {
        lz_line(w, "const %s column = %s * %d + threadIdx.x;", w->index_type, block, grid.x);
        lz_line(w, "const %s item = min(column, %s - 1);", w->index_type, items_of(e, top));
    } else if (grid.y > 1) {
        lz_line(w, "const %s item = %s * %d + threadIdx.y;", w->index_type, block, grid.y);
    } else {
        lz_line(w, "const %s item = %s;", w->index_type, block);
    }
    if (rows && (grid.y > 1 || e->survey->wide))
        lz_line(w, "if (item >= %s) return;", items_of(e, top));
    if (top->loops.count)
        lz_line(w, "%s", locate(e, top, "item"));
    return rows ? (team){"threadIdx.x", grid.x, 1} : (team){"threadIdx.y", grid.y, grid.x};
}

// Lets only the threads with something to store go on.
static void keep_storers(lz_emitter *e, team sharing, bool one_each) {
    const bool columns = e->mapping->form == LZ_FORM_COLUMN;
    if (one_each)
        lz_line(&e->writer, "if (%s != 0%s) return;", sharing.member,
                columns ? " || column != item" : "");
    else if (columns)
        lz_line(&e->writer, "if (column != item) return;");
}

static const char *partial_of(lz_emitter *e, const total *t, const char *slice) {
    const char *place = lz_string(e->arena, "%s * %s + item", slice, items_of(e, &e->mapping->top));
    return lz_string(e->arena, t->lanes > 1 ? "%s[(%s) * %d]" : "%s[%s]",
                     e->names[t->reduction].partials, place, t->lanes);
}

static int partial_width(const lz_emitter *e, const total *t) {
    return (int)lz_lesser(t->lanes,
                          LZ_VECTOR_BYTES / lz_accumulator_bytes(e->survey, t->reduction));
}

static void store_partials(const nesting *n) {
    lz_emitter *e = n->e;
    for (int i = 0; i < e->kernel->instruction_count; i++) {
        const total *t = &n->totals[i];
        if (e->names[i].partials && t->lanes > 1)
            lz_line(&e->writer, "lz_store<%d>(&%s, %s);", partial_width(e, t),
                    partial_of(e, t, "blockIdx.y"), t->name);
        else if (e->names[i].partials)
            lz_line(&e->writer, "%s = %s;", partial_of(e, t, "blockIdx.y"), t->name);
    }
}

static void print_teams(const nesting *n, lz_grid grid) {
    lz_emitter *e = n->e;
    const lz_mapping *mapping = e->mapping;
    const lz_cuda_sweep *top = &mapping->top, *pass_sweep = mapping->passes.items;
    const team sharing = open_teams(e, grid);
    lz_frame frame = {.lanes = &top->lanes, .chunks = 1};
    for (int s = 0; s < top->statements.count; s++) {
        const int length = run_length(top, s);
        frame.continues = s + length < top->statements.count;
        if (!frame.continues)
            keep_storers(e, sharing, true);
        lz_print_run(e, &frame, &top->statements.items[s], length);
        s += length;
        if (!frame.continues)
            break;
        const lz_statement *pass = &top->statements.items[s];
        const bool stores = pass->reductions.count == 0;
        lz_line(&e->writer, "\n");
        if (stores)
            keep_storers(e, sharing, false);
        print_pass(n, pass, pass_sweep++, top->lanes.count, sharing,
                   mapping->split || (stores && grid.slices > 1));
    }
    store_partials(n);
}

void lz_print_sweeps(lz_emitter *e, lz_grid grid) {
    const nesting n = {e, LZ_NEW(e->arena, total, e->kernel->instruction_count)};
    if (e->mapping->form == LZ_FORM_MAP)
        print_statements(&n, &e->mapping->top, open_map(e, grid));
    else
        print_teams(&n, grid);
}

// Finishing a split reduction

static void add_partial(lz_emitter *e, const total *t, const lz_frame *frame) {
    const char *partial = partial_of(e, t, "slice");
    if (t->lanes > 1) {
        const char *name = lz_fresh(&e->writer, "x");
        const char *type = lz_pack_type(e->arena, lz_accumulator_type(e, t->reduction), t->lanes,
                                        partial_width(e, t));
        lz_line(&e->writer, "%s %s;\n%s.load(&%s);", type, name, name, partial);
        partial = in_lane(e, t, name);
    }
    const char *operands[3] = {in_lane(e, t, t->name), partial};
    lz_open_lanes(e, frame);
    lz_line(
        &e->writer, "%s = %s;", operands[0],
        lz_substitute(e->arena, lz_combining(&e->kernel->instructions[t->reduction]), operands));
    lz_close_lanes(e, frame);
}

void lz_print_finish(lz_emitter *e, lz_grid grid) {
    const lz_cuda_sweep *top = &e->mapping->top;
    const lz_frame frame = {.lanes = &top->lanes, .chunks = 1};
    const team sharing = open_teams(e, grid);
    LZ_ARRAY(total) totals = {0};
    for (int i = 0; i < e->kernel->instruction_count; i++)
        if (e->names[i].partials)
            LZ_PUSH(e->arena, totals, start_total(e, i, top->lanes.count, false));

    const char *slices = lz_lift(&e->writer, "slices", NULL, LZ_INT32,
                                 (lz_word){.u64 = (uint64_t)e->mapping->grid.slices});
    lz_line(&e->writer, "#pragma unroll 4\nfor (int slice = %s; slice < %s; slice += %d) {",
            sharing.member, slices, sharing.size);
    for (int k = 0; k < totals.count; k++)
        add_partial(e, &totals.items[k], &frame);
    lz_line(&e->writer, "}");
    for (int k = 0; k < totals.count; k++)
        combine_over(e, &totals.items[k], sharing);

    keep_storers(e, sharing, true);
    LZ_ARRAY(lz_statement) rest = {0};
    for (int s = 0; s < top->statements.count; s++)
        if (top->statements.items[s].action != LZ_PASS)
            LZ_PUSH(e->arena, rest, top->statements.items[s]);
    lz_print_run(e, &frame, rest.items, rest.count);
}
