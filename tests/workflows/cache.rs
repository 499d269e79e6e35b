//! When a run comes from the cache, and when it must not.

use crate::support::*;

const CHECK: &str = "surec check --cc ./logging-cc -I first -I second";

fn project() -> Sandbox {
    let source = format!("#include <board/limit.h>\n{}", SAFE.replace("i < 4", "i < LIMIT"));
    let project =
        Sandbox::with(&[("a.c", &source), ("second/board/limit.h", "#define LIMIT 4\n"), ("first/empty", "")]);
    project.write_script("logging-cc", "touch \"$HOME/compiled\"; exec cc \"$@\"");
    project
}

/// Whether the line made the compiler run.
fn compiles(project: &Sandbox, line: &str, status: i32) -> bool {
    project.sh(line).exits(status);
    std::fs::remove_file(project.home.join("compiled")).is_ok()
}

#[test]
fn an_unchanged_project_is_not_read_again() {
    let project = project();
    assert!(compiles(&project, CHECK, 0));
    assert!(!compiles(&project, &format!("touch a.c a.o && {CHECK} --format sarif"), 0));
    assert!(compiles(&project, &format!("{CHECK} --no-cache"), 0));
    assert!(!compiles(&project, &format!("{CHECK} --unroll 7"), 0));
    assert!(compiles(&project, &format!("{CHECK} -D OTHER"), 0));
    assert!(compiles(&project, &format!("echo '# newer' >> logging-cc && {CHECK}"), 0));
}

#[test]
fn only_files_that_read_an_edit_are_preprocessed_again() {
    let project = project();
    project.write("b.c", "int one(void) { return 1; }\n");
    project.write_script("logging-cc", "for last; do :; done; basename \"$last\" >> \"$HOME/log\"; exec cc \"$@\"");
    let compiled = |edit: &str, status| {
        project.sh(&format!(": > \"$HOME/log\"; {edit}; {CHECK}")).exits(status);
        project.sh("sort \"$HOME/log\" | xargs").out
    };
    assert_eq!(compiled("true", 0), "a.c b.c\n");
    assert_eq!(compiled("echo 'int two;' >> b.c", 0), "b.c\n");
    assert_eq!(compiled("echo '#define LIMIT 5' > second/board/limit.h", 1), "a.c\n");
    // A file that cannot be read is tried again, and costs the others nothing.
    assert_eq!(compiled("echo '#include \"later.inc\"' >> b.c", 2), "b.c\n");
    assert_eq!(compiled("echo 'int three;' > later.inc", 1), "b.c\n");
    assert_eq!(compiled("mkdir first/board; echo '#define LIMIT 4' > first/board/limit.h", 0), "a.c b.c\n");
}

#[test]
fn a_changed_header_is_seen() {
    let project = project();
    project.sh(CHECK).exits(0);
    project.write("second/board/limit.h", "#define LIMIT 5\n");
    project.sh(CHECK).exits(1);
}

#[test]
fn a_header_that_now_comes_first_is_seen() {
    let project = project();
    project.sh(CHECK).exits(0);
    project.write("first/board/limit.h", "#define LIMIT 5\n");
    project.sh(CHECK).exits(1);
}

#[test]
fn parallel_runs_share_a_cache_and_damage_is_a_miss() {
    let project = project();
    let check = format!("{CHECK} --cache-dir shared");
    project.sh(&format!("for i in 1 2 3; do {check} > out$i & done; wait; cmp out1 out2 && cmp out1 out3")).exits(0);
    assert!(compiles(&project, "true", 0));
    assert!(!compiles(&project, &check, 0));
    assert!(compiles(&project, &format!("find shared -type f -exec truncate -s -1 {{}} + && {check}"), 0));
    project.sh(&format!("{CHECK} --cache-dir a.c")).exits(0);
}

const LIBRARY: &str = "\
#include \"limit.h\"
struct pair { int low, high; };
int level;
static const int steps[4] = {1, 2, 3, 4};
static int pick(int i) { return steps[i]; }
static int narrow(int i) { int row[2] = {0, 0}; return i > 5 ? row[i] : 0; }
static int one(void) { return 1; }
static int (*const source)(void) = one;
int sum(const struct pair *p) { return p->low + p->high + level; }
int last(void) { return pick(LIMIT); }
int ratio(void) { return 100 / (steps[0] - 2); }
int indirect(void) { return 100 / source(); }
int wide(int n) { return n > 3 ? 0 : narrow(n); }
int even(unsigned n);
static int odd(unsigned n) { return n ? even(n - 1) : 0; }
int even(unsigned n) { return n ? odd(n - 1) : 1; }
";
const USER: &str =
    "int last(void);\nint share(void) { return 100 / (last() - 3); }\nint zero(int n) { return n / 0; }\n";

fn library() -> Sandbox {
    Sandbox::with(&[("lib.c", LIBRARY), ("user.c", USER), ("limit.h", "#ifndef LIMIT\n#define LIMIT 3\n#endif\n")])
}

/// Gives the output, and how many functions were verified again.
fn same_as_cold(project: &Sandbox, options: &str) -> (String, usize) {
    let cached = project.sh(&format!("surec check --format json --timings {options}")).exits(1);
    assert_eq!(cached.out, project.sh(&format!("surec check --format json --no-cache {options}")).out);
    let count = cached.err.lines().find_map(|line| line.strip_prefix("Functions: ")?.split(' ').next()?.parse().ok());
    (cached.out, count.unwrap())
}

#[test]
fn an_edit_changes_the_cached_output_as_it_does_the_cold_one() {
    let project = library();
    let (original, _) = same_as_cold(&project, "");
    let edits = [
        ("return steps[i]", "return steps[i + 1]"),
        ("{1, 2, 3, 4}", "{2, 2, 3, 4}"),
        ("{1, 2, 3, 4}", "{1, 2, 3, 3}"),
        ("int low, high", "char low, high"),
        ("{ return 1; }", "{ return 0; }"),
        ("n > 3 ? 0", "n > 9 ? 0"),
        ("odd(n - 1)", "odd(n)"),
        ("int wide(", "int (*exposed)(int) = narrow; int wide("),
        ("(steps[0] - 2); }", "(steps[0] - 2); } // surec: allow(div-zero) for the test"),
    ];
    for (from, to) in edits {
        project.write("lib.c", LIBRARY.replace(from, to));
        assert_ne!(same_as_cold(&project, "").0, original, "{to}");
    }
    project.write("lib.c", LIBRARY);
    for options in ["-D LIMIT=4", "--disable overflow", "--require-contracts"] {
        assert_ne!(same_as_cold(&project, options).0, original, "{options}");
    }
    project.write("limit.h", "#define LIMIT 2\n");
    assert_ne!(same_as_cold(&project, "").0, original);
}

#[test]
fn only_what_leads_to_an_edit_is_verified_again() {
    let project = library();
    same_as_cold(&project, "");
    let verified_again = |source: String| {
        project.write("lib.c", source);
        same_as_cold(&project, "").1
    };
    assert_eq!(verified_again(format!("\n/* Moved. */\n{}", LIBRARY.replace("{ return", "{\n\treturn"))), 0);
    assert_eq!(verified_again(LIBRARY.replace("p->low + p->high", "p->high + p->low")), 1);
    // `pick`, `last` and `share`.
    assert_eq!(verified_again(LIBRARY.replace("steps[i]", "steps[i] + 1")), 3);
    assert_eq!(verified_again(LIBRARY.replace("{ return steps[i]", "{ int spare = 0; return steps[i]")), 1);
    // These give later functions, globals and types other numbers.
    let added = "struct extra { int n; };\nconst struct extra first = {1};\nint added(void) { return first.n; }\n";
    assert_eq!(verified_again(LIBRARY.replace("int sum(", &format!("{added}int sum("))), 1);
    assert_eq!(
        verified_again(format!("short count;\nfloat early(void) {{ return *\"text\" + count; }}\n{LIBRARY}")),
        1
    );
}

#[test]
fn a_far_caller_is_verified_again_only_if_its_search_now_ends_otherwise() {
    let source = "unsigned mix(unsigned n) { unsigned h = 0; while (n--) h = (h * h + 2) % 1000; return h; }
        unsigned first(unsigned n) { unsigned h = 0; while (n--) h = mix(1) ^ 1; return h; }
        unsigned second(unsigned n) { unsigned h = 0; for (; n > 1; n--) h ^= first(1); return h; }
        unsigned share(unsigned n) { return 100 / (second(n) ^ 4); }";
    let project = Sandbox::with(&[("lib.c", source)]);
    assert!(!same_as_cold(&project, "").0.contains("\"verdict\": \"violated"));
    project.write("lib.c", source.replacen("unsigned h", "unsigned spare = 0, h", 1));
    assert_eq!(same_as_cold(&project, "").1, 1);
    project.write("lib.c", source.replace("h + 2", "h + 5"));
    let (output, verified_again) = same_as_cold(&project, "");
    assert!(output.contains("\"verdict\": \"violated") && verified_again == 2);
}

#[test]
fn a_logged_line_number_does_not_tie_a_function_to_its_place() {
    let source = "#include <stdio.h>\nint zero(int n) { printf(\"%d\", __LINE__); return n / 0; }\n";
    let project = Sandbox::with(&[("a.c", source)]);
    assert_eq!(same_as_cold(&project, "").1, 1);
    project.write("a.c", format!("\n{source}"));
    assert_eq!(same_as_cold(&project, "").1, 0);
}

#[test]
fn four_shards_leave_the_last_run_nothing_to_verify() {
    let project = library();
    let shards = project.sh("for k in 1 2 3 4; do surec check --shard $k/4 & done; wait").exits(0);
    assert_eq!((shards.out.as_str(), shards.err.matches("verified into the cache").count()), ("", 4));
    assert_eq!(same_as_cold(&project, "").1, 0);
}

#[test]
fn a_missing_shard_only_leaves_its_work_to_the_last_run() {
    let project = library();
    project.sh("surec check --shard 1/2").exits(0);
    let (_, left) = same_as_cold(&project, "");
    assert!((1..13).contains(&left), "{left}");
    for wrong in ["0/2", "3/2", "half"] {
        project.sh(&format!("surec check --shard {wrong}")).exits(2).says("expected K/N");
    }
}

#[test]
fn a_new_limit_on_a_static_reaches_its_readers_alone() {
    let source = |limit| {
        format!(
            "static unsigned at;\nstatic const int table[4] = {{1}};\n\
             void set(unsigned n) {{ if (n < {limit}) at = n; }}\n\
             int get(void) {{ return table[at]; }}\nint zero(int n) {{ return n / 0; }}\n"
        )
    };
    let project = Sandbox::with(&[("a.c", &source(4))]);
    let (before, _) = same_as_cold(&project, "");
    project.write("a.c", source(9));
    let (after, verified) = same_as_cold(&project, "");
    assert!(before != after && verified == 2, "{verified}");
}
