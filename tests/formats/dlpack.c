// DLPack: what is shared and what is copied, and one timely call of each deleter.
#include "runtime/memory.h"
#include "support/support.h"

#include <lazuli/dlpack.h>

#ifdef LZ_HAVE_DLPACK
#include <dlpack/dlpack.h>

static void count_deletion(DLManagedTensor *managed) { ++*(int *)managed->manager_ctx; }

static DLTensor floats(float *data, int64_t *shape, int rank) {
    return (DLTensor){data, {kDLCPU, 0}, rank, {kDLFloat, 32, 1}, shape, NULL, 0};
}

DEVICE_TEST(dlpack, imports_strided_host_memory_in_place) {
    float data[] = {0, 1, 2, 3, 4, 5, 6};
    int deletions = 0;
    DLManagedTensor managed = {floats(data, (int64_t[]){3, 2}, 2), &deletions, count_deletion};
    managed.dl_tensor.strides = (int64_t[]){-1, 3};
    managed.dl_tensor.byte_offset = 3 * sizeof(float);
    lz_tensor *x = lz_from_dlpack(ctx, &managed, LZ_ACCESS_WRITE), *y = lz_negative(x);
    data[1] = 9;
    EXPECT_VALUES(x, 3, 6, 2, 5, 9, 4);
    EXPECT_OK(ctx, lz_assign(&x, &y, 1));
    cr_expect(data[0] == 0 && data[1] == -9 && data[6] == -6);
    lz_release(x);
    cr_expect_eq(deletions, 0);
    lz_release(y);
    EXPECT_OK(ctx, lz_synchronize(ctx));
    cr_expect_eq(deletions, 1);
}

static void expect_refused(lz_context *ctx, DLTensor tensor, lz_status status, const char *words) {
    int deletions = 0;
    DLManagedTensor managed = {tensor, &deletions, count_deletion};
    EXPECT_ERROR(lz_from_dlpack(ctx, &managed, LZ_ACCESS_READ), status, words);
    cr_expect_eq(deletions, 1, "%s", words);
}

CPU_TEST(dlpack, a_failed_import_calls_the_deleter_once) {
    float data[2] = {0};
    const DLTensor good = floats(data, (int64_t[]){2}, 1);
    DLTensor bad[] = {good, good, good, good, good, good};
    bad[0].dtype.lanes = 4;
    bad[1].dtype.bits = 8;
    bad[2].device.device_type = kDLCUDA;
    bad[3].ndim = 17;
    bad[4].shape = (int64_t[]){-1};
    bad[5].strides = (int64_t[]){INT64_MAX};
    expect_refused(ctx, bad[0], LZ_ERROR_DTYPE, "4 lanes");
    expect_refused(ctx, bad[1], LZ_ERROR_DTYPE, "8 bits");
    expect_refused(ctx, bad[2], LZ_ERROR_ARGUMENT, "the context is on cpu");
    expect_refused(ctx, bad[3], LZ_ERROR_LIMIT, "rank 17");
    expect_refused(ctx, bad[4], LZ_ERROR_SHAPE, "-1");
    expect_refused(ctx, bad[5], LZ_ERROR_LIMIT, "stride");
    EXPECT_ERROR(lz_from_dlpack(ctx, NULL, LZ_ACCESS_READ), LZ_ERROR_ARGUMENT, "NULL");

    lz_context *failed = lz_open("abacus");
    expect_refused(failed, good, lz_context_status(failed), "abacus");
    lz_close(failed);
}

static lz_tensor *round_trip(lz_tensor *t) {
    DLManagedTensor *managed;
    lz_context *ctx = lz_context_of(t);
    EXPECT_OK(ctx, lz_to_dlpack(t, &managed));
    cr_assert(managed);
    cr_expect_eq(managed->dl_tensor.device.device_type,
                 lz_device_name(ctx)[1] == 'p' ? kDLCPU : kDLCUDA);
    return lz_from_dlpack(ctx, managed, LZ_ACCESS_CONSTANT);
}

DEVICE_TEST(dlpack, exports_lazy_tensors_as_their_values) {
    lz_tensor *z = TENSOR(ctx, LZ_COMPLEX64, LZ_SHAPE(2, 2), 1, 2, 3, 4, 5, 6, 7, 8);
    EXPECT_VALUES(round_trip(lz_adjoint(z)), 1, -2, 5, -6, 3, -4, 7, -8);
    EXPECT_VALUES(round_trip(FORMULA("x.T[::-1, 1]", z)), 7, 8, 5, 6);
    EXPECT_VALUES(round_trip(lz_full(lz_int(ctx, 3), LZ_INT8, LZ_SHAPE(2))), 3, 3);
    EXPECT_TYPE(round_trip(lz_zeros(ctx, LZ_INT8, LZ_SHAPE(2, 0))), LZ_INT8, LZ_SHAPE(2, 0));
}

DEVICE_TEST(dlpack, round_trips_every_dtype_without_leaving_the_device) {
    for (lz_dtype dtype = LZ_BOOL; lz_dtype_name(dtype); dtype++) {
        lz_tensor *t = test_counting(ctx, dtype, LZ_SHAPE(2, 3));
        const int64_t copied = lz_get_counter(ctx, LZ_COUNTER_BYTES_COPIED);
        lz_tensor *back = round_trip(t);
        cr_expect_eq(lz_get_counter(ctx, LZ_COUNTER_BYTES_COPIED), copied);
        EXPECT_SAME(back, t, 0);
    }
}

DEVICE_TEST(dlpack, a_receiver_that_writes_changes_no_tensor) {
    lz_tensor *x = TENSOR(ctx, LZ_FLOAT32, LZ_SHAPE(2), 1, 2), *nine = lz_int(ctx, 9);
    lz_tensor *exported[] = {x, FORMULA("x[1:]", x)};
    for (int i = 0; i < 2; i++) {
        DLManagedTensor *managed;
        EXPECT_OK(ctx, lz_to_dlpack(exported[i], &managed));
        lz_tensor *receiver = lz_from_dlpack(ctx, managed, LZ_ACCESS_WRITE);
        EXPECT_OK(ctx, lz_assign(&receiver, &nine, 1));
        EXPECT_VALUES(x, 1, 2);
    }
}

enum { MIB = 1 << 20 };

static DLManagedTensor *export_zeros(lz_context *ctx, int64_t bytes) {
    DLManagedTensor *managed;
    EXPECT_OK(ctx, lz_to_dlpack(lz_zeros(ctx, LZ_UINT8, LZ_SHAPE(bytes)), &managed));
    cr_assert(managed);
    return managed;
}

DEVICE_TEST(dlpack, a_deleted_export_makes_room_for_any_call) {
    static const char data[4 * MIB];
    const char *path = test_path("x.npy");
    EXPECT_OK(ctx, lz_save_npy(lz_zeros(ctx, LZ_UINT8, LZ_SHAPE(sizeof data)), path));
    const int64_t limit = lz_get_counter(ctx, LZ_COUNTER_BYTES_HELD) + 6 * MIB;
    EXPECT_OK(ctx, lz_set_option(ctx, LZ_OPTION_MEMORY_LIMIT, limit));
    for (int from_file = 0; from_file < 2; from_file++) {
        DLManagedTensor *managed = export_zeros(ctx, sizeof data);
        managed->deleter(managed);
        lz_tensor *t = from_file ? lz_load_npy(ctx, path)
                                 : lz_from_data(ctx, data, LZ_UINT8, LZ_SHAPE(sizeof data));
        EXPECT_OK(ctx, lz_check(t));
        lz_release(t);
    }
}

static void expect_only_exports_outlive(const char *device) {
    test_heap heap = {0};
    lz_context *ctx = test_open(device, &heap);
    EXPECT_OK(ctx, lz_set_option(ctx, LZ_OPTION_THREADS, 8));
    lz_release(lz_variable(FORMULA("exp(x + arange(10**6))", lz_float(ctx, 0.5))));
    lz_release(lz_variable(FORMULA("a = x + eye(128); a @ a", lz_float(ctx, 0.5))));
    DLManagedTensor *small = export_zeros(ctx, 4), *large = export_zeros(ctx, MIB);
    lz_close(ctx);
    cr_expect_lt(heap.live_bytes, MIB + 32768);
    large->deleter(large);
    cr_expect_lt(heap.live_bytes, 32768);
    small->deleter(small);
    cr_expect_eq(heap.live_blocks, 0);
}

Test(dlpack, a_closed_context_keeps_only_its_live_exports) { expect_only_exports_outlive("cpu"); }
Test(dlpack, a_closed_gpu_context_keeps_only_its_live_exports) {
    expect_only_exports_outlive("cuda");
}

static void end_export(void *export) { lz_end_export(export); }

// As the versioned forms do, which an older header lacks. Ends the handle that it is given.
static lz_tensor *shared_round_trip(lz_context *to, lz_tensor *t) {
    lz_export *export;
    EXPECT_OK(lz_context_of(t), lz_begin_export(t, true, &export));
    cr_assert(export->shared);
    lz_release(t);
    const lz_loan loan = {sizeof loan, .access = LZ_ACCESS_CONSTANT, .release = end_export,
                          .user = export};
    return lz_borrow_with(to, export->data, export->dtype, export->shape, export->rank, &loan);
}

// Each export holds the one before it, in one context or in two by turns.
Test(dlpack, a_chain_of_round_trips_ends_with_the_producers_deleter) {
    for (int variant = 0; variant < 4; variant++) {
        const bool two_contexts = variant & 1, outlives = variant & 2;
        test_heap heap = {0};
        lz_context *contexts[] = {test_open("cpu", &heap), test_open("cpu", &heap)};
        int deletions = 0;
        DLManagedTensor managed = {floats((float[]){7}, (int64_t[]){1}, 1), &deletions,
                                   count_deletion};
        lz_tensor *t = lz_from_dlpack(contexts[0], &managed, LZ_ACCESS_CONSTANT);
        for (int trip = 1; trip <= 10000; trip++)
            t = shared_round_trip(contexts[two_contexts ? trip % 2 : 0], t);
        EXPECT_VALUES(t, 7);
        lz_export *last = NULL;
        if (outlives)
            EXPECT_OK(contexts[0], lz_begin_export(t, true, &last));
        lz_close(contexts[0]);
        lz_close(contexts[1]);
        cr_expect_eq(deletions, !outlives);
        if (outlives)
            lz_end_export(last);
        cr_expect(deletions == 1 && heap.live_blocks == 0, "variant %d", variant);
    }
}

Test(dlpack, an_export_outlives_its_context) {
    test_heap heap = {0};
    lz_context *ctx = test_open("cpu", &heap);
    const char *path = test_path("x.npy");
    EXPECT_OK(ctx, lz_save_npy(TENSOR(ctx, LZ_INT16, LZ_SHAPE(2), 4, 5), path));
    lz_tensor *x = lz_load_npy(ctx, path);
    DLManagedTensor *loaded, *computed;
    EXPECT_OK(ctx, lz_to_dlpack(x, &loaded));
    EXPECT_OK(ctx, lz_to_dlpack(lz_add(x, x), &computed));
    lz_close(ctx);
    cr_expect(computed->dl_tensor.dtype.code == kDLInt && computed->dl_tensor.dtype.bits == 16);
    cr_expect_eq(((const int16_t *)loaded->dl_tensor.data)[1], 5);
    cr_expect_eq(((const int16_t *)computed->dl_tensor.data)[1], 10);
    loaded->deleter(loaded);
    computed->deleter(computed);
    cr_expect_eq(heap.live_blocks, 0);
}

CPU_TEST(dlpack, a_failed_export_gives_null) {
    DLManagedTensor unused, *managed = &unused;
    EXPECT_STATUS(ctx, lz_to_dlpack(lz_zeros(ctx, LZ_BOOL, LZ_SHAPE(-1)), &managed), LZ_ERROR_SHAPE,
                  "zeros");
    cr_expect_null(managed);
    EXPECT_STATUS(ctx, lz_to_dlpack(lz_int(ctx, 1), NULL), LZ_ERROR_ARGUMENT, "NULL");
}
#else
CPU_TEST(dlpack, needs_its_header) {
    struct DLManagedTensor *managed;
    EXPECT_STATUS(ctx, lz_to_dlpack(lz_int(ctx, 1), &managed), LZ_ERROR_UNAVAILABLE, "header");
    EXPECT_ERROR(lz_from_dlpack(ctx, managed, LZ_ACCESS_READ), LZ_ERROR_UNAVAILABLE, "header");
}
#endif

#if DLPACK_MAJOR_VERSION == 1
static void count_versioned_deletion(struct DLManagedTensorVersioned *managed) {
    ++*(int *)managed->manager_ctx;
}

DEVICE_TEST(dlpack, flags_shared_memory_as_read_only) {
    lz_tensor *x = TENSOR(ctx, LZ_FLOAT32, LZ_SHAPE(2), 1, 2);
    struct DLManagedTensorVersioned *shared, *fresh;
    EXPECT_OK(ctx, lz_to_dlpack_versioned(x, &shared));
    EXPECT_OK(ctx, lz_to_dlpack_versioned(lz_negative(x), &fresh));
    cr_expect(shared->version.major == 1 && shared->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
    EXPECT_ERROR(lz_from_dlpack_versioned(ctx, shared, LZ_ACCESS_WRITE), LZ_ERROR_ARGUMENT,
                 "read-only");
    EXPECT_VALUES(lz_from_dlpack_versioned(ctx, fresh, LZ_ACCESS_WRITE), -1, -2);
}

CPU_TEST(dlpack, deletes_a_tensor_of_another_major_version) {
    int deletions = 0;
    struct DLManagedTensorVersioned managed = {
        .version = {2, 0}, .manager_ctx = &deletions, .deleter = count_versioned_deletion};
    EXPECT_ERROR(lz_from_dlpack_versioned(ctx, &managed, LZ_ACCESS_READ), LZ_ERROR_ARGUMENT,
                 "version 2");
    cr_expect_eq(deletions, 1);
}
#else
CPU_TEST(dlpack, versioned_forms_need_a_newer_header) {
    struct DLManagedTensorVersioned *managed;
    EXPECT_STATUS(ctx, lz_to_dlpack_versioned(lz_int(ctx, 1), &managed), LZ_ERROR_UNAVAILABLE,
                  "DLPack 1.0");
    cr_expect_null(managed);
    EXPECT_ERROR(lz_from_dlpack_versioned(ctx, managed, LZ_ACCESS_READ), LZ_ERROR_UNAVAILABLE,
                 "DLPack 1.0");
}
#endif
