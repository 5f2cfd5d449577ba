// What -o may name. It destroys nothing but an earlier array, and writes all outputs or none.
#include "cli/command.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LAZULI "LAZULI_DEVICE=cpu '" TEST_BUILD_DIR "/lazuli'"

static void run(const char *command) {
    const outcome seen = shell("%s", command);
    cr_assert_eq(seen.status, 0, "%s: %s%s", command, seen.out, seen.err);
}

// The name and checksum of every file but the two that catch a command's output.
static outcome list_files(void) {
    return shell("find . -type f ! -name out ! -name err -exec cksum {} + | sort");
}

static void expect_command_changes_nothing(const char *command, const char *words) {
    const outcome before = list_files();
    expect_refusal(shell("%s", command), 1, words);
    const outcome after = list_files();
    cr_expect_str_eq(after.out, before.out, "%s changed\n%sto\n%s", command, before.out, after.out);
}

#define EXPECT_NOTHING_SAVED(arguments, words) \
    expect_command_changes_nothing(LAZULI " eval " arguments, words)

Test(outputs, a_file_of_another_kind_is_kept_whatever_its_name) {
    run("echo 1,2 >t.csv; echo x+1 >p.py; cp t.csv t.npy; ln -s t.csv soft.npy; ln t.csv hard.npy");
    EXPECT_NOTHING_SAVED("1 -o t.csv", "t.csv: it exists and is not a .npy file");
    EXPECT_NOTHING_SAVED("-f p.py x=1 -o p.py", "not a .npy file");
    EXPECT_NOTHING_SAVED("1 -o t.npy", "not a .npy file");
    EXPECT_NOTHING_SAVED("1 -o soft.npy", "not a .npy file");
    EXPECT_NOTHING_SAVED("1 -o hard.npy", "not a .npy file");
    EXPECT_NOTHING_SAVED("1 -o /proc/self/cwd/t.csv", "not a .npy file");
    EXPECT_NOTHING_SAVED("1 -o /dev/stdin <t.csv", "/dev/stdin");
    EXPECT_NOTHING_SAVED("1,2 -o new.npy -o t.csv", "not a .npy file");
}

Test(outputs, an_empty_file_or_an_array_is_replaced_whatever_its_name) {
    run(": >result.tmp");
    expect_output("eval 1 -o result.tmp", "");
    expect_output("eval x+1 x=result.tmp -o result.tmp", "");
    expect_output("eval x x=result.tmp", "2\n");
}

Test(outputs, one_file_is_known_by_any_spelling) {
    run("mkdir d; ln -s . here; ln -s a.npy link.npy");
    for (int exists = 0; exists < 2; exists++) {
        EXPECT_NOTHING_SAVED("1,2 -o a.npy -o ./a.npy", "the same file as a.npy");
        EXPECT_NOTHING_SAVED("1,2,3 -o a.npy -o b.npy -o \"$PWD/a.npy\"", "the same file");
        EXPECT_NOTHING_SAVED("1,2 -o d/../a.npy -o here/a.npy", "the same file");
        EXPECT_NOTHING_SAVED("1,2 -o link.npy -o a.npy", "the same file");
        expect_output("eval 0 -o a.npy", "");
    }
    EXPECT_NOTHING_SAVED("1,2 -o a.npy -o /dev/stdout >>a.npy", "the same file");
}

Test(outputs, hard_links_each_get_their_own_result) {
    run(LAZULI " eval 0 -o a.npy && ln a.npy b.npy && ln a.npy c.npy");
    expect_output("eval 1,2 -o a.npy -o b.npy", "");
    expect_output("eval a,b,c a=a.npy b=b.npy c=c.npy", "1\n2\n0\n");
}

Test(outputs, a_later_failure_saves_no_earlier_result) {
    run("mkdir d; " LAZULI " eval 0 -o x.npy");
    EXPECT_NOTHING_SAVED("x+1,2 x=x.npy -o x.npy -o nodir/v.npy", "nodir/v.npy: No such file");
    EXPECT_NOTHING_SAVED("1,2 -o x.npy -o d", "directory");
    EXPECT_NOTHING_SAVED("1,2 -o x.npy -o ''", "No such file");
    EXPECT_NOTHING_SAVED("1,2 -o x.npy -o x.npy/", "directory");
    EXPECT_NOTHING_SAVED("1,2,3 -o x.npy -o new.npy -o /dev/full", "No space");
    EXPECT_NOTHING_SAVED("'1, ones(2, dtype=bfloat16)' -o x.npy -o v.npy", "bfloat16");
    EXPECT_NOTHING_SAVED("1,2 -o /dev/stdout -o nodir/v.npy", "nodir/v.npy");
    expect_command_changes_nothing(
        "ulimit -f 100; " LAZULI " eval '1, arange(10**6)' -o x.npy -o v.npy", "too large");
}

Test(outputs, streams_get_their_results_in_order) {
    run(LAZULI " eval 1,2 -o a.npy -o b.npy && cat a.npy b.npy >both");
    run(LAZULI " eval 1,2 -o /dev/stdout -o /dev/fd/1 | cmp - both");
    run(LAZULI " eval 1,2 -o /dev/stdout -o /dev/fd/1 >redirected && cmp redirected both");
    run(LAZULI " eval 1,2 -o /dev/null -o c.npy && cmp b.npy c.npy");
    run("mkfifo p q; " LAZULI " eval 1,2 -o p -o q & cat p q | cmp - both");
}

Test(outputs, may_be_many_and_have_the_longest_names) {
    run(LAZULI " eval \"$(seq -s, 1200)\" $(seq -f '-o %g.npy' 1200)");
    expect_output("eval x x=1200.npy", "1200\n");
    run("name=$(printf %0251d.npy 0); " LAZULI " eval 1 -o $name && cmp $name 1.npy");
}

#ifdef LZ_HAVE_LIBZIP

Test(outputs, a_key_updates_one_array_of_an_archive) {
    expect_output("eval 'arange(3), 7' -o model.npz:w -o ./model.npz:layer/b", "");
    run("chmod 640 model.npz; ln -s model.npz link.npz");
    expect_output("eval 'w*2, 9' w=model.npz:w -o link.npz:w -o model.npz:new", "");
    expect_output("eval w,b,n w=model.npz:w b=model.npz:layer/b n=model.npz:new",
                  "[0 2 4]\n7\n9\n");
    struct stat about;
    cr_expect(!lstat("link.npz", &about) && S_ISLNK(about.st_mode));
    cr_expect(!stat("model.npz", &about) && (about.st_mode & 0777) == 0640);
}

Test(outputs, an_archive_loses_nothing) {
    run(LAZULI " eval 1,2,3 -o m.npz:w -o m.npz:b -o a.npy; cp m.npz zip.npy; cp a.npy a.npz; "
               "head -c 300 m.npz >cut.npz");
    EXPECT_NOTHING_SAVED("'w*2' w=m.npz:w -o m.npz", "-o m.npz:KEY");
    EXPECT_NOTHING_SAVED("1 -o new.NPZ", "-o new.NPZ:KEY");
    EXPECT_NOTHING_SAVED("1 -o m.npz:", "the key is empty");
    EXPECT_NOTHING_SAVED("1 -o m.npz:caf\xE9", "is not UTF-8");
    EXPECT_NOTHING_SAVED("1 -o zip.npy", "it is a zip archive");
    EXPECT_NOTHING_SAVED("1 -o a.npz:w", "not a .npz file");
    EXPECT_NOTHING_SAVED("1 -o cut.npz:w", "truncated");
    EXPECT_NOTHING_SAVED("1,2 -o m.npz:w -o ./m.npz:w", "two results would be saved as 'w'");
    EXPECT_NOTHING_SAVED("1,2 -o new.npz:w.npy -o new.npz:w", "two results");
    EXPECT_NOTHING_SAVED("5,6 -o m.npz:w -o /dev/full", "No space");
    expect_command_changes_nothing(
        "ulimit -f 100; " LAZULI " eval '5, arange(10**6)' -o a.npy -o m.npz:w", "too large");
}

// The first command stops at the pipe, with its temporary file written, until the second has
// finished.
Test(outputs, an_archive_that_changed_meanwhile_is_kept) {
    run("mkfifo p; " LAZULI " eval 1 -o m.npz:a");
    expect_refusal(shell(LAZULI " eval '2, arange(10**6)' -o m.npz:b -o p & "
                                "{ " LAZULI " eval 3 -o m.npz:c; cat >/dev/null; } <p; wait $!"),
                   1, "changed it");
    expect_output("eval a,c a=m.npz:a c=m.npz:c", "1\n3\n");
}

#endif

// The last rename fails, because that file appears while the command waits at the pipe.
Test(outputs, a_failed_rename_undoes_the_earlier_ones) {
    run("mkfifo p; " LAZULI " eval 0 -o old.npy");
    expect_refusal(shell(LAZULI " eval '1, 2, arange(10**6), 4' -o old.npy -o new.npy -o p -o late "
                                "& { echo mine >late; cat >/dev/null; } <p; wait $!"),
                   1, "late: File exists");
    expect_output("eval x x=old.npy", "0\n");
    const outcome left = shell("cat late; ls -A");
    cr_expect_str_eq(left.out, "mine\nerr\nlate\nold.npy\nout\np\n");
}
