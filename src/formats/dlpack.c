// Converts between DLPack's managed tensors and lazuli's tensors, in both directions.
//
// An import borrows the memory, and calls the producer's deleter when the loan ends. An export
// wraps an lz_export (runtime/memory.h), and its deleter ends that export. Each comes in DLPack's
// legacy and versioned variants, and a stub reports the error where the build lacks the header for
// one.
#include "graph/graph.h"
#include "runtime/memory.h"

#include <lazuli/dlpack.h>
#include <lazuli/lazuli.h>

#ifdef LZ_HAVE_DLPACK
#include <dlpack/dlpack.h>

enum { BOOL_CODE = 6 }; // kDLBool, which headers before 0.8 lack

static int code_of(lz_dtype dtype) {
    switch (lz_dtypes[dtype].kind) {
    case LZ_KIND_BOOL: return BOOL_CODE;
    case LZ_KIND_SIGNED: return kDLInt;
    case LZ_KIND_UNSIGNED: return kDLUInt;
    case LZ_KIND_COMPLEX: return kDLComplex;
    default: return dtype == LZ_BFLOAT16 ? kDLBfloat : kDLFloat;
    }
}

static bool find_dtype(DLDataType type, lz_dtype *dtype) {
    for (*dtype = LZ_BOOL; lz_dtype_name(*dtype); ++*dtype)
        if (type.code == code_of(*dtype) && type.bits == 8 * lz_dtypes[*dtype].size)
            return type.lanes == 1;
    return false;
}

// An import owns the managed tensor even when it fails, so this calls the deleter too.
LZ_PRINTF(4, 5)
static lz_tensor *refuse(lz_context *ctx, const lz_loan *loan, lz_status status, const char *format,
                         ...) {
    lz_graph *graph = lz_graph_of(ctx);
    lz_error reason;
    va_list values;
    va_start(values, format);
    lz_vfail(&reason, status, format, values);
    va_end(values);
    if (loan->user)
        loan->release(loan->user);
    return lz_wrap(graph, graph->failure
                              ? graph->failure
                              : lz_refuse(graph, status, "lz_from_dlpack: %s", reason.message));
}

static lz_tensor *import(lz_context *ctx, const DLTensor *from, lz_loan loan) {
    lz_dtype dtype;
    if (!from || lz_graph_of(ctx)->failure)
        return refuse(ctx, &loan, LZ_ERROR_ARGUMENT, "managed is NULL");
    if (!find_dtype(from->dtype, &dtype))
        return refuse(ctx, &loan, LZ_ERROR_DTYPE, "no dtype has code %d, %d bits and %d lanes",
                      from->dtype.code, from->dtype.bits, from->dtype.lanes);
    if (from->ndim > LZ_MAX_RANK)
        return refuse(ctx, &loan, LZ_ERROR_LIMIT, "rank %d is past the limit of %d", from->ndim,
                      LZ_MAX_RANK);

    const DLDevice device = from->device;
    const bool on_host = device.device_type == kDLCPU || device.device_type == kDLCUDAHost;
    const bool on_gpu = lz_cuda_ordinal(ctx) >= 0;
    loan.on_device =
        on_gpu && (device.device_type == kDLCUDAManaged ||
                   (device.device_type == kDLCUDA && device.device_id == lz_cuda_ordinal(ctx)));
    if (!on_host && !loan.on_device)
        return refuse(ctx, &loan, LZ_ERROR_ARGUMENT,
                      "the tensor is on device %d of DLPack type %d, and the context is on %s",
                      device.device_id, (int)device.device_type, lz_device_name(ctx));

    int64_t strides[LZ_MAX_RANK];
    for (int i = 0; from->strides && i < from->ndim; i++)
        if (__builtin_mul_overflow(from->strides[i], lz_dtypes[dtype].size, &strides[i]))
            return refuse(ctx, &loan, LZ_ERROR_LIMIT, "a stride in bytes does not fit in int64");
    loan.strides = from->strides ? strides : NULL;
    const char *data = from->data ? (const char *)from->data + from->byte_offset : NULL;
    return lz_borrow_with(ctx, data, dtype, from->shape, from->ndim, &loan);
}

static lz_loan loan_of(void *managed, void (*release)(void *managed), lz_access access) {
    return (lz_loan){sizeof(lz_loan), .access = access, .release = release, .user = managed};
}

static DLTensor describe(lz_export *e) {
    const bool on_gpu = e->cuda_ordinal >= 0;
    return (DLTensor){
        .data = e->data,
        .device = {on_gpu ? kDLCUDA : kDLCPU, on_gpu ? e->cuda_ordinal : 0},
        .ndim = e->rank,
        .dtype = {(uint8_t)code_of(e->dtype), (uint8_t)(8 * lz_dtypes[e->dtype].size), 1},
        .shape = e->shape,
        .strides = e->strides,
    };
}

static lz_status begin_export(lz_tensor *t, bool has_destination, bool may_share, lz_export **e) {
    const lz_status status = lz_check(t);
    if (status == LZ_OK && !has_destination)
        return lz_fail(&lz_graph_of_tensors(&t, 1)->error, LZ_ERROR_ARGUMENT,
                       "lz_to_dlpack: managed is NULL");
    return status == LZ_OK ? lz_begin_export(t, may_share, e) : status;
}

static void give_back(void *taken) {
    DLManagedTensor *managed = taken;
    if (managed->deleter)
        managed->deleter(managed);
}

static void end_export(DLManagedTensor *managed) { lz_end_export(managed->manager_ctx); }

lz_tensor *lz_from_dlpack(lz_context *ctx, DLManagedTensor *managed, lz_access access) {
    return import(ctx, managed ? &managed->dl_tensor : NULL, loan_of(managed, give_back, access));
}

lz_status lz_to_dlpack(lz_tensor *t, DLManagedTensor **managed) {
    lz_export *e = NULL;
    _Static_assert(sizeof **managed <= sizeof e->room, "the header lives inside the export");
    // The legacy struct has no read-only flag, so its consumer always gets a copy.
    const lz_status status = begin_export(t, managed != NULL, false, &e);
    if (managed)
        *managed = e ? (DLManagedTensor *)e->room : NULL;
    if (managed && e)
        **managed = (DLManagedTensor){describe(e), e, end_export};
    return status;
}
#endif

#if DLPACK_MAJOR_VERSION == 1

static void give_back_versioned(void *taken) {
    struct DLManagedTensorVersioned *managed = taken;
    if (managed->deleter)
        managed->deleter(managed);
}

static void end_versioned_export(struct DLManagedTensorVersioned *managed) {
    lz_end_export(managed->manager_ctx);
}

lz_tensor *lz_from_dlpack_versioned(lz_context *ctx, struct DLManagedTensorVersioned *managed,
                                    lz_access access) {
    const lz_loan loan = loan_of(managed, give_back_versioned, access);
    // In another major version, only the version and the deleter are safe to use.
    if (managed && managed->version.major != DLPACK_MAJOR_VERSION)
        return refuse(ctx, &loan, LZ_ERROR_ARGUMENT, "the tensor is of DLPack version %u, not %d",
                      managed->version.major, DLPACK_MAJOR_VERSION);
    if (managed && access == LZ_ACCESS_WRITE && managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY)
        return refuse(ctx, &loan, LZ_ERROR_ARGUMENT, "the tensor is read-only");
    return import(ctx, managed ? &managed->dl_tensor : NULL, loan);
}

lz_status lz_to_dlpack_versioned(lz_tensor *t, struct DLManagedTensorVersioned **managed) {
    lz_export *e = NULL;
    _Static_assert(sizeof **managed <= sizeof e->room, "the header lives inside the export");
    const lz_status status = begin_export(t, managed != NULL, true, &e);
    if (managed)
        *managed = e ? (struct DLManagedTensorVersioned *)e->room : NULL;
    if (managed && e)
        **managed = (struct DLManagedTensorVersioned){
            .version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
            .manager_ctx = e,
            .deleter = end_versioned_export,
            .flags = e->shared ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
            .dl_tensor = describe(e),
        };
    return status;
}

#else

// Without a struct's definition its deleter cannot be called, so these leave it to the caller.
static lz_node *unavailable(lz_graph *graph, const char *function, const char *header) {
    return graph->failure ? graph->failure
                          : lz_refuse(graph, LZ_ERROR_UNAVAILABLE,
                                      "%s: lazuli was built without %s", function, header);
}

static lz_status cannot_export(lz_tensor *t, const char *function, const char *header) {
    lz_graph *graph = lz_graph_of_tensors(&t, 1);
    const lz_status status = lz_report(graph, unavailable(graph, function, header));
    lz_collect_nodes(graph);
    return status;
}

static const char newer_header[] = "the header of DLPack 1.0 or later";

lz_tensor *lz_from_dlpack_versioned(lz_context *ctx, struct DLManagedTensorVersioned *managed,
                                    lz_access access) {
    (void)managed, (void)access;
    return lz_wrap(lz_graph_of(ctx), unavailable(lz_graph_of(ctx), __func__, newer_header));
}

lz_status lz_to_dlpack_versioned(lz_tensor *t, struct DLManagedTensorVersioned **managed) {
    if (managed)
        *managed = NULL;
    return cannot_export(t, __func__, newer_header);
}

#endif

#ifndef LZ_HAVE_DLPACK

lz_tensor *lz_from_dlpack(lz_context *ctx, struct DLManagedTensor *managed, lz_access access) {
    (void)managed, (void)access;
    return lz_wrap(lz_graph_of(ctx), unavailable(lz_graph_of(ctx), __func__, "DLPack's header"));
}

lz_status lz_to_dlpack(lz_tensor *t, struct DLManagedTensor **managed) {
    if (managed)
        *managed = NULL;
    return cannot_export(t, __func__, "DLPack's header");
}

#endif
