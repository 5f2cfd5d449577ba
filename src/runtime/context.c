// Opening and closing contexts, their options and their counters.
#include "runtime/context.h"

#include "runtime/cache.h"
#include "runtime/cpu/machine.h"
#include "runtime/memory.h"
#include "runtime/storage.h"

#include <lazuli/evaluate.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_THREADS = 4096 };

void lz_tell_host(const lz_host *host, const char *format, ...) {
    if (!host->config.log)
        return;
    lz_error line;
    va_list values;
    va_start(values, format);
    lz_vfail(&line, LZ_OK, format, values);
    va_end(values);
    host->config.log(host->config.log_user, line.message);
}

lz_status lz_misuse(lz_graph *graph, const char *format, ...) {
    if (graph->failure)
        return lz_report(graph, graph->failure);
    va_list values;
    va_start(values, format);
    lz_vfail(&graph->error, LZ_ERROR_ARGUMENT, format, values);
    va_end(values);
    return LZ_ERROR_ARGUMENT;
}

lz_status lz_attempt(lz_context *ctx, void (*body)(void *state), void *state) {
    if (lz_try(&ctx->graph.heap, body, state))
        return LZ_OK;
    return lz_fail(&ctx->graph.error, LZ_ERROR_MEMORY, "out of memory while planning");
}

void lz_read_sized(void *ours, size_t our_size, const void *theirs) {
    const size_t their_size = theirs ? *(const size_t *)theirs : 0;
    memset(ours, 0, our_size);
    if (their_size)
        memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
}

lz_status lz_enter(lz_context *ctx) {
    lz_graph *graph = lz_graph_of(ctx);
    const lz_status status =
        graph->failure ? lz_report(graph, graph->failure) : ctx->device->enter(ctx->device);
    if (!status && !ctx->entries++)
        ctx->hosts_floats = lz_enter_default_float_state();
    return status;
}

lz_status lz_leave(lz_context *ctx, lz_status status) {
    if (!--ctx->entries)
        lz_restore_float_state(ctx->hosts_floats);
    ctx->device->leave(ctx->device);
    return status;
}

lz_status lz_wait(lz_context *ctx) {
    lz_fault fault = {0};
    const lz_status status = ctx->device->wait(ctx->device, &fault);
    if (status || !fault.kind)
        return status;
    return lz_fail(&ctx->graph.error, LZ_ERROR_VALUE, "%s: %s", fault.op,
                   lz_describe_fault(fault).chars);
}

lz_target lz_target_of(const lz_context *ctx) {
    return (lz_target){.gpu = !ctx->device->is_host,
                       .fuse = ctx->fuse,
                       .fast_math = ctx->fast_math,
                       .tuning = ctx->tuning};
}

int lz_cuda_ordinal_in(const char *name) {
    if (!strcmp(name, "cuda"))
        return 0;
    if (strncmp(name, "cuda:", 5) != 0)
        return -1;
    const size_t digits = strspn(name + 5, "0123456789");
    return digits && digits < 9 && !name[5 + digits] ? (int)strtol(name + 5, NULL, 10) : -1;
}

static lz_status open_device(lz_context *ctx, const char *name) {
    const char *preferred = getenv("LAZULI_DEVICE"), *source = "";
    if (!name || !strcmp(name, "auto")) {
        name = preferred && *preferred ? preferred : "auto";
        source = " in LAZULI_DEVICE";
    }
    if (!strcmp(name, "auto")) {
        const lz_status status = lz_cuda_open(&ctx->host, 0, &ctx->device);
        if (status == LZ_OK || status == LZ_ERROR_MEMORY)
            return status;
        lz_print(ctx->fallback, sizeof ctx->fallback, "%s", ctx->graph.error.message);
        lz_tell_host(&ctx->host, "using the CPU: %s", ctx->fallback);
        lz_fail(&ctx->graph.error, LZ_OK, "%s", "");
        name = "cpu";
    }
    if (!strcmp(name, "cpu"))
        return lz_cpu_open(&ctx->host, &ctx->device);
    if (lz_cuda_ordinal_in(name) >= 0)
        return lz_cuda_open(&ctx->host, lz_cuda_ordinal_in(name), &ctx->device);
    return lz_misuse(&ctx->graph, "unknown device \"%s\"%s: use auto, cpu, cuda or cuda:N", name,
                     source);
}

static void copy_settings(void *state) {
    lz_context *ctx = state;
    if (ctx->host.config.cache_folder)
        ctx->host.config.cache_folder =
            lz_string(&ctx->settings, "%s", ctx->host.config.cache_folder);
}

// Runs inside an allocation, perhaps while an error is on its way out. Schedules cost the most to
// make again, so they go only when nothing else is left.
static void reclaim(void *owner) {
    lz_context *ctx = owner;
    if (!ctx->device)
        return;
    const lz_error pending = ctx->graph.error;
    const size_t held = ctx->graph.heap.held;
    lz_collect_exports(ctx);
    ctx->device->trim(ctx->device);
    if (ctx->graph.heap.held == held && ctx->cached) {
        lz_cache_clear(ctx);
        ctx->device->trim(ctx->device); // the kernels that those schedules kept loaded
    }
    ctx->graph.error = pending;
}

static bool is_whole(const lz_allocator *hooks) { return !hooks->allocate == !hooks->release; }

static lz_status start(lz_context *ctx, const char *device, const lz_config *given) {
    const lz_config *config = &ctx->host.config;
    if (given && given->size < sizeof given->size)
        return lz_misuse(&ctx->graph, "lz_open_with: set the config's size to sizeof(lz_config)");
    if (!is_whole(&config->host_allocator) || !is_whole(&config->device_allocator))
        return lz_misuse(&ctx->graph, "lz_open_with: an allocator needs both of its functions");
    const lz_status status = lz_attempt(ctx, copy_settings, ctx);
    return status ? status : open_device(ctx, device);
}

lz_context *lz_open_with(const char *device, const lz_config *config) {
    lz_config ours;
    lz_read_sized(&ours, sizeof ours, config);
    lz_heap heap = {.measure_machine = lz_usable_memory};
    if (is_whole(&ours.host_allocator))
        heap.hooks = ours.host_allocator;
    lz_context *ctx = lz_allocate(&heap, sizeof *ctx);
    if (!ctx)
        return lz_context_from(lz_exhausted_graph());
    heap.reclaim = reclaim;
    heap.owner = ctx;
    *ctx =
        (lz_context){.graph = {.heap = heap, .free_storage = lz_storage_drop},
                     .host = {.heap = &ctx->graph.heap, .error = &ctx->graph.error, .config = ours},
                     .fuse = true,
                     .tuning = &lz_default_tuning,
                     .exports.lock = PTHREAD_MUTEX_INITIALIZER,
                     .reply.heap = &ctx->graph.heap,
                     .settings.heap = &ctx->graph.heap};
    lz_graph_init(&ctx->graph);
    const lz_float_state hosts_floats = lz_enter_default_float_state();
    if (start(ctx, device, config) != LZ_OK) {
        ctx->device = NULL;
        lz_graph_fail(&ctx->graph);
    }
    lz_restore_float_state(hosts_floats);
    return ctx;
}

lz_context *lz_open(const char *device) { return lz_open_with(device, NULL); }

void lz_destroy_context(lz_context *ctx) {
    lz_device *device = ctx->device;
    ctx->device = NULL;
    if (device)
        device->close(device);
    lz_arena_clear(&ctx->settings);
    pthread_mutex_destroy(&ctx->exports.lock);
    lz_heap heap = ctx->graph.heap;
    lz_free(&heap, ctx, sizeof *ctx);
}

void lz_close(lz_context *ctx) {
    if (!ctx || lz_graph_of(ctx)->heap.owner != ctx) // a static context has no heap
        return;
    if (lz_enter(ctx) == LZ_OK)
        lz_leave(ctx, ctx->device->wait(ctx->device, NULL));
    while (ctx->plans)
        lz_plan_free(ctx->plans);
    lz_cache_clear(ctx);
    lz_graph_destroy(&ctx->graph);
    lz_arena_clear(&ctx->reply);
    lz_close_exports(ctx);
}

lz_status lz_context_status(lz_context *ctx) {
    const lz_status status = lz_enter(ctx);
    return status ? status : lz_leave(ctx, LZ_OK);
}

const char *lz_last_error(const lz_context *ctx) { return lz_graph_of(ctx)->error.message; }

static bool has_failed(const lz_context *ctx) { return lz_graph_of(ctx)->failure != NULL; }

const char *lz_device_name(const lz_context *ctx) {
    return has_failed(ctx) ? "none" : ctx->device->name;
}

int lz_cuda_ordinal(const lz_context *ctx) {
    return has_failed(ctx) || ctx->device->is_host ? -1 : ctx->device->cuda_ordinal;
}

lz_arena *lz_reply_arena(lz_context *ctx) {
    lz_arena_clear(&ctx->reply);
    return &ctx->reply;
}

typedef struct description {
    lz_context *ctx;
    lz_text text;
} description;

static void describe(void *state) {
    description *d = state;
    d->ctx->device->describe(d->ctx->device, &d->text);
    if (*d->ctx->fallback)
        lz_append(&d->text, "no CUDA: %s\n", d->ctx->fallback);
}

const char *lz_device_info(lz_context *ctx) {
    if (lz_enter(ctx) != LZ_OK)
        return lz_last_error(ctx);
    description d = {ctx, {.arena = lz_reply_arena(ctx)}};
    return lz_leave(ctx, lz_attempt(ctx, describe, &d)) ? lz_last_error(ctx) : d.text.chars;
}

static void set_memory_limit(lz_context *ctx, size_t limit) {
    lz_heap *heap = &ctx->graph.heap;
    heap->limit = limit;
    lz_cache_trim(ctx);
    while (limit && heap->held > limit && lz_heap_reclaim(heap))
        continue;
}

lz_status lz_set_option(lz_context *ctx, lz_option option, int64_t value) {
    if (lz_get_option(ctx, option) < 0)
        return lz_misuse(lz_graph_of(ctx), "lz_set_option: there is no option %d", (int)option);
    const int64_t most = option == LZ_OPTION_MEMORY_LIMIT ? INT64_MAX
                         : option == LZ_OPTION_THREADS    ? MOST_THREADS
                                                          : 1;
    if (value < 0 || value > most)
        return lz_misuse(&ctx->graph, "lz_set_option: %lld is not from 0 to %lld", (long long)value,
                         (long long)most);
    switch (option) {
    case LZ_OPTION_FUSION: ctx->fuse = value; break;
    case LZ_OPTION_FAST_MATH: ctx->fast_math = value; break;
    case LZ_OPTION_THREADS: ctx->host.threads = (int)value; break;
    case LZ_OPTION_MEMORY_LIMIT: set_memory_limit(ctx, (size_t)value); break;
    }
    return LZ_OK;
}

int64_t lz_get_option(const lz_context *ctx, lz_option option) {
    if (has_failed(ctx))
        return -1;
    switch (option) {
    case LZ_OPTION_FUSION: return ctx->fuse;
    case LZ_OPTION_FAST_MATH: return ctx->fast_math;
    case LZ_OPTION_THREADS: return ctx->host.threads;
    case LZ_OPTION_MEMORY_LIMIT: return (int64_t)ctx->graph.heap.limit;
    }
    return -1;
}

int64_t lz_get_counter(const lz_context *ctx, lz_counter counter) {
    if (has_failed(ctx) || (unsigned)counter >= LZ_COUNTER_COUNT)
        return -1;
    switch (counter) {
    case LZ_COUNTER_ALLOCATIONS: return ctx->graph.heap.allocations;
    case LZ_COUNTER_BYTES_ALLOCATED: return ctx->graph.heap.bytes_allocated;
    case LZ_COUNTER_BYTES_HELD: return (int64_t)ctx->graph.heap.held;
    default: return ctx->host.counters[counter];
    }
}

lz_status lz_use_stream(lz_context *ctx, void *stream) {
    lz_status status = lz_enter(ctx);
    if (status)
        return status;
    if (!ctx->device->use_stream)
        return lz_leave(ctx, lz_misuse(&ctx->graph, "lz_use_stream: the CPU has no streams"));
    const bool before = ctx->on_hosts_stream;
    if (!before) { // on our own stream still, since the host's may be in a capture
        ctx->on_hosts_stream = true;
        ctx->rebinds++;
        lz_refresh_plans(ctx);
    }
    status = ctx->device->use_stream(ctx->device, stream);
    ctx->on_hosts_stream = before || status == LZ_OK;
    return lz_leave(ctx, status);
}

void lz_set_interrupt(lz_context *ctx, bool raised) {
    if (!has_failed(ctx))
        ctx->device->set_interrupt(ctx->device, raised);
}

lz_status lz_synchronize(lz_context *ctx) {
    const lz_status status = lz_enter(ctx);
    if (status)
        return status;
    lz_collect_exports(ctx);
    return lz_leave(ctx, lz_wait(ctx));
}
