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
    assert!(!compiles(&project, &format!("touch a.c a.o && {CHECK} --format json"), 0));
    assert!(compiles(&project, &format!("{CHECK} --no-cache"), 0));
    assert!(compiles(&project, &format!("{CHECK} --unroll 7"), 0));
    assert!(compiles(&project, &format!("{CHECK} -D OTHER"), 0));
    assert!(compiles(&project, &format!("echo '# newer' >> logging-cc && {CHECK}"), 0));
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
