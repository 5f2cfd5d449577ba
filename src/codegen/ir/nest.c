// Builds the tree top down, starting from the stores. Each block is given goals: the stores and
// outer reductions that it must perform or lead to. A backward scan marks the instructions that the
// goals need. A forward scan then gives each a phase, which is the length of the longest sequence
// of this loop's reductions that it depends on. Each phase emits the passes for its reductions, and
// then the instructions that were waiting for them.
#include "codegen/ir/nest.h"

#include "base/numbers.h"

#include <string.h>

enum { HUGE_COST = 1 << 20 };

typedef enum need { UNNEEDED, NEEDED, RECALLED } need;

// The instructions that a block exists for: stores, and reductions that belong to an outer loop.
typedef LZ_ARRAY(int) goals;

// What the block that is being built knows about one instruction.
typedef struct mark {
    need need;
    int phase; // how many successive reductions of this block's loop it waits for
} mark;

// The block that last computed a value, and so could keep it for a later pass.
typedef struct origin {
    lz_block *block;
    const lz_block *parent; // of `block`; only a sibling pass can recall the value
    bool kept;
} origin;

typedef struct nester {
    lz_arena *arena;
    const lz_kernel *kernel;
    lz_keeping keeping;
    int *costs; // of rematerialising each instruction, with its inputs from the same loop
    origin *origins;
    // One array for each depth is enough, since only one block of a depth is being built at a time.
    mark *marks[LZ_MAX_LOOP_DEPTH + 1];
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

// A shared input is counted once for each path to it (except in x op x), so costs are capped.
static void estimate_costs(nester *n) {
    const lz_instruction *all = n->kernel->instructions;
    for (int i = 0; i < n->kernel->instruction_count; i++) {
        int64_t cost = own_cost(&all[i]);
        for (int k = 0, input; (input = lz_input(&all[i], k)) != LZ_NONE; k++)
            if (all[input].loop == all[i].loop && (k == 0 || input != all[i].operands[0]))
                cost += n->costs[input];
        n->costs[i] = (int)lz_lesser(cost, HUGE_COST);
    }
}

static bool can_recall(const nester *n, int instruction, const lz_block *parent) {
    const lz_instruction *in = &n->kernel->instructions[instruction];
    const origin *from = &n->origins[instruction];
    return from->block && from->parent == parent && lz_is_value(in->code) &&
           in->code != LZ_IR_MASK && in->code != LZ_IR_POSITION &&
           n->kernel->loops[in->loop].extent <= n->keeping.max_extent &&
           n->costs[instruction] >= n->keeping.min_cost;
}

// Inputs from outer loops are not marked, since the enclosing blocks have already computed them.
static void need_inputs(const nester *n, mark *marks, int instruction, int loop) {
    const lz_kernel *kernel = n->kernel;
    for (int k = 0, input; (input = lz_input(&kernel->instructions[instruction], k)) != LZ_NONE;
         k++)
        if (kernel->loops[kernel->instructions[input].loop].depth >= kernel->loops[loop].depth)
            marks[input].need = NEEDED;
}

// Marks the instructions in `loop` or inside it that the goals need, and gives each its phase.
// Returns the last phase.
static int mark_needs(const nester *n, mark *marks, int loop, goals to_do, const lz_block *parent) {
    const lz_instruction *all = n->kernel->instructions;
    const int count = n->kernel->instruction_count;
    memset(marks, 0, (size_t)count * sizeof *marks);
    for (int i = 0; i < to_do.count; i++)
        need_inputs(n, marks, to_do.items[i], loop);
    for (int i = count - 1; i >= 0; i--) {
        if (marks[i].need && all[i].loop == loop && can_recall(n, i, parent))
            marks[i].need = RECALLED;
        else if (marks[i].need)
            need_inputs(n, marks, i, loop);
    }
    int last = 0;
    for (int i = 0; i < count; i++) {
        if (marks[i].need != NEEDED)
            continue;
        for (int k = 0, input; (input = lz_input(&all[i], k)) != LZ_NONE; k++)
            marks[i].phase = (int)lz_larger(marks[i].phase, marks[input].phase);
        marks[i].phase += lz_is_reduction(all[i].code) && all[i].loop == loop;
        last = (int)lz_larger(last, marks[i].phase);
    }
    return last;
}

// Returns the child of `loop` that leads to the loop in which a goal is executed, or `loop` itself
// if the goal is executed there. A reduction is executed in `over`, where it accumulates.
static int loop_towards(const nester *n, int goal, int loop) {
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

static const lz_block *build_block(nester *n, int loop, goals to_do, const lz_block *parent);

// Emits one pass for each child loop that leads to some of the goals.
static void add_passes(nester *n, lz_block *block, goals to_do) {
    for (int inner = block->loop + 1; to_do.count && inner < n->kernel->loop_count; inner++) {
        lz_statement pass = {.action = LZ_PASS, .instruction = LZ_NONE};
        goals here = {0};
        for (int i = 0; i < to_do.count; i++) {
            const int goal = to_do.items[i];
            if (loop_towards(n, goal, block->loop) != inner)
                continue;
            LZ_PUSH(n->arena, here, goal);
            if (n->kernel->instructions[goal].loop == block->loop)
                LZ_PUSH(n->arena, pass.reductions, goal);
        }
        if (here.count) {
            pass.body = build_block(n, inner, here, block);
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

// Emits the passes for this phase's reductions and the `early` stores, and then the phase's other
// instructions.
static void add_phase(nester *n, lz_block *block, const lz_block *parent, const mark *marks,
                      int phase, goals early) {
    const lz_instruction *all = n->kernel->instructions;
    goals in_passes = early;
    for (int i = 0; i < n->kernel->instruction_count; i++)
        if (marks[i].need == NEEDED && marks[i].phase == phase && all[i].loop == block->loop &&
            lz_is_reduction(all[i].code))
            LZ_PUSH(n->arena, in_passes, i);
    add_passes(n, block, in_passes);

    for (int i = 0; i < n->kernel->instruction_count; i++) {
        if (!marks[i].need || marks[i].phase != phase || all[i].loop != block->loop)
            continue;
        if (marks[i].need == RECALLED) {
            recall(n, block, i);
            continue;
        }
        n->origins[i] = (origin){block, parent, false};
        if (!lz_is_reduction(all[i].code))
            add(n, block, LZ_COMPUTE, i);
    }
}

// Takes the stores inside `loop` out of the goals and returns them, if none waits for the last
// phase. They stay together, since one may overwrite what another reads.
static goals take_early_stores(const nester *n, const mark *marks, int loop, int last,
                               goals *to_do) {
    goals early = {0}, rest = {0};
    for (int i = 0; i < to_do->count; i++) {
        const int goal = to_do->items[i];
        const lz_instruction *in = &n->kernel->instructions[goal];
        if (in->code != LZ_IR_STORE || in->loop == loop) {
            LZ_PUSH(n->arena, rest, goal);
            continue;
        }
        for (int k = 0, input; (input = lz_input(in, k)) != LZ_NONE; k++)
            if (marks[input].phase == last)
                return (goals){0};
        LZ_PUSH(n->arena, early, goal);
    }
    *to_do = rest;
    return early;
}

static const lz_block *build_block(nester *n, int loop, goals to_do, const lz_block *parent) {
    mark **marks = &n->marks[n->kernel->loops[loop].depth];
    if (!*marks)
        *marks = LZ_NEW(n->arena, mark, n->kernel->instruction_count);
    lz_block *block = LZ_NEW(n->arena, lz_block, 1);
    block->loop = loop;
    const int last = mark_needs(n, *marks, loop, to_do, parent);
    for (int i = 0; i < to_do.count; i++)
        block->leads_to_stores |= n->kernel->instructions[to_do.items[i]].code == LZ_IR_STORE;
    const goals none = {0};
    const goals early =
        n->keeping.stores_early ? take_early_stores(n, *marks, loop, last, &to_do) : none;
    for (int phase = 0; phase <= last; phase++)
        add_phase(n, block, parent, *marks, phase, phase == last ? early : none);
    for (int i = 0; i < to_do.count; i++) {
        const int goal = to_do.items[i];
        if (loop_towards(n, goal, loop) != loop)
            continue;
        const bool reduces = lz_is_reduction(n->kernel->instructions[goal].code);
        add(n, block, reduces ? LZ_ACCUMULATE : LZ_COMPUTE, goal);
        block->stores += !reduces;
    }
    add_passes(n, block, to_do);
    return block;
}

const lz_block *lz_nest(lz_arena *arena, const lz_kernel *kernel, lz_keeping keeping) {
    nester n = {.arena = arena,
                .kernel = kernel,
                .keeping = keeping,
                .costs = LZ_NEW(arena, int, kernel->instruction_count),
                .origins = LZ_NEW(arena, origin, kernel->instruction_count)};
    estimate_costs(&n);
    goals stores = {0};
    for (int i = 0; i < kernel->instruction_count; i++)
        if (kernel->instructions[i].code == LZ_IR_STORE)
            LZ_PUSH(arena, stores, i);
    return build_block(&n, 0, stores, NULL);
}
