#include "codegen/ir/nest.h"

#include "base/numbers.h"

#include <string.h>

enum { HUGE_COST = 1 << 20 };

typedef enum need { UNNEEDED, NEEDED, RECALLED } need;

// What a block is for: stores, or reductions of an outer loop that it accumulates into.
typedef LZ_ARRAY(int) goals;

// An instruction as one block sees it.
typedef struct standing {
    need need;
    int phase; // how many rounds of this block's passes must come before it
} standing;

// Where a value was last computed, and so could be kept.
typedef struct origin {
    lz_block *block;
    const lz_block *around;
    bool kept;
} origin;

typedef struct nester {
    lz_arena *arena;
    const lz_kernel *kernel;
    lz_keeping keeping;
    int *costs; // of computing each instruction again within its own loop
    origin *origins;
    standing *standings[LZ_MAX_LOOP_DEPTH + 1]; // by depth, since blocks of one depth take turns
} nester;

static int own_cost(const lz_instruction *in) {
    switch (in->code) {
    case LZ_IR_APPLY: return lz_ops[in->primitive.op].cost;
    case LZ_IR_RANDOM: return lz_ops[LZ_OP_RANDOM].cost;
    case LZ_IR_REDUCE:
    case LZ_IR_ARG_REDUCE: return HUGE_COST;
    default: return 0;
    }
}

static void measure(nester *n) {
    const lz_instruction *all = n->kernel->instructions;
    for (int i = 0; i < n->kernel->instruction_count; i++) {
        int64_t cost = own_cost(&all[i]);
        for (int k = 0, input; (input = lz_input(&all[i], k)) != LZ_NONE; k++)
            if (all[input].loop == all[i].loop && (k == 0 || input != all[i].operands[0]))
                cost += n->costs[input];
        n->costs[i] = (int)lz_lesser(cost, HUGE_COST);
    }
}

static bool can_recall(const nester *n, int instruction, const lz_block *around) {
    const lz_instruction *in = &n->kernel->instructions[instruction];
    const origin *from = &n->origins[instruction];
    return from->block && from->around == around && lz_is_value(in->code) &&
           in->code != LZ_IR_MASK && in->code != LZ_IR_POSITION &&
           n->kernel->loops[in->loop].extent <= n->keeping.max_extent &&
           n->costs[instruction] >= n->keeping.min_cost;
}

static void need_inputs(const nester *n, standing *seen, int instruction, int loop) {
    const lz_kernel *kernel = n->kernel;
    for (int k = 0, input; (input = lz_input(&kernel->instructions[instruction], k)) != LZ_NONE;
         k++)
        if (kernel->loops[kernel->instructions[input].loop].depth >= kernel->loops[loop].depth)
            seen[input].need = NEEDED;
}

// Marks what the goals need in this loop or inside it, and returns the last phase.
static int survey(const nester *n, standing *seen, int loop, goals wanted, const lz_block *around) {
    const lz_instruction *all = n->kernel->instructions;
    const int count = n->kernel->instruction_count;
    memset(seen, 0, (size_t)count * sizeof *seen);
    for (int i = 0; i < wanted.count; i++)
        need_inputs(n, seen, wanted.items[i], loop);
    for (int i = count - 1; i >= 0; i--) {
        if (seen[i].need && all[i].loop == loop && can_recall(n, i, around))
            seen[i].need = RECALLED;
        else if (seen[i].need)
            need_inputs(n, seen, i, loop);
    }
    int last = 0;
    for (int i = 0; i < count; i++) {
        if (seen[i].need != NEEDED)
            continue;
        for (int k = 0, input; (input = lz_input(&all[i], k)) != LZ_NONE; k++)
            seen[i].phase = (int)lz_larger(seen[i].phase, seen[input].phase);
        seen[i].phase += lz_is_reduction(all[i].code) && all[i].loop == loop;
        last = (int)lz_larger(last, seen[i].phase);
    }
    return last;
}

// The child of `loop` in which a goal is met, or `loop` if it is met there.
static int way_to(const nester *n, int goal, int loop) {
    const lz_instruction *in = &n->kernel->instructions[goal];
    int inner = lz_is_reduction(in->code) ? in->over : in->loop;
    while (inner != loop && n->kernel->loops[inner].parent != loop)
        inner = n->kernel->loops[inner].parent;
    return inner;
}

static void add(const nester *n, lz_block *block, lz_action action, int instruction) {
    LZ_PUSH(n->arena, block->statements,
            (lz_statement){.action = action, .instruction = instruction});
}

static const lz_block *arrange(nester *n, int loop, goals wanted, const lz_block *around);

// One pass for each inner loop that some of the goals lead into.
static void add_passes(nester *n, lz_block *block, goals wanted) {
    for (int inner = block->loop + 1; wanted.count && inner < n->kernel->loop_count; inner++) {
        lz_statement pass = {.action = LZ_PASS, .instruction = LZ_NONE};
        goals here = {0};
        for (int i = 0; i < wanted.count; i++) {
            const int goal = wanted.items[i];
            if (way_to(n, goal, block->loop) != inner)
                continue;
            LZ_PUSH(n->arena, here, goal);
            if (n->kernel->instructions[goal].loop == block->loop)
                LZ_PUSH(n->arena, pass.reductions, goal);
        }
        if (here.count) {
            pass.body = arrange(n, inner, here, block);
            LZ_PUSH(n->arena, block->statements, pass);
        }
    }
}

static void recall(const nester *n, lz_block *block, int instruction) {
    origin *from = &n->origins[instruction];
    if (!from->kept)
        LZ_PUSH(n->arena, from->block->kept, instruction);
    from->kept = true;
    add(n, block, LZ_RECALL, instruction);
}

// The passes that end a phase's wait, and then all that they make computable.
static void add_phase(nester *n, lz_block *block, const lz_block *around, const standing *seen,
                      int phase) {
    const lz_instruction *all = n->kernel->instructions;
    goals reductions = {0};
    for (int i = 0; i < n->kernel->instruction_count; i++)
        if (seen[i].need == NEEDED && seen[i].phase == phase && all[i].loop == block->loop &&
            lz_is_reduction(all[i].code))
            LZ_PUSH(n->arena, reductions, i);
    add_passes(n, block, reductions);

    for (int i = 0; i < n->kernel->instruction_count; i++) {
        if (!seen[i].need || seen[i].phase != phase || all[i].loop != block->loop)
            continue;
        if (seen[i].need == RECALLED) {
            recall(n, block, i);
            continue;
        }
        n->origins[i] = (origin){block, around, false};
        if (!lz_is_reduction(all[i].code))
            add(n, block, LZ_COMPUTE, i);
    }
}

static const lz_block *arrange(nester *n, int loop, goals wanted, const lz_block *around) {
    standing **seen = &n->standings[n->kernel->loops[loop].depth];
    if (!*seen)
        *seen = LZ_NEW(n->arena, standing, n->kernel->instruction_count);
    lz_block *block = LZ_NEW(n->arena, lz_block, 1);
    block->loop = loop;
    const int last = survey(n, *seen, loop, wanted, around);
    for (int phase = 0; phase <= last; phase++)
        add_phase(n, block, around, *seen, phase);
    for (int i = 0; i < wanted.count; i++) {
        const int goal = wanted.items[i];
        if (way_to(n, goal, loop) == loop)
            add(n, block,
                lz_is_reduction(n->kernel->instructions[goal].code) ? LZ_ACCUMULATE : LZ_COMPUTE,
                goal);
    }
    add_passes(n, block, wanted);
    return block;
}

const lz_block *lz_nest(lz_arena *arena, const lz_kernel *kernel, lz_keeping keeping) {
    nester n = {.arena = arena,
                .kernel = kernel,
                .keeping = keeping,
                .costs = LZ_NEW(arena, int, kernel->instruction_count),
                .origins = LZ_NEW(arena, origin, kernel->instruction_count)};
    measure(&n);
    goals stores = {0};
    for (int i = 0; i < kernel->instruction_count; i++)
        if (kernel->instructions[i].code == LZ_IR_STORE)
            LZ_PUSH(arena, stores, i);
    return arrange(&n, 0, stores, NULL);
}
