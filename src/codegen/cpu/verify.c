// Checks finished bytecode, and gives the first broken invariant or NULL. The invariants are those
// that no single operation shows: tasks write disjoint memory and together cover it, and a
// reduction sees each of its terms once and nothing else. They are derived from the operations
// alone, so that a mistake in the lowering is not repeated here.
#include "base/verify.h"
#include "base/numbers.h"
#include "codegen/cpu/bytecode.h"

typedef struct open_loop {
    const lz_operation *start;
    const lz_share *share; // NULL if every task runs all of it
    bool stores;           // somewhere inside it
} open_loop;

typedef struct checker {
    const lz_bytecode *code;
    open_loop loops[LZ_MAX_LOOP_DEPTH];
    int depth;
} checker;

static const lz_share *chunk_share(const lz_bytecode *code) {
    return code->chunk_bytes ? &code->shares[code->share_count - 1] : NULL;
}

// Checks that distinct tasks take distinct boxes of the results, or distinct chunks of one box.
static const char *verify_shares(const lz_bytecode *code) {
    const lz_kernel *kernel = code->kernel;
    LZ_REQUIRE(!code->chunk_bytes || code->share_count, "a split reduction has a share");
    int64_t tasks = 1;
    for (int i = 0, depth = 0; i < code->share_count; i++) {
        const lz_share *share = &code->shares[i];
        const lz_loop *loop = &kernel->loops[share->loop];
        LZ_REQUIRE(loop->depth > depth,
                   "a loop has at most one share, so tasks write disjoint memory");
        LZ_REQUIRE(share == chunk_share(code)
                       ? loop->parent == kernel->result_loop
                       : lz_loop_within(kernel->loops, kernel->result_loop, share->loop),
                   "tasks share the result's loops, and the chunks of one loop just inside them");
        LZ_REQUIRE(share->extent == loop->extent &&
                       share->count == lz_divide_up(share->extent, share->size),
                   "the shares of a loop cover it");
        depth = loop->depth;
        tasks *= share->count;
    }
    LZ_REQUIRE(tasks == code->tasks, "there is a task for each combination of shares");
    return NULL;
}

static bool is_store(const lz_bytecode *code, const lz_operation *op) {
    for (int i = 0; op->code == LZ_DO_CHAIN && i < op->chain.length; i++) {
        const lz_stage *stage = &code->stages[op->chain.first + i];
        if ((stage->role == LZ_STAGE_WRITE || stage->role == LZ_STAGE_STREAM) &&
            code->cells[stage->cells[0]].kind != LZ_CELL_SCRATCH)
            return true;
    }
    if (op->code == LZ_DO_SHUFFLE)
        return code->cells[op->out].kind != LZ_CELL_SCRATCH;
    return op->code == LZ_DO_SCATTER || op->code == LZ_DO_DEPOSIT || op->code == LZ_DO_UNTILE;
}

// Whether every open loop contains a store. Loops inside a strip do not count, since their stores
// may wait in a tile until the strip ends.
static bool leads_to_stores(const checker *c) {
    for (int i = 0; i < c->depth; i++)
        if (!c->loops[i].stores || c->loops[i].start->loop.strip)
            return c->loops[i].stores;
    return true;
}

static const char *enter_loop(checker *c, const lz_operation *start) {
    const lz_bytecode *code = c->code;
    LZ_REQUIRE(c->depth < LZ_MAX_LOOP_DEPTH, "loops nest no deeper than a kernel's");
    open_loop loop = {.start = start};
    for (int i = 0; i < code->share_count; i++)
        if (code->shares[i].begin == start->a && code->shares[i].end == start->b)
            loop.share = &code->shares[i];
    const lz_operation *op = start, *const end = code->operations + code->operation_count;
    while (++op < end && !(op->code == LZ_DO_REPEAT && op - op->loop.length == start))
        loop.stores |= is_store(code, op);
    LZ_REQUIRE(op < end && op->out == start->out, "a loop has an end");

    // A loop with no stores inside it belongs to a reduction.
    if (loop.share && loop.share == chunk_share(code))
        LZ_REQUIRE(leads_to_stores(c),
                   "only the reductions that leave partial results are cut into chunks");
    else
        LZ_REQUIRE(!loop.share || loop.stores,
                   "a reduction that is not split runs over all its terms");
    c->loops[c->depth++] = loop;
    return NULL;
}

static bool is_inside_every_share(const checker *c) {
    int open = 0;
    for (int i = 0; i < c->depth; i++)
        open += c->loops[i].share && c->loops[i].share != chunk_share(c->code);
    return open == c->code->share_count - (c->code->chunk_bytes != 0);
}

// Whether every strip that reaches this point is a whole number of blocks.
static bool has_whole_blocks(const checker *c, const lz_operation *chain) {
    // The fewest rows that fill whole blocks.
    const int64_t block =
        chain->chain.block / lz_greatest_common_divisor(chain->chain.block, chain->shape.lanes);
    for (int i = 0; i < c->depth; i++) {
        const open_loop *loop = &c->loops[i];
        if (!loop->start->loop.strip)
            continue;
        const int64_t extent =
            loop->share ? loop->share->extent : c->code->cells[loop->start->b].initial.index;
        return loop->start->loop.strip % block == 0 && extent % block == 0 &&
               (!loop->share || loop->share->size % block == 0);
    }
    return false;
}

static const char *verify_chain(const checker *c, const lz_operation *chain) {
    const lz_bytecode *code = c->code;
    bool padded = false;
    for (int i = 0; i < chain->chain.length; i++) {
        const lz_stage *stage = &code->stages[chain->chain.first + i];
        for (int k = 0; k < LZ_STAGE_CELLS; k++)
            LZ_REQUIRE(stage->cells[k] >= LZ_NONE && stage->cells[k] < code->cell_count,
                       "a stage names cells");
        padded = stage->role == LZ_STAGE_PAD || (padded && !lz_gives_value(stage->role));
        // An accumulator whose slope is 0 is one block, whose lanes are all combined in the end.
        const bool across_lanes =
            stage->role == LZ_STAGE_COLLAPSE ||
            (stage->role == LZ_STAGE_LEAD && !code->cells[stage->cells[0]].initial.slope);
        LZ_REQUIRE(!across_lanes || !chain->shape.gap, "junk lanes never reach a reduction");
        LZ_REQUIRE(!across_lanes || padded || has_whole_blocks(c, chain),
                   "lanes past the end of a strip never reach a reduction");
    }
    return NULL;
}

static const char *verify_operation(checker *c, const lz_operation *op) {
    const int cells[] = {op->out, op->a, op->b, op->c, op->function, op->at.base};
    for (int k = 0; k < LZ_COUNT_OF(cells); k++)
        LZ_REQUIRE(cells[k] >= LZ_NONE && cells[k] < c->code->cell_count,
                   "an operation names cells");
    for (int k = 0; k < op->at.term_count; k++)
        LZ_REQUIRE(op->at.terms[k].atom >= 0 && op->at.terms[k].atom < c->code->cell_count,
                   "an address names cells");
    LZ_REQUIRE(!is_store(c->code, op) || is_inside_every_share(c),
               "no two tasks make the same store");
    if (op->code == LZ_DO_REPEAT) {
        LZ_REQUIRE(c->depth && c->loops[c->depth - 1].start == op - op->loop.length, "loops nest");
        c->depth--;
    }
    return op->code == LZ_DO_LOOP    ? enter_loop(c, op)
           : op->code == LZ_DO_CHAIN ? verify_chain(c, op)
                                     : NULL;
}

const char *lz_verify_bytecode(const lz_bytecode *code) {
    for (int i = 0; i < code->cell_count; i++) {
        const lz_cell_origin *cell = &code->cells[i];
        LZ_REQUIRE(cell->kind != LZ_CELL_SCRATCH ||
                       (cell->initial.index >= 0 && cell->initial.index < code->scratch_bytes),
                   "an array lies in the thread's scratch");
    }
    checker c = {.code = code};
    const char *broken = verify_shares(code);
    for (int i = 0; i < code->operation_count && !broken; i++)
        broken = verify_operation(&c, &code->operations[i]);
    return broken;
}
