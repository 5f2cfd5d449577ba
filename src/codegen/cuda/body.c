// Straight-line code is printed in this order, so that all chunks' loads are in flight together:
//
//   for each chunk r: load its packs
//   for each chunk r:
//       compute what is the same in all lanes
//       for each lane l: compute the rest, and put results into packs
//       store those packs
#include "codegen/cuda/body.h"

#include <assert.h>
#include <stdlib.h>

typedef struct printer {
    lz_emitter *e;
    lz_writer *w;
    const lz_frame *frame;
    const char **packs; // by access: the variable that holds its pack, or NULL
    bool in_lanes;      // the loop over lanes is open
} printer;

const char *lz_dimension(lz_emitter *e, int count) {
    return count > 1 ? lz_string(e->arena, "[%d]", count) : "";
}

const char *lz_subscript_for(int count, const char *subscript) {
    return count > 1 ? subscript : "";
}

const char *lz_extent(lz_emitter *e, int loop) {
    return lz_lift_index(&e->writer, lz_string(e->arena, "n%d", loop), NULL,
                         e->kernel->loops[loop].extent);
}

const char *lz_combining(const lz_instruction *reduction) {
    if (reduction->code == LZ_IR_ARG_REDUCE)
        return reduction->combine == LZ_COMBINE_MAXIMUM ? "lz_first_maximum(a, b)"
                                                        : "lz_first_minimum(a, b)";
    if (reduction->dtype == LZ_FLOAT32 && reduction->combine == LZ_COMBINE_MAXIMUM)
        return "lz_fold_maximum(a, b)";
    if (reduction->dtype == LZ_FLOAT32 && reduction->combine == LZ_COMBINE_MINIMUM)
        return "lz_fold_minimum(a, b)";
    const lz_dtype dtype = reduction->dtype == LZ_BOOL ? LZ_INT32 : reduction->dtype;
    return lz_spelling((lz_primitive){lz_combining_op(reduction->combine), dtype, dtype});
}

void lz_open_chunks(lz_emitter *e, const lz_frame *frame) {
    if (frame->chunks > 1)
        lz_line(&e->writer, "#pragma unroll\nfor (int r = 0; r < %d; r++) {", frame->chunks);
    if (frame->guard)
        lz_line(&e->writer, "if (%s) {", frame->guard);
    if (frame->counters)
        lz_line(&e->writer, "%s", frame->counters);
    if (frame->ragged)
        lz_line(&e->writer, "const int lanes = min(%s - i%d, %d%s);",
                lz_extent(e, frame->lanes->loop), frame->lanes->loop, frame->lanes->count,
                e->survey->wide ? "LL" : "");
}

void lz_close_chunks(lz_emitter *e, const lz_frame *frame) {
    for (int open = (frame->chunks > 1) + (frame->guard != NULL); open > 0; open--)
        lz_line(&e->writer, "}");
}

void lz_open_lanes(lz_emitter *e, const lz_frame *frame) {
    if (frame->lanes->count > 1)
        lz_line(&e->writer, "#pragma unroll\nfor (int l = 0; l < %d; l++) {%s", frame->lanes->count,
                frame->ragged ? "\nif (l >= lanes) break;" : "");
}

void lz_close_lanes(lz_emitter *e, const lz_frame *frame) {
    if (frame->lanes->count > 1)
        lz_line(&e->writer, "}");
}

static const char *numbered(const printer *p, int number) {
    return lz_string(p->e->arena, "%d", number);
}

// Constants become parameters when they are first used.
static const char *value_of(const printer *p, int i) {
    const lz_instruction *in = &p->e->kernel->instructions[i];
    if (in->code == LZ_IR_CONSTANT)
        return lz_lift(p->w, "c", numbered(p, i), in->dtype, in->value);
    if (in->code == LZ_IR_PARAMETER)
        return lz_lift_parameter(p->w, "c", numbered(p, i), in->dtype, in->parameter);
    assert(p->e->names[i].value);
    return p->e->names[i].value;
}

// Indices

static const char *counter_of(const printer *p, int loop) {
    const bool stepped = p->in_lanes && loop == p->frame->lanes->loop;
    return lz_string(p->e->arena, stepped ? "(i%d + l)" : "i%d", loop);
}

// An expression for an index's terms, plus `offset` unless that is NULL. The atoms must be declared
// already. Coefficients of 1 or `span`, of either sign, make accesses contiguous and are written as
// literals. All others become parameters, so that other strides share the source.
static const char *sum_of(const printer *p, int index, int span, const char *offset) {
    const lz_instruction *all = p->e->kernel->instructions, *in = &all[index];
    lz_text text = {.arena = p->e->arena};
    for (int t = 0; t < in->term_count; t++) {
        const lz_term term = in->terms[t];
        const char *atom = all[term.atom].code == LZ_IR_VARIABLE
                               ? counter_of(p, all[term.atom].loop)
                               : p->e->names[term.atom].value;
        const int64_t size = llabs(term.coefficient);
        const bool shown = size == 1 || size == span, minus = shown && term.coefficient < 0;
        lz_append(&text, "%s%s", minus ? (t ? " - " : "-") : t ? " + " : "", atom);
        if (!shown) {
            const char *identity =
                lz_string(p->e->arena, "%d %d", p->e->survey->facts[index].family, t);
            lz_append(&text, " * %s", lz_lift_index(p->w, "stride", identity, term.coefficient));
        } else if (size > 1) {
            lz_append(&text, " * %d", span);
        }
    }
    if (offset || !text.length)
        lz_append(&text, "%s%s", text.length ? " + " : "", offset ? offset : "0");
    return text.chars;
}

static const char *offset_of(const printer *p, int index) {
    return lz_lift_index(p->w, "offset", numbered(p, index),
                         p->e->kernel->instructions[index].offset);
}

static const char *atom_expression(const printer *p, int i) {
    lz_arena *arena = p->e->arena;
    const lz_instruction *in = &p->e->kernel->instructions[i];
    const int a = in->operands[0];
    const char *identity = numbered(p, i);
    const char *operand =
        in->code == LZ_IR_LOADED ? value_of(p, a) : sum_of(p, a, 1, offset_of(p, a));
    if (in->code == LZ_IR_CLAMP || in->code == LZ_IR_LOADED) {
        const char *low = lz_lift_index(p->w, "low", identity, in->low);
        return lz_string(arena, "lz_clamp(%s, %s, %s)", operand, low,
                         lz_lift_index(p->w, "high", identity, in->high));
    }
    const char *quotient = lz_quotient(p->w, operand, identity, in->divisor);
    if (in->code == LZ_IR_QUOTIENT)
        return quotient;
    return lz_string(arena, "%s - %s * %s", operand, quotient,
                     lz_lift_index(p->w, "divisor", identity, in->divisor));
}

// The first atom of an index that the open scope has yet to declare.
static int missing_atom(const printer *p, int index) {
    const lz_instruction *all = p->e->kernel->instructions;
    for (int t = 0; t < all[index].term_count; t++) {
        const int atom = all[index].terms[t].atom;
        if (all[atom].code != LZ_IR_VARIABLE && p->e->names[atom].scope != p->w->scope)
            return atom;
    }
    return LZ_NONE;
}

// Declares the atoms that an index needs, operands first. Each C scope declares them again, since
// their values differ between lanes and between chunks.
static void declare_atoms(const printer *p, int index) {
    const lz_instruction *all = p->e->kernel->instructions;
    for (int atom; (atom = missing_atom(p, index)) != LZ_NONE;) {
        for (int inner; all[atom].code != LZ_IR_LOADED &&
                        (inner = missing_atom(p, all[atom].operands[0])) != LZ_NONE;)
            atom = inner;
        const char *name = lz_fresh(p->w, "k");
        lz_line(p->w, "const %s %s = %s;", p->w->index_type, name, atom_expression(p, atom));
        p->e->names[atom].value = name;
        p->e->names[atom].scope = p->w->scope;
    }
}

static const char *index_of(const printer *p, int index) {
    declare_atoms(p, index);
    return sum_of(p, index, 1, offset_of(p, index));
}

// The index of an access's first member, plus `shift`. A draw's counts from the start of its
// stream. Any other counts from the buffer's pointer, which already includes the origin's offset.
static const char *element_index(const printer *p, const lz_cuda_access *access, int shift) {
    const lz_instruction *all = p->e->kernel->instructions, *first = access->first;
    const int index = first->operands[0];
    const char *offset = NULL;
    if (first->code == LZ_IR_RANDOM) {
        offset = offset_of(p, index);
    } else if (index != p->e->survey->origins[first->buffer]) {
        const int origin = p->e->survey->origins[first->buffer];
        offset = lz_lift_index(p->w, "offset", lz_string(p->e->arena, "%d %d", index, origin),
                               all[index].offset - all[origin].offset);
    }
    declare_atoms(p, index);
    const char *sum = sum_of(p, index, access->span, offset);
    return shift ? lz_string(p->e->arena, "%s %c %d", sum, shift < 0 ? '-' : '+', abs(shift)) : sum;
}

// Accesses

static const lz_cuda_access *access_of(const printer *p, int i) {
    const int number = p->e->survey->facts[i].access;
    return number == LZ_NONE ? NULL : &p->e->survey->accesses.items[number];
}

static const char **pack_of(const printer *p, const lz_cuda_access *access) {
    return &p->packs[access - p->e->survey->accesses.items];
}

static lz_packing packing_of(const printer *p, const lz_cuda_access *access) {
    return lz_pack(p->e->survey, access, p->frame->lanes);
}

// A member of a packed access, in lane l.
static const char *element_of(const printer *p, const lz_cuda_access *access, int member) {
    const lz_packing packing = packing_of(p, access);
    const char *pack = *pack_of(p, access);

    if (packing.step == 0)
        return lz_string(p->e->arena, "%s[%d]", pack, member);
    lz_text text = {.arena = p->e->arena};
    lz_append(&text, "%s[", pack);
    if (packing.step < 0)
        lz_append(&text, "%d - ", packing.count - access->span);
    if (access->span > 1)
        lz_append(&text, "%d * ", access->span);
    lz_append(&text, member ? "l + %d]" : "l]", member);
    return text.chars;
}

static void declare_pack(const printer *p, const lz_cuda_access *access, int chunks) {
    const char *name = lz_fresh(p->w, access->first->code == LZ_IR_STORE ? "y" : "x");
    const lz_packing packing = packing_of(p, access);

    const char *type = lz_stored_type(access->dtype);
    if (access->first->code == LZ_IR_LOAD)
        lz_line(p->w, "%s %s%s;", lz_pack_type(p->e->arena, type, packing.count, packing.width),
                name, lz_dimension(p->e, chunks));
    else
        lz_line(p->w, "%s %s[%d];", type, name, packing.count);
    *pack_of(p, access) = lz_string(p->e->arena, "%s%s", name, lz_subscript_for(chunks, "[r]"));
}

// Fills an access's pack from memory, or stores it.
static void move_pack(const printer *p, const lz_cuda_access *access) {
    lz_arena *arena = p->e->arena;
    const lz_instruction *first = access->first;
    const lz_packing packing = packing_of(p, access);
    const char *pack = *pack_of(p, access);
    const char *member =
        element_index(p, access, packing.step < 0 ? access->span - packing.count : 0);
    if (first->code == LZ_IR_RANDOM) {
        lz_line(p->w, "lz_draw(%s, %s, %s);", pack, value_of(p, first->operands[1]), member);
        return;
    }
    const char *element = lz_string(arena, "%s[%s]", p->e->pointers[first->buffer], member);
    const bool cut = p->frame->ragged && packing.step != 0;
    const char *count = access->span == 1 ? "lanes" : lz_string(arena, "%d * lanes", access->span);
    if (first->code == LZ_IR_STORE && cut)
        lz_line(p->w, "lz_store_first<%d>(&%s, %s, %s);", packing.width, element, pack, count);
    else if (first->code == LZ_IR_STORE)
        lz_line(p->w, "lz_store<%d>(&%s, %s);", packing.width, element, pack);
    else if (cut)
        lz_line(p->w, "lz_load_first(%s, &%s, %s);", pack, element, count);
    else
        lz_line(p->w, "%s.load(&%s);", pack, element);
}

static void print_loads(const printer *p, const lz_cuda_access *const *accesses, int count) {
    for (int a = 0; a < count; a++)
        if (!*pack_of(p, accesses[a]))
            declare_pack(p, accesses[a], p->frame->chunks);
    lz_open_chunks(p->e, p->frame);
    for (int a = 0; a < count; a++)
        move_pack(p, accesses[a]);
    lz_close_chunks(p->e, p->frame);
}

static printer printer_for(lz_emitter *e, const lz_frame *frame) {
    return (printer){e, &e->writer, frame,
                     LZ_NEW(e->arena, const char *, e->survey->accesses.count), false};
}

void lz_print_loads(lz_emitter *e, const lz_frame *frame, const lz_cuda_access *const *accesses,
                    int count) {
    const printer p = printer_for(e, frame);
    print_loads(&p, accesses, count);
    for (int a = 0; a < count; a++)
        for (int m = 0; m < accesses[a]->span; m++)
            e->names[accesses[a]->members[m]].value =
                lz_widened(e->arena, accesses[a]->dtype, element_of(&p, accesses[a], m));
}

// A statement's access, if it can be packed and has no pack yet. A tiled load needs none.
static const lz_cuda_access *unpacked_access(const printer *p, const lz_statement *statement) {
    const lz_cuda_access *access = access_of(p, statement->instruction);
    const bool pending = access && statement->action == LZ_COMPUTE && !*pack_of(p, access) &&
                         !p->e->names[statement->instruction].cell;
    return pending && packing_of(p, access).count > 0 ? access : NULL;
}

static const lz_cuda_access *early_access(const printer *p, const lz_statement *statement) {
    const lz_cuda_access *access = unpacked_access(p, statement);
    return access && access->first->code == LZ_IR_LOAD && !access->indirect ? access : NULL;
}

// Hoists loads above the computation of all chunks. A hoisted load holds its registers for longer,
// which does not pay for one that should hit in cache. So cached loads are hoisted only if no load
// is streamed and the row is not kept in registers.
static void print_early_loads(const printer *p, const lz_statement *statements, int count) {
    LZ_ARRAY(const lz_cuda_access *) early = {0};
    bool streams = p->e->mapping->in_registers;
    for (int s = 0; s < count; s++) {
        const lz_cuda_access *access = early_access(p, &statements[s]);
        streams |= access && !access->cached;
    }
    for (int s = 0; s < count; s++) {
        const lz_cuda_access *access = early_access(p, &statements[s]);
        if (access && !(streams && access->cached)) {
            declare_pack(p, access, p->frame->chunks);
            LZ_PUSH(p->e->arena, early, access);
        }
    }
    if (early.count)
        print_loads(p, early.items, early.count);
}

// Declares the pack of an access that was not hoisted, and fills it unless it is a store's.
static void prepare_pack(const printer *p, const lz_statement *statement) {
    const lz_cuda_access *access = unpacked_access(p, statement);
    if (!access || packing_of(p, access).count == 1)
        return;
    declare_pack(p, access, 1);
    if (access->first->code != LZ_IR_STORE)
        move_pack(p, access);
}

// A load's or store's element, in a pack or in memory.
static const char *element_at(const printer *p, int i) {
    const lz_cuda_access *access = access_of(p, i);
    const int member = p->e->survey->facts[i].member;
    if (*pack_of(p, access))
        return element_of(p, access, member);
    if (access->first->code != LZ_IR_RANDOM)
        return lz_string(p->e->arena, "%s[%s]", p->e->pointers[access->first->buffer],
                         element_index(p, access, member));
    const char *seed = value_of(p, access->first->operands[1]);
    return lz_string(p->e->arena, "lz_draw_one<%s>(%s, %s)", lz_stored_type(access->dtype), seed,
                     element_index(p, access, member));
}

// Statements

// Whether a statement belongs inside the loop over lanes.
static bool varies(const printer *p, const lz_statement *statement) {
    const lz_lane_set *lanes = p->frame->lanes;
    return lanes->count > 1 && (statement->action != LZ_COMPUTE ||
                                lz_depends_on(p->e->survey, statement->instruction, lanes->loop));
}

static bool declares_value(const printer *p, const lz_statement *statement) {
    const lz_code code = p->e->kernel->instructions[statement->instruction].code;
    return statement->action == LZ_COMPUTE && lz_is_value(code) && !lz_is_number(code);
}

// Prints a guard's check. `op` is the host's address of the op's name, which the kernel never
// dereferences and only passes back with the fault.
static void print_check(const printer *p, int i) {
    const lz_instruction *in = &p->e->kernel->instructions[i];
    const char *identity = lz_string(p->e->arena, "%d", i);
    const char *op =
        lz_lift(p->w, "op", identity, LZ_UINT64, (lz_word){.u64 = (uintptr_t)in->fault->op});
    const char *span = lz_lift(p->w, "span", identity, LZ_INT64, (lz_word){.i64 = in->fault->span});
    const char *length =
        lz_lift(p->w, "length", identity, LZ_INT64, (lz_word){.i64 = in->fault->length});
    const char *position = in->operands[2] == LZ_NONE ? "0" : value_of(p, in->operands[2]);
    lz_line(p->w, "if (!%s) lz_raise(signals, %d, %s, %s, %s, %s);", value_of(p, in->operands[1]),
            in->fault->kind, op, position, span, length);
}

static const char *expression_of(const printer *p, int i) {
    lz_arena *arena = p->e->arena;
    const lz_instruction *in = &p->e->kernel->instructions[i];
    const char *operands[3] = {0};
    switch (in->code) {
    case LZ_IR_POSITION: return index_of(p, in->operands[0]);
    case LZ_IR_MASK: return lz_string(arena, "%s >= 0", index_of(p, in->operands[0]));
    case LZ_IR_LOAD:
    case LZ_IR_RANDOM:
        if (p->e->names[i].cell)
            return p->e->names[i].cell;
        return lz_widened(arena, access_of(p, i)->dtype, element_at(p, i));
    case LZ_IR_GUARD: print_check(p, i); return value_of(p, in->operands[0]);
    default:
        for (int n = 0; n < 3 && in->operands[n] != LZ_NONE; n++)
            operands[n] = value_of(p, in->operands[n]);
        return lz_substitute(arena, lz_spelling(in->primitive), operands);
    }
}

static void print_value(const printer *p, int i) {
    const lz_instruction *in = &p->e->kernel->instructions[i];
    const lz_cuda_access *access = access_of(p, i);
    lz_names *names = &p->e->names[i];
    const char *expression = expression_of(p, i);
    if (p->in_lanes && p->frame->passes_follow) {
        lz_line(p->w, "%s = %s;", names->value, expression);
    } else if (access && *pack_of(p, access) && access->dtype == in->dtype &&
               in->dtype != LZ_BOOL) {
        names->value = expression;
    } else {
        names->value = lz_fresh(p->w, "v");
        lz_line(p->w, "const %s %s = %s;", lz_machine_type(in->dtype), names->value, expression);
    }
    if (names->kept)
        lz_line(p->w, "%s = %s;", names->kept, names->value);
}

static void print_store(const printer *p, int i) {
    const lz_instruction *in = &p->e->kernel->instructions[i];
    const char *element = element_at(p, i);
    const char *value =
        lz_narrowed(p->e->arena, access_of(p, i)->dtype, value_of(p, in->operands[1]));
    if (in->operands[2] == LZ_NONE)
        lz_line(p->w, "%s = %s;", element, value);
    else
        lz_line(p->w, "if (%s) %s = %s;", value_of(p, in->operands[2]), element, value);
}

// A thread meets indices in increasing order, so an arg reduction keeps the first of equal values
// by accepting only a strictly better one.
static void print_accumulation(const printer *p, int i) {
    const lz_instruction *in = &p->e->kernel->instructions[i];
    const char *total = p->e->names[i].accumulator, *value = value_of(p, in->operands[0]);
    if (in->code == LZ_IR_ARG_REDUCE)
        lz_line(p->w, "if (lz_beats_%s(%s, %s.value)) %s = {%s, %s};",
                lz_ops[lz_combining_op(in->combine)].name, value, total, total, value,
                counter_of(p, in->over));
    else
        lz_line(p->w, "%s = %s;", total,
                lz_substitute(p->e->arena, lz_combining(in), (const char *[3]){total, value}));
}

static void print_statement(const printer *p, const lz_statement *statement) {
    const int i = statement->instruction;
    if (statement->action == LZ_RECALL)
        p->e->names[i].value = p->e->names[i].kept;
    else if (statement->action == LZ_ACCUMULATE)
        print_accumulation(p, i);
    else if (p->e->kernel->instructions[i].code == LZ_IR_STORE)
        print_store(p, i);
    else
        print_value(p, i);
}

static void print_lanes(printer *p, const lz_statement *statements, int count) {
    bool any = false;
    for (int s = 0; s < count; s++) {
        if (!varies(p, &statements[s]))
            continue;
        any = true;
        prepare_pack(p, &statements[s]);
        if (p->frame->passes_follow && declares_value(p, &statements[s])) {
            const int i = statements[s].instruction;
            const char *name = lz_fresh(p->w, "v");
            lz_line(p->w, "%s %s[%d];", lz_machine_type(p->e->kernel->instructions[i].dtype), name,
                    p->frame->lanes->count);
            p->e->names[i].value = lz_string(p->e->arena, "%s[l]", name);
        }
    }
    if (!any)
        return;
    lz_open_lanes(p->e, p->frame);
    p->in_lanes = true;
    for (int s = 0; s < count; s++)
        if (varies(p, &statements[s]))
            print_statement(p, &statements[s]);
    p->in_lanes = false;
    lz_close_lanes(p->e, p->frame);
}

static void print_packed_stores(const printer *p) {
    for (int a = 0; a < p->e->survey->accesses.count; a++)
        if (p->packs[a] && p->e->survey->accesses.items[a].first->code == LZ_IR_STORE)
            move_pack(p, &p->e->survey->accesses.items[a]);
}

void lz_print_straight_line(lz_emitter *e, const lz_frame *frame, const lz_statement *statements,
                            int count) {
    printer p = printer_for(e, frame);
    LZ_ARRAY(lz_statement) printed = {0};
    for (int s = 0; s < count; s++) {
        const int i = statements[s].instruction;
        const bool acts =
            statements[s].action != LZ_COMPUTE || e->kernel->instructions[i].code == LZ_IR_STORE;
        if (statements[s].action == LZ_ACCUMULATE ||
            ((acts || declares_value(&p, &statements[s])) && (!e->needed || e->needed[i])))
            LZ_PUSH(e->arena, printed, statements[s]);
    }
    if (frame->chunks > 1)
        print_early_loads(&p, printed.items, printed.count);
    lz_open_chunks(e, frame);
    for (int s = 0; s < printed.count; s++) {
        if (varies(&p, &printed.items[s]))
            continue;
        prepare_pack(&p, &printed.items[s]);
        print_statement(&p, &printed.items[s]);
    }
    print_lanes(&p, printed.items, printed.count);
    print_packed_stores(&p);
    lz_close_chunks(e, frame);
}
