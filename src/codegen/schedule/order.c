// Takes steps in order of level, where each runs as late as it can, and moves forward those that
// let memory go. In a backward pass, for example, a weight's gradient then follows its own layer
// instead of keeping that layer's activations to the end.
//
// This is list scheduling. The dependences are the hazards between the steps' slots. A step runs as
// soon as it is ready if its share of the temporaries that it reads is at least what it allocates.
// The others follow the order of levels or that of the program, whichever has the lower peak.
// Levels alone can let a long chain of small steps run far ahead of the steps that use its values.
#include "codegen/schedule/planner.h"

#include <stdlib.h>

typedef LZ_ARRAY(int) numbers;

typedef struct task {
    numbers successors;
    int predecessors;
    bool is_eager;
} task;

typedef struct slot_history {
    int writer;      // the latest, counted from 1
    numbers readers; // since then
    int first_user, read_count;
} slot_history;

typedef struct orderer {
    const lz_planner *planner;
    const lz_step *steps;
    int count;
    task *tasks;
    slot_history *slots;
} orderer;

static void add_dependence(const orderer *o, int before, int after) {
    if (before == after)
        return;
    LZ_PUSH(o->planner->arena, o->tasks[before].successors, after);
    o->tasks[after].predecessors++;
}

static void add_hazards(const orderer *o, int step, lz_slot_use use) {
    slot_history *slot = &o->slots[use.slot];
    if (slot->writer)
        add_dependence(o, slot->writer - 1, step);
    if (!use.writes) {
        LZ_PUSH(o->planner->arena, slot->readers, step);
        slot->read_count++;
        return;
    }
    if (!slot->writer)
        slot->first_user = step;
    while (slot->readers.count)
        add_dependence(o, slot->readers.items[--slot->readers.count], step);
    slot->writer = step + 1;
}

// Writing an output counts as writing every input that it overlaps.
static void find_dependences(const orderer *o) {
    const lz_request *request = o->planner->request;
    for (int step = 0; step < o->count; step++)
        for (int n = 0; n < lz_use_count(&o->steps[step]); n++) {
            const lz_slot_use use = lz_use_of(&o->steps[step], n);
            if (use.slot != LZ_NONE)
                add_hazards(o, step, use);
            const int number = use.slot - request->input_count;
            if (!use.writes || number < 0 || number >= request->output_count)
                continue;
            const lz_output *output = &request->outputs[number];
            for (int i = 0; i < output->aliases.count; i++)
                add_hazards(o, step, (lz_slot_use){output->aliases.items[i].input, true});
        }
}

// Inputs and outputs are there throughout, and so count for nothing.
static double temporary_bytes(const orderer *o, int slot) {
    return slot == LZ_NONE ? 0 : (double)o->planner->slots.items[slot].bytes;
}

static bool lets_memory_go(const orderer *o, int step) {
    double share = 0, allocated = 0;
    for (int n = 0; n < lz_use_count(&o->steps[step]); n++) {
        const lz_slot_use use = lz_use_of(&o->steps[step], n);
        const double bytes = temporary_bytes(o, use.slot);
        if (bytes && !use.writes)
            share += bytes / o->slots[use.slot].read_count;
        else if (bytes && o->slots[use.slot].first_user == step)
            allocated += bytes;
    }
    return share > 0 && share >= allocated;
}

// The most bytes of temporaries that are live together when the steps run in that order.
static double peak_bytes(const orderer *o, const int *order) {
    const int slot_count = o->planner->slots.count;
    int *first = LZ_NEW(o->planner->arena, int, slot_count); // counted from 1
    int *last = LZ_NEW(o->planner->arena, int, slot_count);
    for (int at = 1; at <= o->count; at++)
        for (int n = 0; n < lz_use_count(&o->steps[order[at - 1]]); n++) {
            const int slot = lz_use_of(&o->steps[order[at - 1]], n).slot;
            if (slot != LZ_NONE) {
                first[slot] = first[slot] ? first[slot] : at;
                last[slot] = at;
            }
        }
    double *changes = LZ_NEW(o->planner->arena, double, o->count + 2), live = 0, peak = 0;
    for (int slot = 0; slot < slot_count; slot++)
        if (first[slot]) {
            changes[first[slot]] += temporary_bytes(o, slot);
            changes[last[slot] + 1] -= temporary_bytes(o, slot);
        }
    for (int at = 1; at <= o->count; at++) {
        live += changes[at];
        peak = live > peak ? live : peak;
    }
    return peak;
}

// Follows a valid order, so the next step in it that has not run is always ready.
static const int *run_eagerly(const orderer *o, const int *given) {
    int *order = LZ_NEW(o->planner->arena, int, o->count), done = 0;
    int *finished = LZ_NEW(o->planner->arena, int, o->count); // of each step's predecessors
    numbers ready = {0};
    for (int at = 0; at < o->count; at++) {
        if (!o->tasks[given[at]].is_eager || !o->tasks[given[at]].predecessors)
            LZ_PUSH(o->planner->arena, ready, given[at]);
        while (ready.count) {
            const task *t = &o->tasks[order[done++] = ready.items[--ready.count]];
            for (int i = t->successors.count - 1; i >= 0; i--) {
                const int next = t->successors.items[i];
                if (++finished[next] == o->tasks[next].predecessors && o->tasks[next].is_eager)
                    LZ_PUSH(o->planner->arena, ready, next);
            }
        }
    }
    return order;
}

typedef struct turn {
    int position, step;
} turn;

static int by_position(const void *a, const void *b) {
    const turn *first = a, *second = b;
    return first->position != second->position ? first->position - second->position
                                               : first->step - second->step;
}

// Sorts the steps by their nodes' positions, each put off until its predecessors have run.
static const int *in_program_order(const orderer *o, const lz_group *const *groups) {
    turn *turns = LZ_NEW(o->planner->arena, turn, o->count);
    for (int step = 0; step < o->count; step++) {
        turns[step] = (turn){(int)lz_larger(turns[step].position, groups[step]->position), step};
        for (int i = 0; i < o->tasks[step].successors.count; i++) {
            turn *next = &turns[o->tasks[step].successors.items[i]];
            next->position = (int)lz_larger(next->position, turns[step].position);
        }
    }
    qsort(turns, (size_t)o->count, sizeof *turns, by_position);
    int *order = LZ_NEW(o->planner->arena, int, o->count);
    for (int at = 0; at < o->count; at++)
        order[at] = turns[at].step;
    return order;
}

static const int *leaner(const orderer *o, const int *a, const int *b) {
    return peak_bytes(o, b) < peak_bytes(o, a) ? b : a;
}

const int *lz_order_steps(const lz_planner *planner, const lz_group *const *groups,
                          const lz_step *steps, int count) {
    int *by_levels = LZ_NEW(planner->arena, int, count);
    for (int step = 0; step < count; step++)
        by_levels[step] = step;
    if (count < 3)
        return by_levels;
    const orderer o = {planner, steps, count, LZ_NEW(planner->arena, task, count),
                       LZ_NEW(planner->arena, slot_history, planner->slots.count)};
    find_dependences(&o);
    for (int step = 0; step < count; step++)
        o.tasks[step].is_eager = lets_memory_go(&o, step);
    return leaner(&o, leaner(&o, by_levels, run_eagerly(&o, by_levels)),
                  run_eagerly(&o, in_program_order(&o, groups)));
}
