// Hash-conses loops and instructions. Each is serialised to a key of 64-bit words, and an interner
// numbers the distinct keys in order. So a number one past the end of the array means a new entry.
#include "codegen/ir/draft.h"

#include "base/numbers.h"

void lz_draft_init(lz_draft *draft, lz_arena *arena) {
    *draft = (lz_draft){.builder = lz_recording_builder(),
                        .arena = arena,
                        .instruction_keys.arena = arena,
                        .loop_keys.arena = arena};
    LZ_PUSH(arena, draft->loops, (lz_loop){.parent = LZ_NONE, .extent = 1, .trips = 1});
}

int lz_inner_loop(lz_draft *draft, int parent, int64_t extent) {
    if (extent == 1)
        return parent;
    const int64_t key[] = {parent, extent};
    const int loop = 1 + lz_intern(&draft->loop_keys, key, sizeof key);
    if (loop == draft->loops.count) {
        const lz_loop outer = draft->loops.items[parent];
        LZ_PUSH(draft->arena, draft->loops,
                (lz_loop){parent, outer.depth + 1, extent, lz_capped_product(outer.trips, extent)});
    }
    return loop;
}

static int deeper_loop(const lz_draft *draft, int a, int b) {
    return draft->loops.items[a].depth >= draft->loops.items[b].depth ? a : b;
}

int lz_innermost(const lz_draft *draft, const int *instructions, int count) {
    int loop = 0;
    for (int i = 0; i < count; i++)
        loop = deeper_loop(draft, loop, lz_at(draft, instructions[i])->loop);
    return loop;
}

static void add_to_key(lz_draft *draft, int64_t word) { LZ_PUSH(draft->arena, draft->key, word); }

static int64_t pack(int high, int low) { return (int64_t)high * (INT64_C(1) << 32) + low; }

static void make_key(lz_draft *draft, const lz_instruction *in) {
    draft->key.count = 0;
    add_to_key(draft, pack(in->loop, (int)(in->code << 8 | in->dtype)));
    add_to_key(draft, pack(in->operands[0], in->operands[1]));
    switch (in->code) {
    case LZ_IR_QUOTIENT:
    case LZ_IR_REMAINDER: add_to_key(draft, in->divisor); break;
    case LZ_IR_CLAMP: add_to_key(draft, in->high); break;
    case LZ_IR_LOADED:
        // This atom is made before the value that it reads. Until then, `offset` holds the number
        // of the demand that will produce that value.
        add_to_key(draft, in->high);
        add_to_key(draft, in->offset);
        break;
    case LZ_IR_INDEX:
        add_to_key(draft, in->offset);
        for (int i = 0; i < in->term_count; i++) {
            add_to_key(draft, in->terms[i].coefficient);
            add_to_key(draft, in->terms[i].atom);
        }
        break;
    case LZ_IR_CONSTANT: add_to_key(draft, in->value.i64); break;
    case LZ_IR_PARAMETER: add_to_key(draft, pack(in->parameter, (int)in->given)); break;
    case LZ_IR_LOAD:
    case LZ_IR_STORE: add_to_key(draft, pack(in->operands[2], in->buffer)); break;
    case LZ_IR_APPLY:
        add_to_key(draft, pack(in->operands[2], (int)(in->primitive.op << 16 |
                                                      in->primitive.from << 8 | in->primitive.to)));
        break;
    case LZ_IR_GUARD:
        add_to_key(draft, pack(in->operands[2], (int)in->fault->kind));
        add_to_key(draft, (int64_t)(intptr_t)in->fault->op);
        add_to_key(draft, in->fault->span);
        add_to_key(draft, in->fault->length);
        break;
    case LZ_IR_REDUCE:
    case LZ_IR_ARG_REDUCE: add_to_key(draft, pack(in->over, (int)in->combine)); break;
    case LZ_IR_VARIABLE:
    case LZ_IR_POSITION:
    case LZ_IR_MASK:
    case LZ_IR_RANDOM: break;
    }
}

int lz_add_instruction(lz_draft *draft, lz_instruction instruction) {
    if (!lz_is_reduction(instruction.code))
        for (int n = 0, input; (input = lz_input(&instruction, n)) != LZ_NONE; n++)
            instruction.loop = deeper_loop(draft, instruction.loop, lz_at(draft, input)->loop);
    make_key(draft, &instruction);
    const int number = lz_intern(&draft->instruction_keys, draft->key.items,
                                 (size_t)draft->key.count * sizeof(int64_t));
    if (number == draft->instructions.count) {
        if (instruction.code == LZ_IR_INDEX)
            instruction.terms = lz_arena_copy(draft->arena, instruction.terms,
                                              (size_t)instruction.term_count * sizeof(lz_term));
        if (instruction.code == LZ_IR_GUARD)
            instruction.fault = lz_arena_copy(draft->arena, instruction.fault, sizeof(lz_fault));
        LZ_PUSH(draft->arena, draft->instructions, instruction);
    }
    return number;
}
