// .npy and .npz files, as NumPy and others write them.
#include "formats/examples.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define BYTES(literal) literal, sizeof(literal) - 1

static const char *write_file(const char *name, const void *data, size_t bytes) {
    const char *path = test_path(name);
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(data, 1, bytes, file) == bytes && !fclose(file));
    return path;
}

// The header is padded with spaces to `length`, if that is longer.
static const char *write_npy(int version, const char *header, int length, const void *data,
                             size_t bytes) {
    static const char *path; // a test may ask for only so many
    path = path ? path : test_path("in.npy");
    FILE *file = fopen(path, "wb");
    const int total = length ? length : (int)strlen(header);
    fprintf(file, "\x93NUMPY%c%c", version, 0);
    for (int i = 0; i < (version == 1 ? 2 : 4); i++)
        fputc(total >> 8 * i & 0xFF, file);
    fprintf(file, "%-*s", total, header);
    cr_assert(fwrite(data, 1, bytes, file) == bytes && !fclose(file));
    return path;
}

static lz_tensor *load(lz_context *ctx, const char *descr, const char *fortran, const char *shape,
                       const void *data, size_t bytes) {
    char header[256];
    snprintf(header, sizeof header, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", descr,
             fortran, shape);
    return lz_load_npy(ctx, write_npy(1, header, 0, data, bytes));
}

static int files_in(const char *path) {
    DIR *folder = opendir(path);
    int count = -2;
    while (folder && readdir(folder))
        count++;
    cr_assert(folder && !closedir(folder));
    return count;
}

static const char three_bytes[] = "{'descr': '|u1', 'fortran_order': False, 'shape': (3,), }";

CPU_TEST(npy, loads_every_version_and_long_headers) {
    for (int version = 1; version <= 3; version++)
        EXPECT_VALUES(lz_load_npy(ctx, write_npy(version, three_bytes, 65000, BYTES("\1\2\3"))), 1,
                      2, 3);
    EXPECT_VALUES(lz_load_npy(ctx, write_npy(2, three_bytes, 1 << 20, BYTES("\1\2\3"))), 1, 2, 3);
    EXPECT_ERROR(lz_load_npy(ctx, write_npy(2, three_bytes, (1 << 20) + 1, BYTES("\1\2\3"))),
                 LZ_ERROR_LIMIT, "1 MiB");
    EXPECT_ERROR(lz_load_npy(ctx, write_npy(4, three_bytes, 0, BYTES("\1\2\3"))), LZ_ERROR_FILE,
                 "version 4.0");
}

CPU_TEST(npy, loads_headers_from_other_writers) {
    const char *const headers[] = {
        "{u'descr': u'|u1', u'fortran_order': False, u'shape': (1L, 3L), }",
        "{\"shape\":(1,3,),\"fortran_order\":False,\"descr\":\"<u1\"}",
        " { 'descr' : 'B' ,\r\n\t'fortran_order' : True , 'shape' : ( 1 , 3 ) } \r\n",
        "{'descr': 'uint8', 'fortran_order': False, 'shape': (1, 3)}",
    };
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++) {
        lz_tensor *t = lz_load_npy(ctx, write_npy(1, headers[i], 0, BYTES("\1\2\3 and more")));
        EXPECT_TYPE(t, LZ_UINT8, LZ_SHAPE(1, 3));
        EXPECT_VALUES(t, 1, 2, 3);
    }
}

CPU_TEST(npy, loads_numpys_other_spellings_of_each_dtype) {
    const char *const spellings[] = {
        [LZ_BOOL] = "? b1 bool bool_",
        [LZ_INT8] = "b |b byte",
        [LZ_INT16] = "<h short",
        [LZ_INT32] = "i =i intc",
        [LZ_INT64] = "<l q n p int int_ intp long longlong",
        [LZ_UINT8] = "B ubyte",
        [LZ_UINT16] = "H ushort",
        [LZ_UINT32] = "I uintc",
        [LZ_UINT64] = "<L Q N P uint uintp ulong ulonglong",
        [LZ_FLOAT16] = "e half",
        [LZ_FLOAT32] = "f single f04 f+4 ()<f4 <()float32",
        [LZ_FLOAT64] = "d float double float_",
        [LZ_COMPLEX64] = "F csingle",
        [LZ_COMPLEX128] = "D complex cdouble",
    };
    for (lz_dtype dtype = LZ_BOOL; lz_dtype_name(dtype); dtype++) {
        char word[16], descr[20];
        int length;
        for (const char *at = spellings[dtype]; at && sscanf(at, "%15s%n", word, &length) == 1;
             at += length) {
            snprintf(descr, sizeof descr, "'%s'", word);
            lz_tensor *t = load(ctx, descr, "False", "()", (char[16]){0}, 16);
            cr_expect(lz_check(t) == LZ_OK && lz_dtype_of(t) == dtype, "%s", descr);
        }
    }
    EXPECT_VALUES(load(ctx, "'>l'", "False", "()", BYTES("\0\0\0\0\0\0\1\2")), 258);
}

DEVICE_TEST(npy, loads_either_order_of_axes) {
    EXPECT_VALUES(load(ctx, "'|i1'", "True", "(2, 3)", BYTES("\0\1\2\3\4\5")), 0, 2, 4, 1, 3, 5);
    EXPECT_VALUES(load(ctx, "'|i1'", "True", "(2, 1, 2, 2)", BYTES("\0\1\2\3\4\5\6\7")), 0, 4, 2, 6,
                  1, 5, 3, 7);
    EXPECT_VALUES(load(ctx, "'|i1'", "True", "(2,)", BYTES("\4\5")), 4, 5);
    EXPECT_VALUES(load(ctx, "'|i1'", "True", "()", BYTES("\4")), 4);
    EXPECT_TYPE(load(ctx, "'<f8'", "True", "(3000000000, 0)", BYTES("")), LZ_FLOAT64,
                LZ_SHAPE(3000000000, 0));
}

CPU_TEST(npy, loads_either_order_of_bytes) {
    EXPECT_VALUES(load(ctx, "'>i2'", "False", "(2,)", BYTES("\1\2\xFF\xFE")), 258, -2);
    EXPECT_VALUES(load(ctx, "'<i2'", "False", "(1,)", BYTES("\1\2")), 513);
    EXPECT_VALUES(load(ctx, "'>f4'", "False", "()", BYTES("\x3F\xC0\0\0")), 1.5);
    EXPECT_VALUES(
        load(ctx, "'>c16'", "False", "()", BYTES("\x3F\xF0\0\0\0\0\0\0\xC0\0\0\0\0\0\0\0")), 1, -2);
}

CPU_TEST(npy, says_what_a_refused_file_holds) {
    const char *const refusals[][3] = {
        {"'<U5'", "(1,)", "in.npy: it holds strings ('<U5')"},
        {"'|O'", "(1,)", "Python objects ('|O')"},
        {"'<M8[ns]'", "(1,)", "dates ('<M8[ns]')"},
        {"'<f16'", "(1,)", "'<f16'"},
        {"'<V2'", "(1,)", "raw bytes"},
        {"[('a', '<i4'), ('b', '<f8')]", "(1,)", "structured array ([('a', '<i4'), ('b', '<f8')])"},
        {"'<f4'", "(2, 3)", "truncated: float32[2,3] needs 24 bytes of data, and it has 4"},
        {"'<f4'", "(1000000000000,)", "truncated"},
        {"'<f4'", "(-1,)", "damaged at \"-1,)"},
        {"'<f4'", "(1 1)", "damaged"},
        {"'<f4', 'colour': 1", "(1,)", "damaged at \"'colour'"},
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        EXPECT_ERROR(load(ctx, refusals[i][0], "False", refusals[i][1], BYTES("data")),
                     LZ_ERROR_FILE, refusals[i][2]);
    EXPECT_ERROR(load(ctx, "'<f4'", "False", "(4294967296, 4294967296)", BYTES("")), LZ_ERROR_LIMIT,
                 "int64");
    EXPECT_ERROR(load(ctx, "'<f4'", "False", "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)", BYTES("data")),
                 LZ_ERROR_LIMIT, "rank 16");
    EXPECT_ERROR(lz_load_npy(ctx, write_npy(1, "{'descr': '<f4'}", 0, BYTES(""))), LZ_ERROR_FILE,
                 "no 'fortran_order'");
    EXPECT_ERROR(lz_load_npy(ctx, write_file("a", BYTES("1,2,3\n"))), LZ_ERROR_FILE, "not a .npy");
    EXPECT_ERROR(lz_load_npy(ctx, write_file("a", BYTES("PK\3\4"))), LZ_ERROR_FILE, ".npz");
    EXPECT_ERROR(lz_load_npy(ctx, test_path("absent")), LZ_ERROR_FILE, "absent: No such file");
    EXPECT_ERROR(lz_load_npy(ctx, test_path(".")), LZ_ERROR_FILE, "directory");
    EXPECT_ERROR(lz_load_npy(ctx, NULL), LZ_ERROR_ARGUMENT, "NULL");
}

CPU_TEST(npy, refuses_every_truncation) {
    const char *path = write_npy(1, three_bytes, 0, BYTES("\1\2\3"));
    for (off_t length = 10 + sizeof three_bytes - 1 + 2; length >= 0; length--) {
        cr_assert_eq(truncate(path, length), 0);
        EXPECT_ERROR(lz_load_npy(ctx, path), LZ_ERROR_FILE, length ? "truncated" : "empty");
    }
}

CPU_TEST(npy, loads_without_a_second_copy) {
    enum { SIZE = 8 << 20 };
    const char *path = test_path("large.npy");
    EXPECT_OK(ctx, lz_save_npy(lz_ones(ctx, LZ_UINT8, LZ_SHAPE(2, SIZE / 2)), path));
    const int64_t before = lz_get_counter(ctx, LZ_COUNTER_BYTES_ALLOCATED);
    EXPECT_TYPE(lz_load_npy(ctx, path), LZ_UINT8, LZ_SHAPE(2, SIZE / 2));
    cr_expect_lt(lz_get_counter(ctx, LZ_COUNTER_BYTES_ALLOCATED) - before, SIZE + SIZE / 8);
}

CPU_TEST(slow_npy, loads_more_than_2_to_the_31_elements) {
    const char *path = write_npy(
        1, "{'descr': '|u1', 'fortran_order': False, 'shape': (2147483649,)}", 118, BYTES(""));
    const int file = open(path, O_WRONLY);
    cr_assert(pwrite(file, "\7", 1, 128 + (INT64_C(1) << 31)) == 1 && !close(file));
    EXPECT_VALUES(FORMULA("x[-2:]", lz_load_npy(ctx, path)), 0, 7);
    unlink(path);
}

CPU_TEST(npy, saves_the_bytes_that_numpy_reads) {
    const char *path = test_path("out.npy");
    EXPECT_OK(ctx, lz_save_npy(TENSOR(ctx, LZ_INT8, LZ_SHAPE(3), 1, 2, 3), path));
    char saved[200], expected[200] = "\x93NUMPY\1\0\x76\0";
    snprintf(expected + 10, sizeof expected - 10, "%-117s\n\1\2\3",
             "{'descr': '|i1', 'fortran_order': False, 'shape': (3,), }");
    const int file = open(path, O_RDONLY);
    cr_expect_eq(read(file, saved, sizeof saved), 131);
    cr_expect_arr_eq(saved, expected, 131);
    close(file);
}

CPU_TEST(npy, round_trips_every_dtype_and_rank) {
    const char *path = test_path("out.npy");
    const int64_t shape[] = {2, 1, 3, 0};
    for (lz_dtype dtype = LZ_BOOL; lz_dtype_name(dtype); dtype++)
        for (int rank = 0; rank <= 4 && dtype != LZ_BFLOAT16; rank++) {
            lz_tensor *t = test_counting(ctx, dtype, shape, rank);
            EXPECT_OK(ctx, lz_save_npy(t, path));
            EXPECT_SAME(lz_load_npy(ctx, path), t, 0);
        }
    EXPECT_STATUS(ctx, lz_save_npy(lz_ones(ctx, LZ_BFLOAT16, LZ_SHAPE(1)), path), LZ_ERROR_DTYPE,
                  "float32 with astype");
}

DEVICE_TEST(npy, saves_a_lazy_view_over_its_own_input) {
    const char *path = test_path("z.npy");
    EXPECT_OK(ctx, lz_save_npy(TENSOR(ctx, LZ_COMPLEX64, LZ_SHAPE(1, 2), 1, 2, 3, 4), path));
    EXPECT_OK(ctx, lz_save_npy(lz_flip(lz_adjoint(lz_load_npy(ctx, path)), LZ_ALL_AXES), path));
    EXPECT_VALUES(lz_load_npy(ctx, path), 3, -4, 1, -2);
}

CPU_TEST(npy, a_failed_save_leaves_the_earlier_file) {
    const char *path = test_path("out.npy");
    lz_tensor *x = TENSOR(ctx, LZ_INT32, LZ_SHAPE(1), 7);
    EXPECT_OK(ctx, lz_save_npy(x, path));
    EXPECT_STATUS(ctx, lz_save_npy(lz_take(x, 0, x), path), LZ_ERROR_VALUE, "range");

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
    const lz_status status = lz_save_npy(lz_ones(ctx, LZ_INT32, LZ_SHAPE(1000)), path);
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_STATUS(ctx, status, LZ_ERROR_FILE, "out.npy: File too large");

    EXPECT_STATUS(ctx, lz_save_npy(x, test_path("absent/a")), LZ_ERROR_FILE, "No such file");
    EXPECT_STATUS(ctx, lz_save_npy(x, test_path(".")), LZ_ERROR_FILE, "directory");
    EXPECT_STATUS(ctx, lz_save_npy(x, NULL), LZ_ERROR_ARGUMENT, "NULL");
    EXPECT_VALUES(lz_load_npy(ctx, path), 7);
    cr_expect_eq(files_in(test_path(".")), 1);
}

CPU_TEST(npy, saving_keeps_links_and_permissions) {
    const char *link = test_path("link"), *target = test_path("target"), *loop = test_path("loop");
    struct stat about;
    umask(022);
    cr_assert(!symlink("target", link) && !symlink("loop", loop));
    EXPECT_OK(ctx, lz_save_npy(lz_int(ctx, 1), link));
    cr_expect(!stat(target, &about) && (about.st_mode & 0777) == 0644);
    chmod(target, 0660);
    EXPECT_OK(ctx, lz_save_npy(lz_int(ctx, 2), link));
    cr_expect(!stat(target, &about) && (about.st_mode & 0777) == 0660);
    cr_expect(!lstat(link, &about) && S_ISLNK(about.st_mode));
    EXPECT_VALUES(lz_load_npy(ctx, target), 2);
    EXPECT_STATUS(ctx, lz_save_npy(lz_int(ctx, 1), loop), LZ_ERROR_FILE, "symbolic links");
}

CPU_TEST(npy, saving_keeps_an_access_control_list) {
    // A version, then a tag, permissions and an id each for the owner, user 7, the group, the mask
    // and the others. The group may do nothing, though the mode shows the mask's rw.
    static const char list[] = "\2\0\0\0\1\0\6\0\xFF\xFF\xFF\xFF\2\0\6\0\7\0\0\0"
                               "\4\0\0\0\xFF\xFF\xFF\xFF\x10\0\6\0\xFF\xFF\xFF\xFF"
                               "\x20\0\0\0\xFF\xFF\xFF\xFF";
    const char *path = write_file("a.npy", BYTES("")), *name = "system.posix_acl_access";
    if (setxattr(path, name, BYTES(list), 0))
        cr_skip_test("the file system has no access control lists");
    EXPECT_OK(ctx, lz_save_npy(lz_int(ctx, 1), path));
    char kept[sizeof list];
    cr_assert_eq(getxattr(path, name, kept, sizeof kept), sizeof list - 1);
    cr_expect_arr_eq(kept, list, sizeof list - 1);
}

CPU_TEST(npy, saving_checks_all_its_arguments_first) {
    lz_tensor *good = lz_int(ctx, 1), *bad = lz_zeros(ctx, LZ_BOOL, LZ_SHAPE(-1));
    const char *paths[] = {test_path("a.npy"), write_file("t.csv", BYTES("1,2\n"))};
    EXPECT_STATUS(ctx, lz_save_npy(good, paths[1]), LZ_ERROR_FILE, "not a .npy file");
    EXPECT_STATUS(ctx, lz_save_arrays((lz_tensor *[]){good, bad}, paths, NULL, 2), LZ_ERROR_SHAPE,
                  "zeros");
    EXPECT_STATUS(ctx, lz_save_arrays((lz_tensor *[]){good, NULL}, paths, NULL, 2),
                  LZ_ERROR_ARGUMENT, "NULL");
    EXPECT_STATUS(ctx, lz_save_arrays(&good, NULL, NULL, 1), LZ_ERROR_ARGUMENT, "NULL");
    cr_expect_eq(lz_save_arrays(NULL, paths, NULL, 1), LZ_ERROR_ARGUMENT);
    cr_expect_eq(lz_save_arrays(NULL, NULL, NULL, 0), LZ_OK);
    cr_expect_eq(files_in(test_path(".")), 1);
}

static const char *descriptor_path(char path[32], int file) {
    snprintf(path, 32, "/dev/fd/%d", file);
    return path;
}

CPU_TEST(npy, goes_through_pipes_and_open_files) {
    char path[32];
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    EXPECT_OK(ctx, lz_save_npy(lz_int(ctx, 5), descriptor_path(path, ends[1])));
    EXPECT_VALUES(lz_load_npy(ctx, descriptor_path(path, ends[0])), 5);
    close(ends[0]);
    close(ends[1]);

    const int file = open(test_path("redirected"), O_RDWR | O_CREAT, 0600);
    EXPECT_OK(ctx, lz_save_npy(lz_int(ctx, 6), descriptor_path(path, file)));
    cr_expect_eq(lseek(file, 0, SEEK_END), 128 + 8);
    close(file);
}

static lz_status save_and_load(lz_context *ctx) {
    const lz_status status = lz_save_npy(lz_eye(ctx, 3, 3, 0, LZ_INT8), test_path("eye.npy"));
    return status == LZ_OK ? lz_check(lz_load_npy(ctx, test_path("eye.npy"))) : status;
}

Test(npy, survives_lack_of_memory) { expect_survives_lack_of_memory(save_and_load); }

#ifdef LZ_HAVE_LIBZIP
#include <zip.h>

// Entry i holds arange(1000) + i.
static const char *write_npz(lz_context *ctx, int method, const char *const *names, int count) {
    const char *path = test_path("in.npz");
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    for (int i = 0; i < count; i++) {
        const char *part = test_path((char[]){(char)('a' + i), 0});
        EXPECT_OK(ctx, lz_save_npy(FORMULA("arange(1000) + x", lz_int(ctx, i)), part));
        zip_file_add(archive, names[i], zip_source_file(archive, part, 0, 0), 0);
        zip_set_file_compression(archive, (zip_uint64_t)i, method, 0);
    }
    cr_assert_eq(zip_close(archive), 0);
    return path;
}

CPU_TEST(npz, loads_stored_and_compressed_entries) {
    for (int deflate = 0; deflate < 2; deflate++) {
        const char *path = write_npz(ctx, deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                     (const char *[]){"x.npy", "layer/w.npy"}, 2);
        EXPECT_VALUES(FORMULA("x[::999]", lz_load_npz(ctx, path, "x")), 0, 999);
        EXPECT_VALUES(FORMULA("x[::999]", lz_load_npz(ctx, path, "layer/w.npy")), 1, 1000);
        EXPECT_ERROR(lz_load_npz(ctx, path, "y"), LZ_ERROR_FILE, "no 'y'; it holds 'x', 'layer/w'");
        EXPECT_ERROR(lz_load_npz(ctx, path, NULL), LZ_ERROR_FILE, "name one by its key");
    }
    const char *path = write_npz(ctx, ZIP_CM_STORE, (const char *[]){"__MACOSX/._x", "x.npy"}, 2);
    EXPECT_VALUES(FORMULA("x[0]", lz_load_npz(ctx, path, NULL)), 1);
}

static lz_status save_into(lz_tensor *t, const char *path, const char *key) {
    return lz_save_arrays(&t, &path, &key, 1);
}

CPU_TEST(npz, saving_keeps_the_other_entries_and_their_compression) {
    for (int deflate = 0; deflate < 2; deflate++) {
        const int method = deflate ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
        const char *path = write_npz(ctx, method, (const char *[]){"x.npy", "y.npy"}, 2);
        zip_t *archive = zip_open(path, 0, NULL);
        zip_file_add(archive, "notes", zip_source_buffer(archive, BYTES("text"), 0), 0);
        zip_set_file_compression(archive, 2, method, 0);
        cr_assert_eq(zip_close(archive), 0);

        lz_tensor *doubled = FORMULA("2*x", lz_load_npz(ctx, path, "x"));
        EXPECT_OK(ctx, save_into(doubled, path, "x"));
        EXPECT_OK(ctx, save_into(doubled, path, "z"));
        EXPECT_STATUS(ctx, save_into(doubled, path, "notes"), LZ_ERROR_FILE, "not an array");
        EXPECT_VALUES(FORMULA("stack([x, y, z])[:, -1]", lz_load_npz(ctx, path, "x"),
                              lz_load_npz(ctx, path, "y"), lz_load_npz(ctx, path, "z")),
                      1998, 1000, 1998);
        archive = zip_open(path, ZIP_RDONLY | ZIP_CHECKCONS, NULL);
        cr_assert(archive && zip_get_num_entries(archive, 0) == 4);
        zip_stat_t about;
        cr_expect(!zip_stat(archive, "notes", 0, &about) && about.size == 4);
        cr_expect(!zip_stat(archive, "x.npy", 0, &about) && about.comp_method == method);
        cr_expect(!zip_stat(archive, "z.npy", 0, &about) && about.comp_method == method);
        zip_discard(archive);
    }
}

static lz_status save_three(lz_context *ctx) {
    lz_tensor *eye = lz_eye(ctx, 3, 3, 0, LZ_INT8);
    const char *paths[] = {"a.npz", "b.npy", "a.npz"};
    const lz_status status =
        lz_save_arrays((lz_tensor *[]){eye, eye, eye}, paths, (const char *[]){"x", NULL, "y"}, 3);
    cr_assert_eq(files_in("."), status ? 0 : 2);
    unlink(paths[0]);
    unlink(paths[1]);
    return status;
}

Test(npz, saving_survives_lack_of_memory) {
    cr_assert_eq(chdir(test_path(".")), 0);
    expect_survives_lack_of_memory(save_three);
}

CPU_TEST(npz, refuses_damage) {
    const char *path = write_npz(ctx, ZIP_CM_STORE, (const char *[]){"x.npy"}, 1);
    const int file = open(path, O_WRONLY);
    cr_assert(pwrite(file, "?", 1, 4000) == 1 && !close(file));
    EXPECT_ERROR(lz_load_npz(ctx, path, "x"), LZ_ERROR_FILE, "in.npz:x: CRC error");
    cr_assert_eq(truncate(path, 4000), 0);
    EXPECT_ERROR(lz_load_npz(ctx, path, "x"), LZ_ERROR_FILE, "truncated");
    EXPECT_ERROR(lz_load_npz(ctx, test_path("absent"), "x"), LZ_ERROR_FILE, "No such file");
    EXPECT_ERROR(lz_load_npz(ctx, NULL, "x"), LZ_ERROR_ARGUMENT, "NULL");
}
#else
CPU_TEST(npz, needs_libzip) {
    EXPECT_ERROR(lz_load_npz(ctx, "in.npz", "x"), LZ_ERROR_UNAVAILABLE, "libzip");
    lz_tensor *t = lz_int(ctx, 1);
    const char *path = test_path("out.npz"), *key = "x";
    EXPECT_STATUS(ctx, lz_save_arrays(&t, &path, &key, 1), LZ_ERROR_UNAVAILABLE, "libzip");
}
#endif
