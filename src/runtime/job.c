// Preparing describes the job to the scheduler (its graph, its layouts, and which inputs alias a
// target), gets a schedule from the cache, and allocates memory. Running fills the inputs' mirrors,
// runs the schedule on a table of addresses, and copies mirrored targets back.
//
// A variable that cannot be updated in place is double-buffered: the schedule writes to a spare
// buffer, which is swapped with the variable's own after the run.
#include "runtime/job.h"

#include "base/numbers.h"

enum { WORKSPACE_ALIGNMENT = 256 };

// Whether a kernel's write to one storage can change what it reads from the other. Two different
// storages can alias only if both are borrowed and neither is mirrored, since a mirror is a private
// copy.
static bool shares_memory(const lz_storage *a, const lz_storage *b) {
    return a == b || (a->borrowed && b->borrowed && !a->mirrored && !b->mirrored &&
                      lz_regions_overlap(&a->region, &b->region));
}

static lz_alias alias_of(const lz_storage *target, const lz_storage *source, int input) {
    return (lz_alias){input, target->region.start == source->region.start &&
                                 target->region.dtype == source->region.dtype};
}

// Only our own memory can change its address, and only while no stream capture can record it.
static bool is_swappable(const lz_storage *target) {
    return !target->borrowed && !target->ctx->on_hosts_stream;
}

// The index of a storage in a list, or LZ_NONE, in constant time. Each storage in the list must
// have its list_index set. As in a sparse set, a stale index is harmless because it is checked.
static int index_in(lz_storage *const *list, int count, const lz_storage *storage) {
    return storage->list_index < count && list[storage->list_index] == storage ? storage->list_index
                                                                               : LZ_NONE;
}

static void describe_target(lz_arena *arena, lz_output *output, const lz_storage *target,
                            lz_storage *const *inputs, int input_count) {
    output->layout = lz_storage_layout(target);
    output->swappable = is_swappable(target);
    output->leaf = index_in(inputs, input_count, target);
    if (!target->borrowed && output->leaf != LZ_NONE)
        LZ_PUSH(arena, output->aliases, alias_of(target, target, output->leaf));
    for (int i = 0; target->borrowed && i < input_count; i++)
        if (shares_memory(target, inputs[i]))
            LZ_PUSH(arena, output->aliases, alias_of(target, inputs[i], i));
}

lz_storage **lz_describe_job(lz_arena *arena, lz_node *const *values, lz_storage *const *targets,
                             int count, lz_request *request) {
    lz_node **roots = LZ_NEW(arena, lz_node *, count);
    const lz_walk walk = request->walk = lz_walk_from(arena, values, count, roots);
    LZ_ARRAY(lz_storage *) storages = {0};
    for (int position = 0; position < walk.count; position++)
        if (walk.items[position]->op == LZ_OP_LEAF)
            LZ_PUSH(arena, storages, walk.items[position]->as.storage);
    const int input_count = request->input_count = storages.count;
    lz_layout *inputs = LZ_NEW(arena, lz_layout, input_count);
    for (int i = 0; i < input_count; i++) {
        inputs[i] = lz_storage_layout(storages.items[i]);
        storages.items[i]->list_index = i;
    }

    lz_output *outputs = LZ_NEW(arena, lz_output, count);
    for (int o = 0; o < count; o++) {
        outputs[o] =
            (lz_output){.value = roots[o], .layout = lz_packed_layout(values[o]), .leaf = LZ_NONE};
        if (targets) {
            describe_target(arena, &outputs[o], targets[o], storages.items, input_count);
            LZ_PUSH(arena, storages, targets[o]);
        }
    }
    request->inputs = inputs;
    request->outputs = outputs;
    request->output_count = count;
    return storages.items;
}

static void describe(void *state) {
    lz_job *job = state;
    job->storages =
        lz_describe_job(&job->arena, job->values, job->targets, job->count, &job->request);
}

// An earlier target that overlaps target `o`, or LZ_NONE. Call this for the targets in order, since
// it sets the list_index that later calls rely on.
static int overlapping_target(const lz_job *job, int o) {
    lz_storage *target = job->targets[o];
    if (index_in(job->targets, o, target) != LZ_NONE)
        return target->list_index;
    target->list_index = o;
    for (int before = 0; target->borrowed && before < o; before++) {
        const lz_storage *other = job->targets[before];
        if (other->borrowed && lz_regions_overlap(&other->region, &target->region))
            return before;
    }
    return LZ_NONE;
}

// Allocates the workspace and temporaries, the spare buffers of swapped outputs, and the mirrors.
static lz_status allocate_memory(lz_job *job) {
    lz_device *device = job->ctx->device;
    const lz_schedule *schedule = job->prepared->schedule;
    const int first_temporary = schedule->input_count + schedule->output_count;
    const int64_t workspace =
        lz_round_up((int64_t)job->prepared->workspace_bytes, WORKSPACE_ALIGNMENT);
    const size_t bytes = (size_t)lz_capped_sum(workspace, schedule->temporary_bytes);
    lz_status status = bytes ? device->allocate(device, bytes, &job->block) : LZ_OK;
    if (status)
        return status;
    job->block_bytes = bytes;
    for (int slot = first_temporary; slot < schedule->slot_count; slot++)
        job->buffers[slot] = (char *)job->block + workspace + schedule->temporary_offsets[slot];

    for (int o = 0; o < job->count; o++) {
        void *spare = NULL;
        if (schedule->swapped[o] &&
            (status = device->allocate(device, (size_t)job->targets[o]->region.high, &spare)))
            return status;
        job->buffers[schedule->input_count + o] = spare;
    }
    while (job->mirrors_acquired < first_temporary &&
           !(status = lz_mirror_acquire(job->storages[job->mirrors_acquired])))
        job->mirrors_acquired++;
    return status;
}

static void make_buffer_table(void *state) {
    lz_job *job = state;
    job->buffers = LZ_NEW(&job->arena, void *, job->prepared->schedule->slot_count);
}

lz_status lz_job_prepare(lz_job *job) {
    lz_context *ctx = job->ctx;
    lz_collect_exports(ctx);
    for (int o = 0; o < job->count; o++)
        if (overlapping_target(job, o) != LZ_NONE)
            return lz_misuse(&ctx->graph, "targets %d and %d overlap", overlapping_target(job, o),
                             o);
    job->arena.heap = &ctx->graph.heap;
    job->checked_version = ctx->memory_version;
    lz_status status = lz_attempt(ctx, describe, job);
    if (!status)
        status = lz_cache_acquire(ctx, &job->request, &job->prepared);
    if (!status)
        status = lz_attempt(ctx, make_buffer_table, job);
    return status ? status : allocate_memory(job);
}

// Whether a target still has the alignment, swappability and aliases that the schedule assumes.
static bool output_is_current(const lz_job *job, int o) {
    const lz_output *output = &job->request.outputs[o];
    const lz_storage *target = job->targets[o];
    if (lz_storage_alignment(target) < output->layout.alignment ||
        (job->prepared->schedule->swapped[o] && !is_swappable(target)))
        return false;
    if (!target->borrowed)
        return true;
    int found = 0;
    for (int i = 0; i < job->request.input_count; i++) {
        if (!shares_memory(target, job->storages[i]))
            continue;
        const lz_alias now = alias_of(target, job->storages[i], i);
        if (found == output->aliases.count || output->aliases.items[found].input != i ||
            output->aliases.items[found++].same_start != now.same_start)
            return false;
    }
    return found == output->aliases.count && overlapping_target(job, o) == LZ_NONE;
}

bool lz_job_is_current(lz_job *job) {
    if (!job->prepared)
        return false;
    if (job->checked_version == job->ctx->memory_version)
        return true;
    for (int i = 0; i < job->request.input_count; i++)
        if (lz_storage_alignment(job->storages[i]) < job->request.inputs[i].alignment)
            return false;
    for (int o = 0; o < job->count; o++)
        if (!output_is_current(job, o))
            return false;
    job->checked_version = job->ctx->memory_version;
    return true;
}

// Reads the addresses of the inputs and targets again, since rebinding and swapping change them.
static void update_addresses(lz_job *job) {
    const lz_schedule *schedule = job->prepared->schedule;
    for (int slot = 0; slot < schedule->input_count + job->count; slot++)
        if (slot < schedule->input_count || !schedule->swapped[slot - schedule->input_count])
            job->buffers[slot] = lz_storage_address(job->storages[slot]);
}

lz_status lz_job_rehearse(lz_job *job) {
    // Constants go to the device now, so that no run has to wait for them.
    for (int i = 0; i < job->request.input_count; i++) {
        lz_storage *input = job->storages[i];
        const lz_status status =
            input->access == LZ_ACCESS_CONSTANT ? lz_mirror_fill(input) : LZ_OK;
        if (status)
            return status;
    }
    update_addresses(job);
    lz_device *device = job->ctx->device;
    return device->rehearse(device, job->prepared->executable, job->buffers, job->block);
}

static lz_status fill_inputs(lz_job *job) {
    lz_status status = LZ_OK;
    for (int i = 0; i < job->request.input_count && !status; i++) {
        lz_storage *input = job->storages[i];
        if (!input->region.start && input->region.high)
            return lz_misuse(&job->ctx->graph, "a placeholder has no memory: call lz_rebind first");
        status = input->mirrored ? lz_mirror_fill(input) : LZ_OK;
    }
    return status;
}

lz_status lz_job_run(lz_job *job) {
    lz_context *ctx = job->ctx;
    const lz_schedule *schedule = job->prepared->schedule;
    lz_status status = fill_inputs(job);
    if (status)
        return status;
    update_addresses(job);
    status = ctx->device->run(ctx->device, job->prepared->executable, job->buffers, job->block);
    if (status)
        return status;
    ctx->host.counters[LZ_COUNTER_LAUNCHES] += schedule->step_count;

    // If the work is known to be done, lz_wait costs nothing and reports any fault now. Otherwise a
    // fault surfaces at a later wait.
    bool waited = ctx->device->is_host;
    for (int o = 0; o < job->count; o++) {
        lz_storage *target = job->targets[o];
        if (schedule->swapped[o]) {
            void **spare = &job->buffers[schedule->input_count + o], *written = *spare;
            *spare = target->region.start;
            target->region.start = written;
        } else if (target->mirrored && !status) {
            status = lz_mirror_flush(target);
            waited = true;
        }
    }
    return waited && !status ? lz_wait(ctx) : status;
}

void lz_job_finish(lz_job *job) {
    lz_device *device = job->ctx->device;
    while (job->mirrors_acquired)
        lz_mirror_release(job->storages[--job->mirrors_acquired]);
    for (int o = 0; job->buffers && o < job->count; o++) {
        void *spare = job->buffers[job->request.input_count + o];
        if (job->prepared->schedule->swapped[o] && spare)
            device->release(device, spare, (size_t)job->targets[o]->region.high);
    }
    if (job->block_bytes)
        device->release(device, job->block, job->block_bytes);
    lz_cache_release(job->ctx, job->prepared);
    lz_arena_clear(&job->arena);
    *job = (lz_job){job->ctx, job->values, job->targets, job->count,
                    .request.target = job->request.target};
}
