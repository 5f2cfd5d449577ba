// The table of dtypes, and the public functions that read it, which accept any number as a dtype.
#include "graph/dtype.h"

const lz_dtype_info lz_dtypes[LZ_DTYPE_COUNT] = {
    [LZ_BOOL] = {"bool", 1, LZ_KIND_BOOL, LZ_BOOL, LZ_BOOL},
    [LZ_INT8] = {"int8", 1, LZ_KIND_SIGNED, LZ_INT8, LZ_INT32},
    [LZ_INT16] = {"int16", 2, LZ_KIND_SIGNED, LZ_INT16, LZ_INT32},
    [LZ_INT32] = {"int32", 4, LZ_KIND_SIGNED, LZ_INT32, LZ_INT32},
    [LZ_INT64] = {"int64", 8, LZ_KIND_SIGNED, LZ_INT64, LZ_INT64},
    [LZ_UINT8] = {"uint8", 1, LZ_KIND_UNSIGNED, LZ_UINT8, LZ_INT32},
    [LZ_UINT16] = {"uint16", 2, LZ_KIND_UNSIGNED, LZ_UINT16, LZ_INT32},
    [LZ_UINT32] = {"uint32", 4, LZ_KIND_UNSIGNED, LZ_UINT32, LZ_UINT32},
    [LZ_UINT64] = {"uint64", 8, LZ_KIND_UNSIGNED, LZ_UINT64, LZ_UINT64},
    [LZ_FLOAT16] = {"float16", 2, LZ_KIND_FLOAT, LZ_FLOAT16, LZ_FLOAT32},
    [LZ_BFLOAT16] = {"bfloat16", 2, LZ_KIND_FLOAT, LZ_BFLOAT16, LZ_FLOAT32},
    [LZ_FLOAT32] = {"float32", 4, LZ_KIND_FLOAT, LZ_FLOAT32, LZ_FLOAT32},
    [LZ_FLOAT64] = {"float64", 8, LZ_KIND_FLOAT, LZ_FLOAT64, LZ_FLOAT64},
    [LZ_COMPLEX64] = {"complex64", 8, LZ_KIND_COMPLEX, LZ_FLOAT32, LZ_FLOAT32},
    [LZ_COMPLEX128] = {"complex128", 16, LZ_KIND_COMPLEX, LZ_FLOAT64, LZ_FLOAT64},
};

const char *lz_dtype_name(lz_dtype dtype) {
    return (unsigned)dtype < LZ_DTYPE_COUNT ? lz_dtypes[dtype].name : NULL;
}

size_t lz_dtype_size(lz_dtype dtype) {
    return (unsigned)dtype < LZ_DTYPE_COUNT ? (size_t)lz_dtypes[dtype].size : 0;
}
