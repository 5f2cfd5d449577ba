// Prints a kernel as indented loops, for lz_explain. Counters, indices and constants appear inline,
// and other instructions are named v0, v1 and so on. A later pass refers to a value by its name,
// whether a back end would keep that value or rematerialise it.
#include "codegen/ir/nest.h"
#include "codegen/schedule/schedule.h"

#include <inttypes.h>

typedef struct printer {
    lz_text *text;
    lz_arena *arena;
    const lz_kernel *kernel;
    const char **buffers;
    const char **names; // how each instruction is written as an operand
    int next_name;
} printer;

static const char *constant_text(lz_arena *arena, const lz_instruction *in) {
    switch (in->dtype) {
    case LZ_BOOL: return in->value.i32 ? "true" : "false";
    case LZ_INT32: return lz_string(arena, "%" PRId32, in->value.i32);
    case LZ_INT64: return lz_string(arena, "%" PRId64, in->value.i64);
    case LZ_FLOAT32: return lz_string(arena, "%.7g", (double)in->value.f32);
    case LZ_FLOAT64: return lz_string(arena, "%.15g", in->value.f64);
    default: return lz_string(arena, "%" PRIu64, in->value.u64);
    }
}

static void append_term(lz_text *text, int64_t number, const char *atom) {
    const uint64_t magnitude = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    lz_append(text, "%s", text->length ? number < 0 ? " - " : " + " : number < 0 ? "-" : "");
    if (!atom || magnitude != 1)
        lz_append(text, "%" PRIu64 "%s", magnitude, atom ? "*" : "");
    lz_append(text, "%s", atom ? atom : "");
}

static const char *name_of(printer *p, const lz_instruction *in) {
    lz_text sum = {.arena = p->arena};
    switch (in->code) {
    case LZ_IR_VARIABLE: return lz_string(sum.arena, "i%d", in->loop);
    case LZ_IR_CONSTANT: return constant_text(sum.arena, in);
    case LZ_IR_PARAMETER: return lz_string(sum.arena, "p%d", in->parameter);
    case LZ_IR_INDEX:
        for (int i = 0; i < in->term_count; i++)
            append_term(&sum, in->terms[i].coefficient, p->names[in->terms[i].atom]);
        if (in->offset || !in->term_count)
            append_term(&sum, in->offset, NULL);
        return sum.chars;
    default: return lz_string(sum.arena, "v%d", p->next_name++);
    }
}

static void print_definition(const printer *p, const lz_instruction *in, const char *a,
                             const char *b) {
    lz_text *text = p->text;
    switch (in->code) {
    case LZ_IR_QUOTIENT: lz_append(text, "(%s) / %" PRId64, a, in->divisor); break;
    case LZ_IR_REMAINDER: lz_append(text, "(%s) %% %" PRId64, a, in->divisor); break;
    case LZ_IR_CLAMP:
    case LZ_IR_LOADED:
        lz_append(text, "clamp(%s, %" PRId64 ", %" PRId64 ")", a, in->low, in->high);
        break;
    case LZ_IR_MASK: lz_append(text, "%s >= 0", a); break;
    case LZ_IR_LOAD: lz_append(text, "%s[%s]", p->buffers[in->buffer], a); break;
    case LZ_IR_RANDOM: lz_append(text, "random(%s)[%s]", b, a); break;
    case LZ_IR_GUARD: lz_append(text, "%s, requiring %s", a, b); break;
    case LZ_IR_APPLY:
        lz_append(text, "%s(%s",
                  in->primitive.op == LZ_OP_CAST ? lz_dtypes[in->primitive.to].name
                                                 : lz_ops[in->primitive.op].name,
                  a);
        for (int i = 1; i < 3 && in->operands[i] != LZ_NONE; i++)
            lz_append(text, ", %s", p->names[in->operands[i]]);
        lz_append(text, ")");
        break;
    default: lz_append(text, "%s", a); // LZ_IR_POSITION; the rest are printed elsewhere
    }
}

static void print_instruction(const printer *p, int number, int indent) {
    const lz_instruction *in = &p->kernel->instructions[number];
    if (in->code == LZ_IR_VARIABLE || lz_is_number(in->code) || in->code == LZ_IR_INDEX)
        return;
    const char *name = p->names[number], *a = p->names[in->operands[0]];
    const char *b = in->operands[1] == LZ_NONE ? "" : p->names[in->operands[1]];
    lz_append(p->text, "%*s", indent, "");
    if (in->code == LZ_IR_STORE) {
        lz_append(p->text, "%s[%s] = %s", p->buffers[in->buffer], a, b);
        if (in->operands[2] != LZ_NONE)
            lz_append(p->text, " if %s", p->names[in->operands[2]]);
    } else if (lz_is_reduction(in->code)) {
        lz_append(p->text, "%s = %s%s(%s, %s)", name, in->code == LZ_IR_ARG_REDUCE ? "arg_" : "",
                  lz_ops[lz_combining_op(in->combine)].name, name, a);
    } else {
        lz_append(p->text, "%s = ", name);
        print_definition(p, in, a, b);
    }
    lz_append(p->text, "\n");
}

static void print_block(const printer *p, const lz_block *block, int indent) {
    for (int i = 0; i < block->statements.count; i++) {
        const lz_statement *statement = &block->statements.items[i];
        if (statement->action == LZ_PASS) {
            const int loop = statement->body->loop;
            lz_append(p->text, "%*sfor i%d < %" PRId64 "\n", indent, "", loop,
                      p->kernel->loops[loop].extent);
            print_block(p, statement->body, indent + 2);
        } else if (statement->action != LZ_RECALL) {
            print_instruction(p, statement->instruction, indent);
        }
    }
}

static const char *slot_name(lz_arena *arena, const lz_schedule *schedule, int slot) {
    const int output = slot - schedule->input_count, temporary = output - schedule->output_count;
    return temporary >= 0 ? lz_string(arena, "temp%d", temporary)
           : output >= 0  ? lz_string(arena, "out%d", output)
                          : lz_string(arena, "in%d", slot);
}

void lz_print_kernel(lz_text *text, lz_arena *scratch, const lz_schedule *schedule,
                     const lz_kernel *kernel) {
    printer p = {text,
                 scratch,
                 kernel,
                 LZ_NEW(scratch, const char *, kernel->buffer_count),
                 LZ_NEW(scratch, const char *, kernel->instruction_count),
                 0};
    for (int i = 0; i < kernel->buffer_count; i++)
        p.buffers[i] = slot_name(scratch, schedule, kernel->buffers[i].slot);
    for (int i = 0; i < kernel->instruction_count; i++)
        p.names[i] = name_of(&p, &kernel->instructions[i]);
    print_block(&p, lz_nest(scratch, kernel, (lz_keeping){.max_extent = INT64_MAX}), 2);
}
