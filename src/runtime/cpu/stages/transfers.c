// The operations that fill an array or empty one by a move of table.h, or by drawing random words.
#include "runtime/cpu/stages/task.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

static bool has_room(const lz_cell *cells, const lz_operation *op, const char *from, int64_t rows) {
    if (op->a != LZ_NONE)
        return op->shuffle.has_room;
    const lz_pattern *p = op->shuffle.pattern;
    const int64_t first = from - cells[op->at.base].address,
                  last = first + (rows + p->rows) * p->stride;
    return lz_lesser(first, last) - p->window >= op->shuffle.bounds.start &&
           lz_larger(first, last) + p->span + p->window <= op->shuffle.bounds.end;
}

static void shuffle(const task *t, const lz_operation *op) {
    lz_cell *const cells = t->cells;
    char *const from = op->a == LZ_NONE ? evaluate(cells, &op->at).address : cells[op->a].address;
    const int64_t rows = op->shuffle.rows ? op->shuffle.rows : lanes_of(t, op);
    if (op->c != LZ_NONE) {
        if (cells[op->c].address == from && cells[op->c].slope >= rows)
            return;
        cells[op->c] = (lz_cell){.address = from, .slope = rows};
    }
    const lz_row_places places = {cells[op->out].address, from,
                                  op->b == LZ_NONE ? (lz_strided){0} : strided(cells[op->b]),
                                  op->size};
    const lz_pattern *p = op->shuffle.pattern;
    const int64_t moved = p->stride || op->b != LZ_NONE ? rows : lz_lesser(rows, p->rows);
    t->linked->rows->shuffle(p, places, moved, has_room(cells, op, from, moved));
    for (int64_t done = moved; done < rows; done *= 2) // equal rows are copies of the first
        memcpy(places.array + done * p->row_bytes, places.array,
               (size_t)(lz_lesser(done, rows - done) * p->row_bytes));
}

static void deposit(const task *t, const lz_operation *op) {
    if (op->c == LZ_NONE || *t->cells[op->c].address)
        t->linked->rows->deposit(op->shuffle.pattern, t->cells[op->a].address,
                                 evaluate(t->cells, &op->at).address, t->rows);
}

static void scatter(const task *t, const lz_operation *op) {
    const lz_cell *cells = t->cells;
    t->linked->moves->scatter(strided(evaluate(cells, &op->at)),
                              op->b == LZ_NONE ? NULL : (const int64_t *)cells[op->b].address,
                              op->c == LZ_NONE ? (lz_strided){0} : strided(cells[op->c]),
                              cells[op->a].address, lanes_of(t, op), op->size);
}

// Refills the tile if it lacks the rows or lanes that are needed, and gives the first of the rows.
static lz_cell tile_row(const task *t, const lz_operation *op) {
    const lz_tiling *tile = &op->tile;
    lz_cell *const contents = &t->cells[tile->state];
    const lz_cell needed = evaluate(t->cells, &op->at);
    const lz_strided rows = {t->cells[op->a].address, tile->pitch};
    int64_t row = (needed.index - contents[0].index) >> __builtin_ctz((unsigned)op->size);
    if (row < 0 || row + tile->span > contents[1].index || lanes_of(t, op) > contents[2].index) {
        const int64_t iterations =
            tile->step ? lz_lesser(tile->iterations, t->cells[op->c].index - t->cells[op->b].index)
                       : 1;
        const int64_t more = (iterations - 1) * abs(tile->step);
        row = tile->step < 0 ? more : 0;
        contents[0].address = needed.address - row * op->size;
        contents[1].index = tile->span + more;
        contents[2].index = lanes_of(t, op);
        t->linked->moves->tile(rows, (lz_strided){contents[0].address, needed.slope},
                               lanes_of(t, op), contents[1].index, op->size);
    }
    return (lz_cell){.address = rows.address + row * rows.stride, .slope = op->size};
}

static void untile(const task *t, const lz_operation *op) {
    t->linked->moves->untile((lz_strided){t->cells[op->a].address, op->tile.pitch},
                             strided(evaluate(t->cells, &op->at)), lanes_of(t, op), op->tile.span,
                             op->size, op->tile.streams);
}

// An element of 8 bytes is two words of the stream, the low one first.
static void draw(const task *t, const lz_operation *op) {
    const lz_random_lanes *random = t->linked->random;
    uint32_t *out = (uint32_t *)t->cells[op->out].address;
    const uint64_t seed = t->cells[op->a].word.u64;
    const int words = op->size / 4;
    if (op->b == LZ_NONE) {
        const lz_cell first = evaluate(t->cells, &op->at);
        random->run(out, seed, first.word.u64 * (uint64_t)words,
                    (first.slope ? (int)lanes_of(t, op) : 1) * words);
        return;
    }
    const int64_t *positions = (const int64_t *)t->cells[op->b].address;
    int64_t halves[64];
    for (int64_t done = 0; done < lanes_of(t, op) * words; done += LZ_COUNT_OF(halves)) {
        const int count = (int)lz_lesser(lanes_of(t, op) * words - done, LZ_COUNT_OF(halves));
        for (int i = 0; words == 2 && i < count; i++)
            halves[i] = (int64_t)((uint64_t)positions[(done + i) / 2] * 2 + (uint64_t)i % 2);
        random->gather(out + done, seed, words == 2 ? halves : positions + done, count);
    }
}

void lz_run_transfer(const task *t, const lz_operation *op) {
    lz_cell *const cells = t->cells;
    switch (op->code) {
    case LZ_DO_GATHER:
        t->linked->moves->gather(cells[op->out].address, evaluate(cells, &op->at).address,
                                 strided(cells[op->b]), lanes_of(t, op), op->size);
        break;
    case LZ_DO_SHUFFLE: shuffle(t, op); break;
    case LZ_DO_DEPOSIT: deposit(t, op); break;
    case LZ_DO_SCATTER: scatter(t, op); break;
    case LZ_DO_TILE: cells[op->out] = tile_row(t, op); break;
    case LZ_DO_UNTILE: untile(t, op); break;
    case LZ_DO_DRAW: draw(t, op); break;
    default: break;
    }
}
