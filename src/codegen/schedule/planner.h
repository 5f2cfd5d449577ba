// The scheduler's working state, and its phases. docs/architecture.md works an example by hand.
//
// lz_assign_kernels visits the nodes from the results towards the leaves, and collects each node's
// demands: the kernels that read it, and at which indices. Once all of a node's demands are known,
// policy.c decides between two fates. A rematerialised node passes each demand on to its operands.
// A stored node turns its demands into loads, and is computed by a kernel of a higher level, which
// runs earlier. lz_lower then visits the nodes in the other direction, and gives each demand its
// value as instructions of the draft. Last, each group is extracted from the draft as a step.
#ifndef LZ_CODEGEN_SCHEDULE_PLANNER_H
#define LZ_CODEGEN_SCHEDULE_PLANNER_H

#include "codegen/ir/draft.h"
#include "codegen/schedule/scheduler.h"

enum { LZ_NOT_IN_A_PASS = LZ_MAX_LOOP_DEPTH + 1, LZ_MOST_SOURCES = 4 };

// An edge from a demand to the demand that it makes of one operand.
typedef struct lz_edge {
    int demand;
    bool conjugate;
    int mask; // in a concat or update, the bool that selects this operand over earlier ones
} lz_edge;

// What policy.c needs to know about the loops in which a demand's readers sit.
typedef struct lz_use {
    int64_t trips;  // of the busiest loop that uses it
    int pass_depth; // of the outermost reduction loop that uses it, or LZ_NOT_IN_A_PASS
} lz_use;

// A request for one element of a node, in one kernel. Equal requests are one demand.
typedef struct lz_demand {
    int kernel;
    const int *index; // an index instruction for each axis
    int loop;         // the innermost that the index depends on
    lz_use use;
    int next;     // the node's next demand, or LZ_NONE
    bool defines; // it computes a stored node's value; that node's other demands load it

    LZ_ARRAY(lz_edge) edges; // to the demands of its operands
    int over;                // the innermost loop that a reduction runs over, or `loop` if unrolled
    int loaded;              // the atom for a position that is read from a tensor
    lz_pair value;
} lz_demand;

// What a value reads, as if all of the expression below it were rematerialised.
typedef struct lz_footprint {
    // The largest of the arrays whose rows it goes through in its own order. NULL ends the list.
    const lz_node *sources[LZ_MOST_SOURCES];
    int64_t rows; // the most that one of its reductions has, or INT64_MAX if it goes across rows
    int result;   // the position of the newest large result of a routine, or 0
    bool costly;  // it has an elementwise op of at least `costly_work`
    bool reads_target; // it reads memory that an output may overwrite in place
} lz_footprint;

// What has been learnt and decided about one node.
typedef struct lz_node_plan {
    int first_demand, first_output; // linked lists, which LZ_NONE ends
    int input;                      // a leaf's number among the inputs
    const lz_node **results;        // a call's RESULT nodes by number, or NULL for unread ones
    lz_reason reason;
    int slot;  // where it is stored, if it is
    int level; // one more than its highest reader's, which is where it would be stored
    int group; // the first kernel or call that computes it, or LZ_NONE

    int level_for_calls; // as `level`, but counting only the calls that read it; or 0
    lz_footprint footprint;
    LZ_ARRAY(int) kernels; // those with a value that has this node as a source

    // These describe the expression below the node, as if all of it were rematerialised.
    double cost;     // of one element, in additions
    int reductions;  // the longest chain of reductions that depend on each other
    int64_t columns; // the width of the widest matrix that one of them sums down its columns
} lz_node_plan;

// Where a value goes: `offset` + the sum of its index times `strides`, in reals.
typedef struct lz_store_target {
    int slot;
    int64_t offset;
    const int64_t *strides;
    const lz_node *update; // if not NULL, one whose `start` operand moves the value and guards it
} lz_store_target;

// A store that a kernel will make, before it is lowered.
typedef struct lz_store {
    lz_edge value;
    lz_dtype dtype;
    int loop, slot, address;
    const lz_node *update;
    int start, loaded; // the demand and the atom for that update's start
} lz_store;

// A kernel or a call. Higher levels run first, and groups of one level are independent. Outputs are
// written at level 0, or at level -1 if they must wait for every read.
typedef struct lz_group {
    int level;
    int loop, outer_loop; // of its innermost and outermost stores
    int weight;
    lz_footprint footprint; // of all the values that it stores
    LZ_ARRAY(lz_store) stores;
    LZ_ARRAY(int) instructions; // the stores, once lowered
    const lz_node *call;        // or NULL for a kernel
    lz_operand *operands;       // the call's, and then its results
    const lz_node **stored;     // by operand: the node whose slot it will get, or NULL
} lz_group;

// How an output reaches its target, whose memory some input may share.
typedef enum lz_delivery {
    LZ_DIRECT,  // written in level 0, or earlier if no input overlaps it
    LZ_SWAPPED, // written to fresh memory
    LZ_DELAYED, // stored, and copied in level -1
} lz_delivery;

typedef struct lz_output_plan {
    const lz_node *value; // for an update in place, only the new values
    lz_layout layout;
    lz_store_target destination;
    int next;  // output of the same node
    int group; // that writes it
} lz_output_plan;

typedef struct lz_slot {
    int64_t bytes; // of a temporary
    lz_dtype dtype;
    int alignment;
} lz_slot;

typedef struct lz_planner {
    lz_draft draft;
    lz_arena *arena;
    const lz_request *request;
    const lz_scheduler_tuning *tuning;
    const int *readers;     // by position; see lz_count_readers
    lz_node_plan *nodes;    // by position in the walk
    const lz_node **leaves; // by input
    int *input_slots;       // an input that is overwritten in place goes by its output's slot
    lz_output_plan *outputs;
    lz_delivery *deliveries;
    LZ_ARRAY(lz_demand) demands;
    LZ_ARRAY(lz_group) groups;
    LZ_ARRAY(lz_slot) slots;
    lz_interner demand_keys, group_keys;
    LZ_ARRAY(int) open_groups; // by group key: the kernel that takes new stores
} lz_planner;

static inline lz_node_plan *lz_plan_of(const lz_planner *planner, const lz_node *node) {
    return &planner->nodes[node->position];
}

static inline int lz_reals_in(lz_dtype dtype) { return lz_is_kind(dtype, LZ_KIND_COMPLEX) ? 2 : 1; }

// demands.c

// Fills index with a new loop for each axis, inside `loop`, and returns the innermost.
int lz_loop_over(lz_draft *draft, int loop, const int64_t *shape, int rank, int *index);

// Where a view or reshape reads its operand. The two arrays may be one.
void lz_index_through(lz_draft *draft, const lz_node *node, const int *index, int *source);

// Asks for an element of a node. Views are seen through, unless they are stored.
lz_edge lz_demand_element(lz_planner *planner, const lz_node *node, int kernel, const int *index,
                          lz_use use);

// An atom in [0, last] that stands for a demand's value, which is not lowered yet.
int lz_loaded_atom(lz_planner *planner, int demand, int64_t last);

// The last start at which an update's values still fit.
int64_t lz_last_start(const lz_node *update);

// Asks a demand's operands for the elements that it is computed from.
void lz_demand_operands(lz_planner *planner, const lz_node *node, int demand);

// policy.c

// Fills in every node's cost, reductions and columns.
void lz_measure_nodes(lz_planner *planner);

lz_reason lz_reason_to_store(const lz_planner *planner, const lz_node *node);

// How many elements a reduction or matrix product combines into each of its own, and otherwise 0.
int64_t lz_reduced_length(const lz_node *node);

// Whether to write out a demand's reduction, or a result's last axis, instead of looping over it.
bool lz_unrolls_reduction(const lz_planner *planner, const lz_node *node, const lz_demand *demand);
bool lz_unrolls_result(const lz_planner *planner, const lz_node *node, int64_t length);

// outputs.c

// Decides what each output writes where, given its delivery.
void lz_plan_outputs(lz_planner *planner);

// Whether a stored node may simply live in this output's memory.
bool lz_can_live_in(const lz_planner *planner, int output);

// After lz_assign_kernels: changes the delivery of outputs that would overwrite what is still to be
// read, and tells whether there were any.
bool lz_defer_unsafe_outputs(lz_planner *planner);

// calls.c

// Has a stored RESULT filled by its call.
void lz_claim_result(lz_planner *planner, const lz_node *result);

// Adds a call's group, if any result has been claimed, and has its operands put in memory.
void lz_plan_call(lz_planner *planner, const lz_node *call);

// A call's group as a step that stands alone, in `arena`.
const lz_call *lz_extract_call(lz_arena *arena, const lz_planner *planner, const lz_group *group);

// footprints.c

void lz_trace_footprints(lz_planner *planner);

// The footprint of two values together.
lz_footprint lz_join_footprints(lz_footprint a, const lz_footprint *b);

// groups.c

// Has some kernel of that level write the whole of a node, and returns the kernel.
int lz_store_whole(lz_planner *planner, const lz_node *node, int level, lz_store_target to);

// The same, for the stores that compute a node. It may write a concat piece by piece.
int lz_store_computed(lz_planner *planner, const lz_node *node, int level, lz_store_target to);

// Has a stored node written by its earliest reader, if that kernel needs each of its elements once
// anyway, and tells whether it could. No other step may write the node's slot.
bool lz_store_from_reader(lz_planner *planner, const lz_node *node, lz_store_target to);

// assign.c and lower.c

int lz_new_temporary(lz_planner *planner, lz_dtype dtype, int64_t size);

void lz_assign_kernels(lz_planner *planner);
void lz_lower(lz_planner *planner);

// The address of an element of a leaf, as the caller has it.
int lz_input_address(lz_planner *planner, const lz_node *leaf, const int *index);

// extract.c and temporaries.c

// Tables by instruction, loop and slot of the draft, all zero between kernels.
typedef struct lz_numbering {
    int *instructions, *loops, *slots;
} lz_numbering;

// A lowered group as a kernel that stands alone, in `arena`.
const lz_kernel *lz_extract_kernel(lz_arena *arena, const lz_planner *planner,
                                   const lz_group *group, lz_numbering numbering);

// Sets the schedule's temporary offsets and bytes.
void lz_allocate_temporaries(lz_arena *arena, const lz_planner *planner, lz_schedule *schedule);

#endif
